// Saving what a launch is given and what it leaves. A launch is saved whole or not at all: room for its
// results is set aside first. Contents go by their digest, so an input that many launches share counts once.
#include <stdio.h>
#include <stdlib.h>

#include "opencl.h"

#define PIECE_BYTES (256u << 10)
// What an argument's row counts for, so that the cap also bounds a great many small launches.
#define ROW_BYTES 128
#define UNREADABLE (CL_MEM_HOST_NO_ACCESS | CL_MEM_HOST_WRITE_ONLY)

struct slot {
    cl_mem memory, root;
    void *content;
};

struct td_cl_saving {
    const cl_icd_dispatch *next;
    cl_command_queue queue;
    struct td_recording *recording;
    struct account *account;
    cl_uint count;
    uint64_t set_aside;
    struct td_saved_argument *arguments;
    struct slot slots[];
};

// This process's view of a recording's budget.
struct account {
    struct td_save_budget *budget;
    uint64_t refused_bytes; // a launch this large did not fit, so no other is read to find that out
};

// Each of these holds, for a key, the recording that has it already.
static struct td_map written, told;

static bool is_marked(struct td_map *map, uintptr_t key, struct td_recording *recording) {
    struct td_recording **mark = td_map_find(map, key);
    return mark && td_load(*mark) == recording;
}

static void mark(struct td_map *map, uintptr_t key, struct td_recording *recording) {
    struct td_recording **place = td_map_add(map, key, sizeof *place);
    if (place)
        td_store(*place, recording);
}

static void tell(const struct td_cl_command *command, const char *reason) {
    char text[512];
    snprintf(text, sizeof text, "The buffers of a dispatch of %.200s were not saved: %s.",
             command->name->text, reason);
    uintptr_t key = td_hash(0, td_text(text));
    if (!is_marked(&told, key, command->ticket.recording))
        td_notice(text);
    mark(&told, key, command->ticket.recording);
}

static struct account *account_of(struct td_recording *recording) {
    static struct td_map accounts;
    static td_mutex opening;
    struct account *account = td_map_add(&accounts, (uintptr_t)recording, sizeof *account);
    td_lock(&opening);
    if (account && !account->budget) {
        char path[TD_PATH_MAX + sizeof TD_SAVE_BUDGET_FILE];
        snprintf(path, sizeof path, "%s/" TD_SAVE_BUDGET_FILE, recording->path);
        account->budget = td_os_map_existing(path, sizeof *account->budget, sizeof *account->budget);
        account->refused_bytes = account->budget ? account->budget->cap + 1 : 0;
    }
    account = account && account->budget ? account : NULL;
    td_unlock(&opening);
    return account;
}

static bool spend(struct td_save_budget *budget, uint64_t bytes) {
    for (uint64_t used = td_load(budget->used); used + bytes <= budget->cap;)
        if (td_swap_if(budget->used, used, used + bytes))
            return true;
    return false;
}

// A word at a time: the core's hash would take longer than reading the buffer does.
static uint64_t digest_of(const char *content, size_t bytes) {
    size_t whole = bytes & ~(size_t)7;
    uint64_t digest = td_hash(bytes, (struct td_text){content + whole, bytes - whole});
    for (size_t at = 0; at < whole; at += 8) {
        uint64_t word;
        memcpy(&word, content + at, sizeof word);
        word *= 0x9e3779b97f4a7c15;
        digest = (digest ^ word ^ word >> 29) * 0xbf58476d1ce4e5b9;
        digest ^= digest >> 32;
    }
    return digest ? digest : 1;
}

static void write_content(struct td_cl_saving *saving, uint64_t digest, const char *content, size_t bytes) {
    if (is_marked(&written, digest, saving->recording))
        return;
    uint64_t dropped = td_load(saving->recording->process->dropped);
    for (size_t at = 0; at < bytes; at += PIECE_BYTES) {
        struct td_saved_piece piece = {0, digest, at, td_min(bytes - at, PIECE_BYTES)};
        td_write(TD_SAVED_PIECE, &piece, sizeof piece, (struct td_text){content + at, piece.bytes});
    }
    if (dropped == td_load(saving->recording->process->dropped))
        mark(&written, digest, saving->recording);
}

// The answers are at most a word long, and the lowest byte comes first.
static uint64_t ask(cl_int(CL_API_CALL *query)(cl_mem, cl_uint, size_t, void *, size_t *), cl_mem memory,
                    cl_uint param) {
    uint64_t value = 0;
    query(memory, param, sizeof value, &value, NULL);
    return value;
}

