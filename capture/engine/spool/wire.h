// The files that agents and the recorder share. C and Go both compile this one definition.
// docs/spool.md explains the protocol. A change to a layout or a meaning needs a new TD_WIRE_VERSION, unless
// it gives a meaning to bytes that were zero, and zero keeps its own.
#ifndef TD_WIRE_H
#define TD_WIRE_H

#include <stdint.h>

#define TD_WIRE_VERSION 1
#define TD_UNLIMITED UINT64_MAX
#define TD_PATH_MAX 1024

#define TD_ENV_RECORDING "TRACEDECK_RECORDING"
#define TD_ENV_RUNTIME "TRACEDECK_RUNTIME_DIR"
#define TD_ENV_LAYERS "TRACEDECK_OPENCL_LAYERS"
#define TD_ENV_DRIVERS "TRACEDECK_OPENCL_DRIVERS"
#define TD_PLAN_FILE "plan"
#define TD_DOOR_SOCKET "door"
#define TD_BEACON_FOLDER "agents"
#define TD_WATCH_SOCKET "watch.sock"

// APIs are bits, so that a set of them is a mask.
enum td_api { TD_API_MARKERS = 1, TD_API_OPENCL = 2, TD_API_VULKAN = 4, TD_API_CUDA = 8 };

// The bits of a plan's modules, by which options reach the agent.
enum td_module_bit {
    TD_MODULE_MEMORY = 1,
    TD_MODULE_STATISTICS = 1 << 8,
    TD_MODULE_KERNELS_ONLY = 1 << 16, // no calls, transfers or fills
    TD_MODULE_COUNTERS = 1 << 17,
    // Three bits. Zero is off, and any other step gives the cap on stored geometry.
    TD_MODULE_RAYS_SHIFT = 20,
    TD_MODULE_RAYS_STEPS = 7,
    TD_MODULE_SAVE_BUFFERS = 1 << 23,
};

enum td_state {
    TD_RUNNING,
    TD_PAUSED,
    TD_STOPPED, // nothing new is recorded, but work in flight still gets its times
    TD_CLOSED,  // the recorder reads no more
};

// What an agent lacked when it could not record something.
enum td_lack {
    TD_LACK_DISK = 1,
    TD_LACK_CAP = 2,       // the plan's spool_cap
    TD_LACK_FILE_SIZE = 4, // the process's own limit
    TD_LACK_DESCRIPTORS = 8,
    TD_LACK_MEMORY = 16,
    TD_LACK_ACCESS = 32,
};

// One per recording, mapped by the recorder and by every process in it.
struct td_plan {
    // These two keep their place in every version.
    uint32_t version;
    uint32_t other_version; // set by an agent that speaks another

    uint32_t sequence; // grows with every change; agents sleep on it
    uint32_t state;
    uint32_t processes; // how many numbers processes have taken
    uint32_t refused;   // processes that had no room to join
    uint32_t apis;
    uint32_t modules; // a set of td_module_bit
    uint32_t use_tsc; // ticks are the processor's counter, not nanoseconds
    uint32_t yields;  // another recorder may take a process over

    uint64_t started_ns; // zero until first running; delay and duration count from here
    uint64_t delay_ns, duration_ns;
    uint64_t first_dispatch, end_dispatch;
    uint64_t first_frame, end_frame;
    uint64_t next_frames; // if not zero, only this many, from the first present at which all else allows it
    uint64_t skip, count;

    uint64_t spool_bytes, spool_cap;
    uint64_t disk_reserve; // free bytes that agents leave alone

    // The first and the latest simultaneous readings of both clocks.
    uint64_t origin_ticks, origin_ns, latest_ticks, latest_ns;

    char kernel[2048];
    char marker[1016];

    uint32_t pid_space; // the recorder's PID namespace, or zero
    uint32_t lacks;     // of all its agents
};

enum td_phase {
    TD_ENTERED = 1,  // has recorded a dispatch
    TD_FINISHED = 2, // is past the end of its range
    TD_OPENED = 4,   // has been armed at some time
    TD_ARMED = 8,    // is armed now
    TD_EXITED = 16,  // exit_code is set
    TD_GAP = 32,     // has been in the recording without being armed
};

