/* What a trace says beside its events. */
#include "import/pytorch/importer.h"

#include <jansson.h>
#include <string.h>

enum { MAX_GPUS = 4096, MAX_GROUPS = 32, LONGEST_LIST = 200, MAX_FACTS = 256 };

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_t, json_decref)

static int64_t number_in(const json_t *object, const char *name)
{
    const json_t *value = json_object_get(object, name);
    return json_is_integer(value) && json_integer_value(value) >= 0 ? json_integer_value(value)
                                                                    : NO_VALUE;
}

static const char *text_in(const json_t *object, const char *name)
{
    return json_string_value(json_object_get(object, name)) ?: "";
}

static void read_gpus(struct json_import *import, const json_t *list)
{
    for (size_t i = 0; i < MIN(json_array_size(list), MAX_GPUS); i++) {
        const json_t *gpu = json_array_get(list, i);
        int64_t id = (uint64_t)number_in(gpu, "id") < MAX_GPUS ? number_in(gpu, "id") : (int64_t)i;
        build_gpu(import->trace,
                  (struct gpu){id, id, strings_add(import->trace->strings, text_in(gpu, "name")),
                               .multiprocessors = number_in(gpu, "numSms")});
    }
}

static void add_group(struct trace *trace, const json_t *group)
{
    char ranks[LONGEST_LIST + 1] = "";
    size_t size = json_dumpb(json_object_get(group, "ranks"), ranks, LONGEST_LIST, 0);
    g_autoptr(GString) text = g_string_new(text_in(group, "pg_name"));
    if (*text_in(group, "pg_desc"))
        g_string_append_printf(text, " (%s)", text_in(group, "pg_desc"));
    if (number_in(group, "pg_size") != NO_VALUE)
        g_string_append_printf(text, ", size %" G_GINT64_FORMAT, number_in(group, "pg_size"));
    if (size > strlen("[]") && size <= LONGEST_LIST)
        g_string_append_printf(text, ", ranks %s", ranks);
    build_fact(trace, PART_FILE, false, "process group", text->str);
}

static void read_job(struct json_import *import, const json_t *job)
{
    import->rank = number_in(job, "rank");
    g_autofree char *text = g_strdup_printf("%" G_GINT64_FORMAT " of %" G_GINT64_FORMAT,
                                            import->rank, number_in(job, "world_size"));
    if (import->rank != NO_VALUE && number_in(job, "world_size") != NO_VALUE)
        build_fact(import->trace, PART_FILE, false, "rank", text);
    if (*text_in(job, "backend"))
        build_fact(import->trace, PART_FILE, false, "backend", text_in(job, "backend"));
    if (*text_in(job, "nccl_version"))
        build_fact(import->trace, PART_FILE, false, "nccl", text_in(job, "nccl_version"));
    const json_t *groups = json_object_get(job, "pg_config");
    for (size_t i = 0; i < MIN(json_array_size(groups), MAX_GROUPS); i++)
        add_group(import->trace, json_array_get(groups, i));
}

static void read_with(struct json_import *import, struct json_text value,
                      void (*read)(struct json_import *, const json_t *))
{
    g_autoptr(json_t) tree = json_loadb(value.bytes, value.size, 0, NULL);
    read(import, tree);
    import->is_pytorch = true;
}

