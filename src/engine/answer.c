#include "engine/answer.h"

#include "engine/notes.h"
#include "engine/plan.h"
#include "select/launched.h"

/** A run, with all that it has declared so far. */
struct declared_run {
    struct run run;
    struct needs needs;
};

/** A request at work on one file. */
struct file_work {
    const struct job *job;
    const struct job_file *file;
    struct request *request;
    struct trace *trace;
    struct timeline *timeline;                /* if that serves every query */
    struct needs *needs;                      /* by query */
    struct selection *on_axis, *on_own_clock; /* NULL if there is no use for it, or it failed */
    GError *axis_error;
};

void request_deinit(struct request *request)
{
    intervals_deinit(&request->windows);
    intervals_deinit(&request->ranks);
}

static void file_work_deinit(struct file_work *work)
{
    selection_destroy(work->on_axis);
    selection_destroy(work->on_own_clock);
    g_clear_error(&work->axis_error);
    g_free(work->needs);
}

static struct timeline *suitable_timeline(const struct job_file *file,
                                          const struct request *request)
{
    for (size_t i = 0; i < request->count; i++) {
        const struct query *query = request->queries[i];
        if (!query->report->suits_timeline ||
            !query->report->suits_timeline(query, request->selector))
            return NULL;
    }
    return request->count && file->timeline && !trace_has_stray_kind(file->trace) ? file->timeline
                                                                                  : NULL;
}

static bool select_for_all(struct file_work *work, GError **error)
{
    const struct selector *selector = work->request->selector;
    struct needs joined = {0};
    bool has_own_clock = false;
    work->needs = g_new0(struct needs, work->request->count + 1);
    for (size_t i = 0; i < work->request->count; i++) {
        const struct query *query = work->request->queries[i];
        struct needs *needs = &work->needs[i];
        needs->selector = selector;
        query->report->declare(needs, query);
        plan_apply_flags(needs, selector, work->trace);
        needs->has_own_clock &= work->trace->profile != NULL;
        has_own_clock |= needs->has_own_clock;
        needs_join(&joined, needs);
    }
    /* A trace with a timeline has everything loaded that the timeline was made from. */
    work->on_axis = work->timeline
                        ? selection_create(work->trace, selector, false, &work->axis_error)
                        : plan_select(work->trace, selector, &joined, &work->axis_error);
    if (has_own_clock)
        return plan_load_whole(work->trace, &joined, error) &&
               (work->on_own_clock = selection_create(work->trace, selector, true, error));
    if (!work->on_axis)
        g_propagate_error(error, g_steal_pointer(&work->axis_error));
    return work->on_axis;
}

static bool load_more(struct run *run, const struct needs *needs, GError **error)
{
    struct needs *declared = &((struct declared_run *)run)->needs, more = *needs;
    g_assert(declared->is_open_ended || !(needs->selected | needs->spans | needs->whole));
    plan_apply_flags(&more, run->selection->selector, run->trace);
    needs_join(declared, &more);
    return plan_load_whole(run->trace, &more, error);
}

static void add_notes(const struct declared_run *declared)
{
    const struct run *run = &declared->run;
    /* Of a default set, it is no news that these leave most reports alone. */
    unsigned excused =
        run->query->is_optional ? ASPECT_FOLDING | ASPECT_OVERHEAD | ASPECT_EDGES : 0;
    note_reading(run->selection, &declared->needs, run->result);
    if (declared->needs.checks_health && !run->query->report->shows_health)
        note_health(run->selection, NO_VALUE, run->result);
    if (run->result->is_captured && run->selection->launch_sites &&
        declared->needs.aspects & ASPECT_LAUNCH && needs_have_origins(&declared->needs)) {
        g_autoptr(GPtrArray) notes = describe_launched(run->selection);
        for (size_t i = 0; i < notes->len; i++)
            result_note(run->result, "%s", (const char *)notes->pdata[i]);
    }
    if (run->result->is_captured)
        note_idle_flags(run->selection->selector,
                        (declared->needs.aspects & ~run->idle_aspects) | excused,
                        run->query->report->name, run->result);
}

/** What was not captured is only a note, and what the report alone cannot do is its failure. */
static bool run_query(struct declared_run *declared, GError **error)
{
    struct run *run = &declared->run;
    bool is_optional = run->query->is_optional;
    g_autoptr(GError) cause = NULL;
    run->result->is_captured = run->query->report->run(run, &cause);
    result_add_status(run->result, NULL, status_of(cause));
    if (!run->timeline && !trace_check(run->trace, error))
        return false;
    if (cause && (cause->code == ERROR_USAGE || cause->code == ERROR_OUTPUT)) {
        g_propagate_error(error, g_steal_pointer(&cause));
        return false;
    }
    if (cause && cause->code != ERROR_NOT_CAPTURED &&
        !(cause->code == ERROR_UNDECODED && is_optional)) {
        if (!g_str_has_prefix(cause->message, run->trace->path))
            g_prefix_error(&cause, "%s: ", run->trace->path);
        run->result->failure = g_steal_pointer(&cause);
        return true;
    }
    if (cause && (!is_optional || cause->code == ERROR_UNDECODED))
        result_note(run->result, "%s", cause->message);
    add_notes(declared);
    return true;
}

