// The ways into a process's calls: dispatch tables, a library's symbols on Linux, and a DLL's exports on
// Windows. A source lists the functions that it wants. Only tables of addresses are changed, never code.
#ifndef TD_HOOK_H
#define TD_HOOK_H

#include "core/core.h"

#pragma GCC visibility push(hidden)

// How many dispatch tables of one kind can be hooked.
#define TD_MOST_TABLES 6

// A function that a source wants. A list of them ends with a null name.
struct td_hook {
    const char *name;
    size_t offset;                  // of its address in a table of functions
    void *wrappers[TD_MOST_TABLES]; // one for each dispatch table; the other ways use the first
};

static inline void **td_hook_slot(const struct td_hook *hook, void *table) {
    return (void **)((char *)table + hook->offset);
}

// Copies a value to a place that may be read-only, and leaves its protection as it was.
bool td_overwrite(void *place, const void *value, size_t size);

// Dispatch tables

// Numbers the table whose address an object starts with, among those in `known`. -1 when there are too many.
int td_number_table(const void *known[TD_MOST_TABLES], const void *object, bool *is_new);
// Puts the wrappers with a number in place of the functions that a copy of a table has in `size` bytes.
void td_wrap_table(const struct td_hook *hooks, int number, void *copy, size_t size);
// The same for a driver's own table, whose functions are first kept in `originals`.
bool td_hook_table(const struct td_hook *hooks, int number, void *table, size_t size, void *originals);

#ifdef _WIN32

// A DLL whose calls lead to the wrappers whenever it is loaded. Of several with its name that is only the
// first, since a second is the one that the first passes calls on to. A source's part of the Makefile names
// it in WINDOWS_HOOKED_DLLS.
struct td_dll {
    const char *name; // in lower case
    const struct td_hook *hooks;
    // Those of the hooks that can be a program's first call, with wrappers that call td_dll_in_use.
    const struct td_hook *first_hooks;
    void *originals; // the table in which to keep the DLL's own functions
    // A module that exports this was loaded by a call that came before the agent, which the notice tells of.
    const char *driver_export, *missed_notice;

    HMODULE module;
    struct td_jumps *jumps;
};

// Ends the first hooks, and keeps the DLL loaded for good.
void td_dll_in_use(struct td_dll *dll);

#else

// Leads calls of a loaded library to the wrappers, and keeps its own functions in the table `originals`.
void td_hook_library(const struct td_hook *hooks, void *library, void *originals);
// Keeps the library that holds an address loaded for good.
void td_keep_loaded(const void *address);

#endif

#pragma GCC visibility pop

#endif
