#include "analysis/host/call_natures.h"

#include <string.h>

static enum call_effect effect_of(const char *name)
{
    static const struct {
        const char *word;
        enum call_effect effect;
    } words[] = {
        {"Graph", NO_EFFECT},
        {"EventQuery", POLLS},
        {"StreamQuery", POLLS},
        {"EventRecord", RECORDS_EVENT},
        {"StreamWaitEvent", MAKES_STREAM_WAIT},
        {"StreamSynchronize", WAITS_FOR_STREAM},
        {"EventSynchronize", WAITS_FOR_EVENT},
        {"Synchronize", WAITS_FOR_DEVICE},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(words); i++)
        if (strstr(name, words[i].word))
            return words[i].effect;
    return NO_EFFECT;
}

static enum queueing queueing_of(const char *name)
{
    static const struct {
        const char *start;
        enum queueing queueing;
    } starts[] = {
        {"LaunchHostFunc", QUEUES_NOTHING},
        {"Launch", QUEUES_KERNELS},
        {"GraphLaunch", QUEUES_KERNELS},
        {"ModuleLaunch", QUEUES_KERNELS}, /* this and the next two are HIP's */
        {"ExtModuleLaunch", QUEUES_KERNELS},
        {"ExtLaunch", QUEUES_KERNELS},
        {"Memcpy", QUEUES_COPY},
        {"Memset", QUEUES_COPY},
        {"StreamBeginCapture", BEGINS_CAPTURE},
        {"StreamEndCapture", ENDS_CAPTURE},
    };
    const char *verb = name + strcspn(name, "ABCDEFGHIJKLMNOPQRSTUVWXYZ");
    for (size_t i = 0; i < G_N_ELEMENTS(starts); i++)
        if (g_str_has_prefix(verb, starts[i].start))
            return starts[i].queueing;
    return QUEUES_NOTHING;
}

struct call_nature call_nature_of(const char *name)
{
    /* The first word that occurs in the name decides. */
    static const struct {
        const char *word;
        enum call_category category;
    } words[] = {
        {"GraphLaunch", CALL_LAUNCH},
        {"Graph", CALL_OTHER},
        {"Launch", CALL_LAUNCH},
        {"Memcpy", CALL_COPY},
        {"Memset", CALL_COPY},
        {"MemPrefetch", CALL_COPY},
        {"Decompress", CALL_COPY},
        {"Synchronize", CALL_SYNCHRONISE},
        {"Malloc", CALL_ALLOCATE},
        {"Alloc", CALL_ALLOCATE},
        {"Free", CALL_ALLOCATE},
        {"HostRegister", CALL_ALLOCATE},
        {"HostUnregister", CALL_ALLOCATE},
        {"cuMemCreate", CALL_ALLOCATE},
        {"cuMemMap", CALL_ALLOCATE},
        {"cuMemUnmap", CALL_ALLOCATE},
        {"cuMemRelease", CALL_ALLOCATE},
        {"cuMemSetAccess", CALL_ALLOCATE},
        {"cuMemAddress", CALL_ALLOCATE},
    };
    struct call_nature nature = {
        CALL_OTHER, strstr(name, "Async"), strstr(name, "Memset"), strstr(name, "Free"),
        true,       effect_of(name),       queueing_of(name)};
    for (size_t i = 0; i < G_N_ELEMENTS(words); i++) {
        if (strstr(name, words[i].word)) {
            nature.category = words[i].category;
            break;
        }
    }
    return nature;
}

const struct call_nature *call_natures(struct trace *trace)
{
    const struct spans *calls = trace_spans(trace, KIND_API);
    struct call_nature *natures = trace_derived(trace, "call natures");
    if (natures)
        return natures;
    natures = g_new0(struct call_nature, strings_count(trace->strings));
    for (size_t row = 0; row < calls->count; row++)
        if (!natures[calls->name[row]].is_known)
            natures[calls->name[row]] = call_nature_of(trace_text(trace, calls->name[row]));
    return trace_set_derived(trace, "call natures", natures, g_free);
}
