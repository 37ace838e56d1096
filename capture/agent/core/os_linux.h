// The types behind os.h on Linux.
#ifndef TD_OS_LINUX_H
#define TD_OS_LINUX_H

#include <pthread.h>

#define TD_EXPORT __attribute__((visibility("default")))
// The bits of an exit status that reach the parent.
#define TD_STATUS_BITS 0xff
#define TD_CHUNK_DOUBLINGS 5
// /proc/self loses its executable, mappings and descriptors when the first thread ends.
#define TD_OWN_TASK "/proc/thread-self"

typedef pthread_mutex_t td_mutex;

extern _Thread_local struct td_stream *td_thread_stream __attribute__((visibility("hidden")));

#endif
