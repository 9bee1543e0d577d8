/* CPU samples within a selection. */
#pragma once

#include "select/selected.h"

struct sample {
    int64_t time, pid, tid, core;
    int64_t cycles; /* NO_VALUE if the capture has none */
    int64_t weight; /* the cycles, or else 1 */
    struct stack stack;
};

#define SAMPLE_ASPECTS (ASPECT_WINDOW | ASPECT_PID | ASPECT_TID | ASPECT_NAME)

/** The struct samples that the window and the thread flags pass. --name looks at their stacks. */
GArray *select_samples(struct selection *selection, bool with_stacks);
void need_samples(struct needs *needs, bool with_stacks);

const char *function_symbol(const struct trace *trace, uint32_t function);
const char *function_module(const struct trace *trace, uint32_t function);

/** Appends the symbols, innermost first. */
void append_stack(GString *text, const struct trace *trace, struct stack stack,
                  const char *separator);
