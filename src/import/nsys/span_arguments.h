/* Reads the columns of an event table that become open-ended arguments of its spans. */
#pragma once

#include "base/parallel.h"
#include "import/nsys/importer.h"
#include "import/nsys/span_tables.h"

/** Starts as all zeros. */
struct argument_reader {
    size_t count;
    struct {
        int slot;
        uint32_t name; /* a string */
        int form;      /* as in struct argument_column */
    } columns[MAX_SCAN_COLUMNS];
    GArray *found[MAX_WORKERS];
};

void argument_reader_deinit(struct argument_reader *reader);

/** Adds its columns to the scan. Of an unknown table, those are all that nothing else means. */
void argument_reader_plan(struct argument_reader *reader, struct importer *importer,
                          const struct span_table *description, struct scan *scan);

/** Reads the listed rows of a batch, and gives each a key, which ascends through the table. */
void argument_reader_consume(struct argument_reader *reader, const struct importer *importer,
                             unsigned worker, struct batch *batch, const uint32_t *rows,
                             size_t count, int64_t *keys);

/** `keys` has those of all `count` rows that were read, which are the kind's from `first_row`. */
void argument_reader_finish(struct argument_reader *reader, struct trace *trace, size_t kind,
                            const int64_t *keys, size_t count, size_t first_row);
