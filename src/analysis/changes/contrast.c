#include "analysis/changes/contrast.h"

#include "base/keys.h"

enum {
    LEAST_ALIKE = 5, /* on each side; fewer would fit their own mean too well */
    FIRST_FACTOR = 3,
    LEAST_PCT_OF_ONE_BATCH = 10,
};

/** Student's t that leaves 2.5% in each tail, by degrees of freedom. */
static const double critical_t[BATCHES] = {NAN,   12.706, 4.303, 3.182, 2.776,
                                           2.571, 2.447,  2.365, 2.306, 2.262};

/** What makes instances alike, from the most to the least exact. */
enum likeness { SAME_PLACE, SAME_SHAPE, RARE_SHAPE, REPLACED_SHAPE, ANY_SHAPE };

struct stratum {
    double count[SIDES], total[SIDES];
};

struct placed_likes {
    const struct likes *likes;
    size_t side;
    uint32_t stratum; /* NO_KEY if it is compared with nothing */
};

struct strata {
    struct placed_likes *members;
    size_t count;
    struct keys all; /* (likeness, shape, place) to a struct stratum */
};

static void strata_deinit(struct strata *strata)
{
    g_free(strata->members);
    keys_deinit(&strata->all);
}

static struct strata strata_init(const struct likes *const likes[SIDES], const size_t counts[SIDES],
                                 bool without_first)
{
    struct strata strata = {g_new(struct placed_likes, counts[BEFORE] + counts[AFTER]), 0,
                            (struct keys){3, sizeof(struct stratum)}};
    for (size_t side = 0; side < SIDES; side++)
        for (const struct likes *own = likes[side]; own < likes[side] + counts[side]; own++)
            if (!without_first || own->place != PLACE_FIRST)
                strata.members[strata.count++] = (struct placed_likes){own, side, NO_KEY};
    return strata;
}

static void join(struct strata *strata, struct placed_likes *member, const int64_t *key)
{
    member->stratum = keys_add(&strata->all, key);
    struct stratum *stratum = keys_value(&strata->all, member->stratum);
    stratum->count[member->side] += member->likes->count;
    stratum->total[member->side] += member->likes->total;
}

static double fewer_of(const struct stratum *stratum)
{
    return MIN(stratum->count[BEFORE], stratum->count[AFTER]);
}

static void leave_small_strata(struct strata *strata, double least)
{
    for (struct placed_likes *own = strata->members; own < strata->members + strata->count; own++)
        if (own->stratum != NO_KEY && fewer_of(keys_value(&strata->all, own->stratum)) < least)
            own->stratum = NO_KEY;
}

struct shape_counts {
    struct stratum all, placed;
};

/**
 * Each instance is compared with those most like it of which there are enough. Where most of a
 * shape's instances have such a place, the few others are left out: they could be of any sort.
 */
static void stratify(struct strata *strata)
{
    struct placed_likes *end = strata->members + strata->count;
    local(keys) shapes = {1, sizeof(struct shape_counts)};
    for (struct placed_likes *own = strata->members; own < end; own++)
        join(strata, own, KEY(SAME_PLACE, own->likes->shape, own->likes->place));
    leave_small_strata(strata, LEAST_ALIKE);
    for (struct placed_likes *own = strata->members; own < end; own++) {
        struct shape_counts *shape = keys_at(&shapes, &own->likes->shape);
        shape->all.count[own->side] += own->likes->count;
        shape->placed.count[own->side] += own->stratum == NO_KEY ? 0 : own->likes->count;
    }
    for (struct placed_likes *own = strata->members; own < end; own++) {
        const struct shape_counts *shape = keys_lookup(&shapes, &own->likes->shape);
        double fewer = fewer_of(&shape->all);
        if (2 * fewer_of(&shape->placed) <= fewer)
            join(strata, own,
                 fewer >= LEAST_ALIKE ? KEY(SAME_SHAPE, own->likes->shape, 0)
                                      : KEY(fewer > 0 ? RARE_SHAPE : REPLACED_SHAPE, 0, 0));
    }
    leave_small_strata(strata, 1);
}

/**
 * What each batch adds to the weighted sum of the strata's changes, which is the sum of `after`
 * less that of `before`. Each is linear in its side's durations.
 */
struct batch_parts {
    double before[BATCHES], after[BATCHES];
    unsigned used; /* a bit for each batch */
};

static struct batch_parts split_by_batch(const struct strata *strata)
{
    struct batch_parts parts = {0};
    for (const struct placed_likes *own = strata->members; own < strata->members + strata->count;
         own++) {
        if (own->stratum == NO_KEY)
            continue;
        const struct stratum *stratum = keys_value(&strata->all, own->stratum);
        double count = stratum->count[BEFORE] + stratum->count[AFTER],
               weight = 2 * stratum->count[!own->side] / count, share = own->likes->count / count;
        double *same = own->side == AFTER ? parts.after : parts.before,
               *other = own->side == AFTER ? parts.before : parts.after;
        /* It adds how far it is from the stratum's mean over both sides. */
        same[own->likes->batch] += weight * (own->likes->total - share * stratum->total[own->side]);
        other[own->likes->batch] += weight * share * stratum->total[!own->side];
        parts.used |= 1U << own->likes->batch;
    }
    return parts;
}

