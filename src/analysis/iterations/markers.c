/* Kernels and graphs as the markers of iterations. */
#include "analysis/iterations/sequence.h"

#include "analysis/iterations/patterns.h"
#include "analysis/name_groups.h"
#include "base/kernel_names.h"
#include "base/units.h"

#include <string.h>

enum { MIN_REPEATS = 3, MOST_COUNTS = 16 };

void marker_destroy(struct marker *marker)
{
    if (!marker)
        return;
    g_free(marker->text);
    g_free(marker->title);
    g_free(marker->range);
    g_array_unref(marker->places);
    g_free(marker);
}

size_t piece_end(const struct sequence *sequence, const struct marker *marker, size_t piece)
{
    if (piece + 1 < marker->places->len)
        return marker_place(marker, piece + 1);
    return piece ? MIN(2 * marker_place(marker, piece) - marker_place(marker, piece - 1),
                       sequence->count)
                 : sequence->count;
}

/** Takes the texts over. */
static struct marker *marker_create(enum marker_sort sort, char *text, char *title)
{
    struct marker *marker = g_new(struct marker, 1);
    *marker =
        (struct marker){sort, text, title, .places = g_array_new(FALSE, FALSE, sizeof(uint32_t))};
    return marker;
}

struct marker *thin_marker(const struct marker *marker, size_t stride)
{
    struct marker *thin =
        marker_create(marker->sort, g_strdup_printf("%s/%zu", marker->text, stride),
                      g_strdup_printf("one in %zu of %s", stride, marker->title));
    thin->name = marker->name;
    for (size_t i = 0; i < marker->places->len; i += stride)
        g_array_append_vals(thin->places, &g_array_index(marker->places, uint32_t, i), 1);
    return thin;
}

/* Graphs. */

/** Whether a graph's launch begins there: as one span, or as the first of its nodes. */
static bool begins_graph(const struct sequence *sequence, size_t position)
{
    const struct spans *spans = item_spans(sequence, position);
    uint32_t row = sequence->items[position].row;
    if (spans->kind == KIND_GRAPH)
        return true;
    return spans->attribute[ATTR_GRAPH_NODE][row] > 0 &&
           (!position || spans->attribute[ATTR_CORRELATION][row] !=
                             item_spans(sequence, position - 1)
                                 ->attribute[ATTR_CORRELATION][sequence->items[position - 1].row]);
}

int64_t graph_id(const struct sequence *sequence, size_t position)
{
    const struct spans *spans = item_spans(sequence, position);
    return spans->kind == KIND_GRAPH ? spans->attribute[ATTR_ID][sequence->items[position].row]
                                     : NO_VALUE;
}

static struct marker *graph_marker(const struct sequence *sequence, int64_t id)
{
    struct marker *marker =
        id == NO_VALUE
            ? marker_create(MARKER_GRAPH, g_strdup("graph"),
                            g_strdup("the launches of CUDA graphs"))
            : marker_create(MARKER_GRAPH, g_strdup_printf("graph:%" G_GINT64_FORMAT, id),
                            g_strdup_printf("the launches of CUDA graph %" G_GINT64_FORMAT, id));
    for (uint32_t i = 0; i < sequence->count; i++)
        if (begins_graph(sequence, i) && (id == NO_VALUE || graph_id(sequence, i) == id))
            g_array_append_val(marker->places, i);
    return marker;
}

/* Kernels. */

/** All of the sequence's work of one name, or the launches of one graph. */
struct occurrences {
    uint32_t name, first;
    int64_t graph;
    size_t count, on_main_stream;
    double time;
};

static struct marker *named_marker(const struct sequence *sequence, const struct occurrences *own,
                                   size_t peers)
{
    if (own->graph != NO_VALUE)
        return graph_marker(sequence, own->graph);
    const char *name = trace_text(sequence->trace, own->name);
    g_autofree char *brief = short_kernel_name(name);
    bool is_kernel = sequence->items[own->first].kind == KIND_KERNEL;
    struct marker *marker =
        marker_create(MARKER_KERNEL, g_strdup(""),
                      g_strconcat(is_kernel ? "the kernel " : "the operation ", brief, NULL));
    marker->name = own->name;
    marker->peers = peers;
    for (uint32_t i = own->first; marker->places->len < own->count; i++)
        if (item_name(sequence, i) == own->name)
            g_array_append_val(marker->places, i);
    return marker;
}

static GArray *count_names(const struct sequence *sequence)
{
    local(name_groups) groups = name_groups_init(sequence->trace, sizeof(struct occurrences));
    for (uint32_t i = 0; i < sequence->count; i++) {
        int64_t graph = graph_id(sequence, i);
        struct occurrences *own = name_group(&groups, item_name(sequence, i), graph);
        if (!own->count++)
            *own = (struct occurrences){item_name(sequence, i), i, graph, 1};
        own->on_main_stream += item_track(sequence, i)->stream == sequence->main_stream;
        own->time += sequence->before[i + 1] - sequence->before[i];
    }
    return g_array_append_vals(g_array_new(FALSE, FALSE, sizeof(struct occurrences)),
                               groups.keys.values, groups.keys.count);
}

/** Of the names with one count: the first to run, and the longest. */
struct count_group {
    const struct occurrences *first, *longest;
    size_t names;
    double weight;
};

static int compare_groups(const void *first, const void *second)
{
    const struct count_group *a = first, *b = second;
    return (a->weight < b->weight) - (a->weight > b->weight)
               ?: compare_integers(a->first->first, b->first->first);
}

