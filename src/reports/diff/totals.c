#include "reports/diff/totals.h"

#include "analysis/changes/steady_loop.h"
#include "analysis/gpu/busy.h"
#include "analysis/health/health.h"
#include "analysis/path/path.h"
#include "model/ranges.h"
#include "reports/diff/profiled.h"
#include "reports/status.h"
#include "select/within.h"

enum { TOTALS, NAMES, LIKES, FILES, PACES, PATH };

static const struct table_spec side_tables[] = {
    [TOTALS] = {"totals", NULL, NULL,
                (const struct column[]){{"wall", COLUMN_DURATION, NULL, FOLD_MAX},
                                        {"gpu_active", COLUMN_DURATION, NULL, FOLD_SUM},
                                        {"idle", COLUMN_DURATION, NULL, FOLD_SUM},
                                        {"exposed_communication", COLUMN_DURATION, NULL, FOLD_SUM},
                                        {"unknown", COLUMN_DURATION, NULL, FOLD_SUM},
                                        {"cards", COLUMN_COUNT, NULL, FOLD_SUM},
                                        {"processes", COLUMN_COUNT, NULL, FOLD_SUM},
                                        {"profiles", COLUMN_COUNT, NULL, FOLD_SUM},
                                        {"steps", COLUMN_REAL, NULL, FOLD_MAX},
                                        {"kinds", COLUMN_ID, NULL, FOLD_BITS},
                                        {0}},
                TABLE_GROUPED},
    [NAMES] = {"names", NULL, NULL,
               (const struct column[]){{"kind", COLUMN_ID},
                                       {"name", COLUMN_TEXT},
                                       {"class", COLUMN_TEXT},
                                       {"count", COLUMN_REAL, NULL, FOLD_SUM},
                                       {"total", COLUMN_DURATION, NULL, FOLD_SUM},
                                       {0}},
               TABLE_GROUPED},
    [LIKES] = {"likes", NULL, NULL,
               (const struct column[]){{"kind", COLUMN_ID},
                                       {"name", COLUMN_TEXT},
                                       {"shape", COLUMN_ID},
                                       {"place", COLUMN_ID},
                                       {"batch", COLUMN_ID},
                                       {"count", COLUMN_REAL, NULL, FOLD_SUM},
                                       {"total", COLUMN_REAL, NULL, FOLD_SUM},
                                       {"longest", COLUMN_REAL, NULL, FOLD_MAX},
                                       {0}},
               TABLE_GROUPED, "kind"},
    [FILES] = {"files", NULL, NULL,
               (const struct column[]){{"path", COLUMN_TEXT},
                                       {"has_gpu_work", COLUMN_COUNT},
                                       {"marker", COLUMN_TEXT},
                                       {"title", COLUMN_TEXT},
                                       {"found", COLUMN_COUNT},
                                       {"held", COLUMN_COUNT},
                                       {"operations", COLUMN_REAL},
                                       {"doubted", COLUMN_DURATION},
                                       {0}}},
    [PACES] = {"paces", NULL, NULL,
               (const struct column[]){
                   {"batch", COLUMN_ID}, {"count", COLUMN_REAL}, {"total", COLUMN_REAL}, {0}}},
    [PATH] = {"path", NULL, NULL,
              (const struct column[]){{"cause", COLUMN_ID},
                                      {"source", COLUMN_ID},
                                      {"name", COLUMN_TEXT},
                                      {"time", COLUMN_DURATION},
                                      {0}}},
    {0},
};

const struct diff_section diff_sections[DIFF_SECTIONS] = {
    {"kernels", "Kernels and other GPU work", GPU_KIND_BITS},
    {"calls", "CUDA calls", BIT(KIND_API)},
    {"ranges", "NVTX ranges", BIT(KIND_NVTX)},
};

/** One file's share of a side. */
struct tallier {
    struct instance_sink sink;
    struct run *run;
    struct selection *selection; /* the run's, or its steady iterations */
    size_t iterations;           /* to divide by, or 0 */
    const struct classes *classes;
    struct table *tables[PATH + 1];
    size_t section, kind; /* that the sink is receiving */
};

/** Each file is divided by its own iterations, since ranks differ in their warm-up. */
static struct cell amount(const struct tallier *tallier, int64_t value)
{
    return tallier->iterations && value != NO_VALUE
               ? real_cell((double)value / (double)tallier->iterations)
               : integer_cell(value);
}

/** The steps in the window, on the thread that has most; one that the window cuts counts in part.
 */