void import_metadata(void *context, const struct json_member *member)
{
    static const char *const versions[] = {"cuda_runtime_version",
                                           "cuda_driver_version",
                                           "cupti_version",
                                           "hip_runtime_version",
                                           "hip_driver_version",
                                           "roctracer_version",
                                           NULL};
    struct json_import *import = context;
    struct trace *trace = import->trace;
    const char *name = trace_text(trace, intern_text(import, member->name));
    struct json_text value = member->value;
    if (trace->facts[PART_FILE]->len > MAX_FACTS) /* only by repeating a member */
        return;
    if (g_str_equal(name, "deviceProperties") || g_str_equal(name, "computeProperties")) {
        read_with(import, value, read_gpus);
    } else if (g_str_equal(name, "distributedInfo")) {
        read_with(import, value, read_job);
    } else if (g_str_equal(name, "schemaVersion")) {
        import->is_pytorch = true;
    } else if (g_str_equal(name, "baseTimeNanoseconds")) {
        import->base_ns = MAX(json_scaled(value, 0), 0);
    } else if (value.is_number && g_strv_contains(versions, name)) {
        import->is_hip |= g_str_has_prefix(name, "hip_");
        build_fact(trace, PART_FILE, false, name, trace_text(trace, intern_text(import, value)));
    } else {
        /* Jobs add what they like here: host and user names, paths, their own settings. */
        build_environment(trace, name, trace_text(trace, intern_text(import, value)));
    }
}

static void add_names(const struct json_import *import)
{
    struct trace *trace = import->trace;
    local(keys) named = {2};
    for (uint32_t i = 0; i < 2 * trace->tracks.count; i++) {
        const struct track *track = trace_track(trace, i / 2);
        int64_t tid = i % 2 ? track->tid : NO_VALUE;
        const uint32_t *name = keys_lookup(&import->labels, KEY(track->pid, tid));
        uint32_t known = named.count;
        if (!name || keys_add(&named, KEY(track->pid, tid)) < known)
            continue;
        if (tid == NO_VALUE)
            build_record(trace, RECORDS_PROCESSES, KEY(track->pid, *name), PROCESS_NAME + 1);
        else
            build_record(trace, RECORDS_THREADS, KEY(track->pid, tid, *name, NO_VALUE),
                         THREAD_PRIORITY + 1);
    }
}

/** The model that all the listed GPUs are; all zeros if they differ. */
static struct gpu common_model(const GArray *gpus)
{
    for (size_t i = 1; i < gpus->len; i++)
        if (g_array_index(gpus, struct gpu, i).name != g_array_index(gpus, struct gpu, 0).name)
            return (struct gpu){0};
    return gpus->len ? g_array_index(gpus, struct gpu, 0) : (struct gpu){0};
}

static bool are_all_equal(const int64_t *values, size_t count)
{
    return count < 2 || memcmp(values, values + 1, (count - 1) * sizeof *values) == 0;
}

/** AMD's tracer counts the CPUs too, so its numbers are not those of the list or the allocator. */
static void renumber_amd_gpus(struct trace *trace)
{
    struct gpu model = common_model(trace->gpus.list);
    local(keys) used = {1};
    for (uint32_t i = 0; i < trace->tracks.count && used.count < MAX_GPUS; i++)
        if (trace_track(trace, i)->gpu != NO_VALUE)
            keys_add(&used, &trace_track(trace, i)->gpu);
    if (!used.count)
        return;
    g_array_set_size(trace->gpus.list, 0);
    for (uint32_t i = 0; i < used.count; i++) {
        model.id = model.ordinal = *keys_key(&used, i);
        build_gpu(trace, model);
    }
    const struct records *memory = &trace->records[RECORDS_GPU_MEMORY];
    bool is_plain = used.count == 1 && are_all_equal(memory->field[USAGE_GPU], memory->count);
    for (size_t row = 0; is_plain && row < memory->count; row++)
        memory->field[USAGE_GPU][row] = model.id;
}

void describe_processes(struct json_import *import, int64_t main_pid)
{
    struct trace *trace = import->trace;
    add_names(import);
    if (import->rank != NO_VALUE)
        build_record(trace, RECORDS_RANKS, KEY(main_pid, import->rank), RANK_NUMBER + 1);
    if (import->is_hip)
        renumber_amd_gpus(trace);
    build_ordinals_as_gpus(trace, import->is_hip ? "those of ROCm's tracer, which counts CPUs too"
                                                 : "the process's CUDA ordinals");
}
