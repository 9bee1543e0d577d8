/* Runs a report, and adds the notes that every report owes its reader. */
#include "reports/report.h"

#include "base/units.h"
#include "model/profile.h"

static struct table *add_own_table(struct result *result, const struct report *report,
                                   const struct table_spec *spec)
{
    struct table_spec named = *spec;
    named.name = spec->name ? spec->name : report->name;
    return result_add_table(result, &named);
}

struct table *run_table(struct run *run)
{
    return add_own_table(run->result, run->query->report, run->query->report->table);
}

static bool refuse_undecoded(struct run *run, const char *what, GError **error)
{
    g_autofree char *path = g_shell_quote(run->trace->path);
    return fail(error, ERROR_UNDECODED,
                "%s needs %s, which nspan cannot decode from this report; export it with "
                "`nsys export --type sqlite %s` and give nspan the result",
                run->query->report->name, what, path);
}

static bool refuse_uncaptured(const char *what, const char *flag, GError **error)
{
    return fail(error, ERROR_NOT_CAPTURED, "%s were not captured; profile with `nsys profile %s`",
                what, flag);
}

bool run_require(struct run *run, uint64_t kinds, GError **error)
{
    struct loader *loader = run->trace->loader;
    for (size_t kind = 0; kind < BUILTIN_KINDS; kind++)
        if (kinds & BIT(kind) && !trace_kind(run->trace, kind)->is_counted)
            trace_want(run->trace, kind, 0);
    for (size_t kind = 0; kind < BUILTIN_KINDS; kind++) {
        const struct spans *spans = trace_kind(run->trace, kind);
        if (kinds & BIT(kind) &&
            (spans->is_counted ? spans : trace_spans(run->trace, kind, 0))->census.count)
            return true;
    }
    for (size_t kind = 0; kind < BUILTIN_KINDS; kind++)
        if (kinds & BIT(kind) && loader && loader->cannot_decode_kind(loader, kind))
            return refuse_undecoded(run, builtin_kinds[kind].what, error);
    if (kinds == GPU_KIND_BITS)
        return fail(error, ERROR_NOT_CAPTURED,
                    "GPU activity was not captured; profile with `nsys profile --trace=cuda` "
                    "(some systems, such as WSL, record only the calls)");
    const struct kind_description *first = &builtin_kinds[__builtin_ctzll(kinds)];
    return refuse_uncaptured(first->what, first->capture_flag, error);
}

bool run_lacks(struct run *run, enum trace_part part, const char *what, const char *flag,
               GError **error)
{
    struct loader *loader = run->trace->loader;
    return loader && loader->cannot_decode_part(loader, part)
               ? refuse_undecoded(run, what, error)
               : refuse_uncaptured(what, flag, error);
}

void note_profiled_apart(struct trace *trace, struct result *result)
{
    if (trace_profile(trace))
        result_note(result, "each result was profiled on its own, so the window and the idle "
                            "time between results are not the program's");
}

void describe_flaws(const struct trace *trace,
                    void (*describe)(void *context, const struct spans *spans, size_t count,
                                     const char *what),
                    void *context)
{
    static const char *const descriptions[FLAWS] = {
        [FLAW_NO_TIME] = "skipped, for lack of a start or an end",
        [FLAW_REVERSED] = "skipped, as the end is before the start",
        [FLAW_UNCLOSED] = "unclosed, so closed at the capture's end",
        [FLAW_UNNAMED] = "without a name in the file",
    };
    for (size_t kind = 0; kind < trace->kinds->len; kind++)
        for (int flaw = 0; flaw < FLAWS; flaw++)
            if (trace_kind(trace, kind)->census.flaws[flaw])
                describe(context, trace_kind(trace, kind),
                         trace_kind(trace, kind)->census.flaws[flaw], descriptions[flaw]);
}

static void note_flaw(void *result, const struct spans *spans, size_t count, const char *what)
{
    /* Every thread that runs when the capture stops leaves one such event; `info` has the count. */
    if (spans->is_loaded && spans->kind != KIND_CPU)
        result_note(result, "%s %s row%s %s", readable_count((int64_t)count).text,
                    spans->about.name, count == 1 ? "" : "s", what);
}

void add_reader_notes(const struct selection *selection, struct result *result)
{
    const struct trace *trace = selection->trace;
    if (selection->note)
        result_note(result, "%s", selection->note);
    for (size_t i = 0; i < trace->facts->len; i++) {
        const struct fact *fact = &g_array_index(trace->facts, struct fact, i);
        if (fact->is_warning)
            result_note(result, "%s", trace_text(trace, fact->text));
    }
    describe_flaws(trace, note_flaw, result);
}

void announce_query(const struct query *query, struct selection *selection)
{
    if (query->report->want)
        query->report->want(&(struct run){query, selection->trace, selection});
}

bool run_query(const struct query *query, struct selection *selection, struct result *result,
               GError **error)
{
    struct run run = {query, selection->trace, selection, result};
    g_autoptr(GError) cause = NULL;
    announce_query(query, selection);
    result->is_captured = query->report->run(&run, &cause);
    if (!trace_check(run.trace, error))
        return false;
    if (cause && cause->code != ERROR_NOT_CAPTURED &&
        !(cause->code == ERROR_UNDECODED && query->is_optional)) {
        if (cause->code == ERROR_INPUT || cause->code == ERROR_UNDECODED)
            g_prefix_error(&cause, "%s: ", run.trace->path);
        g_propagate_error(error, g_steal_pointer(&cause));
        return false;
    }
    if (cause && (!query->is_optional || cause->code == ERROR_UNDECODED))
        result_note(result, "%s", cause->message);
    add_reader_notes(selection, result);
    return true;
}

bool conclude_query(const struct query *query, struct result **result, GError **error)
{
    const struct report *report = query->report;
    if (report->conclude && (*result)->is_captured) {
        owned(result) partial = g_steal_pointer(result);
        *result = result_create();
        (*result)->is_captured = true;
        if (!result_finish(partial, error))
            return false;
        for (size_t i = 0; i < partial->notes->len; i++)
            result_note(*result, "%s", (const char *)partial->notes->pdata[i]);
        if (!report->conclude(query, partial, *result, error))
            return false;
    }
    /* A program that reads the output still gets the table that it expects. */
    if (!(*result)->tables->len && report->table && !query->is_optional)
        for (const struct table_spec *spec = report->table;
             spec == report->table || (report->has_several_tables && spec->name); spec++)
            add_own_table(*result, report, spec)->spec.flags |= TABLE_QUIET;
    return result_finish(*result, error);
}

struct result *answer_query(const struct query *query, struct selection *selection, GError **error)
{
    owned(result) result = result_create();
    if (!run_query(query, selection, result, error) || !conclude_query(query, &result, error))
        return NULL;
    return g_steal_pointer(&result);
}
