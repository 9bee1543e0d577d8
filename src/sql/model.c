#include "sql/model.h"

#include "analysis/host/frames.h"
#include "analysis/host/samples.h"
#include "analysis/series/series.h"
#include "model/launches.h"

#include <string.h>

enum { MAX_COLUMNS = 16 };

struct cursor;

/** A table's rows come in parts, such as one for each kind. */
struct view {
    const char *name;
    const char *columns; /* start, end and duration come first, if it has them */
    int kind_column;     /* `kind = ...` reads only that part; or -1 */

    /** What a scan reads. `kinds` are those that its `kind = ...` allows. */
    void (*declare)(struct needs *needs, uint64_t kinds);

    /** Prepares `cursor->part`, and returns its number of rows; SIZE_MAX past the last part. */
    size_t (*open_part)(struct cursor *cursor);

    /** Fills the cells of `cursor->row`, unless the selection leaves it out. */
    bool (*read_row)(struct cursor *cursor, struct cell *cells);
};

struct model_table {
    sqlite3_vtab base;
    const struct view *view;
    struct run *run;
    struct selection *selection;
    GArray *items; /* samples or frames, kept between scans */
};

struct cursor {
    sqlite3_vtab_cursor base;
    struct model_table *table;
    struct trace *trace;
    char *only_kind;
    size_t part, row, count;
    const struct selected *selected;
    const uint32_t *launches;
    GString *text;
    struct cell cells[MAX_COLUMNS];
};

static struct cell *put_time(struct cell *cells, struct interval time, int64_t duration)
{
    cells[0] = integer_cell(time.start);
    cells[1] = integer_cell(time.end);
    cells[2] = integer_cell(duration);
    return cells + 3;
}

#define PUT(cells, ...) \
    memcpy(cells, (struct cell[]){__VA_ARGS__}, sizeof((struct cell[]){__VA_ARGS__}))

static struct cell string(const struct cursor *cursor, int64_t id)
{
    return name_cell(trace_text(cursor->trace, id));
}

static void declare_spans(struct needs *needs, uint64_t kinds)
{
    need_selected(needs, kinds, SELECT_STRICT, 0);
    need_selected(needs, kinds & (BIT(KIND_API + 1) - 1), SELECT_STRICT, BIT(ATTR_CORRELATION));
}

static size_t open_kind(struct cursor *cursor)
{
    if (cursor->part >= cursor->trace->kinds->len)
        return SIZE_MAX;
    if (cursor->only_kind &&
        strcmp(cursor->only_kind, trace_kind(cursor->trace, cursor->part)->about.name) != 0)
        return 0;
    cursor->selected = select_spans(cursor->table->selection, cursor->part, SELECT_STRICT);
    return cursor->selected->count;
}

static bool read_span(struct cursor *cursor, struct cell *cells)
{
    const struct spans *spans = cursor->selected->spans;
    int64_t duration;
    if (!selected_take(cursor->selected, cursor->row, &duration))
        return false;
    const struct track *track = span_track(cursor->trace, spans, cursor->row);
    PUT(put_time(cells, selected_shown(cursor->selected, cursor->row), duration),
        text_cell(spans->about.name), string(cursor, cursor->selected->name[cursor->row]),
        integer_cell(track->pid), integer_cell(track->tid), integer_cell(track->gpu),
        integer_cell(track->context), integer_cell(track->stream), string(cursor, track->domain),
        integer_cell(spans->kind <= KIND_API ? spans->attribute[ATTR_CORRELATION][cursor->row]
                                             : NO_VALUE));
    return true;
}

static void declare_launches(struct needs *needs, uint64_t kinds)
{
    declare_spans(needs, kinds & GPU_KIND_BITS);
    need_launches(needs, kinds & GPU_KIND_BITS);
}

static size_t open_launches(struct cursor *cursor)
{
    size_t count = cursor->part < GPU_KINDS ? open_kind(cursor) : SIZE_MAX;
    if (count && count != SIZE_MAX)
        cursor->launches = launches_of(cursor->trace, cursor->part);
    return count;
}

static bool read_launch(struct cursor *cursor, struct cell *cells)
{
    uint32_t call = cursor->launches[cursor->row];
    if (call == NO_ROW || !read_span(cursor, cells))
        return false;
    const struct spans *calls = trace_kind(cursor->trace, KIND_API);
    cells[6] = integer_cell(span_track(cursor->trace, calls, call)->tid);
    cells[10] = string(cursor, calls->name[call]);
    PUT(cells + 12, integer_cell(calls->start[call]), integer_cell(calls->end[call]));
    return true;
}

static void declare_counters(struct needs *needs, uint64_t kinds G_GNUC_UNUSED)
{
    need_part(needs, PART_COUNTERS);
    need_extent(needs);
}

