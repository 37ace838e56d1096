// CUPTI calls back one subscriber. The module is that one, and passes on what the program has asked for.
#include "guest.h"

#define DOMAINS 16

static td_mutex lock;
static void *subscriber;
static bool held; // for a recording

static struct {
    bool subscribed;
    nv_on_call *callback;
    void *user;
    bool wants[DOMAINS][TD_CUDA_MOST_FUNCTIONS];
} guest;

static bool is_listed(uint32_t domain, uint32_t id) {
    return domain < DOMAINS && id < TD_CUDA_MOST_FUNCTIONS;
}

// The time that the program's callback takes is left out of the call's.
static void route(void *user, uint32_t domain, uint32_t id, const struct nv_callback *data) {
    nv_on_call *callback = td_load(guest.callback);
    if (!callback || !is_listed(domain, id) || !td_load(guest.wants[domain][id])) {
        td_cuda_on_call(user, domain, id, data);
        return;
    }
    bool is_call = domain == NV_DOMAIN_DRIVER || domain == NV_DOMAIN_RUNTIME;
    if (is_call && td_cuda_interrupted())
        return;
    bool enters = is_call && data->site == NV_API_ENTER;
    if (enters)
        callback(guest.user, domain, id, data);
    td_cuda_on_call(user, domain, id, data);
    if (!enters)
        callback(guest.user, domain, id, data);
}

static int subscribe(void) {
    void *made = NULL;
    int result = subscriber ? 0 : td_cuda.cuptiSubscribe(&made, route, NULL);
    if (made && result == 0)
        subscriber = made;
    return result;
}

static void unsubscribe_if_unused(void) {
    if (!subscriber || held || guest.subscribed)
        return;
    td_cuda.cuptiUnsubscribe(subscriber);
    subscriber = NULL;
}

int td_cuda_subscribe(void **handle) {
    td_lock(&lock);
    int result = subscribe();
    held = result == 0;
    *handle = subscriber;
    td_unlock(&lock);
    return result;
}

void td_cuda_unsubscribe(void) {
    td_lock(&lock);
    held = false;
    unsubscribe_if_unused();
    td_unlock(&lock);
}

void td_cuda_forget_subscription_lock(void) {
    lock = (td_mutex){0};
}

int td_guest_cuptiSubscribe(void **handle, nv_on_call *callback, void *user) {
    if (!handle)
        return NV_BAD_PARAMETER;
    td_lock(&lock);
    int result = guest.subscribed ? NV_HAS_SUBSCRIBER : subscribe();
    if (result == 0) {
        guest.subscribed = true;
        guest.user = user;
        td_store(guest.callback, callback);
        *handle = subscriber;
    }
    td_unlock(&lock);
    return result;
}

int td_guest_cuptiSubscribe_v2(void **handle, nv_on_call *callback, void *user, void *names) {
    (void)names;
    return td_guest_cuptiSubscribe(handle, callback, user);
}

static bool is_guest(void *handle) {
    return guest.subscribed && handle == subscriber;
}

static void want_domain(uint32_t domain, bool on) {
    for (uint32_t id = 0; is_listed(domain, id); id++)
        td_store(guest.wants[domain][id], on);
}

static void want_all(bool on) {
    for (uint32_t domain = 0; domain < DOMAINS; domain++)
        want_domain(domain, on);
}

static void forget_guest(void) {
    guest.subscribed = false;
    td_store(guest.callback, NULL);
    want_all(false);
    unsubscribe_if_unused();
}

int td_guest_cuptiUnsubscribe(void *handle) {
    td_lock(&lock);
    bool known = is_guest(handle);
    if (known)
        forget_guest();
    td_unlock(&lock);
    return known ? 0 : NV_BAD_PARAMETER;
}

int td_cuda_finalize_unless_held(void) {
    td_lock(&lock);
    forget_guest();
    int result = held ? 0 : td_cupti.cuptiFinalize();
    td_unlock(&lock);
    return result;
}

// While the module holds the subscription, what the program switches off stays on, and is not passed to it.
static bool reaches_cupti(uint32_t on) {
    return on || !held;
}

int td_guest_cuptiEnableCallback(uint32_t on, void *handle, uint32_t domain, uint32_t id) {
    td_lock(&lock);
    int result = is_guest(handle) ? 0 : NV_BAD_PARAMETER;
    if (result == 0 && reaches_cupti(on))
        result = td_cuda.cuptiEnableCallback(on, handle, domain, id);
    if (result == 0 && is_listed(domain, id))
        td_store(guest.wants[domain][id], on != 0);
    td_unlock(&lock);
    return result;
}

int td_guest_cuptiEnableDomain(uint32_t on, void *handle, uint32_t domain) {
    td_lock(&lock);
    int result = is_guest(handle) ? 0 : NV_BAD_PARAMETER;
    if (result == 0 && reaches_cupti(on))
        result = td_cupti.cuptiEnableDomain(on, handle, domain);
    if (result == 0)
        want_domain(domain, on);
    td_unlock(&lock);
    return result;
}

int td_guest_cuptiEnableAllDomains(uint32_t on, void *handle) {
    td_lock(&lock);
    int result = is_guest(handle) ? 0 : NV_BAD_PARAMETER;
    if (result == 0 && reaches_cupti(on))
        result = td_cupti.cuptiEnableAllDomains(on, handle);
    if (result == 0)
        want_all(on);
    td_unlock(&lock);
    return result;
}

int td_guest_cuptiGetCallbackState(uint32_t *on, void *handle, uint32_t domain, uint32_t id) {
    int result = td_cupti.cuptiGetCallbackState(on, handle, domain, id);
    if (result == 0 && is_listed(domain, id))
        *on = td_load(guest.wants[domain][id]);
    return result;
}
