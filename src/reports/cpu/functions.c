/* Sampled functions: flat, and as call trees. */
#include "reports/report.h"

#include "analysis/host/call_tree.h"

struct weight {
    int64_t self_samples, total_samples, self, total;
    size_t last_sample; /* 1 + the sample that last counted towards the total */
};

static void weigh(struct weight *weight, const struct sample *sample, size_t number,
                  bool is_innermost)
{
    if (is_innermost) {
        weight->self_samples++;
        weight->self = add_saturating(weight->self, sample->weight);
    }
    /* A recursive function is in the stack several times, but was sampled once. */
    if (weight->last_sample != number + 1) {
        weight->last_sample = number + 1;
        weight->total_samples++;
        weight->total = add_saturating(weight->total, sample->weight);
    }
}

static void add_flat(struct run *run, const GArray *samples)
{
    g_autofree struct weight *weights = g_new0(struct weight, run->trace->functions.count);
    for (size_t i = 0; i < samples->len; i++) {
        const struct sample *sample = &g_array_index(samples, struct sample, i);
        for (size_t depth = 0; depth < sample->stack.depth; depth++)
            weigh(&weights[sample->stack.frames[depth]], sample, i, depth == 0);
    }
    struct table *table = run_table(run);
    for (uint32_t function = 0; function < run->trace->functions.count; function++) {
        const struct weight *weight = &weights[function];
        if (weight->total_samples)
            TABLE_ADD(table, integer_cell(weight->self), integer_cell(weight->total),
                      integer_cell(weight->self_samples), integer_cell(weight->total_samples),
                      text_cell(function_symbol(run->trace, function)),
                      name_cell(function_module(run->trace, function)));
    }
}

#define CAPTION \
    "Percentages are shares of all selected samples, weighted by cycles if the capture has them."
#define NAMES(flags_)                           \
    {"symbol", COLUMN_TEXT, .flags = (flags_)}, \
    {                                           \
        "module", COLUMN_TEXT                   \
    }

static const struct table_spec tree_table = {
    "functions", "The tree of sampled functions", CAPTION,
    (const struct column[]){{"id", COLUMN_ID, .flags = MACHINES_ONLY},
                            {"parent", COLUMN_ID, .flags = MACHINES_ONLY},
                            {"depth", COLUMN_ID, .flags = MACHINES_ONLY},
                            {"self_samples", COLUMN_COUNT},
                            {"self_pct", COLUMN_PERCENT},
                            {"total_samples", COLUMN_COUNT},
                            {"total_pct", COLUMN_PERCENT, .flags = WITH_BAR},
                            NAMES(INDENTED),
                            {0}},
    TABLE_STREAMED};

struct tree_rows {
    const struct trace *trace;
    struct table *table;
    int64_t *id_at_depth, count;
    double all;
};

static bool add_node(void *context, const struct call_node *node)
{
    struct tree_rows *rows = context;
    int64_t id = rows->id_at_depth[node->depth] = rows->count++;
    return TABLE_ADD(rows->table, integer_cell(id),
                     integer_cell(node->depth ? rows->id_at_depth[node->depth - 1] : NO_VALUE),
                     integer_cell(node->depth), integer_cell(node->self_samples),
                     percent_cell((double)node->self, rows->all), integer_cell(node->total_samples),
                     percent_cell((double)node->total, rows->all),
                     text_cell(function_symbol(rows->trace, node->function)),
                     name_cell(function_module(rows->trace, node->function)));
}

static void add_tree(struct run *run, const GArray *samples, bool is_top_down)
{
    g_autofree int64_t *id_at_depth = g_new(int64_t, MAX_STACK_DEPTH + 1);
    struct tree_rows rows = {run->trace, result_add_table(run->result, &tree_table), id_at_depth};
    for (size_t i = 0; i < samples->len; i++)
        rows.all += (double)g_array_index(samples, struct sample, i).weight;
    walk_call_tree(run->trace, samples, is_top_down, add_node, &rows);
}

static void declare_functions(struct needs *needs, const struct query *query G_GNUC_UNUSED)
{
    need_samples(needs, true);
}

static bool run_functions(struct run *run, GError **error)
{
    if (g_hash_table_size(run->query->arguments) > 1)
        return fail(error, ERROR_USAGE, "functions takes one of flat, bottom-up and top-down");
    if (!trace_records(run->trace, RECORDS_SAMPLES)->count)
        return run_lacks(run, TOPIC_CPU_SAMPLES, "CPU samples", error);
    g_autoptr(GArray) samples = select_samples(run->selection, true);
    uint32_t unknown =
        keys_add(&run->trace->functions, KEY(strings_add(run->trace->strings, "(no stack)"), 0));
    for (size_t i = 0; i < samples->len; i++)
        if (!g_array_index(samples, struct sample, i).stack.depth)
            g_array_index(samples, struct sample, i).stack = (struct stack){1, &unknown};
    if (query_argument(run->query, "top-down") || query_argument(run->query, "bottom-up"))
        add_tree(run, samples, query_argument(run->query, "top-down"));
    else
        add_flat(run, samples);
    return true;
}

static const struct table_spec flat_table = {
    NULL,
    "Sampled functions",
    CAPTION,
    (const struct column[]){
        {"self", COLUMN_COUNT, NULL, FOLD_SUM, .flags = HIDDEN},
        {"total", COLUMN_COUNT, NULL, FOLD_SUM, .flags = HIDDEN},
        {"self_samples", COLUMN_COUNT, "Taken in the function itself", FOLD_SUM},
        {"self_pct", COLUMN_PERCENT, "Their share of all samples", FOLD_SHARE, "self",
         .flags = WITH_BAR},
        {"total_samples", COLUMN_COUNT, "With the function anywhere in the stack", FOLD_SUM},
        {"total_pct", COLUMN_PERCENT, "Their share of all samples", FOLD_SHARE, "total", "self"},
        NAMES(0),
        {0}},
    TABLE_GROUPED | TABLE_RANKED,
    "-self,-total"};

const struct report function_reports[] = {
    {"functions", "Sampled functions, flat or as a call tree", declare_functions, run_functions,
     &flat_table, NULL, "flat bottom-up top-down",
     .help = "The trees come depth first, and add the columns id, parent and depth. --name keeps "
             "the samples that have such a function in their stack.",
     .tabs = (const struct tab[]){{30, "flame", "Flame graph", "functions:top-down"},
                                  {40, "functions", "Functions", "functions"},
                                  {0}}},
    {0},
};
