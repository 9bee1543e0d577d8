/* The iterations that the ruler marks, as finely as one view of the timeline needs them. */
#include "server/requests.h"

#include "reports/parse.h"

enum { MOST_SLICES = 10000 };

/** The `iterations` report of one file. It is kept, as every move of the view asks for it. */
struct marked_loop {
    char *question;
    struct result *result; /* this and the rest are NULL if there is no loop */
    const struct viewer_file *file;
    const struct table *rows;
    GArray *notable; /* of size_t: the rows of warm-up and outliers */
    size_t start_column, duration_column;
};

void marked_loop_destroy(struct marked_loop *loop)
{
    if (!loop)
        return;
    g_free(loop->question);
    result_destroy(loop->result);
    g_clear_pointer(&loop->notable, g_array_unref);
    g_free(loop);
}

static struct interval time_of(const struct marked_loop *loop, size_t row)
{
    int64_t start = table_cell(loop->rows, row, loop->start_column).integer;
    return (struct interval){start,
                             start + table_cell(loop->rows, row, loop->duration_column).integer};
}

/** Leaves `loop` alone if the file has none. */
static bool find_loop(const struct viewer *viewer, const struct viewer_file *file,
                      const struct selector *selector, struct marked_loop *loop, GError **error)
{
    owned(query) query = query_parse("iterations", NULL, NULL);
    local(request) asked = {selector, &query, 1};
    g_autoptr(GPtrArray) results =
        answer_file_at_once(viewer->job, file->source, &asked, NULL, error);
    if (!results)
        return false;
    owned(result) result = g_ptr_array_steal_index(results, 0);
    conclude_query(query, &result);
    if (result->failure)
        return fail(error, result->failure->code, "%s", result->failure->message);
    const struct table *rows = result_table(result, "iterations");
    if (!rows->row_count)
        return true;
    *loop = (struct marked_loop){loop->question,
                                 g_steal_pointer(&result),
                                 file,
                                 rows,
                                 g_array_new(FALSE, FALSE, sizeof(size_t)),
                                 table_column(rows, "start_ns"),
                                 table_column(rows, "duration_ns")};
    size_t outlier = table_column(rows, "is_outlier"), warm_up = table_column(rows, "is_warm_up");
    for (size_t row = 0; row < rows->row_count; row++)
        if (table_cell(rows, row, outlier).integer || table_cell(rows, row, warm_up).integer)
            g_array_append_val(loop->notable, row);
    return true;
}

/** That of "file", or else of the first file that has one. The caller holds `loop_lock`. */
static const struct marked_loop *asked_loop(struct viewer *viewer, const json_t *request,
                                            GError **error)
{
    const struct viewer_file *first = viewer->files, *end = first + viewer->file_count;
    if (json_object_get(request, "file")) {
        if (!(first = field_file(viewer, request, error)))
            return NULL;
        end = first + 1;
    }
    owned(selector) selector = field_selector(request, "selection", error);
    if (!selector)
        return NULL;
    if (selector_has_window(selector)) {
        error_set(error, ERROR_USAGE, "'selection' may have no window; give that as 'within'");
        return NULL;
    }
    GString *text = g_string_new(NULL);
    g_string_printf(text, "%td %td", first - viewer->files, end - first);
    for (size_t i = 0; i < selector->words->len; i++)
        g_string_append_printf(text, "\n%s", (const char *)selector->words->pdata[i]);
    owned(marked_loop) loop = g_new0(struct marked_loop, 1);
    loop->question = g_string_free(text, FALSE);
    if (viewer->loop && g_str_equal(viewer->loop->question, loop->question))
        return viewer->loop;
    g_autoptr(GError) cause = NULL;
    for (const struct viewer_file *file = first; file < end && !loop->result; file++)
        find_loop(viewer, file, selector, loop, cause ? NULL : &cause);
    if (cause && !loop->result) {
        g_propagate_error(error, g_steal_pointer(&cause));
        return NULL;
    }
    marked_loop_destroy(viewer->loop);
    return viewer->loop = g_steal_pointer(&loop);
}

