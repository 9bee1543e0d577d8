#pragma once

#include "source/source.h"

enum sqlite_reader {
    SQLITE_READER_FASTEST, /* the page scanner, wherever it applies */
    SQLITE_READER_LIBRARY, /* libsqlite3 only */
};

/** `input` must outlive the source. */
struct source *sqlite_source_open(const struct input *input, enum sqlite_reader reader,
                                  GError **error);

/** `source` must be from sqlite_source_open(). */
bool sqlite_source_has_index(const struct source *source, const char *name);
