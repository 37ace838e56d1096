#include "os.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <locale.h>
#include <poll.h>
#include <regex.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <time.h>
#include <unistd.h>

#define POPULATE_WRITE 23 // MADV_POPULATE_WRITE, which older headers lack
#define SECOND 1000000000

_Thread_local struct td_stream *td_thread_stream;
static _Thread_local enum td_lack lack;
static _Thread_local uint64_t usually_unblocked; // a bit for each signal

extern void *__dso_handle;
int __cxa_thread_atexit_impl(void (*run)(void *), void *value, void *library);

static struct timespec to_timespec(uint64_t ns) {
    return (struct timespec){.tv_sec = ns / SECOND, .tv_nsec = ns % SECOND};
}

static uint64_t read_clock(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * SECOND + now.tv_nsec;
}

void td_lock(td_mutex *mutex) {
    pthread_mutex_lock(mutex);
}

bool td_lock_within(td_mutex *mutex, uint64_t ns) {
    if (pthread_mutex_trylock(mutex) == 0)
        return true;
    struct timespec deadline = to_timespec(read_clock(CLOCK_REALTIME) + ns);
    return ns && pthread_mutex_timedlock(mutex, &deadline) == 0;
}

void td_unlock(td_mutex *mutex) {
    pthread_mutex_unlock(mutex);
}

uint64_t td_os_now(void) {
    return read_clock(CLOCK_MONOTONIC_RAW);
}

uint32_t td_os_pid(void) {
    return getpid();
}

uint32_t td_os_tid(void) {
    return syscall(SYS_gettid);
}

const char *td_os_variable(const char *name) {
    return getenv(name);
}

const char *td_os_program_name(void) {
    return program_invocation_short_name;
}

void td_os_thread_name(char name[16]) {
    prctl(PR_GET_NAME, name);
}

// The program must find errno as it left it, and must not be cancelled while we hold a lock.
struct quiet {
    int error, cancel;
};

static struct quiet begin_quiet(void) {
    struct quiet saved = {.error = errno};
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &saved.cancel);
    return saved;
}

static void end_quiet(struct quiet saved, int fd) {
    if (fd >= 0)
        close(fd);
    pthread_setcancelstate(saved.cancel, NULL);
    errno = saved.error;
}

static void *map(int fd, size_t size) {
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    return memory == MAP_FAILED ? NULL : memory;
}

uint32_t td_os_pid_space(void) {
    struct quiet saved = begin_quiet();
    struct stat space;
    uint32_t number = stat("/proc/self/ns/pid", &space) == 0 ? space.st_ino : 0;
    end_quiet(saved, -1);
    return number;
}

static void note_lack(int error) {
    if (error == ENOSPC || error == EDQUOT)
        lack = TD_LACK_DISK;
    else if (error == EFBIG)
        lack = TD_LACK_FILE_SIZE;
    else if (error == EMFILE || error == ENFILE)
        lack = TD_LACK_DESCRIPTORS;
    else
        lack = error == ENOMEM || error == EAGAIN ? TD_LACK_MEMORY : TD_LACK_ACCESS;
}

enum td_lack td_os_lack(void) {
    return lack;
}

uint64_t td_os_largest_file(void) {
    struct rlimit limit;
    return getrlimit(RLIMIT_FSIZE, &limit) == 0 ? limit.rlim_cur : TD_UNLIMITED;
}

// Returns zero or the error. Growing a file past the process's limit would raise SIGXFSZ.
static int allocate(int fd, size_t size, uint64_t reserve) {
    struct statvfs disk;
    if (size > td_os_largest_file())
        return EFBIG;
    if (reserve && fstatvfs(fd, &disk) == 0 && (uint64_t)disk.f_bavail * disk.f_frsize < size + reserve)
        return ENOSPC;
    // In the tmpfs of older kernels a signal makes this fail and undo its work, so another try may fail too.
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int error = posix_fallocate(fd, 0, size);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return error;
}

void *td_os_map_new(const char *path, size_t size, uint64_t reserve, bool hold) {
    struct quiet saved = begin_quiet();
    void *memory = NULL;
    int fd = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd >= 0 && (!hold || flock(fd, LOCK_SH) == 0)) {
        errno = allocate(fd, size, reserve);
        memory = errno ? NULL : map(fd, size);
    }
    if (memory)
        madvise(memory, size, POPULATE_WRITE); // one call in place of a fault for each page
    else
        note_lack(errno);
    if (!memory && fd >= 0)
        unlink(path);
    end_quiet(saved, fd);
    return memory;
}

void *td_os_map_existing(const char *path, size_t least, size_t size) {
    struct quiet saved = begin_quiet();
    void *memory = NULL;
    struct stat file;
    errno = 0;
    int fd = open(path, O_RDWR | O_CLOEXEC);
    if (fd >= 0 && fstat(fd, &file) == 0 && file.st_uid == geteuid() && (size_t)file.st_size >= least)
        memory = map(fd, size);
    if (!memory)
        note_lack(errno);
    end_quiet(saved, fd);
    return memory;
}

