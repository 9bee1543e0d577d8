#include "reports/diff/compare.h"

#include "base/units.h"
#include "reports/diff/pair_tables.h"
#include "reports/diff/verdict.h"

#include <string.h>

enum { BRIEF_ROWS = 5, BRIEF_HOST_ROWS = 3 };

/* Ranked tables begin with these, which fill_change() fills. */
#define SIZE                                 \
    {                                        \
        "size", COLUMN_REAL, .flags = HIDDEN \
    }
#define CHANGE(percent_flags)                                                                      \
    {"change_ns", COLUMN_DURATION, "After less before", .flags = SIGNED},                          \
        {"change_pct", COLUMN_PERCENT, "As a share of before", .flags = SIGNED | (percent_flags)}, \
        {"before_ns", COLUMN_DURATION},                                                            \
    {                                                                                              \
        "after_ns", COLUMN_DURATION                                                                \
    }
#define COUNTS                     \
    {"before_count", COLUMN_REAL}, \
    {                              \
        "after_count", COLUMN_REAL \
    }
#define ALIKE                                                                               \
    {"each_pct", COLUMN_PERCENT, "The change in the duration of instances that are alike"}, \
        {"low_pct", COLUMN_PERCENT, "Its 95% interval"}, {"high_pct", COLUMN_PERCENT},      \
    {                                                                                       \
        "remark", COLUMN_TEXT, "first instance, other mix, measured once or cut off"        \
    }

static const struct column name_columns[] = {
    SIZE,
    CHANGE(0),
    COUNTS,
    {"cause", COLUMN_TEXT, "new, vanished, count, duration, count and duration, noise or same"},
    {"name", COLUMN_TEXT},
    ALIKE,
    {0}};

static const struct column renamed_columns[] = {SIZE,
                                                CHANGE(0),
                                                COUNTS,
                                                {"cause", COLUMN_TEXT},
                                                {"name", COLUMN_TEXT},
                                                ALIKE,
                                                {"before_name", COLUMN_TEXT},
                                                {0}};

static const struct column people_columns[] = {SIZE,
                                               CHANGE(MACHINES_ONLY),
                                               {"count", COLUMN_TEXT},
                                               {"each", COLUMN_TEXT, .flags = OPTIONAL},
                                               {"cause", COLUMN_TEXT},
                                               {"name", COLUMN_TEXT},
                                               {0}};

static struct cell or_zero(struct cell cell)
{
    return cell.type == CELL_NULL ? integer_cell(0) : cell;
}

static void compare_cells(struct cell before, struct cell after, struct cell *cells)
{
    if (before.type != CELL_NULL && after.type != CELL_NULL) {
        cells[0] = before.type == CELL_INTEGER && after.type == CELL_INTEGER
                       ? integer_cell(after.integer - before.integer)
                       : real_cell(cell_number(after) - cell_number(before));
        cells[1] = cell_number(cells[0]) ? percent_cell(cell_number(cells[0]), cell_number(before))
                                         : real_cell(0);
    }
    cells[2] = before;
    cells[3] = after;
}

/** Fills SIZE and CHANGE, and returns the cell after them. */
static struct cell *fill_change(struct amounts amounts, struct cell *cells)
{
    compare_cells(or_zero(amounts.total[BEFORE]), or_zero(amounts.total[AFTER]), cells + 1);
    cells[0] = real_cell(fabs(cell_number(cells[1])));
    return cells + 5;
}

/** The same with COUNTS. */
static struct cell *fill_counted(struct amounts amounts, struct cell *cells)
{
    cells = fill_change(amounts, cells);
    *cells++ = or_zero(amounts.count[BEFORE]);
    *cells++ = or_zero(amounts.count[AFTER]);
    return cells;
}

static struct table *add_ranked(struct result *result, const char *name, const char *title,
                                const struct column *columns)
{
    return result_add_table(result,
                            &(struct table_spec){name, title, NULL, columns, TABLE_QUIET, "-size"});
}

/* Kernels, calls and ranges. */

static const char *cause_of(const struct name_change *change, struct amounts amounts)
{
    if (amounts.count[BEFORE].type == CELL_NULL || amounts.count[AFTER].type == CELL_NULL)
        return is_on_side(change, BEFORE) ? "vanished" : "new";
    if (change->count_differs)
        return change->duration_differs ? "count and duration" : "count";
    return change->duration_differs ? "duration" : change_in(amounts) ? "noise" : "same";
}

