#include "analysis/iterations/sequence.h"

#include "analysis/gpu/classes.h"

#include "base/memory.h"
#include "model/order.h"
#include "model/ranges.h"

/** CUPTI gives the id 0 to work that the program did not ask for, such as a page migration. */
static bool is_asked_for(const struct spans *spans, size_t row)
{
    return spans->kind != KIND_MEMCPY || spans->attribute[ATTR_CORRELATION][row] != 0;
}

static bool starts_in_window(const struct selection *selection, const struct spans *spans,
                             size_t row)
{
    return selection_has_moment(selection, spans->start[row]);
}

/** By track, the time of its spans in the window; negative if it has none. */
static double *time_by_track(const struct selection *selection, uint64_t kinds)
{
    const struct trace *trace = selection->trace;
    double *time = g_new(double, trace->tracks.count + 1);
    for (uint32_t track = 0; track < trace->tracks.count; track++)
        time[track] = -1;
    for (size_t kind = 0; kind < BUILTIN_KINDS; kind++) {
        const struct spans *spans = has_kind(kinds, kind) ? trace_spans(trace, kind) : NULL;
        for (size_t row = 0; spans && row < spans->count; row++)
            if (starts_in_window(selection, spans, row))
                time[spans->track[row]] =
                    MAX(time[spans->track[row]], 0) + (double)(spans->end[row] - spans->start[row]);
    }
    return time;
}

/** The key with the most time, and of equals the least; or NULL. */
static const int64_t *busiest(const struct keys *times)
{
    const int64_t *best = NULL;
    double most = -1;
    for (uint32_t i = 0; i < times->count; i++) {
        const int64_t *key = keys_key(times, i);
        double time = *(double *)keys_value(times, i);
        if (!best || time > most ||
            (time >= most &&
             (compare_integers(key[0], best[0]) ?: compare_integers(key[1], best[1])) < 0)) {
            best = key;
            most = time;
        }
    }
    return best;
}

/** Sets the sequence's process, GPU and main stream. False if the window has nothing. */
static bool choose_owner(const struct selection *selection, uint64_t kinds, int64_t pid,
                         struct sequence *sequence)
{
    const struct trace *trace = selection->trace;
    g_autofree double *time = time_by_track(selection, kinds);
    local(keys) owners = {2, sizeof(double)};
    local(keys) streams = {2, sizeof(double)};
    for (uint32_t i = 0; i < trace->tracks.count; i++) {
        const struct track *track = trace_track(trace, i);
        if (time[i] >= 0 && (pid == NO_VALUE || track->pid == pid) &&
            selection_has_thread(selection, track->pid, NO_VALUE) &&
            selection_has_gpu(selection, track->gpu))
            *(double *)keys_at(&owners, KEY(track->pid, track->gpu)) += time[i];
    }
    if (!owners.count)
        return false;
    sequence->pid = busiest(&owners)[0];
    sequence->gpu = busiest(&owners)[1];
    for (uint32_t i = 0; i < trace->tracks.count; i++) {
        const struct track *track = trace_track(trace, i);
        if (time[i] >= 0 && track->pid == sequence->pid && track->gpu == sequence->gpu)
            *(double *)keys_at(&streams, KEY(track->stream, 0)) += time[i];
    }
    sequence->main_stream = busiest(&streams)[0];
    return true;
}

static int64_t launch_time(struct trace *trace, const uint32_t *launches, size_t row)
{
    return launches[row] == NO_ROW ? INT64_MIN : trace_kind(trace, KIND_API)->start[launches[row]];
}

/** Streams that run side by side take turns differently each time, but launches do not. */
static void order_by_launch(struct sequence *sequence)
{
    g_autofree int64_t *ids = array_new(int64_t, sequence->count);
    for (size_t i = 0; i < sequence->count; i++)
        if ((ids[i] =
                 item_spans(sequence, i)->attribute[ATTR_CORRELATION][sequence->items[i].row]) <= 0)
            return;
    g_autofree uint32_t *order = sorted_rows(sequence->count, ids, NULL);
    g_autofree struct work *by_start = sequence->items;
    sequence->items = array_new(struct work, sequence->count);
    for (size_t i = 0; i < sequence->count; i++)
        sequence->items[i] = by_start[order[i]];
}

bool is_matrix_work(size_t kind, const char *name)
{
    return g_strv_contains((const char *[]){"gemm", "convolution", "attention", NULL},
                           class_of(NULL, kind, name));
}

