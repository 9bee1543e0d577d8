/* The tree of NVTX ranges, with their CPU time and the GPU work that they launched. */
#include "reports/report.h"

#include "analysis/gpu/work_sets.h"
#include "analysis/ranges/owners.h"
#include "analysis/ranges/projection.h"
#include "analysis/ranges/work_chains.h"
#include "base/memory.h"
#include "base/tree.h"
#include "model/ranges.h"
#include "reports/ranges/notes.h"

#include <string.h>

struct node {
    int64_t count, cpu_ns, projected_ns;
    struct work_set work;
    struct work_lengths active;
    struct work last; /* the latest that it was given, which must not count twice */
    bool is_needed;   /* it, or something under it, is selected */
};

/** The ranges of one style. */
struct layer {
    struct nesting *ranges;
    uint32_t *node_at;          /* by position */
    struct interval *projected; /* by position; NULL until work that is on no chain needs it */
};

enum { STARTED, PUSHED, LAYERS };

struct range_tree {
    struct run *run;
    const struct selected *selected;
    const struct origins *origins;
    bool sorts_by_gpu;
    struct keys nodes;
    struct layer layers[LAYERS];
    uint32_t outside, unattributed;
    GArray *owners; /* of the work at hand */
    struct indirect_time indirect;
    struct busy_clock clock;
    bool layers_meet;          /* some node has ranges of both */
    struct work_chains chains; /* of pushed ranges */
};

static struct node *node_of(const struct range_tree *tree, uint32_t node)
{
    return keys_value(&tree->nodes, node);
}

/** A node that was looked up lately. Loops repeat the same few, and a title is slow to make. */
struct recent_node {
    uint32_t parent, name, track, number; /* the last is 1 + the node's */
};

enum { RECENT_BITS = 12 };

static inline uint32_t find_node(struct range_tree *tree, struct recent_node *recent,
                                 struct recent_node wanted)
{
    uint32_t hash =
        (wanted.parent * 0x9e3779b1 + wanted.name * 0x85ebca6b + wanted.track) * 0xc2b2ae35;
    struct recent_node *own = &recent[hash >> (32 - RECENT_BITS)];
    if (!own->number || own->parent != wanted.parent || own->name != wanted.name ||
        own->track != wanted.track) {
        struct trace *trace = tree->run->trace;
        *own = wanted;
        own->number = 1 + tree_child(&tree->nodes, wanted.parent,
                                     range_title(trace, wanted.name,
                                                 trace_track(trace, wanted.track)->domain));
    }
    return own->number - 1;
}

/** A helper's outermost ranges go under the range that waits for them. */
static void place_ranges(struct range_tree *tree, struct layer *layer, bool of_helpers)
{
    struct trace *trace = tree->run->trace;
    struct nesting *ranges = layer->ranges;
    const uint32_t *names = range_names(trace, tree->run->selection->selector->fold_names);
    g_autofree struct recent_node *recent = g_new0(struct recent_node, 1 << RECENT_BITS);
    bool nests = layer == &tree->layers[PUSHED];
    for (uint32_t number = 0; number < ranges->threads.count; number++) {
        const int64_t *key = keys_key(&ranges->threads, number),
                      waiter = waiter_of(tree->origins, key[0], key[1]);
        struct thread_positions thread =
            *(struct thread_positions *)keys_value(&ranges->threads, number);
        if ((waiter != NO_VALUE) != of_helpers)
            continue;
        for (size_t position = thread.first; position < thread.end; position++) {
            uint32_t row = ranges->row[position], outer = nests ? ranges->outer[position] : NO_ROW;
            if (outer == NO_ROW && nests && of_helpers)
                outer =
                    nesting_innermost(ranges, key[0], waiter, span_interval(ranges->spans, row));
            layer->node_at[position] =
                find_node(tree, recent,
                          (struct recent_node){outer == NO_ROW ? TREE_ROOT : layer->node_at[outer],
                                               names[row], ranges->spans->track[row]});
        }
    }
}

static void add_layer(struct range_tree *tree, struct layer *layer, uint64_t styles)
{
    struct nesting *ranges = nesting_of(tree->run->trace, KIND_NVTX, styles);
    *layer = (struct layer){ranges, array_new(uint32_t, ranges->count)};
    place_ranges(tree, layer, false);
    if (tree->origins->waiters.count)
        place_ranges(tree, layer, true);
}

/** False if the node has it already. */
static bool give_work(const struct range_tree *tree, uint32_t number, struct work work,
                      const struct clocked_work *clocked)
{
    struct node *node = node_of(tree, number);
    if (node->work.operations && node->last.kind == work.kind && node->last.row == work.row)
        return false;
    work_set_add(&node->work, clocked);
    node->last = work;
    node->is_needed = true;
    return true;
}

