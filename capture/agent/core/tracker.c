// One lock orders every change to the live objects and its record, whichever thread makes it.
#include "tracker.h"

#include <search.h>
#include <stdio.h>
#include <stdlib.h>

#include "internal.h"

struct object {
    struct td_key key;
    uint64_t extent; // how many handles from the key's on find it
    uint64_t number, bytes, parent, offset, owner;
    struct object *next_listed;
    struct td_string *kind, *heap, *usage, *name;
    struct td_stack *stack;
    uint32_t flags;
    int32_t references;
    bool used, ends_at_release;
};

bool td_tracks_memory, td_records_memory;
td_mutex td_memory_lock;

static void *objects;
static uint64_t last_number;
static struct td_recording *target;
static struct td_stream stream;
static bool started;

static int compare(const void *left, const void *right) {
    const struct object *a = left;
    const struct object *b = right;
    if (a->key.space != b->key.space)
        return a->key.space < b->key.space ? -1 : 1;
    if (a->key.handle < b->key.handle)
        return b->key.handle - a->key.handle < a->extent ? 0 : -1;
    return a->key.handle - b->key.handle < b->extent ? 0 : 1;
}

static struct object *find_like(const struct object *wanted) {
    struct object **found = tfind(wanted, &objects, compare);
    return found ? *found : NULL;
}

static struct object *find(struct td_key key) {
    return find_like(&(struct object){.key = key, .extent = 1});
}

static uint32_t api_of(const struct object *object) {
    return (uint8_t)object->key.space;
}

static bool is_wanted(const struct object *object) {
    return target && target->plan->apis & api_of(object);
}

static void write_change(const struct object *object, enum td_kind kind, uint64_t ticks, uint64_t a,
                         uint64_t b, uint64_t c) {
    struct td_memory_change change = {.ticks = ticks, .number = object->number, .values = {a, b, c}};
    if (is_wanted(object))
        td_write_shared(&stream, target, kind, &change, sizeof change);
}

static void write_creation(const struct object *object, uint64_t ticks) {
    if (!is_wanted(object))
        return;
    struct td_memory_created created = {
        .ticks = ticks,
        .number = object->number,
        .handle = object->key.handle,
        .bytes = object->bytes,
        .api = api_of(object),
        .flags = ticks ? object->flags : object->flags & ~TD_MEMORY_WATCHED,
        .kind = td_string_id(object->kind),
        .heap = td_string_id(object->heap),
        .usage = td_string_id(object->usage),
        .stack = td_stack_id(object->stack),
    };
    td_write_shared(&stream, target, TD_MEMORY_CREATED, &created, sizeof created);
}

static void write_name(const struct object *object, uint64_t ticks) {
    if (is_wanted(object))
        write_change(object, TD_MEMORY_NAMED, ticks, td_string_id(object->name), 0, 0);
}

static void destroy(struct object *object) {
    write_change(object, TD_MEMORY_FREED, td_ticks(), 0, 0, 0);
    tdelete(object, &objects, compare);
    free(object);
}

void td_memory_create(const struct td_allocation *allocation) {
    struct object *object = malloc(sizeof *object);
    if (!object)
        return;
    *object = (struct object){
        .key = allocation->key,
        .extent = allocation->flags & TD_MEMORY_ADDRESSED && allocation->bytes ? allocation->bytes : 1,
        .bytes = allocation->bytes,
        .owner = allocation->owner,
        .kind = td_intern(allocation->kind),
        .heap = td_intern(allocation->heap),
        .usage = td_intern(allocation->usage),
        .stack = td_memory_recorded() ? td_current_stack() : NULL,
        .flags = allocation->flags,
        .references = 1,
    };
    td_lock(&td_memory_lock);
    for (struct object *stale; (stale = find_like(object));) // freed in a way that the module cannot see
        destroy(stale);
    object->number = ++last_number;
    if (tsearch(object, &objects, compare))
        write_creation(object, td_ticks());
    else
        free(object);
    td_unlock(&td_memory_lock);
}

bool td_memory_bind(struct td_key resource, struct td_key parent, uint64_t offset, uint64_t bytes) {
    td_lock(&td_memory_lock);
    struct object *object = find(resource);
    struct object *block = find(parent);
    bool known = object && block;
    if (known) {
        object->parent = block->number;
        object->offset = offset + (parent.handle - block->key.handle);
        object->bytes = bytes;
        write_change(object, TD_MEMORY_BOUND, td_ticks(), object->parent, object->offset, bytes);
    }
    td_unlock(&td_memory_lock);
    return known;
}

bool td_memory_holds(struct td_key key) {
    td_lock(&td_memory_lock);
    bool known = find(key);
    td_unlock(&td_memory_lock);
    return known;
}

void td_memory_name(struct td_key key, const char *name) {
    td_lock(&td_memory_lock);
    struct object *object = find(key);
    if (object) {
        object->name = td_intern(name);
        write_name(object, td_ticks());
    }
    td_unlock(&td_memory_lock);
}

