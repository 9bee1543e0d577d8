#include "analysis/health/checks.h"

void add_defect(struct checkup *checkup, struct defect defect)
{
    g_array_append_val(checkup->health->defects, defect);
}

GArray *gpus_of_process(const struct trace *trace, int64_t pid)
{
    local(keys) found = {1};
    /* Without work, its synchronisations or the machine's only GPU may still tell. */
    for (size_t kind = 0; kind < GPU_KINDS || (kind == KIND_SYNC && !found.count); kind++) {
        const GArray *tracks = trace_kind(trace, kind)->tracks;
        for (size_t i = 0; i < tracks->len; i++) {
            const struct track *track = trace_track(trace, g_array_index(tracks, uint32_t, i));
            if (track->pid == pid && track->gpu != NO_VALUE)
                keys_add(&found, &track->gpu);
        }
    }
    const GArray *all = trace->gpus.list; /* which tracks are made from */
    if (!found.count && all->len == 1)
        keys_add(&found, &g_array_index(all, struct gpu, 0).id);
    return g_array_append_vals(g_array_new(FALSE, FALSE, sizeof(int64_t)), found.tuples,
                               found.count);
}
