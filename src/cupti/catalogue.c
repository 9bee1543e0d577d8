/* The argument blocks here have the layout that CUPTI's API reference gives for each function. */
#include "cupti/catalogue.h"

#include "cupti/host.h"
#include "cupti/library.h"

#include <string.h>

const char *const metric_type_names[METRIC_TYPES] = {"counter", "ratio", "throughput"};

static bool refuse_chip(const char *chip, GError **error)
{
    struct {
        struct cupti_head head;
        size_t count;
        const char *const *names;
    } block = {0};
    if (!CUPTI_CALL(CUPTI_LIST_CHIPS, block, names))
        return fail(error, ERROR_INPUT,
                    "CUPTI was found but does not answer; libnvperf_host.so must lie beside it");
    g_autoptr(GString) known = g_string_new(NULL);
    for (size_t i = 0; i < block.count; i++) {
        void *host = open_host(block.names[i], NULL);
        if (host)
            g_string_append_printf(known, " %s", block.names[i]);
        cupti_call_on(CUPTI_CLOSE_HOST, host);
    }
    return fail(error, ERROR_USAGE,
                "--chip: CUPTI has no PM metrics for '%s'; give a product (T4, H100), a report, or "
                "one of%s",
                chip, known->str);
}

static void add_metrics_of_type(struct metric_catalogue *catalogue, enum metric_type type)
{
    struct {
        struct cupti_head head;
        void *host;
        int type;
        const char **names;
        size_t count;
    } block = {.host = catalogue->host, .type = type};
    if (!CUPTI_CALL(CUPTI_LIST_METRICS, block, count))
        return;
    for (size_t i = 0; i < block.count; i++)
        g_array_append_vals(catalogue->metrics,
                            &(struct base_metric){g_strdup(block.names[i]), type}, 1);
}

static void base_metric_deinit(void *metric)
{
    g_free(((struct base_metric *)metric)->name);
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(((const struct base_metric *)a)->name, ((const struct base_metric *)b)->name);
}

struct metric_catalogue *metric_catalogue_create(const char *chip, GError **error)
{
    if (!cupti_load(error))
        return NULL;
    void *host = open_host(chip, NULL);
    if (!host) {
        refuse_chip(chip, error);
        return NULL;
    }
    struct metric_catalogue *catalogue = g_new(struct metric_catalogue, 1);
    *catalogue = (struct metric_catalogue){g_strdup(chip),
                                           g_array_new(FALSE, FALSE, sizeof(struct base_metric)),
                                           host, domain_search_create(chip)};
    g_array_set_clear_func(catalogue->metrics, base_metric_deinit);
    for (enum metric_type type = 0; type < METRIC_TYPES; type++)
        add_metrics_of_type(catalogue, type);
    g_array_sort(catalogue->metrics, compare_names);
    return catalogue;
}

void metric_catalogue_destroy(struct metric_catalogue *catalogue)
{
    if (!catalogue)
        return;
    domain_search_destroy(catalogue->domains);
    cupti_call_on(CUPTI_CLOSE_HOST, catalogue->host);
    g_array_unref(catalogue->metrics);
    g_free(catalogue->chip);
    g_free(catalogue);
}

const struct base_metric *find_base_metric(const struct metric_catalogue *catalogue,
                                           const char *name)
{
    for (size_t i = 0; i < catalogue->metrics->len; i++) {
        const struct base_metric *metric = base_metric_at(catalogue, i);
        size_t length = strlen(metric->name);
        if (strncmp(name, metric->name, length) == 0 && (!name[length] || name[length] == '.'))
            return metric;
    }
    return NULL;
}

GStrv list_submetrics(const struct metric_catalogue *catalogue, const struct base_metric *metric)
{
    struct {
        struct cupti_head head;
        void *host;
        int type;
        const char *name;
        size_t count;
        const char **suffixes;
    } block = {.host = catalogue->host, .type = metric->type, .name = metric->name};
    size_t count = CUPTI_CALL(CUPTI_LIST_SUBMETRICS, block, suffixes) ? block.count : 0;
    GStrv suffixes = g_new0(char *, count + 1);
    for (size_t i = 0; i < count; i++)
        suffixes[i] = g_strdup(block.suffixes[i]);
    return suffixes;
}

char *usual_metric_name(const struct base_metric *metric)
{
    static const char *const suffixes[METRIC_TYPES] = {".avg", ".pct",
                                                       ".avg.pct_of_peak_sustained_elapsed"};
    return g_strconcat(metric->name, suffixes[metric->type], NULL);
}

char *describe_base_metric(const struct metric_catalogue *catalogue,
                           const struct base_metric *metric)
{
    struct {
        struct cupti_head head;
        void *host;
        const char *name, *description, *hardware_unit, *dimension;
        int type;
    } block = {.host = catalogue->host, .name = metric->name};
    bool is_known = CUPTI_CALL(CUPTI_DESCRIBE_METRIC, block, type) && block.description;
    return g_utf8_make_valid(is_known ? block.description : "", -1);
}

int64_t count_passes(const struct metric_catalogue *catalogue, const char *const *names,
                     size_t count)
{
    struct {
        struct cupti_head head;
        size_t size;
        void *image;
        size_t passes;
    } block = {0};
    /* Metrics cannot be taken out of a host object again, so each question gets its own. */
    void *host = open_host(catalogue->chip, NULL);
    g_autofree void *image = host ? configure_host(host, names, count, &block.size) : NULL;
    bool is_counted = (block.image = image) && CUPTI_CALL(CUPTI_COUNT_PASSES, block, passes);
    cupti_call_on(CUPTI_CLOSE_HOST, host);
    return is_counted ? (int64_t)block.passes : NO_VALUE;
}

int64_t count_fewest_passes(const struct metric_catalogue *catalogue, const char *name,
                            char **domains)
{
    int64_t passes = count_passes(catalogue, &name, 1);
    *domains = passes > 1 ? single_pass_domains(catalogue->domains, name) : NULL;
    return *domains ? 1 : passes;
}
