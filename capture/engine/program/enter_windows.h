// Puts the agent into a new process. The launcher does this to the program, and the agent to its children.
#ifndef TD_ENTER_WINDOWS_H
#define TD_ENTER_WINDOWS_H

#include <stdbool.h>
#include <wchar.h>
#include <windows.h>
#include <winternl.h>

static inline void *td_export(const wchar_t *library, const char *name) {
    return (void *)GetProcAddress(GetModuleHandleW(library), name);
}

// Whether the process runs x86-64 code, and takes a library that Microsoft has not signed. A browser's
// sandbox does not. Where Control Flow Guard suppresses exports, the queued call could end the process.
static inline bool td_can_enter(HANDLE process) {
    NTSTATUS(NTAPI * ask)
    (HANDLE, int, void *, ULONG, ULONG *) = td_export(L"ntdll.dll", "NtQueryInformationProcess");
    enum { IMAGE_INFORMATION = 37 };
    struct {
        ULONG64 before[6]; // the system refuses a buffer that is not aligned
        USHORT machine;
        char after[14];
    } image = {0};
    PROCESS_MITIGATION_BINARY_SIGNATURE_POLICY signatures = {0};
    PROCESS_MITIGATION_CONTROL_FLOW_GUARD_POLICY guard = {0};
    BOOL narrow;
    ask(process, IMAGE_INFORMATION, &image, sizeof image, NULL);
    GetProcessMitigationPolicy(process, ProcessSignaturePolicy, &signatures, sizeof signatures);
    GetProcessMitigationPolicy(process, ProcessControlFlowGuardPolicy, &guard, sizeof guard);
    return IsWow64Process(process, &narrow) && !narrow && image.machine != IMAGE_FILE_MACHINE_ARM64 &&
           !signatures.MicrosoftSignedOnly && !signatures.StoreSignedOnly && !guard.EnableExportSuppression;
}

// The thread must not have run yet. It makes the queued call once the program's own libraries are up, before
// the entry point. kernel32 lies at one address in all processes. QueueUserAPC would also pass on the
// caller's activation context, which means nothing in another process.
static inline bool td_enter(HANDLE process, HANDLE thread, const wchar_t *library) {
    NTSTATUS(NTAPI * queue)
    (HANDLE, void *, void *, void *, void *) = td_export(L"ntdll.dll", "NtQueueApcThread");
    size_t size = (wcslen(library) + 1) * sizeof *library;
    void *copy = VirtualAllocEx(process, NULL, size, MEM_RESERVE | MEM_COMMIT, PAGE_READWRITE);
    return copy && WriteProcessMemory(process, copy, library, size, NULL) &&
           queue(thread, td_export(L"kernel32.dll", "LoadLibraryW"), copy, NULL, NULL) >= 0;
}

#endif
