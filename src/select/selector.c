#include "select/selector.h"

#include "base/numbers.h"
#include "base/suggest.h"
#include "base/units.h"

#include <stddef.h>
#include <string.h>

const char *const track_number_names[TRACK_NUMBERS] = {"pid", "tid", "gpu", "context", "stream"};

static bool add_time(struct selector *selector, int as_in_nsys, const char *value, GError **error)
{
    struct time_range range;
    if (!time_range_parse(value, as_in_nsys, &range, error))
        return false;
    g_array_append_val(selector->times, range);
    return true;
}

static bool add_range(struct selector *selector, int is_launch, const char *value, GError **error)
{
    if (!*value)
        return fail(error, ERROR_USAGE, "the range's name is empty");
    g_ptr_array_add(is_launch ? selector->launched_in : selector->nvtx, g_strdup(value));
    return true;
}

static bool set_edges(struct selector *selector, int unused G_GNUC_UNUSED, const char *value,
                      GError **error)
{
    static const char *const names[] = {"clip", "overlap", "inside"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        if (g_ascii_strcasecmp(value, names[i]) == 0) {
            selector->edges = i;
            return selector->has_edges = true;
        }
    }
    return fail(error, ERROR_USAGE, "'%s' is not one of clip, overlap and inside", value);
}

static bool set_nsys_range(struct selector *selector, int unused G_GNUC_UNUSED, const char *value,
                           GError **error)
{
    selector->edges = selector->has_edges ? selector->edges : EDGES_OVERLAP;
    selector->projects_nvtx = true;
    return add_range(selector, false, value, error);
}

/** `[:]START/END[:]`, where a colon lets spans cross that edge. */
static bool add_nsys_time(struct selector *selector, enum edges usual, const char *value,
                          GError **error)
{
    bool crosses_start = *value == ':', crosses_end = g_str_has_suffix(value + crosses_start, ":");
    g_autofree char *text =
        g_strndup(value + crosses_start, strlen(value) - crosses_start - crosses_end);
    if (!add_time(selector, true, text, error))
        return false;
    const struct time_range *range =
        &g_array_index(selector->times, struct time_range, selector->times->len - 1);
    bool has_strict_edge = (!crosses_start && range->start.ns != NO_VALUE) ||
                           (!crosses_end && range->end.ns != NO_VALUE),
         has_loose_edge = (crosses_start && range->start.ns != NO_VALUE) ||
                          (crosses_end && range->end.ns != NO_VALUE);
    enum edges edges = has_loose_edge ? EDGES_OVERLAP : usual;
    if ((has_loose_edge && has_strict_edge) ||
        (selector->has_nsys_edges && !selector->has_edges && edges != selector->edges))
        return fail(error, ERROR_USAGE,
                    "'%s' lets spans cross some edges but not others, and nspan treats all alike; "
                    "put a colon at every edge or at none",
                    value);
    selector->has_nsys_edges = true;
    selector->edges = selector->has_edges ? selector->edges : edges;
    return true;
}

static bool add_nsys_times(struct selector *selector, int usual_edges, const char *value,
                           GError **error)
{
    g_auto(GStrv) items = g_strsplit(value, ",", -1);
    /* A comma that does not part whole ranges is a decimal mark or a separator, and is refused. */
    bool is_list = *items;
    for (char **item = items; *item; item++)
        is_list &= strchr(*item, '/') != NULL;
    for (char **item = items; is_list && *item; item++)
        if (!add_nsys_time(selector, usual_edges, *item, error))
            return false;
    return is_list || add_nsys_time(selector, usual_edges, value, error);
}

enum { LIST_OF_KINDS = -1, LIST_OF_RANKS = -2 };

static bool add_list(struct selector *selector, int which, const char *value, GError **error)
{
    g_auto(GStrv) items = g_strsplit(value, ",", -1);
    size_t added = 0;
    for (char **item = items; *item; item++) {
        int64_t number;
        if (!*g_strstrip(*item))
            continue;
        added++;
        if (which == LIST_OF_KINDS)
            g_ptr_array_add(selector->kinds, g_ascii_strdown(*item, -1));
        else if (parse_integer(*item, 0, INT64_MAX, &number, error))
            g_array_append_val(which == LIST_OF_RANKS ? selector->ranks : selector->numbers[which],
                               number);
        else
            return false;
    }
    return added || fail(error, ERROR_USAGE, "the list is empty");
}