static const char *remark_on(const struct name_change *change)
{
    if (change->contrast.first_differs)
        return "first instance";
    if (change->contrast.mix_differs)
        return "other mix";
    if (!change->duration_differs || !isnan(change->contrast.alike.margin))
        return NULL;
    return change->is_cut_off ? "cut off" : "measured once";
}

/** A renamed kernel has a row under each name, and with `joins_twin` one for both. */
static void add_name(struct table *table, const struct name_change *change, bool joins_twin)
{
    struct amounts amounts = joins_twin ? joint_amounts(change) : change->amounts;
    struct cell cells[G_N_ELEMENTS(renamed_columns)] = {0}, *next = fill_counted(amounts, cells);
    *next++ = text_cell(cause_of(change, amounts));
    *next++ = text_cell(change->name);
    if (joins_twin || !change->twin) {
        struct estimate alike = change->contrast.alike;
        *next++ = real_cell(alike.percent);
        *next++ = real_cell(alike.low);
        *next++ = real_cell(alike.high);
        *next++ = text_cell(remark_on(change));
        *next = text_cell(joins_twin ? change->twin->name : NULL);
    }
    table_add(table, cells);
}

static struct label count_label(struct cell count)
{
    double value = cell_number(count);
    return with_separators(decimal_rounded(value, value < 100 && value != rint(value) ? 1 : 0));
}

static void add_name_for_people(struct table *table, const struct name_change *change)
{
    struct amounts amounts = joint_amounts(change);
    struct estimate alike = change->contrast.alike;
    struct label before = count_label(amounts.count[BEFORE]),
                 after = count_label(amounts.count[AFTER]);
    struct label interval = isnan(alike.low) ? (struct label){0} : describe_interval(alike);
    const char *reason = change->count_differs ? NULL : remark_on(change);
    g_autofree char *count = change->count_differs
                                 ? g_strconcat(before.text, " to ", after.text, NULL)
                                 : g_strdup(after.text),
                    *cause = g_strconcat(change->twin ? "renamed, " : "",
                                         reason ?: cause_of(change, amounts), NULL);
    struct cell cells[G_N_ELEMENTS(people_columns)] = {0}, *next = fill_change(amounts, cells);
    *next++ = text_cell(count);
    *next++ = name_cell(interval.text);
    *next++ = text_cell(cause);
    *next = text_cell(change->name);
    table_add(table, cells);
}

static void add_section(struct result *result, const struct changes *changes, size_t section,
                        bool is_for_people)
{
    const struct diff_section *about = &diff_sections[section];
    struct table *table = add_ranked(result, about->name, about->title,
                                     is_for_people ? people_columns : name_columns);
    if (section == SECTION_KERNELS) {
        table->columns[table_column(table, "name")].flags |= KERNEL_NAME;
        table_set_caption(table, "Each is the 95%% interval of the change in like instances.");
    }
    bool has_before = has_section(changes->sides[BEFORE], section);
    if (has_before != has_section(changes->sides[AFTER], section))
        result_note(result, "%s were not captured %s, so they are not compared", about->title,
                    has_before ? "after" : "before");
    for (uint32_t i = 0; i < changes->names[section].count; i++) {
        const struct name_change *change = keys_value(&changes->names[section], i);
        if (!is_for_people)
            add_name(table, change, false);
        else if (!change->twin || is_on_side(change, AFTER))
            add_name_for_people(table, change);
    }
}

static void add_renamed(struct result *result, const struct changes *changes)
{
    struct table *table = add_ranked(result, "renamed", "Renamed kernels", renamed_columns);
    for (uint32_t i = 0; i < changes->names[SECTION_KERNELS].count; i++) {
        const struct name_change *change = keys_value(&changes->names[SECTION_KERNELS], i);
        if (change->twin && is_on_side(change, AFTER))
            add_name(table, change, true);
    }
}

