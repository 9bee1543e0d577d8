/* How busy threads and cores were. */
#include "reports/families.h"

#include "analysis/host/samples.h"
#include "analysis/series/buckets.h"

void make_strip(char strip[STRIP_CELLS + 1], const struct intervals *window,
                const struct intervals *const *busy, size_t count, size_t lanes)
{
    for (size_t cell = 0; cell < STRIP_CELLS; cell++) {
        struct interval slice = interval_part(intervals_hull(window), cell, STRIP_CELLS);
        slice.end = MAX(slice.end, slice.start + 1);
        double covered = 0;
        for (size_t i = 0; i < count; i++)
            covered += (double)intervals_covered_by_both(window, busy[i], slice);
        double eighths = 8 * covered / (double)lanes / (double)interval_length(slice);
        strip[cell] = (char)('0' + (covered ? CLAMP((int)(eighths + 0.5), 1, 8) : 0));
    }
    strip[STRIP_CELLS] = '\0';
}

struct thread_use {
    int64_t samples, weight, running;
};

/** In the same pass as the capture's bounds, which a percentage needs. */
static void load_running(struct trace *trace)
{
    trace_want(trace, KIND_CPU, 0);
    trace_extent(trace);
}

static bool run_threads(struct run *run, GError **error)
{
    trace_want_records(run->trace, RECORDS_SAMPLES);
    load_running(run->trace);
    bool is_scheduled = trace_spans(run->trace, KIND_CPU, 0)->census.count;
    g_autoptr(GArray) samples = select_samples(run->selection, false);
    bool is_sampled = trace_records(run->trace, RECORDS_SAMPLES)->count, has_cycles = false;
    if (!is_sampled && !is_scheduled)
        return run_lacks(run, PART_RECORDS + RECORDS_SAMPLES, "CPU samples and scheduling events",
                         "--sample=process-tree --cpuctxsw=process-tree", error);
    local(keys) threads = {2, sizeof(struct thread_use)};
    for (size_t i = 0; i < samples->len; i++) {
        const struct sample *sample = &g_array_index(samples, struct sample, i);
        struct thread_use *use = keys_at(&threads, KEY(sample->pid, sample->tid));
        use->samples++;
        use->weight = add_saturating(use->weight, sample->weight);
        has_cycles |= sample->cycles != NO_VALUE;
    }
    const struct selected *running = select_spans(run->selection, KIND_CPU, 0, SELECT_TIME);
    for (size_t row = 0; row < running->count; row++) {
        const struct track *track = span_track(run->trace, running->spans, row);
        int64_t duration;
        if (selected_take(running, row, &duration) &&
            selection_has_thread(run->selection, track->pid, track->tid))
            ((struct thread_use *)keys_at(&threads, KEY(track->pid, track->tid)))->running +=
                duration;
    }
    int64_t window = intervals_length(selection_window(run->selection));
    struct table *table = run_table(run);
    for (uint32_t i = 0; i < threads.count; i++) {
        const int64_t *key = keys_key(&threads, i);
        const struct thread_use *use = keys_value(&threads, i);
        TABLE_ADD(table, integer_cell(is_sampled ? use->weight : NO_VALUE), integer_cell(key[0]),
                  integer_cell(key[1]), name_cell(trace_thread_name(run->trace, key[0], key[1])),
                  integer_cell(is_sampled ? use->samples : NO_VALUE),
                  integer_cell(has_cycles ? use->weight : NO_VALUE),
                  integer_cell(is_scheduled ? use->running : NO_VALUE),
                  is_scheduled ? percent_cell((double)MIN(use->running, window), (double)window)
                               : NULL_CELL);
    }
    return true;
}

/** The time that each core ran selected threads, by core number. */
struct cores {
    size_t count;
    int64_t *number;
    const struct intervals **busy;
    struct keys sets;
    size_t on_machine;
};

static void cores_deinit(struct cores *cores)
{
    for (uint32_t i = 0; i < cores->sets.count; i++)
        intervals_deinit(keys_value(&cores->sets, i));
    keys_deinit(&cores->sets);
    g_free(cores->number);
    g_free(cores->busy);
}

static struct cores cores_init(struct run *run)
{
    struct cores cores = {.sets = {1, sizeof(struct intervals)}};
    const struct selected *selected = select_spans(run->selection, KIND_CPU, 0, SELECT_LENIENT);
    for (size_t i = 0; i < selected->spans->tracks->len; i++)
        keys_add(
            &cores.sets,
            &trace_track(run->trace, g_array_index(selected->spans->tracks, uint32_t, i))->core);
    for (size_t row = 0; row < selected->count; row++)
        if (selected_has(selected, row))
            intervals_add(keys_at(&cores.sets, &span_track(run->trace, selected->spans, row)->core),
                          span_interval(selected->spans, row));
    cores.count = cores.sets.count;
    cores.number = g_new(int64_t, cores.count + 1);
    cores.busy = g_new(const struct intervals *, cores.count + 1);
    for (uint32_t i = 0; i < cores.count; i++)
        cores.number[i] = keys_key(&cores.sets, i)[0];
    sort_integers(cores.number, cores.count);
    for (size_t i = 0; i < cores.count; i++) {
        struct intervals *busy = keys_at(&cores.sets, &cores.number[i]);
        intervals_finish(busy);
        intervals_index(busy);
        cores.busy[i] = busy;
    }
    cores.on_machine = MAX(MAX(trace_session(run->trace)->core_count, (int64_t)cores.count), 1);
    return cores;
}

