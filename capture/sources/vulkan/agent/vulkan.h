// The Vulkan layer. Wrappers for every function are generated from the API's header and from the tables in
// this folder (*.txt), whose hooks call what is declared here.
//
// Timing a command means changing its command buffer, yet a capture may begin long after that was recorded,
// and work outside a capture must run at full speed. So a command buffer is usually recorded twice: as the
// program asks, and into a twin that also writes timestamps. A submit takes whichever it needs.
#ifndef TD_VULKAN_H
#define TD_VULKAN_H

#define VK_NO_PROTOTYPES
#include <stdlib.h>
#include <vulkan/vk_layer.h>

#include "core/core.h"
#include "core/exit.h"
#include "vulkan_calls.h"

#pragma GCC visibility push(hidden)

// A growing array. td_vk_append gives false when out of memory.
#define TD_VK_LIST(type)                                                                                     \
    struct {                                                                                                 \
        type *at;                                                                                            \
        uint32_t count, capacity;                                                                            \
    }
#define td_vk_append(list, ...)                                                                              \
    (((list).count < (list).capacity || td_vk_grow(&(list).at, &(list).capacity, sizeof *(list).at)) &&      \
     ((list).at[(list).count++] = __VA_ARGS__, true))
bool td_vk_grow(void *items, uint32_t *capacity, size_t size);
// Memory that lasts for one call.
typedef TD_VK_LIST(void *) td_vk_copies;

// Functions (layer.c)

enum td_vk_bind_point { TD_VK_NO_PIPELINE, TD_VK_GRAPHICS, TD_VK_COMPUTE, TD_VK_RAYS, TD_VK_BIND_POINTS };

// What a vkCmd function does: a td_command_kind, or one of these.
enum { TD_VK_SETS_STATE = 0, TD_VK_OTHER = 64, TD_VK_END_LABEL, TD_VK_END_PASS, TD_VK_BINDS_SHADERS };

struct td_vk_function {
    struct td_function core;
    PFN_vkVoidFunction wrapper;
    bool of_device;
    uint8_t kind, bind_point;
    bool counted; // pipeline statistics apply to it
    struct td_string *name;
};

// In the order of td_vk_next's members, which is that of their names.
extern struct td_vk_function td_vk_functions[TD_VK_FUNCTIONS];

// Inlined into hundreds of wrappers, the core's two functions would make the agent much larger.
void td_vk_call_begin(struct td_call *call, struct td_vk_function *function, const uint64_t *args,
                      size_t known, size_t count);
void td_vk_call_end(struct td_call *call, int64_t result);

static inline uint64_t td_vk_text(const char *text) {
    return td_string_id(td_intern(text));
}

// Instances and devices (layer.c, device.c, identity.c)

struct td_vk_instance {
    struct td_vk_next next;
    VkInstance handle;
    PFN_vkGetInstanceProcAddr find;
    uint32_t version; // that the program asked for
    bool has_features2;
};

// Timestamps and each set of counters need their own kind of query. A lane's number is its td_counter_set.
enum { TD_VK_TIMES = TD_NO_COUNTERS, TD_VK_LANES = 3, TD_VK_NEWER_FUNCTIONS = 256 };

struct td_vk_device {
    struct td_vk_next next;
    VkDevice handle;
    PFN_vkGetDeviceProcAddr find;
    PFN_vkSetDeviceLoaderData adopt;
    PFN_vkVoidFunction newer[TD_VK_NEWER_FUNCTIONS];
    struct td_vk_instance *instance;
    VkPhysicalDevice physical;
    VkPhysicalDeviceProperties properties;
    VkPhysicalDeviceMemoryProperties memory;
    VkQueueFamilyProperties families[32];
    uint32_t id, wave_size;
    struct td_string *identity;
    bool is_group;                    // of several GPUs, which is not timed
    bool can_count;                   // pipeline statistics are on, and the program does not use them itself
    VkPipelineCreateFlags describing; // what VK_KHR_pipeline_executable_properties is to keep, if it is on
    bool hides_descriptions;          // the program did not ask for that extension
    const char *undescribed;          // a notice of why it is off, where the device has it
    struct td_vk_rays *rays;          // null unless acceleration structures are followed
    struct td_vk_queue *queues;
    uint64_t latest_stamp; // and the ticks up to it, which do not wrap; td_vk_lock guards both
    int64_t clock_ticks;

