/*
 * CUPTI's later record types only add fields at the end. These are the types of CUDA 12.0, so they
 * suit whichever version is loaded.
 */
#include "record/inject/cuda/activities.h"

#include "record/inject/writer.h"

#include <stdio.h>

enum { REMEMBERED_NAMES = 4096, FIRST_WITH_BATCHES = 26 };

#define NONE INT64_MIN
#define OF_STREAM(record)                                         \
    .context = (record)->contextId, .stream = (record)->streamId, \
    .correlation = (record)->correlationId
#define OF_WORK(record)                                                             \
    (int64_t)(record)->start, (int64_t)(record)->end, .device = (record)->deviceId, \
                                                      OF_STREAM(record)

/** Writes a name only now and then. */
static uint64_t name_hash(const char *name)
{
    static _Atomic uint64_t written[REMEMBERED_NAMES];
    uint64_t hash = text_hash(name);
    if (atomic_exchange(&written[hash % REMEMBERED_NAMES], hash) != hash)
        write_text(name);
    return hash;
}

/** Leaves out what ended before the recording, and what CUPTI has no time for. */
static void write_cuda(enum cuda_sort sort, struct spool_cuda *event, const char *name)
{
    if (sort < CUDA_MEMORY && (!event->start_ns || event->end_ns < control->start_ns))
        return;
    event->entry = (struct spool_entry){0, ENTRY_CUDA, sort, now_ns()};
    event->name = name ? name_hash(name) : 0;
    entry_write(&event->entry, cuda_entry_size(sort), NULL);
}

static void write_call(struct activity_context *context, const CUpti_ActivityAPI *call)
{
    bool is_driver = call->kind == CUPTI_ACTIVITY_KIND_DRIVER;
    if (call->threadId == context->own_thread)
        return;
    if ((int64_t)call->end > context->last_call_ns)
        context->last_call_ns = (int64_t)call->end;
    const char *name;
    char numbered[32];
    if (context->get_call_name(is_driver ? CUPTI_CB_DOMAIN_DRIVER_API : CUPTI_CB_DOMAIN_RUNTIME_API,
                               call->cbid, &name) != CUPTI_SUCCESS) {
        snprintf(numbered, sizeof numbered, "[CUDA call %u]", call->cbid);
        name = numbered;
    }
    write_cuda(is_driver ? CUDA_DRIVER_CALL : CUDA_RUNTIME_CALL,
               &(struct spool_cuda){.start_ns = (int64_t)call->start,
                                    (int64_t)call->end,
                                    .correlation = call->correlationId,
                                    .more = {call->threadId, call->returnValue}},
               name);
}

static int64_t node_of(uint64_t id)
{
    return id ? (int64_t)id : NONE;
}

/** CUPTI counts from "unknown", which the export puts last. */
static int64_t memory_kind(unsigned kind)
{
    return kind && kind <= CUPTI_ACTIVITY_MEMORY_KIND_MANAGED_STATIC
               ? kind - 1
               : CUPTI_ACTIVITY_MEMORY_KIND_MANAGED_STATIC;
}

static void write_kernel(const CUpti_ActivityKernel9 *kernel)
{
    write_cuda(CUDA_KERNEL,
               &(struct spool_cuda){
                   .start_ns = OF_WORK(kernel),
                   .more = {kernel->registersPerThread, kernel->gridX, kernel->gridY, kernel->gridZ,
                            kernel->blockX, kernel->blockY, kernel->blockZ,
                            kernel->staticSharedMemory, kernel->dynamicSharedMemory,
                            kernel->localMemoryPerThread, kernel->localMemoryTotal, kernel->gridId,
                            kernel->sharedMemoryExecuted, node_of(kernel->graphNodeId)}},
               kernel->name ? kernel->name : "[unnamed kernel]");
}

static void write_copy(const struct activity_context *context, const CUpti_ActivityMemcpy5 *copy)
{
    int64_t count = context->cupti_version >= FIRST_WITH_BATCHES ? NONE : 1;
#if CUPTI_API_VERSION >= 26
    if (count == NONE)
        count = (int64_t)((const CUpti_ActivityMemcpy6 *)copy)->copyCount ?: 1;
#endif
    write_cuda(CUDA_COPY,
               &(struct spool_cuda){.start_ns = OF_WORK(copy),
                                    .more = {(int64_t)copy->bytes, copy->copyKind,
                                             memory_kind(copy->srcKind), memory_kind(copy->dstKind),
                                             node_of(copy->graphNodeId), count, NONE, NONE}},
               NULL);
}

static void write_peer_copy(const CUpti_ActivityMemcpyPtoP4 *copy)
{
    write_cuda(CUDA_COPY,
               &(struct spool_cuda){.start_ns = OF_WORK(copy),
                                    .more = {(int64_t)copy->bytes, copy->copyKind,
                                             memory_kind(copy->srcKind), memory_kind(copy->dstKind),
                                             node_of(copy->graphNodeId), 1, copy->srcDeviceId,
                                             copy->dstDeviceId}},
               NULL);
}

