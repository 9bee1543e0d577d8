/*
 * Ranks that wait for one another all take the same time, so the one to blame is the one that waits
 * least. A rank that comes late only because it waited elsewhere is then not blamed.
 */
#include "analysis/ranks/lateness.h"

#include <math.h>

enum {
    SLICES = 8,         /* of a rank's operations; what is steady shows in half of them */
    ONE_OFF_FACTOR = 2, /* a delay this many times the usual one is not part of the habit */
    LEAST_TIMES = 3,
    LEAST_PCT = 2,
};

struct judge {
    struct inquiry *inquiry;
    uint32_t *order; /* the selected parts, by party and end */
    size_t *first;   /* by party, and one more: where its parts begin in `order` */

    int64_t *usual_delay, *usual_wait; /* by party: that it causes, and that it suffers */

    /* By part. */
    int64_t *waits, *caused; /* its own wait, and the longest for it */
    int64_t *waited[HABITS]; /* by its party, up to its end */
};

struct inquiry *inquiry_create(void)
{
    struct inquiry *inquiry = g_new(struct inquiry, 1);
    *inquiry = (struct inquiry){roster_create(),
                                g_array_new(FALSE, FALSE, sizeof(struct circumstances)),
                                g_array_new(FALSE, FALSE, sizeof(uint32_t)),
                                {3, sizeof(struct party)},
                                {3, sizeof(struct kernel_total)}};
    return inquiry;
}

void inquiry_destroy(struct inquiry *inquiry)
{
    if (!inquiry)
        return;
    roster_destroy(inquiry->roster);
    g_array_unref(inquiry->circumstances);
    g_array_unref(inquiry->party_of);
    keys_deinit(&inquiry->parties);
    keys_deinit(&inquiry->kernels);
    g_free(inquiry);
}

bool is_counted(const struct inquiry *inquiry, uint32_t part)
{
    uint32_t awaited = roster_part(inquiry->roster, part)->awaited;
    return awaited != NO_KEY && series_of(inquiry->roster, part)->role != ROLE_LOOSE &&
           circumstances_of(inquiry, part)->is_selected &&
           circumstances_of(inquiry, awaited)->is_selected;
}

int64_t exposed_wait(const struct inquiry *inquiry, uint32_t part)
{
    int64_t wait = roster_part(inquiry->roster, part)->wait;
    return is_counted(inquiry, part) ? MAX(wait - circumstances_of(inquiry, part)->hidden, 0) : 0;
}

bool matters_to(const struct party *party, int64_t time)
{
    return time > 0 && time >= party->span / 100 * LEAST_PCT;
}

static void judge_deinit(struct judge *judge)
{
    g_free(judge->order);
    g_free(judge->first);
    g_free(judge->caused);
    g_free(judge->waits);
    g_free(judge->usual_delay);
    g_free(judge->usual_wait);
    g_free(judge->waited[RECURRING]);
    g_free(judge->waited[ONE_OFF]);
}

static struct judge judge_init(struct inquiry *inquiry)
{
    const struct roster *roster = inquiry->roster;
    size_t parts = roster->parts->len, count = 0;
    struct judge judge = {inquiry,
                          g_new(uint32_t, parts),
                          g_new0(size_t, inquiry->parties.count + 1),
                          g_new(int64_t, inquiry->parties.count),
                          g_new(int64_t, inquiry->parties.count),
                          g_new0(int64_t, parts),
                          g_new0(int64_t, parts),
                          {g_new0(int64_t, parts), g_new0(int64_t, parts)}};
    g_autofree int64_t *parties = g_new(int64_t, parts);
    g_autofree int64_t *minus_ends = g_new(int64_t, parts);
    for (uint32_t part = 0; part < parts; part++) {
        const struct participation *own = roster_part(roster, part);
        if (!circumstances_of(inquiry, part)->is_selected)
            continue;
        judge.order[count++] = part;
        judge.first[(parties[part] = party_number(inquiry, part)) + 1]++;
        minus_ends[part] = -own->time.end;
        judge.waits[part] = exposed_wait(inquiry, part);
        if (own->awaited != NO_KEY)
            judge.caused[own->awaited] = MAX(judge.caused[own->awaited], judge.waits[part]);
    }
    sort_rows(judge.order, count, parties, minus_ends);
    for (size_t i = 0; i < inquiry->parties.count; i++)
        judge.first[i + 1] += judge.first[i];
    return judge;
}

static bool is_set_up(const struct judge *judge, uint32_t part)
{
    return series_of(judge->inquiry->roster, part)->role == ROLE_WORLD;
}

/**
 * The time, of those by part, that is reached at least once in half of the slices. A median would
 * miss a rank that is late at just one collective of every step.
 */
