/*
 * The slow twin finds every range around each launch. Here a range is a run of its thread's
 * launches, and the runs of one name are swept together, so their overlap costs nothing.
 */
#include "analysis/ranges/range_kernels.h"

#include "base/memory.h"
#include "model/launches.h"

struct launching_thread {
    GArray *kernels; /* uint32_t rows, by launch */
    uint32_t hint;   /* where the last search ended */
};

/** Positions in a launcher's kernels, half-open. */
struct launch_run {
    uint32_t first, end;
};

struct namesake_ranges {
    uint32_t launcher, range;
    GArray *runs;
};

struct kernel_sweep {
    const struct range_kernel_search *search;
    struct keys launchers;   /* by (pid, tid) */
    struct keys groups;      /* by (launcher, name, domain, style) */
    int64_t *launched;       /* by kernel */
    uint32_t *name_new_from; /* by kernel: the position after the last of its name and launcher */
    uint32_t *closing;       /* by position: how many open runs end there */
    bool *is_in_range;       /* by kernel */
};

static void kernel_sweep_deinit(struct kernel_sweep *sweep)
{
    for (uint32_t i = 0; i < sweep->launchers.count; i++)
        g_array_unref(((struct launching_thread *)keys_value(&sweep->launchers, i))->kernels);
    for (uint32_t i = 0; i < sweep->groups.count; i++)
        g_array_unref(((struct namesake_ranges *)keys_value(&sweep->groups, i))->runs);
    keys_deinit(&sweep->launchers);
    keys_deinit(&sweep->groups);
    g_free(sweep->launched);
    g_free(sweep->name_new_from);
    g_free(sweep->closing);
    g_free(sweep->is_in_range);
}

static void find_launchers(struct kernel_sweep *sweep)
{
    const struct range_kernel_search *search = sweep->search;
    const uint32_t *launches = launches_of(search->trace, KIND_KERNEL);
    const struct spans *calls = trace_kind(search->trace, KIND_API);
    for (uint32_t row = 0; row < search->kernels->count; row++) {
        if (!selected_has(search->kernels, row) || launches[row] == NO_ROW)
            continue;
        const struct track *thread = span_track(search->trace, calls, launches[row]);
        struct launching_thread *launcher =
            keys_at(&sweep->launchers, KEY(thread->pid, thread->tid));
        launcher->kernels = launcher->kernels ?: g_array_new(FALSE, FALSE, sizeof row);
        g_array_append_val(launcher->kernels, row);
        sweep->launched[row] = calls->start[launches[row]];
    }
}

static void order_launches(struct kernel_sweep *sweep, const struct launching_thread *launcher)
{
    uint32_t *rows = (uint32_t *)launcher->kernels->data;
    sort_rows(rows, launcher->kernels->len, sweep->launched, NULL);
    local(keys) names = {1, sizeof(uint32_t)};
    for (uint32_t i = 0; i < launcher->kernels->len; i++) {
        uint32_t *after = keys_at(&names, KEY(sweep->search->kernel_names[rows[i]]));
        sweep->name_new_from[rows[i]] = *after;
        *after = i + 1;
    }
}

/** A range cannot end inside one call and hold a later one, as both are on its thread. */
static struct launch_run run_within(const struct kernel_sweep *sweep,
                                    struct launching_thread *launcher, const uint32_t *launches,
                                    struct interval time)
{
    const int64_t *returned = trace_kind(sweep->search->trace, KIND_API)->end;
    const uint32_t *rows = (const uint32_t *)launcher->kernels->data;
    size_t count = launcher->kernels->len,
           first = first_row_from(sweep->launched, rows, 0, count, launcher->hint, time.start),
           end = first_row_from(sweep->launched, rows, first, count, first,
                                add_saturating(time.end, 1));
    while (end > first && returned[launches[rows[end - 1]]] > time.end)
        end--;
    launcher->hint = first;
    return (struct launch_run){first, end};
}

