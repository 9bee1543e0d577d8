#include "reports/overview/summary.h"

#include "analysis/gpu/busy.h"
#include "analysis/health/health.h"
#include "analysis/series/series.h"
#include "base/units.h"
#include "reports/strip.h"

#include <inttypes.h>
#include <math.h>

static void note_absent_kernels(struct run *run)
{
    const struct health *health = health_of(run->selection);
    g_autoptr(GError) cause = NULL;
    if (health->failed_kernels && !health->lost_kernels) {
        result_note(run->result,
                    "no kernel ran: %s launch%s failed, the first with CUDA error %" PRId64,
                    readable_count((int64_t)health->failed_kernels).text,
                    health->failed_kernels == 1 ? "" : "es", health->launch_error);
    } else if (!run_require(run, GPU_KIND_BITS, &cause)) {
        result_note(run->result, "%s", cause->message);
    } else if (!trace_count(run->trace, BIT(KIND_API))) {
        result_note(run->result, "neither kernels nor CUDA calls were captured, so any kernels "
                                 "that ran count as idle");
    }
}

static void add_gpu(struct run *run, struct table *table, const struct gpu_use *use,
                    bool has_kernels)
{
    const struct intervals *window = selection_window(run->selection);
    local(intervals) copying = intervals_intersection(&use->copies, window);
    local(intervals) unhidden = intervals_difference(&copying, &use->compute);
    struct gpu_time time = gpu_time_of(run->selection, use, NO_VALUE);
    int64_t copies = intervals_length(&copying);
    int64_t both =
        copies - intervals_length(&unhidden) + intervals_shared(&unhidden, &use->communication);
    struct cell kernels_only = integer_cell(has_kernels ? time.busy - copies : NO_VALUE);
    local(intervals) working = {0};
    if (use->communication.count)
        working = intervals_union(&use->compute, &use->copies);
    intervals_index(&working);
    int64_t talking = use->communication.count ? time.busy - intervals_shared(&working, window) : 0;
    char strip[STRIP_CELLS + 1], working_strip[STRIP_CELLS + 1];
    make_strip(strip, window, (const struct intervals *[]){&use->any}, 1, 1);
    make_strip(working_strip, window,
               (const struct intervals *[]){use->communication.count ? &working : &use->any}, 1, 1);
    TABLE_ADD(table, integer_cell(use->gpu), name_cell(trace_gpu_name(run->trace, use->gpu)),
              kernels_only, integer_cell(copies - both),
              integer_cell(has_kernels ? both : NO_VALUE), integer_cell(time.idle),
              integer_cell(time.unknown), integer_cell(intervals_length(window)), text_cell(strip),
              kernels_only, integer_cell(has_kernels ? talking : NO_VALUE),
              text_cell(working_strip));
}

static struct table *add_gpus(struct run *run)
{
    const GArray *uses = gpu_uses(run->selection, SELECT_LENIENT, false);
    bool has_kernels =
        trace_count(run->trace, BIT(KIND_KERNEL)) || trace_count(run->trace, BIT(KIND_GRAPH));
    struct table *table = summary_add_table(run, SUMMARY_GPUS, 0);
    struct cell length = integer_cell(intervals_length(selection_window(run->selection)));
    for (size_t i = 0; i < uses->len; i++)
        add_gpu(run, table, &g_array_index(uses, struct gpu_use, i), has_kernels);
    g_autoptr(GArray) unrecorded = unrecorded_uses(run->selection, false);
    for (size_t i = 0; trace_count(run->trace, GPU_KIND_BITS) && i < unrecorded->len; i++) {
        int64_t gpu = g_array_index(unrecorded, struct gpu_use, i).gpu;
        TABLE_ADD(table, integer_cell(gpu), name_cell(trace_gpu_name(run->trace, gpu)), NULL_CELL,
                  NULL_CELL, NULL_CELL, NULL_CELL, length, length, NULL_CELL, NULL_CELL, NULL_CELL,
                  NULL_CELL);
    }
    if (!has_kernels && trace_count(run->trace, ALL_KIND_BITS))
        note_absent_kernels(run);
    for (const size_t *kind = (const size_t[]){KIND_DX12_GPU, KIND_VULKAN_GPU, KIND_OPENGL_GPU, 0};
         *kind; kind++)
        if (trace_count(run->trace, BIT(*kind)))
            result_note(
                run->result,
                "GPU rows count CUDA work only; `nspan active --kind %s` shows the graphics work",
                builtin_kinds[*kind].name);
    return table;
}

