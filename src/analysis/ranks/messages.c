/* The peer that each point-to-point MPI call waited for. */
#include "analysis/ranks/matching.h"

enum {
    NEIGHBOURS = 48, /* calls that end just before or after one, among which its peer is sought */
    HABIT = 3,       /* an inferred peer must be the likeliest one in one of so many calls */
};

struct messages {
    struct roster *roster;
    uint32_t *order; /* the calls, by their ends on the axis */
    size_t count;
    struct interval *times; /* by part, on the axis */
    struct keys ranks;      /* (axis, MPI rank) to a member */
    struct keys habits;     /* (series, member) to how often that was its likeliest peer */
};

static void messages_deinit(struct messages *messages)
{
    g_free(messages->order);
    g_free(messages->times);
    keys_deinit(&messages->ranks);
    keys_deinit(&messages->habits);
}

static struct messages messages_init(struct roster *roster)
{
    size_t count = roster->parts->len;
    struct messages messages = {roster,
                                g_new(uint32_t, count),
                                0,
                                g_new(struct interval, count),
                                {2, sizeof(uint32_t)},
                                {2, sizeof(size_t)}};
    g_autofree int64_t *ends = g_new(int64_t, count);
    for (uint32_t part = 0; part < count; part++) {
        if (!is_message(series_of(roster, part)->role))
            continue;
        messages.times[part] = part_on_axis(roster, part);
        ends[part] = messages.times[part].end;
        messages.order[messages.count++] = part;
    }
    sort_rows(messages.order, messages.count, ends, NULL);
    for (uint32_t i = 0; i < roster->members.count; i++) {
        const struct member *member = roster_member(roster, i);
        if (member->gpu == NO_VALUE && member->mpi_rank != NO_VALUE)
            *(uint32_t *)keys_at(&messages.ranks, KEY(roster_clock(roster, member->clock)->axis,
                                                      member->mpi_rank)) = i;
    }
    return messages;
}

/** MPI_Isend and its like return at once, whatever their peer does. */
static bool can_wait(const struct roster *roster, uint32_t part)
{
    return !g_str_has_prefix(strings_get(roster->names, series_of(roster, part)->name), "MPI_I");
}

/** A call that ended before its peer's began did not wait for it: its message was buffered. */
static void await(struct messages *messages, uint32_t part, uint32_t peer, bool is_inferred)
{
    struct participation *own = roster_part(messages->roster, part);
    struct interval time = messages->times[part];
    int64_t arrived = messages->times[peer].start;
    own->awaited = peer;
    own->is_inferred = is_inferred;
    if (arrived > time.start && arrived <= time.end && can_wait(messages->roster, part))
        own->wait = MIN(arrived - time.start, interval_length(own->time));
}

/** The sends and the receives from one rank to another with one tag. */
struct route {
    GArray *sides[2];
};

static void follow_route(struct messages *messages, const struct route *route)
{
    const GArray *sends = route->sides[0], *receives = route->sides[1];
    if (!sends || !receives || sends->len != receives->len)
        return;
    const uint32_t *sent = (uint32_t *)sends->data, *received = (uint32_t *)receives->data;
    /* Where the captures cover different messages, some would arrive before they were sent. */
    for (size_t i = 0; i < sends->len; i++)
        if (can_wait(messages->roster, received[i]) &&
            messages->times[received[i]].end + CALL_ENDS_NS < messages->times[sent[i]].start)
            return;
    for (size_t i = 0; i < sends->len; i++) {
        await(messages, received[i], sent[i], false);
        await(messages, sent[i], received[i], false);
    }
}

/** MPI delivers the messages of one route in order. */
static void pair_in_order(struct messages *messages)
{
    const struct roster *roster = messages->roster;
    local(keys) routes = {3, sizeof(struct route)};
    for (size_t i = 0; i < messages->count; i++) {
        uint32_t call = messages->order[i], own = series_of(roster, call)->member;
        enum role role = series_of(roster, call)->role;
        const struct participation *part = roster_part(roster, call);
        const uint32_t *peer =
            keys_lookup(&messages->ranks, KEY(clock_of_part(roster, call)->axis, part->peers[0]));
        if (!peer || *peer == own || (role != ROLE_SEND && role != ROLE_RECEIVE))
            continue;
        struct route *route = keys_at(&routes, role == ROLE_SEND ? KEY(own, *peer, part->tag)
                                                                 : KEY(*peer, own, part->tag));
        GArray **side = &route->sides[role == ROLE_RECEIVE];
        *side = *side ?: g_array_new(FALSE, FALSE, sizeof(uint32_t));
        g_array_append_val(*side, call);
    }
    for (uint32_t i = 0; i < routes.count; i++) {
        struct route *route = keys_value(&routes, i);
        follow_route(messages, route);
        g_clear_pointer(&route->sides[0], g_array_unref);
        g_clear_pointer(&route->sides[1], g_array_unref);
    }
}

