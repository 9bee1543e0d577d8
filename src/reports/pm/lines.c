/* PC samples by source line. */
#include "analysis/gpu/source_lines.h"
#include "reports/pm/stalls.h"

#include <inttypes.h>

enum { NAMED_CALLERS = 3 };

static const struct table_spec line_table = {
    .title = "By source line",
    .caption = "Percentages are of the launch's samples. Warps wait where a load is used.",
    .columns =
        (const struct column[]){
            {"result", COLUMN_ID},
            {"file", COLUMN_TEXT, "Without its folder; empty for code that has no line"},
            {"line", COLUMN_ID},
            {"samples", COLUMN_COUNT},
            {"samples_pct", COLUMN_PERCENT, "Of the launch's samples"},
            {"executions", COLUMN_COUNT, "Of the line's instructions, by warps", .flags = OPTIONAL},
            {"reason", COLUMN_TEXT, "The commonest", .flags = UNCUT},
            {"reason_pct", COLUMN_PERCENT, "Of the line's samples"},
            {"reasons", COLUMN_TEXT, "The three commonest, with their samples",
             .flags = MACHINES_ONLY},
            {"source", COLUMN_TEXT, "If the capture holds it", .flags = OPTIONAL},
            {"inlined_at", COLUMN_TEXT, "The calls with the most samples, from the inside out",
             .flags = OPTIONAL},
            {"function", COLUMN_TEXT, "Of code that has no line", .flags = OPTIONAL},
            {"path", COLUMN_TEXT, "When it was compiled", .flags = MACHINES_ONLY},
            {0}},
    .flags = TABLE_RANKED,
    .order = "-samples,result,path,line,function"};

static void append_place(GString *text, const struct trace *trace, uint32_t number)
{
    const struct code_place *place = code_place(trace->profile->code, number);
    g_string_append_printf(text, "%s%s:%" PRId64, text->len ? ", " : "",
                           source_file_name(trace_text(trace, place->file)), place->line);
}

/** "a.h:7, ..., k.cu:13 (30 of 40 samples)" */
static char *describe_callers(const struct trace *trace, const struct source_line *line)
{
    const struct code *code = trace->profile->code;
    GString *text = g_string_new(NULL);
    uint32_t caller = line->place == NO_PLACE ? NO_PLACE : code_place(code, line->place)->caller;
    for (int named = 0; caller != NO_PLACE; caller = code_place(code, caller)->caller) {
        if (++named == NAMED_CALLERS && code_place(code, caller)->outermost != caller) {
            g_string_append(text, ", ...");
            caller = code_place(code, caller)->outermost;
        }
        append_place(text, trace, caller);
    }
    if (text->len && line->place_samples < line->samples)
        g_string_append_printf(text, " (%" PRId64 " of %" PRId64 " samples)", line->place_samples,
                               line->samples);
    return g_string_free(text, FALSE);
}

static void add_line(struct run *run, struct table *table, size_t number,
                     const struct source_line *line, int64_t total)
{
    g_autoptr(GString) reasons = g_string_new(NULL);
    for (size_t i = 0; i < LINE_REASONS && line->reasons[i].name; i++)
        g_string_append_printf(reasons, "%s%s %" PRId64, i ? ", " : "", line->reasons[i].name,
                               line->reasons[i].samples);
    g_autofree char *callers = describe_callers(run->trace, line);
    TABLE_ADD(table, integer_cell((int64_t)number), name_cell(source_file_name(line->file)),
              integer_cell(line->line), integer_cell(line->samples),
              percent_cell((double)line->samples, (double)total), integer_cell(line->executions),
              text_cell(line->reasons[0].name),
              percent_cell((double)line->reasons[0].samples,
                           line->reasons[0].name ? (double)line->samples : 0),
              name_cell(reasons->str), name_cell(line->text), name_cell(callers),
              name_cell(line->function), name_cell(line->file));
}

/** Returns whether the capture holds the line's file. */
static bool check_source(struct run *run, const struct source_line *line)
{
    int source = code_place(run->trace->profile->code, line->place)->source;
    if (source == SOURCE_CHANGED)
        result_note(run->result,
                    "%s changed between compiling and profiling, so its text is not shown",
                    source_file_name(line->file));
    return source != SOURCE_ABSENT;
}

/** Returns the launch's lack, or NULL. */
static const char *add_launch(struct run *run, struct table *table, size_t number)
{
    enum inlining inlining =
        query_argument(run->query, "outermost") ? OUTERMOST_LINE : INNERMOST_LINE;
    local(source_lines) lines = source_lines_of(run->trace, number, inlining);
    bool has_source = false;
    for (size_t i = 0; i < lines.lines->len; i++) {
        const struct source_line *line = source_line_at(&lines, i);
        add_line(run, table, number, line, lines.samples);
        has_source |= *line->file && check_source(run, line);
    }
    if (!has_source && !lines.lack)
        result_note(run->result, "the source text was not captured; %s",
                    run->trace->profile->code->source_advice);
    return lines.lack;
}

/** The launches that lack lines for one reason. */
struct lacking {
    size_t first, count;
};

static void note_lacks(struct run *run, const struct keys *lacks)
{
    for (uint32_t i = 0; i < lacks->count; i++) {
        const struct lacking *lacking = keys_value(lacks, i);
        const char *lack = trace_text(run->trace, keys_key(lacks, i)[0]);
        if (lacking->count == 1)
            result_note(run->result, "result %zu: %s", lacking->first, lack);
        else
            result_note(run->result, "result %zu and %zu more: %s", lacking->first,
                        lacking->count - 1, lack);
    }
}

static bool run_kernel_lines(struct run *run, GError **error)
{
    local(pm_selection) pm = {0};
    if (!pm_begin(run, false, &pm, error) || !require_stalls(&pm, error))
        return false;
    struct table *table = run_table(run);
    local(keys) lacks = {1, sizeof(struct lacking)};
    bool was_captured = false;
    for (size_t i = 0; i < pm.launches->len; i++) {
        size_t number = pm_selection_number(&pm, i);
        const struct profiled_launch *launch = profiled_launch(pm.profile, number);
        if (!launch->stalls->len)
            continue;
        note_dropped_stalls(launch, run->result);
        const char *lack = add_launch(run, table, number);
        was_captured |= !lack || code_of_launch(pm.profile->code, number)->is_undecoded;
        if (!lack)
            continue;
        struct lacking *lacking = keys_at(&lacks, KEY(strings_add(run->trace->strings, lack)));
        if (!lacking->count++)
            lacking->first = number;
    }
    if (!was_captured)
        return fail(error, ERROR_NOT_CAPTURED, "%s",
                    trace_text(run->trace, keys_key(&lacks, 0)[0]));
    note_lacks(run, &lacks);
    return true;
}

const struct report kernel_line_reports[] = {
    {"kernel_lines", "Nsight Compute: PC samples by source line", declare_pm, run_kernel_lines,
     &line_table, NULL, "result=LIST outermost",
     .help = "Inlined code counts for its own line, or with `outermost` for the line of the "
             "outermost call."},
    {0},
};
