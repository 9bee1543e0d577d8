/* Where output goes: stdout, a file that appears whole or not at all, or another program. */
#pragma once

#include "base/error.h"
#include "base/guard.h"

#include <stdio.h>

struct destination {
    char *name;
    FILE *file;
    char *path, *partial_path; /* of a file */
    GPid child;                /* of a command */
    struct destination *next;  /* in the list of unfinished files */
};

/** "-" is stdout. "@words" is a command, split at spaces and run without a shell. */
struct destination *destination_open(const char *name, GError **error);

/** Puts the file in place. `failure` is the errno of an earlier write, or 0. A closed pipe is no
 * error. */
bool destination_finish(struct destination *destination, int failure, GError **error);

/** Discards an unfinished file. */
void destination_destroy(struct destination *destination);
DEFINE_GUARD(destination, destination_destroy)

/** Removes all unfinished files. Safe in a signal handler. */
void destinations_abandon(void);
