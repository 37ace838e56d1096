// The tables of functions that the wrappers call, whichever way the agent got in.
#include <stdio.h>

#include "opencl.h"

cl_icd_dispatch td_cl_dispatch[TD_CL_DRIVERS];
bool td_cl_in_driver;

static void tell_of_unwrapped(const char *name) {
    char message[256];
    if (strstr(name, "SetKernelArg"))
        td_cl_pointer_shared();
    if (strncmp(name, "clEnqueue", strlen("clEnqueue")) != 0)
        return;
    snprintf(message, sizeof message,
             "The program may use %.100s, an extension whose commands are not recorded.", name);
    td_notice(message);
}

static const struct td_hook *find_hook(const char *name) {
    for (const struct td_hook *hook = td_cl_extension_hooks; hook->name; hook++)
        if (strcmp(hook->name, name) == 0)
            return hook;
    return NULL;
}

void *td_cl_wrap_extension(cl_platform_id platform, const char *name, void *function) {
    static const void *tables[TD_CL_DRIVERS];
    if (!function || !name)
        return function;
    const struct td_hook *hook = find_hook(name);
    bool is_new;
    int driver = hook && platform ? td_number_table(tables, platform, &is_new) : -1;
    if (driver < 0) {
        tell_of_unwrapped(name);
        return function;
    }
    td_store(*td_hook_slot(hook, td_cl_extension_table(driver)), function);
    return hook->wrappers[driver];
}
