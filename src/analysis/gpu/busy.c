#include "analysis/gpu/busy.h"

#include "analysis/health/health.h"
#include "base/parallel.h"

static void gpu_use_deinit(void *pointer)
{
    struct gpu_use *use = pointer;
    intervals_deinit(&use->compute);
    intervals_deinit(&use->communication);
    intervals_deinit(&use->copies);
    intervals_deinit(&use->any);
}

static int compare_uses(const void *first, const void *second)
{
    const struct gpu_use *a = first, *b = second;
    return compare_integers(a->gpu, b->gpu) ?: compare_integers(a->pid, b->pid);
}

struct survey {
    const struct selected *selected[GPU_KINDS];
    const bool *is_communication;
    uint32_t *use_of_track;
    GArray *uses;
};

static bool collect_spans(void *context, unsigned worker G_GNUC_UNUSED, size_t takes_copies,
                          GError **error G_GNUC_UNUSED)
{
    const struct survey *survey = context;
    struct gpu_use *uses = (struct gpu_use *)survey->uses->data;
    for (size_t kind = 0; kind < GPU_KINDS; kind++) {
        const struct selected *selected = survey->selected[kind];
        const struct spans *spans = selected->spans;
        if (takes_copies != (kind == KIND_MEMCPY || kind == KIND_MEMSET))
            continue;
        for (size_t row = 0; row < selected->count; row++) {
            if (!selected_has(selected, row))
                continue;
            struct gpu_use *use = &uses[survey->use_of_track[spans->track[row]]];
            bool communicates = kind == KIND_KERNEL && survey->is_communication[spans->name[row]];
            intervals_add(takes_copies   ? &use->copies
                          : communicates ? &use->communication
                                         : &use->compute,
                          span_interval(spans, row));
        }
    }
    return true;
}

static bool finish_use(void *uses, unsigned worker G_GNUC_UNUSED, size_t index,
                       GError **error G_GNUC_UNUSED)
{
    struct gpu_use *use = &g_array_index((GArray *)uses, struct gpu_use, index);
    intervals_finish(&use->compute);
    intervals_finish(&use->communication);
    intervals_finish(&use->copies);
    local(intervals) transfers = intervals_union(&use->communication, &use->copies);
    use->any = intervals_union(&use->compute, &transfers);
    intervals_index(&use->any);
    return true;
}

/** Gives each GPU, or each process on a GPU, an entry that its tracks point to. */
static void list_uses(struct survey *survey, struct selection *selection, enum select_rule rule,
                      bool by_process)
{
    struct trace *trace = selection->trace;
    local(keys) known = {2};
    survey->use_of_track = g_new(uint32_t, trace->tracks.count);
    for (size_t kind = 0; kind < GPU_KINDS; kind++) {
        const GArray *tracks = survey->selected[kind]->spans->tracks;
        if (rule != SELECT_TIME && !selection_has_kind(selection, kind))
            continue;
        for (size_t i = 0; i < tracks->len; i++) {
            uint32_t number = g_array_index(tracks, uint32_t, i);
            const struct track *track = trace_track(trace, number);
            struct gpu_use use = {track->gpu, by_process ? track->pid : NO_VALUE};
            if (rule != SELECT_TIME && !selection_has_track(selection, kind, track, rule))
                continue;
            if ((survey->use_of_track[number] = keys_add(&known, KEY(use.gpu, use.pid))) ==
                survey->uses->len)
                g_array_append_val(survey->uses, use);
        }
    }
}

static bool has_shared_gpu(const struct trace *trace)
{
    local(keys) gpus = {1};
    local(keys) pairs = {2};
    for (size_t kind = 0; kind < GPU_KINDS; kind++) {
        const GArray *tracks = trace_kind(trace, kind)->tracks;
        for (size_t i = 0; i < tracks->len; i++) {
            const struct track *track = trace_track(trace, g_array_index(tracks, uint32_t, i));
            keys_add(&gpus, &track->gpu);
            keys_add(&pairs, KEY(track->gpu, track->pid));
        }
    }
    return pairs.count > gpus.count;
}

GArray *classed_gpu_uses(struct selection *selection, enum select_rule rule, bool by_process,
                         const struct classes *classes)
{
    struct survey survey = {.uses = g_array_new(FALSE, FALSE, sizeof(struct gpu_use))};
    g_array_set_clear_func(survey.uses, gpu_use_deinit);
    for (size_t kind = 0; kind < GPU_KINDS; kind++)
        survey.selected[kind] = select_spans(selection, kind, rule);
    g_autofree bool *is_communication =
        find_communication_class(classes, selection->trace, survey.selected[KIND_KERNEL]->spans);
    survey.is_communication = is_communication;
    list_uses(&survey, selection, rule, by_process);
    parallel_for(2, collect_spans, &survey, NULL);
    parallel_for(survey.uses->len, finish_use, survey.uses, NULL);
    g_free(survey.use_of_track);
    g_array_sort(survey.uses, compare_uses);
    return survey.uses;
}

const GArray *gpu_uses(struct selection *selection, enum select_rule rule, bool by_process)
{
    /* Usually all the variants are the same thing, so they are computed once. */
    if (!selector_limits_spans(selection->selector) &&
        (!selection->has_window || selection->selector->edges != EDGES_INSIDE))
        rule = SELECT_TIME;
    by_process |= !has_shared_gpu(selection->trace);

    char name[32];
    g_snprintf(name, sizeof name, "GPU uses %d %d", rule, by_process);
    GArray *uses = derived_find(&selection->derived, name);
    if (!uses) {
        uses = classed_gpu_uses(selection, rule, by_process, NULL);
        derived_keep(&selection->derived, name, uses, (GDestroyNotify)g_array_unref);
    }
    return uses;
}

struct gpu_time gpu_time_of(struct selection *selection, const struct gpu_use *use, int64_t pid)
{
    const struct intervals *window = selection_window(selection);
    local(intervals) doubted = unknown_time(selection, pid, use->gpu);
    int64_t busy = intervals_covered_by_both(window, &use->any, intervals_hull(window)),
            unknown = intervals_length(&doubted) -
                      intervals_covered_by_both(&doubted, &use->any, intervals_hull(window));
    return (struct gpu_time){busy, intervals_length(window) - busy - unknown, unknown};
}

GArray *unrecorded_uses(struct selection *selection, bool by_process)
{
    const struct keys *doubted = &health_of(selection)->unknown;
    local(keys) seen = {2};
    for (size_t kind = 0; kind < GPU_KINDS; kind++) {
        const GArray *tracks = trace_kind(selection->trace, kind)->tracks;
        for (size_t i = 0; i < tracks->len; i++) {
            const struct track *track =
                trace_track(selection->trace, g_array_index(tracks, uint32_t, i));
            keys_add(&seen, KEY(by_process ? track->pid : NO_VALUE, track->gpu));
        }
    }
    GArray *uses = g_array_new(FALSE, FALSE, sizeof(struct gpu_use));
    for (uint32_t i = 0; i < doubted->count; i++) {
        int64_t pid = keys_key(doubted, i)[0];
        struct gpu_use use = {keys_key(doubted, i)[1], by_process ? pid : NO_VALUE};
        uint32_t known = seen.count;
        if (selection_has_thread(selection, pid, NO_VALUE) &&
            selection_has_gpu(selection, use.gpu) &&
            keys_add(&seen, KEY(use.pid, use.gpu)) == known)
            g_array_append_val(uses, use);
    }
    g_array_sort(uses, compare_uses);
    return uses;
}
