// The agent's start in a Windows process. It is loaded before the program's entry point, and then only waits:
// for a library that it records, for a child process, and for the end. Nothing else happens, no
// thread and no file, until the first call to an API.
#include "enter_windows.h"
#include "internal_windows.h"

#include <stdio.h>
#include <stdlib.h>

#define AGENT_VARIABLE L"TRACEDECK_AGENT"

// Every kind of CreateProcess comes down to this call, and has it leave the first thread suspended.
typedef NTSTATUS NTAPI create_process(HANDLE *process, HANDLE *thread, ACCESS_MASK, ACCESS_MASK, void *,
                                      void *, ULONG, ULONG thread_flags, void *, void *, void *);
// ExitProcess comes down to this one, which begins by killing every other thread.
typedef void NTAPI exit_process(NTSTATUS status);

static create_process *real_create;
static exit_process *real_exit;
static wchar_t own_path[TD_PATH_MAX];

// A process that has made no GPU call joins the recording that launched it, to have somewhere to write.
void td_tell_of_gap(const char *message) {
    static struct td_module module = {.api = TD_API_MARKERS};
    if (!td_recording() && GetEnvironmentVariableA(TD_ENV_RECORDING, NULL, 0))
        td_start(&module);
    td_notice(message);
}

static void tell_of_child(HANDLE process, const char *reason) {
    wchar_t path[TD_PATH_MAX] = L"";
    QueryFullProcessImageNameW(process, 0, path, &(DWORD){TD_LENGTH(path)});
    wchar_t *slash = wcsrchr(path, '\\');
    char *name = slash ? td_os_utf8(slash + 1) : NULL;
    char message[TD_PATH_MAX];
    snprintf(message, sizeof message, "Any GPU work of %s and of what it started is missing: %s.",
             name ? name : "a child process", reason);
    free(name);
    td_tell_of_gap(message);
}

// The environment's address follows the part of the parameters that Microsoft documents.
static bool names_agent(const RTL_USER_PROCESS_PARAMETERS *parameters) {
    const wchar_t *entry = parameters ? *(wchar_t *const *)(&parameters->CommandLine + 1) : NULL;
    while (entry && *entry && wcsncmp(entry, AGENT_VARIABLE L"=", TD_LENGTH(AGENT_VARIABLE)) != 0)
        entry += wcslen(entry) + 1;
    return !entry || *entry;
}

static void enter_child(HANDLE process, HANDLE thread, const RTL_USER_PROCESS_PARAMETERS *parameters) {
    PROCESS_MITIGATION_DYNAMIC_CODE_POLICY code = {0};
    GetProcessMitigationPolicy(process, ProcessDynamicCodePolicy, &code, sizeof code);
    if (!td_can_enter(process))
        tell_of_child(process, "it is no x86-64 program, or its security settings keep the agent out");
    else if (!names_agent(parameters))
        tell_of_child(process, "it was started with a cleared environment");
    else if (!td_enter(process, thread, own_path))
        tell_of_child(process, "the agent could not be put into it, which security software may forbid");
    else if (code.ProhibitDynamicCode)
        tell_of_child(process, "it forbids dynamic code, which the agent needs");
}

static NTSTATUS NTAPI create_with_agent(HANDLE *process, HANDLE *thread, ACCESS_MASK process_access,
                                        ACCESS_MASK thread_access, void *process_attributes,
                                        void *thread_attributes, ULONG process_flags, ULONG thread_flags,
                                        void *parameters, void *result, void *attributes) {
    enum { SUSPENDED = 1 };
    NTSTATUS status =
        real_create(process, thread, process_access, thread_access, process_attributes, thread_attributes,
                    process_flags, thread_flags, parameters, result, attributes);
    DWORD error = GetLastError();
    if (status >= 0 && thread_flags & SUSPENDED)
        enter_child(*process, *thread, parameters);
    SetLastError(error);
    return status;
}

// Libraries may call an API as they are detached, when a killed thread has left the agent's lists half
// changed.
static void NTAPI finish_and_exit(NTSTATUS status) {
    td_os_process_ends(status);
    td_unhook_dlls();
    real_exit(status);
}

static void *replace_system_call(void *imported, void *unused) {
    (void)unused;
    if (imported == real_create)
        return create_with_agent;
    return imported == real_exit ? finish_and_exit : imported;
}

// A recorder that itself has an agent gives its program two. The environment names the one that is to stay,
// and none if it has been cleared.
static bool is_chosen(HMODULE self) {
    DWORD length = GetEnvironmentVariableW(AGENT_VARIABLE, own_path, TD_LENGTH(own_path));
    HMODULE named;
    return length && length < TD_LENGTH(own_path) && GetModuleHandleW(own_path) == self &&
           GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_PIN, own_path, &named);
}

static void hook_system_calls(void) {
    real_create = td_export(L"ntdll.dll", "NtCreateUserProcess");
    real_exit = td_export(L"ntdll.dll", "RtlExitUserProcess");
    td_redirect_imports(GetModuleHandleW(L"kernelbase.dll"), NULL, replace_system_call, NULL);
    td_redirect_imports(GetModuleHandleW(L"kernel32.dll"), NULL, replace_system_call, NULL);
}

BOOL WINAPI DllMain(HINSTANCE self, DWORD reason, void *reserved) {
    (void)reserved;
    if (reason == DLL_THREAD_DETACH)
        td_os_thread_ends();
    if (reason != DLL_PROCESS_ATTACH)
        return TRUE;
    if (!is_chosen(self))
        return FALSE;
    td_os_loaded();
    hook_system_calls();
    td_hook_dlls();
    return TRUE;
}
