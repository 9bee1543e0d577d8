/* For a front end that keeps its files open, and reads what is no report. */
#pragma once

#include "engine/job.h"

/** Loads `needs` and applies their selector, or returns NULL. Needs the trace's lock. */
struct selection *resident_select(const struct job_file *file, struct needs needs, GError **error);