static void write_memset(const CUpti_ActivityMemset4 *set)
{
    write_cuda(
        CUDA_MEMSET,
        &(struct spool_cuda){.start_ns = OF_WORK(set),
                             .more = {set->value, (int64_t)set->bytes, memory_kind(set->memoryKind),
                                      node_of(set->graphNodeId)}},
        NULL);
}

static void write_sync(const CUpti_ActivitySynchronization *sync)
{
    write_cuda(CUDA_SYNC,
               &(struct spool_cuda){.start_ns = (int64_t)sync->start,
                                    (int64_t)sync->end,
                                    OF_STREAM(sync),
                                    .more = {sync->type, sync->cudaEventId}},
               NULL);
}

static void write_memory(const CUpti_ActivityMemory3 *memory)
{
    bool is_release = memory->memoryOperationType == CUPTI_ACTIVITY_MEMORY_OPERATION_TYPE_RELEASE;
    write_cuda(CUDA_MEMORY,
               &(struct spool_cuda){.start_ns = (int64_t)memory->timestamp,
                                    (int64_t)memory->timestamp,
                                    .device = memory->deviceId,
                                    OF_STREAM(memory),
                                    .more = {(int64_t)memory->address, (int64_t)memory->PC,
                                             (int64_t)memory->bytes,
                                             memory_kind(memory->memoryKind), is_release}},
               memory->name);
}

/** The names tell nspan's reports whether the time is the program's or the profiler's. */
static const char *overhead_name(uint32_t kind)
{
    static const char *const names[] = {"Unknown",
                                        "CUPTI buffer flush",
                                        "CUPTI instrumentation",
                                        "CUPTI resources",
                                        "Runtime Triggered Module Loading",
                                        "Lazy Function Loading",
                                        "Command Buffer Full",
                                        "CUPTI buffer request",
                                        "CUPTI unified memory set-up"};
    if (kind == CUPTI_ACTIVITY_OVERHEAD_DRIVER_COMPILER)
        return "JIT Compilation";
    return names[kind >> 16 < sizeof names / sizeof *names ? kind >> 16 : 0];
}

static void write_overhead(const CUpti_ActivityOverhead *overhead)
{
    bool has_thread = overhead->objectKind == CUPTI_ACTIVITY_OBJECT_THREAD;
    write_cuda(CUDA_OVERHEAD,
               &(struct spool_cuda){.start_ns = (int64_t)overhead->start,
                                    (int64_t)overhead->end,
                                    .more = {has_thread ? overhead->objectId.pt.threadId : 0}},
               overhead_name(overhead->overheadKind));
}

static void write_small(const CUpti_Activity *record)
{
    const CUpti_ActivityGraphTrace *graph = (const void *)record;
    const CUpti_ActivityCudaEvent *event = (const void *)record;
    const CUpti_ActivityStream *stream = (const void *)record;
    const CUpti_ActivityContext *context = (const void *)record;
    if (record->kind == CUPTI_ACTIVITY_KIND_GRAPH_TRACE)
        write_cuda(CUDA_GRAPH,
                   &(struct spool_cuda){.start_ns = OF_WORK(graph), .more = {graph->graphId}},
                   NULL);
    else if (record->kind == CUPTI_ACTIVITY_KIND_CUDA_EVENT && control->start_ns <= now_ns())
        write_cuda(CUDA_EVENT, &(struct spool_cuda){OF_STREAM(event), .more = {event->eventId}},
                   NULL);
    else if (record->kind == CUPTI_ACTIVITY_KIND_STREAM)
        write_cuda(CUDA_STREAM,
                   &(struct spool_cuda){OF_STREAM(stream),
                                        .more = {(int32_t)stream->priority, stream->flag}},
                   NULL);
    else if (record->kind == CUPTI_ACTIVITY_KIND_CONTEXT)
        write_cuda(CUDA_CONTEXT,
                   &(struct spool_cuda){.device = context->deviceId,
                                        .context = context->contextId,
                                        .stream = context->nullStreamId},
                   NULL);
}

void write_activity(struct activity_context *context, const CUpti_Activity *record)
{
    const void *fields = record;
    switch (record->kind) {
    case CUPTI_ACTIVITY_KIND_RUNTIME:
    case CUPTI_ACTIVITY_KIND_DRIVER:
        return write_call(context, fields);
    case CUPTI_ACTIVITY_KIND_KERNEL:
    case CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL:
        return write_kernel(fields);
    case CUPTI_ACTIVITY_KIND_MEMCPY:
        return write_copy(context, fields);
    case CUPTI_ACTIVITY_KIND_MEMCPY2:
        return write_peer_copy(fields);
    case CUPTI_ACTIVITY_KIND_MEMSET:
        return write_memset(fields);
    case CUPTI_ACTIVITY_KIND_SYNCHRONIZATION:
        return write_sync(fields);
    case CUPTI_ACTIVITY_KIND_MEMORY2:
        return write_memory(fields);
    case CUPTI_ACTIVITY_KIND_OVERHEAD:
        return write_overhead(fields);
    default:
        return write_small(record);
    }
}
