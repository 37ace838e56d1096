// Hardware counters. The range profiler is switched on around one launch at a time, and runs the kernel as
// often as its counters need, putting its memory back between passes. It cannot work beside CUPTI's timing,
// so a kernel's duration is one more counter.
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "module.h"

#define LONG_REPLAY_NS (30000 * TD_MS)
#define DURATION "gpu__time_duration.sum"

// Calls a function of the profiler with a new struct of parameters, unless an earlier one has failed.
#define ASK(variable, function, ...)                                                                         \
    struct nv_##function variable = {.structSize = nv_size_##function, __VA_ARGS__};                         \
    failure = failure ? failure : td_cuda.function(&variable)

bool td_cuda_counting;

// Held from the start to the end of every launch, since the profiler would take any thread's kernel.
static td_mutex lock;

// What one device is asked for. The first metric is the duration.
static struct setup {
    uint32_t session;
    int device;
    void *host;
    uint8_t *config;
    size_t config_size, count;
    const char *metrics[TD_MOST_COUNTERS + 1];
    struct td_string *names[TD_MOST_COUNTERS + 1];
} setup;

static struct {
    void *profiler;
    uint8_t *data;
    size_t size;
    uint64_t began_ns;
} run;

static int open_host(int device, const uint8_t *available, void **host) {
    int failure = 0;
    ASK(initialize, cuptiProfilerInitialize);
    ASK(chip, cuptiDeviceGetChipName, .deviceIndex = device);
    ASK(opened, cuptiProfilerHostInitialize, .pChipName = chip.pChipName,
        .pCounterAvailabilityImage = available);
    *host = opened.pHostObject;
    return failure;
}

static void close_host(void *host) {
    int failure = !host;
    ASK(closed, cuptiProfilerHostDeinitialize, .pHostObject = host);
}

static int add_metric(const char *name, const char *metric) {
    struct td_string *kept = td_intern(metric);
    setup.names[setup.count] = td_intern(name);
    setup.metrics[setup.count] = kept ? kept->text : "";
    int failure = 0;
    ASK(added, cuptiProfilerHostConfigAddMetrics, .pHostObject = setup.host,
        .ppMetricNames = &setup.metrics[setup.count], .numMetrics = 1);
    setup.count += !failure;
    return failure;
}

static void add_listed_metrics(const struct td_recording *recording) {
    char path[TD_PATH_MAX + 16], name[256], metric[256], message[400];
    snprintf(path, sizeof path, "%s/" TD_COUNTERS_FILE, recording->path);
    FILE *list = fopen(path, "re");
    if (!list)
        return;
    while (setup.count <= TD_MOST_COUNTERS && fscanf(list, "%255s %255s", name, metric) == 2)
        if (add_metric(name, metric)) {
            snprintf(message, sizeof message,
                     "The GPU has no counter %s; \"tracedeck counters\" lists those that it has.", name);
            td_notice(message);
        }
    fclose(list);
}

static int prepare(const struct td_recording *recording, void *context, int device) {
    if (setup.session == td_load(td_cuda_session) && setup.device == device)
        return 0;
    close_host(setup.host);
    free(setup.config);
    setup = (struct setup){.device = device};
    int failure = 0;
    ASK(initialize, cuptiProfilerInitialize);
    ASK(sized, cuptiProfilerGetCounterAvailability, .ctx = context);
    uint8_t *available = calloc(1, sized.counterAvailabilityImageSize + 1);
    ASK(filled, cuptiProfilerGetCounterAvailability, .ctx = context,
        .counterAvailabilityImageSize = sized.counterAvailabilityImageSize,
        .pCounterAvailabilityImage = available);
    if (!failure)
        failure = open_host(device, available, &setup.host);
    if (!failure)
        failure = add_metric(DURATION, DURATION);
    if (!failure)
        add_listed_metrics(recording);
    // Adding the metrics singly has shown which the GPU has. But it leaves those that are counted by patching
    // the kernel at 0, so they are added again, all together.
    if (!failure) {
        close_host(setup.host);
        failure = open_host(device, available, &setup.host);
        ASK(added, cuptiProfilerHostConfigAddMetrics, .pHostObject = setup.host,
            .ppMetricNames = setup.metrics, .numMetrics = setup.count);
    }
    ASK(config, cuptiProfilerHostGetConfigImageSize, .pHostObject = setup.host);
    setup.config_size = config.configImageSize;
    setup.config = calloc(1, setup.config_size + 1);
    ASK(image, cuptiProfilerHostGetConfigImage, .pHostObject = setup.host,
        .configImageSize = setup.config_size, .pConfigImage = setup.config);
    free(available);
    setup.session = failure ? 0 : td_load(td_cuda_session);
    return failure;
}

