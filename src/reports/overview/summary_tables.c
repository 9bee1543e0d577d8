/* The tables of `summary`, and how they are cut to one screen. */
#include "reports/overview/summary.h"

#include "reports/gpu/gaps.h"
#include "reports/overview/analyze.h"
#include "reports/why/verdict.h"

#define PART(name)                                                             \
    {name "_ns", COLUMN_DURATION, NULL, FOLD_SUM, .flags = MACHINES_ONLY},     \
    {                                                                          \
        name "_pct", COLUMN_PERCENT, NULL, FOLD_RATIO, name "_ns", "window_ns" \
    }
#define WINDOW                                               \
    {                                                        \
        "window_ns", COLUMN_DURATION, .flags = MACHINES_ONLY \
    }
#define COUNT_AND_TOTAL                             \
    {"count", COLUMN_COUNT, NULL, FOLD_SUM},        \
    {                                               \
        "total_ns", COLUMN_DURATION, NULL, FOLD_SUM \
    }
#define MEAN                                                              \
    {                                                                     \
        "mean_ns", COLUMN_DURATION, NULL, FOLD_RATIO, "total_ns", "count" \
    }
#define METRIC(name)                                   \
    {                                                  \
        name "_pct", COLUMN_PERCENT, .flags = OPTIONAL \
    }
#define GPU_SHARE                                                    \
    {                                                                \
        "gpu_time_pct", COLUMN_PERCENT, NULL, FOLD_SHARE, "total_ns" \
    }
#define NAME                \
    {                       \
        "name", COLUMN_TEXT \
    }

