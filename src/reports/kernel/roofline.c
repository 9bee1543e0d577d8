#include "reports/kernel/roofline.h"

#include "analysis/kernel/figures.h"
#include "analysis/kernel/groups.h"

#include <math.h>
#include <string.h>

enum { DRAWN_KERNELS = 5, LEAST_BUSY_PCT = 1 };

#define NO_ROOFLINE                                                                         \
    "the roofline was not captured; collect `--section SpeedOfLight_RooflineChart`, which " \
    "`ncu --set full` includes"

#define EXACT(name, type, help)                  \
    {                                            \
        name, type, help, .flags = MACHINES_ONLY \
    }

static const struct column point_columns[] = {
    {"result", COLUMN_ID},
    {"precision", COLUMN_TEXT, "fp32, fp64, fp16, or the types of a tensor operation"},
    {"level", COLUMN_TEXT, "dram, l2 or l1"},
    {"intensity", COLUMN_REAL, "Operations for each byte of that level; empty without traffic"},
    EXACT("ops_per_s", COLUMN_REAL, "Achieved; a multiply-add is two operations"),
    EXACT("peak_ops_per_s", COLUMN_REAL, "The compute ceiling, at the kernel's clock"),
    EXACT("bandwidth", COLUMN_RATE, "Achieved, in bytes per second"),
    EXACT("peak_bandwidth", COLUMN_RATE, "The memory ceiling"),
    EXACT("ridge_intensity", COLUMN_REAL, "Where the two ceilings meet"),
    EXACT("attainable_ops_per_s", COLUMN_REAL, "The lower ceiling at this intensity"),
    {"achieved", COLUMN_TEXT, "ops_per_s, rounded and with its unit"},
    {"attainable", COLUMN_TEXT},
    {"attained_pct", COLUMN_PERCENT, "Of the attainable rate"},
    {"side", COLUMN_TEXT, "Of the ridge: memory or compute"},
    {0}};

static const struct table_spec point_table = {
    NULL, "Roofline", "Percentages are of the lower ceiling at that intensity.", point_columns};

enum { KERNELS, POINTS };

static const struct table_spec chart_tables[] = {
    [KERNELS] = {"kernels", NULL, NULL,
                 (const struct column[]){{"result", COLUMN_ID},
                                         {"name", COLUMN_TEXT, .flags = KERNEL_NAME},
                                         {"text", COLUMN_TEXT, .flags = PARAGRAPH},
                                         {0}},
                 TABLE_LIST},
    [POINTS] = {"points", NULL, NULL, point_columns},
    {0},
};

static const char *const level_names[] = {"dram", "l2", "l1", "memory"};
static const char *const level_titles[] = {"DRAM", "L2", "L1", "memory"};

static const char *operation_unit(const char *precision)
{
    return strstr(precision, "fp") || strstr(precision, "bf16") ? "FLOP" : "OP";
}

struct label shown_intensity(double per_byte)
{
    int decimals = (int)CLAMP(2 - floor(log10(per_byte * 1.0005)), 0, 9);
    return with_separators(decimal_rounded(per_byte, decimals));
}

char *shown_operations(double per_second, const char *precision)
{
    static const char *const prefixes[] = {"", "k", "M", "G", "T", "P"};
    size_t step = 0;
    for (; per_second >= 999.5 && step + 1 < G_N_ELEMENTS(prefixes); step++)
        per_second /= 1000;
    return g_strdup_printf("%s %s%s/s", shown_intensity(per_second).text, prefixes[step],
                           operation_unit(precision));
}

static double compute_share(const struct roofline_point *point)
{
    return point->operations / point->peak_operations;
}

/** The achieved over the attainable rate, which is the share of the busier of the two. */
static double attained_share(const struct roofline_point *point)
{
    return MAX(compute_share(point), point->bytes / point->peak_bytes);
}

static bool is_on_memory_side(const struct roofline_point *point)
{
    return attained_share(point) > compute_share(point);
}

static int compare_points(const void *first, const void *second)
{
    const struct roofline_point *a = first, *b = second;
    return (compute_share(a) < compute_share(b)) - (compute_share(a) > compute_share(b))
               ?: (int)a->level - (int)b->level;
}

