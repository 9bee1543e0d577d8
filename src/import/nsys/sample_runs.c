#include "import/nsys/sample_runs.h"

#include "base/vectors.h"
#include "import/nsys/values.h"

/** A batch on its way through, with the runs found so far. */
struct sample_walk {
    const struct sample_source *source;
    const int64_t *integers[SAMPLED_VALUE]; /* NULL for a column that the table lacks */
    const struct batch_column *values;
    struct keys runs;
    uint32_t without_time, without_value;
    int64_t refused_time; /* or 0 */
};

static void sample_walk_deinit(struct sample_walk *walk)
{
    keys_deinit(&walk->runs);
}

static struct sample_walk sample_walk_init(const struct sample_source *source, struct batch *batch)
{
    const int *slots = source->slots;
    struct sample_walk walk = {
        source,
        .values = slots[SAMPLED_VALUE] < 0 ? NULL : &batch->columns[slots[SAMPLED_VALUE]],
        {2, sizeof(struct sample_run)}};
    for (size_t i = 0; i < SAMPLED_VALUE; i++)
        walk.integers[i] = slot_integers(batch, slots[i]);
    return walk;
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
        runs[number] =
            (struct sample_run){{key[0], key[1]},
                                .is_clock = keys_find(&walk->source->clocks, key) != NO_KEY,
                                .values = NO_VALUES};
    }
    runs[before].follower = number;
    return &runs[number];
}

/** Metrics take turns in a fixed order, so a row's run is nearly always the one that came next
 * before. */
static inline struct sample_run *run_at(struct sample_walk *walk, const struct sample_run *previous,
                                        size_t row)
{
    int64_t type = value_at(walk->integers[SAMPLED_TYPE], row),
            metric = value_at(walk->integers[SAMPLED_METRIC], row);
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

static inline void walk_rows(struct sample_walk *walk, const struct batch *batch,
                             sample_taker *take)
{
    struct sample_run *run = NULL;
    for (size_t row = 0; row < batch->count; row++) {
        int64_t time = value_at(walk->integers[SAMPLED_TIME], row);
        double value = real_at(walk->values, row);
        if (is_usable(time, value))
            take(run = run_at(walk, run, row), time, value, walk->source->shift);
        else
            skip_sample(walk, time);
    }
}

static inline void walk_series(struct sample_walk *walk, struct sample_run *run,
                               const struct packed_samples *samples, const double *values,
                               sample_taker *take)
{
    struct sample_run in_registers = *run;
    for (size_t i = 0; i < samples->count; i++)
        if (is_usable(samples->times[i], values[i]))
            take(&in_registers, samples->times[i], values[i], walk->source->shift);
        else
            skip_sample(walk, samples->times[i]);
    *run = in_registers;
}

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

/** The time from each sample to the next; NULL unless all are usable and in order. */
static double *find_periods(const struct packed_samples *samples)
{
    const int64_t *times = samples->times;
    g_autofree double *periods = g_new0(double, samples->count);
    for (size_t i = 0; i < samples->count; i++) {
        if (!is_usable(times[i], 0) || (i && times[i] < times[i - 1]))
            return NULL;
        if (i)
            periods[i - 1] = (double)(times[i] - times[i - 1]);
    }
    return g_steal_pointer(&periods);
}

/** extend_run() for all of a new run, in several lanes at once. False if that must do it. */
WITH_WIDE_VECTORS static bool sum_series(struct sample_run *run,
                                         const struct packed_samples *samples, const double *values,
                                         const double *periods)
{
    enum { LANES = 8 };
    double area[LANES] = {0}, least[LANES], most[LANES];
    size_t count = samples->count, done = 0;
    for (size_t lane = 0; lane < LANES; lane++)
        least[lane] = most[lane] = values[0];
    for (; done + LANES <= count; done += LANES) {
#pragma GCC unroll 1
        for (size_t lane = 0; lane < LANES; lane++) {
            double value = values[done + lane];
            area[lane] += value * periods[done + lane];
            least[lane] = MIN(least[lane], value);
            most[lane] = MAX(most[lane], value);
        }
    }
    struct sample_run sum = *run;
    for (size_t lane = 0; lane < LANES; lane++) {
        size_t rest = MIN(done + lane, count - 1); /* the last has no period */
        sum.area += area[lane] + values[rest] * periods[rest];
        sum.values =
            value_range_widen(sum.values, (struct value_range){MIN(least[lane], values[rest]),
                                                               MAX(most[lane], values[rest])});
    }
    if (run->count || !isfinite(sum.area) || (run->is_clock && sum.values.least < 0))
        return false;
    sum.count = (int32_t)count;
    sum.first = samples->times[0];
    sum.last = samples->times[count - 1];
    sum.last_value = values[count - 1];
    *run = sum;
    return true;
}

struct metric_batch find_runs(const struct sample_source *source, struct batch *batch,
                              int64_t *refused)
{
    local(sample_walk) walk = sample_walk_init(source, batch);
    walk_rows(&walk, batch, extend_run);
    for (size_t type = 0; type < batch->packed_count; type++) {
        const struct packed_samples *samples = &batch->packed[type];
        g_autofree double *values = g_new(double, samples->count), *periods = find_periods(samples);
        for (size_t id = 0; samples->count && id < samples->metric_count; id++) {
            struct sample_run *run = look_up_run(&walk, NULL, KEY(samples->type_id, (int64_t)id));
            samples->read(samples, id, values);
            if (!periods || !sum_series(run, samples, values, periods))
                walk_series(&walk, run, samples, values, extend_run);
        }
    }
    struct metric_batch found = {g_new(struct sample_run, walk.runs.count), 0, walk.without_time,
                                 walk.without_value};
    for (uint32_t i = 0; i < walk.runs.count; i++)
        if (((struct sample_run *)keys_value(&walk.runs, i))->count)
            found.runs[found.count++] = *(struct sample_run *)keys_value(&walk.runs, i);
    *refused = walk.refused_time;
    return found;
}

static inline void copy_sample(struct sample_run *run, int64_t time, double value, int64_t shift)
{
    /* A surplus makes the count negative. */
    if (--run->count >= 0 && run->is_exact) {
        run->counter->time[run->place] = time + shift;
        run->counter->value[run->place++] = run->is_clock ? unwrapped_clock(value) : value;
    }
}

bool copy_runs(const struct sample_source *source, struct batch *batch,
               const struct metric_batch *known)
{
    local(sample_walk) walk = sample_walk_init(source, batch);
    for (uint32_t i = 0; i < known->count; i++) {
        struct sample_run *run = keys_at(&walk.runs, known->runs[i].key);
        *run = known->runs[i];
        run->follower = 0;
    }
    walk_rows(&walk, batch, copy_sample);
    for (size_t type = 0; type < batch->packed_count; type++) {
        const struct packed_samples *samples = &batch->packed[type];
        g_autofree double *values = g_new(double, samples->count);
        for (size_t id = 0; samples->count && id < samples->metric_count; id++) {
            samples->read(samples, id, values);
            walk_series(&walk, look_up_run(&walk, NULL, KEY(samples->type_id, (int64_t)id)),
                        samples, values, copy_sample);
        }
    }
    for (uint32_t i = 0; i < walk.runs.count; i++)
        if (((struct sample_run *)keys_value(&walk.runs, i))->count)
            return false;
    return true;
}
