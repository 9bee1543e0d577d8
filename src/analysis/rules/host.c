/* The searches for calls that hold up the CPU. */
#include "analysis/rules/searches.h"

#include "analysis/host/calls.h"

#include <string.h>

enum { MIN_ALLOCATIONS = 10, MOST_ITEMS = 5 };

static uint32_t found_call(struct search *search, uint32_t row, int64_t duration, int64_t detail)
{
    const struct trace *trace = search->selection->trace;
    const struct spans *calls = trace_kind(trace, KIND_API);
    return search_found(search, &(struct finding){NO_VALUE, span_track(trace, calls, row)->pid,
                                                  calls->name[row], span_interval(calls, row),
                                                  duration, 1, detail});
}

static void remove_transfers(struct search *search, const struct keys *findings, size_t kind)
{
    const uint32_t *launches = launches_of(search->selection->trace, kind);
    const struct selected *copies = select_spans(search->selection, kind, SELECT_TIME);
    int64_t duration;
    for (uint32_t row = 0; findings->count && row < copies->count; row++) {
        const uint32_t *finding = keys_lookup(findings, KEY(launches[row]));
        if (finding && selected_take(copies, row, &duration))
            remove_work(search, *finding, (struct work){kind, row}, duration);
    }
}

/** At most the call and its transfer can go. Its wait for earlier work stays. */
static void search_blocking_copies(struct search *search, bool is_async, bool is_memset)
{
    struct trace *trace = search->selection->trace;
    const GArray *blocking = blocking_calls(search->selection);
    const struct call_nature *natures = call_natures(trace);
    local(keys) findings = {1, sizeof(uint32_t)}; /* by call */
    for (size_t i = 0; i < blocking->len; i++) {
        const struct blocking_call *call = &g_array_index(blocking, struct blocking_call, i);
        struct call_nature nature = natures[trace_kind(trace, KIND_API)->name[call->row]];
        if (nature.category != CALL_COPY || nature.is_async != is_async ||
            nature.is_memset != is_memset || (is_async && !call->has_pageable_copy))
            continue;
        uint32_t finding = found_call(search, call->row, call->total, call->waiting);
        /* It may have waited for work that has to run anyway. */
        if (call->unknown)
            continue;
        remove_call(search, finding, call->row);
        *(uint32_t *)keys_at(&findings, KEY(call->row)) = finding;
    }
    remove_transfers(search, &findings, is_memset ? KIND_MEMSET : KIND_MEMCPY);
}

void search_pageable_async_copies(struct search *search)
{
    search_blocking_copies(search, true, false);
}

void search_synchronous_copies(struct search *search)
{
    search_blocking_copies(search, false, false);
}

void search_synchronous_memsets(struct search *search)
{
    search_blocking_copies(search, false, true);
}

/** What the thread does until its next launch could have been done while it waited. */
void search_synchronisations(struct search *search)
{
    struct trace *trace = search->selection->trace;
    const GArray *blocking = blocking_calls(search->selection);
    const struct call_nature *natures = call_natures(trace);
    const struct spans *calls = trace_kind(trace, KIND_API);
    if (!search->fix)
        search->next_launches = find_next_launches(search->path->graph);
    for (size_t i = 0; i < blocking->len; i++) {
        const struct blocking_call *call = &g_array_index(blocking, struct blocking_call, i);
        if (natures[calls->name[call->row]].category != CALL_SYNCHRONISE)
            continue;
        uint32_t finding = found_call(search, call->row, call->total, call->waiting);
        if (call->unknown || (search->fix && finding != search->wanted))
            continue;
        const struct track *thread = span_track(trace, calls, call->row);
        const int64_t *next = keys_lookup(&search->next_launches, KEY(call->row));
        struct interval time = span_interval(calls, call->row);
        time.end =
            next ? CLAMP(*next, time.end, add_saturating(time.end, call->waiting)) : time.end;
        remove_thread_time(search, finding, thread->pid, thread->tid, time);
    }
}

