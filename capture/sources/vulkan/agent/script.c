// Noting what a command buffer does, and putting timestamps around it. Every timestamp is taken once all
// earlier work has ended, so one serves as the end of a command and the start of the next.
#include "vulkan.h"

// The first prefix that fits a function's name says what it does.
static const struct {
    const char *prefix;
    uint8_t kind, bind_point;
    bool counted;
} roles[] = {
    {"DrawMeshTasks", TD_DRAW, TD_VK_GRAPHICS, false},
    {"DrawCluster", TD_DRAW, TD_VK_GRAPHICS, false},
    {"Draw", TD_DRAW, TD_VK_GRAPHICS, true},
    {"ExecuteGeneratedCommands", TD_DRAW, TD_VK_NO_PIPELINE, false},
    {"DispatchGraph", TD_KERNEL, TD_VK_NO_PIPELINE, false},
    {"DispatchDataGraph", TD_KERNEL, TD_VK_NO_PIPELINE, false},
    {"Dispatch", TD_KERNEL, TD_VK_COMPUTE, true},
    {"CuLaunchKernel", TD_KERNEL, TD_VK_NO_PIPELINE, false},
    {"CudaLaunchKernel", TD_KERNEL, TD_VK_NO_PIPELINE, false},
    {"SubpassShading", TD_KERNEL, TD_VK_NO_PIPELINE, false},
    {"TraceRays", TD_TRACE_RAYS, TD_VK_RAYS, false},
    {"Build", TD_AS_BUILD, TD_VK_NO_PIPELINE, false},
    {"UpdateBuffer", TD_UPLOAD, TD_VK_NO_PIPELINE, false},
    {"Copy", TD_COPY, TD_VK_NO_PIPELINE, false},
    {"Blit", TD_COPY, TD_VK_NO_PIPELINE, false},
    {"Resolve", TD_COPY, TD_VK_NO_PIPELINE, false},
    {"Decompress", TD_COPY, TD_VK_NO_PIPELINE, false},
    {"Fill", TD_FILL, TD_VK_NO_PIPELINE, false},
    {"Clear", TD_FILL, TD_VK_NO_PIPELINE, false},
    {"PipelineBarrier", TD_BARRIER, TD_VK_NO_PIPELINE, false},
    {"WaitEvents", TD_BARRIER, TD_VK_NO_PIPELINE, false},
    {"EndRender", TD_VK_END_PASS, TD_VK_NO_PIPELINE, false},
    {"BindShaders", TD_VK_BINDS_SHADERS, TD_VK_NO_PIPELINE, false},
    {"SetEvent", TD_VK_OTHER, TD_VK_NO_PIPELINE, false},
    {"Bind", TD_VK_SETS_STATE, TD_VK_NO_PIPELINE, false},
    {"Set", TD_VK_SETS_STATE, TD_VK_NO_PIPELINE, false},
    {"Push", TD_VK_SETS_STATE, TD_VK_NO_PIPELINE, false},
    {"", TD_VK_OTHER, TD_VK_NO_PIPELINE, false},
};

void td_vk_classify(struct td_vk_function *function) {
    const char *name = function->core.name;
    function->name = td_intern(name);
    if (strncmp(name, "vkCmd", strlen("vkCmd")) != 0)
        return;
    size_t i = 0;
    while (strncmp(name + strlen("vkCmd"), roles[i].prefix, strlen(roles[i].prefix)) != 0)
        i++;
    function->kind = roles[i].kind;
    function->bind_point = roles[i].bind_point;
    function->counted = roles[i].counted;
}

static bool is_work(const struct td_vk_function *function) {
    return function->kind != TD_VK_SETS_STATE && function->kind <= TD_BARRIER;
}

bool td_vk_add_step(struct td_vk_buffer *buffer, struct td_vk_step step) {
    struct td_vk_script *script = buffer->script;
    if (!script)
        return false;
    step.segment = script->checkpoints;
    if (step.builds && !td_vk_hold_builds(script, step.builds))
        step.builds = NULL;
    if (!td_vk_append(script->steps, step))
        return false;
    script->dispatches += step.kind <= TD_AS_BUILD;
    script->open_labels += (step.kind == TD_LABEL) - (step.kind == TD_VK_END_LABEL);
    script->ends_outer_label |= script->open_labels < 0;
    return true;
}

