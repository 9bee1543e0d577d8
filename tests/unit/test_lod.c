/* The timeline's index against its slow twins, on seeded random traces. */
#include "support.h"

#include "engine/engine.h"
#include "model/builder.h"
#include "reports/parse.h"

#include <inttypes.h>
#include <string.h>

enum { SEEDS = 24, LENGTH = 200000, TRACKS = 4, NAMES = 9 };

static const size_t used_kinds[] = {KIND_KERNEL, KIND_MEMCPY, KIND_API, KIND_NVTX, KIND_CPU};

/** Around zero, so that some spans lie before the capture; all negative; and on the wall clock. */
static const int64_t origins[] = {-LENGTH / 10, -5 * LENGTH, INT64_C(1700000000000000000)};

static int64_t below(GRand *chance, int64_t limit)
{
    return g_rand_int_range(chance, 0, (int32_t)limit);
}

static struct lod *index_trace(struct trace *trace)
{
    build_all_done(trace);
    owned(selector) selector = selector_create();
    owned(selection) everything = selection_create(trace, selector, false, NULL);
    return lod_create(everything);
}

static void fill_kind(struct trace *trace, size_t kind, int64_t origin, GRand *chance)
{
    size_t count = 1 + below(chance, 3000);
    uint32_t tracks[TRACKS];
    for (int64_t i = 0; i < TRACKS; i++) {
        struct track track = BLANK_TRACK;
        track.pid = 1 + i % 2;
        *(kind < GPU_KINDS ? &track.gpu : &track.tid) = i / 2;
        tracks[i] = build_track(trace, kind, &track, false);
    }
    static const int64_t longest[] = {1, 20, 20, 200, 200, 200, 200, 3000};
    for (size_t row = 0; row < count; row++) {
        /* Round starts make ties. */
        int64_t start = origin + below(chance, LENGTH) / 10 * 10;
        int64_t limit = below(chance, 500) ? longest[below(chance, 8)] : LENGTH;
        struct interval time = {start, start + below(chance, limit)};
        g_autofree char *name = g_strdup_printf("%s %" PRId64, below(chance, 2) ? "step" : "load",
                                                below(chance, NAMES));
        build_span(trace, kind, time, strings_add(trace->strings, name),
                   tracks[below(chance, TRACKS)]);
        build_attribute(trace, kind, row, ATTR_CORRELATION, 1 + (int64_t)row);
    }
}

static struct trace *random_trace(GRand *chance, int64_t origin)
{
    struct trace *trace = trace_create("random");
    for (size_t i = 0; i < G_N_ELEMENTS(used_kinds); i++)
        fill_kind(trace, used_kinds[i], origin, chance);
    return trace;
}

static void for_each_trace(void (*check)(struct trace *trace, const struct lod *lod, GRand *chance))
{
    for (uint32_t seed = 0; seed < SEEDS; seed++) {
        g_autoptr(GRand) chance = g_rand_new_with_seed(seed);
        owned(trace) trace = random_trace(chance, origins[seed % G_N_ELEMENTS(origins)]);
        owned(lod) lod = index_trace(trace);
        check(trace, lod, chance);
    }
}

static void assert_equal_tables(const struct table *actual, const struct table *expected)
{
    assert_int_equal(actual->column_count, expected->column_count);
    assert_int_equal(actual->row_count, expected->row_count);
    for (size_t row = 0; row < expected->row_count; row++)
        for (size_t i = 0; i < expected->column_count; i++) {
            struct cell a = table_cell(actual, row, i), b = table_cell(expected, row, i);
            assert_int_equal(a.type, b.type);
            if (a.type == CELL_TEXT)
                assert_string_equal(a.text, b.text);
            else
                assert_int_equal(a.integer, b.integer);
        }
}

/** `active` from the timeline against `active` from the spans. */
static void compare_ways(struct job *job, struct timeline *timeline,
                         const struct selector *selector)
{
    static const char *const queries[] = {"active:by=all", "active:by=kind", "active:by=kind,name"};
    for (size_t i = 0; i < G_N_ELEMENTS(queries); i++) {
        owned(query) query = query_parse(queries[i], NULL, NULL);
        assert_true(query->report->suits_timeline(query, selector));
        job_file(job, 0)->timeline = timeline;
        owned(result) fast = engine_answer(job, selector, query, NULL);
        job_file(job, 0)->timeline = NULL;
        owned(result) slow = engine_answer(job, selector, query, NULL);
        assert_equal_tables(result_table(fast, "active"), result_table(slow, "active"));
        assert_int_equal(fast->notes->len, slow->notes->len);
    }
}

