/* The searches for GPU work that uses the GPU badly. */
#include "analysis/rules/searches.h"

#include "analysis/gpu/busy.h"
#include "analysis/gpu/classes.h"
#include "analysis/name_groups.h"

enum { MIN_TINY_KERNELS = 20 };

/** A launch call that takes longer is waiting for a full queue or loading a module. */
enum { MAX_LAUNCH_COST_NS = 50000 };

/** The kernels of one name on one GPU. */
struct kernel_sum {
    struct finding finding;
    uint32_t number; /* of the finding, or NO_KEY */
};

static void add_kernel(struct kernel_sum *sum, const struct finding *kernel)
{
    struct finding *all = &sum->finding;
    *all = !all->count ? *kernel
                       : (struct finding){all->gpu,
                                          NO_VALUE,
                                          all->name,
                                          interval_widen(all->time, kernel->time),
                                          add_saturating(all->duration, kernel->duration),
                                          all->count + 1,
                                          add_saturating(all->detail, kernel->detail)};
}

static void report_sums(struct search *search, const struct keys *sums, int64_t fewest)
{
    for (uint32_t i = 0; i < sums->count; i++) {
        struct kernel_sum *sum = keys_value(sums, i);
        sum->number = sum->finding.count >= fewest ? search_found(search, &sum->finding) : NO_KEY;
    }
}

static bool takes_tiny(const struct search *search, const struct selected *selected, size_t row,
                       int64_t *duration)
{
    return interval_length(span_interval(selected->spans, row)) < search->limits.tiny &&
           selected_take(selected, row, duration);
}

void search_tiny_kernels(struct search *search)
{
    struct trace *trace = search->selection->trace;
    const uint32_t *launches = launches_of(trace, KIND_KERNEL);
    const struct selected *selected = select_spans(search->selection, KIND_KERNEL, SELECT_LENIENT);
    const struct spans *kernels = selected->spans, *calls = trace_kind(trace, KIND_API);
    g_autofree bool *is_charged = g_new0(bool, calls->count + 1);
    local(name_groups) sums = name_groups_init(trace, sizeof(struct kernel_sum));
    int64_t duration;
    for (size_t row = 0; row < selected->count; row++) {
        if (!takes_tiny(search, selected, row, &duration))
            continue;
        /* One graph launch starts many kernels, but costs its time once. */
        uint32_t call = launches[row];
        int64_t gpu = span_track(trace, kernels, row)->gpu,
                launching =
                    call == NO_ROW || is_charged[call]
                        ? 0
                        : MIN(interval_length(span_interval(calls, call)), MAX_LAUNCH_COST_NS);
        is_charged[MIN(call, calls->count)] = true;
        add_kernel(name_group(&sums, kernels->name[row], gpu),
                   &(struct finding){gpu, NO_VALUE, kernels->name[row], span_interval(kernels, row),
                                     duration + launching, 1, launching});
    }
    report_sums(search, &sums.keys, MIN_TINY_KERNELS);
    for (uint32_t row = 0; row < selected->count; row++) {
        if (!takes_tiny(search, selected, row, &duration))
            continue;
        const struct kernel_sum *sum =
            name_group(&sums, kernels->name[row], span_track(trace, kernels, row)->gpu);
        if (sum->number == NO_KEY)
            continue;
        remove_work(search, sum->number, (struct work){KIND_KERNEL, row}, duration);
        if (launches[row] != NO_ROW &&
            interval_length(span_interval(calls, launches[row])) <= MAX_LAUNCH_COST_NS)
            remove_call(search, sum->number, launches[row]);
    }
}

static const struct gpu_use *use_of(const GArray *uses, int64_t gpu)
{
    for (size_t i = 0; i < uses->len; i++)
        if (g_array_index(uses, struct gpu_use, i).gpu == gpu)
            return &g_array_index(uses, struct gpu_use, i);
    return NULL;
}

/** The share of the GPU's multiprocessors that a kernel leaves without a block; 0 if others run
 * beside it. */
static double unused_share(struct search *search, const struct spans *kernels, size_t row)
{
    const struct trace *trace = search->selection->trace;
    const struct gpu *gpu = trace_gpu(trace, span_track(trace, kernels, row)->gpu);
    struct interval time = span_interval(kernels, row);
    double blocks = 1;
    for (int axis = ATTR_GRID_X; axis <= ATTR_GRID_Z; axis++)
        blocks *= (double)MAX(kernels->attribute[axis][row], axis != ATTR_GRID_X);
    if (!gpu || blocks < 1 || blocks >= (double)gpu->multiprocessors ||
        interval_length(time) < MAX(search->limits.tiny, 1))
        return 0;
    const struct intervals *busy =
        &use_of(gpu_uses(search->selection, SELECT_LENIENT, false), gpu->id)->compute;
    size_t around = intervals_after(busy, time.start);
    bool runs_alone = around < busy->count && busy->items[around].start == time.start &&
                      busy->items[around].end == time.end;
    return runs_alone ? 1 - blocks / (double)gpu->multiprocessors : 0;
}

