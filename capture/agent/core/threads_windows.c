// The agent's own threads. A process ends with its last thread, and these must not count.
#include <stdlib.h>

#include "core.h"

#include <tlhelp32.h>

static struct own_thread {
    DWORD id;
    void *(*run)(void *);
    struct own_thread *next;
} * own_threads;

// Guards the list. A thread is on it before the system can list it to us.
static td_mutex own_lock;
// One of the program's threads. Listing threads is dear, so that waits until this one has ended.
static HANDLE witness;
// The thread whose exit code the process would have taken.
static HANDLE last_ended;

static DWORD WINAPI run_thread(void *own) {
    ((struct own_thread *)own)->run(NULL);
    return 0;
}

bool td_os_start_thread(void *(*run)(void *)) {
    DWORD error = GetLastError();
    struct own_thread *own = malloc(sizeof *own);
    HANDLE thread = NULL;
    td_lock(&own_lock);
    if (!own_threads && !witness)
        witness = OpenThread(SYNCHRONIZE, FALSE, td_os_tid());
    if (own) {
        *own = (struct own_thread){.run = run, .next = own_threads};
        thread = CreateThread(NULL, 1 << 20, run_thread, own, STACK_SIZE_PARAM_IS_A_RESERVATION, &own->id);
    }
    if (thread) {
        td_store(own_threads, own);
        CloseHandle(thread);
    } else {
        free(own);
    }
    td_unlock(&own_lock);
    SetLastError(error);
    return thread;
}

static bool is_own(DWORD id) {
    td_lock(&own_lock);
    struct own_thread *own = own_threads;
    while (own && own->id != id)
        own = own->next;
    td_unlock(&own_lock);
    return own;
}

void td_os_note_thread_end(void) {
    if (!td_load(own_threads))
        return;
    HANDLE self = OpenThread(THREAD_QUERY_LIMITED_INFORMATION, FALSE, td_os_tid());
    HANDLE earlier = InterlockedExchangePointer(&last_ended, self);
    if (earlier)
        CloseHandle(earlier);
}

static bool is_alone(void) {
    if (witness && WaitForSingleObject(witness, 0) == WAIT_TIMEOUT)
        return false;
    if (witness)
        CloseHandle(witness);
    witness = NULL;
    HANDLE threads = CreateToolhelp32Snapshot(TH32CS_SNAPTHREAD, 0);
    if (threads == INVALID_HANDLE_VALUE)
        return false;
    THREADENTRY32 thread = {.dwSize = sizeof thread};
    bool alone = Thread32First(threads, &thread);
    for (bool more = alone; more && !witness; more = Thread32Next(threads, &thread)) {
        if (thread.th32OwnerProcessID != td_os_pid() || is_own(thread.th32ThreadID))
            continue;
        alone = false;
        witness = OpenThread(SYNCHRONIZE, FALSE, thread.th32ThreadID);
    }
    CloseHandle(threads);
    return alone;
}

void td_os_exit_if_alone(void) {
    if (!is_alone())
        return;
    DWORD code = 0;
    if (td_load(last_ended))
        GetExitCodeThread(last_ended, &code);
    ExitProcess(code);
}
