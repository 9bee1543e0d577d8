/* Counts of the events that become no row, and what they are. */
#pragma once

#include "source/source.h"

enum { CENSUS_NUMBERS = 256 }; /* the last also stands for all larger ones */

/** Calls all have the same few event types, so they are counted by their class. */
struct event_census {
    uint64_t by_type[CENSUS_NUMBERS], by_class[CENSUS_NUMBERS];
    uint64_t generic, unexported;
    uint64_t metric_notes; /* generic events that describe GPU metrics */
};

void census_merge(struct event_census *total, const struct event_census *part);

/** One remark for each type or class. `path` is for the command that would decode them. */
void census_describe(const struct event_census *census, const char *path, source_remark *remark,
                     void *context);

/** Once for each family, but for bookkeeping. */
void census_list(const struct event_census *census, source_undecoded *receive, void *context);

/** True if some undecoded event belongs, or for all we know may belong, in this export table. */
bool census_may_fill(const struct event_census *census, const char *table, bool is_decoded_table);
