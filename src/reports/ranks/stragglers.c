/* Who kept the other ranks waiting. */
#include "reports/report.h"

#include "analysis/health/health.h"
#include "reports/ranks/who.h"

#include <string.h>

/* The columns of a file's partial table. */
enum { RANK, PID, GPU, NAME, INDEX, START, END, FILE_RANK, ARRIVAL_COLUMNS };

static void declare_arrivals(struct needs *needs, const struct query *query G_GNUC_UNUSED)
{
    need_collectives(needs);
    need_health(needs);
    need_mpi_rank(needs);
    needs->aspects |= ASPECT_WINDOW | ASPECT_PID | ASPECT_GPU | ASPECT_NAME;
}

static bool run_arrivals(struct run *run, GError **error)
{
    const struct table_spec spec = {"arrivals",
                                    NULL,
                                    NULL,
                                    (const struct column[]){WHO(""),
                                                            {"name", COLUMN_TEXT},
                                                            {"index", COLUMN_ID},
                                                            {"start", COLUMN_TIME},
                                                            {"end", COLUMN_TIME},
                                                            {"file", COLUMN_ID},
                                                            {0}},
                                    0,
                                    "name,index"};
    g_autoptr(GArray) collectives = find_collectives(run->trace);
    if (!collectives->len)
        return fail(error, ERROR_NOT_CAPTURED,
                    "collective kernels, such as NCCL's, and MPI collectives were not captured; %s",
                    trace_advice(run->trace, TOPIC_COLLECTIVES));
    struct table *table = result_add_table(run->result, &spec);
    const struct selection *selection = run->selection;
    local(keys) ranks = {1, sizeof(int64_t)};
    for (size_t i = 0; i < collectives->len; i++) {
        const struct collective *collective = &g_array_index(collectives, struct collective, i);
        /* All participants end together, so the end decides alike for each whether it is in the
         * window. */
        if (!selection_has_moment(selection, collective->time.end - 1) ||
            !selection_has_thread(selection, collective->pid, NO_VALUE) ||
            !selection_has_gpu(selection, collective->gpu) ||
            !selection_has_name(selection, trace_text(run->trace, collective->name)))
            continue;
        if (!keys_lookup(&ranks, &collective->pid))
            *(int64_t *)keys_at(&ranks, &collective->pid) = rank_of(run, collective->pid);
        TABLE_ADD(table, integer_cell(*(int64_t *)keys_at(&ranks, &collective->pid)),
                  integer_cell(collective->pid), integer_cell(collective->gpu),
                  string_cell(run, collective->name), integer_cell(collective->index),
                  integer_cell(collective->time.start), integer_cell(collective->time.end),
                  integer_cell(run->result->rank));
    }
    return true;
}

static const struct table_spec straggler_tables[] = {
    {"stragglers", "Who arrives last",
     "The cost is the time that all the others together waited for it. Percentages are shares of "
     "all such waiting.",
     (const struct column[]){WHO(""),
                             {"collectives", COLUMN_COUNT, "That it took part in", FOLD_SUM},
                             {"times_last", COLUMN_COUNT, NULL, FOLD_SUM},
                             {"waited_ns", COLUMN_DURATION, "Its own waiting for others", FOLD_SUM},
                             {"cost_ns", COLUMN_DURATION, "The others' waiting for it", FOLD_SUM},
                             {"cost_pct", COLUMN_PERCENT, "Share of all waiting", FOLD_SHARE,
                              "cost_ns", .flags = WITH_BAR},
                             {0}},
     TABLE_GROUPED | TABLE_RANKED, "-cost_ns"},
    {"collectives", "Collectives", "Late is how long after the first the last one arrived.",
     (const struct column[]){{"index", COLUMN_ID, "Among those of that name"},
                             {"start_ns", COLUMN_TIME, "When the last one arrived"},
                             {"participants", COLUMN_COUNT},
                             WHO("last_"),
                             {"late_ns", COLUMN_DURATION},
                             {"cost_ns", COLUMN_DURATION, "Sum of the others' waiting"},
                             {"name", COLUMN_TEXT},
                             {0}},
     TABLE_RANKED, "-cost_ns"},
    {0},
};

/** Across files, an arrival is measured back from the common end, which needs no common clock. */
static int64_t arrival(const struct cell *row, bool by_ends)
{
    return row[START].integer - (by_ends ? row[END].integer : 0);
}

static void judge_collective(const struct table *arrivals, size_t first, size_t end,
                             bool may_use_ends, struct table *who, struct table *each)
{
    bool by_ends = may_use_ends && table_cell(arrivals, first, FILE_RANK).integer !=
                                       table_cell(arrivals, end - 1, FILE_RANK).integer;
    struct cell cells[ARRIVAL_COLUMNS], last[ARRIVAL_COLUMNS];
    table_read_row(arrivals, first, last);
    for (size_t row = first; row < end; row++)
        if (arrival(table_read_row(arrivals, row, cells), by_ends) > arrival(last, by_ends))
            memcpy(last, cells, sizeof last);
    int64_t cost = 0, late = 0;
    for (size_t row = first; row < end; row++) {
        table_read_row(arrivals, row, cells);
        int64_t waited = arrival(last, by_ends) - arrival(cells, by_ends);
        cost = add_saturating(cost, waited);
        late = MAX(late, waited);
        TABLE_ADD(who, cells[RANK], cells[PID], cells[GPU], integer_cell(1), integer_cell(0),
                  integer_cell(waited), integer_cell(0));
    }
    TABLE_ADD(who, last[RANK], last[PID], last[GPU], integer_cell(0), integer_cell(late > 0),
              integer_cell(0), integer_cell(cost));
    TABLE_ADD(each, last[INDEX], last[START], integer_cell((int64_t)(end - first)), last[RANK],
              last[PID], last[GPU], integer_cell(late), integer_cell(cost), last[NAME]);
}

static bool conclude_stragglers(const struct query *query, const struct result *partial,
                                struct result *result, GError **error G_GNUC_UNUSED)
{
    const struct table *arrivals = result_table(partial, "arrivals");
    struct table *who = result_add_table(result, &straggler_tables[0]),
                 *each = result_add_table(result, &straggler_tables[1]);
    size_t alone = 0;
    for (size_t first = 0, end = 1; first < arrivals->row_count; first = end++) {
        struct cell cells[ARRIVAL_COLUMNS];
        table_read_row(arrivals, first, cells);
        while (end < arrivals->row_count &&
               table_cell(arrivals, end, NAME).text == cells[NAME].text &&
               table_cell(arrivals, end, INDEX).integer == cells[INDEX].integer)
            end++;
        if (end - first > 1)
            judge_collective(arrivals, first, end, !query_argument(query, "by-starts"), who, each);
        else
            alone++;
    }
    if (alone)
        result_note(result,
                    "%zu collective(s) were found on one rank only; give the files of all ranks",
                    alone);
    return true;
}

const struct report straggler_reports[] = {
    {"stragglers", "Who arrives last at each collective, and what it cost the others",
     declare_arrivals, run_arrivals, straggler_tables, NULL, "by-starts",
     .help = "Collectives match by name and order, so every file must cover the same ones, on one "
             "communicator. Across files, arrivals are measured back from each "
             "collective's end, which needs no common clock. With by-starts they are compared on "
             "the axis that --align gives.",
     .has_several_tables = true, .conclude = conclude_stragglers},
    {0},
};
