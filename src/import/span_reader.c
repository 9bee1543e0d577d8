#include "import/span_reader.h"

#include "import/cells.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_NAME_BYTES = 1 << 20 };

/** One batch on its way to a chunk. `worker->rows` lists the rows that are still in. */
struct pass {
    struct span_reader *reader;
    struct span_worker *worker;
    struct batch *batch;
    int64_t *start, *end;
    size_t count;
};

static const int64_t *integers(const struct pass *pass, int slot)
{
    return slot < 0 ? NULL : column_integers(&pass->batch->columns[slot], pass->batch->count);
}

static inline int64_t value_at(const int64_t *column, size_t row)
{
    return column ? column[row] : NO_VALUE;
}

static inline uint32_t name_at(const struct pass *pass, const uint32_t *texts, size_t row)
{
    const struct span_reader *reader = pass->reader;
    uint32_t name = NO_STRING;
    for (int i = 0; i < NAME_COLUMNS && (name == NO_STRING || name == 0); i++)
        if (reader->name[i] >= 0)
            name =
                cell_string(reader->importer, texts, &pass->batch->columns[reader->name[i]], row);
    return name;
}

static void note_domain(const struct pass *pass, size_t row)
{
    struct span_reader *reader = pass->reader;
    uint32_t name = name_at(pass, reader->importer->strings, row);
    int64_t owner = value_at(integers(pass, reader->place[PLACE_OWNER]), row);
    int64_t domain = value_at(integers(pass, reader->place[PLACE_DOMAIN]), row);
    pthread_mutex_lock(&reader->lock);
    *(uint32_t *)keys_at(&reader->domains, KEY(pid_of(owner), domain)) =
        name == NO_STRING ? 0 : name;
    pthread_mutex_unlock(&reader->lock);
}

/** Keeps the rows that are events of this kind. */
static void choose_events(struct pass *pass)
{
    const struct span_reader *reader = pass->reader;
    const struct span_table *table = reader->source.description;
    const int64_t *class = integers(pass, reader->class);
    uint32_t *rows = pass->worker->rows;
    uint8_t *styles = pass->worker->styles;
    size_t count = 0, all = pass->batch->count;
    if (reader->source.kind == KIND_NVTX) {
        for (size_t row = 0; row < all; row++) {
            styles[row] = class ? nvtx_style(class[row]) : STYLE_PUSH_POP;
            rows[count] = row;
            count += styles[row] != STYLE_NONE;
            if (G_UNLIKELY(class && class[row] == NVTX_DOMAIN_CREATED) && reader->makes_spans)
                note_domain(pass, row);
        }
    } else {
        memset(styles, STYLE_NONE, all);
        int64_t only = table->only_class, except = table->except_class;
        for (size_t row = 0; row < all; row++) {
            rows[count] = row;
            count += only ? value_at(class, row) == only : !class || class[row] != except;
        }
    }
    pass->count = count;
}

/** The rare rows. Returns FLAWS to keep the row as it now stands. */
static enum flaw repair_times(const struct pass *pass, size_t row)
{
    enum range_style style = pass->worker->styles[row];
    if (pass->start[row] == NO_VALUE)
        return FLAW_NO_TIME;
    if (pass->end[row] != NO_VALUE)
        return FLAW_REVERSED;
    if (style == STYLE_NONE)
        return FLAW_NO_TIME;
    pass->end[row] = pass->start[row];
    return style == STYLE_MARK ? FLAWS : FLAW_UNCLOSED;
}