    td_mutex blocks_lock;
    struct td_vk_slab *slabs;
    struct td_vk_block *free_blocks[TD_VK_LANES];
};

// From any dispatchable handle that belongs to one.
struct td_vk_instance *td_vk_instance(const void *handle);
struct td_vk_device *td_vk_device(const void *handle);
// The key of a device's object in a td_map, since two devices may give out the same handle.
#define td_vk_key(device, handle) ((uintptr_t)(handle) ^ (uintptr_t)(device)->id << 48)

VkResult td_vk_create_instance(const VkInstanceCreateInfo *info, const VkAllocationCallbacks *allocator,
                               VkInstance *handle);
VkResult td_vk_create_device(struct td_vk_instance *instance, VkPhysicalDevice physical,
                             const VkDeviceCreateInfo *info, const VkAllocationCallbacks *allocator,
                             VkDevice *handle);
// Learns about the device, and returns `info` with the features added that the layer uses.
VkDeviceCreateInfo td_vk_extend_device(struct td_vk_device *device, const VkDeviceCreateInfo *info,
                                       td_vk_copies *copies);
bool td_vk_lists(uint32_t count, const char *const *extensions, const char *wanted);
// Adds an extension to a copy of the list, unless it is there. False when out of memory.
bool td_vk_enable(uint32_t *count, const char *const **extensions, const char *wanted, td_vk_copies *copies);
bool td_vk_offers(const struct td_vk_instance *instance, VkPhysicalDevice physical, const char *extension);
void td_vk_identify(struct td_vk_device *device);
void td_vk_close_device(struct td_vk_device *device);
void td_vk_set_name(struct td_vk_device *device, uint64_t handle, const char *name);
// The program's name for an object, or null.
struct td_string *td_vk_name(struct td_vk_device *device, uint64_t handle);
void td_vk_forget_name(struct td_vk_device *device, uint64_t handle);

// Structure chains (chain.c)

const void *td_vk_find_in_chain(const void *chain, VkStructureType type);
// Makes the chain's structure of a type safe to change, by copying the chain as far as that. Null when there
// is none, or one before it is of a type that this build does not know. A `size` of zero is the header's.
void *td_vk_own_in_chain(const void **chain, VkStructureType type, size_t size, td_vk_copies *copies);
void *td_vk_copy(const void *original, size_t size, td_vk_copies *copies);
void td_vk_free_copies(td_vk_copies *copies);
size_t td_vk_structure_size(VkStructureType type);

// Functions newer than the header (newer_linux.c)

// Returns a wrapper for a vkCmd function of unknown parameters, or null.
PFN_vkVoidFunction td_vk_wrap_newer(const char *name);
// Set when a command could not be wrapped, so that twins would miss it.
extern bool td_vk_twins_unsafe;

// Pipelines (pipeline.c, description.c, spirv.c)

struct td_vk_pipeline;
struct td_vk_pipeline *td_vk_pipeline(struct td_vk_device *device, VkPipeline handle);
// The name that its dispatches have.
struct td_string *td_vk_pipeline_name(struct td_vk_pipeline *pipeline);
// Defines the pipeline if need be.
uint32_t td_vk_pipeline_id(struct td_vk_device *device, struct td_vk_pipeline *pipeline);
void td_vk_pipeline_named(struct td_vk_device *device, VkPipeline handle);
void td_vk_module_created(struct td_vk_device *device, VkShaderModule handle,
                          const VkShaderModuleCreateInfo *info);
VkResult td_vk_create_compute(struct td_vk_device *device, VkPipelineCache cache, uint32_t count,
                              const VkComputePipelineCreateInfo *infos,
                              const VkAllocationCallbacks *allocator, VkPipeline *handles);