static int64_t usual_time(const int64_t *times, const uint32_t *parts, size_t count)
{
    int64_t longest[SLICES] = {0};
    size_t slices = MIN(count, SLICES);
    for (size_t i = 0; i < count; i++)
        longest[i * slices / count] = MAX(longest[i * slices / count], times[parts[i]]);
    return slices < LEAST_TIMES ? 0 : select_rank(longest, slices, slices / 2);
}

static void find_habits(struct judge *judge, uint32_t number)
{
    const struct roster *roster = judge->inquiry->roster;
    struct party *party = inquiry_party(judge->inquiry, number);
    const uint32_t *parts = judge->order + judge->first[number];
    size_t count = judge->first[number + 1] - judge->first[number], from = 0, to = count;
    while (from < to && is_set_up(judge, parts[from]))
        from++;
    while (from < to && is_set_up(judge, parts[to - 1]))
        to--;
    judge->usual_delay[number] = usual_time(judge->caused, parts + from, to - from);
    judge->usual_wait[number] = usual_time(judge->waits, parts + from, to - from);
    if (from == to) {
        from = 0;
        to = count;
    }
    if (count)
        party->span = time_between(roster_part(roster, parts[to - 1])->time.end,
                                   roster_part(roster, parts[from])->time.start);
}

/**
 * How much of a part's wait is steady. It may be usual for the waiter alone, since those who come
 * last together take turns at being the very last.
 */
static int64_t steady_share(const struct judge *judge, uint32_t part)
{
    uint32_t awaited = roster_part(judge->inquiry->roster, part)->awaited;
    int64_t delay = judge->usual_delay[party_number(judge->inquiry, awaited)],
            usual = MAX(delay, judge->usual_wait[party_number(judge->inquiry, part)]);
    return is_set_up(judge, part)                         ? 0
           : judge->waits[part] / ONE_OFF_FACTOR <= usual ? judge->waits[part]
                                                          : delay;
}

static void record_delay(struct party *party, enum habit habit, uint32_t awaited, int64_t time)
{
    if (time > party->worst[habit].time)
        party->worst[habit] = (struct holdup){awaited, time};
}

/** One party's waiting for another. */
struct debt {
    int64_t time[HABITS];
    int64_t count;
    bool is_in_collective;
};

static struct keys sum_waits(struct judge *judge)
{
    struct inquiry *inquiry = judge->inquiry;
    struct keys debts = {2, sizeof(struct debt)};
    for (size_t i = 0; i < judge->first[inquiry->parties.count]; i++) {
        uint32_t part = judge->order[i], awaited = roster_part(inquiry->roster, part)->awaited;
        struct party *party = inquiry_party(inquiry, party_number(inquiry, part));
        int64_t wait = judge->waits[part];
        if (wait) {
            int64_t steady = steady_share(judge, part), shares[] = {steady, wait - steady};
            struct debt *debt =
                keys_at(&debts, KEY(party_number(inquiry, part), party_number(inquiry, awaited)));
            debt->count++;
            debt->is_in_collective |= series_of(inquiry->roster, part)->role == ROLE_COLLECTIVE;
            for (int habit = 0; habit < HABITS; habit++) {
                debt->time[habit] = add_saturating(debt->time[habit], shares[habit]);
                party->waited[habit] = add_saturating(party->waited[habit], shares[habit]);
                record_delay(inquiry_party(inquiry, party_number(inquiry, awaited)), habit, awaited,
                             shares[habit]);
            }
        }
        for (int habit = 0; habit < HABITS; habit++)
            judge->waited[habit][part] = party->waited[habit];
    }
    return debts;
}

/** How much more steady waiting the part's party has done than the one that it awaits there. */
static double lead_after(const struct judge *judge, uint32_t part)
{
    uint32_t awaited = roster_part(judge->inquiry->roster, part)->awaited;
    return (double)(judge->waited[RECURRING][part] - judge->waited[RECURRING][awaited]);
}

/**
 * The waiter's parts at which it waited steadily for the other; `pair` is the debt's key. The
 * times between them are the rounds.
 */
static GArray *find_rounds(const struct judge *judge, const int64_t *pair, const struct debt *debt)
{
    const struct inquiry *inquiry = judge->inquiry;
    GArray *rounds = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    for (size_t i = judge->first[pair[0]]; i < judge->first[pair[0] + 1]; i++) {
        uint32_t part = judge->order[i];
        if (judge->waits[part] > debt->time[RECURRING] / debt->count / 4 &&
            steady_share(judge, part) == judge->waits[part] &&
            party_number(inquiry, roster_part(inquiry->roster, part)->awaited) == pair[1])
            g_array_append_val(rounds, part);
    }
    return rounds;
}

