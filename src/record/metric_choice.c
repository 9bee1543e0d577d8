#include "record/metric_choice.h"

#include "cupti/chips.h"
#include "cupti/nearest.h"

#include <string.h>

#define OF_PEAK ".avg.pct_of_peak_sustained_elapsed"
#define PREFIX "pmsampling:"

enum { SUGGESTIONS = 3 };

/** Adds the name if all still take one pass. */
static bool fits(const struct metric_catalogue *catalogue, GPtrArray *names, const char *name)
{
    if (g_ptr_array_find_with_equal_func(names, name, g_str_equal, NULL))
        return true;
    g_ptr_array_add(names, g_strdup(name));
    if (count_passes(catalogue, (const char *const *)names->pdata, names->len) == 1)
        return true;
    g_ptr_array_set_size(names, (int)names->len - 1);
    return false;
}

/** Each row has one quantity's names on different chips. */
static void add_usual(const struct metric_catalogue *catalogue, GPtrArray *names)
{
    static const char *const usual[][2] = {
        {"sm__cycles_active" OF_PEAK},
        {"sm__inst_executed_realtime" OF_PEAK},
        {"sm__pipe_tensor_cycles_active_realtime" OF_PEAK},
        {"dram__read_throughput" OF_PEAK, "dramc__read_throughput" OF_PEAK},
        {"dram__write_throughput" OF_PEAK, "dramc__write_throughput" OF_PEAK},
        {"pcie__read_bytes.sum.per_second"},
        {"pcie__write_bytes.sum.per_second"}};
    for (size_t i = 0; i < G_N_ELEMENTS(usual); i++)
        for (size_t form = 0; form < 2 && usual[i][form]; form++)
            if (find_base_metric(catalogue, usual[i][form]) &&
                fits(catalogue, names, usual[i][form]))
                break;
}

static bool add_named(const struct metric_catalogue *catalogue, GPtrArray *names, const char *typed,
                      GError **error)
{
    typed += g_str_has_prefix(typed, PREFIX) ? strlen(PREFIX) : 0;
    const struct base_metric *base = find_base_metric(catalogue, typed);
    g_autofree char *name = base && strcmp(base->name, typed) == 0 ? usual_metric_name(base)
                                                                   : g_utf8_make_valid(typed, -1);
    g_autofree char *domains = NULL;
    int64_t passes = base ? count_fewest_passes(catalogue, name, &domains) : NO_VALUE;
    if (passes == 1 && !domains)
        return fits(catalogue, names, name) ||
               fail(error, ERROR_USAGE,
                    "--gpu-metrics: on %s, %s does not fit in one pass with the metrics before it",
                    catalogue->chip, name);
    g_autoptr(GPtrArray) nearest = nearest_single_pass(catalogue, name, SUGGESTIONS);
    g_autoptr(GString) advice = g_string_new(NULL);
    for (size_t i = 0; i < nearest->len; i++)
        g_string_append_printf(advice, "%s %s", i ? "," : "; try", (char *)nearest->pdata[i]);
    return fail(error, ERROR_USAGE, "--gpu-metrics: on %s, %s %s%s", catalogue->chip, name,
                domains      ? "needs a choice of counter domains, which CUPTI does not offer"
                : passes > 1 ? "needs more than one pass"
                             : "is no PM metric",
                advice->str);
}

GPtrArray *choose_metrics(const char *chip, const GPtrArray *words, GError **error)
{
    owned(metric_catalogue) catalogue =
        check_chip_can_sample(chip, error) ? metric_catalogue_create(chip, error) : NULL;
    if (!catalogue)
        return NULL;
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    for (size_t i = 0; i < words->len; i++) {
        if (strcmp(words->pdata[i], "default") == 0)
            add_usual(catalogue, names);
        else if (!add_named(catalogue, names, words->pdata[i], error))
            return NULL;
    }
    if (names->len)
        return g_steal_pointer(&names);
    error_set(error, ERROR_USAGE,
              "--gpu-metrics: %s has none of the default metrics; see `nspan pm metrics`", chip);
    return NULL;
}
