#include "analysis/choice.h"

#include "base/numbers.h"
#include "base/suggest.h"
#include "base/units.h"

#include <stddef.h>
#include <string.h>

const char *const track_number_names[TRACK_NUMBERS] = {"pid", "tid", "gpu", "context", "stream"};

static bool parse_bound(char *text, struct time_bound *bound, GError **error)
{
    g_strstrip(text);
    *bound = (struct time_bound){NO_VALUE, *text == '+'};
    return !*text || parse_time(text + bound->is_relative, &bound->ns, error);
}

static bool set_time(struct choice *choice, int unused G_GNUC_UNUSED, const char *value,
                     GError **error)
{
    g_auto(GStrv) sides = g_strsplit(value, "/", -1);
    struct time_range range;
    if (g_strv_length(sides) != 2 && strchr(value, ',') && g_strv_length(sides) > 2)
        return fail(error, ERROR_USAGE, "'%s' has a comma; repeat the flag for several windows",
                    value);
    if (g_strv_length(sides) != 2)
        return fail(error, ERROR_USAGE,
                    "'%s' is not START/END; write 1.5s/2s, or 1.5s/ to go on to the end", value);
    if (!parse_bound(sides[0], &range.start, error) || !parse_bound(sides[1], &range.end, error))
        return false;
    if (range.end.ns != NO_VALUE && range.start.is_relative == range.end.is_relative &&
        range.end.ns < range.start.ns)
        return fail(error, ERROR_USAGE, "'%s' ends before it starts", value);
    g_array_append_val(choice->times, range);
    return true;
}

static bool add_range(struct choice *choice, int is_launch, const char *value, GError **error)
{
    if (!*value)
        return fail(error, ERROR_USAGE, "the range's name is empty");
    g_ptr_array_add(is_launch ? choice->launched_in : choice->nvtx, g_strdup(value));
    return true;
}

static bool set_edges(struct choice *choice, int unused G_GNUC_UNUSED, const char *value,
                      GError **error)
{
    static const char *const names[] = {"clip", "overlap", "inside"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        if (g_ascii_strcasecmp(value, names[i]) == 0) {
            choice->edges = i;
            return choice->has_edges = true;
        }
    }
    return fail(error, ERROR_USAGE, "'%s' is not one of clip, overlap and inside", value);
}

static bool set_nsys_filter(struct choice *choice, int is_range, const char *value, GError **error)
{
    choice->edges = choice->has_edges ? choice->edges : EDGES_OVERLAP;
    choice->projects_nvtx |= is_range;
    return is_range ? add_range(choice, false, value, error) : set_time(choice, 0, value, error);
}

enum { LIST_OF_KINDS = -1 };

static bool add_list(struct choice *choice, int which, const char *value, GError **error)
{
    g_auto(GStrv) items = g_strsplit(value, ",", -1);
    size_t added = 0;
    for (char **item = items; *item; item++) {
        int64_t number;
        if (!*g_strstrip(*item))
            continue;
        added++;
        if (which == LIST_OF_KINDS)
            g_ptr_array_add(choice->kinds, g_ascii_strdown(*item, -1));
        else if (parse_integer(*item, 0, INT64_MAX, &number, error))
            g_array_append_val(choice->numbers[which], number);
        else
            return false;
    }
    return added || fail(error, ERROR_USAGE, "the list is empty");
}

