/* What the files of this folder share while they turn nvprof's tables into the model. */
#pragma once

#include "import/call_finder.h"
#include "import/nsys/values.h"

#define ACTIVITY(name) "CUPTI_ACTIVITY_KIND_" name

struct nvprof_import {
    struct trace *trace;
    int64_t pid;          /* a file has one process; NO_VALUE until a row names it */
    struct keys strings;  /* the file's id to a uint32_t string */
    struct keys contexts; /* to the int64_t GPU */
    struct keys namings;  /* see name_kernel_from() */
    struct keys markers;  /* by id, a struct marker_rows */
    struct call_finder finder;
    bool has_long_name;
};

struct table_row {
    struct nvprof_import *import;
    const struct batch *batch;
    size_t index;
    int variant; /* of the table's reader */
};

struct table_reader {
    const char *table;
    const char *columns; /* with spaces between; one that the table lacks is NULL in each row */
    void (*read)(const struct table_row *row);
    int variant; /* tells the tables of one function apart */
};

/* Each list ends with a NULL table. They are read in this order. */
extern const struct table_reader description_readers[], host_readers[], gpu_readers[];

/** NO_VALUE for NULL. */
static inline int64_t row_integer(const struct table_row *row, size_t column)
{
    return cell_integer(&row->batch->columns[column], row->index);
}

/** CUPTI's ids have 32 bits and no sign, but are stored with one. All ones is none: NO_VALUE. */
static inline int64_t row_id(const struct table_row *row, size_t column)
{
    int64_t id = row_integer(row, column);
    return id == NO_VALUE || (uint32_t)id == UINT32_MAX ? NO_VALUE : (int64_t)(uint32_t)id;
}

/** 0 is a time that CUPTI could not take: NO_VALUE. */
static inline int64_t row_time(const struct table_row *row, size_t column)
{
    int64_t time = row_integer(row, column);
    return time > 0 && time <= MAX_TIME ? time : NO_VALUE;
}

/** The string that the column refers to; or 0. */
static inline uint32_t row_string(const struct table_row *row, size_t column)
{
    const uint32_t *string = keys_lookup(&row->import->strings, KEY(row_integer(row, column)));
    return string ? *string : 0;
}

/** Copies the start of a blob, and fills up with zeros. */
void row_bytes(const struct table_row *row, size_t column, void *bytes, size_t size);

/** The thread, or only the process, that an objectKind and the objectId after it name. */
struct track row_owner(const struct table_row *row, size_t column);

/** The two rows of a range, or the one of a mark, and their data. */
struct marker_rows {
    struct interval time; /* 0 for an end that is not there */
    struct track track;
    int64_t last_tid, category;
    uint32_t name;
    struct argument payload; /* with the name 0 if there is none */
};

/** Once all tables are read. */
void add_markers(struct nvprof_import *import);
void read_marker(const struct table_row *row);
void read_marker_data(const struct table_row *row);
