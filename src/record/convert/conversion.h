/*
 * What the parts of the converter share. It reads the spool twice. The survey learns texts, names,
 * mappings and lifetimes, since any thread's chunk may define them; the second pass writes events.
 */
#pragma once

#include "base/keys.h"
#include "record/convert/tables.h"
#include "record/convert/unwinder.h"
#include "record/outcome.h"
#include "record/spool_folder.h"

struct conversion {
    struct outcome *outcome;
    struct export_file *file;
    struct unwinder *unwinder;
    int64_t start_ns, stop_ns; /* of the recording, on the spool's clock */
    struct spool_chunk chunk;  /* the one being read */
    struct keys texts;         /* a hash to its char pointer */
    struct task_book *tasks;
    struct nvtx_book *nvtx;
    struct host_book *host;
    struct cuda_book *cuda;
    struct gpu_book *gpus;
};

static inline bool is_in_recording(const struct conversion *conversion, int64_t time)
{
    return time >= conversion->start_ns && time < conversion->stop_ns;
}

/** Times in the file count from the start of the recording. This one is moved into it. */
static inline int64_t file_time(const struct conversion *conversion, int64_t time)
{
    return CLAMP(time, conversion->start_ns, conversion->stop_ns) - conversion->start_ns;
}

static inline int64_t chunk_thread(const struct conversion *conversion)
{
    return global_tid(conversion->chunk.pid, conversion->chunk.tid);
}

static inline const char *text_of_hash(const struct conversion *conversion, uint64_t hash)
{
    char **text = keys_lookup(&conversion->texts, KEY((int64_t)hash));
    return text ? *text : "[name lost]";
}