// Within a pass of several views, a query takes a slot for each.
uint32_t td_vk_stamp(struct td_vk_buffer *buffer) {
    if (buffer->stamp || !buffer->timed)
        return buffer->stamp;
    struct td_vk_run run;
    buffer->stamp =
        td_vk_take_queries(buffer->device, buffer->script->lanes, TD_VK_TIMES, buffer->views, &run);
    if (buffer->stamp)
        buffer->device->next.vkCmdWriteTimestamp(buffer->timed, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT,
                                                 run.pool, run.first);
    return buffer->stamp;
}

void td_vk_command_begin(struct td_vk_buffer *buffer, const struct td_vk_function *function) {
    if (!is_work(function))
        return;
    struct td_vk_cells *cells = &buffer->cells;
    *cells = (struct td_vk_cells){.start = td_vk_stamp(buffer)};
    if (!buffer->counts || !function->counted || !buffer->timed || buffer->views > 1)
        return;
    int lane = function->kind == TD_DRAW ? TD_DRAW_COUNTERS : TD_KERNEL_COUNTERS;
    cells->counters =
        td_vk_take_queries(buffer->device, buffer->script->lanes, lane, buffer->views, &buffer->counting);
    if (cells->counters) {
        cells->lane = lane;
        buffer->device->next.vkCmdBeginQuery(buffer->timed, buffer->counting.pool, buffer->counting.first, 0);
    }
}

void td_vk_command_end(struct td_vk_buffer *buffer, const struct td_vk_function *function,
                       const uint64_t values[3]) {
    if (function->kind == TD_VK_SETS_STATE)
        return;
    buffer->stamp = 0;
    if (function->kind == TD_VK_END_PASS)
        td_vk_end_pass(buffer);
    if (function->kind == TD_VK_BINDS_SHADERS)
        buffer->bound[TD_VK_GRAPHICS] = buffer->bound[TD_VK_COMPUTE] = NULL;
    if (!is_work(function))
        return;
    if (buffer->cells.counters)
        buffer->device->next.vkCmdEndQuery(buffer->timed, buffer->counting.pool, buffer->counting.first);
    buffer->cells.end = td_vk_stamp(buffer);
    struct td_vk_step step = {.kind = function->kind,
                              .cells = buffer->cells,
                              .name = function->name,
                              .pipeline = buffer->bound[function->bind_point],
                              .builds = buffer->builds,
                              .values = {TD_UNLIMITED}};
    if (values)
        memcpy(step.values, values, sizeof step.values);
    td_vk_add_step(buffer, step);
    if (buffer->builds)
        td_vk_release_builds(buffer->device, buffer->builds);
    buffer->builds = NULL;
}

// A checkpoint copies the results so far to where the host can see them, which is how progress is known after
// a hang. It is not allowed within a pass, nor between a suspended one and its resumption.
void td_vk_checkpoint(struct td_vk_buffer *buffer) {
    struct td_vk_script *script = buffer->script;
    if (!buffer->timed || buffer->secondary || buffer->in_pass || script->suspended ||
        !script->lanes[TD_VK_TIMES].pending.count)
        return;
    script->lacks_cells |= !td_vk_provide_cells(buffer->device, script->lanes);
    td_vk_copy_queries(buffer->device, buffer->timed, script->lanes);
    td_vk_publish(buffer->device, buffer->timed, false);
    for (int i = 0; i < TD_VK_LANES; i++) {
        script->lanes[i].copied = script->lanes[i].count;
        script->lanes[i].pending.count = 0;
    }
    script->checkpoints++;
    buffer->checked_secondaries = script->secondaries.count;
    buffer->stamp = 0;
    buffer->shares_queries = false;
}

