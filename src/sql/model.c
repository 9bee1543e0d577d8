#include "sql/model.h"

#include "analysis/gpu/span_facts.h"
#include "analysis/host/frames.h"
#include "analysis/host/samples.h"
#include "analysis/ranges/work_paths.h"
#include "analysis/series/series.h"
#include "model/launches.h"

#include <string.h>

enum { MAX_COLUMNS = 16, KIND_COLUMN = 3, ID_COLUMN = 11 };

/** The kinds that have a correlation id. */
enum { ID_KINDS = KIND_API + 1, LATE_FACTS = SPAN_FACTS - FACT_CLASS };

/** A plan says which late columns a statement reads, and which arguments its scan gets. */
enum { READS_FACTS = 1, READS_PATH = 2, READS = 3, GIVEN_KIND = 4, GIVEN_ID = 8 };

struct cursor;

/** A table's rows come in parts, such as one for each kind. */
struct view {
    const char *name;
    const char *columns; /* start, end and duration come first, if it has them */

    /**
     * For a table of spans, which can look up a kind and a correlation id; otherwise 0. The span's
     * facts start at this column, and its NVTX path follows. They are loaded and read on demand.
     */
    int first_late;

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

    /* Kept between scans, as a join starts one for each row. */
    GArray *items;              /* samples or frames */
    uint64_t loaded[READS + 1]; /* kinds */
    uint32_t *by_id[ID_KINDS];  /* rows */
    struct span_facts facts[GPU_KINDS];
};

struct cursor {
    sqlite3_vtab_cursor base;
    struct model_table *table;
    struct trace *trace;
    char *only_kind;
    bool has_id;
    int64_t id;
    size_t part, row;
    size_t position, end;        /* in `order`; `end` is SIZE_MAX past the last part */
    size_t last_found[ID_KINDS]; /* a join's next id is mostly close to the one before */
    const uint32_t *order;       /* the part's rows; NULL for the file's order */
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
    need_selected(needs, kinds & (BIT(ID_KINDS) - 1), SELECT_STRICT, BIT(ATTR_CORRELATION));
}

