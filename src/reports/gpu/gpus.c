/* The machine's GPUs, and how each process numbers them. */
#include "reports/report.h"

#include "base/units.h"

/** What `gpus` learns about a GPU from other places than its own row. */
struct gpu_links {
    json_t *ordinals, *type_ids;
};

static struct gpu_links *links_of(struct keys *gpus, int64_t gpu)
{
    struct gpu_links *links = keys_at(gpus, &gpu);
    if (!links->ordinals)
        *links = (struct gpu_links){json_object(), json_array()};
    return links;
}

static void link_gpus(struct run *run, struct keys *gpus)
{
    struct trace *trace = run->trace;
    const struct gpus *known = trace_gpus(trace);
    for (size_t i = 0; i < known->list->len; i++)
        links_of(gpus, g_array_index(known->list, struct gpu, i).id);
    for (uint32_t i = 0; i < known->ordinals.count; i++)
        json_object_set_new(links_of(gpus, *(int64_t *)keys_value(&known->ordinals, i))->ordinals,
                            decimal_shifted(keys_key(&known->ordinals, i)[0], 0).text,
                            json_integer(keys_key(&known->ordinals, i)[1]));
    for (size_t kind = 0; kind < GPU_KINDS; kind++) {
        const GArray *tracks = trace_kind(trace, kind)->tracks;
        for (size_t i = 0; i < tracks->len; i++) {
            const struct track *track = trace_track(trace, g_array_index(tracks, uint32_t, i));
            if (track->ordinal != NO_VALUE && track->pid != NO_VALUE)
                json_object_set_new(links_of(gpus, track->gpu)->ordinals,
                                    decimal_shifted(track->pid, 0).text,
                                    json_integer(track->ordinal));
        }
    }
    const GPtrArray *counters = trace_counters(trace);
    for (size_t i = 0; i < counters->len; i++) {
        const struct counter *counter = counters->pdata[i],
                             *previous = i ? counters->pdata[i - 1] : NULL;
        if (counter->source == COUNTER_GPU && (!previous || previous->type_id != counter->type_id))
            json_array_append_new(links_of(gpus, counter->gpu)->type_ids,
                                  json_integer(counter->type_id));
    }
}

static void declare_gpus(struct needs *needs, const struct query *query G_GNUC_UNUSED)
{
    needs->tracked |= GPU_KIND_BITS;
    need_part(needs, PART_GPUS);
    need_counters(needs, COUNTER_BOUNDS);
    needs->aspects |= ASPECT_GPU;
}

static bool run_gpus(struct run *run, GError **error)
{
    local(keys) gpus = {1, sizeof(struct gpu_links)};
    link_gpus(run, &gpus);
    if (!gpus.count)
        return run_lacks(run, TOPIC_GPUS, "GPUs", error);
    struct table *table = run_table(run);
    for (uint32_t i = 0; i < gpus.count; i++) {
        int64_t gpu = keys_key(&gpus, i)[0];
        const struct gpu *device = trace_gpu(run->trace, gpu) ?: &(struct gpu){gpu, NO_VALUE};
        const struct gpu_links *links = keys_value(&gpus, i);
        g_autofree char *ordinals = json_dumps(links->ordinals, JSON_SORT_KEYS);
        g_autofree char *type_ids = json_dumps(links->type_ids, 0);
        if (selection_has_gpu(run->selection, gpu))
            TABLE_ADD(table, integer_cell(gpu), string_cell(run, device->name),
                      string_cell(run, device->bus), string_cell(run, device->uuid),
                      integer_cell(device->ordinal), text_cell(ordinals), text_cell(type_ids));
        json_decref(links->ordinals);
        json_decref(links->type_ids);
    }
    if (trace_has_unmapped_gpu(run->trace, GPU_KIND_BITS))
        result_note(run->result, GPUS_ARE_ORDINALS);
    return true;
}

static const struct table_spec gpu_table = {
    NULL,
    "GPUs",
    NULL,
    (const struct column[]){
        {"gpu", COLUMN_ID, "The GPU's id, as --gpu takes it"},
        {"name", COLUMN_TEXT},
        {"bus", COLUMN_TEXT},
        {"uuid", COLUMN_TEXT},
        {"cuda_ordinal", COLUMN_ID, "In a process that sees every GPU"},
        {"ordinal_by_pid", COLUMN_JSON, "The CUDA ordinal in each process that used it"},
        {"type_ids", COLUMN_JSON, "The typeIds of its metrics"},
        {0}},
    0,
    "gpu"};

const struct report gpu_reports[] = {
    {"gpus", "Every GPU: name, bus, UUID, CUDA ordinals and metric typeIds", declare_gpus, run_gpus,
     &gpu_table},
    {0},
};
