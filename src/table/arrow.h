/* A finished table as an Arrow stream of one batch. */
#pragma once

#include "table/arrow_abi.h"
#include "table/table.h"

/**
 * Numbers are the table's own memory, so the stream and each array hold a reference to `owner`,
 * which must keep the table alive. Each column of texts gets a sorted dictionary of its own.
 * Where a column mixes numbers and texts, the texts follow as the column NAME_text.
 */
void table_to_arrow(const struct table *table, GBytes *owner, struct ArrowArrayStream *stream);
