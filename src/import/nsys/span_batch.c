#include "import/nsys/span_batch.h"

#include "base/vectors.h"
#include "import/nsys/timeless.h"
#include "import/nsys/values.h"

#include <stdlib.h>
#include <string.h>

/** One batch on its way to a chunk. `worker->rows` lists the rows that are still in. */
struct sieve {
    struct span_reader *reader;
    struct span_worker *worker;
    struct batch *batch;
    unsigned worker_number;
    int64_t *start, *end;
    size_t count;
    struct census census; /* of this batch */
};

static inline const struct batch_column *column_in(const struct sieve *sieve, int slot)
{
    return &sieve->batch->columns[slot];
}

static int64_t integer_in(const struct sieve *sieve, int slot, size_t row)
{
    return slot < 0 ? NO_VALUE : cell_integer(column_in(sieve, slot), row);
}

static inline uint32_t name_at(const struct sieve *sieve, size_t row)
{
    const struct span_reader *reader = sieve->reader;
    uint32_t name = NO_STRING;
    for (int i = 0; i < NAME_COLUMNS && (name == NO_STRING || name == 0); i++)
        if (reader->name[i] >= 0)
            name = cell_string(reader->importer, column_in(sieve, reader->name[i]), row,
                               reader->source.kind == KIND_API);
    return name;
}

static void note_domain(const struct sieve *sieve, size_t row)
{
    struct span_reader *reader = sieve->reader;
    uint32_t name = name_at(sieve, row);
    int64_t pid = model_pid(reader->importer, integer_in(sieve, reader->place[PLACE_OWNER], row));
    int64_t domain = integer_in(sieve, reader->place[PLACE_DOMAIN], row);
    pthread_mutex_lock(&reader->lock);
    *(uint32_t *)keys_at(&reader->importer->domains, KEY(pid, domain)) =
        name == NO_STRING ? 0 : name;
    pthread_mutex_unlock(&reader->lock);
}

WITH_WIDE_VECTORS static bool are_all_equal(const int64_t *values, size_t count)
{
    int64_t difference = 0;
    for (size_t i = 0; i < count; i++)
        difference |= values[i] ^ values[0];
    return !difference;
}

static bool is_constant(const struct sieve *sieve, int slot)
{
    return slot < 0 || are_all_equal(slot_integers(sieve->batch, slot), sieve->batch->count);
}

WITH_WIDE_VECTORS static void list_all(uint32_t *rows, uint32_t count)
{
    for (uint32_t row = 0; row < count; row++)
        rows[row] = row;
}

/** Whether a row of that class is an event of the reader's kind, and in which style. */
static inline bool is_event(const struct span_reader *reader, int64_t class, uint8_t *style)
{
    const struct span_table *table = reader->source.description;
    if (reader->source.kind == KIND_NVTX) {
        *style = reader->class < 0 ? STYLE_PUSH_POP : nvtx_style(class);
        return *style != STYLE_NONE;
    }
    *style = STYLE_NONE;
    return table->only_class ? class == table->only_class
                             : !table->except_class || class != table->except_class;
}

/** Keeps the rows that are events of this kind. */
static void choose_events(struct sieve *sieve)
{
    const struct span_reader *reader = sieve->reader;
    uint32_t *rows = sieve->worker->rows;
    uint8_t *styles = sieve->worker->styles;
    size_t count = 0, all = sieve->batch->count;
    if (all && is_constant(sieve, reader->class) &&
        is_event(reader, integer_in(sieve, reader->class, 0), styles)) {
        memset(styles, styles[0], all);
        list_all(rows, sieve->count = all);
        return;
    }
    const int64_t *class = slot_integers(sieve->batch, reader->class);
    bool names_domains = reader->source.kind == KIND_NVTX && reader->finds_tracks;
    for (size_t row = 0; row < all; row++) {
        rows[count] = row;
        count += is_event(reader, value_at(class, row), &styles[row]);
        if (names_domains && value_at(class, row) == NVTX_DOMAIN_CREATED)
            note_domain(sieve, row);
    }
    sieve->count = count;
}