static bool add_track(struct selector *selector, int unused G_GNUC_UNUSED, const char *value,
                      GError **error)
{
    g_auto(GStrv) parts = g_strsplit(value, ":", -1);
    if (!parts[0])
        return fail(error, ERROR_USAGE, "the track's kind is missing");
    struct track_pattern pattern = ANY_TRACK;
    for (char **part = parts + 1; *part; part++) {
        g_auto(GStrv) pair = g_strsplit(*part, "=", 2);
        int64_t *number = g_strcmp0(pair[0], "rank") == 0 ? &pattern.rank : NULL;
        for (size_t which = 0; which < TRACK_NUMBERS; which++)
            if (g_strcmp0(pair[0], track_number_names[which]) == 0)
                number = &pattern.number[which];
        if (!number || !pair[1])
            return fail(error, ERROR_USAGE,
                        "'%s' is not pid=N, tid=N, gpu=N, context=N, stream=N or rank=N", *part);
        if (!parse_integer(pair[1], 0, INT64_MAX, number, error))
            return false;
    }
    pattern.kind = g_ascii_strdown(parts[0], -1);
    g_array_append_val(selector->tracks, pattern);
    return true;
}

GRegex *compile_pattern(const char *text, GError **error)
{
    g_autoptr(GError) cause = NULL;
    g_autofree char *pattern = g_utf8_make_valid(text, -1);
    GRegex *regex = g_regex_new(pattern, 0, 0, &cause);
    if (!regex)
        error_set(error, ERROR_USAGE, "%s; put \\ before any of ()[]*+?.| that is meant literally",
                  cause->message);
    return regex;
}

static bool set_name(struct selector *selector, int unused G_GNUC_UNUSED, const char *value,
                     GError **error)
{
    g_clear_pointer(&selector->name, g_regex_unref);
    return (selector->name = compile_pattern(value, error)) != NULL;
}

static bool add_range_pattern(struct selector *selector, int unused G_GNUC_UNUSED,
                              const char *value, GError **error)
{
    if (!*value)
        return fail(error, ERROR_USAGE, "the expression is empty; write . for every range");
    GRegex *pattern = compile_pattern(value, error);
    if (pattern)
        g_ptr_array_add(selector->nvtx_patterns, pattern);
    return pattern;
}

static bool set_iterations(struct selector *selector, int unused G_GNUC_UNUSED, const char *value,
                           GError **error)
{
    g_auto(GStrv) ends = g_strsplit(value, "/", 2);
    if (selector->has_iterations)
        return fail(error, ERROR_USAGE, "give it once; N/M selects several");
    selector->last_iteration = INT64_MAX;
    if (!ends[0] || !parse_integer(ends[0], 0, INT64_MAX, &selector->first_iteration, NULL) ||
        ((!ends[1] || *g_strstrip(ends[1])) &&
         !parse_integer(ends[1] ?: ends[0], 0, INT64_MAX, &selector->last_iteration, NULL)))
        return fail(error, ERROR_USAGE, "'%s' is not N, N/M or N/, with numbers from 0", value);
    return selector->has_iterations = selector->first_iteration <= selector->last_iteration ||
                                      fail(error, ERROR_USAGE, "'%s' ends before it starts", value);
}

static bool set_marker(struct selector *selector, int unused G_GNUC_UNUSED, const char *value,
                       GError **error)
{
    g_autofree char *text = g_strchug(g_strdup(value));
    for (char *letter = text; *letter && *letter != ':'; letter++)
        *letter = g_ascii_tolower(*letter);
    if (!g_regex_match_simple("^(nvtx:.|kernel:.|graph(:\\d+)?(/\\d+)?\\s*$)", text, G_REGEX_RAW,
                              0))
        return fail(error, ERROR_USAGE, "'%s' is not nvtx:NAME, kernel:REGEX or graph", value);
    g_free(selector->marker);
    return (selector->marker = g_steal_pointer(&text));
}

