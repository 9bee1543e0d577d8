#include "select/launched.h"

#include "base/units.h"

/** The instances of the range on one thread, without those that lie inside another. */
struct thread_sites {
    GArray *start, *end;
};

struct sites {
    struct keys threads; /* by (pid, tid), or by pid alone */
};

static struct sites sites_init(const struct selection *selection, bool any_thread)
{
    struct sites all = {{any_thread ? 1 : 2, sizeof(struct thread_sites)}};
    const GArray *instances = selection->launch_sites;
    for (size_t i = 0; i < instances->len; i++) {
        const struct launch_site *site = &g_array_index(instances, struct launch_site, i);
        struct thread_sites *sites = keys_at(&all.threads, KEY(site->pid, site->tid));
        if (!sites->start) {
            sites->start = g_array_new(FALSE, FALSE, sizeof(int64_t));
            sites->end = g_array_new(FALSE, FALSE, sizeof(int64_t));
        } else if (site->time.end <= g_array_index(sites->end, int64_t, sites->end->len - 1)) {
            continue;
        }
        g_array_append_val(sites->start, site->time.start);
        g_array_append_val(sites->end, site->time.end);
    }
    return all;
}

static void sites_deinit(struct sites *all)
{
    for (uint32_t i = 0; i < all->threads.count; i++) {
        struct thread_sites *sites = keys_value(&all->threads, i);
        g_array_unref(sites->start);
        g_array_unref(sites->end);
    }
    keys_deinit(&all->threads);
}

static bool encloses(const struct sites *all, const struct work_origin *origin)
{
    const struct thread_sites *sites = keys_lookup(&all->threads, KEY(origin->pid, origin->tid));
    size_t begun = sites ? count_below((int64_t *)sites->start->data, sites->start->len,
                                       add_saturating(origin->time.start, 1))
                         : 0;
    return begun && g_array_index(sites->end, int64_t, begun - 1) >= origin->time.end;
}

/** The most direct link by which an instance owns the work, or LINKS. */
static enum link find_link(const struct sites *sites, const struct origins *origins,
                           struct work work)
{
    struct work_origin found[MAX_ORIGINS];
    enum link best = LINKS;
    for (size_t i = work_origins(origins, work, found); i-- > 0;)
        if (found[i].link < best && encloses(sites, &found[i]))
            best = found[i].link;
    return best;
}

uint8_t *choose_launched(struct selection *selection, size_t kind)
{
    const struct selector *selector = selection->selector;
    const struct origins *origins = origins_of(selection, false);
    const struct spans *work = trace_spans(selection->trace, kind);
    local(sites) sites = sites_init(selection, selector->any_thread);
    uint8_t *passes = g_new0(uint8_t, work->count);
    for (uint32_t row = 0; row < work->count; row++) {
        enum link link = find_link(&sites, origins, (struct work){kind, row});
        int64_t duration;
        if (!selector->projects_nvtx)
            passes[row] = link != LINKS;
        else if (origins->launches[kind][row] != NO_ROW)
            passes[row] = link == LINK_LAUNCH;
        else
            passes[row] = window_take(&selection->window, selector->edges, span_interval(work, row),
                                      &duration);
    }
    return passes;
}

/** Of the work in the window that passes the other flags. */
struct launched_time {
    struct indirect_time indirect;
    int64_t other_threads_ns; /* launched during an instance, but not for it */
};

static struct launched_time measure_launched(struct selection *selection, const struct sites *sites)
{
    struct trace *trace = selection->trace;
    const struct origins *origins = origins_of(selection, false);
    local(sites) processes = sites_init(selection, true);
    struct launched_time time = {0};
    for (uint32_t kind = 0; kind < GPU_KINDS; kind++) {
        const struct spans *work = trace_spans(trace, kind);
        size_t count = selection_lists_kind(selection, kind) ? work->count : 0;
        for (uint32_t row = 0; row < count; row++) {
            int64_t duration = interval_length(span_interval(work, row));
            if (selection->has_window &&
                !window_take(&selection->window, selection->selector->edges,
                             span_interval(work, row), &duration))
                continue;
            enum link link = find_link(sites, origins, (struct work){kind, row});
            if (link == LINK_LAUNCH ||
                (link == LINKS &&
                 find_link(&processes, origins, (struct work){kind, row}) != LINK_LAUNCH) ||
                !selection_has_track(selection, kind, span_track(trace, work, row),
                                     SELECT_LENIENT) ||
                !selection_has_name(selection, trace_text(trace, work->name[row])))
                continue;
            int64_t *sum = link == LINKS ? &time.other_threads_ns : &time.indirect.ns[link];
            *sum = add_saturating(*sum, duration);
        }
    }
    return time;
}

static bool builds_graph(const struct trace *trace, const struct sites *sites)
{
    const struct records *nodes = trace_records(trace, RECORDS_GRAPH_NODES);
    for (size_t row = 0; row < nodes->count; row++) {
        int64_t time = nodes->field[NODE_TIME][row];
        if (encloses(sites, &(struct work_origin){nodes->field[NODE_PID][row],
                                                  nodes->field[NODE_TID][row],
                                                  {time, time}}))
            return true;
    }
    return false;
}

GPtrArray *describe_launched(struct selection *selection)
{
    GPtrArray *notes = derived_find(&selection->derived, "launched notes");
    if (notes)
        return g_ptr_array_ref(notes);
    notes = g_ptr_array_new_with_free_func(g_free);
    derived_keep(&selection->derived, "launched notes", notes, (GDestroyNotify)g_ptr_array_unref);
    local(sites) sites = sites_init(selection, selection->selector->any_thread);
    struct launched_time time = measure_launched(selection, &sites);
    if (selection->selector->projects_nvtx) {
        if (time.indirect.ns[LINK_WAIT] || time.other_threads_ns)
            g_ptr_array_add(notes,
                            g_strdup("as in nsys, --filter-nvtx leaves out what other threads "
                                     "launched during the range, such as PyTorch's backward "
                                     "pass; --any-thread keeps it"));
        if (builds_graph(selection->trace, &sites))
            g_ptr_array_add(notes, g_strdup("as in nsys, --filter-nvtx leaves out later replays of "
                                            "the graph that the range built; --launched-in keeps "
                                            "them"));
        return g_ptr_array_ref(notes);
    }
    for (enum link link = LINK_WAIT; link < LINKS; link++)
        if (time.indirect.ns[link])
            g_ptr_array_add(notes, describe_indirect_time(&time.indirect, link));
    if (time.other_threads_ns)
        g_ptr_array_add(notes, g_strdup_printf("%s of GPU work that other threads launched during "
                                               "the range is left out; --any-thread keeps it",
                                               readable_duration(time.other_threads_ns).text));
    return g_ptr_array_ref(notes);
}
