/*
 * Whether two series on different clocks are the same operations. If they are, the gaps between
 * their ends agree to microseconds, however much those gaps vary.
 */
#include "analysis/ranks/matching.h"

enum {
    SAMPLE = 32,       /* parts on either side of a pairing that is on trial */
    NOISE_NS = 4000,   /* ends this far apart count half */
    FAST_DRIFT = 5000, /* no clock gains more than one part in so many */
    USUAL_DRIFT = 20000,
    LEAST_EVIDENCE = 3,
};

/** A later guess must be this much better, since a regular loop fits almost anywhere. */
static const double CLEARLY_BETTER = 1.5;

/** What a pairing is worth if nothing contradicts it, but nothing bears it out. */
static const double UNPROVEN = 0.02;

/** A pairing below this may be chance. */
static const double POOR = 0.15;

struct walk {
    const struct roster *roster;
    const struct link *link;
    GArray *times, *offsets; /* if set, they get every pair, and the walk does not give up */
    size_t tried, paired;
    double closeness;
};

static int64_t length_at(const struct roster *roster, const struct series *series, size_t position)
{
    return interval_length(roster_part(roster, series->parts[position])->time);
}

/** Pairs b's parts with a's, outwards from the pivot, and follows the offset as it drifts. */
static void walk_from(struct walk *walk, size_t pivot, int step)
{
    const struct link *link = walk->link;
    const struct series *a = link->a, *b = link->b;
    int64_t offset = link->offset, latest = link->pivot;
    for (size_t i = pivot + step, n = 0; i < b->count && (walk->times || n < SAMPLE);
         i += step, n++) {
        int64_t time = b->ends[i], expected = time_plus(time, offset);
        uint32_t twin = nearest_end(a, expected);
        int64_t error = time_between(a->ends[twin], expected),
                shorter = MIN(length_at(walk->roster, a, twin), length_at(walk->roster, b, i));
        if (error >
            end_tolerance(walk->roster, a, shorter) + time_between(time, latest) / FAST_DRIFT) {
            if (step > 0 ? expected > a->ends[a->count - 1] : expected < a->ends[0])
                return;
            if (++walk->tried > 3 * walk->paired + 1 && !walk->times)
                return;
            continue;
        }
        offset = time_plus(a->ends[twin], -time);
        latest = time;
        /* Groups that only keep pace with one another part gradually. */
        int64_t parted =
            time_between(offset, link->offset) - time_between(time, link->pivot) / USUAL_DRIFT;
        walk->closeness += 1 / (1 + (double)MAX(error, parted) / NOISE_NS);
        walk->tried++;
        walk->paired++;
        if (walk->times) {
            g_array_append_val(walk->times, time);
            g_array_append_val(walk->offsets, offset);
        }
    }
}

static struct link pairing(const struct link *link, size_t in_a, size_t in_b)
{
    return (struct link){link->a, link->b, 0, time_plus(link->a->ends[in_a], -link->b->ends[in_b]),
                         link->b->ends[in_b]};
}

static struct link try_pairing(const struct roster *roster, const struct link *link, size_t in_a,
                               size_t in_b)
{
    struct link trial = pairing(link, in_a, in_b);
    struct walk walk = {roster, &trial, .tried = 1, .paired = 1};
    walk_from(&walk, in_b, 1);
    walk_from(&walk, in_b, -1);
    size_t most = MIN(link->b->count, 2 * SAMPLE + 1);
    /* The middle of a pipeline shares half of its exchanges with each neighbour. */
    bool is_close = walk.closeness * 3 >= (double)walk.paired;
    trial.is_dense = walk.paired * 5 >= walk.tried * (is_close ? 2 : 3) &&
                     (walk.paired >= MAX(LEAST_EVIDENCE, most / 4) ||
                      (walk.paired == most && link->a->count == link->b->count));
    trial.score = trial.is_dense ? (walk.closeness + UNPROVEN) / (double)(most + 2) : 0;
    return trial;
}

static void prefer(struct link *best, struct link other)
{
    if (other.score > best->score * CLEARLY_BETTER)
        *best = other;
}

/** For captures that begin at different operations. */
static struct link search_around(const struct roster *roster, const struct link *link, int64_t wall,
                                 size_t reach)
{
    static const size_t quarters[] = {2, 1, 3};
    const struct series *a = link->a, *b = link->b;
    struct link best = {a, b};
    for (size_t i = 0; i < G_N_ELEMENTS(quarters); i++) {
        size_t probe = MIN(b->count * quarters[i] / 4 + i, b->count - 1),
               centre = wall == NO_VALUE ? probe + (a->count - b->count) / 2
                                         : nearest_end(a, time_plus(b->ends[probe], wall));
        for (size_t at = centre - MIN(centre, reach); at <= centre + reach && at < a->count; at++) {
            struct link trial = try_pairing(roster, link, at, probe);
            best = trial.score > best.score ? trial : best;
        }
    }
    return best;
}

/**
 * For series of equal length that do not pair up closely. Their ends may be noisy, or only some of
 * their operations may be shared, as when one stream serves several communicators.
 */
