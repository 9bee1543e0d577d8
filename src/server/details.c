/* What belongs to one span: its properties, its launch or its work, the ranges around it. */
#include "server/requests.h"

#include "analysis/host/samples.h"
#include "base/units.h"
#include "model/launches.h"
#include "model/ranges.h"

#include <inttypes.h>

enum { MAX_LINKS = 200 };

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
    if (kind >= span.file->lod->kind_count)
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
    if (kind >= span.file->lod->kind_count)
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

/** A range's projections onto the GPUs, or the range of a projection. */
static json_t *projections_json(const struct viewer *viewer, struct span span, struct span range)
{
    const struct lod *lod = span.file->lod;
    if (span.kind != range.kind)
        return json_pack("[o]", span_json(viewer, range));
    json_t *list = json_array();
    for (uint32_t row = 0; row < lod->projections->spans.count; row++)
        if (lod->projected_ranges[row] == range.row)
            json_array_append_new(
                list, span_json(viewer, (struct span){span.file, lod->projections, row}));
    return list;
}

/** How --nvtx names the ranges that are called `name` like this one, and which of them it is. */
static json_t *instances_json(struct span range, const char *name, bool folded, size_t *on_track)
{
    struct trace *trace = range.file->trace;
    const struct spans *spans = &range.kind->spans;
    int64_t domain = span_track(trace, spans, range.row)->domain;
    g_autofree char *text = g_strconcat(name, domain ? "@" : "", trace_text(trace, domain), NULL);
    g_autoptr(GArray) rows = find_ranges(trace, text, folded, NULL);
    json_int_t index = -1;
    *on_track = 0;
    for (size_t i = 0; rows && i < rows->len; i++) {
        uint32_t row = g_array_index(rows, uint32_t, i);
        index = row == range.row ? (json_int_t)i : index;
        *on_track += spans->track[row] == spans->track[range.row];
    }
    return index < 0 ? NULL
                     : json_pack("{s:o, s:b, s:I, s:I}", "name", text_json(text), "isFolded",
                                 folded, "count", (json_int_t)rows->len, "index", index);
}

/**
 * "instances" are those of the fullest form of its name that repeats on its thread, so that a
 * running number is dropped, and the 15 of "blocks.15.attn" is not. "foldedInstances" drop every
 * number.
 */
static void add_instances(struct span range, json_t *details)
{
    const char *name = range.file->lod->names->text[range.kind->spans.name[range.row]];
    g_autofree char *without_end = fold_name_end(name);
    g_autofree char *folded = fold_name(name);
    const char *const forms[] = {name, without_end, folded};
    size_t most = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(forms); i++) {
        size_t on_track;
        json_auto_t *found = instances_json(range, forms[i], i > 0, &on_track);
        if (found && most < 2 && on_track > most) {
            json_object_set(details, "instances", found);
            most = on_track;
        }
        if (found)
            json_object_set(details, "foldedInstances", found);
    }
}

bool answer_details(struct viewer *viewer, json_t *request, struct reply *reply, GError **error)
{
    struct span span;
    if (!field_span(viewer, request, &span, error))
        return false;
    pthread_mutex_lock(&span.file->trace->lock);
    bool ok = load_details(span, error);
    const struct lod *lod = span.file->lod;
    struct span origin = span;
    if (ok) {
        reply->json = json_pack("{s:o}", "facts", facts_json(span));
        origin = add_links(viewer, span, reply->json);
        json_object_set_new(reply->json, "stack", stack_json(origin));
        if (span.kind == lod->projections)
            origin =
                (struct span){span.file, &lod->kinds[KIND_NVTX], lod->projected_ranges[span.row]};
        if (origin.kind == &lod->kinds[KIND_NVTX]) {
            json_object_set_new(reply->json, "projections", projections_json(viewer, span, origin));
            add_instances(origin, reply->json);
        }
    }
    pthread_mutex_unlock(&span.file->trace->lock);
    if (ok)
        json_object_set_new(reply->json, "path", path_json(viewer, origin));
    return ok;
}
