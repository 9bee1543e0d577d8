/* How busy each rank was. */
#include "reports/report.h"

#include "analysis/gpu/busy.h"
#include "analysis/health/health.h"
#include "reports/ranks/waiting.h"
#include "reports/ranks/who.h"

static void declare_ranks(struct needs *needs, const struct query *query G_GNUC_UNUSED)
{
    need_health(needs);
    need_selected(needs, GPU_KIND_BITS, SELECT_LENIENT, 0);
    need_mpi_time(needs);
    need_evidence(needs, FOR_OVERVIEW);
}

static void add_rank(struct run *run, struct table *table, const struct gpu_use *use,
                     bool is_recorded)
{
    const struct intervals *window = selection_window(run->selection);
    local(intervals) exposed = intervals_difference(&use->communication, &use->compute);
    local(intervals) mpi = {0};
    bool has_mpi = find_mpi_time(run->trace, use->pid, &mpi);
    local(intervals) alone = intervals_difference(&exposed, &use->copies);
    int64_t length = intervals_length(window);
    struct gpu_time time = is_recorded ? gpu_time_of(run->selection, use, use->pid)
                                       : (struct gpu_time){NO_VALUE, NO_VALUE, length};
    TABLE_ADD(table, integer_cell(rank_of(run, use->pid)), integer_cell(use->pid),
              integer_cell(use->gpu), integer_cell(length), integer_cell(time.busy),
              integer_cell(is_recorded ? intervals_shared(&use->compute, window) : NO_VALUE),
              integer_cell(is_recorded ? intervals_shared(&use->communication, window) : NO_VALUE),
              integer_cell(is_recorded ? intervals_shared(&exposed, window) : NO_VALUE),
              integer_cell(time.idle),
              integer_cell(has_mpi ? intervals_shared(&mpi, window) : NO_VALUE),
              integer_cell(time.unknown),
              integer_cell(is_recorded ? intervals_shared(&alone, window) : NO_VALUE),
              integer_cell(time.busy));
}

static bool run_ranks(struct run *run, GError **error)
{
    if (!run_require_timeline(run, "busy or idle time", error))
        return false;
    g_autoptr(GArray) unrecorded = unrecorded_uses(run->selection, true);
    if (!unrecorded->len && !run_require(run, GPU_KIND_BITS, error))
        return false;
    const GArray *uses = gpu_uses(run->selection, SELECT_LENIENT, true);
    struct table *table = run_table(run);
    for (size_t i = 0; i < uses->len; i++)
        add_rank(run, table, &g_array_index(uses, struct gpu_use, i), true);
    for (size_t i = 0; i < unrecorded->len; i++)
        add_rank(run, table, &g_array_index(unrecorded, struct gpu_use, i), false);
    add_evidence(run, FOR_OVERVIEW);
    return true;
}

static void compare_ranks(struct result *result)
{
    owned(inquiry) inquiry = take_evidence(result);
    struct table *table = result_table(result, "ranks");
    if (!table || !set_waiting_apart(inquiry, table, "working_ns"))
        return;
    swap_columns(table, "waiting_ns working_ns working_pct", "busy_ns busy_pct communication_ns");
    table_set_caption(table,
                      "Communication kernels, such as NCCL's, are exposed where no other kernel "
                      "runs, and part of that is waiting for other ranks. Working is all GPU "
                      "work but that waiting. Percentages are shares of each rank's window.");
}

static const struct table_spec rank_table = {
    NULL,
    "Ranks",
    "Communication is the kernels of that class, such as NCCL's; it is exposed where no other "
    "kernel runs. Busy includes "
    "copies. Percentages are shares of each rank's window.",
    (const struct column[]){
        WHO(""),
        {"window_ns", COLUMN_DURATION},
        {"busy_ns", COLUMN_DURATION, "Any GPU work"},
        {"compute_ns", COLUMN_DURATION, "Kernels other than communication"},
        {"communication_ns", COLUMN_DURATION, "Kernels of the class communication"},
        {"exposed_communication_ns", COLUMN_DURATION, "Those with no computation beside them"},
        {"idle_ns", COLUMN_DURATION},
        {"mpi_ns", COLUMN_DURATION, "The process's time in MPI calls, on the CPU",
         .flags = OPTIONAL},
        {"unknown_ns", COLUMN_DURATION, "When work that the capture lacks may have run",
         .flags = HIDES_ZEROS},
        {"busy_pct", COLUMN_PERCENT, "Share of the window", FOLD_RATIO, "busy_ns", "window_ns",
         WITH_BAR},
        {"waiting_ns", COLUMN_DURATION, "Kernels that only wait for other ranks in these files",
         .flags = MACHINES_ONLY},
        {"working_ns", COLUMN_DURATION, "Busy, less that waiting", .flags = MACHINES_ONLY},
        {"working_pct", COLUMN_PERCENT, "Share of the window", FOLD_RATIO, "working_ns",
         "window_ns", WITH_BAR | MACHINES_ONLY},
        {0}},
    0,
    "rank,gpu"};

const struct report rank_reports[] = {
    {"ranks", "Busy, compute, communication and idle time of each rank", declare_ranks, run_ranks,
     &rank_table, .help = "There is a row for each GPU of each process.",
     .compare_ranks = compare_ranks},
    {0},
};
