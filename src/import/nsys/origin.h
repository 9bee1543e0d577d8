#pragma once

#include "model/trace.h"

/** How far a file can be trusted to hold all of its run; the best first. */
enum capture_form {
    FORM_EXPORT,     /* it has everything decoded */
    FORM_ORIGINAL,   /* what the profiler wrote */
    FORM_PART_EXPORT /* it may lack rows: nspan wrote it, or nsys was given limits */
};

/** The session that a file comes from. Every form of one run has the same two numbers. */
struct capture_origin {
    int64_t start_ns;    /* by the wall clock; or NO_VALUE */
    int64_t duration_ns; /* or NO_VALUE */
    enum capture_form form;
};

/** The trace may be of any format, and must have its PART_SESSION. */
bool trace_origin(struct trace *trace, struct capture_origin *origin, GError **error);
