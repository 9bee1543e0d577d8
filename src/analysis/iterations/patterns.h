/* Short regular expressions for kernels, whose names can run to thousands of characters. */
#pragma once

#include <glib.h>

/** Matches `name` and no other of `names`, which may hold it too. Free it with g_free(). */
char *pattern_for_one(const char *name, const GPtrArray *names);
