/* What the page needs to lay out its rows. How they are grouped is up to web/rows.js. */
#include "server/requests.h"

#include "engine/unaligned.h"
#include "reports/registry.h"

static json_t *describe_track(const struct viewer_file *file, size_t number)
{
    static const char *const styles[] = {[STYLE_NONE] = "",
                                         [STYLE_PUSH_POP] = "",
                                         [STYLE_START_END] = "start/end",
                                         [STYLE_ACROSS_THREADS] = "start/end",
                                         [STYLE_MARK] = "marks"};
    struct trace *trace = file->trace;
    const struct lod_track *track = &file->lod->tracks[number];
    const struct track *place = &track->place;
    return json_pack(
        "{s:I, s:s, s:s, s:o, s:o, s:o, s:o, s:o, s:s, s:s, s:s, s:s, s:s, s:I, s:I, s:I}", "track",
        (json_int_t)number, "kind", track->kind->spans.about.name, "what",
        track->kind->spans.about.what, "pid", exact_json(place->pid), "tid", exact_json(place->tid),
        "gpu", exact_json(place->gpu), "context", exact_json(place->context), "stream",
        exact_json(place->stream), "streamName", trace_text(trace, trace_stream_name(trace, place)),
        "domain", trace_text(trace, place->domain), "style",
        (uint64_t)place->style < G_N_ELEMENTS(styles) ? styles[place->style] : "", "process",
        trace_process_name(trace, place->pid), "thread",
        trace_thread_name(trace, place->pid, place->tid), "lanes", (json_int_t)track->lane_count,
        "count", (json_int_t)track->count, "undrawn", (json_int_t)track->undrawn);
}

static json_t *describe_series(const struct viewer_file *file, size_t number)
{
    static const char *const roles[] = {[SERIES_GPU_BUSY] = "busy",
                                        [SERIES_CORES] = "cores",
                                        [SERIES_METRIC] = "metric",
                                        [SERIES_MEMORY] = "memory",
                                        [SERIES_RESERVED_MEMORY] = "reserved"};
    static const struct counter none;
    const struct trace *trace = file->trace;
    const struct lod_series *series = file->series->pdata[number];
    const struct counter *counter = series->counter ?: &none;
    return json_pack(
        "{s:I, s:s, s:o, s:o, s:s, s:s, s:s, s:s, s:b, s:f, s:f}", "series", (json_int_t)number,
        "role", counter->source == COUNTER_PM ? "pm" : roles[series->role], "gpu",
        exact_json(series->gpu), "pid", exact_json(series->pid), "name",
        trace_text(trace, counter->name), "label", trace_text(trace, counter->label), "unit",
        trace_text(trace, counter->unit), "group", trace_text(trace, counter->group), "isExtra",
        counter->is_extra, "least", series->least, "most", series->most);
}

static json_t *with_account(json_t *series, const struct memory_account *account)
{
    const char *caveat = account->lost_events       ? "events are missing"
                         : account->has_early_frees ? "lower bound"
                                                    : "";
    json_object_update_new(series, json_pack("{s:s, s:s, s:s}", "name",
                                             memory_kind_name(account->kind) ?: "Unknown", "unit",
                                             "B", "caveat", caveat));
    return series;
}

static json_t *describe_file(const struct viewer_file *file)
{
    struct trace *trace = file->trace;
    json_t *tracks = json_array(), *series = json_array(), *gpus = json_object();
    json_t *projections = json_array(), *memory = json_array();
    for (size_t i = 0; i < file->lod->track_count; i++)
        if (file->lod->tracks[i].count)
            json_array_append_new(file->lod->tracks[i].kind == file->lod->projections ? projections
                                                                                      : tracks,
                                  describe_track(file, i));
    for (size_t i = 0; i < file->series->len; i++) {
        const struct memory_account *account =
            ((struct lod_series *)file->series->pdata[i])->account;
        json_t *own = describe_series(file, i);
        json_array_append_new(account ? memory : series,
                              account ? with_account(own, account) : own);
    }
    for (size_t i = 0; i < trace_gpus(trace)->list->len; i++) {
        const struct gpu *gpu = &g_array_index(trace->gpus.list, struct gpu, i);
        json_auto_t *id = exact_json(gpu->id);
        json_object_set_new(gpus, json_string_value(id),
                            json_string(trace_gpu_name(trace, gpu->id)));
    }
    g_autofree char *name = g_path_get_basename(trace->path);
    return json_pack("{s:o, s:o, s:b, s:o, s:o, s:o, s:o, s:o}", "name", text_json(name), "rank",
                     exact_json(file->source->rank), "isProfile", trace->profile != NULL, "cards",
                     gpus, "tracks", tracks, "projections", projections, "series", series, "memory",
                     memory);
}

