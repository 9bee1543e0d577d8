/* A GROUP BY (name, class) for loops over millions of spans: most rows need no hashing. */
#pragma once

#include "model/trace.h"

struct name_groups {
    struct keys keys; /* (name, class) */
    uint32_t *recent; /* by name: 1 + the group that it last had */
};

/** Names must be strings that the trace has by now. */
static inline struct name_groups name_groups_init(const struct trace *trace, size_t value_size)
{
    return (struct name_groups){{2, value_size}, g_new0(uint32_t, strings_count(trace->strings))};
}

static inline void name_groups_deinit(struct name_groups *groups)
{
    keys_deinit(&groups->keys);
    g_free(groups->recent);
}

/** The group's value, which starts as all zeros. */
static inline void *name_group(struct name_groups *groups, uint32_t name, int64_t class)
{
    uint32_t group = groups->recent[name] - 1;
    if (G_UNLIKELY(group == NO_KEY || groups->keys.tuples[2 * (size_t)group + 1] != class)) {
        group = keys_add(&groups->keys, KEY(name, class));
        groups->recent[name] = group + 1;
    }
    return keys_value(&groups->keys, group);
}
