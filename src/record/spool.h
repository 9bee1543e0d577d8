/*
 * The spool: a private folder through which a program's events reach nspan. It holds one control
 * file, which every process maps, and chunks, each a file that one thread fills. Both sides are of
 * one build, so this is no stored format. Times are nanoseconds of CLOCK_MONOTONIC.
 */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define SPOOL_VARIABLE "NSPAN_SPOOL"
#define SPOOL_CONTROL "control"
#define NEVER INT64_MAX

enum {
    SPOOL_MAGIC = 0x6e737001, /* changes with any layout here */
    LARGEST_CHUNK = 1 << 20,
    LONGEST_TEXT = 65000,
    STACK_COPY_BYTES = 16 << 10,
    SPARED_DISK_BYTES = 16 << 20,
};

enum traced {
    TRACE_NVTX = 1,
    TRACE_OS_CALLS = 2,
    TRACE_SCHEDULING = 4,
    TRACE_OUTPUT = 8,
    TRACE_CUDA = 16,
    TRACED_BY_LIBRARY = TRACE_NVTX | TRACE_OS_CALLS,
};

enum trigger { TRIGGER_NONE, TRIGGER_NVTX, TRIGGER_CUDA };

struct spool_control {
    uint32_t magic, traced, trigger, traces_graph_nodes;
    uint64_t trigger_name; /* a text_hash() */
    int64_t os_threshold_ns, duration_ns;
    _Atomic int64_t start_ns, stop_ns;         /* of the recording; NEVER until they are known */
    _Atomic int failure;                       /* the errno that stopped it early */
    _Alignas(64) _Atomic uint64_t last_number; /* of chunks and images */
    _Atomic uint64_t lost_events, spooled_bytes;
    _Atomic int cuda_sessions;    /* processes whose CUPTI still holds records */
    _Atomic int64_t cuda_beat_ns; /* when one of them last showed that it lives */
};

static inline bool is_recorded(const struct spool_control *control, int64_t time)
{
    return time >= atomic_load_explicit(&control->start_ns, memory_order_relaxed) &&
           time < atomic_load_explicit(&control->stop_ns, memory_order_relaxed);
}

static inline void stop_recording(struct spool_control *control, int64_t time)
{
    int64_t stop = control->stop_ns;
    while (time < stop && !atomic_compare_exchange_weak(&control->stop_ns, &stop, time))
        ;
}

/** True for the one caller that starts it. */
static inline bool start_recording(struct spool_control *control, int64_t time)
{
    int64_t never = NEVER;
    if (!atomic_compare_exchange_strong(&control->start_ns, &never, time))
        return false;
    if (control->duration_ns)
        stop_recording(control, time + control->duration_ns);
    return true;
}

static inline void fail_recording(struct spool_control *control, int64_t time, int cause)
{
    if (!control->failure)
        control->failure = cause;
    stop_recording(control, time);
}

/**
 * Counts a new chunk. The recording stops short of a full disk, which would fail the program's own
 * writes, and leave no room for the file that the spool is to become.
 */
static inline bool claim_disk(struct spool_control *control, uint64_t size, uint64_t free_bytes)
{
    return free_bytes >= SPARED_DISK_BYTES + size + (control->spooled_bytes += size) / 2 * 3;
}

/** FNV-1a, and never 0. Names go by their hash, so that no process needs a table of them. */
static inline uint64_t text_hash(const char *text)
{
    uint64_t hash = 0xcbf29ce484222325;
    for (size_t i = 0; i < LONGEST_TEXT && text[i]; i++)
        hash = (hash ^ (unsigned char)text[i]) * 0x100000001b3;
    return hash ? hash : 1;
}

/** Starts a chunk's file, whose name is its number. A thread's chunks have rising numbers. */
struct spool_chunk {
    uint32_t magic;
    _Atomic uint32_t used; /* bytes, with this header; it counts an entry only once that is whole */
    int32_t pid, tid;      /* 0 in nspan's own chunks */
    uint64_t image;        /* a process from a fork or exec to the next exec */
    int64_t asked_ns, opened_ns;
    int64_t seen_ns;         /* a time at which the thread still ran */
    int64_t call_started_ns; /* of an OS call that has not returned; or 0 */
    uint32_t call;
    uint16_t lane; /* above 0 in a signal handler that interrupted the writing of an entry */
    uint16_t follows_loss;
    char thread_name[16], last_name[16]; /* as the chunk was opened, and as the thread ended */
    char program[64];
};

