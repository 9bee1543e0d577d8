/* Launches without their work, and work without its launch. */
#include "analysis/health/losses.h"

#include "analysis/health/reasons.h"
#include "base/units.h"

struct process_losses {
    int64_t kernels, copies, recorded;
    int64_t first; /* the start of the first such launch */
};

/** The one GPU on which the process's missing work may have run; or NO_VALUE. */
static int64_t losing_gpu(const struct health *health, int64_t pid)
{
    int64_t gpu = NO_VALUE, count = 0;
    for (uint32_t i = 0; i < health->unknown.count; i++)
        if (keys_key(&health->unknown, i)[0] == pid)
            gpu = count++ ? NO_VALUE : keys_key(&health->unknown, i)[1];
    return gpu;
}

static void report_lost_work(struct checkup *checkup, int64_t pid, const struct process_losses *own)
{
    int64_t count = own->kernels + own->copies;
    g_autofree char *reason = profiler_reason(checkup->trace, TOPIC_GPU_WORK, pid);
    add_defect(
        checkup,
        (struct defect){
            CHECK_MISSING_WORK, pid, losing_gpu(checkup->health, pid), count,
            g_strdup_printf("the GPU work of %s of %s launches is missing, the first at %s%s"
                            ". Time in which it may have run is unknown, not idle%s%s",
                            readable_count(count).text, readable_count(count + own->recorded).text,
                            typed_time(own->first).text,
                            own->kernels ? "" : ", unless these copies stayed in host memory",
                            reason ? ". " : "", reason ?: "")});
    checkup->health->lost_kernels += own->kernels;
}

static void check_launches(struct checkup *checkup, const bool *has_work)
{
    const struct spans *calls = checkup->calls;
    g_autoptr(GArray) lost = find_lost_launches(checkup, has_work);
    if (!lost->len)
        return;
    bound_lost_work(checkup, lost);
    local(keys) processes = {1, sizeof(struct process_losses)};
    for (uint32_t i = 0, recent = 0; i < lost->len; i++) {
        uint32_t row = g_array_index(lost, uint32_t, i);
        struct process_losses *own =
            keys_at_recent(&processes, span_track(checkup->trace, calls, row)->pid, &recent);
        own->first =
            own->kernels + own->copies ? MIN(own->first, calls->start[row]) : calls->start[row];
        ++*(checkup->natures[calls->name[row]].queueing == QUEUES_COPY ? &own->copies
                                                                       : &own->kernels);
    }
    g_autofree int64_t *recorded = g_new0(int64_t, checkup->trace->tracks.count);
    for (size_t row = 0; row < calls->count; row++)
        recorded[calls->track[row]] +=
            has_work[row] && interval_touches(span_interval(calls, row), checkup->window);
    for (uint32_t track = 0; track < checkup->trace->tracks.count; track++) {
        struct process_losses *own =
            keys_lookup(&processes, &trace_track(checkup->trace, track)->pid);
        if (own)
            own->recorded += recorded[track];
    }
    for (uint32_t i = 0; i < processes.count; i++)
        report_lost_work(checkup, keys_key(&processes, i)[0], keys_value(&processes, i));
}

/** `orphans` counts, by track, the work whose launch is missing. */
static void report_orphans(struct checkup *checkup, const int64_t *orphans)
{
    local(keys) gpus = {2, sizeof(int64_t)};
    for (uint32_t i = 0; i < checkup->trace->tracks.count; i++) {
        const struct track *track = trace_track(checkup->trace, i);
        if (orphans[i])
            *(int64_t *)keys_at(&gpus, KEY(track->pid, track->gpu)) += orphans[i];
    }
    for (uint32_t i = 0; i < gpus.count; i++) {
        int64_t count = *(int64_t *)keys_value(&gpus, i);
        add_defect(checkup,
                   (struct defect){
                       CHECK_MISSING_LAUNCHES, keys_key(&gpus, i)[0], keys_key(&gpus, i)[1], count,
                       g_strdup_printf("the launch of %s GPU operation%s is missing, so "
                                       "its range and what held it up are unknown",
                                       readable_count(count).text, count == 1 ? "" : "s")});
    }
}

static bool has_work_during(const struct trace *trace, int64_t pid, struct interval time)
{
    for (size_t kind = 0; kind < GPU_KINDS; kind++) {
        const struct spans *work = trace_spans(trace, kind);
        for (size_t row = 0; row < work->count; row++)
            if (interval_touches(span_interval(work, row), time) &&
                span_track(trace, work, row)->pid == pid)
                return true;
    }
    return false;
}

/** A launch before the look-back goes unseen, but a thread that still waits for it does not. */
static void check_long_waits(struct checkup *checkup)
{
    const struct spans *calls = checkup->calls;
    local(keys) seen = {1};
    for (size_t row = 0; row < calls->count; row++) {
        if (calls->start[row] >= checkup->range.start || calls->end[row] <= checkup->window.start ||
            checkup->natures[calls->name[row]].effect < WAITS_FOR_DEVICE)
            continue;
        int64_t pid = span_track(checkup->trace, calls, row)->pid;
        struct interval wait = interval_clip(span_interval(calls, row), checkup->range);
        if (keys_find(&seen, &pid) != NO_KEY || has_work_during(checkup->trace, pid, wait))
            continue;
        keys_add(&seen, &pid);
        g_autoptr(GArray) gpus = gpus_of_process(checkup->trace, pid);
        for (size_t i = 0; i < MAX(gpus->len, 1); i++)
            intervals_add(keys_at(&checkup->health->unknown,
                                  KEY(pid, gpus->len ? g_array_index(gpus, int64_t, i) : NO_VALUE)),
                          interval_clip(wait, checkup->window));
        add_defect(checkup, (struct defect){
                                CHECK_MISSING_WORK, pid, losing_gpu(checkup->health, pid), 1,
                                g_strdup_printf("a thread has waited since %s for GPU work that is "
                                                "missing, so that time is unknown, not idle",
                                                typed_time(calls->start[row]).text)});
    }
}

void check_losses(struct checkup *checkup)
{
    if (!trace_count(checkup->trace, BIT(KIND_API)))
        return;
    g_autofree bool *has_work = g_new0(bool, checkup->calls->count + 1);
    g_autofree int64_t *orphans = g_new0(int64_t, checkup->trace->tracks.count);
    for (size_t kind = 0; kind < GPU_KINDS; kind++) {
        const struct spans *work = trace_spans(checkup->trace, kind);
        const uint32_t *launches = launches_of(checkup->trace, kind);
        for (size_t row = 0; row < work->count; row++) {
            if (launches[row] != NO_ROW)
                has_work[launches[row]] = true;
            else
                orphans[work->track[row]] +=
                    work->attribute[ATTR_CORRELATION][row] > 0 &&
                    interval_touches(span_interval(work, row), checkup->window);
        }
    }
    report_orphans(checkup, orphans);
    check_launches(checkup, has_work);
    if (checkup->range.start > trace_extent(checkup->trace).start)
        check_long_waits(checkup);
}
