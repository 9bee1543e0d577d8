#include "analysis/host/frames.h"

#include <string.h>

enum { NEIGHBOURS = 10 };

static bool is_present_call(const char *name)
{
    const char *method = strstr(name, "::Present");
    return (method && (!method[9] || strcmp(method + 9, "1") == 0)) ||
           strcmp(name, "vkQueuePresentKHR") == 0 || strstr(name, "SwapBuffers");
}

static int compare_frames(const void *first, const void *second)
{
    const struct graphics_frame *a = first, *b = second;
    return compare_integers(a->pid, b->pid) ?: compare_integers(a->time.end, b->time.end);
}

/** One frame for each present call, with only its end set. */
static GArray *find_presents(struct selection *selection, size_t kind)
{
    const struct spans *calls = trace_spans(selection->trace, kind);
    GArray *frames = g_array_new(FALSE, FALSE, sizeof(struct graphics_frame));
    for (size_t row = 0; row < calls->count; row++) {
        const struct track *track = span_track(selection->trace, calls, row);
        struct graphics_frame frame = {kind, track->pid, .time.end = calls->end[row]};
        if (is_present_call(trace_text(selection->trace, calls->name[row])) &&
            selection_has_thread(selection, track->pid, track->tid))
            g_array_append_val(frames, frame);
    }
    g_array_sort(frames, compare_frames);
    return frames;
}

static bool is_stutter(const struct graphics_frame *frames, size_t count, size_t index)
{
    int64_t lengths[2 * NEIGHBOURS + 1];
    size_t near = 0;
    for (size_t i = index - MIN(index, NEIGHBOURS); i < count && i <= index + NEIGHBOURS; i++)
        if (frames[i].pid == frames[index].pid)
            lengths[near++] = interval_length(frames[i].time);
    int64_t median = select_rank(lengths, near, (near - 1) / 2);
    return interval_length(frames[index].time) - median > median;
}

static void add_frames(struct selection *selection, size_t kind, GArray *selected)
{
    g_autoptr(GArray) presents = find_presents(selection, kind);
    struct graphics_frame *frames = (struct graphics_frame *)presents->data, last = {.number = -1};
    size_t count = 0;
    for (size_t i = 0; i < presents->len; i++) {
        struct graphics_frame frame = frames[i];
        bool follows = i > 0 && frame.pid == last.pid;
        if (follows && frame.time.end == last.time.end)
            continue; /* the same call in two tables */
        frame.time.start = last.time.end;
        frame.number = follows ? last.number + 1 : -1;
        if (follows)
            frames[count++] = frame;
        last = frame;
    }
    enum edges edges = selection->selector->edges == EDGES_OVERLAP ? EDGES_OVERLAP : EDGES_INSIDE;
    for (size_t i = 0; i < count; i++) {
        int64_t duration;
        frames[i].is_stutter = is_stutter(frames, count, i);
        if (!selection->has_window ||
            window_take(&selection->window, edges, frames[i].time, &duration))
            g_array_append_val(selected, frames[i]);
    }
}

void need_frames(struct needs *needs)
{
    /* Whole, as a frame is numbered from the first and judged by its neighbours. */
    need_whole(needs, FRAME_KIND_BITS, 0);
    needs->aspects |= ASPECT_WINDOW | ASPECT_EDGES | ASPECT_KIND | ASPECT_PID | ASPECT_TID;
}

GArray *select_frames(struct selection *selection)
{
    GArray *frames = g_array_new(FALSE, FALSE, sizeof(struct graphics_frame));
    for (size_t kind = 0; kind < BUILTIN_KINDS; kind++)
        if (FRAME_KIND_BITS & BIT(kind) &&
            (!selection->selector->kinds->len || selection_has_kind(selection, kind)))
            add_frames(selection, kind, frames);
    return frames;
}
