/* Output formats and their arguments. */
#pragma once

#include "base/error.h"

#include <stdint.h>

enum format_type {
    FORMAT_COLUMN,
    FORMAT_TABLE,
    FORMAT_MARKDOWN,
    FORMAT_HDOC,
    FORMAT_HTABLE,
    FORMAT_CSV,
    FORMAT_TSV,
    FORMAT_JSON,
    FORMAT_JSONL,
    FORMATS
};

struct format_description {
    const char *name, *extension, *arguments, *help;
};

extern const struct format_description formats[FORMATS];

struct time_unit {
    const char *name; /* "us" */
    int digits;       /* 3 */
};

struct size_unit {
    const char *name;
    int64_t bytes;
};

enum { MAX_FORMAT_TEXT = 1000, MAX_GIVEN_WIDTHS = 64, AUTOMATIC_WIDTH = -1 };

struct format {
    enum format_type type;
    bool no_header, no_limit, is_raw, escapes_tabs;
    const struct time_unit *time; /* NULL if none was asked for */
    const struct size_unit *size; /* likewise */
    size_t width_count;
    int widths[MAX_GIVEN_WIDTHS]; /* 0 hides the column */
    char title[MAX_FORMAT_TEXT + 1], css[MAX_FORMAT_TEXT + 1];
};

/** From NAME[:ARGUMENT...]. */
bool format_parse(const char *text, struct format *format, GError **error);

/** Takes "us", "usec", "microseconds" or any start of the long names. NULL on error. */
const struct time_unit *time_unit_parse(const char *text, GError **error);

/** The format that a file name's extension implies, or FORMATS. */
enum format_type format_of_path(const char *path);

static inline bool format_is_for_people(enum format_type type)
{
    return type < FORMAT_CSV;
}
