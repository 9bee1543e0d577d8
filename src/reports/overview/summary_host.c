#include "reports/overview/summary.h"

#include "analysis/host/calls.h"
#include "analysis/name_groups.h"
#include "analysis/name_totals.h"

enum { TOP_THREADS = 8, BRIEF_THREADS = 4 };

int64_t summarise_threads(struct run *run)
{
    g_autoptr(GArray) threads = thread_times(run->selection);
    int64_t window = intervals_length(selection_window(run->selection));
    struct table *table = summary_add_table(run, SUMMARY_THREADS, TOP_THREADS);
    int64_t unexplained = 0;
    size_t busy = 0;
    for (size_t i = 0; i < threads->len; i++) {
        const struct thread_time *thread = &g_array_index(threads, struct thread_time, i);
        struct cell cells[5 + CALL_CATEGORIES] = {
            integer_cell(thread->pid), integer_cell(thread->tid),
            name_cell(trace_thread_name(run->trace, thread->pid, thread->tid))};
        int64_t outside = window;
        for (size_t category = 0; category < CALL_CATEGORIES; category++) {
            cells[3 + category] = integer_cell(thread->in_category[category]);
            outside -= thread->in_category[category];
        }
        cells[3 + CALL_CATEGORIES] = integer_cell(outside);
        cells[4 + CALL_CATEGORIES] = integer_cell(window);
        table_add(table, cells);
        busy += window - outside >= summary_share(run, 1);
        unexplained =
            MAX(unexplained, thread->in_category[CALL_ALLOCATE] + thread->in_category[CALL_OTHER]);
    }
    summary_show(run, table, MAX(busy, 1), table->has_rank ? TOP_THREADS : BRIEF_THREADS);
    if (threads->len > (table->spec.brief ?: table->spec.top) || table->has_rank)
        table_set_caption(table, "The busiest. %s", table->spec.caption);
    return unexplained;
}

void summarise_blocking(struct run *run)
{
    const GArray *calls = blocking_calls(run->selection);
    local(name_groups) groups = name_groups_init(run->trace, sizeof(struct blocking_call));
    for (size_t i = 0; i < calls->len; i++) {
        const struct blocking_call *call = &g_array_index(calls, struct blocking_call, i);
        struct blocking_call *sum =
            name_group(&groups, trace_kind(run->trace, KIND_API)->name[call->row], 0);
        *sum = (struct blocking_call){sum->row + 1,
                                      add_saturating(sum->total, call->total),
                                      add_saturating(sum->waiting, call->waiting),
                                      add_saturating(sum->transfer, call->transfer),
                                      add_saturating(sum->other, call->other),
                                      add_saturating(sum->unknown, call->unknown)};
    }
    bool can_split = trace_count(run->trace, GPU_KIND_BITS);
    struct table *table = summary_add_table(run, SUMMARY_BLOCKING, TOP_ROWS);
    for (uint32_t i = 0; i < groups.keys.count; i++) {
        const struct blocking_call *sum = keys_value(&groups.keys, i);
        TABLE_ADD(table, integer_cell(sum->row), integer_cell(sum->total),
                  integer_cell(can_split ? sum->waiting : NO_VALUE),
                  integer_cell(can_split ? sum->transfer : NO_VALUE),
                  integer_cell(can_split ? sum->other : NO_VALUE), integer_cell(sum->unknown),
                  string_cell(run, keys_key(&groups.keys, i)[0]));
    }
    summary_show(run, table, summary_rows_from(table, "total_ns", summary_share(run, 2)), TOP_ROWS);
}

void summarise_calls(struct run *run, int64_t unexplained)
{
    g_autoptr(GArray) totals = total_by_name(run->selection, KIND_API);
    struct table *table = summary_add_table(run, SUMMARY_CALLS, TOP_ROWS);
    for (size_t i = 0; i < totals->len; i++) {
        const struct name_total *sum = &g_array_index(totals, struct name_total, i);
        TABLE_ADD(table, integer_cell(sum->count), integer_cell(sum->total),
                  string_cell(run, sum->name));
    }
    /* The tables of threads and of blocking calls say enough about the other sorts of call. */
    bool matters = unexplained >= summary_share(run, 5) || !trace_count(run->trace, GPU_KIND_BITS);
    summary_show(run, table, matters ? TOP_ROWS : 0, TOP_ROWS);
}
