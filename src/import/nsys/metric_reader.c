#include "import/nsys/metric_reader.h"

#include "base/memory.h"
#include "base/parallel.h"
#include "import/nsys/metric_units.h"
#include "import/nsys/record_reader.h"
#include "import/nsys/values.h"

#include <inttypes.h>
#include <math.h>

enum { TYPE, METRIC, TIME, VALUE, SAMPLE_COLUMNS, NAME = TIME };

struct metric_series {
    uint32_t name;
    bool is_clock, is_unordered;
    struct value_range values;
    int64_t last;
    struct counter *counter;
};

/** One counter's samples in one batch. */
struct sample_run {
    int64_t key[2];
    int32_t count;
    uint32_t follower; /* the run of the row after its latest, which is a good guess */
    bool is_clock, is_unordered, is_exact;
    int64_t first, last;
    double last_value, area; /* the area is from the first time to the last */
    struct value_range values;
    struct counter *counter;
    size_t place; /* among the counter's samples */
};

struct metric_batch {
    struct sample_run *runs;
    uint32_t count, without_time, without_value;
    bool is_needed;
};

struct metric_reader {
    struct importer *importer;
    enum counter_source source;
    struct scan scan;
    int slots[SAMPLE_COLUMNS];
    struct keys series; /* by (type, metric); it grows only between passes */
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
                                     .series = {2, sizeof(struct metric_series)},
                                     PTHREAD_MUTEX_INITIALIZER,
                                     g_array_new(FALSE, TRUE, sizeof(struct metric_batch))};
    g_array_set_clear_func(reader->batches, metric_batch_deinit);
    for (size_t i = 0; i < SAMPLE_COLUMNS; i++)
        reader->slots[i] = scan_add_column(&reader->scan, columns[i]);
    for (size_t row = 0; row < named.count; row++)
        *(struct metric_series *)keys_at(&reader->series,
                                         KEY(named.field[TYPE][row], named.field[METRIC][row])) =
            (struct metric_series){
                named.field[NAME][row],
                is_clock_metric(trace_text(importer->trace, named.field[NAME][row]))};
    return reader;
}

void metric_reader_destroy(struct metric_reader *reader)
{
    if (!reader)
        return;
    keys_deinit(&reader->series);
    g_array_unref(reader->batches);
    pthread_mutex_destroy(&reader->lock);
    g_free(reader);
}

/* Both passes. */

/** A batch on its way through, with the runs found so far. */
struct sample_walk {
    const struct metric_reader *reader;
    const int64_t *integers[VALUE]; /* NULL for a column that the table lacks */
    const struct batch_column *values;
    struct keys runs;
    uint32_t without_time, without_value;
    int64_t refused_time; /* or 0 */
};

static void sample_walk_deinit(struct sample_walk *walk)
{
    keys_deinit(&walk->runs);
}

static struct sample_walk sample_walk_init(const struct metric_reader *reader, struct batch *batch)
{
    const int *slots = reader->slots;
    struct sample_walk walk = {reader,
                               .values = slots[VALUE] < 0 ? NULL : &batch->columns[slots[VALUE]],
                               {2, sizeof(struct sample_run)}};
    for (size_t i = 0; i < VALUE; i++)
        if (slots[i] >= 0)
            walk.integers[i] = column_integers(&batch->columns[slots[i]], batch->count);
    return walk;
}

static inline int64_t integer_at(const int64_t *column, size_t row)
{
    return column ? column[row] : NO_VALUE;
}

static inline double real_at(const struct batch_column *column, size_t row)
{
    return !column                              ? NAN
           : column->type[row] == VALUE_INTEGER ? (double)column->value[row].integer
           : column->type[row] == VALUE_REAL    ? column->value[row].real + 0.0
                                                : cell_real(column, row) + 0.0;
}

static struct sample_run *look_up_run(struct sample_walk *walk, const struct sample_run *previous,
                                      const int64_t *key)
{
    size_t before = previous ? previous - (struct sample_run *)walk->runs.values : 0;
    uint32_t known = walk->runs.count, number = keys_add(&walk->runs, key);
    struct sample_run *runs = (struct sample_run *)walk->runs.values;
    if (number == known) {
        const struct metric_series *series = keys_lookup(&walk->reader->series, key);
        runs[number] = (struct sample_run){
            {key[0], key[1]}, .is_clock = series && series->is_clock, .values = NO_VALUES};
    }
    runs[before].follower = number;
    return &runs[number];
}

/** Metrics take turns in a fixed order, so a row's run is nearly always the one that came next
 * before. */
static inline struct sample_run *run_at(struct sample_walk *walk, const struct sample_run *previous,
                                        size_t row)
{
    int64_t type = integer_at(walk->integers[TYPE], row),
            metric = integer_at(walk->integers[METRIC], row);
    struct sample_run *run =
        previous ? (struct sample_run *)walk->runs.values + previous->follower : NULL;
    return G_LIKELY(run && run->key[0] == type && run->key[1] == metric)
               ? run
               : look_up_run(walk, previous, KEY(type, metric));
}

