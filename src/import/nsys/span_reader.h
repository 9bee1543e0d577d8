/* Turns the batches of one event table into columns of spans. */
#pragma once

#include "base/parallel.h"
#include "import/nsys/gather.h"
#include "import/nsys/importer.h"
#include "import/nsys/span_arguments.h"
#include "import/nsys/span_tables.h"
#include "model/load.h"

/** The gathered columns, when the reader makes spans. Attributes follow, then arguments' keys. */
enum { GATHERED_START, GATHERED_END, GATHERED_NAME, GATHERED_TRACK };

/** A track as the file has it. */
enum {
    PLACE_OWNER,
    PLACE_DEVICE,
    PLACE_CONTEXT,
    PLACE_STREAM,
    PLACE_DOMAIN,
    PLACE_STYLE,
    PLACE_WIDTH
};

struct span_worker {
    struct census census;
    struct keys places; /* a copy of what it has looked up in the reader's */
    size_t capacity;
    uint32_t *rows, *row_places;
    uint8_t *styles;
    int64_t *scratch;
};

struct span_reader {
    struct importer *importer;
    struct span_source source;
    const struct load *load;
    const struct kind_load *asked; /* the kind's share of `load` */
    bool counts;                   /* this pass takes the census, so it reads every row */
    bool finds_tracks;             /* of the rows that it reads */
    bool notes_bounds;             /* of each batch, for a later pass */
    bool makes_spans;              /* otherwise it adds attributes, if it is asked for any */
    uint64_t attributes;
    struct argument_reader arguments;
    struct scan scan;
    struct gather gather;

    /* Slots of the scan, or -1. */
    int start, end, class, end_owner, correlation;
    int name[NAME_COLUMNS], place[PLACE_STYLE], attribute[ATTRIBUTES];
    uint32_t default_name;
    GArray *labels;     /* of uint32_t strings */
    uint8_t *may_match; /* by string, for `asked->name_starts`; or NULL */

    pthread_mutex_t lock;
    struct keys places; /* numbered as in the gathered track column */

    struct span_worker workers[MAX_WORKERS];
};

/** Prepares `reader->scan`, but for its consumer, for what `load` asks of the source's kind. */
struct span_reader *span_reader_create(struct importer *importer, const struct span_source *source,
                                       const struct load *load);
void span_reader_destroy(struct span_reader *reader);

/** Whether a name, which is not terminated, starts with one of the `name_starts` asked for. */
bool span_reader_may_match(const struct span_reader *reader, const char *name, size_t size);
