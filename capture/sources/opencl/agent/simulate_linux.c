// Running launches on Oclgrind. It runs a kernel only when something waits for it, prints the kernel's counts
// on the program's standard output, and opens its log anew for every context. So each launch is run at once
// with the output turned aside, and each context is given a log of its own. A list beside the log says where
// each launch's messages begin, and holds its counts.
#include <dlfcn.h>
#include <fcntl.h>
#include <inttypes.h>
#include <locale.h>
#include <stdio.h>
#include <stdio_ext.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "opencl.h"

#define COUNTS_HEADING "Instructions executed for kernel '"

static td_mutex naming, running;
static _Thread_local bool is_running;
// The value of OCLGRIND_LOG, in the environment itself. Changing it in place is safe where setenv is not.
static char *log_path;
static struct td_map logs; // a path for each context

// Queues with launches that could not run yet.
static struct deferred {
    const cl_icd_dispatch *next;
    cl_command_queue queue;
    struct deferred *earlier;
} * deferred;

static char *simulated_log(void) {
    char *path = getenv(TD_ENV_SIMULATED) ? getenv("OCLGRIND_LOG") : NULL;
    return path && strlen(path) > TD_LOG_NAME_LENGTH && strlen(path) < TD_PATH_MAX ? path : NULL;
}

static void (*poll_queues)(bool flush);

// Oclgrind cannot be called from two threads at once, so the agent's own keeps away.
static void poll_at_exit(bool flush) {
    if (td_os_tid() == td_os_pid() || td_load(td_exiting))
        poll_queues(flush);
}

static void start(void) {
    poll_queues = td_cl_module.poll;
    td_store(td_cl_module.poll, poll_at_exit);
    td_store(td_cl_inspecting, true);
    // Oclgrind aborts under a locale that is not installed. The program then has the C locale anyway.
    locale_t locale = newlocale(LC_ALL_MASK, "", (locale_t)0);
    if (locale)
        freelocale(locale);
    else
        setenv("LC_ALL", "C", 1);
    // The first output settles the buffering, and must not settle it for the file that stands in.
    if (!__fbufsize(stdout) && isatty(STDOUT_FILENO))
        setvbuf(stdout, NULL, _IOLBF, 0);
}

void td_cl_simulation_prepare(void) {
    td_lock(&naming);
    log_path = simulated_log();
    if (!log_path)
        return;
    if (!poll_queues)
        start();
    snprintf(log_path + strlen(log_path) - TD_LOG_NAME_LENGTH, TD_LOG_NAME_LENGTH + 1,
             "%016" PRIx64 "%08" PRIx32, td_os_now(), td_os_pid());
}

// Oclgrind 21.10 exports its functions of OpenCL 2.0 and later under the loader's names. In a program that
// links the loader its table then leads back to the loader, and such a call goes round for ever.
static void mend_function(const struct td_hook *hook, void *table, void *own) {
    void *loaders = own ? dlsym(RTLD_DEFAULT, hook->name) : NULL;
    if (!loaders || loaders == own)
        return;
    if (*td_hook_slot(hook, table) == loaders)
        td_overwrite(td_hook_slot(hook, table), &own, sizeof own);
    for (int i = 0; td_cl_in_driver && i < TD_CL_DRIVERS; i++)
        if (*td_hook_slot(hook, &td_cl_dispatch[i]) == loaders)
            *td_hook_slot(hook, &td_cl_dispatch[i]) = own;
}

static void mend_table(void *table) {
    Dl_info owner;
    void *driver = dladdr(table, &owner) ? dlopen(owner.dli_fname, RTLD_NOW | RTLD_NOLOAD) : NULL;
    for (const struct td_hook *hook = td_cl_dispatch_hooks; driver && hook->name; hook++)
        mend_function(hook, table, dlsym(driver, hook->name));
    if (driver)
        dlclose(driver);
    dlerror(); // the misses are not the program's
}