static void end_run(void) {
    int failure = !run.profiler;
    ASK(disabled, cuptiRangeProfilerDisable, .pRangeProfilerObject = run.profiler);
    free(run.data);
    run.profiler = run.data = NULL;
    td_store(run.began_ns, 0);
}

static int begin_run(void *context) {
    int failure = 0;
    td_store(run.began_ns, td_os_now());
    ASK(enabled, cuptiRangeProfilerEnable, .ctx = context);
    run.profiler = failure ? NULL : enabled.pRangeProfilerObject;
    ASK(sized, cuptiRangeProfilerGetCounterDataSize, .pRangeProfilerObject = run.profiler,
        .pMetricNames = setup.metrics, .numMetrics = setup.count, .maxNumOfRanges = 1,
        .maxNumRangeTreeNodes = 1);
    run.size = sized.counterDataSize;
    run.data = calloc(1, run.size + 1);
    ASK(cleared, cuptiRangeProfilerCounterDataImageInitialize, .pRangeProfilerObject = run.profiler,
        .counterDataSize = run.size, .pCounterData = run.data);
    ASK(configured, cuptiRangeProfilerSetConfig, .pRangeProfilerObject = run.profiler,
        .configSize = setup.config_size, .pConfig = setup.config, .counterDataImageSize = run.size,
        .pCounterDataImage = run.data, .range = NV_RANGE_PER_KERNEL, .replayMode = NV_REPLAY_KERNELS,
        .maxRangesPerPass = 1, .numNestingLevels = 1, .minNestingLevel = 1, .targetNestingLevel = 1);
    ASK(started, cuptiRangeProfilerStart, .pRangeProfilerObject = run.profiler);
    return failure;
}

static void explain(int failure, char *message, size_t size) {
    const char *name = "an unknown error";
    td_cuda.cuptiGetResultString(failure, &name);
    if (!td_cuda.has_profiler)
        snprintf(message, size, "Counters are unavailable: they need the CUPTI of CUDA 12.6 or later.");
    else if (failure == NV_NO_PRIVILEGE)
        snprintf(
            message, size,
            "Counters are unavailable: NVIDIA's driver keeps them for administrators. Put the line \"options "
            "nvidia NVreg_RestrictProfilingToAdminUsers=0\" in /etc/modprobe.d/nvidia-profiling.conf and "
            "restart, or run as root; in a container, add --cap-add SYS_ADMIN.");
    else
        snprintf(message, size,
                 "Counters are unavailable: CUPTI gave %s. Another tool, such as DCGM or Nsight, may be "
                 "using them, "
                 "or this GPU or virtual machine may not offer them.",
                 name);
}

static void tell(int failure) {
    char message[400];
    explain(failure, message, sizeof message);
    td_notice(message);
}

void td_cuda_lock_launches(void) {
    td_lock(&lock);
}

void td_cuda_unlock_launches(void) {
    td_unlock(&lock);
}

bool td_cuda_begin_counting(const struct td_recording *recording, void *context) {
    int device = 0;
    if (!td_load(td_cuda_counting))
        return false;
    td_cuda.cuCtxGetDevice(&device);
    int failure = td_cuda.has_profiler ? prepare(recording, context, device) : -1;
    if (!failure)
        failure = begin_run(context);
    if (failure) {
        end_run();
        tell(failure);
        td_store(td_cuda_counting, false);
    }
    return !failure;
}

static bool read_values(double *values) {
    int failure = 0;
    ASK(stopped, cuptiRangeProfilerStop, .pRangeProfilerObject = run.profiler);
    ASK(decoded, cuptiRangeProfilerDecodeData, .pRangeProfilerObject = run.profiler);
    ASK(found, cuptiRangeProfilerGetCounterDataInfo, .pCounterDataImage = run.data,
        .counterDataImageSize = run.size);
    if (!failure && found.numTotalRanges != 1)
        return false;
    ASK(evaluated, cuptiProfilerHostEvaluateToGpuValues, .pHostObject = setup.host,
        .pCounterDataImage = run.data, .counterDataImageSize = run.size, .ppMetricNames = setup.metrics,
        .numMetrics = setup.count, .pMetricValues = values);
    if (failure)
        tell(failure);
    return !failure;
}

