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

bool run_require_chosen(struct run *run, GError **error)
{
    const struct selector *selector = run->selection->selector;
    uint64_t chosen = 0, missing = 0;
    size_t spans = 0;
    for (size_t kind = 0; kind < run->trace->kinds->len; kind++) {
        size_t count = trace_kind(run->trace, kind)->census.count;
        if (!selection_has_kind(run->selection, kind))
            continue;
        spans += count;
        chosen |= kind < BUILTIN_KINDS ? BIT(kind) : 0;
        missing |= kind < BUILTIN_KINDS && !count ? BIT(kind) : 0;
    }
    bool lacks_gpu = chosen & GPU_KIND_BITS && !trace_count(run->trace, GPU_KIND_BITS);
    if (!spans && !selector->kinds->len && !selector->tracks->len && !selector->launched_in->len)
        return fail(error, ERROR_NOT_CAPTURED, "no events were captured; %s",
                    trace_advice(run->trace, TOPIC_ANY_EVENTS));
    if (!spans && missing)
        return run_require(run, lacks_gpu ? GPU_KIND_BITS : missing, error);
    if (!selector->kinds->len)
        missing = lacks_gpu && trace_count(run->trace, BIT(KIND_API)) ? GPU_KIND_BITS : 0;
    else if ((chosen & GPU_KIND_BITS) == GPU_KIND_BITS && !lacks_gpu)
        missing &= ~GPU_KIND_BITS;
    for (uint64_t some; missing; missing &= ~some) {
        g_autoptr(GError) cause = NULL;
        some = lacks_gpu && missing & GPU_KIND_BITS ? GPU_KIND_BITS : missing & -missing;
        if (!run_require(run, some, &cause))
            result_note(run->result, "%s", cause->message);
    }
    return true;
}
