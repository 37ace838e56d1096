// NVTX's ranges become markers. NVTX loads the agent itself, so they need neither CUPTI nor a GPU. Domains
// are not told apart.
#include <limits.h>
#include <wchar.h>

#include "module.h"

// More than the core keeps, so that it is the core that cuts a name, and says so.
#define WIDE_NAME_BYTES (TD_LONGEST_MARKER + 2 * MB_LEN_MAX)

// Spells a wide string in UTF-8, whatever the program's locale is. The result lasts until the thread's next.
static const char *narrow(const wchar_t *wide) {
    static _Thread_local char text[WIDE_NAME_BYTES];
    char *at = text;
    for (; wide && *wide && at + MB_LEN_MAX < text + sizeof text; wide++) {
        uint32_t code = *wide & 0x1fffff;
        int following = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
        *at++ = following ? 0xff80 >> following | code >> 6 * following : code;
        while (following--)
            *at++ = 0x80 | (code >> 6 * following & 0x3f);
    }
    *at = '\0';
    return text;
}

static const char *name_of(const struct nv_nvtx_event *event) {
    if (!event || !event->message)
        return "";
    if (event->message_type == NV_NVTX_WIDE)
        return narrow(event->message);
    return event->message_type == NV_NVTX_ASCII || event->message_type == NV_NVTX_REGISTERED ? event->message
                                                                                             : "";
}

// Without a tool, pushes and pops return that they are not tracked, and the program must see no difference.
static int push(const char *name) {
    tracedeck_agent_push(name);
    return NV_NVTX_UNTRACKED;
}

static int pop(void) {
    tracedeck_agent_pop();
    return NV_NVTX_UNTRACKED;
}

static void mark(const char *name) {
    push(name);
    pop();
}

static const char *keep(void *domain, const char *name) {
    (void)domain;
    struct td_string *string = td_intern(name);
    return string ? string->text : NULL;
}

static const char *keep_wide(void *domain, const wchar_t *name) {
    return keep(domain, narrow(name));
}

static void end_in(void *domain, uintptr_t span) {
    (void)domain;
    td_span_end(span);
}

// Defines the forms of a function that take a wide name, an event, and a domain with an event.
#define FORMS(type, form, function)                                                                          \
    static type form##_wide(const wchar_t *name) {                                                           \
        return function(narrow(name));                                                                       \
    }                                                                                                        \
    static type form##_event(const struct nv_nvtx_event *event) {                                            \
        return function(name_of(event));                                                                     \
    }                                                                                                        \
    static type form##_in(void *domain, const struct nv_nvtx_event *event) {                                 \
        (void)domain;                                                                                        \
        return function(name_of(event));                                                                     \
    }

FORMS(void, mark, mark)
FORMS(int, push, push)
FORMS(uintptr_t, start, td_span_begin)

static void install(const struct nv_nvtx_callbacks *callbacks, uint32_t module, unsigned place,
                    void (*function)(void)) {
    void (***table)(void);
    unsigned last;
    if (callbacks->table_of(module, &table, &last) && place <= last && table[place])
        *table[place] = function;
}

// Each copy of NVTX in the program calls this, in the library that NVTX_INJECTION64_PATH names.
TD_EXPORT int InitializeInjectionNvtx2(const void *(*export_table)(uint32_t id)) {
    const struct nv_nvtx_callbacks *callbacks = export_table(NV_NVTX_CALLBACKS);
    if (!callbacks)
        return 0;
#define INSTALL(module, place, name, function)                                                               \
    install(callbacks, NV_NVTX_##module, place, (void (*)(void))function);
    NV_NVTX_FUNCTIONS(INSTALL)
    return 1;
}