VkResult td_vk_create_graphics(struct td_vk_device *device, VkPipelineCache cache, uint32_t count,
                               const VkGraphicsPipelineCreateInfo *infos,
                               const VkAllocationCallbacks *allocator, VkPipeline *handles);
void td_vk_pipeline_created(struct td_vk_device *device, VkPipeline handle, enum td_vk_bind_point kind,
                            uint32_t count, const VkPipelineShaderStageCreateInfo *stages,
                            const VkPipelineLibraryCreateInfoKHR *libraries);
void td_vk_pipeline_destroyed(struct td_vk_device *device, VkPipeline handle);
// Asks the driver to keep what it knows about a pipeline, and reports whether it could.
bool td_vk_ask_description(const struct td_vk_device *device, const void **chain,
                           VkPipelineCreateFlags *flags, td_vk_copies *copies);
void td_vk_define_description(struct td_vk_device *device, VkPipeline handle, uint32_t id);
// Leaves `size` alone unless the code tells it.
void td_vk_group_size(const uint32_t *words, size_t count, const VkPipelineShaderStageCreateInfo *stage,
                      uint32_t size[3]);

// Queries (queries.c)

// A block is a run of queries, and as many cells of memory that both the device and the host can reach.
#define TD_VK_BLOCK 128
typedef TD_VK_LIST(struct td_vk_block *) td_vk_blocks;

struct td_vk_run {
    VkQueryPool pool;
    uint32_t first, count;
    uint32_t unread; // queries after those, which further views took
    bool borrowed;   // from a secondary command buffer, which may run again
};

// A command buffer's queries of one kind. Each has a cell, to which its result is copied at a checkpoint.
// Cells are numbered from 1.
struct td_vk_lane {
    td_vk_blocks queries, cells;
    uint32_t room;          // in the last block of queries
    uint32_t count, copied; // cells
    TD_VK_LIST(struct td_vk_run) pending;
};

// A buffer for copies, in memory that the host can read.
struct td_vk_mapped {
    VkBuffer buffer;
    VkDeviceMemory memory;
    uint64_t *values;
};

// Close it even if this fails.
bool td_vk_open_mapped(struct td_vk_device *device, uint64_t bytes, struct td_vk_mapped *mapped);
void td_vk_close_mapped(struct td_vk_device *device, const struct td_vk_mapped *mapped);
bool td_vk_add_block(struct td_vk_device *device, int lane, td_vk_blocks *blocks);
void td_vk_release_blocks(struct td_vk_device *device, int lane, td_vk_blocks *blocks);
void td_vk_destroy_slabs(struct td_vk_device *device);
const uint64_t *td_vk_cell(const td_vk_blocks *blocks, int lane, uint32_t cell);
// Takes a query for each view, and returns the first one's cell or 0.
uint32_t td_vk_take_queries(struct td_vk_device *device, struct td_vk_lane *lanes, int lane, uint32_t views,
                            struct td_vk_run *run);
// Appends a secondary's queries. False, with nothing changed, when out of memory.
bool td_vk_borrow_queries(struct td_vk_lane *lanes, const struct td_vk_lane *from);
bool td_vk_provide_cells(struct td_vk_device *device, struct td_vk_lane *lanes);
// These record commands.
void td_vk_reset_queries(struct td_vk_device *device, VkCommandBuffer into, const struct td_vk_lane *lanes);
void td_vk_copy_queries(struct td_vk_device *device, VkCommandBuffer into, const struct td_vk_lane *lanes);
void td_vk_copy_cells(struct td_vk_device *device, VkCommandBuffer into, int lane, const td_vk_blocks *from,
                      const td_vk_blocks *to);
void td_vk_clear_cells(struct td_vk_device *device, VkCommandBuffer into, const td_vk_blocks *blocks);
void td_vk_raise_flag(struct td_vk_device *device, VkCommandBuffer into, const td_vk_blocks *flags,
                      uint32_t cell);
void td_vk_lower_flags(const td_vk_blocks *flags);
// Makes earlier copies visible to the host and, with `to_device`, to later copies.
void td_vk_publish(struct td_vk_device *device, VkCommandBuffer into, bool to_device);

