/* A loop in words. Each result is freed with g_free(). */
#pragma once

#include "analysis/iterations/delays.h"
#include "analysis/iterations/pace.h"

char *describe_loop(const struct loop *loop, const struct pace *pace);
char *describe_delay(const struct loop *loop, const struct delay *delay);

/** How another period relates to the loop: "about 32 in each iteration". */
char *describe_period(const struct loop *loop, const struct period *period);
