#pragma once

#include "table/result.h"

/** A table whose columns a user named. Names are made distinct; a suffix such as _ns gives the
 * unit. */
struct table *add_user_table(struct result *result, const char *name, const char *const *columns,
                             size_t count);
