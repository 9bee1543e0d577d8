/*
 * The slow twin tests every launch against every range. Here a thread's launches are sorted, so
 * that a range starts where the last one did, and summed in blocks, so that a long range skips
 * most.
 */
#include "timeline/lod_projection.h"

#include "base/memory.h"
#include "model/order.h"
#include "select/origins.h"

enum { BLOCK = 64 };

/** One launch, or the hull of several. */
struct launch_times {
    struct interval call, work;
};

/** What a thread, or a helper that it waits for, launched on one GPU. */
struct launch_list {
    int64_t gpu;
    uint32_t track;            /* of the projected spans, or NO_KEY until it has one */
    GArray *launches, *blocks; /* of struct launch_times, by the call's start */
    struct launch_list *next;  /* the thread's list for another GPU */
    size_t first;              /* of the launches that the next range can hold */
};

void need_projected_spans(struct needs *needs)
{
    need_origins(needs);
}

static void add_launch(struct keys *threads, const struct work_origin *origin, int64_t gpu,
                       struct interval work)
{
    struct launch_list **list = keys_at(threads, KEY(origin->pid, origin->tid));
    while (*list && (*list)->gpu != gpu)
        list = &(*list)->next;
    if (!*list) {
        *list = g_new(struct launch_list, 1);
        **list = (struct launch_list){gpu, NO_KEY,
                                      g_array_new(FALSE, FALSE, sizeof(struct launch_times)),
                                      g_array_new(FALSE, FALSE, sizeof(struct launch_times))};
    }
    g_array_append_vals((*list)->launches, &(struct launch_times){origin->time, work}, 1);
}

/** They are nearly in order already. */
static void sort_launches(struct launch_list *list)
{
    g_autoptr(GArray) unsorted = list->launches;
    g_autofree int64_t *starts = array_new(int64_t, unsorted->len);
    for (size_t i = 0; i < unsorted->len; i++)
        starts[i] = g_array_index(unsorted, struct launch_times, i).call.start;
    g_autofree uint32_t *order = sorted_rows(unsorted->len, starts, NULL);
    list->launches = g_array_sized_new(FALSE, FALSE, sizeof(struct launch_times), unsorted->len);
    g_array_set_size(list->launches, unsorted->len);
    for (size_t i = 0; i < unsorted->len; i++)
        g_array_index(list->launches, struct launch_times, i) =
            g_array_index(unsorted, struct launch_times, order[i]);
}

static void index_list(struct launch_list *list)
{
    sort_launches(list);
    const struct launch_times *launches = (struct launch_times *)list->launches->data;
    for (size_t i = 0; i < list->launches->len; i++) {
        if (i % BLOCK == 0)
            g_array_append_val(list->blocks, launches[i]);
        struct launch_times *block = &g_array_index(list->blocks, struct launch_times, i / BLOCK);
        *block = (struct launch_times){interval_widen(block->call, launches[i].call),
                                       interval_widen(block->work, launches[i].work)};
    }
}

/** (pid, tid) to the first of its lists. */
static struct keys list_launches(struct selection *everything)
{
    struct trace *trace = everything->trace;
    const struct origins *origins = origins_of(everything, true);
    struct keys threads = {2, sizeof(struct launch_list *)};
    struct merged_walk walk;
    merged_walk_init(&walk, trace, GPU_KIND_BITS);
    const struct spans *work;
    for (uint32_t row = 0; (work = merged_walk_next(&walk, &row));) {
        struct work_origin found[MAX_ORIGINS];
        size_t count = work_origins(origins, (struct work){work->kind, row}, found);
        for (size_t i = 0; i < count; i++)
            if (found[i].link != LINK_CAPTURE)
                add_launch(&threads, &found[i], span_track(trace, work, row)->gpu,
                           span_interval(work, row));
    }
    for (uint32_t i = 0; i < threads.count; i++)
        for (struct launch_list *list = *(void **)keys_value(&threads, i); list; list = list->next)
            index_list(list);
    return threads;
}