/** Keeps the rows with usable times, shifts those, and takes the census. */
static bool check_times(struct pass *pass, GError **error)
{
    struct census census = {.bounds = {INT64_MAX, INT64_MIN}};
    int64_t first = INT64_MAX, last = INT64_MIN, *start = pass->start, *end = pass->end;
    uint64_t shift = pass->reader->importer->trace->shift_ns;
    uint32_t *rows = pass->worker->rows;
    size_t count = 0;
    for (size_t i = 0; i < pass->count; i++) {
        uint32_t row = rows[i];
        enum flaw flaw = FLAWS;
        if (G_UNLIKELY(end[row] < start[row] || start[row] == NO_VALUE) &&
            (flaw = repair_times(pass, row)) != FLAWS) {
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
    pass->count = census.count = count;
    if (count && (first < -MAX_TIME || last > MAX_TIME))
        return refuse_time(pass->reader->scan.table, last > MAX_TIME ? last : first, error);
    census.bounds = (struct interval){(int64_t)(first + shift), (int64_t)(last + shift)};
    if (count && (census.bounds.start < -MAX_TIME || census.bounds.end > MAX_TIME))
        return refuse_time(pass->reader->scan.table, census.bounds.end, error);
    census_add(&pass->worker->census, &census);
    return true;
}

static uint32_t number_place(const struct pass *pass, const int64_t *key)
{
    uint32_t *known = keys_lookup(&pass->worker->places, key);
    if (known)
        return *known;
    pthread_mutex_lock(&pass->reader->lock);
    uint32_t number = keys_add(&pass->reader->places, key);
    pthread_mutex_unlock(&pass->reader->lock);
    return *(uint32_t *)keys_at(&pass->worker->places, key) = number;
}

/** Also for rows beyond the horizon, so that an idle card is still known. */
static void find_places(const struct pass *pass)
{
    const int64_t *columns[PLACE_STYLE], *present[PLACE_STYLE], *end_owner = NULL;
    size_t present_count = 0;
    for (int i = 0; i < PLACE_STYLE; i++)
        if ((columns[i] = integers(pass, pass->reader->place[i])))
            present[present_count++] = columns[i];

    uint8_t *styles = pass->worker->styles;
    uint32_t place = 0, previous = 0;
    for (size_t i = 0; i < pass->count; i++) {
        uint32_t row = pass->worker->rows[i];
        if (G_UNLIKELY(styles[row] == STYLE_START_END)) {
            end_owner = end_owner ? end_owner : integers(pass, pass->reader->end_owner);
            int64_t ender = value_at(end_owner, row);
            if (ender != NO_VALUE && ender != value_at(columns[PLACE_OWNER], row))
                styles[row] = STYLE_ACROSS_THREADS;
        }
        uint64_t change = (i == 0) | (styles[row] ^ styles[previous]);
        for (size_t c = 0; c < present_count; c++)
            change |= present[c][row] ^ present[c][previous];
        if (change) {
            int64_t key[PLACE_WIDTH] = {[PLACE_STYLE] = styles[row]};
            for (int c = 0; c < PLACE_STYLE; c++)
                key[c] = value_at(columns[c], row);
            place = number_place(pass, key);
        }
        pass->worker->row_places[previous = row] = place;
    }
}

static void apply_horizon(struct pass *pass)
{
    const struct span_reader *reader = pass->reader;
    const int64_t *owner = integers(pass, reader->place[PLACE_OWNER]);
    const int64_t *correlation = integers(pass, reader->correlation);
    size_t count = 0;
    for (size_t i = 0; i < pass->count; i++) {
        uint32_t row = pass->worker->rows[count] = pass->worker->rows[i];
        count += horizon_includes(&reader->importer->trace->horizon, reader->source.kind,
                                  (struct interval){pass->start[row], pass->end[row]},
                                  pid_of(value_at(owner, row)), value_at(correlation, row));
    }
    pass->count = count;
}

static bool check_name_sizes(const struct pass *pass, GError **error)
{
    for (int i = 0; i < NAME_COLUMNS && pass->reader->name[i] >= 0; i++) {
        const struct batch_column *column = &pass->batch->columns[pass->reader->name[i]];
        for (size_t row = 0; row < pass->batch->count; row++)
            if (G_UNLIKELY(column->type[row] >= VALUE_TEXT && column->size[row] > MAX_NAME_BYTES))
                return fail(error, ERROR_INPUT,
                            "table %s has a name of %u bytes; the limit is 1 MiB",
                            pass->reader->scan.table->name, column->size[row]);
    }
    return true;
}

static void fill_names(const struct pass *pass, uint32_t *names)
{
    const struct span_reader *reader = pass->reader;
    const uint32_t *rows = pass->worker->rows;
    if (reader->labels) {
        const int64_t *codes = integers(pass, reader->name[0]);
        for (size_t i = 0; i < pass->count; i++) {
            uint64_t code = value_at(codes, rows[i]);
            names[i] = code < reader->labels->len ? g_array_index(reader->labels, uint32_t, code)
                                                  : reader->default_name;
        }
        return;
    }
    const uint32_t *texts =
        reader->source.kind == KIND_API ? reader->importer->call_names : reader->importer->strings;
    bool needs_name =
        reader->source.kind < BUILTIN_KINDS && !reader->source.description->default_name;
    for (size_t i = 0; i < pass->count; i++) {
        names[i] = name_at(pass, texts, rows[i]);
        if (G_UNLIKELY(names[i] == NO_STRING || names[i] == 0)) {
            pass->worker->census.flaws[FLAW_UNNAMED] += needs_name;
            names[i] = reader->default_name;
        }
    }
}

/** The kept rows of a column: the column itself if that is all of them. */
static void *kept_values(const struct pass *pass, const void *column, size_t size, void *out)
{
    if (pass->count == pass->batch->count)
        return (void *)column;
    for (size_t i = 0; i < pass->count; i++)
        memcpy((char *)out + i * size, (const char *)column + pass->worker->rows[i] * size, size);
    return out;
}

static void *attribute_values(const struct pass *pass, enum attribute attribute, int64_t *out)
{
    const struct importer *importer = pass->reader->importer;
    int slot = pass->reader->attribute[attribute];
    if (slot >= 0 && !attribute_columns[attribute].is_string)
        return kept_values(pass, integers(pass, slot), sizeof *out, out);
    for (size_t i = 0; i < pass->count; i++) {
        uint32_t row = pass->worker->rows[i];
        uint32_t string =
            slot < 0 ? NO_STRING
                     : cell_string(importer, importer->strings, &pass->batch->columns[slot], row);
        out[i] = attribute == ATTR_ROW ? (int64_t)row
                 : string == NO_STRING ? NO_VALUE
                                       : (int64_t)string;
    }
    return out;
}

static bool gather_rows(struct pass *pass, GError **error)
{
    struct span_reader *reader = pass->reader;
    bool is_narrow = reader->importer->trace->horizon.is_set;
    if (reader->makes_spans)
        find_places(pass);
    if (is_narrow)
        apply_horizon(pass);

    struct chunk chunk = {pass->batch->sequence, pass->count, pass->batch->count,
                          is_narrow ? 0 : reader->scan.expected_rows};
    void **out = chunk.column;
    for (size_t i = 0; i < reader->gather.column_count; i++)
        out[i] = pass->worker->scratch + i * pass->worker->capacity;
    if (reader->makes_spans) {
        if (!check_name_sizes(pass, error))
            return false;
        out[GATHERED_START] = kept_values(pass, pass->start, sizeof(int64_t), out[GATHERED_START]);
        out[GATHERED_END] = kept_values(pass, pass->end, sizeof(int64_t), out[GATHERED_END]);
        fill_names(pass, out[GATHERED_NAME]);
        out[GATHERED_TRACK] =
            kept_values(pass, pass->worker->row_places, sizeof(uint32_t), out[GATHERED_TRACK]);
        out += GATHERED_TRACK + 1;
    }
    for (int attribute = 0; attribute < ATTRIBUTES; attribute++) {
        if (reader->attributes & BIT(attribute)) {
            *out = attribute_values(pass, attribute, *out);
            out++;
        }
    }
    return gather_chunk(&reader->gather, &chunk, error);
}

static bool consume(void *context, unsigned worker_number, struct batch *batch, GError **error)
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
    struct pass pass = {reader, worker, batch};
    pass.start = (int64_t *)column_integers(&batch->columns[reader->start], batch->count);
    pass.end = (int64_t *)column_integers(&batch->columns[reader->end], batch->count);
    choose_events(&pass);
    return check_times(&pass, error) && (!reader->gather.column_count || gather_rows(&pass, error));
}

static void plan_spans(struct span_reader *reader)
{
    struct scan *scan = &reader->scan;
    struct trace *trace = reader->importer->trace;
    const struct span_table *table = reader->source.description;
    size_t kind = reader->source.kind;
    for (int i = 0; i < NAME_COLUMNS; i++)
        reader->name[i] = scan_add_column(scan, table->names[i]);
    bool is_graphics_work =
        kind == KIND_DX12_GPU || kind == KIND_VULKAN_GPU || kind == KIND_OPENGL_GPU;
    bool is_cuda = kind <= KIND_SYNC || kind >= BUILTIN_KINDS;
    reader->place[PLACE_DEVICE] = scan_add_column(scan, is_cuda            ? "deviceId"
                                                        : is_graphics_work ? "gpu"
                                                                           : NULL);
    reader->place[PLACE_CONTEXT] = scan_add_column(scan, is_cuda ? "contextId" : NULL);
    reader->place[PLACE_STREAM] = scan_add_column(scan, is_cuda ? "streamId" : NULL);
    reader->place[PLACE_DOMAIN] = scan_add_column(scan, kind == KIND_NVTX ? "domainId" : NULL);
    reader->end_owner = scan_add_column(scan, kind == KIND_NVTX ? "endGlobalTid" : NULL);

    const char *fallback = kind < BUILTIN_KINDS ? "(unnamed)" : trace_kind(trace, kind)->about.name;
    reader->default_name =
        strings_add(trace->strings, table->default_name ? table->default_name : fallback);
    if (table->labels)
        reader->labels = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    for (const char *const *label = table->labels; label && *label; label++)
        g_array_append_vals(reader->labels, &(uint32_t){strings_add(trace->strings, *label)}, 1);

    gather_add_column(&reader->gather, sizeof(int64_t));
    gather_add_column(&reader->gather, sizeof(int64_t));
    gather_add_column(&reader->gather, sizeof(uint32_t));
    gather_add_column(&reader->gather, sizeof(uint32_t));
}

struct span_reader *span_reader_create(struct importer *importer, const struct span_source *source)
{
    const struct spans *spans = trace_kind(importer->trace, source->kind);
    struct span_reader *reader = g_new0(struct span_reader, 1);
    struct scan *scan = &reader->scan;
    reader->importer = importer;
    reader->source = *source;
    reader->makes_spans = spans->is_wanted && !spans->is_loaded;
    reader->attributes = spans->wanted_attributes;
    *scan = (struct scan){.table = source->table, .consume = consume, .context = reader};
    gather_init(&reader->gather);
    reader->gather.source_rows = source->first_row;
    pthread_mutex_init(&reader->lock, NULL);
    reader->places = (struct keys){PLACE_WIDTH};
    reader->domains = (struct keys){2, sizeof(uint32_t)};
    for (size_t i = 0; i < MAX_WORKERS; i++)
        reader->workers[i].places = (struct keys){PLACE_WIDTH, sizeof(uint32_t)};

    bool has_rule = source->description->only_class || source->description->except_class;
    bool is_narrowed = spans->is_wanted && importer->trace->horizon.is_set;
    reader->start = scan_add_column(scan, "start");
    reader->end = scan_add_column(scan, "end");
    reader->class = scan_add_column(scan, source->kind == KIND_NVTX ? "eventType"
                                          : has_rule                ? "eventClass"
                                                                    : NULL);
    reader->place[PLACE_OWNER] =
        scan_add_column(scan, spans->is_wanted ? "globalTid|globalPid" : NULL);
    reader->correlation = scan_add_column(scan, is_narrowed ? "correlationId" : NULL);
    if (reader->makes_spans)
        plan_spans(reader);
    for (int attribute = 0; attribute < ATTRIBUTES; attribute++) {
        if (!(reader->attributes & BIT(attribute)))
            continue;
        reader->attribute[attribute] = scan_add_column(scan, attribute_columns[attribute].names);
        size_t column = gather_add_column(&reader->gather, sizeof(int64_t));
        if (attribute == ATTR_ROW)
            reader->gather.row_column = (int)column;
    }
    return reader;
}

void span_reader_destroy(struct span_reader *reader)
{
    for (struct span_worker *worker = reader->workers; worker < reader->workers + MAX_WORKERS;
         worker++) {
        keys_deinit(&worker->places);
        g_free(worker->rows);
        g_free(worker->row_places);
        g_free(worker->styles);
        g_free(worker->scratch);
    }
    keys_deinit(&reader->places);
    keys_deinit(&reader->domains);
    g_clear_pointer(&reader->labels, g_array_unref);
    pthread_mutex_destroy(&reader->lock);
    gather_deinit(&reader->gather);
    g_free(reader);
}
