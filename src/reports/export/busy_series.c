/* The series behind the charts of `export --to html`. */
#include "reports/report.h"

#include "analysis/gpu/busy.h"
#include "analysis/health/health.h"

static void declare_busy_series(struct needs *needs, const struct query *query G_GNUC_UNUSED)
{
    need_extent(needs);
    need_health(needs);
    need_selected(needs, GPU_KIND_BITS, SELECT_LENIENT, 0);
}

static struct cell share_of(const struct intervals *window, const struct intervals *set,
                            struct interval slice)
{
    return percent_cell((double)intervals_covered_by_both(window, set, slice),
                        (double)interval_length(slice));
}

static bool run_busy_series(struct run *run, GError **error G_GNUC_UNUSED)
{
    enum { SLICES = 300 };
    const GArray *uses = gpu_uses(run->selection, SELECT_LENIENT, false);
    const struct intervals *window = selection_window(run->selection);
    struct table *table = run_table(run);
    for (size_t i = 0; i < uses->len; i++) {
        const struct gpu_use *use = &g_array_index(uses, struct gpu_use, i);
        local(intervals) working = intervals_union(&use->compute, &use->copies);
        local(intervals) doubted = unknown_time(run->selection, NO_VALUE, use->gpu);
        local(intervals) not_idle = intervals_union(&use->any, &doubted);
        for (size_t index = 0; index < SLICES; index++) {
            struct interval slice = interval_part(intervals_hull(window), index, SLICES);
            TABLE_ADD(table, integer_cell(use->gpu), integer_cell((int64_t)index),
                      integer_cell(slice.start), integer_cell(slice.end),
                      share_of(window, &use->any, slice), share_of(window, &use->compute, slice),
                      share_of(window, &working, slice), share_of(window, &not_idle, slice),
                      share_of(window, window, slice));
        }
    }
    return true;
}

static const struct table_spec series_table = {
    .columns = (const struct column[]){
        {"gpu", COLUMN_ID},
        {"slice", COLUMN_ID},
        {"start_ns", COLUMN_TIME},
        {"end_ns", COLUMN_TIME},
        {"busy_pct", COLUMN_PERCENT},
        {"compute_pct", COLUMN_PERCENT, "Kernels that do not communicate"},
        {"working_pct", COLUMN_PERCENT, "Those kernels or copies"},
        {"not_idle_pct", COLUMN_PERCENT, "Busy, or work that the capture lacks may have run"},
        {"window_pct", COLUMN_PERCENT, "Within the window, which can have several pieces"},
        {0}}};

const struct report busy_series_reports[] = {
    {"busy_series", "How busy each GPU was in each slice of the window", declare_busy_series,
     run_busy_series, &series_table, .is_unlisted = true},
    {0},
};
