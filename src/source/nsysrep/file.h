/* An open .nsys-rep, as the files of this folder share it. */
#pragma once

#include "source/nsysrep/census.h"
#include "source/nsysrep/metric_layout.h"
#include "source/nsysrep/schema.h"

/** Each has a bit for an enum event_kind. */
struct frame_contents {
    uint32_t kinds;
    uint32_t numbered; /* some of their events have a serial number */
};

struct nsysrep {
    struct source base;
    struct container container;
    GHashTable *maps; /* struct source_table to struct table_map */
    struct metric_layouts metrics;
    bool has_table[EVENT_KIND_COUNT];

    /* What the first pass over the events has learnt. */
    bool has_census;
    struct event_census census;
    struct frame_contents *frames;
};

static inline const struct table_map *nsysrep_map(const struct nsysrep *file,
                                                  const struct source_table *table)
{
    return g_hash_table_lookup(file->maps, table);
}

static inline bool nsysrep_read(const struct nsysrep *file, enum part part,
                                struct frame_buffer *buffer, struct protobuf *message,
                                GError **error)
{
    const struct container *container = &file->container;
    return container_read(container, &container->parts[part], buffer, message, error);
}

/** frame_fail() for a part whose protobuf is malformed. */
static inline bool nsysrep_malformed(const struct nsysrep *file, enum part part, GError **error)
{
    return frame_fail(&file->container.parts[part], MALFORMED, error);
}
