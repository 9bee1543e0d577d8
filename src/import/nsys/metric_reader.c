#include "import/nsys/metric_reader.h"

#include "base/memory.h"
#include "import/nsys/record_reader.h"
#include "import/nsys/sample_runs.h"
#include "import/nsys/values.h"

#include <pthread.h>

struct metric_series {
    uint32_t name;
    bool is_unordered;
    struct value_range values;
    int64_t last;
    struct counter *counter;
};

struct metric_reader {
    struct importer *importer;
    enum counter_source source;
    struct scan scan;
    struct sample_source samples;
    struct keys series; /* by (type, metric) */
    pthread_mutex_t lock;
    GArray *batches; /* of struct metric_batch, by sequence */
};

static void metric_batch_deinit(void *batch)
{
    g_free(((struct metric_batch *)batch)->runs);
}

struct metric_reader *metric_reader_create(struct importer *importer, enum counter_source source,
                                           GError **error)
{
    enum { TYPE, METRIC, NAME };
    static const char *const columns[] = {"typeId", "metricId", "timestamp", "value"};
    bool is_gpu = source == COUNTER_GPU;
    const struct source_table *table =
        source_find_table(importer->source, is_gpu ? "GPU_METRICS" : "SOC_METRICS");
    struct record_table names = {is_gpu ? "TARGET_INFO_GPU_METRICS" : "TARGET_INFO_SOC_METRICS",
                                 {{"typeId"}, {"metricId"}, {"metricName", FIELD_STRING}}};
    local(records) named = {0};
    if (!table || !read_records(importer, &names, &named, error))
        return NULL;
    struct metric_reader *reader = g_new(struct metric_reader, 1);
    *reader = (struct metric_reader){importer,
                                     source,
                                     {.table = table, .context = reader, .takes_packed = true},
                                     {.clocks = {2}, importer->trace->shift_ns},
                                     {2, sizeof(struct metric_series)},
                                     PTHREAD_MUTEX_INITIALIZER,
                                     g_array_new(FALSE, TRUE, sizeof(struct metric_batch))};
    g_array_set_clear_func(reader->batches, metric_batch_deinit);
    for (size_t i = 0; i < SAMPLED_COLUMNS; i++)
        reader->samples.slots[i] = scan_add_column(&reader->scan, columns[i]);
    for (size_t row = 0; row < named.count; row++) {
        const int64_t *key = KEY(named.field[TYPE][row], named.field[METRIC][row]);
        ((struct metric_series *)keys_at(&reader->series, key))->name = named.field[NAME][row];
        if (is_clock_metric(trace_text(importer->trace, named.field[NAME][row])))
            keys_add(&reader->samples.clocks, key);
    }
    return reader;
}

void metric_reader_destroy(struct metric_reader *reader)
{
    if (!reader)
        return;
    keys_deinit(&reader->series);
    keys_deinit(&reader->samples.clocks);
    g_array_unref(reader->batches);
    pthread_mutex_destroy(&reader->lock);
    g_free(reader);
}

/* The first pass. */

static bool survey_batch(void *context, unsigned worker G_GNUC_UNUSED, struct batch *batch,
                         GError **error)
{
    struct metric_reader *reader = context;
    int64_t refused;
    struct metric_batch found = find_runs(&reader->samples, batch, &refused);
    pthread_mutex_lock(&reader->lock);
    if (reader->batches->len <= batch->sequence)
        g_array_set_size(reader->batches, batch->sequence + 1);
    g_array_index(reader->batches, struct metric_batch, batch->sequence) = found;
    pthread_mutex_unlock(&reader->lock);
    return !refused || refuse_time(reader->scan.table, refused, error);
}

struct scan *metric_reader_survey(struct metric_reader *reader)
{
    g_array_set_size(reader->batches, 0);
    reader->scan.consume = survey_batch;
    return &reader->scan;
}

static void add_run(struct metric_reader *reader, struct sample_run *run)
{
    struct metric_series *series = keys_at(&reader->series, run->key);
    if (!series->counter) {
        series->counter = build_metric(reader->importer->trace, reader->source, run->key[0],
                                       run->key[1], series->name);
        series->values = NO_VALUES;
        series->last = run->first;
    }
    series->is_unordered |= run->is_unordered || run->first < series->last;
    series->last = run->last;
    series->values = value_range_widen(series->values, run->values);
    series->counter->total += run->count;
    run->counter = series->counter;
}