// Command buffers (buffers.c, script.c)

// Where a command's measurements are. A cell of 0 is none.
struct td_vk_cells {
    uint32_t start, end, counters;
    uint32_t lane; // of the counters
};

struct td_vk_step {
    uint32_t kind, segment;
    struct td_vk_cells cells;
    struct td_string *name;
    struct td_vk_pipeline *pipeline;
    struct td_vk_builds *builds;
    uint64_t values[3];
};

// What one recording of a command buffer does, with its secondaries. It outlives the command buffer while
// submits or primaries refer to it.
struct td_vk_script {
    uint32_t references;
    TD_VK_LIST(struct td_vk_step) steps;
    TD_VK_LIST(struct td_vk_script *) secondaries;
    TD_VK_LIST(struct td_vk_builds *) builds;
    struct td_vk_lane lanes[TD_VK_LANES];
    uint32_t dispatches, checkpoints;
    int32_t open_labels;
    bool ends_outer_label; // one that an earlier command buffer began
    bool simultaneous, suspended;
    bool lacks_cells;
    // The queue that is using its queries, and how many times. td_vk_lock guards them.
    struct td_vk_queue *user;
    uint32_t uses;
};

struct td_vk_buffer {
    struct td_vk_device *device;
    VkCommandBuffer handle;
    VkCommandBuffer twin;  // null unless this recording has one
    VkCommandBuffer timed; // the one with timestamps: the twin, the handle or neither
    VkCommandBuffer spare; // the twin, also between recordings
    struct td_vk_script *script;
    struct td_vk_pool *pool;
    struct td_vk_buffer *next, **link; // in the pool
    bool secondary, counts;
    uint32_t submits; // since it was begun

    // While recording
    struct td_vk_pipeline *bound[TD_VK_BIND_POINTS];
    uint32_t stamp; // the latest timestamp, if the device has had nothing to do since
    uint32_t checked_secondaries, views, subpass, pass_step;
    bool in_pass, suspends, resumes;
    bool shares_queries; // with a secondary that may run again, so a checkpoint is due
    VkRenderPass pass;
    struct td_vk_cells cells; // of the command being recorded
    struct td_vk_run counting;
    struct td_vk_builds *builds;
};

extern struct td_map td_vk_buffers;

static inline struct td_vk_buffer *td_vk_buffer(VkCommandBuffer handle) {
    return td_map_find(&td_vk_buffers, (uintptr_t)handle);
}

void td_vk_pool_created(struct td_vk_device *device, VkCommandPool handle,
                        const VkCommandPoolCreateInfo *info);
// The pool that holds the twins of this one's command buffers, or null.
VkCommandPool td_vk_twin_pool(struct td_vk_device *device, VkCommandPool handle);
void td_vk_pool_destroyed(struct td_vk_device *device, VkCommandPool handle);
VkResult td_vk_allocate_buffers(struct td_vk_device *device, const VkCommandBufferAllocateInfo *info,
                                VkCommandBuffer *handles);
void td_vk_free_buffers(struct td_vk_device *device, uint32_t count, const VkCommandBuffer *handles);
// Null when out of memory.
VkCommandBuffer td_vk_allocate_own(struct td_vk_device *device, VkCommandPool pool, bool secondary);
void td_vk_buffer_begun(struct td_vk_buffer *buffer, const VkCommandBufferBeginInfo *info);
void td_vk_buffer_ending(struct td_vk_buffer *buffer);
void td_vk_release_script(struct td_vk_device *device, struct td_vk_script *script);

void td_vk_classify(struct td_vk_function *function);
void td_vk_command_begin(struct td_vk_buffer *buffer, const struct td_vk_function *function);
// `values` are those of a td_entry, or null.
void td_vk_command_end(struct td_vk_buffer *buffer, const struct td_vk_function *function,
                       const uint64_t values[3]);
