/* Who kept the other ranks waiting. */
#include "reports/ranks/evidence.h"
#include "reports/ranks/groups.h"
#include "reports/ranks/who.h"

enum { TOTALS, VERDICT, LATENESS, GROUPS, PEERS, COLLECTIVES, TABLES };

static const struct table_spec straggler_tables[] = {
    [TOTALS] = {"stragglers", "Who arrives last",
                "The cost is the time that all the others together waited for it. Percentages are "
                "shares of all such waiting.",
                (const struct column[]){
                    WHO(""),
                    {"collectives", COLUMN_COUNT, "That it took part in"},
                    {"times_last", COLUMN_COUNT},
                    {"waited_ns", COLUMN_DURATION, "Its own waiting for others in those"},
                    {"cost_ns", COLUMN_DURATION, "The others' waiting for it"},
                    {"cost_pct", COLUMN_PERCENT, "Share of all waiting", FOLD_SHARE, "cost_ns"},
                    {"p2p_ns", COLUMN_DURATION, "Its time in sends, receives and waits"},
                    {"p2p_waited_ns", COLUMN_DURATION, "Of that, until a known peer came"},
                    {"p2p_cost_ns", COLUMN_DURATION, "Its peers' waiting for it"},
                    {0}},
                TABLE_REPLACED, "-cost_ns"},
    [VERDICT] = {"verdict", NULL, NULL,
                 (const struct column[]){{"outcome", COLUMN_TEXT,
                                          "steady, one_off, none or unknown",
                                          .flags = MACHINES_ONLY},
                                         {"rank", COLUMN_ID, .flags = MACHINES_ONLY},
                                         {"pid", COLUMN_ID, .flags = MACHINES_ONLY},
                                         {"gpu", COLUMN_ID, .flags = MACHINES_ONLY},
                                         {"cause", COLUMN_TEXT, .flags = MACHINES_ONLY},
                                         {"text", COLUMN_TEXT, .flags = PARAGRAPH},
                                         {0}},
                 TABLE_LIST | TABLE_WHOLE | TABLE_LATER},
    [LATENESS] = {"lateness", "Late ranks",
                  "How long each held another rank up beyond its own waiting, steadily and in "
                  "one-off delays. Waiting beside other GPU work does not count.",
                  (const struct column[]){
                      WHO(""),
                      {"steady_ns", COLUMN_DURATION},
                      {"one_off_ns", COLUMN_DURATION},
                      {"waited_ns", COLUMN_DURATION, "Its own waiting for others"},
                      {"p2p_ns", COLUMN_DURATION, "Its time in sends, receives and waits",
                       .flags = HIDES_ZEROS},
                      {"cause", COLUMN_TEXT, "If it is steadily late", .flags = OPTIONAL},
                      {"doubt", COLUMN_TEXT, "What its capture gets wrong", .flags = OPTIONAL},
                      {0}},
                  TABLE_RANKED | TABLE_QUIET | TABLE_LATER, "-steady_ns,-one_off_ns"},
    [GROUPS] = {"groups", "Groups", "Ranks whose operations overlap and end together.",
                group_columns, TABLE_RANKED | TABLE_QUIET | TABLE_LATER, "-waited_ns", .brief = 12},
    [PEERS] = {"peers", "Point-to-point waits", "A peer from timing is inferred.", peer_columns,
               TABLE_GROUPED | TABLE_RANKED | TABLE_QUIET | TABLE_LATER, "-waited_ns", .brief = 8},
    [COLLECTIVES] = {"collectives", "Collectives",
                     "Late is how long after the first the last one arrived.",
                     (const struct column[]){
                         {"index", COLUMN_ID, "Among the last one's of that name"},
                         {"start_ns", COLUMN_TIME, "When the last one arrived"},
                         {"participants", COLUMN_COUNT},
                         WHO("last_"),
                         {"late_ns", COLUMN_DURATION},
                         {"cost_ns", COLUMN_DURATION, "Sum of the others' waiting"},
                         {"name", COLUMN_TEXT},
                         {0}},
                     TABLE_RANKED | TABLE_QUIET, "-cost_ns", .brief = 5},
    {0},
};