static bool count_steps(struct run *run, const char *name, double *steps, GError **error)
{
    g_autoptr(GArray) rows =
        find_ranges(run->trace, name, run->selection->selector->fold_names, error);
    const struct spans *ranges = trace_kind(run->trace, KIND_NVTX);
    local(keys) threads = {1, sizeof(double)};
    *steps = 0;
    for (size_t i = 0; rows && i < rows->len; i++) {
        uint32_t row = g_array_index(rows, uint32_t, i);
        int64_t length = interval_length(span_interval(ranges, row)), inside = length;
        if (run->selection->has_window &&
            !window_take(&run->selection->window, run->selection->selector->edges,
                         span_interval(ranges, row), &inside))
            continue;
        double *count = keys_at(&threads, KEY(ranges->track[row]));
        *count += length ? (double)inside / (double)length : 1;
        *steps = MAX(*steps, *count);
    }
    return rows &&
           (*steps > 0 || fail(error, ERROR_INPUT, "no instance of '%s' is in the window", name));
}

static void add_total(struct instance_sink *sink, uint32_t name, int64_t count, int64_t total)
{
    const struct tallier *tallier = (struct tallier *)sink;
    const char *text = trace_text(tallier->run->trace, name);
    TABLE_ADD(tallier->tables[NAMES], integer_cell((int64_t)tallier->section),
              string_cell(tallier->run, name),
              text_cell(tallier->kind < GPU_KINDS ? class_of(tallier->classes, tallier->kind, text)
                                                  : NULL),
              amount(tallier, count), amount(tallier, total));
}

static void add_likes(struct instance_sink *sink, uint32_t name, const struct likes *likes)
{
    const struct tallier *tallier = (struct tallier *)sink;
    TABLE_ADD(tallier->tables[LIKES], integer_cell((int64_t)tallier->section),
              string_cell(tallier->run, name), integer_cell(likes->shape),
              integer_cell(likes->place), integer_cell((int64_t)likes->batch),
              real_cell(likes->count), real_cell(likes->total), real_cell(likes->longest));
}

/** Returns a bit for each section that was captured. */
static int64_t add_names(struct tallier *tallier, struct iteration_run steady)
{
    struct run *run = tallier->run;
    int64_t captured = 0;
    for (size_t section = 0; section < DIFF_SECTIONS; section++) {
        result_add_status(run->result, diff_sections[section].name,
                          status_of_kinds(run, diff_sections[section].kinds));
        for (size_t kind = 0; kind < BUILTIN_KINDS; kind++) {
            if (!(diff_sections[section].kinds & BIT(kind)))
                continue;
            captured |= trace_kind(run->trace, kind)->census.count ? BIT(section) : 0;
            tallier->section = section;
            tallier->kind = kind;
            sum_instances(tallier->selection, kind, query_argument(run->query, "fold"), steady,
                          &tallier->sink);
        }
    }
    return captured;
}

static int64_t count_processes(struct selection *selection)
{
    const GArray *uses = gpu_uses(selection, SELECT_LENIENT, true);
    local(keys) pids = {1};
    for (size_t i = 0; i < uses->len; i++)
        keys_add(&pids, &g_array_index(uses, struct gpu_use, i).pid);
    return pids.count;
}

/** On the GPUs of which no work at all was recorded. */
static int64_t unrecorded_time(struct selection *selection)
{
    g_autoptr(GArray) uses = unrecorded_uses(selection, false);
    int64_t time = 0;
    for (size_t i = 0; i < uses->len; i++) {
        local(intervals) doubted =
            unknown_time(selection, NO_VALUE, g_array_index(uses, struct gpu_use, i).gpu);
        time = add_saturating(time, intervals_length(&doubted));
    }
    return time;
}

static void add_totals(const struct tallier *tallier, double steps, int64_t captured)
{
    struct selection *selection = tallier->selection;
    const struct intervals *window = selection_window(selection);
    g_autoptr(GArray) classed =
        query_argument(tallier->run->query, "class")
            ? classed_gpu_uses(selection, SELECT_LENIENT, false, tallier->classes)
            : NULL;
    const GArray *uses = classed ?: gpu_uses(selection, SELECT_LENIENT, false);
    int64_t active = uses->len ? 0 : NO_VALUE, idle = active, exposed = active,
            unknown = unrecorded_time(selection);
    for (size_t i = 0; i < uses->len; i++) {
        const struct gpu_use *use = &g_array_index(uses, struct gpu_use, i);
        local(intervals) alone = intervals_difference(&use->communication, &use->compute);
        struct gpu_time time = gpu_time_of(selection, use, NO_VALUE);
        active = add_saturating(active, time.busy);
        idle = add_saturating(idle, time.idle);
        unknown = add_saturating(unknown, time.unknown);
        exposed = add_saturating(exposed, intervals_shared(&alone, window));
    }
    /* Profiled launches never overlap, and the time between them is made up. */
    bool is_profile = selection->trace->profile;
    TABLE_ADD(tallier->tables[TOTALS], amount(tallier, is_profile ? NO_VALUE : intervals_length(window) ?: NO_VALUE),
        amount(tallier, active), amount(tallier, is_profile ? NO_VALUE : idle), amount(tallier, is_profile ? NO_VALUE : exposed),
        amount(tallier, unknown), integer_cell(uses->len), integer_cell(count_processes(selection)),
        integer_cell(is_profile), real_cell(steps), integer_cell(captured));
}

