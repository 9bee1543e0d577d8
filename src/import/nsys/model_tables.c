#include "import/nsys/model_tables.h"

#include "import/nsys/record_tables.h"
#include "import/nsys/span_tables.h"
#include "model/memory_events.h"

#include <jansson.h>
#include <stdlib.h>
#include <string.h>

enum { LARGEST_ID = 0xffffff };

struct table_writer {
    struct trace *trace;
    const struct row_selection *rows;
    const char *script;
    sqlite3 *database;
    sqlite3_stmt *insert; /* into the current table; NULL if that stays empty */
    int column;           /* how many values the current row has */
    bool has_failed;
    bool *is_used;         /* by string. The pool holds the environment too. */
    struct keys large_ids; /* of processes and threads, which get others that fit in 24 bits */
};

static void table_writer_deinit(struct table_writer *writer)
{
    sqlite3_finalize(writer->insert);
    g_free(writer->is_used);
    keys_deinit(&writer->large_ids);
}

/** `columns` is SQL. The rows are still gone through if it stays empty, to find their strings. */
static void begin_table(struct table_writer *writer, const char *name, const char *columns)
{
    g_clear_pointer(&writer->insert, sqlite3_finalize);
    g_autofree char *capitals = g_ascii_strup(name, -1);
    g_autoptr(GString) insert = g_string_new(NULL);
    g_autofree char *create = g_strdup_printf("CREATE TABLE \"%s\" (%s)", name, columns);
    g_string_printf(insert, "INSERT INTO \"%s\" VALUES (?", name);
    for (const char *comma = columns; (comma = strchr(comma + 1, ','));)
        g_string_append(insert, ", ?");
    g_string_append_c(insert, ')');
    writer->has_failed =
        writer->has_failed || sqlite3_exec(writer->database, create, NULL, NULL, NULL) ||
        ((!writer->script || strstr(writer->script, capitals)) &&
         sqlite3_prepare_v2(writer->database, insert->str, -1, &writer->insert, NULL));
}

static void put_integer(struct table_writer *writer, int64_t value)
{
    writer->column++;
    if (writer->insert && value != NO_VALUE)
        sqlite3_bind_int64(writer->insert, writer->column, value);
}

static void put_text(struct table_writer *writer, const char *text)
{
    writer->column++;
    if (writer->insert)
        sqlite3_bind_text(writer->insert, writer->column, text, -1, SQLITE_TRANSIENT);
}

static void put_string(struct table_writer *writer, int64_t string)
{
    if (string > 0)
        writer->is_used[string] = true;
    put_integer(writer, string > 0 ? string : NO_VALUE);
}

static void end_row(struct table_writer *writer)
{
    writer->column = 0;
    if (!writer->insert || writer->has_failed)
        return;
    writer->has_failed = sqlite3_step(writer->insert) != SQLITE_DONE;
    sqlite3_reset(writer->insert);
    if (!writer->has_failed)
        sqlite3_clear_bindings(writer->insert);
}

static int64_t small_id(struct table_writer *writer, int64_t id)
{
    return id == NO_VALUE ? 0
           : (uint64_t)id <= LARGEST_ID
               ? id
               : (LARGEST_ID - keys_add(&writer->large_ids, &id)) & LARGEST_ID;
}

static void put_owner(struct table_writer *writer, int64_t pid, int64_t tid)
{
    put_integer(writer,
                pid == NO_VALUE ? NO_VALUE : small_id(writer, pid) << 24 | small_id(writer, tid));
}

/** Of "a|b". */
static void add_column(GString *columns, const char *names, const char *type)
{
    g_string_append_printf(columns, "%s\"%.*s\" %s", columns->len ? ", " : "",
                           (int)strcspn(names, "|"), names, type);
}

