/* GPUs whose clock is offset from the CPU's. Work lies between its launch and the wait for it. */
#include "analysis/health/checks.h"

#include "base/units.h"
#include "model/order.h"

enum {
    TOLERANCE_NS = 20000,
    LONG_LAG_NS = 1000000, /* an idle GPU starts work far sooner than this */
    IDLE_NS = 100000,
    MIN_EQUAL_LAGS = 3,
};

/** How far things are out of order. A single case is more likely a wrong row than a clock. */
struct excess {
    int64_t count, most, second;
};

static void add_excess(struct excess *excess, int64_t by)
{
    if (by <= TOLERANCE_NS)
        return;
    *excess = (struct excess){excess->count + 1, MAX(excess->most, by),
                              MAX(excess->second, MIN(excess->most, by))};
}

static int64_t excess_size(struct excess excess)
{
    return excess.most / 2 > excess.second ? excess.second : excess.most;
}

struct gpu_clock {
    size_t launches;
    int64_t least_lag; /* from the start of a launch to that of its work */
    struct excess early, late;
    int64_t busy_until, equal_lags; /* the latter counts work that an idle GPU began that late */
};

struct clocks {
    const struct checkup *checkup;
    struct keys gpus;       /* (pid, gpu) to a struct gpu_clock */
    uint32_t *gpu_of_track; /* 1 + its number, or 0 */
};

static void clocks_deinit(struct clocks *clocks)
{
    keys_deinit(&clocks->gpus);
    g_free(clocks->gpu_of_track);
}

static struct gpu_clock *clock_of(struct clocks *clocks, const struct spans *work, size_t row)
{
    uint32_t *number = &clocks->gpu_of_track[work->track[row]];
    if (!*number) {
        const struct track *track = span_track(clocks->checkup->trace, work, row);
        *number = 1 + keys_add(&clocks->gpus, KEY(track->pid, track->gpu));
    }
    return keys_value(&clocks->gpus, *number - 1);
}

static bool counts(const struct checkup *checkup, const struct spans *work, size_t row,
                   uint32_t call)
{
    return call != NO_ROW &&
           (in_range(checkup, work, row) || in_range(checkup, checkup->calls, call));
}

static void measure_lags(struct clocks *clocks, size_t kind)
{
    const struct checkup *checkup = clocks->checkup;
    const struct spans *work = trace_spans(checkup->trace, kind);
    const uint32_t *launches = launches_of(checkup->trace, kind);
    for (size_t row = 0; row < work->count; row++) {
        if (!counts(checkup, work, row, launches[row]))
            continue;
        struct gpu_clock *clock = clock_of(clocks, work, row);
        int64_t lag = work->start[row] - checkup->calls->start[launches[row]];
        clock->least_lag = clock->launches++ ? MIN(clock->least_lag, lag) : lag;
        add_excess(&clock->early, -lag);
    }
}

/** When the CPU knew the work to be over; or INT64_MAX. */
static int64_t known_over(const struct checkup *checkup, struct drains *drains,
                          const struct spans *work, size_t row, uint32_t call)
{
    struct call_nature nature = checkup->natures[checkup->calls->name[call]];
    int64_t returned = checkup->calls->end[call];
    if (work->kind == KIND_MEMCPY && work->attribute[ATTR_DIRECTION][row] == COPY_TO_HOST &&
        nature.category == CALL_COPY && !nature.is_async)
        return returned;
    return in_range(checkup, checkup->calls, call)
               ? drained_at(drains, span_track(checkup->trace, work, row), returned)
               : INT64_MAX;
}

static void find_lateness(struct clocks *clocks)
{
    const struct checkup *checkup = clocks->checkup;
    local(drains) drains = drains_init(checkup);
    const uint32_t *launches[GPU_KINDS];
    for (size_t kind = 0; kind < GPU_KINDS; kind++)
        launches[kind] = launches_of(checkup->trace, kind);
    struct merged_walk walk;
    merged_walk_init(&walk, checkup->trace, GPU_KIND_BITS);
    const struct spans *work;
    for (uint32_t row = 0; (work = merged_walk_next(&walk, &row));) {
        uint32_t call = launches[work->kind][row];
        if (!counts(checkup, work, row, call) && !in_range(checkup, work, row))
            continue;
        struct gpu_clock *clock = clock_of(clocks, work, row);
        bool was_idle = clock->busy_until && work->start[row] - clock->busy_until > IDLE_NS;
        clock->busy_until = MAX(clock->busy_until, work->end[row]);
        if (call == NO_ROW || clock->least_lag <= TOLERANCE_NS)
            continue;
        int64_t over = known_over(checkup, &drains, work, row, call);
        if (over < work->end[row])
            add_excess(&clock->late, work->end[row] - over);
        clock->equal_lags +=
            was_idle && work->start[row] - checkup->calls->start[call] < clock->least_lag + IDLE_NS;
    }
}

static void judge_clock(struct checkup *checkup, const int64_t *key, const struct gpu_clock *clock)
{
    struct defect defect = {CHECK_GPU_CLOCK, key[0], key[1]};
    int64_t offset = 0;
    const char *form = NULL;
    if (clock->early.count > 1) {
        offset = -excess_size(clock->early);
        defect.count = clock->early.count;
        form = "at least %s behind the CPU's: %s operations start before their launch";
    } else if (clock->late.count > 1) {
        offset = MIN(excess_size(clock->late), clock->least_lag);
        defect.count = clock->late.count;
        form = "at least %s ahead of the CPU's: %s operations end after the call that waits for "
               "them";
    } else if (clock->equal_lags >= MIN_EQUAL_LAGS && clock->least_lag > LONG_LAG_NS) {
        offset = clock->least_lag - TOLERANCE_NS;
        defect.count = (int64_t)clock->launches;
        form = "probably %s ahead of the CPU's: none of %s operations starts sooner after its "
               "launch, even on an idle GPU";
    } else {
        return;
    }
    *(int64_t *)keys_at(&checkup->health->offsets, key) = offset;
    g_autofree char *evidence = g_strdup_printf(form, readable_duration((double)ABS(offset)).text,
                                                readable_count(defect.count).text);
    defect.text = g_strdup_printf("the GPU's clock is %s. The critical path corrects that; "
                                  "elsewhere, CPU and GPU times do not line up",
                                  evidence);
    add_defect(checkup, defect);
}

void check_clocks(struct checkup *checkup)
{
    local(clocks) clocks = {
        checkup, {2, sizeof(struct gpu_clock)}, g_new0(uint32_t, checkup->trace->tracks.count + 1)};
    for (size_t kind = 0; kind < GPU_KINDS; kind++)
        measure_lags(&clocks, kind);
    bool may_be_late = false;
    for (uint32_t i = 0; i < clocks.gpus.count; i++)
        may_be_late |= ((struct gpu_clock *)keys_value(&clocks.gpus, i))->least_lag > TOLERANCE_NS;
    if (may_be_late)
        find_lateness(&clocks);
    for (uint32_t i = 0; i < clocks.gpus.count; i++)
        judge_clock(checkup, keys_key(&clocks.gpus, i), keys_value(&clocks.gpus, i));
}
