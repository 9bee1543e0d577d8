#include "engine/team.h"

#include "reports/registry.h"

#include "table/pack.h"

#include <string.h>

/* Selection words, report folders, files, queries, per_rank. Paths are bytes, not UTF-8. */
#define TASK_TYPE "(aayaaya(ayxx)a(aya{say}tb)b)"

static GVariant *texts_variant(const GPtrArray *texts)
{
    return g_variant_new_bytestring_array(texts && texts->len ? (const char *const *)texts->pdata
                                                              : (const char *const[]){NULL},
                                          texts ? texts->len : 0);
}

void team_assign(const struct job *job, const struct request *request)
{
    struct query *const *queries = request->queries;
    GVariantBuilder files, asked;
    g_variant_builder_init(&files, G_VARIANT_TYPE("a(ayxx)"));
    for (size_t i = 0; i < job->files->len; i++)
        if (job_file_counts(job_file(job, i), request->selector))
            g_variant_builder_add(&files, "(^ayxx)", job_file(job, i)->path, job_file(job, i)->rank,
                                  job_file(job, i)->shift_ns);
    g_variant_builder_init(&asked, G_VARIANT_TYPE("a(aya{say}tb)"));
    for (size_t i = 0; i < request->count; i++) {
        GVariantBuilder arguments;
        GHashTableIter iterator;
        g_variant_builder_init(&arguments, G_VARIANT_TYPE("a{say}"));
        g_hash_table_iter_init(&iterator, queries[i]->arguments);
        for (void *name, *value; g_hash_table_iter_next(&iterator, &name, &value);) {
            g_autofree char *valid = g_utf8_make_valid(name, -1);
            g_variant_builder_add(&arguments, "{s^ay}", valid, value);
        }
        g_variant_builder_add(&asked, "(^aya{say}tb)", queries[i]->report->name, &arguments,
                              (guint64)queries[i]->limit, queries[i]->is_optional);
    }
    g_autoptr(GVariant) task = g_variant_ref_sink(
        g_variant_new("(@aay@aaya(ayxx)a(aya{say}tb)b)", texts_variant(request->selector->words),
                      texts_variant(job->report_dirs), &files, &asked, job->per_rank));
    g_autoptr(GByteArray) bytes =
        g_byte_array_append(g_byte_array_new(), g_variant_get_data(task), g_variant_get_size(task));
    job->team->broadcast(bytes);
}

void team_dismiss(const struct team *team)
{
    g_autoptr(GByteArray) nothing = g_byte_array_new();
    team->broadcast(nothing);
}

/** The first byte is 0 before the results, or an error's code before its message. */
static void answer(const struct team *team, GPtrArray *parts, const GError *cause)
{
    g_autoptr(GByteArray) bytes =
        g_byte_array_append(g_byte_array_new(), &(guint8){parts ? 0 : cause->code}, 1);
    for (size_t i = 0; parts && i < parts->len; i++)
        result_pack(parts->pdata[i], bytes);
    if (!parts)
        g_byte_array_append(bytes, (const guint8 *)cause->message, strlen(cause->message) + 1);
    team->send_to_leader(bytes);
}

GPtrArray *team_collect(const struct team *team, size_t member, size_t count, GError **error)
{
    g_autoptr(GByteArray) bytes = g_byte_array_new();
    team->receive(member, bytes);
    const uint8_t *next = bytes->data + 1;
    if (bytes->data[0]) {
        error_set(error, bytes->data[0], "%s", (const char *)next);
        return NULL;
    }
    GPtrArray *parts = g_ptr_array_new_with_free_func((GDestroyNotify)result_destroy);
    while (parts->len < count)
        g_ptr_array_add(parts, result_unpack(&next));
    return parts;
}

static bool read_queries(GVariantIter *asked, const GPtrArray *extra, GPtrArray *queries,
                         GError **error)
{
    const char *name, *key, *value;
    guint64 limit;
    gboolean is_optional;
    for (GVariantIter *next;
         g_variant_iter_next(asked, "(^&aya{say}tb)", &name, &next, &limit, &is_optional);) {
        g_autoptr(GVariantIter) arguments = next;
        const struct report *report = report_find(name, extra, error);
        if (!report)
            return false;
        struct query *query = query_create(report);
        query->limit = limit;
        query->is_optional = is_optional;
        while (g_variant_iter_next(arguments, "{&s^&ay}", &key, &value))
            g_hash_table_insert(query->arguments, g_strdup(key), g_strdup(value));
        g_ptr_array_add(queries, query);
    }
    return true;
}

static void serve_task(const struct team *team, GVariant *task, report_finder *find_reports)
{
    g_autofree const char **words = NULL, **folder_names = NULL;
    g_autoptr(GVariantIter) files = NULL;
    g_autoptr(GVariantIter) asked = NULL;
    gboolean per_rank;
    g_variant_get(task, "(^a&ay^a&aya(ayxx)a(aya{say}tb)b)", &words, &folder_names, &files, &asked,
                  &per_rank);
    g_autoptr(GPtrArray) folders = g_ptr_array_new();
    for (const char **name = folder_names; *name; name++)
        g_ptr_array_add(folders, (void *)*name);

    g_autoptr(GError) obstacle = NULL;
    owned(selector) selector = selector_from_words(words, &obstacle);
    g_autoptr(GPtrArray) extra = find_reports(folders, &obstacle);
    g_autoptr(GPtrArray) queries = g_ptr_array_new_with_free_func((GDestroyNotify)query_destroy);
    read_queries(asked, extra, queries, &obstacle);
    struct job job = {.per_rank = per_rank};
    struct job_file file = {0};
    for (size_t turn = 0;
         g_variant_iter_next(files, "(^&ayxx)", &file.path, &file.rank, &file.shift_ns); turn++) {
        if (turn % team->size != team->member)
            continue;
        g_autoptr(GError) cause = NULL;
        local(request) request = {selector, (struct query **)queries->pdata, queries->len};
        g_autoptr(GPtrArray) parts =
            obstacle ? NULL : answer_file_at_once(&job, &file, &request, NULL, &cause);
        answer(team, parts, obstacle ? obstacle : cause);
    }
}

void team_serve(const struct team *team, report_finder *find_reports)
{
    for (;;) {
        g_autoptr(GByteArray) bytes = g_byte_array_new();
        team->broadcast(bytes);
        if (!bytes->len)
            return;
        g_autoptr(GVariant) task = g_variant_ref_sink(g_variant_new_from_data(
            G_VARIANT_TYPE(TASK_TYPE), bytes->data, bytes->len, FALSE, NULL, NULL));
        serve_task(team, task, find_reports);
    }
}