static void put_arguments(struct table_writer *writer, const struct spans *spans, size_t row)
{
    size_t count = 0;
    const struct argument *all =
        spans->arguments && writer->insert ? span_arguments(spans, row, &count) : NULL;
    json_t *object = count ? json_object() : NULL;
    for (size_t i = 0; i < count; i++)
        json_object_set_new(object, trace_text(writer->trace, all[i].name),
                            all[i].type == ARGUMENT_INTEGER ? json_integer(all[i].integer)
                            : all[i].type == ARGUMENT_REAL
                                ? json_real(all[i].real)
                                : json_string(trace_text(writer->trace, all[i].text)));
    char *text = count ? json_dumps(object, 0) : NULL;
    put_text(writer, text);
    free(text);
    json_decref(object);
}

/** The column that tells what a span is: its name, or the code of its label. */
static void put_name(struct table_writer *writer, const struct span_table *table, uint32_t name)
{
    int64_t code = 0;
    while (table->labels && table->labels[code] &&
           !g_str_equal(table->labels[code], trace_text(writer->trace, name)))
        code++;
    if (table->labels)
        put_integer(writer, code);
    else if (table->kind == KIND_NVTX)
        put_text(writer, trace_text(writer->trace, name));
    else if (table->names[0])
        put_string(writer, name);
}

static bool has_column(const struct spans *spans, enum attribute attribute)
{
    return spans->attribute[attribute] && attribute != ATTR_ROW && attribute != ATTR_DIRECTION;
}

static void begin_spans(struct table_writer *writer, const struct spans *spans,
                        const struct span_table *table, const char *name)
{
    g_autoptr(GString) columns = g_string_new("start INTEGER, \"end\" INTEGER");
    g_string_append(columns, spans->kind <= KIND_SYNC ? ", globalPid INTEGER, deviceId INTEGER, "
                                                        "contextId INTEGER, streamId INTEGER"
                                                      : ", globalTid INTEGER");
    if (spans->kind == KIND_NVTX)
        g_string_append(columns, ", eventType INTEGER, domainId INTEGER");
    if (table->names[0])
        add_column(columns, table->names[0], spans->kind == KIND_NVTX ? "TEXT" : "INTEGER");
    for (int i = 0; i < ATTRIBUTES; i++)
        if (has_column(spans, i))
            add_column(columns,
                       spans->kind == KIND_MEMSET && i == ATTR_SOURCE_MEMORY
                           ? "memKind"
                           : attribute_columns[i].names,
                       "INTEGER");
    add_column(columns, "jsonText", "TEXT");
    begin_table(writer, name, columns->str);
}

static void write_span(struct table_writer *writer, const struct spans *spans,
                       const struct span_table *table, size_t row)
{
    static const int64_t event_types[] = {[STYLE_PUSH_POP] = 59,
                                          [STYLE_START_END] = 60,
                                          [STYLE_ACROSS_THREADS] = 60,
                                          [STYLE_MARK] = 34};
    const struct track *track = span_track(writer->trace, spans, row);
    put_integer(writer, spans->start[row]);
    put_integer(writer, spans->end[row]);
    put_owner(writer, track->pid, track->tid);
    if (spans->kind <= KIND_SYNC) {
        put_integer(writer, track->ordinal);
        put_integer(writer, track->context);
        put_integer(writer, track->stream);
    } else if (spans->kind == KIND_NVTX) {
        put_integer(writer, event_types[track->style]);
        put_integer(writer, track->domain);
    }
    put_name(writer, table, spans->name[row]);
    for (int i = 0; i < ATTRIBUTES; i++)
        if (has_column(spans, i))
            (attribute_columns[i].is_string ? put_string : put_integer)(writer,
                                                                        spans->attribute[i][row]);
    put_arguments(writer, spans, row);
    end_row(writer);
}

