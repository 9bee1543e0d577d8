#include "analysis/iterations/loop.h"

#include "analysis/iterations/sequence.h"
#include "model/ranges.h"
#include "select/within.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_OTHERS = 3 };

void need_loop(struct needs *needs)
{
    need_extent(needs);
    need_launches(needs, GPU_KIND_BITS);
    /* Whole, as the launches of the window's work may lie in any range before it. */
    need_whole(needs, LAUNCH_KIND_BITS | BIT(KIND_NVTX), 0);
    need_whole(needs, GPU_KIND_BITS & ~BIT(KIND_GRAPH), BIT(ATTR_GRAPH_NODE));
    need_whole(needs, BIT(KIND_GRAPH), BIT(ATTR_ID));
    need_whole(needs, BIT(KIND_MEMCPY), BIT(ATTR_DIRECTION));
    needs->aspects |= ASPECT_WINDOW | ASPECT_PID | ASPECT_GPU | ASPECT_MARKER;
}

/** A range's first launch may be a copy that runs far ahead on a stream of its own. */
static size_t leading_item(const struct sequence *sequence, const struct marker *marker,
                           size_t piece)
{
    size_t first = marker_place(marker, piece), end = piece_end(sequence, marker, piece);
    for (size_t i = first; marker->sort == MARKER_RANGE && i < end; i++)
        if (item_track(sequence, i)->stream == sequence->main_stream)
            return i;
    return first;
}

/** Launches from several threads may start in another order. */
static int compare_iterations(const void *first, const void *second)
{
    return compare_integers(((const struct iteration *)first)->time.start,
                            ((const struct iteration *)second)->time.start);
}

static struct iteration *cut_iterations(const struct sequence *sequence,
                                        const struct marker *marker, struct work *ending)
{
    size_t count = marker->places->len;
    struct iteration *all = g_new(struct iteration, count);
    for (size_t piece = 0; piece < count; piece++) {
        size_t item = leading_item(sequence, marker, piece);
        all[piece] = (struct iteration){item_time(sequence, item), sequence->launched
                                                                       ? sequence->items[item]
                                                                       : (struct work){0, NO_ROW}};
    }
    qsort(all, count, sizeof *all, compare_iterations);
    for (size_t piece = 0; piece + 1 < count; piece++)
        all[piece].time.end = all[piece + 1].time.start;
    struct interval *last = &all[count - 1].time;
    *ending = all[count - 1].first;
    int64_t longest_pause = count > 1 ? interval_length(all[count - 2].time) : INT64_MAX;
    for (size_t i = marker_place(marker, count - 1);
         sequence->launched && i < piece_end(sequence, marker, count - 1); i++) {
        /* What follows the loop can begin as its iterations do. */
        if (item_time(sequence, i).start - last->end > longest_pause)
            break;
        *ending = item_time(sequence, i).end > last->end ? sequence->items[i] : *ending;
        last->end = MAX(last->end, item_time(sequence, i).end);
    }
    return all;
}

static struct interval time_of_all(const struct iteration *all, size_t count)
{
    return (struct interval){all->time.start, all[count - 1].time.end};
}

static struct period period_of(const struct sequence *sequence, const struct marker *marker,
                               const struct loop *loop)
{
    size_t count = marker->places->len;
    g_autofree struct iteration *all = cut_iterations(sequence, marker, &(struct work){0});
    g_autofree int64_t *lengths = g_new(int64_t, count);
    for (size_t i = 0; i < count; i++)
        lengths[i] = interval_length(all[i].time);
    struct interval own = time_of_all(all, count),
                    main = time_of_all(loop->iterations, loop->count);
    return (struct period){
        g_strdup(marker->text), count, select_rank(lengths, count - 1, (count - 2) / 2),
        interval_length(interval_clip(own, main)) > interval_length(interval_widen(own, main)) / 2};
}

static void clear_period(void *period)
{
    g_free(((struct period *)period)->marker);
}

static struct loop *loop_from(const struct sequence *sequence, const struct marker *marker)
{
    struct loop *loop = g_new(struct loop, 1);
    *loop = (struct loop){
        g_strdup(marker->text),  g_strdup(marker->title),
        g_strdup(marker->range), marker->is_folded,
        sequence->pid,           sequence->gpu,
        marker->places->len,     .others = g_array_new(FALSE, FALSE, sizeof(struct period))};
    loop->iterations = cut_iterations(sequence, marker, &loop->last);
    g_array_set_clear_func(loop->others, clear_period);
    return loop;
}

static struct loop *detect_in(const struct sequence *sequence)
{
    if (!sequence->count)
        return NULL;
    g_autoptr(GPtrArray) markers = choose_markers(sequence);
    struct loop *loop = markers->len ? loop_from(sequence, markers->pdata[0]) : NULL;
    for (size_t i = 1; i < markers->len && loop->others->len < MOST_OTHERS; i++) {
        const struct marker *marker = markers->pdata[i];
        if (marker->coverage < 0.2)
            continue;
        struct period period = period_of(sequence, marker, loop);
        g_array_append_val(loop->others, period);
    }
    return loop;
}

