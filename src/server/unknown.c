/* When each GPU may have run work that the capture lacks, so that its graph does not say idle. */
#include "server/requests.h"

#include "analysis/health/health.h"
#include "engine/resident.h"

enum { MOST_STRETCHES = 2000 };

/** Joins ever longer gaps until few stretches remain, so that none is left out. */
static void thin_out(struct intervals *time)
{
    for (int64_t gap = 1000; time->count > MOST_STRETCHES; gap *= 2) {
        size_t last = 0;
        for (size_t i = 1; i < time->count; i++) {
            if (time->items[i].start - time->items[last].end > gap)
                time->items[++last] = time->items[i];
            else
                time->items[last].end = time->items[i].end;
        }
        time->count = last + 1;
    }
}

/** By GPU. The caller holds the trace's lock. */
static json_t *unknown_json(const struct viewer_file *file, GError **error)
{
    owned(selector) everything = selector_create();
    struct needs needs = {everything};
    need_health(&needs);
    owned(selection) selection = resident_select(file->source, needs, error);
    if (!selection)
        return NULL;
    json_t *gpus = json_object();
    for (size_t i = 0; i < file->series->len; i++) {
        const struct lod_series *series = file->series->pdata[i];
        if (series->role != SERIES_GPU_BUSY)
            continue;
        local(intervals) time = unknown_time(selection, NO_VALUE, series->gpu);
        thin_out(&time);
        json_auto_t *id = exact_json(series->gpu);
        json_object_set_new(gpus, json_string_value(id), windows_json(&time));
    }
    return gpus;
}

bool answer_unknown(struct viewer *viewer, json_t *request G_GNUC_UNUSED, struct reply *reply,
                    GError **error)
{
    json_auto_t *files = json_array();
    for (const struct viewer_file *file = viewer->files; file < viewer->files + viewer->file_count;
         file++) {
        pthread_mutex_lock(&file->trace->lock);
        json_t *gpus = file->trace->profile ? json_object() : unknown_json(file, error);
        pthread_mutex_unlock(&file->trace->lock);
        if (!gpus)
            return false;
        json_array_append_new(files, gpus);
    }
    reply->json = json_pack("{s:O}", "files", files);
    return true;
}
