/* The export packs a process and a thread into one number; its top 16 bits name the machine. */
#pragma once

#include "base/numbers.h"

/** The number that the process has on its own machine. See also model_pid(). */
static inline int64_t pid_of(int64_t global_id)
{
    return global_id == NO_VALUE ? NO_VALUE : global_id >> 24 & 0xffffff;
}

static inline int64_t tid_of(int64_t global_id)
{
    return global_id == NO_VALUE ? NO_VALUE : global_id & 0xffffff;
}

/** A hardware id and a VM id, of 8 bits each. Negative for the profiler's own host. */
static inline int64_t machine_of(int64_t global_id)
{
    return global_id >> 48;
}

/**
 * The model's pid. A process of another machine than `home` has that machine's number in front of
 * its own eight digits, so that pid 112 of VM 2 is 200000112.
 */
static inline int64_t pid_on_machine(int64_t home, int64_t machine, int64_t pid)
{
    enum { PIDS = 100000000, MACHINE_ZERO = 1 << 15 };
    return machine == home || machine < 0 || pid < 0 ? pid : (machine ?: MACHINE_ZERO) * PIDS + pid;
}
