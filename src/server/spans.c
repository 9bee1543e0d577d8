/* Single spans: what they are, what belongs to them, and finding them by name. */
#include "server/requests.h"

#include "analysis/host/samples.h"
#include "base/units.h"
#include "model/launches.h"

#include <inttypes.h>
#include <string.h>

enum { MAX_LINKS = 200 };

struct span {
    struct viewer_file *file;
    const struct lod_kind *kind;
    uint32_t row;
};

static size_t track_number(struct span span)
{
    return span.kind->track_of[span.kind->spans.track[span.row]];
}

static json_t *span_json(const struct viewer *viewer, struct span span)
{
    const struct lod *lod = span.file->lod;
    const struct spans *spans = &span.kind->spans;
    return json_pack("{s:I, s:I, s:I, s:I, s:s, s:i, s:o, s:o}", "file",
                     (json_int_t)(span.file - viewer->files), "track",
                     (json_int_t)track_number(span), "row", (json_int_t)span.row, "lane",
                     (json_int_t)lod_lane_of(&lod->tracks[track_number(span)], span.row), "name",
                     lod->names->text[spans->name[span.row]], "colour",
                     span.file->colours[spans->name[span.row]], "start",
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

/** A request names a span by its file, its track, and its row or else its start and end. */
static bool field_span(const struct viewer *viewer, const json_t *request, struct span *span,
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

/** The push/pop ranges of the span's thread that lie around it, outermost first. */
static json_t *path_json(const struct viewer *viewer, struct span span)
{
    const struct lod *lod = span.file->lod;
    const struct lod_kind *ranges = &lod->kinds[KIND_NVTX];
    const struct lod_track *own = &lod->tracks[track_number(span)];
    struct interval time = span_interval(&span.kind->spans, span.row);
    g_autoptr(GArray) rows = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    for (const struct lod_track *track = lod->tracks; track < lod->tracks + lod->track_count;
         track++) {
        if (track->kind != ranges || track->place.style != STYLE_PUSH_POP ||
            track->place.pid != own->place.pid || track->place.tid != own->place.tid)
            continue;
        size_t lanes = track == own ? lod_lane_of(own, span.row) : track->lane_count;
        for (size_t lane = 0; lane < MIN(lanes, track->lane_count); lane++) {
            uint32_t row = lod_lane_around(track, lane, time);
            if (row != NO_ROW)
                g_array_append_val(rows, row);
        }
    }
    sort_rows((uint32_t *)rows->data, rows->len, ranges->spans.start, ranges->spans.end);
    json_t *path = json_array();
    for (size_t i = 0; i < rows->len; i++)
        json_array_append_new(
            path,
            span_json(viewer, (struct span){span.file, ranges, g_array_index(rows, uint32_t, i)}));
    return path;
}

/** STACK_SETS for a kind that has none. */
static enum stack_set stacks_of(size_t kind)
{
    return kind == KIND_API       ? STACKS_CUDA
           : kind == KIND_OSRT    ? STACKS_OSRT
           : kind == KIND_SYSCALL ? STACKS_SYSCALL
                                  : STACK_SETS;
}

static json_t *stack_json(struct span span)
{
    struct trace *trace = span.file->trace;
    size_t kind = span.kind->spans.kind;
    enum stack_set set = stacks_of(kind);
    json_t *frames = json_array();
    if (set == STACK_SETS || !trace_stacks(trace, set)->count)
        return frames;
    int64_t id = trace_spans(trace, kind)->attribute[ATTR_STACK][span.row];
    struct stack stack = stacks_find(trace_stacks(trace, set), id);
    for (size_t i = 0; i < stack.depth; i++)
        json_array_append_new(frames, json_pack("[s, s]", function_symbol(trace, stack.frames[i]),
                                                function_module(trace, stack.frames[i])));
    return frames;
}

enum fact_form { AS_NUMBER, AS_SIZE, AS_MEMORY, AS_TRIPLE };

/** Each is a whole column to load, so a kind asks only for those that it can have. */
static const struct span_fact {
    const char *title;
    enum attribute attribute;
    enum fact_form form;
    uint64_t kinds;
} facts[] = {
    {"Grid", ATTR_GRID_X, AS_TRIPLE, BIT(KIND_KERNEL)},
    {"Block", ATTR_BLOCK_X, AS_TRIPLE, BIT(KIND_KERNEL)},
    {"Registers per thread", ATTR_REGISTERS, AS_NUMBER, BIT(KIND_KERNEL)},
    {"Static shared memory", ATTR_STATIC_SHARED, AS_SIZE, BIT(KIND_KERNEL)},
    {"Dynamic shared memory", ATTR_DYNAMIC_SHARED, AS_SIZE, BIT(KIND_KERNEL)},
    {"Size", ATTR_BYTES, AS_SIZE,
     BIT(KIND_MEMCPY) | BIT(KIND_MEMSET) | BIT(KIND_MPI) | BIT(KIND_SLI)},
    {"Copies", ATTR_OPERATIONS, AS_NUMBER, BIT(KIND_MEMCPY)},
    {"From", ATTR_SOURCE_MEMORY, AS_MEMORY, BIT(KIND_MEMCPY)},
    {"To", ATTR_DESTINATION_MEMORY, AS_MEMORY, BIT(KIND_MEMCPY)},
    {"Peer", ATTR_PEER, AS_NUMBER, BIT(KIND_MPI)},
    {"Tag", ATTR_TAG, AS_NUMBER, BIT(KIND_MPI)},
    {"Root", ATTR_ROOT, AS_NUMBER, BIT(KIND_MPI)},
    {"Result", ATTR_RESULT, AS_NUMBER, BIT(KIND_API) | BIT(KIND_OSRT)},
    {"Correlation id", ATTR_CORRELATION, AS_NUMBER, GPU_KIND_BITS | BIT(KIND_API) | BIT(KIND_SYNC)},
};

static uint64_t fact_attributes(size_t kind)
{
    uint64_t attributes = 0;
    for (size_t i = 0; kind < BUILTIN_KINDS && i < G_N_ELEMENTS(facts); i++)
        if (facts[i].kinds & BIT(kind))
            attributes |= (facts[i].form == AS_TRIPLE ? UINT64_C(7) : 1) << facts[i].attribute;
    return attributes;
}

static json_t *fact_json(const struct span_fact *fact, const struct spans *spans, size_t row)
{
    int64_t *const *columns = &spans->attribute[fact->attribute], value = columns[0][row];
    if (fact->form == AS_TRIPLE)
        return json_sprintf("%" PRId64 " × %" PRId64 " × %" PRId64, value, MAX(columns[1][row], 1),
                            MAX(columns[2][row], 1));
    if (fact->form == AS_SIZE)
        return json_sprintf("%s B", readable_count(value).text);
    return fact->form == AS_MEMORY ? json_string(memory_kind_name(value)) : exact_json(value);
}

static json_t *argument_json(const struct trace *trace, const struct argument *argument)
{
    return argument->type == ARGUMENT_TEXT   ? json_string(trace_text(trace, argument->text))
           : argument->type == ARGUMENT_REAL ? json_sprintf("%.15g", argument->real)
                                             : json_sprintf("%" PRId64, argument->integer);
}

static json_t *facts_json(struct span span)
{
    json_t *list = json_array();
    size_t kind = span.kind->spans.kind;
    int64_t core = span.file->lod->places[span.kind->spans.track[span.row]].core;
    if (core != NO_VALUE)
        json_array_append_new(list, json_pack("[s, o]", "Core", exact_json(core)));
    if (kind == span.file->lod->kind_count)
        return list;
    const struct spans *spans = trace_spans(span.file->trace, kind);
    for (const struct span_fact *fact = facts; fact < facts + G_N_ELEMENTS(facts); fact++)
        if (has_kind(fact->kinds, kind) && spans->attribute[fact->attribute][span.row] != NO_VALUE)
            json_array_append_new(
                list, json_pack("[s, o]", fact->title, fact_json(fact, spans, span.row)));
    size_t count;
    const struct argument *arguments = span_arguments(spans, span.row, &count);
    for (size_t i = 0; i < count; i++)
        json_array_append_new(list,
                              json_pack("[s, o]", trace_text(span.file->trace, arguments[i].name),
                                        argument_json(span.file->trace, &arguments[i])));
    return list;
}

/** Adds a call's GPU work or the work's call. Returns the span whose thread tells how it began. */
static struct span add_links(const struct viewer *viewer, struct span span, json_t *details)
{
    struct trace *trace = span.file->trace;
    const struct lod_kind *kinds = span.file->lod->kinds;
    size_t kind = span.kind->spans.kind, count = 0;
    json_t *links = json_array();
    if (kind < GPU_KINDS && launches_of(trace, kind)[span.row] != NO_ROW) {
        span = (struct span){span.file, &kinds[KIND_API], launches_of(trace, kind)[span.row]};
        json_array_append_new(links, span_json(viewer, span));
        count = 1;
    } else if (kind == KIND_API) {
        const struct launched_work *launched = launched_work(trace);
        const struct work *work = &launched->items[launched->first[span.row]];
        count = launched->first[span.row + 1] - launched->first[span.row];
        for (size_t i = 0; i < MIN(count, MAX_LINKS); i++)
            json_array_append_new(
                links,
                span_json(viewer, (struct span){span.file, &kinds[work[i].kind], work[i].row}));
    }
    json_object_set_new(details, "links", links);
    json_object_set_new(details, "linkCount", json_integer((json_int_t)count));
    return span;
}

/** Few captures have stacks, so their column is loaded only once that is known. */
static bool load_details(struct span span, GError **error)
{
    size_t kind = span.kind->spans.kind;
    if (kind == span.file->lod->kind_count)
        return true;
    size_t origin = kind < GPU_KINDS ? KIND_API : kind;
    struct needs needs = {0};
    need_whole(&needs, BIT(kind_slot(kind)), fact_attributes(kind) | OTHER_ARGUMENTS);
    if (origin == KIND_API)
        need_launches(&needs, GPU_KIND_BITS);
    if (stacks_of(origin) != STACK_SETS)
        need_stacks(&needs, stacks_of(origin));
    if (!engine_load(span.file->source, &needs, error))
        return false;
    if (stacks_of(origin) != STACK_SETS && trace_stacks(span.file->trace, stacks_of(origin))->count)
        need_whole(&needs, BIT(origin), BIT(ATTR_STACK));
    return engine_load(span.file->source, &needs, error);
}

bool answer_details(struct viewer *viewer, json_t *request, struct reply *reply, GError **error)
{
    struct span span;
    if (!field_span(viewer, request, &span, error))
        return false;
    pthread_mutex_lock(&span.file->trace->lock);
    bool ok = load_details(span, error);
    struct span origin = span;
    if (ok) {
        reply->json = json_pack("{s:o}", "facts", facts_json(span));
        origin = add_links(viewer, span, reply->json);
        json_object_set_new(reply->json, "stack", stack_json(origin));
    }
    pthread_mutex_unlock(&span.file->trace->lock);
    if (ok)
        json_object_set_new(reply->json, "path", path_json(viewer, origin));
    return ok;
}

/** A span's place in the order of search results. */
struct hit {
    int64_t start;
    struct span span; /* its kind is NULL for a mere time, which comes before that time's spans */
};

static inline int compare_hits(const struct hit *a, const struct hit *b)
{
    return compare_integers(a->start, b->start)
               ?: compare_integers((intptr_t)a->span.file, (intptr_t)b->span.file)
               ?: compare_integers((intptr_t)a->span.kind, (intptr_t)b->span.kind)
               ?: compare_integers(a->span.row, b->span.row);
}

struct span_search {
    struct hit from;
    int direction;        /* 1 or -1 */
    struct hit next, end; /* the nearest match that way, and where the search wraps around to */
    int64_t count, ahead;
};

static void search_file(struct span_search *search, struct viewer_file *file, GRegex *pattern)
{
    const struct lod *lod = file->lod;
    local(lod_matcher) matcher = lod_matcher_init(lod->names, pattern);
    for (const struct lod_kind *kind = lod->kinds; kind <= lod->kinds + lod->kind_count; kind++) {
        for (uint32_t row = 0; row < kind->spans.count; row++) {
            if (!lod_matches(&matcher, kind->spans.name[row]))
                continue;
            struct hit hit = {kind->spans.start[row], {file, kind, row}};
            if (!search->count++ || compare_hits(&search->end, &hit) == search->direction)
                search->end = hit;
            if (compare_hits(&hit, &search->from) == search->direction &&
                (!search->ahead++ || compare_hits(&search->next, &hit) == search->direction))
                search->next = hit;
        }
    }
}

bool answer_search(struct viewer *viewer, json_t *request, struct reply *reply, GError **error)
{
    struct span_search search = {.direction =
                                     json_is_true(json_object_get(request, "back")) ? -1 : 1};
    const json_t *from = json_object_get(request, "from");
    if (json_is_object(from)
            ? !field_span(viewer, from, &search.from.span, error)
            : !field_integer(request, "from", -MAX_TIME, MAX_TIME, &search.from.start, error))
        return false;
    if (search.from.span.kind)
        search.from.start = search.from.span.kind->spans.start[search.from.span.row];
    g_autoptr(GRegex) pattern = literal_pattern(field_text(request, "text"));
    if (!pattern)
        return fail(error, ERROR_USAGE, "the text is too long to search for");
    for (size_t i = 0; i < viewer->file_count; i++)
        search_file(&search, &viewer->files[i], pattern);
    int64_t ahead = search.ahead ?: search.count;
    struct span found = (search.ahead ? search.next : search.end).span;
    reply->json = json_pack("{s:I, s:I, s:o?}", "count", (json_int_t)search.count, "position",
                            (json_int_t)(search.direction > 0 ? search.count - ahead + 1 : ahead),
                            "span", search.count ? span_json(viewer, found) : NULL);
    return true;
}
