/* Uses NVIDIA's own NVTX headers, against which nspan's idea of that interface is thus checked. */
#include "scenario.h"

#include <errno.h>
#include <nvtx3/nvToolsExt.h>
#include <pthread.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define EVENT(...) \
    (&(nvtxEventAttributes_t){NVTX_VERSION, NVTX_EVENT_ATTRIB_STRUCT_SIZE, __VA_ARGS__})
#define TEXT(text) .messageType = NVTX_MESSAGE_TYPE_ASCII, .message.ascii = (text)
#define REGISTERED(text) .messageType = NVTX_MESSAGE_TYPE_REGISTERED, .message.registered = (text)
#define PAYLOAD(type, field, value) \
    nvtxMarkEx(                     \
        EVENT(TEXT(#type), .payloadType = NVTX_PAYLOAD_TYPE_##type, .payload.field = (value)))

static void *end_range(void *range)
{
    nvtxNameOsThreadA(syscall(SYS_gettid), "the thread that ends ranges");
    nvtxRangeEnd(*(nvtxRangeId_t *)range);
    return NULL;
}

static void everything(long count __attribute__((unused)))
{
    nvtxDomainHandle_t domain = nvtxDomainCreateA("library");
    nvtxStringHandle_t name = nvtxDomainRegisterStringW(domain, L"registered");
    nvtxNameCategoryA(7, "seven");
    print_time("before");
    errno = EDOM;
    CHECK(nvtxRangePushA("outer") == 0 && errno == EDOM);
    print_time("inside");
    CHECK(nvtxDomainRangePushEx(domain, EVENT(REGISTERED(name))) == 0);
    CHECK(nvtxRangePushW(L"wide \u00e9\u4e2d\U0001f600") == 1);
    CHECK(nvtxRangePop() == 1);
    CHECK(nvtxRangePop() == 0);
    print_time("after");
    CHECK(nvtxDomainRangePop(nvtxDomainCreateW(L"library")) == 0);
    CHECK(nvtxRangePop() < 0);

    pthread_t thread;
    nvtxRangeId_t range = nvtxRangeStartEx(
        EVENT(.category = 7, .colorType = NVTX_COLOR_ARGB, .color = 0xff00ff00, TEXT("handed")));
    CHECK(!pthread_create(&thread, NULL, end_range, &range) && !pthread_join(thread, NULL));
    nvtxMarkA("not \xff UTF-8");
    PAYLOAD(UNSIGNED_INT64, ullValue, 1ULL << 40);
    PAYLOAD(INT64, llValue, -5);
    PAYLOAD(DOUBLE, dValue, 0.25);
    PAYLOAD(UNSIGNED_INT32, uiValue, 4000000000);
    PAYLOAD(INT32, iValue, -6);
    PAYLOAD(FLOAT, fValue, 1.5F);
}

static void *push_many(void *count)
{
    for (long i = 0; i < *(long *)count; i++) {
        nvtxRangePushA("step");
        nvtxRangePop();
    }
    return NULL;
}

/** Two threads and a child push that many ranges each, at once. */
static void many(long count)
{
    nvtxRangePushA("all");
    pthread_t thread;
    int child = fork();
    CHECK(!child || pthread_create(&thread, NULL, push_many, &count) == 0);
    push_many(&count);
    if (child)
        CHECK(pthread_join(thread, NULL) == 0 && wait(NULL) == child);
    nvtxRangePop();
}

static void killed(long count)
{
    push_many(&count);
    nvtxRangePushA("last");
    raise(SIGKILL);
}

static void phases(long is_registered)
{
    nvtxStringHandle_t name = nvtxDomainRegisterStringA(NULL, "wanted");
    nvtxRangePushA("around");
    for (int i = 0; i < 2; i++) {
        nvtxMarkA("outside");
        nvtxRangeId_t range = is_registered ? nvtxRangeStartEx(EVENT(REGISTERED(name)))
                                            : (nvtxRangeId_t)nvtxRangePushA("wanted");
        push_many(&(long){2});
        if (is_registered)
            nvtxRangeEnd(range);
        else
            nvtxRangePop();
    }
    nvtxRangePop();
}

/** For a while it can open no file, and so no new buffer. */
static void starved(long count)
{
    struct rlimit usual;
    getrlimit(RLIMIT_NOFILE, &usual);
    nvtxRangePushA("ends unseen");
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){0, usual.rlim_max});
    push_many(&count);
    nvtxRangePop();
    nvtxRangePushA("starts unseen");
    setrlimit(RLIMIT_NOFILE, &usual);
    push_many(&(long){1});
    nvtxRangePop();
}

static void timed(long count)
{
    int64_t start = clock_ns(CLOCK_MONOTONIC), end = start;
    push_many(&count);
    int64_t middle = clock_ns(CLOCK_MONOTONIC);
    for (long i = 0; i < count; i++)
        end = clock_ns(CLOCK_MONOTONIC);
    printf("ranges %lld\nclocks %lld\n", (long long)(middle - start), (long long)(end - middle));
}

int main(int count __attribute__((unused)), char **words)
{
    static const struct scenario scenarios[] = {{"everything", everything},
                                                {"many", many},
                                                {"killed", killed},
                                                {"phases", phases},
                                                {"starved", starved},
                                                {"timed", timed},
                                                {0}};
    return run_scenario(scenarios, words);
}
