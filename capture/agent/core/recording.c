// Joining and leaving a recording.
#include <stdio.h>
#include <stdlib.h>

#include "internal.h"

td_mutex td_core_lock;
struct td_recording *td_current_recording;
bool td_use_tsc;

#define DOOR_PATIENCE_NS (1000 * TD_MS)

// Every recording that this image has been in. Threads may still touch an old one, so its two pages stay
// mapped.
static struct td_recording *latest;

static void refuse(struct td_plan *plan, enum td_lack lack) {
    td_set_bits(plan->lacks, lack);
    td_add(plan->refused, 1);
}

// The child of a fork can still tell its parent's recording why it stays out.
static void refuse_inherited(const char *folder, enum td_lack lack) {
    if (!latest || strcmp(latest->path, folder) != 0)
        return;
    td_add(latest->plan->processes, 1);
    refuse(latest->plan, lack);
}

static struct td_plan *open_plan(const char *folder) {
    char path[TD_PATH_MAX + 16];
    snprintf(path, sizeof path, "%s/" TD_PLAN_FILE, folder);
    struct td_plan *plan = td_os_map_existing(path, offsetof(struct td_plan, sequence), sizeof *plan);
    if (!plan) {
        refuse_inherited(folder, td_os_lack());
        return NULL;
    }
    if (plan->version != TD_WIRE_VERSION)
        td_store(plan->other_version, TD_WIRE_VERSION);
    else if (td_load(plan->state) < TD_STOPPED)
        return plan;
    td_os_unmap(plan, sizeof *plan);
    return NULL;
}

// In another PID namespace only the recorder can tell under which pid it sees this process.
static void identify(struct td_process *process, const struct td_recording *recording) {
    uint32_t pid = td_os_pid();
    uint32_t space = td_os_pid_space();
    if (space && recording->plan->pid_space && space != recording->plan->pid_space) {
        char door[TD_PATH_MAX + 16];
        snprintf(door, sizeof door, "%s/" TD_DOOR_SOCKET, recording->path);
        uint32_t told = td_os_knock(door, DOOR_PATIENCE_NS);
        process->inner_pid = pid;
        if (told && told != TD_TOO_LATE)
            pid = told;
    }
    td_store(process->pid, pid);
}

static bool enter(struct td_recording *recording) {
    char path[TD_PATH_MAX + 16];
    snprintf(path, sizeof path, "%s/%u", recording->path, recording->number);
    struct td_process *process = td_os_map_new(path, sizeof *process, 0, true);
    if (!process)
        return false;
    snprintf(process->name, sizeof process->name, "%s", td_os_program_name());
    process->streams = 1;
    process->apis = td_loaded_apis();
    identify(process, recording);
    recording->process = process;
    return true;
}

bool td_join(const char *path) {
    struct td_plan *plan = strlen(path) < TD_PATH_MAX ? open_plan(path) : NULL;
    if (!plan)
        return false;
    struct td_recording *recording = calloc(1, sizeof *recording);
    uint32_t number = td_add(plan->processes, 1);
    if (recording) {
        recording->plan = plan;
        recording->number = number;
        recording->whole = td_takes_whole_run(plan);
        strcpy(recording->path, path);
    }
    if (!recording || !enter(recording)) {
        refuse(plan, recording ? td_os_lack() : TD_LACK_MEMORY);
        td_os_unmap(plan, sizeof *plan);
        free(recording);
        return false;
    }
    if (plan->kernel[0])
        recording->kernel = td_os_pattern(plan->kernel, path);
    recording->earlier = latest;
    latest = recording;
    td_store(td_use_tsc, plan->use_tsc);
    td_store(td_current_recording, recording);
    td_memory_follow(recording);
    td_refresh();
    if (plan->kernel[0] && !recording->kernel)
        td_notice("The program's C library rejects the kernel filter, so it matched nothing.");
    return true;
}

void td_leave(void) {
    td_memory_follow(NULL);
    td_store(td_current_recording, NULL);
    td_refresh();
}

// A child that kept the mappings would keep its parent's locks, and the parent would seem to live on.
void td_forget_recordings(void) {
    static struct td_process nobody;
    for (struct td_recording *recording = latest; recording; recording = recording->earlier) {
        if (recording->process != &nobody)
            td_os_unmap(recording->process, sizeof nobody);
        recording->process = &nobody;
    }
    td_current_recording = NULL;
}
