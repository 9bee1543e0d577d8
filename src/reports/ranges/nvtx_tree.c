/* The tree of NVTX ranges, with their CPU time and the GPU work that they launched. */
#include "reports/report.h"

#include "analysis/gpu/busy.h"
#include "analysis/ranges/projection.h"
#include "base/tree.h"
#include "model/ranges.h"

#include <string.h>

struct node {
    int64_t count, cpu_ns, operations, projected_ns;
    struct intervals work;
    bool is_needed; /* it, or something under it, is selected */
};

struct range_tree {
    struct run *run;
    const struct selected *selected;
    struct keys nodes;
    const struct nesting *ranges;
    uint32_t *node_at; /* by position */
    uint32_t outside, unattributed;
};

static struct node *node_of(const struct range_tree *tree, uint32_t node)
{
    return keys_value(&tree->nodes, node);
}

static void add_work(void *context, struct work work, uint32_t position)
{
    const struct range_tree *tree = context;
    uint32_t number = position == OUTSIDE_RANGES   ? tree->outside
                      : position == LAUNCH_UNKNOWN ? tree->unattributed
                      : selected_has(tree->selected, tree->ranges->row[position])
                          ? tree->node_at[position]
                          : NO_KEY;
    if (number == NO_KEY)
        return;
    struct node *node = node_of(tree, number);
    node->operations++;
    node->is_needed = true;
    intervals_add(&node->work, span_interval(trace_kind(tree->run->trace, work.kind), work.row));
}

static void add_ranges(struct range_tree *tree, enum range_style style)
{
    struct run *run = tree->run;
    struct nesting *ranges = nesting_of(run->trace, KIND_NVTX, BIT(style));
    g_autofree struct projected_range *projected = project_ranges(run->selection, ranges);
    g_autofree uint32_t *node_at = g_new(uint32_t, ranges->count + 1);
    const uint32_t *names = range_names(run->trace, run->selection->selector->fold_names);
    for (size_t position = 0; position < ranges->count; position++) {
        uint32_t row = ranges->row[position],
                 outer = style == STYLE_PUSH_POP ? ranges->outer[position] : NO_ROW;
        uint32_t title =
            range_title(run->trace, names[row], span_track(run->trace, ranges->spans, row)->domain);
        node_at[position] =
            tree_child(&tree->nodes, outer == NO_ROW ? TREE_ROOT : node_at[outer], title);
        struct node *node = node_of(tree, node_at[position]);
        int64_t duration;
        if (!tree->selected->count || !selected_take(tree->selected, row, &duration))
            continue;
        node->count++;
        node->is_needed = true;
        node->cpu_ns = add_saturating(node->cpu_ns, duration);
        node->projected_ns =
            add_saturating(node->projected_ns, interval_length(projected[position].time));
    }
    tree->ranges = ranges;
    tree->node_at = node_at;
    visit_owned_work(run->selection, ranges, GPU_KIND_BITS, SELECT_TRACKS, add_work, tree);
    tree->node_at = NULL;
}

static int compare_nodes(const void *first, const void *second, void *context)
{
    const struct range_tree *tree = context;
    uint32_t a = *(const uint32_t *)first, b = *(const uint32_t *)second;
    return compare_integers(node_of(tree, b)->cpu_ns, node_of(tree, a)->cpu_ns)
               ?: strcmp(trace_text(tree->run->trace, tree_label(&tree->nodes, a)),
                         trace_text(tree->run->trace, tree_label(&tree->nodes, b)));
}