void td_memory_use(struct td_key key) {
    td_lock(&td_memory_lock);
    struct object *object = find(key);
    if (object && !object->used) {
        object->used = true;
        write_change(object, TD_MEMORY_USED, td_ticks(), 0, 0, 0);
    }
    td_unlock(&td_memory_lock);
}

void td_memory_map(struct td_key key, uint64_t token, uint64_t offset, uint64_t bytes) {
    td_lock(&td_memory_lock);
    struct object *object = find(key);
    if (object) {
        offset += key.handle - object->key.handle;
        write_change(object, TD_MEMORY_MAPPED, td_ticks(), token, offset,
                     bytes == TD_UNLIMITED ? object->bytes - offset : bytes);
    }
    td_unlock(&td_memory_lock);
}

void td_memory_unmap(struct td_key key, uint64_t token) {
    td_lock(&td_memory_lock);
    struct object *object = find(key);
    if (object)
        write_change(object, TD_MEMORY_UNMAPPED, td_ticks(), token, 0, 0);
    td_unlock(&td_memory_lock);
}

bool td_memory_reference(struct td_key key, int change) {
    td_lock(&td_memory_lock);
    struct object *object = find(key);
    if (object)
        object->references += change;
    bool last = object && object->references == 0;
    if (last)
        write_change(object, TD_MEMORY_RELEASED, td_ticks(), 0, 0, 0);
    if (last && object->ends_at_release)
        destroy(object);
    td_unlock(&td_memory_lock);
    return last;
}

void td_memory_end_at_release(struct td_key key) {
    td_lock(&td_memory_lock);
    struct object *object = find(key);
    if (object)
        object->ends_at_release = true;
    td_unlock(&td_memory_lock);
}

void td_memory_free(struct td_key key) {
    td_lock(&td_memory_lock);
    struct object *object = find(key);
    if (object && object->key.handle == key.handle)
        destroy(object);
    td_unlock(&td_memory_lock);
}

// The tree cannot change while it is walked.
static struct object *listed;

static void list_object(const void *node, VISIT visit, int depth) {
    (void)depth;
    struct object *object = *(struct object *const *)node;
    if (visit == postorder || visit == leaf) {
        object->next_listed = listed;
        listed = object;
    }
}

void td_memory_free_all(enum td_api api, uint64_t owner) {
    td_lock(&td_memory_lock);
    twalk(objects, list_object);
    for (struct object *object; (object = listed);) {
        listed = object->next_listed;
        if (api_of(object) == api && (!owner || object->owner == owner))
            destroy(object);
    }
    td_unlock(&td_memory_lock);
}

const char *td_memory_usage(char text[TD_USAGE_MAX], uint64_t bits, const char *const *names, size_t count) {
    size_t length = 0;
    text[0] = 0;
    for (size_t i = 0; i < count && length < TD_USAGE_MAX; i++)
        if (bits >> i & 1 && names[i])
            length += snprintf(text + length, TD_USAGE_MAX - length, "%s%s", length ? " " : "", names[i]);
    return text;
}

static void repeat_creation(const void *node, VISIT visit, int depth) {
    (void)depth;
    if (visit == postorder || visit == leaf)
        write_creation(*(struct object *const *)node, 0);
}

static void repeat_changes(const void *node, VISIT visit, int depth) {
    (void)depth;
    struct object *object = *(struct object *const *)node;
    if (visit != postorder && visit != leaf)
        return;
    object->used = false;
    if (object->parent)
        write_change(object, TD_MEMORY_BOUND, 0, object->parent, object->offset, object->bytes);
    if (object->name)
        write_name(object, 0);
    if (object->references <= 0)
        write_change(object, TD_MEMORY_RELEASED, 0, 0, 0, 0);
}

void td_memory_follow(struct td_recording *recording) {
    td_lock(&td_memory_lock);
    struct td_memory_change left = {0};
    if (target)
        td_write_shared(&stream, target, TD_MEMORY_LEFT, &left, sizeof left);
    target = recording && recording->plan->modules & TD_MODULE_MEMORY ? recording : NULL;
    td_store(td_records_memory, target != NULL);
    if (target) {
        if (started && !td_memory_tracked())
            td_notice(
                "Memory that was allocated before this capture is missing: the program was started by a "
                "workflow without the Memory module.");
        td_store(td_tracks_memory, true);
        twalk(objects, repeat_creation);
        twalk(objects, repeat_changes);
    }
    td_unlock(&td_memory_lock);
}

void td_memory_start(bool dormant) {
    td_lock(&td_memory_lock);
    started = true;
    if (dormant)
        td_store(td_tracks_memory, true);
    td_unlock(&td_memory_lock);
}

// The parent's objects are not the child's. Freeing them would only copy their pages.
void td_forget_memory(void) {
    objects = NULL;
    target = NULL;
    started = td_tracks_memory = td_records_memory = false;
}
