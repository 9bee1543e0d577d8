#include "engine/engine.h"

#include "engine/joint.h"
#include "engine/merge.h"
#include "engine/notes.h"
#include "engine/plan.h"
#include "engine/ranks.h"
#include "engine/unaligned.h"

/** Finishes each result on its way to the real audience. */
struct finisher {
    struct audience audience;
    struct audience *next;
    const struct request *request;
    const struct job *job;
};

static struct sink *stream_of_next(struct audience *audience, size_t query)
{
    struct audience *next = ((struct finisher *)audience)->next;
    return next->stream ? next->stream(next, query) : NULL;
}

static bool is_joint(const struct job *job, const struct query *query)
{
    return query->report->sees_all_files && !job->per_rank;
}

static bool finish(struct audience *audience, size_t query, struct result **result, GError **error)
{
    const struct finisher *finisher = (struct finisher *)audience;
    const struct query *asked = finisher->request->queries[query];
    if (asked->report->compare_ranks && !(*result)->failure)
        asked->report->compare_ranks(*result);
    conclude_query(asked, result);
    if (!is_joint(finisher->job, asked))
        note_unaligned(finisher->job, *result);
    if (finisher->request->absences)
        note_absences(finisher->request->absences, *result);
    if (!(*result)->failure || finisher->request->count > 1)
        return finisher->next->deliver(finisher->next, query, result, error);
    g_propagate_error(error, g_steal_pointer(&(*result)->failure));
    return false;
}

/** The merged results of the queries that run on one file at a time. */
static GPtrArray *merge_apart(struct job *job, struct request *request, struct sink *stream,
                              GError **error)
{
    g_autoptr(GPtrArray) queries = g_ptr_array_new();
    for (size_t i = 0; i < request->count; i++)
        if (!is_joint(job, request->queries[i]))
            g_ptr_array_add(queries, request->queries[i]);
    if (request->count && !queries->len)
        return g_ptr_array_new();
    struct request apart = {request->selector, (struct query **)queries->pdata,
                            queries->len,      request->windows,
                            request->ranks,    .absences = request->absences};
    GPtrArray *results = merge_files(job, &apart, stream, error);
    request->windows = apart.windows;
    request->ranks = apart.ranks;
    request->skipped = apart.skipped;
    return results;
}

static bool run_request(struct job *job, struct request *request, struct audience *audience,
                        GError **error)
{
    struct finisher finisher = {{stream_of_next, finish}, audience, request, job};
    if (!rank_files(job, request->selector, error))
        return false;
    if (job->files->len == 1)
        return answer_file(job, job_file(job, 0), request, &finisher.audience, error);

    /* A file that fails halfway must leave no rows behind if the run goes on without it. */
    struct sink *stream =
        request->count == 1 && !job->keep_going ? stream_of_next(&finisher.audience, 0) : NULL;
    g_autoptr(GPtrArray) results = merge_apart(job, request, stream, error);
    for (size_t i = 0; results && i < request->count; i++) {
        owned(result) result = is_joint(job, request->queries[i])
                                   ? answer_jointly(job, request, request->queries[i], error)
                                   : g_ptr_array_steal_index(results, 0);
        if (!result || !finish(&finisher.audience, i, &result, error))
            return false;
    }
    return results;
}

/** A team's other members see files that this one does not, and the viewer shows the tracks. */
static bool looks_for_absences(const struct job *job)
{
    for (size_t i = 0; i < job->files->len; i++)
        if (job_file(job, i)->timeline)
            return false;
    return !job->team || job->files->len == 1;
}

bool engine_run(struct job *job, struct request *request, struct audience *audience, GError **error)
{
    owned(absences) absences = looks_for_absences(job) ? absences_create(request->selector) : NULL;
    request->absences = absences;
    bool ok = run_request(job, request, audience, error);
    request->absences = NULL;
    return ok;
}

void add_skipped_files(const struct job *job, struct result *result)
{
    for (size_t i = 0; i < job->files->len; i++)
        if (job_file(job, i)->has_failed)
            result_add_status(result, NULL, STATUS_FAILED);
}

struct gatherer {
    struct audience audience;
    GPtrArray *results;
};

static bool gather_result(struct audience *audience, size_t query G_GNUC_UNUSED,
                          struct result **result, GError **error)
{
    if ((*result)->failure) {
        g_propagate_error(error, g_steal_pointer(&(*result)->failure));
        return false;
    }
    g_ptr_array_add(((struct gatherer *)audience)->results, g_steal_pointer(result));
    return true;
}

GPtrArray *engine_answers(struct job *job, struct request *request, GError **error)
{
    g_autoptr(GPtrArray) results = g_ptr_array_new_with_free_func((GDestroyNotify)result_destroy);
    struct gatherer gatherer = {{.deliver = gather_result}, results};
    return engine_run(job, request, &gatherer.audience, error) ? g_steal_pointer(&results) : NULL;
}

struct result *engine_answer(struct job *job, const struct selector *selector, struct query *query,
                             GError **error)
{
    local(request) request = {selector, &query, 1};
    g_autoptr(GPtrArray) results = engine_answers(job, &request, error);
    return results ? g_ptr_array_steal_index(results, 0) : NULL;
}

static bool visit_file(const struct job *job, struct job_file *file, const struct visit *visit,
                       struct absences *absences, struct result *notes, GError **error)
{
    owned(trace) opened = NULL;
    struct trace *trace = job_trace(job, file, &opened, error);
    if (!trace)
        return false;
    struct needs needs = visit->needs;
    plan_apply_flags(&needs, visit->needs.selector, trace);
    owned(selection) selection = plan_select(trace, visit->needs.selector, &needs, error);
    if (!selection || !absences_see(absences, trace, error) ||
        !visit->see(visit->context, file, selection, error) || !trace_check(trace, error))
        return false;
    note_reading(selection, &needs, notes);
    note_idle_flags(visit->needs.selector, needs.aspects, visit->name, notes);
    return true;
}

bool engine_visit(struct job *job, const struct visit *visit, struct result *notes, GError **error)
{
    if (!rank_files(job, visit->needs.selector, error))
        return false;
    owned(absences) absences = absences_create(visit->needs.selector);
    for (size_t i = 0; i < job->files->len; i++) {
        struct job_file *file = job_file(job, i);
        g_autoptr(GError) cause = NULL;
        if (job_file_counts(file, visit->needs.selector) &&
            !visit_file(job, file, visit, absences, notes, &cause) &&
            !job_fail_file(job, file, cause, error))
            return false;
    }
    note_absences(absences, notes);
    if (unaligned_warning(job))
        result_note(notes, "%s", unaligned_warning(job));
    return true;
}

bool engine_open(struct job *job, const struct selector *selector, GError **error)
{
    if (!rank_files(job, selector, error))
        return false;
    for (size_t i = 0; i < job->files->len; i++) {
        struct job_file *file = job_file(job, i);
        g_autoptr(GError) cause = NULL;
        if (!file->has_failed && !job_trace(job, file, &file->trace, &cause) &&
            !job_fail_file(job, file, cause, error))
            return false;
    }
    if (unaligned_warning(job))
        g_ptr_array_add(job->notes, g_strdup(unaligned_warning(job)));
    return job->is_resident = true;
}

bool engine_load(const struct job_file *file, const struct needs *needs, GError **error)
{
    return plan_load_whole(file->trace, needs, error);
}
