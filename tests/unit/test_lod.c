/* The timeline's index against its slow twins, on seeded random traces. */
#include "support.h"

#include "reports/registry.h"
#include "timeline/lod_series.h"
#include "timeline/lod_tally.h"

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

static struct spans *allocate_spans(struct trace *trace, size_t kind, size_t count)
{
    struct spans *spans = trace_kind(trace, kind);
    spans->count = count;
    spans->start = g_new(int64_t, count);
    spans->end = g_new(int64_t, count);
    spans->name = g_new0(uint32_t, count);
    spans->track = g_new0(uint32_t, count);
    spans->is_loaded = spans->is_counted = true;
    return spans;
}

static void set_span(struct spans *spans, size_t row, struct interval time)
{
    spans->start[row] = time.start;
    spans->end[row] = time.end;
    census_add(&spans->census, &(struct census){1, time});
}

static void fill_kind(struct trace *trace, size_t kind, int64_t origin, GRand *chance)
{
    struct spans *spans = allocate_spans(trace, kind, 1 + below(chance, 3000));
    for (int64_t i = 0; i < TRACKS; i++) {
        struct track track = BLANK_TRACK;
        track.pid = 1 + i % 2;
        *(kind < GPU_KINDS ? &track.gpu : &track.tid) = i / 2;
        g_array_append_vals(spans->tracks, &(uint32_t){trace_add_track(trace, &track)}, 1);
    }
    static const int64_t longest[] = {1, 20, 20, 200, 200, 200, 200, 3000};
    for (size_t row = 0; row < spans->count; row++) {
        /* Round starts make ties. */
        int64_t start = origin + below(chance, LENGTH) / 10 * 10;
        int64_t limit = below(chance, 500) ? longest[below(chance, 8)] : LENGTH;
        set_span(spans, row, (struct interval){start, start + below(chance, limit)});
        g_autofree char *name = g_strdup_printf("%s %" PRId64, below(chance, 2) ? "step" : "load",
                                                below(chance, NAMES));
        spans->name[row] = strings_add(trace->strings, name);
        spans->track[row] = g_array_index(spans->tracks, uint32_t, below(chance, TRACKS));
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
        owned(lod) lod = lod_create(trace);
        check(trace, lod, chance);
    }
}

static const struct lod_sum *find_sum(const GArray *sums, const struct lod *lod,
                                      const struct lod_names *names, const char *kind,
                                      const char *name)
{
    for (size_t i = 0; i < sums->len; i++) {
        const struct lod_sum *sum = &g_array_index(sums, struct lod_sum, i);
        if (!g_strcmp0(kind, sum->kind == EVERY ? NULL : lod->kinds[sum->kind].spans.about.name) &&
            !g_strcmp0(name, sum->name == EVERY ? NULL : names->text[sum->name]))
            return sum;
    }
    fail_msg("the tally lacks %s %s", kind ?: "all", name ?: "");
    return NULL;
}

static void compare_with_report(struct trace *trace, const struct lod *lod,
                                const struct lod_names *names, const struct selector *selector,
                                const GArray *sums)
{
    static const char *const queries[] = {"active:by=all", "active:by=kind", "active:by=kind+name"};
    owned(selection) selection = selection_create(trace, selector, REACH_ALL, NULL);
    size_t rows = 0;
    for (size_t keys = 0; keys < G_N_ELEMENTS(queries); keys++) {
        owned(query) query = query_parse(queries[keys], NULL, NULL);
        owned(result) result = answer_query(query, selection, NULL);
        const struct table *table = result_table(result, "active");
        for (size_t row = 0; row < table->row_count; row++, rows++) {
            const struct lod_sum *sum =
                find_sum(sums, lod, names, keys > 0 ? table_get(table, row, "kind").text : NULL,
                         keys > 1 ? table_get(table, row, "name").text : NULL);
            assert_int_equal(sum->count, table_get(table, row, "count").integer);
            assert_int_equal(sum->total, table_get(table, row, "total_ns").integer);
            assert_int_equal(sum->active, table_get(table, row, "active_ns").integer);
        }
    }
    assert_int_equal(sums->len, rows);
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
    owned(selector) unbounded = selector_from_words(words, NULL);
    struct lod_names *names = lod_names_create(trace, unbounded->fold_names);
    owned(lod_tally) tally = lod_tally_create(lod, names, unbounded);
    /* One tally serves all windows, so later ones use the slices that earlier ones left. */
    for (int round = 0; round < 12; round++) {
        owned(selector) selector = selector_from_words(words, NULL);
        int64_t start = lod->capture.start + below(chance, LENGTH / 2) / 5 * 5;
        g_autofree char *window = g_strdup_printf(
            "%" PRId64 "/%" PRId64, start, start + 1 + below(chance, round % 2 ? 2 * LENGTH : 400));
        if (round != 6)
            assert_true(selector_set(selector, "time", round == 7 ? "+100/" : window, NULL));
        assert_true(lod_tally_suits(selector));
        g_autoptr(GArray) sums = lod_tally_sums(tally, lod_window(lod, selector));
        compare_with_report(trace, lod, names, selector, sums);
    }
    lod_names_destroy(names);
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
    assert_int_equal(placed, expected);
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
    owned(lod) lod = lod_create(trace);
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
    struct spans *spans = allocate_spans(trace, KIND_NVTX, DEPTH);
    g_array_append_vals(spans->tracks, &(uint32_t){trace_add_track(trace, &BLANK_TRACK)}, 1);
    for (int64_t row = 0; row < DEPTH; row++)
        set_span(spans, row, (struct interval){row, 1000 - row});
    owned(lod) lod = lod_create(trace);
    assert_int_equal(lod->tracks[0].undrawn, 5);
    assert_int_equal(lod_lane_of(&lod->tracks[0], 17), 17);
    assert_int_equal(lod_lane_around(&lod->tracks[0], 17, (struct interval){17, 983}), 17);
    assert_int_equal(lod_lane_around(&lod->tracks[0], 18, (struct interval){17, 983}), NO_ROW);
    owned(selector) selector = selector_create();
    owned(lod_tally) tally = lod_tally_create(lod, lod->names, selector);
    g_autoptr(GArray) sums = lod_tally_sums(tally, lod_window(lod, selector));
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
