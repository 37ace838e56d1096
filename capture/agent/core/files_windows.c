// Shared files, the watcher's pipe and the kernel filter on Windows.
#include <stdio.h>
#include <stdlib.h>

#include "core.h"
#include "wire_windows.h"

#include <winioctl.h>

#define SHARED (FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE)
#define PIPES "\\\\.\\pipe\\tracedeck-"
#define PAGE 4096

static _Thread_local enum td_lack lack;

struct path {
    wchar_t text[TD_PATH_MAX + 64];
};

// The extended form of a full path has no limit of 260 characters, and takes no forward slash.
static wchar_t *extend(struct path *wide, const char *path) {
    bool shared = strncmp(path, "\\\\", 2) == 0;
    bool extended = strncmp(path, "\\\\?\\", 4) == 0;
    wide->text[0] = 0;
    if (!extended)
        wcscpy(wide->text, shared ? L"\\\\?\\UNC" : L"\\\\?\\");
    size_t at = wcslen(wide->text);
    if (!MultiByteToWideChar(CP_UTF8, 0, path + (shared && !extended), -1, wide->text + at,
                             TD_LENGTH(wide->text) - at))
        wide->text[0] = 0;
    for (wchar_t *slash = wide->text; (slash = wcschr(slash, '/'));)
        *slash = '\\';
    return wide->text;
}

// A temporary file is written to the disk only when memory runs short.
static HANDLE open_file(const char *path, DWORD access, DWORD disposition) {
    struct path wide;
    return CreateFileW(extend(&wide, path), access, SHARED, NULL, disposition, FILE_ATTRIBUTE_TEMPORARY,
                       NULL);
}

// Making the mapping gives the file its size, and fails if the disk cannot hold that.
static void *map(HANDLE file, size_t size) {
    HANDLE section = CreateFileMappingW(file, NULL, PAGE_READWRITE, size >> 32, size, NULL);
    void *memory = section ? MapViewOfFile(section, FILE_MAP_WRITE, 0, 0, size) : NULL;
    if (section)
        CloseHandle(section);
    return memory;
}

// A new file is compressed if its folder is. It would then get its blocks only as they are written, and a
// full disk would raise an exception in the program.
static void forbid_compression(HANDLE file) {
    FILE_BASIC_INFO basic;
    USHORT format = COMPRESSION_FORMAT_NONE;
    DWORD unused;
    if (GetFileInformationByHandleEx(file, FileBasicInfo, &basic, sizeof basic) &&
        basic.FileAttributes & FILE_ATTRIBUTE_COMPRESSED)
        DeviceIoControl(file, FSCTL_SET_COMPRESSION, &format, sizeof format, NULL, 0, &unused, NULL);
}

static bool has_room(const char *path, size_t size, uint64_t reserve) {
    struct path folder;
    ULARGE_INTEGER available;
    wchar_t *slash = wcsrchr(extend(&folder, path), '\\');
    if (slash)
        slash[1] = 0;
    return !reserve || !GetDiskFreeSpaceExW(folder.text, &available, NULL, NULL) ||
           available.QuadPart >= size + reserve;
}

static void note_lack(DWORD error) {
    if (error == ERROR_DISK_FULL || error == ERROR_HANDLE_DISK_FULL)
        lack = TD_LACK_DISK;
    else if (error == ERROR_TOO_MANY_OPEN_FILES)
        lack = TD_LACK_DESCRIPTORS;
    else if (error == ERROR_NOT_ENOUGH_MEMORY || error == ERROR_NO_SYSTEM_RESOURCES)
        lack = TD_LACK_MEMORY;
    else
        lack = TD_LACK_ACCESS;
}

enum td_lack td_os_lack(void) {
    return lack;
}

uint64_t td_os_largest_file(void) {
    return TD_UNLIMITED;
}

// A lock lasts as long as its handle, so with `hold` that stays open. No child inherits it.
void *td_os_map_new(const char *path, size_t size, uint64_t reserve, bool hold) {
    DWORD error = GetLastError();
    bool room = has_room(path, size, reserve);
    HANDLE file = room ? open_file(path, GENERIC_READ | GENERIC_WRITE, CREATE_NEW) : INVALID_HANDLE_VALUE;
    char *memory = NULL;
    if (file != INVALID_HANDLE_VALUE) {
        forbid_compression(file);
        if (!hold ||
            LockFileEx(file, LOCKFILE_EXCLUSIVE_LOCK, 0, 1, 0, &(OVERLAPPED){.Offset = TD_LOCKED_BYTE}))
            memory = map(file, size);
    }
    if (!memory)
        note_lack(room ? GetLastError() : ERROR_DISK_FULL);
    if (file != INVALID_HANDLE_VALUE && (!memory || !hold))
        CloseHandle(file);
    if (file != INVALID_HANDLE_VALUE && !memory)
        td_os_remove(path);
    for (size_t at = 0; memory && !hold && at < size; at += PAGE) // the supplier thread takes the faults
        ((volatile char *)memory)[at] = 0;
    SetLastError(error);
    return memory;
}

