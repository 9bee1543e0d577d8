#include "import/pytorch/pytorch.h"

#include "base/units.h"
#include "import/kernel_naming.h"
#include "import/nsys/advice.h"
#include "import/pytorch/importer.h"

#define WITH(argument) "profile with `torch.profiler.profile(" argument ")`"
#define WITH_CUDA WITH("activities=[ProfilerActivity.CPU, ProfilerActivity.CUDA]")

static const char *own_advice(enum topic topic)
{
    static const char *const own[TOPICS] = {
        [KIND_KERNEL] = WITH_CUDA,
        [KIND_MEMCPY] = WITH_CUDA,
        [KIND_MEMSET] = WITH_CUDA,
        [KIND_API] = WITH_CUDA,
        [KIND_OVERHEAD] = WITH_CUDA " in a recent PyTorch",
        [KIND_NVTX] = WITH_CUDA ", and mark your own code with `record_function`",
        [KIND_SYNC] = WITH("experimental_config=_ExperimentalConfig(enable_cuda_sync_events=True)"),
        [KIND_GRAPH] = "PyTorch's profiler records the kernels of a graph instead",
        [TOPIC_ANY_EVENTS] = WITH_CUDA ", and call `step()` as often as its schedule needs",
        [TOPIC_GPU_WORK] = WITH_CUDA,
        [TOPIC_GPUS] = WITH_CUDA,
        [TOPIC_COLLECTIVES] = WITH_CUDA " on each rank",
        [TOPIC_GPU_MEMORY] = WITH("profile_memory=True"),
    };
    return own[topic];
}

static const char *advise(enum topic topic)
{
    return own_advice(topic) ?: nsys_advice_for_others(topic);
}

static const char *advise_on_plain(enum topic topic G_GNUC_UNUSED)
{
    return "this Trace Event file is not from PyTorch's profiler, so nspan reads only its ranges";
}

static void describe_format(const struct json_import *import)
{
    struct trace *trace = import->trace;
    if (!import->is_pytorch) {
        build_format(trace, "Trace Event JSON, read as plain ranges");
        trace->advise = advise_on_plain;
        return;
    }
    build_format(trace,
                 import->is_hip ? "PyTorch profiler trace, from ROCm" : "PyTorch profiler trace");
    trace->step_range = "ProfilerStep";
    trace->advise = import->is_hip ? own_advice : advise;
    if (import->is_hip)
        trace->kernel_profiler = "ROCm Compute Profiler";
}

static void json_import_deinit(struct json_import *import)
{
    for (uint32_t i = 0; i < import->begun.count; i++)
        g_array_unref(*(GArray **)keys_value(&import->begun, i));
    keys_deinit(&import->begun);
    keys_deinit(&import->fields);
    keys_deinit(&import->categories);
    keys_deinit(&import->namings);
    keys_deinit(&import->labels);
    keys_deinit(&import->drafts);
}

static void tell_omissions(const struct json_import *import)
{
    static const char *const what[OMISSIONS] = {
        [OMIT_PROJECTION] = "annotations on GPU streams, as nspan projects the ranges itself",
        [OMIT_HOST_MEMORY] = "memory events that are not of a GPU",
        [OMIT_COUNTER] = "samples of counters",
        [OMIT_END] = "ends of ranges that did not begin",
        [OMIT_OTHER] = "events that are neither ranges nor marks"};
    for (size_t sort = 0; sort < OMISSIONS; sort++) {
        g_autofree char *text = g_strdup_printf(
            "%s: %s", what[sort], readable_count((int64_t)import->omitted[sort]).text);
        if (import->omitted[sort])
            build_fact(import->trace, PART_FILE, false, "left out", text);
    }
}

/** Python's calls are understood; they are a kind of their own only as they would bury the ranges.
 */
static void tell_unknown_kinds(struct trace *trace)
{
    for (size_t kind = BUILTIN_KINDS; kind < trace->kinds->len; kind++) {
        const struct spans *spans = trace_kind(trace, kind);
        if (!spans->count || g_str_equal(spans->about.name, "python_function"))
            continue;
        g_autofree char *text =
            g_strdup_printf("the category %s is not understood, so it counts as neither GPU work "
                            "nor calls; `nspan active --kind %s` shows its events",
                            spans->about.name, spans->about.name);
        build_record(trace, RECORDS_UNREAD,
                     KEY(UNREAD_TABLE, (int64_t)spans->count, strings_add(trace->strings, text)),
                     UNREAD_TEXT + 1);
    }
}

bool pytorch_import(struct trace *trace, struct input *input, GError **error)
{
    owned(input) file = input;
    local(json_import) import = {trace,
                                 .rank = NO_VALUE,
                                 .fields = {1, sizeof(enum field)},
                                 .categories = {1, sizeof(struct category)},
                                 .namings = KERNEL_NAMINGS,
                                 .labels = {2, sizeof(uint32_t)},
                                 .begun = {3, sizeof(GArray *)},
                                 .drafts = {trace->tracks.width}};
    learn_fields(&import);
    learn_categories(&import);
    if (!trace_events_read(file, &(struct event_listener){import_event, import_metadata, &import},
                           error))
        return false;
    describe_format(&import);
    close_begun(&import);
    describe_processes(&import, assign_owners(&import));
    tell_omissions(&import);
    tell_unknown_kinds(trace);
    build_all_done(trace);
    return build_origin(trace, import.base_ns, error);
}