static bool add_utilisation(struct table *table, const struct cores *cores,
                            const struct intervals *window, struct interval bucket, bool draws)
{
    char strip[STRIP_CELLS + 1] = "";
    int64_t length = intervals_covered(window, bucket), all = 0;
    for (size_t i = 0; length && i <= cores->count; i++) {
        bool is_all = i == cores->count;
        int64_t active = is_all ? all : intervals_covered_by_both(window, cores->busy[i], bucket);
        all = add_saturating(all, active);
        size_t lanes = is_all ? cores->on_machine : 1;
        if (draws)
            make_strip(strip, window, is_all ? cores->busy : &cores->busy[i],
                       is_all ? cores->count : 1, lanes);
        if (!TABLE_ADD(table, integer_cell(bucket.start), integer_cell(bucket.end),
                       is_all ? text_cell("all") : integer_cell(cores->number[i]),
                       integer_cell(active), integer_cell(length),
                       percent_cell((double)active, (double)length * (double)lanes),
                       name_cell(strip)))
            return false;
    }
    return true;
}

static bool run_utilisation(struct run *run, GError **error)
{
    int64_t every = NO_VALUE;
    if (!query_duration(run->query, "every", &every, error))
        return false;
    load_running(run->trace);
    if (!run_require(run, BIT(KIND_CPU), error))
        return false;
    local(cores) cores = cores_init(run);
    const struct intervals *window = selection_window(run->selection);
    struct buckets buckets;
    if (!buckets_init(&buckets, window,
                      every == NO_VALUE ? MAX(interval_length(intervals_hull(window)), 1) : every,
                      error))
        return false;
    struct table_spec spec = *run->query->report->table;
    g_autofree char *caption =
        g_strdup_printf("Each core's share of the time that it ran captured threads; \"all\" is a "
                        "share of the machine's %zu cores.",
                        cores.on_machine);
    spec.caption = caption;
    struct table *table = result_add_table(run->result, &spec);
    for (size_t i = 0;
         i < buckets.count &&
         add_utilisation(table, &cores, window, bucket_at(&buckets, i), every == NO_VALUE);)
        i++;
    return true;
}

static const struct table_spec thread_table = {
    NULL,
    "Threads",
    "sample % is a share of all cycles, or of all samples if cycles were not counted; running % of "
    "all running time; window % of the window.",
    (const struct column[]){
        {"weight", COLUMN_COUNT, NULL, FOLD_SUM, .flags = HIDDEN},
        {"pid", COLUMN_ID},
        {"tid", COLUMN_ID},
        {"name", COLUMN_TEXT},
        {"samples", COLUMN_COUNT, NULL, FOLD_SUM, .flags = OPTIONAL},
        {"cycles", COLUMN_COUNT, "As the samples counted them", FOLD_SUM, .flags = MACHINES_ONLY},
        {"sample_pct", COLUMN_PERCENT, "Share of all threads' cycles, or else samples", FOLD_SHARE,
         "weight", .flags = OPTIONAL | WITH_BAR},
        {"running_ns", COLUMN_DURATION, "On a core, from scheduling events", FOLD_SUM,
         .flags = OPTIONAL},
        {"running_pct", COLUMN_PERCENT, "Share of all threads' running time", FOLD_SHARE,
         "running_ns", .flags = OPTIONAL},
        {"window_pct", COLUMN_PERCENT, "Running time as a share of the window", FOLD_SUM,
         .flags = OPTIONAL},
        {0}},
    TABLE_RANKED,
    "-weight,-running_ns"};

static const struct table_spec utilisation_table = {
    "cpu_util", "CPU utilisation", NULL,
    (const struct column[]){{"start_ns", COLUMN_TIME},
                            {"end_ns", COLUMN_TIME},
                            {"cpu", COLUMN_ANY, "The core's number, or \"all\""},
                            {"active_ns", COLUMN_DURATION, "Running captured threads"},
                            {"window_ns", COLUMN_DURATION, .flags = MACHINES_ONLY},
                            {"active_pct", COLUMN_PERCENT,
                             "Share of the window; for \"all\", of the window on every core"},
                            {"over_time", COLUMN_STRIP,
                             "How busy each fortieth of the window was, from 0 to 8",
                             .flags = OPTIONAL},
                            {0}},
    TABLE_STREAMED};

const struct report cpu_reports[] = {
    {"threads", "Each thread's share of CPU samples, and its running time", run_threads,
     &thread_table, .reach = REACH_WINDOW},
    {"cpu_util", "Utilisation of each core and of all, over time", run_utilisation,
     &utilisation_table, NULL, "every=DURATION",
     .help = "With every= or --every it gives a time series.", .reach = REACH_WINDOW},
    {0},
};
