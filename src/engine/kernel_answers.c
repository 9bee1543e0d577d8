#include "engine/kernel_answers.h"

#include "engine/answer.h"
#include "import/names.h"
#include "reports/parse.h"

static bool is_profile(const struct job *job, const struct job_file *file)
{
    /* A telling name saves reading the file, or unpacking it, twice. */
    enum name_sort sort = capture_name_of(file->path).sort;
    if (!file->trace && sort != NAMED_OTHER && sort != NAMED_NVPROF)
        return sort == NAMED_COMPUTE;
    owned(trace) opened = NULL;
    const struct trace *trace = job_trace(job, file, &opened, NULL);
    return trace && trace->profile;
}

bool job_is_of_profiles(const struct job *job)
{
    for (size_t i = 0; i < job->files->len; i++)
        if (!job_file(job, i)->has_failed && !is_profile(job, job_file(job, i)))
            return false;
    return true;
}

/** The result may hold a failure. */
static struct result *answer_alone(const struct job *job, size_t file,
                                   const struct selector *selector, struct query *query,
                                   GError **error)
{
    query->limit = SIZE_MAX;
    local(request) request = {selector, &query, 1};
    g_autoptr(GPtrArray) results =
        answer_file_at_once(job, job_file(job, file), &request, NULL, error);
    struct result *result = results ? g_ptr_array_steal_index(results, 0) : NULL;
    if (result)
        conclude_query(query, &result);
    return result;
}

GPtrArray *answer_each_profile(const struct job *job, const struct selector *selector,
                               const char *text, GError **error)
{
    g_autoptr(GPtrArray) results = g_ptr_array_new_with_free_func((GDestroyNotify)result_destroy);
    owned(query) query = query_parse(text, NULL, NULL);
    for (size_t i = 0; i < job->files->len; i++) {
        struct result *result = job_file(job, i)->has_failed
                                    ? result_create()
                                    : answer_alone(job, i, selector, query, error);
        if (!result)
            return NULL;
        g_ptr_array_add(results, result);
    }
    return g_steal_pointer(&results);
}

bool answer_launch(const struct job *job, struct launch_answers *answers, GError **error)
{
    owned(selector) everything = selector_create();
    g_autofree char *number = g_strdup_printf("%" G_GINT64_FORMAT, answers->number);
    for (enum launch_part part = 0; part < LAUNCH_PARTS; part++) {
        owned(query) query = query_parse(launch_part_queries[part], NULL, error);
        if (!query || !query_set(query, "result", number, error) ||
            !(answers->parts[part] = answer_alone(job, answers->file, everything, query, error)))
            return false;
        const struct result *result = answers->parts[part];
        if (part <= PAGE_EXTRAS && lack_of(result))
            return fail(error, ERROR_USAGE, "%s", lack_of(result));
    }
    return true;
}
