#include "analysis/host/calls.h"

#include "analysis/gpu/busy.h"
#include "analysis/health/health.h"
#include "model/launches.h"
#include "model/order.h"

static bool is_pageable(const struct spans *copies, size_t row)
{
    return copies->kind == KIND_MEMCPY &&
           (copies->attribute[ATTR_SOURCE_MEMORY][row] == MEMORY_PAGEABLE ||
            copies->attribute[ATTR_DESTINATION_MEMORY][row] == MEMORY_PAGEABLE);
}

void need_copy_memory(struct needs *needs)
{
    need_spans(needs, BIT(KIND_MEMCPY),
               BIT(ATTR_DIRECTION) | BIT(ATTR_SOURCE_MEMORY) | BIT(ATTR_DESTINATION_MEMORY));
    need_spans(needs, BIT(KIND_MEMSET), BIT(ATTR_SOURCE_MEMORY));
}

bool work_blocks_call(const struct spans *work, size_t row, struct call_nature call)
{
    if (call.category != CALL_COPY)
        return false;
    if (work->kind == KIND_MEMSET) {
        int64_t memory = work->attribute[ATTR_SOURCE_MEMORY][row];
        return !call.is_async && (memory == MEMORY_PINNED || memory == MEMORY_MANAGED);
    }
    if (work->kind != KIND_MEMCPY)
        return false;
    int64_t direction = work->attribute[ATTR_DIRECTION][row];
    if ((direction >= COPY_ARRAY_TO_ARRAY && direction <= COPY_WITHIN_DEVICE) ||
        direction == COPY_BETWEEN_DEVICES)
        return false;
    return !call.is_async || direction == COPY_WITHIN_HOST || is_pageable(work, row);
}

/** False if `order` is not each thread's order in time, with outer calls first. */
static bool time_threads(struct selection *selection, const struct selected *selected,
                         const uint32_t *order, GArray *threads)
{
    struct trace *trace = selection->trace;
    const struct spans *calls = selected->spans;
    const struct intervals *window = selection_window(selection);
    const struct call_nature *natures = call_natures(trace);
    g_autofree uint32_t *entry_of_track = g_new0(uint32_t, trace->tracks.count);
    g_array_set_size(threads, 0);
    for (size_t i = 0; i < selected->count; i++) {
        uint32_t row = row_at(order, i), *entry = &entry_of_track[calls->track[row]];
        if (!selected_has(selected, row))
            continue;
        if (!*entry) {
            const struct track *track = span_track(trace, calls, row);
            struct thread_time first = {track->pid, track->tid, .last = {INT64_MIN, INT64_MIN},
                                        .reached = INT64_MIN};
            *entry = g_array_append_val(threads, first)->len;
        }
        struct thread_time *thread = &g_array_index(threads, struct thread_time, *entry - 1);
        struct interval call = span_interval(calls, row);
        if (call.start < thread->last.start ||
            (call.start == thread->last.start && call.end > thread->last.end))
            return false;
        struct interval own = {MAX(call.start, thread->reached), call.end};
        thread->in_category[natures[calls->name[row]].category] +=
            window->count == 1 ? interval_length(interval_clip(own, window->items[0]))
                               : intervals_covered(window, own);
        thread->last = call;
        thread->reached = MAX(thread->reached, own.end);
    }
    return true;
}

GArray *thread_times(struct selection *selection)
{
    GArray *threads = g_array_new(FALSE, TRUE, sizeof(struct thread_time));
    const struct selected *selected = select_spans(selection, KIND_API, SELECT_LENIENT);
    /* Each thread's calls are usually in order already, even when the table as a whole is not. */
    if (selected->count && !time_threads(selection, selected, NULL, threads))
        time_threads(selection, selected, order_by_start(selection->trace, KIND_API), threads);
    return threads;
}

/** The transfers of one call. */
struct transfers {
    struct intervals time;
    int64_t gpu;
    bool is_pageable, blocks;
};

struct blocking_search {
    struct selection *selection;
    const struct selected *calls;
    const struct call_nature *natures;
    struct keys transfers; /* call row to struct transfers */
    struct keys processes; /* pid to the struct intervals of its work on all its GPUs */
    const GArray *uses;
    struct keys unknown; /* pid to its unknown_time() */
};

void need_blocking_calls(struct needs *needs)
{
    need_health(needs);
    need_selected(needs, BIT(KIND_API), SELECT_LENIENT, 0);
    need_selected(needs, GPU_KIND_BITS, SELECT_TIME, 0);
    need_launches(needs, BIT(KIND_MEMCPY) | BIT(KIND_MEMSET));
    need_copy_memory(needs);
}

