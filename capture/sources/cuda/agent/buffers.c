// The memory that CUPTI writes its records into. It gives a buffer back only when all the work in it has
// ended, which behind a long queue can take minutes. But each flush completes in place the records of work
// that has ended, so a buffer that is slow to come back is read where it lies.
#include <stdlib.h>

#include "module.h"

// Each new buffer costs a launching thread about 25 microseconds.
#define BUFFER_BYTES (1u << 20)
#define MOST_SPARE 8
#define SLOW_NS (40 * TD_MS)

struct buffer {
    struct buffer *next;
    uint64_t number, lent_ns;
    const uint32_t *last_read;
    size_t used;
    bool delivered;
    _Alignas(16) uint8_t bytes[];
};

static td_mutex lock;
static struct buffer *lent, **lent_end = &lent, *spare;
static size_t spare_count;
static uint64_t last_number;

uint64_t td_cuda_last_buffer(void) {
    return td_load(last_number);
}

void td_cuda_on_request(uint8_t **bytes, size_t *size, size_t *most_records) {
    td_lock(&lock);
    struct buffer *buffer = spare ? spare : calloc(1, sizeof *buffer + BUFFER_BYTES);
    if (spare) {
        spare = spare->next;
        spare_count--;
    }
    if (buffer) {
        *buffer = (struct buffer){.number = last_number + 1, .lent_ns = td_os_now()};
        td_store(*lent_end, buffer);
        lent_end = &buffer->next;
        td_store(last_number, buffer->number);
    }
    td_unlock(&lock);
    *bytes = buffer ? buffer->bytes : NULL;
    *size = buffer ? BUFFER_BYTES : 0;
    *most_records = 0;
}

bool td_cuda_take_buffer(const uint8_t *bytes, size_t used) {
    td_lock(&lock);
    struct buffer *buffer = lent;
    while (buffer && buffer->bytes != bytes)
        buffer = buffer->next;
    if (buffer) {
        buffer->used = used;
        td_store(buffer->delivered, true);
    }
    td_unlock(&lock);
    return buffer;
}

// Reports whether the buffer has been read to its end.
static bool read_buffer(struct buffer *buffer, bool (*take)(const uint32_t *record, bool final)) {
    bool final = td_load(buffer->delivered);
    if (!final && td_os_now() - buffer->lent_ns < SLOW_NS)
        return false;
    for (const uint32_t *record = buffer->last_read;
         td_cuda.cuptiActivityGetNextRecord(buffer->bytes, final ? buffer->used : BUFFER_BYTES, &record) == 0;
         buffer->last_read = record)
        if (!take(record, final))
            return false;
    return final;
}

static void recycle(struct buffer **place) {
    struct buffer *buffer = *place;
    memset(buffer->bytes, 0, buffer->used);
    td_lock(&lock);
    *place = buffer->next;
    if (!buffer->next)
        lent_end = place;
    bool keep = spare_count < MOST_SPARE;
    if (keep) {
        buffer->next = spare;
        spare = buffer;
        spare_count++;
    }
    td_unlock(&lock);
    if (!keep)
        free(buffer);
}

uint64_t td_cuda_read_buffers(bool (*take)(const uint32_t *record, bool final)) {
    uint64_t last = td_cuda_last_buffer();
    uint64_t first_unread = last + 1;
    struct buffer *buffer;
    for (struct buffer **place = &lent; (buffer = td_load(*place)) && buffer->number <= last;)
        if (read_buffer(buffer, take)) {
            recycle(place);
        } else {
            first_unread = td_min(first_unread, buffer->number);
            place = &buffer->next;
        }
    return first_unread;
}
