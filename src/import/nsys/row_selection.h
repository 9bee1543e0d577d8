#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/** Which rows an export gets. */
struct row_selection {
    /** Asked about each span. Every kind must be loaded whole, with ATTR_ROW. */
    bool (*has_span)(void *context, size_t kind, size_t row);

    /** Asked about other rows that have a time, such as samples. */
    bool (*has_moment)(void *context, int64_t time);
    void *context;
};
