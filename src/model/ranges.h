/* NVTX ranges by name. */
#pragma once

#include "model/trace.h"

/** `name` without running numbers: "aten::mm, op_id = 7" and "step 12" lose theirs. */
char *fold_name(const char *name);

/** The same, but numbers inside the name become N too: "step 10 to 20" gives "step N to N". */
char *fold_every_number(const char *name);

/** The name column of the NVTX spans, folded or not. Lasts as long as those. */
const uint32_t *range_names(struct trace *trace, bool folded);

/** A range's name as NVIDIA's reports show it: "DOMAIN:name", or the bare name. A string. */
uint32_t range_title(struct trace *trace, uint32_t name, int64_t domain);

/**
 * The rows (uint32_t) of the instances of NAME[@DOMAIN][/INDEX], by start. A name that itself holds
 * '@' or '/' needs no escape. Fails, with a suggestion, if there is none.
 */
GArray *find_ranges(struct trace *trace, const char *text, bool folded, GError **error);

/** Adds texts such that any range that find_ranges() finds for `text` starts with one of them. */
void add_range_name_starts(GPtrArray *starts, const char *text);