/**
 * Fieller's interval: the factors r by which the durations before could be multiplied to leave only
 * noise. Those are where a r^2 - 2 b r + c is not positive.
 */
static void set_interval(struct estimate *estimate, double a, double b, double c)
{
    double root = sqrt(b * b - a * c), ratio = 1 + estimate->percent / 100;
    double low = a > 0 ? ratio : 0, high = a > 0 ? ratio : INFINITY;
    if (a > 0 && root > 0) {
        low = (b - root) / a;
        high = (b + root) / a;
    } else if (a < 0 && root > 0 && fabs(estimate->percent) > estimate->margin) {
        /* The factors lie outside the roots, and the estimate is on one side of them. */
        if (ratio > b / a)
            low = (b - root) / a;
        else
            high = (b + root) / a;
    }
    estimate->low = 100 * (MAX(low, 0) - 1);
    estimate->high = 100 * (high - 1);
}

/** Were both runs alike, the batches' parts would scatter evenly around 0: Student's test. */
static struct estimate estimate_of(const struct strata *strata)
{
    struct batch_parts parts = split_by_batch(strata);
    double before = 0, after = 0, batches = __builtin_popcount(parts.used);
    for (size_t batch = 0; batch < BATCHES; batch++) {
        before += parts.before[batch];
        after += parts.after[batch];
    }
    struct estimate estimate = NO_ESTIMATE;
    if (!(before > 0))
        return estimate;
    estimate.percent = 100 * (after - before) / before;
    if ((estimate.batches = (size_t)batches) < 2)
        return estimate;
    double scale = pow(critical_t[estimate.batches - 1], 2) * batches / (batches - 1);
    double of_before = 0, of_after = 0, of_both = 0, of_change = 0;
    for (size_t batch = 0; batch < BATCHES; batch++) {
        if (!(parts.used & 1U << batch))
            continue;
        double first = parts.before[batch] - before / batches,
               second = parts.after[batch] - after / batches;
        of_before += scale * first * first;
        of_after += scale * second * second;
        of_both += scale * first * second;
        of_change += scale * (second - first) * (second - first);
    }
    estimate.margin = 100 * sqrt(of_change) / before;
    set_interval(&estimate, before * before - of_before, before * after - of_both,
                 after * after - of_after);
    return estimate;
}

bool is_beyond_noise(struct estimate estimate)
{
    return fabs(estimate.percent) > estimate.margin &&
           fabs(estimate.percent) * (double)estimate.batches >= LEAST_PCT_OF_ONE_BATCH;
}

/** The first instance often pays for starting up, and would drown the others in its scatter. */
static bool does_first_differ(const struct likes *const likes[SIDES], const size_t counts[SIDES])
{
    struct stratum first = {0}, others = {0};
    double longest = 0;
    for (size_t side = 0; side < SIDES; side++) {
        for (const struct likes *own = likes[side]; own < likes[side] + counts[side]; own++) {
            struct stratum *sum = own->place == PLACE_FIRST ? &first : &others;
            sum->count[side] += own->count;
            sum->total[side] += own->total;
            longest = sum == &first ? longest : MAX(longest, own->longest);
        }
        if (!(first.count[side] > 0) || others.count[side] < LEAST_ALIKE)
            return false;
    }
    double before = first.total[BEFORE] / first.count[BEFORE],
           after = first.total[AFTER] / first.count[AFTER];
    return fabs(after - before) > MAX(FIRST_FACTOR * longest, MIN(before, after));
}

static struct estimate estimate_as_one(struct strata *strata)
{
    for (size_t i = 0; i < strata->count; i++)
        join(strata, &strata->members[i], KEY(ANY_SHAPE, 0, 0));
    leave_small_strata(strata, 1);
    return estimate_of(strata);
}

struct estimate estimate_alike(const struct likes *const likes[SIDES], const size_t counts[SIDES])
{
    local(strata) strata = strata_init(likes, counts, false);
    return estimate_as_one(&strata);
}

struct contrast contrast_of(const struct likes *const likes[SIDES], const size_t counts[SIDES])
{
    if (!counts[BEFORE] || !counts[AFTER])
        return (struct contrast){NO_ESTIMATE};
    struct contrast contrast = {.first_differs = does_first_differ(likes, counts)};
    local(strata) strata = strata_init(likes, counts, contrast.first_differs);
    stratify(&strata);
    contrast.alike = estimate_of(&strata);
    /* With twice the margin, this second look adds next to no false alarms. */
    struct estimate all = estimate_as_one(&strata);
    all.margin *= 2;
    contrast.mix_differs = !is_beyond_noise(contrast.alike) && is_beyond_noise(all);
    return contrast;
}