static void search_items(struct search *search, enum cause cause, enum name_source source,
                         unsigned phases)
{
    const struct path *path = search->path;
    for (size_t i = 0, found = 0; i < path->items->len && found < MOST_ITEMS; i++) {
        const struct path_item *item = &g_array_index(path->items, struct path_item, i);
        if (item->activity.cause != cause || item->activity.source != source ||
            !(phases & BIT(item->phase)) ||
            item->time < intervals_length(&path->graph->window) / 50)
            continue;
        uint32_t name =
            strings_add(search->selection->trace->strings, path_name(path, item->activity));
        remove_item(search,
                    search_found(search, &(struct finding){NO_VALUE, NO_VALUE, name, item->longest,
                                                           item->time, 1}),
                    item);
        found++;
    }
}

void search_host_ranges(struct search *search)
{
    search_items(search, CAUSE_HOST, FROM_RANGES, BIT(PHASES) - 1);
}

void search_start_up(struct search *search)
{
    search_items(search, CAUSE_CUDA_CALLS, FROM_CALL, BIT(START_UP));
}

/** A loop allocates and frees again and again between launches. Setting up only allocates. */
void search_repeated_allocation(struct search *search)
{
    struct trace *trace = search->selection->trace;
    const struct selected *calls = select_spans(search->selection, KIND_API, SELECT_LENIENT);
    const struct call_nature *natures = call_natures(trace);
    g_autoptr(GArray) rows = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    size_t frees = 0;
    for (uint32_t row = 0; row < calls->count; row++) {
        struct call_nature nature = natures[calls->spans->name[row]];
        if (nature.category != CALL_ALLOCATE || nature.is_async || !selected_has(calls, row) ||
            path_phase(search->path, calls->spans->start[row]) != STEADY)
            continue;
        g_array_append_val(rows, row);
        frees += natures[calls->spans->name[row]].is_free;
    }
    for (size_t i = 0; MIN(frees, rows->len - frees) >= MIN_ALLOCATIONS && i < rows->len; i++) {
        uint32_t row = g_array_index(rows, uint32_t, i);
        int64_t duration = 0;
        selected_take(calls, row, &duration);
        remove_call(
            search,
            search_found(search,
                         &(struct finding){NO_VALUE, span_track(trace, calls->spans, row)->pid, 0,
                                           span_interval(calls->spans, row), duration, 1}),
            row);
    }
}

/** Direct3D's own numbers, from d3d12.h. */
enum { HEAP_UPLOAD = 2, PAGES_WRITE_COMBINE = 2, FLAG_CREATE_NOT_ZEROED = 0x1000 };

/** What is slow about the call, or NULL. */
static const char *memory_fault(const char *call, const struct records *operations, size_t row)
{
    int64_t flags = operations->field[OPERATION_FLAGS][row];
    bool is_write_combined = operations->field[OPERATION_HEAP][row] == HEAP_UPLOAD ||
                             operations->field[OPERATION_PAGES][row] == PAGES_WRITE_COMBINE;
    if (strstr(call, "ReadFromSubresource") && is_write_combined)
        return "reading write-combined memory";
    if ((strstr(call, "CreateHeap") || strstr(call, "CreateCommittedResource")) &&
        flags != NO_VALUE && !(flags & FLAG_CREATE_NOT_ZEROED))
        return "zeroing a new heap";
    return NULL;
}

void search_dx12_memory(struct search *search)
{
    struct trace *trace = search->selection->trace;
    const struct records *operations = trace_records(trace, RECORDS_DX12_MEMORY);
    if (!operations->count)
        return;
    local(keys) by_call = {1, sizeof(size_t)};
    for (size_t row = 0; row < operations->count; row++)
        *(size_t *)keys_at(&by_call, &operations->field[OPERATION_CALL][row]) = row;
    const struct selected *selected = select_spans(search->selection, KIND_DX12, SELECT_LENIENT);
    const struct spans *calls = selected->spans;
    for (size_t row = 0; row < selected->count; row++) {
        int64_t duration;
        const size_t *operation = keys_lookup(&by_call, &calls->attribute[ATTR_ID][row]);
        const char *call = trace_text(trace, calls->name[row]),
                   *fault = operation ? memory_fault(call, operations, *operation) : NULL;
        if (!fault || !selected_take(selected, row, &duration))
            continue;
        g_autofree char *name = g_strdup_printf("%s (%s)", call, fault);
        search_found(search, &(struct finding){NO_VALUE, span_track(trace, calls, row)->pid,
                                               strings_add(trace->strings, name),
                                               span_interval(calls, row), duration, 1});
    }
}
