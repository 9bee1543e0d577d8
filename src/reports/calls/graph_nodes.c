/* The calls that created the nodes of CUDA graphs. */
#include "reports/report.h"

#include "analysis/ranges/nesting.h"
#include "reports/calls/columns.h"

struct graph_node {
    uint32_t row; /* 1 + its earliest event */
    bool is_clone;
};

static void declare_graph_nodes(struct needs *needs, const struct query *query G_GNUC_UNUSED)
{
    need_records(needs, RECORDS_GRAPH_NODES);
    need_spans(needs, BIT(KIND_API), BIT(ATTR_CORRELATION));
    needs->aspects |= ASPECT_WINDOW | ASPECT_PID | ASPECT_TID | ASPECT_NAME;
}

static bool run_graph_nodes(struct run *run, GError **error)
{
    const struct records *events = trace_records(run->trace, RECORDS_GRAPH_NODES);
    int64_t *const *field = events->field;
    local(keys) nodes = {2, sizeof(struct graph_node)};
    for (uint32_t row = 0; row < events->count; row++) {
        struct graph_node *node =
            field[NODE_ID][row] == NO_VALUE
                ? NULL
                : keys_at(&nodes, KEY(field[NODE_PID][row], field[NODE_ID][row]));
        if (node && (!node->row || field[NODE_TIME][row] < field[NODE_TIME][node->row - 1]))
            node->row = row + 1;
        if (node)
            node->is_clone |= field[NODE_ORIGINAL][row] != NO_VALUE;
    }
    if (!nodes.count)
        return run_lacks(run, TOPIC_GRAPH_NODES, "CUDA graph nodes", error);

    const struct spans *calls = trace_spans(run->trace, KIND_API);
    struct nesting *nesting = nesting_of(run->trace, KIND_API, ANY_STYLE);
    struct table *table = run_table(run);
    for (uint32_t i = 0; i < nodes.count; i++) {
        const struct graph_node *node = keys_value(&nodes, i);
        int64_t time = field[NODE_TIME][node->row - 1], pid = field[NODE_PID][node->row - 1],
                tid = field[NODE_TID][node->row - 1];
        uint32_t position = nesting_innermost(nesting, pid, tid, (struct interval){time, time + 1});
        uint32_t call = position == NO_ROW ? NO_ROW : nesting->row[position];
        if (node->is_clone || !selection_has_moment(run->selection, time) ||
            !selection_has_thread(run->selection, pid, tid) ||
            !selection_has_name(run->selection,
                                call == NO_ROW ? "" : trace_text(run->trace, calls->name[call])))
            continue;
        struct cell cells[8] = {integer_cell(keys_key(&nodes, i)[1]), integer_cell(time),
                                integer_cell(pid), integer_cell(tid)};
        if (call != NO_ROW) {
            cells[4] = integer_cell(calls->start[call]);
            cells[5] = integer_cell(calls->end[call]);
            cells[6] = integer_cell(calls->attribute[ATTR_CORRELATION][call]);
            cells[7] = string_cell(run, calls->name[call]);
        }
        table_add(table, cells);
    }
    return true;
}

static const struct table_spec node_table = {
    NULL,
    "The calls that created CUDA graph nodes",
    "Nodes that are clones of others are left out.",
    (const struct column[]){{"node", COLUMN_ID},
                            {"created_ns", COLUMN_TIME},
                            THREAD,
                            {"start_ns", COLUMN_TIME, "Of the call"},
                            {"end_ns", COLUMN_TIME},
                            {"correlation_id", COLUMN_ID},
                            {"name", COLUMN_TEXT, "Empty if the call is not in the file"},
                            {0}},
    0,
    "pid,node"};

const struct report graph_node_reports[] = {
    {"graph_nodes", "The call that created each original CUDA graph node", declare_graph_nodes,
     run_graph_nodes, &node_table},
    {0},
};
