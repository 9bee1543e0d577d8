#include "analysis/ranks/roster.h"

struct roster *roster_create(void)
{
    struct roster *roster = g_new(struct roster, 1);
    *roster = (struct roster){strings_create(),
                              g_array_new(FALSE, FALSE, sizeof(struct clock)),
                              g_array_new(FALSE, FALSE, sizeof(struct participation)),
                              g_array_new(FALSE, FALSE, sizeof(struct meeting)),
                              {3, sizeof(struct member)},
                              {3, sizeof(struct series)}};
    return roster;
}

void roster_destroy(struct roster *roster)
{
    if (!roster)
        return;
    strings_destroy(roster->names);
    g_array_unref(roster->clocks);
    g_array_unref(roster->parts);
    g_array_unref(roster->meetings);
    keys_deinit(&roster->members);
    keys_deinit(&roster->series);
    g_free(roster->by_series);
    g_free(roster->by_meeting);
    g_free(roster->ends);
    g_free(roster);
}

uint32_t roster_add_clock(struct roster *roster, int64_t wall, const char *host)
{
    struct clock clock = {wall, strings_add(roster->names, host), roster->clocks->len};
    g_array_append_val(roster->clocks, clock);
    return clock.axis;
}

uint32_t roster_add_member(struct roster *roster, struct member member)
{
    uint32_t known = roster->members.count,
             number = keys_add(&roster->members, KEY(member.file, member.pid, member.gpu));
    if (number == known)
        *roster_member(roster, number) = member;
    return number;
}

void roster_add_part(struct roster *roster, uint32_t member, const struct sighting *sighting)
{
    uint32_t name = strings_add(roster->names, sighting->name),
             number = keys_add(&roster->series, KEY(member, name, sighting->channel));
    struct series *series = roster_series(roster, number);
    *series = (struct series){member, name, sighting->role, series->count + 1};
    struct participation part = {sighting->time, {sighting->peers[0], sighting->peers[1]},
                                 sighting->tag,  number,
                                 NO_KEY,         NO_KEY};
    g_array_append_val(roster->parts, part);
}

void roster_index(struct roster *roster)
{
    size_t count = roster->parts->len;
    g_autofree int64_t *ends = g_new(int64_t, count);
    g_autofree size_t *next = g_new(size_t, roster->series.count);
    roster->by_series = g_new(uint32_t, count);
    roster->ends = g_new(int64_t, count);
    for (size_t i = 0, first = 0; i < roster->series.count; i++) {
        struct series *series = roster_series(roster, i);
        series->parts = roster->by_series + first;
        series->ends = roster->ends + first;
        next[i] = first;
        first += series->count;
    }
    for (uint32_t part = 0; part < count; part++) {
        ends[part] = roster_part(roster, part)->time.end;
        roster->by_series[next[roster_part(roster, part)->series]++] = part;
    }
    for (size_t i = 0; i < roster->series.count; i++) {
        size_t own = roster_series(roster, i)->count;
        sort_rows(roster->by_series + next[i] - own, own, ends, NULL);
    }
    for (size_t i = 0; i < count; i++)
        roster->ends[i] = ends[roster->by_series[i]];
}
