/* Which rank holds the others up, whether it does so steadily, and why. */
#pragma once

#include "analysis/ranks/roster.h"

/** How a rank's time divides. Each counts only where none before it applies. */
enum use { USE_KERNELS, USE_COPIES, USE_COMMUNICATION, USE_NONE, USES };

/** What a part's own capture knows beyond the part. */
struct circumstances {
    bool is_selected;    /* it ends within the window */
    int64_t hidden;      /* how much of it lies beside other GPU work, or outside the window */
    int64_t spent[USES]; /* from the window's start to its end */
};

enum lateness_cause {
    LATE_UNKNOWN,
    LATE_GPU_WORK, /* its kernels take more time, and they cannot be compared one by one */
    LATE_SLOWER_KERNELS,
    LATE_MORE_WORK,
    LATE_COPIES,
    LATE_COMMUNICATION,
    LATE_HOST,
};

enum habit { RECURRING, ONE_OFF, HABITS };

/** How long another rank waited for one part. */
struct holdup {
    uint32_t part;
    int64_t time;
};

/** A GPU of a process. MPI calls count with the process's GPU if it has just one. */
struct party {
    int64_t file, pid, gpu, rank;
    bool has_gpu_work;
    const char *doubt; /* why its times cannot be trusted; or NULL */

    /* These leave out the waiting that other GPU work hides. */
    int64_t waited[HABITS];
    int64_t late[HABITS];    /* how long a rank waited for it, beyond all its own waiting */
    uint32_t victim[HABITS]; /* that rank */
    int64_t span;            /* from its first operation to its last */
    struct holdup worst[HABITS];
    size_t times_late; /* for its steady victim */

    bool is_straggler; /* its steady lateness matters, and is not chance */
    enum lateness_cause cause;
    int64_t extra;   /* the time that it spends on the cause beyond its victim */
    double slowdown; /* of the kernels that both run: 0.25 for a quarter longer */
    uint32_t kernel; /* a string of the roster: the one that loses most; or 0 */
};

struct kernel_total {
    int64_t count, time;
};

struct inquiry {
    struct roster *roster;
    GArray *circumstances; /* by part */
    GArray *party_of;      /* uint32_t, by member */
    struct keys parties;   /* (file, pid, gpu) to a struct party */
    struct keys kernels;   /* (party, name, blocks) to a struct kernel_total; may be empty */
};

struct inquiry *inquiry_create(void);
void inquiry_destroy(struct inquiry *inquiry);
DEFINE_GUARD(inquiry, inquiry_destroy)

/** Fills in the parties from a matched roster. */
void judge_lateness(struct inquiry *inquiry);

/** Whether a time is a large enough share of the party's span to speak of. */
bool matters_to(const struct party *party, int64_t time);

/** Whether the part and the one that it awaited are both selected. */
bool is_counted(const struct inquiry *inquiry, uint32_t part);

/** Its wait, less what other GPU work hides; 0 unless it is counted. */
int64_t exposed_wait(const struct inquiry *inquiry, uint32_t part);

static inline struct party *inquiry_party(const struct inquiry *inquiry, uint32_t party)
{
    return keys_value(&inquiry->parties, party);
}

static inline uint32_t party_number(const struct inquiry *inquiry, uint32_t part)
{
    return g_array_index(inquiry->party_of, uint32_t, series_of(inquiry->roster, part)->member);
}

static inline const struct circumstances *circumstances_of(const struct inquiry *inquiry,
                                                           uint32_t part)
{
    return &g_array_index(inquiry->circumstances, struct circumstances, part);
}