static bool answer_query(struct file_work *work, size_t index, struct audience *audience,
                         GError **error)
{
    const struct query *query = work->request->queries[index];
    owned(result) result = result_create();
    result->rank = work->file->rank;
    result->is_of_profiles = work->trace->profile;
    result->per_rank = work->job->per_rank && !query->joins_ranks;
    if (audience->stream && !query->report->conclude)
        result->stream = audience->stream(audience, index);
    struct selection *selection =
        work->needs[index].has_own_clock ? work->on_own_clock : work->on_axis;
    struct declared_run declared = {{query, work->trace, selection, result, 0, work->timeline,
                                     load_more, &(struct run_file){selection, result->rank}, 1},
                                    work->needs[index]};
    if (!selection)
        result->failure = g_error_copy(work->axis_error);
    else if (!run_query(&declared, error))
        return false;
    return audience->deliver(audience, index, &result, error);
}

static bool answer_all(struct file_work *work, struct audience *audience, GError **error)
{
    if (!select_for_all(work, error))
        return false;
    if (work->request->absences && !absences_see(work->request->absences, work->trace, error))
        return false;
    if (work->on_axis && work->on_axis->has_window)
        intervals_include(&work->request->windows, &work->on_axis->window);
    if (work->file->rank != NO_VALUE)
        intervals_add(&work->request->ranks,
                      (struct interval){work->file->rank, work->file->rank + 1});
    for (size_t i = 0; i < work->request->count; i++)
        if (!answer_query(work, i, audience, error))
            return false;
    return true;
}

bool answer_file(const struct job *job, const struct job_file *file, struct request *request,
                 struct audience *audience, GError **error)
{
    owned(trace) opened = NULL;
    local(file_work) work = {job, file, request, job_trace(job, file, &opened, error),
                             suitable_timeline(file, request)};
    if (!work.trace)
        return false;
    /* An answer from the timeline does not wait for a slow report that holds the trace. */
    pthread_mutex_t *lock = work.timeline ? &work.timeline->lock : &work.trace->lock;
    pthread_mutex_lock(lock);
    bool ok = answer_all(&work, audience, error);
    pthread_mutex_unlock(lock);
    return ok;
}

struct keeper {
    struct audience audience;
    struct sink *stream;
    GPtrArray *results;
};

static struct sink *stream_of_keeper(struct audience *audience, size_t query G_GNUC_UNUSED)
{
    return ((struct keeper *)audience)->stream;
}

static bool keep(struct audience *audience, size_t query G_GNUC_UNUSED, struct result **result,
                 GError **error G_GNUC_UNUSED)
{
    g_ptr_array_add(((struct keeper *)audience)->results, g_steal_pointer(result));
    return true;
}

GPtrArray *answer_file_at_once(const struct job *job, const struct job_file *file,
                               struct request *request, struct sink *stream, GError **error)
{
    g_autoptr(GPtrArray) results = g_ptr_array_new_with_free_func((GDestroyNotify)result_destroy);
    struct keeper keeper = {{stream_of_keeper, keep}, stream, results};
    return answer_file(job, file, request, &keeper.audience, error) ? g_steal_pointer(&results)
                                                                    : NULL;
}

static void conclude_report(const struct query *query, struct result **result)
{
    owned(result) partial = g_steal_pointer(result);
    *result = result_create();
    (*result)->is_captured = true;
    result_merge_statuses(*result, partial);
    if (!result_finish(partial, &(*result)->failure))
        return;
    for (size_t i = 0; i < partial->notes->len; i++)
        result_note(*result, "%s", (const char *)partial->notes->pdata[i]);
    query->report->conclude(query, partial, *result, &(*result)->failure);
}

/** A program that reads the output still gets the tables that it expects. */
static void add_empty_tables(const struct report *report, struct result *result)
{
    for (const struct table_spec *spec = report->table;
         spec && (spec == report->table || (report->has_several_tables && spec->name)); spec++) {
        struct table_spec empty = *spec;
        empty.name = spec->name ?: report->name;
        empty.flags |= TABLE_QUIET;
        result_add_table(result, &empty);
    }
}

void conclude_query(const struct query *query, struct result **result)
{
    if (!(*result)->failure && query->report->conclude && (*result)->is_captured)
        conclude_report(query, result);
    if ((*result)->failure)
        return;
    if (query->order && (*result)->tables->len)
        ((struct table *)(*result)->tables->pdata[0])->spec.order =
            result_keep(*result, query->order);
    if (!(*result)->tables->len && !query->is_optional)
        add_empty_tables(query->report, *result);
    result_finish(*result, &(*result)->failure);
}
