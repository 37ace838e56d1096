// The agent's start in a Windows process. It is loaded before the program's entry point, and then only lies
// in wait: for a library that it records, for a child process, and for the end. Nothing else happens, no
// thread and no file, until the first call to an API.
#include "enter_windows.h"
#include "hooks.h"

#include <psapi.h>
#include <stdio.h>
#include <stdlib.h>

#define AGENT_VARIABLE L"TRACEDECK_AGENT"

enum { LOADED = 1 };

struct module_news {
    ULONG flags;
    const UNICODE_STRING *path, *name;
    HMODULE module;
};

// Every kind of CreateProcess comes down to this call, and has it leave the first thread suspended.
typedef NTSTATUS NTAPI create_process(HANDLE *process, HANDLE *thread, ACCESS_MASK, ACCESS_MASK, void *,
                                      void *, ULONG, ULONG thread_flags, void *, void *, void *);
// ExitProcess comes down to this one, which begins by killing every other thread.
typedef void NTAPI exit_process(NTSTATUS status);

static create_process *real_create;
static exit_process *real_exit;
static wchar_t own_path[TD_PATH_MAX];

// A process that has made no GPU call joins the recording that launched it, to have somewhere to write.
static void tell_of_gap(const char *message) {
    static struct td_module module = {.api = TD_API_MARKERS};
    if (!td_recording() && GetEnvironmentVariableA(TD_ENV_RECORDING, NULL, 0))
        td_start(&module);
    td_notice(message);
}

static void tell_of_child(HANDLE process, const char *reason) {
    wchar_t path[TD_PATH_MAX] = L"";
    QueryFullProcessImageNameW(process, 0, path, &(DWORD){TD_LENGTH(path)});
    wchar_t *slash = wcsrchr(path, '\\');
    char *name = slash ? td_os_utf8(slash + 1) : NULL, message[TD_PATH_MAX];
    snprintf(message, sizeof message, "Any GPU work of %s and of what it started is missing: %s.",
             name ? name : "a child process", reason);
    free(name);
    tell_of_gap(message);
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

// Libraries may call OpenCL as they are detached, when a killed thread has left the agent's lists half
// changed.
static void NTAPI finish_and_exit(NTSTATUS status) {
    td_os_process_ends(status);
    td_cl_step_aside();
    real_exit(status);
}

static void *replace_system_call(void *imported) {
    return imported == real_create ? create_with_agent : imported == real_exit ? finish_and_exit : imported;
}

static void CALLBACK on_module(ULONG reason, const struct module_news *news, void *unused) {
    (void)unused;
    DWORD error = GetLastError();
    int length = news->name->Length / sizeof(wchar_t);
    if (reason == LOADED)
        td_cl_module_loaded(news->module, CompareStringOrdinal(news->name->Buffer, length, TD_CL_LOADER, -1,
                                                               TRUE) == CSTR_EQUAL);
    else
        td_cl_module_unloaded(news->module);
    SetLastError(error);
}

// A recorder that itself has an agent gives its program two. The environment names the one that is to stay,
// and none if it has been cleared.
static bool is_chosen(HMODULE self) {
    DWORD length = GetEnvironmentVariableW(AGENT_VARIABLE, own_path, TD_LENGTH(own_path));
    HMODULE named;
    return length && length < TD_LENGTH(own_path) && GetModuleHandleW(own_path) == self &&
           GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_PIN, own_path, &named);
}

static void lie_in_wait(void) {
    real_create = td_export(L"ntdll.dll", "NtCreateUserProcess");
    real_exit = td_export(L"ntdll.dll", "RtlExitUserProcess");
    td_redirect_imports(GetModuleHandleW(L"kernelbase.dll"), NULL, replace_system_call);
    td_redirect_imports(GetModuleHandleW(L"kernel32.dll"), NULL, replace_system_call);

    static HMODULE modules[1024];
    DWORD size = 0;
    HMODULE loader = GetModuleHandleW(TD_CL_LOADER);
    if (loader && EnumProcessModules(GetCurrentProcess(), modules, sizeof modules, &size)) {
        td_cl_module_loaded(loader, true);
        for (size_t i = 0; i < size / sizeof *modules && i < TD_LENGTH(modules); i++) {
            td_cl_module_loaded(modules[i], false);
            if (modules[i] != loader &&
                td_find_export(modules[i], "clIcdGetPlatformIDsKHR")) // a driver, which only a call loads
                tell_of_gap(
                    "A library used OpenCL while the program was being loaded, before the agent could. Those "
                    "calls are missing, and so may be the work on the objects that they made.");
        }
    }
    NTSTATUS(NTAPI * subscribe)
    (ULONG, void *, void *, void **) = td_export(L"ntdll.dll", "LdrRegisterDllNotification");
    void *subscription;
    subscribe(0, on_module, NULL, &subscription);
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
    lie_in_wait();
    return TRUE;
}