/** The captures of all files; for a file without spans, its graphs. */
static struct interval find_extent(const struct viewer *viewer)
{
    local(intervals) parts = {0};
    for (const struct viewer_file *file = viewer->files; file < viewer->files + viewer->file_count;
         file++) {
        intervals_add(&parts, file->lod->capture);
        for (size_t i = 0; !interval_length(file->lod->capture) && i < file->series->len; i++) {
            const struct lod_series *series = file->series->pdata[i];
            intervals_add(&parts, (struct interval){series->time[0], series->time[series->count]});
        }
    }
    intervals_finish(&parts);
    int64_t start = viewer->files[0].lod->capture.start;
    return parts.count ? intervals_hull(&parts) : (struct interval){start, start + 1};
}

static json_t *describe_notes(const struct viewer *viewer, struct result *notes)
{
    for (size_t i = 0; i < viewer->job->notes->len; i++)
        result_note(notes, "%s", (const char *)viewer->job->notes->pdata[i]);
    for (size_t i = 0; i < viewer->file_count; i++)
        note_profiled_apart(viewer->files[i].trace, notes);
    json_auto_t *answer = result_json(notes, 0);
    return json_incref(json_object_get(answer, "notes"));
}

static json_t *describe_tabs(const struct viewer *viewer)
{
    static const char *const scopes[] = {[TAB_OF_SPANS] = "spans",
                                         [TAB_OF_GPUS] = "gpus",
                                         [TAB_OF_RANKS] = "ranks",
                                         [TAB_OF_PROFILES] = "spans"};
    bool has_profile = false;
    for (size_t i = 0; i < viewer->file_count; i++)
        has_profile |= viewer->files[i].trace->profile != NULL;
    g_autoptr(GPtrArray) tabs = report_tabs();
    json_t *list = json_array();
    for (size_t i = 0; i < tabs->len; i++) {
        const struct tab *tab = tabs->pdata[i];
        if ((tab->scope == TAB_OF_PROFILES) == has_profile)
            json_array_append_new(list, json_pack("{s:s, s:s, s:s, s:s}", "id", tab->id, "title",
                                                  tab->title, "query", tab->query, "scope",
                                                  scopes[tab->scope]));
    }
    return list;
}

static json_t *alignment_json(const struct job *job)
{
    const char *note = job->alignment_note ?: unaligned_warning(job);
    return note ? text_json(note) : NULL;
}

void need_layout(struct needs *needs)
{
    need_part(needs, PART_GPUS);
    need_records(needs, RECORDS_PROCESSES);
    need_records(needs, RECORDS_THREADS);
    need_records(needs, RECORDS_STREAM_NAMES);
}

json_t *describe_layout(struct viewer *viewer, struct result *notes, GError **error)
{
    const struct selector *selector = viewer->first_selector;
    local(request) chosen = {selector};
    g_autoptr(GPtrArray) no_results = engine_answers(viewer->job, &chosen, error);
    if (!no_results)
        return NULL;
    json_t *files = json_array(), *words = json_array(), *classes = json_array();
    for (size_t i = 0; i < viewer->classes->len; i++)
        json_array_append_new(classes, json_string(viewer->classes->pdata[i]));
    for (size_t i = 0; i < viewer->file_count; i++)
        json_array_append_new(files, describe_file(&viewer->files[i]));
    for (size_t i = 0; i < selector->words->len; i++)
        json_array_append_new(words, text_json(selector->words->pdata[i]));
    struct interval extent = find_extent(viewer), hull = intervals_hull(&chosen.windows);
    return json_pack(
        "{s:o, s:o, s:o, s:o, s:o, s:o, s:o, s:o, s:o?, s:o?}", "start", exact_json(extent.start),
        "end", exact_json(extent.end), "files", files, "tabs", describe_tabs(viewer), "notes",
        describe_notes(viewer, notes), "selection", words, "classes", classes, "align",
        text_json(viewer->job->alignment ?: alignments[0]), "alignNote",
        alignment_json(viewer->job), "window",
        chosen.windows.count ? json_pack("[o, o]", exact_json(hull.start), exact_json(hull.end))
                             : NULL);
}
