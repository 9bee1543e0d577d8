#include "reports/ranks/blame.h"

#include "base/kernel_names.h"
#include "base/units.h"

#include <inttypes.h>

#define DURATION(ns) readable_duration((double)(ns)).text

static int64_t number_of(const struct namer *namer, uint32_t number)
{
    const struct party *party = inquiry_party(namer->inquiry, number);
    return namer->scheme == BY_RANKS  ? party->rank
           : namer->scheme == BY_GPUS ? party->gpu
                                      : party->pid;
}

struct namer namer_init(const struct inquiry *inquiry)
{
    struct namer namer = {inquiry};
    for (; namer.scheme < BY_EVERYTHING; namer.scheme++) {
        local(keys) seen = {1};
        for (uint32_t i = 0; i < inquiry->parties.count; i++)
            if (number_of(&namer, i) != NO_VALUE &&
                (namer.scheme == BY_RANKS || inquiry_party(inquiry, i)->file == NO_VALUE))
                keys_add(&seen, KEY(number_of(&namer, i)));
        if (seen.count == inquiry->parties.count)
            break;
    }
    return namer;
}

static int compare_parties(const void *first, const void *second, void *context)
{
    const struct namer *namer = context;
    uint32_t one = *(const uint32_t *)first, other = *(const uint32_t *)second;
    const struct party *a = inquiry_party(namer->inquiry, one),
                       *b = inquiry_party(namer->inquiry, other);
    return namer->scheme != BY_EVERYTHING
               ? compare_integers(number_of(namer, one), number_of(namer, other))
               : compare_integers(a->rank, b->rank)
                     ?: compare_integers(a->pid, b->pid) ?: compare_integers(a->gpu, b->gpu);
}

static void append_in_full(GString *text, const struct party *party)
{
    if (party->rank != NO_VALUE)
        g_string_append_printf(text, "rank %" PRId64 " ", party->rank);
    if (party->pid != NO_VALUE)
        g_string_append_printf(text, "process %" PRId64, party->pid);
    if (party->gpu != NO_VALUE)
        g_string_append_printf(text, " GPU %" PRId64, party->gpu);
}

char *name_parties(const struct namer *namer, uint32_t *parties, size_t count)
{
    static const char *const words[][2] = {
        {"rank ", "ranks "}, {"GPU ", "GPUs "}, {"process ", "processes "}, {"", ""}};
    g_qsort_with_data(parties, (int)count, sizeof *parties, compare_parties, (void *)namer);
    GString *text = g_string_new(words[namer->scheme][count > 1]);
    for (size_t first = 0, last = 0; first < count; first = ++last) {
        g_string_append(text, first ? ", " : "");
        if (namer->scheme == BY_EVERYTHING) {
            append_in_full(text, inquiry_party(namer->inquiry, parties[first]));
            continue;
        }
        while (last + 1 < count &&
               number_of(namer, parties[last + 1]) - 1 == number_of(namer, parties[last]))
            last++;
        g_string_append_printf(text, "%" PRId64, number_of(namer, parties[first]));
        if (last > first)
            g_string_append_printf(text, "-%" PRId64, number_of(namer, parties[last]));
    }
    return g_string_free(text, FALSE);
}

static char *name_party(const struct namer *namer, uint32_t party)
{
    return name_parties(namer, &party, 1);
}

const char *cause_name(const struct party *party)
{
    static const char *const names[] = {
        "unknown", "gpu_work", "slower_kernels", "more_work", "copies", "communication", "host"};
    return party->is_straggler ? names[party->cause] : NULL;
}

static int compare_lateness(const void *first, const void *second, void *inquiry)
{
    return compare_integers(inquiry_party(inquiry, *(const uint32_t *)second)->late[RECURRING],
                            inquiry_party(inquiry, *(const uint32_t *)first)->late[RECURRING]);
}

GArray *find_stragglers(const struct inquiry *inquiry)
{
    GArray *found = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    for (uint32_t i = 0; i < inquiry->parties.count; i++)
        if (inquiry_party(inquiry, i)->is_straggler)
            g_array_append_val(found, i);
    g_array_sort_with_data(found, compare_lateness, (void *)inquiry);
    return found;
}

static void append_cause(GString *text, const struct inquiry *inquiry, const struct party *party)
{
    static const char *const phrases[] = {
        [LATE_UNKNOWN] = "The captures do not show why.",
        [LATE_GPU_WORK] = "It spends longer in kernels.",
        [LATE_MORE_WORK] = "It has more work: more kernels, or larger ones.",
        [LATE_COPIES] = "It spends longer in copies.",
        [LATE_COMMUNICATION] = "It spends longer in other communication, so the cause may be a "
                               "slow link or a rank that is not in these files.",
        [LATE_HOST] = "Its host is slow: the GPU sits idle for longer, waiting for the CPU."};
    if (party->cause != LATE_SLOWER_KERNELS) {
        g_string_append_printf(text, " %s", phrases[party->cause]);
        return;
    }
    g_autofree char *kernel = short_kernel_name(strings_get(inquiry->roster->names, party->kernel));
    g_string_append_printf(text,
                           " Its kernels are slower: the same ones take %s%% longer, and %s loses "
                           "most.",
                           decimal_rounded(100 * party->slowdown, 0).text, kernel);
}