/** Gives the work to those of `tree->owners` that are selected. Returns the links that it used. */
static uint64_t give_to_owners(struct range_tree *tree, struct layer *layer, struct work work)
{
    if (!tree->owners->len)
        return 0;
    if (!layer->projected) {
        layer->projected = array_new(struct interval, layer->ranges->count);
        for (size_t position = 0; position < layer->ranges->count; position++)
            layer->projected[position] = (struct interval){INT64_MAX, INT64_MIN};
    }
    struct interval time = span_interval(trace_kind(tree->run->trace, work.kind), work.row);
    struct clocked_work clocked = clock_work(&tree->clock, work);
    uint64_t links = 0;
    for (size_t i = 0; i < tree->owners->len; i++) {
        struct owner owner = g_array_index(tree->owners, struct owner, i);
        if (!selected_has(tree->selected, layer->ranges->row[owner.position]))
            continue;
        /* From a graph's first replay to its last is no span of the range that built it. */
        if (owner.link != LINK_CAPTURE)
            layer->projected[owner.position] =
                interval_widen(layer->projected[owner.position], time);
        if (give_work(tree, layer->node_at[owner.position], work, &clocked))
            links |= BIT(owner.link);
    }
    return links;
}

static void add_work(struct range_tree *tree, struct work work)
{
    const struct selection *selection = tree->run->selection;
    struct interval time = span_interval(trace_kind(selection->trace, work.kind), work.row);
    struct work_origin found[MAX_ORIGINS];
    size_t all = work_origins(tree->origins, work, found), count = 0;
    bool has_launch = all && found[0].link != LINK_CAPTURE,
         is_clipped = selection->selector->edges == EDGES_CLIP;
    bool is_in_window =
        (has_launch && !is_clipped) ||
        selection_has_moment(selection, has_launch ? found[0].time.start : time.start);
    for (size_t i = 0; i < all; i++)
        if (!is_clipped || selection_has_moment(selection, found[i].time.start))
            found[count++] = found[i];
    uint64_t links = 0;
    for (struct layer *layer = tree->layers; layer < tree->layers + LAYERS; layer++) {
        if (layer == &tree->layers[PUSHED] && count == 1 && found->link == LINK_LAUNCH &&
            !tree->layers_meet && work_chains_add(&tree->chains, layer->ranges, work, found))
            return;
        find_owners(selection->trace, layer->ranges, found, count, tree->owners);
        links |= give_to_owners(tree, layer, work);
    }
    indirect_time_add(&tree->indirect, links, interval_length(time));
    uint32_t rest = has_launch ? tree->outside : tree->unattributed;
    if (tree->owners->len || !is_in_window || rest == NO_KEY)
        return;
    struct clocked_work clocked = clock_work(&tree->clock, work);
    give_work(tree, rest, work, &clocked);
}

static void give_chain(void *context, uint32_t position, struct work_set *work,
                       struct interval projected)
{
    const struct range_tree *tree = context;
    const struct layer *layer = &tree->layers[PUSHED];
    if (!selected_has(tree->selected, layer->ranges->row[position]))
        return;
    struct node *node = node_of(tree, layer->node_at[position]);
    work_set_include(&node->work, work);
    node->is_needed = true;
    if (layer->projected)
        layer->projected[position] = interval_widen(layer->projected[position], projected);
    else
        node->projected_ns = add_saturating(node->projected_ns, interval_length(projected));
}

static void add_all_work(struct range_tree *tree)
{
    for (uint32_t kind = 0; kind < GPU_KINDS; kind++) {
        const struct selected *work = select_spans(tree->run->selection, kind, SELECT_TRACKS);
        for (uint32_t row = 0; row < work->count; row++)
            if (selected_has(work, row))
                add_work(tree, (struct work){kind, row});
    }
    work_chains_visit(&tree->chains, tree->layers[PUSHED].ranges, &tree->clock, give_chain, tree);
    for (uint32_t number = 0; number < tree->nodes.count; number++) {
        struct node *node = node_of(tree, number);
        node->active = work_set_lengths(&node->work);
        work_set_deinit(&node->work);
    }
}

static void count_instances(struct range_tree *tree, const struct layer *layer)
{
    for (size_t position = 0; tree->selected->count && position < layer->ranges->count;
         position++) {
        struct node *node = node_of(tree, layer->node_at[position]);
        int64_t duration;
        if (!selected_take(tree->selected, layer->ranges->row[position], &duration))
            continue;
        node->count++;
        node->is_needed = true;
        node->cpu_ns = add_saturating(node->cpu_ns, duration);
        if (layer->projected)
            node->projected_ns =
                add_saturating(node->projected_ns, interval_length(layer->projected[position]));
    }
}