/** Libraries choose among their kernels by the input's shape, which may vary between iterations. */
static uint32_t hash_of_work(size_t kind, const char *name)
{
    return g_str_hash(is_matrix_work(kind, name) ? class_of(NULL, kind, name) : name);
}

static void describe_items(struct sequence *sequence, const uint32_t *range_names)
{
    const struct trace *trace = sequence->trace;
    g_autofree uint32_t *hashes = g_new0(uint32_t, strings_count(trace->strings));
    g_autofree uint32_t *last_of_track = g_new0(uint32_t, trace->tracks.count);
    sequence->tokens = array_new(uint16_t, sequence->count);
    sequence->before = array_new(double, sequence->count + 1);
    sequence->before[0] = 0;
    for (size_t i = 0; i < sequence->count; i++) {
        struct work item = sequence->items[i];
        uint32_t name = range_names ? range_names[item.row] : item_name(sequence, i);
        const char *text = hashes[name] ? NULL : trace_text(trace, name);
        if (text)
            hashes[name] = (range_names ? g_str_hash(text) : hash_of_work(item.kind, text)) | 1;
        uint32_t *last = &last_of_track[item_spans(sequence, i)->track[item.row]];
        sequence->tokens[i] =
            (uint16_t)((hashes[name] * 31 + (*last ?: hashes[name])) * 2654435761U >> 16);
        *last = hashes[name];
        sequence->before[i + 1] =
            sequence->before[i] + (double)interval_length(item_time(sequence, i));
    }
}

/** Fills `items` by start, and finds the last launch of what the window leaves out before them. */
static void gather(struct selection *selection, uint64_t kinds, struct sequence *sequence)
{
    struct trace *trace = selection->trace;
    sequence->items = array_new(struct work, trace_count(trace, kinds));
    struct merged_walk walk;
    merged_walk_init(&walk, trace, kinds);
    const struct spans *spans;
    for (uint32_t row = 0; (spans = merged_walk_next(&walk, &row));) {
        const struct track *track = span_track(trace, spans, row);
        if (track->pid != sequence->pid || track->gpu != sequence->gpu || !is_asked_for(spans, row))
            continue;
        if (starts_in_window(selection, spans, row))
            sequence->items[sequence->count++] = (struct work){spans->kind, row};
        else if (!sequence->count && spans->kind < GPU_KINDS)
            sequence->launched_from = MAX(sequence->launched_from,
                                          launch_time(trace, launches_of(trace, spans->kind), row));
    }
}

struct sequence work_sequence(struct selection *selection, int64_t pid)
{
    struct trace *trace = selection->trace;
    struct sequence sequence = {trace, .launched_from = INT64_MIN};
    if (!choose_owner(selection, GPU_KIND_BITS, pid, &sequence))
        return sequence;
    gather(selection, GPU_KIND_BITS, &sequence);
    order_by_launch(&sequence);
    describe_items(&sequence, NULL);
    const uint32_t *launches[GPU_KINDS];
    for (size_t kind = 0; kind < GPU_KINDS; kind++)
        launches[kind] = launches_of(trace, kind);
    sequence.launched = array_new(int64_t, sequence.count);
    sequence.launches = g_new0(uint32_t, trace->tracks.count);
    int64_t latest = INT64_MIN;
    for (size_t i = 0; i < sequence.count; i++) {
        uint32_t call = launches[sequence.items[i].kind][sequence.items[i].row];
        if (call != NO_ROW) {
            latest = MAX(latest, trace_kind(trace, KIND_API)->start[call]);
            sequence.launches[trace_kind(trace, KIND_API)->track[call]]++;
        }
        sequence.launched[i] = latest;
    }
    return sequence;
}

struct sequence range_sequence(struct selection *selection, int64_t pid)
{
    struct sequence sequence = {selection->trace, .launched_from = INT64_MIN};
    if (choose_owner(selection, BIT(KIND_NVTX), pid, &sequence)) {
        gather(selection, BIT(KIND_NVTX), &sequence);
        describe_items(&sequence, range_names(selection->trace, true));
    }
    return sequence;
}

void sequence_deinit(struct sequence *sequence)
{
    g_free(sequence->items);
    g_free(sequence->tokens);
    g_free(sequence->before);
    g_free(sequence->launched);
    g_free(sequence->launches);
}
