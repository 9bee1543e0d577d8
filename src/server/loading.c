#include "server/loading.h"

#include "server/requests.h"

static bool index_file(void *context, struct job_file *source, struct selection *everything,
                       GError **error G_GNUC_UNUSED)
{
    struct viewer *viewer = context;
    const struct timeline *timeline = source->timeline = timeline_create(everything);
    viewer->files[viewer->file_count++] =
        (struct viewer_file){source, source->trace, timeline->lod, timeline->series,
                             choose_colours(timeline->lod->names)};
    viewer->loaded_count++;
    return true;
}

bool viewer_load(struct viewer *viewer, GError **error)
{
    owned(selector) everything = selector_create();
    owned(result) notes = result_create();
    struct visit visit = {"view", {everything}, index_file, viewer};
    need_timeline(&visit.needs);
    need_layout(&visit.needs);
    return engine_visit(viewer->job, &visit, notes, error) &&
           (viewer->layout = describe_layout(viewer, notes, error));
}
