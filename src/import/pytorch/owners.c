/* What the GPU's events lack, and the calls can tell once the whole file is read. */
#include "import/call_finder.h"
#include "import/pytorch/importer.h"

struct owners {
    struct trace *trace;
    const struct spans *calls;
    int64_t main_pid;
    bool has_several; /* processes that call CUDA, as in a file that joins several traces */
    struct keys
        by_id; /* a correlation id to its call's uint32_t row; NO_ROW if processes share it */
    struct call_finder finder;
};

static void owners_deinit(struct owners *owners)
{
    keys_deinit(&owners->by_id);
    call_finder_deinit(&owners->finder);
}

static int64_t pid_of_call(const struct owners *owners, uint32_t row)
{
    return span_track(owners->trace, owners->calls, row)->pid;
}

static void index_calls(struct owners *owners)
{
    for (uint32_t row = 0; row < owners->calls->count; row++) {
        uint32_t known = owners->by_id.count;
        uint32_t *call = keys_at(&owners->by_id, &owners->calls->attribute[ATTR_CORRELATION][row]);
        if (owners->by_id.count > known)
            *call = row;
        else if (*call != NO_ROW && pid_of_call(owners, *call) != pid_of_call(owners, row))
            *call = NO_ROW;
    }
}

static uint32_t call_with(const struct owners *owners, int64_t correlation)
{
    const uint32_t *call = keys_lookup(&owners->by_id, &correlation);
    return call && correlation != NO_VALUE ? *call : NO_ROW;
}

static int64_t pid_with(const struct owners *owners, int64_t correlation)
{
    if (!owners->has_several)
        return owners->main_pid;
    uint32_t call = call_with(owners, correlation);
    return call == NO_ROW ? NO_VALUE : pid_of_call(owners, call);
}

/** Returns how many spans got no process. */
static size_t finish_tracks(struct owners *owners, const struct keys *drafts, size_t kind)
{
    struct spans *spans = trace_kind(owners->trace, kind);
    size_t orphans = 0;
    for (size_t row = 0; row < spans->count; row++) {
        struct track track = *(const struct track *)keys_key(drafts, spans->track[row]);
        track.pid = pid_with(owners, spans->attribute[ATTR_CORRELATION][row]);
        if (kind == KIND_OVERHEAD)
            track = thread_of_overhead(&owners->finder, trace_text(owners->trace, spans->name[row]),
                                       span_interval(spans, row), track);
        orphans += owners->has_several && track.pid == NO_VALUE;
        spans->track[row] = build_track(owners->trace, kind, &track, false);
    }
    return orphans;
}

/** hipExtModuleLaunchKernel takes its grid in threads, and the trace passes that on. */
static void count_grids_in_blocks(const struct owners *owners)
{
    const struct spans *kernels = trace_kind(owners->trace, KIND_KERNEL);
    int64_t *const *attribute = kernels->attribute;
    uint32_t name = strings_add(owners->trace->strings, "hipExtModuleLaunchKernel");
    for (size_t row = 0; attribute[ATTR_GRID_Z] && attribute[ATTR_BLOCK_Z] && row < kernels->count;
         row++) {
        uint32_t call = call_with(owners, attribute[ATTR_CORRELATION][row]);
        for (size_t axis = 0; call != NO_ROW && owners->calls->name[call] == name && axis < 3;
             axis++) {
            int64_t *grid = &attribute[ATTR_GRID_X + axis][row],
                    block = attribute[ATTR_BLOCK_X + axis][row];
            if (*grid > 0 && block > 0)
                *grid = (*grid + block - 1) / block;
        }
    }
}

int64_t assign_owners(struct json_import *import)
{
    struct trace *trace = import->trace;
    local(owners) owners = {trace, trace_kind(trace, KIND_API), NO_VALUE,
                            .by_id = {1, sizeof(uint32_t)}, .finder = {trace}};
    if (trace->tracks.count)
        owners.main_pid =
            owners.calls->count ? pid_of_call(&owners, 0) : trace_track(trace, 0)->pid;
    for (size_t i = 0; i < owners.calls->tracks->len; i++)
        owners.has_several |=
            trace_track(trace, g_array_index(owners.calls->tracks, uint32_t, i))->pid !=
            owners.main_pid;
    if (owners.has_several || import->is_hip)
        index_calls(&owners);
    if (import->is_hip)
        count_grids_in_blocks(&owners);

    size_t orphans = 0;
    for (size_t kind = 0; kind <= KIND_SYNC; kind++)
        orphans += finish_tracks(&owners, &import->drafts, kind);
    finish_tracks(&owners, &import->drafts, KIND_OVERHEAD);
    const struct records *events = &trace->records[RECORDS_EVENTS];
    for (size_t row = 0; row < events->count; row++)
        events->field[EVENT_PID][row] = pid_with(&owners, events->field[EVENT_CORRELATION][row]);
    if (orphans)
        build_fact(trace, PART_FILE, true, "warning",
                   "the file joins the traces of several processes, and some GPU work cannot be "
                   "told apart by process; give nspan the separate traces");
    return owners.main_pid;
}
