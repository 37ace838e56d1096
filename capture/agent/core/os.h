// What the agent needs from the operating system. Nothing here raises a signal, keeps a file descriptor or
// changes the program's last error. Paths and names are in UTF-8.
#ifndef TD_OS_H
#define TD_OS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "wire.h"

#ifdef _WIN32
#include "os_windows.h"
#else
#include "os_linux.h"
#endif

#define TD_MS 1000000ull
#define TD_BUILD_ID_MAX 40

// A zeroed td_mutex is unlocked.
void td_lock(td_mutex *mutex);
bool td_lock_within(td_mutex *mutex, uint64_t ns);
void td_unlock(td_mutex *mutex);

uint64_t td_os_now(void);
uint32_t td_os_pid(void);
uint32_t td_os_tid(void);
// The PID namespace in which those two hold, or zero where that is unknown.
uint32_t td_os_pid_space(void);
// Null when the variable is not set.
const char *td_os_variable(const char *name);
const char *td_os_program_name(void);
void td_os_thread_name(char name[16]);

// Creates a zeroed file with all its blocks reserved, and maps it. It fails rather than leave less than
// `reserve` bytes free. With `hold`, the file stays locked until the mapping goes, which tells others that
// this image lives.
void *td_os_map_new(const char *path, size_t size, uint64_t reserve, bool hold);
// Maps a file of this user's that holds at least `least` bytes.
void *td_os_map_existing(const char *path, size_t least, size_t size);
// Why the last of those two failed on this thread.
enum td_lack td_os_lack(void);
// The size of the largest file that the process may make.
uint64_t td_os_largest_file(void);
void td_os_unmap(void *memory, size_t size);
void td_os_remove(const char *path);

// Sleeps while the word holds `seen`, for at most `ns`.
void td_os_wait(uint32_t *word, uint32_t seen, uint64_t ns);
// The same for a word that a recorder changes. Only one thread may call it.
void td_os_wait_for_recorder(uint32_t *word, uint32_t seen, uint64_t ns);
void td_os_wake(uint32_t *word);
void td_os_sleep(uint64_t ns);

// Starts a thread that takes no signals and is not counted among the program's.
bool td_os_start_thread(void *(*run)(void *));
// Ends the process as its last thread would have, if only the agent's threads are left. One of them calls it
// every so often, holding no lock.
void td_os_exit_if_alone(void);
// Calls `done` with `value` when the calling thread ends. There is one `done` for all threads.
void td_os_at_thread_end(void (*done)(void *), void *value);
// Calls `run` at exit while drivers are still whole. On Linux that is before any exit handler, and only the
// main thread can arrange it.
void td_os_before_exit(void (*run)(void *));
// Whether the calling thread seems to run a signal handler. It is known only after td_os_before_exit.
bool td_os_in_signal_handler(void);
void td_os_at_exit(void (*run)(int status, void *));
void td_os_at_fork(void (*before)(void), void (*in_parent)(void), void (*in_child)(void));

// Connects to a socket of this user's and waits, at most `ns`, for the listener to hang up. It returns the
// number that the listener sent, zero for none or no listener, or TD_TOO_LATE.
#define TD_TOO_LATE UINT32_MAX
uint32_t td_os_knock(const char *path, uint64_t ns);

// POSIX extended expressions, in the C locale whatever the program's is. Where the C library has none, the
// recorder has left this one compiled in the recording's folder.
struct td_pattern *td_os_pattern(const char *expression, const char *folder);
bool td_os_matches(const struct td_pattern *pattern, const char *text);

// An address, and the module that holds it.
struct td_place {
    uintptr_t address, base;
    char path[4096], build_id[2 * TD_BUILD_ID_MAX + 1];
};

// Gives the calling thread's return addresses, innermost first.
int td_os_backtrace(void **returns, int most);
// Fills in the rest of a zeroed place that has its address. It may take the dynamic loader's lock.
void td_os_locate(struct td_place *place);

#endif
