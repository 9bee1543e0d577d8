#include "record/convert/cuda.h"

#include "base/demangle.h"
#include "base/kernel_names.h"

#include <inttypes.h>

/* No GPU's clock is mapped so badly. Such a time is on another clock altogether. */
#define CLOCK_SLACK_NS INT64_C(10000000000)

struct cuda_process {
    int open_sessions;
    uint64_t dropped, misdated;
};

/** For 64 correlation ids in a row. */
struct call_bits {
    uint64_t recorded, of_runtime;
};

struct kernel_strings {
    int64_t demangled, brief, mangled;
};

struct cuda_book {
    struct keys processes; /* pid to struct cuda_process */
    struct keys calls;     /* image and correlation id / 64 to struct call_bits */
    struct keys devices;   /* image and context to its uint32_t ordinal */
    struct keys kernels;   /* a name's hash to struct kernel_strings */
};

struct cuda_book *cuda_book_create(void)
{
    struct cuda_book *book = g_new(struct cuda_book, 1);
    *book = (struct cuda_book){{1, sizeof(struct cuda_process)},
                               {2, sizeof(struct call_bits)},
                               {2, sizeof(uint32_t)},
                               {1, sizeof(struct kernel_strings)}};
    return book;
}

void cuda_book_destroy(struct cuda_book *book)
{
    keys_deinit(&book->processes);
    keys_deinit(&book->calls);
    keys_deinit(&book->devices);
    keys_deinit(&book->kernels);
    g_free(book);
}

static struct cuda_process *own_process(struct conversion *conversion)
{
    return keys_at(&conversion->cuda->processes, KEY(conversion->chunk.pid));
}

static struct call_bits *bits_of(struct conversion *conversion, const struct spool_cuda *event)
{
    return keys_at(&conversion->cuda->calls,
                   KEY((int64_t)conversion->chunk.image, event->correlation / 64));
}

static uint64_t bit_of(const struct spool_cuda *event)
{
    return UINT64_C(1) << event->correlation % 64;
}

static bool overlaps(const struct conversion *conversion, const struct spool_cuda *event)
{
    return event->end_ns >= conversion->start_ns && event->start_ns < conversion->stop_ns;
}

static bool is_misdated(const struct conversion *conversion, const struct spool_cuda *event)
{
    int64_t earliest = conversion->outcome->launch_ns - CLOCK_SLACK_NS,
            latest = MIN(event->entry.time, MAX_TIME) + CLOCK_SLACK_NS;
    return MIN(event->start_ns, event->end_ns) < earliest ||
           MAX(event->start_ns, event->end_ns) > latest;
}

void survey_cuda(struct conversion *conversion, const struct spool_cuda *event)
{
    enum cuda_sort sort = event->entry.detail;
    if (sort == CUDA_CONTEXT)
        *(uint32_t *)keys_at(&conversion->cuda->devices,
                             KEY((int64_t)conversion->chunk.image, event->context)) = event->device;
    if ((sort != CUDA_RUNTIME_CALL && sort != CUDA_DRIVER_CALL) || !overlaps(conversion, event))
        return;
    struct call_bits *bits = bits_of(conversion, event);
    bits->recorded |= bit_of(event);
    bits->of_runtime |= sort == CUDA_RUNTIME_CALL ? bit_of(event) : 0;
}

static const struct kernel_strings *kernel_strings_of(struct conversion *conversion, uint64_t hash)
{
    struct kernel_strings *strings = keys_at(&conversion->cuda->kernels, KEY((int64_t)hash));
    if (strings->mangled)
        return strings;
    g_autofree char *mangled = g_utf8_make_valid(text_of_hash(conversion, hash), -1);
    g_autofree char *whole = demangle(mangled) ?: g_strdup(mangled);
    g_autofree char *identity = kernel_identity(whole);
    identity[strcspn(identity, " ")] = 0;
    const char *scope = strrchr(identity, ':');
    *strings =
        (struct kernel_strings){export_string(conversion->file, whole),
                                export_string(conversion->file, scope ? scope + 1 : identity),
                                export_string(conversion->file, mangled)};
    return strings;
}

/** Records of synchronisations and events name only their context. */
static int64_t device_of(const struct conversion *conversion, const struct spool_cuda *event)
{
    if (event->entry.detail != CUDA_SYNC && event->entry.detail != CUDA_EVENT)
        return event->device;
    const uint32_t *device = keys_lookup(&conversion->cuda->devices,
                                         KEY((int64_t)conversion->chunk.image, event->context));
    return device ? *device : NO_VALUE;
}

/** Writes the columns that these tables share, and then the event's own. */
static void write_on_stream(struct conversion *conversion, const struct spool_cuda *event,
                            int64_t start, int64_t end)
{
    static const enum export_table tables[CUDA_SORTS] = {
        [CUDA_KERNEL] = TO_KERNELS, [CUDA_COPY] = TO_COPIES, [CUDA_MEMSET] = TO_MEMSETS,
        [CUDA_GRAPH] = TO_GRAPHS,   [CUDA_SYNC] = TO_SYNCS,  [CUDA_EVENT] = TO_CUDA_EVENTS};
    enum { SHARED = 7, NAMES = 3 };
    enum cuda_sort sort = event->entry.detail;
    int64_t row[SHARED + MOST_CUDA_VALUES + NAMES] = {start,
                                                      end,
                                                      device_of(conversion, event),
                                                      event->context,
                                                      event->stream,
                                                      event->correlation,
                                                      global_tid(conversion->chunk.pid, 0)};
    size_t count = SHARED + cuda_value_count(sort);
    memcpy(row + SHARED, event->more, cuda_value_count(sort) * sizeof *row);
    if (sort == CUDA_KERNEL) {
        memcpy(row + count, kernel_strings_of(conversion, event->name), NAMES * sizeof *row);
        count += NAMES;
    }
    size_t skipped = sort == CUDA_EVENT ? 2 : 0; /* it has no times */
    export_row(conversion->file, tables[sort], row + skipped, count - skipped);
}

