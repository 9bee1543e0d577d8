/* Kinds whose spans the file holds as separate begin and end events, or as samples. */
#pragma once

#include "import/nsys/record_reader.h"

extern const struct record_table scheduling_table, context_switch_table;

/** The table that such a kind is mainly read from; NULL for any other kind. */
const char *derived_kind_table(size_t kind);

/** Only counts them, unless `keeps_spans`. Then it keeps all: pairing has read them anyway. */
bool import_derived_spans(struct importer *importer, size_t kind, bool keeps_spans, GError **error);