const struct table_spec summary_tables[] = {
    [SUMMARY_OVERVIEW] = {"overview", NULL, NULL,
                          (const struct column[]){{"start_ns", COLUMN_TIME, "Of the window"},
                                                  {"end_ns", COLUMN_TIME},
                                                  {"window_ns", COLUMN_DURATION},
                                                  {"events", COLUMN_COUNT, "In the whole capture"},
                                                  {"file", COLUMN_TEXT},
                                                  {0}},
                          TABLE_WHOLE},
    [SUMMARY_VERDICT] = VERDICT_TABLE(TABLE_LATER),
    [SUMMARY_GPUS] =
        {"gpus", "GPUs", "Each row adds up to 100% of the window. Memsets count as copies.",
         (const struct column[]){
             {"gpu", COLUMN_ID},
             {"name", COLUMN_TEXT, .flags = OPTIONAL},
             PART("kernels_only"),
             PART("copies_only"),
             PART("both"),
             PART("idle"),
             {"unknown_ns", COLUMN_DURATION, "When work that the capture lacks may have run",
              FOLD_SUM, .flags = MACHINES_ONLY},
             {"unknown_pct", COLUMN_PERCENT, NULL, FOLD_RATIO, "unknown_ns", "window_ns",
              HIDES_ZEROS},
             WINDOW,
             {"over_time", COLUMN_STRIP, "How busy each fortieth of the window was, from 0 to 8"},
             {"working_kernels_ns", COLUMN_DURATION, "Kernels only, less the waiting",
              .flags = MACHINES_ONLY},
             {"working_kernels_pct", COLUMN_PERCENT, NULL, FOLD_RATIO, "working_kernels_ns",
              "window_ns", MACHINES_ONLY},
             {"waiting_ns", COLUMN_DURATION,
              "Kernels that only wait for other ranks in these files", .flags = MACHINES_ONLY},
             {"waiting_pct", COLUMN_PERCENT, NULL, FOLD_RATIO, "waiting_ns", "window_ns",
              MACHINES_ONLY},
             {"working_over_time", COLUMN_STRIP, "The same strip without communication kernels",
              .flags = MACHINES_ONLY},
             {0}},
         TABLE_QUIET | TABLE_WHOLE},
    [SUMMARY_UNUSED_GPUS] = {"unused_gpus", "GPUs without CUDA work", NULL,
                             (const struct column[]){{"gpu", COLUMN_ID}, NAME, {0}},
                             TABLE_QUIET | TABLE_WHOLE | TABLE_REPLACED | TABLE_LATER, "gpu"},
    [SUMMARY_METRICS] = {"metrics", "GPU metrics",
                         "Means over the sampled part of the window, as shares of the peak.",
                         (const struct column[]){{"gpu", COLUMN_ID},
                                                 METRIC("sm_active"),
                                                 METRIC("sm_issue"),
                                                 METRIC("tensor_active"),
                                                 METRIC("dram_read"),
                                                 METRIC("dram_write"),
                                                 {0}},
                         TABLE_QUIET | TABLE_WHOLE | TABLE_LATER, "gpu"},
    [SUMMARY_THREADS] = {"threads", "Threads that call CUDA",
                         "Time in each sort of call, adding up to 100% of the window.",
                         (const struct column[]){{"pid", COLUMN_ID},
                                                 {"tid", COLUMN_ID},
                                                 {"name", COLUMN_TEXT, .flags = OPTIONAL},
                                                 PART("launch"),
                                                 PART("copy"),
                                                 PART("synchronise"),
                                                 PART("allocate"),
                                                 PART("other"),
                                                 PART("outside"),
                                                 WINDOW,
                                                 {0}},
                         TABLE_QUIET, "outside_pct"},
    [SUMMARY_BLOCKING] = {"blocking_calls", "Calls that blocked the CPU",
                          "They wait for earlier GPU work, then for their own transfer.",
                          (const struct column[]){COUNT_AND_TOTAL,
                                                  {"waiting_ns", COLUMN_DURATION, NULL, FOLD_SUM},
                                                  {"transfer_ns", COLUMN_DURATION, NULL, FOLD_SUM},
                                                  {"other_ns", COLUMN_DURATION, NULL, FOLD_SUM},
                                                  {"unknown_ns", COLUMN_DURATION,
                                                   "When work that the capture lacks may have run",
                                                   FOLD_SUM, .flags = HIDES_ZEROS},
                                                  NAME,
                                                  {0}},
                          TABLE_GROUPED | TABLE_QUIET, "-total_ns"},
    [SUMMARY_KERNELS] = {"kernels", "Top kernels",
                         "Percentages are shares of the total time of all kernels.",
                         (const struct column[]){COUNT_AND_TOTAL,
                                                 MEAN,
                                                 {"kernel_time_pct", COLUMN_PERCENT, NULL,
                                                  FOLD_SHARE, "total_ns"},
                                                 NAME,
                                                 {0}},
                         TABLE_GROUPED | TABLE_QUIET | TABLE_REPLACED, "-total_ns"},
    [SUMMARY_GPU_WORK] =
        {"gpu_work", "Top GPU work",
         "Percentages are shares of the total time of all kernels, graphs and copies.",
         (const struct column[]){COUNT_AND_TOTAL,
                                 MEAN,
                                 GPU_SHARE,
                                 {"kind", COLUMN_TEXT, .flags = MACHINES_ONLY},
                                 {"name", COLUMN_TEXT, .flags = KERNEL_NAME},
                                 {0}},
         TABLE_GROUPED | TABLE_QUIET | TABLE_LATER, "-total_ns"},
    [SUMMARY_CLASSES] = {"classes", "GPU work by class",
                         "Kernels are known by their names; --class adds yours.",
                         (const struct column[]){
                             COUNT_AND_TOTAL, GPU_SHARE, {"class", COLUMN_TEXT}, {0}},
                         TABLE_GROUPED | TABLE_QUIET | TABLE_LATER, "-total_ns"},
    [SUMMARY_COPIES] = {"copies", "Copies",
                        "Bandwidth is the bytes over the total time of the copies.",
                        (const struct column[]){
                            {"gpu", COLUMN_ID},
                            {"direction", COLUMN_TEXT},
                            {"source", COLUMN_TEXT, "The kind of memory", .flags = OPTIONAL},
                            {"destination", COLUMN_TEXT, .flags = OPTIONAL},
                            COUNT_AND_TOTAL,
                            {"bytes", COLUMN_BYTES, NULL, FOLD_SUM},
                            {"bandwidth", COLUMN_RATE, "Bytes per second", FOLD_RATIO, "bytes",
                             "total_ns"},
                            {0}},
                        TABLE_QUIET | TABLE_LATER, "-total_ns"},
    [SUMMARY_CALLS] = {"calls", "Top CUDA calls",
                       "Percentages are shares of the total time of all CUDA calls.",
                       (const struct column[]){
                           COUNT_AND_TOTAL,
                           MEAN,
                           {"call_time_pct", COLUMN_PERCENT, NULL, FOLD_SHARE, "total_ns"},
                           NAME,
                           {0}},
                       TABLE_GROUPED | TABLE_QUIET, "-total_ns"},
    [SUMMARY_RANGES] = {"ranges", "Top NVTX ranges", "CPU time, including the ranges inside each.",
                        (const struct column[]){COUNT_AND_TOTAL, MEAN, NAME, {0}},
                        TABLE_GROUPED | TABLE_QUIET, "-total_ns"},
    [SUMMARY_FOLDED_RANGES] =
        {"folded_ranges", "Top NVTX ranges",
         "CPU time, including the ranges inside each. Running numbers are folded.",
         (const struct column[]){COUNT_AND_TOTAL, MEAN, NAME, {0}},
         TABLE_GROUPED | TABLE_QUIET | TABLE_LATER, "-total_ns"},
    [SUMMARY_RANGE_WORK] = {"range_work", "NVTX ranges by GPU time",
                            "The work that each launched, including the ranges inside it.",
                            (const struct column[]){
                                {"gpu_ns", COLUMN_DURATION, NULL, FOLD_SUM}, NAME, {0}},
                            TABLE_GROUPED | TABLE_QUIET | TABLE_LATER, "-gpu_ns"},
    [SUMMARY_GAPS] = {"gaps", "Longest idle gaps",
                      "\"Meanwhile\" is about the thread that launched the next work.", gap_columns,
                      TABLE_QUIET, "-duration_ns"},
    [SUMMARY_FINDINGS] = {"findings", "Top findings",
                          "By the time at stake; `analyze` gives advice on each.", finding_columns,
                          TABLE_LIST | TABLE_QUIET, "-at_stake_ns"},
    [SUMMARY_NEXT] = {"next", "To dig further",
                      "--limit 10 shows more rows here, and the minor tables.",
                      (const struct column[]){{"for", COLUMN_TEXT, .flags = UNCUT},
                                              {"command", COLUMN_TEXT, .flags = UNCUT},
                                              {0}},
                      TABLE_GROUPED | TABLE_QUIET | TABLE_HEADLESS | TABLE_WHOLE},
    {0},
};

struct table *summary_add_table(struct run *run, enum summary_table which, size_t top)
{
    struct table *table = result_add_table(run->result, &summary_tables[which]);
    table->spec.top = top && run->query->limit ? run->query->limit : top;
    return table;
}

int64_t summary_share(struct run *run, int percent)
{
    __int128_t window = intervals_length(selection_window(run->selection));
    return MAX((int64_t)(window * percent / 100), 1);
}

size_t summary_rows_from(const struct table *table, const char *column, int64_t least)
{
    size_t index = table_column(table, column), rows = 0;
    for (size_t row = 0; row < table->row_count; row++)
        rows += cell_number(table_cell(table, row, index)) >= (double)least;
    return rows;
}

void summary_show(const struct run *run, struct table *table, size_t rows, size_t most)
{
    if (run->query->limit)
        return;
    table->spec.flags |= rows ? 0 : TABLE_MINOR;
    /* One file of many cannot tell which rows will lead, and a cut must not hide whole ranks. */
    if (!run->result->per_rank)
        table->spec.brief = run->result->rank == NO_VALUE ? MIN(rows, most) : most;
}
