/* The source files that a capture holds. No path here is ever opened. */
#pragma once

#include "base/strings.h"
#include "model/code.h"
#include "source/protobuf.h"

struct source_files;

struct source_files *source_files_create(void);
void source_files_destroy(struct source_files *files);
DEFINE_GUARD(source_files, source_files_destroy)

/** Copies the contents, unless it has a file of that path and size. */
void source_files_add(struct source_files *files, const char *path, struct protobuf contents);

/** Sets the `text` and `source` of every place. */
void source_files_quote(struct source_files *files, struct code *code, struct strings *strings);
