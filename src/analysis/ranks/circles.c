/* Which series belong to one communicator. Others may end together too, but not every time. */
#include "analysis/ranks/matching.h"

enum { SAMPLES = 48, PROBES = 6, NEIGHBOURS = 12 };

uint32_t sampled_part(const struct series *series, size_t index, size_t samples)
{
    /* Each stretch gives one at an irregular place, so that a loop cannot fool the sample. */
    size_t first = index * series->count / samples, end = (index + 1) * series->count / samples;
    return series->parts[first + hash_mix(index, 1) % (end - first)];
}

uint32_t twin_of(const struct roster *roster, uint32_t part, const struct series *series)
{
    const struct clock *clock = clock_of_part(roster, series->parts[0]);
    int64_t end = time_plus(part_on_axis(roster, part).end, -clock->offset);
    return series->parts[nearest_end(series, time_plus(end, -drift_at(clock, end)))];
}

bool is_in_step(const struct roster *roster, uint32_t a, uint32_t b, bool is_lenient)
{
    struct interval first = part_on_axis(roster, a), second = part_on_axis(roster, b);
    int64_t slack = clock_of_part(roster, a) == clock_of_part(roster, b) ? 0 : CLOCK_ERROR_NS,
            shorter = MIN(interval_length(first), interval_length(second));
    return MAX(first.start, second.start) <= MIN(first.end, second.end) + slack &&
           time_between(first.end, second.end) <=
               (is_lenient ? MAX(LATEST_END_NS, shorter)
                           : end_tolerance(roster, series_of(roster, a), shorter));
}

/** Whether, while both were captured, most parts of the shorter series have a twin in the other. */
static bool keep_step(const struct roster *roster, const struct series *a, const struct series *b,
                      bool is_lenient)
{
    if (a->count < b->count)
        return keep_step(roster, b, a, is_lenient);
    const struct clock *of_a = clock_of_part(roster, a->parts[0]),
                       *of_b = clock_of_part(roster, b->parts[0]);
    if (a->member == b->member || a->name != b->name || of_a->axis != of_b->axis)
        return false;
    /* Whatever the rarer one is, it overlaps something of a much denser one. */
    if (is_lenient && a->count / 2 >= b->count)
        return false;
    struct interval captured = {part_on_axis(roster, a->parts[0]).start,
                                part_on_axis(roster, a->parts[a->count - 1]).end};
    size_t samples = MIN(b->count, SAMPLES), hits = 0, misses = 0, per_miss = is_lenient ? 9 : 3;
    for (size_t i = 0; i < samples && misses * per_miss <= samples; i++) {
        uint32_t part = sampled_part(b, i, samples);
        if (is_in_step(roster, part, twin_of(roster, part, a), is_lenient))
            hits++;
        else
            misses += interval_touches(part_on_axis(roster, part), captured);
    }
    return hits && hits * 4 >= samples && hits >= misses * per_miss;
}

struct neighbourhood {
    const struct roster *roster;
    uint32_t *order, *places; /* the parts by name and end, and the reverse */
    uint32_t *circles;
    uint32_t *next; /* by series: a ring through its circle */
    bool *has_partner;
    struct keys compared; /* pairs of circles */
};

static void neighbourhood_deinit(struct neighbourhood *near)
{
    g_free(near->order);
    g_free(near->places);
    g_free(near->next);
    g_free(near->has_partner);
    keys_deinit(&near->compared);
}

static struct neighbourhood neighbourhood_init(const struct roster *roster, uint32_t *circles)
{
    size_t count = roster->parts->len;
    g_autofree int64_t *keys = g_new(int64_t, count);
    for (uint32_t part = 0; part < count; part++)
        keys[part] = part_on_axis(roster, part).end;
    struct neighbourhood near = {
        roster,  sorted_rows(count, keys, NULL),    g_new(uint32_t, count),
        circles, sets_create(roster->series.count), g_new0(bool, roster->series.count),
        {2}};
    for (uint32_t part = 0; part < count; part++)
        keys[part] = name_key(roster, part);
    sort_rows(near.order, count, keys, NULL);
    for (uint32_t i = 0; i < count; i++)
        near.places[near.order[i]] = i;
    return near;
}

static void append_circle(const struct neighbourhood *near, uint32_t first, GArray *series)
{
    uint32_t own = first;
    do
        g_array_append_val(series, own);
    while ((own = near->next[own]) != first);
}

/** Two circles that always overlap are one only if they wait for each other. */
static bool are_tied(struct neighbourhood *near, uint32_t a, uint32_t b)
{
    uint32_t known = near->compared.count;
    if (keys_add(&near->compared, KEY(set_of(near->circles, a), set_of(near->circles, b))) != known)
        return false;
    g_autoptr(GArray) series = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    append_circle(near, a, series);
    size_t first_count = series->len;
    append_circle(near, b, series);
    return form_one_group(near->roster, (uint32_t *)series->data, first_count, series->len);
}

/** Tries the series whose parts end closest to a few of its own. */
static void find_partners(struct neighbourhood *near, uint32_t number, bool is_lenient)
{
    const struct roster *roster = near->roster;
    const struct series *series = roster_series(roster, number);
    local(keys) tried = {1};
    for (size_t probe = 0; probe < PROBES; probe++) {
        size_t place = near->places[series->parts[(2 * probe + 1) * series->count / PROBES / 2]];
        for (size_t i = place - MIN(place, NEIGHBOURS);
             i <= place + NEIGHBOURS && i < roster->parts->len; i++) {
            uint32_t other = roster_part(roster, near->order[i])->series, known = tried.count;
            if (set_of(near->circles, number) == set_of(near->circles, other) ||
                keys_add(&tried, KEY(other)) != known ||
                !keep_step(roster, series, roster_series(roster, other), is_lenient))
                continue;
            if (is_lenient && near->has_partner[number] && !are_tied(near, number, other))
                continue;
            sets_join(near->circles, number, other);
            join_rings(near->next, number, other);
            if (!is_lenient)
                near->has_partner[number] = near->has_partner[other] = true;
        }
    }
}

uint32_t *find_circles(const struct roster *roster)
{
    uint32_t *circles = sets_create(roster->series.count);
    local(neighbourhood) near = neighbourhood_init(roster, circles);
    /* Partners may also end further apart, as long as they always overlap. */
    for (int is_lenient = 0; is_lenient < 2; is_lenient++)
        for (uint32_t i = 0; i < roster->series.count; i++)
            if (!is_message(roster_series(roster, i)->role))
                find_partners(&near, i, is_lenient);
    split_lockstep(roster, circles);
    return circles;
}
