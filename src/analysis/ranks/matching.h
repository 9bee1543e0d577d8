/* What the files of the matcher share. */
#pragma once

#include "analysis/ranks/roster.h"

enum {
    CLOCK_ERROR_NS = 30000, /* what remains between two clocks once they are tied */
    KERNEL_ENDS_NS = 50000, /* how far apart the kernels of one short collective end */
    CALL_ENDS_NS = 200000,  /* the same for MPI calls, whose threads must wake */
    LATEST_END_NS = 1000000,
    FEW_OPERATIONS = 8, /* a shorter series shows no habits */
};

/**
 * How far apart two parts of one operation usually end, if the shorter has that length. A long
 * collective passes through many ranks, while a long receive is mostly waiting.
 */
static inline int64_t end_tolerance(const struct roster *roster, const struct series *series,
                                    int64_t shorter)
{
    bool is_call = roster_member(roster, series->member)->gpu == NO_VALUE;
    return (is_call ? CALL_ENDS_NS : KERNEL_ENDS_NS) +
           (series->role == ROLE_PAIRS ? 0 : shorter / 50);
}

/** Only parts that agree in this can meet. */
static inline int64_t name_key(const struct roster *roster, uint32_t part)
{
    return (int64_t)clock_of_part(roster, part)->axis << 32 | series_of(roster, part)->name;
}

/** The position in the series of the end that is closest to `time`. */
uint32_t nearest_end(const struct series *series, int64_t time);

/** Disjoint sets of the numbers below `count`, each known by its least. Free it with g_free(). */
uint32_t *sets_create(size_t count);
uint32_t set_of(uint32_t *sets, uint32_t item);

/** False if they were in one set already. */
bool sets_join(uint32_t *sets, uint32_t a, uint32_t b);

/** Makes one ring of two, in which `next` leads from each item to another. */
static inline void join_rings(uint32_t *next, uint32_t a, uint32_t b)
{
    uint32_t after = next[a];
    next[a] = next[b];
    next[b] = after;
}

/* rhythm.c */

/** Evidence that two series on different clocks are the same operations. */
struct link {
    const struct series *a, *b;
    double score;   /* from 0, for none, to 1 */
    int64_t offset; /* from b's clock to a's */
    int64_t pivot;  /* the time on b's clock at which that holds */
    double drift;
    bool is_dense; /* most of their parts pair up, so the drift can be followed */
};

/** Tries up to `reach` operations on either side of the likeliest pairing. */
struct link compare_rhythms(const struct roster *roster, const struct series *a,
                            const struct series *b, size_t reach);

/** Makes the offset and the drift fit the whole length of the series. */
void refine_link(const struct roster *roster, struct link *link);

/** From b's clock to a's, by the wall clocks; or NO_VALUE. */
int64_t wall_offset(const struct clock *a, const struct clock *b);

/* circles.c */

/** Sets of the series that end together nearly always. Free it with g_free(). */
uint32_t *find_circles(const struct roster *roster);

/** One of `samples` parts that are spread over the series, which has at least that many. */
uint32_t sampled_part(const struct series *series, size_t index, size_t samples);

/** The part of the series that ends closest to that one. */
uint32_t twin_of(const struct roster *roster, uint32_t part, const struct series *series);

/** Whether two parts overlap and end together. */
bool is_in_step(const struct roster *roster, uint32_t a, uint32_t b, bool is_lenient);

/* lockstep.c */

/** Divides each circle that turns out to be several parallel groups. */
void split_lockstep(const struct roster *roster, uint32_t *circles);

/** Whether the first `first_count` of the series, and the rest, wait for each other. */
bool form_one_group(const struct roster *roster, const uint32_t *series, size_t first_count,
                    size_t count);

/* meetings.c and messages.c */
void find_meetings(struct roster *roster, bool by_starts);
void find_peers(struct roster *roster);
