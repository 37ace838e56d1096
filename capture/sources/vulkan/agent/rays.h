// The raytracing module: what the hooks of rays.txt call, and what its files share.
//
// A build reads its inputs by device address as it executes, and the program may free them straight after.
// So a twin copies them beside the build, into staging memory that the host can read, and runs even outside
// the trigger. When it has finished, the host packs what the build used and keeps that with the structure.
// Nothing reaches the spool until some work is recorded.
#ifndef TD_VULKAN_RAYS_H
#define TD_VULKAN_RAYS_H

#include "vulkan.h"

#pragma GCC visibility push(hidden)

#define TD_VK_RAYS_ON(call) (device->rays ? (void)(call) : (void)0)

struct td_vk_rays {
    uint64_t memory_limit;                     // on staging memory, and again on packed inputs
    td_mutex lock;                             // guards the rest
    TD_VK_LIST(struct td_vk_source *) sources; // by address
    struct td_vk_stage *stages;
    uint64_t staged_bytes;
};

// The program's buffers (sources.c)

// A buffer that builds may read.
struct td_vk_source {
    uint32_t references;
    bool gone;
    VkBuffer handle;
    VkDeviceMemory memory;
    uint64_t address, bytes;
};

VkResult td_vk_create_buffer(struct td_vk_device *device, const VkBufferCreateInfo *info,
                             const VkAllocationCallbacks *allocator, VkBuffer *handle);
void td_vk_buffer_needs(struct td_vk_device *device, PFN_vkGetDeviceBufferMemoryRequirements next,
                        const VkDeviceBufferMemoryRequirements *info, VkMemoryRequirements2 *needs);
void td_vk_source_bound(struct td_vk_device *device, VkBuffer handle, VkDeviceMemory memory);
void td_vk_source_addressed(struct td_vk_device *device, VkBuffer handle, uint64_t address);
void td_vk_source_destroyed(struct td_vk_device *device, VkBuffer handle);
void td_vk_sources_freed(struct td_vk_device *device, VkDeviceMemory memory);
// Returns a new reference to the buffer that holds an address, or null.
struct td_vk_source *td_vk_find_source(struct td_vk_rays *rays, uint64_t address, uint64_t bytes);
void td_vk_release_source(struct td_vk_source *source);

// Staging memory (staging.c)

struct td_vk_staging {
    struct td_vk_stage *stage; // null when there is none
    VkBuffer buffer;
    uint64_t offset, bytes;
    const char *mapped;
};

struct td_vk_staging td_vk_take_staging(struct td_vk_device *device, uint64_t bytes);
void td_vk_release_staging(struct td_vk_device *device, struct td_vk_staging *staging);

// Commands as they are recorded (builds.c)

// Bytes of the program's, and their place in the command's staging memory.
struct td_vk_range {
    struct td_vk_source *source;
    uint64_t address, bytes, place;
};

struct td_vk_geometry {
    struct td_geometry record;
    struct td_vk_range ranges[TD_ARRAYS];
    uint64_t stride;
    uint32_t element_bytes;
    bool by_pointer; // the indices are the addresses of the elements
};

struct td_vk_build {
    struct td_accel_build record;
    struct td_vk_structure *target, *source;
    struct td_vk_geometry *geometries;
};

// A command that builds or copies structures.
struct td_vk_builds {
    uint32_t references;
    TD_VK_LIST(struct td_vk_build) all;
    struct td_vk_staging staging;
    bool simultaneous; // as its command buffer is
    uint64_t batch;    // the latest that ran it; td_vk_lock guards it
};

// A batch's own copy of a command's staging memory.
struct td_vk_kept {
    struct td_vk_builds *command;
    struct td_vk_staging staging;
};

// Without `ranges` the build is indirect.
void td_vk_record_builds(struct td_vk_buffer *buffer, uint32_t count,
                         const VkAccelerationStructureBuildGeometryInfoKHR *infos,
                         const VkAccelerationStructureBuildRangeInfoKHR *const *ranges);
void td_vk_record_copy(struct td_vk_buffer *buffer, VkAccelerationStructureKHR source,
                       VkAccelerationStructureKHR target, VkCopyAccelerationStructureModeKHR mode);

// Inputs as the host keeps them (inputs.c). td_vk_lock guards them.

struct td_vk_packed {
    struct td_geometry record;
    struct td_text arrays[TD_ARRAYS];
};

// What one run of a build read. Copies of the structure share it.
struct td_vk_inputs {
    uint32_t references, count;
    bool ready;
    struct td_recording *wanted; // which has it, or will once it is ready
    struct td_vk_packed geometries[];
};

// Null when out of memory.
struct td_vk_inputs *td_vk_expect_inputs(const struct td_vk_build *build, uint64_t number);
// With a `gap`, that is the reason why nothing was staged.
void td_vk_pack_inputs(struct td_vk_inputs *inputs, const struct td_vk_build *build, const char *staged,
                       enum td_geometry_gap gap, uint64_t memory_limit);
void td_vk_want_inputs(struct td_vk_inputs *inputs);
void td_vk_release_inputs(struct td_vk_inputs *inputs);
// Zero unless the recording has the module.
uint64_t td_vk_geometry_cap(const struct td_recording *recording);

// Structures, and commands as they run (structures.c)

void td_vk_structure_created(struct td_vk_device *device, VkAccelerationStructureKHR handle, uint64_t bytes);
void td_vk_structure_addressed(struct td_vk_device *device, VkAccelerationStructureKHR handle,
                               uint64_t address);
void td_vk_structure_named(struct td_vk_device *device, uint64_t handle, const char *name);
void td_vk_structure_destroyed(struct td_vk_device *device, VkAccelerationStructureKHR handle);
void td_vk_forget_structures(struct td_vk_device *device);
// Returns a new reference, or null.
struct td_vk_structure *td_vk_find_structure(struct td_vk_device *device, VkAccelerationStructureKHR handle);
void td_vk_release_structure(struct td_vk_structure *structure);
// For a way of building that the layer does not follow.
void td_vk_foreign_build(void);

#pragma GCC visibility pop

#endif
