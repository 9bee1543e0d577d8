#include "import/nsys/record_reader.h"

#include "import/nsys/values.h"

#include <math.h>
#include <string.h>

static void convert_field(const struct importer *importer, enum field_type type,
                          const struct batch_column *column, size_t count, int64_t *out)
{
    if (!column) {
        for (size_t row = 0; row < count; row++)
            out[row] = type == FIELD_STRING ? 0 : NO_VALUE;
    } else if (type == FIELD_STRING) {
        for (size_t row = 0; row < count; row++) {
            uint32_t string = cell_string(importer, column, row, false);
            out[row] = string == NO_STRING ? 0 : string;
        }
    } else if (type == FIELD_REAL) {
        for (size_t row = 0; row < count; row++) {
            double real = cell_real(column, row) + 0.0; /* the bits of -0.0 are NO_VALUE */
            memcpy(&out[row], &real, sizeof real);
            out[row] = isnan(real) ? NO_VALUE : out[row];
        }
    } else {
        const int64_t *in = column_integers(column, count);
        for (size_t row = 0; row < count; row++)
            out[row] = type == FIELD_PID   ? model_pid(importer, in[row])
                       : type == FIELD_TID ? tid_of(in[row])
                                           : in[row];
    }
}

static void add_machines(const struct record_reader *reader, const struct batch *batch,
                         int64_t *pids)
{
    for (size_t row = 0; reader->hardware_slot >= 0 && reader->vm_slot >= 0 && row < batch->count;
         row++) {
        uint64_t hardware = cell_integer(&batch->columns[reader->hardware_slot], row),
                 vm = cell_integer(&batch->columns[reader->vm_slot], row);
        if (hardware <= INT8_MAX && vm <= UINT8_MAX && pids[row] <= INT32_MAX)
            pids[row] = pid_on_machine(reader->importer->home_machine,
                                       (int64_t)(hardware << 8 | vm), pids[row]);
    }
}

/** Shifts a field of times, and drops the rows that have none. */
static bool settle_times(const struct record_reader *reader, struct chunk *chunk, size_t field,
                         GError **error)
{
    int64_t *time = chunk->column[field];
    size_t kept = 0;
    for (size_t row = 0; row < chunk->count; row++) {
        if (time[row] == NO_VALUE)
            continue;
        if (time[row] < -MAX_TIME || time[row] > MAX_TIME)
            return refuse_time(reader->scan.table, time[row], error);
        time[row] += reader->importer->trace->shift_ns;
        for (size_t i = 0; kept != row && i < reader->gather.column_count; i++)
            ((int64_t *)chunk->column[i])[kept] = ((int64_t *)chunk->column[i])[row];
        kept++;
    }
    chunk->count = kept;
    return true;
}

static bool consume(void *context, unsigned worker G_GNUC_UNUSED, struct batch *batch,
                    GError **error)
{
    struct record_reader *reader = context;
    size_t fields = reader->gather.column_count;
    g_autofree int64_t *values = g_new(int64_t, fields * batch->count + 1);
    struct chunk chunk = {batch->sequence, batch->count, batch->count, reader->scan.expected_rows};
    for (size_t i = 0; i < fields; i++) {
        chunk.column[i] = values + i * batch->count;
        convert_field(reader->importer, reader->description->fields[i].type,
                      reader->slots[i] < 0 ? NULL : &batch->columns[reader->slots[i]], batch->count,
                      chunk.column[i]);
        if (reader->description->fields[i].type == FIELD_LOCAL_PID)
            add_machines(reader, batch, chunk.column[i]);
    }
    for (size_t i = 0; i < fields; i++)
        if (reader->description->fields[i].type == FIELD_TIME &&
            !settle_times(reader, &chunk, i, error))
            return false;
    return gather_chunk(&reader->gather, &chunk, error);
}

static const struct source_table *find_table(const struct source *source, const char *names)
{
    g_auto(GStrv) choices = g_strsplit(names, "|", -1);
    const struct source_table *table = NULL;
    for (char **name = choices; *name && !table; name++)
        table = source_find_table(source, *name);
    return table;
}

struct record_reader *record_reader_create(struct importer *importer,
                                           const struct record_table *description)
{
    struct record_reader *reader = g_new0(struct record_reader, 1);
    reader->importer = importer;
    reader->description = description;
    reader->scan = (struct scan){.table = find_table(importer->source, description->table),
                                 .consume = consume,
                                 .context = reader};
    gather_init(&reader->gather);
    for (size_t i = 0; reader->scan.table && i < MAX_RECORD_FIELDS && description->fields[i].column;
         i++) {
        reader->slots[i] = scan_add_column(&reader->scan, description->fields[i].column);
        gather_add_column(&reader->gather, sizeof(int64_t));
        if (description->fields[i].type == FIELD_LOCAL_PID) {
            reader->hardware_slot = scan_add_column(&reader->scan, "hwId");
            reader->vm_slot = scan_add_column(&reader->scan, "vmId");
        }
    }
    return reader;
}

void record_reader_destroy(struct record_reader *reader)
{
    if (!reader)
        return;
    gather_deinit(&reader->gather);
    g_free(reader);
}

static void finish(struct record_reader *reader, struct records *records)
{
    struct gather *gather = &reader->gather;
    records->count = gather->count;
    for (size_t i = 0; i < gather->column_count; i++)
        records->field[i] = g_steal_pointer(&gather->column[i]);
    if (gather->source_rows > gather->count) {
        g_autofree char *text =
            g_strdup_printf("%s: skipped %zu row(s) without a time", reader->scan.table->name,
                            gather->source_rows - gather->count);
        struct strings *pool = reader->importer->trace->strings;
        records->warning = strings_get(pool, strings_add(pool, text));
    }
}

void record_reader_keep(struct record_reader *reader)
{
    struct records *records = g_new0(struct records, 1);
    finish(reader, records);
    g_hash_table_insert(reader->importer->fetched, (void *)reader->description, records);
}

bool read_records(struct importer *importer, const struct record_table *description,
                  struct records *records, GError **error)
{
    struct records *fetched = g_hash_table_lookup(importer->fetched, description);
    if (fetched) {
        *records = *fetched;
        *fetched = (struct records){0};
        return g_hash_table_remove(importer->fetched, description);
    }
    owned(record_reader) reader = record_reader_create(importer, description);
    if (reader->scan.table &&
        !source_scan(importer->source, (struct scan *[]){&reader->scan}, 1, error))
        return false;
    finish(reader, records);
    return true;
}