static size_t open_kind(struct cursor *cursor)
{
    if (cursor->part >= (cursor->has_id ? ID_KINDS : cursor->trace->kinds->len))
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
        integer_cell(spans->kind < ID_KINDS ? spans->attribute[ATTR_CORRELATION][cursor->row]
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

static struct cell read_late(const struct cursor *cursor, int late)
{
    struct model_table *table = cursor->table;
    if (cursor->part >= GPU_KINDS)
        return NULL_CELL;
    if (late == LATE_FACTS)
        return string(cursor, work_path(work_paths_of(table->selection),
                                        (struct work){cursor->part, cursor->row}, NULL));
    struct span_facts *facts = &table->facts[cursor->part];
    if (!facts->spans)
        span_facts_init(facts, cursor->trace, cursor->part, NULL);
    int64_t fact = span_fact(facts, cursor->row, FACT_CLASS + late);
    return late == 0 ? string(cursor, fact) : integer_cell(fact);
}

static void declare_counters(struct needs *needs, uint64_t kinds G_GNUC_UNUSED)
{
    need_counters(needs, COUNTER_WHOLE);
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
#define FACTS                                                                               \
    "class TEXT, bytes INT, grid_x INT, grid_y INT, grid_z INT, block_x INT, block_y INT, " \
    "block_z INT"

static const struct view views[] = {
    {"spans", WORK "domain TEXT, correlation_id INT, " FACTS, 12, declare_spans, open_kind,
     read_span},
    {"launches",
     WORK "call TEXT, correlation_id INT, call_start INT, call_end INT, " FACTS ", nvtx_path TEXT",
     14, declare_launches, open_launches, read_launch},
    {"counters", TIMES "gpu INT, metric TEXT, value REAL, type_id INT, unit TEXT", 0,
     declare_counters, open_counter, read_counter},
    {"samples",
     "time INT, pid INT, tid INT, cpu INT, cycles INT, symbol TEXT, module TEXT, stack TEXT", 0,
     declare_samples, open_samples, read_sample},
    {"frames", TIMES "api TEXT, pid INT, frame INT, stutter INT", 0, declare_frames, open_frames,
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
    struct model_table *table = (struct model_table *)base;
    g_clear_pointer(&table->items, g_array_unref);
    for (size_t kind = 0; kind < ID_KINDS; kind++)
        g_free(table->by_id[kind]);
    for (size_t kind = 0; kind < GPU_KINDS; kind++)
        span_facts_deinit(&table->facts[kind]);
    g_free(table);
    return SQLITE_OK;
}

/** Asks for the value of `column = ...`, if the statement has one. SQLite still tests each row. */
static bool take_equality(sqlite3_index_info *plan, int column, int argument)
{
    for (int i = 0; i < plan->nConstraint; i++) {
        const struct sqlite3_index_constraint *constraint = &plan->aConstraint[i];
        if (constraint->usable && constraint->op == SQLITE_INDEX_CONSTRAINT_EQ &&
            constraint->iColumn == column &&
            g_ascii_strcasecmp(sqlite3_vtab_collation(plan, i), "BINARY") == 0) {
            plan->aConstraintUsage[i].argvIndex = argument;
            return true;
        }
    }
    return false;
}

static int plan_scan(sqlite3_vtab *base, sqlite3_index_info *plan)
{
    int first_late = ((struct model_table *)base)->view->first_late;
    plan->estimatedCost = 1e7;
    if (!first_late)
        return SQLITE_OK;
    uint64_t late = plan->colUsed >> first_late;
    bool has_kind = take_equality(plan, KIND_COLUMN, 1),
         has_id = take_equality(plan, ID_COLUMN, has_kind + 1);
    plan->idxNum = (late & (BIT(LATE_FACTS) - 1) ? READS_FACTS : 0) |
                   (late >> LATE_FACTS ? READS_PATH : 0) | (has_kind ? GIVEN_KIND : 0) |
                   (has_id ? GIVEN_ID : 0);
    plan->estimatedCost = (has_id ? 100 : 1e7) / (has_kind ? 10 : 1);
    plan->estimatedRows = (sqlite3_int64)(plan->estimatedCost / 10);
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

/** Narrows the part to the rows with the cursor's correlation id, in the file's order. */
static void find_id(struct cursor *cursor)
{
    const int64_t *ids = cursor->selected->spans->attribute[ATTR_CORRELATION];
    uint32_t **rows = &cursor->table->by_id[cursor->part];
    size_t count = cursor->end;
    if (!*rows)
        *rows = sorted_rows(count, ids, NULL);
    cursor->order = *rows;
    size_t *near = &cursor->last_found[cursor->part];
    cursor->end = cursor->position = *near =
        first_row_from(ids, *rows, 0, count, *near, cursor->id);
    while (cursor->end < count && ids[cursor->order[cursor->end]] == cursor->id)
        cursor->end++;
}

static void enter_part(struct cursor *cursor, size_t part)
{
    cursor->part = part;
    cursor->position = 0;
    cursor->order = NULL;
    cursor->end = cursor->table->view->open_part(cursor);
    if (cursor->has_id && cursor->end && cursor->end != SIZE_MAX)
        find_id(cursor);
}

/** Moves on to the first row, from the current one, that is selected. */
static int settle(struct cursor *cursor)
{
    for (; cursor->end != SIZE_MAX; enter_part(cursor, cursor->part + 1))
        for (; cursor->position < cursor->end; cursor->position++) {
            cursor->row = cursor->order ? cursor->order[cursor->position] : cursor->position;
            if (cursor->table->view->read_row(cursor, cursor->cells))
                return SQLITE_OK;
        }
    return SQLITE_OK;
}

static bool load_for_scan(const struct cursor *cursor, int reads)
{
    struct model_table *table = cursor->table;
    uint64_t kinds = cursor->only_kind ? 0 : ALL_KIND_BITS;
    for (size_t kind = 0; cursor->only_kind && kind < cursor->trace->kinds->len; kind++)
        if (strcmp(cursor->only_kind, trace_kind(cursor->trace, kind)->about.name) == 0)
            kinds |= BIT(kind_slot(kind));
    if (cursor->has_id)
        kinds &= BIT(ID_KINDS) - 1;
    if (!(kinds & ~table->loaded[reads]))
        return true;
    struct needs needs = {table->selection->selector};
    table->view->declare(&needs, kinds);
    if (reads & READS_FACTS)
        need_span_facts(&needs, kinds);
    if (reads & READS_PATH)
        need_work_paths(&needs);
    table->loaded[reads] |= kinds;
    return table->run->load(table->run, &needs, NULL);
}

static int start_scan(sqlite3_vtab_cursor *base, int plan, const char *name G_GNUC_UNUSED,
                      int count, sqlite3_value **arguments)
{
    struct cursor *cursor = (struct cursor *)base;
    cursor->end = SIZE_MAX;
    for (int i = 0; i < count; i++)
        if (sqlite3_value_type(arguments[i]) == SQLITE_NULL)
            return SQLITE_OK;
    g_free(cursor->only_kind);
    cursor->only_kind =
        plan & GIVEN_KIND ? g_strdup((const char *)sqlite3_value_text(arguments[0])) : NULL;
    cursor->has_id = plan & GIVEN_ID;
    if (cursor->has_id) {
        /* As in a comparison, the text '1e2' becomes the number 100. */
        sqlite3_value_numeric_type(arguments[count - 1]);
        cursor->id = sqlite3_value_int64(arguments[count - 1]);
    }
    if (!load_for_scan(cursor, plan & READS))
        return SQLITE_ERROR;
    enter_part(cursor, 0);
    return settle(cursor);
}

static int next_row(sqlite3_vtab_cursor *base)
{
    ((struct cursor *)base)->position++;
    return settle((struct cursor *)base);
}

static int is_at_end(sqlite3_vtab_cursor *base)
{
    return ((struct cursor *)base)->end == SIZE_MAX;
}

static int read_column(sqlite3_vtab_cursor *base, sqlite3_context *context, int column)
{
    const struct cursor *cursor = (struct cursor *)base;
    int first_late = cursor->table->view->first_late;
    struct cell cell = first_late && column >= first_late ? read_late(cursor, column - first_late)
                                                          : cursor->cells[column];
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
