/* Which of the things that repeat is the program's step. */
#include "analysis/iterations/sequence.h"

enum {
    MIN_REPEATS = 3,
    MOST_THINNED = 4,
    MOST_LAYERS = 130, /* what repeats more often within something is not its layer */
    LEAST_LAYER = 4,   /* nor is what has fewer operations */
};

#define PURE 0.85            /* nearly all */
#define SAME_LEVEL 1.5       /* the ratio of counts below which two markers mark the same loop */
#define LEAST_COVERAGE 0.2   /* of the main loop */
#define CONTENDS_BY_NAME 0.5 /* the same as the next, for a range that is called a step */
#define CONTENDS 0.7         /* the share of the best coverage that the main loop needs */

static double count_of(const struct marker *marker)
{
    return marker->places->len;
}

static bool repeats(const struct marker *marker)
{
    return marker->purity >= 0.5 && marker->purity * count_of(marker) > MIN_REPEATS - 0.5;
}

static bool range_is_called(const struct marker *marker, const char *pattern)
{
    return marker->range &&
           g_regex_match_simple(pattern, marker->range, G_REGEX_CASELESS | G_REGEX_RAW, 0);
}

static bool is_called_step(const struct marker *marker)
{
    return marker->range && is_step_name(marker->range);
}

/** Among the markers of one loop. The program's own names for things count for a little. */
static double merit(const struct marker *marker)
{
    static const double bonus[] = {[MARKER_RANGE] = 0.2, [MARKER_GRAPH] = 0.1, [MARKER_KERNEL] = 0};
    return marker->coverage + marker->purity + bonus[marker->sort] +
           0.1 * (is_called_step(marker) + marker->share);
}

static int compare_markers(const void *first, const void *second)
{
    const struct marker *a = *(void *const *)first, *b = *(void *const *)second;
    return (merit(a) < merit(b)) - (merit(a) > merit(b))
               ?: compare_integers((int64_t)marker_place(a, 0), (int64_t)marker_place(b, 0));
}

static int compare_counts(const void *first, const void *second)
{
    const struct marker *a = *(void *const *)first, *b = *(void *const *)second;
    return compare_integers(a->places->len, b->places->len);
}

static void rate_all(const struct sequence *sequence, GPtrArray *markers)
{
    for (size_t i = markers->len; i--;) {
        if (count_of(markers->pdata[i]) < MIN_REPEATS)
            g_ptr_array_remove_index(markers, i);
        else
            rate_marker(sequence, markers->pdata[i]);
    }
}

static double best_coverage(const GPtrArray *markers)
{
    double best = 0;
    for (size_t i = 0; i < markers->len; i++)
        if (repeats(markers->pdata[i]))
            best = MAX(best, ((struct marker *)markers->pdata[i])->coverage);
    return best;
}

/** A step takes its input from the CPU or hands it a result, which a layer need not. */
static bool may_be_layer(const struct sequence *sequence, const struct marker *marker)
{
    size_t first = marker_place(marker, marker->typical),
           end = piece_end(sequence, marker, marker->typical);
    for (size_t i = first; i < end; i++) {
        const struct spans *spans = item_spans(sequence, i);
        int64_t direction = spans->kind == KIND_MEMCPY
                                ? spans->attribute[ATTR_DIRECTION][sequence->items[i].row]
                                : NO_VALUE;
        if (direction == COPY_TO_DEVICE || direction == COPY_TO_HOST)
            return false;
    }
    return end - first >= LEAST_LAYER || range_is_called(marker, "layer|block");
}

static bool has_matrix_work(const struct sequence *sequence, const struct marker *marker)
{
    size_t first = marker_place(marker, marker->typical),
           end = MIN(piece_end(sequence, marker, marker->typical), first + MOST_LAYERS);
    for (size_t i = first; i < end; i++)
        if (is_matrix_work(sequence->items[i].kind,
                           trace_text(sequence->trace, item_name(sequence, i))))
            return true;
    return false;
}

