/* Each pass group is a replay with a clock of its own. This finds the kernel in each. */
#include "import/ncu/launch.h"

#include <inttypes.h>
#include <math.h>

enum { MAX_CONTEXT_SWITCHES = 1 << 16 };

/** One pass group, in the file's times. */
struct replay {
    const struct launch_import *import;
    struct pass_group *pass;
    GPtrArray *counters;    /* at least one */
    struct interval extent; /* of their samples */
};

static struct protobuf events_of(const struct replay *replay, const char *prefix)
{
    g_autofree char *name = g_strdup_printf("%s_%" PRId64, prefix, replay->pass->number);
    const struct ncu_metric *metric = stored_metric(replay->import, name);
    return metric ? metric->instances : (struct protobuf){0};
}

/** Skips events that are nowhere near the samples. */
static bool next_event(const struct replay *replay, struct protobuf *events, int64_t *time,
                       bool *is_set)
{
    for (struct ncu_instance event; ncu_next_instance(events, &event);) {
        *time = stored_integer(event.key);
        *is_set = event.value.real != 0;
        if (*time != NO_VALUE && llabs(*time - replay->extent.start) <= MAX_RESULT_TIME)
            return true;
    }
    return false;
}

/** From the first start to the last end, as a range or a graph can have several. */
static struct interval find_workload(const struct replay *replay)
{
    struct interval workload = {NO_VALUE, NO_VALUE};
    struct protobuf starts = events_of(replay, "profiler__timestamp_workload_start"),
                    ends = events_of(replay, "profiler__timestamp_workload_end");
    int64_t time;
    for (bool unused; next_event(replay, &starts, &time, &unused);)
        workload.start = workload.start == NO_VALUE ? time : MIN(workload.start, time);
    for (bool unused; next_event(replay, &ends, &time, &unused);)
        workload.end = MAX(workload.end, time);
    return workload;
}

/** Our context runs from a switch of value 1 to the next switch. NULL if it never does. */
static GArray *find_own_time(const struct replay *replay)
{
    g_autoptr(GArray) own = g_array_new(FALSE, FALSE, sizeof(struct interval));
    struct protobuf switches = events_of(replay, "profiler__pmsampler_ctxsw");
    int64_t time, since = NO_VALUE, reached = 0;
    for (bool is_ours; next_event(replay, &switches, &time, &is_ours);) {
        reached = MAX(reached, time);
        if (since != NO_VALUE && !is_ours)
            g_array_append_vals(own, &(struct interval){since, reached}, 1);
        since = !is_ours ? NO_VALUE : since == NO_VALUE ? reached : since;
    }
    if (since != NO_VALUE)
        g_array_append_vals(own, &(struct interval){since, MAX(since, replay->extent.end)}, 1);
    return own->len ? g_steal_pointer(&own) : NULL;
}

/** Memory and buses show other traffic too, but these units work only while a kernel runs. */
static bool is_inside_sm(const struct replay *replay, const struct counter *counter)
{
    static const char *const units[] = {"sm__", "smsp__", "tpc__", "l1tex__", "gr__ctas"};
    const char *name = metric_bare_name(trace_text(replay->import->trace, counter->name));
    for (size_t i = 0; i < G_N_ELEMENTS(units); i++)
        if (g_str_has_prefix(name, units[i]))
            return !strstr(name, "cycles_elapsed");
    return false;
}

/** Adds, for each sample of the first counter, its share of each counter's total. */
static bool add_activity(const struct replay *replay, bool only_sm, double *activity)
{
    const struct counter *first = replay->counters->pdata[0];
    bool has_any = false;
    for (size_t c = 0; c < replay->counters->len; c++) {
        const struct counter *counter = replay->counters->pdata[c];
        double total = 0;
        for (size_t i = 0; i < counter->count; i++)
            total += fabs(counter->value[i]);
        if (total == 0 || (only_sm && !is_inside_sm(replay, counter)))
            continue;
        has_any = true;
        for (size_t i = 0; i < counter->count; i++) {
            size_t after = count_below(first->time, first->count, counter->time[i] + 1);
            activity[after ? after - 1 : 0] += fabs(counter->value[i]) / total;
        }
    }
    return has_any;
}

static int64_t sample_end(const struct counter *counter, size_t index)
{
    return index + 1 < counter->count ? counter->time[index + 1] : counter->end;
}

/** The busy sample in which a kernel would have to start to cover the most activity. */
static size_t busiest_start(const struct counter *counter, const double *activity, int64_t duration)
{
    size_t best = 0;
    double most = 0, covered = 0;
    for (size_t first = 0, next = 0; first < counter->count; covered -= activity[first++]) {
        while (next < counter->count &&
               (next <= first || counter->time[next] < sample_end(counter, first) + duration))
            covered += activity[next++];
        /* Rounding must not make a later start win a tie. */
        if (activity[first] > 0 && covered > most * (1 + 1e-9)) {
            most = covered;
            best = first;
        }
    }
    return best;
}

