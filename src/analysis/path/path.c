#include "analysis/path/path.h"

#include <string.h>

/** Walks back from the end, always to the later of the two steps that were waited for. */
static void walk_back(struct path *path)
{
    const struct graph *graph = path->graph;
    int64_t guessed_until = INT64_MAX;
    for (uint32_t at = graph->end;;) {
        const struct step *step = &graph->steps[at];
        path->has_step[at] = true;
        if (step->sort != STEP_JOIN)
            g_array_append_val(path->steps, at);
        if (step->sort == STEP_ORIGIN)
            break;
        int64_t before = graph->steps[step->before].time, other = graph->steps[step->other].time;
        bool takes_other = other > before;
        /* A guess matters back to the step that is known to come before, unless it only leads
         * back from an earlier guess. */
        if (takes_other && step->is_confirmed) {
            intervals_add(&path->inferred, (struct interval){other, step->time});
        } else if (takes_other && step->is_inferred &&
                   !(other <= guessed_until && guessed_until <= step->time)) {
            intervals_add(&path->inferred, (struct interval){before, other});
            guessed_until = before;
        }
        at = takes_other ? step->other : step->before;
    }
    intervals_finish(&path->inferred);
    uint32_t *steps = (uint32_t *)path->steps->data;
    for (size_t first = 0, last = path->steps->len - 1; first < last; first++, last--) {
        uint32_t step = steps[first];
        steps[first] = steps[last];
        steps[last] = step;
    }
}

/**
 * From the first GPU work to the last, but for stray work at either end: what makes up under a
 * twentieth of the GPU time, and is parted from the rest by a tenth of the window.
 */
static struct interval find_steady_part(const struct graph *graph)
{
    enum { SLICES = 1000 };
    struct interval hull = intervals_hull(&graph->window), bounds[SLICES] = {0};
    double work[SLICES] = {0}, all = 0, scale = SLICES / ((double)interval_length(hull) + 1);
    for (const struct step *step = graph->steps; step < graph->steps + graph->count; step++) {
        if (step->sort < STEP_WORK || step->row == NO_ROW)
            continue;
        struct interval time = {MAX(step_work_start(graph, step), hull.start), step->time};
        size_t slice = MIN((size_t)((double)(time.start - hull.start) * scale), SLICES - 1);
        bounds[slice] = work[slice] > 0 ? interval_widen(bounds[slice], time) : time;
        work[slice] += (double)interval_length(time) + 1;
        all += (double)interval_length(time) + 1;
    }
    struct interval steady = hull;
    double done = 0;
    int64_t reached = INT64_MIN;
    for (size_t slice = 0; slice < SLICES; slice++) {
        if (!(work[slice] > 0))
            continue;
        bool is_apart =
            reached == INT64_MIN || bounds[slice].start - reached > interval_length(hull) / 10;
        if (is_apart && done > all * 0.95)
            break;
        if (is_apart && done < all * 0.05)
            steady.start = bounds[slice].start;
        done += work[slice];
        steady.end = reached = MAX(reached, bounds[slice].end);
    }
    return steady;
}

/** A window in the middle of a capture has neither start-up nor shut-down. */
static void set_phases(struct path *path)
{
    const struct graph *graph = path->graph;
    struct interval steady = find_steady_part(graph);
    path->steady = intervals_hull(&graph->window);
    bool has_start = true, has_end = true;
    for (const struct graph_file *file = graph->files; file < graph->files + graph->file_count;
         file++) {
        struct interval extent = trace_extent(file->selection->trace);
        has_start &= file->hull.start - file->offset <= extent.start;
        has_end &= file->hull.end - file->offset >= extent.end;
    }
    if (has_start && has_end)
        path->steady = steady;
}

void path_split(const struct path *path, const struct piece *piece, piece_visitor *visit,
                void *context)
{
    const struct intervals *window = &path->graph->window;
    if (G_LIKELY(window->count == 1 && piece->time.start >= path->steady.start &&
                 piece->time.start >= window->items->start && piece->time.end <= path->steady.end &&
                 piece->time.end <= window->items->end && piece->time.start < piece->time.end))
        return visit(context, piece);
    struct piece part = *piece;
    for (size_t i = window->count > 1 ? intervals_after(window, piece->time.start) : 0;
         i < window->count && window->items[i].start < piece->time.end; i++) {
        struct interval rest = interval_clip(piece->time, window->items[i]);
        while (rest.start < rest.end) {
            enum phase phase = path_phase(path, rest.start);
            part.time =
                (struct interval){rest.start, phase == START_UP ? MIN(rest.end, path->steady.start)
                                              : phase == STEADY ? MIN(rest.end, path->steady.end)
                                                                : rest.end};
            visit(context, &part);
            rest.start = part.time.end;
        }
    }
}

struct path_walk {
    const struct path *path;
    piece_visitor *visit;
    void *context;
};

static void split_piece(void *context, const struct piece *piece)
{
    const struct path_walk *walk = context;
    path_split(walk->path, piece, walk->visit, walk->context);
}

/** When the path is on a thread, or in a long launch. Only then do the threads' spans matter. */
static struct intervals thread_time(const struct path *path)
{
    const struct graph *graph = path->graph;
    struct intervals time = {0};
    int64_t now = INT64_MIN;
    for (size_t i = 0; i < path->steps->len; i++) {
        const struct step *step = &graph->steps[g_array_index(path->steps, uint32_t, i)];
        if (step->sort == STEP_THREAD)
            intervals_add(&time, (struct interval){now, step->time});
        else if (step->sort >= STEP_WORK && is_long_launch(step->time - now) &&
                 is_long_launch(step_work_start(graph, step) - now))
            intervals_add(&time, (struct interval){now, step_work_start(graph, step)});
        now = MAX(now, step->time);
    }
    return time;
}

