#include "record/gpu_metrics.h"

#include "cupti/library.h"
#include "cupti/pm_session.h"
#include "record/gpu_query.h"
#include "record/metric_choice.h"

#include <dlfcn.h>
#include <string.h>

enum { READING_PERIOD_US = 100000, CLOCK_SLACK_NS = 2000000 };

struct sampled_gpu {
    int ordinal;
    GPtrArray *names;
    struct pm_session *session; /* NULL once it has failed */
    int64_t started_ns;
};

struct metric_sampler {
    struct spool spool; /* with a chunk of its own */
    GArray *gpus;
    GAsyncQueue *stop;
    GThread *thread;
};

static void give_up(struct metric_sampler *sampler, struct sampled_gpu *gpu, const char *cause)
{
    g_autofree char *text = g_strdup_printf("GPU metrics of CUDA's device %d%s: %s", gpu->ordinal,
                                            gpu->session ? " from some time on" : "", cause);
    spool_add(&sampler->spool, &(struct spool_entry){.type = ENTRY_LACK, .time = monotonic_ns()},
              sizeof(struct spool_entry), text, strlen(text) + 1);
    pm_session_destroy(g_steal_pointer(&gpu->session));
}

static void write_sample(struct metric_sampler *sampler, const struct sampled_gpu *gpu,
                         int64_t time, const double *values)
{
    for (size_t i = 0; i < gpu->names->len && is_recorded(sampler->spool.control, time); i++) {
        struct spool_metric metric = {
            {0, ENTRY_METRIC, gpu->ordinal, time}, text_hash(gpu->names->pdata[i]), values[i]};
        spool_add(&sampler->spool, &metric.entry, sizeof metric, NULL, 0);
    }
}

/** What turns CUPTI's times into ours, from the closest of a few pairs of readings. */
static int64_t clock_offset(void)
{
    int64_t offset = 0, least = INT64_MAX;
    for (int i = 0; i < 5; i++) {
        int64_t before = monotonic_ns(), theirs = cupti_clock_ns(), gap = monotonic_ns() - before;
        offset = gap < least ? before + gap / 2 - theirs : offset;
        least = MIN(least, gap);
    }
    return offset;
}

/** CUPTI does not document the samples' clock, so each must lie where it can have been taken. */
static void read_gpu(struct metric_sampler *sampler, struct sampled_gpu *gpu)
{
    g_autoptr(GArray) times = g_array_new(FALSE, FALSE, sizeof(int64_t));
    g_autoptr(GArray) values = g_array_new(FALSE, FALSE, sizeof(double));
    g_autoptr(GError) error = NULL;
    pm_session_read(gpu->session, times, values, &error);
    int64_t offset = clock_offset(), now = monotonic_ns();
    for (size_t i = 0; i < times->len; i++) {
        int64_t time = g_array_index(times, int64_t, i);
        if (time < gpu->started_ns - CLOCK_SLACK_NS - offset ||
            time > now + CLOCK_SLACK_NS - offset) {
            give_up(sampler, gpu, "their times are on another clock");
            return;
        }
    }
    for (size_t i = 0; i < times->len / 2; i++)
        write_sample(sampler, gpu, g_array_index(times, int64_t, 2 * i) + offset,
                     &g_array_index(values, double, i * gpu->names->len));
    if (error)
        give_up(sampler, gpu, error->message);
}

static void *keep_reading(void *pointer)
{
    struct metric_sampler *sampler = pointer;
    for (bool is_last = false; !is_last;) {
        is_last = g_async_queue_timeout_pop(sampler->stop, READING_PERIOD_US);
        for (size_t i = 0; i < sampler->gpus->len; i++)
            if (g_array_index(sampler->gpus, struct sampled_gpu, i).session)
                read_gpu(sampler, &g_array_index(sampler->gpus, struct sampled_gpu, i));
    }
    return NULL;
}

static bool add_gpu(struct metric_sampler *sampler, const struct record_request *request,
                    struct spool_gpu *facts, GError **error)
{
    struct sampled_gpu gpu = {facts->ordinal};
    g_autoptr(GError) refusal = NULL;
    g_autofree char *chip = chip_of_ordinal(gpu.ordinal, &refusal);
    if (chip && !(gpu.names = choose_metrics(chip, request->gpu_metrics, error)))
        return false;
    gpu.started_ns = facts->entry.time = monotonic_ns();
    spool_add(&sampler->spool, &facts->entry, sizeof *facts, NULL, 0);
    for (size_t i = 0; chip && i < gpu.names->len; i++) {
        const char *name = gpu.names->pdata[i];
        struct spool_text text = {{0, ENTRY_TEXT, 0, gpu.started_ns}, text_hash(name)};
        spool_add(&sampler->spool, &text.entry, sizeof text, name, strlen(name) + 1);
    }
    if (chip)
        gpu.session =
            pm_session_create(gpu.ordinal, chip, gpu.names, request->metric_interval_ns, &refusal);
    if (refusal)
        give_up(sampler, &gpu, refusal->message);
    g_array_append_val(sampler->gpus, gpu);
    return true;
}

static bool add_gpus(struct metric_sampler *sampler, const struct record_request *request,
                     GError **error)
{
    void *driver = dlopen(DRIVER_LIBRARY, RTLD_NOW);
    int (*initialise)(unsigned) = driver ? dlsym(driver, "cuInit") : NULL;
    struct spool_gpu gpu;
    if (!initialise || initialise(0) != 0 || !query_gpu(driver, 0, &gpu))
        return fail(error, ERROR_INPUT, "--gpu-metrics: there is no GPU, or no driver for it");
    if (!cupti_load(error))
        return false;
    for (int ordinal = 0; query_gpu(driver, ordinal, &gpu); ordinal++)
        if (!add_gpu(sampler, request, &gpu, error))
            return false;
    return true;
}

struct metric_sampler *metric_sampler_create(struct outcome *outcome, const struct spool *spool,
                                             GError **error)
{
    struct metric_sampler *sampler = g_new(struct metric_sampler, 1);
    *sampler = (struct metric_sampler){
        *spool, g_array_new(FALSE, FALSE, sizeof(struct sampled_gpu)), g_async_queue_new()};
    sampler->spool.own = g_byte_array_new();
    if (!add_gpus(sampler, outcome->request, error)) {
        metric_sampler_destroy(sampler);
        return NULL;
    }
    outcome->has_used_cupti = true;
    sampler->thread = g_thread_new("metrics", keep_reading, sampler);
    return sampler;
}

void metric_sampler_destroy(struct metric_sampler *sampler)
{
    if (!sampler)
        return;
    g_async_queue_push(sampler->stop, sampler);
    if (sampler->thread)
        g_thread_join(sampler->thread);
    for (size_t i = 0; i < sampler->gpus->len; i++) {
        const struct sampled_gpu *gpu = &g_array_index(sampler->gpus, struct sampled_gpu, i);
        pm_session_destroy(gpu->session);
        if (gpu->names)
            g_ptr_array_unref(gpu->names);
    }
    spool_flush(&sampler->spool);
    g_byte_array_unref(sampler->spool.own);
    g_async_queue_unref(sampler->stop);
    g_array_unref(sampler->gpus);
    g_free(sampler);
}