void td_vk_bind(struct td_vk_buffer *buffer, VkPipelineBindPoint point, VkPipeline pipeline) {
    struct td_vk_pipeline *bound = td_vk_pipeline(buffer->device, pipeline);
    if (point == VK_PIPELINE_BIND_POINT_GRAPHICS)
        buffer->bound[TD_VK_GRAPHICS] = bound;
    else if (point == VK_PIPELINE_BIND_POINT_COMPUTE)
        buffer->bound[TD_VK_COMPUTE] = bound;
    else if (point == VK_PIPELINE_BIND_POINT_RAY_TRACING_KHR)
        buffer->bound[TD_VK_RAYS] = bound;
}

void td_vk_begin_label(struct td_vk_buffer *buffer, const char *name) {
    td_vk_checkpoint(buffer);
    td_vk_add_step(buffer, (struct td_vk_step){.kind = TD_LABEL, .name = td_intern(name)});
}

void td_vk_end_label(struct td_vk_buffer *buffer) {
    td_vk_add_step(buffer, (struct td_vk_step){.kind = TD_VK_END_LABEL});
    td_vk_checkpoint(buffer);
}

// Whether a secondary's queries may still hold the results of an earlier run.
static bool is_unchecked(const struct td_vk_buffer *buffer, const struct td_vk_script *secondary) {
    if (!secondary->simultaneous)
        return false;
    for (uint32_t i = buffer->checked_secondaries; i < buffer->script->secondaries.count; i++)
        if (buffer->script->secondaries.at[i] == secondary)
            return true;
    return buffer->suspends || buffer->resumes || buffer->script->suspended;
}

static bool hold(struct td_vk_buffer *buffer, struct td_vk_script *secondary) {
    if (!td_vk_append(buffer->script->secondaries, secondary))
        return false;
    td_add(secondary->references, 1);
    buffer->shares_queries |= secondary->simultaneous;
    return true;
}

static bool borrow(struct td_vk_buffer *buffer, struct td_vk_script *secondary) {
    bool possible = !is_unchecked(buffer, secondary);
    for (uint32_t i = 0; i < secondary->secondaries.count; i++)
        possible = possible && !is_unchecked(buffer, secondary->secondaries.at[i]);
    for (uint32_t i = 0; i < secondary->secondaries.count; i++)
        possible = possible && hold(buffer, secondary->secondaries.at[i]);
    return possible && hold(buffer, secondary) &&
           td_vk_borrow_queries(buffer->script->lanes, secondary->lanes);
}

struct td_vk_cells td_vk_shift_cells(struct td_vk_cells cells, const uint32_t bases[TD_VK_LANES]) {
    cells.start += cells.start ? bases[TD_VK_TIMES] : 0;
    cells.end += cells.end ? bases[TD_VK_TIMES] : 0;
    cells.counters += cells.counters ? bases[cells.lane] : 0;
    return cells;
}

static void execute(struct td_vk_buffer *buffer, const struct td_vk_buffer *secondary) {
    struct td_vk_script *own = buffer->script;
    struct td_vk_script *script = secondary->script;
    uint32_t bases[TD_VK_LANES];
    for (int i = 0; i < TD_VK_LANES; i++)
        bases[i] = own->lanes[i].count;
    bool timed = buffer->timed && secondary->timed && borrow(buffer, script);
    if (buffer->timed)
        buffer->device->next.vkCmdExecuteCommands(buffer->timed, 1,
                                                  timed ? &secondary->timed : &secondary->handle);
    for (uint32_t i = 0; script && i < script->steps.count; i++) {
        struct td_vk_step step = script->steps.at[i];
        step.cells = timed ? td_vk_shift_cells(step.cells, bases) : (struct td_vk_cells){0};
        if (step.kind == TD_VK_END_PASS)
            own->suspended = script->suspended;
        td_vk_add_step(buffer, step);
    }
    if (buffer->shares_queries)
        td_vk_checkpoint(buffer);
}

void td_vk_execute(struct td_vk_buffer *buffer, uint32_t count, const VkCommandBuffer *secondaries) {
    if (buffer->timed != buffer->handle)
        buffer->device->next.vkCmdExecuteCommands(buffer->handle, count, secondaries);
    for (uint32_t i = 0; i < count && buffer->script; i++)
        execute(buffer, td_vk_buffer(secondaries[i]));
}
