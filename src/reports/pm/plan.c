#include "reports/pm/plan.h"

#include "base/text.h"
#include "cupti/nearest.h"
#include "model/profile.h"

#include <string.h>

#define PREFIX "pmsampling:"
#define STALL_PREFIX "smsp__warps_issue_stalled_"
#define STALL_SECTION "PmSampling_WarpStates"
#define DOMAINS                                                                  \
    {                                                                            \
        "domains", COLUMN_TEXT, "If one pass takes a choice of counter domains", \
            .flags = OPTIONAL | UNCUT                                            \
    }

enum { ALTERNATIVES = 5 };

static const struct table_spec catalogue_table = {
    "metrics", "PM metrics", NULL,
    (const struct column[]){{"metric", COLUMN_TEXT, .flags = UNCUT},
                            {"type", COLUMN_TEXT, .flags = UNCUT},
                            {"passes", COLUMN_COUNT},
                            {"can_sample", COLUMN_TEXT, .flags = MACHINES_ONLY},
                            DOMAINS,
                            {"description", COLUMN_TEXT},
                            {"submetrics", COLUMN_TEXT, .flags = MACHINES_ONLY},
                            {0}}};

static const struct table_spec verdict_table = {
    "metrics", "Metrics", NULL,
    (const struct column[]){{"metric", COLUMN_TEXT, .flags = UNCUT},
                            {"passes", COLUMN_COUNT},
                            {"can_sample", COLUMN_TEXT},
                            {"problem", COLUMN_TEXT, .flags = OPTIONAL | UNCUT},
                            DOMAINS,
                            {0}}};

static const struct table_spec alternative_table = {
    "alternatives", "Single-pass metrics with the nearest names", NULL,
    (const struct column[]){{"instead_of", COLUMN_TEXT},
                            {"metric", COLUMN_TEXT, .flags = UNCUT},
                            {"description", COLUMN_TEXT},
                            {0}},
    TABLE_QUIET};

static const struct table_spec command_table = {
    "command", "To collect them", NULL,
    (const struct column[]){{"command", COLUMN_TEXT, .flags = UNCUT},
                            {"chip", COLUMN_TEXT, .flags = MACHINES_ONLY},
                            {"passes", COLUMN_COUNT, .flags = MACHINES_ONLY},
                            {0}},
    TABLE_QUIET | TABLE_HEADLESS};

/** Writes ".avg, .avg.x, .sum, .sum.x" as ".avg|.sum then nothing|.x", which is far shorter. */
static void append_submetrics(GString *out, char **suffixes)
{
    g_autoptr(GPtrArray) heads = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) tails = g_ptr_array_new();
    for (; *suffixes; suffixes++) {
        char *tail = *suffixes + 1 + strcspn(*suffixes + 1, ".");
        g_autofree char *head = g_strndup(*suffixes, tail - *suffixes);
        if (!g_ptr_array_find_with_equal_func(heads, head, g_str_equal, NULL))
            g_ptr_array_add(heads, g_steal_pointer(&head));
        if (!g_ptr_array_find_with_equal_func(tails, tail, g_str_equal, NULL))
            g_ptr_array_add(tails, tail);
    }
    for (size_t i = 0; i < heads->len; i++)
        g_string_append_printf(out, " %s", (char *)heads->pdata[i]);
    bool is_optional = g_ptr_array_find_with_equal_func(tails, "", g_str_equal, NULL);
    if (tails->len > is_optional)
        g_string_append(out, is_optional ? ", and optionally one of" : ", and one of");
    for (size_t i = 0; i < tails->len; i++)
        if (*(char *)tails->pdata[i])
            g_string_append_printf(out, " %s", (char *)tails->pdata[i]);
}

void list_pm_metrics(const struct metric_catalogue *catalogue, const GRegex *pattern,
                     struct progress *progress, struct result *result)
{
    struct table *table = result_add_table(result, &catalogue_table);
    g_autoptr(GString) caption = g_string_new(NULL);
    g_string_printf(caption,
                    "On %s. Only those that need 1 pass can be sampled; some only in the counter "
                    "domains shown.",
                    catalogue->chip);
    bool is_explained[METRIC_TYPES] = {0};
    for (size_t i = 0; i < catalogue->metrics->len; i++) {
        const struct base_metric *metric = base_metric_at(catalogue, i);
        g_autofree char *usual = usual_metric_name(metric);
        if (progress) {
            progress->total = catalogue->metrics->len;
            progress->done = i;
        }
        if (pattern && !g_regex_match(pattern, metric->name, 0, NULL) &&
            !g_regex_match(pattern, usual, 0, NULL))
            continue;
        g_autofree char *domains = NULL;
        int64_t passes = count_fewest_passes(catalogue, usual, &domains);
        g_auto(GStrv) suffixes = list_submetrics(catalogue, metric);
        g_autofree char *submetrics = g_strjoinv(" ", suffixes);
        g_autofree char *description = describe_base_metric(catalogue, metric);
        TABLE_ADD(table, text_cell(metric->name), text_cell(metric_type_names[metric->type]),
                  integer_cell(passes), text_cell(passes == 1 ? "yes" : "no"), text_cell(domains),
                  text_cell(description), text_cell(submetrics));
        if (is_explained[metric->type])
            continue;
        is_explained[metric->type] = true;
        g_string_append_printf(caption, " The sub-metric of a %s is one of",
                               metric_type_names[metric->type]);
        append_submetrics(caption, suffixes);
        g_string_append_c(caption, '.');
    }
    table_set_caption(table, "%s", caption->str);
    if (!table->row_count)
        result_note(result, "no metric of %s matches", catalogue->chip);
}

