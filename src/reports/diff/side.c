#include "reports/diff/side.h"

#include "analysis/changes/steady_loop.h"

#include <string.h>

const char *const side_names[SIDES] = {"before", "after"};

/** Reads the file's rows of "paces", which begin at `*row`. */
static struct side_loop read_loop(const struct table *files, size_t file, const struct table *paces,
                                  size_t *row)
{
    struct side_loop loop = {
        table_get(files, file, "marker").text, table_get(files, file, "title").text,
        table_get(files, file, "operations").real, .found = table_get(files, file, "found").integer,
        .held = table_get(files, file, "held").integer};
    double total = 0;
    for (; *row < paces->row_count && rank_of_row(paces, *row) == rank_of_row(files, file) &&
           loop.batch_count < BATCHES;
         ++*row) {
        struct likes batch = {.batch = table_get(paces, *row, "batch").integer,
                              .count = table_get(paces, *row, "count").real,
                              .total = table_get(paces, *row, "total").real};
        loop.batches[loop.batch_count++] = batch;
        loop.steady += batch.count;
        total += batch.total;
    }
    loop.mean = total / loop.steady;
    loop.doubted = cell_number(table_get(files, file, "doubted")) / loop.steady;
    return loop;
}

static struct side_loop join_loops(const struct table *files, const struct table *paces)
{
    struct side_loop first = {0}, slowest = {0};
    const char *odd_file = NULL;
    bool is_marked_alike = true;
    for (size_t file = 0, row = 0; file < files->row_count; file++) {
        bool has_loop = table_get(files, file, "marker").type != CELL_NULL;
        if (!has_loop && !table_get(files, file, "has_gpu_work").integer)
            continue;
        struct side_loop own =
            has_loop ? read_loop(files, file, paces, &row) : (struct side_loop){0};
        first = first.marker ? first : own;
        slowest = own.mean > slowest.mean ? own : slowest;
        bool is_alike = has_loop && strcmp(own.marker, first.marker) == 0;
        is_marked_alike &= is_alike;
        if (!is_alike && !(has_loop && is_same_level((double)own.found, (double)first.found)))
            odd_file = odd_file ?: table_get(files, file, "path").text;
    }
    slowest.marker = first.marker;
    slowest.title = first.title;
    slowest.operations = first.operations;
    slowest.is_marked_alike = is_marked_alike;
    slowest.is_usable = slowest.mean > 0 && !odd_file;
    slowest.odd_file = odd_file;
    return slowest;
}

struct side *side_create(struct result *result, bool is_steady, size_t given)
{
    const struct table *totals = result_table(result, "totals"),
                       *files = result_table(result, "files");
    struct side *side = g_new(struct side, 1);
    *side = (struct side){result,
                          totals,
                          result_table(result, "names"),
                          result_table(result, "likes"),
                          result_table(result, "path"),
                          is_steady,
                          totals->row_count ? cell_number(table_get(totals, 0, "steps")) : 0,
                          files->row_count,
                          given - files->row_count,
                          join_loops(files, result_table(result, "paces"))};
    return side;
}

void side_destroy(struct side *side)
{
    if (side)
        result_destroy(side->result);
    g_free(side);
}

struct cell side_amount(const struct side *side, struct cell cell)
{
    return side->steps && cell.type != CELL_NULL ? real_cell(cell_number(cell) / side->steps)
                                                 : cell;
}

int64_t side_count(const struct side *side, const char *column)
{
    return table_get(side->totals, 0, column).integer;
}

struct cell side_time(const struct side *side, const char *column)
{
    return side_amount(side, table_get(side->totals, 0, column));
}

char *why_loops_differ(struct side *const sides[SIDES])
{
    const struct side_loop *before = &sides[BEFORE]->loop, *after = &sides[AFTER]->loop;
    if (!before->marker || !after->marker)
        return g_strdup_printf("no loop was found %s", before->marker  ? "after"
                                                       : after->marker ? "before"
                                                                       : "on either side");
    if (!before->is_usable || !after->is_usable)
        return g_strdup_printf("%s lacks the loop of the other ranks",
                               before->odd_file ?: after->odd_file ?: "a rank");
    /* Without a common marker, only their number shows that both are steps, or both layers. */
    if (strcmp(before->marker, after->marker) != 0 && ABS(before->found - after->found) > 1)
        return g_strdup_printf("the loops may not be the same: %" G_GINT64_FORMAT
                               " iterations of %s before, and %" G_GINT64_FORMAT " of %s after",
                               before->found, before->title, after->found, after->title);
    return NULL;
}

char *why_ranks_differ(struct side *const sides[SIDES])
{
    for (size_t i = 0; i < SIDES; i++)
        if (sides[i]->skipped)
            return g_strdup_printf("%zu of the %zu captures %s could not be read",
                                   sides[i]->skipped, sides[i]->skipped + sides[i]->files,
                                   side_names[i]);
    const struct {
        const char *what;
        int64_t before, after;
    } counts[] = {
        {"GPUs", side_count(sides[BEFORE], "cards"), side_count(sides[AFTER], "cards")},
        {"processes with GPU work", side_count(sides[BEFORE], "processes"),
         side_count(sides[AFTER], "processes")},
        {"captures", (int64_t)sides[BEFORE]->files, (int64_t)sides[AFTER]->files},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(counts); i++)
        if (counts[i].before != counts[i].after)
            return g_strdup_printf("the runs used different numbers of %s: %" G_GINT64_FORMAT
                                   " before and %" G_GINT64_FORMAT " after",
                                   counts[i].what, counts[i].before, counts[i].after);
    return NULL;
}
