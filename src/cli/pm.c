/* nspan pm: Nsight Compute reports, and planning what to sample. */
#include "cli/printer.h"

#include "base/suggest.h"
#include "base/text.h"
#include "cli/drawing.h"
#include "cli/progress.h"
#include "cupti/chips.h"

#include "model/profile.h"
#include "output/pm_chart.h"
#include "reports/pm/plan.h"
#include "reports/registry.h"

#include <string.h>

struct action {
    const char *name;
    const char *report; /* NULL for those that take a chip and no file */
    const char *flags;  /* which of the command's own it takes, between spaces */
    bool (*run)(struct invocation *invocation, const struct action *action, GError **error);
};

static struct query *build_query(const struct invocation *invocation, const char *report,
                                 GError **error)
{
    owned(query) query = query_create(report_find(report, NULL, NULL));
    g_autoptr(GPtrArray) numbers = flag_list(invocation, "result");
    g_ptr_array_add(numbers, NULL);
    g_autofree char *list = g_strjoinv(",", (char **)numbers->pdata);
    bool ok =
        (!flag_value(invocation, "result") || query_set(query, "result", list, error)) &&
        (!flag_value(invocation, "all-samples") || query_set(query, "all-samples", NULL, error)) &&
        (!flag_value(invocation, "absolute") || query_set(query, "absolute", NULL, error)) &&
        flag_to_query(invocation, "metric", query, error);
    return ok ? g_steal_pointer(&query) : NULL;
}

struct result_keeper {
    struct audience audience;
    struct sink *stream;
    struct result *result;
};

static struct sink *stream_rows(struct audience *audience, size_t query G_GNUC_UNUSED)
{
    return ((struct result_keeper *)audience)->stream;
}

static bool keep_result(struct audience *audience, size_t query G_GNUC_UNUSED,
                        struct result **result, GError **error G_GNUC_UNUSED)
{
    ((struct result_keeper *)audience)->result = g_steal_pointer(result);
    return true;
}

/** The report's finished result, or NULL. Rows may have gone to `stream` already. */
static struct result *answer(const struct invocation *invocation, struct job *job,
                             struct query *query, struct sink *stream, GError **error)
{
    if (!engine_open(job, invocation->selector, error))
        return NULL;
    if (!job_file(job, 0)->trace->profile) {
        error_set(error, ERROR_INPUT,
                  "%s: is from Nsight Systems, and pm reads Nsight Compute's .ncu-rep; for its "
                  "metrics use `nspan stats -r gpu_metrics`",
                  job_file(job, 0)->path);
        return NULL;
    }
    local(request) request = {invocation->selector, &query, 1};
    struct result_keeper keeper = {{stream_rows, keep_result}, stream};
    engine_run(job, &request, &keeper.audience, error);
    return keeper.result;
}

static struct job *open_job(struct invocation *invocation, GError **error)
{
    return expect_operands(invocation, 2, 2, error) ? invocation_single_job(invocation, 1, error)
                                                    : NULL;
}

/** A terminal would cut the stored names down to their common start. */
static void shorten_for_terminal(const struct printer *printer, struct result *result)
{
    if (strcmp(printer->target, "-") != 0 || !is_terminal(stdout) ||
        printer->format.type != FORMAT_COLUMN || printer->format.no_limit)
        return;
    struct table *statistics = result_table(result, "pm_stats"),
                 *list = result_table(result, "metrics");
    if (statistics)
        statistics->columns[table_column(statistics, "metric")].flags |= MACHINES_ONLY;
    if (list)
        list->columns[table_column(list, "interval_cycles")].flags |= MACHINES_ONLY;
    for (size_t row = 0; list && row < list->row_count; row++) {
        struct cell name = table_get(list, row, "metric");
        if (name.type == CELL_TEXT)
            table_set(list, row, table_column(list, "metric"),
                      text_cell(metric_bare_name(name.text)));
    }
}

static bool run_report(struct invocation *invocation, const struct action *action, GError **error)
{
    owned(job) job = open_job(invocation, error);
    owned(query) query = job ? build_query(invocation, action->report, error) : NULL;
    owned(printer) printer = query ? printer_from_flags(invocation, job, error) : NULL;
    if (!printer)
        return false;
    printer->has_several_tables = query->report->has_several_tables;
    printer->query = query;
    owned(result) result = answer(invocation, job, query, &printer->sink, error);
    if (!result)
        return printer_fail(printer, error);
    shorten_for_terminal(printer, result);
    return printer_print(printer, result, error) && printer_finish(printer, error);
}

