/* The program's loop: time per iteration, its spread and drift, and the outliers. */
#include "reports/report.h"

#include "analysis/gpu/busy.h"
#include "reports/iterations/phrases.h"
#include "reports/strip.h"
#include "select/within.h"

#include <math.h>

enum { PERIOD, OVER_TIME, DISTRIBUTION, OUTLIERS, ITERATIONS, OTHER_PERIODS };
enum { BINS = 6, SHOWN_OUTLIERS = 5, SHOWN_ITERATIONS = 12, SHOWN_RANKS = 4 };

#define FIGURE(name, type, help)                 \
    {                                            \
        name, type, help, .flags = MACHINES_ONLY \
    }
#define REASON                                                                             \
    {                                                                                      \
        "reason", COLUMN_TEXT, "What differs most on the critical path", .flags = OPTIONAL \
    }

static const struct table_spec tables[] = {
    [PERIOD] = {"period", NULL, NULL,
                (const struct column[]){
                    FIGURE("marker", COLUMN_TEXT, "What starts an iteration, as --on takes it"),
                    FIGURE("count", COLUMN_COUNT, "With the warm-up and the last"),
                    FIGURE("median_ns", COLUMN_DURATION,
                           "This and the next four are without those"),
                    FIGURE("mean_ns", COLUMN_DURATION, NULL),
                    FIGURE("p99_ns", COLUMN_DURATION, NULL),
                    FIGURE("min_ns", COLUMN_DURATION, NULL),
                    FIGURE("max_ns", COLUMN_DURATION, NULL),
                    FIGURE("warm_up", COLUMN_COUNT, "Leading iterations that differ from the rest"),
                    FIGURE("outliers", COLUMN_COUNT, NULL),
                    FIGURE("drift_pct", COLUMN_PERCENT,
                           "From the first fifth to the last; empty if within chance"),
                    FIGURE("pid", COLUMN_ID, "Whose iterations these are"),
                    FIGURE("gpu", COLUMN_ID, "Empty if they are timed on the CPU"),
                    {"text", COLUMN_TEXT, .flags = PARAGRAPH},
                    {0}},
                TABLE_LIST | TABLE_WHOLE | TABLE_QUIET},
    [OVER_TIME] = {"over_time", "From the first iteration to the last", NULL,
                   (const struct column[]){
                       {"lengths", COLUMN_STRIP,
                        "The longest in each fortieth of them, from 0 to 8; without the warm-up"},
                       {"top_ns", COLUMN_DURATION, "What 8 stands for"},
                       {"count", COLUMN_COUNT, "Of the iterations"},
                       {0}},
                   TABLE_QUIET},
    [DISTRIBUTION] = {"distribution", "How long they take", NULL,
                      (const struct column[]){{"from_ns", COLUMN_DURATION},
                                              {"to_ns", COLUMN_DURATION},
                                              {"count", COLUMN_COUNT},
                                              {"count_pct", COLUMN_PERCENT, .flags = WITH_BAR},
                                              {0}},
                      TABLE_QUIET | TABLE_WHOLE},
    [OUTLIERS] =
        {"outliers", "Outliers",
         "Each against the median of its neighbours. `nspan why --iteration N` tells more.",
         (const struct column[]){{"index", COLUMN_ID},
                                 {"start_ns", COLUMN_TIME},
                                 {"duration_ns", COLUMN_DURATION},
                                 {"excess_ns", COLUMN_DURATION, .flags = SIGNED},
                                 REASON,
                                 {0}},
         TABLE_QUIET, "-excess_ns"},
    [ITERATIONS] = {"iterations", "Iterations",
                    "Each runs to the start of the next, but the last ends with its own work.",
                    (const struct column[]){{"index", COLUMN_ID, "What --iteration takes"},
                                            {"start_ns", COLUMN_TIME},
                                            {"duration_ns", COLUMN_DURATION},
                                            {"gpu_active_ns", COLUMN_DURATION,
                                             "When its GPU ran work of its process",
                                             .flags = OPTIONAL},
                                            FIGURE("is_outlier", COLUMN_ID, "1 or 0"),
                                            REASON,
                                            FIGURE("is_warm_up", COLUMN_ID, "1 or 0"),
                                            {0}}},
    [OTHER_PERIODS] = {"other_periods", "What else repeats", "--on takes these markers.",
                       (const struct column[]){{"count", COLUMN_COUNT},
                                               {"median_ns", COLUMN_DURATION},
                                               {"relation", COLUMN_TEXT},
                                               {"marker", COLUMN_TEXT},
                                               {0}},
                       TABLE_QUIET},
    {0},
};