struct pm_plan {
    const struct metric_catalogue *catalogue;
    struct result *result;
    struct table *verdicts, *alternatives;
    GPtrArray *usable, *substitutes; /* whole names that the result keeps */
    bool needs_domains, needs_stall_section;
};

static void add_once(struct pm_plan *plan, GPtrArray *names, const char *name)
{
    if (!g_ptr_array_find_with_equal_func(names, name, g_str_equal, NULL))
        g_ptr_array_add(names, (void *)result_keep(plan->result, name));
}

static void add_alternatives(struct pm_plan *plan, const char *name)
{
    g_autoptr(GPtrArray) nearest = nearest_single_pass(plan->catalogue, name, ALTERNATIVES);
    for (size_t i = 0; i < nearest->len; i++) {
        g_autofree char *description = describe_base_metric(
            plan->catalogue, find_base_metric(plan->catalogue, nearest->pdata[i]));
        TABLE_ADD(plan->alternatives, text_cell(name), text_cell(nearest->pdata[i]),
                  text_cell(description));
    }
    if (nearest->len)
        add_once(plan, plan->substitutes, nearest->pdata[0]);
}

/** --metrics cannot name a domain, and ncu stops at a metric that it finds to take two passes. */
static void explain_domains(struct pm_plan *plan, const char *name, const char *domains)
{
    bool is_stall = g_str_has_prefix(metric_bare_name(name), STALL_PREFIX);
    plan->needs_domains = true;
    plan->needs_stall_section |= is_stall;
    if (is_stall)
        result_note(plan->result,
                    "stall reasons take one pass only in the right counter domain, so the command "
                    "asks for ncu's section " STALL_SECTION ", which chooses it; that section may "
                    "lack some reasons and chips, and those need a section file of your own");
    else
        result_note(
            plan->result,
            "%s takes one pass only if its counter domains are chosen (%s), so no command has it; "
            "choose them in a section file, as Nsight Compute's Customization Guide shows",
            name, domains);
}

static void judge_metric(struct pm_plan *plan, const char *typed)
{
    typed += g_str_has_prefix(typed, PREFIX) ? strlen(PREFIX) : 0;
    const struct base_metric *base = find_base_metric(plan->catalogue, typed);
    bool lacks_submetric = base && strcmp(base->name, typed) == 0;
    g_autofree char *name = lacks_submetric ? usual_metric_name(base) : g_strdup(typed);
    if (lacks_submetric)
        result_note(plan->result, "%s needs a sub-metric, so it stands for %s", typed, name);
    g_autofree char *domains = NULL;
    int64_t passes = base ? count_fewest_passes(plan->catalogue, name, &domains) : NO_VALUE;
    const char *problem = !base                ? "no such PM metric on this chip"
                          : passes == NO_VALUE ? "no such sub-metric"
                          : passes == 0        ? "not a hardware counter"
                          : passes > 1         ? "needs more than one pass"
                                               : NULL;
    TABLE_ADD(plan->verdicts, text_cell(name), integer_cell(passes),
              text_cell(problem ? "no" : "yes"), text_cell(problem), text_cell(domains));
    if (domains)
        explain_domains(plan, name, domains);
    else if (problem)
        add_alternatives(plan, name);
    else
        add_once(plan, plan->usable, name);
}

static void add_command(struct pm_plan *plan)
{
    struct table *table = result_add_table(plan->result, &command_table);
    const GPtrArray *names =
        plan->usable->len || plan->needs_domains ? plan->usable : plan->substitutes;
    if (!names->len && !plan->needs_stall_section)
        return;
    if (names == plan->substitutes)
        result_note(plan->result, "none can be sampled, so the command has the nearest that can");
    g_autoptr(GString) list = g_string_new(NULL);
    for (size_t i = 0; i < names->len; i++)
        /* A Triage group in the name already says that the metric is sampled. */
        g_string_append_printf(list, "%s%s%s", i ? "," : "",
                               strstr(names->pdata[i], "Triage") ? "" : PREFIX,
                               (char *)names->pdata[i]);
    g_autofree char *word = shell_word(list->str);
    g_autofree char *command = g_strconcat(
        "ncu --section PmSampling", plan->needs_stall_section ? " --section " STALL_SECTION : "",
        names->len ? " --metrics " : "", names->len ? word : "", " -o report PROGRAM", NULL);
    int64_t passes =
        plan->needs_stall_section
            ? NO_VALUE
            : count_passes(plan->catalogue, (const char *const *)names->pdata, names->len);
    TABLE_ADD(table, text_cell(command), text_cell(plan->catalogue->chip), integer_cell(passes));
    if (passes > 1)
        result_note(
            plan->result,
            "together they need %d passes, so they come from different replays of the kernel",
            (int)passes);
}

void plan_pm_capture(const struct metric_catalogue *catalogue, const GPtrArray *names,
                     struct result *result)
{
    g_autoptr(GPtrArray) usable = g_ptr_array_new();
    g_autoptr(GPtrArray) substitutes = g_ptr_array_new();
    struct pm_plan plan = {catalogue, result, .usable = usable, .substitutes = substitutes};
    plan.verdicts = result_add_table(result, &verdict_table);
    plan.alternatives = result_add_table(result, &alternative_table);
    table_set_caption(plan.verdicts, "On %s.", catalogue->chip);
    for (size_t i = 0; i < names->len; i++)
        judge_metric(&plan, names->pdata[i]);
    add_command(&plan);
}
