/* PC samples by stall reason and by instruction. */
#include "reports/pm/stalls.h"

#include <inttypes.h>

enum { SAMPLING, REASONS, INSTRUCTIONS };
enum { NAMED_REASONS = 3 };

#define SHARE                                                                       \
    {                                                                               \
        "samples_pct", COLUMN_PERCENT, "Of the launch's samples", .flags = WITH_BAR \
    }

static const struct table_spec pm_stall_tables[] = {
    [SAMPLING] = {"sampling", "PC sampling", NULL,
                  (const struct column[]){
                      {"result", COLUMN_ID},
                      {"samples", COLUMN_COUNT},
                      {"interval_cycles", COLUMN_COUNT, "Each SM samples one warp this often"},
                      {"dropped_bytes", COLUMN_BYTES},
                      {"name", COLUMN_TEXT},
                      {0}}},
    [REASONS] = {"reasons", "By stall reason", "Percentages are of the launch's samples.",
                 (const struct column[]){
                     {"result", COLUMN_ID},
                     {"reason", COLUMN_TEXT},
                     {"samples", COLUMN_COUNT},
                     SHARE,
                     {"not_issued", COLUMN_COUNT, "Those in which no other warp issued either"},
                     {0}},
                 0, "result,-samples,reason"},
    [INSTRUCTIONS] =
        {"instructions", "By instruction",
         "Percentages are of the launch's samples. Offsets are as in `cuobjdump -sass`.",
         (const struct column[]){{"result", COLUMN_ID},
                                 {"offset", COLUMN_ADDRESS, "From the kernel's first instruction"},
                                 {"address", COLUMN_ADDRESS, .flags = MACHINES_ONLY},
                                 {"samples", COLUMN_COUNT},
                                 SHARE,
                                 {"executions", COLUMN_COUNT, "By warps", .flags = OPTIONAL},
                                 {"reasons", COLUMN_TEXT, "The commonest, with their samples"},
                                 {0}},
         TABLE_RANKED, "-samples,result,address"},
    {0},
};

static const struct stall *stall_at(const struct profiled_launch *launch, size_t index)
{
    return &g_array_index(launch->stalls, struct stall, index);
}

static int64_t count_samples(const struct profiled_launch *launch)
{
    int64_t total = 0;
    for (size_t i = 0; i < launch->stalls->len; i++)
        total =
            add_saturating(total, stall_at(launch, i)->reason ? 0 : stall_at(launch, i)->samples);
    return total;
}

static void add_reasons(struct run *run, struct table *table, size_t number,
                        const struct profiled_launch *launch, int64_t total)
{
    local(keys) reasons = {1, sizeof(struct stall)};
    for (size_t i = 0; i < launch->stalls->len; i++) {
        const struct stall *stall = stall_at(launch, i);
        if (!stall->reason)
            continue;
        struct stall *sum = keys_at(&reasons, KEY(stall->reason));
        sum->samples = add_saturating(sum->samples, stall->samples);
        sum->not_issued = stall->not_issued == NO_VALUE || sum->not_issued == NO_VALUE
                              ? NO_VALUE
                              : add_saturating(sum->not_issued, stall->not_issued);
    }
    for (uint32_t i = 0; i < reasons.count; i++) {
        const struct stall *sum = keys_value(&reasons, i);
        TABLE_ADD(table, integer_cell((int64_t)number), string_cell(run, keys_key(&reasons, i)[0]),
                  integer_cell(sum->samples), percent_cell((double)sum->samples, (double)total),
                  integer_cell(sum->not_issued));
    }
}

static void add_instructions(struct run *run, struct table *table, size_t number,
                             const struct profiled_launch *launch, int64_t total)
{
    int64_t kernel = code_kernel_address(run->trace->profile->code, number);
    g_autoptr(GString) reasons = g_string_new(NULL);
    for (size_t i = 0; i < launch->stalls->len; i++) {
        const struct stall *all = stall_at(launch, i);
        if (all->reason)
            continue;
        g_string_truncate(reasons, 0);
        for (size_t next = i + 1; next <= i + NAMED_REASONS && next < launch->stalls->len &&
                                  stall_at(launch, next)->reason;
             next++)
            g_string_append_printf(reasons, "%s%s %" PRId64, reasons->len ? ", " : "",
                                   trace_text(run->trace, stall_at(launch, next)->reason),
                                   stall_at(launch, next)->samples);
        /* A function that the kernel calls can lie before it. */
        bool has_offset = kernel != NO_VALUE && all->address >= kernel;
        TABLE_ADD(table, integer_cell((int64_t)number),
                  has_offset ? integer_cell(all->address - kernel) : NULL_CELL,
                  integer_cell(all->address), integer_cell(all->samples),
                  percent_cell((double)all->samples, (double)total), integer_cell(all->executions),
                  name_cell(reasons->str));
    }
}

bool require_stalls(const struct pm_selection *pm, GError **error)
{
    bool was_sampled = false;
    for (size_t i = 0; i < pm->launches->len; i++) {
        const struct profiled_launch *launch =
            profiled_launch(pm->profile, pm_selection_number(pm, i));
        if (launch->stalls->len)
            return true;
        was_sampled |= launch->stall_interval_cycles != NO_VALUE;
    }
    if (was_sampled)
        return fail(error, ERROR_NOT_CAPTURED,
                    "PC samples were not captured: the kernel ended before the first; run ncu with "
                    "`--warp-sampling-interval 0`");
    return fail(error, ERROR_NOT_CAPTURED, "PC samples were not captured; run %s",
                trace_advice(pm->selection->trace, TOPIC_PC_SAMPLES));
}

void note_dropped_stalls(const struct profiled_launch *launch, struct result *result)
{
    if (launch->stall_dropped_bytes > 0)
        result_note(result, "the profiler dropped PC samples; raise ncu's "
                            "--warp-sampling-buffer-size or --warp-sampling-interval");
}

static bool run_pm_stalls(struct run *run, GError **error)
{
    local(pm_selection) pm = {0};
    if (!pm_begin(run, false, &pm, error) || !require_stalls(&pm, error))
        return false;
    struct table *sampling = result_add_table(run->result, &pm_stall_tables[SAMPLING]),
                 *reasons = result_add_table(run->result, &pm_stall_tables[REASONS]),
                 *instructions = result_add_table(run->result, &pm_stall_tables[INSTRUCTIONS]);
    for (size_t i = 0; i < pm.launches->len; i++) {
        size_t number = pm_selection_number(&pm, i);
        const struct profiled_launch *launch = profiled_launch(pm.profile, number);
        int64_t total = count_samples(launch);
        bool was_sampled = total || launch->stall_interval_cycles != NO_VALUE;
        TABLE_ADD(sampling, integer_cell((int64_t)number),
                  was_sampled ? integer_cell(total) : NULL_CELL,
                  integer_cell(launch->stall_interval_cycles),
                  integer_cell(launch->stall_dropped_bytes), string_cell(run, launch->name));
        add_reasons(run, reasons, number, launch, total);
        add_instructions(run, instructions, number, launch, total);
        note_dropped_stalls(launch, run->result);
    }
    result_note(run->result,
                "a two-cycle instruction still collects samples: a sample shows where one warp "
                "waits to issue, and many warps pass each instruction, so the counts are "
                "statistical shares of that waiting and not the instruction's own time");
    return true;
}

const struct report pm_stall_reports[] = {
    {"pm_stalls", "Nsight Compute: PC samples by stall reason and by instruction", declare_pm,
     run_pm_stalls, pm_stall_tables, NULL, "result=LIST", .has_several_tables = true},
    {0},
};
