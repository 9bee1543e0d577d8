/* The test for noise, on seeded runs whose truth is known. docs/diff.md states these rates. */
#include "support.h"

#include "analysis/changes/contrast.h"

enum { TRIALS = 2000, MOST_INSTANCES = 300 };

/** Draws the next instance. `state` lasts through a run, and starts as a normal deviate. */
typedef struct likes draw_function(GRand *random, double *state, size_t index);

static double normal(GRand *random)
{
    return sqrt(-2 * log(1 - g_rand_double(random))) * cos(2 * G_PI * g_rand_double(random));
}

#define DRAW(name) \
    static struct likes name(GRand *random, double *state G_GNUC_UNUSED, size_t index G_GNUC_UNUSED)

DRAW(bell)
{
    return (struct likes){.total = 1000 + 200 * normal(random)};
}

DRAW(skewed)
{
    return (struct likes){.total = 1000 * exp(normal(random))};
}

/** Pareto's, without a variance. */
DRAW(heavy_tailed)
{
    return (struct likes){.total = 1000 * pow(1 - g_rand_double(random), -1 / 1.2)};
}

DRAW(with_stalls)
{
    return (struct likes){.total = bell(random, state, index).total +
                                   (g_rand_double(random) < 0.02 ? 100000 : 0)};
}

DRAW(alternating)
{
    return (struct likes){.total = bell(random, state, index).total * (index % 2 ? 20 : 1)};
}

DRAW(in_timer_steps)
{
    return (struct likes){.total = 1024 + 32 * g_rand_int_range(random, 0, 3)};
}

DRAW(of_random_size)
{
    int64_t shape = g_rand_int_range(random, 1, 30);
    return (struct likes){shape, .total = bell(random, state, index).total * (double)shape};
}

DRAW(by_place)
{
    int64_t place = (int64_t)index % 3;
    return (struct likes){0, place,
                          .total = bell(random, state, index).total * pow(30, (double)place)};
}

static struct likes correlated_by(double correlation, GRand *random, double *state)
{
    *state = correlation * *state + sqrt(1 - correlation * correlation) * normal(random);
    return (struct likes){.total = 1000 + 200 * *state};
}

DRAW(correlated)
{
    return correlated_by(0.5, random, state);
}

DRAW(very_correlated)
{
    return correlated_by(0.9, random, state);
}

struct rates {
    double alarms, misses; /* the percentages that were beyond noise, and outside their interval */
};

static struct rates try_runs(draw_function *draw, size_t before, size_t after, double factor)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(17);
    struct likes runs[SIDES][MOST_INSTANCES];
    const size_t counts[SIDES] = {before, after};
    struct rates rates = {0};
    for (size_t trial = 0; trial < TRIALS; trial++) {
        for (size_t side = 0; side < SIDES; side++) {
            double state = normal(random);
            for (size_t i = 0; i < counts[side]; i++) {
                struct likes one = draw(random, &state, i);
                double duration = one.total * (side == AFTER ? factor : 1);
                runs[side][i] = (struct likes){
                    one.shape, i ? one.place : PLACE_FIRST, batch_of(i, counts[side]), 1, duration,
                    duration};
            }
        }
        struct contrast found = contrast_of((const struct likes *[]){runs[0], runs[1]}, counts);
        double truth = 100 * (factor - 1);
        rates.alarms += is_beyond_noise(found.alike) || found.first_differs || found.mix_differs;
        rates.misses += truth < found.alike.low || truth > found.alike.high;
    }
    return (struct rates){100 * rates.alarms / TRIALS, 100 * rates.misses / TRIALS};
}

static void assert_between(double value, double least, double most)
{
    if (!(value >= least && value <= most))
        fail_msg("%g is not from %g to %g", value, least, most);
}

/* A rate of 5% is within 1.5 of that in this many trials, but for 3 in 1,000 seeds. */

static void false_alarms_are_one_in_twenty(void **state G_GNUC_UNUSED)
{
    assert_between(try_runs(bell, 60, 60, 1).alarms, 3.5, 6.5);
    draw_function *const all[] = {bell,        skewed,         heavy_tailed,   with_stalls,
                                  alternating, in_timer_steps, of_random_size, by_place};
    for (size_t i = 0; i < G_N_ELEMENTS(all); i++) {
        assert_between(try_runs(all[i], 60, 60, 1).alarms, 0, 6.5);
        assert_between(try_runs(all[i], 14, 16, 1).alarms, 0, 6.5);
        assert_between(try_runs(all[i], 3, 3, 1).alarms, 0, 8.5);
        assert_between(try_runs(all[i], 8, 50, 1).alarms, 0, 8.5);
    }
}

static void correlation_matters_if_it_lasts_for_a_batch(void **state G_GNUC_UNUSED)
{
    assert_between(try_runs(correlated, 100, 100, 1).alarms, 3.5, 7.5);
    assert_between(try_runs(very_correlated, 300, 300, 1).alarms, 3.5, 10);
    assert_between(try_runs(very_correlated, 20, 20, 1).alarms, 40, 60);
}

static void the_interval_holds_the_true_change(void **state G_GNUC_UNUSED)
{
    assert_between(try_runs(bell, 14, 16, 3).misses, 3.5, 6.5);
    assert_between(try_runs(skewed, 60, 40, 0.1).misses, 0, 6.5);
    assert_between(try_runs(of_random_size, 60, 60, 1.5).misses, 0, 6.5);
}

static void mixed_instances_do_not_hide_a_change(void **state G_GNUC_UNUSED)
{
    assert_between(try_runs(of_random_size, 300, 300, 1.1).alarms, 95, 100);
    assert_between(try_runs(by_place, 93, 123, 1.3).alarms, 95, 100);
}

/** By hand: the differences 1, 2 and 6 have a mean of 3 and a standard error of sqrt(7 / 3). */
static void it_is_students_paired_test(void **state G_GNUC_UNUSED)
{
    const struct likes before[] = {{0, 0, 0, 1, 100}, {0, 0, 3, 1, 100}, {0, 0, 6, 1, 100}},
                       after[] = {{0, 0, 0, 1, 101}, {0, 0, 3, 1, 102}, {0, 0, 6, 1, 106}};
    struct estimate found =
        estimate_alike((const struct likes *[]){before, after}, (size_t[]){3, 3});
    double margin = 4.303 * sqrt(7.0 / 3);
    assert_between(found.percent - 3, -1e-6, 1e-6);
    assert_between(found.low - (3 - margin), -1e-6, 1e-6);
    assert_between(found.high - (3 + margin), -1e-6, 1e-6);
    assert_false(is_beyond_noise(found));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(false_alarms_are_one_in_twenty),
        cmocka_unit_test(correlation_matters_if_it_lasts_for_a_batch),
        cmocka_unit_test(the_interval_holds_the_true_change),
        cmocka_unit_test(mixed_instances_do_not_hide_a_change),
        cmocka_unit_test(it_is_students_paired_test),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
