/* The viewer's requests, whose fields are typed in web/types.js, and what they share. */
#pragma once

#include "server/viewer.h"

typedef bool request_handler(struct viewer *viewer, json_t *request, struct reply *reply,
                             GError **error);

request_handler answer_viewport, answer_overview;   /* viewport.c */
request_handler answer_span;                        /* spans.c */
request_handler answer_details;                     /* details.c */
request_handler answer_search, answer_neighbour;    /* search.c */
request_handler answer_hits;                        /* likewise */
request_handler answer_states;                      /* states.c */
request_handler answer_report;                      /* reports.c */
request_handler answer_path;                        /* path.c */
request_handler answer_statistics;                  /* statistics.c */
request_handler answer_iterations;                  /* iterations.c */
request_handler answer_kernels, answer_launch_page; /* kernels.c */
request_handler answer_unknown;                     /* unknown.c */

/** Files, tracks, graphs, tabs, the first selection and `notes`, which it adds to; or NULL. */
json_t *describe_layout(struct viewer *viewer, struct result *notes, GError **error);
void need_layout(struct needs *needs);

/** For each string a number that is the same in every file, and ignores running numbers. */
uint8_t *choose_colours(const struct lod_names *names);

/** For each name of GPU work, 1 + the position of its class in `known`, which it adds to. */
uint8_t *choose_classes(const struct lod *lod, GPtrArray *known);

/* Single spans; spans.c. */

struct span {
    struct viewer_file *file;
    const struct lod_kind *kind;
    uint32_t row;
};

/** A request names a span by its file, its track, and its row or else its start and end. */
bool field_span(const struct viewer *viewer, const json_t *request, struct span *span,
                GError **error);

/** Its position in the index's tracks. */
size_t track_number(struct span span);

json_t *span_json(const struct viewer *viewer, struct span span);

/* Reading requests; fields.c. */

/** An integer field, which may be a string because JavaScript's numbers have 53 bits. */
bool field_integer(const json_t *request, const char *name, int64_t least, int64_t most,
                   int64_t *value, GError **error);

/** "" if there is no such text. */
const char *field_text(const json_t *request, const char *name);

/** The file that "file" numbers, or NULL. */
struct viewer_file *field_file(const struct viewer *viewer, const json_t *request, GError **error);

/** From "start", "shift" and "buckets". */
bool field_grid(const json_t *request, struct lod_grid *grid, GError **error);

/** The selector that the command-line arguments in that field state, or NULL. */
struct selector *field_selector(const json_t *request, const char *name, GError **error);

/** A pattern that finds `text` in any case. */
GRegex *literal_pattern(const char *text);

/** In decimal, as a string; null for NO_VALUE. */
json_t *exact_json(int64_t value);

/** For text that may not be UTF-8, such as a path. */
json_t *text_json(const char *text);

/* Results; reports.c. */

/** A finished result with at most `limit` rows of each table. */
json_t *result_json(const struct result *result, size_t limit);

/** An integer cell as exact_json() gives it. */
json_t *id_json(const struct table *table, size_t row, const char *column);

/** The first few thousand, for the page to shade. */
json_t *windows_json(const struct intervals *windows);

/** "nspan COMMAND FILES ARGUMENTS SELECTION", which prints the numbers of that answered request. */
json_t *command_json(const struct viewer *viewer, const char *command, const char *arguments,
                     const struct request *asked);

enum { MAX_TABLE_ROWS = 1000000 };
