/* What the capture lacks or gets wrong. */
#include "reports/report.h"

#include "analysis/health/health.h"

static void declare_health(struct needs *needs, const struct query *query G_GNUC_UNUSED)
{
    need_health(needs);
    needs->aspects |= ASPECT_WINDOW | ASPECT_PID | ASPECT_GPU;
}

static bool run_health(struct run *run, GError **error G_GNUC_UNUSED)
{
    const GArray *defects = health_of(run->selection)->defects;
    struct table *table = run_table(run);
    for (size_t i = 0; i < defects->len; i++) {
        const struct defect *defect = &g_array_index(defects, struct defect, i);
        if ((defect->pid == NO_VALUE ||
             selection_has_thread(run->selection, defect->pid, NO_VALUE)) &&
            (defect->gpu == NO_VALUE || selection_has_gpu(run->selection, defect->gpu)))
            TABLE_ADD(table, text_cell(check_names[defect->check]), integer_cell(defect->pid),
                      integer_cell(defect->gpu), integer_cell(defect->count),
                      text_cell(defect->text));
    }
    return true;
}

static const struct table_spec health_table = {
    NULL, "Health of the capture", "A sound capture has no rows.",
    (const struct column[]){{"check", COLUMN_TEXT},
                            {"pid", COLUMN_ID, .flags = OPTIONAL},
                            {"gpu", COLUMN_ID, .flags = OPTIONAL},
                            {"count", COLUMN_COUNT, "Launches, operations, events or rows"},
                            {"text", COLUMN_TEXT, .flags = PARAGRAPH},
                            {0}},
    TABLE_LIST | TABLE_WHOLE};

const struct report health_reports[] = {
    {"health", "What the capture lacks or gets wrong: missing work, offset clocks, unread events",
     declare_health, run_health, &health_table,
     .help = "Reports that show idle time or a verdict give these rows as notes.",
     .shows_health = true},
    {0},
};
