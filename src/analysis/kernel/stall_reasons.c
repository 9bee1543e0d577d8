#include "analysis/kernel/stall_reasons.h"

#include <math.h>
#include <string.h>

/* A section has one of these families, each of which adds up to all states. */
static const char *const families[][2] = {
    {"smsp__average_warps_issue_stalled_", "_per_issue_active.ratio"},
    {"smsp__warp_issue_stalled_", "_per_warp_active.pct"},
    {"smsp__average_warp_latency_issue_stalled_", ".ratio"},
};

/** With fewer, the user picked some states, and their shares are not known. */
enum { LEAST_STATES = 10 };

static void add_share(GArray *shares, const char *reason, size_t length, double amount)
{
    struct stall_share share = {.percent = amount};
    g_strlcpy(share.reason, reason, MIN(length + 1, sizeof share.reason));
    if (isfinite(amount) && amount >= 0)
        g_array_append_val(shares, share);
}

static void add_family(const struct trace *trace, const struct profiled_launch *launch,
                       const char *const family[2], GArray *shares)
{
    size_t start = strlen(family[0]), end = strlen(family[1]);
    for (size_t i = 0; i < launch->scalars->len; i++) {
        const struct scalar *scalar = &g_array_index(launch->scalars, struct scalar, i);
        const char *name = trace_text(trace, scalar->name);
        /* The states of a pipe's own warps are parts of others. */
        if (g_str_has_prefix(name, family[0]) && g_str_has_suffix(name + start, family[1]) &&
            !strstr(name, "_pipe_l1tex") && !strstr(name, "_pipe_mio"))
            add_share(shares, name + start, strlen(name) - start - end, scalar_number(scalar));
    }
    if (shares->len < LEAST_STATES)
        g_array_set_size(shares, 0);
}

static void add_samples(const struct trace *trace, const struct profiled_launch *launch,
                        GArray *shares)
{
    local(keys) samples = {1, sizeof(double)};
    for (size_t i = 0; i < launch->stalls->len; i++) {
        const struct stall *stall = &g_array_index(launch->stalls, struct stall, i);
        if (stall->reason)
            *(double *)keys_at(&samples, KEY(stall->reason)) += (double)stall->samples;
    }
    for (uint32_t i = 0; i < samples.count; i++) {
        const char *reason = trace_text(trace, keys_key(&samples, i)[0]);
        add_share(shares, reason, strlen(reason), *(double *)keys_value(&samples, i));
    }
}

static int compare_shares(const void *first, const void *second)
{
    const struct stall_share *a = first, *b = second;
    return (a->percent < b->percent) - (a->percent > b->percent) ?: strcmp(a->reason, b->reason);
}

GArray *stall_shares(const struct trace *trace, const struct profiled_launch *launch)
{
    GArray *shares = g_array_new(FALSE, FALSE, sizeof(struct stall_share));
    for (size_t i = 0; !shares->len && i < G_N_ELEMENTS(families); i++)
        add_family(trace, launch, families[i], shares);
    if (!shares->len)
        add_samples(trace, launch, shares);
    double all = 0;
    for (size_t i = 0; i < shares->len; i++)
        all += g_array_index(shares, struct stall_share, i).percent;
    for (size_t i = shares->len; i--;) {
        struct stall_share *share = &g_array_index(shares, struct stall_share, i);
        share->percent *= 100 / all;
        if (!(share->percent > 0) || g_str_equal(share->reason, "selected"))
            g_array_remove_index(shares, i);
    }
    g_array_sort(shares, compare_shares);
    return shares;
}

const char *stall_meaning(const char *reason)
{
    static const char *const meanings[][2] = {
        {"long_scoreboard", "a load from global or local memory"},
        {"short_scoreboard", "shared memory, or a special function"},
        {"barrier", "the block's other warps"},
        {"membar", "a memory fence"},
        {"wait", "the fixed latency of an earlier instruction"},
        {"math_pipe_throttle", "a busy arithmetic pipe"},
        {"mio_throttle", "a full queue of shared-memory or special instructions"},
        {"lg_throttle", "a full queue of global or local accesses"},
        {"tex_throttle", "a full queue of texture instructions"},
        {"not_selected", "their turn, as other warps were ready too"},
        {"no_instruction*", "an instruction to be fetched"},
        {"imc_miss", "a constant that missed its cache"},
        {"branch_resolving", "a branch's target"},
        {"dispatch_stall", "the dispatcher"},
        {"drain", "their stores to finish before they exit"},
        {"sleeping", "a sleep or yield to end"},
        {"gmma", "an asynchronous matrix instruction"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(meanings); i++)
        if (g_pattern_match_simple(meanings[i][0], reason))
            return meanings[i][1];
    return NULL;
}
