#include "analysis/path/labels.h"

#include "analysis/gpu/classes.h"
#include "analysis/host/calls.h"
#include "analysis/ranges/nesting.h"
#include "model/ranges.h"
#include "select/overhead.h"

#include <string.h>

const char *const cause_names[CAUSES] = {"kernels",    "copies", "communication", "launches",
                                         "cuda_calls", "host",   "profiler",      "unknown"};

/** A thread's spans of these kinds name its time. An earlier one comes first. */
enum layer { OVERHEAD, MPI, CALLS, RANGES, LENT_RANGES, OS_CALLS, LAYERS };

static const size_t layer_kinds[LAYERS] = {KIND_OVERHEAD, KIND_MPI,  KIND_API,
                                           KIND_NVTX,     KIND_NVTX, KIND_OSRT};

/** The span that a thread is in throughout `time`. */
struct layer_cursor {
    struct interval time;
    uint32_t position; /* or NO_ROW */
    struct thread_positions *thread;
};

struct file_labels {
    struct trace *trace;
    struct nesting *layers[LAYERS]; /* NULL until a thread is labelled */
    uint32_t *paths; /* by position among the ranges: 1 + the number of its path, or 0 */
    struct activity *by_string[2]; /* of work and of calls; the name is 0 until it is known */
    uint32_t *folded;              /* by string: one of `names`, or 0 */
};

/** A path of more ranges, as after many missing pops, is named by its innermost alone. */
enum { MOST_NAMED_RANGES = 64 };

struct range_path {
    uint32_t name, depth;
};

struct labeller {
    const struct graph *graph;
    struct strings *names;
    const struct intervals *near;
    struct file_labels *files;
    struct layer_cursor (*cursors)[LAYERS]; /* by lane */
    struct keys paths; /* (outer path, file, domain, folded name) to a struct range_path */
    GArray *unnamed;   /* for path_at() */
    struct activity latency, outside, late_work, unlaunched, unseen_work, no_work;
};

void need_labels(struct needs *needs)
{
    for (size_t layer = 0; layer < LAYERS; layer++)
        need_spans(needs, BIT(layer_kinds[layer]), 0);
}

struct labeller *labeller_create(const struct graph *graph, struct strings *names,
                                 const struct intervals *near)
{
    struct labeller *labeller = g_new(struct labeller, 1);
    *labeller = (struct labeller){
        graph,
        names,
        near,
        g_new0(struct file_labels, graph->file_count),
        g_malloc0_n(graph->lanes->len + 1, sizeof *labeller->cursors),
        {4, sizeof(struct range_path)},
        g_array_new(FALSE, FALSE, sizeof(uint32_t)),
        {CAUSE_LAUNCHES, FROM_NOTHING, strings_add(names, "(latency before GPU work)")},
        {CAUSE_HOST, FROM_NOTHING, strings_add(names, "(outside any range)")},
        {CAUSE_UNKNOWN, FROM_NOTHING, strings_add(names, "(queued GPU work that did not start)")},
        {CAUSE_UNKNOWN, FROM_NOTHING, strings_add(names, "(before work whose launch is missing)")},
        {CAUSE_UNKNOWN, FROM_NOTHING, strings_add(names, "(a wait for work that is missing)")},
        {CAUSE_UNKNOWN, FROM_NOTHING, strings_add(names, "(no CUDA calls or work)")}};
    for (size_t i = 0; i < graph->file_count; i++) {
        struct file_labels *file = &labeller->files[i];
        file->trace = graph->files[i].selection->trace;
        size_t strings = strings_count(file->trace->strings);
        file->by_string[0] = g_new0(struct activity, strings);
        file->by_string[1] = g_new0(struct activity, strings);
        file->folded = g_new0(uint32_t, strings);
    }
    return labeller;
}

void labeller_destroy(struct labeller *labeller)
{
    if (!labeller)
        return;
    for (struct file_labels *file = labeller->files;
         file < labeller->files + labeller->graph->file_count; file++) {
        for (size_t layer = 0; layer < LAYERS; layer++)
            if (layer != LENT_RANGES)
                nesting_destroy(file->layers[layer]);
        g_free(file->paths);
        g_free(file->by_string[0]);
        g_free(file->by_string[1]);
        g_free(file->folded);
    }
    keys_deinit(&labeller->paths);
    g_array_unref(labeller->unnamed);
    g_free(labeller->files);
    g_free(labeller->cursors);
    g_free(labeller);
}

