// What tracedeck.h calls: named ranges, and the program's own start and stop.
#include <stdlib.h>

#include "internal.h"

#define DEEPEST 64

static struct td_module module = {.api = TD_API_MARKERS};

// For each open range of this thread, the recording that saw it begin and the one whose trigger it opened.
static _Thread_local struct { struct td_recording *recorded, *opened; } ranges[DEEPEST];
static _Thread_local uint32_t depth;

static struct td_recording *start(void) {
    static bool started;
    if (!td_load(started))
        td_start(&module);
    td_store(started, true);
    if (td_load(td_must_restart))
        td_restart();
    return td_recording();
}

static void choose(bool paused) {
    struct td_recording *recording = start();
    if (!recording)
        return;
    uint64_t never = 0;
    if (!paused)
        td_swap_if(recording->plan->started_ns, never, td_os_now());
    td_store(recording->program_choice, (uint64_t)td_load(recording->plan->sequence) << 2 | 2 | paused);
    td_refresh();
}

TD_EXPORT void tracedeck_agent_start(void) {
    choose(false);
}

TD_EXPORT void tracedeck_agent_stop(void) {
    choose(true);
}

// Returns the recording if the range is the one that its trigger names.
static struct td_recording *open_trigger(struct td_recording *recording, const char *name) {
    if (!recording->plan->marker[0] || strcmp(name, recording->plan->marker) != 0)
        return NULL;
    td_count_marker(recording, 1);
    return recording;
}

static void close_trigger(struct td_recording *opened) {
    if (opened && opened == td_recording())
        td_count_marker(opened, -1);
}

// A name is cut between two characters.
static struct td_text kept_name(const char *name) {
    static struct td_recording *told;
    size_t length = strnlen(name, TD_LONGEST_MARKER);
    if (td_unlikely(name[length])) {
        td_notice_once(&told,
                       "The names of some marker ranges are longer than 4,096 bytes, and are cut there.");
        while (length && (name[length] & 0xc0) == 0x80)
            length--;
    }
    return (struct td_text){name, length};
}

TD_EXPORT void tracedeck_agent_push(const char *name) {
    struct td_recording *recording = start();
    uint32_t level = depth++;
    if (level >= DEEPEST) {
        static struct td_recording *told;
        td_notice_once(&told, "Marker ranges that are nested more than 64 deep are left out, and open no "
                              "trigger. Check that every push has its pop.");
        return;
    }
    ranges[level].recorded = ranges[level].opened = NULL;
    if (!recording || !name)
        return;
    ranges[level].opened = open_trigger(recording, name);
    if (td_armed(TD_API_MARKERS)) {
        struct td_marker marker = {.ticks = td_ticks()};
        if (td_write(TD_MARKER_BEGIN, &marker, sizeof marker, kept_name(name)))
            ranges[level].recorded = recording;
    }
}

TD_EXPORT void tracedeck_agent_pop(void) {
    struct td_recording *recording = td_recording();
    if (depth == 0 || --depth >= DEEPEST || !recording)
        return;
    if (ranges[depth].recorded == recording) {
        struct td_marker marker = {.ticks = td_ticks()};
        td_write(TD_MARKER_END, &marker, sizeof marker, (struct td_text){0});
    }
    close_trigger(ranges[depth].opened);
}

// Spans are numbered, not pointed to, so ending one twice or ending one that never began does no harm.
static struct span {
    uintptr_t number;
    struct td_recording *recorded, *opened;
    struct td_span record;
    struct span *next;
    char name[];
} * spans[256];

uintptr_t td_span_begin(const char *name) {
    static uintptr_t last;
    struct td_recording *recording = start();
    if (!recording || !name)
        return 0;
    size_t length = kept_name(name).length;
    struct span *span = calloc(1, sizeof *span + length + 1);
    if (!span) {
        td_drop(TD_LACK_MEMORY);
        return 0;
    }
    memcpy(span->name, name, length);
    span->opened = open_trigger(recording, name);
    span->recorded = td_armed(TD_API_MARKERS) ? recording : NULL;
    span->record = (struct td_span){.start = td_ticks(), .tid = td_os_tid()};
    td_lock(&td_core_lock);
    uintptr_t number = ++last;
    span->number = number;
    span->next = spans[number % TD_LENGTH(spans)];
    spans[number % TD_LENGTH(spans)] = span;
    td_unlock(&td_core_lock);
    return number;
}

static void write_span(struct span *span) {
    if (span->recorded && span->recorded == td_recording())
        td_write(TD_SPAN, &span->record, sizeof span->record, td_text(span->name));
}

// Nothing can be written under the core's lock, so copies are taken first.
void td_flush_spans(void) {
    struct span *copies = NULL;
    td_lock(&td_core_lock);
    for (size_t i = 0; i < TD_LENGTH(spans); i++)
        for (struct span *span = spans[i]; span; span = span->next) {
            size_t size = sizeof *span + strlen(span->name) + 1;
            struct span *copy = span->recorded ? malloc(size) : NULL;
            if (!copy)
                continue;
            memcpy(copy, span, size);
            copy->next = copies;
            copies = copy;
            span->recorded = NULL;
        }
    td_unlock(&td_core_lock);
    for (struct span *next; copies; copies = next) {
        next = copies->next;
        write_span(copies);
        free(copies);
    }
}

void td_span_end(uintptr_t number) {
    td_lock(&td_core_lock);
    struct span **place = &spans[number % TD_LENGTH(spans)];
    while (*place && (*place)->number != number)
        place = &(*place)->next;
    struct span *span = *place;
    if (span)
        *place = span->next;
    td_unlock(&td_core_lock);
    if (!span)
        return;
    span->record.end = td_ticks();
    write_span(span);
    close_trigger(span->opened);
    free(span);
}