static void check_tallies(struct trace *trace, const struct lod *lod, GRand *chance)
{
    static const char *const selected[][7] = {
        {NULL},
        {"--track", "gpu:gpu=1", "--track", "nvtx:pid=2:tid=0"},
        {"--name", "step [1-4]"},
        {"--kind", "kernel,api", "--pid", "1"},
        {"--fold-names", "--name", "^step$|load 3"},
    };
    const char *const *words = selected[below(chance, G_N_ELEMENTS(selected))];
    owned(selector) no_flags = selector_create();
    owned(selection) everything = selection_create(trace, no_flags, false, NULL);
    struct timeline *timeline = timeline_create(everything);
    owned(job) job = job_create_single(trace->path);
    job_file(job, 0)->trace = trace;
    /* One tally serves all windows, so later ones use the slices that earlier ones left. */
    for (int round = 0; round < 12; round++) {
        owned(selector) selector = selector_from_words(words, NULL);
        int64_t start = lod->capture.start + below(chance, LENGTH / 2) / 5 * 5;
        g_autofree char *window = g_strdup_printf(
            "%" PRId64 "/%" PRId64, start, start + 1 + below(chance, round % 2 ? 2 * LENGTH : 400));
        if (round != 6)
            assert_true(selector_set(selector, "time", round == 7 ? "+100/" : window, NULL));
        compare_ways(job, timeline, selector);
    }
    assert_int_equal(timeline->tallies->len, 1);
    job_file(job, 0)->trace = NULL;
    timeline_destroy(timeline);
}

static void tallies_equal_the_active_report(void **state G_GNUC_UNUSED)
{
    for_each_trace(check_tallies);
}

static struct lod_grid random_grid(const struct lod *lod, GRand *chance)
{
    return (struct lod_grid){lod->capture.start + below(chance, LENGTH) - LENGTH / 3,
                             below(chance, 18), 1 + below(chance, 60)};
}

static void check_lane(const struct lod_track *track, size_t number, struct lod_grid grid)
{
    const struct spans *spans = &track->kind->spans;
    const struct lod_lane *lane = &track->lanes[number];
    g_autofree struct lod_bucket *slow = g_new0(struct lod_bucket, grid.count + 1);
    for (size_t i = 0; i < lane->count; i++) {
        struct interval span = span_interval(spans, lane->rows[i]);
        assert_true(i == 0 || spans->end[lane->rows[i - 1]] <= span.start);
        bool is_early = span.start < grid.start;
        if (is_early ? span.end <= grid.start : span.start >= lod_grid_edge(grid, grid.count))
            continue;
        struct lod_bucket *bucket =
            &slow[is_early ? 0 : 1 + (span.start - grid.start) / (1 << grid.shift)];
        if (!bucket->count++ ||
            interval_length(span) > interval_length(span_interval(spans, bucket->longest)))
            bucket->longest = lane->rows[i];
        bucket->total += interval_length(span);
    }
    g_autofree struct lod_bucket *fast = g_new(struct lod_bucket, grid.count + 1);
    size_t count = lod_lane_buckets(track, number, grid, fast), filled = 0;
    for (size_t i = 0; i <= grid.count; i++)
        if (slow[i].count)
            slow[filled++] = slow[i];
    assert_int_equal(count, filled);
    assert_memory_equal(fast, slow, count * sizeof *fast);
}

static void check_lanes(struct trace *trace, const struct lod *lod, GRand *chance)
{
    size_t placed = 0, expected = 0;
    for (size_t i = 0; i < lod->track_count; i++) {
        const struct lod_track *track = &lod->tracks[i];
        for (size_t lane = 0; lane < track->lane_count; lane++) {
            placed += track->lanes[lane].count;
            assert_int_equal(lod_lane_of(track, track->lanes[lane].rows[0]), lane);
            for (int round = 0; round < 8; round++)
                check_lane(track, lane, random_grid(lod, chance));
        }
    }
    for (size_t i = 0; i < G_N_ELEMENTS(used_kinds); i++)
        expected += trace_kind(trace, used_kinds[i])->count;
    assert_int_equal(placed, expected + lod->projections->spans.count);
}

static void buckets_equal_a_plain_pass(void **state G_GNUC_UNUSED)
{
    for_each_trace(check_lanes);
}

/** The series' value at each nanosecond of the capture, from the spans. */
static int *levels_by_nanosecond(struct trace *trace, const struct lod *lod,
                                 const struct lod_series *series)
{
    int *levels = g_new0(int, interval_length(lod->capture));
    bool is_gpu = series->role == SERIES_GPU_BUSY;
    for (size_t kind = is_gpu ? 0 : KIND_CPU; kind < (is_gpu ? GPU_KINDS : KIND_CPU + 1); kind++) {
        const struct spans *spans = trace_kind(trace, kind);
        for (size_t row = 0; row < spans->count; row++) {
            const struct track *track = span_track(trace, spans, row);
            if (track->gpu != series->gpu || (series->pid != NO_VALUE && track->pid != series->pid))
                continue;
            for (int64_t at = MAX(spans->start[row] - lod->capture.start, 0);
                 at < spans->end[row] - lod->capture.start; at++)
                levels[at] = is_gpu ? 100 : levels[at] + 1;
        }
    }
    return levels;
}

