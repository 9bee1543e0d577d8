#include "engine/diff.h"

#include "engine/engine.h"
#include "reports/diff/compare.h"
#include "reports/parse.h"

#include <string.h>

/** The flag's last value, or NULL. */
static const char *choice(const struct diff *diff, const char *name)
{
    for (size_t i = diff->names->len; i-- > 0;)
        if (strcmp(diff->names->pdata[i], name) == 0)
            return diff->values->pdata[i];
    return NULL;
}

static bool pass_choice(const struct diff *diff, const char *name, struct query *query,
                        GError **error)
{
    return query_set_each(query, name, diff->names, diff->values, error);
}

/** Both runs, measured in one way. */
struct measurer {
    const struct diff *diff;
    struct job *const *jobs;
    bool folds, is_steady;
    const GArray *gates; /* may be NULL */
    struct side *sides[SIDES];
};

static void measurer_deinit(struct measurer *measurer)
{
    side_destroy(measurer->sides[BEFORE]);
    side_destroy(measurer->sides[AFTER]);
}

static GArray *read_gates(const struct diff *diff, GError **error)
{
    g_autoptr(GArray) gates = gates_create();
    const char *measure = choice(diff, "gate-on"), *bare = NULL;
    for (size_t i = 0; i < diff->names->len; i++) {
        const char *text = diff->values->pdata[i];
        if (strcmp(diff->names->pdata[i], "gate") != 0)
            continue;
        if (!strchr(text, '='))
            bare = text; /* as with any flag, the last one counts */
        else if (!add_gate(gates, text, NULL, error))
            return NULL;
    }
    if (measure && !bare)
        error_set(error, ERROR_USAGE, "--gate-on needs --gate PCT; or write --gate MEASURE=PCT");
    else if (!bare || add_gate(gates, bare, measure, error))
        return g_steal_pointer(&gates);
    return NULL;
}

static struct query *side_query(const struct measurer *measurer, const struct side *like,
                                GError **error)
{
    owned(query) query = query_parse("totals", NULL, NULL);
    char number[G_ASCII_DTOSTR_BUF_SIZE];
    if (like && like->loop.marker) {
        query_set(query, "like", like->loop.marker, NULL);
        query_set(query, "operations", g_ascii_dtostr(number, sizeof number, like->loop.operations),
                  NULL);
    }
    g_autoptr(GString) metrics = g_string_new(NULL);
    for (size_t i = 0; measurer->gates && i < measurer->gates->len; i++) {
        const char *metric = g_array_index(measurer->gates, struct gate, i).metric;
        if (metric)
            g_string_append_printf(metrics, "%s\n", metric);
    }
    if (metrics->len)
        query_set(query, "metric", metrics->str, NULL);
    if (measurer->folds)
        query_set(query, "fold", NULL, NULL);
    if (measurer->is_steady)
        query_set(query, "steady", NULL, NULL);
    return (measurer->is_steady || pass_choice(measurer->diff, "per", query, error)) &&
                   pass_choice(measurer->diff, "class", query, error)
               ? g_steal_pointer(&query)
               : NULL;
}

/** Prefers the marker of `like`, which may be NULL or the side that this replaces. */
static bool measure_side(struct measurer *measurer, size_t index, const struct side *like,
                         GError **error)
{
    struct job *job = measurer->jobs[index];
    owned(query) query = side_query(measurer, like, error);
    struct result *result =
        query ? engine_answer(job, measurer->diff->selector, query, error) : NULL;
    if (!result)
        return false;
    add_skipped_files(job, result);
    side_destroy(measurer->sides[index]);
    measurer->sides[index] = side_create(result, measurer->is_steady, job->files->len);
    return true;
}

/** Measures again where that may give all files the same marker. */
static bool measure_both(struct measurer *measurer, GError **error)
{
    struct side *const *sides = measurer->sides;
    if (!measure_side(measurer, BEFORE, NULL, error) ||
        !measure_side(measurer, AFTER, sides[BEFORE], error))
        return false;
    const char *marker = sides[AFTER]->loop.marker;
    if (!marker || measurer->diff->selector->has_iterations ||
        (g_strcmp0(marker, sides[BEFORE]->loop.marker) == 0 && sides[BEFORE]->loop.is_marked_alike))
        return true;
    bool was_hinted = g_strcmp0(marker, sides[BEFORE]->loop.marker) == 0;
    return measure_side(measurer, BEFORE, sides[AFTER], error) &&
           (was_hinted || sides[AFTER]->loop.is_marked_alike ||
            measure_side(measurer, AFTER, sides[AFTER], error));
}

static bool check_loops(struct side *const sides[SIDES], GError **error)
{
    g_autofree char *obstacle = why_loops_differ(sides);
    return !obstacle ||
           fail(error, ERROR_INPUT,
                "the runs cannot be compared per iteration: %s; --on names what starts one",
                obstacle);
}

struct result *diff_run(const struct diff *diff, struct job *const jobs[SIDES], GError **error)
{
    struct run_comparison comparison = {.selector = diff->selector,
                                        .gates = diff->gates,
                                        .is_for_people = diff->is_for_people,
                                        .shows_classes = diff->shows_classes,
                                        .is_brief = diff->is_brief};
    local(measurer) shown = {diff, jobs, comparison.is_for_people,
                             choice(diff, "per-iteration") != NULL, comparison.gates};
    local(measurer) steady = {diff, jobs, true, true};
    if (!measure_both(&shown, error) || (shown.is_steady && !check_loops(shown.sides, error)) ||
        !check_comparable(shown.sides, error))
        return NULL;
    g_autoptr(GPtrArray) wishes = g_ptr_array_new();
    for (size_t i = 0; i < diff->names->len; i++)
        if (strcmp(diff->names->pdata[i], "pair") == 0)
            g_ptr_array_add(wishes, diff->values->pdata[i]);
    owned(kernel_pairs) pairs = kernel_pairs_create(shown.sides, wishes, error);
    if (!pairs)
        return NULL;
    local(judgement) judgement = judgement_init(shown.sides, pairs);
    comparison.judgement = &judgement;
    comparison.sides = comparison.explaining = shown.sides;
    if (is_per_iteration(&judgement) && !shown.is_steady) {
        for (size_t i = 0; i < SIDES; i++)
            if (!measure_side(&steady, i, shown.sides[i], error))
                return NULL;
        comparison.explaining = steady.sides;
    }
    return compare_runs(&comparison, error);
}

bool diff_prepare(struct diff *diff, GError **error)
{
    if (!(diff->gates = read_gates(diff, error)))
        return false;
    if (choice(diff, "per") && choice(diff, "per-iteration"))
        return fail(error, ERROR_USAGE, "give --per or --per-iteration, not both");
    owned(query) query = query_parse("totals", NULL, NULL);
    return pass_choice(diff, "by", query, error) && pass_choice(diff, "class", query, error) &&
           query_wants_classes(query, &diff->shows_classes, error);
}

void diff_deinit(struct diff *diff)
{
    g_clear_pointer(&diff->gates, g_array_unref);
}
