#include "cli/printer.h"

#include "cli/progress.h"
#include "output/roofline_chart.h"
#include "reports/parse.h"

#include <errno.h>

enum { PIPED_CHART_WIDTH = 120 };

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

static bool write_rooflines(const struct result *result, const char *target, bool is_svg,
                            GError **error)
{
    owned(destination) destination = destination_open(target, error);
    if (!destination)
        return false;
    progress_stop();
    struct writer_options options = writer_options_for(destination->file, &(struct format){0});
    g_autoptr(GString) out = g_string_new(NULL);
    if (is_svg)
        draw_roofline_svg(out, result);
    else
        draw_roofline_text(out, result, options.is_terminal ? options.width : PIPED_CHART_WIDTH,
                           options.has_colour);
    bool is_written = fwrite(out->str, 1, out->len, destination->file) == out->len;
    return destination_finish(destination, is_written ? 0 : errno, error);
}

static bool draw_rooflines(struct invocation *invocation, struct job *job, const char *target,
                           bool is_svg, GError **error)
{
    owned(query) query = build_query(invocation, "roofline_chart", error);
    owned(printer) printer =
        query ? printer_create(invocation, job, target, "column", FORMAT_COLUMN, error) : NULL;
    if (!printer)
        return false;
    query->limit = printer->limit;
    owned(result) result = engine_answer(job, invocation->selector, query, error);
    tell_notes(invocation, job->notes);
    if (!result || !write_rooflines(result, target, is_svg, error))
        return false;
    tell_notes(invocation, result->notes);
    return true;
}

static bool run_kernel(struct invocation *invocation, GError **error)
{
    bool wants_details = flag_value(invocation, "details"),
         wants_roofline = flag_value(invocation, "roofline");
    const char *format = flag_value(invocation, "format"),
               *target = flag_value(invocation, "output") ?: "-";
    g_autofree char *lower = g_ascii_strdown(target, -1);
    bool is_svg = format ? g_str_equal(format, "svg") : g_str_has_suffix(lower, ".svg");
    enum format_type implied = format_of_path(target);
    bool is_text = !format && (implied == FORMATS || implied == FORMAT_COLUMN);
    if (wants_details && wants_roofline)
        return fail(error, ERROR_USAGE, "give --details or --roofline, not both");
    if (is_svg && (!wants_roofline || flag_value(invocation, "status")))
        return fail(error, ERROR_USAGE, "SVG is for --roofline, without --status");
    owned(job) job = invocation_whole_job(invocation, error);
    if (!job)
        return false;
    if (wants_roofline && (is_svg || is_text) && !flag_value(invocation, "status"))
        return draw_rooflines(invocation, job, target, is_svg, error);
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
