/* What every report has at hand while it runs. */
#include "reports/report.h"

struct table *run_table(struct run *run)
{
    const struct report *report = run->query->report;
    struct table_spec named = *report->table;
    named.name = named.name ?: report->name;
    return result_add_table(run->result, &named);
}

static bool check_decoded(struct run *run, enum topic topic, const char *what, GError **error)
{
    g_autofree char *advice = trace_decoding_advice(run->trace, topic);
    return !advice || fail(error, ERROR_UNDECODED,
                           "%s needs %s, which nspan cannot decode from this report; %s",
                           run->query->report->name, what, advice);
}

bool run_lacks(struct run *run, enum topic topic, const char *what, GError **error)
{
    return check_decoded(run, topic, what, error) &&
           fail(error, ERROR_NOT_CAPTURED, "%s were not captured; %s", what,
                trace_advice(run->trace, topic));
}

bool run_require(struct run *run, uint64_t kinds, GError **error)
{
    if (trace_count(run->trace, kinds))
        return true;
    for (size_t kind = 0; kind < BUILTIN_KINDS; kind++)
        if (kinds & BIT(kind) && !check_decoded(run, kind, builtin_kinds[kind].what, error))
            return false;
    if (kinds == GPU_KIND_BITS)
        return fail(error, ERROR_NOT_CAPTURED, "GPU activity was not captured; %s",
                    trace_advice(run->trace, TOPIC_GPU_WORK));
    size_t first = __builtin_ctzll(kinds);
    return run_lacks(run, first, builtin_kinds[first].what, error);
}

void note_profiled_apart(const struct trace *trace, struct result *result)
{
    if (trace->profile)
        result_note(result, "each result was profiled on its own, so the window and the idle "
                            "time between results are not the program's");
}
