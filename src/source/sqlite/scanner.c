#include "source/sqlite/scanner.h"

#include "base/memory.h"
#include "base/parallel.h"
#include "base/vectors.h"
#include "source/sqlite/sketch.h"

#include <string.h>

/* Small enough that a batch's pages and columns stay in the core's own cache. */
enum { BATCH_BYTES = 128 * 1024 };

enum { LEAF_HEADER_SIZE = 8, ROWS_PER_STEP = 256, FEW_FIELDS = 3 };

struct page_worker {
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
    size_t sketched; /* how many leading values a sketch must cover; 0 if it cannot */
    byte_vector sketched_lanes;
    size_t early_count; /* of the fields that lie in a sketch */
    struct late_fields late;
    int rowid_slot;
    uint64_t absent_slots, real_slots;
    _Atomic uint64_t overflow_bytes;
    struct page_worker workers[MAX_WORKERS];
};

/** Joins a record that continues on overflow pages. `room` is what is left of its leaf page. */
static const uint8_t *read_long_record(struct scanner *scanner, struct page_worker *worker,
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
        atomic_fetch_add(&scanner->overflow_bytes, size) + size > pager->input->size) {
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

/** A leaf's row, as far as the page itself has it. */
struct leaf_row {
    const uint8_t *key, *record;
    uint64_t size;
    ptrdiff_t
        room; /* from the record to the page's end; negative if the cell is outside the page */
};

static inline struct leaf_row find_cell(const uint8_t *page, size_t index, uint32_t content,
                                        uint32_t usable)
{
    uint32_t offset = read_be16(page + LEAF_HEADER_SIZE + 2 * index);
    if (G_UNLIKELY(offset < content || offset >= usable))
        return (struct leaf_row){blank_record, blank_record, 0, -1};
    /* Rows fill a page backwards, which defeats the processor's own prefetching of the next. */
    __builtin_prefetch((const void *)((uintptr_t)page + usable + offset));
    __builtin_prefetch((const void *)((uintptr_t)page + usable + offset + 48));
    struct leaf_row cell = {page + offset};
    cell.size = read_varint(&cell.key);
    cell.record = cell.key;
    skip_varint(&cell.record);
    cell.room = page + usable - cell.record;
    return cell;
}

static inline bool fits_leaf(struct leaf_row cell, uint32_t usable)
{
    return (ptrdiff_t)cell.size <= cell.room && cell.size <= usable - 35;
}

static bool decode_cell(struct scanner *scanner, struct page_worker *worker, uint32_t page,
                        struct leaf_row cell, size_t row, GError **error)
{
    if (cell.size > scanner->pager->usable_size - 35) {
        if (!(cell.record = read_long_record(scanner, worker, page, cell.record, cell.room,
                                             cell.size, error)))
            return false;
    } else if ((ptrdiff_t)cell.size > cell.room) {
        return pager_damaged(page, "a row lies outside the page", error);
    }
    if (!decode_record(scanner->fields, scanner->field_count, cell.record, cell.size,
                       &worker->batch, row))
        return pager_damaged(page, "a row's values do not fit it", error);
    if (scanner->rowid_slot >= 0) {
        worker->batch.columns[scanner->rowid_slot].value[row].integer =
            (int64_t)read_varint(&cell.key);
        worker->batch.columns[scanner->rowid_slot].type[row] = VALUE_INTEGER;
    }
    return true;
}

/**
 * For scans of a few integers, such as the one for a capture's bounds: reads a leaf's leading rows
 * whose values lie where the first row has them, and returns how many those are.
 */
WITH_WIDE_VECTORS static uint32_t read_uniform(const struct scanner *scanner,
                                               const struct batch *batch, const uint8_t *page)
{
    const uint32_t usable = scanner->pager->usable_size, cells = read_be16(page + 3),
                   content = LEAF_HEADER_SIZE + 2 * cells;
    struct sketcher sketcher = {scanner->sketched_lanes, scanner->sketched};
    sketcher_measure(&sketcher,
                     wanted_serials(&sketcher, find_cell(page, 0, content, usable).record));
    union value *out[FEW_FIELDS];
    size_t offset[FEW_FIELDS], shift[FEW_FIELDS];
    for (size_t i = 0; i < FEW_FIELDS; i++) {
        struct field field = scanner->fields[MIN(i, scanner->field_count - 1)];
        uint8_t serial = sketcher.serials[field.position];
        if (serial == 0 || serial >= SERIAL_REAL)
            return 0;
        out[i] = batch->columns[field.slot].value + batch->count;
        offset[i] = field.position ? sketcher.end[field.position - 1] : 0;
        shift[i] = number_form[serial].shift;
    }
    uint32_t row = 0;
    for (; row < cells; row++) {
        struct leaf_row cell = find_cell(page, row, content, usable);
        word_pair change = (word_pair)(wanted_serials(&sketcher, cell.record) ^ sketcher.serials);
        if (change[0] | change[1] || !fits_leaf(cell, usable) ||
            !sketch_fits(&sketcher, cell.record, cell.size))
            break;
        const uint8_t *values = cell.record + cell.record[0];
        for (size_t i = 0; i < FEW_FIELDS; i++)
            out[i][row].integer =
                (int64_t)GUINT64_FROM_BE(load_word(values + offset[i])) >> shift[i];
    }
    for (size_t i = 0; i < scanner->field_count; i++)
        memset(batch->columns[scanner->fields[i].slot].type + batch->count, VALUE_INTEGER, row);
    return row;
}

/** Reads the ordinary rows column by column, and returns how many it lists in `unusual`. */
WITH_WIDE_VECTORS static size_t read_sketched(const struct scanner *scanner,
                                              const struct batch *batch, const uint8_t *page,
                                              uint32_t first, uint32_t count, uint32_t *unusual)
{
    const uint32_t usable = scanner->pager->usable_size,
                   content = LEAF_HEADER_SIZE + 2 * read_be16(page + 3);
    struct sketcher sketcher = {scanner->sketched_lanes, scanner->sketched};
    sketcher_measure(&sketcher,
                     wanted_serials(&sketcher, find_cell(page, first, content, usable).record));
    sketcher.varied = (byte_vector){0};
    struct sketch sketches[ROWS_PER_STEP];
    const struct late_fields late = scanner->late;
    size_t unusual_count = 0;
    for (size_t i = 0; i < count; i++) {
        struct leaf_row cell = find_cell(page, first + i, content, usable);
        if (G_UNLIKELY(!fits_leaf(cell, usable) ||
                       !sketch_record(&sketcher, cell.record, cell.size, &sketches[i]) ||
                       (late.reach && !are_late_fields_null(&late, cell.record)))) {
            sketches[i] = (struct sketch){{0}, blank_record, blank_record};
            unusual[unusual_count++] = i;
        }
    }
    const byte_vector common = sketcher.serials | (sketcher.varied != 0);
    for (size_t i = 0; i < scanner->field_count; i++)
        read_sketched_field(sketches, count, scanner->fields[i],
                            i < scanner->early_count ? common[scanner->fields[i].position] : 0,
                            batch);
    return unusual_count;
}

static bool decode_leaf(struct scanner *scanner, struct page_worker *worker, uint32_t number,
                        const uint8_t *page, GError **error)
{
    uint32_t cells = read_be16(page + 3), unusual[ROWS_PER_STEP], first = 0;
    if (cells && scanner->sketched && !scanner->late.reach && scanner->field_count <= FEW_FIELDS)
        worker->batch.count += first = read_uniform(scanner, &worker->batch, page);
    for (; first < cells; first += ROWS_PER_STEP) {
        uint32_t count = MIN(cells - first, ROWS_PER_STEP);
        size_t left = scanner->sketched
                          ? read_sketched(scanner, &worker->batch, page, first, count, unusual)
                          : count;
        for (size_t i = 0; i < left; i++) {
            /* NOLINTNEXTLINE(clang-analyzer-core.uninitialized.Assign): `left` of them are set */
            uint32_t index = scanner->sketched ? unusual[i] : i;
            struct leaf_row cell = find_cell(page, first + index, LEAF_HEADER_SIZE + 2 * cells,
                                             scanner->pager->usable_size);
            if (!decode_cell(scanner, worker, number, cell, worker->batch.count + index, error))
                return false;
        }
        worker->batch.count += count;
    }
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
    struct page_worker *worker = &scanner->workers[worker_number];
    if (!worker->pages) {
        worker->pages = g_malloc0(BATCH_BYTES + PADDING);
        worker->long_records = g_ptr_array_new_with_free_func(g_free);
    }
    size_t first = sequence * scanner->pages_per_batch, rows;
    size_t count = MIN(scanner->pages_per_batch, scanner->leaves->len - first);
    const uint32_t *numbers = &g_array_index(scanner->leaves, uint32_t, first);
    pager->input->progress->done += count;
    if (!scan_needs_batch(scanner->scan, sequence))
        count = 0;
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

static void plan_sketches(struct scanner *scanner)
{
    uint8_t must_be_0[2 * SKETCH_FIELDS] = {0};
    for (size_t i = 0; i < scanner->field_count; i++) {
        size_t position = scanner->fields[i].position;
        if (scanner->rowid_slot >= 0 || position >= sizeof must_be_0) {
            scanner->sketched = 0;
            return;
        }
        if (position < SKETCH_FIELDS) {
            scanner->sketched = position + 1;
            scanner->early_count++;
            continue;
        }
        /* A serial type of two bytes would move those after it. */
        for (size_t before = 0; before < position; before++)
            must_be_0[before] |= 0x80;
        must_be_0[position] = 0xff;
        scanner->late.reach = position + 1;
    }
    memset(&scanner->sketched_lanes, -1, scanner->sketched);
    memcpy(scanner->late.must_be_0, must_be_0, sizeof must_be_0);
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
    plan_sketches(scanner);
    scan->expected_rows = estimate_rows(pager, leaves);

    size_t batches = (leaves->len + scanner->pages_per_batch - 1) / scanner->pages_per_batch;
    bool ok = parallel_for(batches, scan_batch, scanner, error);
    for (struct page_worker *worker = scanner->workers; worker < scanner->workers + MAX_WORKERS;
         worker++) {
        g_free(worker->pages);
        g_clear_pointer(&worker->long_records, g_ptr_array_unref);
        batch_deinit(&worker->batch);
    }
    return ok;
}
