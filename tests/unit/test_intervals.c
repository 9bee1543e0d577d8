/* Sets of intervals against their slow twin: an array with one flag for each nanosecond. */
#include "select/selection.h"

#include "support.h"

#include <string.h>

enum { FIRST = -40, LENGTH = 300, ROUNDS = 1500 };

struct twin {
    struct intervals set;
    bool has[LENGTH];
};

static struct interval random_interval(GRand *random)
{
    int start = g_rand_int_range(random, 0, LENGTH - 1);
    int length = g_rand_int_range(random, 0, g_rand_int_range(random, 0, 8) ? 5 : 120);
    return (struct interval){FIRST + start, FIRST + MIN(start + length, LENGTH)};
}

static struct twin random_twin(GRand *random)
{
    struct twin twin = {0};
    for (int count = g_rand_int_range(random, 0, 50); count > 0; count--) {
        struct interval next = random_interval(random);
        intervals_add(&twin.set, next);
        memset(twin.has + (next.start - FIRST), true, next.end - next.start);
    }
    intervals_finish(&twin.set);
    if (g_rand_boolean(random))
        intervals_index(&twin.set);
    return twin;
}

static int64_t count_flags(const bool *has, struct interval range)
{
    int64_t count = 0;
    for (int64_t time = range.start; time < range.end; time++)
        count += has[time - FIRST];
    return count;
}

static void assert_set_is(const struct intervals *set, const bool *has)
{
    for (size_t i = 1; i < set->count; i++)
        assert_true(set->items[i - 1].end < set->items[i].start);
    for (int i = 0; i < LENGTH; i++)
        assert_int_equal(intervals_contain(set, FIRST + i), has[i]);
    assert_int_equal(intervals_length(set),
                     count_flags(has, (struct interval){FIRST, FIRST + LENGTH}));
}

static void set_operations_agree(void **state G_GNUC_UNUSED)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int round = 0; round < ROUNDS; round++) {
        struct twin a = random_twin(random), b = random_twin(random);
        bool either[LENGTH], both[LENGTH], only_a[LENGTH];
        for (int i = 0; i < LENGTH; i++) {
            either[i] = a.has[i] || b.has[i];
            both[i] = a.has[i] && b.has[i];
            only_a[i] = a.has[i] && !b.has[i];
        }
        local(intervals) united = intervals_union(&a.set, &b.set);
        local(intervals) common = intervals_intersection(&a.set, &b.set);
        local(intervals) rest = intervals_difference(&a.set, &b.set);
        assert_set_is(&a.set, a.has);
        assert_set_is(&united, either);
        assert_set_is(&common, both);
        assert_set_is(&rest, only_a);
        assert_int_equal(intervals_shared(&a.set, &b.set), intervals_length(&common));
        struct interval range = random_interval(random);
        assert_int_equal(intervals_covered(&a.set, range), count_flags(a.has, range));
        for (size_t start = 0; start <= a.set.count; start++) {
            size_t near = start;
            assert_int_equal(intervals_covered_near(&a.set, range, &near),
                             count_flags(a.has, range));
        }
        assert_int_equal(intervals_covered_by_both(&a.set, &b.set, range),
                         count_flags(both, range));
        intervals_deinit(&a.set);
        intervals_deinit(&b.set);
    }
}

static void clipping_agrees(void **state G_GNUC_UNUSED)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    for (int round = 0; round < ROUNDS; round++) {
        struct twin window = random_twin(random);
        struct interval span = random_interval(random);
        int64_t inside = count_flags(window.has, span), length = span.end - span.start, duration;
        bool lies_in = window.has[span.start - FIRST];
        assert_int_equal(window_take(&window.set, EDGES_CLIP, span, &duration),
                         length ? inside > 0 : lies_in);
        assert_int_equal(duration, inside);
        assert_int_equal(window_take(&window.set, EDGES_OVERLAP, span, &duration),
                         length ? inside > 0 : lies_in);
        assert_int_equal(duration, length);
        assert_int_equal(window_take(&window.set, EDGES_INSIDE, span, &duration),
                         length ? inside == length : lies_in);
        intervals_deinit(&window.set);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(set_operations_agree),
                                       cmocka_unit_test(clipping_agrees)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
