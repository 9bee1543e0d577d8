/* NVIDIA's reports on how NVTX ranges nest, and on their projection onto the GPU. */
#include "reports/report.h"

#include "analysis/ranges/projection.h"
#include "base/units.h"
#include "model/ranges.h"
#include "reports/nsys/common.h"
#include "reports/nsys/nvtx_holes.h"
#include "select/origins.h"

/** The ranges of one style. */
struct ranges {
    struct run *run;
    const struct selected *selected;
    struct nesting *nesting;
    struct range_family *families;
    struct projected_range *projected;
};

static struct ranges ranges_init(struct run *run, enum range_style style, bool projects)
{
    const struct selected *selected = select_spans(run->selection, KIND_NVTX, SELECT_LENIENT);
    struct nesting *nesting = nesting_of(run->trace, KIND_NVTX, BIT(style));
    return (struct ranges){run, selected, nesting, range_families(run->trace, nesting),
                           projects ? project_ranges(run->selection, nesting) : NULL};
}

static void ranges_deinit(struct ranges *ranges)
{
    g_free(ranges->families);
    g_free(ranges->projected);
}

static bool is_chosen(const struct ranges *ranges, size_t position)
{
    return (!ranges->projected || ranges->projected[position].operations) &&
           selected_has(ranges->selected, ranges->nesting->row[position]);
}

static uint32_t title_at(const struct ranges *ranges, size_t position)
{
    uint32_t row = ranges->nesting->row[position];
    return range_title(ranges->run->trace, ranges->selected->name[row],
                       span_track(ranges->run->trace, ranges->selected->spans, row)->domain);
}

/** The chosen positions (uint32_t), by start. */
static GArray *chosen_by_start(const struct ranges *ranges)
{
    GArray *positions = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    g_autofree int64_t *start = g_new(int64_t, ranges->nesting->count + 1);
    g_autofree int64_t *thread = g_new(int64_t, ranges->nesting->count + 1);
    for (uint32_t position = 0; position < ranges->nesting->count; position++) {
        if (!is_chosen(ranges, position))
            continue;
        uint32_t row = ranges->nesting->row[position];
        start[position] = ranges->selected->spans->start[row];
        thread[position] = ~span_track(ranges->run->trace, ranges->selected->spans, row)->tid;
        g_array_append_val(positions, position);
    }
    sort_rows((uint32_t *)positions->data, positions->len, start, thread);
    return positions;
}

static int64_t id_at(const struct ranges *ranges, uint32_t position)
{
    return position == NO_ROW
               ? NO_VALUE
               : ranges->nesting->spans->attribute[ATTR_ROW][ranges->nesting->row[position]];
}

/** Fills Lvl, NumChild, RangeId, ParentId and RangeStack. */
static void describe_family(const struct ranges *ranges, uint32_t position, struct cell *cells,
                            GString *stack)
{
    const struct range_family *family = &ranges->families[position];
    g_string_truncate(stack, 0);
    for (uint32_t outer = position; outer != NO_ROW; outer = ranges->families[outer].parent)
        g_string_prepend_c(g_string_prepend(stack, decimal_shifted(id_at(ranges, outer), 0).text),
                           ':');
    cells[0] = integer_cell(family->depth);
    cells[1] = integer_cell(family->children);
    cells[2] = integer_cell(id_at(ranges, position));
    cells[3] = integer_cell(id_at(ranges, family->parent));
    cells[4] = text_cell(stack->str);
}

/** With clipping, the children are cut as their parent is. */
static int64_t *children_in_window(const struct ranges *ranges)
{
    int64_t *children = g_new0(int64_t, ranges->nesting->count + 1);
    const struct selected *selected = ranges->selected;
    for (size_t position = 0; position < ranges->nesting->count; position++) {
        struct interval time =
            span_interval(ranges->nesting->spans, ranges->nesting->row[position]);
        uint32_t parent = ranges->families[position].parent;
        if (parent != NO_ROW)
            children[parent] = add_saturating(
                children[parent], interval_length(selected->window && selected->edges == EDGES_CLIP
                                                      ? interval_clip(time, selected->hull)
                                                      : time));
    }
    return children;
}

static void declare_pushpop_trace(struct needs *needs, const struct query *query G_GNUC_UNUSED)
{
    /* Whole, as a range counts all its children. */
    need_whole(needs, BIT(KIND_NVTX), BIT(ATTR_ROW));
    need_selected(needs, BIT(KIND_NVTX), SELECT_LENIENT, 0);
}

