/* What the files of this folder share while they turn Nsight Systems tables into the model. */
#pragma once

#include "import/nsys/global_id.h"
#include "model/trace.h"
#include "source/source.h"

enum { MAX_NAME_BYTES = 1 << 20 };

struct span_table;

/** A table of the file, and how to read it as spans. */
struct span_source {
    const struct source_table *table;
    const struct span_table *description;
    size_t kind;
    int64_t first_row; /* added to ATTR_ROW, to tell a kind's tables apart */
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

    bool has_strings;
    bool has_long_string; /* captured output may be of any size, but a name may not */
    size_t direct_count;
    struct file_string *direct; /* by id, for the ids that are small enough */
    struct keys scattered;      /* any other id to its struct file_string */
};

/** Becomes the trace's loader, and owns `input`. The caller sets `source`. */
struct importer *importer_create(struct trace *trace, struct input *input);

/** NULL if the trace has another loader, or none. */
struct importer *importer_of(const struct trace *trace);

/** Refuses what is not a capture, and finds the kinds. */
bool importer_read_schema(struct importer *importer, GError **error);

/* The loaders of the trace's parts. */
bool import_strings(struct importer *importer, GError **error);
bool import_spans(struct importer *importer, bool count_all, GError **error);
bool import_derived_spans(struct importer *importer, struct spans *spans, GError **error);
bool import_records(struct importer *importer, enum record_set set, GError **error);
bool import_stacks(struct importer *importer, enum stack_set set, GError **error);
bool import_gpus(struct importer *importer, GError **error);
bool import_session(struct importer *importer, GError **error);
bool import_facts(struct importer *importer, bool thorough, GError **error);
bool import_environment(struct importer *importer, GError **error);
bool import_counters(struct importer *importer, GError **error);
bool import_generic_classes(struct importer *importer, GError **error);
bool import_generic_events(struct importer *importer, GError **error);

/** Gives CUDA calls the stacks that separate rows carry for them. */
bool import_call_stacks(struct importer *importer, struct spans *calls, GError **error);

/** The physical GPU behind a process's CUDA ordinal. Needs the GPUs loaded. */
int64_t gpu_of_ordinal(struct trace *trace, int64_t pid, int64_t ordinal);

/** The table that a part or kind is mainly read from, or NULL. */
const char *record_set_table(enum record_set set);
const char *derived_kind_table(size_t kind);
