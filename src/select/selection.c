/* What passes the flags of a selection. window.c creates it. */
#include "select/selection.h"

#include "model/decompression.h"

#include <string.h>

static bool names_whole_kind(const struct trace *trace, const char *name, size_t kind)
{
    return strcmp(name, trace_kind(trace, kind)->about.name) == 0 ||
           (kind < GPU_KINDS && strcmp(name, "gpu") == 0);
}

static bool names_kind(const struct trace *trace, const char *name, size_t kind)
{
    return names_whole_kind(trace, name, kind) ||
           (kind == KIND_MEMCPY && strcmp(name, DECOMPRESSION_KIND) == 0);
}

static bool lists_kind(const struct selector *selector, const struct trace *trace, size_t kind,
                       bool (*names)(const struct trace *, const char *, size_t))
{
    bool by_kind = !selector->kinds->len, by_track = !selector->tracks->len;
    for (size_t i = 0; i < selector->kinds->len; i++)
        by_kind |= names(trace, selector->kinds->pdata[i], kind);
    for (size_t i = 0; i < selector->tracks->len; i++) {
        const struct track_pattern *pattern =
            &g_array_index(selector->tracks, struct track_pattern, i);
        by_track |= pattern_has_rank(pattern, trace->rank) && names(trace, pattern->kind, kind);
    }
    return by_kind && by_track;
}

bool selector_lists_kind(const struct selector *selector, const struct trace *trace, size_t kind)
{
    return lists_kind(selector, trace, kind, names_kind);
}

bool selection_wants_only_decompressions(const struct selection *selection, size_t kind)
{
    return selection_lists_kind(selection, kind) &&
           !lists_kind(selection->selector, selection->trace, kind, names_whole_kind);
}

uint64_t selector_listed_kinds(const struct selector *selector, const struct trace *trace,
                               uint64_t kinds)
{
    uint64_t listed = 0;
    for (size_t kind = 0; kind < trace->kinds->len; kind++)
        listed |= selector_lists_kind(selector, trace, kind) ? BIT(kind_slot(kind)) : 0;
    return listed & kinds;
}

bool selection_lists_kind(const struct selection *selection, size_t kind)
{
    return selector_lists_kind(selection->selector, selection->trace, kind);
}

bool selection_has_kind(const struct selection *selection, size_t kind)
{
    return selection_lists_kind(selection, kind) &&
           (!selection->selector->launched_in->len || kind < GPU_KINDS);
}

static bool has_number(const struct selection *selection, enum track_number which, int64_t number,
                       enum select_rule rule)
{
    const GArray *list = selection->selector->numbers[which];
    bool is_listed = !list->len || (number == NO_VALUE && rule != SELECT_STRICT);
    for (size_t i = 0; i < list->len; i++)
        is_listed |= g_array_index(list, int64_t, i) == number;
    return is_listed;
}

bool selection_has_track(const struct selection *selection, size_t kind, const struct track *track,
                         enum select_rule rule)
{
    const int64_t numbers[TRACK_NUMBERS] = {track->pid, track->tid, track->gpu, track->context,
                                            track->stream};
    if (!selector_has_rank(selection->selector, selection->trace->rank))
        return false;
    for (size_t which = 0; which < TRACK_NUMBERS; which++)
        if (!has_number(selection, which, numbers[which], rule))
            return false;
    const GArray *patterns = selection->selector->tracks;
    for (size_t i = 0; i < patterns->len; i++) {
        const struct track_pattern *pattern = &g_array_index(patterns, struct track_pattern, i);
        bool matches = pattern_has_rank(pattern, selection->trace->rank) &&
                       names_kind(selection->trace, pattern->kind, kind);
        for (size_t which = 0; which < TRACK_NUMBERS; which++)
            matches &=
                pattern->number[which] == NO_VALUE || pattern->number[which] == numbers[which];
        if (matches)
            return true;
    }
    return !patterns->len || rule == SELECT_TRACKS;
}

/** Whether some --track, of whatever kind, leaves room for these numbers. */
static bool fits_some_pattern(const struct selection *selection, enum track_number which,
                              int64_t number)
{
    const GArray *patterns = selection->selector->tracks;
    bool is_named = false;
    for (size_t i = 0; i < patterns->len; i++) {
        const struct track_pattern *pattern = &g_array_index(patterns, struct track_pattern, i);
        int64_t wanted =
            pattern_has_rank(pattern, selection->trace->rank) ? pattern->number[which] : NO_VALUE;
        if (wanted != NO_VALUE && wanted == number)
            return true;
        is_named |= wanted != NO_VALUE;
    }
    return !is_named || number == NO_VALUE;
}

static bool has_owner(const struct selection *selection, enum track_number which, int64_t number)
{
    return has_number(selection, which, number, SELECT_LENIENT) &&
           fits_some_pattern(selection, which, number);
}

bool selection_has_thread(const struct selection *selection, int64_t pid, int64_t tid)
{
    return has_owner(selection, BY_PID, pid) && has_owner(selection, BY_TID, tid);
}

bool selection_has_gpu(const struct selection *selection, int64_t gpu)
{
    return has_owner(selection, BY_GPU, gpu);
}

bool selection_has_name(const struct selection *selection, const char *name)
{
    return !selection->selector->name || g_regex_match(selection->selector->name, name, 0, NULL);
}

bool selection_has_moment(const struct selection *selection, int64_t time)
{
    return !selection->has_window || intervals_contain(&selection->window, time);
}

bool window_take(const struct intervals *window, enum edges edges, struct interval span,
                 int64_t *duration)
{
    int64_t length = span.end - span.start;
    int64_t covered = window->count == 1 ? interval_length(interval_clip(window->items[0], span))
                                         : intervals_covered(window, span);
    *duration = edges == EDGES_CLIP ? covered : length;
    if (!length)
        return intervals_contain(window, span.start);
    return edges == EDGES_INSIDE ? covered == length : covered > 0;
}