void td_vk_checkpoint(struct td_vk_buffer *buffer);
void td_vk_bind(struct td_vk_buffer *buffer, VkPipelineBindPoint point, VkPipeline pipeline);
void td_vk_begin_label(struct td_vk_buffer *buffer, const char *name);
void td_vk_end_label(struct td_vk_buffer *buffer);
void td_vk_execute(struct td_vk_buffer *buffer, uint32_t count, const VkCommandBuffer *secondaries);
uint32_t td_vk_stamp(struct td_vk_buffer *buffer);
bool td_vk_add_step(struct td_vk_buffer *buffer, struct td_vk_step step);
struct td_vk_cells td_vk_shift_cells(struct td_vk_cells cells, const uint32_t bases[TD_VK_LANES]);

// Render passes (passes.c)

void td_vk_pass_created(struct td_vk_device *device, VkRenderPass handle, const VkRenderPassCreateInfo *info);
void td_vk_pass2_created(struct td_vk_device *device, VkRenderPass handle,
                         const VkRenderPassCreateInfo2 *info);
void td_vk_inherit_pass(struct td_vk_buffer *buffer, const VkCommandBufferInheritanceInfo *info);
// These two come before the driver's call, and the next two after it.
void td_vk_begin_pass(struct td_vk_buffer *buffer, const VkRenderPassBeginInfo *info);
void td_vk_begin_rendering(struct td_vk_buffer *buffer, const VkRenderingInfo *info);
void td_vk_next_subpass(struct td_vk_buffer *buffer);
void td_vk_end_pass(struct td_vk_buffer *buffer);

// Queues (queue.c, submit.c, entries.c, collect.c)

// Guards what queues have in flight. No thread waits for a device while it holds it.
extern td_mutex td_vk_lock;
extern struct td_module td_vk_module;

// A label or pass that is open on a queue.
struct td_vk_scope {
    struct td_string *name;
    const struct td_vk_step *pass;
    bool of_queue, ended;
    uint32_t entry; // in the batch being written, or 0
};

// Command buffers that are timed together, between a prologue and an epilogue of the layer's own. The first
// clears their queries and cells; the second copies the cells to `kept`, since they may run again at once.
struct td_vk_batch {
    struct td_vk_batch *next;
    VkCommandBuffer prologue, epilogue;
    VkFence fence;
    bool fenced, collected;
    TD_VK_LIST(struct td_vk_script *) scripts;
    td_vk_blocks live[TD_VK_LANES], kept[TD_VK_LANES], flags;

    struct td_ticket ticket, unwritten; // until its times are written, and until its record is
    struct td_batch record;
    uint32_t told_segment;
    TD_VK_LIST(struct td_entry) entries;
    TD_VK_LIST(struct td_vk_cells) cells; // for each entry
    TD_VK_LIST(struct td_vk_reading) readings;
    TD_VK_LIST(struct td_vk_kept) kept_inputs;
};

enum { TD_VK_BEGUN = 1, TD_VK_DONE }; // the cells of a batch's flags

struct td_vk_queue {
    struct td_vk_device *device;
    struct td_vk_queue *next, *next_busy;
    VkQueue handle;
    uint32_t family, index, id;
    // Held throughout a submit, and taken before td_vk_lock. With VK_KHR_internally_synchronized_queues
    // several threads may use the queue at once, and batches must be listed in the order in which the driver
    // gets them.
    td_mutex turn;
    struct td_recording *defined;
    TD_VK_LIST(struct td_vk_scope) scopes;
    VkCommandPool pool;
    // Oldest first. Those before `waiting` have been collected, and wait for a fence to be used again.
    struct td_vk_batch *first, *last, *waiting, *free;
    uint32_t unfenced;
    bool busy; // in the list of queues with waiting batches
};

void td_vk_queue_found(struct td_vk_device *device, VkQueue handle, uint32_t family, uint32_t index);
struct td_vk_queue *td_vk_queue(struct td_vk_device *device, VkQueue handle);
uint32_t td_vk_queue_id(struct td_vk_queue *queue);
bool td_vk_can_time(const struct td_vk_device *device, uint32_t family);
// Null when out of memory.
struct td_vk_batch *td_vk_new_batch(struct td_vk_queue *queue);
// Gives a batch the objects that it needs to be timed.
bool td_vk_equip_batch(struct td_vk_queue *queue, struct td_vk_batch *batch);
void td_vk_recycle_batch(struct td_vk_queue *queue, struct td_vk_batch *batch);
void td_vk_close_queues(struct td_vk_device *device);
void td_vk_frame_begins(void);
void td_vk_presented(void);

