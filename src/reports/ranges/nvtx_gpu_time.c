/* NVTX ranges by the GPU time that they own. */
#include "reports/report.h"

#include "analysis/ranges/owned_time.h"
#include "reports/ranges/notes.h"

static void declare_gpu_time(struct needs *needs, const struct query *query G_GNUC_UNUSED)
{
    need_owned_time(needs);
    needs->aspects |= ASPECT_FOLDING;
}

static bool run_gpu_time(struct run *run, GError **error)
{
    if (!run_require(run, BIT(KIND_NVTX), error) || !run_require(run, GPU_KIND_BITS, error))
        return false;
    struct indirect_time indirect = {0};
    g_autoptr(GArray) times =
        owned_time_by_title(run->selection, run->selection->selector->fold_names, &indirect);
    struct table *table = run_table(run);
    for (size_t i = 0; i < times->len; i++) {
        struct owned_time time = g_array_index(times, struct owned_time, i);
        TABLE_ADD(table, integer_cell(time.ns), string_cell(run, time.title));
    }
    note_indirect_time(run->result, &indirect);
    return true;
}

static const struct table_spec gpu_time_table = {
    NULL,
    "NVTX ranges by GPU time",
    "Each range includes those inside it.",
    (const struct column[]){
        {"total_ns", COLUMN_DURATION, "Sum of the durations of the work that it owns", FOLD_SUM},
        {"name", COLUMN_TEXT},
        {0}},
    TABLE_GROUPED,
    "-total_ns"};

const struct report nvtx_gpu_time_reports[] = {
    {"nvtx_gpu_time", "The GPU time that the ranges of each name own", declare_gpu_time,
     run_gpu_time, &gpu_time_table,
     .help = "The flags choose GPU work, and its ranges count wherever they lie."},
    {0},
};
