#include "cli/printer.h"

#include "base/text.h"
#include "base/units.h"
#include "reports/diff/compare.h"
#include "reports/parse.h"

#include <string.h>

struct gate {
    double percent; /* NaN if there is none */
    const char *measure;
};

static bool parse_gate(const struct invocation *invocation, struct gate *gate, GError **error)
{
    const char *text = flag_value(invocation, "gate"), *name = flag_value(invocation, "gate-on");
    char *end = NULL;
    *gate = (struct gate){text ? g_ascii_strtod(text, &end) : NAN};
    if (text && (end == text || end[strspn(end, " %")] || !isfinite(gate->percent)))
        return fail(error, ERROR_USAGE, "--gate: '%s' is not a percentage%s; write 5 or 2.5", text,
                    strchr(text, ',') ? ", for it has a comma" : "");
    if (name && !text)
        return fail(error, ERROR_USAGE, "--gate-on needs --gate PCT");
    g_autofree char *wanted =
        g_strdelimit(g_ascii_strdown(name ? name : "gpu_active", -1), "- ", '_');
    for (const char *const *measure = diff_measures; *measure; measure++)
        if (strlen(wanted) >= 4 && strstr(*measure, wanted))
            gate->measure = *measure;
    return gate->measure ||
           fail(error, ERROR_USAGE,
                "--gate-on: '%s' is not one of wall, gpu_active, idle and exposed_communication",
                name);
}

static struct result *measure_side(struct invocation *invocation, struct job *job, GError **error)
{
    owned(query) query = query_parse("totals", NULL, NULL);
    job->per_rank = false;
    struct result *result = flag_to_query(invocation, "per", query, error) &&
                                    flag_to_query(invocation, "by", query, error) &&
                                    flag_to_query(invocation, "class", query, error)
                                ? engine_answer(job, invocation->selector, query, error)
                                : NULL;
    tell_notes(invocation, job->notes);
    if (result)
        add_skipped_files(job, result);
    return result;
}

static bool check_gate(struct invocation *invocation, const struct result *comparison,
                       struct gate gate, GError **error)
{
    double growth;
    if (!diff_growth(comparison, gate.measure, &growth, error))
        return false;
    invocation->gate_failed = growth > gate.percent;
    if (invocation->gate_failed || !flag_value(invocation, "quiet"))
        tell("the gate %s: %s %s%s%s, and may grow by %g%%",
             invocation->gate_failed ? "failed" : "passed", gate.measure,
             isinf(growth) ? "grew from nothing"
             : growth < 0  ? "fell by "
                           : "grew by ",
             isinf(growth) ? "" : decimal_rounded(fabs(growth), 2).text, isinf(growth) ? "" : "%",
             gate.percent);
    return true;
}

static bool run_diff(struct invocation *invocation, GError **error)
{
    enum { ROWS_FOR_PEOPLE = 15 };
    struct gate gate;
    if (!expect_operands(invocation, 2, 2, error) || !parse_gate(invocation, &gate, error))
        return false;
    owned(job) first = invocation_job(invocation, 0, 1, error);
    owned(job) second = first ? invocation_job(invocation, 1, 1, error) : NULL;
    owned(printer) printer = second ? printer_from_flags(invocation, first, error) : NULL;
    if (!printer || !check_not_input(second, printer->target, error))
        return false;
    owned(result) before = measure_side(invocation, first, error);
    owned(result) after = before ? measure_side(invocation, second, error) : NULL;
    owned(result) comparison = after ? diff_results(before, after, error) : NULL;
    if (!comparison)
        return printer_fail(printer, error);
    printer->has_several_tables = true;
    for (size_t i = 1; !printer->limit && format_is_for_people(printer->format.type) &&
                       i < comparison->tables->len;
         i++) {
        struct table *table = comparison->tables->pdata[i];
        if (table->row_count > ROWS_FOR_PEOPLE)
            table_set_caption(table, "%s%sThese are the top %d of %zu; --limit shows more.",
                              table->spec.caption ?: "", table->spec.caption ? " " : "",
                              ROWS_FOR_PEOPLE, table->row_count);
        table->row_count = MIN(table->row_count, ROWS_FOR_PEOPLE);
    }
    return printer_print(printer, comparison, error) && printer_finish(printer, error) &&
           (isnan(gate.percent) || check_gate(invocation, comparison, gate, error));
}

const struct command diff_command = {
    "diff",
    "BEFORE AFTER",
    "Compare two runs, and fail if the second is slower",
    "Each side is a file or a folder of ranks, and the selection applies to each on its own clock. "
    "It shows the change in wall time, GPU active time, idle "
    "time and exposed communication, then kernels, calls and ranges by the time gained or lost.",
    "nspan diff before.sqlite after.sqlite\nnspan diff before/ after/ --per step --gate 5 -f "
    "markdown",
    (const struct flag[]){
        {"per", "NVTX_NAME", "Divide each side by its number of instances of this range"},
        {"by", "class", "Also compare the classes of GPU work: gemm, attention, copy, ..."},
        CLASS_FLAG,
        {"gate", "PCT", "Exit with status 3 if the measure grew by more than this percentage"},
        {"gate-on", "MEASURE", "gpu_active (default), wall, idle or exposed_communication"},
        {"keep-going", NULL, "Skip files of a folder that cannot be read"},
        {0}},
    TAKES_SELECTION | TAKES_OUTPUT,
    run_diff};
