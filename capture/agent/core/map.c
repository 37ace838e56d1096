// Chains only grow, at their heads, so a reader needs no lock.
#include <stdlib.h>

#include "internal.h"

struct td_map_node {
    struct td_map_node *next;
    uintptr_t key;
    max_align_t value[];
};

static struct td_map_node **bucket_of(struct td_map *map, uintptr_t key) {
    return &map->buckets[(key * 0x9e3779b97f4a7c15 >> 32) % TD_LENGTH(map->buckets)];
}

void *td_map_find(struct td_map *map, uintptr_t key) {
    for (struct td_map_node *node = td_load(*bucket_of(map, key)); node; node = node->next)
        if (node->key == key)
            return node->value;
    return NULL;
}

// The caller holds the core's lock.
static void *insert(struct td_map *map, uintptr_t key, size_t size) {
    struct td_map_node **bucket = bucket_of(map, key);
    struct td_map_node *node = calloc(1, sizeof *node + size);
    if (!node)
        return NULL;
    node->key = key;
    node->next = *bucket;
    td_store(*bucket, node);
    return node->value;
}

void *td_map_add(struct td_map *map, uintptr_t key, size_t size) {
    void *value = td_map_find(map, key);
    if (value)
        return value;
    td_lock(&td_core_lock);
    value = td_map_find(map, key);
    if (!value)
        value = insert(map, key, size);
    td_unlock(&td_core_lock);
    if (!value)
        td_drop(TD_LACK_MEMORY);
    return value;
}
