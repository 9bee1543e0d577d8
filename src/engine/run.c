/* Reduces each file to partial results, and merges those. */
#include "engine/job.h"

#include "engine/team.h"
#include "reports/registry.h"

static struct selection *select_for(const struct job *job, struct trace *trace,
                                    struct query *const *queries, size_t count, GError **error)
{
    enum reach reach = REACH_NOTHING;
    for (size_t i = 0; i < count; i++)
        reach = MIN(reach, query_reach(queries[i]));
    struct selection *selection = selection_create(trace, job->selector, reach, error);
    for (size_t i = 0; selection && i < count; i++)
        announce_query(queries[i], selection);
    return selection;
}

static struct result *create_part(const struct job *job, const struct job_file *file,
                                  const struct query *query, struct sink *stream)
{
    struct result *part = result_create();
    part->rank = file->rank;
    part->per_rank = job->per_rank;
    part->stream = query->report->conclude ? NULL : stream;
    return part;
}

GPtrArray *job_reduce_file(const struct job *job, const struct job_file *file,
                           struct query *const *queries, size_t count, struct sink *stream,
                           GError **error)
{
    owned(trace) trace = job_open(job, file, error);
    owned(selection) selection = trace ? select_for(job, trace, queries, count, error) : NULL;
    if (!selection)
        return NULL;
    g_autoptr(GPtrArray) parts = g_ptr_array_new_with_free_func((GDestroyNotify)result_destroy);
    for (size_t i = 0; i < count; i++) {
        g_ptr_array_add(parts, create_part(job, file, queries[i], stream));
        if (!run_query(queries[i], selection, parts->pdata[i], error))
            return NULL;
    }
    return g_steal_pointer(&parts);
}

/** A note that every file gives stands alone; any other names its ranks. */
struct note_origins {
    GHashTable *ranks; /* text to a GArray of int64_t */
    size_t files;
};

static void record_notes(struct note_origins *origins, const struct result *part, int64_t rank)
{
    origins->files++;
    for (size_t i = 0; i < part->notes->len; i++) {
        GArray *ranks = g_hash_table_lookup(origins->ranks, part->notes->pdata[i]);
        if (!ranks)
            g_hash_table_insert(origins->ranks, g_strdup(part->notes->pdata[i]),
                                ranks = g_array_new(FALSE, FALSE, sizeof(int64_t)));
        g_array_append_val(ranks, rank);
    }
}

static void attribute_notes(const struct note_origins *origins, struct result *result)
{
    enum { MAX_NOTES = 12 };
    for (size_t i = 0; i < result->notes->len; i++) {
        const GArray *ranks = g_hash_table_lookup(origins->ranks, result->notes->pdata[i]);
        if (!ranks || ranks->len == origins->files)
            continue;
        g_autofree char *others =
            ranks->len > 1 ? g_strdup_printf(" and %u more", ranks->len - 1) : g_strdup("");
        g_autofree char *text =
            g_strdup_printf("rank %" G_GINT64_FORMAT "%s: %s", g_array_index(ranks, int64_t, 0),
                            others, (char *)result->notes->pdata[i]);
        result->notes->pdata[i] = (void *)result_keep(result, text);
    }
    if (result->notes->len > MAX_NOTES) {
        size_t hidden = result->notes->len - MAX_NOTES;
        g_ptr_array_set_size(result->notes, MAX_NOTES);
        result_note(result, "%zu more notes are left out; run on one file to see its own", hidden);
    }
}

bool job_reduce(struct job *job, struct query *const *queries, size_t count, struct sink *stream,
                GPtrArray *results, GError **error)
{
    g_autofree struct note_origins *origins = g_new0(struct note_origins, count);
    for (size_t q = 0; q < count; q++) {
        g_ptr_array_add(results, result_create());
        origins[q].ranks =
            g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_array_unref);
    }
    if (job->team)
        team_assign(job, queries, count);
    bool ok = true;
    for (size_t i = 0, turn = 0; i < job->files->len; i++) {
        struct job_file *file = job_file(job, i);
        if (file->has_failed)
            continue;
        /* After a failure the others' answers are still collected, or they would wait for ever. */
        size_t member = job->team ? turn++ % job->team->size : 0;
        if (!ok && !member)
            continue;
        g_autoptr(GError) cause = NULL;
        g_autoptr(GPtrArray) parts =
            member ? team_collect(job->team, member, count, &cause)
                   : job_reduce_file(job, file, queries, count, job->team ? NULL : stream, &cause);
        ok = ok && (parts || job_fail_file(job, file, cause, error));
        for (size_t q = 0; ok && parts && q < count; q++) {
            record_notes(&origins[q], parts->pdata[q], file->rank);
            result_merge(results->pdata[q], parts->pdata[q]);
        }
    }
    for (size_t q = 0; q < count; q++) {
        attribute_notes(&origins[q], results->pdata[q]);
        g_hash_table_unref(origins[q].ranks);
    }
    return ok;
}

static struct sink *stream_of(struct audience *audience, size_t query)
{
    return audience->stream ? audience->stream(audience, query) : NULL;
}

/** Each answer is delivered before the next query runs, so all of them can stream. */
static bool run_one_file(struct job *job, struct query *const *queries, size_t count,
                         struct audience *audience, GError **error)
{
    owned(trace) trace = job_open(job, job_file(job, 0), error);
    owned(selection) selection = trace ? select_for(job, trace, queries, count, error) : NULL;
    for (size_t i = 0; selection && i < count; i++) {
        owned(result) result =
            create_part(job, job_file(job, 0), queries[i], stream_of(audience, i));
        if (!run_query(queries[i], selection, result, error) ||
            !conclude_query(queries[i], &result, error) ||
            !audience->deliver(audience, i, &result, error))
            return false;
    }
    return selection != NULL;
}

bool job_run(struct job *job, struct query *const *queries, size_t count, struct audience *audience,
             GError **error)
{
    if (!job_prepare(job, error))
        return false;
    if (job->files->len == 1)
        return run_one_file(job, queries, count, audience, error);

    /* A file that fails halfway must leave no rows behind if the run goes on without it. */
    struct sink *stream = count == 1 && !job->keep_going ? stream_of(audience, 0) : NULL;
    g_autoptr(GPtrArray) results = g_ptr_array_new_with_free_func((GDestroyNotify)result_destroy);
    if (!job_reduce(job, queries, count, stream, results, error))
        return false;
    for (size_t i = 0; i < count; i++) {
        struct result **result = (struct result **)&results->pdata[i];
        if (!conclude_query(queries[i], result, error) ||
            !audience->deliver(audience, i, result, error))
            return false;
    }
    return true;
}

struct keeper {
    struct audience audience;
    GPtrArray *results;
};

static bool keep(struct audience *audience, size_t query G_GNUC_UNUSED, struct result **result,
                 GError **error G_GNUC_UNUSED)
{
    g_ptr_array_add(((struct keeper *)audience)->results, g_steal_pointer(result));
    return true;
}

GPtrArray *job_answers(struct job *job, struct query *const *queries, size_t count, GError **error)
{
    g_autoptr(GPtrArray) results = g_ptr_array_new_with_free_func((GDestroyNotify)result_destroy);
    struct keeper keeper = {{.deliver = keep}, results};
    return job_run(job, queries, count, &keeper.audience, error) ? g_steal_pointer(&results) : NULL;
}

struct result *job_answer(struct job *job, struct query *query, GError **error)
{
    g_autoptr(GPtrArray) results = job_answers(job, &query, 1, error);
    return results ? g_ptr_array_steal_index(results, 0) : NULL;
}