// One per process image, in the file "<number>". The mapping holds a lock on the file for as long as the
// image lives.
struct td_process {
    uint32_t pid; // stored last
    uint32_t streams;
    uint32_t seen_sequence;
    uint32_t phase;
    uint32_t apis;
    int32_t exit_code;
    uint64_t dispatches; // all that the process has made
    uint64_t recorded;
    uint64_t in_flight; // commands that are or may be recorded and have no completion yet
    uint64_t dropped;
    char name[252];
    // In another PID namespace than the recorder's, its pid there. `pid` is then the one that the recorder
    // told it at the door, or the same if none did.
    uint32_t inner_pid;
};

// One per process with an agent, in the runtime folder, locked like td_process. Its name is its pid, and
// where that is known a dot and its PID namespace.
struct td_beacon {
    uint32_t version;
    uint32_t request; // a recorder adds one after writing invitation
    uint32_t answered;
    char invitation[TD_PATH_MAX];
    char recording[TD_PATH_MAX]; // the one it is in, or empty
};

// A stream is the files "<process>.<stream>.<chunk>", each a run of records. Stream 0 holds the definitions
// that the others refer to. A record starts with a head, stored last: its size in bytes, a multiple of 8, in
// the low 32 bits, then 8 bits of kind, 8 of call depth and 16 of function. A zero head is the end so far.
// kinds.h allots the kinds.

// The records after this one are by this thread.
struct td_thread {
    uint64_t head;
    uint64_t tid;
    char name[16];
};

// One word follows for each verb of the function's format. The verbs are those of a capture, with %s for an
// agent's string, and %e for a constant that the source can name.
struct td_call_record {
    uint64_t head;
    uint64_t start;
    uint64_t end; // zero until the call returns; stored after the result and the late arguments
    int64_t result;
};

// Fresh memory is the larger part of a call's cost, so a call is packed when it returns. On entry it is
// written behind a TD_CALL_GAP. On return, unless other records have followed it, the gap is filled with the
// packed form, the gap's head becomes a TD_PACKED_CALL, and only then is the long form wiped for the next
// record to use.
//
// The packed fields are the start, the duration, the result and the arguments. Each is the difference from
// that field in the chunk's last packed call: by subtraction for the start, not at all for the duration, and
// else by exclusive or. Their lengths in bytes come first, a nibble each, low nibble first, ended by 15. Then
// come the bytes, lowest first.
#define TD_PACKED_FIELDS 16
#define TD_PACKED_END 15

enum td_command_kind {
    TD_KERNEL = 1,
    TD_DRAW,
    TD_TRACE_RAYS,
    TD_AS_BUILD,
    TD_UPLOAD,
    TD_DOWNLOAD,
    TD_COPY,
    TD_FILL,
    TD_MAP,
    TD_BARRIER,
    TD_QUEUE_MARKER,
};

enum td_command_flag {
    TD_HAS_CALL = 1, // it belongs to the thread's latest call at the same depth
    TD_UNTIMED = 2,  // no completion follows
};

// Work given to a device. Its completion may come in any stream, even before it.
struct td_command {
    uint64_t head;
    uint64_t number;
    uint16_t kind, flags;
    uint32_t api;
    uint32_t queue, name, code, unused;
    uint64_t index_or_bytes; // TD_UNLIMITED when unknown
    uint64_t before, after;  // ticks around the call that queued it
    uint64_t global[3], local[3];
};

// Times are nanoseconds on the queue's clock, or zero when unknown.
struct td_completion {
    uint64_t head;
    uint64_t number;
    uint64_t failed;
    uint64_t seen; // ticks when it was known to have ended
    uint64_t queued, submitted, started, ended;
};

// The name of a range follows its beginning, padded with zero bytes.
struct td_marker {
    uint64_t head;
    uint64_t ticks;
};

// A range that may end on another thread than it began on, written when it ends, or with no end when the
// recording or the process does. Its name follows.
struct td_span {
    uint64_t head;
    uint64_t start, end;
    uint64_t tid;
};

#define TD_DEFINITION_TEXTS 6

// The texts follow, back to back.
struct td_definition {
    uint64_t head;
    uint64_t id;
    uint64_t values[4];
    uint32_t lengths[TD_DEFINITION_TEXTS];
};

#endif
