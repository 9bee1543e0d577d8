#include "reports/diff/compare.h"

#include "reports/diff/totals.h"

#include <string.h>

const char *const diff_measures[] = {"wall", "gpu_active", "idle", "exposed_communication", NULL};

#define CHANGE(what)                                                             \
    {"change_ns", COLUMN_DURATION, "After less before", .flags = SIGNED},        \
        {"change_pct", COLUMN_PERCENT, "As a share of before", .flags = SIGNED}, \
        {"before_ns", COLUMN_DURATION, what},                                    \
    {                                                                            \
        "after_ns", COLUMN_DURATION                                              \
    }

static const struct column name_columns[] = {
    {"size", COLUMN_REAL, .flags = HIDDEN},
    CHANGE("Sum of the durations"),
    {"before_count", COLUMN_REAL},
    {"after_count", COLUMN_REAL},
    {"cause", COLUMN_TEXT, "new, vanished, count, duration, count and duration, noise or same"},
    {"name", COLUMN_TEXT},
    {0}};

/** One run's totals, and what to divide them by. */
struct side {
    const struct table *totals, *names, *classes; /* the last may be NULL */
    double steps;                                 /* 0 if not normalised */
};

static struct side side_of(const struct result *result)
{
    const struct table *totals = result_table(result, "totals");
    return (struct side){totals, result_table(result, "names"), result_table(result, "classes"),
                         cell_number(table_get(totals, 0, "steps"))};
}

static struct cell normalised(const struct side *side, struct cell cell)
{
    return side->steps && cell.type != CELL_NULL ? real_cell(cell_number(cell) / side->steps)
                                                 : cell;
}

/** Fills the CHANGE columns. */
static void compare(struct cell before, struct cell after, struct cell *cells)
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

static const char *cause_of(const struct cell *before, const struct cell *after,
                            double before_count, double after_count)
{
    if (!before || !after)
        return before ? "vanished" : "new";
    double before_n = cell_number(before[COUNT]), after_n = cell_number(after[COUNT]);
    double step = fabs(cell_number(after[TOTAL]) / after_n - cell_number(before[TOTAL]) / before_n);
    double variance = (before_n - 1) * pow(cell_number(before[DEVIATION]), 2) +
                      (after_n - 1) * pow(cell_number(after[DEVIATION]), 2);
    bool duration_changed = step > (variance ? sqrt(variance / (before_n + after_n - 2)) : 0);
    if (fabs(after_count - before_count) > 1e-9 * before_count)
        return duration_changed ? "count and duration" : "count";
    return duration_changed ? "duration" : step ? "noise" : "same";
}

static void add_change(struct table *table, const struct side sides[2],
                       const struct cell *const rows[2])
{
    g_assert(rows[0] || rows[1]);
    struct cell total[2], count[2], cells[9] = {0};
    for (size_t i = 0; i < 2; i++) {
        total[i] = normalised(&sides[i], rows[i] ? rows[i][TOTAL] : integer_cell(0));
        count[i] = normalised(&sides[i], rows[i] ? rows[i][COUNT] : integer_cell(0));
    }
    compare(total[0], total[1], cells + 1);
    cells[0] = real_cell(fabs(cell_number(cells[1])));
    cells[5] = count[0];
    cells[6] = count[1];
    cells[7] = text_cell(cause_of(rows[0], rows[1], cell_number(count[0]), cell_number(count[1])));
    cells[8] = (rows[0] ? rows[0] : rows[1])[NAME];
    table_add(table, cells);
}

static void add_section(struct result *result, const struct side sides[2], size_t section)
{
    struct table_spec spec = {diff_sections[section].name,
                              diff_sections[section].title,
                              NULL,
                              name_columns,
                              TABLE_QUIET,
                              "-size"};
    if (section == 0)
        spec.caption = "Ranked by the time gained or lost. A change in the mean that is within the "
                       "instances' standard deviation is noise.";
    struct table *table = result_add_table(result, &spec);
    if (diff_sections[section].kinds == GPU_KIND_BITS)
        table->columns[table_column(table, "name")].flags |= KERNEL_NAME;
    bool has[2];
    for (size_t i = 0; i < 2; i++)
        has[i] = table_get(sides[i].totals, 0, "kinds").integer & BIT(section);
    if (has[0] != has[1]) {
        result_note(result, "%s were not captured %s, so they are not compared",
                    diff_sections[section].title, has[0] ? "after" : "before");
        return;
    }
    local(keys) pairs = {1, 2 * sizeof(struct cell[NAME_COLUMNS])};
    for (size_t i = 0; i < 2; i++) {
        for (size_t row = 0; row < sides[i].names->row_count; row++) {
            if (table_cell(sides[i].names, row, KIND).integer != (int64_t)section)
                continue;
            const char *name = result_keep(result, table_cell(sides[i].names, row, NAME).text);
            struct cell *pair = keys_at(&pairs, KEY((intptr_t)name));
            table_read_row(sides[i].names, row, pair + i * NAME_COLUMNS);
        }
    }
    for (uint32_t i = 0; i < pairs.count; i++) {
        const struct cell *before = keys_value(&pairs, i), *after = before + NAME_COLUMNS;
        add_change(table, sides,
                   (const struct cell *[]){before[KIND].type == CELL_NULL ? NULL : before,
                                           after[KIND].type == CELL_NULL ? NULL : after});
    }
}