static size_t open_counter(struct cursor *cursor)
{
    const GPtrArray *counters = trace_counters(cursor->trace);
    if (cursor->part >= counters->len)
        return SIZE_MAX;
    const struct counter *counter = counters->pdata[cursor->part];
    return selection_has_counter(cursor->table->selection, counter) ? counter->count : 0;
}

static bool read_counter(struct cursor *cursor, struct cell *cells)
{
    const struct counter *counter = cursor->trace->counters->pdata[cursor->part];
    struct interval time;
    int64_t duration;
    if (!counter_take(cursor->table->selection, counter, cursor->row, &time, &duration))
        return false;
    PUT(put_time(cells, time, duration), integer_cell(counter->gpu), string(cursor, counter->name),
        real_cell(counter->value[cursor->row]), integer_cell(counter->type_id),
        string(cursor, counter->unit));
    return true;
}

static void declare_samples(struct needs *needs, uint64_t kinds G_GNUC_UNUSED)
{
    need_samples(needs, true);
}

static size_t open_samples(struct cursor *cursor)
{
    if (!cursor->table->items)
        cursor->table->items = select_samples(cursor->table->selection, true);
    return cursor->part ? SIZE_MAX : cursor->table->items->len;
}

static bool read_sample(struct cursor *cursor, struct cell *cells)
{
    const struct sample *sample = &g_array_index(cursor->table->items, struct sample, cursor->row);
    append_stack(g_string_truncate(cursor->text, 0), cursor->trace, sample->stack, " < ");
    PUT(cells, integer_cell(sample->time), integer_cell(sample->pid), integer_cell(sample->tid),
        integer_cell(sample->core), integer_cell(sample->cycles),
        text_cell(sample->stack.depth ? function_symbol(cursor->trace, *sample->stack.frames)
                                      : NULL),
        text_cell(sample->stack.depth ? function_module(cursor->trace, *sample->stack.frames)
                                      : NULL),
        name_cell(cursor->text->str));
    return true;
}

static void declare_frames(struct needs *needs, uint64_t kinds G_GNUC_UNUSED)
{
    need_frames(needs);
}

static size_t open_frames(struct cursor *cursor)
{
    if (!cursor->table->items)
        cursor->table->items = select_frames(cursor->table->selection);
    return cursor->part ? SIZE_MAX : cursor->table->items->len;
}

static bool read_frame(struct cursor *cursor, struct cell *cells)
{
    const struct graphics_frame *frame =
        &g_array_index(cursor->table->items, struct graphics_frame, cursor->row);
    PUT(put_time(cells, frame->time, interval_length(frame->time)),
        text_cell(builtin_kinds[frame->kind].name), integer_cell(frame->pid),
        integer_cell(frame->number), integer_cell(frame->is_stutter));
    return true;
}

#define TIMES "start INT, end INT, duration INT, "
#define WORK TIMES "kind TEXT, name TEXT, pid INT, tid INT, gpu INT, context INT, stream INT, "

static const struct view views[] = {
    {"spans", WORK "domain TEXT, correlation_id INT", 3, declare_spans, open_kind, read_span},
    {"launches", WORK "call TEXT, correlation_id INT, call_start INT, call_end INT", 3,
     declare_launches, open_launches, read_launch},
    {"counters", TIMES "gpu INT, metric TEXT, value REAL, type_id INT, unit TEXT", -1,
     declare_counters, open_counter, read_counter},
    {"samples",
     "time INT, pid INT, tid INT, cpu INT, cycles INT, symbol TEXT, module TEXT, stack TEXT", -1,
     declare_samples, open_samples, read_sample},
    {"frames", TIMES "api TEXT, pid INT, frame INT, stutter INT", -1, declare_frames, open_frames,
     read_frame},
};

static int connect_table(sqlite3 *database, void *run, int count G_GNUC_UNUSED,
                         const char *const *arguments, sqlite3_vtab **out,
                         char **message G_GNUC_UNUSED)
{
    const struct view *view = views;
    while (strcmp(view->name, arguments[0]) != 0)
        view++;
    g_autofree char *schema = g_strdup_printf("CREATE TABLE x(%s)", view->columns);
    int status = sqlite3_declare_vtab(database, schema);
    if (status != SQLITE_OK)
        return status;
    sqlite3_vtab_config(database, SQLITE_VTAB_INNOCUOUS);
    struct model_table *table = g_new(struct model_table, 1);
    *table =
        (struct model_table){.view = view, .run = run, .selection = ((struct run *)run)->selection};
    *out = &table->base;
    return SQLITE_OK;
}

static int disconnect_table(sqlite3_vtab *base)
{
    g_clear_pointer(&((struct model_table *)base)->items, g_array_unref);
    g_free(base);
    return SQLITE_OK;
}