static struct loop *loop_of_ranges(struct selection *selection, const GArray *rows,
                                   const char *name, bool is_folded)
{
    const struct spans *ranges = trace_kind(selection->trace, KIND_NVTX);
    local(sequence) work = work_sequence(selection, NO_VALUE);
    int64_t pid = NO_VALUE;
    for (size_t i = 0; i < rows->len && (pid == NO_VALUE || pid != work.pid); i++) {
        int64_t own = span_track(selection->trace, ranges, g_array_index(rows, uint32_t, i))->pid;
        if ((pid == NO_VALUE || own == work.pid) && selection_has_thread(selection, own, NO_VALUE))
            pid = own;
    }
    if (pid != work.pid) {
        sequence_deinit(&work);
        work = work_sequence(selection, pid);
    }
    local(sequence) on_cpu = range_sequence(selection, pid);
    owned(marker) of_work = work.count ? range_marker(&work, rows, name, is_folded) : NULL;
    owned(marker) of_ranges = on_cpu.count ? range_marker(&on_cpu, rows, name, is_folded) : NULL;
    size_t instances = of_ranges ? of_ranges->places->len : 0;
    /* Ranges that mostly launch nothing are timed where they run themselves. */
    if (of_work && of_work->places->len && 2 * (size_t)of_work->places->len >= instances)
        return loop_from(&work, of_work);
    return instances ? loop_from(&on_cpu, of_ranges) : NULL;
}

static struct loop *named_loop(struct selection *selection, const char *name, GError **error)
{
    g_autoptr(GArray) exact =
        selection->selector->fold_names ? NULL : find_ranges(selection->trace, name, false, NULL);
    g_autoptr(GArray) folded = exact ? NULL : find_ranges(selection->trace, name, true, error);
    return exact || folded ? loop_of_ranges(selection, exact ?: folded, name, !exact) : NULL;
}

static struct loop *detect(struct selection *selection)
{
    local(sequence) work = work_sequence(selection, NO_VALUE);
    struct loop *loop = detect_in(&work);
    if (loop)
        return loop;
    /* Steps that differ in their work still repeat in their ranges. */
    local(sequence) ranges = range_sequence(selection, work.count ? work.pid : NO_VALUE);
    owned(loop) on_cpu = detect_in(&ranges);
    return on_cpu && work.count ? named_loop(selection, on_cpu->range, NULL)
                                : g_steal_pointer(&on_cpu);
}

/** The steps that the program told its profiler of count even if they are too few to repeat. */
static struct loop *told_or_detected(struct selection *selection)
{
    const char *step = selection->trace->step_range;
    owned(loop) detected = detect(selection);
    struct loop *told = step && (!detected || g_strcmp0(detected->range, step) != 0)
                            ? named_loop(selection, step, NULL)
                            : NULL;
    return told ?: g_steal_pointer(&detected);
}

static struct loop *marked_loop(struct selection *selection, const char *text, int64_t pid,
                                GError **error)
{
    local(sequence) work = work_sequence(selection, pid);
    owned(marker) marker = find_work_marker(&work, text, error);
    return marker && marker->places->len ? loop_from(&work, marker) : NULL;
}

struct loop *loop_create(struct selection *selection, const char *marker, GError **error)
{
    if (selection->trace->profile) {
        error_set(error, ERROR_NOT_CAPTURED,
                  "each launch was profiled on its own, so the capture has no iterations");
        return NULL;
    }
    g_autoptr(GError) cause = NULL;
    struct loop *loop = !marker ? told_or_detected(selection)
                        : g_str_has_prefix(marker, "nvtx:")
                            ? named_loop(selection, marker + strlen("nvtx:"), &cause)
                            : marked_loop(selection, marker, NO_VALUE, &cause);
    if (cause)
        g_propagate_error(error, g_steal_pointer(&cause));
    else if (!loop && marker)
        error_set(error, ERROR_INPUT, "--on %s matches nothing that starts in the window%s", marker,
                  g_str_has_prefix(marker, "nvtx:") ? "" : " on the busiest GPU; see --gpu");
    else if (!loop)
        error_set(error, ERROR_NOT_CAPTURED,
                  "no loop was found: no range, graph or run of kernels that holds much of the "
                  "work repeats three times; name what starts an iteration with --on");
    return loop;
}

struct loop *loop_in_process(struct selection *selection, const struct loop *loop, int64_t pid)
{
    return marked_loop(selection, loop->marker, pid, NULL);
}

void loop_destroy(struct loop *loop)
{
    if (!loop)
        return;
    g_free(loop->marker);
    g_free(loop->title);
    g_free(loop->range);
    g_free(loop->iterations);
    g_array_unref(loop->others);
    g_free(loop);
}

const struct loop *loop_of(struct selection *selection, GError **error)
{
    selection = selection_around(selection);
    struct loop *loop = derived_find(&selection->derived, "loop");
    if (!loop && (loop = loop_create(selection, selection->selector->marker, error)))
        derived_keep(&selection->derived, "loop", loop, (GDestroyNotify)loop_destroy);
    return loop;
}

struct selection *select_iterations(struct selection *wider, GError **error)
{
    owned(selection) selection = wider;
    const struct loop *loop = loop_of(wider, error);
    if (!loop)
        return NULL;
    size_t first = wider->selector->first_iteration,
           last = wider->selector->last_iteration == INT64_MAX
                      ? loop->count - 1
                      : (size_t)wider->selector->last_iteration;
    if (MAX(first, last) >= loop->count) {
        error_set(error, ERROR_INPUT, "--iteration: the loop of %s has the iterations 0 to %zu",
                  loop->title, loop->count - 1);
        return NULL;
    }
    selection = selection_within(wider, time_of_all(loop->iterations + first, last + 1 - first));
    selection->note = g_strdup_printf("the iterations are marked by %s", loop->title);
    if (selection->window.count)
        return g_steal_pointer(&selection);
    error_set(error, ERROR_INPUT, "the window is empty: that iteration has no length");
    return NULL;
}
