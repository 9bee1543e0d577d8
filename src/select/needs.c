#include "select/needs.h"

/** Kinds whose tracks name a GPU, and not a thread. */
#define DEVICE_KIND_BITS (GPU_KIND_BITS | BIT(KIND_SYNC) | BIT(KIND_GPU_CONTEXT))

static void add_attributes(struct needs *needs, uint64_t kinds, uint64_t attributes)
{
    for (size_t kind = 0; kind < KIND_SLOTS; kind++)
        needs->attributes[kind] |= kinds & BIT(kind) ? attributes : 0;
}

/** The flags that select_spans() can do anything with. */
static unsigned aspects_of(uint64_t kinds, enum select_rule rule)
{
    unsigned of_work = ASPECT_GPU | ASPECT_STREAM | ASPECT_LAUNCH,
             aspects = ASPECT_PID | ASPECT_TRACK;
    if (rule == SELECT_TIME)
        return ASPECT_WINDOW;
    if (rule == SELECT_STRICT || kinds & GPU_KIND_BITS)
        aspects |= of_work;
    if (rule == SELECT_STRICT || kinds & ~DEVICE_KIND_BITS)
        aspects |= ASPECT_TID;
    if (rule == SELECT_TRACKS)
        return aspects & ~ASPECT_TRACK;
    return aspects | ASPECT_WINDOW | ASPECT_EDGES | ASPECT_KIND | ASPECT_NAME |
           (kinds & CALL_KIND_BITS ? ASPECT_OVERHEAD : 0) |
           (kinds & BIT(KIND_NVTX) ? ASPECT_FOLDING : 0);
}

void need_selected(struct needs *needs, uint64_t kinds, enum select_rule rule, uint64_t attributes)
{
    needs->selected |= kinds;
    needs->spans |= rule >= SELECT_TIME ? kinds : 0;
    needs->aspects |= aspects_of(kinds, rule);
    add_attributes(needs, kinds, attributes);
}

void need_spans(struct needs *needs, uint64_t kinds, uint64_t attributes)
{
    needs->spans |= kinds;
    add_attributes(needs, kinds, attributes);
}

void need_whole(struct needs *needs, uint64_t kinds, uint64_t attributes)
{
    needs->whole |= kinds;
    add_attributes(needs, kinds, attributes);
}

void need_launches(struct needs *needs, uint64_t gpu_kinds)
{
    need_spans(needs, gpu_kinds | BIT(KIND_API), BIT(ATTR_CORRELATION));
    needs->follows_launches = true;
}

void needs_join(struct needs *into, const struct needs *other)
{
    into->counted |= other->counted;
    into->tracked |= other->tracked;
    into->selected |= other->selected;
    into->spans |= other->spans;
    into->whole |= other->whole;
    for (size_t kind = 0; kind < KIND_SLOTS; kind++)
        into->attributes[kind] |= other->attributes[kind];
    into->parts |= other->parts;
    into->counters = MAX(into->counters, other->counters);
    into->aspects |= other->aspects;
    into->follows_launches |= other->follows_launches;
    into->checks_health |= other->checks_health;
    into->is_open_ended |= other->is_open_ended;
}
