/*
 * The slow twin finds the ranges around each piece of work. Here a range finds its run of its
 * thread's launches, and takes their time from running totals, so ranges need no index. That serves
 * a title whose ranges come in order and own only their own thread's launches. Any other title is
 * "tangled", and is counted again launch by launch.
 */
#include "analysis/ranges/owned_time.h"

#include "base/memory.h"
#include "base/parallel.h"
#include "model/ranges.h"
#include "select/selected.h"

#include <string.h>

/** Work that a thread's ranges own, and that a range may also own by another origin. */
struct guest {
    struct interval time;
    int64_t ns;
    uint32_t unit; /* its call's row, or a higher number for a replay of a graph node */
    enum link link;
};

struct launch_lane {
    GArray *calls;  /* the uint32_t rows of the thread's launches, by start */
    GArray *guests; /* by start */
};

struct time_ledger {
    struct trace *trace;
    const struct spans *calls, *ranges;
    struct keys lanes; /* by (pid, tid) */
    uint32_t *lane_at; /* by track; NO_KEY for marks */
    int64_t *total;    /* by call: the time of its work, and then of its lane's up to there too */
    uint32_t units;
    uint32_t *folded; /* by string; or NULL */
    size_t shares;
    struct keys tallies[MAX_WORKERS]; /* (lane, domain, name) to a struct name_tally */
};

/** Positions in a lane, half-open. */
struct lane_part {
    uint32_t first, end;
};

struct name_tally {
    int64_t ns;
    uint32_t first;        /* of all that is counted */
    struct lane_part last; /* counted without a gap, and nothing after it is */
    bool is_tangled;
};

static struct launch_lane *lane_of(struct time_ledger *ledger, int64_t pid, int64_t tid)
{
    struct launch_lane *lane = keys_at(&ledger->lanes, KEY(pid, tid));
    if (!lane->calls)
        *lane = (struct launch_lane){g_array_new(FALSE, FALSE, sizeof(uint32_t)),
                                     g_array_new(FALSE, FALSE, sizeof(struct guest))};
    return lane;
}

static void add_guest(struct time_ledger *ledger, struct work_origin origin, uint32_t unit,
                      int64_t ns)
{
    g_array_append_vals(lane_of(ledger, origin.pid, origin.tid)->guests,
                        &(struct guest){origin.time, ns, unit, origin.link}, 1);
}

static void enter_work(struct time_ledger *ledger, const struct origins *origins,
                       const struct selected *work)
{
    uint32_t kind = work->spans->kind;
    const uint32_t *launches = origins->launches[kind], *creations = origins->creations[kind];
    for (uint32_t row = 0; row < work->count; row++) {
        int64_t ns;
        if (!selected_take(work, row, &ns))
            continue;
        if (creations && creations[row] != NO_ROW) {
            struct work_origin found[MAX_ORIGINS];
            for (size_t i = work_origins(origins, (struct work){kind, row}, found); i-- > 0;)
                add_guest(ledger, found[i], ledger->units, ns);
            ledger->units++;
        } else if (launches[row] != NO_ROW) {
            ledger->total[launches[row]] = add_saturating(ledger->total[launches[row]], ns);
        }
    }
}

static void enter_calls(struct time_ledger *ledger, const struct origins *origins)
{
    const struct spans *calls = ledger->calls;
    g_autofree GArray **list_at = g_new0(GArray *, ledger->trace->tracks.count);
    for (uint32_t row = 0; row < calls->count; row++) {
        if (!ledger->total[row])
            continue;
        const struct track *thread = span_track(ledger->trace, calls, row);
        GArray **list = &list_at[calls->track[row]];
        *list = *list ?: lane_of(ledger, thread->pid, thread->tid)->calls;
        g_array_append_val(*list, row);
        struct work_origin wait = {thread->pid, waiter_of(origins, thread->pid, thread->tid),
                                   span_interval(calls, row), LINK_WAIT};
        if (wait.tid != NO_VALUE)
            add_guest(ledger, wait, row, ledger->total[row]);
    }
}

static int compare_guests(const void *a, const void *b)
{
    return compare_integers(((const struct guest *)a)->time.start,
                            ((const struct guest *)b)->time.start);
}