/** One rank's file cannot tell: the GPUs that it leaves alone are those of the other ranks. */
static void add_unused(struct run *run, struct table *gpus)
{
    struct table *table = summary_add_table(run, SUMMARY_UNUSED_GPUS, 0);
    g_autoptr(GArray) unrecorded = unrecorded_uses(run->selection, false);
    if (run->result->rank != NO_VALUE || unrecorded->len ||
        !trace_count(run->trace, BIT(KIND_KERNEL) | BIT(KIND_GRAPH)) ||
        trace_has_unmapped_gpu(run->trace, GPU_KIND_BITS))
        return;
    local(keys) used = {1};
    for (size_t kind = 0; kind < GPU_KINDS; kind++) {
        const GArray *tracks = trace_kind(run->trace, kind)->tracks;
        for (size_t i = 0; i < tracks->len; i++)
            keys_add(&used, &trace_track(run->trace, g_array_index(tracks, uint32_t, i))->gpu);
    }
    const GArray *all = trace_gpus(run->trace)->list;
    g_autoptr(GString) ids = g_string_new(NULL);
    for (size_t i = 0; i < all->len; i++) {
        const struct gpu *gpu = &g_array_index(all, struct gpu, i);
        if (keys_find(&used, &gpu->id) != NO_KEY || !selection_has_gpu(run->selection, gpu->id))
            continue;
        TABLE_ADD(table, integer_cell(gpu->id), string_cell(run, gpu->name));
        g_string_append_printf(ids, "%s%" PRId64, ids->len ? ", " : "", gpu->id);
    }
    if (table->row_count)
        table_set_caption(gpus, "%s This capture never uses GPU%s %s.", gpus->spec.caption,
                          table->row_count > 1 ? "s" : "", ids->str);
}

/* In the order of the table's columns. Releases differ in these names. */
static const char *const leading_metrics[] = {"SMs? Active", "SM Issue", "Tensor Active",
                                              "DRAM Read (Throughput|Bandwidth)",
                                              "DRAM Write (Throughput|Bandwidth)"};

struct weighted_sum {
    double area, time;
};

static void add_samples(struct run *run, const struct counter *counter, struct weighted_sum *sum)
{
    const struct intervals *window = selection_window(run->selection);
    int64_t end = counter_end(run->trace, counter);
    for (size_t i = 0; i < counter->count; i++) {
        double time = (double)intervals_covered(window, sample_interval(counter, i, end));
        sum->area += time * counter->value[i];
        sum->time += time;
    }
}

static void add_metrics(struct run *run)
{
    enum { METRICS = G_N_ELEMENTS(leading_metrics) };
    const GPtrArray *counters = trace_counters(run->trace);
    local(keys) gpus = {1, sizeof(struct weighted_sum[METRICS])};
    for (size_t m = 0; counters->len && m < METRICS; m++) {
        g_autofree char *text = g_strdup_printf("^%s( \\[Throughput %%\\])?$", leading_metrics[m]);
        g_autoptr(GRegex) pattern = g_regex_new(text, G_REGEX_CASELESS, 0, NULL);
        for (size_t i = 0; i < counters->len; i++) {
            const struct counter *counter = counters->pdata[i];
            if (counter->source == COUNTER_GPU && selection_has_gpu(run->selection, counter->gpu) &&
                g_regex_match(pattern, trace_text(run->trace, counter->name), 0, NULL))
                add_samples(run, counter, (struct weighted_sum *)keys_at(&gpus, &counter->gpu) + m);
        }
    }
    struct table *table = summary_add_table(run, SUMMARY_METRICS, 0);
    for (uint32_t i = 0; i < gpus.count; i++) {
        const struct weighted_sum *sums = keys_value(&gpus, i);
        struct cell cells[1 + METRICS] = {integer_cell(keys_key(&gpus, i)[0])};
        bool is_sampled = false;
        for (size_t m = 0; m < METRICS; m++) {
            /* Later digits would depend on which samples are merged. */
            cells[1 + m] = sums[m].time ? real_cell(round(1e6 * sums[m].area / sums[m].time) / 1e6)
                                        : NULL_CELL;
            is_sampled |= sums[m].time > 0;
        }
        if (is_sampled)
            table_add(table, cells);
    }
}

void summarise_gpus(struct run *run)
{
    add_unused(run, add_gpus(run));
    add_metrics(run);
}
