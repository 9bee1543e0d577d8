#include "reports/diff/totals.h"

#include "analysis/gpu/busy.h"
#include "analysis/health/health.h"
#include "analysis/name_groups.h"
#include "analysis/name_totals.h"
#include "model/ranges.h"
#include "reports/status.h"

static const struct table_spec side_tables[] = {
    {"totals", NULL, NULL,
     (const struct column[]){{"wall", COLUMN_DURATION, NULL, FOLD_MAX},
                             {"gpu_active", COLUMN_DURATION, NULL, FOLD_SUM},
                             {"idle", COLUMN_DURATION, NULL, FOLD_SUM},
                             {"exposed_communication", COLUMN_DURATION, NULL, FOLD_SUM},
                             {"cards", COLUMN_COUNT, NULL, FOLD_SUM},
                             {"steps", COLUMN_REAL, NULL, FOLD_MAX},
                             {"kinds", COLUMN_ID, NULL, FOLD_BITS},
                             {0}},
     TABLE_GROUPED},
    {"names", NULL, NULL,
     (const struct column[]){{"values", COLUMN_REAL, NULL, FOLD_SUM, .flags = HIDDEN},
                             {"kind", COLUMN_ID},
                             {"name", COLUMN_TEXT},
                             {"count", COLUMN_COUNT, NULL, FOLD_COUNT, "values"},
                             {"total", COLUMN_DURATION, NULL, FOLD_TOTAL, "values"},
                             {"deviation", COLUMN_DURATION, NULL, FOLD_DEVIATION, "values"},
                             {0}},
     TABLE_GROUPED},
    {"classes", NULL, NULL,
     (const struct column[]){{"class", COLUMN_TEXT},
                             {"count", COLUMN_COUNT, NULL, FOLD_SUM},
                             {"total", COLUMN_DURATION, NULL, FOLD_SUM},
                             {0}},
     TABLE_GROUPED},
    {0},
};

const struct diff_section diff_sections[DIFF_SECTIONS] = {
    {"kernels", "Kernels and other GPU work", GPU_KIND_BITS},
    {"calls", "CUDA calls", BIT(KIND_API)},
    {"ranges", "NVTX ranges", BIT(KIND_NVTX)},
};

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

static void add_names(struct run *run, struct table *table, size_t section, size_t kind)
{
    const struct selected *selected = select_spans(run->selection, kind, SELECT_LENIENT);
    local(name_groups) groups = name_groups_init(run->trace, sizeof(struct distribution));
    for (size_t row = 0; row < selected->count; row++) {
        const struct track *track = span_track(run->trace, selected->spans, row);
        int64_t duration;
        if (track->style != STYLE_MARK && selected_take(selected, row, &duration))
            distribution_add(name_group(&groups, selected->name[row], track->domain), duration);
    }
    for (uint32_t i = 0; i < groups.keys.count; i++)
        TABLE_ADD(table, distribution_cell(keys_value(&groups.keys, i)),
                  integer_cell((int64_t)section),
                  string_cell(run, range_title(run->trace, keys_key(&groups.keys, i)[0],
                                               keys_key(&groups.keys, i)[1])));
}

static void add_classes(struct run *run, const struct classes *classes)
{
    struct table *table = result_add_table(run->result, &side_tables[2]);
    for (size_t kind = 0; kind < GPU_KINDS; kind++) {
        g_autoptr(GArray) totals = total_by_name(run->selection, kind);
        for (size_t i = 0; i < totals->len; i++) {
            const struct name_total *sum = &g_array_index(totals, struct name_total, i);
            TABLE_ADD(table, text_cell(class_of(classes, kind, trace_text(run->trace, sum->name))),
                      integer_cell(sum->count), integer_cell(sum->total));
        }
    }
}

static void declare_totals(struct needs *needs, const struct query *query)
{
    need_health(needs);
    need_selected(needs, GPU_KIND_BITS | BIT(KIND_API) | BIT(KIND_NVTX), SELECT_LENIENT, 0);
    if (query_argument(query, "per"))
        need_whole(needs, BIT(KIND_NVTX), 0);
}

static bool run_totals(struct run *run, GError **error)
{
    const struct intervals *window = selection_window(run->selection);
    double steps = NAN;
    bool by_class;
    const char *definitions = query_argument(run->query, "class");
    owned(classes) classes = classes_create(definitions, error);
    if (!classes || !query_wants_classes(run->query, &by_class, error))
        return false;
    if (query_argument(run->query, "per") &&
        !count_steps(run, query_argument(run->query, "per"), &steps, error))
        return false;
    g_autoptr(GArray) classed =
        definitions ? classed_gpu_uses(run->selection, SELECT_LENIENT, false, classes) : NULL;
    const GArray *uses = classed ?: gpu_uses(run->selection, SELECT_LENIENT, false);
    int64_t wall = intervals_length(window), active = 0, idle = 0, exposed = 0, captured = 0;
    for (size_t i = 0; i < uses->len; i++) {
        const struct gpu_use *use = &g_array_index(uses, struct gpu_use, i);
        local(intervals) alone = intervals_difference(&use->communication, &use->compute);
        struct gpu_time time = gpu_time_of(run->selection, use, NO_VALUE);
        active = add_saturating(active, time.busy);
        idle = add_saturating(idle, time.idle);
        exposed = add_saturating(exposed, intervals_shared(&alone, window));
    }
    struct table *totals = run_table(run), *names = result_add_table(run->result, &side_tables[1]);
    for (size_t section = 0; section < DIFF_SECTIONS; section++) {
        result_add_status(run->result, diff_sections[section].name,
                          status_of_kinds(run, diff_sections[section].kinds));
        for (size_t kind = 0; kind < BUILTIN_KINDS; kind++) {
            if (!(diff_sections[section].kinds & BIT(kind)))
                continue;
            captured |= trace_kind(run->trace, kind)->census.count ? BIT(section) : 0;
            add_names(run, names, section, kind);
        }
    }
    if (by_class)
        add_classes(run, classes);
    TABLE_ADD(
        totals, integer_cell(wall ? wall : NO_VALUE), integer_cell(uses->len ? active : NO_VALUE),
        integer_cell(uses->len ? idle : NO_VALUE), integer_cell(uses->len ? exposed : NO_VALUE),
        integer_cell(uses->len), real_cell(steps), integer_cell(captured));
    return true;
}

const struct report total_reports[] = {
    {"totals", "One side of a diff", declare_totals, run_totals, side_tables, NULL,
     "per=NAME by=class class=NAME=REGEX", .is_unlisted = true, .has_several_tables = true},
    {0},
};