static void write_domains(struct table_writer *writer, const struct spans *ranges)
{
    local(keys) known = {2};
    for (size_t i = 0; i < ranges->tracks->len; i++) {
        const struct track *track =
            trace_track(writer->trace, g_array_index(ranges->tracks, uint32_t, i));
        uint32_t count = known.count;
        if (!track->domain || keys_add(&known, KEY(track->pid, track->domain)) < count)
            continue;
        put_integer(writer, 0);
        put_integer(writer, NO_VALUE);
        put_owner(writer, track->pid, track->tid);
        put_integer(writer, NVTX_DOMAIN_CREATED);
        put_integer(writer, track->domain);
        put_text(writer, trace_text(writer->trace, track->domain));
        end_row(writer);
    }
}

static void write_kind(struct table_writer *writer, const struct spans *spans)
{
    const struct span_table *table = span_tables;
    while (table->table && table->kind != spans->kind)
        table++;
    /* Added kinds are named with letters, digits and underscores. */
    g_autofree char *name = !table->table ? g_strconcat("TRACE_", spans->about.name, NULL)
                            : spans->kind == KIND_OPENACC
                                ? g_strdup("CUPTI_ACTIVITY_KIND_OPENACC_OTHER")
                                : g_strdup(table->table);
    table = table->table ? table : &unknown_span_table;
    begin_spans(writer, spans, table, name);
    if (spans->kind == KIND_NVTX)
        write_domains(writer, spans);
    for (size_t row = 0; row < spans->count; row++)
        if (!writer->rows || writer->rows->has_span(writer->rows->context, spans->kind, row))
            write_span(writer, spans, table, row);
}

static void write_record(struct table_writer *writer, enum record_set set, size_t row)
{
    const struct record_table *table = &record_tables[set];
    int64_t *const *field = writer->trace->records[set].field;
    if (table->fields[0].type == FIELD_TIME && writer->rows &&
        !writer->rows->has_moment(writer->rows->context, field[0][row]))
        return;
    for (size_t i = 0; table->fields[i].column; i++) {
        enum field_type type = table->fields[i].type;
        if (type == FIELD_PID)
            put_owner(writer, field[i][row],
                      table->fields[i + 1].type == FIELD_TID ? field[i + 1][row] : NO_VALUE);
        else if (type == FIELD_STRING)
            put_string(writer, field[i][row]);
        else if (type != FIELD_TID)
            put_integer(writer,
                        type == FIELD_LOCAL_PID ? small_id(writer, field[i][row]) : field[i][row]);
    }
    end_row(writer);
}

static void write_records(struct table_writer *writer, enum record_set set)
{
    const struct record_table *table = &record_tables[set];
    g_autoptr(GString) columns = g_string_new(NULL);
    for (size_t i = 0; table->fields[i].column; i++)
        if (table->fields[i].type != FIELD_PID || table->fields[i + 1].type != FIELD_TID)
            add_column(columns, table->fields[i].column, "INTEGER");
    begin_table(writer, table->table, columns->str);
    for (size_t row = 0; row < writer->trace->records[set].count; row++)
        write_record(writer, set, row);
}

static void write_memory(struct table_writer *writer)
{
    const struct records *events = &writer->trace->records[RECORDS_GPU_MEMORY];
    int64_t *const *field = events->field;
    begin_table(
        writer, "CUDA_GPU_MEMORY_USAGE_EVENTS",
        "start INTEGER, globalPid INTEGER, deviceId INTEGER, address INTEGER, bytes INTEGER, "
        "memKind INTEGER, memoryOperationType INTEGER, name TEXT, localMemoryPoolAddress "
        "INTEGER, localMemoryPoolSize INTEGER, localMemoryPoolUtilizedSize INTEGER");
    for (size_t row = 0; row < events->count; row++) {
        int64_t bytes = field[USAGE_BYTES][row], used = field[USAGE_POOL_USED][row];
        put_integer(writer, field[USAGE_TIME][row]);
        put_owner(writer, field[USAGE_PID][row], NO_VALUE);
        put_integer(writer, field[USAGE_GPU][row]);
        put_integer(writer, field[USAGE_ADDRESS][row]);
        put_integer(writer, ABS(bytes));
        put_integer(writer, field[USAGE_KIND][row]);
        put_integer(writer, bytes < 0);
        put_text(writer, trace_text(writer->trace, field[USAGE_NAME][row]));
        put_integer(writer, field[USAGE_POOL][row] == FRAMEWORK_POOL ? 1 : field[USAGE_POOL][row]);
        put_integer(writer, field[USAGE_POOL_RESERVED][row]);
        /* In an export a free states the pool's use before it. */
        put_integer(writer, used == NO_VALUE ? NO_VALUE : add_saturating(used, MAX(-bytes, 0)));
        end_row(writer);
    }
}

