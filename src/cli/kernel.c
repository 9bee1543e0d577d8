#include "cli/printer.h"

#include "cli/drawing.h"
#include "output/roofline_chart.h"
#include "reports/parse.h"

static struct query *build_query(const struct invocation *invocation, const char *report,
                                 GError **error)
{
    owned(query) query = query_parse(report, NULL, NULL);
    g_autoptr(GPtrArray) numbers = flag_list(invocation, "result");
    g_ptr_array_add(numbers, NULL);
    g_autofree char *list = g_strjoinv(",", (char **)numbers->pdata);
    return !flag_value(invocation, "result") || query_set(query, "result", list, error)
               ? g_steal_pointer(&query)
               : NULL;
}

static void draw(GString *out, const struct result *result, struct sheet sheet)
{
    if (sheet.is_svg)
        draw_roofline_svg(out, result);
    else
        draw_roofline_text(out, result, sheet.width, sheet.has_colour);
}

static bool draw_rooflines(struct invocation *invocation, struct job *job, GError **error)
{
    const char *target = flag_value(invocation, "output") ?: "-";
    owned(query) query = build_query(invocation, "roofline_chart", error);
    owned(printer) printer =
        query ? printer_create(invocation, job, target, "column", FORMAT_COLUMN, error) : NULL;
    if (!printer)
        return false;
    query->limit = printer->limit;
    owned(result) result = engine_answer(job, invocation->selector, query, error);
    tell_notes(invocation, job->notes);
    if (!result || !write_drawing(invocation, result, draw, error))
        return false;
    tell_notes(invocation, result->notes);
    return true;
}

static bool run_kernel(struct invocation *invocation, GError **error)
{
    bool wants_details = flag_value(invocation, "details"),
         wants_roofline = flag_value(invocation, "roofline");
    enum drawing drawing = drawing_asked(invocation);
    if (wants_details && wants_roofline)
        return fail(error, ERROR_USAGE, "give --details or --roofline, not both");
    if (drawing == DRAWING_SVG && (!wants_roofline || flag_value(invocation, "status")))
        return fail(error, ERROR_USAGE, "SVG is for --roofline, without --status");
    owned(job) job = invocation_whole_job(invocation, error);
    if (!job)
        return false;
    if (wants_roofline && drawing != DRAWING_NONE && !flag_value(invocation, "status"))
        return draw_rooflines(invocation, job, error);
    const char *report = wants_details    ? "kernel_details"
                         : wants_roofline ? "kernel_roofline"
                                          : "kernel";
    owned(query) query = build_query(invocation, report, error);
    return query && print_answer(invocation, job, query, error);
}

const struct command kernel_command = {
    "kernel",
    "FILE.ncu-rep...",
    "What bounds each kernel of an Nsight Compute file, and what to do about it",
    "Gives one screen for each kernel: what bounds it, its speed of light, occupancy, hit rates "
    "and stalls, and the profiler's advice with the largest estimated gain. --roofline draws as "
    "text, with -f svg or -o FILE.svg as a picture, and with any other -f gives the points.",
    "nspan kernel kernel.ncu-rep\n"
    "nspan kernel kernel.ncu-rep --result 0 --details\n"
    "nspan kernel kernel.ncu-rep --roofline -o roofline.svg",
    (const struct flag[]){{"result", "LIST", "Only these profiled launches, from 0"},
                          {"details", NULL, "Show each section's table instead"},
                          {"roofline", NULL, "Draw each kernel's roofline instead"},
                          {0}},
    TAKES_SELECTION | TAKES_OUTPUT | TAKES_MANY_FILES,
    run_kernel};
