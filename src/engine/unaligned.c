#include "engine/unaligned.h"

const char *unaligned_warning(const struct job *job)
{
    size_t usable = 0;
    for (size_t i = 0; i < job->files->len; i++)
        usable += !job_file(job, i)->has_failed;
    return job->alignment || usable < 2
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

void note_unaligned(const struct job *job, struct result *result)
{
    const char *warning = unaligned_warning(job);
    for (size_t i = 0; warning && i < result->tables->len; i++)
        if (holds_moments(result->tables->pdata[i]))
            result_note(result, "%s", warning);
}
