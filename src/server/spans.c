/* Single spans, as requests name them and as the page gets them. */
#include "server/requests.h"

#include "base/kernel_names.h"

size_t track_number(struct span span)
{
    return span.kind->track_of[span.kind->spans.track[span.row]];
}

json_t *span_json(const struct viewer *viewer, struct span span)
{
    const struct lod *lod = span.file->lod;
    const struct spans *spans = &span.kind->spans;
    uint32_t name = spans->name[span.row];
    bool is_work = spans->kind < GPU_KINDS;
    g_autofree char *brief = is_work ? short_kernel_name(lod->names->text[name]) : NULL;
    return json_pack("{s:I, s:I, s:I, s:I, s:s, s:o, s:i, s:i, s:o, s:o}", "file",
                     (json_int_t)(span.file - viewer->files), "track",
                     (json_int_t)track_number(span), "row", (json_int_t)span.row, "lane",
                     (json_int_t)lod_lane_of(&lod->tracks[track_number(span)], span.row), "name",
                     lod->names->text[name], "shortName",
                     text_json(brief ?: lod->names->text[name]), "colour", span.file->colours[name],
                     "class", is_work ? span.file->classes[name] : 0, "start",
                     exact_json(spans->start[span.row]), "end", exact_json(spans->end[span.row]));
}

static uint32_t find_by_time(const struct lod_kind *kind, size_t track, struct interval time)
{
    const struct spans *spans = &kind->spans;
    for (size_t i = count_started_before(spans, kind->order, spans->count, time.start);
         i < spans->count && spans->start[kind->order[i]] == time.start; i++)
        if (spans->end[kind->order[i]] == time.end &&
            kind->track_of[spans->track[kind->order[i]]] == track)
            return kind->order[i];
    return NO_ROW;
}

bool field_span(const struct viewer *viewer, const json_t *request, struct span *span,
                GError **error)
{
    int64_t track, row;
    struct interval time;
    if (!(span->file = field_file(viewer, request, error)) ||
        !field_integer(request, "track", 0, (int64_t)span->file->lod->track_count - 1, &track,
                       error))
        return false;
    span->kind = span->file->lod->tracks[track].kind;
    if (json_object_get(request, "row")) {
        if (!field_integer(request, "row", 0, (int64_t)span->kind->spans.count - 1, &row, error))
            return false;
        span->row = row;
        return true;
    }
    if (!field_integer(request, "start", -MAX_TIME, MAX_TIME, &time.start, error) ||
        !field_integer(request, "end", -MAX_TIME, MAX_TIME, &time.end, error))
        return false;
    span->row = find_by_time(span->kind, track, time);
    return span->row != NO_ROW || fail(error, ERROR_USAGE, "the track has no such span");
}

bool answer_span(struct viewer *viewer, json_t *request, struct reply *reply, GError **error)
{
    struct span span;
    if (!field_span(viewer, request, &span, error))
        return false;
    reply->json = span_json(viewer, span);
    return true;
}
