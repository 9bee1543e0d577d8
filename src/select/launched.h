/* The GPU work that --launched-in or --filter-nvtx keeps. Needs need_origins(). */
#pragma once

#include "select/origins.h"

/** By row, whether it passes. Free it with g_free(). */
uint8_t *choose_launched(struct selection *selection, size_t kind);

/** Texts on what the flag inferred, and on what it left out that the reader may expect. */
GPtrArray *describe_launched(struct selection *selection);
