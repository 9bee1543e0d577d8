#include "report_writer.h"

#include "report_layouts.h"
#include "report_wire.h"
#include "source/sqlite/connection.h"

#include <lz4.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_FIELDS = 64 };

struct fields {
    size_t count;
    struct {
        unsigned number;
        int column; /* -1 for a constant */
        uint64_t constant;
    } list[MAX_FIELDS];
};

/** A table, positioned on its next event. */
struct file_cursor {
    const struct event_layout *layout;
    sqlite3_stmt *rows, *stack;
    struct fields fields, inner_fields, detail_fields;
    int start_column;
    int64_t start;
};

struct writer {
    sqlite3 *export;
    struct report_options options;
    FILE *file;
    GString *batch, *event, *payload, *inner;
    size_t batch_events;
};

/** NULL if the export lacks what the query names; stepping that yields no row. */
static sqlite3_stmt *query(sqlite3 *export, const char *format, const char *table)
{
    g_autofree char *sql = g_strdup_printf(format, table);
    sqlite3_stmt *statement = NULL;
    sqlite3_prepare_v2(export, sql, -1, &statement, NULL);
    return statement;
}

static bool next_row(sqlite3_stmt *rows)
{
    return rows && sqlite3_step(rows) == SQLITE_ROW;
}

static int find_column(sqlite3_stmt *rows, const char *name)
{
    for (int i = 0; i < sqlite3_column_count(rows); i++)
        if (strcmp(sqlite3_column_name(rows, i), name) == 0)
            return i;
    return -1;
}

static struct fields find_fields(sqlite3_stmt *rows, const char *words)
{
    struct fields fields = {0};
    g_auto(GStrv) split = g_strsplit(words ? words : "", " ", -1);
    for (char **word = split; *word; word++) {
        char *origin;
        fields.list[fields.count].number = strtoul(*word, &origin, 10);
        fields.list[fields.count].column = find_column(rows, ++origin);
        fields.list[fields.count].constant = strtoull(origin, NULL, 10);
        fields.count += fields.list[fields.count].column >= 0 || g_ascii_isdigit(*origin);
    }
    return fields;
}

static void put_fields(GString *out, sqlite3_stmt *row, const struct fields *fields)
{
    for (size_t i = 0; i < fields->count; i++) {
        unsigned number = fields->list[i].number;
        if (fields->list[i].column < 0) {
            put_integer(out, number, fields->list[i].constant);
            continue;
        }
        sqlite3_value *value = sqlite3_column_value(row, fields->list[i].column);
        int type = sqlite3_value_type(value);
        if (type == SQLITE_INTEGER) {
            put_integer(out, number, sqlite3_value_int64(value));
        } else if (type == SQLITE_FLOAT) {
            put_varint(out, number << 3 | PROTOBUF_FIXED64);
            put_fixed(out, &(double){sqlite3_value_double(value)});
        } else if (type != SQLITE_NULL) {
            const void *bytes = sqlite3_value_blob(value);
            put_bytes(out, number, bytes, sqlite3_value_bytes(value));
        }
    }
}

/** Each row of the table as an occurrence of a repeated field. Returns how many there are. */
static size_t put_table(GString *out, unsigned number, sqlite3 *export, const char *table,
                        const char *words)
{
    g_autoptr(sqlite3_stmt) rows = query(export, "SELECT * FROM %s", table);
    g_autoptr(GString) row = g_string_new(NULL);
    struct fields fields = find_fields(rows, words);
    size_t count = 0;
    for (; next_row(rows); count++) {
        put_fields(row, rows, &fields);
        put_child(out, number, row);
    }
    return count;
}

static void write_string(struct writer *writer, const GString *bytes)
{
    fwrite(bytes->str, 1, bytes->len, writer->file);
}

static void write_plain_frame(struct writer *writer, const GString *message)
{
    g_autoptr(GString) header = g_string_new(NULL);
    put_varint(header, message->len);
    write_string(writer, header);
    write_string(writer, message);
}

static void write_compressed_frame(struct writer *writer, GString *message)
{
    g_autoptr(GString) header = g_string_new(NULL);
    g_autoptr(GString) unpacked_size = g_string_new(NULL);
    put_varint(header, message->len);
    g_string_prepend_len(message, header->str, (gssize)header->len);
    int capacity = LZ4_compressBound((int)message->len);
    g_autofree char *packed = g_malloc(capacity);
    int size = LZ4_compress_default(message->str, packed, (int)message->len, capacity);

    put_varint(unpacked_size, message->len);
    g_string_truncate(header, 0);
    put_varint(header, size + (writer->options.size_covers_header ? unpacked_size->len : 0));
    write_string(writer, header);
    write_string(writer, unpacked_size);
    fwrite(packed, 1, size, writer->file);
    g_string_truncate(message, 0);
}

