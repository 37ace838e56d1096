#include "identity.h"

#include <stdio.h>

void td_set_address(struct td_identity *identity, uint32_t domain, uint32_t bus, uint32_t device,
                    uint32_t function) {
    snprintf(identity->address, sizeof identity->address, "%04x:%02x:%02x.%x", domain, bus, device, function);
}

void td_set_uuid(struct td_identity *identity, const uint8_t bytes[16]) {
    static const uint8_t none[16];
    if (memcmp(bytes, none, sizeof none) == 0)
        return;
    char *at = identity->uuid;
    for (size_t i = 0; i < sizeof none; i++) {
        bool begins_group = i == 4 || i == 6 || i == 8 || i == 10;
        at += sprintf(at, begins_group ? "-%02x" : "%02x", bytes[i]);
    }
}

// Some drivers make a UUID of the model's name, and some list each tile of a card at the card's address.
struct td_string *td_device_id(const struct td_identity *list, size_t count, size_t place) {
    const struct td_identity *own = &list[place];
    bool shares_address = own->is_part;
    bool has_own_uuid = own->uuid[0];
    for (size_t i = 0; i < count; i++) {
        shares_address |= i != place && strcmp(list[i].address, own->address) == 0;
        has_own_uuid &= i == place || strcmp(list[i].uuid, own->uuid) != 0;
    }
    if (own->address[0] && !shares_address)
        return td_intern(own->address);
    char id[TD_DEVICE_ID_MAX];
    const char *slash = own->address[0] ? "/" : "";
    if (has_own_uuid)
        snprintf(id, sizeof id, "%s%s%s", own->address, slash, own->uuid);
    else
        snprintf(id, sizeof id, "%s%s#%u", own->address, slash, (unsigned)place);
    return td_intern(id);
}
