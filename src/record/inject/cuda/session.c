/*
 * Runs CUPTI in a process that uses CUDA. CUPTI keeps records in memory, so a thread fetches them
 * every few moments; a crash then costs only the last ones.
 */
#include "record/gpu_query.h"
#include "record/inject/cuda/activities.h"
#include "record/inject/cuda/finder.h"
#include "record/inject/writer.h"

#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { BUFFER_BYTES = 1 << 20, MOST_BUFFERS = 256, TICK_NS = 100000000 };
enum { FIRST_OF_CUDA_12 = 18, VERSIONS_PER_MAJOR = 10000 };

/* After the recording stops, the GPU has this long to finish what was launched during it. */
enum { GRACE_NS = 1000000000 };

/* clang-format off */
#define FUNCTIONS(X)                                                                            \
    X(cuptiGetVersion) X(cuptiGetResultString) X(cuptiSubscribe) X(cuptiEnableCallback)         \
    X(cuptiGetCallbackName) X(cuptiSetThreadIdType) X(cuptiActivityRegisterTimestampCallback)   \
    X(cuptiActivityRegisterCallbacks) X(cuptiActivityEnable) X(cuptiActivityDisable)            \
    X(cuptiActivityGetNextRecord) X(cuptiActivityGetNumDroppedRecords) X(cuptiActivityFlushAll)
#define DECLARE(name) __typeof__(name) *(name);
#define FIND(name) && (cupti.name = dlsym(library, #name))
static struct { FUNCTIONS(DECLARE) } cupti;
/* clang-format on */

static const struct {
    CUpti_ActivityKind kind;
    const char *what;
} kinds[] = {{CUPTI_ACTIVITY_KIND_CONTEXT, "contexts"},
             {CUPTI_ACTIVITY_KIND_STREAM, "streams"},
             {CUPTI_ACTIVITY_KIND_RUNTIME, "runtime calls"},
             {CUPTI_ACTIVITY_KIND_DRIVER, "driver calls"},
             {CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, "kernels"},
             {CUPTI_ACTIVITY_KIND_MEMCPY, "copies"},
             {CUPTI_ACTIVITY_KIND_MEMCPY2, "copies between GPUs"},
             {CUPTI_ACTIVITY_KIND_MEMSET, "memsets"},
             {CUPTI_ACTIVITY_KIND_SYNCHRONIZATION, "synchronisations"},
             {CUPTI_ACTIVITY_KIND_CUDA_EVENT, "event records"},
             {CUPTI_ACTIVITY_KIND_MEMORY2, "allocations"},
             {CUPTI_ACTIVITY_KIND_OVERHEAD, "overhead"},
             {CUPTI_ACTIVITY_KIND_GRAPH_TRACE, "graphs"}};

static struct {
    struct activity_context activities;
    void *driver;
    int pid;
    pthread_mutex_t lock; /* of flushing */
    bool is_finished, has_gpus;
    _Atomic bool has_context;
    _Atomic int buffers;
    _Atomic int64_t last_launch_ns;
} session = {.lock = PTHREAD_MUTEX_INITIALIZER};

static bool lack(const char *what, const char *why)
{
    char text[512];
    snprintf(text, sizeof text, "CUDA %s: %s", what, why);
    entry_write(&(struct spool_entry){.type = ENTRY_LACK}, sizeof(struct spool_entry), text);
    return false;
}

static bool check(const char *what, CUptiResult result)
{
    const char *name = NULL;
    if (result == CUPTI_SUCCESS)
        return true;
    cupti.cuptiGetResultString(result, &name);
    return lack(what, name ? name : "CUPTI failed");
}

static void write_state(enum cuda_state state, uint64_t count)
{
    struct spool_count fields = {{0, ENTRY_CUDA_STATE, state, now_ns()}, count};
    entry_write(&fields.entry, sizeof fields, NULL);
}

static uint64_t give_time(void)
{
    return now_ns();
}

/** Without a buffer, CUPTI drops records and counts them. */
static void give_buffer(uint8_t **buffer, size_t *size, size_t *most_records)
{
    int saved = errno;
    *buffer = session.buffers < MOST_BUFFERS ? calloc(1, BUFFER_BYTES) : NULL;
    session.buffers += *buffer != NULL;
    *size = *buffer ? BUFFER_BYTES : 0;
    *most_records = 0;
    errno = saved;
}

