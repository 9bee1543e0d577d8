/* NVIDIA's summary of kernels by the NVTX ranges that launched them. */
#include "reports/report.h"

#include "analysis/ranges/projection.h"
#include "model/ranges.h"
#include "reports/nsys/common.h"
#include "reports/nsys/nvtx_holes.h"
#include "select/origins.h"

struct range_kernel {
    struct distribution durations;
    int64_t instances;
};

struct kernel_tally {
    struct run *run;
    const struct selected *kernels;
    const uint32_t *kernel_names, *range_names;
    const struct nesting *ranges;
    struct keys groups;    /* (range name, domain, style, pid, tid, kernel name) */
    struct keys instances; /* (group, range row) */
    uint8_t *misses;       /* by kernel: how many styles had no range around it */
};

static void tally_kernel(void *context, struct work work, uint32_t position)
{
    struct kernel_tally *tally = context;
    struct trace *trace = tally->run->trace;
    int64_t duration = 0, name = tally->kernel_names[work.row];
    selected_take(tally->kernels, work.row, &duration);
    if (position >= LAUNCH_UNKNOWN) {
        if (++tally->misses[work.row] < G_N_ELEMENTS(range_styles))
            return;
        uint32_t call = launches_of(trace, KIND_KERNEL)[work.row];
        int64_t tid =
            call == NO_ROW ? NO_VALUE : span_track(trace, trace_kind(trace, KIND_API), call)->tid;
        struct range_kernel *group =
            keys_at(&tally->groups,
                    KEY(0, 0, STYLE_NONE, span_track(trace, tally->kernels->spans, work.row)->pid,
                        tid, name));
        distribution_add(&group->durations, duration);
        return;
    }
    uint32_t row = tally->ranges->row[position], known = tally->instances.count;
    const struct track *track = span_track(trace, tally->ranges->spans, row);
    uint32_t number = keys_add(&tally->groups, KEY(tally->range_names[row], track->domain,
                                                   track->style, track->pid, track->tid, name));
    struct range_kernel *group = keys_value(&tally->groups, number);
    distribution_add(&group->durations, duration);
    group->instances += keys_add(&tally->instances, KEY(number, row)) == known;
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
    struct kernel_tally tally = {run,
                                 kernels,
                                 work_names(run, kernels),
                                 range_names(run->trace, run->selection->selector->fold_names),
                                 NULL,
                                 {6, sizeof(struct range_kernel)},
                                 {2},
                                 g_new0(uint8_t, kernels->count + 1)};
    for (size_t i = 0; i < G_N_ELEMENTS(range_styles); i++) {
        struct nesting *ranges = nesting_of(run->trace, KIND_NVTX, BIT(range_styles[i]));
        tally.ranges = ranges;
        visit_owned_work(run->selection, ranges, BIT(KIND_KERNEL), SELECT_LENIENT, tally_kernel,
                         &tally);
    }
    note_attribution_holes(run, BIT(KIND_KERNEL), SELECT_LENIENT);
    struct table *table = run_table(run);
    for (uint32_t i = 0; i < tally.groups.count; i++) {
        const int64_t *key = keys_key(&tally.groups, i);
        struct range_kernel *group = keys_value(&tally.groups, i);
        if (selection_has_thread(run->selection, key[3], key[4]))
            TABLE_ADD(table, distribution_cell(&group->durations),
                      string_cell(run, range_title(run->trace, key[0], key[1])),
                      text_cell(key[2] ? style_name(key[2]) : NULL), integer_cell(key[3]),
                      integer_cell(key[4]), integer_cell(group->instances),
                      string_cell(run, key[5]));
        distribution_deinit(&group->durations);
    }
    keys_deinit(&tally.groups);
    keys_deinit(&tally.instances);
    g_free(tally.misses);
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