static void lists_deinit(struct keys *threads)
{
    for (uint32_t i = 0; i < threads->count; i++) {
        for (struct launch_list *list = *(void **)keys_value(threads, i), *next; list;
             list = next) {
            next = list->next;
            g_array_unref(list->launches);
            g_array_unref(list->blocks);
            g_free(list);
        }
    }
    keys_deinit(threads);
}

/** Ranges must come by start. Ends before it starts if the range launched nothing. */
static struct interval project(struct launch_list *list, struct interval range)
{
    const struct launch_times *launches = (struct launch_times *)list->launches->data;
    size_t count = list->launches->len;
    while (list->first < count && launches[list->first].call.start < range.start)
        list->first++;
    struct interval hull = {INT64_MAX, INT64_MIN};
    for (size_t i = list->first; i < count && launches[i].call.start <= range.end;) {
        const struct launch_times *block =
            &g_array_index(list->blocks, struct launch_times, i / BLOCK);
        bool takes_block = i % BLOCK == 0 && block->call.end <= range.end;
        if (takes_block || launches[i].call.end <= range.end)
            hull = interval_widen(hull, takes_block ? block->work : launches[i].work);
        i += takes_block ? BLOCK : 1;
    }
    return hull;
}

static uint32_t track_of_list(struct trace *trace, struct launch_list *list, int64_t pid,
                              struct spans *spans)
{
    if (list->track == NO_KEY) {
        struct track place = BLANK_TRACK;
        place.pid = pid;
        place.gpu = list->gpu;
        list->track = keys_add(&trace->tracks, (const int64_t *)&place);
        g_array_append_val(spans->tracks, list->track);
    }
    return list->track;
}

static void reserve(struct spans *spans, uint32_t **ranges, size_t capacity)
{
    spans->start = array_resize(spans->start, capacity, sizeof *spans->start);
    spans->end = array_resize(spans->end, capacity, sizeof *spans->end);
    spans->name = array_resize(spans->name, capacity, sizeof *spans->name);
    spans->track = array_resize(spans->track, capacity, sizeof *spans->track);
    *ranges = array_resize(*ranges, capacity, sizeof **ranges);
}

struct spans projected_spans(struct selection *everything, uint32_t **ranges)
{
    struct trace *trace = everything->trace;
    const struct spans *nvtx = trace_spans(trace, KIND_NVTX);
    struct spans spans = {trace->kinds->len + 1,
                          {"nvtx", "NVTX ranges on the GPU"},
                          .tracks = g_array_new(FALSE, FALSE, sizeof(uint32_t))};
    *ranges = NULL;
    if (!nvtx->count)
        return spans;
    struct keys threads = list_launches(everything);
    g_autofree struct launch_list **lists_at = g_new0(struct launch_list *, trace->tracks.count);
    for (uint32_t i = 0; i < trace->tracks.count; i++) {
        const struct track *thread = trace_track(trace, i);
        struct launch_list **lists = keys_lookup(&threads, KEY(thread->pid, thread->tid));
        lists_at[i] = lists && thread->style != STYLE_MARK ? *lists : NULL;
    }
    const uint32_t *order = order_by_start(trace, KIND_NVTX);
    for (size_t position = 0, capacity = 0; position < nvtx->count; position++) {
        uint32_t row = row_at(order, position);
        for (struct launch_list *list = lists_at[nvtx->track[row]]; list; list = list->next) {
            struct interval time = project(list, span_interval(nvtx, row));
            if (time.end < time.start)
                continue;
            if (spans.count == capacity)
                reserve(&spans, ranges, capacity += nvtx->count);
            spans.start[spans.count] = time.start;
            spans.end[spans.count] = time.end;
            spans.name[spans.count] = nvtx->name[row];
            spans.track[spans.count] =
                track_of_list(trace, list, span_track(trace, nvtx, row)->pid, &spans);
            (*ranges)[spans.count++] = row;
        }
    }
    lists_deinit(&threads);
    return spans;
}