/** Where everything runs several times in an iteration, every few of the rarest may mark it. */
static void add_thinned(const struct sequence *sequence, GPtrArray *markers)
{
    double to_beat = best_coverage(markers) / CONTENDS;
    g_ptr_array_sort(markers, compare_counts);
    for (size_t i = 0, tried = 0, known = markers->len; i < known && tried < MOST_THINNED; i++) {
        const struct marker *marker = markers->pdata[i];
        if (marker->sort == MARKER_RANGE || count_of(marker) < 2 * MIN_REPEATS ||
            (i && !compare_counts(&marker, &markers->pdata[i - 1])))
            continue;
        tried++;
        size_t stride = find_stride(sequence, marker);
        owned(marker) thin = thin_marker(marker, stride);
        rate_marker(sequence, thin);
        /* A network's layers can be all but the whole of its step. */
        bool holds_layers = stride >= LEAST_LAYER && may_be_layer(sequence, marker) &&
                            has_matrix_work(sequence, marker);
        if (stride > 1 && repeats(thin) &&
            (thin->coverage > to_beat || (holds_layers && tried == 1))) {
            to_beat = thin->coverage / CONTENDS;
            g_ptr_array_add(markers, g_steal_pointer(&thin));
        }
    }
}

/** Keeps the best marker of each loop, the outermost first. */
static void keep_levels(GPtrArray *markers)
{
    g_ptr_array_sort(markers, compare_markers);
    for (size_t i = 0; i < markers->len;) {
        bool is_new = repeats(markers->pdata[i]);
        for (size_t known = 0; is_new && known < i; known++) {
            double ratio = count_of(markers->pdata[i]) / count_of(markers->pdata[known]);
            is_new = ratio >= SAME_LEVEL || 1 / ratio >= SAME_LEVEL;
        }
        if (is_new)
            i++;
        else
            g_ptr_array_remove_index(markers, i);
    }
    g_ptr_array_sort(markers, compare_counts);
}

static bool has_several_graphs(const struct sequence *sequence, const struct marker *marker)
{
    int64_t known = NO_VALUE;
    for (size_t i = marker_place(marker, marker->typical);
         i < piece_end(sequence, marker, marker->typical); i++) {
        int64_t id = graph_id(sequence, i);
        if (id != NO_VALUE && known != NO_VALUE && id != known)
            return true;
        known = MAX(known, id);
    }
    return false;
}

/** Whether `outer` is rather an epoch, or something that is done every so many steps. */
static bool inner_is_step(const struct sequence *sequence, const struct marker *outer,
                          const struct marker *inner)
{
    if (is_called_step(outer) || is_called_step(inner) || range_is_called(outer, "epoch"))
        return !is_called_step(outer) ||
               (is_called_step(inner) && inner->coverage >= outer->coverage);
    if (inner->sort == MARKER_GRAPH
            ? outer->purity >= PURE && has_several_graphs(sequence, outer) &&
                  inner->coverage <= outer->coverage / PURE
            : outer->sort == MARKER_GRAPH && outer->coverage >= PURE * inner->coverage)
        return false;
    /* What happens now and then can look regular by chance. */
    if (inner->purity >= PURE &&
        (outer->purity < PURE || outer->coverage < PURE * inner->coverage) &&
        !(may_be_layer(sequence, inner) && has_matrix_work(sequence, inner)))
        return true;
    double ratio = count_of(inner) / count_of(outer);
    /* Steps may take turns, as the sweeps of a solver do. */
    if (ratio < 4 && inner->purity >= PURE && inner->peers >= outer->peers &&
        inner->coverage >= PURE * outer->coverage)
        return !may_be_layer(sequence, inner);
    return ratio > count_of(outer) && (ratio > MOST_LAYERS || !may_be_layer(sequence, inner));
}

GPtrArray *choose_markers(const struct sequence *sequence)
{
    GPtrArray *markers = propose_markers(sequence);
    rate_all(sequence, markers);
    add_thinned(sequence, markers);
    keep_levels(markers);
    double best = best_coverage(markers);
    size_t chosen = markers->len;
    for (size_t i = 0; best >= LEAST_COVERAGE && i < markers->len; i++)
        if (((struct marker *)markers->pdata[i])->coverage >=
                best * (is_called_step(markers->pdata[i]) ? CONTENDS_BY_NAME : CONTENDS) &&
            (chosen == markers->len ||
             inner_is_step(sequence, markers->pdata[chosen], markers->pdata[i])))
            chosen = i;
    if (chosen == markers->len)
        g_ptr_array_set_size(markers, 0);
    else
        g_ptr_array_insert(markers, 0, g_ptr_array_steal_index(markers, chosen));
    spell_markers(sequence, markers);
    return markers;
}