void search_small_grids(struct search *search)
{
    struct trace *trace = search->selection->trace;
    const struct selected *selected = select_spans(search->selection, KIND_KERNEL, SELECT_LENIENT);
    const struct spans *kernels = selected->spans;
    if (!trace_gpus(trace)->list->len || trace_has_unmapped_gpu(trace, BIT(KIND_KERNEL)))
        return;
    local(name_groups) sums = name_groups_init(trace, sizeof(struct kernel_sum));
    for (int pass = 0; pass < 2; pass++) {
        for (uint32_t row = 0; row < selected->count; row++) {
            int64_t duration, gpu = span_track(trace, kernels, row)->gpu;
            double unused =
                selected_take(selected, row, &duration) ? unused_share(search, kernels, row) : 0;
            if (!(unused > 0))
                continue;
            struct kernel_sum *sum = name_group(&sums, kernels->name[row], gpu);
            int64_t wasted = (int64_t)(unused * (double)duration);
            if (pass)
                remove_work(search, sum->number, (struct work){KIND_KERNEL, row}, wasted);
            else
                add_kernel(sum,
                           &(struct finding){gpu, NO_VALUE, kernels->name[row],
                                             span_interval(kernels, row), duration, 1, wasted});
        }
        if (!pass)
            report_sums(search, &sums.keys, 1);
    }
}

void search_exposed_copies(struct search *search)
{
    struct trace *trace = search->selection->trace;
    const GArray *uses = gpu_uses(search->selection, SELECT_LENIENT, false);
    const struct intervals *window = selection_window(search->selection);
    const struct selected *copies = select_spans(search->selection, KIND_MEMCPY, SELECT_LENIENT);
    for (size_t u = 0; u < uses->len; u++) {
        const struct gpu_use *use = &g_array_index(uses, struct gpu_use, u);
        /* Copies can hide only behind as much computation as there is. */
        int64_t shelter = intervals_shared(&use->compute, window) -
                          intervals_shared(&use->compute, &use->copies),
                duration;
        size_t near = 0;
        for (uint32_t row = 0; row < copies->count; row++) {
            struct interval time = span_interval(copies->spans, row);
            int64_t direction = copies->spans->attribute[ATTR_DIRECTION][row];
            if ((direction != COPY_TO_DEVICE && direction != COPY_TO_HOST &&
                 direction != COPY_BETWEEN_DEVICES) ||
                span_track(trace, copies->spans, row)->gpu != use->gpu ||
                !selected_take(copies, row, &duration) || !use->compute.count ||
                intervals_covered_near(&use->compute, time, &near))
                continue;
            int64_t hidden = CLAMP(shelter, 0, duration);
            shelter -= hidden;
            uint32_t finding = search_found(
                search, &(struct finding){use->gpu, NO_VALUE, 0, time, duration, 1, hidden});
            remove_work(search, finding, (struct work){KIND_MEMCPY, row}, hidden);
        }
    }
}

static void search_gpu_communication(struct search *search, const struct gpu_use *use,
                                     const bool *communicates)
{
    struct trace *trace = search->selection->trace;
    const struct selected *kernels = select_spans(search->selection, KIND_KERNEL, SELECT_LENIENT);
    local(intervals) periods =
        intervals_intersection(&use->communication, selection_window(search->selection));
    local(intervals) exposed = intervals_difference(&periods, &use->compute);
    intervals_index(&exposed);
    g_autofree uint32_t *numbers = g_new(uint32_t, periods.count + 1);
    for (size_t i = 0; i < periods.count; i++) {
        struct interval time = periods.items[i];
        int64_t alone = intervals_covered(&exposed, time);
        numbers[i] =
            !alone ? NO_KEY
                   : search_found(search, &(struct finding){use->gpu, NO_VALUE, 0, time, alone, 1,
                                                            interval_length(time) - alone});
    }
    for (uint32_t row = 0; exposed.count && row < kernels->count; row++) {
        if (!communicates[kernels->spans->name[row]] ||
            span_track(trace, kernels->spans, row)->gpu != use->gpu || !selected_has(kernels, row))
            continue;
        struct interval time = span_interval(kernels->spans, row);
        for (size_t i = intervals_after(&periods, time.start);
             i < periods.count && periods.items[i].start < time.end; i++)
            if (numbers[i] != NO_KEY)
                remove_work(search, numbers[i], (struct work){KIND_KERNEL, row},
                            intervals_covered(&exposed, interval_clip(time, periods.items[i])));
    }
}

void search_exposed_communication(struct search *search)
{
    const GArray *uses = gpu_uses(search->selection, SELECT_LENIENT, false);
    g_autofree bool *communicates = NULL;
    for (size_t u = 0; u < uses->len; u++) {
        const struct gpu_use *use = &g_array_index(uses, struct gpu_use, u);
        if (use->communication.count && !communicates)
            communicates = find_communication_kernels(
                search->selection->trace, trace_kind(search->selection->trace, KIND_KERNEL));
        if (communicates)
            search_gpu_communication(search, use, communicates);
    }
}
