/* An open report, as the files of this folder share it. */
#pragma once

#include "source/nsysrep/census.h"
#include "source/nsysrep/metrics.h"
#include "source/nsysrep/schema.h"

struct report {
    struct source base;
    struct container container;
    GHashTable *maps; /* struct source_table to struct table_map */
    struct metric_layouts metrics;
    bool has_table[EVENT_KIND_COUNT];

    /* What the first pass over the events has learnt. */
    bool has_census;
    struct census census;
    uint32_t *frame_kinds; /* for each frame, a bit for each enum event_kind in it */
};

static inline const struct table_map *report_map(const struct report *report,
                                                 const struct source_table *table)
{
    return g_hash_table_lookup(report->maps, table);
}

static inline bool report_read(const struct report *report, enum part part,
                               struct frame_buffer *buffer, struct protobuf *message,
                               GError **error)
{
    const struct container *container = &report->container;
    return container_read(container, &container->parts[part], buffer, message, error);
}

/** frame_fail() for a part whose protobuf is malformed. */
static inline bool report_malformed(const struct report *report, enum part part, GError **error)
{
    return frame_fail(&report->container.parts[part], MALFORMED, error);
}
