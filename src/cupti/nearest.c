#include "cupti/nearest.h"

#include "model/profile.h"

#include <string.h>

/** Asking CUPTI about a metric takes milliseconds, so only the likeliest are tried. */
enum { MAX_TRIED = 150 };

/** Below this, names share no more than any two do. */
#define LEAST_LIKENESS 0.4

struct candidate {
    const struct base_metric *metric;
    double likeness;
};

/** Dice's coefficient, from 0 to 1, of the pairs of adjacent letters. */
static double shared_pairs(const char *a, const char *b)
{
    size_t a_size = strlen(a), b_size = strlen(b), shared = 0;
    g_autofree bool *is_used = g_new0(bool, b_size + 1);
    for (size_t i = 0; i + 1 < a_size; i++) {
        size_t j = 0;
        while (j + 1 < b_size && (is_used[j] || a[i] != b[j] || a[i + 1] != b[j + 1]))
            j++;
        shared += j + 1 < b_size;
        is_used[j] = true;
    }
    return a_size + b_size > 2 ? 2.0 * (double)shared / (double)(a_size + b_size - 2) : 0;
}

/** These only serve other metrics, or tell the time. */
static bool is_auxiliary(const char *name)
{
    return strstr(name, "_internal_activity") || strstr(name, "__cycles_elapsed") ||
           strstr(name, "__cycles_in_");
}

/** The same hardware unit counts for more than any spelling. */
static double likeness(const char *wanted, const char *offered)
{
    const char *unit_end = strstr(wanted, "__");
    bool has_same_unit = unit_end && strncmp(wanted, offered, unit_end - wanted + 2) == 0;
    return is_auxiliary(offered) && !is_auxiliary(wanted)
               ? 0
               : has_same_unit + shared_pairs(wanted, offered);
}

static int compare_candidates(const void *first, const void *second)
{
    const struct candidate *a = first, *b = second;
    return (a->likeness < b->likeness) - (a->likeness > b->likeness);
}

GPtrArray *nearest_single_pass(const struct metric_catalogue *catalogue, const char *name,
                               size_t most)
{
    const char *bare = metric_bare_name(name), *suffix = bare + strcspn(bare, ".");
    g_autofree char *wanted = g_ascii_strdown(bare, suffix - bare);
    g_autoptr(GArray) candidates = g_array_new(FALSE, FALSE, sizeof(struct candidate));
    for (size_t i = 0; i < catalogue->metrics->len; i++) {
        const struct base_metric *metric = base_metric_at(catalogue, i);
        struct candidate candidate = {metric, likeness(wanted, metric_bare_name(metric->name))};
        if (candidate.likeness >= LEAST_LIKENESS)
            g_array_append_val(candidates, candidate);
    }
    g_array_sort(candidates, compare_candidates);

    GPtrArray *nearest = g_ptr_array_new_with_free_func(g_free);
    for (size_t i = 0; i < MIN(candidates->len, MAX_TRIED) && nearest->len < most; i++) {
        const struct base_metric *metric = g_array_index(candidates, struct candidate, i).metric;
        g_auto(GStrv) suffixes = list_submetrics(catalogue, metric);
        g_autofree char *whole = g_strv_contains((const char *const *)suffixes, suffix)
                                     ? g_strconcat(metric->name, suffix, NULL)
                                     : usual_metric_name(metric);
        if (count_passes(catalogue, (const char *const[]){whole}, 1) == 1)
            g_ptr_array_add(nearest, g_steal_pointer(&whole));
    }
    return nearest;
}
