/* The critical path, piece by piece. */
#include "reports/why/verdict.h"

/** Neighbouring pieces that become one row. */
struct stretch_row {
    struct piece piece; /* the longest of them, with the time of all */
    int64_t longest;
    int64_t time[CAUSES];
};

struct path_lister {
    struct run *run;
    const struct path *path;
    struct table *table;
    int64_t shortest; /* a row takes further pieces until it lasts this long */
    struct stretch_row row;
    bool wants_more;
};

static void add_row(struct path_lister *lister)
{
    const struct graph *graph = lister->path->graph;
    const struct piece *piece = &lister->row.piece;
    if (!piece->step || !lister->wants_more)
        return;
    static const struct lane nowhere = {0, NO_VALUE, NO_VALUE, NO_VALUE, NO_VALUE, NO_VALUE};
    const struct lane *lane =
        piece->step->sort == STEP_ORIGIN ? &nowhere : graph_lane(graph, piece->step->lane);
    int64_t offset = graph->files[lane->file].offset;
    enum cause cause = leading_cause(lister->row.time);
    lister->table->rank = lister->run->files[lane->file].rank;
    lister->wants_more = TABLE_ADD(
        lister->table, integer_cell(piece->time.start - offset),
        integer_cell(piece->time.end - offset), integer_cell(interval_length(piece->time)),
        text_cell(cause_names[cause]), integer_cell(lane->pid), integer_cell(lane->tid),
        integer_cell(lane->gpu), integer_cell(lane->stream),
        integer_cell(intervals_covered(&lister->path->inferred, piece->time) >
                     interval_length(piece->time) / 2),
        text_cell(cause == piece->activity.cause ? path_name(lister->path, piece->activity)
                                                 : NULL));
}

static void list_piece(void *context, const struct piece *piece)
{
    struct path_lister *lister = context;
    struct stretch_row *row = &lister->row;
    struct activity last = row->piece.activity;
    int64_t length = interval_length(piece->time);
    bool goes_on = row->piece.step && row->piece.time.end == piece->time.start;
    bool is_same = goes_on && piece->step->sort == STEP_THREAD &&
                   row->piece.step->lane == piece->step->lane &&
                   last.cause == piece->activity.cause && last.name == piece->activity.name;
    if (!is_same && !(goes_on && interval_length(row->piece.time) < lister->shortest &&
                      length < lister->shortest)) {
        add_row(lister);
        *row = (struct stretch_row){*piece};
    }
    struct interval time = {row->piece.time.start, piece->time.end};
    if (length > row->longest) {
        row->piece = *piece;
        row->longest = length;
    }
    row->piece.time = time;
    row->time[piece->activity.cause] += length;
}

static void declare_path_trace(struct needs *needs, const struct query *query G_GNUC_UNUSED)
{
    need_path(needs);
}

static bool run_path_trace(struct run *run, GError **error)
{
    int64_t slices = 0;
    owned(path) created = NULL;
    const struct path *path = query_integer(run->query, "slices", 1, &slices, error)
                                  ? run_path(run, &created, error)
                                  : NULL;
    if (!path)
        return false;
    int64_t rank = run->result->rank;
    run->result->rank = run->files[0].rank;
    struct path_lister lister = {
        run, path, run_table(run),
        slices ? interval_length(intervals_hull(&path->graph->window)) / slices : 0,
        .wants_more = true};
    run->result->rank = rank;
    path_visit(path, list_piece, &lister);
    add_row(&lister);
    note_caveats(run, path);
    return true;
}

static const struct table_spec path_trace_table = {
    NULL, "The critical path", NULL,
    (const struct column[]){
        {"start_ns", COLUMN_TIME, "On the axis of its own file"},
        {"end_ns", COLUMN_TIME, .flags = MACHINES_ONLY},
        {"duration_ns", COLUMN_DURATION},
        {"cause", COLUMN_TEXT},
        {"pid", COLUMN_ID},
        {"tid", COLUMN_ID, "If it is on a thread"},
        {"gpu", COLUMN_ID, "If it is on a stream"},
        {"stream", COLUMN_ID},
        {"is_inferred", COLUMN_COUNT, "1 if it rests on a wait inferred from timing"},
        {"name", COLUMN_TEXT, .flags = KERNEL_NAME},
        {0}},
    TABLE_STREAMED};

const struct report path_trace_reports[] = {
    {"path_trace", "The critical path of `why`, piece by piece", declare_path_trace, run_path_trace,
     &path_trace_table, NULL, "slices=N",
     .help = "With slices=N, pieces shorter than an Nth of the window are joined. Such a row has "
             "the cause with the "
             "most time, and the place of its longest piece.",
     .sees_all_files = true},
    {0},
};
