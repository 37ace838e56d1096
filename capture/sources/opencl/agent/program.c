// Programs and kernels. The driver keeps a program's source and log, so they are fetched only when a
// recording needs them: at the build, or at the first dispatch of a capture that began later. The files
// that it includes are read at every build, since nobody keeps those.
#include <stdio.h>
#include <stdlib.h>

#include "includes.h"

struct program {
    uint32_t code; // new with every build
    struct td_recording *defined;
    const char *language;
    struct td_string *options;
    uint64_t digest;     // of what the source does not show: a binary, or the options of linked parts
    char *linked_source; // a linked program has none of its own
    struct td_cl_includes includes;
};

static struct td_map programs, kernels;
// A build's callback can have another thread launch a kernel before the build has returned.
static td_mutex includes_lock;
// For each kernel name in each program, the recording that has its properties. Some programs make a kernel
// per launch.
static struct td_map described;

uint64_t td_cl_source_hash(cl_uint count, const char **strings, const size_t *lengths) {
    uint64_t hash = 0;
    for (cl_uint i = 0; i < count; i++)
        hash = td_hash(hash, lengths && lengths[i] ? (struct td_text){strings[i], lengths[i]}
                                                   : td_text(strings[i]));
    return hash;
}

void td_cl_program_created(cl_program handle, const char *language, struct td_text binary) {
    struct program *program = handle ? td_map_add(&programs, (uintptr_t)handle, sizeof *program) : NULL;
    if (!program)
        return;
    free(program->linked_source);
    free(program->includes.bytes);
    *program = (struct program){
        .code = td_new_id(), .language = language, .digest = binary.length ? td_hash(0, binary) : 0};
}

static cl_int query_text(const cl_icd_dispatch *next, cl_program handle, cl_device_id device, char *text,
                         size_t *size) {
    if (device)
        return next->clGetProgramBuildInfo(handle, device, CL_PROGRAM_BUILD_LOG, *size, text, size);
    return next->clGetProgramInfo(handle, CL_PROGRAM_SOURCE, *size, text, size);
}

// Returns a copy of the source, or with a device of its build log. Null when there is none.
static char *fetch_text(const cl_icd_dispatch *next, cl_program handle, cl_device_id device) {
    size_t size = 0;
    if (query_text(next, handle, device, NULL, &size) != CL_SUCCESS || size == 0)
        return NULL;
    char *text = calloc(1, size + 1);
    if (text && query_text(next, handle, device, text, &size) == CL_SUCCESS)
        return text;
    free(text);
    return NULL;
}

static cl_device_id built_device(const cl_icd_dispatch *next, cl_program handle) {
    cl_device_id devices[64];
    size_t size = 0;
    if (next->clGetProgramInfo(handle, CL_PROGRAM_DEVICES, sizeof devices, devices, &size) != CL_SUCCESS)
        return NULL;
    for (size_t i = 0; i < size / sizeof *devices; i++) {
        cl_build_status status = CL_BUILD_NONE;
        next->clGetProgramBuildInfo(handle, devices[i], CL_PROGRAM_BUILD_STATUS, sizeof status, &status,
                                    NULL);
        if (status != CL_BUILD_NONE)
            return devices[i];
    }
    return NULL;
}

static void define(const cl_icd_dispatch *next, cl_program handle, struct program *program) {
    struct td_recording *recording = td_recording();
    if (td_load(program->defined) == recording)
        return;
    cl_device_id device = built_device(next, handle);
    char *source = program->linked_source ? NULL : fetch_text(next, handle, NULL);
    char *log = device ? fetch_text(next, handle, device) : NULL;
    td_lock(&includes_lock);
    struct td_text texts[TD_DEFINITION_TEXTS] = {
        td_text(program->language),
        td_text(source ? source : program->linked_source),
        td_text(program->options ? program->options->text : NULL),
        td_text(log),
        {program->includes.bytes, program->includes.length},
    };
    if (td_define(TD_CODE, program->code, (uint64_t[4]){program->digest}, texts))
        td_store(program->defined, recording);
    td_unlock(&includes_lock);
    free(source);
    free(log);
}

// Whether the compiler ran, with success or not.
static bool was_built(cl_int status) {
    return status == CL_SUCCESS || status == CL_BUILD_PROGRAM_FAILURE ||
           status == CL_COMPILE_PROGRAM_FAILURE || status == CL_LINK_PROGRAM_FAILURE;
}

void td_cl_program_read(const cl_icd_dispatch *next, cl_program handle, const char *options, cl_uint headers,
                        const cl_program *header_list, const char **header_names, cl_int status) {
    struct program *program = td_map_find(&programs, (uintptr_t)handle);
    if (!program || !was_built(status))
        return;
    struct td_cl_embedded embedded = {.names = header_names, .texts = calloc(headers + 1, sizeof(char *))};
    for (; embedded.texts && embedded.count < headers; embedded.count++)
        embedded.texts[embedded.count] = fetch_text(next, header_list[embedded.count], NULL);
    char *source = fetch_text(next, handle, NULL);
    struct td_cl_includes found = {0};
    td_cl_find_includes(&found, source, options, embedded);
    td_lock(&includes_lock);
    free(program->includes.bytes);
    program->includes = found;
    td_unlock(&includes_lock);
    free(source);
    while (embedded.count)
        free(embedded.texts[--embedded.count]);
    free(embedded.texts);
}

