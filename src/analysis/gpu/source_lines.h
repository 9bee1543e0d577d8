/* A profiled launch's PC samples by source line. */
#pragma once

#include "model/trace.h"

enum { LINE_REASONS = 3 };

/** Which line of inlined code gets the samples: its own, or that of the outermost call. */
enum inlining { INNERMOST_LINE, OUTERMOST_LINE };

/** Texts last as long as the trace, and are "" where there is none. */
struct source_line {
    const char *file;     /* the whole path; "" for code without a line */
    int64_t line;         /* or NO_VALUE */
    const char *function; /* of code without a line, if known */
    const char *text;
    int64_t samples;
    int64_t executions; /* of its instructions, by warps; or NO_VALUE */
    struct line_reason {
        const char *name; /* NULL past the last */
        int64_t samples;
    } reasons[LINE_REASONS]; /* the commonest first */
    uint32_t place;          /* of those of the line, the one with the most samples; or NO_PLACE */
    int64_t place_samples;
};

struct source_lines {
    GArray *lines;    /* of struct source_line, the most samples first; they add up to `samples` */
    int64_t samples;  /* of the launch */
    const char *lack; /* why no sample has a line, and what to do; or NULL */
};

/**
 * There are no lines for a launch without PC samples, and only one without a file if there is a
 * lack. The first call for a launch with samples reads the capture's machine code, once for all.
 */
struct source_lines source_lines_of(struct trace *trace, size_t launch, enum inlining inlining);
void source_lines_deinit(struct source_lines *lines);

static inline const struct source_line *source_line_at(const struct source_lines *lines,
                                                       size_t index)
{
    return &g_array_index(lines->lines, struct source_line, index);
}

/** A path's last part, on any system. */
const char *source_file_name(const char *path);
