/* Runs the reports that the kernel page is made from, on the files of a resident job. */
#pragma once

#include "engine/job.h"
#include "reports/kernel/page.h"
#include "select/selector.h"

/** Whether all its files hold profiled launches. The job need not be resident. */
bool job_is_of_profiles(const struct job *job);

/** For each file the finished result (struct result) of that query, with all its rows; or NULL. */
GPtrArray *answer_each_profile(const struct job *job, const struct selector *selector,
                               const char *text, GError **error);

/** Fills in the parts of the launch that `answers` names. */
bool answer_launch(const struct job *job, struct launch_answers *answers, GError **error);
