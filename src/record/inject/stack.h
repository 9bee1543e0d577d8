/* Stacks are copied, not unwound: an unwinder would take the loader's locks. These set errno. */
#pragma once

#include "record/spool.h"

/** Writes the process's mappings, if code was loaded or unloaded since they were last written. */
void write_changed_mappings(int64_t time);

/**
 * Copies the stack of whoever called the function with that frame address. STACK_COPY_BYTES must
 * follow `copy`. Does nothing on processors other than x86-64.
 */
void copy_stack(void *const *frame, struct stack_copy *copy);
