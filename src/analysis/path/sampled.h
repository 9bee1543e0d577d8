/* Names for code on the path that no range and no call names. */
#pragma once

#include "analysis/path/path.h"

/** By phase: its hottest sampled function, or "". Free it with g_strfreev(). */
char **name_sampled_code(const struct path *path);

void need_sampled_code(struct needs *needs);