static inline bool is_usable(int64_t time, double value)
{
    return G_LIKELY(time >= -MAX_TIME && time <= MAX_TIME && isfinite(value));
}

typedef void sample_taker(struct sample_run *run, int64_t time, double value, int64_t shift);

static void skip_sample(struct sample_walk *walk, int64_t time)
{
    walk->without_time += time == NO_VALUE;
    walk->without_value += time != NO_VALUE;
    if (time != NO_VALUE && (time < -MAX_TIME || time > MAX_TIME))
        walk->refused_time = time;
}

/** Inlined for each `take`. */
static inline __attribute__((always_inline)) void
walk_samples(struct sample_walk *walk, const struct batch *batch, sample_taker *take)
{
    int64_t shift = walk->reader->importer->trace->shift_ns;
    struct sample_run *run = NULL;
    for (size_t row = 0; row < batch->count; row++) {
        int64_t time = integer_at(walk->integers[TIME], row);
        double value = real_at(walk->values, row);
        if (is_usable(time, value))
            take(run = run_at(walk, run, row), time, value, shift);
        else
            skip_sample(walk, time);
    }
    for (size_t type = 0; type < batch->packed_count; type++) {
        const struct packed_samples samples = batch->packed[type];
        g_autofree double *values = g_new(double, samples.count);
        for (size_t id = 0; samples.count && id < samples.metric_count; id++) {
            samples.read(&batch->packed[type], id, values);
            run = look_up_run(walk, NULL, KEY(samples.type_id, (int64_t)id));
            struct sample_run in_registers = *run;
            for (size_t i = 0; i < samples.count; i++)
                if (is_usable(samples.times[i], values[i]))
                    take(&in_registers, samples.times[i], values[i], shift);
                else
                    skip_sample(walk, samples.times[i]);
            *run = in_registers;
        }
    }
}

/* The first pass. */

static inline void extend_run(struct sample_run *run, int64_t time, double value,
                              int64_t shift G_GNUC_UNUSED)
{
    value = run->is_clock ? unwrapped_clock(value) : value;
    if (G_UNLIKELY(!run->count++))
        run->first = run->last = time;
    run->is_unordered |= time < run->last;
    run->area += run->last_value * (double)(time - run->last);
    run->last = time;
    run->last_value = value;
    run->values = value_range_widen(run->values, (struct value_range){value, value});
}

static bool survey_batch(void *context, unsigned worker G_GNUC_UNUSED, struct batch *batch,
                         GError **error)
{
    struct metric_reader *reader = context;
    local(sample_walk) walk = sample_walk_init(reader, batch);
    walk_samples(&walk, batch, extend_run);
    if (walk.refused_time)
        return refuse_time(reader->scan.table, walk.refused_time, error);
    struct metric_batch found = {g_new(struct sample_run, walk.runs.count), 0, walk.without_time,
                                 walk.without_value};
    for (uint32_t i = 0; i < walk.runs.count; i++)
        if (((struct sample_run *)keys_value(&walk.runs, i))->count)
            found.runs[found.count++] = *(struct sample_run *)keys_value(&walk.runs, i);
    pthread_mutex_lock(&reader->lock);
    if (reader->batches->len <= batch->sequence)
        g_array_set_size(reader->batches, batch->sequence + 1);
    g_array_index(reader->batches, struct metric_batch, batch->sequence) = found;
    pthread_mutex_unlock(&reader->lock);
    return true;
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

static inline void copy_sample(struct sample_run *run, int64_t time, double value, int64_t shift)
{
    /* A surplus makes the count negative. */
    if (--run->count >= 0 && run->is_exact) {
        run->counter->time[run->place] = time + shift;
        run->counter->value[run->place++] = run->is_clock ? unwrapped_clock(value) : value;
    }
}

static bool fill_batch(void *context, unsigned worker G_GNUC_UNUSED, struct batch *batch,
                       GError **error)
{
    const struct metric_reader *reader = context;
    if (!needs_batch(context, batch->sequence))
        return true;
    const struct metric_batch *known =
        &g_array_index(reader->batches, struct metric_batch, batch->sequence);
    local(sample_walk) walk = sample_walk_init(reader, batch);
    for (uint32_t i = 0; i < known->count; i++) {
        struct sample_run *run = keys_at(&walk.runs, known->runs[i].key);
        *run = known->runs[i];
        run->follower = 0;
    }
    walk_samples(&walk, batch, copy_sample);
    bool is_same = true;
    for (uint32_t i = 0; i < walk.runs.count; i++)
        is_same &= !((struct sample_run *)keys_value(&walk.runs, i))->count;
    return is_same || fail(error, ERROR_INPUT, CHANGED_WHILE_READ);
}

/** Gives each run its place, and returns whether any is to be read. */
static bool place_runs(struct metric_reader *reader, const struct intervals *exact)
{
    int64_t shift = reader->importer->trace->shift_ns;
    bool is_any_needed = false;
    for (size_t i = 0; i < reader->batches->len; i++) {
        struct metric_batch *batch = &g_array_index(reader->batches, struct metric_batch, i);
        batch->is_needed = false;
        for (struct sample_run *run = batch->runs; run < batch->runs + batch->count; run++) {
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
