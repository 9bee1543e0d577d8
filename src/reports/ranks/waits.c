/* When each rank waited for another, and when it was waited for. The viewer draws it. */
#include "reports/ranks/evidence.h"

static const struct table_spec wait_table = {
    "waits", NULL, NULL,
    (const struct column[]){{"rank", COLUMN_ID, "Of the file; empty if there is only one"},
                            {"gpu", COLUMN_ID, "Empty for MPI calls that belong to no single GPU"},
                            {"state", COLUMN_TEXT, "waiting, or awaited"},
                            {"start_ns", COLUMN_TIME},
                            {"end_ns", COLUMN_TIME},
                            {0}}};

static void declare_waits(struct needs *needs, const struct query *query G_GNUC_UNUSED)
{
    need_evidence(needs, FOR_OVERVIEW);
}

static bool run_waits(struct run *run, GError **error)
{
    if (!run_require_timeline(run, "waiting between ranks", error))
        return false;
    add_evidence(run, FOR_OVERVIEW);
    return true;
}

static void add_wait(const struct inquiry *inquiry, uint32_t part, const char *state,
                     struct interval time, struct table *table)
{
    const struct party *party = inquiry_party(inquiry, party_number(inquiry, part));
    if (interval_length(time))
        TABLE_ADD(table, integer_cell(party->file), integer_cell(party->gpu), text_cell(state),
                  integer_cell(time.start), integer_cell(time.end));
}

/** Each time is on the clock of the rank that it is about, so the ranks need not be aligned. */
static void list_waits(struct result *result)
{
    owned(inquiry) inquiry = take_evidence(result);
    struct table *table = result_add_table(result, &wait_table);
    size_t count = inquiry ? inquiry->roster->parts->len : 0;
    g_autofree int64_t *caused = g_new0(int64_t, count);
    for (uint32_t i = 0; i < count; i++) {
        const struct participation *part = roster_part(inquiry->roster, i);
        if (!is_counted(inquiry, i))
            continue;
        caused[part->awaited] = MAX(caused[part->awaited], exposed_wait(inquiry, i));
        add_wait(inquiry, i, "waiting",
                 (struct interval){part->time.start, part->time.start + part->wait}, table);
    }
    for (uint32_t i = 0; i < count; i++) {
        int64_t arrival = roster_part(inquiry->roster, i)->time.start;
        add_wait(inquiry, i, "awaited", (struct interval){time_plus(arrival, -caused[i]), arrival},
                 table);
    }
}

const struct report wait_reports[] = {
    {"waits", "When each rank waited for another", declare_waits, run_waits, &wait_table,
     .is_unlisted = true, .compare_ranks = list_waits},
    {0},
};
