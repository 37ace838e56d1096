// What agents and the recorder must do alike on Windows.
#ifndef TD_WIRE_WINDOWS_H
#define TD_WIRE_WINDOWS_H

#include <stdint.h>
#include <windows.h>

// With a pid after it, the event that wakes that process's agent.
#define TD_WAKE_EVENT "Global\\tracedeck-wake-"
// An agent locks this byte of a file while its image lives. It is past the end, since locks forbid reading.
#define TD_LOCKED_BYTE 0x40000000
// The recorder compiles the kernel filter into this file of the recording, as struct td_step.
#define TD_PATTERN_FILE "pattern"

enum td_step_kind { TD_STEP_BYTE, TD_STEP_FORK, TD_STEP_AT_START, TD_STEP_AT_END, TD_STEP_MATCH };

// A state of the filter's automaton. The first is its start.
struct td_step {
    uint32_t kind, next, other; // `other` is a fork's second way
    uint8_t bytes[32];          // a bit for each byte that leads on
};

// The performance counter in nanoseconds. Every process reads the same one.
static inline uint64_t td_performance_ns(void) {
    LARGE_INTEGER count, rate;
    QueryPerformanceCounter(&count);
    QueryPerformanceFrequency(&rate);
    return count.QuadPart / rate.QuadPart * 1000000000 +
           count.QuadPart % rate.QuadPart * 1000000000 / rate.QuadPart;
}

#endif
