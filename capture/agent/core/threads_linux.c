// The agent's own threads. A process ends with its last thread, and these must not count.
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core.h"

// A thread counts itself, so that the count is never above the truth.
static uint32_t own_threads;
static sigset_t programs_signals;

static void *run_thread(void *run) {
    td_add(own_threads, 1);
    ((void *(*)(void *))run)(NULL);
    td_add(own_threads, -1);
    return NULL;
}

static void forget_threads(void) {
    own_threads = 0;
}

static void prepare(void) {
    pthread_sigmask(SIG_SETMASK, NULL, &programs_signals);
    pthread_atfork(NULL, NULL, forget_threads);
}

bool td_os_start_thread(void *(*run)(void *)) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    int error = errno;
    sigset_t all, before;
    pthread_t thread;
    pthread_once(&once, prepare);
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    bool started = pthread_create(&thread, NULL, run_thread, run) == 0;
    if (started) {
        pthread_setname_np(thread, "tracedeck");
        pthread_detach(thread);
    }
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    errno = error;
    return started;
}

// The first thread stays listed after it has ended, but has no executable. The folder of tasks has a link for
// each, and two of its own. Neither look takes a file descriptor.
static bool is_alone(void) {
    enum { OWN_LINKS = 2, FIRST_THREAD = 1 };
    char byte;
    if (readlink("/proc/self/exe", &byte, 1) >= 0 || errno != ENOENT)
        return false;
    struct stat tasks;
    uint32_t own = td_load(own_threads);
    return stat("/proc/self/task", &tasks) == 0 && tasks.st_nlink == OWN_LINKS + FIRST_THREAD + own &&
           td_load(own_threads) == own;
}

// Exit handlers run here, and must be as open to signals as on one of the program's threads.
void td_os_exit_if_alone(void) {
    if (!is_alone())
        return;
    pthread_sigmask(SIG_SETMASK, &programs_signals, NULL);
    exit(0);
}
