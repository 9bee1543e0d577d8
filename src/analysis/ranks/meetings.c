/* Gathers the parts of each collective: they have one name, overlap, and end together. */
#include "analysis/ranks/matching.h"

/** Some parts that are known to belong together. It lives at the first of them. */
struct gathering {
    struct interval shared; /* from the last arrival to the first departure, on the axis */
    int64_t end, shortest;
    uint32_t count;
    uint32_t circle; /* NO_KEY once it holds parts of several */
    bool is_open;    /* it may be a piece of an operation of another communicator */
};

struct sorter {
    struct roster *roster;
    uint32_t *sets, *next; /* by part: its gathering, and a ring through that */
    struct gathering *gatherings;
    uint32_t *order; /* the first parts of all gatherings, by end */
    size_t count;
    uint32_t *stamps, stamp; /* by member: the last run of gatherings that it was seen in */
    uint32_t *circles;
};

enum pass {
    WITHIN_CIRCLES,
    ACROSS_CIRCLES, /* for a stream that serves several communicators */
    LATE_LEAVERS,   /* within circles again, but leniently */
};

static void sorter_deinit(struct sorter *sorter)
{
    g_free(sorter->sets);
    g_free(sorter->next);
    g_free(sorter->gatherings);
    g_free(sorter->order);
    g_free(sorter->stamps);
    g_free(sorter->circles);
}

static struct sorter sorter_init(struct roster *roster)
{
    size_t count = roster->parts->len;
    struct sorter sorter = {roster,
                            sets_create(count),
                            sets_create(count),
                            g_new(struct gathering, count),
                            g_new(uint32_t, count),
                            .stamps = g_new0(uint32_t, roster->members.count),
                            .circles = find_circles(roster)};
    g_autofree int64_t *ends = g_new(int64_t, count);
    for (uint32_t part = 0; part < count; part++) {
        struct interval time = part_on_axis(roster, part);
        sorter.gatherings[part] =
            (struct gathering){time, ends[part] = time.end, interval_length(time), 1,
                               set_of(sorter.circles, roster_part(roster, part)->series)};
        if (!is_message(series_of(roster, part)->role))
            sorter.order[sorter.count++] = part;
    }
    sort_rows(sorter.order, sorter.count, ends, NULL);
    return sorter;
}

static bool belong_together(const struct sorter *sorter, uint32_t first, uint32_t second,
                            bool is_lenient)
{
    const struct roster *roster = sorter->roster;
    const struct gathering *a = &sorter->gatherings[first], *b = &sorter->gatherings[second];
    bool is_one_clock = roster->clocks->len == 1;
    if (series_of(roster, first)->role == ROLE_WORLD && !is_one_clock)
        return true;
    struct interval shared = interval_clip(a->shared, b->shared);
    int64_t shortest = MIN(a->shortest, b->shortest);
    return shared.start <= shared.end + (is_one_clock ? 0 : CLOCK_ERROR_NS) &&
           time_plus(MAX(a->shared.end, b->shared.end), -MIN(a->end, b->end)) <=
               (is_lenient ? MAX(LATEST_END_NS, shortest)
                           : end_tolerance(roster, series_of(roster, first), shortest));
}

/** Whether one of its members is in the current run already. With `enters`, they all then are. */
static bool repeats_member(struct sorter *sorter, uint32_t first, bool enters)
{
    bool repeats = false;
    uint32_t part = first;
    do {
        uint32_t *stamp = &sorter->stamps[series_of(sorter->roster, part)->member];
        repeats |= *stamp == sorter->stamp;
        *stamp = enters ? sorter->stamp : *stamp;
    } while ((part = sorter->next[part]) != first);
    return repeats;
}

static uint32_t unite(struct sorter *sorter, uint32_t first, uint32_t second)
{
    const struct gathering *a = &sorter->gatherings[first], *b = &sorter->gatherings[second];
    sorter->gatherings[MIN(first, second)] = (struct gathering){
        interval_clip(a->shared, b->shared), MAX(a->end, b->end), MIN(a->shortest, b->shortest),
        a->count + b->count, a->circle == b->circle ? a->circle : NO_KEY};
    join_rings(sorter->next, first, second);
    sets_join(sorter->sets, first, second);
    return MIN(first, second);
}

/** The gatherings that have a key of 0 or more, by key and end. */
static GArray *sorted_by(const struct sorter *sorter, const int64_t *keys)
{
    GArray *order = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    for (size_t i = 0; i < sorter->count; i++)
        if (sorter->sets[sorter->order[i]] == sorter->order[i] && keys[sorter->order[i]] >= 0)
            g_array_append_val(order, sorter->order[i]);
    sort_rows((uint32_t *)order->data, order->len, keys, NULL);
    return order;
}

static void sweep(struct sorter *sorter, enum pass pass)
{
    const struct roster *roster = sorter->roster;
    g_autofree int64_t *keys = g_new(int64_t, roster->parts->len);
    for (uint32_t part = 0; part < roster->parts->len; part++) {
        const struct gathering *own = &sorter->gatherings[part];
        if (pass == ACROSS_CIRCLES)
            keys[part] = own->is_open ? name_key(roster, part) : -1;
        else
            keys[part] = own->circle == NO_KEY ? -1 : (int64_t)own->circle;
    }
    g_autoptr(GArray) order = sorted_by(sorter, keys);
    for (uint32_t i = 0, run = 0; i < order->len; i++) {
        uint32_t next = g_array_index(order, uint32_t, i);
        bool joins = i && keys[run] == keys[next] &&
                     belong_together(sorter, run, next, pass == LATE_LEAVERS) &&
                     !repeats_member(sorter, next, false);
        sorter->stamp += !joins;
        repeats_member(sorter, next, true);
        run = joins ? unite(sorter, run, next) : next;
    }
}

