/* Ties the clocks together along the strongest links between their series. */
#include "analysis/ranks/matching.h"

enum { WALL_ERROR_NS = 5000000 }; /* of one machine's wall clock, between two captures */

static uint32_t clock_of_series(const struct roster *roster, const struct series *series)
{
    return roster_member(roster, series->member)->clock;
}

static bool may_pair(const struct roster *roster, const struct series *a, const struct series *b)
{
    return clock_of_series(roster, a) != clock_of_series(roster, b) && a->role != ROLE_LOOSE &&
           (a->role != b->role || (a->role != ROLE_SEND && a->role != ROLE_RECEIVE));
}

/**
 * Comparing all with all would be quadratic. Partners have ranks that are close or a power of two
 * apart, and their series are equally long.
 */
static void choose_pairs(const struct roster *roster, const uint32_t *alike, size_t count,
                         const int64_t *minus_lengths, struct keys *pairs)
{
    size_t near = CLAMP(4096 / count, 8, 64);
    g_autofree uint32_t *by_length = g_memdup2(alike, count * sizeof *alike);
    sort_rows(by_length, count, minus_lengths, NULL);
    for (size_t i = 0; i < count; i++) {
        for (size_t apart = 1; i + apart < count;
             apart = apart < near ? apart + 1 : (size_t)1 << g_bit_storage(apart)) {
            const uint32_t *orders[] = {alike, apart <= near / 2 ? by_length : alike};
            for (size_t o = 0; o < G_N_ELEMENTS(orders); o++) {
                uint32_t a = orders[o][i], b = orders[o][i + apart];
                if (may_pair(roster, roster_series(roster, a), roster_series(roster, b)))
                    keys_add(pairs, KEY(MIN(a, b), MAX(a, b)));
            }
        }
    }
}

static struct keys find_pairs(const struct roster *roster)
{
    size_t count = roster->series.count;
    g_autofree int64_t *names = g_new(int64_t, count);
    g_autofree int64_t *minus_lengths = g_new(int64_t, count);
    for (size_t i = 0; i < count; i++) {
        const struct series *series = roster_series(roster, i);
        names[i] = is_message(series->role) && series->role != ROLE_SHARED ? 0 : series->name;
        minus_lengths[i] = series->ends[0] - series->ends[series->count - 1];
    }
    g_autofree uint32_t *order = sorted_rows(count, names, NULL);
    struct keys pairs = {2};
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && names[order[end]] == names[order[first]])
            end++;
        choose_pairs(roster, order + first, end - first, minus_lengths, &pairs);
    }
    return pairs;
}

static int compare_links(const void *first, const void *second)
{
    const struct link *a = first, *b = second;
    return (a->score < b->score) - (a->score > b->score);
}

/** The strongest first. */
static GArray *find_links(const struct roster *roster)
{
    enum { PAIRINGS = 60000 }; /* that the search may try, shared among all pairs */
    local(keys) pairs = find_pairs(roster);
    GArray *links = g_array_new(FALSE, FALSE, sizeof(struct link));
    for (uint32_t i = 0; i < pairs.count; i++) {
        struct link link = compare_rhythms(roster, roster_series(roster, keys_key(&pairs, i)[0]),
                                           roster_series(roster, keys_key(&pairs, i)[1]),
                                           CLAMP(PAIRINGS / pairs.count, 4, 4096));
        /* A message need not end on both sides at once, and ranks leave MPI_Finalize apart. */
        if (is_message(link.a->role) ||
            g_str_equal(strings_get(roster->names, link.a->name), "MPI_Finalize"))
            link.score /= 2;
        if (link.score > 0 && ABS(link.offset) < MAX_TIME / 2)
            g_array_append_val(links, link);
    }
    g_array_sort(links, compare_links);
    return links;
}

/** The offset that the wall clock gives if both series ran on one machine at once; or NO_VALUE. */
static int64_t offset_on_one_host(const struct roster *roster, const struct link *link)
{
    const struct series *a = link->a, *b = link->b;
    const struct clock *of_a = roster_clock(roster, clock_of_series(roster, a)),
                       *of_b = roster_clock(roster, clock_of_series(roster, b));
    int64_t offset = wall_offset(of_a, of_b);
    return offset != NO_VALUE && of_a->host == of_b->host &&
                   time_plus(b->ends[0], offset) <= a->ends[a->count - 1] &&
                   time_plus(b->ends[b->count - 1], offset) >= a->ends[0]
               ? offset
               : NO_VALUE;
}

/**
 * Keeps a spanning forest of the links. Two groups that keep the same pace at different times look
 * like one, so where the wall clock contradicts a link between groups, it is believed instead.
 */