void td_cuda_watch_replay(void) {
    static struct td_recording *told;
    uint64_t began_ns = td_load(run.began_ns);
    if (began_ns && td_os_now() - began_ns > LONG_REPLAY_NS)
        td_cuda_tell_obstacle_once(
            &told, "A kernel's replay for counters lasted over 30 s. If the kernel waits for the "
                   "host or for other work, the replay cannot end: leave it out with --kernel.");
}

void td_cuda_end_counting(struct td_cuda_work *work) {
    struct td_cuda_member *member = &work->member;
    double values[TD_MOST_COUNTERS + 1];
    struct td_counter counters[TD_MOST_COUNTERS];
    size_t count = 0;
    uint64_t end = td_os_now();
    bool counted = work->way == TD_CUDA_REPLAY && read_values(values) && values[0] > 0;
    end_run();
    if (!member->ticket.recording)
        return;
    int device = 0;
    uint32_t stream_id = 0;
    td_cuda.cuCtxGetDevice(&device);
    td_cuda.cuptiGetStreamIdEx(work->context, work->stream, work->stream == (void *)NV_STREAM_PER_THREAD,
                               &stream_id);
    struct td_outcome outcome = {.kind = TD_KERNEL, .queue = td_cuda_queue(device, stream_id)};
    memcpy(outcome.groups, member->grid, sizeof outcome.groups);
    memcpy(outcome.local, member->block, sizeof outcome.local);
    if (counted) {
        outcome.flags = TD_REPLAYED;
        outcome.completion = (struct td_completion){.started = end - (uint64_t)values[0], .ended = end};
        for (size_t i = 1; i < setup.count; i++)
            if (!isnan(values[i]))
                counters[count++] = (struct td_counter){td_string_id(setup.names[i]), values[i]};
    }
    td_cuda_complete(member, &outcome, (struct td_text){counters, count * sizeof *counters});
}

static int list_device(FILE *out, int device) {
    static const char *const endings[NV_METRIC_TYPES] = {"sum", "ratio", "avg.pct_of_peak_sustained_elapsed"};
    char model[128] = "";
    void *host = NULL;
    td_cuda.cuDeviceGetName(model, sizeof model, device);
    int failure = open_host(device, NULL, &host);
    for (uint32_t type = 0; type < NV_METRIC_TYPES; type++) {
        ASK(all, cuptiProfilerHostGetBaseMetrics, .pHostObject = host, .metricType = type);
        for (size_t i = 0; !failure && i < all.numMetrics; i++) {
            struct nv_cuptiProfilerHostGetMetricProperties about = {
                .structSize = nv_size_cuptiProfilerHostGetMetricProperties,
                .pHostObject = host,
                .pMetricName = all.ppMetricNames[i]};
            td_cuda.cuptiProfilerHostGetMetricProperties(&about); // one without them is still listed
            const char *meaning = about.pDescription ? about.pDescription : "";
            fprintf(out, "%s\t%s.%s\t%s\t%.*s\n", model, all.ppMetricNames[i], endings[type],
                    about.pDimUnit ? about.pDimUnit : "", (int)strcspn(meaning, "\t\n"), meaning);
        }
    }
    close_host(host);
    return failure;
}

// For "tracedeck counters", in a process of its own: a line of device, name, unit and meaning for each
// counter, divided by tabs, or a sentence on why there are none.
TD_EXPORT const char *tracedeck_agent_list_counters(void) {
    static char message[400];
    const char *problem = td_cuda_load();
    int devices = 0;
    int failure = 0;
    char *text;
    size_t size;
    if (problem)
        return problem;
    FILE *out = open_memstream(&text, &size);
    if (!out || td_cuda.cuInit(0) || td_cuda.cuDeviceGetCount(&devices))
        return "NVIDIA's driver finds no GPU.";
    for (int device = 0; device < devices && !failure; device++)
        failure = td_cuda.has_profiler ? list_device(out, device) : -1;
    fclose(out);
    explain(failure, message, sizeof message);
    return failure ? message : text;
}