static bool run_pushpop_trace(struct run *run, GError **error)
{
    if (!run_require(run, BIT(KIND_NVTX), error))
        return false;
    local(ranges) ranges = ranges_init(run, STYLE_PUSH_POP, false);
    g_autoptr(GArray) positions = chosen_by_start(&ranges);
    g_autofree int64_t *children = children_in_window(&ranges);
    g_autoptr(GString) stack = g_string_new(NULL);
    g_autoptr(GString) tree = g_string_new(NULL);
    struct table *table = run_table(run);
    for (size_t i = 0; i < positions->len; i++) {
        uint32_t position = g_array_index(positions, uint32_t, i),
                 row = ranges.nesting->row[position];
        const struct track *thread = span_track(run->trace, ranges.selected->spans, row);
        struct interval time = selected_shown(ranges.selected, row);
        const char *title = trace_text(run->trace, title_at(&ranges, position));
        g_string_truncate(tree, 0);
        for (size_t level = 0; level < ranges.families[position].depth; level++)
            g_string_append(tree, "--");
        struct cell cells[14] = {integer_cell(time.start),
                                 integer_cell(time.end),
                                 integer_cell(interval_length(time)),
                                 integer_cell(children[position]),
                                 integer_cell(interval_length(time) - children[position]),
                                 text_cell(title),
                                 integer_cell(thread->pid),
                                 integer_cell(thread->tid),
                                 [13] = text_cell(g_string_append(tree, title)->str)};
        describe_family(&ranges, position, cells + 8, stack);
        if (!table_add(table, cells))
            break;
    }
    return true;
}

static void declare_projection(struct needs *needs, const struct query *query G_GNUC_UNUSED)
{
    need_projection(needs);
    need_origins(needs);
    need_selected(needs, BIT(KIND_NVTX), SELECT_LENIENT, 0);
}

static void declare_projection_trace(struct needs *needs, const struct query *query)
{
    declare_projection(needs, query);
    needs->attributes[KIND_NVTX] |= BIT(ATTR_ROW);
}

static bool begin_projection(struct run *run, GError **error)
{
    if (!run_require(run, BIT(KIND_NVTX), error) || !run_require(run, GPU_KIND_BITS, error))
        return false;
    note_attribution_holes(run, GPU_KIND_BITS, SELECT_TRACKS);
    return true;
}

static bool run_projection_trace(struct run *run, GError **error)
{
    if (!begin_projection(run, error))
        return false;
    local(ranges) pushed = ranges_init(run, STYLE_PUSH_POP, true);
    local(ranges) started = ranges_init(run, STYLE_START_END, true);
    g_autoptr(GArray) pushed_order = chosen_by_start(&pushed);
    g_autoptr(GArray) started_order = chosen_by_start(&started);
    const uint32_t *a = (uint32_t *)pushed_order->data, *b = (uint32_t *)started_order->data;
    const struct spans *spans = pushed.nesting->spans;
    g_autoptr(GString) stack = g_string_new(NULL);
    struct table *table = run_table(run);
    for (size_t i = 0, j = 0; i < pushed_order->len || j < started_order->len;) {
        bool is_pushed = j == started_order->len ||
                         (i < pushed_order->len && spans->start[pushed.nesting->row[a[i]]] <
                                                       spans->start[started.nesting->row[b[j]]]);
        const struct ranges *ranges = is_pushed ? &pushed : &started;
        uint32_t position = is_pushed ? a[i++] : b[j++], row = ranges->nesting->row[position];
        const struct track *thread = span_track(run->trace, spans, row);
        const struct projected_range *projected = &ranges->projected[position];
        struct interval time = selected_shown(ranges->selected, row);
        struct cell cells[14] = {string_cell(run, title_at(ranges, position)),
                                 integer_cell(projected->time.start),
                                 integer_cell(interval_length(projected->time)),
                                 integer_cell(time.start),
                                 integer_cell(interval_length(time)),
                                 text_cell(style_name(thread->style)),
                                 integer_cell(thread->pid),
                                 integer_cell(thread->tid),
                                 integer_cell(projected->operations)};
        describe_family(ranges, position, cells + 9, stack);
        if (!table_add(table, cells))
            break;
    }
    return true;
}

struct projection_sum {
    struct distribution projected;
    int64_t range_ns, operations, depth, children;
};

