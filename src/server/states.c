/*
 * What each GPU was doing over time, for the map of the ranks and for the Busy graphs. The answer
 * is binary: for each line, and in it each bucket, a byte for each state with its share, of 255.
 */
#include "server/requests.h"

#include "analysis/gpu/busy.h"
#include "analysis/health/health.h"
#include "engine/resident.h"
#include "reports/parse.h"

enum { MAX_STATE_CELLS = 4 * 1024 * 1024 };

/** As in web/states.js. A moment has the first that applies, and is idle if none does. */
enum gpu_state {
    STATE_COMPUTING,
    STATE_COPYING,
    STATE_WAITING, /* in a communication kernel, for another rank */
    STATE_COMMUNICATING,
    STATE_WAITING_ON_HOST, /* in an MPI call */
    STATE_UNKNOWN,
    STATE_AWAITED, /* another rank waits for this one; it overlaps the others but the waiting */
    GPU_STATES,
};

/** A GPU of a file, or a file without GPU work. */
struct state_line {
    struct intervals time[GPU_STATES];
};

void gpu_states_deinit(struct keys *lines)
{
    for (uint32_t i = 0; i < lines->count; i++)
        for (size_t state = 0; state < GPU_STATES; state++)
            intervals_deinit(&((struct state_line *)keys_value(lines, i))->time[state]);
    keys_deinit(lines);
}

/** The caller holds the trace's lock. */
static bool add_lines(const struct viewer_file *file, struct keys *lines, GError **error)
{
    owned(selector) everything = selector_create();
    struct needs needs = {everything};
    need_health(&needs);
    need_selected(&needs, GPU_KIND_BITS, SELECT_TIME, 0);
    owned(selection) selection = resident_select(file->source, needs, error);
    if (!selection)
        return false;
    const GArray *uses = gpu_uses(selection, SELECT_TIME, false);
    for (size_t i = 0; i < uses->len; i++) {
        const struct gpu_use *use = &g_array_index(uses, struct gpu_use, i);
        struct state_line *line = keys_at(lines, KEY(file->source->rank, use->gpu));
        intervals_include(&line->time[STATE_COMPUTING], &use->compute);
        intervals_include(&line->time[STATE_COPYING], &use->copies);
        intervals_include(&line->time[STATE_COMMUNICATING], &use->communication);
        line->time[STATE_UNKNOWN] = unknown_time(selection, NO_VALUE, use->gpu);
    }
    if (!uses->len) {
        struct state_line *line = keys_at(lines, KEY(file->source->rank, NO_VALUE));
        intervals_add(&line->time[STATE_UNKNOWN], file->lod->capture);
    }
    return true;
}

static int64_t number_at(const struct table *table, size_t row, size_t column)
{
    struct cell cell = table_cell(table, row, column);
    return cell.type == CELL_INTEGER ? cell.integer : NO_VALUE;
}

/** Leaves all waiting under STATE_WAITING_ON_HOST. A wait of no single GPU has no line. */
static void add_waits(const struct table *waits, struct keys *lines)
{
    enum { RANK, GPU, STATE, START, END };
    for (size_t row = 0; waits && row < waits->row_count; row++) {
        struct state_line *line =
            keys_lookup(lines, KEY(number_at(waits, row, RANK), number_at(waits, row, GPU)));
        bool is_awaited = g_str_equal(table_cell(waits, row, STATE).text, "awaited");
        if (line)
            intervals_add(
                &line->time[is_awaited ? STATE_AWAITED : STATE_WAITING_ON_HOST],
                (struct interval){number_at(waits, row, START), number_at(waits, row, END)});
    }
}

static void subtract(struct intervals *set, const struct intervals *other)
{
    struct intervals rest = intervals_difference(set, other);
    intervals_deinit(set);
    *set = rest;
}

