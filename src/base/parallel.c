#include "base/parallel.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/resource.h>

/* By default a stack takes `ulimit -s` of the address space: 8 MiB, and on clusters far more. */
enum { STACK_SIZE = 1 << 20 };

struct shared_loop {
    size_t count;
    parallel_task *task;
    void *context;
    atomic_size_t next;
};

struct worker {
    struct shared_loop *loop;
    unsigned number;
    pthread_t thread;
    size_t failed_index;
    GError *error;
};

static unsigned usable_cores(void)
{
#ifdef CPU_COUNT
    /* Batch schedulers pin a job to a few of the node's cores. */
    cpu_set_t set;
    if (sched_getaffinity(0, sizeof set, &set) == 0)
        return CPU_COUNT(&set);
#endif
    return g_get_num_processors();
}

/** A worker's stack and buffers take a few MiB; most of `ulimit -v` must stay for the events. */
static long affordable_workers(void)
{
    enum { ROOM_FOR_A_WORKER = 64 << 20 };
    struct rlimit limit;
    return getrlimit(RLIMIT_AS, &limit) == 0
               ? (long)CLAMP(limit.rlim_cur / ROOM_FOR_A_WORKER, 1, MAX_WORKERS)
               : MAX_WORKERS;
}

unsigned parallel_workers(void)
{
    static atomic_uint workers;
    if (!workers) {
        const char *setting = g_getenv("NSPAN_THREADS");
        long wanted = setting ? strtol(setting, NULL, 10) : (long)usable_cores();
        workers = CLAMP(wanted, 1, affordable_workers());
    }
    return workers;
}

static void *work(void *argument)
{
    struct worker *worker = argument;
    struct shared_loop *loop = worker->loop;
    for (size_t index; (index = atomic_fetch_add(&loop->next, 1)) < loop->count;) {
        if (!loop->task(loop->context, worker->number, index, &worker->error)) {
            worker->failed_index = index;
            loop->next = loop->count;
        }
    }
    return NULL;
}

bool parallel_for(size_t count, parallel_task *task, void *context, GError **error)
{
    struct shared_loop loop = {count, task, context, 0};
    struct worker workers[MAX_WORKERS];
    for (unsigned i = 0; i < MAX_WORKERS; i++)
        workers[i] = (struct worker){.loop = &loop, .number = i, .failed_index = SIZE_MAX};

    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_SIZE);
    /* A thread that cannot be created only costs speed. */
    unsigned started = 1;
    while (started < MIN(parallel_workers(), count) &&
           pthread_create(&workers[started].thread, &attributes, work, &workers[started]) == 0)
        started++;
    pthread_attr_destroy(&attributes);
    work(&workers[0]);

    struct worker *first = &workers[0];
    for (unsigned i = 1; i < started; i++) {
        pthread_join(workers[i].thread, NULL);
        if (workers[i].failed_index < first->failed_index)
            first = &workers[i];
    }
    if (first->error && error && !*error)
        *error = g_steal_pointer(&first->error);
    for (unsigned i = 0; i < started; i++)
        g_clear_error(&workers[i].error);
    return first->failed_index == SIZE_MAX;
}
