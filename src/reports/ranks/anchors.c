/* A file's rank, and the moments by which the engine aligns it with the others. */
#include "reports/report.h"

#include "analysis/gpu/collectives.h"
#include "model/ranges.h"
#include "reports/ranks/evidence.h"

#include <string.h>

static void declare_anchors(struct needs *needs, const struct query *query)
{
    const char *alignment = query_argument(query, "for");
    need_mpi_rank(needs);
    if (!alignment)
        return;
    if (strcmp(alignment, "start") == 0)
        need_extent(needs);
    else if (strcmp(alignment, "clock") == 0)
        need_part(needs, PART_SESSION);
    else if (strcmp(alignment, "collective") == 0)
        need_evidence(needs, FOR_ALIGNING);
    else
        need_whole(needs, BIT(KIND_NVTX), 0);
    needs->aspects |= ASPECT_FOLDING;
}

static bool add_anchors(struct run *run, struct table *table, const char *alignment, GError **error)
{
    struct trace *trace = run->trace;
    if (strcmp(alignment, "start") == 0) {
        TABLE_ADD(table, text_cell("start"), integer_cell(trace_extent(trace).start));
    } else if (strcmp(alignment, "clock") == 0) {
        if (trace_session(trace)->utc_ns != NO_VALUE)
            TABLE_ADD(table, text_cell("1970"), integer_cell(-trace_session(trace)->utc_ns));
    } else if (strcmp(alignment, "collective") == 0) {
        add_evidence(run, FOR_ALIGNING);
    } else if (!g_str_has_prefix(alignment, "nvtx:")) {
        return fail(error, ERROR_USAGE, "'%s' is no alignment", alignment);
    } else {
        g_autoptr(GArray) rows = find_ranges(trace, alignment + strlen("nvtx:"),
                                             run->selection->selector->fold_names, error);
        for (size_t i = 0; rows && i < rows->len; i++)
            TABLE_ADD(table, text_cell("range"),
                      integer_cell(
                          trace_kind(trace, KIND_NVTX)->start[g_array_index(rows, uint32_t, i)]));
        return rows != NULL;
    }
    return true;
}

static bool run_anchors(struct run *run, GError **error)
{
    const struct table_spec files = {"files", NULL, NULL,
                                     (const struct column[]){{"mpi_rank", COLUMN_ID}, {0}}};
    const struct table_spec anchors = {
        "anchors", NULL, NULL,
        (const struct column[]){{"name", COLUMN_TEXT}, {"time_ns", COLUMN_TIME}, {0}}};
    TABLE_ADD(result_add_table(run->result, &files),
              integer_cell(find_mpi_rank(run->trace, NO_VALUE)));
    const char *alignment = query_argument(run->query, "for");
    return !alignment ||
           add_anchors(run, result_add_table(run->result, &anchors), alignment, error);
}

const struct report anchor_reports[] = {
    {"anchors", "A file's rank, and the moments to align it by", declare_anchors, run_anchors, NULL,
     NULL, "for=TEXT", .is_unlisted = true, .has_several_tables = true},
    {0},
};
