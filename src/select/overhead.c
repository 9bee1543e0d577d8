#include "select/overhead.h"

enum overhead_owner overhead_owner(const char *name)
{
    /* A library's name, as in dlopen(libnvidia-ptxjitcompiler.so), says nothing about the owner. */
    if (g_regex_match_simple("^(?!dlopen).*(Command Buffer Full|Loading|Compil|\\bJIT\\b)", name,
                             G_REGEX_CASELESS | G_REGEX_RAW, 0))
        return OVERHEAD_OF_PROGRAM;
    return g_str_equal(name, "Unknown") || g_str_equal(name, "(unnamed)") ? OVERHEAD_OF_UNKNOWN
                                                                          : OVERHEAD_OF_PROFILER;
}

enum overhead_owner overhead_owner_of(const struct trace *trace, uint32_t name, struct keys *known)
{
    uint32_t before = known->count;
    enum overhead_owner *owner = keys_at(known, KEY(name));
    if (known->count > before)
        *owner = overhead_owner(trace_text(trace, name));
    return *owner;
}

struct intervals profiler_time(const struct trace *trace)
{
    const struct spans *overhead = trace_spans(trace, KIND_OVERHEAD);
    struct intervals time = {0};
    local(keys) known = OVERHEAD_NOTES;
    for (size_t row = 0; row < overhead->count; row++)
        if (overhead_owner_of(trace, overhead->name[row], &known) == OVERHEAD_OF_PROFILER)
            intervals_add(&time, span_interval(overhead, row));
    intervals_finish(&time);
    intervals_index(&time);
    return time;
}