static void count_dropped(CUcontext context, uint32_t stream)
{
    size_t dropped = 0;
    if (cupti.cuptiActivityGetNumDroppedRecords(context, stream, &dropped) == CUPTI_SUCCESS &&
        dropped && control->start_ns <= now_ns())
        write_state(CUDA_DROPPED, dropped);
}

static void take_buffer(CUcontext context, uint32_t stream, uint8_t *buffer,
                        size_t size __attribute__((unused)), size_t filled)
{
    CUpti_Activity *record = NULL;
    CUptiResult result = CUPTI_ERROR_MAX_LIMIT_REACHED;
    while (filled &&
           (result = cupti.cuptiActivityGetNextRecord(buffer, filled, &record)) == CUPTI_SUCCESS)
        write_activity(&session.activities, record);
    /* After the grace, a forced flush can end a buffer with a record that is of no interest. */
    if (result != CUPTI_ERROR_MAX_LIMIT_REACHED && now_ns() - GRACE_NS < control->stop_ns)
        check("records of one buffer", result);
    count_dropped(context, stream);
    session.buffers -= buffer != NULL;
    free(buffer);
    control->cuda_beat_ns = now_ns();
}

static void on_call(void *unused __attribute__((unused)), CUpti_CallbackDomain domain,
                    CUpti_CallbackId id, const void *data)
{
    if (domain == CUPTI_CB_DOMAIN_RESOURCE) {
        session.has_context = true;
        return;
    }
    bool is_entering = ((const CUpti_CallbackData *)data)->callbackSite == CUPTI_API_ENTER,
         is_driver = domain == CUPTI_CB_DOMAIN_DRIVER_API;
    int64_t time = now_ns();
    if (id == (is_driver ? CUPTI_DRIVER_TRACE_CBID_cuProfilerStart
                         : CUPTI_RUNTIME_TRACE_CBID_cudaProfilerStart_v4000)) {
        if (!is_entering && control->trigger == TRIGGER_CUDA)
            start_recording(control, time);
    } else if (id == (is_driver ? CUPTI_DRIVER_TRACE_CBID_cuProfilerStop
                                : CUPTI_RUNTIME_TRACE_CBID_cudaProfilerStop_v4000)) {
        if (is_entering && control->trigger == TRIGGER_CUDA && control->start_ns != NEVER)
            stop_recording(control, time);
    } else if (is_entering && is_recorded(control, time)) {
        session.last_launch_ns = time;
    }
}

static void write_gpus(void)
{
    struct spool_gpu gpu;
    if (!session.has_context || session.has_gpus || !session.driver)
        return;
    session.has_gpus = true;
    for (int ordinal = 0; query_gpu(session.driver, ordinal, &gpu); ordinal++)
        entry_write(&gpu.entry, sizeof gpu, NULL);
}

/** False once the session is finished. */
static bool flush(bool is_last)
{
    pthread_mutex_lock(&session.lock);
    if (!session.is_finished) {
        int64_t launched = session.last_launch_ns;
        write_gpus();
        CUptiResult result =
            cupti.cuptiActivityFlushAll(is_last ? CUPTI_ACTIVITY_FLAG_FLUSH_FORCED : 0);
        if ((session.is_finished = is_last)) {
            count_dropped(NULL, 0);
            /* Another client can take CUPTI's buffers over, and nothing would tell us. */
            if (check("records at its end", result) &&
                launched > session.activities.last_call_ns + TICK_NS)
                lack("records from some time on", "another profiler in the program took them");
            write_state(CUDA_FINISHED, 0);
            control->cuda_sessions--;
        }
    }
    bool goes_on = !session.is_finished;
    pthread_mutex_unlock(&session.lock);
    return goes_on;
}

static void flush_at_exit(void)
{
    if (getpid() == session.pid)
        flush(true);
}

static void *keep_flushing(void *unused)
{
    prctl(PR_SET_NAME, "nspan-cupti");
    session.activities.own_thread = syscall(SYS_gettid);
    while (now_ns() - GRACE_NS < control->stop_ns) {
        control->cuda_beat_ns = now_ns();
        syscall(SYS_nanosleep, &(struct timespec){0, TICK_NS}, NULL);
        if (session.has_context && !flush(false))
            return unused;
    }
    flush(true);
    for (size_t i = 0; i < sizeof kinds / sizeof *kinds; i++)
        cupti.cuptiActivityDisable(kinds[i].kind);
    return unused;
}

