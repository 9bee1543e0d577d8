/* Plays a CUDA program to the doubles of the driver and of CUPTI, in the newest record types. */
#include "cupti_double.h"
#include "scenario.h"

#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#if CUPTI_API_VERSION < 130000
#define CUpti_ActivityKernel10 CUpti_ActivityKernel9
#define CUpti_ActivityMemcpy6 CUpti_ActivityMemcpy5
#define CUpti_ActivityMemory4 CUpti_ActivityMemory3
#define CUpti_ActivitySynchronization2 CUpti_ActivitySynchronization
#define CUpti_ActivityCudaEvent2 CUpti_ActivityCudaEvent
#define CUpti_ActivityGraphTrace2 CUpti_ActivityGraphTrace
#define CUpti_ActivityContext3 CUpti_ActivityContext
#define CUpti_ActivityOverhead3 CUpti_ActivityOverhead
#endif

#define ADD(type, name, ...)                                                             \
    double_add(&(CUpti_Activity##type){.kind = CUPTI_ACTIVITY_KIND_##name, __VA_ARGS__}, \
               sizeof(CUpti_Activity##type))
#define PLACE .contextId = 3, .streamId = 7, .correlationId = correlation
#define WORK(from, to) .start = (from), .end = (to), .deviceId = 1, PLACE
#define CALL(name, id, from)                                                                   \
    ADD(API, name, .cbid = (id), .start = (from), .end = double_time(), .processId = getpid(), \
        .threadId = double_thread(), .correlationId = correlation)

enum { LAUNCH = CUPTI_RUNTIME_TRACE_CBID_cudaLaunchKernel_v7000, KERNEL_NS = 2000000 };

static uint32_t correlation;

static void start(void)
{
    CHECK(cuInit(0) == CUDA_SUCCESS);
    double_call(CUPTI_CB_DOMAIN_RESOURCE, CUPTI_CBID_RESOURCE_CONTEXT_CREATED);
    ADD(Context3, CONTEXT, .contextId = 3, .deviceId = 1, .nullStreamId = 7);
    ADD(Stream, STREAM, PLACE, .priority = -1, .flag = CUPTI_ACTIVITY_STREAM_CREATE_FLAG_NULL);
}

/** Returns the kernel's end. */
static uint64_t launch(void)
{
    uint64_t called = double_time();
    correlation++;
    double_call(CUPTI_CB_DOMAIN_RUNTIME_API, LAUNCH);
    CALL(DRIVER, CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel, called);
    CALL(RUNTIME, LAUNCH, called);
    uint64_t begun = double_time() + 5000;
    ADD(Kernel10, CONCURRENT_KERNEL, WORK(begun, begun + KERNEL_NS),
        .name = "_ZN2nn5scaleIfEEvPT_i", .registersPerThread = 32, .gridX = 10, .gridY = 11,
        .gridZ = 12, .blockX = 13, .blockY = 14, .blockZ = 15, .staticSharedMemory = 16,
        .dynamicSharedMemory = 17);
    return begun + KERNEL_NS;
}

static void synchronise(uint64_t until)
{
    uint64_t called = double_time();
    correlation++;
    while (double_time() < until)
        ;
    ADD(Synchronization2, SYNCHRONIZATION, .start = called, .end = double_time(), PLACE,
        .type = CUPTI_ACTIVITY_SYNCHRONIZATION_TYPE_CONTEXT_SYNCHRONIZE, .cudaEventId = 9);
    CALL(RUNTIME, CUPTI_RUNTIME_TRACE_CBID_cudaDeviceSynchronize_v3020, called);
}

static void steps(long count)
{
    start();
    for (long i = 0; i < count; i++) {
        print_time("before");
        synchronise(launch());
        print_time("after");
    }
    fflush(stdout);
    if (fork() == 0)
        exit(0); /* a child must not deliver its parent's records again */
    wait(NULL);
}

static void kinds(long count __attribute__((unused)))
{
    start();
    uint64_t now = double_time();
    correlation++;
    CALL(DRIVER, CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel, now);
    ADD(Memcpy6, MEMCPY, WORK(now, now + 10), .bytes = 4096,
        .copyKind = CUPTI_ACTIVITY_MEMCPY_KIND_HTOD, .srcKind = CUPTI_ACTIVITY_MEMORY_KIND_PAGEABLE,
        .dstKind = CUPTI_ACTIVITY_MEMORY_KIND_DEVICE);
    ADD(MemcpyPtoP4, MEMCPY2, WORK(now, now + 20), .bytes = 512, .dstDeviceId = 5,
        .copyKind = CUPTI_ACTIVITY_MEMCPY_KIND_PTOP, .srcKind = CUPTI_ACTIVITY_MEMORY_KIND_DEVICE);
    ADD(Memset4, MEMSET, WORK(now, now + 30), .bytes = 64, .value = 255,
        .memoryKind = CUPTI_ACTIVITY_MEMORY_KIND_MANAGED);
    ADD(GraphTrace2, GRAPH_TRACE, WORK(now, now + 40), .graphId = 6);
    ADD(CudaEvent2, CUDA_EVENT, PLACE, .eventId = 9);
    ADD(Memory4, MEMORY2, PLACE, .timestamp = now, .deviceId = 1, .address = 0x7000, .bytes = 99,
        .memoryKind = CUPTI_ACTIVITY_MEMORY_KIND_PINNED,
        .memoryOperationType = CUPTI_ACTIVITY_MEMORY_OPERATION_TYPE_RELEASE);
    ADD(Overhead3, OVERHEAD, .overheadKind = CUPTI_ACTIVITY_OVERHEAD_DRIVER_COMPILER, .start = now,
        .end = now + 50, .objectKind = CUPTI_ACTIVITY_OBJECT_THREAD,
        .objectId.pt = {getpid(), double_thread()});
    correlation++;
    CALL(RUNTIME, 999, now);
    synchronise(now + 100);
}

static void loses(long count)
{
    start();
    synchronise(launch());
    double_drop(count);
    uint64_t now = clock_ns(CLOCK_REALTIME);
    ADD(Kernel10, CONCURRENT_KERNEL, WORK(now, now + 1), .name = "misdated");
    ADD(Kernel10, CONCURRENT_KERNEL, WORK(0, 0), .name = "unfinished");
}

static void killed(long count __attribute__((unused)))
{
    start();
    synchronise(launch());
    double_await_flush();
    raise(SIGKILL);
}

static void allocate(uint64_t address, uint64_t bytes)
{
    ADD(Memory4, MEMORY2, PLACE, .timestamp = double_time(), .address = address, .bytes = bytes,
        .memoryKind = CUPTI_ACTIVITY_MEMORY_KIND_DEVICE,
        .memoryOperationType = CUPTI_ACTIVITY_MEMORY_OPERATION_TYPE_ALLOCATION);
}

/** The second kernel is still running at the stop. With `goes_on`, it waits for a line. */
static void profiles(long goes_on)
{
    start();
    allocate(0x1000, 700);
    synchronise(launch());
    double_call(CUPTI_CB_DOMAIN_DRIVER_API, CUPTI_DRIVER_TRACE_CBID_cuProfilerStart);
    uint64_t end = launch();
    allocate(0x2000, 40);
    double_call(CUPTI_CB_DOMAIN_DRIVER_API, CUPTI_DRIVER_TRACE_CBID_cuProfilerStop);
    synchronise(end);
    synchronise(launch());
    if (goes_on)
        getchar();
}

static void ignore_call(void *data __attribute__((unused)),
                        CUpti_CallbackDomain domain __attribute__((unused)),
                        CUpti_CallbackId id __attribute__((unused)),
                        const void *details __attribute__((unused)))
{
}

/** Another profiler comes first, or takes the buffers later. */
static void rivalled(long is_later)
{
    if (!is_later)
        cuptiSubscribe(&(CUpti_SubscriberHandle){0}, ignore_call, NULL);
    start();
    cuptiActivityRegisterCallbacks(NULL, NULL);
    synchronise(launch());
}

int main(int count __attribute__((unused)), char **words)
{
    static const struct scenario scenarios[] = {{"steps", steps},
                                                {"kinds", kinds},
                                                {"loses", loses},
                                                {"killed", killed},
                                                {"profiles", profiles},
                                                {"rivalled", rivalled},
                                                {0}};
    return run_scenario(scenarios, words);
}
