/* Which files count: each run once, and none left out in silence. See docs/files.md. */
#pragma once

#include "base/input.h"

struct chosen_file {
    const char *path; /* one of `paths` */
    bool is_identified;
    int64_t mpi_rank; /* if it is; or NO_VALUE */
};

struct file_choice {
    GPtrArray *paths; /* every file that was named or found, also those left out */
    GArray *chosen;   /* of struct chosen_file, in the order given; not empty */
    GPtrArray *notes;
};

/** A folder stands for the captures in it. `progress` may be NULL. */
bool file_choice_init(struct file_choice *choice, char *const *paths, size_t count,
                      struct progress *progress, GError **error);
void file_choice_deinit(struct file_choice *choice);
