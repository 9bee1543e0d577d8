/* The places on the host that GPU work comes from. An NVTX range around any of them owns it. */
#pragma once

#include "model/launches.h"
#include "select/selection.h"

enum link {
    LINK_LAUNCH,  /* the call that launched it */
    LINK_WAIT,    /* the thread that waited for the launching one; see model/waiters.h */
    LINK_CAPTURE, /* the creation of the graph node that it replays */
    LINKS,
};

struct work_origin {
    int64_t pid, tid;
    struct interval time;
    enum link link;
};

enum { MAX_ORIGINS = 4 };

struct origins {
    struct trace *trace;
    struct keys waiters;
    const uint32_t *launches[GPU_KINDS], *creations[GPU_KINDS];
};

/** For origins_of(), and for the ranges around the origins of the work in the window. */
void need_origins(struct needs *needs);
bool needs_have_origins(const struct needs *needs);

/**
 * Of the work in the window; or, for a report that has loaded it whole, of all work. Lasts as long
 * as the selection.
 */
const struct origins *origins_of(struct selection *selection, bool is_whole);

/** The thread that waits for this one, or NO_VALUE. */
static inline int64_t waiter_of(const struct origins *origins, int64_t pid, int64_t tid)
{
    const int64_t *waiter =
        origins->waiters.count ? keys_lookup(&origins->waiters, KEY(pid, tid)) : NULL;
    return waiter ? *waiter : NO_VALUE;
}

/** Returns how many there are. A waiter precedes its helper, and the launch precedes the capture.
 */
size_t work_origins(const struct origins *origins, struct work work,
                    struct work_origin found[MAX_ORIGINS]);

/** GPU time that ranges own other than by enclosing its launch, by link. */
struct indirect_time {
    int64_t ns[LINKS];
};

static inline void indirect_time_add(struct indirect_time *time, uint64_t links, int64_t duration)
{
    for (enum link link = LINK_WAIT; link < LINKS; link++)
        if (links & BIT(link))
            time->ns[link] = add_saturating(time->ns[link], duration);
}

/** The note for the reader about one link, or NULL if there is none. Free it with g_free(). */
char *describe_indirect_time(const struct indirect_time *time, enum link link);
