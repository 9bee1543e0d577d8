#include "analysis/rules/stakes.h"

#include "base/parallel.h"

/** Replays are limited to about this many steps in all, but never to fewer than MIN_REPLAYS. */
enum { MOST_REPLAYED_STEPS = 300000000, MIN_REPLAYS = 100 };

struct rule_search {
    const struct rule *rule;
    struct search search;
};

static void rule_search_deinit(void *pointer)
{
    struct search *search = &((struct rule_search *)pointer)->search;
    keys_deinit(&search->names);
    keys_deinit(&search->next_launches);
    g_array_unref(search->findings);
}

static bool run_search(void *searches, unsigned worker G_GNUC_UNUSED, size_t index,
                       GError **error G_GNUC_UNUSED)
{
    struct rule_search *own = (struct rule_search *)searches + index;
    if (!own->rule->adds_names)
        own->rule->search(&own->search);
    return true;
}

static GArray *run_searches(struct selection *selection, const struct rule *only,
                            const struct rule_limits *limits)
{
    GArray *searches = g_array_new(FALSE, FALSE, sizeof(struct rule_search));
    g_array_set_clear_func(searches, rule_search_deinit);
    const struct path *path = only && only->is_not_replayed ? NULL : path_of(selection);
    for (const struct rule *rule = rules; rule->name; rule++) {
        if (only ? rule != only : rule->is_costly && limits->skips_costly)
            continue;
        struct rule_search own = {
            rule,
            {selection,
             path,
             *limits,
             !only,
             {1},
             .findings = g_array_new(FALSE, FALSE, sizeof(struct weighed_finding))}};
        g_array_append_val(searches, own);
    }
    if (!only)
        rules_prepare(selection);
    parallel_for(searches->len, run_search, searches->data, NULL);
    for (size_t i = 0; i < searches->len; i++) {
        struct rule_search *own = &g_array_index(searches, struct rule_search, i);
        if (own->rule->adds_names)
            own->rule->search(&own->search);
    }
    return searches;
}

struct replay_candidate {
    struct rule_search *from;
    uint32_t number;
    int64_t most_gain;
    int64_t gain; /* NO_VALUE until it is replayed */
};

static const struct finding *finding_of(const struct replay_candidate *candidate)
{
    return &g_array_index(candidate->from->search.findings, struct weighed_finding,
                          candidate->number)
                .finding;
}

static int compare_candidates(const void *first, const void *second)
{
    const struct replay_candidate *a = first, *b = second;
    return compare_integers(b->most_gain, a->most_gain)
               ?: compare_integers(finding_of(b)->duration, finding_of(a)->duration)
               ?: compare_integers(finding_of(a)->time.start, finding_of(b)->time.start);
}

static GArray *list_candidates(const GArray *searches, int64_t window, int64_t least)
{
    GArray *candidates = g_array_new(FALSE, FALSE, sizeof(struct replay_candidate));
    for (size_t i = 0; i < searches->len; i++) {
        struct rule_search *from = &g_array_index(searches, struct rule_search, i);
        for (uint32_t number = 0; number < from->search.findings->len; number++) {
            const struct weighed_finding *own =
                &g_array_index(from->search.findings, struct weighed_finding, number);
            struct replay_candidate candidate = {
                from, number,
                MIN(from->rule->is_not_replayed ? own->finding.duration : own->most_gain, window),
                NO_VALUE};
            if (own->finding.duration && candidate.most_gain >= least)
                g_array_append_val(candidates, candidate);
        }
    }
    g_array_sort(candidates, compare_candidates);
    return candidates;
}

static bool needs_replay(const struct replay_candidate *candidate)
{
    return candidate->most_gain && !candidate->from->rule->is_not_replayed;
}

static bool replay(void *candidates, unsigned worker G_GNUC_UNUSED, size_t index,
                   GError **error G_GNUC_UNUSED)
{
    struct replay_candidate *candidate = (struct replay_candidate *)candidates + index;
    if (!needs_replay(candidate))
        return true;
    struct search search = candidate->from->search;
    local(fix) fix = fix_init(search.path);
    search.fix = &fix;
    search.wanted = candidate->number;
    search.count = 0;
    candidate->from->rule->search(&search);
    int64_t gain = fix_gain(&fix);
    candidate->gain = CLAMP(gain, 0, candidate->most_gain);
    return true;
}

static size_t count_reaching(const GArray *stakes, int64_t gain)
{
    size_t count = 0;
    for (size_t i = 0; i < stakes->len; i++)
        count += g_array_index(stakes, struct stake, i).gain >= gain;
    return count;
}

GArray *find_stakes(struct selection *selection, const struct rule *only,
                    const struct rule_limits *limits, size_t top)
{
    int64_t window = intervals_length(selection_window(selection)),
            least = only ? 0 : MAX(window / 1000, 1);
    g_autoptr(GArray) searches = run_searches(selection, only, limits);
    g_autoptr(GArray) candidates = list_candidates(searches, window, least);
    GArray *stakes = g_array_new(FALSE, FALSE, sizeof(struct stake));
    for (size_t i = 0, replays = 0, others = 0; i < candidates->len; i++) {
        struct replay_candidate *candidate = &g_array_index(candidates, struct replay_candidate, i);
        struct stake stake = {candidate->from->rule, *finding_of(candidate), candidate->most_gain};
        if (needs_replay(candidate)) {
            size_t most =
                MAX(MIN_REPLAYS, MOST_REPLAYED_STEPS / candidate->from->search.path->graph->count);
            if (stakes->len >= top &&
                (replays >= most || count_reaching(stakes, candidate->most_gain) >= top))
                break;
            /* The next ones are replayed along with it, as far as they are certain to be needed. */
            size_t certain = MIN(stakes->len < top ? top - stakes->len : 1, candidates->len - i);
            if (replays < most && candidate->gain == NO_VALUE)
                parallel_for(MIN(certain, most - replays), replay, candidate, NULL);
            stake.gain = candidate->gain;
            replays++;
        } else if (others++ >= top) {
            continue;
        }
        if (stake.gain >= least || stake.gain == NO_VALUE)
            g_array_append_val(stakes, stake);
    }
    return stakes;
}