/** The first row whose start, or else whose end, lies after `time`. */
static size_t first_after(const struct marked_loop *loop, int64_t time, bool by_start)
{
    size_t low = 0, high = loop->rows->row_count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        struct interval own = time_of(loop, middle);
        if ((by_start ? own.start : own.end) > time)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

/** Joins 5, 10, 50, ... rows from a multiple of that, so that each round number starts a mark. */
static size_t end_of_mark(const struct marked_loop *loop, size_t first, size_t end, double slice_ns)
{
    size_t count = 1;
    for (size_t more = 5, factor = 2; first + count < end && first % more == 0;
         more *= factor, factor = 10 / factor) {
        int64_t until = time_of(loop, MIN(first + more, end) - 1).end;
        if ((double)(until - time_of(loop, first).start) > slice_ns)
            break;
        count = more;
    }
    return MIN(first + count, end);
}

/** `*next` runs through the notable rows, of which the longest speaks for the mark. */
static json_t *mark_json(const struct marked_loop *loop, size_t first, size_t end, size_t *next)
{
    json_t *mark =
        json_pack("{s:I, s:I, s:o, s:o}", "first", (json_int_t)first, "count",
                  (json_int_t)(end - first), "start", exact_json(time_of(loop, first).start), "end",
                  exact_json(time_of(loop, end - 1).end));
    const size_t *notable = (const size_t *)loop->notable->data;
    size_t longest = end, warm_up_column = table_column(loop->rows, "is_warm_up");
    json_int_t warm_up = 0, outliers = 0;
    for (; *next < loop->notable->len && notable[*next] < end; ++*next) {
        size_t row = notable[*next];
        if (row < first)
            continue;
        ++*(table_cell(loop->rows, row, warm_up_column).integer ? &warm_up : &outliers);
        if (longest == end ||
            interval_length(time_of(loop, row)) > interval_length(time_of(loop, longest)))
            longest = row;
    }
    if (longest == end)
        return mark;
    struct cell reason = table_get(loop->rows, longest, "reason");
    json_object_set_new(mark, "notable",
                        json_pack("{s:I, s:I, s:I, s:o, s:o}", "warmUp", warm_up, "outliers",
                                  outliers, "index", (json_int_t)longest, "duration",
                                  exact_json(interval_length(time_of(loop, longest))), "reason",
                                  text_json(reason.type == CELL_TEXT ? reason.text : "")));
    return mark;
}

static json_t *marks_json(const struct marked_loop *loop, struct interval time, int64_t slices)
{
    json_t *marks = json_array();
    double slice_ns = ((double)time.end - (double)time.start) / (double)slices;
    size_t end = first_after(loop, time.end - 1, true), next = 0;
    for (size_t first = first_after(loop, time.start, false), after; first < end; first = after) {
        after = end_of_mark(loop, first, end, slice_ns);
        json_array_append_new(marks, mark_json(loop, first, after, &next));
    }
    return marks;
}

static json_t *loop_json(const struct viewer *viewer, const struct marked_loop *loop)
{
    const struct table *period = result_table(loop->result, "period");
    return json_pack("{s:I, s:I, s:o, s:o, s:o, s:o}", "file",
                     (json_int_t)(loop->file - viewer->files), "count",
                     (json_int_t)loop->rows->row_count, "median", id_json(period, 0, "median_ns"),
                     "pid", id_json(period, 0, "pid"), "gpu", id_json(period, 0, "gpu"), "text",
                     text_json(table_get(period, 0, "text").text));
}

/** From "start" to "end", or else the window of the flags in "within", which `answer` then gets. */
static bool read_time(const struct viewer *viewer, const struct marked_loop *loop,
                      const json_t *request, json_t *answer, struct interval *time, GError **error)
{
    if (!json_object_get(request, "within"))
        return field_integer(request, "start", -INT64_MAX, INT64_MAX - 1, &time->start, error) &&
               field_integer(request, "end", time->start + 1, INT64_MAX, &time->end, error);
    owned(selector) selector = field_selector(request, "within", error);
    local(request) chosen = {selector};
    g_autoptr(GPtrArray) no_results =
        selector ? answer_file_at_once(viewer->job, loop->file->source, &chosen, NULL, error)
                 : NULL;
    if (!no_results)
        return false;
    *time = chosen.windows.count ? intervals_hull(&chosen.windows) : loop->file->lod->capture;
    json_object_set_new(answer, "windows", windows_json(&chosen.windows));
    return true;
}

static bool add_marks(struct viewer *viewer, const json_t *request, json_t *answer, GError **error)
{
    int64_t slices;
    struct interval time;
    if (!field_integer(request, "slices", 1, MOST_SLICES, &slices, error))
        return false;
    const struct marked_loop *loop = asked_loop(viewer, request, error);
    if (!loop || !loop->result)
        return loop;
    if (!read_time(viewer, loop, request, answer, &time, error))
        return false;
    json_object_set_new(answer, "loop", loop_json(viewer, loop));
    json_object_set_new(answer, "marks", marks_json(loop, time, slices));
    return true;
}

bool answer_iterations(struct viewer *viewer, json_t *request, struct reply *reply, GError **error)
{
    json_auto_t *answer = json_pack("{s:n, s:[], s:[]}", "loop", "marks", "windows");
    pthread_mutex_lock(&viewer->loop_lock);
    bool ok = add_marks(viewer, request, answer, error);
    pthread_mutex_unlock(&viewer->loop_lock);
    reply->json = ok ? json_incref(answer) : NULL;
    return ok;
}