static void write_timeless(struct conversion *conversion, const struct spool_cuda *event)
{
    int64_t pid = conversion->chunk.pid;
    if (event->entry.detail == CUDA_CONTEXT)
        EXPORT_ROW(conversion->file, TO_CONTEXTS, 0, 1, pid, event->context, event->stream,
                   event->device);
    else if (event->entry.detail == CUDA_STREAM)
        EXPORT_ROW(conversion->file, TO_STREAMS, 0, 1, pid, event->context, event->stream,
                   event->more[0], event->more[1]);
    else if (bits_of(conversion, event)->recorded & bit_of(event))
        write_on_stream(conversion, event, 0, 0);
}

/** Allocations from before the recording are kept, as they are still in use during it. */
static void write_memory(struct conversion *conversion, const struct spool_cuda *event)
{
    if (event->start_ns < conversion->stop_ns)
        EXPORT_ROW(conversion->file, TO_MEMORY, event->start_ns - conversion->start_ns,
                   global_tid(conversion->chunk.pid, 0), event->device, event->context,
                   event->more[0], event->more[1], event->more[2], event->more[3], event->more[4],
                   as_text(event->name ? text_of_hash(conversion, event->name) : NULL),
                   event->correlation, event->stream);
}

static void write_on_host(struct conversion *conversion, const struct spool_cuda *event)
{
    enum cuda_sort sort = event->entry.detail;
    int64_t start = file_time(conversion, event->start_ns),
            end = file_time(conversion, event->end_ns);
    if (sort == CUDA_SYNC) {
        write_on_stream(conversion, event, start, end);
        return;
    }
    int64_t thread = global_tid(conversion->chunk.pid, event->more[0]),
            name = export_string(conversion->file, text_of_hash(conversion, event->name));
    if (sort == CUDA_OVERHEAD)
        EXPORT_ROW(conversion->file, TO_OVERHEAD, start, end, thread, name, 0);
    /* A driver call with a runtime call's id is part of that call, and would count twice. */
    else if (sort == CUDA_RUNTIME_CALL || !(bits_of(conversion, event)->of_runtime & bit_of(event)))
        EXPORT_ROW(conversion->file, TO_CUDA_CALLS, start, end, sort == CUDA_DRIVER_CALL, thread,
                   event->correlation, name, event->more[1]);
}

void write_cuda(struct conversion *conversion, const struct spool_cuda *event)
{
    enum cuda_sort sort = event->entry.detail;
    if (sort > CUDA_MEMORY) {
        write_timeless(conversion, event);
    } else if (is_misdated(conversion, event)) {
        own_process(conversion)->misdated++;
    } else if (sort == CUDA_MEMORY) {
        write_memory(conversion, event);
    } else if (sort > CUDA_GRAPH) {
        if (overlaps(conversion, event))
            write_on_host(conversion, event);
    } else if (overlaps(conversion, event) ||
               bits_of(conversion, event)->recorded & bit_of(event)) {
        /* The GPU's work keeps its whole duration, also where it crosses the recording's ends. */
        conversion->outcome->has_gpu_work = true;
        write_on_stream(conversion, event, event->start_ns - conversion->start_ns,
                        event->end_ns - conversion->start_ns);
    }
}

void note_cuda_state(struct conversion *conversion, const struct spool_count *state)
{
    struct cuda_process *process = own_process(conversion);
    process->open_sessions +=
        (state->entry.detail == CUDA_STARTED) - (state->entry.detail == CUDA_FINISHED);
    if (state->entry.detail == CUDA_DROPPED)
        process->dropped += state->count;
}

void finish_cuda(struct conversion *conversion)
{
    const struct keys *processes = &conversion->cuda->processes;
    struct outcome *outcome = conversion->outcome;
    if (processes->count || outcome->has_used_cupti)
        outcome_remark(outcome, REMARK_INFO, 0, "%s", UNVERIFIED);
    for (uint32_t i = 0; i < processes->count; i++) {
        const struct cuda_process *process = keys_value(processes, i);
        int64_t pid = keys_key(processes, i)[0];
        if (process->dropped)
            outcome_remark(outcome, REMARK_ERROR, pid, "CUPTI dropped %" PRIu64 " records",
                           process->dropped);
        if (process->misdated)
            outcome_remark(outcome, REMARK_ERROR, pid,
                           LACKS "%" PRIu64
                                 " of the CUDA records, whose times are on another clock",
                           process->misdated);
        if (process->open_sessions > 0)
            outcome_remark(outcome, REMARK_ERROR, pid,
                           LACKS
                           "the last CUDA records, as the process ended without calling exit()"
                           ", or did not hand them over in time");
    }
}