static bool add_track(struct choice *choice, int unused G_GNUC_UNUSED, const char *value,
                      GError **error)
{
    g_auto(GStrv) parts = g_strsplit(value, ":", -1);
    if (!parts[0])
        return fail(error, ERROR_USAGE, "the track's kind is missing");
    struct track_pattern pattern = {NULL, {NO_VALUE, NO_VALUE, NO_VALUE, NO_VALUE, NO_VALUE}};
    for (char **part = parts + 1; *part; part++) {
        size_t length = strcspn(*part, "="), which = 0;
        while (which < TRACK_NUMBERS && (strlen(track_number_names[which]) != length ||
                                         strncmp(*part, track_number_names[which], length) != 0))
            which++;
        if (which == TRACK_NUMBERS || !(*part)[length])
            return fail(error, ERROR_USAGE,
                        "'%s' is not pid=N, tid=N, gpu=N, context=N or stream=N", *part);
        if (!parse_integer(*part + length + 1, 0, INT64_MAX, &pattern.number[which], error))
            return false;
    }
    pattern.kind = g_ascii_strdown(parts[0], -1);
    g_array_append_val(choice->tracks, pattern);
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

static bool set_name(struct choice *choice, int unused G_GNUC_UNUSED, const char *value,
                     GError **error)
{
    g_clear_pointer(&choice->name, g_regex_unref);
    return (choice->name = compile_pattern(value, error)) != NULL;
}

static bool turn_on(struct choice *choice, int offset, const char *value G_GNUC_UNUSED,
                    GError **error G_GNUC_UNUSED)
{
    return *(bool *)((char *)choice + offset) = true;
}

const struct choice_flag choice_flags[] = {
    {"time", "START/END", "The window, as 1.5s/2s; + counts from the capture's start; may repeat",
     set_time},
    {"nvtx", "NAME[@DOMAIN][/INDEX]",
     "The window is this range's instances, or one of them, from 0", add_range, false},
    {"launched-in", "NAME[@DOMAIN][/INDEX]",
     "Only GPU work launched in this range, whenever it ran", add_range, true},
    {"any-thread", NULL, "With --launched-in: launches from any thread of the range's process",
     turn_on, offsetof(struct choice, any_thread)},
    {"edges", "clip|overlap|inside",
     "Cut spans at the window's edges (default), keep them whole, or drop them", set_edges},
    {"kind", "LIST", "Only these kinds: gpu, kernel, memcpy, api, nvtx, osrt, cpu, ...", add_list,
     LIST_OF_KINDS},
    {"gpu", "LIST", "Only these cards", add_list, BY_GPU},
    {"stream", "LIST", "Only these streams", add_list, BY_STREAM},
    {"pid", "LIST", "Only these processes", add_list, BY_PID},
    {"tid", "LIST", "Only these threads", add_list, BY_TID},
    {"track", "KIND[:KEY=N...]",
     "Only these tracks, as gpu:gpu=0:stream=7 or api:tid=12; may repeat", add_track},
    {"name", "REGEX", "Only spans whose name matches", set_name},
    {"exclude-overhead", NULL, "Drop calls that overlap the profiler's own overhead", turn_on,
     offsetof(struct choice, exclude_overhead)},
    {"fold-names", NULL, "Drop running numbers from NVTX names, as in 'step 12' or ', op_id = 7'",
     turn_on, offsetof(struct choice, fold_names)},
    {"filter-time", "START/END", "As in nsys: --time with --edges overlap", set_nsys_filter, false,
     true},
    {"filter-nvtx", "NAME[@DOMAIN][/INDEX]",
     "As in nsys: the range's first instance, and the GPU work that it launched", set_nsys_filter,
     true, true},
    {0},
};

bool choice_set(struct choice *choice, const char *name, const char *value, GError **error)
{
    local(suggestion) near = {name};
    for (const struct choice_flag *flag = choice_flags; flag->name; flag++) {
        suggestion_offer(&near, flag->name);
        if (strcmp(flag->name, name) != 0)
            continue;
        if (!flag->set(choice, flag->detail, value ? value : "", error)) {
            g_prefix_error(error, "--%s: ", name);
            return false;
        }
        g_ptr_array_add(choice->words, g_strconcat("--", name, NULL));
        if (flag->value)
            g_ptr_array_add(choice->words, g_strdup(value ? value : ""));
        return true;
    }
    return fail(error, ERROR_USAGE, "there is no selection flag '%s'; %s", name,
                suggestion_phrase(&near, "see `nspan summary --help`"));
}

struct choice *choice_from_words(const char *const *words, GError **error)
{
    owned(choice) choice = choice_create();
    for (size_t used; *words; words += used) {
        size_t before = choice->words->len;
        if (!choice_set(choice, *words + strspn(*words, "-"), words[1], error))
            return NULL;
        used = words[1] ? choice->words->len - before : 1;
    }
    return g_steal_pointer(&choice);
}

static void clear_pattern(void *pattern)
{
    g_free(((struct track_pattern *)pattern)->kind);
}

struct choice *choice_create(void)
{
    struct choice *choice = g_new0(struct choice, 1);
    choice->times = g_array_new(FALSE, FALSE, sizeof(struct time_range));
    choice->nvtx = g_ptr_array_new_with_free_func(g_free);
    choice->launched_in = g_ptr_array_new_with_free_func(g_free);
    choice->kinds = g_ptr_array_new_with_free_func(g_free);
    choice->words = g_ptr_array_new_with_free_func(g_free);
    for (size_t i = 0; i < TRACK_NUMBERS; i++)
        choice->numbers[i] = g_array_new(FALSE, FALSE, sizeof(int64_t));
    choice->tracks = g_array_new(FALSE, FALSE, sizeof(struct track_pattern));
    g_array_set_clear_func(choice->tracks, clear_pattern);
    return choice;
}

void choice_destroy(struct choice *choice)
{
    if (!choice)
        return;
    g_array_unref(choice->times);
    g_ptr_array_unref(choice->nvtx);
    g_ptr_array_unref(choice->launched_in);
    g_ptr_array_unref(choice->kinds);
    g_ptr_array_unref(choice->words);
    for (size_t i = 0; i < TRACK_NUMBERS; i++)
        g_array_unref(choice->numbers[i]);
    g_array_unref(choice->tracks);
    g_clear_pointer(&choice->name, g_regex_unref);
    g_free(choice);
}

bool choice_filters_spans(const struct choice *choice)
{
    bool has_numbers = false;
    for (size_t i = 0; i < TRACK_NUMBERS; i++)
        has_numbers |= choice->numbers[i]->len > 0;
    return has_numbers || choice->projects_nvtx || choice->launched_in->len || choice->kinds->len ||
           choice->tracks->len || choice->name || choice->exclude_overhead;
}
