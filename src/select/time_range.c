#include "select/time_range.h"

#include "base/numbers.h"
#include "base/units.h"

#include <stdlib.h>
#include <string.h>

/** One side of the slash. */
struct typed_bound {
    const char *text;
    const char *last_unit; /* the end of `text`; may be "" */
    bool is_bare;          /* a number and nothing else */
    struct time_bound bound;
};

static bool parse_side(char *text, bool as_in_nsys, struct typed_bound *side, GError **error)
{
    g_strstrip(text);
    const char *unit = strchr(text, '\0');
    while (unit > text && !strchr("0123456789. ", unit[-1]))
        unit--;
    *side = (struct typed_bound){text, unit, *text && !text[strspn(text, "0123456789.eE+-")],
                                 .bound = {NO_VALUE, *text == '+'}};
    bool implies_ns = as_in_nsys && !side->is_bare && !*unit && !strpbrk(text, " ,");
    g_autofree char *whole = g_strconcat(text + side->bound.is_relative, "ns", NULL);
    return !*text || (implies_ns && parse_time(whole, &side->bound.ns, NULL)) ||
           parse_time(text + side->bound.is_relative, &side->bound.ns, error);
}

/** The range with `unit` after its bare side; NULL if that ends before it starts. */
static char *respell(const struct typed_bound *start, const struct typed_bound *end,
                     const char *unit)
{
    char *text = g_strconcat(start->text, start->is_bare ? unit : "", "/", end->text,
                             end->is_bare ? unit : "", NULL);
    if (!*unit || !time_range_parse(text, true, &(struct time_range){0}, NULL))
        g_clear_pointer(&text, g_free);
    return text;
}

/**
 * Whether a bare side may have been meant in another unit, as the 100 of 100/150ms or the 900 of
 * 900/1s. In 75235/1.5s it cannot share the unit, and has too many digits to stand for a smaller
 * one.
 */
static bool is_ambiguous(const struct typed_bound *start, const struct typed_bound *end)
{
    const struct typed_bound *bare = start->is_bare ? start : end,
                             *other = start->is_bare ? end : start;
    if (!bare->is_bare || other->is_bare || !*other->text ||
        is_plainly_nanoseconds(bare->bound.ns) || g_ascii_strcasecmp(other->last_unit, "ns") == 0)
        return false;
    g_autofree char *shared = respell(start, end, other->last_unit);
    return shared || llabs(bare->bound.ns) < 1000;
}

static bool refuse_ambiguous(const char *text, const struct typed_bound *start,
                             const struct typed_bound *end, GError **error)
{
    const char *units[] = {(start->is_bare ? end : start)->last_unit, "s", "ms", "us"};
    g_autofree char *literal = respell(start, end, "ns"), *likely = NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(units) && !likely; i++)
        likely = respell(start, end, units[i]);
    return fail(error, ERROR_USAGE, "'%s' is ambiguous, as %s has no unit; write %s%s%s", text,
                (start->is_bare ? start : end)->text, likely ?: literal ?: "one on each side",
                likely && literal ? " or " : "", likely && literal ? literal : "");
}

static bool check_order(const char *text, const struct time_range *range, GError **error)
{
    if (range->end.ns == NO_VALUE || range->start.is_relative != range->end.is_relative ||
        range->end.ns >= range->start.ns)
        return true;
    if (!range->start.is_relative || range->end.ns <= 0)
        return fail(error, ERROR_USAGE, "'%s' ends before it starts", text);
    return fail(error, ERROR_USAGE,
                "'%s' ends before it starts, as both sides count from the capture's start; for "
                "that length write +%s/+%s",
                text, unit_time(range->start.ns).text,
                unit_time(add_saturating(range->start.ns, range->end.ns)).text);
}

bool time_range_parse(const char *text, bool as_in_nsys, struct time_range *range, GError **error)
{
    g_auto(GStrv) sides = g_strsplit(text, "/", -1);
    if (g_strv_length(sides) > 2 && strchr(text, ','))
        return fail(error, ERROR_USAGE, "'%s' has a comma; repeat the flag for several windows",
                    text);
    if (g_strv_length(sides) != 2)
        return fail(error, ERROR_USAGE,
                    "'%s' is not START/END; write 1.5s/2s, or 1.5s/ to go on to the end", text);
    struct typed_bound start, end;
    if (!parse_side(sides[0], as_in_nsys, &start, error) ||
        !parse_side(sides[1], as_in_nsys, &end, error))
        return false;
    if (is_ambiguous(&start, &end))
        return refuse_ambiguous(text, &start, &end, error);
    *range = (struct time_range){start.bound, end.bound,
                                 (start.is_bare || !*start.text) && (end.is_bare || !*end.text),
                                 g_ascii_strcasecmp(start.last_unit, "m") == 0};
    return check_order(text, range, error);
}

static int64_t resolve_bound(struct time_bound bound, int64_t capture_start, int64_t if_absent)
{
    if (bound.ns == NO_VALUE)
        return if_absent;
    return bound.is_relative ? CLAMP(capture_start + bound.ns, -MAX_TIME, MAX_TIME) : bound.ns;
}

struct interval time_range_resolve(const struct time_range *range, int64_t capture_start,
                                   struct interval limits)
{
    return (struct interval){resolve_bound(range->start, capture_start, limits.start),
                             resolve_bound(range->end, capture_start, limits.end)};
}

char *time_range_explain_end(const struct time_range *range, int64_t capture_start)
{
    if (!range->end.is_relative || range->end.ns <= 0 || range->start.is_relative ||
        range->start.ns == NO_VALUE || !range->start.ns || range->start.ns == capture_start)
        return NULL;
    return g_strdup_printf(
        "+%s is no length but counts from the capture's start, and so is %s; for that length write "
        "%s",
        unit_time(range->end.ns).text, unit_time(resolve_bound(range->end, capture_start, 0)).text,
        typed_window(range->start.ns, add_saturating(range->start.ns, range->end.ns)).text);
}

char *time_range_explain_empty(const struct time_range *range, struct interval capture)
{
    struct interval given =
        time_range_resolve(range, capture.start, (struct interval){-MAX_TIME, MAX_TIME});
    struct label start = unit_time(given.start), end = unit_time(given.end),
                 extent = typed_window(capture.start, capture.end);
    const char *units = range->is_bare ? "; a bare number is in ns, so give units (1.5s/2s)" : "";
    if (given.start >= given.end && (given.start < capture.end || !range->end.is_relative))
        return time_range_explain_end(range, capture.start)
                   ?: g_strdup_printf("it starts at %s and ends at %s%s", start.text, end.text,
                                      units);
    if (given.start >= capture.end)
        return g_strdup_printf("it starts at %s%s, but the capture runs %s", start.text,
                               range->has_minutes ? " (m is minutes)" : "", extent.text);
    return g_strdup_printf(
        "it ends at %s, but the capture runs %s%s%s", end.text, extent.text, units,
        range->end.is_relative ? "" : "; a leading + counts from the capture's start (+0/+100ms)");
}
