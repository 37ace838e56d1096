// What the files of this folder share on Windows.
#ifndef TD_HOOK_INTERNAL_WINDOWS_H
#define TD_HOOK_INTERNAL_WINDOWS_H

#include "hook.h"

// pe_windows.c. Libraries' names are given in lower case.

// Passes each address that a module imports from a library, or from any for null, through `replace`.
void td_redirect_imports(HMODULE module, const char *library, void *(*replace)(void *imported, void *context),
                         void *context);
// The place of a function in a module's exports. Null if it has none, or only passes on another module's.
DWORD *td_find_export(HMODULE module, const char *name);
// Writable memory that a module's exports can point to, which they do by 32 bits from its start.
void *td_allocate_after(HMODULE module, size_t size);

// dlls_windows.c

// Hooks the sources' DLLs that are loaded, and from then on those that come.
void td_hook_dlls(void);
// Has all later calls go straight to the DLLs.
void td_unhook_dlls(void);

// main_windows.c

// Gives a notice, even in a process that has made no GPU call.
void td_tell_of_gap(const char *message);

#endif