static bool turn_on(struct selector *selector, int offset, const char *value G_GNUC_UNUSED,
                    GError **error G_GNUC_UNUSED)
{
    return *(bool *)((char *)selector + offset) = true;
}

const struct selector_flag selector_flags[] = {
    {"time", "START/END", "The window, as 1.5s/2s, or +0/+1s from the capture's start; may repeat",
     ASPECT_WINDOW, add_time, false},
    {"nvtx", "NAME[@DOMAIN][/INDEX]",
     "The window is this range's instances, or one of them, from 0", ASPECT_WINDOW, add_range,
     false},
    {"nvtx-match", "REGEX", "The window is all ranges whose name matches; may repeat",
     ASPECT_WINDOW, add_range_pattern},
    {"iteration", "N[/M]", "The window is this iteration of the loop, from 0, or these up to M",
     ASPECT_WINDOW, set_iterations},
    {"on", "MARKER", "What starts an iteration: nvtx:NAME, kernel:REGEX or graph", ASPECT_MARKER,
     set_marker},
    {"launched-in", "NAME[@DOMAIN][/INDEX]",
     "Only GPU work launched in this range, whenever it ran", ASPECT_LAUNCH, add_range, true},
    {"any-thread", NULL, "With --launched-in: launches from any thread of the range's process", 0,
     turn_on, offsetof(struct selector, any_thread)},
    {"edges", "clip|overlap|inside",
     "Cut spans at the window's edges (default), keep them whole, or drop them", ASPECT_EDGES,
     set_edges},
    {"kind", "LIST", "Only these kinds: gpu, kernel, memcpy, api, nvtx, osrt, cpu, ...",
     ASPECT_KIND, add_list, LIST_OF_KINDS},
    {"gpu", "LIST", "Only these GPUs", ASPECT_GPU, add_list, BY_GPU},
    {"stream", "LIST", "Only these streams", ASPECT_STREAM, add_list, BY_STREAM},
    {"pid", "LIST", "Only these processes", ASPECT_PID, add_list, BY_PID},
    {"tid", "LIST", "Only these threads", ASPECT_TID, add_list, BY_TID},
    {"rank", "LIST", "Only these of several captures", 0, add_list, LIST_OF_RANKS},
    {"track", "KIND[:KEY=N...]",
     "Only these tracks, as gpu:gpu=0:stream=7 or api:tid=12; may repeat", ASPECT_TRACK, add_track},
    {"name", "REGEX", "Only spans whose name matches", ASPECT_NAME, set_name},
    {"exclude-overhead", NULL, "Drop calls that overlap the profiler's own overhead",
     ASPECT_OVERHEAD, turn_on, offsetof(struct selector, exclude_overhead)},
    {"fold-names", NULL, "Fold the numbers in NVTX names, as in 'step 12' or 'blocks.7.attn'",
     ASPECT_FOLDING, turn_on, offsetof(struct selector, fold_names)},
    {"filter-time", "START/END", "As in nsys: --time with --edges overlap", ASPECT_WINDOW,
     add_nsys_times, EDGES_OVERLAP, true},
    {"times", "[:]START/END[:]", "As in nsys: --time with --edges inside, or overlap with colons",
     ASPECT_WINDOW, add_nsys_times, EDGES_INSIDE, true},
    {"filter-nvtx", "NAME[@DOMAIN][/INDEX]",
     "As in nsys: the range's first instance, and the GPU work that it launched", ASPECT_WINDOW,
     set_nsys_range, 0, true},
    {0},
};

bool selector_set(struct selector *selector, const char *name, const char *value, GError **error)
{
    local(suggestion) near = {name};
    for (const struct selector_flag *flag = selector_flags; flag->name; flag++) {
        suggestion_offer(&near, flag->name);
        if (strcmp(flag->name, name) != 0)
            continue;
        if (!flag->set(selector, flag->detail, value ? value : "", error)) {
            g_prefix_error(error, "--%s: ", name);
            return false;
        }
        selector->given |= 1U << (flag - selector_flags);
        g_ptr_array_add(selector->words, g_strconcat("--", name, NULL));
        if (flag->value)
            g_ptr_array_add(selector->words, g_strdup(value ? value : ""));
        return true;
    }
    return fail(error, ERROR_USAGE, "there is no selection flag '%s'; %s", name,
                suggestion_phrase(&near, "see `nspan summary --help`"));
}