static void find_groups(struct kernel_sweep *sweep)
{
    const struct range_kernel_search *search = sweep->search;
    struct trace *trace = search->trace;
    const struct spans *ranges = trace_spans(trace, KIND_NVTX);
    const uint32_t *launches = launches_of(trace, KIND_KERNEL);
    g_autofree uint32_t *launcher_at = g_new(uint32_t, trace->tracks.count);
    for (uint32_t i = 0; i < trace->tracks.count; i++) {
        const struct track *track = trace_track(trace, i);
        launcher_at[i] = keys_find(&sweep->launchers, KEY(track->pid, track->tid));
    }
    for (uint32_t row = 0; row < ranges->count; row++) {
        const struct track *track = span_track(trace, ranges, row);
        uint32_t launcher = launcher_at[ranges->track[row]];
        if (launcher == NO_KEY || !(search->styles & BIT(track->style)))
            continue;
        struct launch_run run = run_within(sweep, keys_value(&sweep->launchers, launcher), launches,
                                           span_interval(ranges, row));
        if (run.first == run.end)
            continue;
        struct namesake_ranges *group = keys_at(
            &sweep->groups, KEY(launcher, search->range_names[row], track->domain, track->style));
        if (!group->runs)
            *group = (struct namesake_ranges){launcher, row, g_array_new(FALSE, FALSE, sizeof run)};
        g_array_append_val(group->runs, run);
    }
}

/**
 * How many of the begun runs begin at `from` or later and hold `position`. It drops the ended ones
 * that it meets, so each is met once.
 */
static uint32_t count_open_since(struct launch_run *begun, size_t *count, uint32_t from,
                                 uint32_t position)
{
    size_t first = *count;
    while (first && begun[first - 1].first >= from)
        first--;
    size_t kept = first;
    for (size_t i = first; i < *count; i++)
        if (begun[i].end > position)
            begun[kept++] = begun[i];
    *count = kept;
    return kept - first;
}

static int compare_runs(const void *a, const void *b)
{
    return compare_integers(((const struct launch_run *)a)->first,
                            ((const struct launch_run *)b)->first);
}

static void sweep_group(const struct kernel_sweep *sweep, const struct namesake_ranges *group,
                        range_kernel_visitor *visit, void *context)
{
    const struct launching_thread *launcher = keys_value(&sweep->launchers, group->launcher);
    g_array_sort(group->runs, compare_runs);
    struct launch_run *runs = (struct launch_run *)group->runs->data;
    size_t next = 0, begun = 0; /* the begun runs are kept at the front of the same array */
    for (uint32_t position = 0, open = 0; open || next < group->runs->len;) {
        if (!open) {
            position = runs[next].first;
            begun = 0;
        }
        for (; next < group->runs->len && runs[next].first == position; next++, open++) {
            sweep->closing[runs[next].end]++;
            runs[begun++] = runs[next];
        }
        uint32_t kernel = g_array_index(launcher->kernels, uint32_t, position);
        sweep->is_in_range[kernel] = true;
        visit(context, &(struct range_kernel){
                           kernel, group->range, open,
                           count_open_since(runs, &begun, sweep->name_new_from[kernel], position)});
        open -= sweep->closing[++position];
        sweep->closing[position] = 0;
    }
}

void visit_range_kernels(const struct range_kernel_search *search, range_kernel_visitor *visit,
                         void *context)
{
    size_t count = search->kernels->count;
    local(kernel_sweep) sweep = {search,
                                 {2, sizeof(struct launching_thread)},
                                 {4, sizeof(struct namesake_ranges)},
                                 array_new(int64_t, count),
                                 array_new(uint32_t, count),
                                 g_new0(uint32_t, count + 1),
                                 g_new0(bool, count + 1)};
    find_launchers(&sweep);
    for (uint32_t i = 0; i < sweep.launchers.count; i++)
        order_launches(&sweep, keys_value(&sweep.launchers, i));
    find_groups(&sweep);
    for (uint32_t i = 0; i < sweep.groups.count; i++)
        sweep_group(&sweep, keys_value(&sweep.groups, i), visit, context);
    for (uint32_t row = 0; row < count; row++)
        if (selected_has(search->kernels, row) && !sweep.is_in_range[row])
            visit(context, &(struct range_kernel){row, NO_ROW, 1});
}
