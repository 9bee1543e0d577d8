/* The searches for GPUs that are underused. */
#include "analysis/rules/searches.h"

#include "analysis/gpu/busy.h"
#include "model/launches.h"
#include "model/order.h"

/** A longer wait is a stall of the program, not the cost of launching. */
enum { MAX_LAUNCH_GAP_NS = 200000, MIN_STRETCH = 10 };

enum { MIN_TINY_KERNELS = 20 };

/** A launch call that takes longer is waiting for a full queue or loading a module. */
enum { MAX_LAUNCH_COST_NS = 50000 };

static struct intervals overhead_in_window(struct selection *selection)
{
    local(intervals) all = overhead_time(selection->trace);
    struct intervals inside = intervals_intersection(&all, selection_window(selection));
    intervals_index(&inside);
    return inside;
}

void search_gaps(struct search *search)
{
    const GArray *uses = gpu_uses(search->selection, SELECT_LENIENT, false);
    const struct intervals *window = selection_window(search->selection);
    local(intervals) overhead = overhead_in_window(search->selection);
    for (size_t u = 0; u < uses->len; u++) {
        const struct gpu_use *use = &g_array_index(uses, struct gpu_use, u);
        for (size_t i = 1; i < use->any.count; i++) {
            struct interval gap = {use->any.items[i - 1].end, use->any.items[i].start};
            if (interval_length(gap) < search->limits.gap)
                continue;
            int64_t profiling = intervals_covered(&overhead, gap),
                    idle = intervals_covered(window, gap) - profiling;
            if (idle >= MAX(search->limits.gap, 1))
                search->found(search,
                              &(struct finding){use->gpu, NO_VALUE, 0, gap, idle, 1, profiling});
        }
    }
}

static void search_gpu_utilisation(struct search *search, const struct gpu_use *use,
                                   const struct intervals *overhead)
{
    const struct intervals *window = selection_window(search->selection);
    struct interval working = interval_clip(intervals_hull(&use->any), intervals_hull(window));
    local(intervals) excused = intervals_difference(overhead, &use->any);
    intervals_index(&excused);
    size_t chunks = MIN(search->limits.chunks, interval_length(working));
    struct finding low = {use->gpu, NO_VALUE};
    for (size_t i = 0; i <= chunks; i++) {
        struct interval chunk =
            i < chunks ? interval_part(working, i, chunks) : (struct interval){0};
        int64_t length = intervals_covered(window, chunk);
        int64_t used = intervals_covered_by_both(window, &use->any, chunk) +
                       intervals_covered(&excused, chunk);
        if ((double)used * 100 < (double)length * (double)search->limits.threshold) {
            low.time = (struct interval){low.count ? low.time.start : chunk.start, chunk.end};
            low.at_stake += length - used;
            low.detail += used;
            low.count = 1;
        } else if (low.count) {
            search->found(search, &low);
            low = (struct finding){use->gpu, NO_VALUE};
        }
    }
}

void search_low_utilisation(struct search *search)
{
    const GArray *uses = gpu_uses(search->selection, SELECT_LENIENT, false);
    local(intervals) overhead = overhead_in_window(search->selection);
    for (size_t u = 0; u < uses->len; u++)
        search_gpu_utilisation(search, &g_array_index(uses, struct gpu_use, u), &overhead);
}

/** A GPU's run of work that each arrived only just in time. */
struct stretch {
    bool has_worked;
    int64_t busy_until;
    struct finding finding;
};

static void end_stretch(struct search *search, struct stretch *stretch)
{
    struct finding *finding = &stretch->finding;
    finding->detail = interval_length(finding->time) - finding->at_stake;
    if (finding->count >= MIN_STRETCH && finding->at_stake > finding->detail / 4)
        search->found(search, finding);
    finding->count = finding->at_stake = 0;
}