static bool load_cupti(void)
{
    session.driver = dlopen(DRIVER_LIBRARY, RTLD_LAZY | RTLD_NOLOAD);
    void *library = open_cupti(session.driver);
    if (!library)
        return lack("events", "no CUPTI for this program's CUDA was found; install it, or set "
                              "NSPAN_CUPTI to the path of libcupti.so");
    uint32_t *version = &session.activities.cupti_version;
    if (!(true FUNCTIONS(FIND)) || cupti.cuptiGetVersion(version) != CUPTI_SUCCESS ||
        *version < FIRST_OF_CUDA_12 || *version / VERSIONS_PER_MAJOR > NEWEST_CUDA)
        return lack("events", "nspan knows only the CUPTI of CUDA 12 and 13");
    session.activities.get_call_name = cupti.cuptiGetCallbackName;
    return true;
}

static bool subscribe(void)
{
    static const struct {
        CUpti_CallbackDomain domain;
        CUpti_CallbackId id;
    } calls[] = {{CUPTI_CB_DOMAIN_RESOURCE, CUPTI_CBID_RESOURCE_CONTEXT_CREATED},
                 {CUPTI_CB_DOMAIN_DRIVER_API, CUPTI_DRIVER_TRACE_CBID_cuProfilerStart},
                 {CUPTI_CB_DOMAIN_DRIVER_API, CUPTI_DRIVER_TRACE_CBID_cuProfilerStop},
                 {CUPTI_CB_DOMAIN_DRIVER_API, CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel},
                 {CUPTI_CB_DOMAIN_RUNTIME_API, CUPTI_RUNTIME_TRACE_CBID_cudaProfilerStart_v4000},
                 {CUPTI_CB_DOMAIN_RUNTIME_API, CUPTI_RUNTIME_TRACE_CBID_cudaProfilerStop_v4000},
                 {CUPTI_CB_DOMAIN_RUNTIME_API, CUPTI_RUNTIME_TRACE_CBID_cudaLaunchKernel_v7000}};
    CUpti_SubscriberHandle subscriber;
    CUptiResult result = cupti.cuptiSubscribe(&subscriber, on_call, NULL);
    if (result == CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED)
        return lack("events", "another profiler or debugger holds CUPTI");
    if (!check("events, as CUPTI did not start; perhaps the driver is absent or too old", result))
        return false;
    for (size_t i = 0; i < sizeof calls / sizeof *calls; i++)
        if (!check("events",
                   cupti.cuptiEnableCallback(1, subscriber, calls[i].domain, calls[i].id)))
            return false;
    return true;
}

static void start_session(void)
{
    if (!load_cupti() || !subscribe() ||
        !check("events", cupti.cuptiSetThreadIdType(CUPTI_ACTIVITY_THREAD_ID_TYPE_SYSTEM)) ||
        !check("events", cupti.cuptiActivityRegisterTimestampCallback(give_time)) ||
        !check("events", cupti.cuptiActivityRegisterCallbacks(give_buffer, take_buffer)))
        return;
    session.pid = getpid();
    control->cuda_sessions++;
    write_state(CUDA_STARTED, 0);
    for (size_t i = 0; i < sizeof kinds / sizeof *kinds; i++)
        if (kinds[i].kind != CUPTI_ACTIVITY_KIND_GRAPH_TRACE || !control->traces_graph_nodes)
            check(kinds[i].what, cupti.cuptiActivityEnable(kinds[i].kind));
    atexit(flush_at_exit);
    sigset_t all, usual; /* the program's signals are not for this thread */
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &usual);
    pthread_t thread;
    if (pthread_create(&thread, NULL, keep_flushing, NULL) == 0)
        pthread_detach(thread);
    pthread_sigmask(SIG_SETMASK, &usual, NULL);
}

/** The driver calls this from cuInit, for the library in CUDA_INJECTION64_PATH. */
EXPORTED int InitializeInjection(void);

int InitializeInjection(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    int saved = errno;
    writer_start();
    if (control && control->traced & TRACE_CUDA && now_ns() < control->stop_ns)
        pthread_once(&once, start_session);
    errno = saved;
    return 1; /* whatever came of it, the program is to run */
}
