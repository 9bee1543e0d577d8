/* Call stacks. */
#pragma once

#include "base/keys.h"

enum stack_set { STACKS_SAMPLED, STACKS_OSRT, STACKS_CUDA, STACKS_SYSCALL, STACK_SETS };

enum { MAX_STACK_DEPTH = 10000 };

/** The key of a function in `trace->functions`: two strings. */
enum { FUNCTION_SYMBOL, FUNCTION_MODULE, FUNCTION_KEY_WIDTH };

struct stacks {
    size_t count;
    int64_t *id;      /* ascending */
    size_t *first;    /* count + 1 positions in `frames` */
    uint32_t *frames; /* functions */
};

struct stack {
    size_t depth;
    const uint32_t *frames; /* innermost first */
};

/** Of depth 0 if the file has no stack with that id. */
struct stack stacks_find(const struct stacks *stacks, int64_t id);

void stacks_deinit(struct stacks *stacks);
