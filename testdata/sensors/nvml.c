// A stand-in for NVIDIA's management library, with one GPU. Its state is the files in the folder
// FAKE_NVML_DIR, each holding a number. A reading whose file is missing is "not supported".
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { SUCCESS = 0, INVALID_ARGUMENT = 2, NOT_SUPPORTED = 3, NO_PERMISSION = 4 };
static const unsigned TDP_CLOCK = 0xffffff01;

static FILE *open_file(const char *name, const char *mode) {
    char path[4096];
    snprintf(path, sizeof path, "%s/%s", getenv("FAKE_NVML_DIR"), name);
    return fopen(path, mode);
}

static int get_long(const char *name, unsigned long long *value) {
    FILE *file = open_file(name, "r");
    if (!file)
        return NOT_SUPPORTED;
    int count = fscanf(file, "%llu", value);
    fclose(file);
    return count == 1 ? SUCCESS : NOT_SUPPORTED;
}

static int get(const char *name, unsigned *value) {
    unsigned long long wide = 0;
    int result = get_long(name, &wide);
    *value = (unsigned)wide;
    return result;
}

static unsigned value_of(const char *name) {
    unsigned value;
    get(name, &value);
    return value;
}

static int lock(int locked) {
    if (value_of("denied"))
        return NO_PERMISSION;
    FILE *file = open_file("locked", "w");
    fprintf(file, "%d\n", locked);
    return fclose(file);
}

#define DEVICE __attribute__((unused)) void *device

int nvmlInit_v2(void) {
    fputs("a driver's chatter", stdout);
    fflush(stdout);
    return (int)value_of("init_error");
}

const char *nvmlErrorString(int result) {
    return result == 18 ? "Driver/library version mismatch" : "Unknown Error";
}

int nvmlDeviceGetCount_v2(unsigned *count) {
    *count = 1;
    return SUCCESS;
}

int nvmlDeviceGetHandleByIndex_v2(unsigned index, void **device) {
    *device = (void *)&TDP_CLOCK;
    return index ? INVALID_ARGUMENT : SUCCESS;
}

int nvmlDeviceGetName(DEVICE, char *name, unsigned size) {
    return snprintf(name, size, "Stand-in") < 0;
}

int nvmlDeviceGetUUID(DEVICE, char *uuid, unsigned size) {
    return snprintf(uuid, size, "GPU-stand-in") < 0;
}

struct pci {
    char short_address[16];
    unsigned domain, bus, device;
};

int nvmlDeviceGetPciInfo_v3(DEVICE, struct pci *pci) {
    *pci = (struct pci){.bus = 0x3b};
    return SUCCESS;
}

int nvmlDeviceGetFieldValues(DEVICE, __attribute__((unused)) int count,
                             __attribute__((unused)) void *fields) {
    return NOT_SUPPORTED;
}

int nvmlDeviceGetPowerUsage(DEVICE, unsigned *milliwatts) {
    if (value_of("crash"))
        raise(SIGKILL);
    return get("power", milliwatts);
}

// It grows at the rate of the power.
int nvmlDeviceGetTotalEnergyConsumption(DEVICE, unsigned long long *millijoules) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC_RAW, &now);
    int result = get_long("power", millijoules);
    *millijoules =
        (unsigned long long)((double)*millijoules * ((double)now.tv_sec + (double)now.tv_nsec / 1e9));
    return result;
}

int nvmlDeviceGetClockInfo(DEVICE, int type, unsigned *megahertz) {
    return get(type == 2 ? "memory_clock" : value_of("locked") ? "base_clock" : "clock", megahertz);
}

int nvmlDeviceGetTemperature(DEVICE, __attribute__((unused)) int sensor, unsigned *degrees) {
    return get("temperature", degrees);
}

int nvmlDeviceGetUtilizationRates(DEVICE, unsigned percent[2]) {
    percent[1] = value_of("memory_load");
    return get("load", percent);
}

int nvmlDeviceGetMemoryInfo(DEVICE, unsigned long long total_free_used[3]) {
    return get_long("used", &total_free_used[2]);
}

int nvmlDeviceGetCurrentClocksThrottleReasons(DEVICE, unsigned long long *reasons) {
    return get_long("reasons", reasons);
}

int nvmlDeviceSetGpuLockedClocks(DEVICE, unsigned least, unsigned most) {
    return least == TDP_CLOCK && most == TDP_CLOCK ? lock(1) : INVALID_ARGUMENT;
}

int nvmlDeviceResetGpuLockedClocks(DEVICE) {
    return lock(0);
}
