/* The export packs a process and a thread into one number; its top 16 bits name the machine. */
#pragma once

#include "base/numbers.h"

static inline int64_t pid_of(int64_t global_id)
{
    return global_id == NO_VALUE ? NO_VALUE : global_id >> 24 & 0xffffff;
}

static inline int64_t tid_of(int64_t global_id)
{
    return global_id == NO_VALUE ? NO_VALUE : global_id & 0xffffff;
}