/** No cause is given: a class mixes kernels, so its mean and deviation say little. */
static void add_classes(struct result *result, const struct side sides[2])
{
    const struct table_spec spec = {"classes",
                                    "Classes of GPU work",
                                    NULL,
                                    (const struct column[]){{"size", COLUMN_REAL, .flags = HIDDEN},
                                                            CHANGE("Sum of the durations"),
                                                            {"before_count", COLUMN_REAL},
                                                            {"after_count", COLUMN_REAL},
                                                            {"class", COLUMN_TEXT},
                                                            {0}},
                                    TABLE_QUIET,
                                    "-size"};
    struct table *table = result_add_table(result, &spec);
    struct pair {
        const char *class;
        int64_t count[2], total[2];
    };
    local(keys) pairs = {1, sizeof(struct pair)};
    for (size_t i = 0; i < 2; i++) {
        if (!table_get(sides[i].totals, 0, "cards").integer)
            return;
        for (size_t row = 0; row < sides[i].classes->row_count; row++) {
            const char *class = result_keep(result, table_get(sides[i].classes, row, "class").text);
            struct pair *pair = keys_at(&pairs, KEY((intptr_t) class));
            pair->class = class;
            pair->count[i] = table_get(sides[i].classes, row, "count").integer;
            pair->total[i] = table_get(sides[i].classes, row, "total").integer;
        }
    }
    for (uint32_t i = 0; i < pairs.count; i++) {
        const struct pair *pair = keys_value(&pairs, i);
        struct cell cells[8] = {[5] = normalised(&sides[0], integer_cell(pair->count[0])),
                                normalised(&sides[1], integer_cell(pair->count[1])),
                                text_cell(pair->class)};
        compare(normalised(&sides[0], integer_cell(pair->total[0])),
                normalised(&sides[1], integer_cell(pair->total[1])), cells + 1);
        cells[0] = real_cell(fabs(cell_number(cells[1])));
        table_add(table, cells);
    }
}

static void add_totals(struct result *result, const struct side sides[2])
{
    const struct table_spec spec = {
        "totals", "Before and after", NULL,
        (const struct column[]){{"measure", COLUMN_TEXT}, CHANGE(NULL), {0}}, TABLE_WHOLE};
    struct table *table = result_add_table(result, &spec);
    g_autofree char *steps =
        sides[0].steps ? g_strdup_printf(" All numbers are per step: %g before and %g after.",
                                         sides[0].steps, sides[1].steps)
                       : g_strdup("");
    table_set_caption(table,
                      "Percentages are shares of before. Wall is the longest window; the others "
                      "are summed over the GPUs.%s",
                      steps);
    for (const char *const *measure = diff_measures; *measure; measure++) {
        struct cell cells[5] = {text_cell(*measure)};
        compare(normalised(&sides[0], table_get(sides[0].totals, 0, *measure)),
                normalised(&sides[1], table_get(sides[1].totals, 0, *measure)), cells + 1);
        table_add(table, cells);
    }
    int64_t gpus[] = {table_get(sides[0].totals, 0, "cards").integer,
                      table_get(sides[1].totals, 0, "cards").integer};
    if (!gpus[0] != !gpus[1])
        result_note(result, "GPU activity was not captured %s", gpus[0] ? "after" : "before");
    else if (gpus[0] != gpus[1])
        result_note(result, "the runs used different numbers of GPUs: %d before and %d after",
                    (int)gpus[0], (int)gpus[1]);
}

/** A comparison needs both sides, so a side that lacks the data decides. */
static void add_status(struct result *result, const char *table, const struct result *before,
                       const struct result *after, const char *source)
{
    struct standing sides[] = {result_standing(before, source), result_standing(after, source)};
    result_add_status(result, table, MAX(sides[0].status, sides[1].status));
    if (sides[0].is_partial || sides[1].is_partial)
        result_add_status(result, table, STATUS_FAILED); /* on some files */
}

struct result *diff_results(const struct result *before, const struct result *after, GError **error)
{
    const struct side sides[] = {side_of(before), side_of(after)};
    if (!(table_get(sides[0].totals, 0, "kinds").integer &
          table_get(sides[1].totals, 0, "kinds").integer)) {
        error_set(error, ERROR_INPUT,
                  "the runs cannot be compared: GPU work, CUDA calls or NVTX ranges must be "
                  "captured in both");
        return NULL;
    }
    owned(result) result = result_create();
    for (size_t i = 0; i < before->notes->len; i++)
        result_note(result, "before: %s", (char *)before->notes->pdata[i]);
    for (size_t i = 0; i < after->notes->len; i++)
        result_note(result, "after: %s", (char *)after->notes->pdata[i]);
    add_totals(result, sides);
    if (sides[0].classes && sides[1].classes)
        add_classes(result, sides);
    for (size_t section = 0; section < DIFF_SECTIONS; section++)
        add_section(result, sides, section);
    add_status(result, NULL, before, after, NULL);
    add_status(result, "classes", before, after, "kernels");
    for (size_t section = 0; section < DIFF_SECTIONS; section++)
        add_status(result, diff_sections[section].name, before, after, diff_sections[section].name);
    return result_finish(result, error) ? g_steal_pointer(&result) : NULL;
}

bool diff_growth(const struct result *comparison, const char *measure, double *percent,
                 GError **error)
{
    const struct table *totals = result_table(comparison, "totals");
    size_t row = 0;
    while (strcmp(table_get(totals, row, "measure").text, measure) != 0)
        row++;
    if (table_get(totals, row, "change_ns").type == CELL_NULL)
        return fail(error, ERROR_INPUT,
                    "the runs cannot be compared on %s: it was not captured in both", measure);
    struct cell growth = table_get(totals, row, "change_pct");
    *percent = growth.type == CELL_NULL ? INFINITY : growth.real;
    return true;
}
