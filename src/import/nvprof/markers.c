/* NVTX. A range is two rows with one id, and nothing says whether it was pushed or started. */
#include "import/nvprof/importer.h"

#include <math.h>
#include <string.h>

void read_marker(const struct table_row *row)
{
    enum { ID, FLAGS, TIME, NAME, DOMAIN_NAME, OWNER };
    enum { IS_INSTANT = 1, IS_START = 2, IS_END = 4 };
    int64_t flags = row_integer(row, FLAGS), time = row_time(row, TIME);
    if (time == NO_VALUE || !(flags & (IS_INSTANT | IS_START | IS_END))) {
        build_flaw(row->import->trace, KIND_NVTX, FLAW_NO_TIME);
        return;
    }
    struct marker_rows *marker = keys_at(&row->import->markers, KEY(row_integer(row, ID)));
    struct track owner = row_owner(row, OWNER);
    if (flags & (IS_INSTANT | IS_END)) {
        marker->time.end = time;
        marker->last_tid = owner.tid;
    }
    if (flags & (IS_INSTANT | IS_START)) {
        marker->time.start = time;
        marker->name = row_string(row, NAME);
        marker->track = owner;
        marker->track.domain = row_string(row, DOMAIN_NAME);
        marker->track.style = flags & IS_INSTANT ? STYLE_MARK : STYLE_PUSH_POP;
    }
}

void read_marker_data(const struct table_row *row)
{
    enum { ID, CATEGORY, PAYLOAD_KIND, PAYLOAD };
    enum { OF_DOUBLE = 0, OF_UNSIGNED = 1, OF_SIGNED = 4 };
    struct marker_rows *marker = keys_lookup(&row->import->markers, KEY(row_integer(row, ID)));
    if (!marker)
        return;
    marker->category = row_id(row, CATEGORY);
    int64_t sort = row_integer(row, PAYLOAD_KIND);
    struct argument payload = {.type = sort == OF_DOUBLE ? ARGUMENT_REAL : ARGUMENT_INTEGER};
    row_bytes(row, PAYLOAD, &payload.integer, sizeof payload.integer);
    /* A marker without a payload has 0. */
    if (payload.integer &&
        (sort == OF_DOUBLE ? isfinite(payload.real) : sort == OF_SIGNED || sort == OF_UNSIGNED)) {
        struct strings *strings = row->import->trace->strings;
        g_autofree char *digits = g_strdup_printf("%" G_GUINT64_FORMAT, (uint64_t)payload.integer);
        if (sort == OF_UNSIGNED && payload.integer < 0)
            payload =
                (struct argument){.type = ARGUMENT_TEXT, .text = strings_add(strings, digits)};
        payload.name = strings_add(strings, "payload");
        marker->payload = payload;
    }
}

static int compare_markers(const void *first, const void *second)
{
    const struct marker_rows *a = *(struct marker_rows *const *)first,
                             *b = *(struct marker_rows *const *)second;
    return compare_integers(a->time.start, b->time.start)
               ?: compare_integers(b->time.end, a->time.end) ?: (a > b) - (a < b);
}

/** A range counts as pushed if it ends on its thread, and within the ranges around its start. */
static enum range_style style_of(const struct marker_rows *marker, struct keys *stacks)
{
    if (marker->track.style == STYLE_MARK)
        return STYLE_MARK;
    if (marker->last_tid != marker->track.tid)
        return STYLE_ACROSS_THREADS;
    GArray **known = keys_at(stacks, KEY(marker->track.tid, marker->track.domain));
    GArray *ends = *known = *known ?: g_array_new(FALSE, FALSE, sizeof(int64_t));
    while (ends->len && g_array_index(ends, int64_t, ends->len - 1) <= marker->time.start)
        g_array_set_size(ends, ends->len - 1);
    if (marker->track.tid == NO_VALUE ||
        (ends->len && g_array_index(ends, int64_t, ends->len - 1) < marker->time.end))
        return STYLE_START_END;
    g_array_append_val(ends, marker->time.end);
    return STYLE_PUSH_POP;
}

static void add_marker(struct trace *trace, struct marker_rows *marker)
{
    size_t row = build_span(trace, KIND_NVTX, marker->time,
                            marker->name ?: strings_add(trace->strings, "(unnamed)"),
                            build_track(trace, KIND_NVTX, &marker->track, false));
    if (marker->category > 0)
        build_argument(trace, KIND_NVTX,
                       (struct argument){row, strings_add(trace->strings, "category"),
                                         ARGUMENT_INTEGER, .integer = marker->category});
    marker->payload.row = row;
    if (marker->payload.name)
        build_argument(trace, KIND_NVTX, marker->payload);
}

void add_markers(struct nvprof_import *import)
{
    struct trace *trace = import->trace;
    struct marker_rows *all = (struct marker_rows *)import->markers.values;
    int64_t capture_end = build_bounds(trace).end;
    for (uint32_t i = 0; i < import->markers.count; i++)
        capture_end = MAX(capture_end, MAX(all[i].time.start, all[i].time.end));
    g_autoptr(GPtrArray) sound = g_ptr_array_new();
    for (uint32_t i = 0; i < import->markers.count; i++) {
        struct marker_rows *marker = &all[i];
        if (!marker->time.end) {
            marker->time.end = capture_end;
            marker->last_tid = marker->track.tid;
            build_flaw(trace, KIND_NVTX, FLAW_UNCLOSED);
        }
        if (build_accepts(trace, KIND_NVTX,
                          (struct interval){marker->time.start ?: NO_VALUE, marker->time.end}))
            g_ptr_array_add(sound, marker);
    }
    g_ptr_array_sort(sound, compare_markers);
    local(keys) stacks = {2, sizeof(GArray *)};
    for (size_t i = 0; i < sound->len; i++) {
        struct marker_rows *marker = sound->pdata[i];
        marker->track.style = style_of(marker, &stacks);
        add_marker(trace, marker);
    }
    for (uint32_t i = 0; i < stacks.count; i++)
        g_array_unref(*(GArray **)keys_value(&stacks, i));
}
