/* Sampled metrics to counters and pass groups. */
#include "import/ncu/launch.h"

#include "base/memory.h"

#include <math.h>

enum { MAX_PASS_GROUPS = 256, MAX_SAMPLED_METRICS = 4096 };

/** A first timestamp of 0 is missing rather than early if the next is later than this. */
#define MAX_FIRST_INTERVAL (INT64_C(10) * 1000000000)

static int64_t median(const int64_t *values, size_t count)
{
    g_autofree int64_t *copy = array_new(int64_t, count);
    memcpy(copy, values, count * sizeof *values);
    return select_rank(copy, count, count / 2);
}

/** 0 for a lone sample. */
static int64_t median_length(const struct counter *counter)
{
    if (counter->count < 2)
        return 0;
    g_autofree int64_t *lengths = array_new(int64_t, counter->count - 1);
    for (size_t i = 1; i < counter->count; i++)
        lengths[i - 1] = counter->time[i] - counter->time[i - 1];
    return select_rank(lengths, counter->count - 1, (counter->count - 2) / 2);
}

/** Keeps the samples whose times ascend and lie near the others. */
static void drop_strays(struct counter *counter)
{
    int64_t middle = median(counter->time, counter->count);
    size_t kept = 0;
    for (size_t i = 0; i < counter->count; i++) {
        int64_t time = counter->time[i];
        bool is_spike = i + 2 < counter->count && time > counter->time[i + 2] && kept &&
                        counter->time[i + 1] > counter->time[kept - 1] &&
                        time > counter->time[i + 1];
        if (llabs(time - middle) > MAX_RESULT_TIME || is_spike ||
            (kept && time <= counter->time[kept - 1]))
            continue;
        counter->time[kept] = time;
        counter->value[kept++] = counter->value[i];
    }
    counter->count = kept;
}

/** A GB200 capture of 2025.3 has a first sample without its timestamp. */
static bool repair_first_time(struct counter *counter)
{
    int64_t *time = counter->time;
    if (counter->count < 3 || time[0] != 0 || time[1] <= MAX_FIRST_INTERVAL || time[2] <= time[1] ||
        time[2] - time[1] > MAX_FIRST_INTERVAL)
        return false;
    time[0] = time[1] - (time[2] - time[1]);
    return true;
}

static void read_samples(struct launch_import *import, const struct ncu_metric *metric,
                         struct counter *counter)
{
    counter->time = array_new(int64_t, metric->instance_count);
    counter->value = array_new(double, metric->instance_count);
    struct protobuf rest = metric->instances;
    for (struct ncu_instance sample; ncu_next_instance(&rest, &sample);) {
        int64_t time = stored_integer(sample.key);
        if (time == NO_VALUE || time > MAX_TIME || !ncu_is_number(sample.value) ||
            !isfinite(sample.value.real))
            continue;
        counter->time[counter->count] = time;
        counter->value[counter->count++] = sample.value.real;
    }
    import->launch->repaired_count += repair_first_time(counter);
    if (counter->count)
        drop_strays(counter);
    import->launch->bad_count += (int64_t)(metric->instance_count - counter->count);
}

static void describe_counter(struct launch_import *import, struct counter *counter,
                             bool has_own_timeline)
{
    struct trace *trace = import->trace;
    const struct place *place = keys_lookup(&import->places, KEY(counter->name));
    const char *name = trace_text(trace, counter->name);
    g_autofree char *unit = metric_unit(name);
    counter->source = COUNTER_PM;
    counter->gpu = import->launch->track.gpu;
    counter->type_id = counter->metric_id = NO_VALUE;
    counter->launch = import->number;
    counter->unit = strings_add(trace->strings, unit);
    counter->is_extra = !place || !place->is_timeline_row || (has_own_timeline && !place->fits_gpu);
    counter->label =
        place && place->label ? place->label : strings_add(trace->strings, metric_bare_name(name));
    counter->group =
        !counter->is_extra && place->group ? place->group : strings_add(trace->strings, "Other");
}

/** The instance of a metric that has one for each pass group. */
static int64_t pass_setting(const struct launch_import *import, const char *name, int64_t pass)
{
    const struct ncu_metric *metric = stored_metric(import, name);
    struct protobuf rest = metric ? metric->instances : (struct protobuf){0};
    struct ncu_instance instance;
    for (size_t i = 0; i < MAX_PASS_GROUPS && ncu_next_instance(&rest, &instance); i++)
        if ((int64_t)instance.key.integer == pass)
            return stored_integer(instance.value);
    return NO_VALUE;
}