void path_visit(const struct path *path, piece_visitor *visit, void *context)
{
    const struct graph *graph = path->graph;
    local(intervals) near = thread_time(path);
    owned(labeller) labeller = labeller_create(graph, path->names, &near);
    struct path_walk walk = {path, visit, context};
    const struct step *origin = &graph->steps[g_array_index(path->steps, uint32_t, 0)];
    int64_t now = origin->time;
    split_piece(&walk, &(struct piece){origin,
                                       {intervals_hull(&graph->window).start, now},
                                       {CAUSE_UNKNOWN, FROM_NOTHING,
                                        strings_add(path->names,
                                                    "(before the capture of the last rank began)")},
                                       NO_ROW});
    for (size_t i = 1; i < path->steps->len; i++) {
        const struct step *step = &graph->steps[g_array_index(path->steps, uint32_t, i)];
        label_step(labeller, step, (struct interval){now, step->time}, split_piece, &walk);
        now = MAX(now, step->time);
    }
}

struct path_tally {
    struct path *path;
    struct keys items; /* (cause, name, phase) to a struct path_item */
    int64_t *by_lane;
    GArray *recent; /* by name: 1 + the number of its latest item */
};

static void tally_piece(void *context, const struct piece *piece)
{
    struct path_tally *tally = context;
    struct activity activity = piece->activity;
    enum phase phase = path_phase(tally->path, piece->time.start);
    if (activity.name >= tally->recent->len)
        g_array_set_size(tally->recent, 2 * activity.name);
    uint32_t *recent = &g_array_index(tally->recent, uint32_t, activity.name);
    struct path_item *item = *recent ? keys_value(&tally->items, *recent - 1) : NULL;
    if (!item || item->activity.cause != activity.cause || item->phase != phase) {
        *recent = 1 + keys_add(&tally->items, KEY(activity.cause, activity.name, phase));
        item = keys_value(&tally->items, *recent - 1);
        item->activity = activity;
        item->phase = phase;
    }
    int64_t length = interval_length(piece->time);
    item->time += length;
    if (length > interval_length(item->longest))
        item->longest = piece->time;
    tally->path->time[phase][activity.cause] += length;
    if (piece->step->sort != STEP_ORIGIN)
        tally->by_lane[piece->step->lane] += length;
    if (piece->step->sort == STEP_THREAD)
        intervals_add(&tally->path->on_threads, piece->time);
    tally->path->in_work += activity.source == FROM_WORK ? length : 0;
}

static int compare_items(const void *first, const void *second, void *path)
{
    const struct path_item *a = first, *b = second;
    return compare_integers(b->time, a->time)
               ?: compare_integers(a->activity.cause, b->activity.cause)
               ?: compare_integers(a->phase, b->phase)
               ?: strcmp(path_name(path, a->activity), path_name(path, b->activity));
}

void need_path(struct needs *needs)
{
    need_graph(needs);
    need_labels(needs);
}

struct path *path_create(struct graph *graph)
{
    struct path *path = g_new(struct path, 1);
    *path = (struct path){graph,
                          strings_create(),
                          g_array_new(FALSE, FALSE, sizeof(uint32_t)),
                          .items = g_array_new(FALSE, FALSE, sizeof(struct path_item)),
                          .processes = {2, sizeof(int64_t)},
                          .has_step = g_new0(uint8_t, graph->count)};
    walk_back(path);
    set_phases(path);
    g_autoptr(GArray) recent = g_array_new(FALSE, TRUE, sizeof(uint32_t));
    g_autofree int64_t *by_lane = g_new0(int64_t, graph->lanes->len + 1);
    struct path_tally tally = {path, {3, sizeof(struct path_item)}, by_lane, recent};
    path_visit(path, tally_piece, &tally);
    for (uint32_t i = 0; i < graph->lanes->len; i++)
        if (by_lane[i])
            *(int64_t *)keys_at(&path->processes, KEY(graph_lane(graph, i)->file,
                                                      graph_lane(graph, i)->pid)) += by_lane[i];
    g_array_append_vals(path->items, tally.items.values, tally.items.count);
    keys_deinit(&tally.items);
    g_array_sort_with_data(path->items, compare_items, path);
    intervals_index(&path->on_threads);
    return path;
}

void path_destroy(struct path *path)
{
    if (!path)
        return;
    graph_destroy(path->graph);
    strings_destroy(path->names);
    g_array_unref(path->steps);
    g_array_unref(path->items);
    intervals_deinit(&path->inferred);
    intervals_deinit(&path->on_threads);
    keys_deinit(&path->processes);
    g_free(path->has_step);
    g_free(path);
}

struct path *path_of(struct selection *selection)
{
    struct path *path = derived_find(&selection->derived, "path");
    if (!path)
        derived_keep(&selection->derived, "path", path = path_create(graph_create(&selection, 1)),
                     (GDestroyNotify)path_destroy);
    return path;
}

int64_t path_time(const struct path *path, enum cause cause)
{
    return path->time[START_UP][cause] + path->time[STEADY][cause] + path->time[SHUT_DOWN][cause];
}

int64_t path_work_beside_threads(const struct path *path)
{
    const struct graph *graph = path->graph;
    g_autofree int64_t *work = g_new0(int64_t, graph->lanes->len + 1);
    int64_t most = 0;
    size_t near = 0;
    for (const struct step *step = graph->steps; step < graph->steps + graph->count; step++) {
        if (step->sort < STEP_WORK)
            continue;
        struct interval time = {MAX(step_work_start(graph, step), step_own_time(graph, step).start),
                                step->time};
        work[step->lane] += intervals_covered_near(&path->on_threads, time, &near);
        most = MAX(most, work[step->lane]);
    }
    return most;
}