/** No cause is given: a class mixes kernels, so its mean says little. */
static void add_classes(struct result *result, const struct changes *changes)
{
    struct table *table =
        add_ranked(result, "classes", "Classes of GPU work",
                   (const struct column[]){SIZE, CHANGE(0), COUNTS, {"class", COLUMN_TEXT}, {0}});
    for (uint32_t i = 0; i < changes->classes.count; i++) {
        const struct class_change *class = keys_value(&changes->classes, i);
        struct cell cells[8] = {0};
        *fill_counted(class->amounts, cells) = text_cell(class->name);
        table_add(table, cells);
    }
}

/* The critical path. */

static void add_causes(struct result *result, const struct changes *changes)
{
    struct table *table =
        add_ranked(result, "causes", "The critical path, by cause",
                   (const struct column[]){SIZE, CHANGE(0), {"cause", COLUMN_TEXT}, {0}});
    for (enum cause cause = 0; cause < CAUSES; cause++) {
        struct cell cells[6] = {0};
        *fill_change(changes->causes[cause], cells) = text_cell(cause_names[cause]);
        if (cell_number(cells[3]) > 0 || cell_number(cells[4]) > 0)
            table_add(table, cells);
    }
}

static void add_path(struct result *result, const struct changes *changes)
{
    struct table *table =
        add_ranked(result, "path",
                   changes->sides[AFTER]->is_steady ? "The critical path of an iteration"
                                                    : "The critical path",
                   (const struct column[]){SIZE,
                                           CHANGE(MACHINES_ONLY),
                                           {"cause", COLUMN_TEXT},
                                           {"name", COLUMN_TEXT, .flags = KERNEL_NAME},
                                           {"before_rank", COLUMN_ID, .flags = MACHINES_ONLY},
                                           {"after_rank", COLUMN_ID, .flags = MACHINES_ONLY},
                                           {0}});
    if (changes->path_ranks[AFTER] != NO_VALUE)
        table_set_caption(table, "It is that of rank %" G_GINT64_FORMAT ".",
                          changes->path_ranks[AFTER]);
    for (uint32_t i = 0; i < changes->path.count; i++) {
        const struct path_change *item = keys_value(&changes->path, i);
        struct cell cells[9] = {0}, *next = fill_change(item->amounts, cells);
        *next++ = text_cell(cause_names[item->cause]);
        *next++ = text_cell(item->name);
        *next++ = integer_cell(changes->path_ranks[BEFORE]);
        *next = integer_cell(changes->path_ranks[AFTER]);
        table_add(table, cells);
    }
}

/* The whole. */

static void add_totals(struct result *result, struct side *const sides[SIDES],
                       const struct judgement *judgement)
{
    const struct table_spec spec = {
        "totals", "Before and after", NULL,
        (const struct column[]){{"measure", COLUMN_TEXT}, CHANGE(0), {0}}, TABLE_WHOLE};
    struct table *table = result_add_table(result, &spec);
    const struct side *before = sides[BEFORE], *after = sides[AFTER];
    if (before->is_steady)
        table_set_caption(table,
                          "All numbers are per iteration: of %s steady ones before, and %s after.",
                          readable_count((int64_t)before->loop.steady).text,
                          readable_count((int64_t)after->loop.steady).text);
    else if (before->steps)
        table_set_caption(table, "All numbers are per step: %g before and %g after.", before->steps,
                          after->steps);
    else if (judgement->counts_differ)
        table_set_caption(table, "From here on, the sides hold different amounts of work; "
                                 "--per-iteration evens that out.");
    else
        table_set_caption(table,
                          "Wall is the longest window; the others are summed over the GPUs.");
    for (const char *const *measure = diff_measures; *measure; measure++) {
        struct cell cells[5] = {text_cell(*measure)};
        compare_cells(side_time(before, *measure), side_time(after, *measure), cells + 1);
        table_add(table, cells);
    }
}

static void add_notes(struct result *result, const struct run_comparison *comparison)
{
    struct side *const *sides = comparison->sides;
    for (size_t side = 0; side < SIDES; side++)
        for (size_t i = 0; i < sides[side]->result->notes->len; i++)
            result_note(result, "%s: %s", side_names[side],
                        (char *)sides[side]->result->notes->pdata[i]);
    bool had_gpus = side_count(sides[BEFORE], "cards");
    if (had_gpus != (bool)side_count(sides[AFTER], "cards"))
        result_note(result, "GPU activity was not captured %s", had_gpus ? "after" : "before");
    else if (comparison->judgement->rank_obstacle)
        result_note(result, "%s", comparison->judgement->rank_obstacle);
}

