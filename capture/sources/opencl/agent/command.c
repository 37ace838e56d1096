// Recording what an enqueue call gives to a device.
#include "opencl.h"

static cl_event *begin(struct td_cl_command *command, struct td_ticket ticket, const cl_icd_dispatch *next,
                       cl_command_queue queue, cl_uint waits, cl_event *event) {
    *command = (struct td_cl_command){.ticket = ticket, .next = next, .queue = queue};
    if (waits && !td_load(td_cl_queues_depend))
        td_store(td_cl_queues_depend, true);
    command->event = event || !ticket.recording ? event : &command->own_event;
    return command->event;
}

cl_event *td_cl_command_begin(struct td_cl_command *command, const cl_icd_dispatch *next,
                              cl_command_queue queue, cl_uint waits, cl_event *event) {
    return begin(command, td_command_begin(TD_API_OPENCL), next, queue, waits, event);
}

cl_event *td_cl_launch_begin(struct td_cl_command *command, const cl_icd_dispatch *next,
                             cl_command_queue queue, cl_uint waits, cl_event *event,
                             struct td_cl_kernel *kernel) {
    struct td_string *name = kernel ? kernel->name : NULL;
    event = begin(command, td_dispatch_begin(TD_API_OPENCL, name), next, queue, waits, event);
    command->kernel = kernel;
    command->name = name;
    return event;
}

cl_event *td_cl_borrow(struct td_cl_command *command, bool borrows) {
    command->borrows = borrows && td_recording();
    if (command->borrows && !command->event)
        command->event = &command->own_event;
    return command->event;
}

static void await(struct td_cl_command *command, struct td_cl_queue *queue, uint64_t number) {
    if (command->event != &command->own_event)
        command->next->clRetainEvent(*command->event);
    td_cl_await(queue, (struct td_cl_pending){
                           .event = *command->event,
                           .ticket = command->ticket,
                           .number = number,
                           .timed = command->ticket.recording,
                           .borrows = command->borrows,
                       });
}

// For a command that the driver has accepted and that is not recorded.
static void pass_over(struct td_cl_command *command) {
    struct td_cl_queue *queue = command->borrows ? td_cl_adopt_queue(command->next, command->queue) : NULL;
    if (queue)
        await(command, queue, 0);
    else if (command->own_event)
        command->next->clReleaseEvent(command->own_event);
}

bool td_cl_accepted(struct td_cl_command *command, cl_int status) {
    if (status != CL_SUCCESS)
        td_abandon(&command->ticket);
    else if (!command->ticket.recording)
        pass_over(command);
    return command->ticket.recording;
}

// Writes the record and, when there is an event, lists the command for its times.
static void submit(struct td_cl_command *command, const struct td_call *call, struct td_command *record) {
    struct td_cl_queue *queue = command->queue ? td_cl_adopt_queue(command->next, command->queue) : NULL;
    cl_event event = queue && command->event ? *command->event : NULL;
    record->api = TD_API_OPENCL;
    record->name = td_string_id(command->name);
    record->queue = queue ? td_cl_queue_id(queue) : 0;
    record->code = queue && command->kernel ? td_cl_kernel_code(command->kernel, queue) : 0;
    record->flags = event ? 0 : TD_UNTIMED;
    td_submit(&command->ticket, record, call);
    if (event)
        await(command, queue, record->number);
    else
        td_abandon(&command->ticket);
}

void td_cl_command_end(struct td_cl_command *command, const struct td_call *call,
                       const struct td_function *function, enum td_command_kind kind, uint64_t bytes) {
    command->name = td_intern(function->name);
    submit(command, call, &(struct td_command){.kind = kind, .index_or_bytes = bytes});
}

struct td_command td_cl_launch_record(cl_uint dimensions, const size_t *global, const size_t *local) {
    struct td_command record = {.kind = TD_KERNEL, .api = TD_API_OPENCL};
    for (cl_uint i = 0; i < 3; i++) {
        if (global)
            record.global[i] = i < dimensions ? global[i] : 1;
        if (local)
            record.local[i] = i < dimensions ? local[i] : 1;
    }
    return record;
}

void td_cl_launch_end(struct td_cl_command *command, const struct td_call *call, cl_int status,
                      cl_uint dimensions, const size_t *global, const size_t *local) {
    uint64_t index = td_dispatch_end(&command->ticket, status == CL_SUCCESS);
    if (command->ticket.recording) {
        struct td_command record = td_cl_launch_record(dimensions, global, local);
        record.index_or_bytes = command->index = index;
        submit(command, call, &record);
    } else if (status == CL_SUCCESS) {
        pass_over(command);
    }
}

// For the barriers of OpenCL 1.0, which have no event or require the program's.
void td_cl_barrier_queued(const struct td_call *call, const struct td_function *function,
                          cl_command_queue handle, cl_event event) {
    struct td_cl_queue *queue = td_cl_find_queue(handle);
    struct td_cl_command command;
    if (!queue)
        return;
    td_cl_command_begin(&command, queue->next, handle, 0, &event);
    if (command.ticket.recording)
        td_cl_command_end(&command, call, function, TD_BARRIER, TD_UNLIMITED);
}

void td_cl_memory_created(const cl_icd_dispatch *next, const struct td_call *call,
                          const struct td_function *function, cl_mem memory, cl_mem_flags flags) {
    struct td_cl_command command;
    if (memory && flags & CL_MEM_USE_HOST_PTR)
        td_cl_object_borrows(next, memory);
    if (!memory || !(flags & CL_MEM_COPY_HOST_PTR))
        return;
    td_cl_command_begin(&command, next, NULL, 0, NULL);
    if (command.ticket.recording)
        td_cl_command_end(&command, call, function, TD_UPLOAD, td_cl_memory_bytes(next, 1, &memory));
}

uint64_t td_cl_image_bytes(const cl_icd_dispatch *next, cl_mem image, const size_t *region) {
    size_t pixel;
    if (next->clGetImageInfo(image, CL_IMAGE_ELEMENT_SIZE, sizeof pixel, &pixel, NULL) != CL_SUCCESS)
        return TD_UNLIMITED;
    return pixel * td_cl_items(3, region);
}

uint64_t td_cl_memory_bytes(const cl_icd_dispatch *next, cl_uint count, const cl_mem *objects) {
    uint64_t bytes = 0;
    for (cl_uint i = 0; i < count; i++) {
        size_t size;
        if (next->clGetMemObjectInfo(objects[i], CL_MEM_SIZE, sizeof size, &size, NULL) != CL_SUCCESS)
            return TD_UNLIMITED;
        bytes += size;
    }
    return bytes;
}