static void add_to_batch(struct writer *writer, unsigned number)
{
    put_child(writer->batch, number, writer->event);
    if (++writer->batch_events % writer->options.events_per_frame == 0)
        write_compressed_frame(writer, writer->batch);
}

static void put_stack(struct writer *writer, struct file_cursor *cursor)
{
    int key = find_column(cursor->rows, cursor->layout->stack_key);
    sqlite3_bind_int64(cursor->stack, 1, sqlite3_column_int64(cursor->rows, key));
    while (next_row(cursor->stack)) {
        put_fields(writer->inner, cursor->stack, &cursor->inner_fields);
        put_child(writer->payload, cursor->layout->inner, writer->inner);
    }
    sqlite3_reset(cursor->stack);
}

static void write_event(struct writer *writer, struct file_cursor *cursor)
{
    enum { SAMPLE = 104, GPU_WORK = 107 };
    const struct event_layout *layout = cursor->layout;
    put_fields(writer->payload, cursor->rows, &cursor->fields);
    if (cursor->stack) {
        put_stack(writer, cursor);
    } else if (layout->inner && !layout->stacks) {
        put_fields(writer->inner, cursor->rows, &cursor->inner_fields);
        if (layout->details) {
            put_fields(writer->event, cursor->rows, &cursor->detail_fields);
            put_child(writer->inner, layout->details, writer->event);
        }
        if (writer->inner->len || layout->payload == GPU_WORK)
            put_child(writer->payload, layout->inner, writer->inner);
    }
    if (layout->payload == SAMPLE) {
        struct fields cycles = find_fields(cursor->rows, "1=1 2=cpuCycles");
        put_fields(writer->inner, cursor->rows, &cycles);
        put_child(writer->payload, 5, writer->inner);
    }
    put_integer(writer->event, 1, layout->type);
    put_child(writer->event, layout->payload, writer->payload);
    add_to_batch(writer, 1);
}

static void advance(struct file_cursor *cursor)
{
    if (!next_row(cursor->rows))
        g_clear_pointer(&cursor->rows, sqlite3_finalize);
    else if (cursor->start_column >= 0)
        cursor->start = sqlite3_column_int64(cursor->rows, cursor->start_column);
}

static void cursor_init(struct file_cursor *cursor, sqlite3 *export,
                        const struct event_layout *layout)
{
    *cursor = (struct file_cursor){layout, query(export, "SELECT * FROM %s", layout->table)};
    if (layout->stacks) {
        /* The export may lack an index, and is not ours to change. */
        g_autofree char *copy = g_strdup_printf("DROP TABLE IF EXISTS indexed_%1$s; CREATE TEMP "
                                                "TABLE indexed_%1$s AS SELECT * FROM %1$s;"
                                                "CREATE INDEX %1$s_by_id ON indexed_%1$s(id)",
                                                layout->stacks);
        sqlite3_exec(export, copy, NULL, NULL, NULL);
        cursor->stack = query(export, "SELECT * FROM indexed_%s WHERE id = ? ORDER BY stackDepth",
                              layout->stacks);
    }
    cursor->fields = find_fields(cursor->rows, layout->fields);
    cursor->inner_fields =
        find_fields(layout->stacks ? cursor->stack : cursor->rows, layout->inner_fields);
    cursor->detail_fields = find_fields(cursor->rows, layout->detail_fields);
    cursor->start_column = find_column(cursor->rows, "start");
    advance(cursor);
}

/** Keeps each table's order and interleaves the tables by time, as a profiler does. */
static void write_events(struct writer *writer)
{
    enum { COUNT = G_N_ELEMENTS(event_layouts) };
    g_autofree struct file_cursor *cursors = g_new(struct file_cursor, COUNT);
    for (size_t i = 0; i < COUNT; i++)
        cursor_init(&cursors[i], writer->export, &event_layouts[i]);
    while (true) {
        struct file_cursor *earliest = NULL;
        for (size_t i = 0; i < COUNT; i++)
            if (cursors[i].rows && (!earliest || cursors[i].start < earliest->start))
                earliest = &cursors[i];
        if (!earliest)
            break;
        write_event(writer, earliest);
        advance(earliest);
    }
    for (size_t i = 0; i < COUNT; i++)
        sqlite3_finalize(cursors[i].stack);
}