/** A comparison needs both sides, so a side that lacks the data decides. */
static void add_status(struct result *result, const char *table, struct side *const sides[SIDES],
                       const char *source)
{
    struct standing before = result_standing(sides[BEFORE]->result, source),
                    after = result_standing(sides[AFTER]->result, source);
    result_add_status(result, table, MAX(before.status, after.status));
    if (before.is_partial || after.is_partial)
        result_add_status(result, table, STATUS_FAILED); /* on some files */
}

static void add_statuses(struct result *result, struct side *const sides[SIDES])
{
    add_status(result, NULL, sides, NULL);
    add_status(result, "classes", sides, "kernels");
    add_status(result, "renamed", sides, "kernels");
    add_status(result, "causes", sides, "path");
    add_status(result, "path", sides, "path");
    for (size_t section = 0; section < DIFF_SECTIONS; section++)
        add_status(result, diff_sections[section].name, sides, diff_sections[section].name);
}

static void keep_leading_rows(struct table *table)
{
    bool is_of_host =
        g_str_equal(table->spec.name, "calls") || g_str_equal(table->spec.name, "ranges");
    size_t most = is_of_host ? BRIEF_HOST_ROWS : BRIEF_ROWS;
    if (table->spec.flags & TABLE_WHOLE || g_str_equal(table->spec.name, "classes") ||
        table->row_count <= most)
        return;
    table_set_caption(table, "%s%sTop %zu of %s; see --limit.", table->spec.caption ?: "",
                      table->spec.caption ? " " : "", most,
                      readable_count((int64_t)table->row_count).text);
    table->row_count = most;
}

bool check_comparable(struct side *const sides[SIDES], GError **error)
{
    return side_count(sides[BEFORE], "kinds") & side_count(sides[AFTER], "kinds") ||
           fail(error, ERROR_INPUT,
                "the runs cannot be compared: GPU work, CUDA calls or NVTX ranges must be "
                "captured in both");
}

static void add_conclusions(struct result *result, const struct run_comparison *comparison,
                            const struct changes *changes)
{
    owned(changes) other =
        comparison->explaining != comparison->sides ? changes_create(comparison->explaining) : NULL;
    add_diff_verdict(result, comparison->sides, comparison->judgement, other ?: changes);
    judge_gates(comparison->gates, changes, comparison->judgement, comparison->selector, result);
    if (!comparison->is_for_people)
        add_causes(result, other ?: changes);
    /* On one screen, noise is not worth a table. */
    if (!comparison->is_brief || comparison->judgement->growth.is_clear)
        add_path(result, other ?: changes);
}

struct result *compare_runs(const struct run_comparison *comparison, GError **error)
{
    owned(result) result = result_create();
    owned(changes) changes = changes_create(comparison->sides);
    add_notes(result, comparison);
    /* People read the verdict first, and programs may count on the totals coming first. */
    if (comparison->is_for_people)
        add_conclusions(result, comparison, changes);
    const struct kernel_pairs *pairs = comparison->judgement->pairs;
    bool has_profiles = pairs->kernels[BEFORE]->len && pairs->kernels[AFTER]->len;
    if (has_profiles && comparison->is_for_people)
        add_pair_tables(result, pairs, comparison->is_brief);
    size_t of_runs = result->tables->len;
    add_totals(result, comparison->sides, comparison->judgement);
    if (comparison->shows_classes)
        add_classes(result, changes);
    for (size_t section = 0; section < DIFF_SECTIONS; section++)
        add_section(result, changes, section, comparison->is_for_people);
    if (!comparison->is_for_people) {
        add_renamed(result, changes);
        add_conclusions(result, comparison, changes);
    }
    if (has_profiles && !comparison->is_for_people)
        add_pair_tables(result, pairs, false);
    for (; comparison->is_brief && pairs->pairs->len && of_runs < result->tables->len; of_runs++)
        ((struct table *)result->tables->pdata[of_runs])->spec.flags |= TABLE_MINOR;
    add_statuses(result, comparison->sides);
    if (!result_finish(result, error))
        return NULL;
    for (size_t i = 0; comparison->is_brief && i < result->tables->len; i++)
        keep_leading_rows(result->tables->pdata[i]);
    return g_steal_pointer(&result);
}
