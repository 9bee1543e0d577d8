/* Reads a table with a row for each frame of a stack, into four bytes for each. */
#pragma once

#include "import/nsys/importer.h"

/** NULL if the file lacks the set's table. Needs import_strings(). */
struct stack_reader *stack_reader_create(struct importer *importer, enum stack_set set);
void stack_reader_destroy(struct stack_reader *reader);
DEFINE_GUARD(stack_reader, stack_reader_destroy)

/** For the caller to run. */
struct scan *stack_reader_scan(struct stack_reader *reader);

/** After that: gives the trace the stacks. */
bool stack_reader_finish(struct stack_reader *reader, GError **error);