VkResult td_vk_submit(struct td_vk_device *device, const struct td_call *call,
                      struct td_vk_function *function, VkQueue queue, uint32_t count,
                      const VkSubmitInfo *infos, VkFence fence);
VkResult td_vk_submit2(struct td_vk_device *device, const struct td_call *call,
                       struct td_vk_function *function, PFN_vkQueueSubmit2 next, VkQueue queue,
                       uint32_t count, const VkSubmitInfo2 *infos, VkFence fence);

// One VkSubmitInfo on its way to the spool.
struct td_vk_submission {
    struct td_vk_queue *queue;
    struct td_string *name;
    bool has_call;
    enum td_verdict verdict;
    struct td_ticket ticket;
    uint64_t next_index;
};

// Writes a batch's scripts to the spool, as far as the trigger lets them through.
void td_vk_record_batch(struct td_vk_submission *submission, struct td_vk_batch *batch, bool timed);
// Writes the record of a long batch, which waits until the device has its work.
void td_vk_write_deferred(struct td_vk_batch *batch);
// Follows the labels of a script that is not recorded.
void td_vk_pass_over(struct td_vk_queue *queue, const struct td_vk_script *script);
void td_vk_begin_queue_label(struct td_vk_device *device, VkQueue queue, const char *name);
void td_vk_end_queue_label(struct td_vk_device *device, VkQueue queue);

// These two need td_vk_lock.
void td_vk_await(struct td_vk_queue *queue, struct td_vk_batch *batch);
void td_vk_settle(struct td_vk_queue *queue, struct td_vk_batch *batch, enum td_batch_state state);
// Records the times of what has finished.
void td_vk_collect(void);
// Also records how far the rest has come.
void td_vk_collect_progress(void);
// Records how far the device's unfinished work came, and stops waiting for it.
void td_vk_give_up(struct td_vk_device *device, enum td_batch_state state);
void td_vk_lost(struct td_vk_device *device);
// The program is about to destroy something that work in flight could use.
void td_vk_destroying(void);
// A program that submits more has not been cleaning up for its end.
void td_vk_submitting(void);

// Acceleration structures (rays.h has the rest)

void td_vk_open_rays(struct td_vk_device *device);
void td_vk_close_rays(struct td_vk_device *device);
bool td_vk_hold_builds(struct td_vk_script *script, struct td_vk_builds *builds);
void td_vk_release_builds(struct td_vk_device *device, struct td_vk_builds *builds);
// A build knows only addresses, so the program may replace a buffer that the twin copies from.
bool td_vk_reads_lost_buffers(const struct td_vk_script *script);
// Records into the batch's epilogue.
void td_vk_keep_inputs(struct td_vk_device *device, struct td_vk_batch *batch,
                       const struct td_vk_script *script);
void td_vk_drop_kept_inputs(struct td_vk_device *device, struct td_vk_batch *batch);
// These three need td_vk_lock. The first writes the structures that were built outside the trigger.
void td_vk_catch_up(struct td_vk_device *device);
// `entry` is 0 unless the command is recorded.
void td_vk_run_builds(struct td_vk_batch *batch, struct td_vk_builds *command, uint32_t entry, bool copied);
void td_vk_read_inputs(struct td_vk_device *device, struct td_vk_batch *batch, bool done);

// The values of entries (values.c)

uint64_t td_vk_copied_bytes(uint32_t count, const VkBufferCopy *regions);
uint64_t td_vk_copied_bytes2(const VkCopyBufferInfo2 *info);
uint64_t td_vk_transitions(uint32_t count, const VkImageMemoryBarrier *barriers);
// Fills in and returns `values`.
uint64_t *td_vk_dependencies(uint32_t count, const VkDependencyInfo *infos, uint64_t values[3]);

#pragma GCC visibility pop

#endif