/** The rare rows. Returns FLAWS to keep the row as it now stands. */
static enum flaw repair_times(const struct sieve *sieve, size_t row)
{
    enum range_style style = sieve->worker->styles[row];
    if (sieve->start[row] == NO_VALUE ||
        lacks_time(&sieve->reader->importer->zero_starts, sieve->reader->source.kind,
                   sieve->start[row], sieve->end[row]))
        return FLAW_NO_TIME;
    if (sieve->end[row] != NO_VALUE)
        return sieve->end[row] < sieve->start[row] ? FLAW_REVERSED : FLAWS;
    if (style == STYLE_NONE)
        return FLAW_NO_TIME;
    sieve->end[row] = sieve->start[row];
    return style == STYLE_MARK ? FLAWS : FLAW_UNCLOSED;
}

/** False if any row needs a closer look. */
WITH_WIDE_VECTORS static bool find_bounds(const int64_t *start, const int64_t *end, size_t count,
                                          struct interval *bounds)
{
    int64_t first = INT64_MAX, last = INT64_MIN, reversed = 0;
    for (size_t row = 0; row < count; row++) {
        first = MIN(first, start[row]);
        last = MAX(last, end[row]);
        reversed |= -(int64_t)(end[row] < start[row]) | -(int64_t)!start[row];
    }
    *bounds = (struct interval){first, last};
    return !reversed && first >= -MAX_TIME && last <= MAX_TIME;
}

/** Keeps the rows with usable times, shifts those, and takes the census. */
static bool check_times(struct sieve *sieve, GError **error)
{
    struct census census = {sieve->count};
    if (sieve->count == sieve->batch->count && !sieve->reader->importer->trace->shift_ns &&
        find_bounds(sieve->start, sieve->end, sieve->count, &census.bounds)) {
        sieve->census = census;
        return true;
    }
    int64_t first = INT64_MAX, last = INT64_MIN, *start = sieve->start, *end = sieve->end;
    uint64_t shift = sieve->reader->importer->trace->shift_ns;
    uint32_t *rows = sieve->worker->rows;
    size_t count = 0;
    for (size_t i = 0; i < sieve->count; i++) {
        uint32_t row = rows[i];
        enum flaw flaw = FLAWS;
        if (G_UNLIKELY(end[row] < start[row] || start[row] == NO_VALUE || !start[row]) &&
            (flaw = repair_times(sieve, row)) != FLAWS) {
            census.flaws[flaw]++;
            if (flaw != FLAW_UNCLOSED)
                continue;
        }
        first = MIN(first, start[row]);
        last = MAX(last, end[row]);
        start[row] = (int64_t)(start[row] + shift);
        end[row] = flaw == FLAW_UNCLOSED ? OPEN_END : (int64_t)(end[row] + shift);
        rows[count++] = row;
    }
    sieve->count = census.count = count;
    if (count && (first < -MAX_TIME || last > MAX_TIME))
        return refuse_time(sieve->reader->scan.table, last > MAX_TIME ? last : first, error);
    census.bounds = (struct interval){(int64_t)(first + shift), (int64_t)(last + shift)};
    if (count && (census.bounds.start < -MAX_TIME || census.bounds.end > MAX_TIME))
        return refuse_time(sieve->reader->scan.table, census.bounds.end, error);
    sieve->census = census;
    return true;
}

static void mark_crossing_ranges(const struct sieve *sieve)
{
    const int64_t *owner = slot_integers(sieve->batch, sieve->reader->place[PLACE_OWNER]),
                  *ender = slot_integers(sieve->batch, sieve->reader->end_owner);
    uint8_t *styles = sieve->worker->styles;
    for (size_t row = 0; ender && row < sieve->batch->count; row++)
        if (styles[row] == STYLE_START_END && ender[row] != NO_VALUE &&
            ender[row] != value_at(owner, row))
            styles[row] = STYLE_ACROSS_THREADS;
}