/** An iteration counts as long as it is in the window, which may have holes. */
static void add_paces(const struct tallier *tallier, struct iteration_run steady)
{
    const struct intervals *window = selection_window(tallier->run->selection);
    struct likes batches[BATCHES] = {0};
    for (size_t i = 0; i < steady.count; i++) {
        batches[batch_of(i, steady.count)].count++;
        batches[batch_of(i, steady.count)].total +=
            (double)intervals_covered(window, steady.first[i].time);
    }
    for (int64_t batch = 0; batch < BATCHES; batch++)
        if (batches[batch].count > 0)
            TABLE_ADD(tallier->tables[PACES], integer_cell(batch), real_cell(batches[batch].count),
                      real_cell(batches[batch].total));
}

static void add_file(const struct tallier *tallier, const struct steady_loop *found)
{
    const struct run *run = tallier->run;
    g_autofree char *path = g_utf8_make_valid(run->trace->path, -1);
    struct cell cells[8] = {text_cell(path),
                            integer_cell(trace_count(run->trace, GPU_KIND_BITS) > 0)};
    const struct loop *loop = found->loop;
    if (loop) {
        local(intervals) doubted = unknown_time(run->selection, loop->pid, loop->gpu);
        cells[2] = text_cell(loop->marker);
        cells[3] = text_cell(loop->title);
        cells[4] = integer_cell((int64_t)loop->count);
        cells[5] = integer_cell((int64_t)found->held);
        cells[6] = real_cell(found->operations);
        cells[7] = integer_cell(intervals_covered(&doubted, time_of_iterations(found->steady)));
        add_paces(tallier, found->steady);
    }
    table_add(tallier->tables[FILES], cells);
}

static void add_path(const struct tallier *tallier)
{
    const struct trace *trace = tallier->run->trace;
    bool has_path = !trace->profile && trace_count(trace, LAUNCH_KIND_BITS);
    result_add_status(tallier->run->result, "path",
                      has_path ? STATUS_CAPTURED : STATUS_NOT_CAPTURED);
    const struct path *path = has_path ? path_of(tallier->selection) : NULL;
    for (size_t i = 0; path && i < path->items->len; i++) {
        const struct path_item *item = &g_array_index(path->items, struct path_item, i);
        TABLE_ADD(tallier->tables[PATH], integer_cell(item->activity.cause),
                  integer_cell(item->activity.source), text_cell(path_name(path, item->activity)),
                  amount(tallier, item->time));
    }
}

static void declare_totals(struct needs *needs, const struct query *query G_GNUC_UNUSED)
{
    need_health(needs);
    need_instances(needs);
    need_loop(needs);
    need_path(needs);
}

static bool run_totals(struct run *run, GError **error)
{
    const struct query *query = run->query;
    const char *per = query_argument(query, "per");
    struct loop_hint hint = {query_argument(query, "like"),
                             g_ascii_strtod(query_argument(query, "operations") ?: "0", NULL)};
    double steps = NAN;
    owned(classes) classes = classes_create(query_argument(query, "class"), error);
    local(steady_loop) found = {0};
    if (!classes || (per && !count_steps(run, per, &steps, error)) ||
        !steady_loop_init(&found, run->selection, hint, error))
        return false;
    bool is_steady = query_argument(query, "steady");
    owned(selection) part = is_steady && found.loop
                                ? selection_part(run->selection, time_of_iterations(found.steady))
                                : NULL;
    struct tallier tallier = {{add_total, add_likes},
                              run,
                              part ?: run->selection,
                              part ? found.steady.count : 0,
                              classes};
    for (size_t i = 0; i <= PATH; i++)
        tallier.tables[i] = result_add_table(run->result, &side_tables[i]);
    add_file(&tallier, &found);
    if (is_steady && !part) {
        result_note(run->result, "it has no loop, so it counts for nothing per iteration");
        return true;
    }
    add_totals(&tallier, steps, add_names(&tallier, found.steady));
    add_path(&tallier);
    add_profiled(run);
    return true;
}

const struct report total_reports[] = {
    {"totals", "One side of a diff", declare_totals, run_totals, side_tables, NULL,
     "per=NAME by=class class=NAME=REGEX fold steady like=TEXT operations=N metric=TEXT",
     .is_unlisted = true, .has_several_tables = true},
    {0},
};