/** By series: the median length of its parts. */
static int64_t *usual_lengths(const struct roster *roster)
{
    int64_t *usual = g_new(int64_t, roster->series.count);
    for (size_t i = 0; i < roster->series.count; i++) {
        const struct series *series = roster_series(roster, i);
        g_autofree int64_t *lengths = g_new(int64_t, series->count);
        for (size_t part = 0; part < series->count; part++)
            lengths[part] = interval_length(roster_part(roster, series->parts[part])->time);
        usual[i] = select_rank(lengths, series->count, series->count / 2);
    }
    return usual;
}

static bool is_unusually_long(const struct sorter *sorter, uint32_t first, const int64_t *usual)
{
    uint32_t part = first;
    do {
        const struct participation *own = roster_part(sorter->roster, part);
        if (interval_length(own->time) - KERNEL_ENDS_NS - usual[own->series] <
            usual[own->series] / 4)
            return false;
    } while ((part = sorter->next[part]) != first);
    return true;
}

/** By circle: when all of its series were being captured. Free it with g_free(). */
static struct interval *common_times(const struct roster *roster, uint32_t *circles)
{
    struct interval *times = g_new(struct interval, roster->series.count);
    for (uint32_t i = 0; i < roster->series.count; i++) {
        const struct series *series = roster_series(roster, i);
        struct interval own = {part_on_axis(roster, series->parts[0]).start,
                               part_on_axis(roster, series->parts[series->count - 1]).end +
                                   KERNEL_ENDS_NS};
        uint32_t first = set_of(circles, i);
        times[first] = first == i ? own : interval_clip(times[first], own);
    }
    return times;
}

/**
 * Opens the single parts whose circle could have met them, those of short series, and each
 * gathering that was held up until another, which came later, ended: those two were one collective
 * of a larger communicator.
 */
static void open_pieces(struct sorter *sorter)
{
    enum { NEIGHBOURS = 64 };
    const struct roster *roster = sorter->roster;
    g_autofree int64_t *usual = usual_lengths(roster);
    g_autofree struct interval *captured = common_times(roster, sorter->circles);
    g_autofree int64_t *keys = g_new(int64_t, roster->parts->len);
    for (uint32_t part = 0; part < roster->parts->len; part++)
        keys[part] = name_key(roster, part);
    g_autoptr(GArray) sorted = sorted_by(sorter, keys);
    const uint32_t *order = (const uint32_t *)sorted->data;
    for (size_t i = 0; i < sorted->len; i++) {
        struct gathering *own = &sorter->gatherings[order[i]];
        own->is_open |= (own->count == 1 && interval_touches(own->shared, captured[own->circle])) ||
                        series_of(roster, order[i])->count < FEW_OPERATIONS;
        if (!is_unusually_long(sorter, order[i], usual))
            continue;
        for (size_t n = i - MIN(i, NEIGHBOURS); n <= i + NEIGHBOURS && n < sorted->len; n++) {
            struct gathering *other = &sorter->gatherings[order[n]];
            if (keys[order[n]] == keys[order[i]] && other->circle != own->circle &&
                own->shortest - KERNEL_ENDS_NS - other->shortest > other->shortest / 4 &&
                belong_together(sorter, order[i], order[n], false))
                own->is_open = other->is_open = true;
        }
    }
}

static void list_meetings(struct sorter *sorter)
{
    struct roster *roster = sorter->roster;
    uint32_t *free_place = roster->by_meeting = g_new(uint32_t, sorter->count);
    for (uint32_t part = 0; part < roster->parts->len; part++) {
        if (is_message(series_of(roster, part)->role))
            continue;
        uint32_t first = set_of(sorter->sets, part);
        if (first == part) {
            roster_part(roster, part)->meeting = roster->meetings->len;
            g_array_append_vals(roster->meetings, &(struct meeting){0, free_place}, 1);
            free_place += sorter->gatherings[part].count;
        }
        roster_part(roster, part)->meeting = roster_part(roster, first)->meeting;
        struct meeting *meeting = roster_meeting(roster, roster_part(roster, part)->meeting);
        roster->by_meeting[meeting->parts - roster->by_meeting + meeting->count++] = part;
    }
}

static int64_t arrival(const struct participation *part, bool by_ends)
{
    return part->time.start - (by_ends ? part->time.end : 0);
}

static void measure_waits(struct roster *roster, const struct meeting *meeting, bool by_starts)
{
    bool by_ends = false;
    uint32_t last = meeting->parts[0];
    for (size_t i = 1; i < meeting->count && !by_starts; i++)
        by_ends |= clock_of_part(roster, meeting->parts[i]) != clock_of_part(roster, last);
    for (size_t i = 1; i < meeting->count; i++)
        if (arrival(roster_part(roster, meeting->parts[i]), by_ends) >
            arrival(roster_part(roster, last), by_ends))
            last = meeting->parts[i];
    for (size_t i = 0; i < meeting->count && meeting->count > 1; i++) {
        struct participation *part = roster_part(roster, meeting->parts[i]);
        part->awaited = last;
        part->wait = MIN(arrival(roster_part(roster, last), by_ends) - arrival(part, by_ends),
                         interval_length(part->time));
    }
}

void find_meetings(struct roster *roster, bool by_starts)
{
    local(sorter) sorter = sorter_init(roster);
    sweep(&sorter, WITHIN_CIRCLES);
    open_pieces(&sorter);
    sweep(&sorter, ACROSS_CIRCLES);
    sweep(&sorter, LATE_LEAVERS);
    list_meetings(&sorter);
    for (size_t i = 0; i < roster->meetings->len; i++)
        measure_waits(roster, roster_meeting(roster, i), by_starts);
}