static void check_series(struct trace *trace, const struct lod *lod, GRand *chance)
{
    g_autoptr(GPtrArray) all = lod_series_create_all(trace, lod);
    assert_int_equal(all->len, 2 + 2 + 1); /* GPUs, processes, and all processes */
    for (size_t i = 0; i < all->len; i++) {
        g_autofree int *slow = levels_by_nanosecond(trace, lod, all->pdata[i]);
        struct lod_grid grid = random_grid(lod, chance);
        grid.start = MAX(grid.start, lod->capture.start);
        g_autofree struct lod_level *fast = g_new(struct lod_level, grid.count);
        lod_series_levels(all->pdata[i], grid, fast);
        for (size_t bucket = 0; bucket < grid.count; bucket++) {
            int64_t least = INT64_MAX, most = 0, sum = 0, count = 0;
            for (int64_t time = lod_grid_edge(grid, bucket);
                 time < MIN(lod_grid_edge(grid, bucket + 1), lod->capture.end); time++, count++) {
                int level = slow[time - lod->capture.start];
                least = MIN(least, level);
                most = MAX(most, level);
                sum += level;
            }
            assert_true(count ? fast[bucket].least == least && fast[bucket].most == most &&
                                    fabs(fast[bucket].mean - (double)sum / (double)count) < 1e-4
                              : isnan(fast[bucket].mean));
        }
    }
}

static void levels_equal_a_count_at_each_nanosecond(void **state G_GNUC_UNUSED)
{
    for_each_trace(check_series);
}

static void add_counter(struct trace *trace, int64_t start, double first, double second)
{
    struct counter *counter = g_new(struct counter, 1);
    *counter = (struct counter){COUNTER_PM,       strings_add(trace->strings, "metric"),
                                .count = 2,       g_new(int64_t, 2),
                                g_new(double, 2), start + 32};
    memcpy(counter->time, (int64_t[]){start, start + 8}, 2 * sizeof(int64_t));
    memcpy(counter->value, (double[]){first, second}, 2 * sizeof(double));
    g_ptr_array_add(trace->counters, counter);
}

static void counters_of_one_name_join_with_holes_between(void **state G_GNUC_UNUSED)
{
    owned(trace) trace = trace_create("counters");
    add_counter(trace, 64, 4, 8);
    add_counter(trace, 0, 100, 0);
    owned(lod) lod = index_trace(trace);
    g_autoptr(GPtrArray) all = lod_series_create_all(trace, lod);
    assert_int_equal(all->len, 1);
    struct lod_level levels[3];
    lod_series_levels(all->pdata[0], (struct lod_grid){0, 5, 3}, levels);
    assert_memory_equal(&levels[0], &((struct lod_level){0, 100, 25}), sizeof levels[0]);
    assert_true(isnan(levels[1].mean));
    assert_memory_equal(&levels[2], &((struct lod_level){4, 8, 7}), sizeof levels[2]);
}

static void spans_below_the_last_lane_are_counted_but_not_drawn(void **state G_GNUC_UNUSED)
{
    enum { DEPTH = LOD_MAX_LANES + 5 };
    owned(trace) trace = trace_create("deep");
    uint32_t track = build_track(trace, KIND_NVTX, &BLANK_TRACK, false);
    for (int64_t row = 0; row < DEPTH; row++)
        build_span(trace, KIND_NVTX, (struct interval){row, 1000 - row}, 0, track);
    owned(lod) lod = index_trace(trace);
    assert_int_equal(lod->tracks[0].undrawn, 5);
    assert_int_equal(lod_lane_of(&lod->tracks[0], 17), 17);
    assert_int_equal(lod_lane_around(&lod->tracks[0], 17, (struct interval){17, 983}), 17);
    assert_int_equal(lod_lane_around(&lod->tracks[0], 18, (struct interval){17, 983}), NO_ROW);
    owned(selector) selector = selector_create();
    owned(selection) everything = selection_create(trace, selector, false, NULL);
    owned(lod_tally) tally = lod_tally_create(lod, lod->names, everything);
    const GArray *sums = lod_tally_sums(tally, everything);
    assert_int_equal(g_array_index(sums, struct lod_sum, sums->len - 1).count, DEPTH);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(tallies_equal_the_active_report),
        cmocka_unit_test(buckets_equal_a_plain_pass),
        cmocka_unit_test(levels_equal_a_count_at_each_nanosecond),
        cmocka_unit_test(counters_of_one_name_join_with_holes_between),
        cmocka_unit_test(spans_below_the_last_lane_are_counted_but_not_drawn),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
