/* A report is a function from a selection to tables, and a description of what it reads. */
#pragma once

#include "select/selected.h"
#include "table/result.h"

struct query;
struct timeline;

struct run_file {
    struct selection *selection;
    int64_t rank; /* NO_VALUE if it is the only file */
};

/** One report at work on one file. */
struct run {
    const struct query *query;
    struct trace *trace;
    struct selection *selection;
    struct result *result;

    unsigned idle_aspects; /* a report adds those declared ones that its file gave no use */

    /* If set, the report must answer from it, and of the trace read only counts and the extent. */
    struct timeline *timeline;

    /** Loads more, whole: for a report whose needs are open-ended, or to explain a lack. */
    bool (*load)(struct run *run, const struct needs *needs, GError **error);

    /* This file alone, unless the report `sees_all_files`. */
    const struct run_file *files;
    size_t file_count;
};

/** What a tab takes of the viewer's selection. */
enum tab_scope {
    TAB_OF_SPANS,    /* all of it */
    TAB_OF_GPUS,     /* the window and whole GPUs, as the rest would make busy time look idle */
    TAB_OF_RANKS,    /* the window alone; for captures with several ranks or GPUs */
    TAB_OF_PROFILES, /* all of it; for kernels that were profiled one by one, and for no others */
};

/** Where the viewer shows a report. */
struct tab {
    int place; /* lower ones come first */
    const char *id, *title;
    const char *query;
    enum tab_scope scope;
};

struct report {
    const char *name;
    const char *summary; /* one line */

    /** Declares all that `run` reads. It sees no file, and leaves bad arguments to `run`. */
    void (*declare)(struct needs *needs, const struct query *query);

    /** Returns false with ERROR_NOT_CAPTURED if the file lacks its data; see run_require(). */
    bool (*run)(struct run *run, GError **error);

    /** What it returns; also the help. Several tables follow one another up to a NULL name. */
    const struct table_spec *table;
    const void *data; /* for `declare` and `run` */

    /**
     * Between spaces: "base" is a switch, "rows=N" takes a value, and "*" is anything. A value that
     * is called NAME, REGEX, TEXT or LIST may hold colons and commas. One that is a pair, as in
     * "class=NAME=REGEX", may repeat, and gets a line for each time.
     */
    const char *arguments;
    const char *aliases; /* between spaces */
    const char *help;
    const char *bare_argument; /* the one whose value may stand alone, as in steps:NAME */
    const char *table_switch;  /* a switch that adds a second table to its only one */
    const struct tab *tabs;    /* up to one whose id is NULL; may be NULL */
    bool is_unlisted;          /* a step of some command, not for `nspan reports` */
    bool has_several_tables;
    bool shows_health; /* in its table, so that it needs no notes on that */
    bool
        sees_all_files; /* in one run, which holds them all in memory, unless --per-rank is given */

    /** If set and true, `run` is given the file's timeline, where the file has one. */
    bool (*suits_timeline)(const struct query *query, const struct selector *selector);

    /** If set, turns the finished tables of all files into the ones that users see. */
    bool (*conclude)(const struct query *query, const struct result *partial, struct result *result,
                     GError **error);

    /** If set, amends the merged, unfinished tables by the evidence in reports/ranks/evidence.h. */
    void (*compare_ranks)(struct result *result);
};

/** A report with its arguments. */
struct query {
    const struct report *report;
    char *text;            /* as typed: "cuda_gpu_kern_sum:base" */
    GHashTable *arguments; /* text to text; "" for a switch */
    size_t limit;          /* rows that the caller will use; SIZE_MAX for all, 0 if not stated */
    const char *order;     /* of the first table, as in a table_spec; NULL for the report's own */
    bool is_optional;      /* says nothing if its data was not captured */
    bool joins_ranks;      /* whatever --per-rank says */
};

struct query *query_create(const struct report *report);
void query_destroy(struct query *query);
DEFINE_GUARD(query, query_destroy)

/** Fails unless the report takes that argument. `value` is NULL for a switch. */
bool query_set(struct query *query, const char *name, const char *value, GError **error);

/** query_set() with each of `values` whose place in `names` holds `name`. */
bool query_set_each(struct query *query, const char *name, const GPtrArray *names,
                    const GPtrArray *values, GError **error);

/** Fails if its arguments contradict each other. */
bool query_check(const struct query *query, GError **error);

/** NULL if it was not given. */
const char *query_argument(const struct query *query, const char *name);

static inline bool query_has_several_tables(const struct query *query)
{
    const char *adds_table = query->report->table_switch;
    return query->report->has_several_tables || (adds_table && query_argument(query, adds_table));
}

/* These leave `*value` alone if the argument was not given. */
bool query_integer(const struct query *query, const char *name, int64_t least, int64_t *value,
                   GError **error);
bool query_duration(const struct query *query, const char *name, int64_t *value, GError **error);

/** How many rows to compute: `rows=`, else the caller's limit, else `usual`. SIZE_MAX for all. */
bool query_rows(const struct query *query, size_t usual, size_t *rows, GError **error);

/** For a report whose by= can only be "class". Naming a class= asks for classes too. */
bool query_wants_classes(const struct query *query, bool *wants, GError **error);

/** Adds the report's first table. */
struct table *run_table(struct run *run);

/** Fails with ERROR_NOT_CAPTURED and the importer's advice, unless one of the kinds has spans. */
bool run_require(struct run *run, uint64_t kinds, GError **error);

/** Fails if none of the kinds that the flags choose was captured, and notes those that were not. */
bool run_require_chosen(struct run *run, GError **error);

/** The same failure for any topic. `what` is plural: "CPU samples". */
bool run_lacks(struct run *run, enum topic topic, const char *what, GError **error);

/** The same for a file without any spans. */
bool run_lacks_events(struct run *run, GError **error);

/** Fails as not captured for profiled launches, whose axis is made up. `what` they lack is a noun.
 */
bool run_require_timeline(struct run *run, const char *what, GError **error);

/** For reports on idle time: says so if the flags leave out some of a GPU's work. */
void note_narrowed_work(struct run *run);

/** For reports on the window: says so if the trace is profiled launches laid end to end. */
void note_profiled_apart(const struct trace *trace, struct result *result);

static inline struct cell string_cell(const struct run *run, int64_t string)
{
    return string == NO_VALUE || string == 0 ? NULL_CELL
                                             : text_cell(trace_text(run->trace, string));
}
