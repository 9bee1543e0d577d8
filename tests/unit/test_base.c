/* Sorting, medians, the string pool and typed times. */
#include "base/parallel.h"
#include "base/sort.h"
#include "base/strings.h"
#include "base/units.h"
#include "table/distribution.h"

#include "support.h"

#include <stdlib.h>
#include <string.h>

enum { MOST = 3000 };

static int compare(const void *a, const void *b)
{
    return (*(const int64_t *)a > *(const int64_t *)b) -
           (*(const int64_t *)a < *(const int64_t *)b);
}

/** Random, nearly sorted, descending, or with few distinct values. */
static size_t fill_randomly(GRand *random, int64_t *values)
{
    int count = g_rand_int_range(random, 1, g_rand_boolean(random) ? 40 : MOST),
        shape = g_rand_int_range(random, 0, 4);
    for (int i = 0; i < count; i++)
        values[i] = (shape == 1   ? i
                     : shape == 2 ? -i
                                  : 0) +
                    g_rand_int_range(random, 0, shape ? 4 : 1 << 30);
    return count;
}

static void sorts_and_medians_agree_with_qsort(void **state G_GNUC_UNUSED)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(3);
    for (int round = 0; round < 300; round++) {
        int64_t values[MOST], sorted[MOST];
        size_t count = fill_randomly(random, values);
        qsort(memcpy(sorted, values, count * sizeof *values), count, sizeof *values, compare);

        g_autofree uint32_t *rows = sorted_rows(count, values, NULL);
        local(distribution) whole = {0};
        local(distribution) first = {0};
        local(distribution) second = {0};
        for (size_t i = 0; i < count; i++) {
            assert_int_equal(values[rows[i]], sorted[i]);
            assert_true(i == 0 || sorted[i - 1] < sorted[i] || rows[i - 1] < rows[i]);
            distribution_add(&whole, values[i]);
            distribution_add(i % 3 ? &first : &second, values[i]);
        }
        distribution_settle(&whole);
        distribution_compact(&second);
        distribution_merge(&first, &second);
        size_t middle = count / 2, below = (count - 1) / 2;
        assert_true(whole.median == (double)(sorted[below] + sorted[middle]) / 2);
        assert_true(first.median == whole.median);
        assert_float_equal(distribution_deviation(&first) / (1 + distribution_deviation(&whole)),
                           distribution_deviation(&whole) / (1 + distribution_deviation(&whole)),
                           1e-6);
        sort_integers(values, count);
        assert_memory_equal(values, sorted, count * sizeof *values);
    }
}

static void a_value_added_several_times_counts_as_its_copies(void **state G_GNUC_UNUSED)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(8);
    for (int round = 0; round < 300; round++) {
        local(distribution) copies = {0};
        local(distribution) first = {0};
        local(distribution) second = {0};
        for (int left = g_rand_int_range(random, 1, 40); left > 0; left--) {
            int value = g_rand_int_range(random, 0, 50),
                times = g_rand_boolean(random) ? 1 : g_rand_int_range(random, 1, 9);
            distribution_add_times(left % 3 ? &first : &second, value, times);
            while (times--)
                distribution_add(&copies, value);
        }
        if (round % 2)
            distribution_compact(&second);
        distribution_merge(&first, &second);
        distribution_settle(&first);
        distribution_settle(&copies);
        assert_int_equal(first.count, copies.count);
        assert_int_equal(first.total, copies.total);
        assert_true(first.median == copies.median);
        assert_float_equal(distribution_deviation(&first), distribution_deviation(&copies), 1e-4);
    }
}

enum { NAMES = 20000, TASKS = 4 };

struct race {
    struct strings *pool;
    uint32_t ids[TASKS][NAMES];
};

static bool intern_all(void *context, unsigned worker G_GNUC_UNUSED, size_t task,
                       GError **error G_GNUC_UNUSED)
{
    struct race *race = context;
    for (int i = 0; i < NAMES; i++)
        race->ids[task][i] = strings_add(race->pool, decimal_shifted(i, i % 20).text);
    return true;
}

static void threads_agree_on_every_string(void **state G_GNUC_UNUSED)
{
    g_autofree struct race *race = g_new(struct race, 1);
    race->pool = strings_create();
    parallel_for(TASKS, intern_all, race, NULL);
    for (int task = 1; task < TASKS; task++)
        assert_memory_equal(race->ids[task], race->ids[0], sizeof race->ids[0]);
    assert_int_equal(strings_count(race->pool), NAMES + 1);
    assert_string_equal(strings_get(race->pool, race->ids[0][1202]), "12.02");
    strings_destroy(race->pool);
}

static void times_are_read_exactly(void **state G_GNUC_UNUSED)
{
    static const struct {
        const char *text;
        int64_t ns;
    } cases[] = {{"1.5 s", 1500000000},
                 {"250µs", 250000},
                 {"250μs", 250000},
                 {"10MS", 10000000},
                 {"1s500ms", 1500000000},
                 {"1h 1m", 3660000000000},
                 {"-2us", -2000},
                 {".5ms", 500000},
                 {"1e9", 1000000000},
                 {"1.5\u00a0s", 1500000000},
                 {"1700000000.000000001s", 1700000000000000001},
                 {"155.7s", 155700000000},
                 {"0.5", 1}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        int64_t ns = 0;
        assert_true(parse_time(cases[i].text, &ns, NULL));
        assert_int_equal(ns, cases[i].ns);
        assert_true(parse_time(typed_time(cases[i].ns).text, &ns, NULL));
        assert_int_equal(ns, cases[i].ns);
    }
    static const char *const refused[] = {"",          "s",     "1,5s",       "1.2.3s", "1 000",
                                          "5 parsecs", "1e999", "200000000h", "\xff"};
    for (size_t i = 0; i < G_N_ELEMENTS(refused); i++)
        assert_false(parse_time(refused[i], &(int64_t){0}, NULL));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sorts_and_medians_agree_with_qsort),
        cmocka_unit_test(a_value_added_several_times_counts_as_its_copies),
        cmocka_unit_test(threads_agree_on_every_string), cmocka_unit_test(times_are_read_exactly)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
