/* The steps that a reader takes on each batch. */
#pragma once

#include "import/nsys/span_reader.h"

/** The consumer of a reader's scan, whose context is the reader. */
bool span_reader_consume(void *context, unsigned worker_number, struct batch *batch,
                         GError **error);
