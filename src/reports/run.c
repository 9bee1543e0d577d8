/* What every report has at hand while it runs. */
#include "reports/report.h"

#include "analysis/health/reasons.h"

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
                           "%s needs %s, which nspan cannot decode from this capture; %s",
                           run->query->report->name, what, advice);
}

/** Why the capture lacks a topic, or how to capture it. */
static char *run_advice(struct run *run, enum topic topic)
{
    bool is_cuda = topic == TOPIC_GPU_WORK || (size_t)topic < KIND_GRAPH;
    /* Such a lack is rare, and an optional report's is not shown, so calls are counted only now. */
    if (run->timeline || run->query->is_optional ||
        (is_cuda && run->load &&
         !run->load(run, &(struct needs){.counted = LAUNCH_KIND_BITS}, NULL)))
        return g_strdup(trace_advice(run->trace, topic));
    return explain_lack(run->trace, topic);
}

bool run_lacks(struct run *run, enum topic topic, const char *what, GError **error)
{
    if (!check_decoded(run, topic, what, error))
        return false;
    g_autofree char *advice = run_advice(run, topic);
    return fail(error, ERROR_NOT_CAPTURED, "%s were not captured; %s", what, advice);
}

bool run_lacks_events(struct run *run, GError **error)
{
    struct needs needs = {0};
    need_records(&needs, RECORDS_UNREAD);
    if (!run->timeline && run->load(run, &needs, NULL) &&
        trace_records(run->trace, RECORDS_UNREAD)->count)
        return fail(
            error, ERROR_NOT_CAPTURED,
            "there are no events that nspan can read; `nspan info` shows what else there is");
    return fail(error, ERROR_NOT_CAPTURED,
                "no events were captured; %s; `nspan info` shows what the profiler said",
                trace_advice(run->trace, TOPIC_ANY_EVENTS));
}

bool run_require(struct run *run, uint64_t kinds, GError **error)
{
    if (trace_count(run->trace, kinds))
        return true;
    for (size_t kind = 0; kind < BUILTIN_KINDS; kind++)
        if (kinds & BIT(kind) && !check_decoded(run, kind, builtin_kinds[kind].what, error))
            return false;
    if (kinds == GPU_KIND_BITS) {
        g_autofree char *advice = run_advice(run, TOPIC_GPU_WORK);
        return fail(error, ERROR_NOT_CAPTURED, "GPU activity was not captured; %s", advice);
    }
    size_t first = __builtin_ctzll(kinds);
    return run_lacks(run, first, builtin_kinds[first].what, error);
}

bool run_require_timeline(struct run *run, const char *what, GError **error)
{
    return !run->trace->profile ||
           fail(error, ERROR_NOT_CAPTURED,
                "each launch was profiled on its own, so the capture has no %s", what);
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
        return run_lacks_events(run, error);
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

void note_narrowed_work(struct run *run)
{
    const struct selector *selector = run->selection->selector;
    if (trace_count(run->trace, GPU_KIND_BITS) &&
        (selector->name || selector->kinds->len || selector->tracks->len ||
         selector->numbers[BY_STREAM]->len || selector_launchers(selector)->len ||
         (selector->edges == EDGES_INSIDE && run->selection->has_window)))
        result_note(run->result, "idle here means that none of the selected work ran; the GPU may "
                                 "have been busy with work that the flags leave out");
}