/** Every sample must have all the metrics of its type, numbered from 0. */
static void write_metric_samples(struct writer *writer)
{
    g_autoptr(sqlite3_stmt) rows = query(
        writer->export,
        "SELECT typeId, timestamp, value, metricId = max(metricId) OVER (PARTITION BY typeId) "
        "FROM %s ORDER BY timestamp, typeId, metricId",
        "GPU_METRICS");
    while (next_row(rows)) {
        put_fixed(writer->payload, &(int64_t){sqlite3_column_int64(rows, 2)});
        if (!sqlite3_column_int(rows, 3))
            continue;
        put_integer(writer->event, 1, sqlite3_column_int64(rows, 0));
        put_integer(writer->event, 2, sqlite3_column_int64(rows, 1));
        put_child(writer->event, 3, writer->payload);
        add_to_batch(writer, 2);
    }
}

/** Returns the number of strings. Ids that the export skips become empty strings. */
static uint64_t put_strings(GString *out, sqlite3 *export)
{
    g_autoptr(sqlite3_stmt) rows =
        query(export, "SELECT id, value FROM %s ORDER BY id", "StringIds");
    int64_t count = 0;
    for (; next_row(rows); count++) {
        for (; count < sqlite3_column_int64(rows, 0); count++)
            put_bytes(out, 1, "", 0);
        const void *text = sqlite3_column_blob(rows, 1);
        put_bytes(out, 1, text, sqlite3_column_bytes(rows, 1));
    }
    return count;
}

/** The names go at the end of the string table, which has `string_count` strings so far. */
static void put_metric_layouts(GString *summary, GString *strings, uint64_t string_count,
                               sqlite3 *export)
{
    g_autoptr(sqlite3_stmt) rows = query(
        export,
        "SELECT typeId, metricId, metricName, typeName FROM %s ORDER BY typeId, metricId DESC",
        "TARGET_INFO_GPU_METRICS");
    g_autoptr(GString) type = g_string_new(NULL);
    g_autoptr(GString) child = g_string_new(NULL);
    while (next_row(rows)) {
        const char *name = (const char *)sqlite3_column_text(rows, 2);
        const char *type_name = (const char *)sqlite3_column_text(rows, 3);
        put_bytes(strings, 1, name, strlen(name));
        put_integer(child, 1, string_count++);
        put_integer(child, 2, 8 * sqlite3_column_int64(rows, 1));
        put_integer(child, 3, 8);
        put_integer(child, 8, 0);
        put_child(type, 3, child);
        if (sqlite3_column_int64(rows, 1) > 0)
            continue;
        put_bytes(strings, 1, type_name, strlen(type_name));
        put_integer(type, 1, sqlite3_column_int64(rows, 0));
        put_integer(type, 2, string_count++);
        put_child(summary, 14, type);
    }

    g_autoptr(sqlite3_stmt) sources =
        query(export, "SELECT DISTINCT typeId >> 32 << 32 FROM %s", "TARGET_INFO_GPU_METRICS");
    size_t source_count = 0;
    for (; next_row(sources); source_count++) {
        put_integer(child, 1, sqlite3_column_int64(sources, 0));
        put_integer(child, 2, 3);
        put_integer(child, 3, string_count);
        put_child(summary, 13, child);
    }
    if (source_count)
        put_bytes(strings, 1, "GpuMetrics", strlen("GpuMetrics"));
    else
        put_integer(summary, 15, 0);
}

static void put_offset(GString *out, unsigned from, unsigned to, uint64_t offset)
{
    g_autoptr(GString) entry = g_string_new(NULL);
    g_autofree char *digits = g_strdup_printf("%" G_GUINT64_FORMAT, offset);
    put_integer(entry, 1, from);
    put_integer(entry, 2, to);
    put_bytes(entry, 5, digits, strlen(digits));
    put_bytes(entry, 6, "Offset", strlen("Offset"));
    put_child(out, 1, entry);
}

static void write_session(struct writer *writer)
{
    g_autoptr(GString) session = g_string_new(NULL);
    put_table(writer->inner, 1, writer->export, "TARGET_INFO_SYSTEM_ENV", "1=nameEnum 2=value");
    put_child(writer->payload, 2, writer->inner);
    put_child(session, 1, writer->payload);
    g_autoptr(sqlite3_stmt) start =
        query(writer->export, "SELECT utcEpochNs FROM %s", "TARGET_INFO_SESSION_START_TIME");
    if (next_row(start)) {
        put_offset(writer->inner, 7, 1, -1000);
        put_offset(writer->inner, 1, 3, 300);
        put_offset(writer->inner, 3, 9, 700 - (uint64_t)sqlite3_column_int64(start, 0));
        put_child(session, 16, writer->inner);
    }
    write_plain_frame(writer, session);
}

