#include "analysis/gpu/span_facts.h"

#include "analysis/gpu/classes.h"

static const struct {
    enum attribute attribute;
    uint64_t kinds;
} sources[SPAN_FACTS] = {
    [FACT_CORRELATION] = {ATTR_CORRELATION, LAUNCH_KIND_BITS | BIT(KIND_SYNC)},
    [FACT_BYTES] = {ATTR_BYTES, BIT(KIND_MEMCPY) | BIT(KIND_MEMSET)},
    [FACT_GRID_X] = {ATTR_GRID_X, BIT(KIND_KERNEL)},
    {ATTR_GRID_Y, BIT(KIND_KERNEL)},
    {ATTR_GRID_Z, BIT(KIND_KERNEL)},
    {ATTR_BLOCK_X, BIT(KIND_KERNEL)},
    {ATTR_BLOCK_Y, BIT(KIND_KERNEL)},
    {ATTR_BLOCK_Z, BIT(KIND_KERNEL)},
};

void need_span_facts(struct needs *needs, uint64_t kinds)
{
    for (size_t kind = 0; kind < BUILTIN_KINDS; kind++)
        for (size_t fact = 0; fact < SPAN_FACTS; fact++)
            if (has_kind(kinds & sources[fact].kinds, kind))
                needs->attributes[kind] |= BIT(sources[fact].attribute);
}

void span_facts_init(struct span_facts *facts, struct trace *trace, size_t kind,
                     const struct classes *classes)
{
    const struct spans *spans = trace_spans(trace, kind);
    *facts =
        (struct span_facts){spans, kind < GPU_KINDS ? find_classes(classes, trace, spans) : NULL};
    for (size_t fact = 0; fact < SPAN_FACTS; fact++)
        if (has_kind(sources[fact].kinds, kind))
            facts->columns[fact] = spans->attribute[sources[fact].attribute];
}

void span_facts_deinit(struct span_facts *facts)
{
    g_clear_pointer(&facts->classes, g_free);
}