static void describe_image(const cl_icd_dispatch *next, cl_mem image, struct td_saved_argument *argument) {
    uint64_t format = ask(next->clGetImageInfo, image, CL_IMAGE_FORMAT);
    uint64_t *shape = argument->shape;
    uint64_t height = ask(next->clGetImageInfo, image, CL_IMAGE_HEIGHT);
    uint64_t depth = ask(next->clGetImageInfo, image, CL_IMAGE_DEPTH);
    uint64_t layers = ask(next->clGetImageInfo, image, CL_IMAGE_ARRAY_SIZE);
    shape[1] = (uint32_t)format;
    shape[2] = format >> 32;
    shape[3] = ask(next->clGetImageInfo, image, CL_IMAGE_WIDTH);
    shape[4] = shape[0] == CL_MEM_OBJECT_IMAGE1D_ARRAY ? layers : td_max(height, 1);
    shape[5] = shape[0] == CL_MEM_OBJECT_IMAGE2D_ARRAY ? layers : td_max(depth, 1);
    argument->kind = TD_ARG_IMAGE;
    argument->bytes =
        ask(next->clGetImageInfo, image, CL_IMAGE_ELEMENT_SIZE) * shape[3] * shape[4] * shape[5];
}

static void describe_memory(struct td_cl_saving *saving, cl_uint index) {
    const cl_icd_dispatch *next = saving->next;
    struct td_saved_argument *argument = &saving->arguments[index];
    struct slot *slot = &saving->slots[index];
    argument->flags = ask(next->clGetMemObjectInfo, slot->memory, CL_MEM_FLAGS);
    argument->shape[0] = ask(next->clGetMemObjectInfo, slot->memory, CL_MEM_TYPE);
    if (argument->shape[0] != CL_MEM_OBJECT_BUFFER) {
        describe_image(next, slot->memory, argument);
    } else {
        argument->bytes = ask(next->clGetMemObjectInfo, slot->memory, CL_MEM_SIZE);
        argument->origin = ask(next->clGetMemObjectInfo, slot->memory, CL_MEM_OFFSET);
        slot->root = (cl_mem)ask(next->clGetMemObjectInfo, slot->memory, CL_MEM_ASSOCIATED_MEMOBJECT);
    }
    if (!slot->root)
        slot->root = slot->memory;
    for (argument->storage = 0; saving->slots[argument->storage].root != slot->root;)
        argument->storage++;
}

// Returns why the launch cannot be saved, or null.
static const char *describe(struct td_cl_saving *saving, cl_uint index,
                            const struct td_cl_parameter *parameter, const struct td_cl_argument *value) {
    static const cl_uint sampling[] = {CL_SAMPLER_NORMALIZED_COORDS, CL_SAMPLER_ADDRESSING_MODE,
                                       CL_SAMPLER_FILTER_MODE};
    if (value->state == TD_SET_SHARED)
        return "it takes a pointer to shared virtual memory";
    if (value->state == TD_UNSET)
        return "an argument is unset, or was set through an extension";
    if (parameter->unsupported)
        return "it takes a pipe or a device queue";
    struct td_saved_argument *argument = &saving->arguments[index];
    void *handle = (void *)td_cl_first_word(value->bytes, value->size);
    *argument = (struct td_saved_argument){.kind = parameter->kind,
                                           .name = td_string_id(parameter->name),
                                           .type = td_string_id(parameter->type),
                                           .storage = index};
    if (parameter->kind == TD_ARG_SAMPLER) {
        for (size_t i = 0; i < TD_LENGTH(sampling); i++)
            saving->next->clGetSamplerInfo(handle, sampling[i], sizeof(cl_uint), &argument->shape[i], NULL);
    } else if (parameter->kind != TD_ARG_BUFFER) {
        argument->bytes = value->size;
    } else if (handle) {
        saving->slots[index].memory = handle;
        describe_memory(saving, index);
        if (!parameter->constant && !(argument->flags & CL_MEM_READ_ONLY))
            saving->set_aside += argument->bytes;
    }
    return NULL;
}