enum entry_type {
    ENTRY_EXEC,        /* the library has started in a new program */
    ENTRY_TEXT,        /* spool_text: what a hash stands for */
    ENTRY_THREAD_NAME, /* spool_task; the detail is an enum naming */
    ENTRY_PUSH,        /* with only a text, in the default domain */
    ENTRY_POP,
    ENTRY_NVTX,      /* spool_nvtx; the detail is an enum nvtx_action */
    ENTRY_OS_CALL,   /* spool_call; the detail is an enum os_call */
    ENTRY_MAPS_TEXT, /* a piece of /proc/self/maps */
    ENTRY_MAPPING,   /* spool_mapping */
    ENTRY_SAMPLE,    /* spool_sample; the detail is 1 in the kernel */
    ENTRY_SWITCH,    /* spool_task; the detail is 1 for in */
    ENTRY_FORK,      /* spool_task, as the next */
    ENTRY_EXIT,
    ENTRY_LACK,       /* a text that completes "The recording lacks " */
    ENTRY_CUDA,       /* spool_cuda; the detail is an enum cuda_sort */
    ENTRY_CUDA_STATE, /* spool_count; the detail is an enum cuda_state */
    ENTRY_GPU,        /* spool_gpu */
    ENTRY_METRIC,     /* spool_metric; the detail is the ordinal in nspan's own process */
    ENTRY_TYPES,
};

/** If a text follows the entry's struct, the entry's last byte is 0. */
struct spool_entry {
    uint32_t size; /* a multiple of 8 */
    uint16_t type, detail;
    int64_t time;
};

static inline size_t entry_size(size_t bytes)
{
    return (bytes + 7) & ~(size_t)7;
}

struct spool_text {
    struct spool_entry entry;
    uint64_t hash;
};

enum naming { NAMED_BY_SYSTEM, NAMED_BY_EXEC, NAMED_BY_NVTX };

struct spool_task {
    struct spool_entry entry;
    int32_t pid, tid, parent, cpu;
};

enum nvtx_action { NVTX_MARK, NVTX_PUSH, NVTX_POP, NVTX_START, NVTX_END, NVTX_NAME_CATEGORY };

struct spool_nvtx {
    struct spool_entry entry;
    uint64_t domain, registered; /* hashes, or 0 */
    uint64_t range, payload;
    uint32_t category, color, payload_type, has_color;
};

/** The top of a stack, whose bytes follow. nspan unwinds it afterwards. */
struct stack_copy {
    uint64_t ip, sp, fp, length;
};

struct spool_call {
    struct spool_entry entry; /* at the call's end */
    int64_t start_ns, result;
    struct stack_copy stack;
};

struct spool_sample {
    struct spool_task task;
    struct stack_copy stack;
};

struct spool_mapping {
    struct spool_task task;
    uint64_t start, length, offset;
};

enum cuda_state { CUDA_STARTED, CUDA_DROPPED, CUDA_FINISHED };

struct spool_count {
    struct spool_entry entry;
    uint64_t count;
};

/** The comments name the values in `more`. Kinds of memory have the export's numbers. */
enum cuda_sort {
    CUDA_KERNEL, /* for these four, the columns of their tables that follow globalPid */
    CUDA_COPY,
    CUDA_MEMSET,
    CUDA_GRAPH,
    CUDA_SYNC,         /* type, event */
    CUDA_RUNTIME_CALL, /* thread, result */
    CUDA_DRIVER_CALL,
    CUDA_OVERHEAD, /* thread */
    CUDA_MEMORY,   /* address, pc, bytes, kind, whether it is a release */
    CUDA_EVENT,    /* event */
    CUDA_STREAM,   /* priority, flag */
    CUDA_CONTEXT,  /* `stream` is its default stream */
    CUDA_SORTS,
};

enum { MOST_CUDA_VALUES = 14 };

struct spool_cuda {
    struct spool_entry entry; /* at the time that CUPTI delivered it */
    int64_t start_ns, end_ns;
    uint64_t name; /* a hash, or 0 */
    uint32_t device, context, stream, correlation;
    int64_t more[MOST_CUDA_VALUES]; /* the entry ends after those of its sort */
};

static inline size_t cuda_value_count(enum cuda_sort sort)
{
    static const uint8_t counts[CUDA_SORTS] = {
        [CUDA_KERNEL] = 14, [CUDA_COPY] = 8,         [CUDA_MEMSET] = 4,      [CUDA_GRAPH] = 1,
        [CUDA_SYNC] = 2,    [CUDA_RUNTIME_CALL] = 2, [CUDA_DRIVER_CALL] = 2, [CUDA_OVERHEAD] = 1,
        [CUDA_MEMORY] = 5,  [CUDA_EVENT] = 1,        [CUDA_STREAM] = 2};
    return counts[sort];
}

static inline size_t cuda_entry_size(enum cuda_sort sort)
{
    return offsetof(struct spool_cuda, more) + cuda_value_count(sort) * sizeof(int64_t);
}

struct spool_gpu {
    struct spool_entry entry;
    int32_t ordinal, multiprocessors, major, minor;
    uint64_t memory_bytes;
    uint8_t uuid[16];
    char bus[32], name[128];
};

struct spool_metric {
    struct spool_entry entry; /* at the start of the sample's period */
    uint64_t name;            /* a hash */
    double value;
};
