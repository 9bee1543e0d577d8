/* How the export's event tables map to kinds of spans. A new table is one row in span_tables.c. */
#pragma once

#include "model/spans.h"

enum { NAME_COLUMNS = 2 };

/** A column that becomes an argument of the spans that have a value in it. */
struct argument_column {
    const char *column, *name;
    enum { AS_STORED, AS_UNSIGNED, AS_STRING_ID } form;
};

/* Column names may list alternatives, "a|b". */
struct span_table {
    const char *table; /* in upper case; may end in '*' */
    size_t kind;
    const char *names[NAME_COLUMNS]; /* the first that has a text or a text's id names a span */
    const char *const *labels;       /* if set, names[0] holds an index into this NULL-ended list */
    const char *default_name;        /* if NULL, a nameless span is counted as a flaw */
    const char *family;              /* becomes the track's domain */
    int only_class, except_class;    /* of eventClass; 0 for no such rule */
    const struct argument_column *arguments; /* up to a NULL column; may be NULL */
    const char *what; /* describes the kind once this table has rows; may be NULL */
};

/** Ends with a row whose table is NULL. */
extern const struct span_table span_tables[];
extern const struct span_table unknown_span_table;

/** What an export calls the copy, synchronisation, memset or graph with that code. */
const char *span_label(size_t kind, int64_t code);

struct attribute_column {
    const char *names;
    bool is_string;
};

extern const struct attribute_column attribute_columns[ATTRIBUTES];

enum { CLASS_CALL_STACK = 67, NVTX_DOMAIN_CREATED = 75 };

/** STYLE_NONE for rows that are not spans, such as those that name a thread. */
static inline enum range_style nvtx_style(int64_t event_type)
{
    /* The higher number of each pair is for ranges imported from an .nvtxt file. */
    if (event_type == 59 || event_type == 70)
        return STYLE_PUSH_POP;
    if (event_type == 60 || event_type == 71)
        return STYLE_START_END;
    return event_type == 34 || event_type == 65 ? STYLE_MARK : STYLE_NONE;
}
