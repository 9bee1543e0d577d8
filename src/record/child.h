/* Starts the program, in two steps, so that all can be set up for its pid before it runs. */
#pragma once

#include "record/request.h"

#include <signal.h>

struct child {
    int pid;    /* 0 once it has been reaped */
    int gate;   /* a socket, on which it waits for its start and tells why that failed */
    int status; /* as a shell gives it */
};

/** The environment that makes a program load the injected library. NULL on error. */
GStrv recording_environment(const struct record_request *request, const char *spool_folder,
                            GError **error);

/** `streams` replace stdout and stderr unless they are -1. `mask` is its signal mask. */
bool child_create(struct child *child, const struct record_request *request, char **environment,
                  const int streams[2], const sigset_t *mask, GError **error);

/** Lets it run the program. */
bool child_start(struct child *child, const struct record_request *request, GError **error);

/** Whether it has ended. */
bool child_reap(struct child *child, bool waits);

/** A child that was not started just ends. */
void child_deinit(struct child *child);