/** People see one file's details, but of many files only the figures. */
static struct table *add_detail(struct run *run, size_t which, bool matters)
{
    struct table *table = result_add_table(run->result, &tables[which]);
    if (!run->query->limit && (!matters || (table->has_rank && which != OUTLIERS)))
        table->spec.flags |= TABLE_MINOR;
    return table;
}

static void add_period(struct run *run, const struct loop *loop, const struct pace *pace)
{
    struct table *table = result_add_table(run->result, &tables[PERIOD]);
    g_autofree char *text = describe_loop(loop, pace);
    table->spec.brief = table->has_rank && !run->query->limit ? SHOWN_RANKS : 0;
    TABLE_ADD(table, text_cell(loop->marker), integer_cell((int64_t)loop->count),
              integer_cell(pace->median), real_cell(pace->mean), integer_cell(pace->p99),
              integer_cell(pace->least), integer_cell(pace->most),
              integer_cell((int64_t)pace->warm_up), integer_cell((int64_t)pace->outliers),
              pace->drifts ? percent_cell((double)(pace->late - pace->early), (double)pace->early)
                           : NULL_CELL,
              integer_cell(loop->pid), integer_cell(loop->gpu), text_cell(text));
}

static void add_strip(struct run *run, const struct loop *loop, const struct pace *pace)
{
    size_t count = pace->end - pace->warm_up, cells = MIN(count, STRIP_CELLS);
    /* One long stall would flatten all the rest. */
    int64_t top = MAX(MIN(pace->most, 3 * MAX(pace->median, MAX(pace->early, pace->late))), 1);
    char strip[STRIP_CELLS + 1] = {0};
    for (size_t i = 0; i < count; i++) {
        double eighths = 8 * (double)iteration_length(loop, pace->warm_up + i) / (double)top;
        char *cell = &strip[i * cells / count];
        *cell = MAX(*cell, (char)('0' + (int)CLAMP(eighths + 0.5, 1, 8)));
    }
    TABLE_ADD(add_detail(run, OVER_TIME, loop->count > SHOWN_ITERATIONS), text_cell(strip),
              integer_cell(top), integer_cell((int64_t)count));
}

/** The bins grow by equal factors, as stalls can be many times the usual length. */
static void add_distribution(struct run *run, const struct loop *loop, const struct pace *pace)
{
    struct table *table =
        add_detail(run, DISTRIBUTION,
                   loop->count > SHOWN_ITERATIONS && pace->most - pace->least > pace->median / 20);
    double least = (double)MAX(pace->least, 1),
           factor = pow((double)pace->most / least, 1.0 / BINS);
    int64_t edges[BINS + 1], counts[BINS] = {0};
    for (size_t bin = 0; bin < BINS; bin++)
        edges[bin] = bin ? (int64_t)(least * pow(factor, (double)bin)) : pace->least;
    edges[BINS] = pace->most;
    for (size_t i = pace->warm_up; i < pace->end; i++)
        counts[count_below(edges + 1, BINS - 1, iteration_length(loop, i) + 1)]++;
    for (size_t bin = 0; bin < BINS; bin++)
        if (counts[bin])
            TABLE_ADD(table, integer_cell(edges[bin]), integer_cell(edges[bin + 1]),
                      integer_cell(counts[bin]),
                      percent_cell((double)counts[bin], (double)(pace->end - pace->warm_up)));
}

static bool is_chosen(const struct selector *selector, size_t index)
{
    return !selector->has_iterations || ((int64_t)index >= selector->first_iteration &&
                                         (int64_t)index <= selector->last_iteration);
}

