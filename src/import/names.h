/* What a file's name says that it holds. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum name_sort {
    NAMED_OTHER,
    NAMED_SYSTEMS, /* .nsys-rep, .qdrep */
    NAMED_EXPORT,
    NAMED_COMPUTE,
    NAMED_STREAM, /* .qdstrm */
    NAMED_ARCHIVE,
    NAMED_JSON, /* other programs use this extension and the next ones too */
    NAMED_NVPROF,
};

struct capture_name {
    enum name_sort sort;
    const char *extension; /* ".sqlite", also for "run.SQLITE.gz"; NULL for NAMED_OTHER */
    size_t stem_length;    /* of the path before that */
    bool is_compressed;
};

/** Looks past a last .gz or .zst. */
struct capture_name capture_name_of(const char *path);
