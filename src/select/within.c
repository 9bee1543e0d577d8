#include "select/within.h"

struct selection *selection_part(struct selection *wider, struct interval time)
{
    local(intervals) allowed = {0};
    intervals_add(&allowed, time);
    struct selection *selection = g_new(struct selection, 1);
    *selection = (struct selection){
        wider->trace, wider->selector, true,
        intervals_intersection(selection_window(wider), &allowed),
        .launch_sites = wider->launch_sites ? g_array_ref(wider->launch_sites) : NULL};
    intervals_index(&selection->window);
    return selection;
}

struct selection *selection_within(struct selection *wider, struct interval time)
{
    struct selection *selection = selection_part(wider, time);
    derived_keep(&selection->derived, "wider", wider, (GDestroyNotify)selection_destroy);
    return selection;
}

struct selection *selection_around(struct selection *selection)
{
    return derived_find(&selection->derived, "wider") ?: selection;
}
