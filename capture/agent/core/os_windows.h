// The types behind os.h on Windows.
#ifndef TD_OS_WINDOWS_H
#define TD_OS_WINDOWS_H

#include <stddef.h>
#include <windows.h>

#define TD_EXPORT __declspec(dllexport)
// The bits of an exit status that reach the parent.
#define TD_STATUS_BITS ~0
// Making a file is dearer here, so chunks grow larger.
#define TD_CHUNK_DOUBLINGS 7

typedef SRWLOCK td_mutex;

// GCC emulates _Thread_local with calls here, so what every recorded call needs is in the image's own
// thread-local section, and is found as the PE format describes.
struct td_os_thread {
    struct td_stream *stream;
    void *at_end;
};

extern struct td_os_thread td_os_thread_template;
extern const IMAGE_TLS_DIRECTORY _tls_used;
extern ULONG _tls_index;

static inline struct td_os_thread *td_os_this_thread(void) {
    char **sections;
    __asm__("movq %%gs:0x58, %0" : "=r"(sections));
    return (void *)(sections[_tls_index] +
                    ((uintptr_t)&td_os_thread_template - _tls_used.StartAddressOfRawData));
}

#define td_thread_stream (td_os_this_thread()->stream)

// Null when out of memory. The caller frees it.
char *td_os_utf8(const wchar_t *text);
// Keeps the calling thread's exit code within reach, in case it is the program's last.
void td_os_note_thread_end(void);
// Windows tells a library of these three moments, and the library tells the core. The last comes before any
// thread is killed.
void td_os_loaded(void);
void td_os_thread_ends(void);
void td_os_process_ends(unsigned status);

#endif
