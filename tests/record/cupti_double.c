/* A test double of CUPTI's activity interface, compiled against its real headers. */
#include "cupti_double.h"

#include "scenario.h"

#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

#define UNUSED __attribute__((unused))

enum { SLOT = 512, SLOTS = 4096, IDS = 1024 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static char queue[SLOTS][SLOT];
static _Atomic size_t queued, dropped;
static _Atomic char kinds[IDS], callbacks[CUPTI_CB_DOMAIN_SIZE][IDS];
static CUpti_CallbackFunc subscriber;
static CUpti_TimestampCallbackFunc client_time;
static CUpti_ActivityThreadIdType thread_type;
static CUpti_BuffersCallbackRequestFunc request;
static CUpti_BuffersCallbackCompleteFunc complete;

void double_add(const void *record, size_t size)
{
    pthread_mutex_lock(&lock);
    CHECK(size <= SLOT && queued < SLOTS);
    if (kinds[((const CUpti_Activity *)record)->kind])
        memcpy(queue[queued++], record, size);
    pthread_mutex_unlock(&lock);
}

void double_call(CUpti_CallbackDomain domain, CUpti_CallbackId id)
{
    for (int site = CUPTI_API_ENTER; site <= CUPTI_API_EXIT && callbacks[domain][id]; site++)
        subscriber(NULL, domain, id, &(CUpti_CallbackData){.callbackSite = site});
}

uint64_t double_time(void)
{
    return client_time ? client_time() : (uint64_t)clock_ns(CLOCK_REALTIME);
}

uint32_t double_thread(void)
{
    return thread_type == CUPTI_ACTIVITY_THREAD_ID_TYPE_SYSTEM ? (uint32_t)syscall(SYS_gettid)
                                                               : (uint32_t)pthread_self();
}

void double_drop(size_t count)
{
    dropped += count;
}

void double_await_flush(void)
{
    while (queued)
        usleep(1000);
}

CUptiResult cuptiGetVersion(uint32_t *version)
{
    *version = CUPTI_API_VERSION;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiGetResultString(CUptiResult result UNUSED, const char **text)
{
    *text = "CUPTI_ERROR_OF_THE_DOUBLE";
    return CUPTI_SUCCESS;
}

CUptiResult cuptiSubscribe(CUpti_SubscriberHandle *handle, CUpti_CallbackFunc callback,
                           void *data UNUSED)
{
    if (subscriber)
        return CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED;
    subscriber = callback;
    *handle = NULL;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiEnableCallback(uint32_t enable, CUpti_SubscriberHandle handle UNUSED,
                                CUpti_CallbackDomain domain, CUpti_CallbackId id)
{
    callbacks[domain][id] = (char)enable;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiGetCallbackName(CUpti_CallbackDomain domain, uint32_t id, const char **name)
{
    if (domain == CUPTI_CB_DOMAIN_DRIVER_API)
        *name = "cuLaunchKernel";
    else if (id == CUPTI_RUNTIME_TRACE_CBID_cudaLaunchKernel_v7000)
        *name = "cudaLaunchKernel_v7000";
    else if (id == CUPTI_RUNTIME_TRACE_CBID_cudaDeviceSynchronize_v3020)
        *name = "cudaDeviceSynchronize_v3020";
    else
        return CUPTI_ERROR_INVALID_PARAMETER;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiSetThreadIdType(CUpti_ActivityThreadIdType type)
{
    thread_type = type;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityRegisterTimestampCallback(CUpti_TimestampCallbackFunc function)
{
    CHECK(!kinds[CUPTI_ACTIVITY_KIND_RUNTIME]);
    client_time = function;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityRegisterCallbacks(CUpti_BuffersCallbackRequestFunc requested,
                                           CUpti_BuffersCallbackCompleteFunc completed)
{
    pthread_mutex_lock(&lock);
    request = requested;
    complete = completed;
    pthread_mutex_unlock(&lock);
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityEnable(CUpti_ActivityKind kind)
{
    kinds[kind] = 1;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityDisable(CUpti_ActivityKind kind)
{
    kinds[kind] = 0;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityGetNextRecord(uint8_t *buffer, size_t size, CUpti_Activity **record)
{
    uint8_t *next = *record ? (uint8_t *)*record + SLOT : buffer;
    *record = (CUpti_Activity *)next;
    return next < buffer + size ? CUPTI_SUCCESS : CUPTI_ERROR_MAX_LIMIT_REACHED;
}

CUptiResult cuptiActivityGetNumDroppedRecords(CUcontext context UNUSED, uint32_t stream UNUSED,
                                              size_t *count)
{
    *count = dropped;
    dropped -= *count;
    return CUPTI_SUCCESS;
}

/** The newest come first, as CUPTI promises no order. */
CUptiResult cuptiActivityFlushAll(uint32_t flags UNUSED)
{
    pthread_mutex_lock(&lock);
    for (size_t left = request ? queued : 0; left;) {
        uint8_t *buffer;
        size_t size, most, filled = 0;
        request(&buffer, &size, &most);
        CHECK(buffer && (uintptr_t)buffer % 8 == 0);
        for (; left && filled + SLOT <= size; filled += SLOT)
            memcpy(buffer + filled, queue[--left], SLOT);
        complete(NULL, 0, buffer, size, filled);
    }
    queued = 0;
    pthread_mutex_unlock(&lock);
    return CUPTI_SUCCESS;
}
