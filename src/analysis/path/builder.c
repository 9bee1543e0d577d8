/* Makes the graph of one file or several. */
#include "analysis/path/builder.h"

#include "base/memory.h"

#include <string.h>

uint32_t add_step(struct graph *graph, struct step step)
{
    if (graph->count == graph->capacity)
        reserve_steps(graph, graph->count / 2 + 16);
    graph->steps[graph->count] = step;
    return graph->count++;
}

void reserve_steps(struct graph *graph, size_t more)
{
    if (graph->count + more <= graph->capacity)
        return;
    struct step *steps = array_new(struct step, graph->capacity = graph->count + more);
    if (graph->count)
        memcpy(steps, graph->steps, graph->count * sizeof *steps);
    g_free(graph->steps);
    graph->steps = steps;
}

uint32_t join_steps(struct graph *graph, uint32_t known, uint32_t other, bool is_inferred)
{
    if (other == NO_STEP || other == known)
        return known;
    if (known == NO_STEP)
        return other;
    return add_step(graph, (struct step){MAX(time_of(graph, known), time_of(graph, other)), known,
                                         other, NO_ROW, 0, STEP_JOIN, is_inferred});
}

void add_wait(struct graph *graph, uint32_t step, uint32_t awaited, bool is_inferred)
{
    if (awaited == NO_STEP)
        return;
    struct step waiter = graph->steps[step];
    if (waiter.other == waiter.before) {
        waiter.other = awaited;
        waiter.is_inferred = is_inferred;
    } else {
        waiter.other = join_steps(graph, waiter.other, awaited, is_inferred);
    }
    graph->steps[step] = waiter;
}

/** Depth first. Only a wrong guess or a wrong clock closes a circle, and that edge is dropped. */
static void order_steps(struct graph *graph)
{
    enum { UNSEEN, OPEN, PLACED };
    g_autofree uint8_t *state = g_new0(uint8_t, graph->count);
    g_autoptr(GArray) open = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    uint32_t *next = graph->order = array_new(uint32_t, graph->count);
    for (uint32_t origin = 0; origin < graph->file_count; origin++)
        state[ *next++ = origin] = PLACED;
    for (uint32_t first = 0; first < graph->count; first++) {
        for (uint32_t at = first; state[first] != PLACED;) {
            struct step *step = &graph->steps[at];
            state[at] = OPEN;
            if (state[step->before] == OPEN)
                step->before = 0;
            if (state[step->other] == OPEN)
                step->other = step->before;
            if (state[step->before] == UNSEEN || state[step->other] == UNSEEN) {
                g_array_append_val(open, at);
                at = state[step->before] == UNSEEN ? step->before : step->other;
                continue;
            }
            state[ *next++ = at] = PLACED;
            if (open->len) {
                at = g_array_index(open, uint32_t, open->len - 1);
                g_array_set_size(open, open->len - 1);
            }
        }
    }
}

static void place_files(struct graph *graph)
{
    align_by_collectives(graph);
    bool has_chosen = false;
    for (uint32_t i = 0; i < graph->file_count; i++)
        has_chosen |= may_end_path(graph->files[i].selection);
    for (uint32_t i = 0; i < graph->file_count; i++) {
        struct graph_file *file = &graph->files[i];
        const struct intervals *window = selection_window(file->selection);
        file->is_bystander = has_chosen && !may_end_path(file->selection);
        for (size_t piece = 0; !file->is_bystander && piece < window->count; piece++)
            intervals_add(&graph->window, shifted(window->items[piece], file->offset));
        file->hull = shifted(intervals_hull(window), file->offset);
        add_step(graph, (struct step){file->hull.start, i, i, NO_ROW, 0, STEP_ORIGIN});
    }
    intervals_finish(&graph->window);
    intervals_index(&graph->window);
}

struct graph *graph_create(struct selection *const *selections, size_t count)
{
    struct graph *graph = g_new(struct graph, 1);
    *graph =
        (struct graph){count, g_new0(struct graph_file, count),
                       .lanes = g_array_new(FALSE, FALSE, sizeof(struct lane)), .end = NO_STEP};
    for (size_t i = 0; i < count; i++)
        graph->files[i].selection = selections[i];
    place_files(graph);
    g_autoptr(GArray) attendances = g_array_new(FALSE, FALSE, sizeof(struct attendance));
    for (uint32_t i = 0; i < count; i++) {
        uint32_t end = build_file(graph, i, attendances);
        if (!graph->files[i].is_bystander)
            graph->end = join_steps(graph, graph->end, end, false);
    }
    join_collectives(graph, attendances);
    order_steps(graph);
    return graph;
}
