#include "cli/printer.h"

#include "base/text.h"
#include "reports/diff/compare.h"
#include "reports/parse.h"

#include <string.h>

/** Both runs, measured in one way. */
struct measurer {
    struct invocation *invocation;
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

static GArray *read_gates(const struct invocation *invocation, GError **error)
{
    g_autoptr(GArray) gates = gates_create();
    const char *measure = flag_value(invocation, "gate-on"), *bare = NULL;
    for (size_t i = 0; i < invocation->names->len; i++) {
        const char *text = invocation->values->pdata[i];
        if (strcmp(invocation->names->pdata[i], "gate") != 0)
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
    return (measurer->is_steady || flag_to_query(measurer->invocation, "per", query, error)) &&
                   flag_to_query(measurer->invocation, "class", query, error)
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
        query ? engine_answer(job, measurer->invocation->selector, query, error) : NULL;
    tell_notes(measurer->invocation, job->notes);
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
    if (!marker || measurer->invocation->selector->has_iterations ||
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

/** Takes the choices of `comparison`, and fills in the rest. */
static struct result *compare_jobs(struct invocation *invocation, struct job *const jobs[SIDES],
                                   struct run_comparison comparison, GError **error)
{
    local(measurer) shown = {invocation, jobs, comparison.is_for_people,
                             flag_value(invocation, "per-iteration") != NULL, comparison.gates};
    local(measurer) steady = {invocation, jobs, true, true};
    if (!measure_both(&shown, error) || (shown.is_steady && !check_loops(shown.sides, error)) ||
        !check_comparable(shown.sides, error))
        return NULL;
    g_autoptr(GPtrArray) wishes = g_ptr_array_new();
    for (size_t i = 0; i < invocation->names->len; i++)
        if (strcmp(invocation->names->pdata[i], "pair") == 0)
            g_ptr_array_add(wishes, invocation->values->pdata[i]);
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

/** A gate that failed decides the exit status, and otherwise one that was not judged. */
static void tell_gates(struct invocation *invocation, const GArray *gates)
{
    bool is_unjudged = false;
    for (size_t i = 0; i < gates->len; i++) {
        const struct gate *gate = &g_array_index(gates, struct gate, i);
        invocation->gate_failed |= gate->outcome == GATE_FAILED;
        is_unjudged |= gate->outcome == GATE_NOT_JUDGED;
        if (gate->outcome == GATE_NOT_JUDGED)
            tell("%s", gate->text);
        else if (gate->outcome == GATE_FAILED || !flag_value(invocation, "quiet"))
            tell("the gate %s: %s", gate->outcome == GATE_FAILED ? "failed" : "passed", gate->text);
        if (gate->warning)
            tell("warning: the gate on %s %s, but %s", gate->measure,
                 gate->outcome == GATE_FAILED ? "failed" : "passed", gate->warning);
    }
    invocation->report_failed = is_unjudged && !invocation->gate_failed;
}

static bool read_choices(const struct invocation *invocation, bool *shows_classes, GError **error)
{
    if (flag_value(invocation, "per") && flag_value(invocation, "per-iteration"))
        return fail(error, ERROR_USAGE, "give --per or --per-iteration, not both");
    owned(query) query = query_parse("totals", NULL, NULL);
    return flag_to_query(invocation, "by", query, error) &&
           flag_to_query(invocation, "class", query, error) &&
           query_wants_classes(query, shows_classes, error);
}

static bool run_diff(struct invocation *invocation, GError **error)
{
    g_autoptr(GArray) gates =
        expect_operands(invocation, 2, 2, error) ? read_gates(invocation, error) : NULL;
    struct run_comparison comparison = {.selector = invocation->selector, .gates = gates};
    if (!gates || !read_choices(invocation, &comparison.shows_classes, error))
        return false;
    owned(job) first = invocation_job(invocation, 0, 1, error);
    owned(job) second = first ? invocation_job(invocation, 1, 1, error) : NULL;
    owned(printer) printer = second ? printer_from_flags(invocation, first, error) : NULL;
    if (!printer || !check_not_input(second, printer->target, error))
        return false;
    comparison.is_for_people =
        format_is_for_people(printer->format.type) && !printer->format.is_raw;
    comparison.is_brief = comparison.is_for_people && !printer->limit;
    owned(result) result =
        compare_jobs(invocation, (struct job *[]){first, second}, comparison, error);
    if (!result)
        return printer_fail(printer, error);
    printer->has_several_tables = true;
    if (!printer_print(printer, result, error) || !printer_finish(printer, error))
        return false;
    tell_gates(invocation, gates);
    return true;
}

const struct command diff_command = {
    "diff",
    "BEFORE AFTER",
    "Compare two runs, and fail if the second is slower",
    "Each side is a file or a folder of ranks, and the selection applies to each on its own clock. "
    "It says how much slower or faster the second is, and what explains that on the critical path. "
    "Then come the totals, and kernels, calls and ranges by the time gained or lost. For a "
    "program with a loop, the gate to use is --gate iteration=5.",
    "nspan diff before.sqlite after.sqlite\nnspan diff before/ after/ --per-iteration --gate "
    "iteration=5 -f markdown",
    (const struct flag[]){
        {"per-iteration", NULL, "Compare one mean iteration of the loop, without the warm-up"},
        {"per", "NVTX_NAME", "Divide each side by its number of instances of this range"},
        {"by", "class", "Also compare the classes of GPU work: gemm, attention, copy, ..."},
        CLASS_FLAG,
        {"gate", "[MEASURE=]PCT",
         "Exit with status 3 if the measure grew by more: iteration, wall, gpu_active, idle, "
         "exposed_communication, class:NAME or kernel:REGEX; of .ncu-rep files metric:NAME, or "
         "drop:NAME for a fall; may repeat"},
        {"pair", "BEFORE=AFTER",
         "In .ncu-rep files: these kernels, by regular expression or result, are the same; may "
         "repeat"},
        {"gate-on", "MEASURE", "The measure of a --gate that names none; gpu_active by default"},
        {"keep-going", NULL, "Skip files of a folder that cannot be read"},
        {0}},
    TAKES_SELECTION | TAKES_OUTPUT,
    run_diff};
