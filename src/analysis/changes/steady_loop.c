#include "analysis/changes/steady_loop.h"

#include "analysis/iterations/pace.h"

#include <string.h>

#define SAME_WORK 0.1 /* how much the numbers of operations in two iterations may differ */

static double operations_in_one(struct trace *trace, const struct loop *loop)
{
    struct interval time =
        time_of_iterations((struct iteration_run){loop->iterations, loop->count - 1});
    size_t count = 0;
    for (size_t kind = 0; kind < GPU_KINDS; kind++) {
        const struct spans *work = trace_spans(trace, kind);
        for (size_t row = 0; row < work->count; row++)
            count += work->start[row] >= time.start && work->start[row] < time.end;
    }
    return (double)count / (double)(loop->count - 1);
}

/** A kernel that marked a step may now run twice in one, but a range means what it says. */
static bool means_the_same(struct trace *trace, const struct loop *hinted, const struct loop *own,
                           struct loop_hint hint)
{
    return hinted->count > 1 &&
           (hinted->range || (own && is_same_level((double)own->count, (double)hinted->count)) ||
            fabs(operations_in_one(trace, hinted) - hint.operations) <=
                SAME_WORK * hint.operations);
}

/** --iteration has chosen them already, and only the loop's last has no end to be timed by. */
static void take_chosen(struct steady_loop *found, const struct selector *selector)
{
    size_t first = selector->first_iteration,
           end = MIN((size_t)selector->last_iteration, found->loop->count - 1) + 1;
    found->held = end - first;
    found->steady = (struct iteration_run){found->loop->iterations + first,
                                           MIN(end, found->loop->count - 1) - first};
}

static void take_steady(struct steady_loop *found)
{
    local(pace) pace = pace_init(found->loop);
    found->held = found->loop->count;
    found->steady =
        (struct iteration_run){found->loop->iterations + pace.warm_up, pace.end - pace.warm_up};
}

bool steady_loop_init(struct steady_loop *found, struct selection *selection, struct loop_hint hint,
                      GError **error)
{
    const struct selector *selector = selection->selector;
    *found = (struct steady_loop){0};
    if (selection->trace->profile)
        return true;
    const struct loop *loop = loop_of(selection, selector->marker ? error : NULL);
    if (!loop && selector->marker)
        return false;
    if (hint.marker && !selector->marker && !selector->has_iterations &&
        !(loop && strcmp(loop->marker, hint.marker) == 0))
        found->hinted = loop_create(selection, hint.marker, NULL);
    if (found->hinted && means_the_same(selection->trace, found->hinted, loop, hint))
        loop = found->hinted;
    if (!loop || loop->count < 2)
        return true;
    found->loop = loop;
    found->operations = operations_in_one(selection->trace, loop);
    if (selector->has_iterations)
        take_chosen(found, selector);
    else
        take_steady(found);
    if (!found->steady.count)
        found->loop = NULL;
    return true;
}

void steady_loop_deinit(struct steady_loop *found)
{
    loop_destroy(found->hinted);
}
