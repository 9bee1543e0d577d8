#include "engine/unaligned.h"

#include "engine/kernel_answers.h"

const char *unaligned_warning(const struct job *job)
{
    size_t usable = 0;
    for (size_t i = 0; i < job->files->len; i++)
        usable += !job_file(job, i)->has_failed;
    return job->alignment || usable < 2 || job_is_of_profiles(job)
               ? NULL
               : "the ranks are not aligned: each file's times are on its own clock, so do not "
                 "compare moments across them; --align collective puts them on one axis";
}

static bool holds_moments(const struct table *table)
{
    for (size_t i = 0; i < table->column_count; i++)
        if (table->columns[i].type == COLUMN_TIME || table->columns[i].type == COLUMN_STRIP)
            return table->row_count || table->is_streaming;
    return false;
}

static void name_profiles(const struct job *job, struct result *result)
{
    enum { MOST_NAMED = 8 };
    g_autoptr(GString) text = g_string_new(NULL);
    for (size_t i = 0; i < MIN(job->files->len, MOST_NAMED); i++) {
        g_autofree char *name = g_path_get_basename(job_file(job, i)->path);
        g_string_append_printf(text, "%sfile %" G_GINT64_FORMAT " is %s", i ? ", " : "",
                               job_file(job, i)->rank, name);
    }
    result_note(result, "each file is a profile of its own: %s%s; `nspan diff` compares two",
                text->str, job->files->len > MOST_NAMED ? ", and so on" : "");
}

void note_unaligned(const struct job *job, struct result *result)
{
    if (result->is_of_profiles && result->is_captured && job->files->len > 1) {
        name_profiles(job, result);
        return;
    }
    const char *warning = unaligned_warning(job);
    for (size_t i = 0; warning && i < result->tables->len; i++)
        if (holds_moments(result->tables->pdata[i]))
            result_note(result, "%s", warning);
}
