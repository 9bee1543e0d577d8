/* Launch matching and nesting against their slow twins, which look at every span. */
#include "analysis/ranges/nesting.h"
#include "model/builder.h"
#include "model/launches.h"

#include "support.h"

enum { COUNT = 150, END = 400 };

static void add_random_spans(struct trace *trace, size_t kind, GRand *random)
{
    uint32_t tracks[4];
    for (int i = 0; i < 4; i++) {
        struct track track = BLANK_TRACK;
        track.pid = i / 2;
        track.tid = i % 2;
        tracks[i] = build_track(trace, kind, &track, false);
    }
    for (size_t row = 0; row < COUNT; row++) {
        int64_t start = g_rand_int_range(random, 0, END);
        int64_t length = g_rand_int_range(random, 0, g_rand_boolean(random) ? 9 : 150);
        build_span(trace, kind, (struct interval){start, start + length}, 0,
                   tracks[g_rand_int_range(random, 0, 4)]);
        build_attribute(trace, kind, row, ATTR_CORRELATION, g_rand_int_range(random, 1, 100));
    }
    build_kind_done(trace, kind);
}

static void launches_match_on_process_and_id(void **state G_GNUC_UNUSED)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(4);
    for (int round = 0; round < 100; round++) {
        owned(trace) trace = trace_create("random");
        add_random_spans(trace, KIND_API, random);
        add_random_spans(trace, KIND_KERNEL, random);
        const struct spans *calls = trace_kind(trace, KIND_API),
                           *kernels = trace_kind(trace, KIND_KERNEL);
        for (size_t row = 0; row < COUNT; row++) {
            uint32_t expected = NO_ROW;
            for (uint32_t call = 0; call < COUNT; call++)
                if (calls->attribute[ATTR_CORRELATION][call] ==
                        kernels->attribute[ATTR_CORRELATION][row] &&
                    span_track(trace, calls, call)->pid == span_track(trace, kernels, row)->pid &&
                    (expected == NO_ROW || calls->end[call] > calls->end[expected]))
                    expected = call;
            assert_int_equal(launches_of(trace, KIND_KERNEL)[row], expected);
        }
    }
}

static void check_query(struct trace *trace, struct nesting *nesting, uint32_t track_number,
                        struct interval time)
{
    const struct spans *ranges = nesting->spans;
    const struct track *track = trace_track(trace, track_number);
    bool is_visited[COUNT] = {0};
    int64_t latest = INT64_MAX, longest = 0;
    for (uint32_t position = nesting_innermost(nesting, track->pid, track->tid, time);
         position != NO_ROW; position = nesting_next_outer(nesting, trace, position, time)) {
        is_visited[nesting->row[position]] = true;
        assert_true(ranges->start[nesting->row[position]] <= latest);
        latest = ranges->start[nesting->row[position]];
    }
    local(intervals) covered = {0};
    for (size_t row = 0; row < COUNT; row++) {
        bool is_own = ranges->track[row] == track_number;
        assert_int_equal(is_visited[row], is_own && ranges->start[row] <= time.start &&
                                              ranges->end[row] >= time.end);
        struct interval part =
            is_own ? interval_clip(span_interval(ranges, row), time) : (struct interval){0};
        intervals_add(&covered, part);
        longest = MAX(longest, interval_length(part));
    }
    intervals_finish(&covered);
    struct thread_activity activity = nesting_activity(nesting, track->pid, track->tid, time);
    assert_int_equal(activity.covered, intervals_length(&covered));
    assert_int_equal(
        activity.longest == NO_ROW
            ? 0
            : interval_length(interval_clip(span_interval(ranges, activity.longest), time)),
        longest);
}

static void enclosing_spans_are_all_found(void **state G_GNUC_UNUSED)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(5);
    for (int round = 0; round < 60; round++) {
        owned(trace) trace = trace_create("random");
        add_random_spans(trace, KIND_NVTX, random);
        for (int query = 0; query < 100; query++) {
            int start = g_rand_int_range(random, -5, END + 50);
            check_query(trace, nesting_of(trace, KIND_NVTX, ANY_STYLE), query % 4,
                        (struct interval){start, start + g_rand_int_range(random, 0, 30)});
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(launches_match_on_process_and_id),
                                       cmocka_unit_test(enclosing_spans_are_all_found)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
