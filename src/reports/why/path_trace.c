/* The critical path, piece by piece. */
#include "reports/why/verdict.h"

#include "base/units.h"

/** Neighbouring pieces that become one row. */
struct stretch_row {
    struct piece piece; /* the longest of them, with the time of all */
    int64_t longest;
    int64_t duration; /* less than the piece's length if the window has a gap there */
    int64_t parts;    /* how many rows it would be without slices= */
    int64_t time[CAUSES];
};

struct path_lister {
    struct run *run;
    const struct path *path;
    struct table *table;
    int64_t shortest; /* a row takes further pieces until it lasts this long */
    struct interval listed;
    struct stretch_row row;
    struct piece last;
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
    if (piece->time.end - offset <= lister->listed.start ||
        piece->time.start - offset >= lister->listed.end)
        return;
    const int64_t *time = lister->row.time;
    enum cause cause = leading_cause(time);
    lister->table->rank = lister->run->files[lane->file].rank;
    lister->wants_more = TABLE_ADD(
        lister->table, integer_cell(piece->time.start - offset),
        integer_cell(piece->time.end - offset), integer_cell(lister->row.duration),
        text_cell(cause_names[cause]), integer_cell(lane->pid), integer_cell(lane->tid),
        integer_cell(lane->gpu), integer_cell(lane->stream),
        integer_cell(intervals_covered(&lister->path->inferred, piece->time) >
                     interval_length(piece->time) / 2),
        text_cell(cause == piece->activity.cause ? path_name(lister->path, piece->activity) : NULL),
        integer_cell(lister->row.parts), integer_cell(time[CAUSE_KERNELS]),
        integer_cell(time[CAUSE_COPIES]), integer_cell(time[CAUSE_COMMUNICATION]),
        integer_cell(time[CAUSE_LAUNCHES]), integer_cell(time[CAUSE_CUDA_CALLS]),
        integer_cell(time[CAUSE_HOST]), integer_cell(time[CAUSE_PROFILER]),
        integer_cell(time[CAUSE_UNKNOWN]));
}

static void list_piece(void *context, const struct piece *piece)
{
    struct path_lister *lister = context;
    struct stretch_row *row = &lister->row;
    const struct piece *last = &lister->last;
    int64_t length = interval_length(piece->time);
    bool is_same = last->step && last->time.end == piece->time.start &&
                   (last->step == piece->step ||
                    (piece->step->sort == STEP_THREAD && last->step->lane == piece->step->lane)) &&
                   last->activity.cause == piece->activity.cause &&
                   last->activity.name == piece->activity.name;
    bool has_room = last->step && length < lister->shortest &&
                    interval_length((struct interval){row->piece.time.start, piece->time.start}) <
                        lister->shortest;
    if (!has_room && !(is_same && row->parts == 1)) {
        add_row(lister);
        *row = (struct stretch_row){*piece};
    }
    row->parts += !is_same || !row->parts;
    row->duration += length;
    lister->last = *piece;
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

static bool read_listed(const struct query *query, struct interval *listed, GError **error)
{
    const char *from = query_argument(query, "from"), *to = query_argument(query, "to");
    *listed = (struct interval){INT64_MIN, INT64_MAX};
    if ((from && !parse_time(from, &listed->start, error)) ||
        (to && !parse_time(to, &listed->end, error)))
        return false;
    return listed->start < listed->end ||
           fail(error, ERROR_USAGE, "path_trace: from= must be before to=");
}

static bool run_path_trace(struct run *run, GError **error)
{
    int64_t slices = 0;
    struct interval listed;
    if (!query_integer(run->query, "slices", 1, &slices, error) ||
        !read_listed(run->query, &listed, error))
        return false;
    owned(path) created = NULL;
    const struct path *path = run_path(run, &created, error);
    if (!path)
        return false;
    int64_t length = (int64_t)MIN((__int128_t)listed.end - listed.start,
                                  interval_length(intervals_hull(&path->graph->window)));
    int64_t rank = run->result->rank;
    run->result->rank = run->files[0].rank;
    struct path_lister lister = {
        run, path, run_table(run), slices ? length / slices : 0, listed, .wants_more = true};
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
        {"pieces", COLUMN_COUNT, "More than 1 if slices= has joined some", .flags = MACHINES_ONLY},
        {"kernels_ns", COLUMN_DURATION, "This and the rest split duration_ns by cause",
         .flags = MACHINES_ONLY},
        {"copies_ns", COLUMN_DURATION, .flags = MACHINES_ONLY},
        {"communication_ns", COLUMN_DURATION, .flags = MACHINES_ONLY},
        {"launches_ns", COLUMN_DURATION, .flags = MACHINES_ONLY},
        {"cuda_calls_ns", COLUMN_DURATION, .flags = MACHINES_ONLY},
        {"host_ns", COLUMN_DURATION, .flags = MACHINES_ONLY},
        {"profiler_ns", COLUMN_DURATION, .flags = MACHINES_ONLY},
        {"unknown_ns", COLUMN_DURATION, .flags = MACHINES_ONLY},
        {0}},
    TABLE_STREAMED};

const struct report path_trace_reports[] = {
    {"path_trace", "The critical path of `why`, piece by piece", declare_path_trace, run_path_trace,
     &path_trace_table, NULL, "slices=N from=TIME to=TIME",
     .help =
         "from= and to= list only the rows that touch that time; the path stays that of the "
         "window. With slices=N, pieces shorter than an Nth of the window, or of from= to to= if "
         "that is less, are joined. Such a row has the cause with the most time, and the place of "
         "its longest piece.",
     .sees_all_files = true},
    {0},
};