static void draw(GString *out, const struct result *result, struct sheet sheet)
{
    if (sheet.is_svg)
        draw_pm_svg(out, result);
    else
        draw_pm_text(out, result, sheet.width, sheet.has_colour, sheet.is_saved);
}

static bool run_timeline(struct invocation *invocation, const struct action *action, GError **error)
{
    const char *target = flag_value(invocation, "output") ?: "-";
    if (flag_value(invocation, "status") || drawing_asked(invocation) == DRAWING_NONE)
        return run_report(invocation, action, error);
    owned(job) job = open_job(invocation, error);
    owned(query) query = job ? build_query(invocation, "pm_chart", error) : NULL;
    owned(result) result = query && check_not_input(job, target, error)
                               ? answer(invocation, job, query, NULL, error)
                               : NULL;
    if (!result || !write_drawing(invocation, result, draw, error))
        return false;
    tell_notes(invocation, result->notes);
    return true;
}

struct chips {
    char *first, *other;
};

static bool read_chip(void *context, struct job_file *file G_GNUC_UNUSED,
                      struct selection *selection, GError **error)
{
    struct chips *chips = context;
    return (chips->first = chip_of_trace(selection->trace, &chips->other, error));
}

static char *find_chip(const struct invocation *invocation, GError **error)
{
    const char *text = flag_value(invocation, "chip");
    if (!text) {
        error_set(error, ERROR_USAGE,
                  "--chip is missing; give a chip (GA100), a product (T4) or a report");
        return NULL;
    }
    if (!strpbrk(text, "./") && !g_file_test(text, G_FILE_TEST_IS_REGULAR))
        return chip_of_name(text);
    owned(job) job = job_create_single(text);
    owned(result) notes = result_create();
    struct chips chips = {0};
    struct visit visit = {"pm",
                          {invocation->selector, .tracked = GPU_KIND_BITS, .parts = BIT(PART_GPUS)},
                          read_chip,
                          &chips};
    if (check_not_input(job, flag_value(invocation, "output") ?: "", error))
        engine_visit(job, &visit, notes, error);
    g_autofree char *other = chips.other;
    if (other) {
        result_note(notes,
                    "%s has GPUs of several chips; this is for %s, and --chip %s is for another",
                    text, chips.first, other);
        tell_notes(invocation, notes->notes);
    }
    return chips.first;
}

static struct metric_catalogue *open_catalogue(const struct invocation *invocation, GError **error)
{
    g_autofree char *chip = find_chip(invocation, error);
    return chip && check_chip_can_sample(chip, error) ? metric_catalogue_create(chip, error) : NULL;
}

static bool print_result(struct printer *printer, struct result *result, GError **error)
{
    printer->has_several_tables = result->tables->len > 1;
    return result_finish(result, error) && printer_print(printer, result, error) &&
           printer_finish(printer, error);
}

static bool run_metrics(struct invocation *invocation, const struct action *action G_GNUC_UNUSED,
                        GError **error)
{
    const char *wanted = flag_value(invocation, "metric");
    g_autoptr(GRegex) pattern = wanted ? compile_pattern(wanted, error) : NULL;
    if ((wanted && !pattern) || !expect_operands(invocation, 1, 1, error))
        return false;
    owned(printer) printer = printer_from_flags(invocation, NULL, error);
    owned(metric_catalogue) catalogue = printer ? open_catalogue(invocation, error) : NULL;
    if (!catalogue)
        return printer && printer_fail(printer, error);
    owned(result) result = result_create();
    list_pm_metrics(catalogue, pattern, flag_value(invocation, "quiet") ? NULL : progress_start(),
                    result);
    return print_result(printer, result, error);
}

static bool run_plan(struct invocation *invocation, const struct action *action G_GNUC_UNUSED,
                     GError **error)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    for (size_t i = 1; i < invocation->operands->len; i++) {
        g_auto(GStrv) words = g_strsplit(invocation->operands->pdata[i], ",", -1);
        for (char **word = words; *word; word++)
            if (*g_strstrip(*word))
                g_ptr_array_add(names, g_utf8_make_valid(*word, -1));
    }
    if (!names->len)
        return fail(error, ERROR_USAGE,
                    "an argument is missing; write `nspan pm plan --chip CHIP METRIC...`");
    owned(printer) printer = printer_from_flags(invocation, NULL, error);
    owned(metric_catalogue) catalogue = printer ? open_catalogue(invocation, error) : NULL;
    if (!catalogue)
        return printer && printer_fail(printer, error);
    owned(result) result = result_create();
    plan_pm_capture(catalogue, names, result);
    return print_result(printer, result, error);
}

