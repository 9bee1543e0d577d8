/* One run of a comparison: a finished result of the "totals" report. */
#pragma once

#include "analysis/changes/contrast.h"
#include "table/result.h"

/** The loop of all the side's files. Its figures are those of the slowest. */
struct side_loop {
    const char *marker, *title; /* the first that some file has; NULL if none has a loop */
    double operations;          /* in an iteration of that file */
    bool is_marked_alike;       /* in every file with GPU work */
    bool is_usable;             /* they all have a loop, and of one level */
    const char *odd_file;       /* one that has not */
    int64_t found, held;        /* iterations in all, and in the window */
    double steady, mean;        /* how many of them are steady, and how long one takes */
    double doubted;             /* of that mean: time in which missing work may have run */
    struct likes batches[BATCHES];
    size_t batch_count;
};

struct side {
    struct result *result;
    const struct table *totals, *names, *likes, *path;
    bool is_steady; /* its numbers are those of one mean iteration */
    double steps;   /* for --per; otherwise 0 */
    size_t files, skipped;
    struct side_loop loop;
};

/** "before" and "after" */
extern const char *const side_names[SIDES];

/** Takes the result over. `given` is the number of files that it should be of. */
struct side *side_create(struct result *result, bool is_steady, size_t given);
void side_destroy(struct side *side);
DEFINE_GUARD(side, side_destroy)

/** A time or a count from its tables, divided as --per asks. */
struct cell side_amount(const struct side *side, struct cell cell);

/** A column of "totals" that is no time. */
int64_t side_count(const struct side *side, const char *column);

/** A column of "totals" that is a time, through side_amount(). */
struct cell side_time(const struct side *side, const char *column);

/** The rank of the file that gave the row; NO_VALUE if it is the only one. */
static inline int64_t rank_of_row(const struct table *table, size_t row)
{
    return table->has_rank ? table_cell(table, row, 0).integer : NO_VALUE;
}

/** Why their iterations cannot be compared, or NULL if they can. Free it with g_free(). */
char *why_loops_differ(struct side *const sides[SIDES]);

/** Why they are not the same ranks on as many GPUs, or NULL. Free it with g_free(). */
char *why_ranks_differ(struct side *const sides[SIDES]);