static bool names(const struct roster *roster, uint32_t part, uint32_t other)
{
    const int64_t *peers = roster_part(roster, part)->peers,
                  rank = member_of(roster, other)->mpi_rank;
    return rank != NO_VALUE && (peers[0] == rank || peers[1] == rank);
}

/** Whether the tables allow it. */
static bool may_name(const struct roster *roster, uint32_t part, uint32_t other)
{
    return roster_part(roster, part)->peers[0] == NO_VALUE ||
           member_of(roster, other)->mpi_rank == NO_VALUE || names(roster, part, other);
}

/** Whether `other` can be the other side of the call, and ends with it. */
static bool may_be_peer(const struct messages *messages, uint32_t part, uint32_t other)
{
    struct interval own = messages->times[part], time = messages->times[other];
    int64_t shared = interval_length(interval_clip(own, time));
    if (time.start > own.end ||
        time_between(own.end, time.end) > CLOCK_ERROR_NS + shared / 10 + interval_length(own) / 100)
        return false;
    const struct roster *roster = messages->roster;
    const struct series *a = series_of(roster, part), *b = series_of(roster, other);
    if (a->member == b->member ||
        clock_of_part(roster, part)->axis != clock_of_part(roster, other)->axis)
        return false;
    if (a->role == ROLE_SHARED || b->role == ROLE_SHARED)
        return a->name == b->name;
    return (a->role != b->role || a->role == ROLE_EXCHANGE) && may_name(roster, part, other) &&
           may_name(roster, other, part);
}

static bool is_habit(const struct messages *messages, uint32_t part, uint32_t other)
{
    const struct roster *roster = messages->roster;
    const struct series *a = series_of(roster, part), *b = series_of(roster, other);
    const size_t *count =
        keys_lookup(&messages->habits, KEY(roster_part(roster, part)->series, b->member));
    return a->role == ROLE_SHARED || names(roster, part, other) || names(roster, other, part) ||
           (count && *count * HABIT >= MIN(a->count, b->count));
}

/** The possible peer that ends closest or, with `by_habit`, the usual one that came last. */
static uint32_t choose_peer(const struct messages *messages, size_t place, bool by_habit)
{
    uint32_t part = messages->order[place], best = NO_KEY;
    int64_t least = INT64_MAX;
    for (size_t i = place - MIN(place, NEIGHBOURS); i <= place + NEIGHBOURS && i < messages->count;
         i++) {
        uint32_t other = messages->order[i];
        int64_t distance =
            by_habit ? -messages->times[other].start
                     : time_between(messages->times[other].end, messages->times[part].end);
        if (distance < least && may_be_peer(messages, part, other) &&
            (!by_habit || is_habit(messages, part, other))) {
            best = other;
            least = distance;
        }
    }
    return best;
}

void find_peers(struct roster *roster)
{
    if (roster->members.count < 2)
        return;
    local(messages) messages = messages_init(roster);
    pair_in_order(&messages);
    for (int by_habit = 0; by_habit < 2; by_habit++) {
        for (size_t i = 0; i < messages.count; i++) {
            uint32_t call = messages.order[i];
            const struct participation *part = roster_part(roster, call);
            uint32_t peer = part->awaited == NO_KEY ? choose_peer(&messages, i, by_habit) : NO_KEY;
            if (peer != NO_KEY && by_habit)
                await(&messages, call, peer,
                      !names(roster, call, peer) && !names(roster, peer, call));
            else if (peer != NO_KEY)
                ++*(size_t *)keys_at(&messages.habits,
                                     KEY(part->series, series_of(roster, peer)->member));
        }
    }
}
