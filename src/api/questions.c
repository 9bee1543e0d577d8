/* Reports, SQL and diff. */
#include "api/errors.h"
#include "api/handle.h"
#include "api/progress.h"
#include "api/results.h"
#include "engine/diff.h"
#include "engine/engine.h"
#include "reports/parse.h"
#include "sql/sql.h"

#include <string.h>

struct question {
    struct nspan_trace *traces[SIDES]; /* the second only for a diff */
    const char *text;
    const struct nspan_option *options;
    bool has_several_tables; /* whatever their number turns out to be */
};

typedef struct result *answerer(struct question *question, GError **error);

static struct nspan_result *ask(struct question *question, answerer *answer,
                                struct nspan_progress *progress, char **error)
{
    struct nspan_trace *first = question->traces[BEFORE], *second = question->traces[AFTER];
    g_autoptr(GError) cause = NULL;
    progress_attach(progress, &first->progress, second ? &second->progress : NULL);
    owned(result) result =
        handle_prepare(first, &cause) && (!second || handle_prepare(second, &cause))
            ? answer(question, &cause)
            : NULL;
    bool is_cancelled = progress_detach(progress, error);
    for (size_t i = 0; i < SIDES && question->traces[i]; i++) {
        if (result)
            handle_add_notes(question->traces[i], result);
        handle_recover(question->traces[i], is_cancelled);
    }
    if (is_cancelled)
        return NULL;
    pass_on(cause, error);
    return result ? publish_result(g_steal_pointer(&result), question->has_several_tables) : NULL;
}

/** Sorts the question's options into `own`, and over the trace's selection. */
static struct selector *select_for(const struct question *question, size_t side, const char *who,
                                   const char *declared, struct flag_values *own, GError **error)
{
    local(flag_values) selection = flag_values_copy(&question->traces[side]->selection);
    return sort_options(question->options, who, declared, own, &selection, error)
               ? selector_of(&selection, error)
               : NULL;
}

static bool is_switch(const struct report *report, const char *name)
{
    g_auto(GStrv) declarations = g_strsplit(report->arguments, " ", -1);
    return g_strv_contains((const char *const *)declarations, name);
}

static struct result *answer_query(const struct question *question, struct query *query,
                                   const char *declared, GError **error)
{
    local(flag_values) own = flag_values_init();
    owned(selector) selector = select_for(question, 0, query->report->name, declared, &own, error);
    for (size_t i = 0; selector && i < own.names->len; i++) {
        const char *name = own.names->pdata[i];
        if (!query_set(query, name, is_switch(query->report, name) ? NULL : own.values->pdata[i],
                       error))
            return NULL;
    }
    return selector && query_check(query, error)
               ? engine_answer(question->traces[0]->job, selector, query, error)
               : NULL;
}

static struct result *answer_report(struct question *question, GError **error)
{
    /* A fault in a folder of users' reports must not stop the built-in ones. */
    g_autoptr(GPtrArray) extra = NULL;
    owned(query) query = query_parse(question->text, NULL, NULL);
    if (!query && (extra = user_reports_of(&question->traces[0]->options, error)))
        query = query_parse(question->text, extra, error);
    if (!query)
        return NULL;
    struct result *result = answer_query(question, query, query->report->arguments, error);
    question->has_several_tables = query_has_several_tables(query);
    return result;
}

struct nspan_result *nspan_report(struct nspan_trace *trace, const char *report,
                                  const struct nspan_option *options,
                                  struct nspan_progress *progress, char **error)
{
    return IS_GIVEN(trace) && IS_GIVEN(report)
               ? ask(&(struct question){{trace}, report, options}, answer_report, progress, error)
               : NULL;
}

struct nspan_result *nspan_run(struct nspan_trace *trace, const char *report, char **error)
{
    return IS_GIVEN(trace) && IS_GIVEN(report) ? nspan_report(trace, report, NULL, NULL, error)
                                               : NULL;
}

static struct result *answer_script(struct question *question, GError **error)
{
    owned(query) query = query_create(&script_report);
    query_set(query, "script", question->text, NULL);
    return answer_query(question, query, "scratch", error);
}

struct nspan_result *nspan_sql(struct nspan_trace *trace, const char *script,
                               const struct nspan_option *options, struct nspan_progress *progress,
                               char **error)
{
    return IS_GIVEN(trace) && IS_GIVEN(script)
               ? ask(&(struct question){{trace}, script, options}, answer_script, progress, error)
               : NULL;
}

static bool select_alike(const struct selector *a, const struct selector *b, GError **error)
{
    bool is_alike = a->words->len == b->words->len;
    for (size_t i = 0; is_alike && i < a->words->len; i++)
        is_alike = strcmp(a->words->pdata[i], b->words->pdata[i]) == 0;
    return is_alike || fail(error, ERROR_USAGE,
                            "the two runs have different selections; give the flags to diff");
}

static void note_gates(const GArray *gates, struct result *result)
{
    for (size_t i = 0; i < gates->len; i++) {
        const struct gate *gate = &g_array_index(gates, struct gate, i);
        if (gate->outcome == GATE_NOT_JUDGED)
            result_note(result, "%s", gate->text);
        if (gate->warning)
            result_note(result, "the gate on %s %s, but %s", gate->measure,
                        gate->outcome == GATE_FAILED ? "failed" : "passed", gate->warning);
    }
}

/** `nspan diff` has no --per-rank, as it sets the ranks apart itself where it needs to. */
static struct result *compare_merged(const struct diff *diff, const struct question *question,
                                     GError **error)
{
    struct job *jobs[SIDES] = {question->traces[BEFORE]->job, question->traces[AFTER]->job};
    jobs[BEFORE]->per_rank = jobs[AFTER]->per_rank = false;
    struct result *result = diff_run(diff, jobs, error);
    for (size_t i = 0; i < SIDES; i++)
        jobs[i]->per_rank = flag_values_get(&question->traces[i]->options, "per-rank");
    return result;
}

static struct result *answer_diff(struct question *question, GError **error)
{
    static const char declared[] = "per-iteration per=NAME by=class class=NAME=REGEX "
                                   "gate=MEASURE=PCT gate-on=MEASURE pair=BEFORE=AFTER";
    local(flag_values) own = flag_values_init();
    local(flag_values) again = flag_values_init();
    owned(selector) selector = select_for(question, BEFORE, "diff", declared, &own, error);
    owned(selector) other =
        selector ? select_for(question, AFTER, "diff", declared, &again, error) : NULL;
    local(diff) diff = {selector, own.names, own.values};
    struct result *result =
        other && select_alike(selector, other, error) && diff_prepare(&diff, error)
            ? compare_merged(&diff, question, error)
            : NULL;
    if (result) {
        result->is_captured = true;
        note_gates(diff.gates, result);
    }
    return result;
}

struct nspan_result *nspan_diff(struct nspan_trace *before, struct nspan_trace *after,
                                const struct nspan_option *options, struct nspan_progress *progress,
                                char **error)
{
    return IS_GIVEN(before) && IS_GIVEN(after)
               ? ask(&(struct question){{before, after}, NULL, options, true}, answer_diff,
                     progress, error)
               : NULL;
}
