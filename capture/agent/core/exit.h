// What keeps exit from waiting for work in flight.
#ifndef TD_EXIT_H
#define TD_EXIT_H

#include "core.h"

#pragma GCC visibility push(hidden)

// Counts the ways in which queued work can reach memory that the program owns, recorded or not. By the time
// of exit that memory may be freed, or be main's stack, so waiting would turn a clean exit into a crash.
extern uint32_t td_loans;

#pragma GCC visibility pop

#endif
