// Telling a device from all others in its host, in the same words for every API. trace.Queue has the form.
#ifndef TD_IDENTITY_H
#define TD_IDENTITY_H

#include "core.h"

#pragma GCC visibility push(hidden)

#define TD_DEVICE_ID_MAX 256

// What a driver says of a device. Either text may be empty.
struct td_identity {
    char address[40], uuid[40];
    bool is_part; // of a divided card
};

void td_set_address(struct td_identity *identity, uint32_t domain, uint32_t bus, uint32_t device,
                    uint32_t function);
// Zeros are no UUID.
void td_set_uuid(struct td_identity *identity, const uint8_t bytes[16]);
// Names the device at `place` in its driver's list.
struct td_string *td_device_id(const struct td_identity *list, size_t count, size_t place);

#pragma GCC visibility pop

#endif
