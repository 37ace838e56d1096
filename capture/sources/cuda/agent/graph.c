// What each graph will run, read as it is instantiated, so that its kernels are numbered when it is launched.
#include <stdlib.h>

#include "core/exit.h"
#include "core/tracker.h"
#include "module.h"

static struct td_map graphs;

static bool add(struct td_cuda_graph *known, struct td_cuda_member member) {
    if ((known->count & (known->count - 1)) == 0) {
        void *grown = realloc(known->members, (known->count ? 2 * known->count : 1) * sizeof member);
        if (!grown)
            return false;
        known->members = grown;
    }
    known->members[known->count++] = member;
    return true;
}

static bool add_kernel(struct td_cuda_graph *known, void *node) {
    struct nv_kernel_node launch = {0};
    const char *symbol = NULL;
    if (!td_cuda.cuFuncGetName || !td_cuda.cuKernelGetName ||
        td_cuda.cuGraphKernelNodeGetParams_v2(node, &launch))
        return false;
    if ((!launch.function || td_cuda.cuFuncGetName(&symbol, launch.function)) &&
        (!launch.kernel || td_cuda.cuKernelGetName(&symbol, launch.kernel)))
        return false;
    struct td_cuda_member member = {.kind = TD_KERNEL, .name = td_cuda_kernel_name(symbol)};
    memcpy(member.grid, launch.grid, sizeof member.grid);
    memcpy(member.block, launch.block, sizeof member.block);
    return add(known, member);
}

static void tell_of_allocations(void) {
    static struct td_recording *told;
    if (td_memory_recorded())
        td_notice_once(&told, "Memory that a CUDA graph allocates is missing, so the peak is too low. That "
                              "includes cudaMallocAsync in a stream that is recording a graph.");
}

static bool add_graph(struct td_cuda_graph *known, void *graph) {
    size_t count = 0;
    if (td_cuda.cuGraphGetNodes(graph, NULL, &count))
        return false;
    void **nodes = calloc(count + 1, sizeof *nodes);
    void *child;
    bool whole = nodes && (!count || td_cuda.cuGraphGetNodes(graph, nodes, &count) == 0);
    for (size_t i = 0; whole && i < count; i++) {
        uint32_t type;
        if (td_cuda.cuGraphNodeGetType(nodes[i], &type))
            whole = false;
        else if (type == NV_NODE_KERNEL)
            whole = add_kernel(known, nodes[i]);
        else if (type == NV_NODE_COPY || type == NV_NODE_FILL)
            whole = add(known, (struct td_cuda_member){.kind = type == NV_NODE_COPY ? TD_COPY : TD_FILL});
        else if (type == NV_NODE_CONDITIONAL)
            known->has_bodies = true;
        else if (type == NV_NODE_ALLOCATION)
            tell_of_allocations();
        else if (type == NV_NODE_HOST)
            td_add(td_loans, 1);
        else if (type == NV_NODE_GRAPH)
            whole = td_cuda.cuGraphChildGraphNodeGetGraph(nodes[i], &child) == 0 && add_graph(known, child);
    }
    free(nodes);
    return whole;
}

// CUDA forbids using an executable graph from two threads at once, so its entry needs no lock.
void td_cuda_learn_graph(void *executable, void *graph) {
    struct td_cuda_graph *known = td_map_add(&graphs, (uintptr_t)executable, sizeof *known);
    if (!known)
        return;
    known->count = 0;
    known->has_bodies = false;
    known->session = add_graph(known, graph) ? td_load(td_cuda_session) : 0;
}

const struct td_cuda_graph *td_cuda_graph(void *executable) {
    static const struct td_cuda_graph unknown = {.has_bodies = true};
    const struct td_cuda_graph *known = td_map_find(&graphs, (uintptr_t)executable);
    return known && known->session == td_load(td_cuda_session) ? known : &unknown;
}