/** By iteration; NULL where there is nothing to say. */
static GPtrArray *find_reasons(struct selection *selection, const struct loop *loop,
                               const struct pace *pace)
{
    g_autoptr(GArray) delays = g_array_new(FALSE, TRUE, sizeof(struct delay));
    for (size_t i = 0; i < loop->count; i++)
        if ((pace->is_outlier[i] || i < pace->warm_up) && is_chosen(selection->selector, i))
            g_array_append_vals(delays, &(struct delay){i, pace->usual[i]}, 1);
    explain_delays(selection, loop, (struct delay *)delays->data, delays->len);
    GPtrArray *reasons = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_set_size(reasons, (int)loop->count);
    for (size_t i = 0; i < delays->len; i++) {
        const struct delay *delay = &g_array_index(delays, struct delay, i);
        g_autofree char *text = describe_delay(loop, delay);
        reasons->pdata[delay->iteration] =
            delay->iteration < pace->warm_up
                ? g_strconcat("warm-up", text ? ": " : NULL, text, NULL)
                : g_steal_pointer(&text);
        g_free(delay->name);
    }
    return reasons;
}

static const struct intervals *work_of_loop(struct selection *selection, const struct loop *loop)
{
    const GArray *uses = gpu_uses(selection, SELECT_TIME, true);
    for (size_t i = 0; i < uses->len; i++) {
        const struct gpu_use *use = &g_array_index(uses, struct gpu_use, i);
        if (use->pid == loop->pid && (use->gpu == loop->gpu || loop->gpu == NO_VALUE))
            return &use->any;
    }
    return NULL;
}

static void add_iterations(struct run *run, struct selection *selection, const struct loop *loop,
                           const struct pace *pace)
{
    bool shows_all = loop->count <= SHOWN_ITERATIONS || selection->selector->has_iterations;
    g_autoptr(GPtrArray) reasons = find_reasons(selection, loop, pace);
    const struct intervals *work = work_of_loop(selection, loop);
    struct table *outliers = add_detail(run, OUTLIERS, !shows_all),
                 *all = add_detail(run, ITERATIONS, shows_all);
    outliers->spec.brief = run->query->limit ? 0 : SHOWN_OUTLIERS;
    for (size_t i = 0; i < loop->count; i++) {
        if (!is_chosen(selection->selector, i))
            continue;
        struct interval time = loop->iterations[i].time;
        TABLE_ADD(all, integer_cell((int64_t)i), integer_cell(time.start),
                  integer_cell(interval_length(time)),
                  integer_cell(work ? intervals_covered(work, time) : NO_VALUE),
                  integer_cell(pace->is_outlier[i]), text_cell(reasons->pdata[i]),
                  integer_cell(i < pace->warm_up));
        if (pace->is_outlier[i])
            TABLE_ADD(outliers, integer_cell((int64_t)i), integer_cell(time.start),
                      integer_cell(interval_length(time)),
                      integer_cell(interval_length(time) - iteration_length(loop, pace->usual[i])),
                      text_cell(reasons->pdata[i]));
    }
}

static void add_other_periods(struct run *run, const struct loop *loop)
{
    struct table *table = add_detail(run, OTHER_PERIODS, true);
    for (size_t i = 0; i < loop->others->len; i++) {
        const struct period *period = &g_array_index(loop->others, struct period, i);
        g_autofree char *relation = describe_period(loop, period);
        TABLE_ADD(table, integer_cell((int64_t)period->count), integer_cell(period->median),
                  text_cell(relation), text_cell(period->marker));
    }
}

static void declare_iterations(struct needs *needs, const struct query *query G_GNUC_UNUSED)
{
    need_loop(needs);
    need_selected(needs, GPU_KIND_BITS, SELECT_TIME, 0);
    unsigned aspects = needs->aspects;
    need_delays(needs);
    needs->aspects = aspects;
}

static bool run_iterations(struct run *run, GError **error)
{

    const struct loop *loop = loop_of(run->selection, error);
    if (!loop)
        return false;

    local(pace) pace = pace_init(loop);
    add_period(run, loop, &pace);
    add_strip(run, loop, &pace);
    add_distribution(run, loop, &pace);
    /* --iteration only chooses rows here, which are judged against all the others. */
    add_iterations(run, selection_around(run->selection), loop, &pace);
    add_other_periods(run, loop);
    return true;
}

const struct report iteration_reports[] = {
    {"iterations", "The program's loop: time per iteration, drift, and why outliers are slow",
     declare_iterations, run_iterations, tables,
     .help = "It follows the busiest GPU, or that of --gpu and --pid. --on names what starts an "
             "iteration.",
     .tabs = (const struct tab[]){{15, "iterations", "Iterations", "iterations"}, {0}},
     .has_several_tables = true},
    {0},
};
