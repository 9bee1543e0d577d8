/* What a table with a row for each span says of it besides its time, name and track. */
#pragma once

#include "select/needs.h"

/** In the order of the columns: correlation_id, class, bytes, grid_x to grid_z, block_x to _z. */
enum span_fact { FACT_CORRELATION, FACT_CLASS, FACT_BYTES, FACT_GRID_X, SPAN_FACTS = 9 };

/** Loads nothing unless the kinds' spans are needed too. */
void need_span_facts(struct needs *needs, uint64_t kinds);

struct classes;

/** Reads those of one kind. */
struct span_facts {
    const struct spans *spans;
    uint32_t *classes; /* by the string of a name; NULL unless the kind is GPU work */
    const int64_t *columns[SPAN_FACTS];
};

/** `classes` are the user's, or NULL. */
void span_facts_init(struct span_facts *facts, struct trace *trace, size_t kind,
                     const struct classes *classes);
void span_facts_deinit(struct span_facts *facts);

/** NO_VALUE where it does not apply. The class is a string of the trace. */
static inline int64_t span_fact(const struct span_facts *facts, size_t row, enum span_fact fact)
{
    if (fact == FACT_CLASS && facts->classes)
        return facts->classes[facts->spans->name[row]];
    return facts->columns[fact] ? facts->columns[fact][row] : NO_VALUE;
}