static GArray *choose_links(const struct roster *roster, const GArray *links)
{
    GArray *chosen = g_array_new(FALSE, FALSE, sizeof(struct link));
    g_autofree uint32_t *sets = sets_create(roster->clocks->len);
    g_autofree bool *has_partner = g_new0(bool, roster->clocks->len);
    for (int takes_doubtful = 0; takes_doubtful < 2; takes_doubtful++) {
        for (size_t i = 0; i < links->len; i++) {
            struct link link = g_array_index(links, struct link, i);
            uint32_t a = clock_of_series(roster, link.a), b = clock_of_series(roster, link.b);
            int64_t wall = offset_on_one_host(roster, &link);
            bool is_doubtful = wall != NO_VALUE && time_between(wall, link.offset) > WALL_ERROR_NS;
            if (is_doubtful != takes_doubtful || !sets_join(sets, a, b))
                continue;
            if (!is_doubtful)
                has_partner[a] = has_partner[b] = true;
            else if (has_partner[a] && has_partner[b])
                link = (struct link){link.a, link.b, .offset = wall};
            refine_link(roster, &link);
            g_array_append_val(chosen, link);
        }
    }
    return chosen;
}

static void follow_link(const struct link *link, const struct clock *known, struct clock *next,
                        bool next_is_b)
{
    int64_t on_a = time_plus(link->pivot, link->offset);
    next->axis = known->axis;
    next->pivot = next_is_b ? link->pivot : on_a;
    next->offset = time_plus(on_axis(known, next_is_b ? on_a : link->pivot), -next->pivot);
    next->drift = CLAMP(known->drift + (next_is_b ? link->drift : -link->drift), -1e-3, 1e-3);
}

void link_clocks(struct roster *roster)
{
    size_t count = roster->clocks->len;
    if (count < 2)
        return;
    g_autoptr(GArray) links = find_links(roster);
    g_autoptr(GArray) chosen = choose_links(roster, links);
    /* Each link has two sides, 2i at a's clock and 2i + 1 at b's, in a list for each clock. */
    g_autofree uint32_t *first_side = g_new0(uint32_t, count);
    g_autofree uint32_t *next_side = g_new(uint32_t, 2 * (size_t)chosen->len);
    for (uint32_t side = 0; side < 2 * chosen->len; side++) {
        const struct link *link = &g_array_index(chosen, struct link, side / 2);
        uint32_t clock = clock_of_series(roster, side % 2 ? link->b : link->a);
        next_side[side] = first_side[clock];
        first_side[clock] = side + 1;
    }
    g_autofree uint32_t *queue = g_new(uint32_t, count);
    g_autofree bool *is_placed = g_new0(bool, count);
    for (uint32_t root = 0, done = 0, queued = 0; root < count; root++) {
        if (is_placed[root])
            continue;
        for (is_placed[queue[queued++] = root] = true; done < queued; done++) {
            for (uint32_t side = first_side[queue[done]]; side--; side = next_side[side]) {
                const struct link *link = &g_array_index(chosen, struct link, side / 2);
                uint32_t next = clock_of_series(roster, side % 2 ? link->a : link->b);
                if (is_placed[next])
                    continue;
                follow_link(link, roster_clock(roster, queue[done]), roster_clock(roster, next),
                            side % 2 == 0);
                is_placed[queue[queued++] = next] = true;
            }
        }
    }
}

/** By clock, and kernels' apart from calls': how far its ends lie before those of its axis. */
static GPtrArray *measure_offsets(const struct roster *roster)
{
    GPtrArray *offsets = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    for (size_t i = 0; i < 2 * (size_t)roster->clocks->len; i++)
        g_ptr_array_add(offsets, g_array_new(FALSE, FALSE, sizeof(int64_t)));
    for (size_t m = 0; m < roster->meetings->len; m++) {
        const struct meeting *meeting = roster_meeting(roster, m);
        uint32_t axis = clock_of_part(roster, meeting->parts[0])->axis, first = NO_KEY;
        for (size_t i = meeting->count; i--;)
            first = member_of(roster, meeting->parts[i])->clock == axis ? meeting->parts[i] : first;
        if (first == NO_KEY || series_of(roster, first)->role == ROLE_LOOSE)
            continue;
        for (size_t i = 0; i < meeting->count; i++) {
            const struct member *member = member_of(roster, meeting->parts[i]);
            int64_t offset = time_plus(roster_part(roster, first)->time.end,
                                       -roster_part(roster, meeting->parts[i])->time.end);
            GArray *own = offsets->pdata[2 * member->clock + (member->gpu == NO_VALUE)];
            if (member->clock != axis)
                g_array_append_val(own, offset);
        }
    }
    return offsets;
}

int64_t *constant_offsets(const struct roster *roster)
{
    g_autoptr(GPtrArray) measured = measure_offsets(roster);
    int64_t *offsets = g_new(int64_t, roster->clocks->len);
    for (size_t i = 0; i < roster->clocks->len; i++) {
        /* The ends of kernels agree best. */
        const GArray *kernels = measured->pdata[2 * i],
                     *own = kernels->len ? kernels : measured->pdata[2 * i + 1];
        offsets[i] = own->len ? select_rank((int64_t *)own->data, own->len, (own->len - 1) / 2)
                              : roster_clock(roster, i)->offset;
    }
    return offsets;
}