void search_launch_bound(struct search *search)
{
    struct trace *trace = search->selection->trace;
    const uint32_t *launches[GPU_KINDS];
    const struct selected *selected[GPU_KINDS];
    for (size_t kind = 0; kind < GPU_KINDS; kind++) {
        launches[kind] = launches_of(trace, kind);
        selected[kind] = select_spans(search->selection, kind, SELECT_LENIENT);
    }
    const struct spans *calls = trace_kind(trace, KIND_API), *spans;
    local(keys) gpus = {1, sizeof(struct stretch)};
    g_autofree uint32_t *gpu_of_track = g_new(uint32_t, trace->tracks.count);
    for (uint32_t track = 0; track < trace->tracks.count; track++)
        gpu_of_track[track] = keys_add(&gpus, &trace_track(trace, track)->gpu);

    struct merged_walk walk;
    merged_walk_init(&walk, trace, GPU_KIND_BITS);
    for (uint32_t row = 0; (spans = merged_walk_next(&walk, &row));) {
        if (!selected_has(selected[spans->kind], row))
            continue;
        uint32_t gpu = gpu_of_track[spans->track[row]], call = launches[spans->kind][row];
        struct stretch *stretch = keys_value(&gpus, gpu);
        struct finding *finding = &stretch->finding;
        int64_t idle = spans->start[row] - stretch->busy_until;
        if (stretch->has_worked && idle > 0 && idle <= MAX_LAUNCH_GAP_NS && call != NO_ROW &&
            calls->end[call] > stretch->busy_until) {
            if (!finding->count)
                *finding = (struct finding){keys_key(&gpus, gpu)[0], NO_VALUE,
                                            .time.start = stretch->busy_until};
            finding->time.end = spans->end[row];
            finding->at_stake += idle;
            finding->count++;
        } else if (finding->count) {
            end_stretch(search, stretch);
        }
        stretch->busy_until =
            stretch->has_worked ? MAX(stretch->busy_until, spans->end[row]) : spans->end[row];
        stretch->has_worked = true;
    }
    for (uint32_t gpu = 0; gpu < gpus.count; gpu++)
        end_stretch(search, keys_value(&gpus, gpu));
}

void search_tiny_kernels(struct search *search)
{
    struct trace *trace = search->selection->trace;
    const uint32_t *launches = launches_of(trace, KIND_KERNEL);
    const struct selected *selected = select_spans(search->selection, KIND_KERNEL, SELECT_LENIENT);
    const struct spans *kernels = selected->spans, *calls = trace_kind(trace, KIND_API);
    g_autofree bool *is_charged = g_new0(bool, calls->count + 1);
    local(keys) sums = {2, sizeof(struct finding)};
    for (size_t row = 0; row < selected->count; row++) {
        struct interval time = span_interval(kernels, row);
        int64_t duration;
        if (interval_length(time) >= search->limits.tiny ||
            !selected_take(selected, row, &duration))
            continue;
        int64_t gpu = span_track(trace, kernels, row)->gpu;
        struct finding *sum = keys_at(&sums, KEY(gpu, kernels->name[row]));
        if (!sum->count++)
            *sum = (struct finding){gpu, NO_VALUE, kernels->name[row], time, .count = 1};
        sum->time =
            (struct interval){MIN(sum->time.start, time.start), MAX(sum->time.end, time.end)};
        /* One graph launch starts many kernels, but costs its time once. */
        uint32_t call = launches[row];
        int64_t launching =
            call == NO_ROW || is_charged[call]
                ? 0
                : MIN(interval_length(span_interval(calls, call)), MAX_LAUNCH_COST_NS);
        is_charged[MIN(call, calls->count)] = true;
        sum->detail = add_saturating(sum->detail, launching);
        sum->at_stake = add_saturating(sum->at_stake, add_saturating(duration, launching));
    }
    for (uint32_t i = 0; i < sums.count; i++)
        if (((struct finding *)keys_value(&sums, i))->count >= MIN_TINY_KERNELS)
            search->found(search, keys_value(&sums, i));
}

void search_exposed_communication(struct search *search)
{
    const GArray *uses = gpu_uses(search->selection, SELECT_LENIENT, false);
    for (size_t u = 0; u < uses->len; u++) {
        const struct gpu_use *use = &g_array_index(uses, struct gpu_use, u);
        local(intervals) communication =
            intervals_intersection(&use->communication, selection_window(search->selection));
        local(intervals) exposed = intervals_difference(&communication, &use->compute);
        intervals_index(&exposed);
        for (size_t i = 0; i < communication.count; i++) {
            struct interval time = communication.items[i];
            int64_t alone = intervals_covered(&exposed, time);
            if (alone)
                search->found(search, &(struct finding){use->gpu, NO_VALUE, 0, time, alone, 1,
                                                        interval_length(time) - alone});
        }
    }
}