static bool order_lane(void *context, unsigned worker G_GNUC_UNUSED, size_t number,
                       GError **error G_GNUC_UNUSED)
{
    const struct time_ledger *ledger = context;
    const struct launch_lane *lane = keys_value(&ledger->lanes, number);
    uint32_t *rows = (uint32_t *)lane->calls->data;
    sort_rows(rows, lane->calls->len, ledger->calls->start, NULL);
    for (size_t i = 1; i < lane->calls->len; i++)
        ledger->total[rows[i]] = add_saturating(ledger->total[rows[i]], ledger->total[rows[i - 1]]);
    g_array_sort(lane->guests, compare_guests);
    return true;
}

/** The first position that starts at `time` or later, searching outwards from `near`. */
static inline uint32_t first_from(const struct time_ledger *ledger, const GArray *calls,
                                  size_t near, int64_t time)
{
    return first_row_from(ledger->calls->start, (const uint32_t *)calls->data, 0, calls->len, near,
                          time);
}

/** A range cannot end inside one call and hold a later one, as both are on its thread. */
static inline struct lane_part calls_within(const struct time_ledger *ledger, const GArray *calls,
                                            uint32_t near, struct interval time)
{
    uint32_t first = first_from(ledger, calls, near, time.start),
             end = first_from(ledger, calls, first, add_saturating(time.end, 1));
    while (end > first && ledger->calls->end[g_array_index(calls, uint32_t, end - 1)] > time.end)
        end--;
    return (struct lane_part){first, end};
}

static inline int64_t time_before(const struct time_ledger *ledger, const GArray *calls,
                                  uint32_t position)
{
    return position ? ledger->total[g_array_index(calls, uint32_t, position - 1)] : 0;
}

/** The guests that start in `time`. */
static struct lane_part guests_within(const GArray *guests, struct interval time)
{
    uint32_t bounds[2];
    for (size_t i = 0; i < 2; i++) {
        uint32_t low = 0, high = guests->len;
        while (low < high) {
            uint32_t middle = low + (high - low) / 2;
            int64_t start = g_array_index(guests, struct guest, middle).time.start;
            if (i ? start <= time.end : start < time.start)
                low = middle + 1;
            else
                high = middle;
        }
        bounds[i] = low;
    }
    return (struct lane_part){bounds[0], bounds[1]};
}

static inline uint32_t name_at(const struct time_ledger *ledger, size_t row)
{
    return ledger->folded ? ledger->folded[ledger->ranges->name[row]] : ledger->ranges->name[row];
}

static inline void tally_calls(const struct time_ledger *ledger, const GArray *calls,
                               struct name_tally *tally, struct lane_part own)
{
    if (!tally->last.end)
        tally->first = own.first;
    tally->is_tangled |= own.first < tally->last.first;
    if (own.first > tally->last.end)
        tally->last = (struct lane_part){own.first, own.first};
    if (own.end > tally->last.end) {
        tally->ns +=
            time_before(ledger, calls, own.end) - time_before(ledger, calls, tally->last.end);
        tally->last.end = own.end;
    }
}

static bool tally_share(void *context, unsigned worker G_GNUC_UNUSED, size_t share,
                        GError **error G_GNUC_UNUSED)
{
    struct time_ledger *ledger = context;
    const struct spans *ranges = ledger->ranges;
    struct keys tallies = {3, sizeof(struct name_tally)};
    g_autofree uint32_t *hints = g_new0(uint32_t, ledger->lanes.count + 1);
    size_t end = share_start(ranges->count, share + 1, ledger->shares);
    for (size_t row = share_start(ranges->count, share, ledger->shares); row < end; row++) {
        uint32_t number = ledger->lane_at[ranges->track[row]];
        if (number == NO_KEY)
            continue;
        const struct launch_lane *lane = keys_value(&ledger->lanes, number);
        struct interval time = span_interval(ranges, row);
        struct lane_part own = calls_within(ledger, lane->calls, hints[number], time), guests = {0};
        hints[number] = own.first;
        if (lane->guests->len)
            guests = guests_within(lane->guests, time);
        if (own.first == own.end && guests.first == guests.end)
            continue;
        struct name_tally *tally =
            keys_at(&tallies, KEY(number, span_track(ledger->trace, ranges, row)->domain,
                                  name_at(ledger, row)));
        if (guests.first < guests.end)
            tally->is_tangled = true;
        else
            tally_calls(ledger, lane->calls, tally, own);
    }
    ledger->tallies[share] = tallies;
    return true;
}