static void write_machine(struct table_writer *writer)
{
    const struct gpus *gpus = trace_gpus(writer->trace);
    begin_table(writer, "TARGET_INFO_GPU",
                "id INTEGER, cuDevice INTEGER, name TEXT, smCount INTEGER");
    for (size_t i = 0; i < gpus->list->len; i++) {
        const struct gpu *gpu = &g_array_index(gpus->list, struct gpu, i);
        put_integer(writer, gpu->id);
        put_integer(writer, gpu->ordinal);
        put_text(writer, trace_text(writer->trace, gpu->name));
        put_integer(writer, gpu->multiprocessors);
        end_row(writer);
    }
    begin_table(writer, "TARGET_INFO_CUDA_DEVICE", "pid INTEGER, cudaId INTEGER, gpuId INTEGER");
    for (uint32_t i = 0; i < gpus->ordinals.count; i++) {
        put_integer(writer, small_id(writer, keys_key(&gpus->ordinals, i)[0]));
        put_integer(writer, keys_key(&gpus->ordinals, i)[1]);
        put_integer(writer, *(int64_t *)keys_value(&gpus->ordinals, i));
        end_row(writer);
    }
    begin_table(writer, "TARGET_INFO_SESSION_START_TIME", "utcEpochNs INTEGER");
    put_integer(writer, trace_session(writer->trace)->utc_ns);
    end_row(writer);
}

static void write_strings(struct table_writer *writer)
{
    begin_table(writer, "StringIds", "id INTEGER, value TEXT");
    for (uint32_t string = 0; string < strings_count(writer->trace->strings); string++) {
        if (!writer->is_used[string])
            continue;
        put_integer(writer, string);
        put_text(writer, trace_text(writer->trace, string));
        end_row(writer);
    }
}

bool write_model_tables(struct trace *trace, const struct row_selection *rows, const char *script,
                        sqlite3 *database, GError **error)
{
    static const enum record_set sets[] = {RECORDS_THREADS,    RECORDS_PROCESSES, RECORDS_RANKS,
                                           RECORDS_EVENTS,     RECORDS_STREAMS,   RECORDS_CONTEXTS,
                                           RECORDS_CPU_FAULTS, RECORDS_GPU_FAULTS};
    local(table_writer) writer = {trace,
                                  rows,
                                  script,
                                  database,
                                  .is_used = g_new0(bool, strings_count(trace->strings)),
                                  .large_ids = {1}};
    writer.has_failed = sqlite3_exec(database, "BEGIN", NULL, NULL, NULL);
    for (size_t kind = 0; kind < trace->kinds->len; kind++)
        if (trace_kind(trace, kind)->count)
            write_kind(&writer, trace_kind(trace, kind));
    for (size_t i = 0; i < G_N_ELEMENTS(sets); i++)
        if (trace->records[sets[i]].count)
            write_records(&writer, sets[i]);
    if (trace->records[RECORDS_GPU_MEMORY].count)
        write_memory(&writer);
    write_machine(&writer);
    write_strings(&writer);
    /* The index also says that nspan wrote the file; see find_form(). */
    return (!writer.has_failed &&
            !sqlite3_exec(database, "CREATE INDEX nspan_StringIds_id ON StringIds (id); COMMIT",
                          NULL, NULL, NULL)) ||
           fail(error, ERROR_OUTPUT, "cannot write the database: %s", sqlite3_errmsg(database));
}