// What the host may not read is copied into a buffer that it may.
static cl_int read_through_copy(struct td_cl_saving *saving, cl_mem memory, const size_t *image_region,
                                size_t bytes, void *content) {
    const cl_icd_dispatch *next = saving->next;
    cl_int status;
    cl_context context = (cl_context)ask(next->clGetMemObjectInfo, memory, CL_MEM_CONTEXT);
    cl_mem copy = next->clCreateBuffer(context, CL_MEM_READ_WRITE, bytes, NULL, &status);
    if (!copy)
        return status;
    status = image_region
                 ? next->clEnqueueCopyImageToBuffer(saving->queue, memory, copy, (size_t[3]){0}, image_region,
                                                    0, 0, NULL, NULL)
                 : next->clEnqueueCopyBuffer(saving->queue, memory, copy, 0, 0, bytes, 0, NULL, NULL);
    if (status == CL_SUCCESS)
        status = next->clFinish(saving->queue);
    if (status == CL_SUCCESS)
        status = next->clEnqueueReadBuffer(saving->queue, copy, CL_TRUE, 0, bytes, content, 0, NULL, NULL);
    next->clReleaseMemObject(copy);
    return status;
}

// Reads a buffer or image into its slot, and returns the digest, or zero.
static uint64_t read_memory(struct td_cl_saving *saving, cl_uint index) {
    const struct td_saved_argument *argument = &saving->arguments[index];
    struct slot *slot = &saving->slots[index];
    size_t sides[3] = {argument->shape[3], argument->shape[4], argument->shape[5]};
    const size_t *region = argument->kind == TD_ARG_IMAGE ? sides : NULL;
    if (!slot->content)
        slot->content = malloc(argument->bytes);
    if (!slot->content)
        return 0;
    cl_int status;
    if (argument->flags & UNREADABLE)
        status = read_through_copy(saving, slot->memory, region, argument->bytes, slot->content);
    else if (region)
        status = saving->next->clEnqueueReadImage(saving->queue, slot->memory, CL_TRUE, (size_t[3]){0},
                                                  region, 0, 0, slot->content, 0, NULL, NULL);
    else
        status = saving->next->clEnqueueReadBuffer(saving->queue, slot->memory, CL_TRUE, 0, argument->bytes,
                                                   slot->content, 0, NULL, NULL);
    return status == CL_SUCCESS ? digest_of(slot->content, argument->bytes) : 0;
}

static void discard(struct td_cl_saving *saving) {
    for (cl_uint i = 0; i < saving->count; i++)
        free(saving->slots[i].content);
    free(saving->arguments);
    free(saving);
}

// Returns why the launch cannot be saved, or null.
static const char *save_inputs(struct td_cl_saving *saving, const struct td_cl_argument *values,
                               cl_uint waits, const cl_event *wait_list) {
    static const char over_cap[] = "they would pass the cap, which --save-cap raises";
    uint64_t cost = saving->set_aside + (saving->count + 1) * ROW_BYTES;
    uint64_t most = 0;
    for (cl_uint i = 0; i < saving->count; i++)
        most += saving->slots[i].memory ? saving->arguments[i].bytes : 0;
    if (most >= td_load(saving->account->refused_bytes))
        return over_cap;
    if ((waits && saving->next->clWaitForEvents(waits, wait_list)) || saving->next->clFinish(saving->queue))
        return "the work before it failed";
    for (cl_uint i = 0; i < saving->count; i++) {
        struct td_saved_argument *argument = &saving->arguments[i];
        if (saving->slots[i].memory) {
            argument->digest = read_memory(saving, i);
            if (!argument->digest)
                return "one of them could not be read";
        }
        if (argument->kind == TD_ARG_VALUE && values[i].bytes)
            argument->digest = digest_of(values[i].bytes, values[i].size);
        if (argument->digest && !is_marked(&written, argument->digest, saving->recording))
            cost += argument->bytes;
    }
    if (!spend(saving->account->budget, cost)) {
        td_store(saving->account->refused_bytes, most);
        return over_cap;
    }
    for (cl_uint i = 0; i < saving->count; i++)
        if (saving->arguments[i].digest)
            write_content(saving, saving->arguments[i].digest,
                          saving->slots[i].memory ? saving->slots[i].content : values[i].bytes,
                          saving->arguments[i].bytes);
    return NULL;
}

// Only OpenCL 2.0 and later have such variables, or know the question.
static void tell_of_variables(const struct td_cl_kernel *kernel, const struct td_cl_queue *queue) {
    static struct td_recording *told_of_variables;
    char version[256] = "";
    size_t bytes = 0;
    queue->next->clGetDeviceInfo(queue->device, CL_DEVICE_VERSION, sizeof version, version, NULL);
    if (strcmp(version, "OpenCL 2") >= 0)
        queue->next->clGetProgramBuildInfo(kernel->program, queue->device,
                                           CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE, sizeof bytes, &bytes,
                                           NULL);
    if (bytes)
        td_notice_once(&told_of_variables,
                       "OpenCL gives no way to read a program's global variables, so they are not saved with "
                       "its buffers. A replay starts them afresh, and its results may differ.");
}

