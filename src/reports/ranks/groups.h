/* Who communicates with whom, as tables of `stragglers`. */
#pragma once

#include "reports/ranks/blame.h"
#include "table/result.h"

extern const struct column group_columns[], peer_columns[];

void add_groups(const struct namer *namer, struct table *table);
void add_peers(const struct inquiry *inquiry, struct table *table);
