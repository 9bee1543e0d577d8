/* The metrics that a chip offers for PM sampling, and the passes they need, according to CUPTI. */
#pragma once

#include "base/error.h"
#include "base/guard.h"
#include "base/numbers.h"
#include "cupti/domains.h"

/* The numbers are CUPTI's. */
enum metric_type { METRIC_COUNTER, METRIC_RATIO, METRIC_THROUGHPUT, METRIC_TYPES };

extern const char *const metric_type_names[METRIC_TYPES];

/** A metric without its sub-metric: "dram__bytes", which is sampled as "dram__bytes.sum". */
struct base_metric {
    char *name;
    enum metric_type type;
};

struct metric_catalogue {
    char *chip;
    GArray *metrics; /* of struct base_metric, by name */
    void *host;
    struct domain_search *domains;
};

/** `chip` is one of CUPTI's names, such as "GA100". */
struct metric_catalogue *metric_catalogue_create(const char *chip, GError **error);
void metric_catalogue_destroy(struct metric_catalogue *catalogue);
DEFINE_GUARD(metric_catalogue, metric_catalogue_destroy)

static inline const struct base_metric *base_metric_at(const struct metric_catalogue *catalogue,
                                                       size_t index)
{
    return &g_array_index(catalogue->metrics, struct base_metric, index);
}

/** The base metric that a name with or without a sub-metric belongs to, or NULL. */
const struct base_metric *find_base_metric(const struct metric_catalogue *catalogue,
                                           const char *name);

/** Each starts with a dot. Never NULL. */
GStrv list_submetrics(const struct metric_catalogue *catalogue, const struct base_metric *metric);

/** The name with the sub-metric that timelines usually show. */
char *usual_metric_name(const struct base_metric *metric);

/** Never NULL. */
char *describe_base_metric(const struct metric_catalogue *catalogue,
                           const struct base_metric *metric);

/** To collect all of these whole names; NO_VALUE if CUPTI refuses one. Takes milliseconds. */
int64_t count_passes(const struct metric_catalogue *catalogue, const char *const *names,
                     size_t count);

/**
 * The same for one name, but 1 if other counter domains than CUPTI's own choice make it so. Those
 * are then in `*domains`, which the caller frees; otherwise that is NULL.
 */
int64_t count_fewest_passes(const struct metric_catalogue *catalogue, const char *name,
                            char **domains);
