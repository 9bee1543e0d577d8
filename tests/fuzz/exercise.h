#pragma once

#include "engine/engine.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/** Runs a report and formats it, as the command line would. Any error is a fine outcome. */
void exercise(struct job *job, const char *const *selection_words, const char *report,
              const char *format);
