#pragma once

#include "nspan.h"
#include "table/result.h"

/** Takes a finished result over. Without `has_several_tables`, the number of its tables decides. */
struct nspan_result *publish_result(struct result *result, bool has_several_tables);
