#include "import/nsys/contexts.h"

#include "import/nsys/record_reader.h"

/** The first `settled` contexts are known from a better source. */
static void note_device(struct keys *devices, uint32_t settled, int64_t pid, int64_t context,
                        int64_t ordinal)
{
    if (context == NO_VALUE || ordinal == NO_VALUE)
        return;
    uint32_t known = devices->count, number = keys_add(devices, KEY(pid, context));
    int64_t *device = keys_value(devices, number);
    if (number >= settled)
        *device = number == known || *device == ordinal ? ordinal : NO_VALUE;
}

bool find_context_devices(struct importer *importer, struct keys *devices, GError **error)
{
    enum { PID, CONTEXT, DEVICE };
    static const struct record_table table = {
        "TARGET_INFO_CUDA_CONTEXT_INFO|TARGET_INFO_CUDA_NULL_STREAM",
        {{"processId", FIELD_LOCAL_PID}, {"contextId"}, {"deviceId"}}};
    local(records) contexts = {0};
    if (!read_records(importer, &table, &contexts, error))
        return false;
    for (size_t row = 0; row < contexts.count; row++)
        note_device(devices, 0, contexts.field[PID][row], contexts.field[CONTEXT][row],
                    contexts.field[DEVICE][row]);

    /* Kernels come first, as a copy between GPUs may name either. */
    for (size_t kind = 0; kind < GPU_KINDS; kind++) {
        const GArray *tracks = trace_kind(importer->trace, kind)->tracks;
        uint32_t settled = devices->count;
        for (size_t i = 0; i < tracks->len; i++) {
            const struct track *track =
                trace_track(importer->trace, g_array_index(tracks, uint32_t, i));
            note_device(devices, settled, track->pid, track->context, track->ordinal);
        }
    }
    return true;
}