static void declare_stragglers(struct needs *needs, const struct query *query G_GNUC_UNUSED)
{
    need_evidence(needs, FOR_STRAGGLERS);
}

static bool run_stragglers(struct run *run, GError **error)
{
    if (!run_require_timeline(run, "waiting between ranks", error))
        return false;
    return add_evidence(run, FOR_STRAGGLERS) ||
           fail(error, ERROR_NOT_CAPTURED,
                "collective kernels, such as NCCL's, and MPI calls were not captured; %s",
                trace_advice(run->trace, TOPIC_COLLECTIVES));
}

struct account {
    int64_t operations, times_last, time, waited, cost;
};

struct accounts {
    struct account in_collectives, in_messages;
};

/** NCCL's sends and receives count as collectives where they are the only kernels. */
static bool has_collective_kernels(const struct roster *roster)
{
    for (uint32_t i = 0; i < roster->series.count; i++)
        if (roster_series(roster, i)->role == ROLE_COLLECTIVE &&
            roster_member(roster, roster_series(roster, i)->member)->gpu != NO_VALUE)
            return true;
    return false;
}

static bool is_pairwise(enum role role, bool has_collectives)
{
    return is_message(role) || (role == ROLE_PAIRS && has_collectives);
}

/** By member. */
static struct accounts *keep_accounts(const struct inquiry *inquiry, bool has_collectives)
{
    const struct roster *roster = inquiry->roster;
    struct accounts *all = g_new0(struct accounts, roster->members.count);
    for (uint32_t i = 0; i < roster->parts->len; i++) {
        const struct participation *part = roster_part(roster, i);
        const struct series *series = series_of(roster, i);
        bool is_p2p = is_pairwise(series->role, has_collectives);
        struct account *own =
            is_p2p ? &all[series->member].in_messages : &all[series->member].in_collectives;
        if (circumstances_of(inquiry, i)->is_selected)
            own->time = add_saturating(own->time, interval_length(part->time));
        if (!is_counted(inquiry, i))
            continue;
        struct accounts *last = &all[series_of(roster, part->awaited)->member];
        struct account *awaited = is_p2p ? &last->in_messages : &last->in_collectives;
        own->operations++;
        own->waited = add_saturating(own->waited, part->wait);
        awaited->cost = add_saturating(awaited->cost, part->wait);
    }
    return all;
}

/** Returns how many were found on one rank only. */
static size_t add_collectives(const struct inquiry *inquiry, bool has_collectives,
                              struct accounts *accounts, struct table *table)
{
    const struct roster *roster = inquiry->roster;
    local(keys) counts = {2, sizeof(int64_t)};
    size_t alone = 0;
    for (uint32_t i = 0; i < roster->parts->len; i++) {
        const struct participation *part = roster_part(roster, i);
        const struct series *series = series_of(roster, i);
        if (is_pairwise(series->role, has_collectives))
            continue;
        int64_t index = (*(int64_t *)keys_at(&counts, KEY(series->member, series->name)))++;
        alone += circumstances_of(inquiry, i)->is_selected && part->awaited == NO_KEY;
        if (part->awaited != i || !is_counted(inquiry, i))
            continue;
        const struct meeting *meeting = roster_meeting(roster, part->meeting);
        int64_t participants = 0, late = 0, cost = 0;
        for (const uint32_t *own = meeting->parts; own < meeting->parts + meeting->count; own++) {
            int64_t wait = is_counted(inquiry, *own) ? roster_part(roster, *own)->wait : 0;
            participants += is_counted(inquiry, *own);
            late = MAX(late, wait);
            cost = add_saturating(cost, wait);
        }
        accounts[series->member].in_collectives.times_last += late > 0;
        TABLE_ADD(table, integer_cell(index), integer_cell(part->time.start),
                  integer_cell(participants), WHO_CELLS(member_of(roster, i)), integer_cell(late),
                  integer_cell(cost), text_cell(strings_get(roster->names, series->name)));
    }
    return alone;
}

