/* Keeps text from a capture harmless where it is shown. */
#pragma once

#include "base/error.h"

#include <stdio.h>

/** NSPAN_PLAIN in the environment makes every file count as a pipe. */
bool is_terminal(FILE *file);

/** `text` as one word of a shell command, in quotes only if it needs them. */
char *shell_word(const char *text);

/**
 * Appends `text` with control characters, and those that reorder text, written as \n, \x1b or
 * \u202e. The characters in `kept` stay as they are.
 */
void append_printable(GString *out, const char *text, const char *kept);

/** The columns that valid UTF-8 takes in a terminal. */
size_t display_width(const char *text);

/** The length in bytes of the longest start of `text` that fits in `width` columns. */
size_t fitting_length(const char *text, size_t width);

/** Appends words in lines of `width`. The first starts at column `used`, the others at `indent`. */
void append_wrapped(GString *out, const char *text, size_t used, size_t indent, size_t width);

/** Writes "nspan: ", the printable form of the message and a newline to stderr. */
void tell(const char *format, ...) G_GNUC_PRINTF(1, 2);
