/* What the profiled processes printed. */
#include "reports/report.h"

#include <string.h>

static void declare_output(struct needs *needs, const struct query *query G_GNUC_UNUSED)
{
    need_records(needs, RECORDS_OUTPUT);
    needs->aspects |= ASPECT_PID | ASPECT_NAME;
}

static bool run_output(struct run *run, GError **error)
{
    const struct records *streams = trace_records(run->trace, RECORDS_OUTPUT);
    if (!streams->count)
        return run_lacks(run, TOPIC_OUTPUT, "stdout and stderr", error);
    struct table *table = run_table(run);
    for (size_t row = 0; row < streams->count; row++) {
        const char *file = trace_text(run->trace, streams->field[OUTPUT_FILE][row]);
        const char *stream = strstr(file, "stdout")   ? "stdout"
                             : strstr(file, "stderr") ? "stderr"
                                                      : NULL;
        if (selection_has_thread(run->selection, streams->field[OUTPUT_PID][row], NO_VALUE) &&
            selection_has_name(run->selection, file))
            TABLE_ADD(table, integer_cell(streams->field[OUTPUT_PID][row]), text_cell(stream),
                      text_cell(file),
                      text_cell(trace_text(run->trace, streams->field[OUTPUT_TEXT][row])));
    }
    return true;
}

static const struct table_spec output_table = {
    NULL, "What the processes printed", NULL,
    (const struct column[]){{"pid", COLUMN_ID},
                            {"stream", COLUMN_TEXT, "stdout or stderr"},
                            {"file", COLUMN_TEXT, .flags = MACHINES_ONLY},
                            {"content", COLUMN_TEXT, .flags = PARAGRAPH | UNCUT},
                            {0}},
    TABLE_LIST};

const struct report output_reports[] = {
    {"process_output", "Captured stdout and stderr", declare_output, run_output, &output_table,
     .help = "The output has no timestamps, so the window does not apply."},
    {0},
};
