#include "engine/merge.h"

#include "engine/team.h"
#include "reports/ranks/evidence.h"

/** One query's answer, as it grows from file to file. */
struct merger {
    struct result *result;
    GHashTable *note_ranks; /* a note to a GArray of the int64_t ranks that gave it */
    size_t files;           /* that answered */
    GError *last_failure;
};

static void merger_deinit(void *pointer)
{
    struct merger *merger = pointer;
    result_destroy(merger->result);
    g_hash_table_unref(merger->note_ranks);
    g_clear_error(&merger->last_failure);
}

static void record_notes(struct merger *merger, const struct result *part, int64_t rank)
{
    merger->files++;
    for (size_t i = 0; i < part->notes->len; i++) {
        GArray *ranks = g_hash_table_lookup(merger->note_ranks, part->notes->pdata[i]);
        if (!ranks)
            g_hash_table_insert(merger->note_ranks, g_strdup(part->notes->pdata[i]),
                                ranks = g_array_new(FALSE, FALSE, sizeof(int64_t)));
        g_array_append_val(ranks, rank);
    }
}

/** A note that every file gives stands alone; any other names its ranks. */
static void attribute_notes(const struct merger *merger, struct result *result)
{
    enum { MAX_NOTES = 12 };
    for (size_t i = 0; i < result->notes->len; i++) {
        const GArray *ranks = g_hash_table_lookup(merger->note_ranks, result->notes->pdata[i]);
        if (!ranks || ranks->len == merger->files)
            continue;
        g_autofree char *others =
            ranks->len > 1 ? g_strdup_printf(" and %u more", ranks->len - 1) : g_strdup("");
        g_autofree char *text = g_strdup_printf(
            "%s %" G_GINT64_FORMAT "%s: %s", result->is_of_profiles ? "file" : "rank",
            g_array_index(ranks, int64_t, 0), others, (char *)result->notes->pdata[i]);
        result->notes->pdata[i] = (void *)result_keep(result, text);
    }
    if (result->notes->len > MAX_NOTES) {
        size_t hidden = result->notes->len - MAX_NOTES;
        g_ptr_array_set_size(result->notes, MAX_NOTES);
        result_note(result, "%zu more notes are left out; run on one file to see its own", hidden);
    }
}

static void skip_for_query(const struct job *job, struct merger *merger, const GError *cause)
{
    g_clear_error(&merger->last_failure);
    merger->last_failure = g_error_copy(cause);
    result_add_status(merger->result, NULL, STATUS_FAILED);
    if (job->keep_going || job->is_resident)
        result_note(merger->result, "skipped %s", cause->message);
    else
        error_set(&merger->result->failure, cause->code, "%s (--keep-going skips such files)",
                  cause->message);
}

static void merge_parts(const struct job *job, const struct job_file *file,
                        const struct request *request, const GPtrArray *parts,
                        struct merger *mergers)
{
    for (size_t q = 0; q < parts->len; q++) {
        struct result *part = parts->pdata[q];
        if (part->failure) {
            skip_for_query(job, &mergers[q], part->failure);
        } else {
            record_notes(&mergers[q], part, file->rank);
            result_merge(mergers[q].result, part);
            if (request->queries[q]->report->compare_ranks)
                limit_evidence(mergers[q].result);
        }
    }
}

/** The failure of a file on which no query could run; or NULL. */
static const GError *common_failure(const GPtrArray *parts)
{
    for (size_t q = 0; q < parts->len; q++)
        if (!((struct result *)parts->pdata[q])->failure)
            return NULL;
    return parts->len ? ((struct result *)parts->pdata[0])->failure : NULL;
}

/** Ranks start and end at different times, so a window that someone drags often misses some. */
static bool skip_resident(const struct job *job, struct request *request, struct merger *mergers,
                          const GError *cause, GError **error)
{
    size_t usable = 0;
    for (size_t i = 0; i < job->files->len; i++)
        usable += job_file_counts(job_file(job, i), request->selector);
    if (cause->code == ERROR_USAGE || ++request->skipped == usable)
        return fail(error, cause->code, "%s", cause->message);
    for (size_t q = 0; q < request->count; q++)
        skip_for_query(job, &mergers[q], cause);
    return true;
}

static bool merge_all(struct job *job, struct request *request, struct sink *stream,
                      struct merger *mergers, GError **error)
{
    struct team *team = job->is_resident ? NULL : job->team;
    if (team)
        team_assign(job, request);
    bool ok = true;
    for (size_t i = 0, turn = 0; i < job->files->len; i++) {
        struct job_file *file = job_file(job, i);
        if (!job_file_counts(file, request->selector))
            continue;
        /* After a failure the others' answers are still collected, or they would wait for ever. */
        size_t member = team ? turn++ % team->size : 0;
        if (!ok && !member)
            continue;
        g_autoptr(GError) obstacle = NULL;
        g_autoptr(GPtrArray) parts =
            member ? team_collect(team, member, request->count, &obstacle)
                   : answer_file_at_once(job, file, request, team ? NULL : stream, &obstacle);
        const GError *cause = parts ? common_failure(parts) : obstacle;
        if (ok && cause)
            ok = job->is_resident ? skip_resident(job, request, mergers, cause, error)
                                  : job_fail_file(job, file, cause, error);
        else if (ok && parts)
            merge_parts(job, file, request, parts, mergers);
    }
    return ok;
}

GPtrArray *merge_files(struct job *job, struct request *request, struct sink *stream,
                       GError **error)
{
    g_autoptr(GArray) all = g_array_new(FALSE, TRUE, sizeof(struct merger));
    g_array_set_clear_func(all, merger_deinit);
    struct merger *mergers = (struct merger *)g_array_set_size(all, request->count)->data;
    for (size_t q = 0; q < request->count; q++)
        mergers[q] =
            (struct merger){result_create(), g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
                                                                   (GDestroyNotify)g_array_unref)};
    if (!merge_all(job, request, stream, mergers, error))
        return NULL;
    GPtrArray *results = g_ptr_array_new_with_free_func((GDestroyNotify)result_destroy);
    for (size_t q = 0; q < request->count; q++) {
        struct result *result = g_steal_pointer(&mergers[q].result);
        if (!mergers[q].files) {
            g_clear_error(&result->failure);
            result->failure = g_steal_pointer(&mergers[q].last_failure);
        }
        attribute_notes(&mergers[q], result);
        g_ptr_array_add(results, result);
    }
    return results;
}