static bool run_stalls(struct invocation *invocation, const struct action *action, GError **error)
{
    const char *by = flag_value(invocation, "by") ?: "instruction";
    if (strcmp(by, "line") == 0)
        return run_report(invocation, &(struct action){.report = "kernel_lines"}, error);
    if (strcmp(by, "instruction") != 0)
        return fail(error, ERROR_USAGE, "--by cannot be '%s'; give instruction or line", by);
    return run_report(invocation, action, error);
}

static const struct action actions[] = {
    {"list", "pm_list", "result metric", run_report},
    {"stats", "pm_stats", "result metric all-samples absolute", run_report},
    {"timeline", "pm_timeline", "result metric all-samples absolute", run_timeline},
    {"raw", "pm_raw", "result metric", run_report},
    {"stalls", "pm_stalls", "result by", run_stalls},
    {"metrics", NULL, "chip metric", run_metrics},
    {"plan", NULL, "chip", run_plan},
};

static bool check_flags(const struct invocation *invocation, const struct action *action,
                        GError **error)
{
    for (const struct flag *flag = invocation->command->flags; flag->name; flag++)
        if (flag_value(invocation, flag->name) && !strstr(action->flags, flag->name))
            return fail(error, ERROR_USAGE, "pm %s has no flag --%s; see `nspan pm --help`",
                        action->name, flag->name);
    return action->report || !invocation->selector->words->len ||
           fail(error, ERROR_USAGE, "pm %s reads no capture, so %s does not apply", action->name,
                (char *)invocation->selector->words->pdata[0]);
}

static bool run_pm(struct invocation *invocation, GError **error)
{
    if (!expect_operands(invocation, 1, SIZE_MAX, error))
        return false;
    local(suggestion) near = {invocation->operands->pdata[0]};
    for (const struct action *action = actions; action < actions + G_N_ELEMENTS(actions);
         action++) {
        if (strcmp(near.typed, action->name) == 0)
            return check_flags(invocation, action, error) && action->run(invocation, action, error);
        suggestion_offer(&near, action->name);
    }
    return fail(
        error, ERROR_USAGE, "pm has no action '%s'; %s", near.typed,
        suggestion_phrase(&near, "give list, stats, timeline, raw, stalls, metrics or plan"));
}

const struct command pm_command = {
    "pm",
    "list|stats|timeline|raw|stalls FILE, or metrics|plan --chip CHIP [METRIC...]",
    "Nsight Compute's PM sampling timelines, and which metrics can be sampled",
    "`list` shows the profiled launches and sampled metrics, `stats` their statistics over each "
    "kernel's run, and `timeline` a chart of each: as text, with -f svg or -o FILE.svg as a "
    "picture, and with any other -f as the samples. For those two, --time counts from each "
    "kernel's start. `raw` shows every scalar metric and `stalls` the PC samples. `metrics` lists "
    "what a chip can sample, and `plan` checks the metrics that you name and writes the ncu "
    "command; these two need the CUPTI library, but no GPU.",
    "nspan pm list kernel.ncu-rep\n"
    "nspan pm stats kernel.ncu-rep --result 0 --time 1us/4us\n"
    "nspan pm timeline kernel.ncu-rep --metric dram -o dram.svg\n"
    "nspan pm stalls kernel.ncu-rep --by line\n"
    "nspan pm metrics --chip H100 --metric '^lts__'\n"
    "nspan pm plan --chip GA100 lts__throughput l1tex__data_pipe_lsu_wavefronts.avg",
    (const struct flag[]){
        {"result", "LIST", "Only these profiled launches, numbered from 0"},
        {"metric", "REGEX", "Only the metrics whose name or label matches"},
        {"all-samples", NULL, "Take the samples around the kernel and those of other contexts too"},
        {"absolute", NULL,
         "Count times along the viewer's axis, where the launches lie end to end"},
        {"by", "instruction|line", "For `stalls`: by instruction, or by source line"},
        {"chip", "CHIP", "A chip (GA100), a product (T4, H100) or a capture made on it"},
        {0}},
    TAKES_SELECTION | TAKES_OUTPUT,
    run_pm};
