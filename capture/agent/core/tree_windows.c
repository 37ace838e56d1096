// The tree functions of search.h, in place of MinGW's. Those do not balance, and handles come in rising
// order, which would make a list. This is a treap whose priorities are hashes of the items' addresses.
#include <search.h>
#include <stdint.h>
#include <stdlib.h>

typedef int (*order)(const void *, const void *);

struct node {
    const void *item; // first, as callers read it through the node's address
    struct node *below[2];
};

static uint64_t priority(const struct node *node) {
    uint64_t mixed = (uintptr_t)node->item * 0x9e3779b97f4a7c15;
    return (mixed ^ mixed >> 32) * 0x9e3779b97f4a7c15;
}

// Puts a node's child in its place, and returns the place that the node has then.
static struct node **rotate(struct node **place, int side) {
    struct node *node = *place;
    struct node *child = node->below[side];
    node->below[side] = child->below[!side];
    child->below[!side] = node;
    *place = child;
    return &child->below[!side];
}

static struct node **place_of(const void *item, struct node **place, order compare) {
    for (int sign; *place && (sign = compare(item, (*place)->item));)
        place = &(*place)->below[sign > 0];
    return place;
}

void *tfind(const void *item, void *const *root, order compare) {
    return *place_of(item, (struct node **)root, compare);
}

void *tsearch(const void *item, void **root, order compare) {
    struct node **place = (struct node **)root;
    struct node *node = *place;
    if (!node) {
        *place = calloc(1, sizeof *node);
        if (*place)
            (*place)->item = item;
        return *place;
    }
    int sign = compare(item, node->item);
    int side = sign > 0;
    struct node *found = sign ? tsearch(item, (void **)&node->below[side], compare) : node;
    if (sign && found && priority(node->below[side]) > priority(node))
        rotate(place, side);
    return found;
}

void *tdelete(const void *item, void **root, order compare) {
    struct node **place = place_of(item, (struct node **)root, compare);
    struct node *node = *place;
    if (!node)
        return NULL;
    while (node->below[0] && node->below[1])
        place = rotate(place, priority(node->below[1]) > priority(node->below[0]));
    *place = node->below[!node->below[0]];
    free(node);
    return root;
}

// Every node is visited once, in order, as a leaf is.
void twalk(const void *root, void (*visit)(const void *, VISIT, int)) {
    for (const struct node *node = root; node; node = node->below[1]) {
        twalk(node->below[0], visit);
        visit(node, leaf, 0);
    }
}