struct lead {
    double time;
    bool is_significant; /* it holds throughout, which jitter would not bring about */
};

/** How much more the waiter waits than the other, in the time that both captures cover. */
static struct lead estimate_lead(const struct judge *judge, const GArray *all)
{
    /* Student's t at 1%, by slices. With all of them, the two extremes are left out. */
    static const double least_t[SLICES + 1] = {0, 0, 31.8, 7.0, 4.5, 3.7, 3.4, 3.1, 4.5};
    if (all->len < LEAST_TIMES)
        return (struct lead){0};
    const uint32_t *rounds = (const uint32_t *)all->data;
    size_t count = all->len - 1, slices = MIN(count, SLICES), trimmed = slices == SLICES;
    int64_t gains[SLICES];
    for (size_t i = 0; i < slices; i++) {
        size_t from = i * count / slices, to = (i + 1) * count / slices;
        double gain = lead_after(judge, rounds[to]) - lead_after(judge, rounds[from]);
        gains[i] = (int64_t)CLAMP(gain / (double)(to - from), -1e18, 1e18);
    }
    sort_integers(gains, slices);
    double n = (double)(slices - 2 * trimmed), sum = 0, squares = 0;
    for (size_t i = trimmed; i < slices - trimmed; i++) {
        sum += (double)gains[i];
        squares += (double)gains[i] * (double)gains[i];
    }
    return (struct lead){sum / n * all->len,
                         sum > least_t[slices] *
                                   sqrt(n * fmax(squares - sum * sum / n, 0) / (n - 1))};
}

/** Gives each party the debt that shows best how late it is. Returns their numbers, by party. */
static uint32_t *choose_victims(const struct judge *judge, const struct keys *debts,
                                enum habit habit)
{
    struct inquiry *inquiry = judge->inquiry;
    uint32_t *chosen = g_new0(uint32_t, inquiry->parties.count);
    g_autofree int64_t *best = g_new0(int64_t, inquiry->parties.count);
    for (uint32_t i = 0; i < debts->count; i++) {
        const int64_t *pair = keys_key(debts, i);
        const struct debt *debt = keys_value(debts, i);
        const struct party *waiter = inquiry_party(inquiry, pair[0]);
        struct party *late = inquiry_party(inquiry, pair[1]);
        struct lead lead = {(double)(waiter->waited[habit] - late->waited[habit])};
        if (habit == RECURRING && matters_to(waiter, debt->time[habit])) {
            g_autoptr(GArray) rounds = find_rounds(judge, pair, debt);
            lead = estimate_lead(judge, rounds);
        }
        int64_t time =
            lead.time < (double)debt->time[habit] ? (int64_t)fmax(lead.time, 0) : debt->time[habit];
        bool is_straggler = lead.is_significant && matters_to(late, time);
        /* A partner in collectives runs the same code, so it is the better one to compare with. */
        int64_t weight = debt->is_in_collective || habit == ONE_OFF ? time : time / 2;
        if (is_straggler == late->is_straggler ? weight <= best[pair[1]] : !is_straggler)
            continue;
        best[pair[1]] = weight;
        chosen[pair[1]] = i;
        late->late[habit] = time;
        late->victim[habit] = pair[0];
        late->is_straggler = is_straggler;
    }
    return chosen;
}

static double spent_between(const struct inquiry *inquiry, uint32_t from, uint32_t to, int use)
{
    return (double)(circumstances_of(inquiry, to)->spent[use] -
                    circumstances_of(inquiry, from)->spent[use]);
}

