/* The searches for calls that hold up the CPU. */
#include "analysis/rules/searches.h"

#include "analysis/host/calls.h"

#include <string.h>

static void search_blocking(struct search *search, struct call_nature wanted)
{
    struct trace *trace = search->selection->trace;
    const GArray *blocking = blocking_calls(search->selection);
    const struct call_nature *natures = call_natures(trace);
    const struct spans *calls = trace_kind(trace, KIND_API);
    for (size_t i = 0; i < blocking->len; i++) {
        const struct blocking_call *call = &g_array_index(blocking, struct blocking_call, i);
        struct call_nature nature = natures[calls->name[call->row]];
        if (nature.category == wanted.category && nature.is_async == wanted.is_async &&
            nature.is_memset == wanted.is_memset)
            search->found(search,
                          &(struct finding){NO_VALUE, span_track(trace, calls, call->row)->pid,
                                            calls->name[call->row], span_interval(calls, call->row),
                                            call->total, 1, call->waiting});
    }
}

void search_pageable_async_copies(struct search *search)
{
    search_blocking(search, (struct call_nature){CALL_COPY, .is_async = true});
}

void search_synchronous_copies(struct search *search)
{
    search_blocking(search, (struct call_nature){CALL_COPY});
}

void search_synchronous_memsets(struct search *search)
{
    search_blocking(search, (struct call_nature){CALL_COPY, .is_memset = true});
}

void search_synchronisations(struct search *search)
{
    search_blocking(search, (struct call_nature){CALL_SYNCHRONISE});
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
        search->found(search, &(struct finding){NO_VALUE, span_track(trace, calls, row)->pid,
                                                strings_add(trace->strings, name),
                                                span_interval(calls, row), duration, 1});
    }
}
