/* The argument blocks here have the layout that CUPTI's nvperf_host.h gives for each function. */
#include "cupti/domains.h"

#include "cupti/library.h"

#include <stdint.h>
#include <string.h>

enum { ACTIVITY_SAMPLED = 2, MAX_DOMAINS = 128, MAX_COUNTERS = 16 };

/** Each choice is scheduled anew, and their number grows as a power of the counters'. */
enum { MAX_CHOICES = 256 };

struct domain_search {
    char *chip;
    void *scratch, *evaluator;
};

struct domains {
    size_t count;
    uint32_t items[MAX_DOMAINS];
};

struct counter_request {
    void *reserved;
    const char *name;
    uint32_t domain;
    uint8_t keeps_instances;
};

struct domain_search *domain_search_create(const char *chip)
{
    struct domain_search *search = g_new0(struct domain_search, 1);
    search->chip = g_strdup(chip);
    struct {
        struct cupti_head head;
        const char *chip;
        const void *availability;
        size_t size;
    } room = {.chip = chip};
    if (!CUPTI_CALL(NVPERF_MEASURE_EVALUATOR, room, size))
        return search;
    search->scratch = g_malloc(room.size);
    struct {
        struct cupti_head head;
        void *scratch;
        size_t size;
        const char *chip;
        const void *availability, *data;
        size_t data_size;
        void *evaluator;
    } block = {.scratch = search->scratch, .size = room.size, .chip = chip};
    if (CUPTI_CALL(NVPERF_OPEN_EVALUATOR, block, evaluator))
        search->evaluator = block.evaluator;
    return search;
}

void domain_search_destroy(struct domain_search *search)
{
    if (!search)
        return;
    cupti_call_on(NVPERF_CLOSE_EVALUATOR, search->evaluator);
    g_free(search->scratch);
    g_free(search->chip);
    g_free(search);
}

/** How many raw counters the metric reads; 0 if it is unknown or has more than MAX_COUNTERS. */
static size_t list_counters(void *evaluator, const char *name, struct counter_request *counters)
{
    struct {
        size_t index;
        uint8_t type, rollup;
        uint16_t submetric;
    } metric = {0};
    const size_t metric_size = SIZE_THROUGH(metric, submetric);
    struct {
        struct cupti_head head;
        void *evaluator;
        const char *name;
        void *metric;
        size_t size;
    } lookup = {.evaluator = evaluator, .name = name, .metric = &metric, .size = metric_size};
    struct {
        struct cupti_head head;
        void *evaluator, *metrics;
        size_t metric_count, size, stride;
        const char **names;
        size_t count;
        const char **optional_names;
        size_t optional_count;
    } block = {{0}, evaluator, &metric, 1, metric_size, sizeof metric};
    if (!evaluator || !CUPTI_CALL(NVPERF_FIND_METRIC, lookup, size) ||
        !CUPTI_CALL(NVPERF_LIST_COUNTERS, block, optional_count) || block.count > MAX_COUNTERS)
        return 0;
    const char *names[MAX_COUNTERS] = {0};
    block.names = names;
    if (!CUPTI_CALL(NVPERF_LIST_COUNTERS, block, optional_count))
        return 0;
    for (size_t i = 0; i < block.count; i++)
        counters[i] = (struct counter_request){.name = names[i]};
    return block.count;
}

static bool call_with_domains(enum cupti_function function, void *schedule, struct domains *domains)
{
    struct {
        struct cupti_head head;
        void *schedule;
        size_t count;
        uint32_t *items;
    } block = {{0}, schedule, domains->count, domains->items};
    bool ok = CUPTI_CALL(function, block, items);
    domains->count = block.count;
    return ok;
}

/** An empty schedule that takes counters of `all` the chip's domains; or NULL. */
static void *open_schedule(const char *chip, struct domains *all)
{
    struct {
        struct cupti_head head;
        const char *chip;
        const void *availability;
        uint32_t activity;
        void *schedule;
    } block = {.chip = chip, .activity = ACTIVITY_SAMPLED};
    all->count = MAX_DOMAINS;
    if (CUPTI_CALL(NVPERF_OPEN_SCHEDULE, block, schedule) &&
        call_with_domains(NVPERF_LIST_DOMAINS, block.schedule, all) &&
        call_with_domains(NVPERF_BEGIN_GROUP, block.schedule, all))
        return block.schedule;
    cupti_call_on(NVPERF_CLOSE_SCHEDULE, block.schedule);
    return NULL;
}

