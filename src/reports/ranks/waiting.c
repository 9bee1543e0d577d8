#include "reports/ranks/waiting.h"

#include "base/units.h"
#include "reports/ranks/blame.h"

#include <string.h>

/** NO_VALUE if it is empty, or the table has no such column. */
static int64_t number_in(const struct table *table, size_t row, const char *name)
{
    for (size_t i = 0; i < table->column_count; i++)
        if (strcmp(table->columns[i].name, name) == 0 &&
            table_cell(table, row, i).type == CELL_INTEGER)
            return table_cell(table, row, i).integer;
    return NO_VALUE;
}

/** (file, pid, gpu), and the same with no pid, to the time that it waited. */
static struct keys sum_waiting(const struct inquiry *inquiry)
{
    struct keys sums = {3, sizeof(int64_t)};
    for (uint32_t part = 0; inquiry && part < inquiry->roster->parts->len; part++) {
        const struct member *member = member_of(inquiry->roster, part);
        if (member->gpu == NO_VALUE || !is_counted(inquiry, part))
            continue;
        const int64_t pids[] = {NO_VALUE, member->pid};
        for (size_t i = 0; i < 1U + (member->pid != NO_VALUE); i++) {
            int64_t *sum = keys_at(&sums, KEY(member->file, pids[i], member->gpu));
            *sum = add_saturating(*sum, exposed_wait(inquiry, part));
        }
    }
    return sums;
}

bool set_waiting_apart(const struct inquiry *inquiry, struct table *table, const char *working)
{
    local(keys) sums = sum_waiting(inquiry);
    bool is_one_file = !sums.count || keys_key(&sums, 0)[0] == NO_VALUE, has_some = false;
    for (size_t row = 0; row < table->row_count; row++) {
        int64_t most = number_in(table, row, "waiting_ns");
        const int64_t *sum =
            keys_lookup(&sums, KEY(is_one_file ? NO_VALUE : number_in(table, row, "rank"),
                                   number_in(table, row, "pid"), number_in(table, row, "gpu")));
        if (most <= 0)
            continue;
        int64_t waiting = sum ? MIN(*sum, most) : NO_VALUE;
        table_set(table, row, table_column(table, "waiting_ns"), integer_cell(waiting));
        if (waiting > 0)
            table_set(table, row, table_column(table, working),
                      integer_cell(number_in(table, row, working) - waiting));
        has_some |= waiting > 0;
    }
    return has_some;
}

void swap_columns(struct table *table, const char *shown, const char *hidden)
{
    g_auto(GStrv) to_show = g_strsplit(shown, " ", -1);
    g_auto(GStrv) to_hide = g_strsplit(hidden, " ", -1);
    for (char **name = to_show; *name; name++)
        table->columns[table_column(table, *name)].flags &= ~MACHINES_ONLY;
    for (char **name = to_hide; *name; name++)
        table->columns[table_column(table, *name)].flags |= MACHINES_ONLY;
}

/** From when another began to wait for the party, where that took longest. */
static struct interval worst_delay(const struct inquiry *inquiry, const struct party *party)
{
    struct holdup worst = party->worst[RECURRING];
    struct interval time = roster_part(inquiry->roster, worst.part)->time;
    return (struct interval){time_plus(time.start, -worst.time), time.end};
}

void add_straggler_findings(const struct inquiry *inquiry, struct table *findings)
{
    enum { MOST = 2 }; /* `stragglers` lists them all */
    if (!inquiry || !findings)
        return;
    g_autoptr(GArray) stragglers = find_stragglers(inquiry);
    struct namer namer = namer_init(inquiry);
    for (size_t i = 0; i < MIN(stragglers->len, MOST); i++) {
        uint32_t number = g_array_index(stragglers, uint32_t, i);
        const struct party *party = inquiry_party(inquiry, number);
        struct interval time = worst_delay(inquiry, party);
        g_autofree char *evidence = describe_straggler(&namer, number);
        g_autofree char *window =
            g_strconcat("--time ", typed_window(time.start, time.end).text, NULL);
        findings->rank = party->file;
        TABLE_ADD(findings, NULL_CELL, text_cell("straggler"), integer_cell(party->gpu),
                  integer_cell(party->pid), integer_cell((int64_t)party->times_late),
                  integer_cell(time.start), integer_cell(time.end), text_cell(window),
                  text_cell(evidence),
                  text_cell("Fix this rank first: the others' time in communication is partly "
                            "waiting for it. `stats -r stragglers` says more, and `nspan why` "
                            "gives the gains."),
                  integer_cell(party->late[RECURRING]), integer_cell(1));
        findings->spec.brief += findings->spec.brief || findings->spec.flags & TABLE_MINOR;
        findings->spec.flags &= ~TABLE_MINOR;
    }
}
