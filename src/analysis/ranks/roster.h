/*
 * The communication of all ranks, and who waited for whom in it. This is the one matcher behind
 * `stragglers`, `why` and --align collective; docs/ranks.md gives its rules. Add clocks, members
 * and parts, then call link_clocks() and match_parts().
 */
#pragma once

#include "analysis/ranks/clock.h"
#include "analysis/ranks/sightings.h"
#include "base/intervals.h"

/** The GPU of a process, or with a gpu of NO_VALUE its MPI calls. */
struct member {
    int64_t file, pid, gpu;
    int64_t rank, mpi_rank; /* for people, and for finding an MPI peer; or NO_VALUE */
    uint32_t clock;
};

/** A member's operations of one name on one channel. */
struct series {
    uint32_t member, name;
    enum role role;
    uint32_t count;
    const uint32_t *parts; /* by end */
    const int64_t *ends;
};

/** A member's share in one operation. Times are on its own clock. */
struct participation {
    struct interval time;
    int64_t peers[2], tag;
    uint32_t series;

    uint32_t meeting; /* or NO_KEY, for a message */
    uint32_t awaited; /* the last to arrive, which may be itself, or its peer; NO_KEY if alone */
    bool is_inferred; /* the peer is known from timing only */
    int64_t wait;     /* from its start; never more than its length */
};

/** One collective, or one exchange between kernels. It may have a single part. */
struct meeting {
    uint32_t count;
    const uint32_t *parts; /* in the order in which they were added */
};

struct roster {
    struct strings *names;
    GArray *clocks, *parts, *meetings;
    struct keys members; /* (file, pid, gpu) to a struct member */
    struct keys series;  /* (member, name, channel) to a struct series */

    /* What the series and meetings point into. */
    uint32_t *by_series, *by_meeting;
    int64_t *ends;
};

struct roster *roster_create(void);
void roster_destroy(struct roster *roster);
DEFINE_GUARD(roster, roster_destroy)

uint32_t roster_add_clock(struct roster *roster, int64_t wall, const char *host);

/** Returns its number. A known one stays as it is. */
uint32_t roster_add_member(struct roster *roster, struct member member);
void roster_add_part(struct roster *roster, uint32_t member, const struct sighting *sighting);

/** After the last part, and before anything below. */
void roster_index(struct roster *roster);

/** Ties clocks together by operations that end together. Until then, each is its own axis. */
void link_clocks(struct roster *roster);

/**
 * Finds the meetings, the peers and the waits. Across clocks, an arrival is measured back from the
 * common end, unless `by_starts` says that all times are comparable as they are.
 */
void match_parts(struct roster *roster, bool by_starts);

/** What constant, added to each clock's times, puts it best onto its axis. Free it with g_free().
 */
int64_t *constant_offsets(const struct roster *roster);

static inline struct clock *roster_clock(const struct roster *roster, uint32_t clock)
{
    return &g_array_index(roster->clocks, struct clock, clock);
}

static inline struct member *roster_member(const struct roster *roster, uint32_t member)
{
    return keys_value(&roster->members, member);
}

static inline struct series *roster_series(const struct roster *roster, uint32_t series)
{
    return keys_value(&roster->series, series);
}

static inline struct participation *roster_part(const struct roster *roster, uint32_t part)
{
    return &g_array_index(roster->parts, struct participation, part);
}

static inline struct meeting *roster_meeting(const struct roster *roster, uint32_t meeting)
{
    return &g_array_index(roster->meetings, struct meeting, meeting);
}

static inline const struct series *series_of(const struct roster *roster, uint32_t part)
{
    return roster_series(roster, roster_part(roster, part)->series);
}

static inline const struct member *member_of(const struct roster *roster, uint32_t part)
{
    return roster_member(roster, series_of(roster, part)->member);
}

static inline const struct clock *clock_of_part(const struct roster *roster, uint32_t part)
{
    return roster_clock(roster, member_of(roster, part)->clock);
}

static inline struct interval part_on_axis(const struct roster *roster, uint32_t part)
{
    const struct clock *clock = clock_of_part(roster, part);
    struct interval time = roster_part(roster, part)->time;
    return (struct interval){on_axis(clock, time.start), on_axis(clock, time.end)};
}