/** Of struct roofline_point: the precision that is nearest to its peak first, then by level. */
static GArray *sorted_points(const struct roofline *roofline)
{
    GArray *points = roofline->points ? g_array_copy(roofline->points)
                                      : g_array_new(FALSE, FALSE, sizeof(struct roofline_point));
    g_array_sort(points, compare_points);
    return points;
}

/** Says which busy pipe has no chart, and the section that has one; or NULL. */
static char *describe_left_out(struct trace *trace, const struct profiled_launch *launch)
{
    static const struct {
        enum arithmetic arithmetic;
        const char *metric, *subject, *section;
    } pipes[] = {{ARITHMETIC_TENSOR, "sm__pipe_tensor_cycles_active", "tensor cores are", "Tensor"},
                 {ARITHMETIC_FP16, "sm__inst_executed_pipe_fp16", "FP16 pipe is", "Half"}};
    for (size_t i = 0; launch->roofline.measured && i < G_N_ELEMENTS(pipes); i++) {
        g_autofree char *metric =
            g_strconcat(pipes[i].metric, ".avg.pct_of_peak_sustained_elapsed", NULL);
        double busy = launch_metric_value(trace, launch, metric);
        if (busy >= LEAST_BUSY_PCT && !(launch->roofline.measured & BIT(pipes[i].arithmetic)))
            return g_strdup_printf("its %s %s%% busy, but that work was not captured; collect "
                                   "`--section SpeedOfLight_Hierarchical%sRooflineChart`",
                                   pipes[i].subject, decimal_rounded(busy, 1).text,
                                   pipes[i].section);
    }
    return NULL;
}

/** The main precision against the level that leaves it least room; or NULL. */
static char *describe_nearest_roof(const struct trace *trace, const struct roofline *roofline)
{
    g_autoptr(GArray) sorted = sorted_points(roofline);
    if (!sorted->len)
        return NULL;
    const struct roofline_point *all = (const struct roofline_point *)sorted->data, *point = all;
    for (size_t i = 1; i < sorted->len; i++)
        if (all[i].precision == all->precision && attained_share(&all[i]) > attained_share(point))
            point = &all[i];
    const char *precision = trace_text(trace, point->precision),
               *level = level_titles[point->level];
    g_autofree char *rate = shown_operations(point->operations, precision),
                    *roof = shown_operations(point->operations / attained_share(point), precision);
    GString *text = g_string_new(NULL);
    g_string_printf(text, "its %s work runs at %s, %s%% of ", precision, rate,
                    decimal_rounded(100 * attained_share(point), 1).text);
    if (is_on_memory_side(point))
        g_string_append_printf(text, "the %s that %s allows at %s %s/byte", roof, level,
                               shown_intensity(point->operations / point->bytes).text,
                               operation_unit(precision));
    else
        g_string_append_printf(text, "the peak of %s, on the compute side of the ridge", roof);
    return g_string_free(text, FALSE);
}

char *describe_roofline(struct trace *trace, const struct profiled_launch *launch)
{
    g_autofree char *clause =
        describe_left_out(trace, launch) ?: describe_nearest_roof(trace, &launch->roofline);
    return clause ? g_strdup_printf("Roofline: %s.", clause) : NULL;
}

static char *describe_unused(unsigned measured)
{
    static const char *const names[] = {"fp32", "fp64", "fp16", "tensor", "other"};
    GString *text = g_string_new("it does no ");
    for (enum arithmetic arithmetic = 0; arithmetic <= ARITHMETIC_OTHER; arithmetic++) {
        unsigned later = measured >> (arithmetic + 1);
        if (measured & BIT(arithmetic))
            g_string_append_printf(text, "%s%s", names[arithmetic],
                                   later & (later - 1) ? ", "
                                   : later             ? " or "
                                                       : "");
    }
    return g_string_free(g_string_append(text, " arithmetic, so it has no point on the roofline"),
                         FALSE);
}

/** Why the launch has no points, or too few; or NULL. */
static char *describe_lack(struct trace *trace, const struct profiled_launch *launch)
{
    if (!launch->roofline.measured)
        return g_strdup(NO_ROOFLINE);
    return describe_left_out(trace, launch)
               ?: launch->roofline.points ? NULL
                                          : describe_unused(launch->roofline.measured);
}