// The rights of the user's folders keep others out. A file of another release may be shorter than `size`,
// and must not grow.
void *td_os_map_existing(const char *path, size_t least, size_t size) {
    DWORD error = GetLastError();
    HANDLE file = open_file(path, GENERIC_READ | GENERIC_WRITE, OPEN_EXISTING);
    void *memory = NULL;
    LARGE_INTEGER has;
    if (file != INVALID_HANDLE_VALUE) {
        if (GetFileSizeEx(file, &has) && (size_t)has.QuadPart >= least)
            memory = map(file, td_min(has.QuadPart, size));
        CloseHandle(file);
    }
    if (!memory)
        note_lack(GetLastError());
    SetLastError(error);
    return memory;
}

void td_os_unmap(void *memory, size_t size) {
    (void)size;
    UnmapViewOfFile(memory);
}

void td_os_remove(const char *path) {
    DWORD error = GetLastError();
    struct path wide;
    DeleteFileW(extend(&wide, path));
    SetLastError(error);
}

// Null if it cannot be read. A zero byte follows the content, and the caller frees it.
static void *read_file(const char *path, DWORD *size) {
    HANDLE file = open_file(path, GENERIC_READ, OPEN_EXISTING);
    if (file == INVALID_HANDLE_VALUE)
        return NULL;
    DWORD whole = GetFileSize(file, NULL);
    void *content = whole != INVALID_FILE_SIZE ? calloc(1, whole + 1) : NULL;
    if (content && !ReadFile(file, content, whole, size, NULL))
        *size = 0;
    CloseHandle(file);
    return content;
}

// The file holds the name of the watcher's pipe. Nothing is sent, and the other end cannot act as this user.
uint32_t td_os_knock(const char *path, uint64_t ns) {
    DWORD error = GetLastError();
    DWORD size;
    uint64_t deadline = td_os_now() + ns;
    char *name = read_file(path, &size);
    HANDLE pipe = INVALID_HANDLE_VALUE;
    while (name && strncmp(name, PIPES, strlen(PIPES)) == 0 && td_os_now() < deadline) {
        pipe = CreateFileA(name, GENERIC_READ, 0, NULL, OPEN_EXISTING,
                           SECURITY_SQOS_PRESENT | SECURITY_IDENTIFICATION, NULL);
        if (pipe != INVALID_HANDLE_VALUE || GetLastError() != ERROR_PIPE_BUSY)
            break;
        Sleep(1);
    }
    if (pipe != INVALID_HANDLE_VALUE) {
        while (PeekNamedPipe(pipe, NULL, 0, NULL, &size, NULL) && td_os_now() < deadline)
            Sleep(1);
        CloseHandle(pipe);
    }
    free(name);
    SetLastError(error);
    return td_os_now() < deadline ? 0 : TD_TOO_LATE;
}

struct td_pattern {
    struct td_step *steps;
    size_t count;
};

struct td_pattern *td_os_pattern(const char *expression, const char *folder) {
    (void)expression;
    DWORD error = GetLastError();
    DWORD size = 0;
    char path[TD_PATH_MAX + 16];
    snprintf(path, sizeof path, "%s/" TD_PATTERN_FILE, folder);
    struct td_step *steps = read_file(path, &size);
    struct td_pattern *pattern = size >= sizeof *steps ? malloc(sizeof *pattern) : NULL;
    if (pattern)
        *pattern = (struct td_pattern){steps, size / sizeof *steps};
    else
        free(steps);
    SetLastError(error);
    return pattern;
}

// The states that the automaton can be in at one place in the text.
struct states {
    uint32_t *list;
    bool *listed;
    size_t count;
};

static void add(struct states *states, uint32_t state) {
    if (!states->listed[state])
        states->list[states->count++] = state;
    states->listed[state] = true;
}

// Follows every way at once, and begins anew at each byte, since the pattern has no anchor of its own.
bool td_os_matches(const struct td_pattern *pattern, const char *text) {
    size_t count = pattern->count;
    uint32_t *lists = calloc(2 * count, sizeof *lists + sizeof(bool));
    if (!lists)
        return false;
    bool *marks = (bool *)(lists + 2 * count);
    bool found = false;
    struct states now = {lists, marks, 0};
    struct states next = {lists + count, marks + count, 0};
    for (const unsigned char *at = (const unsigned char *)text; !found; at++) {
        add(&now, 0);
        for (size_t i = 0; i < now.count; i++) {
            const struct td_step *step = &pattern->steps[now.list[i]];
            found |= step->kind == TD_STEP_MATCH;
            if (step->kind == TD_STEP_FORK)
                add(&now, step->other);
            if (step->kind == TD_STEP_FORK || (step->kind == TD_STEP_AT_START && (const char *)at == text) ||
                (step->kind == TD_STEP_AT_END && !*at))
                add(&now, step->next);
            if (step->bytes[*at / 8] >> *at % 8 & 1)
                add(&next, step->next);
        }
        if (!*at)
            break;
        struct states spent = {now.list, memset(now.listed, 0, count), 0};
        now = next;
        next = spent;
    }
    free(lists);
    return found;
}
