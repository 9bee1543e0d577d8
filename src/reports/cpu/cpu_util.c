/* How busy the cores were. */
#include "reports/report.h"

#include "analysis/series/buckets.h"
#include "reports/strip.h"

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
    const struct selected *selected = select_spans(run->selection, KIND_CPU, SELECT_LENIENT);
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

static void declare_utilisation(struct needs *needs, const struct query *query G_GNUC_UNUSED)
{
    need_extent(needs);
    need_selected(needs, BIT(KIND_CPU), SELECT_LENIENT, 0);
    needs->tracked |= BIT(KIND_CPU);
    need_part(needs, PART_SESSION);
}

static bool run_utilisation(struct run *run, GError **error)
{
    int64_t every = NO_VALUE;
    if (!query_duration(run->query, "every", &every, error))
        return false;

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

const struct report cpu_util_reports[] = {
    {"cpu_util", "Utilisation of each core and of all, over time", declare_utilisation,
     run_utilisation, &utilisation_table, NULL, "every=DURATION",
     .help = "With every= or --every it gives a time series."},
    {0},
};
