/* The count and total time of each name. */
#pragma once

#include "select/selected.h"

struct name_total {
    uint32_t name, domain; /* strings */
    int64_t count, total;
};

/** A struct name_total for each name among a kind's leniently selected spans, but marks. In no
 * order. */
GArray *total_by_name(struct selection *selection, size_t kind);