static void index_threads(struct labeller *labeller, uint32_t number)
{
    struct file_labels *file = &labeller->files[number];
    const struct graph_file *own = &labeller->graph->files[number];
    const struct intervals *wanted = labeller->near ?: &labeller->graph->window;
    local(intervals) near = {0};
    for (size_t i = 0; i < wanted->count; i++)
        intervals_add(&near, (struct interval){wanted->items[i].start - own->offset,
                                               wanted->items[i].end - own->offset});
    for (size_t layer = 0; layer < LAYERS; layer++)
        file->layers[layer] = layer == LENT_RANGES
                                  ? file->layers[RANGES]
                                  : nesting_create_deep(file->trace, layer_kinds[layer],
                                                        ANY_STYLE & ~BIT(STYLE_MARK), &near);
    file->paths = g_new0(uint32_t, file->layers[RANGES]->count + 1);
}

/* Names. */

static struct activity work_activity(struct labeller *labeller, struct file_labels *file,
                                     size_t kind, uint32_t name)
{
    struct activity *activity = &file->by_string[0][name];
    if (G_UNLIKELY(!activity->name)) {
        const char *text = trace_text(file->trace, name);
        *activity = (struct activity){kind == KIND_MEMCPY || kind == KIND_MEMSET ? CAUSE_COPIES
                                      : is_communication_kernel(text) ? CAUSE_COMMUNICATION
                                                                      : CAUSE_KERNELS,
                                      FROM_WORK, strings_add(labeller->names, text)};
    }
    return *activity;
}

static enum cause cause_of_call(size_t kind, const char *name)
{
    if (kind == KIND_OVERHEAD)
        return overhead_owner(name) == OVERHEAD_OF_PROFILER ? CAUSE_PROFILER
               : strstr(name, "Loading")                    ? CAUSE_CUDA_CALLS
                                                            : CAUSES;
    if (kind != KIND_API)
        return kind == KIND_OSRT ? CAUSE_HOST : CAUSE_COMMUNICATION;
    if (strstr(name, "Profiler"))
        return CAUSE_PROFILER;
    return call_nature_of(name).category == CALL_LAUNCH ? CAUSE_LAUNCHES : CAUSE_CUDA_CALLS;
}

/** Its cause is CAUSES if the span says nothing about the time. */
static struct activity call_activity(struct labeller *labeller, struct file_labels *file,
                                     size_t kind, uint32_t name)
{
    struct activity *activity = &file->by_string[1][name];
    if (G_UNLIKELY(!activity->name)) {
        const char *text = trace_text(file->trace, name);
        *activity = (struct activity){cause_of_call(kind, text),
                                      kind == KIND_OSRT ? FROM_OS_CALL : FROM_CALL,
                                      strings_add(labeller->names, text)};
    }
    return *activity;
}

static void name_path(struct labeller *labeller, struct file_labels *file, uint32_t position)
{
    const struct nesting *ranges = file->layers[RANGES];
    uint32_t row = ranges->row[position], name = ranges->spans->name[row];
    int64_t domain = span_track(file->trace, ranges->spans, row)->domain;
    uint32_t outer = ranges->outer[position] == NO_ROW ? 0 : file->paths[ranges->outer[position]];
    if (!file->folded[name]) {
        g_autofree char *folded = fold_name(trace_text(file->trace, name));
        file->folded[name] = strings_add(labeller->names, folded);
    }
    struct range_path before = outer ? *(struct range_path *)keys_value(&labeller->paths, outer - 1)
                                     : (struct range_path){0};
    bool is_too_deep = before.depth >= MOST_NAMED_RANGES;
    file->paths[position] =
        1 + keys_add(&labeller->paths, KEY(is_too_deep ? NO_KEY : outer, file - labeller->files,
                                           domain, file->folded[name]));
    struct range_path *path = keys_value(&labeller->paths, file->paths[position] - 1);
    if (path->name)
        return;
    g_autofree char *text =
        g_strconcat(is_too_deep ? "..." : strings_get(labeller->names, before.name),
                    outer ? BETWEEN_RANGES : "", trace_text(file->trace, domain), domain ? ":" : "",
                    strings_get(labeller->names, file->folded[name]), NULL);
    *path = (struct range_path){strings_add(labeller->names, *text ? text : "(unnamed)"),
                                before.depth + 1};
}