static void write_target(struct writer *writer)
{
    g_autoptr(GString) target = g_string_new(NULL);
    put_table(writer->inner, 7, writer->export, "TARGET_INFO_GPU",
              "1=id 2=name 3=busLocation 4=isDiscrete 5=uuid 7=chipName 10=l2CacheSize "
              "11=totalMemory 12=memoryBandwidth 13=clockRate 14=smCount 15=cuDevice "
              "41=computeMajor 42=computeMinor");
    put_table(writer->inner, 9, writer->export, "TARGET_INFO_CUDA_DEVICE",
              "1=gpuId 2=cudaId 3=pid");
    put_integer(writer->payload, 1, UINT64_C(1) << 48);
    put_child(writer->payload, 2, writer->inner);
    put_child(target, 1, writer->payload);
    put_table(target, 13, writer->export, "TARGET_INFO_NVTX_CUDA_STREAM",
              "1=name 2=hwId 3=vmId 4=processId 5=deviceId 6=contextId 7=streamId");
    put_table(target, 14, writer->export, "TARGET_INFO_CUDA_CONTEXT_INFO",
              "1=nullStreamId 2=hwId 3=vmId 4=processId 5=deviceId 6=contextId");
    put_table(target, 15, writer->export, "TARGET_INFO_CUDA_STREAM",
              "1=streamId 2=hwId 3=vmId 4=processId 5=contextId 6=priority 7=flag");
    write_plain_frame(writer, target);
}

/** Returns the file offset of the string table. */
static long write_frames(struct writer *writer)
{
    g_autoptr(GString) summary = g_string_new(NULL);
    g_autoptr(GString) strings = g_string_new(NULL);
    g_autoptr(GString) threads = g_string_new(NULL);
    put_integer(
        summary, 5,
        put_table(threads, 1, writer->export, "ThreadNames", "2=nameId 3=priority 4=globalTid"));
    put_metric_layouts(summary, strings, put_strings(strings, writer->export), writer->export);
    put_table(strings, 2, writer->export, "ProcessStreams", "1=globalPid 2=filenameId 3=contentId");

    write_session(writer);
    write_plain_frame(writer, summary);
    write_events(writer);
    write_metric_samples(writer);
    if (writer->batch->len)
        write_compressed_frame(writer, writer->batch);
    for (size_t i = 0; writer->options.extra_batch && i <= writer->options.extra_batch_repeats; i++)
        write_compressed_frame(writer,
                               g_string_append_len(writer->batch, writer->options.extra_batch,
                                                   (gssize)writer->options.extra_batch_size));
    long strings_offset = ftell(writer->file);
    write_compressed_frame(writer, strings);
    if (threads->len)
        write_plain_frame(writer, threads);
    write_target(writer);
    return strings_offset;
}

/** Lists what was written since `start` as a section, and returns where the next one starts. */
static long end_section(struct writer *writer, GString *contents, const char *name, long start)
{
    write_string(writer, writer->payload);
    g_string_truncate(writer->payload, 0);
    long end = ftell(writer->file);
    put_bytes(writer->inner, 1, name, strlen(name));
    put_integer(writer->inner, 2, start);
    put_integer(writer->inner, 3, end - start);
    put_child(contents, 1, writer->inner);
    return end;
}

static void write_sections(struct writer *writer)
{
    g_autoptr(GString) contents = g_string_new(NULL);
    fputs("NVIDIA Tegra Profiler Report 1.", writer->file);
    long stream = ftell(writer->file);
    fputs("QDTEXT00", writer->file);
    long strings = write_frames(writer);
    long offset = end_section(writer, contents, "Raw Sampling Data", stream);

    put_bytes(writer->payload, 1, "lz4", 3);
    put_integer(writer->payload, 2, strings - stream - 8);
    offset = end_section(writer, contents, "Sampling Data Offsets", offset);
    put_bytes(writer->payload, 6, writer->options.release, strlen(writer->options.release));
    offset = end_section(writer, contents, "UI Data", offset);

    put_fixed(contents, &(uint64_t){offset});
    write_string(writer, g_string_append(contents, "U3w[END]"));
}

bool report_write(sqlite3 *export, const char *path, struct report_options options)
{
    options.release = options.release ? options.release : "2026.1.1.204";
    options.events_per_frame = options.events_per_frame ? options.events_per_frame : 7000;
    FILE *file = fopen(path, "wb");
    if (!file)
        return false;
    g_autoptr(GString) batch = g_string_new(NULL);
    g_autoptr(GString) event = g_string_new(NULL);
    g_autoptr(GString) payload = g_string_new(NULL);
    g_autoptr(GString) inner = g_string_new(NULL);
    write_sections(&(struct writer){export, options, file, batch, event, payload, inner});
    bool is_written = !ferror(file);
    return fclose(file) == 0 && is_written;
}
