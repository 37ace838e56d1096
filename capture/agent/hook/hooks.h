// How the agent stands between a Windows program and its libraries. It changes only tables of addresses,
// never code.
#ifndef TD_HOOKS_H
#define TD_HOOKS_H

#include "core/core.h"
#include "overwrite.h"

// tables_windows.c. Libraries' names are given in lower case.

// Passes each address that a module imports from a library, or from any for null, through `replace`.
void td_redirect_imports(HMODULE module, const char *library, void *(*replace)(void *imported));
// The place of a function in a module's exports. Null if it has none, or only passes on another module's.
DWORD *td_find_export(HMODULE module, const char *name);
// Writable memory that a module's exports can point to, which they do by 32 bits from its start.
void *td_allocate_after(HMODULE module, size_t size);

// opencl/entry_windows.c. The dynamic loader's lock is held for the first two.

#define TD_CL_LOADER L"opencl.dll"

void td_cl_module_loaded(HMODULE module, bool is_loader);
void td_cl_module_unloaded(HMODULE module);
// Has all later calls go straight to the loader.
void td_cl_step_aside(void);

#endif