struct title_sum {
    int64_t ns;
    bool is_tangled;
};

/** Fills `titles` by title, and `title_of` by (domain, name). */
static void join_shares(struct time_ledger *ledger, struct keys *titles, struct keys *title_of)
{
    local(keys) reached = {2, sizeof(uint32_t)}; /* by (lane, title) */
    for (struct keys *tallies = ledger->tallies; tallies < ledger->tallies + ledger->shares;
         tallies++) {
        for (uint32_t i = 0; i < tallies->count; i++) {
            const int64_t *key = keys_key(tallies, i);
            const struct name_tally *tally = keys_value(tallies, i);
            uint32_t title = keys_add(titles, KEY(range_title(ledger->trace, key[2], key[1])));
            *(uint32_t *)keys_at(title_of, key + 1) = title;
            struct title_sum *sum = keys_value(titles, title);
            uint32_t *end = keys_at(&reached, KEY(key[0], title));
            sum->ns = add_saturating(sum->ns, tally->ns);
            sum->is_tangled |= tally->is_tangled || tally->first < *end;
            *end = MAX(*end, tally->last.end);
        }
        keys_deinit(tallies);
    }
}

struct recount {
    uint32_t *counted_for; /* by unit: 1 + the number of the last title that took it */
    uint8_t *links;        /* by unit: those that `indirect` has it under */
    struct indirect_time *indirect;
};

static int64_t take_unit(struct recount *recount, uint32_t title, struct guest unit)
{
    if (recount->counted_for[unit.unit] == title + 1)
        return 0;
    recount->counted_for[unit.unit] = title + 1;
    indirect_time_add(recount->indirect, BIT(unit.link) & ~recount->links[unit.unit], unit.ns);
    recount->links[unit.unit] |= BIT(unit.link);
    return unit.ns;
}

static int64_t recount_range(const struct time_ledger *ledger, struct recount *recount,
                             uint32_t title, uint32_t row)
{
    const struct launch_lane *lane =
        keys_value(&ledger->lanes, ledger->lane_at[ledger->ranges->track[row]]);
    struct interval time = span_interval(ledger->ranges, row);
    struct lane_part own = calls_within(ledger, lane->calls, 0, time),
                     guests = guests_within(lane->guests, time);
    int64_t ns = 0;
    for (uint32_t i = own.first; i < own.end; i++) {
        struct guest call = {.ns = time_before(ledger, lane->calls, i + 1) -
                                   time_before(ledger, lane->calls, i),
                             .unit = g_array_index(lane->calls, uint32_t, i)};
        ns = add_saturating(ns, take_unit(recount, title, call));
    }
    for (uint32_t i = guests.first; i < guests.end; i++) {
        struct guest guest = g_array_index(lane->guests, struct guest, i);
        if (guest.time.end <= time.end)
            ns = add_saturating(ns, take_unit(recount, title, guest));
    }
    return ns;
}

static void recount_tangled(const struct time_ledger *ledger, const struct keys *titles,
                            const struct keys *title_of, struct indirect_time *indirect)
{
    g_autofree bool *may_be_tangled = g_new0(bool, strings_count(ledger->trace->strings));
    bool has_any = false;
    for (uint32_t i = 0; i < title_of->count; i++) {
        struct title_sum *sum = keys_value(titles, *(uint32_t *)keys_value(title_of, i));
        may_be_tangled[keys_key(title_of, i)[1]] |= sum->is_tangled;
        has_any |= sum->is_tangled;
        sum->ns = sum->is_tangled ? 0 : sum->ns;
    }
    if (!has_any)
        return;
    g_autoptr(GArray) pairs = g_array_new(FALSE, FALSE, sizeof(int64_t)); /* title << 32 | row */
    for (uint32_t row = 0; row < ledger->ranges->count; row++) {
        if (!may_be_tangled[name_at(ledger, row)] ||
            ledger->lane_at[ledger->ranges->track[row]] == NO_KEY)
            continue;
        const uint32_t *title =
            keys_lookup(title_of, KEY(span_track(ledger->trace, ledger->ranges, row)->domain,
                                      name_at(ledger, row)));
        if (title && ((struct title_sum *)keys_value(titles, *title))->is_tangled)
            g_array_append_vals(pairs, &(int64_t){(int64_t)((uint64_t)*title << 32 | row)}, 1);
    }
    sort_integers((int64_t *)pairs->data, pairs->len);
    struct recount recount = {g_new0(uint32_t, ledger->units + 1),
                              g_new0(uint8_t, ledger->units + 1), indirect};
    for (size_t i = 0; i < pairs->len; i++) {
        uint64_t pair = g_array_index(pairs, uint64_t, i);
        struct title_sum *sum = keys_value(titles, pair >> 32);
        sum->ns =
            add_saturating(sum->ns, recount_range(ledger, &recount, pair >> 32, (uint32_t)pair));
    }
    g_free(recount.counted_for);
    g_free(recount.links);
}

