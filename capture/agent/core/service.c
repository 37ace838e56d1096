// The agent's start, and its own thread: that follows the plan, takes invitations from recorders, and
// collects completions while the program makes no calls. Outside a recording it only wakes to see whether the
// program's own threads have all ended.
#include <stdio.h>
#include <stdlib.h>

#include "internal.h"

#define TICK_NS (50 * TD_MS)
#define HURRIED_TICK_NS (2 * TD_MS)
#define DORMANT_NS (250 * TD_MS)
#define WATCHER_PATIENCE_NS (3000 * TD_MS)

bool td_must_restart;

static td_mutex start_lock, poll_lock;
static struct td_module *modules;
static uint32_t started_pid;
static struct td_beacon *beacon;
static char beacon_path[TD_PATH_MAX];
// The program went on without the answer of a watcher, which may yet invite it.
static bool watcher_is_late;

bool td_started_here(void) {
    return td_load(started_pid) == td_os_pid();
}

uint32_t td_loaded_apis(void) {
    uint32_t apis = 0;
    for (struct td_module *module = td_load(modules); module; module = module->next)
        apis |= module->api;
    return apis;
}

void td_poll_modules(bool flush) {
    for (struct td_module *module = td_load(modules); module; module = module->next)
        if (module->poll)
            module->poll(flush);
}

uint64_t td_exit_patience_ns(void) {
    uint64_t patience = TD_UNLIMITED;
    for (struct td_module *module = td_load(modules); module; module = module->next)
        if (module->exit_patience_ns)
            patience = td_min(patience, module->exit_patience_ns());
    return patience;
}

static void tell_modules(void) {
    td_lock(&poll_lock);
    for (struct td_module *module = td_load(modules); module; module = module->next)
        if (module->moved && !td_load(td_exiting))
            module->moved();
    td_unlock(&poll_lock);
}

static void show_recording(const char *path) {
    if (beacon)
        snprintf(beacon->recording, sizeof beacon->recording, "%s", path);
}

static void tell_of_late_watcher(struct td_recording *recording) {
    if (!__atomic_exchange_n(&watcher_is_late, false, __ATOMIC_SEQ_CST) || !recording->plan->yields)
        return;
    char message[256];
    snprintf(message, sizeof message,
             "The watcher took over 3 s to answer, so the program went on without it. The capture lacks its "
             "first calls, and its dispatches before index %llu.",
             (unsigned long long)td_load(recording->process->dispatches));
    td_notice(message);
}

static void take_invitation(void) {
    uint32_t request = beacon ? td_load(beacon->request) : 0;
    if (!beacon || request == beacon->answered)
        return;
    char path[TD_PATH_MAX];
    snprintf(path, sizeof path, "%.*s", TD_PATH_MAX - 1, beacon->invitation);
    if (td_join(path)) {
        show_recording(path);
        tell_of_late_watcher(td_recording());
    }
    tell_modules();
    td_store(beacon->answered, request);
}

// Does one round of work in a recording, and sleeps until the next is due.
static void follow(struct td_recording *recording) {
    uint32_t sequence = td_load(recording->plan->sequence);
    uint32_t state = td_load(recording->plan->state);
    if (state == TD_CLOSED) {
        td_leave();
        show_recording("");
        tell_modules();
        return;
    }
    uint64_t sleep = td_refresh();
    if (state == TD_STOPPED)
        td_flush_spans();
    td_store(recording->process->seen_sequence, sequence);
    bool awaited = state == TD_STOPPED || td_load(recording->process->phase) & TD_FINISHED;
    td_lock(&poll_lock);
    if (!td_load(td_exiting))
        td_poll_modules(awaited);
    td_unlock(&poll_lock);
    uint64_t tick = awaited && td_load(recording->process->in_flight) ? HURRIED_TICK_NS : TICK_NS;
    td_os_wait_for_recorder(&recording->plan->sequence, sequence, td_min(sleep, tick));
}