/** Also for rows that a partial load leaves out, so that an idle GPU is still known. */
static void find_places(const struct sieve *sieve)
{
    enum { RECENT_BITS = 8 };
    const uint8_t *styles = sieve->worker->styles;
    const uint32_t *rows = sieve->worker->rows;
    uint32_t *places = sieve->worker->row_places;
    if (memchr(styles, STYLE_START_END, sieve->batch->count))
        mark_crossing_ranges(sieve);
    const int *slots = sieve->reader->place;
    const int64_t *varying[PLACE_STYLE];
    size_t varying_count = 0, count = sieve->count;
    for (int i = 0; i < PLACE_STYLE; i++)
        if (!is_constant(sieve, slots[i]))
            varying[varying_count++] = slot_integers(sieve->batch, slots[i]);

    /* Threads take turns at random, so each row is compared with the last one that hashed alike. */
    uint32_t recent[1 << RECENT_BITS];
    memset(recent, 0xff, sizeof recent);
    for (size_t i = 0; i < count; i++) {
        uint32_t row = rows[i];
        uint64_t hash = styles[row];
        for (size_t c = 0; c < varying_count; c++)
            hash = (hash ^ varying[c][row]) * 0x9e3779b97f4a7c15;
        uint32_t *twin = &recent[hash >> (64 - RECENT_BITS)], other = *twin == NO_ROW ? row : *twin;
        uint64_t difference = (*twin == NO_ROW) | (styles[row] ^ styles[other]);
        for (size_t c = 0; c < varying_count; c++)
            difference |= varying[c][row] ^ varying[c][other];
        if (G_UNLIKELY(difference)) {
            int64_t key[PLACE_WIDTH] = {[PLACE_STYLE] = styles[row]};
            for (int c = 0; c < PLACE_STYLE; c++)
                key[c] = integer_in(sieve, slots[c], row);
            places[ *twin = other = row] = keys_add_shared(
                &sieve->reader->places, &sieve->reader->lock, &sieve->worker->places, key);
        }
        places[row] = places[other];
    }
}

static struct interval id_bounds(const struct sieve *sieve)
{
    if (!sieve->reader->asked->follows_ids)
        return ALL_TIME;
    const int64_t *ids = slot_integers(sieve->batch, sieve->reader->correlation);
    struct interval bounds = {INT64_MAX, INT64_MIN};
    for (size_t row = 0; ids && row < sieve->batch->count; row++) {
        bounds.start = MIN(bounds.start, ids[row] > 0 ? ids[row] : INT64_MAX);
        bounds.end = MAX(bounds.end, ids[row]);
    }
    return bounds;
}

static void note_bounds(const struct sieve *sieve)
{
    struct span_reader *reader = sieve->reader;
    struct batch_bounds bounds = {sieve->batch->count,
                                  sieve->count ? sieve->census.bounds
                                               : (struct interval){INT64_MAX, INT64_MIN},
                                  id_bounds(sieve)};
    if (sieve->census.flaws[FLAW_UNCLOSED])
        bounds.time.end = OPEN_END;
    pthread_mutex_lock(&reader->lock);
    GArray *batches = reader->source.batches;
    if (batches->len <= sieve->batch->sequence)
        g_array_set_size(batches, sieve->batch->sequence + 1);
    g_array_index(batches, struct batch_bounds, sieve->batch->sequence) = bounds;
    pthread_mutex_unlock(&reader->lock);
}

/** The first name column in which the row has a name, found without interning it; or NULL. */
static inline const struct batch_column *naming_column(const struct sieve *sieve, size_t row)
{
    const struct span_reader *reader = sieve->reader;
    for (int i = 0; i < NAME_COLUMNS; i++) {
        if (reader->name[i] < 0)
            continue;
        const struct batch_column *column = column_in(sieve, reader->name[i]);
        uint32_t string = column->type[row] >= VALUE_TEXT
                              ? NO_STRING
                              : cell_string(reader->importer, column, row, false);
        if (column->type[row] >= VALUE_TEXT ? column->size[row] > 0
                                            : string != NO_STRING && string != 0)
            return column;
    }
    return NULL;
}

static bool needs_names(const struct span_reader *reader)
{
    return reader->source.kind < BUILTIN_KINDS && !reader->source.description->default_name;
}

/** For a pass that will not look at every name again. */
static void count_unnamed(const struct sieve *sieve)
{
    size_t unnamed = 0;
    for (size_t i = 0; i < sieve->count; i++)
        unnamed += !naming_column(sieve, sieve->worker->rows[i]);
    sieve->worker->census.flaws[FLAW_UNNAMED] += unnamed;
}

static bool name_may_match(const struct sieve *sieve, size_t row)
{
    const struct span_reader *reader = sieve->reader;
    const struct batch_column *column = naming_column(sieve, row);
    if (column && column->type[row] >= VALUE_TEXT)
        return span_reader_may_match(reader, column->value[row].bytes, column->size[row]);
    return reader->may_match[column ? cell_string(reader->importer, column, row, false)
                                    : reader->default_name];
}