static int compare_nodes(const void *first, const void *second, void *context)
{
    const struct range_tree *tree = context;
    uint32_t a = *(const uint32_t *)first, b = *(const uint32_t *)second;
    if (tree->sorts_by_gpu &&
        node_of(tree, a)->active.summed_over_gpus != node_of(tree, b)->active.summed_over_gpus)
        return compare_integers(node_of(tree, b)->active.summed_over_gpus,
                                node_of(tree, a)->active.summed_over_gpus);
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
    g_autofree size_t *path_length = g_new0(size_t, 2 * MAX_NESTING_DEPTH + 2);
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
        if (node->is_needed && wants_more)
            wants_more =
                TABLE_ADD(table, integer_cell(steps[i].depth), integer_cell(node->count),
                          integer_cell(node->count ? node->cpu_ns : NO_VALUE),
                          integer_cell(has_gpu ? node->work.operations : NO_VALUE),
                          integer_cell(has_gpu && node->count ? node->projected_ns : NO_VALUE),
                          integer_cell(has_gpu ? node->active.on_any_gpu : NO_VALUE),
                          text_cell(name), text_cell(path->str),
                          integer_cell(has_gpu ? node->active.summed_over_gpus : NO_VALUE));
    }
}

static void declare_tree(struct needs *needs, const struct query *query G_GNUC_UNUSED)
{
    need_projection(needs);
    need_origins(needs);
    need_selected(needs, BIT(KIND_NVTX), SELECT_LENIENT, 0);
}

static void range_tree_deinit(struct range_tree *tree)
{
    for (size_t i = 0; i < LAYERS; i++) {
        g_free(tree->layers[i].node_at);
        g_free(tree->layers[i].projected);
    }
    g_array_unref(tree->owners);
    work_chains_deinit(&tree->chains);
    busy_clock_deinit(&tree->clock);
    keys_deinit(&tree->nodes);
}

static bool run_tree(struct run *run, GError **error)
{
    const char *order = query_argument(run->query, "sort") ?: "cpu";
    if (strcmp(order, "cpu") != 0 && strcmp(order, "gpu") != 0)
        return fail(error, ERROR_USAGE, "nvtx_tree sorts by cpu or gpu, not by '%s'", order);
    if (!run_require(run, BIT(KIND_NVTX), error))
        return false;
    local(range_tree) tree = {run,
                              select_spans(run->selection, KIND_NVTX, SELECT_LENIENT),
                              origins_of(run->selection, true),
                              strcmp(order, "gpu") == 0,
                              tree_init(sizeof(struct node)),
                              .outside = NO_KEY,
                              .unattributed = NO_KEY,
                              .owners = g_array_new(FALSE, FALSE, sizeof(struct owner)),
                              .clock = busy_clock_init(run->selection, SELECT_TRACKS),
                              .chains = work_chains_init()};
    add_layer(&tree, &tree.layers[STARTED], START_END_STYLES);
    uint32_t started_nodes = tree.nodes.count;
    add_layer(&tree, &tree.layers[PUSHED], BIT(STYLE_PUSH_POP));
    for (size_t position = 0; started_nodes && position < tree.layers[PUSHED].ranges->count;
         position++)
        tree.layers_meet |= tree.layers[PUSHED].node_at[position] < started_nodes;
    if (!run->selection->selector->name) {
        tree.outside = tree_child(&tree.nodes, TREE_ROOT,
                                  strings_add(run->trace->strings, "(outside any push/pop range)"));
        tree.unattributed =
            tree_child(&tree.nodes, TREE_ROOT, strings_add(run->trace->strings, "(unattributed)"));
    }
    add_all_work(&tree);
    for (size_t i = 0; i < LAYERS; i++)
        count_instances(&tree, &tree.layers[i]);
    add_rows(&tree);
    note_indirect_time(run->result, &tree.indirect);
    if (trace_count(run->trace, BIT(KIND_GRAPH)))
        result_note(run->result,
                    "graphs were traced whole, so they count only for the ranges around their "
                    "launch, and not for those in which they were built; %s",
                    trace_advice(run->trace, TOPIC_WORK_IN_GRAPHS));
    return true;
}

static const struct table_spec tree_table = {
    NULL, "The tree of NVTX ranges",
    "Each range includes those inside it. The projected span includes idle time between its GPU "
    "operations; GPU active does not. GPU adds up the active time of each GPU.",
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
        {"gpu_ns", COLUMN_DURATION, "Union of that work on each GPU, summed over the GPUs",
         .flags = OPTIONAL},
        {0}},
    TABLE_STREAMED};

const struct report nvtx_tree_reports[] = {
    {"nvtx_tree", "The range tree with CPU time, projected GPU span and GPU active time",
     declare_tree, run_tree, &tree_table, .arguments = "sort=cpu|gpu",
     .help = "The window chooses ranges, and their work counts wherever it ran. Add --fold-names "
             "if names carry running numbers. sort=gpu orders siblings by GPU time."},
    {0},
};
