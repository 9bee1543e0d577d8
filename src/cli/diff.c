#include "cli/printer.h"

#include "base/text.h"
#include "engine/diff.h"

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

static bool run_diff(struct invocation *invocation, GError **error)
{
    local(diff) diff = {invocation->selector, invocation->names, invocation->values};
    if (!expect_operands(invocation, 2, 2, error) || !diff_prepare(&diff, error))
        return false;
    owned(job) first = invocation_job(invocation, 0, 1, error);
    owned(job) second = first ? invocation_job(invocation, 1, 1, error) : NULL;
    owned(printer) printer = second ? printer_from_flags(invocation, first, error) : NULL;
    if (!printer || !check_not_input(second, printer->target, error))
        return false;
    diff.is_for_people = format_is_for_people(printer->format.type) && !printer->format.is_raw;
    diff.is_brief = diff.is_for_people && !printer->limit;
    owned(result) result = diff_run(&diff, (struct job *[]){first, second}, error);
    tell_notes(invocation, first->notes);
    tell_notes(invocation, second->notes);
    if (!result)
        return printer_fail(printer, error);
    printer->has_several_tables = true;
    if (!printer_print(printer, result, error) || !printer_finish(printer, error))
        return false;
    tell_gates(invocation, diff.gates);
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
