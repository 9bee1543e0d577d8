/* Turns the batches of one event table into columns of spans. */
#pragma once

#include "base/parallel.h"
#include "import/nsys/gather.h"
#include "import/nsys/importer.h"
#include "import/nsys/span_tables.h"

/** The gathered columns, when the reader makes spans. Wanted attributes follow, in their order. */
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
    bool makes_spans; /* otherwise it only counts, and adds attributes if there are any */
    uint64_t attributes;
    struct scan scan;
    struct gather gather;

    /* Slots of the scan, or -1. */
    int start, end, class, end_owner, correlation;
    int name[NAME_COLUMNS], place[PLACE_STYLE], attribute[ATTRIBUTES];
    uint32_t default_name;
    GArray *labels; /* of uint32_t strings */

    pthread_mutex_t lock;
    struct keys places;  /* numbered as in the gathered track column */
    struct keys domains; /* (pid, domain id) to a uint32_t string */
    struct span_worker workers[MAX_WORKERS];
};

/** Prepares `reader->scan` for what the kind is waiting for. */
struct span_reader *span_reader_create(struct importer *importer, const struct span_source *source);
void span_reader_destroy(struct span_reader *reader);

/** The scan's consumer, whose context is the reader. */
bool span_reader_consume(void *context, unsigned worker_number, struct batch *batch,
                         GError **error);