struct selector *selector_from_words(const char *const *words, GError **error)
{
    owned(selector) selector = selector_create();
    for (size_t used; *words; words += used) {
        size_t before = selector->words->len;
        if (!selector_set(selector, *words + strspn(*words, "-"), words[1], error))
            return NULL;
        used = words[1] ? selector->words->len - before : 1;
    }
    return g_steal_pointer(&selector);
}

static void clear_pattern(void *pattern)
{
    g_free(((struct track_pattern *)pattern)->kind);
}

struct selector *selector_create(void)
{
    struct selector *selector = g_new0(struct selector, 1);
    selector->times = g_array_new(FALSE, FALSE, sizeof(struct time_range));
    selector->nvtx = g_ptr_array_new_with_free_func(g_free);
    selector->nvtx_patterns = g_ptr_array_new_with_free_func((GDestroyNotify)g_regex_unref);
    selector->launched_in = g_ptr_array_new_with_free_func(g_free);
    selector->kinds = g_ptr_array_new_with_free_func(g_free);
    selector->words = g_ptr_array_new_with_free_func(g_free);
    for (size_t i = 0; i < TRACK_NUMBERS; i++)
        selector->numbers[i] = g_array_new(FALSE, FALSE, sizeof(int64_t));
    selector->ranks = g_array_new(FALSE, FALSE, sizeof(int64_t));
    selector->tracks = g_array_new(FALSE, FALSE, sizeof(struct track_pattern));
    g_array_set_clear_func(selector->tracks, clear_pattern);
    return selector;
}

void selector_destroy(struct selector *selector)
{
    if (!selector)
        return;
    g_array_unref(selector->times);
    g_ptr_array_unref(selector->nvtx);
    g_ptr_array_unref(selector->nvtx_patterns);
    g_ptr_array_unref(selector->launched_in);
    g_ptr_array_unref(selector->kinds);
    g_ptr_array_unref(selector->words);
    for (size_t i = 0; i < TRACK_NUMBERS; i++)
        g_array_unref(selector->numbers[i]);
    g_array_unref(selector->ranks);
    g_array_unref(selector->tracks);
    g_clear_pointer(&selector->name, g_regex_unref);
    g_free(selector->marker);
    g_free(selector);
}

static bool has_numbers(const struct selector *selector)
{
    bool has_some = false;
    for (size_t i = 0; i < TRACK_NUMBERS; i++)
        has_some |= selector->numbers[i]->len > 0;
    return has_some;
}

bool selector_limits_spans(const struct selector *selector)
{
    return has_numbers(selector) || selector->projects_nvtx || selector->launched_in->len ||
           selector->kinds->len || selector->tracks->len || selector->name ||
           selector->exclude_overhead;
}

bool selector_names_places(const struct selector *selector)
{
    return has_numbers(selector) || selector->tracks->len || selector->ranks->len;
}

bool selector_has_rank(const struct selector *selector, int64_t rank)
{
    bool by_list = !selector->ranks->len, by_track = !selector->tracks->len;
    for (size_t i = 0; i < selector->ranks->len; i++)
        by_list |= g_array_index(selector->ranks, int64_t, i) == rank;
    for (size_t i = 0; i < selector->tracks->len; i++)
        by_track |=
            pattern_has_rank(&g_array_index(selector->tracks, struct track_pattern, i), rank);
    return by_list && by_track;
}

GArray *selector_named_ranks(const struct selector *selector)
{
    GArray *ranks = g_array_new(FALSE, FALSE, sizeof(int64_t));
    g_array_append_vals(ranks, selector->ranks->data, selector->ranks->len);
    for (size_t i = 0; i < selector->tracks->len; i++)
        if (g_array_index(selector->tracks, struct track_pattern, i).rank != NO_VALUE)
            g_array_append_val(ranks,
                               g_array_index(selector->tracks, struct track_pattern, i).rank);
    return ranks;
}