void td_cl_simulation_adopt(cl_context context) {
    char *path = log_path && context ? td_map_add(&logs, (uintptr_t)context, TD_PATH_MAX) : NULL;
    if (path) {
        strcpy(path, log_path);
        mend_table(*(void **)context);
    }
    td_unlock(&naming);
}

static FILE *list_launch(const struct td_cl_command *command, const char *log) {
    char path[TD_PATH_MAX + sizeof TD_LAUNCHES_SUFFIX];
    struct stat file;
    snprintf(path, sizeof path, "%s" TD_LAUNCHES_SUFFIX, log);
    FILE *list = stat(log, &file) == 0 ? fopen(path, "ae") : NULL;
    if (list) {
        fprintf(list, "launch %" PRIu32 " %" PRId64 " %" PRId64 " %s\n", td_os_pid(),
                command->ticket.recording ? (int64_t)command->index : -1, (int64_t)file.st_size,
                command->name->text);
        fflush(list);
    }
    return list;
}

// Gives the program what is its own, such as a kernel's printf, and the list the counts.
static void sort_output(FILE *aside, FILE *list) {
    char *line = NULL;
    size_t room = 0;
    bool in_counts = false;
    rewind(aside);
    for (ssize_t length; (length = getline(&line, &room, aside)) > 0;) {
        size_t own = length;
        const char *heading = memmem(line, length, COUNTS_HEADING, strlen(COUNTS_HEADING));
        if (heading) {
            own = heading - line;
            in_counts = true;
        } else if (in_counts && (line[0] == '\n' || strstr(line, " - "))) {
            own = 0;
            in_counts = line[0] != '\n';
        }
        fwrite(line, 1, own, stdout);
        if (list)
            fwrite(line + own, 1, length - own, list);
    }
    fflush(stdout);
    free(line);
}

static void run(const cl_icd_dispatch *next, cl_command_queue queue, FILE *list) {
    fflush(stdout);
    int output = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 3);
    FILE *aside = output < 0 ? NULL : fdopen(memfd_create("oclgrind", MFD_CLOEXEC), "r");
    if (aside)
        dup2(fileno(aside), STDOUT_FILENO);
    is_running = true;
    next->clFinish(queue);
    is_running = false;
    if (aside) {
        fflush(stdout);
        dup2(output, STDOUT_FILENO);
        sort_output(aside, list);
        fclose(aside);
    }
    if (output >= 0)
        close(output);
    td_cl_waited(queue);
}

void td_cl_simulate_deferred(void) {
    if (!td_load(deferred) || is_running || td_cl_cannot_wait())
        return;
    td_lock(&running);
    for (struct deferred *one = __atomic_exchange_n(&deferred, NULL, __ATOMIC_SEQ_CST), *earlier; one;
         one = earlier) {
        run(one->next, one->queue, NULL);
        one->next->clReleaseCommandQueue(one->queue);
        earlier = one->earlier;
        free(one);
    }
    td_unlock(&running);
}

static void defer(const struct td_cl_command *command) {
    struct deferred *one = malloc(sizeof *one);
    if (!one)
        return;
    command->next->clRetainCommandQueue(command->queue);
    *one = (struct deferred){command->next, command->queue, td_load(deferred)};
    while (!td_swap_if(deferred, one->earlier, one))
        ;
}

void td_cl_simulate(const struct td_cl_command *command) {
    cl_context context = NULL;
    command->next->clGetCommandQueueInfo(command->queue, CL_QUEUE_CONTEXT, sizeof context, &context, NULL);
    const char *log = td_map_find(&logs, (uintptr_t)context);
    if (!log || !command->name)
        return;
    td_cl_simulate_deferred();
    FILE *list = list_launch(command, log);
    if (is_running || td_cl_cannot_wait()) {
        defer(command);
    } else {
        td_lock(&running);
        run(command->next, command->queue, list);
        td_unlock(&running);
    }
    if (list)
        fclose(list);
}
