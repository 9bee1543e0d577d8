#include "engine/job.h"

#include "import/open.h"

#include <string.h>

/** As people sort names: rank2 before rank10. */
static int compare_names(const void *first, const void *second)
{
    const char *a = *(char *const *)first, *b = *(char *const *)second;
    for (; *a && *b; a++, b++) {
        size_t a_digits = strspn(a, "0123456789"), b_digits = strspn(b, "0123456789");
        if (a_digits && b_digits && a_digits != b_digits)
            return a_digits < b_digits ? -1 : 1;
        if (*a != *b)
            break;
    }
    return (unsigned char)*a - (unsigned char)*b;
}

static void add_file(struct job *job, const char *path)
{
    struct job_file file = {g_strdup(path), NO_VALUE};
    g_array_append_val(job->files, file);
}

static bool add_folder(struct job *job, const char *path, GError **error)
{
    g_autoptr(GError) cause = NULL;
    g_autoptr(GDir) folder = g_dir_open(path, 0, &cause);
    if (!folder)
        return fail(error, ERROR_INPUT, "%s", cause->message);
    /* A .nsys-rep and its export are one capture, and the export has everything decoded. */
    g_autoptr(GHashTable) by_stem = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    for (const char *name; (name = g_dir_read_name(folder));) {
        if (*name == '.' || !has_capture_extension(name))
            continue;
        const char *dot = strrchr(name, '.');
        g_autofree char *stem = g_strndup(name, dot - name);
        if (!g_hash_table_contains(by_stem, stem) || g_ascii_strcasecmp(dot, ".sqlite") == 0)
            g_hash_table_insert(by_stem, g_steal_pointer(&stem),
                                g_build_filename(path, name, NULL));
    }
    g_autoptr(GPtrArray) paths = g_ptr_array_new();
    g_autoptr(GList) found = g_hash_table_get_values(by_stem);
    for (GList *item = found; item; item = item->next)
        g_ptr_array_add(paths, item->data);
    g_ptr_array_sort(paths, compare_names);
    for (size_t i = 0; i < paths->len; i++)
        add_file(job, paths->pdata[i]);
    return paths->len || fail(error, ERROR_INPUT,
                              "%s: is a folder (directory) with no .sqlite, .nsys-rep or .qdrep "
                              "file in it; name a capture",
                              path);
}

static void clear_file(void *pointer)
{
    struct job_file *file = pointer;
    timeline_destroy(file->timeline);
    trace_destroy(file->trace);
    g_free(file->path);
}

static struct job *create_empty(void)
{
    struct job *job = g_new0(struct job, 1);
    job->files = g_array_new(FALSE, FALSE, sizeof(struct job_file));
    g_array_set_clear_func(job->files, clear_file);
    job->notes = g_ptr_array_new_with_free_func(g_free);
    return job;
}

struct job *job_create_single(const char *path)
{
    struct job *job = create_empty();
    add_file(job, path);
    return job;
}

struct job *job_create(char *const *paths, size_t count, GError **error)
{
    owned(job) job = create_empty();
    for (size_t i = 0; i < count; i++) {
        if (!g_file_test(paths[i], G_FILE_TEST_IS_DIR))
            add_file(job, paths[i]);
        else if (!add_folder(job, paths[i], error))
            return NULL;
    }
    return g_steal_pointer(&job);
}

void job_destroy(struct job *job)
{
    if (!job)
        return;
    g_array_unref(job->files);
    g_ptr_array_unref(job->notes);
    g_free(job);
}

struct trace *job_trace(const struct job *job, const struct job_file *file, struct trace **opened,
                        GError **error)
{
    if (file->trace)
        return file->trace;
    if ((*opened = trace_open(file->path, job->progress, error)))
        (*opened)->shift_ns = file->shift_ns;
    return *opened;
}

bool job_fail_file(struct job *job, struct job_file *file, const GError *cause, GError **error)
{
    file->has_failed = true;
    bool has_other = false;
    for (size_t i = 0; i < job->files->len; i++)
        has_other |= !job_file(job, i)->has_failed;
    if (cause->code == ERROR_USAGE || cause->code == ERROR_OUTPUT || !has_other)
        return fail(error, cause->code, "%s", cause->message);
    if (!job->keep_going)
        return fail(error, cause->code, "%s (--keep-going skips such files)", cause->message);
    g_ptr_array_add(job->notes, g_strdup_printf("skipped %s", cause->message));
    return true;
}