static void add_rows(struct range_tree *tree)
{
    struct run *run = tree->run;
    for (uint32_t node = tree->nodes.count; node-- > 0;)
        if (tree_parent(&tree->nodes, node) != TREE_ROOT)
            node_of(tree, tree_parent(&tree->nodes, node))->is_needed |=
                node_of(tree, node)->is_needed;

    bool has_gpu = trace_count(run->trace, GPU_KIND_BITS);
    g_autofree struct tree_step *steps = tree_walk(&tree->nodes, compare_nodes, tree);
    g_autofree size_t *path_length = g_new0(size_t, MAX_NESTING_DEPTH + 2);
    g_autoptr(GString) path = g_string_new(NULL);
    struct table *table = run_table(run);
    bool wants_more = true;
    for (size_t i = 0; i < tree->nodes.count; i++) {
        struct node *node = node_of(tree, steps[i].node);
        const char *name = trace_text(run->trace, tree_label(&tree->nodes, steps[i].node));
        g_string_append(g_string_append(g_string_truncate(path, path_length[steps[i].depth]),
                                        steps[i].depth ? "/" : ""),
                        name);
        path_length[steps[i].depth + 1] = path->len;
        intervals_finish(&node->work);
        if (node->is_needed && wants_more)
            wants_more =
                TABLE_ADD(table, integer_cell(steps[i].depth), integer_cell(node->count),
                          integer_cell(node->count ? node->cpu_ns : NO_VALUE),
                          integer_cell(has_gpu ? node->operations : NO_VALUE),
                          integer_cell(has_gpu && node->count ? node->projected_ns : NO_VALUE),
                          integer_cell(has_gpu ? intervals_length(&node->work) : NO_VALUE),
                          text_cell(name), text_cell(path->str));
        intervals_deinit(&node->work);
    }
}

static void declare_tree(struct needs *needs, const struct query *query G_GNUC_UNUSED)
{
    need_projection(needs);
    need_selected(needs, BIT(KIND_NVTX), SELECT_LENIENT, 0);
}

static bool run_tree(struct run *run, GError **error)
{
    if (!run_require(run, BIT(KIND_NVTX), error))
        return false;
    struct range_tree tree = {run, select_spans(run->selection, KIND_NVTX, SELECT_LENIENT),
                              tree_init(sizeof(struct node)), .outside = NO_KEY,
                              .unattributed = NO_KEY};
    add_ranges(&tree, STYLE_START_END);
    if (!run->selection->selector->name) {
        tree.outside = tree_child(&tree.nodes, TREE_ROOT,
                                  strings_add(run->trace->strings, "(outside any push/pop range)"));
        tree.unattributed =
            tree_child(&tree.nodes, TREE_ROOT, strings_add(run->trace->strings, "(unattributed)"));
    }
    add_ranges(&tree, STYLE_PUSH_POP);
    add_rows(&tree);
    keys_deinit(&tree.nodes);
    return true;
}

static const struct table_spec tree_table = {
    NULL, "The tree of NVTX ranges",
    "Each range includes those inside it. The projected span includes idle time between its GPU "
    "operations; GPU active does not.",
    (const struct column[]){
        {"depth", COLUMN_ID, "From 0", .flags = MACHINES_ONLY},
        {"count", COLUMN_COUNT, "Instances"},
        {"cpu_ns", COLUMN_DURATION, "Sum of their durations"},
        {"gpu_ops", COLUMN_COUNT, "GPU operations launched in them", .flags = OPTIONAL},
        {"projected_span_ns", COLUMN_DURATION,
         "Sum, over the instances, of first start to last end of that work", .flags = OPTIONAL},
        {"gpu_active_ns", COLUMN_DURATION, "Union of that work", .flags = OPTIONAL},
        {"name", COLUMN_TEXT, "(unattributed) is work whose launch is not in the file",
         .flags = INDENTED},
        {"path", COLUMN_TEXT, "The names from the root, between slashes", .flags = MACHINES_ONLY},
        {0}},
    TABLE_STREAMED};

const struct report nvtx_tree_reports[] = {
    {"nvtx_tree", "The range tree with CPU time, projected GPU span and GPU active time",
     declare_tree, run_tree, &tree_table,
     .help = "The window chooses ranges, and their work counts wherever it ran. Add --fold-names "
             "if names carry running numbers."},
    {0},
};
