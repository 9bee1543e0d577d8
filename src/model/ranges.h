/* NVTX ranges by name. */
#pragma once

#include "model/folding.h"
#include "model/trace.h"

/** The name column of the NVTX spans, folded or not. Lasts as long as those. */
const uint32_t *range_names(struct trace *trace, bool folded);

/** A range's name as NVIDIA's reports show it: "DOMAIN:name", or the bare name. A string. */
uint32_t range_title(struct trace *trace, uint32_t name, int64_t domain);

/**
 * The rows (uint32_t) of the instances of NAME[@DOMAIN][/INDEX], by start. A name that itself holds
 * '@' or '/' needs no escape. With `folded`, NAME may also keep some or all of its numbers, and
 * then means only the ranges with those. Fails, with a suggestion, if there is none.
 */
GArray *find_ranges(struct trace *trace, const char *text, bool folded, GError **error);

/** The same for the ranges whose name, never folded, matches one of `patterns` (of GRegex). */
GArray *find_matching_ranges(struct trace *trace, const GPtrArray *patterns, GError **error);

/** Adds texts such that any range that find_ranges() finds for `text` starts with one of them. */
void add_range_name_starts(GPtrArray *starts, const char *text);