bool metric_reader_add_counters(struct metric_reader *reader, GError **error)
{
    struct trace *trace = reader->importer->trace;
    size_t without_time = 0, without_value = 0;
    for (size_t i = 0; i < reader->batches->len; i++) {
        const struct metric_batch *batch = &g_array_index(reader->batches, struct metric_batch, i);
        without_time += batch->without_time;
        without_value += batch->without_value;
        for (uint32_t number = 0; number < batch->count; number++)
            add_run(reader, &batch->runs[number]);
    }
    g_autofree char *skipped = g_strdup_printf("%s: skipped %zu row(s) without a time",
                                               reader->scan.table->name, without_time);
    if (without_time)
        build_fact(trace, PART_COUNTERS, true, "skipped", skipped);
    if (without_value)
        build_fact(trace, PART_COUNTERS, true, "skipped",
                   "skipped metric samples that have no value");
    for (uint32_t i = 0; i < reader->series.count; i++) {
        const struct metric_series *series = keys_value(&reader->series, i);
        if (series->counter)
            settle_metric_unit(trace, series->counter, series->values);
    }
    return metric_reader_fill(reader, &(struct intervals){0}, error);
}

/* Later passes. */

static bool needs_batch(void *context, size_t sequence)
{
    const GArray *batches = ((struct metric_reader *)context)->batches;
    return sequence < batches->len &&
           g_array_index(batches, struct metric_batch, sequence).is_needed;
}

static bool fill_batch(void *context, unsigned worker G_GNUC_UNUSED, struct batch *batch,
                       GError **error)
{
    const struct metric_reader *reader = context;
    return !needs_batch(context, batch->sequence) ||
           copy_runs(&reader->samples, batch,
                     &g_array_index(reader->batches, struct metric_batch, batch->sequence)) ||
           fail(error, ERROR_INPUT, CHANGED_WHILE_READ);
}

/** Gives each run its place, and returns whether any is to be read. */
static bool place_runs(struct metric_reader *reader, const struct intervals *exact)
{
    int64_t shift = reader->importer->trace->shift_ns;
    bool is_any_needed = false;
    for (size_t i = 0; i < reader->batches->len; i++) {
        struct metric_batch *batch = &g_array_index(reader->batches, struct metric_batch, i);
        batch->is_needed = false;
        for (uint32_t number = 0; number < batch->count; number++) {
            struct sample_run *run = &batch->runs[number];
            const struct metric_series *series = keys_lookup(&reader->series, run->key);
            run->is_exact = !exact || series->is_unordered ||
                            intervals_covered(exact, (struct interval){run->first + shift - 1,
                                                                       run->last + shift + 1});
            run->place = run->counter->count;
            run->counter->count +=
                run->is_exact ? (size_t)run->count : 1 + (run->first < run->last);
            batch->is_needed |= run->is_exact;
        }
        is_any_needed |= batch->is_needed;
    }
    return is_any_needed;
}

static void write_merged(const struct sample_run *run, int64_t shift)
{
    size_t place = run->place;
    if (run->first < run->last) {
        run->counter->time[place] = run->first + shift;
        run->counter->value[place++] = run->area / (double)(run->last - run->first);
    }
    run->counter->time[place] = run->last + shift;
    run->counter->value[place] = run->last_value;
}

bool metric_reader_fill(struct metric_reader *reader, const struct intervals *exact, GError **error)
{
    struct metric_series *all = (struct metric_series *)reader->series.values;
    for (uint32_t i = 0; i < reader->series.count; i++)
        if (all[i].counter)
            all[i].counter->count = 0;
    bool must_read = place_runs(reader, exact);
    for (uint32_t i = 0; i < reader->series.count; i++) {
        struct counter *counter = all[i].counter;
        if (counter &&
            (!array_try_resize(&counter->time, counter->count, sizeof *counter->time, error) ||
             !array_try_resize(&counter->value, counter->count, sizeof *counter->value, error)))
            return false;
    }
    for (size_t i = 0; i < reader->batches->len; i++) {
        const struct metric_batch *batch = &g_array_index(reader->batches, struct metric_batch, i);
        for (uint32_t number = 0; number < batch->count; number++)
            if (!batch->runs[number].is_exact)
                write_merged(&batch->runs[number], reader->importer->trace->shift_ns);
    }
    struct scan scan = reader->scan;
    scan.consume = fill_batch;
    scan.needs_batch = needs_batch;
    if (must_read && !source_scan(reader->importer->source, (struct scan *[]){&scan}, 1, error))
        return false;
    for (uint32_t i = 0; i < reader->series.count; i++)
        if (all[i].is_unordered)
            counter_sort(all[i].counter);
    return true;
}