static void find_transfers(struct blocking_search *search, size_t kind)
{
    struct trace *trace = search->selection->trace;
    const uint32_t *launches = launches_of(trace, kind);
    const struct spans *copies = trace_spans(trace, kind), *calls = search->calls->spans;
    for (size_t row = 0; row < copies->count; row++) {
        uint32_t call = launches[row];
        if (call == NO_ROW || search->natures[calls->name[call]].category != CALL_COPY)
            continue;
        struct call_nature nature = search->natures[calls->name[call]];
        bool blocks = work_blocks_call(copies, row, nature);
        if (!blocks && nature.is_async)
            continue;
        struct transfers *transfers = keys_at(&search->transfers, KEY(call));
        transfers->blocks |= blocks;
        intervals_add(&transfers->time, span_interval(copies, row));
        transfers->gpu = span_track(trace, copies, row)->gpu;
        transfers->is_pageable |= is_pageable(copies, row);
    }
}

/** The work of a process on one GPU, or on all of them if `gpu` is NO_VALUE. */
static const struct intervals *work_of(struct blocking_search *search, int64_t pid, int64_t gpu)
{
    const struct intervals *found = keys_lookup(&search->processes, &pid);
    if (found && gpu == NO_VALUE)
        return found;
    size_t matches = 0;
    for (size_t i = 0; i < search->uses->len; i++) {
        const struct gpu_use *use = &g_array_index(search->uses, struct gpu_use, i);
        if (use->pid == pid && (gpu == NO_VALUE || use->gpu == gpu)) {
            found = &use->any;
            matches++;
        }
    }
    if (matches <= 1)
        return matches ? found : NULL;
    struct intervals *all = keys_at(&search->processes, &pid);
    for (size_t i = 0; i < search->uses->len; i++)
        if (g_array_index(search->uses, struct gpu_use, i).pid == pid)
            intervals_include(all, &g_array_index(search->uses, struct gpu_use, i).any);
    intervals_index(all);
    return all;
}

static const struct intervals *unknown_time_of(struct blocking_search *search, int64_t pid)
{
    uint32_t known = search->unknown.count;
    struct intervals *unknown = keys_at(&search->unknown, &pid);
    if (search->unknown.count > known)
        *unknown = unknown_time(search->selection, pid, NO_VALUE);
    return unknown;
}

static struct blocking_call split_call(struct blocking_search *search, uint32_t row,
                                       struct transfers *transfers)
{
    const struct intervals *window = selection_window(search->selection);
    const struct spans *calls = search->calls->spans;
    struct interval call = span_interval(calls, row), before = call;
    struct blocking_call split = {row, intervals_covered(window, call)};
    if (transfers && transfers->time.count) {
        intervals_finish(&transfers->time);
        split.transfer = intervals_covered_by_both(window, &transfers->time, call);
        split.has_pageable_copy = transfers->is_pageable;
        before.end = MIN(call.end, transfers->time.items[0].start);
    }
    const struct intervals *work =
        work_of(search, span_track(search->selection->trace, calls, row)->pid,
                transfers ? transfers->gpu : NO_VALUE);
    split.waiting = work ? intervals_covered_by_both(window, work, before) : 0;
    const struct intervals *unknown =
        unknown_time_of(search, span_track(search->selection->trace, calls, row)->pid);
    if (unknown->count)
        split.unknown = MIN(intervals_covered(unknown, before) -
                                (work ? intervals_covered_by_both(unknown, work, before) : 0),
                            split.total - split.waiting - split.transfer);
    split.other = split.total - split.waiting - split.transfer - split.unknown;
    return split;
}

const GArray *blocking_calls(struct selection *selection)
{
    GArray *splits = derived_find(&selection->derived, "blocking calls");
    if (splits)
        return splits;
    splits = g_array_new(FALSE, FALSE, sizeof(struct blocking_call));
    derived_keep(&selection->derived, "blocking calls", splits, (GDestroyNotify)g_array_unref);

    struct blocking_search search = {selection,
                                     select_spans(selection, KIND_API, SELECT_LENIENT),
                                     call_natures(selection->trace),
                                     {1, sizeof(struct transfers)},
                                     {1, sizeof(struct intervals)},
                                     gpu_uses(selection, SELECT_TIME, true),
                                     {1, sizeof(struct intervals)}};
    find_transfers(&search, KIND_MEMCPY);
    find_transfers(&search, KIND_MEMSET);
    for (uint32_t row = 0; row < search.calls->count; row++) {
        struct call_nature nature = search.natures[search.calls->spans->name[row]];
        if ((nature.category != CALL_COPY && nature.category != CALL_SYNCHRONISE) ||
            !selected_has(search.calls, row))
            continue;
        struct transfers *transfers = keys_lookup(&search.transfers, KEY(row));
        if (transfers ? !transfers->blocks : nature.is_async || nature.is_memset)
            continue;
        struct blocking_call split = split_call(&search, row, transfers);
        g_array_append_val(splits, split);
    }
    for (uint32_t i = 0; i < search.transfers.count; i++)
        intervals_deinit(&((struct transfers *)keys_value(&search.transfers, i))->time);
    for (uint32_t i = 0; i < search.processes.count; i++)
        intervals_deinit(keys_value(&search.processes, i));
    for (uint32_t i = 0; i < search.unknown.count; i++)
        intervals_deinit(keys_value(&search.unknown, i));
    keys_deinit(&search.unknown);
    keys_deinit(&search.transfers);
    keys_deinit(&search.processes);
    return splits;
}
