#include "engine/absences.h"

#include "engine/plan.h"

#include <inttypes.h>
#include <string.h>

enum { MAX_NOTES = 4, MAX_LISTED = 10 };

static const char *const plurals[TRACK_NUMBERS] = {"processes", "threads", "GPUs", "contexts",
                                                   "streams"};

/** One number of a list, or one --track. */
struct wish {
    struct track_pattern pattern; /* without a kind for a number of a list */
    bool is_met;
    struct keys others; /* the tracks of the pattern's kind, by the numbers that it states */
};

struct absences {
    GArray *wishes;
};

static void add_wish(struct absences *absences, struct track_pattern pattern)
{
    struct wish wish = {pattern, true, {TRACK_NUMBERS}};
    for (size_t which = 0; which < TRACK_NUMBERS; which++)
        wish.is_met &= pattern.number[which] == NO_VALUE;
    g_array_append_val(absences->wishes, wish);
}

struct absences *absences_create(const struct selector *selector)
{
    struct absences *absences = g_new(struct absences, 1);
    absences->wishes = g_array_new(FALSE, FALSE, sizeof(struct wish));
    for (size_t which = 0; which < TRACK_NUMBERS; which++) {
        struct track_pattern pattern = ANY_TRACK;
        for (size_t i = 0; i < selector->numbers[which]->len; i++) {
            pattern.number[which] = g_array_index(selector->numbers[which], int64_t, i);
            add_wish(absences, pattern);
        }
    }
    for (size_t i = 0; i < selector->tracks->len; i++)
        add_wish(absences, g_array_index(selector->tracks, struct track_pattern, i));
    return absences;
}

void absences_destroy(struct absences *absences)
{
    if (!absences)
        return;
    for (size_t i = 0; i < absences->wishes->len; i++)
        keys_deinit(&g_array_index(absences->wishes, struct wish, i).others);
    g_array_unref(absences->wishes);
    g_free(absences);
}

static void see_track(struct wish *wish, const struct track *track)
{
    int64_t numbers[TRACK_NUMBERS] = {track->pid, track->tid, track->gpu, track->context,
                                      track->stream};
    for (size_t which = 0; which < TRACK_NUMBERS; which++) {
        if (wish->pattern.number[which] == NO_VALUE)
            numbers[which] = NO_VALUE;
        else if (numbers[which] == NO_VALUE)
            return;
    }
    wish->is_met = memcmp(numbers, wish->pattern.number, sizeof numbers) == 0;
    keys_add(&wish->others, numbers);
}

static void see_loaded_tracks(struct wish *wish, const struct trace *trace)
{
    const char *name = wish->pattern.kind;
    if (!pattern_has_rank(&wish->pattern, trace->rank))
        return;
    for (size_t kind = 0; kind < trace->kinds->len; kind++) {
        const struct spans *spans = trace_kind(trace, kind);
        bool is_named = !name || strcmp(name, spans->about.name) == 0 ||
                        (kind < GPU_KINDS && strcmp(name, "gpu") == 0);
        if (!is_named || spans->depth < DEPTH_TRACKS)
            continue;
        for (size_t i = 0; i < spans->tracks->len && !wish->is_met; i++)
            see_track(wish, trace_track(trace, g_array_index(spans->tracks, uint32_t, i)));
    }
}

static bool meets_all(struct absences *absences, const struct trace *trace)
{
    bool are_met = true;
    for (size_t i = 0; i < absences->wishes->len; i++) {
        struct wish *wish = &g_array_index(absences->wishes, struct wish, i);
        see_loaded_tracks(wish, trace);
        are_met &= wish->is_met;
    }
    return are_met;
}

bool absences_see(struct absences *absences, struct trace *trace, GError **error)
{
    if (meets_all(absences, trace))
        return true;
    if (!plan_load_whole(trace, &(struct needs){.tracked = ALL_KIND_BITS}, error))
        return false;
    meets_all(absences, trace);
    return true;
}

/** As the flag takes them: "7" in a list, and "kernel:gpu=0:stream=7" for a kind. */
static void append_numbers(GString *out, const char *kind, const int64_t *numbers)
{
    g_string_append(out, kind ?: "");
    for (size_t which = 0; which < TRACK_NUMBERS; which++) {
        if (numbers[which] != NO_VALUE && kind)
            g_string_append_printf(out, ":%s=", track_number_names[which]);
        if (numbers[which] != NO_VALUE)
            g_string_append_printf(out, "%" PRId64, numbers[which]);
    }
}

static int compare_numbers(const void *left, const void *right)
{
    const int64_t *first = *(const int64_t *const *)left, *second = *(const int64_t *const *)right;
    size_t which = 0;
    while (which + 1 < TRACK_NUMBERS && first[which] == second[which])
        which++;
    return compare_integers(first[which], second[which]);
}

static void note_wish(const struct wish *wish, struct result *result)
{
    const char *kind = wish->pattern.kind;
    size_t which = 0;
    while (wish->pattern.number[which] == NO_VALUE)
        which++;
    g_autoptr(GString) out = g_string_new(NULL);
    g_string_printf(out, "--%s ", kind ? "track" : track_number_names[which]);
    append_numbers(out, kind, wish->pattern.number);
    g_string_append(out, " matches no span");
    g_autoptr(GPtrArray) others = g_ptr_array_new();
    for (uint32_t i = 0; i < wish->others.count; i++)
        g_ptr_array_add(others, (void *)keys_key(&wish->others, i));
    g_ptr_array_sort(others, compare_numbers);
    if (others->len)
        g_string_append_printf(out, "; the %s with spans are ", kind ? "tracks" : plurals[which]);
    else
        g_string_append(out, ", and no other number would");
    for (size_t i = 0; i < MIN(others->len, MAX_LISTED); i++) {
        g_string_append(out, i ? ", " : "");
        append_numbers(out, kind, others->pdata[i]);
    }
    if (others->len > MAX_LISTED)
        g_string_append_printf(out, " and %u more", others->len - MAX_LISTED);
    result_note(result, "%s", out->str);
}

void note_absences(const struct absences *absences, struct result *result)
{
    size_t absent = 0;
    for (size_t i = 0; i < absences->wishes->len; i++) {
        const struct wish *wish = &g_array_index(absences->wishes, struct wish, i);
        if (!wish->is_met && absent++ < MAX_NOTES)
            note_wish(wish, result);
    }
    if (absent > MAX_NOTES)
        result_note(result, "no span matches %zu more of the selected numbers", absent - MAX_NOTES);
}
