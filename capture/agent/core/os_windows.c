// Locks, time, threads and exit on Windows.
#include <stdio.h>
#include <stdlib.h>

#include "core.h"
#include "wire_windows.h"

#define LONGEST_TEXT 32768

__attribute__((section(".tls$"))) struct td_os_thread td_os_thread_template = {0};

static void (*at_thread_end)(void *), (*before_exit)(void *), (*at_exit)(int, void *);
// Set once the agent has done its work at exit. Every other thread is then killed wherever it is.
static uint32_t last_thread;
static const char *program_name;
static HRESULT (*describe)(HANDLE, wchar_t **);

static DWORD to_ms(uint64_t ns) {
    return ns / TD_MS + (ns % TD_MS != 0);
}

// The last thread cannot wait for a lock whose owner was killed, so it takes it over.
void td_lock(td_mutex *mutex) {
    if (td_load(last_thread) != td_os_tid())
        AcquireSRWLockExclusive(mutex);
    else
        while (!TryAcquireSRWLockExclusive(mutex))
            InitializeSRWLock(mutex);
}

bool td_lock_within(td_mutex *mutex, uint64_t ns) {
    for (uint64_t start = 0; !TryAcquireSRWLockExclusive(mutex);) {
        uint64_t now = td_os_now();
        if (!start)
            start = now;
        if (now - start >= ns || td_load(last_thread) == td_os_tid())
            return false;
        if (now - start < TD_MS) // the shortest sleep may last 16 ms
            SwitchToThread();
        else
            Sleep(1);
    }
    return true;
}

void td_unlock(td_mutex *mutex) {
    ReleaseSRWLockExclusive(mutex);
}

uint64_t td_os_now(void) {
    return td_performance_ns();
}

uint32_t td_os_pid(void) {
    return GetCurrentProcessId();
}

uint32_t td_os_tid(void) {
    return GetCurrentThreadId();
}

uint32_t td_os_pid_space(void) {
    return 0;
}

char *td_os_utf8(const wchar_t *text) {
    int size = WideCharToMultiByte(CP_UTF8, 0, text, -1, NULL, 0, NULL, NULL);
    char *converted = calloc(1, size + 1);
    if (converted)
        WideCharToMultiByte(CP_UTF8, 0, text, -1, converted, size, NULL, NULL);
    return converted;
}

// getenv would give the value in the code page of the display language.
const char *td_os_variable(const char *name) {
    DWORD error = GetLastError();
    wchar_t wide_name[64], value[TD_PATH_MAX];
    MultiByteToWideChar(CP_UTF8, 0, name, -1, wide_name, TD_LENGTH(wide_name));
    DWORD length = GetEnvironmentVariableW(wide_name, value, TD_LENGTH(value));
    const char *text = length && length < TD_LENGTH(value) ? td_os_utf8(value) : NULL;
    SetLastError(error);
    return text;
}

// These calls may take the dynamic loader's lock, which must never come after one of ours: a library's entry
// point holds it, and may call an API.
void td_os_loaded(void) {
    wchar_t *path = calloc(LONGEST_TEXT, sizeof *path);
    wchar_t *slash = path && GetModuleFileNameW(NULL, path, LONGEST_TEXT) ? wcsrchr(path, '\\') : NULL;
    if (slash)
        program_name = td_os_utf8(slash + 1);
    free(path);
    describe = (void *)GetProcAddress(GetModuleHandleW(L"kernelbase.dll"), "GetThreadDescription");
}

const char *td_os_program_name(void) {
    return program_name ? program_name : "";
}

// A thread with no description is named after its program, as on Linux.
void td_os_thread_name(char name[16]) {
    DWORD error = GetLastError();
    wchar_t *description;
    char *own = NULL;
    if (describe && SUCCEEDED(describe(GetCurrentThread(), &description))) {
        own = td_os_utf8(description);
        LocalFree(description);
    }
    const char *text = own && own[0] ? own : td_os_program_name();
    int length = strnlen(text, 15);
    while (length && (text[length] & 0xc0) == 0x80) // inside a character
        length--;
    snprintf(name, 16, "%.*s", length, text);
    free(own);
    SetLastError(error);
}

void td_os_wait(uint32_t *word, uint32_t seen, uint64_t ns) {
    WaitOnAddress(word, &seen, sizeof seen, to_ms(ns));
}

void td_os_wake(uint32_t *word) {
    WakeByAddressSingle(word);
}

// No wait on an address spans processes, so a recorder sets an event. It may lack the right to, as when only
// the program is elevated, so the sleep is short.
void td_os_wait_for_recorder(uint32_t *word, uint32_t seen, uint64_t ns) {
    static HANDLE event;
    if (!event) {
        char name[64];
        snprintf(name, sizeof name, TD_WAKE_EVENT "%u", td_os_pid());
        event = CreateEventA(NULL, FALSE, FALSE, name);
    }
    DWORD ms = ns < 1000 * TD_MS ? to_ms(ns) : 1000;
    if (td_load(*word) == seen && (!event || WaitForSingleObject(event, ms) == WAIT_FAILED))
        Sleep(ms);
}

void td_os_sleep(uint64_t ns) {
    Sleep(to_ms(ns));
}

void td_os_at_thread_end(void (*done)(void *), void *value) {
    td_store(at_thread_end, done);
    td_os_this_thread()->at_end = value;
}

void td_os_thread_ends(void) {
    td_os_note_thread_end();
    if (td_os_this_thread()->at_end)
        at_thread_end(td_os_this_thread()->at_end);
}

void td_os_before_exit(void (*run)(void *)) {
    td_store(before_exit, run);
}

// A console's handler has a thread of its own.
bool td_os_in_signal_handler(void) {
    return false;
}

void td_os_at_exit(void (*run)(int, void *)) {
    td_store(at_exit, run);
}

// Drivers are taken apart only later, as their libraries are detached, so any thread can wait here. Whoever
// pressed Ctrl+C does not want to.
void td_os_process_ends(unsigned status) {
    if (td_load(before_exit) && status != CONTROL_C_EXIT && !td_load(td_exiting))
        before_exit(NULL);
    if (td_load(at_exit))
        at_exit(status, NULL);
    td_store(last_thread, td_os_tid());
}

void td_os_at_fork(void (*before)(void), void (*in_parent)(void), void (*in_child)(void)) {
    (void)before, (void)in_parent, (void)in_child;
}
