// Tells the core of buffers, images, pipes and shared virtual memory.
#include "opencl.h"

static const char *const flag_names[] = {
    "read_write", "write_only",      "read_only",      "use_host_ptr",   "alloc_host_ptr", "copy_host_ptr",
    NULL,         "host_write_only", "host_read_only", "host_no_access", "fine_grain",     "atomics",
};

// The driver calls this when nothing holds the object any more: not the program, a command or a sub-buffer.
static void CL_CALLBACK destroyed(cl_mem memory, void *unused) {
    (void)unused;
    td_memory_free(td_cl_object(memory));
}

void td_cl_object_created(const cl_icd_dispatch *next, cl_mem memory, const char *kind) {
    size_t bytes = 0;
    size_t offset = 0;
    cl_mem_flags flags = 0;
    cl_mem parent = NULL;
    void *host = NULL;
    next->clGetMemObjectInfo(memory, CL_MEM_SIZE, sizeof bytes, &bytes, NULL);
    next->clGetMemObjectInfo(memory, CL_MEM_FLAGS, sizeof flags, &flags, NULL);
    next->clGetMemObjectInfo(memory, CL_MEM_ASSOCIATED_MEMOBJECT, sizeof parent, &parent, NULL);
    next->clGetMemObjectInfo(memory, CL_MEM_OFFSET, sizeof offset, &offset, NULL);
    if (flags & CL_MEM_USE_HOST_PTR)
        next->clGetMemObjectInfo(memory, CL_MEM_HOST_PTR, sizeof host, &host, NULL);

    struct td_key within = parent ? td_cl_object(parent) : td_cl_pointer(host);
    bool is_view = parent || (host && td_memory_holds(within));
    const char *heap = flags & (CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR) ? "host" : "device";
    char usage[TD_USAGE_MAX];
    td_memory_create(&(struct td_allocation){
        .key = td_cl_object(memory),
        .kind = kind,
        .heap = is_view ? NULL : heap,
        .usage = td_memory_usage(usage, flags, flag_names, TD_LENGTH(flag_names)),
        .bytes = bytes,
        .flags = TD_MEMORY_WATCHED | (is_view ? TD_MEMORY_RESOURCE : 0),
    });
    if (is_view)
        td_memory_bind(td_cl_object(memory), within, offset, bytes);
    if (!next->clSetMemObjectDestructorCallback ||
        next->clSetMemObjectDestructorCallback(memory, destroyed, NULL) != CL_SUCCESS)
        td_memory_end_at_release(td_cl_object(memory));
}

static void CL_CALLBACK repay(cl_mem memory, void *unused) {
    (void)memory, (void)unused;
    td_add(td_loans, -1);
}

void td_cl_object_borrows(const cl_icd_dispatch *next, cl_mem memory) {
    td_add(td_loans, 1);
    if (next->clSetMemObjectDestructorCallback)
        next->clSetMemObjectDestructorCallback(memory, repay, NULL);
}

void td_cl_pointer_shared(void) {
    static bool shared;
    if (!td_load(shared))
        td_add(td_loans, 1);
    td_store(shared, true);
}

// Its use is not watched: a kernel may reach it through a pointer that is stored in other memory.
void td_cl_svm_created(void *pointer, cl_svm_mem_flags flags, size_t bytes) {
    char usage[TD_USAGE_MAX];
    if (pointer)
        td_memory_create(&(struct td_allocation){
            .key = td_cl_pointer(pointer),
            .kind = "svm",
            .heap = "shared",
            .usage = td_memory_usage(usage, flags, flag_names, TD_LENGTH(flag_names)),
            .bytes = bytes,
            .flags = TD_MEMORY_ADDRESSED,
        });
}

void td_cl_objects_used(size_t count, const cl_mem *objects) {
    for (size_t i = 0; i < count; i++)
        td_memory_use(td_cl_object(objects[i]));
}
