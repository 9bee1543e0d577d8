#include "source/ncurep/layout.h"

enum { FILTER_LEAST = 1, FILTER_MOST, FILTER_RANGE };

static bool fits_range(uint64_t capability, struct protobuf range)
{
    return capability >= protobuf_integer(range, FILTER_LEAST, 0) &&
           capability <= protobuf_integer(range, FILTER_MOST, UINT64_MAX);
}

bool ncu_fits(uint64_t capability, struct protobuf filter)
{
    bool has_ranges = false, is_in_range = false;
    for (struct protobuf rest = filter, range; protobuf_next_child(&rest, FILTER_RANGE, &range);) {
        has_ranges = true;
        is_in_range |= fits_range(capability, range);
    }
    return !capability || (has_ranges ? is_in_range : fits_range(capability, filter));
}

struct protobuf ncu_referenced_name(const struct ncu_result *result, struct strings *strings,
                                    uint64_t capability, struct protobuf reference)
{
    struct protobuf name = {0}, other;
    if (ncu_fits(capability, protobuf_child(reference, REFERENCE_FILTER)))
        name = protobuf_child(reference, REFERENCE_NAME);
    while (!keys_lookup(&result->metrics, KEY(ncu_intern(strings, name))) &&
           protobuf_next_child(&reference, REFERENCE_ALTERNATIVE, &other))
        if (ncu_fits(capability, protobuf_child(other, ALTERNATIVE_FILTER)))
            name = protobuf_child(other, ALTERNATIVE_NAME);
    return name;
}

static int compare_sections(const void *first, const void *second)
{
    uint64_t a = protobuf_integer(*(const struct protobuf *)first, SECTION_ORDER, 0),
             b = protobuf_integer(*(const struct protobuf *)second, SECTION_ORDER, 0);
    return (a > b) - (a < b);
}

GArray *ncu_sorted_sections(const struct ncu_result *result)
{
    GArray *all = g_array_new(FALSE, FALSE, sizeof(struct protobuf));
    for (struct protobuf rest = result->message, section;
         protobuf_next_child(&rest, RESULT_SECTION, &section);)
        g_array_append_val(all, section);
    g_array_sort(all, compare_sections);
    return all;
}