static int plan_scan(sqlite3_vtab *base, sqlite3_index_info *plan)
{
    plan->estimatedCost = 1e7;
    for (int i = 0; i < plan->nConstraint; i++) {
        const struct sqlite3_index_constraint *constraint = &plan->aConstraint[i];
        if (constraint->usable && constraint->op == SQLITE_INDEX_CONSTRAINT_EQ &&
            constraint->iColumn >= 0 &&
            constraint->iColumn == ((struct model_table *)base)->view->kind_column &&
            g_ascii_strcasecmp(sqlite3_vtab_collation(plan, i), "BINARY") == 0) {
            plan->aConstraintUsage[i].argvIndex = 1;
            plan->estimatedCost = 1e6;
            break;
        }
    }
    return SQLITE_OK;
}

static int open_cursor(sqlite3_vtab *base, sqlite3_vtab_cursor **out)
{
    struct cursor *cursor = g_new0(struct cursor, 1);
    cursor->table = (struct model_table *)base;
    cursor->trace = cursor->table->selection->trace;
    cursor->text = g_string_new(NULL);
    *out = &cursor->base;
    return SQLITE_OK;
}

static int close_cursor(sqlite3_vtab_cursor *base)
{
    struct cursor *cursor = (struct cursor *)base;
    g_string_free(cursor->text, TRUE);
    g_free(cursor->only_kind);
    g_free(cursor);
    return SQLITE_OK;
}

/** Moves on to the first row, from the current one, that is selected. */
static int settle(struct cursor *cursor)
{
    const struct view *view = cursor->table->view;
    while (cursor->count != SIZE_MAX &&
           !(cursor->row < cursor->count && view->read_row(cursor, cursor->cells))) {
        if (++cursor->row < cursor->count)
            continue;
        cursor->part++;
        cursor->row = 0;
        cursor->count = view->open_part(cursor);
    }
    return SQLITE_OK;
}

static bool load_for_scan(const struct cursor *cursor)
{
    uint64_t kinds = cursor->only_kind ? 0 : ALL_KIND_BITS;
    for (size_t kind = 0; cursor->only_kind && kind < cursor->trace->kinds->len; kind++)
        if (strcmp(cursor->only_kind, trace_kind(cursor->trace, kind)->about.name) == 0)
            kinds |= BIT(kind_slot(kind));
    struct needs needs = {cursor->table->selection->selector};
    cursor->table->view->declare(&needs, kinds);
    return cursor->table->run->load(cursor->table->run, &needs, NULL);
}

static int start_scan(sqlite3_vtab_cursor *base, int plan G_GNUC_UNUSED,
                      const char *name G_GNUC_UNUSED, int count, sqlite3_value **arguments)
{
    struct cursor *cursor = (struct cursor *)base;
    g_free(cursor->only_kind);
    cursor->only_kind = count ? g_strdup((const char *)sqlite3_value_text(arguments[0])) : NULL;
    if (!load_for_scan(cursor))
        return SQLITE_ERROR;
    cursor->part = cursor->row = 0;
    cursor->count = cursor->table->view->open_part(cursor);
    return settle(cursor);
}

static int next_row(sqlite3_vtab_cursor *base)
{
    ((struct cursor *)base)->row++;
    return settle((struct cursor *)base);
}

static int is_at_end(sqlite3_vtab_cursor *base)
{
    return ((struct cursor *)base)->count == SIZE_MAX;
}

static int read_column(sqlite3_vtab_cursor *base, sqlite3_context *context, int column)
{
    struct cell cell = ((struct cursor *)base)->cells[column];
    if (cell.type == CELL_INTEGER)
        sqlite3_result_int64(context, cell.integer);
    else if (cell.type == CELL_REAL)
        sqlite3_result_double(context, cell.real);
    else if (cell.type == CELL_TEXT)
        sqlite3_result_text(context, cell.text, -1, SQLITE_TRANSIENT);
    return SQLITE_OK;
}

static int read_rowid(sqlite3_vtab_cursor *base, sqlite3_int64 *rowid)
{
    *rowid = (sqlite3_int64)(((struct cursor *)base)->part << 32 | ((struct cursor *)base)->row);
    return SQLITE_OK;
}

void sql_add_model(sqlite3 *database, struct run *run)
{
    /* With no xCreate, each table exists under its module's name without being declared. */
    static const sqlite3_module module = {.xConnect = connect_table,
                                          .xBestIndex = plan_scan,
                                          .xDisconnect = disconnect_table,
                                          .xOpen = open_cursor,
                                          .xClose = close_cursor,
                                          .xFilter = start_scan,
                                          .xNext = next_row,
                                          .xEof = is_at_end,
                                          .xColumn = read_column,
                                          .xRowid = read_rowid};
    for (size_t i = 0; i < G_N_ELEMENTS(views); i++)
        sqlite3_create_module(database, views[i].name, &module, run);
}