// A linked program has the options of its parts too, without which its source would mean something else.
static struct td_string *join_options(struct td_string *options, const char *more) {
    if (!options || !options->text[0])
        return td_intern(more);
    if (!more || !more[0] || strcmp(options->text, more) == 0)
        return options;
    size_t size = strlen(options->text) + strlen(more) + 2;
    char *text = malloc(size);
    if (text) {
        snprintf(text, size, "%s %s", options->text, more);
        options = td_intern(text);
    }
    free(text);
    return options;
}

// A build that runs on with a callback has no log yet, and is defined at its first dispatch.
void td_cl_program_built(const cl_icd_dispatch *next, cl_program handle, const char *options, bool runs_on,
                         cl_int status) {
    struct program *program = td_map_find(&programs, (uintptr_t)handle);
    if (!program || !was_built(status))
        return;
    program->options = program->linked_source ? join_options(program->options, options) : td_intern(options);
    program->code = td_new_id();
    td_store(program->defined, NULL);
    if (td_armed(TD_API_OPENCL) && (status != CL_SUCCESS || !runs_on))
        define(next, handle, program);
}

static void link_part(const cl_icd_dispatch *next, struct program *whole, cl_program handle) {
    struct program *part = td_map_find(&programs, (uintptr_t)handle);
    if (!part)
        return;
    whole->digest =
        td_hash(whole->digest ^ part->digest, td_text(part->options ? part->options->text : NULL));
    whole->options = join_options(whole->options, part->options ? part->options->text : NULL);
    td_cl_add_includes(&whole->includes, (struct td_text){part->includes.bytes, part->includes.length});
    char *own = part->linked_source ? NULL : fetch_text(next, handle, NULL);
    struct td_text source = td_text(own ? own : part->linked_source);
    size_t length = td_text(whole->linked_source).length;
    char *joined = source.length ? realloc(whole->linked_source, length + source.length + 2) : NULL;
    if (joined) {
        memcpy(joined + length, source.bytes, source.length);
        strcpy(joined + length + source.length, "\n");
        whole->linked_source = joined;
        whole->language = "opencl-c";
    }
    free(own);
}

void td_cl_program_linked(const cl_icd_dispatch *next, cl_program handle, cl_uint count,
                          const cl_program *inputs) {
    td_cl_program_created(handle, "binary", (struct td_text){0});
    struct program *program = td_map_find(&programs, (uintptr_t)handle);
    for (cl_uint i = 0; program && i < count; i++)
        link_part(next, program, inputs[i]);
}

void td_cl_kernel_created(const cl_icd_dispatch *next, cl_kernel handle) {
    struct td_cl_kernel *kernel = handle ? td_map_add(&kernels, (uintptr_t)handle, sizeof *kernel) : NULL;
    if (!kernel)
        return;
    *kernel = (struct td_cl_kernel){.handle = handle};
    next->clGetKernelInfo(handle, CL_KERNEL_PROGRAM, sizeof kernel->program, &kernel->program, NULL);
    size_t size = 0;
    next->clGetKernelInfo(handle, CL_KERNEL_FUNCTION_NAME, 0, NULL, &size);
    char *name = calloc(1, size + 1);
    if (name && next->clGetKernelInfo(handle, CL_KERNEL_FUNCTION_NAME, size, name, NULL) == CL_SUCCESS)
        kernel->name = td_intern(name);
    free(name);
}

struct td_cl_kernel *td_cl_kernel(cl_kernel handle) {
    return td_map_find(&kernels, (uintptr_t)handle);
}

struct td_cl_kernel *td_cl_native_kernel(void) {
    static _Thread_local struct td_cl_kernel native;
    native.name = td_intern("native kernel");
    return &native;
}

static void describe(struct td_cl_kernel *kernel, struct td_cl_queue *queue, uint32_t code) {
    static const struct {
        cl_uint param;
        const char *name;
    } properties[] = {
        {CL_KERNEL_WORK_GROUP_SIZE, "max_group_size"},
        {CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE, "preferred_group_multiple"},
        {CL_KERNEL_LOCAL_MEM_SIZE, "local_bytes"},
        {CL_KERNEL_PRIVATE_MEM_SIZE, "private_bytes"},
    };
    uint32_t name = td_string_id(kernel->name);
    struct td_recording **seen = td_map_add(&described, (uint64_t)name << 32 | code, sizeof *seen);
    if (!seen || td_load(*seen) == td_recording())
        return;
    td_store(*seen, td_recording());
    for (size_t i = 0; i < TD_LENGTH(properties); i++) {
        uint64_t value;
        if (queue->next->clGetKernelWorkGroupInfo(kernel->handle, queue->device, properties[i].param,
                                                  sizeof value, &value, NULL) == CL_SUCCESS)
            td_define(TD_PROPERTY, 0, (uint64_t[4]){name, code, queue->id, value},
                      (struct td_text[TD_DEFINITION_TEXTS]){td_text(properties[i].name)});
    }
}

uint32_t td_cl_kernel_code(struct td_cl_kernel *kernel, struct td_cl_queue *queue) {
    if (td_load(kernel->described) != td_recording()) {
        struct program *program = td_map_find(&programs, (uintptr_t)kernel->program);
        if (program) {
            define(queue->next, kernel->program, program);
            describe(kernel, queue, program->code);
            td_store(kernel->code, program->code);
        }
        td_store(kernel->described, td_recording());
    }
    return td_load(kernel->code);
}
