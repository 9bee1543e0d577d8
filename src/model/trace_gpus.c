/* How far a trace's GPU numbers can be trusted. */
#include "model/trace.h"

static size_t count_cuda_gpus(const struct gpus *gpus)
{
    size_t count = 0;
    for (size_t i = 0; i < gpus->list->len; i++)
        count += !g_array_index(gpus->list, struct gpu, i).lacks_cuda;
    return count;
}

bool trace_has_assumed_gpu(const struct trace *trace, uint64_t kinds)
{
    if (count_cuda_gpus(&trace->gpus) < 2)
        return false;
    for (size_t kind = 0; kind < trace->kinds->len; kind++) {
        const GArray *tracks = trace_kind(trace, kind)->tracks;
        for (size_t i = 0; has_kind(kinds, kind) && i < tracks->len; i++) {
            const struct track *track = trace_track(trace, g_array_index(tracks, uint32_t, i));
            if (track->ordinal != NO_VALUE &&
                !keys_lookup(&trace->gpus.ordinals, KEY(track->pid, track->ordinal)))
                return true;
        }
    }
    return false;
}

const char *trace_gpu_name(struct trace *trace, int64_t gpu)
{
    const struct gpus *gpus = trace_gpus(trace);
    const struct gpu *device = trace_gpu(trace, gpu);
    for (size_t i = 0; device && !gpus->ordinals.count && i < gpus->list->len; i++) {
        const struct gpu *other = &g_array_index(gpus->list, struct gpu, i);
        if (!device->lacks_cuda && !other->lacks_cuda && other->name != device->name)
            return "";
    }
    return trace_text(trace, device ? device->name : 0);
}