/** The single domains that can read a counter, and then the groups that can do so together. */
static void find_options(void *schedule, const char *name, struct domains *options)
{
    uint32_t groups[MAX_DOMAINS / 2];
    struct {
        struct cupti_head head;
        void *schedule;
        const char *name;
        size_t count;
        uint32_t *items;
        size_t group_count;
        uint32_t *groups;
    } block = {{0}, schedule, name, MAX_DOMAINS / 2, options->items, G_N_ELEMENTS(groups), groups};
    options->count = 0;
    if (!CUPTI_CALL(NVPERF_DESCRIBE_COUNTER, block, groups))
        return;
    memcpy(options->items + block.count, groups, block.group_count * sizeof *groups);
    options->count = block.count + block.group_count;
}

/** Fills in each counter's `options`, and returns how many choices among them are to be tried. */
static size_t list_options(const char *chip, const struct counter_request *counters, size_t count,
                           struct domains *options)
{
    void *schedule = open_schedule(chip, &(struct domains){0});
    size_t choices = schedule != NULL;
    for (size_t i = 0; choices && i < count; i++) {
        find_options(schedule, counters[i].name, &options[i]);
        choices = MIN(choices * options[i].count, MAX_CHOICES);
    }
    cupti_call_on(NVPERF_CLOSE_SCHEDULE, schedule);
    return choices;
}

static bool takes_one_pass(const char *chip, const struct counter_request *counters, size_t count)
{
    struct domains all;
    void *schedule = open_schedule(chip, &all);
    struct {
        struct cupti_head head;
        void *schedule;
        size_t size, count;
        const struct counter_request *counters;
    } added = {{0}, schedule, SIZE_THROUGH(*counters, keeps_instances), count, counters};
    struct {
        struct cupti_head head;
        void *schedule;
        size_t passes;
    } block = {.schedule = schedule};
    bool ok = schedule && CUPTI_CALL(NVPERF_ADD_COUNTERS, added, counters) &&
              call_with_domains(NVPERF_END_GROUP, schedule, &all) &&
              cupti_call_on(NVPERF_FINISH_SCHEDULE, schedule) &&
              CUPTI_CALL(NVPERF_COUNT_PASSES, block, passes);
    cupti_call_on(NVPERF_CLOSE_SCHEDULE, schedule);
    return ok && block.passes == 1;
}

static int compare_texts(const void *a, const void *b)
{
    return g_strcmp0(*(char *const *)a, *(char *const *)b);
}

static char *name_domains(const struct counter_request *counters, size_t count)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (size_t i = 0; i < count; i++) {
        struct {
            struct cupti_head head;
            uint32_t domain;
            char *name;
        } block = {.domain = counters[i].domain};
        if (!CUPTI_CALL(NVPERF_NAME_DOMAIN, block, name))
            return NULL;
        if (!g_ptr_array_find_with_equal_func(names, block.name, g_str_equal, NULL))
            g_ptr_array_add(names, block.name);
    }
    g_ptr_array_sort(names, compare_texts);
    g_ptr_array_add(names, NULL);
    return g_strjoinv(" ", (char **)names->pdata);
}

char *single_pass_domains(const struct domain_search *search, const char *name)
{
    struct counter_request counters[MAX_COUNTERS];
    struct domains options[MAX_COUNTERS];
    size_t count = list_counters(search->evaluator, name, counters),
           choices = count ? list_options(search->chip, counters, count, options) : 0;
    for (size_t choice = 0; choice < choices; choice++) {
        for (size_t i = 0, rest = choice; i < count; rest /= options[i++].count)
            counters[i].domain = options[i].items[rest % options[i].count];
        if (takes_one_pass(search->chip, counters, count))
            return name_domains(counters, count);
    }
    return NULL;
}