/** A map of the strings, as range_names() would cost a column. */
static uint32_t *fold_strings(struct trace *trace, const struct spans *ranges)
{
    uint32_t *folded = g_new0(uint32_t, strings_count(trace->strings));
    for (size_t row = 0; row < ranges->count; row++) {
        if (folded[ranges->name[row]])
            continue;
        g_autofree char *text = fold_name(trace_text(trace, ranges->name[row]));
        folded[ranges->name[row]] = strings_add(trace->strings, text);
    }
    return folded;
}

static void time_ledger_deinit(struct time_ledger *ledger)
{
    for (uint32_t i = 0; i < ledger->lanes.count; i++) {
        struct launch_lane *lane = keys_value(&ledger->lanes, i);
        g_array_unref(lane->calls);
        g_array_unref(lane->guests);
    }
    keys_deinit(&ledger->lanes);
    g_free(ledger->lane_at);
    g_free(ledger->total);
    g_free(ledger->folded);
}

static void fill_ledger(struct time_ledger *ledger, struct selection *selection)
{
    const struct origins *origins = origins_of(selection, false);
    const struct trace *trace = ledger->trace;
    ledger->total = array_new(int64_t, ledger->calls->count + 1);
    memset(ledger->total, 0, ledger->calls->count * sizeof *ledger->total);
    ledger->units = ledger->calls->count;
    for (size_t kind = 0; kind < GPU_KINDS; kind++)
        enter_work(ledger, origins, select_spans(selection, kind, SELECT_LENIENT));
    enter_calls(ledger, origins);
    parallel_for(ledger->lanes.count, order_lane, ledger, NULL);
    ledger->lane_at = g_new(uint32_t, trace->tracks.count);
    for (uint32_t i = 0; i < trace->tracks.count; i++) {
        const struct track *track = trace_track(trace, i);
        ledger->lane_at[i] = track->style == STYLE_MARK
                                 ? NO_KEY
                                 : keys_find(&ledger->lanes, KEY(track->pid, track->tid));
    }
}

void need_owned_time(struct needs *needs)
{
    need_selected(needs, GPU_KIND_BITS, SELECT_LENIENT, 0);
    need_origins(needs);
}

GArray *owned_time_by_title(struct selection *selection, bool folds_names,
                            struct indirect_time *indirect)
{
    struct trace *trace = selection->trace;
    GArray *times = g_array_new(FALSE, FALSE, sizeof(struct owned_time));
    local(time_ledger) ledger = {trace,
                                 trace_spans(trace, KIND_API),
                                 trace_spans(trace, KIND_NVTX),
                                 {2, sizeof(struct launch_lane)}};
    if (!ledger.ranges->count)
        return times;
    fill_ledger(&ledger, selection);
    ledger.folded = folds_names ? fold_strings(trace, ledger.ranges) : NULL;
    ledger.shares = parallel_shares(ledger.ranges->count);
    parallel_for(ledger.shares, tally_share, &ledger, NULL);

    local(keys) titles = {1, sizeof(struct title_sum)};
    local(keys) title_of = {2, sizeof(uint32_t)};
    join_shares(&ledger, &titles, &title_of);
    recount_tangled(&ledger, &titles, &title_of, indirect);
    for (uint32_t i = 0; i < titles.count; i++) {
        struct owned_time time = {keys_key(&titles, i)[0],
                                  ((struct title_sum *)keys_value(&titles, i))->ns};
        if (time.ns)
            g_array_append_val(times, time);
    }
    return times;
}
