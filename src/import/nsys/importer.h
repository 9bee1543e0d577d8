/* What the files of this folder share while they turn Nsight Systems tables into the model. */
#pragma once

#include "import/nsys/global_id.h"
#include "import/nsys/zero_starts.h"
#include "model/builder.h"
#include "source/source.h"

enum { MAX_NAME_BYTES = 1 << 20 };

#define CHANGED_WHILE_READ "the file changed while it was being read; wait until it is written"

struct metric_reader;
struct span_table;

/** What a first pass found in one batch of a table, so that a later one can leave it unread. */
struct batch_bounds {
    size_t rows;
    struct interval time, ids; /* of its spans, both ends included */
};

/** A table of the file, and how to read it as spans. */
struct span_source {
    const struct source_table *table;
    const struct span_table *description;
    size_t kind;
    int64_t first_row; /* added to ATTR_ROW, to tell a kind's tables apart */
    GArray *batches;   /* of struct batch_bounds, by sequence; empty if no pass has noted them */
};

/** One of the file's strings in the trace's pool. Each is 1 + the id, so that 0 is "none". */
struct file_string {
    uint32_t text;
    uint32_t call_name; /* the same without an API version suffix */
};

struct importer {
    struct loader loader;
    struct trace *trace;
    struct input *input;
    struct source *source;
    bool is_export;
    GArray *span_sources; /* of struct span_source */
    struct keys domains;  /* (pid, NVTX domain id) to a uint32_t string */
    GHashTable *fetched; /* struct record_table to the struct records that a shared pass has read */
    struct zero_starts zero_starts;
    struct metric_reader *metrics[COUNTER_SOC + 1]; /* by source; NULL without such a table */

    bool has_home_machine;
    int64_t home_machine; /* see pid_on_machine() */

    uint64_t claimed_parts;
    bool has_strings;
    bool has_long_string; /* captured output may be of any size, but a name may not */
    size_t direct_count;
    struct file_string *direct; /* by id, for the ids that are small enough */
    struct keys scattered;      /* any other id to its struct file_string */
};

/** The model's pid for a global id. */
static inline int64_t model_pid(const struct importer *importer, int64_t global_id)
{
    return pid_on_machine(importer->home_machine, machine_of(global_id), pid_of(global_id));
}

/** True only the first time, for a part that several others are derived from. */
static inline bool claim_part(struct importer *importer, enum trace_part part)
{
    bool is_new = !(importer->claimed_parts & BIT(part));
    importer->claimed_parts |= BIT(part);
    return is_new;
}
