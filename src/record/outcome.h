/* What nspan itself knows of a run, beside what is in the spool. */
#pragma once

#include "record/request.h"

/* The numbers are the export's. */
enum remark_level { REMARK_INFO = 1, REMARK_WARNING, REMARK_ERROR };

/** `health` lists the messages that start so. */
#define LACKS "The recording lacks "

#define UNVERIFIED                                                                                 \
    "CUDA recording is unverified: it has never run on a real GPU, so check its times before you " \
    "rely on them"

struct remark {
    enum remark_level level;
    int64_t pid; /* or 0 */
    char *text;
};

struct outcome {
    const struct record_request *request;
    int pid;
    int64_t launch_ns, launch_utc_ns;
    int64_t end_ns; /* when the program ended, or when the file was written if that came first */
    bool has_ended; /* the program, before the recording had stopped */
    bool has_lost_switches, has_samples, has_gpu_work, has_used_cupti;
    GString *output[2]; /* stdout and stderr, or NULL */
    GArray *remarks;    /* of struct remark */
};

void outcome_init(struct outcome *outcome, const struct record_request *request);
void outcome_deinit(struct outcome *outcome);

void outcome_remark(struct outcome *outcome, enum remark_level level, int64_t pid,
                    const char *format, ...) G_GNUC_PRINTF(4, 5);
