// The guest is a profiler in the program itself, such as torch.profiler. It comes first. Its calls of these
// functions reach the module, as td_guest_NAME: subscription.c shares the callbacks with it, and guest.c
// lends it the activity records, of which CUPTI has one set.
#ifndef TD_CUDA_GUEST_H
#define TD_CUDA_GUEST_H

#include "module.h"

#pragma GCC visibility push(hidden)

#define TD_GUEST_DECLARE(name, parameters) int td_guest_##name parameters;
NV_HOOKED_FUNCTIONS(TD_GUEST_DECLARE)

// CUPTI's own functions. One that it lacks is null, and then the program cannot call it either.
extern struct td_cupti { NV_HOOKED_FUNCTIONS(TD_CUDA_DECLARE) } td_cupti;

// Ends the guest's subscription, and CUPTI too if no recording needs it.
int td_cuda_finalize_unless_held(void);

#pragma GCC visibility pop

#endif
