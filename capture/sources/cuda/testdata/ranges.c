// Uses each kind of NVTX range. It needs no GPU.
#include <nvtx3/nvToolsExt.h>
#include <pthread.h>
#include <stdio.h>

static void *end(void *range) {
    nvtxRangeEnd(*(nvtxRangeId_t *)range);
    return NULL;
}

int main(void) {
    printf("push gave %d\n", nvtxRangePushA("outer"));
    nvtxRangePushW(L"wide \u00e9\u4e16\U0001F600");
    nvtxRangePop();

    nvtxDomainHandle_t domain = nvtxDomainCreateA("library");
    nvtxEventAttributes_t event = {.version = NVTX_VERSION,
                                   .size = NVTX_EVENT_ATTRIB_STRUCT_SIZE,
                                   .messageType = NVTX_MESSAGE_TYPE_REGISTERED,
                                   .message.registered = nvtxDomainRegisterStringA(domain, "registered")};
    nvtxDomainRangePushEx(domain, &event);
    nvtxDomainRangePop(domain);
    printf("pop gave %d\n", nvtxRangePop());

    pthread_t thread;
    nvtxRangeId_t range = nvtxRangeStartA("across");
    nvtxMarkA("moment");
    pthread_create(&thread, NULL, end, &range);
    pthread_join(thread, NULL);
    nvtxRangeEnd(range);
    nvtxRangeEnd(12345);
    nvtxRangePop();
}
