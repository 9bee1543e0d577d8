/* What the readers of a result's sections share. docs/formats.md lists the fields. */
#pragma once

#include "source/ncurep/result.h"

enum { RESULT_SECTION = 17 };
enum { SECTION_IDENTIFIER = 1, SECTION_TITLE, SECTION_ORDER, SECTION_HEADER, SECTION_BODY };
enum { HEADER_METRIC = 2, BODY_ITEM = 1, BODY_TITLE, ITEM_FILTER = 200 };
enum { REFERENCE_NAME = 1, REFERENCE_LABEL, REFERENCE_FILTER = 6, REFERENCE_ALTERNATIVE };
enum { ALTERNATIVE_NAME = 1, ALTERNATIVE_FILTER = 3 };

/** Whether a filter passes that compute capability: 10 * major + minor, or 0 to pass all. */
bool ncu_fits(uint64_t capability, struct protobuf filter);

/**
 * The name that a reference to a metric has on that GPU, of which one that the result has goes
 * first. Empty if it is not meant for the GPU.
 */
struct protobuf ncu_referenced_name(const struct ncu_result *result, struct strings *strings,
                                    uint64_t capability, struct protobuf reference);

/** The result's sections (struct protobuf), in the order in which they are shown. */
GArray *ncu_sorted_sections(const struct ncu_result *result);
