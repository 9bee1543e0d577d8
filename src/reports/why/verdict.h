/* A critical path in words. */
#pragma once

#include "analysis/path/path.h"
#include "reports/report.h"

extern const struct column verdict_columns[];

#define VERDICT_TABLE(flags)                                                                     \
    {                                                                                            \
        "verdict", NULL, NULL, verdict_columns, TABLE_LIST | TABLE_WHOLE | TABLE_QUIET | (flags) \
    }

/** The path through all the files of the run. NULL if none has CUDA calls or GPU work. */
struct path *run_path(struct run *run, struct path **created, GError **error);

/** Adds the row, and notes on all that weakens it. */
void add_verdict(struct run *run, struct table *table, const struct path *path);

/** The one with the most time. */
enum cause leading_cause(const int64_t time[CAUSES]);

/** "kernels", "code on the CPU", ... */
const char *cause_phrase(enum cause cause);

/** A name as short as a sentence needs it. Free it with g_free(). */
char *spoken_name(const char *name, enum name_source source);

static inline double percent_of(int64_t part, int64_t whole)
{
    return whole ? 100 * (double)part / (double)whole : 0;
}

/* caveats.c */
size_t count_in_files(const struct run *run, uint64_t kinds);
bool may_lack_kernels(const struct run *run);
void note_caveats(struct run *run, const struct path *path);