/** False if all samples are zero. `duration` may be NO_VALUE. */
static bool find_activity(const struct replay *replay, int64_t duration, struct interval *run)
{
    const struct counter *counter = replay->counters->pdata[0];
    g_autofree double *activity = g_new0(double, counter->count);
    bool is_sm = add_activity(replay, true, activity);
    if (!is_sm && !add_activity(replay, false, activity))
        return false;
    int64_t reach = duration == NO_VALUE ? replay->extent.end - replay->extent.start : duration;
    size_t first = busiest_start(counter, activity, reach);
    while (is_sm && first > 0 && activity[first - 1] > 0)
        first--;
    size_t last = first;
    for (size_t i = first;
         i < counter->count && counter->time[i] < sample_end(counter, first) + reach; i++)
        last = activity[i] > 0 ? i : last;
    *run = (struct interval){counter->time[first], sample_end(counter, last)};
    if (duration == NO_VALUE)
        return true;
    /* A kernel that reaches a sample further than its length explains started late in its first. */
    int64_t least_delay = counter->time[last] - run->start - duration;
    if (least_delay >= 0)
        run->start += (least_delay + sample_end(counter, first) - run->start + 1) / 2;
    run->end = run->start + duration;
    return true;
}

static void find_run(const struct replay *replay)
{
    struct pass_group *pass = replay->pass;
    int64_t duration = replay->import->launch->duration;
    pass->run = find_workload(replay);
    if (pass->run.start != NO_VALUE) {
        pass->alignment = ALIGNED_BY_WORKLOAD;
    } else if (pass->own_time) {
        pass->alignment = ALIGNED_BY_CONTEXT;
        pass->run.start = g_array_index(pass->own_time, struct interval, 0).start;
    } else if (find_activity(replay, duration, &pass->run)) {
        pass->alignment = ALIGNED_BY_ACTIVITY;
    } else {
        pass->alignment = NOT_ALIGNED;
        pass->run = (struct interval){replay->extent.start, NO_VALUE};
    }
    if (pass->run.end <= pass->run.start)
        pass->run.end = duration == NO_VALUE ? MAX(replay->extent.end, pass->run.start)
                                             : pass->run.start + duration;
}

static bool align_pass(struct launch_import *import, size_t index, GError **error)
{
    const struct profiled_launch *launch = import->launch;
    g_autoptr(GPtrArray) counters = g_ptr_array_new();
    struct replay replay = {import, launch_pass(launch, index), counters, {INT64_MAX, 0}};
    for (size_t i = 0; i < launch->sampled->len; i++) {
        struct counter *counter = launch_metric(launch, i)->counter;
        if (launch_metric(launch, i)->pass != index)
            continue;
        g_ptr_array_add(counters, counter);
        replay.extent = (struct interval){MIN(replay.extent.start, counter->time[0]),
                                          MAX(replay.extent.end, counter->end)};
    }
    if (replay.extent.end - replay.extent.start > MAX_RESULT_TIME)
        return fail(error, ERROR_INPUT, "has a pass group that is longer than the limit of a day");
    replay.pass->own_time = find_own_time(&replay);
    if (replay.pass->own_time && replay.pass->own_time->len > MAX_CONTEXT_SWITCHES)
        return fail(error, ERROR_INPUT, "has more than the limit of %d context switches",
                    MAX_CONTEXT_SWITCHES);
    find_run(&replay);
    shift_pass(launch, index, -replay.pass->run.start);
    return true;
}

static void shift_interval(struct interval *interval, int64_t shift)
{
    *interval = (struct interval){interval->start + shift, interval->end + shift};
}

void shift_pass(const struct profiled_launch *launch, size_t index, int64_t shift)
{
    struct pass_group *pass = launch_pass(launch, index);
    shift_interval(&pass->run, shift);
    for (size_t i = 0; pass->own_time && i < pass->own_time->len; i++)
        shift_interval(&g_array_index(pass->own_time, struct interval, i), shift);
    for (size_t m = 0; m < launch->sampled->len; m++) {
        struct counter *counter = launch_metric(launch, m)->counter;
        if (launch_metric(launch, m)->pass != index)
            continue;
        for (size_t i = 0; i < counter->count; i++)
            counter->time[i] += shift;
        counter->end += shift;
    }
}

/** Samples that are all zero fit anywhere, so they start with the others to keep the axis short. */
static void follow_aligned_passes(const struct profiled_launch *launch)
{
    int64_t lead = 0;
    for (size_t i = 0; i < launch->sampled->len; i++)
        lead = MAX(lead, -launch_metric(launch, i)->counter->time[0]);
    for (size_t i = 0; i < launch->sampled->len; i++) {
        const struct sampled_metric *metric = launch_metric(launch, i);
        struct pass_group *pass = launch_pass(launch, metric->pass);
        struct interval run = pass->run;
        int64_t shift = MIN(lead, metric->counter->end - run.end);
        if (pass->alignment == NOT_ALIGNED && metric->counter->time[0] == 0 && shift > 0) {
            shift_pass(launch, metric->pass, -shift);
            pass->run = run;
        }
    }
}

bool align_samples(struct launch_import *import, GError **error)
{
    for (size_t i = 0; i < import->launch->passes->len; i++)
        if (!align_pass(import, i, error))
            return false;
    follow_aligned_passes(import->launch);
    return true;
}
