/* Whose cost an overhead event is. The profiler reports some of the program's beside its own. */
#pragma once

#include "base/intervals.h"
#include "model/trace.h"

enum overhead_owner { OVERHEAD_OF_PROFILER, OVERHEAD_OF_PROGRAM, OVERHEAD_OF_UNKNOWN };

enum overhead_owner overhead_owner(const char *name);

/** The same for a name of the trace. `known` is for this function's notes; see OVERHEAD_NOTES. */
enum overhead_owner overhead_owner_of(const struct trace *trace, uint32_t name, struct keys *known);
#define OVERHEAD_NOTES ((struct keys){1, sizeof(enum overhead_owner)})

/** When the profiler did its own work, on any thread. Nothing else is ever excused. Indexed. */
struct intervals profiler_time(const struct trace *trace);
