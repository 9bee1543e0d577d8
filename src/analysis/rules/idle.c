/* The searches for GPUs that are idle. */
#include "analysis/rules/searches.h"

#include "analysis/gpu/busy.h"
#include "analysis/gpu/collectives.h"
#include "analysis/health/health.h"
#include "model/order.h"
#include "select/overhead.h"

/** A longer wait is a stall of the program, not the cost of launching. */
enum { MAX_LAUNCH_GAP_NS = 200000, MIN_STRETCH = 10 };

/** Work that starts this soon after its launch did not stand in a queue. */
enum { JUST_LAUNCHED_NS = 20000 };

static void found_idle(struct search *search, const struct finding *finding)
{
    remove_idle_time(search, search_found(search, finding), finding);
}

static struct intervals overhead_in_window(struct selection *selection)
{
    local(intervals) all = profiler_time(selection->trace);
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
        local(intervals) unknown = unknown_time(search->selection, NO_VALUE, use->gpu);
        local(intervals) excused = intervals_union(&overhead, &unknown);
        intervals_index(&excused);
        for (size_t i = 1; i < use->any.count; i++) {
            struct interval gap = {use->any.items[i - 1].end, use->any.items[i].start};
            if (interval_length(gap) < search->limits.gap)
                continue;
            int64_t profiling = intervals_covered(&overhead, gap),
                    idle = intervals_covered(window, gap) - intervals_covered(&excused, gap);
            if (idle >= MAX(search->limits.gap, 1))
                found_idle(search,
                           &(struct finding){use->gpu, NO_VALUE, 0, gap, idle, 1, profiling});
        }
    }
}

static void search_gpu_utilisation(struct search *search, const struct gpu_use *use,
                                   const struct intervals *overhead)
{
    const struct intervals *window = selection_window(search->selection);
    struct interval working = interval_clip(intervals_hull(&use->any), intervals_hull(window));
    local(intervals) unknown = unknown_time(search->selection, NO_VALUE, use->gpu);
    intervals_include(&unknown, overhead);
    local(intervals) excused = intervals_difference(&unknown, &use->any);
    intervals_index(&excused);
    size_t chunks = MIN(search->limits.chunks, interval_length(working));
    struct finding low = {use->gpu, NO_VALUE};
    for (size_t i = 0; i <= chunks; i++) {
        struct interval chunk =
            i < chunks ? interval_part(working, i, chunks) : (struct interval){0};
        int64_t length = intervals_covered(window, chunk) - intervals_covered(&excused, chunk),
                used = intervals_covered_by_both(window, &use->any, chunk);
        if ((double)used * 100 < (double)length * (double)search->limits.threshold) {
            low.time = (struct interval){low.count ? low.time.start : chunk.start, chunk.end};
            low.duration += length - used;
            low.detail += used;
            low.count = 1;
        } else if (low.count) {
            found_idle(search, &low);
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
    finding->detail = interval_length(finding->time) - finding->duration;
    if (finding->count >= MIN_STRETCH && finding->duration > finding->detail / 4)
        found_idle(search, finding);
    finding->count = finding->duration = 0;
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
    const struct health *health = health_of(search->selection);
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
            calls->end[call] > MIN(stretch->busy_until, spans->start[row] - JUST_LAUNCHED_NS) &&
            !health_doubts(health, span_track(trace, spans, row)->pid,
                           (struct interval){stretch->busy_until, spans->start[row]})) {
            if (!finding->count)
                *finding = (struct finding){keys_key(&gpus, gpu)[0], NO_VALUE,
                                            .time.start = stretch->busy_until};
            finding->time.end = spans->end[row];
            finding->duration += idle;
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

void search_idle_during_mpi(struct search *search)
{
    const GArray *uses = gpu_uses(search->selection, SELECT_LENIENT, true);
    const struct intervals *window = selection_window(search->selection);
    for (size_t u = 0; u < uses->len; u++) {
        const struct gpu_use *use = &g_array_index(uses, struct gpu_use, u);
        local(intervals) calls = {0};
        if (!find_mpi_time(search->selection->trace, use->pid, &calls))
            return;
        local(intervals) inside = intervals_intersection(&calls, window);
        local(intervals) unknown = unknown_time(search->selection, use->pid, use->gpu);
        local(intervals) known = intervals_difference(&inside, &unknown);
        local(intervals) idle = intervals_difference(&known, &use->any);
        for (size_t i = 0; i < idle.count; i++) {
            struct interval time = interval_clip(idle.items[i], search->path->steady);
            if (interval_length(time))
                remove_thread_time(
                    search,
                    search_found(search, &(struct finding){use->gpu, use->pid, 0, time,
                                                           interval_length(time), 1}),
                    use->pid, NO_VALUE, time);
        }
    }
}
