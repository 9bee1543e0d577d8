/* GPU metric samples are packed structs, whose layouts the summary frame describes. */
#pragma once

#include <glib.h>
#include <stdint.h>

struct metric_field {
    uint64_t name_id;
    uint32_t offset;
    uint8_t size;
    uint8_t number_type; /* enum number_type */
};

/** One type of sample. A metric's id is its position, and they are sorted by offset. */
struct metric_layout {
    uint64_t type_id, name_id;
    GArray *metrics;
    size_t sample_size;
};

struct metric_layouts {
    GArray *layouts; /* of struct metric_layout, sorted by type */
};
