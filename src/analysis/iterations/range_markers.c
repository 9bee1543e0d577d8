/* NVTX ranges as the markers of iterations. */
#include "analysis/iterations/sequence.h"

#include "analysis/name_groups.h"
#include "model/order.h"
#include "model/ranges.h"

#include <string.h>

enum { MIN_REPEATS = 3, MOST_RANGES = 12 };

/** A range that launches less of its piece is a part of the iteration, and names it badly. */
#define WHOLE_ITERATION 0.75

/** The position of the range itself, in a sequence of ranges; or the count. */
static size_t place_of_range(const struct sequence *sequence, uint32_t row, size_t from)
{
    int64_t start = trace_kind(sequence->trace, KIND_NVTX)->start[row];
    while (from < sequence->count && item_time(sequence, from).start < start)
        from++;
    for (size_t i = from; i < sequence->count && item_time(sequence, i).start == start; i++)
        if (sequence->items[i].row == row)
            return i;
    return sequence->count;
}

/** The position of the first work that the range launched; or the count. */
static size_t place_of_work(const struct sequence *sequence, struct interval range)
{
    size_t place = count_below(sequence->launched, sequence->count, range.start);
    return range.start > sequence->launched_from && place < sequence->count &&
                   sequence->launched[place] <= range.end
               ? place
               : sequence->count;
}

struct marker *range_marker(const struct sequence *sequence, const GArray *rows, const char *name,
                            bool is_folded)
{
    const struct spans *ranges = trace_kind(sequence->trace, KIND_NVTX);
    struct marker *marker = g_new(struct marker, 1);
    *marker = (struct marker){MARKER_RANGE,
                              g_strconcat("nvtx:", name, NULL),
                              g_strdup_printf("the range '%s'", name),
                              g_strdup(name),
                              is_folded,
                              .places = g_array_new(FALSE, FALSE, sizeof(uint32_t))};
    int64_t reached = INT64_MIN;
    size_t next = 0;
    for (size_t i = 0; i < rows->len; i++) {
        uint32_t row = g_array_index(rows, uint32_t, i);
        struct interval time = span_interval(ranges, row);
        if (span_track(sequence->trace, ranges, row)->pid != sequence->pid ||
            (time.start < reached && time.end <= reached))
            continue;
        reached = time.end;
        /* A mark has no length, so it stands for the time until the next. */
        time.end = time.end > time.start ? time.end
                   : i + 1 < rows->len   ? ranges->start[g_array_index(rows, uint32_t, i + 1)]
                                         : INT64_MAX;
        uint32_t place = sequence->launched ? place_of_work(sequence, time)
                                            : place_of_range(sequence, row, next);
        if (place >= next && place < sequence->count) {
            g_array_append_val(marker->places, place);
            next = place + 1;
        }
    }
    return marker;
}

bool is_step_name(const char *name)
{
    return g_regex_match_simple("^(?!.*optim).*(step|iter|iteration|batch|token)([^a-z]|$)", name,
                                G_REGEX_CASELESS | G_REGEX_RAW, 0);
}

/** The ranges of one folded name in the process. */
struct range_group {
    const char *name;
    GArray *rows; /* NULL unless it is proposed */
    size_t count;
    double time;
};

static int compare_groups(const void *first, const void *second)
{
    const struct range_group *a = *(void *const *)first, *b = *(void *const *)second;
    return (a->time < b->time) - (a->time > b->time) ?: strcmp(a->name, b->name);
}

/** The share of the work between the first range and the last that they launched. */
static double share_launched(const struct sequence *sequence, const GArray *rows)
{
    const struct spans *ranges = trace_kind(sequence->trace, KIND_NVTX);
    size_t first = SIZE_MAX, reached = 0, inside = 0;
    for (size_t i = 0; i < rows->len; i++) {
        struct interval time = span_interval(ranges, g_array_index(rows, uint32_t, i));
        size_t from = count_below(sequence->launched, sequence->count, time.start),
               end = count_below(sequence->launched, sequence->count, time.end);
        first = MIN(first, from);
        inside += end - MIN(MAX(from, reached), end);
        reached = MAX(reached, end);
    }
    return reached > first ? (double)inside / (double)(reached - first) : 0;
}

/** A loader's ranges may last all through the steps, and still not be theirs. */
static bool is_on_launching_thread(const struct sequence *sequence, uint32_t row)
{
    const struct trace *trace = sequence->trace;
    int64_t tid = span_track(trace, trace_kind(trace, KIND_NVTX), row)->tid;
    size_t launches = 0, most = 0;
    for (uint32_t track = 0; track < trace->tracks.count; track++) {
        launches += trace_track(trace, track)->tid == tid ? sequence->launches[track] : 0;
        most = MAX(most, sequence->launches[track]);
    }
    return launches > most / 4;
}

static bool spans_iteration(const struct sequence *sequence, const GArray *rows, const char *name)
{
    return is_on_launching_thread(sequence, g_array_index(rows, uint32_t, rows->len / 2)) &&
           share_launched(sequence, rows) >= (is_step_name(name) ? 0.5 : WHOLE_ITERATION);
}

static bool is_candidate(const struct sequence *sequence, const struct spans *ranges, size_t row)
{
    const struct track *track = span_track(sequence->trace, ranges, row);
    return track->pid == sequence->pid && track->style != STYLE_MARK;
}

void propose_ranges(const struct sequence *sequence, GPtrArray *markers)
{
    struct trace *trace = sequence->trace;
    const struct spans *ranges = trace_spans(trace, KIND_NVTX);
    const uint32_t *names = range_names(trace, true), *order = order_by_start(trace, KIND_NVTX);
    local(name_groups) groups = name_groups_init(trace, sizeof(struct range_group));
    for (size_t row = 0; row < ranges->count; row++) {
        if (!is_candidate(sequence, ranges, row))
            continue;
        struct range_group *group = name_group(&groups, names[row], 0);
        group->count++;
        group->time += (double)(ranges->end[row] - ranges->start[row]);
    }
    g_autoptr(GPtrArray) longest = g_ptr_array_new();
    for (uint32_t i = 0; i < groups.keys.count; i++) {
        struct range_group *group = keys_value(&groups.keys, i);
        group->name = trace_text(trace, keys_key(&groups.keys, i)[0]);
        /* A library's range marks a step only by chance. */
        if (group->count >= MIN_REPEATS && !g_str_has_prefix(group->name, "MPI_") &&
            !g_str_has_prefix(group->name, "aten::"))
            g_ptr_array_add(longest, group);
    }
    g_ptr_array_sort(longest, compare_groups);
    g_ptr_array_set_size(longest, (int)MIN(longest->len, MOST_RANGES));
    for (size_t i = 0; i < longest->len; i++)
        ((struct range_group *)longest->pdata[i])->rows =
            g_array_new(FALSE, FALSE, sizeof(uint32_t));
    for (size_t i = 0; longest->len && i < ranges->count; i++) {
        uint32_t row = row_at(order, i);
        GArray *rows = is_candidate(sequence, ranges, row)
                           ? ((struct range_group *)name_group(&groups, names[row], 0))->rows
                           : NULL;
        if (rows)
            g_array_append_val(rows, row);
    }
    for (size_t i = 0; i < longest->len; i++) {
        const struct range_group *group = longest->pdata[i];
        g_autoptr(GArray) rows = group->rows;
        if (sequence->launched && !spans_iteration(sequence, rows, group->name))
            continue;
        struct marker *marker = range_marker(sequence, rows, group->name, true);
        marker->share = group->time / (((struct range_group *)longest->pdata[0])->time + 1);
        g_ptr_array_add(markers, marker);
    }
}
