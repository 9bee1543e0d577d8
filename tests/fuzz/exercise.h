#pragma once

#include "model/trace.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/** Runs a report and formats it, as the command line would. Any error is a fine outcome. */
void exercise(struct trace *trace, const char *const *selection_words, const char *report,
              const char *format);
