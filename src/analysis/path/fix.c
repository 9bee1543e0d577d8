#include "analysis/path/fix.h"

#include "analysis/path/gains.h"
#include "select/overhead.h"

struct fix fix_init(const struct path *path)
{
    return (struct fix){path,
                        graph_changes(path->graph),
                        {2, sizeof(struct intervals)},
                        {1, sizeof(struct intervals)},
                        g_array_new(FALSE, FALSE, sizeof(struct path_item))};
}

static void sets_deinit(struct keys *sets)
{
    for (uint32_t i = 0; i < sets->count; i++)
        intervals_deinit(keys_value(sets, i));
    keys_deinit(sets);
}

void fix_deinit(struct fix *fix)
{
    sets_deinit(&fix->threads);
    sets_deinit(&fix->gpus);
    g_array_unref(fix->items);
    g_free(fix->changes);
}

void fix_thread(struct fix *fix, int64_t pid, int64_t tid, struct interval time)
{
    intervals_add(keys_at(&fix->threads, KEY(pid, tid)), time);
}

void fix_idle(struct fix *fix, int64_t gpu, struct interval time)
{
    intervals_add(keys_at(&fix->gpus, &gpu), time);
}

void fix_work(struct fix *fix, struct work work, int64_t time)
{
    uint32_t step = fix->path->graph->files->step_of_work[work.kind][work.row];
    if (step != NO_STEP)
        fix->changes[step] -= time;
}

void fix_item(struct fix *fix, const struct path_item *item)
{
    g_array_append_vals(fix->items, item, 1);
}

bool path_has_work(const struct path *path, struct work work)
{
    uint32_t step = path->graph->files->step_of_work[work.kind][work.row];
    return step != NO_STEP && path->has_step[step];
}

/** Gives a GPU's idle time to its processes, and cuts all sets down to what can be removed. */
static void settle_sets(struct fix *fix)
{
    const struct graph *graph = fix->path->graph;
    local(keys) users = {2};
    for (uint32_t i = 0; i < graph->lanes->len; i++) {
        const struct lane *lane = graph_lane(graph, i);
        const struct intervals *idle = lane->is_stream ? keys_lookup(&fix->gpus, &lane->gpu) : NULL;
        uint32_t known = users.count;
        if (!idle || keys_add(&users, KEY(lane->pid, lane->gpu)) < known)
            continue;
        for (size_t piece = 0; piece < idle->count; piece++)
            fix_thread(fix, lane->pid, NO_VALUE, idle->items[piece]);
    }
    local(intervals) profiling = profiler_time(graph->files->selection->trace);
    local(intervals) removable = intervals_difference(&graph->window, &profiling);
    for (struct keys **sets = (struct keys *[]){&fix->threads, &fix->gpus, NULL}; *sets; sets++) {
        for (uint32_t i = 0; i < (*sets)->count; i++) {
            struct intervals *set = keys_value(*sets, i);
            intervals_finish(set);
            local(intervals) all = *set;
            *set = intervals_intersection(&all, &removable);
        }
    }
}

/** A set, and where a lane's last step was in it. */
struct set_cursor {
    const struct intervals *set;
    size_t position;
};

static void remove_sets(struct fix *fix)
{
    const struct graph *graph = fix->path->graph;
    settle_sets(fix);
    g_autofree struct set_cursor *cursors = g_new0(struct set_cursor, graph->lanes->len + 1);
    for (uint32_t i = 0; i < graph->lanes->len; i++) {
        const struct lane *lane = graph_lane(graph, i);
        cursors[i].set = lane->is_stream ? keys_lookup(&fix->gpus, &lane->gpu)
                                         : keys_lookup(&fix->threads, KEY(lane->pid, lane->tid))
                                               ?: keys_lookup(&fix->threads, KEY(lane->pid, NO_VALUE));
    }
    for (size_t i = 0; i < graph->count; i++) {
        const struct step *step = &graph->steps[i];
        if (step->sort < STEP_THREAD || !cursors[step->lane].set || step->is_doubtful)
            continue;
        struct interval own = step_own_time(graph, step);
        own.end = step->sort == STEP_THREAD ? own.end : step_work_start(graph, step);
        fix->changes[i] -=
            intervals_covered_near(cursors[step->lane].set, own, &cursors[step->lane].position);
    }
}

int64_t fix_gain(struct fix *fix)
{
    if (fix->threads.count || fix->gpus.count)
        remove_sets(fix);
    if (fix->items->len)
        remove_items(fix->path, (const struct path_item *)fix->items->data, fix->items->len,
                     fix->changes);
    return graph_replay(fix->path->graph, fix->changes);
}

struct keys find_next_launches(const struct graph *graph)
{
    struct keys launches = {1, sizeof(int64_t)};
    g_autofree const struct step **next = g_new0(const struct step *, graph->lanes->len + 1);
    for (size_t i = graph->count; i-- > 0;) {
        const struct step *step = &graph->steps[i];
        if (step->is_launch)
            next[step->lane] = step;
        else if (step->sort == STEP_THREAD && step->row != NO_ROW && next[step->lane])
            *(int64_t *)keys_at(&launches, KEY(step->row)) = next[step->lane]->time;
    }
    return launches;
}