/** Its name. */
static inline uint32_t path_at(struct labeller *labeller, struct file_labels *file,
                               uint32_t position)
{
    const uint32_t *outer = file->layers[RANGES]->outer;
    if (!file->paths[position]) {
        GArray *unnamed = labeller->unnamed;
        for (uint32_t at = outer[position]; at != NO_ROW && !file->paths[at]; at = outer[at])
            g_array_append_val(unnamed, at);
        for (; unnamed->len; g_array_set_size(unnamed, unnamed->len - 1))
            name_path(labeller, file, g_array_index(unnamed, uint32_t, unnamed->len - 1));
        name_path(labeller, file, position);
    }
    return ((struct range_path *)keys_value(&labeller->paths, file->paths[position] - 1))->name;
}

bool piece_is_in_range(struct labeller *labeller, const struct piece *piece, const GRegex *pattern,
                       struct keys *known)
{
    enum { UNTESTED, DIFFERS, MATCHES };
    uint32_t number = graph_lane(labeller->graph, piece->step->lane)->file;
    const struct file_labels *file = &labeller->files[number];
    const struct nesting *ranges = file->layers[RANGES];
    for (uint32_t position = piece->range; position != NO_ROW; position = ranges->outer[position]) {
        uint32_t name = ranges->spans->name[ranges->row[position]];
        int *verdict = keys_at(known, KEY(number, name));
        if (*verdict == UNTESTED)
            *verdict =
                g_regex_match(pattern, trace_text(file->trace, name), 0, NULL) ? MATCHES : DIFFERS;
        if (*verdict == MATCHES)
            return true;
    }
    return false;
}

/* Threads. */

/** The span of that layer at the start of `time`, whose end moves up to the next change. */
static inline uint32_t span_at(struct labeller *labeller, uint32_t number, enum layer layer,
                               struct interval *time)
{
    struct layer_cursor *cursor = &labeller->cursors[number][layer];
    if (time->start < cursor->time.start || time->start >= cursor->time.end) {
        const struct lane *lane = graph_lane(labeller->graph, number),
                          *owner = layer == LENT_RANGES ? graph_lane(labeller->graph, lane->lender)
                                                        : lane;
        struct nesting *spans = labeller->files[lane->file].layers[layer];
        int64_t until;
        cursor->thread =
            cursor->thread ?: keys_lookup(&spans->threads, KEY(owner->pid, owner->tid));
        cursor->position = nesting_at(spans, cursor->thread, time->start - lane->shift, &until);
        cursor->time =
            (struct interval){time->start, until == INT64_MAX ? until : until + lane->shift};
        while ((layer == CALLS || layer == MPI) && cursor->position != NO_ROW &&
               spans->outer[cursor->position] != NO_ROW)
            cursor->position = spans->outer[cursor->position];
    }
    time->end = MIN(time->end, cursor->time.end);
    return cursor->position;
}

static inline bool name_by_call(struct labeller *labeller, struct file_labels *file, uint32_t lane,
                                enum layer layer, struct piece *piece)
{
    const struct nesting *spans = file->layers[layer];
    uint32_t position = spans->count ? span_at(labeller, lane, layer, &piece->time) : NO_ROW;
    if (position == NO_ROW)
        return false;
    piece->activity =
        call_activity(labeller, file, layer_kinds[layer], spans->spans->name[spans->row[position]]);
    return piece->activity.cause != CAUSES;
}

static uint32_t find_range(struct labeller *labeller, struct file_labels *file, uint32_t lane,
                           struct piece *piece)
{
    if (!file->layers[RANGES]->count)
        return 0;
    piece->range = span_at(labeller, lane, RANGES, &piece->time);
    if (piece->range == NO_ROW && graph_lane(labeller->graph, lane)->lender != NO_KEY)
        piece->range = span_at(labeller, lane, LENT_RANGES, &piece->time);
    return piece->range == NO_ROW ? 0 : path_at(labeller, file, piece->range);
}