static void add_ranks(const struct inquiry *inquiry, const struct accounts *accounts,
                      struct table *totals, struct table *lateness)
{
    g_autofree int64_t *in_messages = g_new0(int64_t, inquiry->parties.count);
    for (uint32_t i = 0; i < inquiry->roster->members.count; i++) {
        const struct account *all = &accounts[i].in_collectives, *p2p = &accounts[i].in_messages;
        int64_t *sum = &in_messages[g_array_index(inquiry->party_of, uint32_t, i)];
        *sum = add_saturating(*sum, p2p->time);
        if (all->operations || p2p->operations)
            TABLE_ADD(totals, WHO_CELLS(roster_member(inquiry->roster, i)),
                      integer_cell(all->operations), integer_cell(all->times_last),
                      integer_cell(all->waited), integer_cell(all->cost), integer_cell(p2p->time),
                      integer_cell(p2p->waited), integer_cell(p2p->cost));
    }
    for (uint32_t i = 0; totals->row_count && i < inquiry->parties.count; i++) {
        const struct party *party = inquiry_party(inquiry, i);
        TABLE_ADD(lateness, WHO_CELLS(party), integer_cell(party->late[RECURRING]),
                  integer_cell(party->late[ONE_OFF]),
                  integer_cell(add_saturating(party->waited[RECURRING], party->waited[ONE_OFF])),
                  integer_cell(in_messages[i]), text_cell(cause_name(party)),
                  text_cell(party->doubt));
    }
}

static void add_ruling(const struct namer *namer, bool is_complete, struct table *table)
{
    static const struct party nobody = {NO_VALUE, NO_VALUE, NO_VALUE, NO_VALUE};
    struct ruling ruling = rule_on_lateness(namer, is_complete);
    const struct party *party =
        ruling.party == NO_KEY ? &nobody : inquiry_party(namer->inquiry, ruling.party);
    TABLE_ADD(table, text_cell(ruling.outcome), WHO_CELLS(party), text_cell(cause_name(party)),
              text_cell(ruling.text));
    g_free(ruling.text);
}

static bool conclude_stragglers(const struct query *query, const struct result *partial,
                                struct result *result, GError **error G_GNUC_UNUSED)
{
    owned(inquiry) inquiry = read_evidence(partial, NO_VALUE, false);
    /* The given axis may be wrong, so it decides the plain totals but not who is blamed. */
    owned(inquiry) by_starts =
        query_argument(query, "by-starts") ? read_evidence(partial, NO_VALUE, true) : NULL;
    const struct inquiry *plain = by_starts ?: inquiry;
    judge_lateness(inquiry);
    struct table *tables[TABLES];
    for (size_t i = 0; i < TABLES; i++) {
        tables[i] = result_add_table(result, &straggler_tables[i]);
        if (query->limit)
            tables[i]->spec.brief = 0;
    }
    bool has_collectives = has_collective_kernels(inquiry->roster);
    g_autofree struct accounts *accounts = keep_accounts(plain, has_collectives);
    size_t alone = add_collectives(plain, has_collectives, accounts, tables[COLLECTIVES]);
    struct namer namer = namer_init(inquiry);
    add_ranks(inquiry, accounts, tables[TOTALS], tables[LATENESS]);
    add_ruling(&namer, !result_standing(partial, NULL).is_partial, tables[VERDICT]);
    add_groups(&namer, tables[GROUPS]);
    add_peers(inquiry, tables[PEERS]);
    size_t axes = 0;
    for (uint32_t i = 0; i < inquiry->roster->clocks->len; i++)
        axes += roster_clock(inquiry->roster, i)->axis == i;
    if (axes > 1)
        result_note(
            result,
            "the ranks fall into %zu sets that share no operation, and each set is judged alone",
            axes);
    if (alone)
        result_note(result,
                    "%zu collective(s) were found on one rank only; give the files of all ranks",
                    alone);
    return true;
}

const struct report straggler_reports[] = {
    {"stragglers", "Which rank holds the others up, and why", declare_stragglers, run_stragglers,
     straggler_tables, NULL, "by-starts",
     .help = "The parts of one operation have one name, overlap and end together. Across files, "
             "arrivals are measured back from that end, which needs no common clock. With "
             "by-starts, the tables stragglers and collectives compare them on the axis that "
             "--align gives.",
     .tabs = (const struct tab[]){{5, "ranks", "Ranks", "stragglers", TAB_OF_RANKS}, {0}},
     .has_several_tables = true, .conclude = conclude_stragglers},
    {0},
};