/** Compares the party's rounds with its victim's. Returns its own time in kernels. */
static double find_cause(const struct judge *judge, struct party *party, const uint32_t *rounds,
                         size_t count)
{
    static const enum lateness_cause causes[USES] = {LATE_GPU_WORK, LATE_COPIES, LATE_COMMUNICATION,
                                                     LATE_HOST};
    const struct inquiry *inquiry = judge->inquiry;
    const int64_t *one_off = judge->waited[ONE_OFF];
    double extra[USES] = {0}, kernels = 0;
    int64_t whole = roster_part(inquiry->roster, rounds[count - 1])->time.end -
                    roster_part(inquiry->roster, rounds[0])->time.end;
    for (size_t i = 1; i < count; i++) {
        const struct participation *from = roster_part(inquiry->roster, rounds[i - 1]),
                                   *to = roster_part(inquiry->roster, rounds[i]);
        int64_t length = to->time.end - from->time.end,
                delayed = MAX(one_off[rounds[i]] - one_off[rounds[i - 1]],
                              one_off[to->awaited] - one_off[from->awaited]);
        /* Neither a one-off delay nor any single round may decide. */
        if (delayed > length / 10 || (count > SLICES && length > whole / 2))
            continue;
        for (int use = 0; use < USES; use++)
            extra[use] += spent_between(inquiry, from->awaited, to->awaited, use) -
                          spent_between(inquiry, rounds[i - 1], rounds[i], use);
        /* Waiting for a rank in these files is that rank's doing. */
        for (int habit = 0; habit < HABITS; habit++) {
            const int64_t *waited = judge->waited[habit];
            extra[USE_COMMUNICATION] += (double)(waited[rounds[i]] - waited[rounds[i - 1]]) -
                                        (double)(waited[to->awaited] - waited[from->awaited]);
        }
        kernels += spent_between(inquiry, from->awaited, to->awaited, USE_KERNELS);
    }
    int most = 0;
    for (int use = 1; use < USES; use++)
        most = extra[use] > extra[most] ? use : most;
    const struct party *victim = inquiry_party(inquiry, party->victim[RECURRING]);
    bool sees_gpus = party->has_gpu_work && victim->has_gpu_work && !party->doubt && !victim->doubt;
    party->extra = (int64_t)fmin(extra[most], (double)MAX_TIME);
    party->cause =
        extra[most] > 0 && (sees_gpus || most == USE_COMMUNICATION) ? causes[most] : LATE_UNKNOWN;
    return kernels;
}

struct kernel_comparison {
    double all, shared; /* the party's time in all its kernels, and in those that its victim runs */
    double excess, worst;
};

/** Kernels of one name and size should take equally long. `kernel_time` is by party. */
static void compare_kernels(struct inquiry *inquiry, const double *kernel_time)
{
    g_autofree struct kernel_comparison *all =
        g_new0(struct kernel_comparison, inquiry->parties.count);
    for (uint32_t i = 0; i < inquiry->kernels.count; i++) {
        const int64_t *key = keys_key(&inquiry->kernels, i);
        struct party *party = inquiry_party(inquiry, key[0]);
        const struct kernel_total *own = keys_value(&inquiry->kernels, i),
                                  *twin =
                                      keys_lookup(&inquiry->kernels,
                                                  KEY(party->victim[RECURRING], key[1], key[2]));
        struct kernel_comparison *sums = &all[key[0]];
        sums->all += (double)own->time;
        if (!twin || party->cause != LATE_GPU_WORK)
            continue;
        double excess =
            (double)own->time - (double)twin->time / (double)twin->count * (double)own->count;
        sums->shared += (double)own->time;
        sums->excess += excess;
        if (excess > sums->worst) {
            sums->worst = excess;
            party->kernel = key[1];
        }
    }
    for (uint32_t i = 0; i < inquiry->parties.count; i++) {
        struct party *party = inquiry_party(inquiry, i);
        /* The time of whole graphs has no kernels to compare. */
        if (party->cause != LATE_GPU_WORK || all[i].all < kernel_time[i] / 2)
            continue;
        bool is_slower = kernel_time[i] * all[i].excess / all[i].all >= (double)party->extra / 2;
        party->cause = is_slower ? LATE_SLOWER_KERNELS : LATE_MORE_WORK;
        party->slowdown = is_slower ? all[i].excess / fmax(all[i].shared - all[i].excess, 1) : 0;
    }
}

void judge_lateness(struct inquiry *inquiry)
{
    local(judge) judge = judge_init(inquiry);
    for (uint32_t i = 0; i < inquiry->parties.count; i++)
        find_habits(&judge, i);
    local(keys) debts = sum_waits(&judge);
    g_free(choose_victims(&judge, &debts, ONE_OFF));
    for (uint32_t i = 0; i < inquiry->parties.count; i++) {
        struct party *party = inquiry_party(inquiry, i);
        /* A long checkpoint, whoever makes it, must not make a steady loss look small. */
        party->span -=
            MIN(party->span, add_saturating(party->late[ONE_OFF], party->waited[ONE_OFF]));
    }
    g_autofree uint32_t *chosen = choose_victims(&judge, &debts, RECURRING);
    g_autofree double *kernel_time = g_new0(double, inquiry->parties.count);
    for (uint32_t i = 0; i < inquiry->parties.count; i++) {
        struct party *party = inquiry_party(inquiry, i);
        if (!party->is_straggler)
            continue;
        g_autoptr(GArray) rounds =
            find_rounds(&judge, keys_key(&debts, chosen[i]), keys_value(&debts, chosen[i]));
        party->times_late = rounds->len;
        kernel_time[i] = find_cause(&judge, party, (uint32_t *)rounds->data, rounds->len);
    }
    compare_kernels(inquiry, kernel_time);
}
