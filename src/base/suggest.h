/* Finds the known name that a mistyped one was most likely meant to be. */
#pragma once

#include "base/guard.h"

#include <stddef.h>

/** Set `typed` and leave the rest zero. */
struct suggestion {
    const char *typed;
    const char *best; /* borrowed; NULL if nothing came close */
    size_t distance;
    char *phrase;
};

void suggestion_deinit(struct suggestion *suggestion);
void suggestion_offer(struct suggestion *suggestion, const char *name);

/** "did you mean 'x'?", or `otherwise`. */
const char *suggestion_phrase(struct suggestion *suggestion, const char *otherwise);
