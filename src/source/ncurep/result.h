/* One profiled launch of an .ncu-rep. Texts are ids in the pool, and 0 if absent. */
#pragma once

#include "base/keys.h"
#include "base/strings.h"
#include "source/protobuf.h"

enum ncu_type { NCU_ABSENT, NCU_TEXT, NCU_INTEGER, NCU_REAL };

struct ncu_value {
    enum ncu_type type;
    uint64_t integer;     /* also a real's whole part, if that fits */
    double real;          /* also an integer's nearest */
    struct protobuf text; /* not interned, as most are never used */
};

/** One of a metric's values, for a pass group, an address or a timestamp. */
struct ncu_instance {
    struct ncu_value key, value;
};

struct ncu_metric {
    uint32_t name;
    struct ncu_value value;
    bool is_timed; /* the keys of its instances are timestamps */
    size_t instance_count;
    struct protobuf instances; /* see ncu_next_instance() */
};

struct ncu_process {
    uint64_t id; /* or 0 */
    uint32_t program;
};

struct ncu_result {
    struct ncu_process process;
    uint64_t thread, context, stream;
    uint32_t mangled_name, short_name, name;
    uint64_t grid[3], block[3];
    struct keys metrics; /* name to struct ncu_metric; of a repeated name, the last */
    struct protobuf message;
};

enum { NCU_MAX_TEXT = 1 << 16 };

/** `names` is the whole string table, as uint32_t ids. The caller adds the error's subject. */
bool ncu_result_init(struct ncu_result *result, struct protobuf message, struct strings *strings,
                     const GArray *names, GError **error);
void ncu_result_deinit(struct ncu_result *result);

static inline const struct ncu_metric *ncu_metric_at(const struct ncu_result *result, size_t index)
{
    return keys_value(&result->metrics, (uint32_t)index);
}

/** Or NULL. */
const struct ncu_metric *ncu_find(const struct ncu_result *result, struct strings *strings,
                                  const char *name);

/** Walks a copy of a metric's `instances`. */
bool ncu_next_instance(struct protobuf *instances, struct ncu_instance *instance);

static inline bool ncu_is_number(struct ncu_value value)
{
    return value.type == NCU_INTEGER || value.type == NCU_REAL;
}

/** Keeps the first NCU_MAX_TEXT bytes. */
uint32_t ncu_intern(struct strings *strings, struct protobuf text);

/** A place where one of the result's sections shows a metric. */
struct ncu_mention {
    struct protobuf metric, label;
    struct protobuf group; /* of a timeline's rows; or else the section's title */
    bool is_timeline_row;
    bool fits_gpu; /* it is meant for the given compute capability */
};

/**
 * Calls `visit` for the metrics of the sections' headers and timelines, in their order.
 * `capability` is 10 * major + minor, or 0 to fit everything.
 */
void ncu_visit_mentions(const struct ncu_result *result, uint64_t capability,
                        void (*visit)(void *context, const struct ncu_mention *mention),
                        void *context);

bool ncu_has_section(const struct ncu_result *result, const char *identifier);
