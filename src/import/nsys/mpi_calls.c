#include "import/nsys/mpi_calls.h"

#include "base/memory.h"
#include "model/mpi_ranges.h"

static bool have_one_time(const struct spans *rows, uint32_t a, uint32_t b)
{
    return rows->start[a] == rows->start[b] && rows->end[a] == rows->end[b];
}

/**
 * By row, the first row of its call; NULL if each is its own. A thread cannot make two calls in
 * the same stretch of time, so rows that agree in it are one call, wherever they are in the table.
 */
static uint32_t *find_leaders(const struct spans *rows)
{
    g_autofree uint32_t *order = sorted_rows(rows->count, rows->start, rows->end);
    g_autofree uint32_t *leaders = array_new(uint32_t, rows->count);
    bool has_followers = false;
    for (size_t first = 0, end; first < rows->count; first = end) {
        uint32_t head = leaders[order[first]] = order[first];
        local(keys) others = {2, sizeof(uint32_t)}; /* of other threads, at the very same time */
        for (end = first + 1; end < rows->count && have_one_time(rows, head, order[end]); end++) {
            uint32_t row = order[end], *leader = &head, known = others.count;
            if (rows->track[row] != rows->track[head] || rows->name[row] != rows->name[head])
                leader = keys_at(&others, KEY(rows->track[row], rows->name[row]));
            if (others.count > known)
                *leader = row;
            leaders[row] = rows->start[row] < rows->end[row] ? *leader : row;
            has_followers |= leaders[row] != row;
        }
    }
    return has_followers ? g_steal_pointer(&leaders) : NULL;
}

/** Keeps the leading rows as the spans, and all rows as their parts. */
static void join_spans(struct spans *calls, const uint32_t *leaders)
{
    size_t rows = calls->count, count = 0;
    struct span_parts *parts = calls->parts = g_new0(struct span_parts, 1);
    g_autofree int64_t *call_of = array_new(int64_t, rows);
    for (size_t row = 0; row < rows; row++) {
        if (leaders[row] != row) {
            call_of[row] = call_of[leaders[row]];
            continue;
        }
        calls->start[count] = calls->start[row];
        calls->end[count] = calls->end[row];
        calls->name[count] = calls->name[row];
        calls->track[count] = calls->track[row];
        call_of[row] = (int64_t)count++;
    }
    calls->count = calls->census.count = count;
    parts->count = rows;
    parts->rows = sorted_rows(rows, call_of, NULL);
    parts->first = array_new(uint32_t, count + 1);
    parts->first[count] = rows;
    for (size_t part = rows; part--;)
        parts->first[call_of[parts->rows[part]]] = part;
}

/** Sizes add up. Any other value is the call's only if all its rows agree. */
static int64_t join_values(enum attribute attribute, int64_t a, int64_t b)
{
    if (attribute != ATTR_BYTES && attribute != ATTR_RECEIVED_BYTES)
        return a == b ? a : NO_VALUE;
    return a < 0 || b < 0 ? MAX(a, b) : add_saturating(a, b);
}

static void join_attribute(struct spans *calls, enum attribute attribute)
{
    struct span_parts *parts = calls->parts;
    const int64_t *values = parts->attribute[attribute] = calls->attribute[attribute];
    int64_t *joined = calls->attribute[attribute] = array_new(int64_t, calls->count);
    for (size_t call = 0; call < calls->count; call++) {
        joined[call] = values[parts->rows[parts->first[call]]];
        for (size_t part = parts->first[call] + 1; part < parts->first[call + 1]; part++)
            joined[call] = join_values(attribute, joined[call], values[parts->rows[part]]);
    }
}

void join_mpi_rows(struct trace *trace, uint64_t attributes)
{
    struct spans *calls = trace_kind(trace, KIND_MPI);
    if (calls->depth < DEPTH_SPANS && calls->count) {
        g_autofree uint32_t *leaders = find_leaders(calls);
        if (leaders)
            join_spans(calls, leaders);
        build_kind_done(trace, KIND_MPI);
    }
    for (int attribute = 0; calls->parts && attribute < ATTRIBUTES; attribute++)
        if (attributes & BIT(attribute))
            join_attribute(calls, attribute);
}

bool has_mpi_ranges(const struct trace *trace)
{
    const GArray *tracks = trace_kind(trace, KIND_NVTX)->tracks;
    for (size_t i = 0; i < tracks->len; i++)
        if (is_mpi_range(trace, trace_track(trace, g_array_index(tracks, uint32_t, i))))
            return true;
    return false;
}

/** The family of the table that holds such a call in the exports that have MPI tables. */
static const char *family_of(const char *call)
{
    static const struct {
        const char *pattern, *family;
    } families[] = {
        {"^MPI_(Wait|Start)", "start_wait"},
        {"^MPI_I?([BSR]?send|M?recv)", "p2p"},
        {"^MPI_I?(Neighbor_)?(All|Barrier|Bcast|Gather|Scatter|Reduce|(Ex)?scan)(?!oc|_local)",
         "collectives"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(families); i++)
        if (g_regex_match_simple(families[i].pattern, call, G_REGEX_CASELESS | G_REGEX_RAW, 0))
            return families[i].family;
    return "other";
}

void repeat_mpi_ranges(struct trace *trace)
{
    const struct spans *ranges = trace_spans(trace, KIND_NVTX);
    struct spans *calls = trace_kind(trace, KIND_MPI);
    local(keys) tracks = {2, sizeof(uint32_t)}; /* (range's track, name) to the call's track */
    g_autofree bool *is_mpi = g_new(bool, trace->tracks.count);
    for (uint32_t i = 0; i < trace->tracks.count; i++)
        is_mpi[i] = is_mpi_range(trace, trace_track(trace, i));
    for (size_t row = 0; row < ranges->count; row++) {
        if (!is_mpi[ranges->track[row]])
            continue;
        uint32_t known = tracks.count, name = ranges->name[row];
        uint32_t *track = keys_at(&tracks, KEY(ranges->track[row], name));
        if (tracks.count > known) {
            struct track thread = *span_track(trace, ranges, row);
            thread.domain = strings_add(trace->strings, family_of(trace_text(trace, name)));
            thread.style = STYLE_NONE;
            *track = build_track(trace, KIND_MPI, &thread, false);
        }
        build_span(trace, KIND_MPI, span_interval(ranges, row), name, *track);
    }
    /* Unclosed ranges reach further than the file says. */
    calls->census.bounds.end = MIN(calls->census.bounds.end, ranges->census.bounds.end);
    calls->about.what = "MPI calls, which are also among the NVTX ranges";
    calls->repeats_ranges = true;
    build_kind_done(trace, KIND_MPI);
}
