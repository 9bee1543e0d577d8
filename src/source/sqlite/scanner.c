#include "source/sqlite/scanner.h"

#include "base/memory.h"
#include "base/parallel.h"

#include <math.h>
#include <string.h>

/* Small enough that a batch's pages and columns stay in the core's own cache. */
enum { BATCH_BYTES = 128 * 1024 };

/* Lets the decoder load whole words first and check bounds once per row. */
enum { PADDING = 64 };

enum { LEAF_HEADER_SIZE = 8, SERIAL_REAL = 7, SERIAL_FIRST_BLOB = 12 };

struct field {
    uint32_t position; /* in the record */
    uint32_t slot;     /* in the batch */
};

struct worker {
    uint8_t *pages;
    struct batch batch;
    GPtrArray *long_records; /* the records of this batch that continue on overflow pages */
};

struct scanner {
    const struct pager *pager;
    const GArray *leaves;
    struct scan *scan;
    size_t pages_per_batch;
    struct field fields[MAX_SCAN_COLUMNS]; /* by position */
    size_t field_count;
    int rowid_slot;
    uint64_t absent_slots, real_slots;
    _Atomic uint64_t overflow_bytes;
    struct worker workers[MAX_WORKERS];
};

/* By serial type: the bytes that a number takes, and how to get it from a big-endian word. */
static const uint8_t number_size[SERIAL_FIRST_BLOB] = {0, 1, 2, 3, 4, 6, 8, 8};
static const struct {
    uint8_t shift, type;
    int8_t mask, constant;
} number_form[SERIAL_FIRST_BLOB] = {
    {0, VALUE_NULL, 0, 0},      {56, VALUE_INTEGER, -1, 0}, {48, VALUE_INTEGER, -1, 0},
    {40, VALUE_INTEGER, -1, 0}, {32, VALUE_INTEGER, -1, 0}, {16, VALUE_INTEGER, -1, 0},
    {0, VALUE_INTEGER, -1, 0},  {0, VALUE_REAL, -1, 0},     {0, VALUE_INTEGER, 0, 0},
    {0, VALUE_INTEGER, 0, 1},   {0, VALUE_NULL, 0, 0},      {0, VALUE_NULL, 0, 0},
};

static inline uint64_t read_varint(const uint8_t **cursor)
{
    const uint8_t *bytes = *cursor;
    uint64_t value = *bytes++;
    if (G_UNLIKELY(value & 0x80)) {
        value &= 0x7f;
        int length = 1;
        for (bool more = true; more && length < 8; length++) {
            more = *bytes & 0x80;
            value = value << 7 | (*bytes++ & 0x7f);
        }
        if (length == 8 && bytes[-1] & 0x80)
            value = value << 8 | *bytes++;
    }
    *cursor = bytes;
    return value;
}

static inline uint64_t load_word(const uint8_t *bytes)
{
    uint64_t word;
    memcpy(&word, bytes, sizeof word);
    return word;
}

static inline void skip_varint(const uint8_t **cursor)
{
    uint64_t last_bytes = ~GUINT64_FROM_LE(load_word(*cursor)) & 0x8080808080808080;
    *cursor += last_bytes ? __builtin_ctzll(last_bytes) / 8 + 1 : 9;
}

static inline uint64_t serial_size(uint64_t serial)
{
    return serial < SERIAL_FIRST_BLOB ? number_size[serial] : (serial - SERIAL_FIRST_BLOB) / 2;
}

static inline void store(const struct batch_column *column, size_t row, uint64_t serial,
                         const uint8_t *bytes)
{
    if (G_LIKELY(serial < SERIAL_FIRST_BLOB)) {
        int64_t word = (int64_t)GUINT64_FROM_BE(load_word(bytes));
        column->value[row].integer =
            (word >> number_form[serial].shift & number_form[serial].mask) |
            number_form[serial].constant;
        column->type[row] = number_form[serial].type;
        if (G_UNLIKELY(serial == SERIAL_REAL) && isnan(column->value[row].real)) {
            column->value[row].integer = 0;
            column->type[row] = VALUE_NULL;
        }
    } else {
        column->value[row].bytes = (const char *)bytes;
        column->size[row] = serial_size(serial);
        column->type[row] = serial % 2 ? VALUE_TEXT : VALUE_BLOB;
    }
}