static void settle_line(struct state_line *line)
{
    struct intervals *time = line->time;
    intervals_finish(&time[STATE_WAITING_ON_HOST]);
    intervals_finish(&time[STATE_AWAITED]);
    time[STATE_WAITING] =
        intervals_intersection(&time[STATE_WAITING_ON_HOST], &time[STATE_COMMUNICATING]);
    for (size_t state = 1; state < STATE_AWAITED; state++)
        for (size_t earlier = 0; earlier < state && time[state].count; earlier++)
            subtract(&time[state], &time[earlier]);
    /* A rank that is itself held up passes a delay on, and is not its cause. */
    subtract(&time[STATE_AWAITED], &time[STATE_WAITING]);
    subtract(&time[STATE_AWAITED], &time[STATE_WAITING_ON_HOST]);
    for (size_t state = 0; state < GPU_STATES; state++)
        intervals_index(&time[state]);
}

static bool find_states(struct viewer *viewer, struct keys *lines, GError **error)
{
    for (const struct viewer_file *file = viewer->files; file < viewer->files + viewer->file_count;
         file++) {
        pthread_mutex_lock(&file->trace->lock);
        bool ok = add_lines(file, lines, error);
        pthread_mutex_unlock(&file->trace->lock);
        if (!ok)
            return false;
    }
    owned(selector) everything = selector_create();
    owned(query) query = query_parse("waits", NULL, NULL);
    owned(result) result = engine_answer(viewer->job, everything, query, error);
    if (!result)
        return false;
    add_waits(result_table(result, "waits"), lines);
    for (uint32_t i = 0; i < lines->count; i++)
        settle_line(keys_value(lines, i));
    return true;
}

/** They never change once they are there. */
static bool have_states(struct viewer *viewer, GError **error)
{
    pthread_mutex_lock(&viewer->states_lock);
    bool ok = viewer->states.count;
    if (!ok) {
        viewer->states = (struct keys){2, sizeof(struct state_line)};
        if (!(ok = find_states(viewer, &viewer->states, error))) {
            gpu_states_deinit(&viewer->states);
            viewer->states = (struct keys){0};
        }
    }
    pthread_mutex_unlock(&viewer->states_lock);
    return ok;
}

static void fill_line(const struct state_line *line, struct lod_grid grid, uint8_t *shares)
{
    for (size_t state = 0; state < GPU_STATES; state++) {
        for (size_t bucket = 0, near = 0; bucket < grid.count; bucket++) {
            struct interval time = {lod_grid_edge(grid, bucket), lod_grid_edge(grid, bucket + 1)};
            double covered = (double)intervals_covered_near(&line->time[state], time, &near);
            shares[bucket * GPU_STATES + state] =
                (uint8_t)lround(UINT8_MAX * ldexp(covered, -(int)grid.shift));
        }
    }
}

bool answer_states(struct viewer *viewer, json_t *request, struct reply *reply, GError **error)
{
    static const struct state_line empty;
    struct lod_grid grid;
    const json_t *lines = json_object_get(request, "lines");
    if (!field_grid(request, &grid, error))
        return false;
    if (json_array_size(lines) * grid.count > MAX_STATE_CELLS)
        return fail(error, ERROR_USAGE, "the picture is over the limit of %d buckets in all lines",
                    MAX_STATE_CELLS);
    if (!have_states(viewer, error))
        return false;
    size_t line_size = grid.count * GPU_STATES;
    reply->bytes = g_byte_array_set_size(g_byte_array_new(), json_array_size(lines) * line_size);
    for (size_t i = 0; i < json_array_size(lines); i++) {
        const json_t *line = json_array_get(lines, i);
        const struct viewer_file *file = field_file(viewer, line, error);
        int64_t gpu = NO_VALUE;
        if (!file || (!json_is_null(json_object_get(line, "gpu")) &&
                      !field_integer(line, "gpu", -INT64_MAX, INT64_MAX, &gpu, error)))
            return false;
        fill_line(keys_lookup(&viewer->states, KEY(file->source->rank, gpu)) ?: &empty, grid,
                  reply->bytes->data + i * line_size);
    }
    return true;
}
