// Each thread writes its own stream of chunk files, with no lock. A chunk's disk space is reserved before it
// is mapped, and a record's head is stored last, so whatever the recorder can see is whole, however the
// process ends.
#include <stdlib.h>

#include "internal.h"

#define LARGEST_TEXT (64u << 20)

static struct td_stream definitions;
// Streams of threads that have ended, so that 10,000 short threads do not make 10,000 files.
static struct td_stream *idle;

static size_t padded(size_t size) {
    return (size + 7) & ~(size_t)7;
}

static bool advance(struct td_stream *stream, size_t need) {
    struct td_chunk *chunk = td_next_chunk(&stream->supply, need + sizeof(uint64_t));
    if (!chunk)
        return false;
    if (stream->at)
        td_store(*(uint64_t *)stream->at, td_head(TD_END_OF_CHUNK, sizeof(uint64_t), 0, 0));
    if (stream->depth) // a call that began in an earlier chunk has yet to store its end there
        chunk->next = stream->chunk;
    else
        td_spend_chunks(&stream->supply, stream->chunk);
    memset(stream->packed, 0, sizeof stream->packed);
    stream->chunk = chunk;
    stream->at = chunk->memory;
    stream->limit = stream->at + chunk->size - sizeof(uint64_t); // room for the end mark
    return true;
}

static bool ensure(struct td_stream *stream, struct td_recording *recording, size_t size) {
    if (stream->recording != recording) {
        td_restart_supply(&stream->supply, recording,
                          stream == &definitions ? 0 : td_add(recording->process->streams, 1));
        stream->recording = recording;
        stream->at = stream->limit = NULL;
        stream->introduced = false;
    }
    // A chunk that was made in advance may be too small for a large record.
    while ((size_t)(stream->limit - stream->at) < size)
        if (!advance(stream, size))
            return false;
    return true;
}

static void release_stream(void *own) {
    struct td_stream *stream = own;
    td_thread_stream = NULL;
    td_lock(&td_core_lock);
    stream->next = idle;
    idle = stream;
    td_unlock(&td_core_lock);
}

static struct td_stream *adopt_stream(void) {
    td_lock(&td_core_lock);
    struct td_stream *stream = idle;
    if (stream)
        idle = stream->next;
    else
        stream = calloc(1, sizeof *stream);
    if (stream) {
        stream->introduced = false;
        stream->depth = 0;
        td_os_at_thread_end(release_stream, stream);
    }
    td_unlock(&td_core_lock);
    return stream;
}

static void introduce(struct td_stream *stream) {
    struct td_thread *thread = (struct td_thread *)td_take(stream, sizeof *thread);
    thread->tid = td_os_tid();
    td_os_thread_name(thread->name);
    td_store(thread->head, td_head(TD_THREAD, sizeof *thread, 0, 0));
    stream->introduced = true;
}

struct td_stream *td_make_room(size_t size, struct td_function *function) {
    if (td_load(td_must_restart))
        td_restart();
    struct td_recording *recording = td_recording();
    if (!recording)
        return NULL;
    if (!td_thread_stream)
        td_thread_stream = adopt_stream();
    struct td_stream *stream = td_thread_stream;
    if (stream && ensure(stream, recording, size + sizeof(struct td_thread))) {
        if (!stream->introduced)
            introduce(stream);
        if (!function || td_define_function(function, recording))
            return stream;
    } else {
        td_drop(stream ? 0 : TD_LACK_MEMORY);
        if (stream && !stream->introduced) // keep its records off the fast path until it is
            stream->limit = stream->at;
    }
    return NULL;
}

bool td_write(enum td_kind kind, const void *record, size_t size, struct td_text tail) {
    size_t whole = padded(size + tail.length);
    struct td_stream *stream = td_room(whole, NULL);
    if (!stream)
        return false;
    uint64_t *head = td_take(stream, whole);
    td_prefetch(stream->at + 256, 192);
    memcpy(head + 1, (const uint64_t *)record + 1, size - sizeof *head);
    if (tail.length)
        memcpy((char *)head + size, tail.bytes, tail.length);
    td_store(*head, td_head(kind, whole, stream->depth, 0));
    return true;
}

void td_write_shared(struct td_stream *stream, struct td_recording *recording, enum td_kind kind,
                     const void *record, size_t size) {
    if (!ensure(stream, recording, size)) {
        td_add(recording->process->dropped, 1);
        return;
    }
    uint64_t *head = td_take(stream, size);
    memcpy(head + 1, (const uint64_t *)record + 1, size - sizeof *head);
    td_store(*head, td_head(kind, size, 0, 0));
}

bool td_define(enum td_kind kind, uint64_t id, const uint64_t values[4],
               const struct td_text texts[TD_DEFINITION_TEXTS]) {
    struct td_recording *recording = td_recording();
    if (!recording)
        return false;
    struct td_definition definition = {.id = id};
    if (values)
        memcpy(definition.values, values, sizeof definition.values);
    size_t size = sizeof definition;
    for (int i = 0; i < TD_DEFINITION_TEXTS; i++) {
        definition.lengths[i] = td_min(texts[i].length, LARGEST_TEXT);
        size += definition.lengths[i];
        if (texts[i].length > LARGEST_TEXT)
            td_notice("A program's source, binary or build log is larger than 64 MiB, and is cut there.");
    }
    size = padded(size);

    td_lock(&td_core_lock);
    bool room = recording == td_recording() && ensure(&definitions, recording, size);
    if (room) {
        uint64_t *head = td_take(&definitions, size);
        memcpy(head + 1, &definition.id, sizeof definition - sizeof *head);
        char *at = (char *)head + sizeof definition;
        for (int i = 0; i < TD_DEFINITION_TEXTS; i++) {
            if (definition.lengths[i])
                memcpy(at, texts[i].bytes, definition.lengths[i]);
            at += definition.lengths[i];
        }
        td_store(*head, td_head(kind, size, 0, 0));
    }
    td_unlock(&td_core_lock);
    if (!room)
        td_add(recording->process->dropped, 1);
    return room;
}