/** Names the start of the piece, and shortens it to the time for which that holds. */
static void name_thread_piece(struct labeller *labeller, struct file_labels *file, uint32_t lane,
                              struct piece *piece)
{
    if (name_by_call(labeller, file, lane, OVERHEAD, piece) ||
        name_by_call(labeller, file, lane, MPI, piece))
        return;
    if (!name_by_call(labeller, file, lane, CALLS, piece)) {
        uint32_t path = find_range(labeller, file, lane, piece);
        if (path)
            piece->activity = (struct activity){CAUSE_HOST, FROM_RANGES, path};
        else if (!name_by_call(labeller, file, lane, OS_CALLS, piece))
            piece->activity = labeller->outside;
    } else if (piece->step->is_doubtful) {
        piece->activity = labeller->unseen_work;
    } else if (piece->activity.cause == CAUSE_LAUNCHES &&
               is_long_launch(interval_length(piece->time))) {
        piece->activity.cause = CAUSE_CUDA_CALLS;
    }
}

static void label_thread(struct labeller *labeller, const struct step *step, uint32_t lane,
                         struct interval time, piece_visitor *visit, void *context)
{
    uint32_t number = graph_lane(labeller->graph, lane)->file;
    if (!labeller->files[number].paths)
        index_threads(labeller, number);
    while (time.start < time.end) {
        struct piece piece = {step, time, .range = NO_ROW};
        name_thread_piece(labeller, &labeller->files[number], lane, &piece);
        visit(context, &piece);
        time.start = piece.time.end;
    }
}

/* Streams. */

static void visit_part(struct piece piece, struct interval time, piece_visitor *visit,
                       void *context)
{
    piece.time = time;
    if (time.start < time.end)
        visit(context, &piece);
}

/** Latency during the launch call is the call's: staging a copy, or loading a module. */
static void label_latency(struct labeller *labeller, const struct step *step, struct interval time,
                          piece_visitor *visit, void *context)
{
    const struct graph *graph = labeller->graph;
    const struct graph_file *own = &graph->files[graph_lane(graph, step->lane)->file];
    struct file_labels *file = &labeller->files[own - graph->files];
    uint32_t call = step->row == NO_ROW ? NO_ROW : own->launches[step->sort - STEP_WORK][step->row];
    struct piece piece = {step, .range = NO_ROW};
    if (call != NO_ROW) {
        const struct spans *calls = trace_kind(file->trace, KIND_API);
        int64_t returned = CLAMP(calls->end[call] + own->offset, time.start, time.end);
        piece.activity = call_activity(labeller, file, KIND_API, calls->name[call]);
        if (is_long_launch(returned - time.start) && graph->steps[step->other].sort == STEP_THREAD)
            label_thread(labeller, &graph->steps[step->other], graph->steps[step->other].lane,
                         (struct interval){time.start, returned}, visit, context);
        else
            visit_part(piece, (struct interval){time.start, returned}, visit, context);
        time.start = returned;
    }
    piece.activity = !step->is_doubtful    ? labeller->latency
                     : step->row == NO_ROW ? labeller->no_work
                     : call == NO_ROW      ? labeller->unlaunched
                                           : labeller->late_work;
    visit_part(piece, time, visit, context);
}

void label_step(struct labeller *labeller, const struct step *step, struct interval time,
                piece_visitor *visit, void *context)
{
    if (step->sort == STEP_THREAD)
        label_thread(labeller, step, step->lane, time, visit, context);
    if (step->sort < STEP_WORK || time.start >= time.end)
        return;
    int64_t start = CLAMP(step_work_start(labeller->graph, step), time.start, time.end);
    if (time.start < start)
        label_latency(labeller, step, (struct interval){time.start, start}, visit, context);
    if (start == time.end)
        return;
    struct file_labels *file = &labeller->files[graph_lane(labeller->graph, step->lane)->file];
    size_t kind = step->sort - STEP_WORK;
    visit(context, &(struct piece){step,
                                   {start, time.end},
                                   work_activity(labeller, file, kind,
                                                 trace_kind(file->trace, kind)->name[step->row]),
                                   NO_ROW});
}