static void add_points(struct run *run, struct table *table, size_t number)
{
    g_autoptr(GArray) points =
        sorted_points(&profiled_launch(run->trace->profile, number)->roofline);
    for (size_t i = 0; i < points->len; i++) {
        const struct roofline_point *point = &g_array_index(points, struct roofline_point, i);
        const char *precision = trace_text(run->trace, point->precision);
        double attainable = is_on_memory_side(point) ? point->operations / attained_share(point)
                                                     : point->peak_operations;
        g_autofree char *rate = shown_operations(point->operations, precision),
                        *roof = shown_operations(attainable, precision);
        TABLE_ADD(table, integer_cell((int64_t)number), text_cell(precision),
                  text_cell(level_names[point->level]),
                  point->bytes > 0 ? real_cell(point->operations / point->bytes) : NULL_CELL,
                  real_cell(point->operations), real_cell(point->peak_operations),
                  real_cell(point->bytes), real_cell(point->peak_bytes),
                  real_cell(point->peak_operations / point->peak_bytes), real_cell(attainable),
                  text_cell(rate), text_cell(roof), real_cell(100 * attained_share(point)),
                  text_cell(is_on_memory_side(point) ? "memory" : "compute"));
    }
}

static bool begin(struct run *run, struct pm_selection *pm, GError **error)
{
    if (!pm_begin_profile(run, pm, error))
        return false;
    for (size_t i = 0; i < pm->launches->len; i++)
        if (profiled_launch(pm->profile, pm_selection_number(pm, i))->roofline.measured)
            return true;
    return fail(error, ERROR_NOT_CAPTURED, NO_ROOFLINE);
}

static bool run_roofline(struct run *run, GError **error)
{
    local(pm_selection) pm = {0};
    if (!begin(run, &pm, error))
        return false;
    struct table *table = run_table(run);
    for (size_t i = 0; i < pm.launches->len; i++)
        add_points(run, table, pm_selection_number(&pm, i));
    g_autoptr(GArray) groups = group_kernels(&pm);
    for (size_t i = 0, told = 0; i < groups->len; i++) {
        size_t number = g_array_index(groups, struct kernel_group, i).typical;
        g_autofree char *lack = describe_lack(run->trace, profiled_launch(pm.profile, number));
        if (lack && told++ < DRAWN_KERNELS)
            result_note(run->result, "result %zu: %s", number, lack);
        else if (lack)
            result_note(run->result,
                        "more kernels lack points; `nspan kernel --roofline --limit 0` says why");
    }
    return true;
}

static bool run_chart(struct run *run, GError **error)
{
    local(pm_selection) pm = {0};
    if (!begin(run, &pm, error))
        return false;
    struct table *kernels = result_add_table(run->result, &chart_tables[KERNELS]),
                 *points = result_add_table(run->result, &chart_tables[POINTS]);
    g_autoptr(GArray) groups = group_kernels(&pm);
    size_t most = run->query->limit ?: DRAWN_KERNELS;
    for (size_t i = 0; i < MIN(groups->len, most); i++) {
        size_t number = g_array_index(groups, struct kernel_group, i).typical;
        const struct profiled_launch *launch = profiled_launch(pm.profile, number);
        g_autofree char *clause = describe_lack(run->trace, launch)
                                      ?: describe_nearest_roof(run->trace, &launch->roofline);
        g_autofree char *text = g_strdup_printf("%c%s.", g_ascii_toupper(*clause), clause + 1);
        TABLE_ADD(kernels, integer_cell((int64_t)number), string_cell(run, launch->name),
                  text_cell(text));
        add_points(run, points, number);
    }
    if (groups->len > most)
        result_note(run->result,
                    "these are the %zu kernels with the most time, of %u; --result N or --limit 0 "
                    "shows others",
                    most, groups->len);
    return true;
}

const struct report kernel_roofline_reports[] = {
    {"kernel_roofline", "Nsight Compute: arithmetic against memory traffic, and the GPU's ceilings",
     declare_pm, run_roofline, &point_table, NULL, "result=LIST",
     .help = "It has a row for each precision that a launch uses and each memory level that was "
             "collected. `nspan kernel --roofline` draws it."},
    {"roofline_chart", "What `kernel --roofline` draws", declare_pm, run_chart, chart_tables, NULL,
     "result=LIST", .is_unlisted = true, .has_several_tables = true},
    {0},
};