void td_os_unmap(void *memory, size_t size) {
    munmap(memory, size);
}

void td_os_remove(const char *path) {
    struct quiet saved = begin_quiet();
    unlink(path);
    end_quiet(saved, -1);
}

void td_os_wait(uint32_t *word, uint32_t seen, uint64_t ns) {
    struct timespec limit = to_timespec(ns);
    syscall(SYS_futex, word, FUTEX_WAIT, seen, &limit, NULL, 0);
}

void td_os_wait_for_recorder(uint32_t *word, uint32_t seen, uint64_t ns) {
    td_os_wait(word, seen, ns);
}

void td_os_wake(uint32_t *word) {
    syscall(SYS_futex, word, FUTEX_WAKE, 1, NULL, NULL, 0);
}

void td_os_sleep(uint64_t ns) {
    struct timespec span = to_timespec(ns);
    clock_nanosleep(CLOCK_MONOTONIC, 0, &span, NULL);
}

// The caller holds the core's lock.
void td_os_at_thread_end(void (*done)(void *), void *value) {
    static pthread_key_t key;
    static bool have_key;
    have_key = have_key || pthread_key_create(&key, done) == 0;
    if (have_key)
        pthread_setspecific(key, value);
}

static uint64_t unblocked_signals(void) {
    uint64_t unblocked = 0;
    sigset_t blocked;
    pthread_sigmask(SIG_SETMASK, NULL, &blocked);
    for (int number = 1; number < NSIG; number++)
        if (!sigismember(&blocked, number))
            unblocked |= 1ull << (number - 1);
    return unblocked;
}

// A signal is blocked while its handler runs.
bool td_os_in_signal_handler(void) {
    return usually_unblocked & ~unblocked_signals();
}

// exit() runs the calling thread's thread-local destructors first, while a driver's compiler is still whole.
void td_os_before_exit(void (*run)(void *)) {
    usually_unblocked = unblocked_signals();
    if (td_os_tid() == td_os_pid())
        __cxa_thread_atexit_impl(run, NULL, &__dso_handle);
}

void td_os_at_exit(void (*run)(int, void *)) {
    on_exit(run, NULL);
}

void td_os_at_fork(void (*before)(void), void (*in_parent)(void), void (*in_child)(void)) {
    pthread_atfork(before, in_parent, in_child);
}

static bool peer_is_us(int fd) {
    struct ucred peer;
    socklen_t size = sizeof peer;
    return getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 && peer.uid == geteuid();
}

static uint32_t await_answer(int fd, uint64_t ns) {
    struct pollfd news = {.fd = fd, .events = POLLIN};
    for (uint64_t deadline = td_os_now() + ns, now; (now = td_os_now()) < deadline;) {
        uint32_t answer;
        int ready = poll(&news, 1, (deadline - now) / TD_MS + 1);
        if (ready > 0 || (ready < 0 && errno != EINTR))
            return read(fd, &answer, sizeof answer) == sizeof answer ? answer : 0;
    }
    return TD_TOO_LATE;
}

// An address holds about a hundred bytes, so a longer path is reached through a descriptor.
uint32_t td_os_knock(const char *path, uint64_t ns) {
    struct quiet saved = begin_quiet();
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    int place = -1;
    if (strlen(path) < sizeof address.sun_path) {
        strcpy(address.sun_path, path);
    } else {
        place = open(path, O_PATH | O_CLOEXEC);
        sprintf(address.sun_path, TD_OWN_TASK "/fd/%d", place);
    }
    int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    bool heard = fd >= 0 && connect(fd, (struct sockaddr *)&address, sizeof address) == 0 && peer_is_us(fd);
    if (place >= 0)
        close(place);
    uint32_t answer = heard ? await_answer(fd, ns) : 0;
    end_quiet(saved, fd);
    return answer;
}

struct td_pattern {
    regex_t compiled;
    locale_t locale;
};

struct td_pattern *td_os_pattern(const char *expression, const char *folder) {
    (void)folder;
    struct td_pattern *pattern = malloc(sizeof *pattern);
    if (!pattern)
        return NULL;
    pattern->locale = newlocale(LC_ALL_MASK, "C", NULL);
    locale_t before = uselocale(pattern->locale);
    int error = regcomp(&pattern->compiled, expression, REG_EXTENDED | REG_NOSUB);
    uselocale(before);
    if (!error)
        return pattern;
    free(pattern);
    return NULL;
}

bool td_os_matches(const struct td_pattern *pattern, const char *text) {
    locale_t before = uselocale(pattern->locale);
    bool found = regexec(&pattern->compiled, text, 0, NULL, 0) == 0;
    uselocale(before);
    return found;
}