static bool runs_on_main_stream(const struct occurrences *own)
{
    return 2 * own->on_main_stream > own->count;
}

/** What runs once in an iteration shares its count with much else, or takes much of the time. */
static GArray *group_by_count(const struct sequence *sequence, const GArray *all)
{
    bool has_kernels = false;
    for (size_t i = 0; i < all->len; i++) {
        const struct occurrences *own = &g_array_index(all, struct occurrences, i);
        has_kernels |= own->count >= MIN_REPEATS && sequence->items[own->first].kind == KIND_KERNEL;
    }
    local(keys) counts = {1, sizeof(struct count_group)};
    for (size_t i = 0; i < all->len; i++) {
        const struct occurrences *own = &g_array_index(all, struct occurrences, i);
        size_t kind = sequence->items[own->first].kind;
        if (own->count < MIN_REPEATS || (kind == KIND_GRAPH && own->graph == NO_VALUE) ||
            (has_kernels && kind != KIND_KERNEL && kind != KIND_GRAPH))
            continue;
        struct count_group *group = keys_at(&counts, KEY((int64_t)own->count));
        if (!group->first || runs_on_main_stream(own) > runs_on_main_stream(group->first))
            group->first = own;
        if (!group->longest || own->time > group->longest->time)
            group->longest = own;
        group->names++;
        group->weight += 1.0 / all->len + own->time / (sequence->before[sequence->count] + 1);
    }
    GArray *groups = g_array_append_vals(g_array_new(FALSE, FALSE, sizeof(struct count_group)),
                                         counts.values, counts.count);
    g_array_sort(groups, compare_groups);
    return groups;
}

GPtrArray *propose_markers(const struct sequence *sequence)
{
    GPtrArray *markers = g_ptr_array_new_with_free_func((GDestroyNotify)marker_destroy);
    propose_ranges(sequence, markers);
    if (!sequence->launched)
        return markers;
    g_ptr_array_add(markers, graph_marker(sequence, NO_VALUE));
    g_autoptr(GArray) all = count_names(sequence);
    g_autoptr(GArray) groups = group_by_count(sequence, all);
    /* The rarest name may be all that marks an outer loop. */
    size_t rarest = SIZE_MAX;
    for (size_t i = 0; i < groups->len; i++) {
        const struct count_group *group = &g_array_index(groups, struct count_group, i);
        if (i < MOST_COUNTS || (group->first->count < rarest && markers->len < 4 * MOST_COUNTS))
            g_ptr_array_add(markers, named_marker(sequence, group->first, group->names));
        if (i < MOST_COUNTS && group->longest != group->first)
            g_ptr_array_add(markers, named_marker(sequence, group->longest, group->names));
        rarest = MIN(rarest, group->first->count);
    }
    return markers;
}

void spell_markers(const struct sequence *sequence, const GPtrArray *markers)
{
    if (!markers->len || !sequence->launched)
        return;
    g_autoptr(GArray) all = count_names(sequence);
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (size_t i = 0; i < all->len; i++)
        g_ptr_array_add(names, (void *)trace_text(sequence->trace,
                                                  g_array_index(all, struct occurrences, i).name));
    for (size_t i = 0; i < markers->len; i++) {
        struct marker *marker = markers->pdata[i];
        if (!marker->name)
            continue;
        g_autofree char *stride = marker->text,
                        *pattern =
                            pattern_for_one(trace_text(sequence->trace, marker->name), names);
        marker->text = g_strconcat("kernel:", pattern, stride, NULL);
    }
}

static struct marker *matching_marker(const struct sequence *sequence, const char *text,
                                      GError **error)
{
    enum { UNTESTED, DIFFERS, MATCHES };
    g_autoptr(GRegex) pattern = compile_pattern(text, error);
    if (!pattern)
        return NULL;
    g_autofree uint8_t *verdicts = g_new0(uint8_t, strings_count(sequence->trace->strings));
    struct marker *marker = marker_create(MARKER_KERNEL, g_strconcat("kernel:", text, NULL),
                                          g_strdup_printf("the kernels that match '%s'", text));
    for (uint32_t i = 0; i < sequence->count; i++) {
        uint32_t name = item_name(sequence, i);
        if (verdicts[name] == UNTESTED)
            verdicts[name] = g_regex_match(pattern, trace_text(sequence->trace, name), 0, NULL)
                                 ? MATCHES
                                 : DIFFERS;
        if (verdicts[name] == MATCHES)
            g_array_append_val(marker->places, i);
    }
    return marker;
}

struct marker *find_work_marker(const struct sequence *sequence, const char *text, GError **error)
{
    int64_t stride = 1, id = NO_VALUE;
    const char *slash = strrchr(text, '/');
    bool has_stride = slash && parse_integer(slash + 1, 1, INT32_MAX, &stride, NULL);
    g_autofree char *what = has_stride ? g_strndup(text, slash - text) : g_strdup(text);
    if (g_str_has_prefix(what, "graph:") &&
        !parse_integer(what + strlen("graph:"), 0, INT64_MAX, &id, error))
        return NULL;
    owned(marker) marker = g_str_has_prefix(what, "kernel:")
                               ? matching_marker(sequence, what + strlen("kernel:"), error)
                               : graph_marker(sequence, id);
    return marker && has_stride ? thin_marker(marker, stride) : g_steal_pointer(&marker);
}
