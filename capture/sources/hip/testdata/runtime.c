// A stand-in for the HIP runtime together with rocprofv3's library. Nothing runs: it notes each launch, and
// at exit writes the CSV files that rocprofv3 documents. As there, the kernel filter limits counters and not
// the trace, and a counter that is not known is ignored.
#include <regex.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

static struct {
    const char *name;
    long long ns;
} launches[64];
static int count;

void stand_in_launch(const char *name) {
    struct timespec now;
    clock_gettime(CLOCK_BOOTTIME, &now);
    launches[count].name = name;
    launches[count++].ns = now.tv_sec * 1000000000LL + now.tv_nsec;
}

static FILE *create(const char *kind, const char *header) {
    char path[4096];
    snprintf(path, sizeof path, "%s/host", getenv("ROCPROF_OUTPUT_PATH"));
    mkdir(path, 0777);
    snprintf(path + strlen(path), 64, "/%d_%s.csv", getpid(), kind);
    FILE *file = fopen(path, "w");
    fprintf(file, "%s\n", header);
    return file;
}

static void write_counters(char *names) {
    const char *filter = getenv("ROCPROF_KERNEL_FILTER_INCLUDE_REGEX");
    regex_t wanted;
    regcomp(&wanted, filter ? filter : ".*", REG_EXTENDED | REG_NOSUB);
    FILE *file = create(
        "counter_collection",
        "Correlation_Id,Dispatch_Id,Agent_Id,Queue_Id,Process_Id,Kernel_Name,Counter_Name,Counter_Value");
    for (char *name = strtok(names, " "); name; name = strtok(NULL, " "))
        for (int i = 0; i < count; i++)
            if (strcmp(name, "NO_SUCH") != 0 && regexec(&wanted, launches[i].name, 0, NULL, 0) == 0)
                fprintf(file, "%d,%d,\"Agent 1\",1,%d,\"%s\",%s,%d.000000\n", i + 1, i + 1, getpid(),
                        launches[i].name, name, strcmp(name, "GL2C_HIT") == 0 ? 0 : 100 + i);
    fclose(file);
}

__attribute__((destructor)) static void write_results(void) {
    if (!getenv("ROCPROF_OUTPUT_PATH") || count == 0)
        return;
    FILE *agents = create("agent_info",
                          "Node_Id,Logical_Node_Id,Agent_Type,Name,Product_Name\n1,1,GPU,gfx1100,Stand-in");
    FILE *calls = create("hip_api_trace",
                         "Domain,Function,Process_Id,Thread_Id,Correlation_Id,Start_Timestamp,End_Timestamp");
    FILE *kernels =
        create("kernel_trace",
               "Kind,Agent_Id,Queue_Id,Dispatch_Id,Kernel_Name,Correlation_Id,Start_Timestamp,End_Timestamp,"
               "Workgroup_Size_X,Workgroup_Size_Y,Workgroup_Size_Z,Grid_Size_X,Grid_Size_Y,Grid_Size_Z");
    for (int i = 0; i < count; i++) {
        long long ns = launches[i].ns;
        fprintf(calls, "HIP_RUNTIME_API,hipLaunchKernel,%d,%d,%d,%lld,%lld\n", getpid(), getpid(), i + 1, ns,
                ns + 5);
        fprintf(kernels, "KERNEL_DISPATCH,\"Agent 1\",1,%d,\"%s\",%d,%lld,%lld,64,1,1,1024,1,1\n", i + 1,
                launches[i].name, i + 1, ns + 10, ns + 20 + i);
    }
    fclose(agents), fclose(calls), fclose(kernels);
    if (getenv("ROCPROF_COUNTERS"))
        write_counters(getenv("ROCPROF_COUNTERS"));
}
