#ifndef TD_OVERWRITE_H
#define TD_OVERWRITE_H

#include <stdbool.h>
#include <stddef.h>

// Copies a value to a place that may be read-only, and leaves its protection as it was.
bool td_overwrite(void *place, const void *value, size_t size);

#endif