static void keep_asked_rows(struct sieve *sieve)
{
    const struct span_reader *reader = sieve->reader;
    const int64_t *owner = slot_integers(sieve->batch, reader->place[PLACE_OWNER]);
    const int64_t *correlation = slot_integers(sieve->batch, reader->correlation);
    size_t count = 0;
    for (size_t i = 0; i < sieve->count; i++) {
        uint32_t row = sieve->worker->rows[count] = sieve->worker->rows[i];
        count += load_keeps(reader->load, reader->source.kind,
                            (struct interval){sieve->start[row], sieve->end[row]},
                            model_pid(reader->importer, value_at(owner, row)),
                            value_at(correlation, row)) &&
                 (!reader->may_match || name_may_match(sieve, row));
    }
    sieve->count = count;
}

WITH_WIDE_VECTORS static bool has_long_text(const uint8_t *type, const uint32_t *size, size_t count)
{
    unsigned found = 0;
    for (size_t row = 0; row < count; row++)
        found |= (type[row] >= VALUE_TEXT) & (size[row] > MAX_NAME_BYTES);
    return found;
}

static bool check_name_sizes(const struct sieve *sieve, GError **error)
{
    for (int i = 0; i < NAME_COLUMNS; i++) {
        int slot = sieve->reader->name[i];
        if (slot >= 0 && has_long_text(sieve->batch->columns[slot].type,
                                       sieve->batch->columns[slot].size, sieve->batch->count))
            return fail(error, ERROR_INPUT, "table %s has a name longer than the limit of 1 MiB",
                        sieve->reader->scan.table->name);
    }
    return true;
}

/** Tight loops for a batch whose first name column is all ids or all text. Otherwise NO_STRING. */
static void fill_usual_names(const struct sieve *sieve, uint32_t *names)
{
    const struct importer *importer = sieve->reader->importer;
    const uint32_t *rows = sieve->worker->rows;
    const struct batch_column *column =
        sieve->reader->name[0] < 0 ? NULL : column_in(sieve, sieve->reader->name[0]);
    size_t count = sieve->count;
    bool is_call = sieve->reader->source.kind == KIND_API;
    if (column && column_has_only(column, sieve->batch->count, VALUE_INTEGER)) {
        for (size_t i = 0; i < count; i++)
            names[i] = file_string(importer, column->value[rows[i]].integer, is_call);
    } else if (column && count == sieve->batch->count &&
               column_has_only(column, count, VALUE_TEXT)) {
        for (size_t i = 0; i < count; i += INTERNED_AT_ONCE)
            strings_intern_many(importer->trace->strings, &column->value[i].bytes, column->size + i,
                                MIN(INTERNED_AT_ONCE, count - i), names + i);
    } else {
        memset(names, 0xff, count * sizeof *names);
    }
}

static void fill_names(const struct sieve *sieve, uint32_t *names)
{
    const struct span_reader *reader = sieve->reader;
    const uint32_t *rows = sieve->worker->rows;
    if (reader->labels) {
        const int64_t *codes = slot_integers(sieve->batch, reader->name[0]);
        for (size_t i = 0; i < sieve->count; i++) {
            uint64_t code = value_at(codes, rows[i]);
            names[i] = code < reader->labels->len ? g_array_index(reader->labels, uint32_t, code)
                                                  : reader->default_name;
        }
        return;
    }
    bool counts_unnamed = needs_names(reader) && !reader->notes_bounds;
    size_t count = sieve->count;
    fill_usual_names(sieve, names);
    for (size_t i = 0; i < count; i++) {
        if (G_LIKELY(names[i] != NO_STRING && names[i] != 0))
            continue;
        names[i] = name_at(sieve, rows[i]);
        if (names[i] == NO_STRING || names[i] == 0) {
            sieve->worker->census.flaws[FLAW_UNNAMED] += counts_unnamed;
            names[i] = reader->default_name;
        }
    }
}

/** The kept rows of a column: the column itself if that is all of them. */
static void *kept_values(const struct sieve *sieve, const void *column, size_t size, void *out)
{
    if (sieve->count == sieve->batch->count)
        return (void *)column;
    for (size_t i = 0; i < sieve->count; i++)
        memcpy((char *)out + i * size, (const char *)column + sieve->worker->rows[i] * size, size);
    return out;
}

