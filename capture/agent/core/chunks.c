// Making a stream's chunk files. Giving a file its pages costs more than filling them with records, so a
// thread that fills chunks quickly has them made and unmapped for it by a supplier thread. It makes its own
// when none is ready.
#include <stdio.h>
#include <stdlib.h>

#include "internal.h"

// Chunks start small, since most threads make few calls, and double up to the largest.
#define FIRST_CHUNK (16u << 10)
#define LEAST_QUICK_CHUNK (256u << 10)
// Under a limit on the size of files they are smaller, down to this.
#define SMALLEST_CHUNK 4096
#define STOCK 3
#define QUICK_NS (500 * TD_MS)
#define RETRY_NS (20 * TD_MS)

static struct td_supply *supplied;
static uint32_t orders;
static bool have_supplier;

static void unmap_chunks(struct td_chunk *chunk) {
    while (chunk) {
        struct td_chunk *next = chunk->next;
        td_os_unmap(chunk->memory, chunk->size);
        free(chunk);
        chunk = next;
    }
}

static void append(struct td_chunk **list, struct td_chunk *chunks) {
    while (*list)
        list = &(*list)->next;
    *list = chunks;
}

static size_t next_size(const struct td_supply *supply, size_t least) {
    size_t size = FIRST_CHUNK << td_min(supply->made, TD_CHUNK_DOUBLINGS);
    uint64_t largest = td_os_largest_file() / SMALLEST_CHUNK * SMALLEST_CHUNK;
    if (largest)
        size = td_min(size, largest);
    return td_max(size, least);
}

// Returns what is lacking, or zero.
static enum td_lack map_chunk(struct td_chunk *chunk, const char *path, struct td_plan *plan, size_t size) {
    if (td_add(plan->spool_bytes, size) + size > plan->spool_cap)
        return TD_LACK_CAP;
    if (!chunk)
        return TD_LACK_MEMORY;
    chunk->size = size;
    chunk->memory = td_os_map_new(path, size, plan->disk_reserve, false);
    return chunk->memory ? 0 : td_os_lack();
}

// The caller holds supply->making, so chunks are numbered in the order they will be used.
static struct td_chunk *make(struct td_supply *supply, size_t least) {
    struct td_recording *recording = supply->recording;
    struct td_plan *plan = recording->plan;
    uint64_t now = td_os_now();
    if (now < td_load(recording->retry_ns))
        return NULL;
    size_t size = next_size(supply, least);
    char path[TD_PATH_MAX + 40];
    snprintf(path, sizeof path, "%s/%u.%u.%u", recording->path, recording->number, supply->stream,
             supply->made);
    struct td_chunk *chunk = calloc(1, sizeof *chunk);
    enum td_lack lack = map_chunk(chunk, path, plan, size);
    if (!lack) {
        supply->made++;
        return chunk;
    }
    td_set_bits(plan->lacks, lack);
    td_add(plan->spool_bytes, -size);
    td_store(recording->retry_ns, now + RETRY_NS);
    free(chunk);
    return NULL;
}

static struct td_chunk *take_ready(struct td_supply *supply) {
    td_lock(&supply->lists);
    struct td_chunk *chunk = supply->ready;
    if (chunk) {
        supply->ready = chunk->next;
        supply->stocked--;
        chunk->next = NULL;
    }
    td_unlock(&supply->lists);
    return chunk;
}

// Does one chunk's work for a stream, and reports whether there was any.
static bool serve(struct td_supply *supply) {
    td_lock(&supply->lists);
    struct td_chunk *spent = supply->spent;
    struct td_chunk *fresh = NULL;
    bool wanted = supply->quick && supply->stocked < STOCK;
    supply->spent = NULL;
    td_unlock(&supply->lists);
    if (wanted) {
        td_lock(&supply->making);
        fresh = supply->recording == td_recording() ? make(supply, 0) : NULL;
        td_lock(&supply->lists);
        append(&supply->ready, fresh);
        supply->stocked += fresh != NULL;
        td_unlock(&supply->lists);
        td_unlock(&supply->making);
    }
    unmap_chunks(spent);
    return fresh;
}

static void *run_supplier(void *unused) {
    for (;;) {
        uint32_t seen = td_load(orders);
        bool busy = false;
        for (struct td_supply *supply = td_load(supplied); supply; supply = supply->next)
            busy |= serve(supply);
        if (!busy)
            td_os_wait(&orders, seen, 3600000 * TD_MS);
    }
    return unused;
}

static void order(struct td_supply *supply) {
    td_lock(&td_core_lock);
    if (!supply->listed) {
        supply->listed = true;
        supply->next = supplied;
        td_store(supplied, supply);
    }
    if (!have_supplier)
        td_os_start_thread(run_supplier);
    have_supplier = true;
    td_unlock(&td_core_lock);
    td_add(orders, 1);
    td_os_wake(&orders);
}

struct td_chunk *td_next_chunk(struct td_supply *supply, size_t least) {
    struct td_chunk *chunk = take_ready(supply);
    if (!chunk) {
        td_lock(&supply->making);
        chunk = take_ready(supply);
        if (!chunk)
            chunk = make(supply, least);
        td_unlock(&supply->making);
    }
    return chunk;
}

// Stream 0 is written under the core's lock, and never quickly for long.
void td_spend_chunks(struct td_supply *supply, struct td_chunk *chunks) {
    uint64_t now = td_os_now();
    bool quick =
        supply->stream && chunks && chunks->size >= LEAST_QUICK_CHUNK && now - supply->spent_ns < QUICK_NS;
    supply->spent_ns = now;
    td_lock(&supply->lists);
    supply->quick = quick;
    // A supplier that is behind is spared the unmapping, so it cannot leave ever more mapped either.
    bool handed_over = quick && supply->stocked && !supply->spent;
    if (handed_over)
        supply->spent = chunks;
    td_unlock(&supply->lists);
    if (quick)
        order(supply);
    if (!handed_over)
        unmap_chunks(chunks);
}

void td_restart_supply(struct td_supply *supply, struct td_recording *recording, uint32_t stream) {
    td_lock(&supply->making);
    for (struct td_chunk *chunk; (chunk = take_ready(supply));)
        unmap_chunks(chunk);
    supply->recording = recording;
    supply->stream = stream;
    supply->made = 0;
    td_unlock(&supply->making);
}

void td_forget_supplier(void) {
    for (struct td_supply *supply = supplied; supply; supply = supply->next)
        *supply = (struct td_supply){.listed = true, .next = supply->next};
    have_supplier = false;
}
