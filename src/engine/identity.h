/* Tells from their contents whether two files are forms of one run. */
#pragma once

#include "base/input.h"
#include "import/names.h"
#include "import/nsys/origin.h"

/** What is known of a file. It holds nothing open. */
struct identity {
    const char *path; /* borrowed */
    struct progress *progress;
    GError *failure; /* once set, the file cannot be read, and the rest means nothing */

    struct capture_name name;
    char *stem; /* the real folder, and the name without its extensions */
    struct capture_origin origin;
    char *host;       /* "" if unknown */
    int64_t mpi_rank; /* or NO_VALUE */

    /* These take a pass over the events, so they are found only when needed. */
    int64_t event_count; /* or NO_VALUE */
    GArray *event_hashes;
};

/** Reads only what the file says about its session. `progress` may be NULL. */
struct identity *identity_create(const char *path, struct progress *progress);
void identity_destroy(struct identity *identity);

/** Whether they are named alike, as a .nsys-rep, its export and their compressed copies are. */
bool identities_share_stem(const struct identity *a, const struct identity *b);

/** False too if either has failed, or fails now. */
bool identities_share_run(struct identity *a, struct identity *b);

/** Reads the times of all its events, once. -1 if it has failed, or fails now. */
int64_t identity_count_events(struct identity *identity);
