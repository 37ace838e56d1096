// Leading calls of a DLL to wrappers. Its exports are changed, for GetProcAddress and for modules that are
// bound later, and so are the imports of modules that are bound already.
#include "enter_windows.h"
#include "internal_windows.h"

#include <psapi.h>

#define PAGE 4096
#define MOST_HOOKS 2048

// The Makefile defines TD_EACH_DLL.
#define DECLARE(dll) extern struct td_dll dll;
#define LIST(dll) &dll,
TD_EACH_DLL(DECLARE)
static struct td_dll *const dlls[] = {TD_EACH_DLL(LIST) NULL};

// An export cannot reach as far as the agent, so each leads to a jump nearby. Both lists are in the order of
// the hooks.
struct td_jumps {
    struct __attribute__((packed)) {
        uint16_t indirect_jump;
        int32_t to_target;
        uint16_t unused;
    } code[MOST_HOOKS];
    void *targets[MOST_HOOKS];
};
_Static_assert(offsetof(struct td_jumps, targets) % PAGE == 0, "the code has pages of its own");

static size_t count_hooks(const struct td_dll *dll) {
    size_t count = 0;
    while (count < MOST_HOOKS && dll->hooks[count].name)
        count++;
    return count;
}

static void *first_wrapper(const struct td_dll *dll, const struct td_hook *hook) {
    for (const struct td_hook *first = dll->first_hooks; first->name; first++)
        if (first->offset == hook->offset)
            return first->wrappers[0];
    return hook->wrappers[0];
}

static struct td_jumps *make_jumps(const struct td_dll *dll, HMODULE module) {
    struct td_jumps *jumps = td_allocate_after(module, sizeof *jumps);
    if (!jumps)
        return NULL;
    for (size_t i = 0, count = count_hooks(dll); i < count; i++) {
        jumps->code[i].indirect_jump = 0x25ff;
        jumps->code[i].to_target = (char *)&jumps->targets[i] - (char *)&jumps->code[i].unused;
        jumps->targets[i] = first_wrapper(dll, &dll->hooks[i]);
    }
    DWORD before;
    if (VirtualProtect(jumps->code, sizeof jumps->code, PAGE_EXECUTE_READ, &before) &&
        FlushInstructionCache(GetCurrentProcess(), jumps->code, sizeof jumps->code))
        return jumps;
    VirtualFree(jumps, 0, MEM_RELEASE);
    return NULL;
}

static void redirect_exports(struct td_dll *dll, HMODULE module) {
    dll->jumps = make_jumps(dll, module);
    if (!dll->jumps)
        return;
    dll->module = module;
    for (size_t i = 0, count = count_hooks(dll); i < count; i++) {
        DWORD *export = td_find_export(module, dll->hooks[i].name);
        DWORD jump = (char *)&dll->jumps->code[i] - (char *)module;
        *td_hook_slot(&dll->hooks[i], dll->originals) = export ? (char *)module + *export : NULL;
        if (export)
            td_overwrite(export, &jump, sizeof jump);
    }
}

static void *jump_for(void *imported, void *context) {
    struct td_dll *dll = context;
    for (size_t i = 0, count = count_hooks(dll); i < count; i++)
        if (*td_hook_slot(&dll->hooks[i], dll->originals) == imported)
            return &dll->jumps->code[i];
    return imported;
}

void td_dll_in_use(struct td_dll *dll) {
    HMODULE pinned;
    GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_PIN | GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS,
                       (void *)dll->module, &pinned);
    for (size_t i = 0, count = count_hooks(dll); i < count; i++)
        td_store(dll->jumps->targets[i], dll->hooks[i].wrappers[0]);
}

void td_unhook_dlls(void) {
    for (struct td_dll *const *each = dlls; *each; each++) {
        struct td_dll *dll = *each;
        for (size_t i = 0, count = count_hooks(dll); dll->jumps && i < count; i++)
            td_store(dll->jumps->targets[i], *td_hook_slot(&dll->hooks[i], dll->originals));
    }
}

static bool has_name(const struct td_dll *dll, const UNICODE_STRING *name) {
    wchar_t wanted[MAX_PATH];
    int length = name->Length / sizeof(wchar_t);
    return MultiByteToWideChar(CP_UTF8, 0, dll->name, -1, wanted, TD_LENGTH(wanted)) &&
           CompareStringOrdinal(name->Buffer, length, wanted, -1, TRUE) == CSTR_EQUAL;
}

// Windows may tell of a module before or after it has bound its imports. Either way they end at the jumps.
static void follow_load(struct td_dll *dll, HMODULE module, const UNICODE_STRING *name) {
    if (dll->module)
        td_redirect_imports(module, dll->name, jump_for, dll);
    else if (has_name(dll, name))
        redirect_exports(dll, module);
}

// A DLL can go only before its first call.
static void follow_unload(struct td_dll *dll, HMODULE module) {
    if (module != dll->module)
        return;
    VirtualFree(dll->jumps, 0, MEM_RELEASE);
    dll->module = NULL;
    dll->jumps = NULL;
}

struct module_news {
    ULONG flags;
    const UNICODE_STRING *path, *name;
    HMODULE module;
};

// The dynamic loader's lock is held.
static void CALLBACK on_module(ULONG reason, const struct module_news *news, void *unused) {
    enum { LOADED = 1 };
    (void)unused;
    DWORD error = GetLastError();
    for (struct td_dll *const *each = dlls; *each; each++)
        if (reason == LOADED)
            follow_load(*each, news->module, news->name);
        else
            follow_unload(*each, news->module);
    SetLastError(error);
}

static void hook_if_loaded(struct td_dll *dll) {
    static HMODULE modules[1024];
    DWORD size = 0;
    HMODULE loaded = GetModuleHandleA(dll->name);
    if (!loaded || !EnumProcessModules(GetCurrentProcess(), modules, sizeof modules, &size))
        return;
    redirect_exports(dll, loaded);
    for (size_t i = 0; dll->module && i < td_min(size, sizeof modules) / sizeof *modules; i++) {
        td_redirect_imports(modules[i], dll->name, jump_for, dll);
        if (modules[i] != loaded && dll->driver_export && td_find_export(modules[i], dll->driver_export))
            td_tell_of_gap(dll->missed_notice);
    }
}

void td_hook_dlls(void) {
    typedef NTSTATUS NTAPI subscribe_function(ULONG flags, void *callback, void *context, void **cookie);
    for (struct td_dll *const *each = dlls; *each; each++)
        hook_if_loaded(*each);
    subscribe_function *subscribe = td_export(L"ntdll.dll", "LdrRegisterDllNotification");
    void *cookie;
    subscribe(0, on_module, NULL, &cookie);
}