/** False if the record contradicts its size, which is below 2 GiB. */
static inline bool decode_record(const struct scanner *scanner, const uint8_t *record,
                                 uint64_t size, const struct batch *batch, size_t row)
{
    const uint8_t *header = record;
    uint64_t offset = read_varint(&header);
    if (offset > size)
        return false;
    const uint8_t *header_end = record + offset;
    uint32_t position = 0;
    for (size_t i = 0; i < scanner->field_count; i++) {
        struct field field = scanner->fields[i];
        for (; position < field.position && header < header_end; position++) {
            uint64_t serial = read_varint(&header);
            offset += MIN(serial_size(serial), UINT32_MAX);
        }
        /* A row that is older than a column ends before it. */
        uint64_t serial = header < header_end ? read_varint(&header) : 0;
        uint64_t next = offset + serial_size(serial);
        if (G_UNLIKELY(next > size))
            return false;
        store(&batch->columns[field.slot], row, serial, record + offset);
        offset = next;
        position++;
    }
    return header <= header_end;
}

/** Joins a record that continues on overflow pages. `room` is what is left of its leaf page. */
static const uint8_t *read_long_record(struct scanner *scanner, struct worker *worker,
                                       uint32_t leaf, const uint8_t *start, ptrdiff_t room,
                                       uint64_t size, GError **error)
{
    const struct pager *pager = scanner->pager;
    uint32_t per_page = pager->usable_size - 4, least = (pager->usable_size - 12) * 32 / 255 - 23;
    size_t done = least + (size - least) % per_page;
    if (done > pager->usable_size - 35)
        done = least;
    /* Counting the bytes also stops chains that loop or are shared between rows. */
    if ((ptrdiff_t)done + 4 > room || size > INT32_MAX ||
        (scanner->overflow_bytes += size) > pager->input->size) {
        pager_damaged(leaf, "a row is longer than the file allows", error);
        return NULL;
    }
    uint8_t *record = NULL;
    if (!array_try_resize(&record, size + pager->page_size + PADDING, 1, error))
        return NULL;
    g_ptr_array_add(worker->long_records, record);
    memcpy(record, start, done);
    for (uint32_t next = read_be32(start + done); done < size; done += per_page) {
        if (!pager_read(pager, next, 1, record + done, error))
            return NULL;
        next = read_be32(record + done);
        memmove(record + done, record + done + 4, per_page);
    }
    return record;
}

static bool decode_leaf(struct scanner *scanner, struct worker *worker, uint32_t number,
                        const uint8_t *page, GError **error)
{
    struct batch *batch = &worker->batch;
    uint32_t usable = scanner->pager->usable_size, cells = read_be16(page + 3);
    uint32_t content = LEAF_HEADER_SIZE + 2 * cells;
    size_t row = batch->count;
    for (uint32_t i = 0; i < cells; i++, row++) {
        uint32_t offset = read_be16(page + LEAF_HEADER_SIZE + 2 * i);
        if (G_UNLIKELY(offset < content || offset >= usable))
            return pager_damaged(number, "a row lies outside the page", error);
        const uint8_t *record = page + offset, *key;
        uint64_t size = read_varint(&record);
        key = record;
        skip_varint(&record);
        ptrdiff_t room = page + usable - record;
        if (G_UNLIKELY(size > usable - 35)) {
            if (!(record = read_long_record(scanner, worker, number, record, room, size, error)))
                return false;
        } else if (G_UNLIKELY((ptrdiff_t)size > room)) {
            return pager_damaged(number, "a row runs past the end of the page", error);
        }
        if (G_UNLIKELY(!decode_record(scanner, record, size, batch, row)))
            return pager_damaged(number, "a row's values do not fit it", error);
        if (scanner->rowid_slot >= 0) {
            batch->columns[scanner->rowid_slot].value[row].integer = (int64_t)read_varint(&key);
            batch->columns[scanner->rowid_slot].type[row] = VALUE_INTEGER;
        }
    }
    batch->count = row;
    return true;
}

static bool read_leaves(const struct pager *pager, const uint32_t *numbers, size_t count,
                        uint8_t *pages, size_t *rows, GError **error)
{
    for (size_t first = 0, last = 0; first < count; first = ++last) {
        while (last + 1 < count && numbers[last + 1] == numbers[last] + 1)
            last++;
        if (!pager_read(pager, numbers[first], last - first + 1, pages + first * pager->page_size,
                        error))
            return false;
    }
    *rows = 0;
    for (size_t i = 0; i < count; i++) {
        const uint8_t *page = pages + i * pager->page_size;
        uint32_t cells = read_be16(page + 3);
        if (page[0] != PAGE_LEAF || LEAF_HEADER_SIZE + 2 * cells > pager->usable_size)
            return pager_damaged(numbers[i], "not a table's leaf page", error);
        *rows += cells;
    }
    return true;
}

/* SQLite stores a whole number in a REAL column as an integer, to save space. */
static void restore_reals(const struct batch_column *column, size_t count)
{
    for (size_t row = 0; row < count; row++) {
        if (column->type[row] == VALUE_INTEGER) {
            column->value[row].real = (double)column->value[row].integer;
            column->type[row] = VALUE_REAL;
        }
    }
}

