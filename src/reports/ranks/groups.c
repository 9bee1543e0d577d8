#include "reports/ranks/groups.h"

#include "reports/ranks/who.h"

const struct column group_columns[] = {{"size", COLUMN_COUNT},
                                       {"operations", COLUMN_COUNT},
                                       {"waited_ns", COLUMN_DURATION, "Summed over its members"},
                                       {"members", COLUMN_TEXT},
                                       {"name", COLUMN_TEXT},
                                       {0}};

const struct column peer_columns[] = {
    WHO(""),
    {"peer_rank", COLUMN_ID, .flags = OPTIONAL},
    {"peer_pid", COLUMN_ID},
    {"calls", COLUMN_COUNT, NULL, FOLD_SUM},
    {"total_ns", COLUMN_DURATION, "In those calls", FOLD_SUM},
    {"waited_ns", COLUMN_DURATION, "Until the peer's call began", FOLD_SUM},
    {"peer_from", COLUMN_TEXT, "mpi if the capture names the peer; timing if it is inferred"},
    {0}};

/** The meetings of one name that have just the same members. */
struct group {
    uint32_t example; /* a meeting */
    int64_t operations, waited;
};

static bool is_selected(const struct inquiry *inquiry, const struct meeting *meeting)
{
    return is_counted(inquiry, roster_part(inquiry->roster, meeting->parts[0])->awaited);
}

static struct keys find_groups(const struct inquiry *inquiry)
{
    const struct roster *roster = inquiry->roster;
    struct keys groups = {2, sizeof(struct group)};
    for (uint32_t m = 0; m < roster->meetings->len; m++) {
        const struct meeting *meeting = roster_meeting(roster, m);
        if (meeting->count < 2 || !is_selected(inquiry, meeting))
            continue;
        uint64_t members = 0;
        int64_t waited = 0;
        for (const uint32_t *part = meeting->parts; part < meeting->parts + meeting->count;
             part++) {
            members += hash_mix(hash_mix(series_of(roster, *part)->member, 1), 2);
            if (is_counted(inquiry, *part))
                waited = add_saturating(waited, roster_part(roster, *part)->wait);
        }
        struct group *group =
            keys_at(&groups, KEY((int64_t)members, series_of(roster, meeting->parts[0])->name));
        *group = (struct group){m, group->operations + 1, add_saturating(group->waited, waited)};
    }
    return groups;
}

/** An operation that some capture lacks would look like a smaller group of its own. */
static void absorb_incomplete(const struct roster *roster, struct keys *groups)
{
    g_autofree struct group **commonest = g_new0(struct group *, roster->series.count);
    for (uint32_t g = 0; g < groups->count; g++) {
        struct group *group = keys_value(groups, g);
        const struct meeting *meeting = roster_meeting(roster, group->example);
        for (size_t i = 0; i < meeting->count; i++) {
            struct group **best = &commonest[roster_part(roster, meeting->parts[i])->series];
            *best = *best && (*best)->operations >= group->operations ? *best : group;
        }
    }
    for (uint32_t g = 0; g < groups->count; g++) {
        struct group *group = keys_value(groups, g);
        const struct meeting *meeting = roster_meeting(roster, group->example);
        struct group *whole = commonest[roster_part(roster, meeting->parts[0])->series];
        bool is_within = whole->operations > 2 * group->operations;
        for (size_t i = 1; i < meeting->count; i++)
            is_within &= commonest[roster_part(roster, meeting->parts[i])->series] == whole;
        if (!is_within)
            continue;
        whole->operations += group->operations;
        whole->waited = add_saturating(whole->waited, group->waited);
        group->operations = 0;
    }
}

void add_groups(const struct namer *namer, struct table *table)
{
    const struct roster *roster = namer->inquiry->roster;
    local(keys) groups = find_groups(namer->inquiry);
    absorb_incomplete(roster, &groups);
    for (uint32_t g = 0; g < groups.count; g++) {
        const struct group *group = keys_value(&groups, g);
        const struct meeting *meeting = roster_meeting(roster, group->example);
        if (!group->operations)
            continue;
        g_autofree uint32_t *parties = g_new(uint32_t, meeting->count);
        for (size_t i = 0; i < meeting->count; i++)
            parties[i] = party_number(namer->inquiry, meeting->parts[i]);
        g_autofree char *members = name_parties(namer, parties, meeting->count);
        TABLE_ADD(table, integer_cell(meeting->count), integer_cell(group->operations),
                  integer_cell(group->waited), text_cell(members),
                  text_cell(strings_get(roster->names, keys_key(&groups, g)[1])));
    }
}

void add_peers(const struct inquiry *inquiry, struct table *table)
{
    const struct roster *roster = inquiry->roster;
    for (uint32_t i = 0; i < roster->parts->len; i++) {
        const struct participation *part = roster_part(roster, i);
        if (!is_message(series_of(roster, i)->role) || !is_counted(inquiry, i))
            continue;
        const struct member *own = member_of(roster, i), *peer = member_of(roster, part->awaited);
        TABLE_ADD(table, WHO_CELLS(own), integer_cell(peer->rank), integer_cell(peer->pid),
                  integer_cell(1), integer_cell(interval_length(part->time)),
                  integer_cell(part->wait), text_cell(part->is_inferred ? "timing" : "mpi"));
    }
}