static void *serve(void *unused) {
    for (;;) {
        td_os_exit_if_alone();
        take_invitation();
        if (td_recording())
            follow(td_recording());
        else if (beacon)
            td_os_wait_for_recorder(&beacon->request, beacon->answered, DORMANT_NS);
        else
            td_os_sleep(DORMANT_NS);
    }
    return unused;
}

// Exit is about to take the driver apart, so the thread must be out of it and stay out.
void td_stop_service(void) {
    td_store(td_exiting, true);
    if (td_lock_within(&poll_lock, 1000 * TD_MS))
        td_unlock(&poll_lock);
    if (beacon)
        td_os_remove(beacon_path);
}

static void make_beacon(const char *runtime) {
    uint32_t space = td_os_pid_space();
    char suffix[16] = "";
    if (space)
        snprintf(suffix, sizeof suffix, ".%u", space);
    snprintf(beacon_path, sizeof beacon_path, "%s/" TD_BEACON_FOLDER "/%u%s", runtime, td_os_pid(), suffix);
    td_os_remove(beacon_path); // left by an earlier image with this pid
    beacon = td_os_map_new(beacon_path, sizeof *beacon, 0, true);
    if (beacon)
        td_store(beacon->version, TD_WIRE_VERSION);
}

static void ask_watcher(const char *runtime) {
    char socket[TD_PATH_MAX];
    snprintf(socket, sizeof socket, "%s/" TD_WATCH_SOCKET, runtime);
    if (td_os_knock(socket, WATCHER_PATIENCE_NS) != TD_TOO_LATE)
        return;
    __atomic_store_n(&watcher_is_late, true, __ATOMIC_SEQ_CST);
    if (td_recording()) // invited just in time
        td_store(watcher_is_late, false);
}

// The thread starts before the knock, so that it can answer the watcher's invitation while this one waits.
static void begin(void) {
    const char *runtime = td_os_variable(TD_ENV_RUNTIME);
    const char *launched = td_os_variable(TD_ENV_RECORDING);
    td_store(started_pid, td_os_pid());
    if (runtime)
        make_beacon(runtime);
    if (launched && td_join(launched))
        show_recording(launched);
    bool serving = (beacon || td_recording()) && td_os_start_thread(serve);
    if (!serving)
        td_notice(
            "The agent could not start its thread, as under a limit on processes (ulimit -u). A pause, a "
            "delay and the times of work that the program did not wait for may be missed.");
    if (serving && beacon && !launched)
        ask_watcher(runtime);
    td_memory_start(beacon && !td_recording());
}

void td_restart(void) {
    td_lock(&start_lock);
    if (td_must_restart) {
        begin();
        td_store(td_must_restart, false);
        td_refresh();
    }
    td_unlock(&start_lock);
}

static void before_fork(void) {
    td_lock(&td_memory_lock);
    td_lock(&td_core_lock);
}

static void after_fork(void) {
    td_unlock(&td_core_lock);
    td_unlock(&td_memory_lock);
}

// Most children go straight to exec, so nothing is started here. Arming every API sends the first call, if
// there is one, down the slow path, which restarts the agent as a new process.
static void in_child(void) {
    after_fork();
    start_lock = poll_lock = (td_mutex){0};
    if (beacon)
        td_os_unmap(beacon, sizeof *beacon);
    beacon = NULL;
    watcher_is_late = false;
    td_forget_recordings();
    td_forget_dispatches();
    td_forget_supplier();
    td_forget_memory();
    for (struct td_module *module = modules; module; module = module->next)
        if (module->forked)
            module->forked();
    td_must_restart = true;
    td_armed_apis = UINT32_MAX;
}

void td_start(struct td_module *module) {
    td_lock(&start_lock);
    if (!(td_loaded_apis() & module->api)) {
        module->next = modules;
        td_store(modules, module);
        if (!module->next) {
            td_os_at_fork(before_fork, after_fork, in_child);
            begin();
        }
        struct td_recording *recording = td_recording();
        if (recording)
            td_set_bits(recording->process->apis, module->api);
        td_watch_exit(false);
    }
    td_unlock(&start_lock);
}