// Null when out of memory.
static struct td_cl_saving *new_saving(const struct td_cl_command *command, struct account *account,
                                       cl_uint count) {
    struct td_cl_saving *saving = calloc(1, sizeof *saving + count * sizeof *saving->slots);
    struct td_saved_argument *arguments = calloc(count + 1, sizeof *arguments);
    if (!saving || !arguments) {
        free(saving);
        free(arguments);
        return NULL;
    }
    *saving = (struct td_cl_saving){.next = command->next,
                                    .queue = command->queue,
                                    .recording = command->ticket.recording,
                                    .account = account,
                                    .count = count,
                                    .arguments = arguments};
    return saving;
}

// Returns why the launch cannot be saved, or null.
static const char *describe_all(struct td_cl_saving *saving, struct td_cl_kernel *kernel,
                                struct td_cl_queue *queue, const struct td_cl_argument *values) {
    if (td_cl_cannot_wait())
        return "it was launched from a callback or behind a user event, where waiting might never end";
    const struct td_cl_parameter *parameters = td_cl_parameters_of(kernel, queue);
    if (!parameters)
        return "the driver does not describe its arguments, and its program has no source of its own "
               "(for PyOpenCL, record with --env PYOPENCL_NO_CACHE=1)";
    const char *refusal = NULL;
    for (cl_uint i = 0; i < saving->count && !refusal; i++)
        refusal = describe(saving, i, &parameters[i], &values[i]);
    return refusal;
}

struct td_cl_saving *td_cl_save_begin(const struct td_cl_command *command, cl_uint waits,
                                      const cl_event *wait_list, cl_uint dimensions, const size_t *offset) {
    struct td_recording *recording = command->ticket.recording;
    if (!recording || !(recording->plan->modules & TD_MODULE_SAVE_BUFFERS) || !command->name ||
        dimensions > 3 || (waits && !wait_list))
        return NULL;
    struct td_cl_queue *queue = td_cl_find_queue(command->queue);
    struct account *account = account_of(recording);
    if (!queue || !account)
        return NULL;
    const struct td_cl_arguments *values = td_cl_arguments_of(command->kernel->handle);
    struct td_cl_saving *saving = values ? new_saving(command, account, values->count) : NULL;
    if (!saving) {
        tell(command,
             values ? "the program is out of memory" : "the kernel was created before the capture began");
        return NULL;
    }
    const char *refusal = describe_all(saving, command->kernel, queue, values->items);
    if (!refusal)
        refusal = save_inputs(saving, values->items, waits, wait_list);
    if (refusal) {
        tell(command, refusal);
        discard(saving);
        return NULL;
    }
    tell_of_variables(command->kernel, queue);
    struct td_saved_launch launch = {.dimensions = dimensions};
    for (cl_uint i = 0; offset && i < dimensions; i++)
        launch.offset[i] = offset[i];
    td_write(TD_SAVED_LAUNCH, &launch, sizeof launch,
             (struct td_text){saving->arguments, saving->count * sizeof *saving->arguments});
    // The recorder waits for this as for a command, or a range's last launch would lose its results.
    td_add(recording->process->in_flight, 1);
    return saving;
}

void td_cl_save_end(struct td_cl_saving *saving, const struct td_cl_command *command) {
    struct td_save_budget *budget = saving->account->budget;
    uint64_t *digests = command->ticket.recording && saving->next->clFinish(saving->queue) == CL_SUCCESS
                            ? calloc(saving->count + 1, sizeof *digests)
                            : NULL;
    for (cl_uint i = 0; digests && i < saving->count; i++) {
        uint64_t digest = saving->slots[i].memory ? read_memory(saving, i) : 0;
        uint64_t bytes =
            digest && !is_marked(&written, digest, saving->recording) ? saving->arguments[i].bytes : 0;
        if (bytes <= saving->set_aside)
            saving->set_aside -= bytes;
        else if (!spend(budget, bytes))
            continue;
        digests[i] = digest;
        if (digest)
            write_content(saving, digest, saving->slots[i].content, bytes);
    }
    td_add(budget->used, -saving->set_aside);
    if (saving->recording == td_recording())
        td_write(TD_SAVED_RESULT, &(uint64_t){0}, sizeof(uint64_t),
                 (struct td_text){digests, digests ? saving->count * sizeof *digests : 0});
    td_cl_waited(saving->queue);
    td_add(saving->recording->process->in_flight, -1);
    free(digests);
    discard(saving);
}