static struct link compare_in_order(const struct roster *roster, const struct link *link)
{
    enum { MOST = 1024, AGREEMENT_NS = 3 * NOISE_NS };
    const struct series *a = link->a, *b = link->b;
    size_t count = MIN(a->count, MOST), first = (a->count - count) / 2, low = 0, best = 0, most = 0;
    g_autofree int64_t *offsets = g_new(int64_t, count);
    for (size_t i = 0; i < count; i++)
        offsets[i] = pairing(link, first + i, first + i).offset;
    g_autofree uint32_t *order = sorted_rows(count, offsets, NULL);
    for (size_t high = 0; high < count; high++) {
        while (time_between(offsets[order[high]], offsets[order[low]]) > AGREEMENT_NS)
            low++;
        if (high - low + 1 > most) {
            most = high - low + 1;
            best = low;
        }
    }
    size_t earliest = count, latest = 0, overlapping = 0;
    for (size_t i = best; i < best + most; i++) {
        earliest = MIN(earliest, order[i]);
        latest = MAX(latest, order[i]);
    }
    bool recurs = most >= LEAST_EVIDENCE && (latest - earliest) * 2 >= count;
    size_t chosen = first + order[recurs ? best + most / 2 : (count - 1) / 2];
    struct link found = pairing(link, chosen, chosen);
    for (size_t i = 0; i < count; i++)
        overlapping += time_between(offsets[i], found.offset) <=
                       length_at(roster, offsets[i] > found.offset ? a : b, first + i);
    found.score = recurs                         ? UNPROVEN + (double)most / (double)count / 2
                  : overlapping * 5 >= count * 4 ? UNPROVEN / 2
                                                 : 0;
    return found;
}

int64_t wall_offset(const struct clock *a, const struct clock *b)
{
    return a->wall == NO_VALUE || b->wall == NO_VALUE ? NO_VALUE : time_plus(b->wall, -a->wall);
}

struct link compare_rhythms(const struct roster *roster, const struct series *a,
                            const struct series *b, size_t reach)
{
    if (a->count < b->count)
        return compare_rhythms(roster, b, a, reach);
    const struct clock *of_a = roster_clock(roster, roster_member(roster, a->member)->clock),
                       *of_b = roster_clock(roster, roster_member(roster, b->member)->clock);
    int64_t wall = wall_offset(of_a, of_b);
    size_t middle = b->count / 2;
    struct link best = {a, b}, by_wall = best;
    int64_t expected = wall == NO_VALUE ? NO_VALUE : time_plus(b->ends[middle], wall);
    if (expected >= a->ends[0] - LATEST_END_NS && expected <= a->ends[a->count - 1] + LATEST_END_NS)
        by_wall = try_pairing(roster, &best, nearest_end(a, expected), middle);
    if (a->count != b->count || (of_a->host && of_a->host == of_b->host))
        prefer(&best, by_wall);
    prefer(&best, try_pairing(roster, &best, middle, middle));
    prefer(&best, by_wall);
    if (best.score * CLEARLY_BETTER < 1 && b->count >= LEAST_EVIDENCE)
        prefer(&best, search_around(roster, &best, wall, reach));
    if (best.score < POOR && a->count == b->count && !is_message(a->role))
        prefer(&best, compare_in_order(roster, &best));
    return best;
}

/** The median of a stretch of the values, taken in that order. */
static int64_t median_of(const GArray *values, const uint32_t *order, size_t first, size_t count)
{
    g_autofree int64_t *chosen = g_new(int64_t, count);
    for (size_t i = 0; i < count; i++)
        chosen[i] = g_array_index(values, int64_t, order[first + i]);
    return select_rank(chosen, count, (count - 1) / 2);
}

void refine_link(const struct roster *roster, struct link *link)
{
    if (!link->is_dense)
        return;
    g_autoptr(GArray) times = g_array_new(FALSE, FALSE, sizeof(int64_t));
    g_autoptr(GArray) offsets = g_array_new(FALSE, FALSE, sizeof(int64_t));
    g_array_append_val(times, link->pivot);
    g_array_append_val(offsets, link->offset);
    struct walk walk = {roster, link, times, offsets};
    walk_from(&walk, nearest_end(link->b, link->pivot), 1);
    walk_from(&walk, nearest_end(link->b, link->pivot), -1);
    size_t count = times->len, third = MAX(count / 3, 1), last = count - third;
    g_autofree uint32_t *order = sorted_rows(count, (const int64_t *)times->data, NULL);
    int64_t gained =
        time_plus(median_of(offsets, order, last, third), -median_of(offsets, order, 0, third));
    int64_t elapsed =
        time_between(median_of(times, order, last, third), median_of(times, order, 0, third));
    if (count >= LEAST_EVIDENCE && ABS(gained) > 2 * NOISE_NS && ABS(gained) < elapsed / FAST_DRIFT)
        link->drift = (double)gained / (double)elapsed;
    link->offset = median_of(offsets, order, 0, count);
    link->pivot = median_of(times, order, 0, count);
}
