#include "analysis/rules/searches.h"

static void add_to_sum(struct weighed_finding *weighed, const struct finding *next)
{
    struct finding *sum = &weighed->finding;
    if (next->duration > weighed->worst)
        sum->time = next->time;
    weighed->worst = MAX(weighed->worst, next->duration);
    sum->gpu = sum->gpu == next->gpu ? sum->gpu : NO_VALUE;
    sum->pid = sum->pid == next->pid ? sum->pid : NO_VALUE;
    sum->duration = add_saturating(sum->duration, next->duration);
    sum->detail = add_saturating(sum->detail, next->detail);
    sum->count += next->count;
}

uint32_t search_found(struct search *search, const struct finding *finding)
{
    uint32_t number = search->sums ? keys_add(&search->names, KEY(finding->name)) : search->count++;
    if (search->fix)
        return number;
    if (number == search->findings->len)
        g_array_append_vals(search->findings,
                            &(struct weighed_finding){*finding, finding->duration}, 1);
    else
        add_to_sum(&g_array_index(search->findings, struct weighed_finding, number), finding);
    return number;
}

static void may_gain(struct search *search, uint32_t finding, int64_t time)
{
    int64_t *most = &g_array_index(search->findings, struct weighed_finding, finding).most_gain;
    *most = add_saturating(*most, time);
}

void remove_thread_time(struct search *search, uint32_t finding, int64_t pid, int64_t tid,
                        struct interval time)
{
    if (!search->fix)
        may_gain(search, finding,
                 intervals_covered_near(&search->path->on_threads, time, &search->on_path));
    else if (finding == search->wanted)
        fix_thread(search->fix, pid, tid, time);
}

void remove_call(struct search *search, uint32_t finding, uint32_t row)
{
    const struct spans *calls = trace_kind(search->selection->trace, KIND_API);
    const struct track *thread = span_track(search->selection->trace, calls, row);
    remove_thread_time(search, finding, thread->pid, thread->tid, span_interval(calls, row));
}

void remove_idle_time(struct search *search, uint32_t finding, const struct finding *idle)
{
    const struct path *path = search->path;
    if (!search->fix)
        may_gain(search, finding,
                 MIN(idle->duration, intervals_length(&path->graph->window) - path->in_work));
    else if (finding == search->wanted)
        fix_idle(search->fix, idle->gpu, idle->time);
}

void remove_work(struct search *search, uint32_t finding, struct work work, int64_t time)
{
    if (!search->fix)
        may_gain(search, finding, path_has_work(search->path, work) ? time : 0);
    else if (finding == search->wanted)
        fix_work(search->fix, work, time);
}

void remove_item(struct search *search, uint32_t finding, const struct path_item *item)
{
    if (!search->fix)
        may_gain(search, finding, item->time);
    else if (finding == search->wanted)
        fix_item(search->fix, item);
}
