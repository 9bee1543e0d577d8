/* Times and sizes as people type and read them. The locale changes nothing here. */
#pragma once

#include "base/error.h"

#include <stdint.h>

/** Exact for `250`, `1.5 s`, `-2ms`, `1s500ms`, `250µs`, `10MS` and `1e9`. A bare number is ns. */
bool parse_time(const char *text, int64_t *ns, GError **error);

/** A whole number of bytes, with an optional kB, MB, GB, KiB, MiB or GiB. */
bool parse_size(const char *text, int64_t *bytes, GError **error);

bool parse_integer(const char *text, int64_t least, int64_t most, int64_t *value, GError **error);

/** Short text that needs no freeing: `readable_duration(ns).text` lasts for the full expression. */
struct label {
    char text[64];
};

struct label readable_duration(double ns);  /* three digits: "1.23 ms" */
struct label readable_size(double bytes);   /* "262 MB" */
struct label readable_count(int64_t count); /* "1,234,567" */

/** `value` / 10^`digits`, exactly, with all those digits. */
struct label decimal_shifted(int64_t value, int digits);

/** Rounds halves away from zero. */
struct label decimal_rounded(double value, int decimals);

/** The shortest exact form that parse_time() reads back: "155.7s". */
struct label typed_time(int64_t ns);

/** The same, with a unit on all but 0. */
struct label unit_time(int64_t ns);

/** Whether a bare number can only be meant as ns, even beside a time with a unit. */
static inline bool is_plainly_nanoseconds(int64_t number)
{
    return !number || number >= 1000000 || number <= -1000000;
}

/** "START/END", for --time. */
struct label typed_window(int64_t start, int64_t end);

/** Puts commas into the whole part of a number. */
struct label with_separators(struct label number);