static void *attribute_values(const struct sieve *sieve, enum attribute attribute, int64_t *out)
{
    const struct importer *importer = sieve->reader->importer;
    int slot = sieve->reader->attribute[attribute];
    if (slot >= 0 && !attribute_columns[attribute].is_string)
        return kept_values(sieve, slot_integers(sieve->batch, slot), sizeof *out, out);
    for (size_t i = 0; i < sieve->count; i++) {
        uint32_t row = sieve->worker->rows[i];
        uint32_t string =
            slot < 0 ? NO_STRING : cell_string(importer, column_in(sieve, slot), row, false);
        out[i] = attribute == ATTR_ROW ? (int64_t)row
                 : string == NO_STRING ? NO_VALUE
                                       : (int64_t)string;
    }
    return out;
}

/** A batch that the source left unread still moves the positions of the rows after it. */
static size_t rows_in_file(const struct sieve *sieve)
{
    const GArray *batches = sieve->reader->source.batches;
    size_t sequence = sieve->batch->sequence;
    return sieve->reader->scan.needs_batch && !sieve->batch->count && sequence < batches->len
               ? g_array_index(batches, struct batch_bounds, sequence).rows
               : sieve->batch->count;
}

static bool gather_rows(struct sieve *sieve, GError **error)
{
    struct span_reader *reader = sieve->reader;
    bool is_partial = reader->asked->is_partial;
    if (is_partial)
        keep_asked_rows(sieve);

    struct chunk chunk = {sieve->batch->sequence, sieve->count, rows_in_file(sieve),
                          is_partial ? 0 : reader->scan.expected_rows};
    void **out = chunk.column;
    for (size_t i = 0; i < reader->gather.column_count; i++)
        out[i] = sieve->worker->scratch + i * sieve->worker->capacity;
    if (reader->makes_spans) {
        if (!check_name_sizes(sieve, error))
            return false;
        out[GATHERED_START] =
            kept_values(sieve, sieve->start, sizeof(int64_t), out[GATHERED_START]);
        out[GATHERED_END] = kept_values(sieve, sieve->end, sizeof(int64_t), out[GATHERED_END]);
        fill_names(sieve, out[GATHERED_NAME]);
        out[GATHERED_TRACK] =
            kept_values(sieve, sieve->worker->row_places, sizeof(uint32_t), out[GATHERED_TRACK]);
        out += GATHERED_TRACK + 1;
    }
    for (int attribute = 0; attribute < ATTRIBUTES; attribute++) {
        if (reader->attributes & BIT(attribute)) {
            *out = attribute_values(sieve, attribute, *out);
            out++;
        }
    }
    if (reader->arguments.count)
        argument_reader_consume(&reader->arguments, reader->importer, sieve->worker_number,
                                sieve->batch, sieve->worker->rows, sieve->count, *out);
    return gather_chunk(&reader->gather, &chunk, error);
}

bool span_reader_consume(void *context, unsigned worker_number, struct batch *batch, GError **error)
{
    struct span_reader *reader = context;
    struct span_worker *worker = &reader->workers[worker_number];
    if (batch->count >= worker->capacity) {
        size_t capacity = worker->capacity = batch->count + batch->count / 4 + 1;
        worker->rows = g_renew(uint32_t, worker->rows, capacity);
        worker->row_places = g_renew(uint32_t, worker->row_places, capacity);
        worker->styles = g_renew(uint8_t, worker->styles, capacity);
        worker->scratch = g_renew(int64_t, worker->scratch, capacity * reader->gather.column_count);
    }
    struct sieve sieve = {reader, worker, batch, worker_number};
    sieve.start = (int64_t *)slot_integers(sieve.batch, reader->start);
    sieve.end = (int64_t *)slot_integers(sieve.batch, reader->end);
    choose_events(&sieve);
    if (!check_times(&sieve, error))
        return false;
    census_add(&worker->census, &sieve.census);
    if (reader->finds_tracks)
        find_places(&sieve);
    if (reader->notes_bounds)
        note_bounds(&sieve);
    if (reader->notes_bounds && needs_names(reader))
        count_unnamed(&sieve);
    return !reader->gather.column_count || gather_rows(&sieve, error);
}
