/* NVIDIA's summary of kernels by the NVTX ranges that launched them. */
#include "reports/report.h"

#include "analysis/ranges/range_kernels.h"
#include "model/ranges.h"
#include "reports/nsys/common.h"
#include "reports/nsys/nvtx_holes.h"
#include "select/origins.h"

struct range_kernel_sum {
    struct distribution durations;
    int64_t instances;
};

struct kernel_tally {
    struct range_kernel_search search;
    struct keys sums; /* by (range name, domain, style, pid, tid, kernel name) */
};

static struct range_kernel_sum *sum_for(struct kernel_tally *tally,
                                        const struct range_kernel *found)
{
    struct trace *trace = tally->search.trace;
    int64_t name = tally->search.kernel_names[found->kernel];
    if (found->range != NO_ROW) {
        const struct track *track = span_track(trace, trace_kind(trace, KIND_NVTX), found->range);
        return keys_at(&tally->sums, KEY(tally->search.range_names[found->range], track->domain,
                                         track->style, track->pid, track->tid, name));
    }
    uint32_t call = launches_of(trace, KIND_KERNEL)[found->kernel];
    int64_t pid = span_track(trace, tally->search.kernels->spans, found->kernel)->pid,
            tid = call == NO_ROW ? NO_VALUE
                                 : span_track(trace, trace_kind(trace, KIND_API), call)->tid;
    return keys_at(&tally->sums, KEY(0, 0, STYLE_NONE, pid, tid, name));
}

static void tally_kernel(void *context, const struct range_kernel *found)
{
    struct kernel_tally *tally = context;
    struct range_kernel_sum *sum = sum_for(tally, found);
    int64_t duration = 0;
    selected_take(tally->search.kernels, found->kernel, &duration);
    distribution_add_times(&sum->durations, duration, found->ranges);
    sum->instances += found->firsts;
}

static void declare_kernel_sum(struct needs *needs, const struct query *query)
{
    need_selected(needs, BIT(KIND_KERNEL), SELECT_LENIENT, 0);
    need_origins(needs);
    need_work_names(needs, query);
    needs->aspects |= ASPECT_TID | ASPECT_FOLDING;
}

static bool run_kernel_sum(struct run *run, GError **error)
{
    if (!run_require(run, BIT(KIND_NVTX), error) || !run_require(run, BIT(KIND_KERNEL), error))
        return false;
    const struct selected *kernels = select_spans(run->selection, KIND_KERNEL, SELECT_LENIENT);
    struct kernel_tally tally = {{run->trace, kernels, work_names(run, kernels),
                                  range_names(run->trace, run->selection->selector->fold_names)},
                                 {6, sizeof(struct range_kernel_sum)}};
    for (size_t i = 0; i < G_N_ELEMENTS(range_styles); i++)
        tally.search.styles |= BIT(range_styles[i]);
    visit_range_kernels(&tally.search, tally_kernel, &tally);
    note_attribution_holes(run, BIT(KIND_KERNEL), SELECT_LENIENT);
    struct table *table = run_table(run);
    for (uint32_t i = 0; i < tally.sums.count; i++) {
        const int64_t *key = keys_key(&tally.sums, i);
        struct range_kernel_sum *sum = keys_value(&tally.sums, i);
        if (selection_has_thread(run->selection, key[3], key[4]))
            TABLE_ADD(table, distribution_cell(&sum->durations),
                      string_cell(run, range_title(run->trace, key[0], key[1])),
                      text_cell(key[2] ? style_name(key[2]) : NULL), integer_cell(key[3]),
                      integer_cell(key[4]), integer_cell(sum->instances), string_cell(run, key[5]));
        distribution_deinit(&sum->durations);
    }
    keys_deinit(&tally.sums);
    return true;
}

static const struct table_spec kernel_sum_table = {
    NULL,
    "Kernels by NVTX range",
    "A kernel counts for every range around its launch; one with no range has an empty name.",
    (const struct column[]){
        VALUES("values"),
        {"NVTX Range", COLUMN_TEXT},
        RANGE_STYLE,
        RANGE_THREAD,
        {"NVTX Inst", COLUMN_COUNT, "Instances of the range that launched the kernel", FOLD_SUM},
        {"Kern Inst", COLUMN_COUNT, "Kernels", FOLD_COUNT, "values"},
        {"Total Time", COLUMN_DURATION, "Of the kernels", FOLD_TOTAL, "values"},
        SPREAD("", COLUMN_DURATION, "values"),
        {"Kernel Name", COLUMN_TEXT},
        {0}},
    TABLE_GROUPED | TABLE_NVIDIA,
    "NVTX Range,PID,TID,-Total Time"};

const struct report nvtx_kernel_reports[] = {
    {"nvtx_kern_sum", "Kernels by the ranges that launched them", declare_kernel_sum,
     run_kernel_sum, &kernel_sum_table, NULL, "base mangled", "nvtxkernsum"},
    {0},
};