static void add_pass(struct launch_import *import, int64_t number)
{
    struct pass_group pass = {
        number, .interval_ns = pass_setting(import, "profiler__pmsampler_interval_time", number),
        .interval_cycles = pass_setting(import, "profiler__pmsampler_interval_cycles", number),
        .dropped = pass_setting(import, "profiler__pmsampler_dropped_samples", number),
        .merged = pass_setting(import, "profiler__pmsampler_merged_samples", number)};
    if (pass.interval_ns <= 0 || pass.interval_ns > MAX_RESULT_TIME)
        pass.interval_ns = NO_VALUE;
    g_array_append_val(import->launch->passes, pass);
}

/** Fills `numbers` with each listed metric's name and its int64_t pass group. */
static void read_pass_lists(struct launch_import *import, struct keys *numbers)
{
    const struct ncu_metric *lists = stored_metric(import, "profiler__pmsampler_pass_groups");
    struct protobuf rest = lists ? lists->instances : (struct protobuf){0};
    for (struct ncu_instance list; ncu_next_instance(&rest, &list);) {
        for (struct protobuf names = list.value.text, name; protobuf_size(names);) {
            const uint8_t *comma = memchr(names.at, ',', protobuf_size(names));
            name = (struct protobuf){names.at, comma ? comma : names.end};
            names.at = comma ? comma + 1 : names.end;
            *(int64_t *)keys_at(numbers, KEY(ncu_intern(import->trace->strings, name))) =
                (int64_t)(list.key.integer & INT64_MAX);
        }
    }
}

/** Metrics that no list names form a group with those that start at the same moment. */
static size_t find_pass(struct launch_import *import, struct keys *passes, const int64_t *number,
                        const struct counter *counter)
{
    size_t index = keys_add(passes, number ? KEY(*number, 0) : KEY(NO_VALUE, counter->time[0]));
    if (index == import->launch->passes->len)
        add_pass(import, number ? *number : NO_VALUE);
    return index;
}

static void close_counter(struct counter *counter, struct pass_group *pass)
{
    int64_t length = median_length(counter) ?: MAX(pass->interval_ns, 0);
    counter->end = counter->time[counter->count - 1] + length;
    if (pass->interval_ns == NO_VALUE && length)
        pass->interval_ns = length;
}

static size_t timeline_order(const struct launch_import *import, const struct counter *counter)
{
    const struct place *place = keys_lookup(&import->places, KEY(counter->name));
    return counter->is_extra ? SIZE_MAX : place->order;
}

static int compare_rows(const void *first, const void *second, void *import)
{
    size_t a = timeline_order(import, ((const struct sampled_metric *)first)->counter),
           b = timeline_order(import, ((const struct sampled_metric *)second)->counter);
    return (a > b) - (a < b);
}

/** Puts the launch's counters, which are the trace's last, into the timeline's order. */
static void arrange_counters(struct launch_import *import)
{
    const struct profiled_launch *launch = import->launch;
    GPtrArray *counters = import->trace->counters;
    bool has_own_timeline = false;
    for (size_t i = 0; i < launch->sampled->len; i++) {
        const struct place *place =
            keys_lookup(&import->places, KEY(launch_metric(launch, i)->counter->name));
        has_own_timeline |= place && place->is_timeline_row && place->fits_gpu;
    }
    for (size_t i = 0; i < launch->sampled->len; i++)
        describe_counter(import, launch_metric(launch, i)->counter, has_own_timeline);
    g_array_sort_with_data(launch->sampled, compare_rows, import);
    for (size_t i = 0; i < launch->sampled->len; i++)
        counters->pdata[counters->len - launch->sampled->len + i] =
            launch_metric(launch, i)->counter;
}

bool import_samples(struct launch_import *import, GError **error)
{
    struct profiled_launch *launch = import->launch;
    local(keys) numbers = {1, sizeof(int64_t)};
    local(keys) passes = {2};
    read_pass_lists(import, &numbers);
    for (size_t i = 0; i < import->stored->metrics.count; i++) {
        const struct ncu_metric *metric = ncu_metric_at(import->stored, i);
        const int64_t *number = keys_lookup(&numbers, KEY(metric->name));
        if (!(metric->is_timed || number) || !metric->instance_count ||
            g_str_has_prefix(trace_text(import->trace, metric->name), "profiler__"))
            continue;
        struct counter read = {.name = metric->name};
        read_samples(import, metric, &read);
        if (!read.count) {
            g_free(read.time);
            g_free(read.value);
            continue;
        }
        struct counter *counter = build_counter(import->trace, &read);
        struct sampled_metric sampled = {counter, find_pass(import, &passes, number, counter)};
        g_array_append_val(launch->sampled, sampled);
        close_counter(counter, launch_pass(launch, sampled.pass));
        if (launch->sampled->len > MAX_SAMPLED_METRICS || passes.count > MAX_PASS_GROUPS)
            return fail(error, ERROR_INPUT,
                        "has more than the limit of %d sampled metrics in %d pass groups",
                        MAX_SAMPLED_METRICS, MAX_PASS_GROUPS);
    }
    arrange_counters(import);
    return true;
}