char *describe_straggler(const struct namer *namer, uint32_t number)
{
    const struct party *party = inquiry_party(namer->inquiry, number),
                       *waiter = inquiry_party(namer->inquiry, party->victim[RECURRING]);
    g_autofree char *name = name_party(namer, number),
                    *victim = name_party(namer, party->victim[RECURRING]);
    GString *text = g_string_new(NULL);
    g_string_printf(text, "%s %s steadily late: it holds %s up %s times, for %s in all.", name,
                    party->doubt || waiter->doubt ? "may be" : "is", victim,
                    readable_count((int64_t)party->times_late).text,
                    DURATION(party->late[RECURRING]));
    text->str[0] = g_ascii_toupper(text->str[0]);
    if (party->doubt || waiter->doubt)
        g_string_append_printf(text, " The capture of %s is in doubt, as %s.",
                               party->doubt ? name : victim, party->doubt ?: waiter->doubt);
    else
        append_cause(text, namer->inquiry, party);
    return g_string_free(text, FALSE);
}

/** The party that is latest in that way, if that matters; or NO_KEY. */
static uint32_t find_latest(const struct inquiry *inquiry, enum habit habit)
{
    uint32_t worst = 0;
    for (uint32_t i = 1; i < inquiry->parties.count; i++)
        if (inquiry_party(inquiry, i)->late[habit] > inquiry_party(inquiry, worst)->late[habit])
            worst = i;
    const struct party *party = inquiry_party(inquiry, worst);
    return matters_to(party, party->late[habit]) ? worst : NO_KEY;
}

static uint32_t append_one_off(GString *text, const struct namer *namer)
{
    const struct inquiry *inquiry = namer->inquiry;
    uint32_t worst = find_latest(inquiry, ONE_OFF);
    if (worst == NO_KEY)
        return NO_KEY;
    const struct party *party = inquiry_party(inquiry, worst);
    g_autofree char *name = name_party(namer, worst);
    g_autofree char *operation = short_kernel_name(strings_get(
        inquiry->roster->names, series_of(inquiry->roster, party->worst[ONE_OFF].part)->name));
    g_string_append_printf(text, " In one-off delays, %s cost %s, most of all at %s.", name,
                           DURATION(party->late[ONE_OFF]), operation);
    return worst;
}

/** The parties that cannot be cleared: their captures are flawed, or their partners are missing. */
static GArray *find_unjudged(const struct inquiry *inquiry, size_t *matched)
{
    struct company {
        bool has_met;
        int64_t alone, trailing; /* in collectives: between its meetings, and since the last */
    };
    g_autofree struct company *all = g_new0(struct company, inquiry->parties.count);
    for (uint32_t i = 0; i < inquiry->roster->parts->len; i++) {
        const struct participation *part = roster_part(inquiry->roster, i);
        struct company *own = &all[party_number(inquiry, i)];
        *matched += is_counted(inquiry, i);
        if (is_counted(inquiry, i))
            *own = (struct company){true, add_saturating(own->alone, own->trailing)};
        else if (own->has_met && part->meeting != NO_KEY &&
                 circumstances_of(inquiry, i)->is_selected)
            own->trailing = add_saturating(own->trailing, interval_length(part->time) -
                                                              circumstances_of(inquiry, i)->hidden);
    }
    GArray *found = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    for (uint32_t i = 0; i < inquiry->parties.count; i++) {
        const struct party *party = inquiry_party(inquiry, i);
        if (!party->is_straggler &&
            (!all[i].has_met || party->doubt || all[i].alone > party->span / 10))
            g_array_append_val(found, i);
    }
    return found;
}

static void append_parties(GString *text, const struct namer *namer, const char *before,
                           uint32_t *parties, size_t count, const char *after)
{
    g_autofree char *names = count ? name_parties(namer, parties, count) : NULL;
    if (names)
        g_string_append_printf(text, " %s%s%s", before, names, after);
}

struct ruling rule_on_lateness(const struct namer *namer, bool is_complete)
{
    size_t matched = 0;
    g_autoptr(GArray) unjudged = find_unjudged(namer->inquiry, &matched);
    if (!matched)
        return (struct ruling){"unknown", NO_KEY,
                               g_strdup("No operation was found on two ranks, so it is not known "
                                        "who is late. Give the captures of all ranks of one run.")};
    g_autoptr(GArray) stragglers = find_stragglers(namer->inquiry);
    uint32_t *late = (uint32_t *)stragglers->data;
    bool is_sure = is_complete && !unjudged->len;
    g_autofree char *lead =
        stragglers->len
            ? describe_straggler(namer, late[0])
            : g_strdup(is_sure ? "No rank is steadily late."
                               : "None of the ranks that can be judged is steadily late.");
    GString *text = g_string_new(lead);
    if (stragglers->len > 1)
        append_parties(text, namer, "Also steadily late: ", late + 1, stragglers->len - 1, ".");
    uint32_t latest = find_latest(namer->inquiry, RECURRING);
    if (!stragglers->len && latest != NO_KEY)
        append_parties(text, namer, "The latest is ", &latest, 1, ", but that may be chance.");
    uint32_t one_off = append_one_off(text, namer);
    append_parties(text, namer, "Nothing sure can be said of ", (uint32_t *)unjudged->data,
                   unjudged->len, ", for a flawed capture or for partners that are missing.");
    if (!is_complete)
        g_string_append(text, " Some files hold no communication, and their ranks may be late.");
    return (struct ruling){stragglers->len     ? "steady"
                           : !is_sure          ? "unknown"
                           : one_off != NO_KEY ? "one_off"
                                               : "none",
                           stragglers->len ? late[0]
                           : is_sure       ? one_off
                                           : NO_KEY,
                           g_string_free(text, FALSE)};
}