static bool scan_batch(void *context, unsigned worker_number, size_t sequence, GError **error)
{
    struct scanner *scanner = context;
    const struct pager *pager = scanner->pager;
    struct worker *worker = &scanner->workers[worker_number];
    if (!worker->pages) {
        worker->pages = g_malloc0(BATCH_BYTES + PADDING);
        worker->long_records = g_ptr_array_new_with_free_func(g_free);
    }
    size_t first = sequence * scanner->pages_per_batch, rows;
    size_t count = MIN(scanner->pages_per_batch, scanner->leaves->len - first);
    const uint32_t *numbers = &g_array_index(scanner->leaves, uint32_t, first);
    if (!read_leaves(pager, numbers, count, worker->pages, &rows, error))
        return false;

    struct batch *batch = &worker->batch;
    batch_reserve(batch, scanner->scan->column_count, rows);
    batch->sequence = sequence;
    batch->count = 0;
    g_ptr_array_set_size(worker->long_records, 0);
    for (size_t i = 0; i < count; i++)
        if (!decode_leaf(scanner, worker, numbers[i], worker->pages + i * pager->page_size, error))
            return false;
    for (size_t slot = 0; slot < scanner->scan->column_count; slot++) {
        if (scanner->absent_slots >> slot & 1)
            batch_set_null(batch, slot);
        if (scanner->real_slots >> slot & 1)
            restore_reals(&batch->columns[slot], batch->count);
    }
    pager->input->progress->done += count;
    return scanner->scan->consume(scanner->scan->context, worker_number, batch, error);
}

/* The rules of "Datatypes In SQLite", section 3.1, in their order. */
static bool has_real_affinity(const char *declared)
{
    g_autofree char *type = g_ascii_strup(declared, -1);
    static const char *const earlier[] = {"INT", "CHAR", "CLOB", "TEXT", "BLOB"};
    for (size_t i = 0; i < G_N_ELEMENTS(earlier); i++)
        if (strstr(type, earlier[i]))
            return false;
    return strstr(type, "REAL") || strstr(type, "FLOA") || strstr(type, "DOUB");
}

static void plan_fields(struct scanner *scanner, const struct table_layout *layout)
{
    const struct scan *scan = scanner->scan;
    scanner->rowid_slot = -1;
    for (size_t slot = 0; slot < scan->column_count; slot++) {
        int position = source_table_column(scan->table, scan->columns[slot]);
        if (position < 0) {
            scanner->absent_slots |= UINT64_C(1) << slot;
        } else if (position == layout->rowid_column) {
            scanner->rowid_slot = (int)slot;
        } else {
            size_t i = scanner->field_count++;
            for (; i > 0 && scanner->fields[i - 1].position > (uint32_t)position; i--)
                scanner->fields[i] = scanner->fields[i - 1];
            scanner->fields[i] = (struct field){position, slot};
            if (has_real_affinity(scan->table->types[position]))
                scanner->real_slots |= UINT64_C(1) << slot;
        }
    }
}

/** From a sample of the leaves, and slightly high, so that columns rarely have to grow. */
static size_t estimate_rows(const struct pager *pager, const GArray *leaves)
{
    size_t samples = MIN(leaves->len, 64), cells = 0;
    for (size_t i = 0; i < samples; i++) {
        uint64_t page = g_array_index(leaves, uint32_t, i * leaves->len / samples);
        uint8_t header[LEAF_HEADER_SIZE];
        if (input_read(pager->input, (page - 1) * pager->page_size, header, sizeof header, NULL))
            cells += MIN(read_be16(header + 3), pager->usable_size / 6);
    }
    return samples ? (cells + cells / 16) * leaves->len / samples : 0;
}

bool scanner_scan(const struct pager *pager, const struct table_layout *layout,
                  const GArray *leaves, struct scan *scan, GError **error)
{
    g_autofree struct scanner *scanner = g_new0(struct scanner, 1);
    scanner->pager = pager;
    scanner->leaves = leaves;
    scanner->scan = scan;
    scanner->pages_per_batch = BATCH_BYTES / pager->page_size;
    plan_fields(scanner, layout);
    scan->expected_rows = estimate_rows(pager, leaves);

    size_t batches = (leaves->len + scanner->pages_per_batch - 1) / scanner->pages_per_batch;
    bool ok = parallel_for(batches, scan_batch, scanner, error);
    for (struct worker *worker = scanner->workers; worker < scanner->workers + MAX_WORKERS;
         worker++) {
        g_free(worker->pages);
        g_clear_pointer(&worker->long_records, g_ptr_array_unref);
        batch_deinit(&worker->batch);
    }
    return ok;
}
