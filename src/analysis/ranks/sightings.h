/* The kernels and MPI calls of one capture in which a rank may have waited for another. */
#pragma once

#include "select/needs.h"

enum role {
    ROLE_NONE,
    ROLE_COLLECTIVE, /* nobody can leave before all of the group have come */
    ROLE_WORLD,      /* MPI_Init and MPI_Finalize */
    ROLE_PAIRS,      /* NCCL's sends and receives */
    ROLE_LOOSE,      /* see EXCHANGE_LOOSE */

    /* The rest are MPI calls that wait for one peer at most. */
    ROLE_SEND,
    ROLE_RECEIVE,
    ROLE_EXCHANGE, /* MPI_Sendrecv, MPI_Wait and their like */
    ROLE_SHARED,   /* one that several ranks make together, such as MPI_Bcast */
};

static inline bool is_message(enum role role)
{
    return role >= ROLE_SEND;
}

struct sighting {
    int64_t pid, gpu; /* gpu is NO_VALUE for MPI */
    int64_t channel;  /* the stream or MPI communicator; or NO_VALUE */
    const char *name; /* the same on every rank */
    enum role role;
    struct interval time;
    int64_t peers[2], tag; /* as the MPI tables give them; or NO_VALUE */
};

/** Remembers what it has found out about names. Set `trace`, and leave the rest zero. */
struct spotter {
    struct trace *trace;
    struct known_name *names[2]; /* of kernels and of MPI calls, by string */
};

void spotter_deinit(struct spotter *spotter);

/** `kind` is KIND_KERNEL or KIND_MPI. False if that span is no communication. */
bool spot(struct spotter *spotter, size_t kind, uint32_t row, struct sighting *sighting);

/** Of all that is loaded: the kernels by start, and then the calls. */
GArray *find_sightings(struct trace *trace);

/** In the window or, with `whole`, in all of the capture. */
void need_sightings(struct needs *needs, bool whole);

/** What turns a time of the trace into the wall clock's; NO_VALUE if the capture does not say. */
int64_t wall_clock_of(const struct trace *trace);