static void sum_projections(struct run *run, struct table *table, enum range_style style)
{
    local(ranges) ranges = ranges_init(run, style, true);
    local(keys) groups = {1, sizeof(struct projection_sum)};
    for (size_t position = 0; position < ranges.nesting->count; position++) {
        int64_t duration;
        if (!is_chosen(&ranges, position) ||
            !selected_take(ranges.selected, ranges.nesting->row[position], &duration))
            continue;
        struct projection_sum *sum = keys_at(&groups, KEY(title_at(&ranges, position)));
        distribution_add(&sum->projected, interval_length(ranges.projected[position].time));
        sum->range_ns = add_saturating(sum->range_ns, duration);
        sum->operations += ranges.projected[position].operations;
        sum->depth += ranges.families[position].depth;
        sum->children += ranges.families[position].children;
    }
    for (uint32_t i = 0; i < groups.count; i++) {
        struct projection_sum *sum = keys_value(&groups, i);
        TABLE_ADD(table, distribution_cell(&sum->projected), integer_cell(sum->depth),
                  integer_cell(sum->children), string_cell(run, keys_key(&groups, i)[0]),
                  text_cell(style_name(style)), integer_cell(sum->range_ns),
                  integer_cell(sum->operations));
    }
}

static bool run_projection_sum(struct run *run, GError **error)
{
    if (!begin_projection(run, error))
        return false;
    struct table *table = run_table(run);
    for (size_t i = 0; i < G_N_ELEMENTS(range_styles); i++)
        sum_projections(run, table, range_styles[i]);
    return true;
}

#define FAMILY                                                                                    \
    {"Lvl", COLUMN_ID, "Depth, from 0"}, {"NumChild", COLUMN_COUNT, "Ranges directly inside it"}, \
        {"RangeId", COLUMN_ID, "Its row in the file"}, {"ParentId", COLUMN_ID},                   \
    {                                                                                             \
        "RangeStack", COLUMN_TEXT, "The ids from the outermost range in"                          \
    }

static const struct table_spec pushpop_table = {
    NULL, "NVTX push/pop ranges, one by one", NULL,
    (const struct column[]){{"Start", COLUMN_TIME},
                            {"End", COLUMN_TIME},
                            {"Duration", COLUMN_DURATION},
                            {"DurChild", COLUMN_DURATION, "Spent in its children"},
                            {"DurNonChild", COLUMN_DURATION, "The rest"},
                            {"Name", COLUMN_TEXT},
                            RANGE_THREAD,
                            FAMILY,
                            {"NameTree", COLUMN_TEXT, "The name after two dashes a level"},
                            {0}},
    TABLE_STREAMED | TABLE_NVIDIA};

static const struct table_spec projection_trace_table = {
    NULL, "NVTX ranges projected onto the GPU, one by one", NULL,
    (const struct column[]){{"Name", COLUMN_TEXT},
                            {"Projected Start", COLUMN_TIME, "Of the first work launched in it"},
                            {"Projected Duration", COLUMN_DURATION, "Until the end of the last"},
                            {"Orig Start", COLUMN_TIME},
                            {"Orig Duration", COLUMN_DURATION},
                            RANGE_STYLE,
                            RANGE_THREAD,
                            {"NumGPUOps", COLUMN_COUNT},
                            FAMILY,
                            {0}},
    TABLE_STREAMED | TABLE_NVIDIA};

static const struct table_spec projection_sum_table = {
    NULL,
    "NVTX ranges projected onto the GPU",
    "A projection runs from the first to the last work launched in the range, idle time included.",
    (const struct column[]){
        VALUES("values"),
        VALUES("depth"),
        VALUES("children"),
        {"Range", COLUMN_TEXT},
        RANGE_STYLE,
        {"Total Proj Time", COLUMN_DURATION, "On the GPU", FOLD_TOTAL, "values"},
        {"Total Range Time", COLUMN_DURATION, "On the CPU", FOLD_SUM},
        {"Range Instances", COLUMN_COUNT, "Those that launched work", FOLD_COUNT, "values"},
        SPREAD("Proj ", COLUMN_DURATION, "values"),
        {"Total GPU Ops", COLUMN_COUNT, NULL, FOLD_SUM},
        {"Avg GPU Ops", COLUMN_REAL, NULL, FOLD_RATIO, "Total GPU Ops", "Range Instances"},
        {"Avg Range Lvl", COLUMN_REAL, NULL, FOLD_RATIO, "depth", "Range Instances"},
        {"Avg Num Child", COLUMN_REAL, NULL, FOLD_RATIO, "children", "Range Instances"},
        {0}},
    TABLE_GROUPED | TABLE_NVIDIA,
    "-Total Proj Time"};

const struct report nvtx_range_reports[] = {
    {"nvtx_pushpop_trace", "Every push/pop range, with its place among the others",
     declare_pushpop_trace, run_pushpop_trace, &pushpop_table, .aliases = "nvtxpptrace"},
    {"nvtx_gpu_proj_sum", "NVTX ranges by the GPU time that they span", declare_projection,
     run_projection_sum, &projection_sum_table},
    {"nvtx_gpu_proj_trace", "Every NVTX range projected onto the GPU", declare_projection_trace,
     run_projection_trace, &projection_trace_table, .aliases = "nvtxgpuproj"},
    {0},
};
