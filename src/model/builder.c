#include "model/builder.h"

#include "base/memory.h"

#include <string.h>

static const char *keep(struct trace *trace, const char *text)
{
    return trace_text(trace, strings_add(trace->strings, text));
}

size_t build_kind(struct trace *trace, const char *name)
{
    name = keep(trace, name);
    return trace_add_kind(trace, (struct kind_description){name, name})->kind;
}

uint32_t build_track(struct trace *trace, size_t kind, const struct track *track, bool is_unmapped)
{
    struct spans *spans = trace_kind(trace, kind);
    uint32_t number = keys_add(&trace->tracks, (const int64_t *)track);
    if (keys_add(&spans->known_tracks, KEY(number)) == spans->tracks->len) {
        g_array_append_val(spans->tracks, number);
        spans->has_unmapped_gpu |= is_unmapped;
    }
    return number;
}

static void grow(struct spans *spans)
{
    size_t capacity = spans->capacity = 2 * spans->count + 64;
    spans->start = array_resize(spans->start, capacity, sizeof *spans->start);
    spans->end = array_resize(spans->end, capacity, sizeof *spans->end);
    spans->name = array_resize(spans->name, capacity, sizeof *spans->name);
    spans->track = array_resize(spans->track, capacity, sizeof *spans->track);
    for (int i = 0; i < ATTRIBUTES; i++)
        if (spans->attribute[i])
            spans->attribute[i] = array_resize(spans->attribute[i], capacity, sizeof(int64_t));
}

size_t build_span(struct trace *trace, size_t kind, struct interval time, uint32_t name,
                  uint32_t track)
{
    struct spans *spans = trace_kind(trace, kind);
    if (spans->count >= spans->capacity)
        grow(spans);
    size_t row = spans->count++;
    spans->start[row] = time.start;
    spans->end[row] = time.end;
    spans->name[row] = name;
    spans->track[row] = track;
    for (int i = 0; i < ATTRIBUTES; i++)
        if (spans->attribute[i])
            spans->attribute[i][row] = NO_VALUE;
    census_add(&spans->census, &(struct census){1, time});
    return row;
}

void build_attribute(struct trace *trace, size_t kind, size_t row, enum attribute attribute,
                     int64_t value)
{
    struct spans *spans = trace_kind(trace, kind);
    if (!spans->attribute[attribute]) {
        spans->attribute[attribute] = array_new(int64_t, MAX(spans->capacity, spans->count));
        for (size_t i = 0; i < spans->count; i++)
            spans->attribute[attribute][i] = NO_VALUE;
    }
    spans->attribute[attribute][row] = value;
}

void build_span_end(struct trace *trace, size_t kind, size_t row, int64_t end)
{
    struct spans *spans = trace_kind(trace, kind);
    spans->end[row] = end;
    spans->census.bounds.end = MAX(spans->census.bounds.end, end);
}

void build_flaw(struct trace *trace, size_t kind, enum flaw flaw)
{
    trace_kind(trace, kind)->census.flaws[flaw]++;
}

bool build_accepts(struct trace *trace, size_t kind, struct interval time)
{
    bool has_times =
        MIN(time.start, time.end) >= -MAX_TIME && MAX(time.start, time.end) <= MAX_TIME;
    if (has_times && time.start <= time.end)
        return true;
    build_flaw(trace, kind, has_times ? FLAW_REVERSED : FLAW_NO_TIME);
    return false;
}

void build_argument(struct trace *trace, size_t kind, struct argument argument)
{
    struct spans *spans = trace_kind(trace, kind);
    if (!spans->arguments)
        spans->arguments = g_array_new(FALSE, FALSE, sizeof argument);
    g_array_append_val(spans->arguments, argument);
}

/** The first rows of a column are not copied: they become the column. */
static void *append_column(void *column, void *part, size_t size, const struct span_columns *rows)
{
    if (!part)
        return column;
    if (!rows->first_row) {
        g_free(column);
        return array_resize(part, rows->count, size);
    }
    column = array_resize(column, rows->first_row + rows->count, size);
    memcpy((char *)column + rows->first_row * size, part, rows->count * size);
    g_free(part);
    return column;
}

void build_columns(struct trace *trace, size_t kind, struct span_columns *columns)
{
    struct spans *spans = trace_kind(trace, kind);
    if (columns->start) {
        spans->count = spans->capacity = columns->first_row + columns->count;
        spans->start = append_column(spans->start, columns->start, sizeof(int64_t), columns);
        spans->end = append_column(spans->end, columns->end, sizeof(int64_t), columns);
        spans->name = append_column(spans->name, columns->name, sizeof(uint32_t), columns);
        spans->track = append_column(spans->track, columns->track, sizeof(uint32_t), columns);
    }
    for (int i = 0; i < ATTRIBUTES; i++)
        if (columns->attribute[i])
            spans->attribute[i] =
                append_column(spans->attribute[i], columns->attribute[i], sizeof(int64_t), columns);
    *columns = (struct span_columns){0};
}

void build_recount(struct trace *trace, size_t kind)
{
    trace_kind(trace, kind)->census = (struct census){0};
}

void build_census(struct trace *trace, size_t kind, const struct census *census)
{
    census_add(&trace_kind(trace, kind)->census, census);
}

void build_kind_done(struct trace *trace, size_t kind)
{
    trace_kind(trace, kind)->depth = DEPTH_SPANS;
}

void build_all_done(struct trace *trace)
{
    /* Reports use it as a range's id. */
    for (size_t row = 0; row < trace_kind(trace, KIND_NVTX)->count; row++)
        build_attribute(trace, KIND_NVTX, row, ATTR_ROW, (int64_t)row + 1);
    for (size_t kind = 0; kind < trace->kinds->len; kind++)
        build_kind_done(trace, kind);
    trace->parts = BIT(TRACE_PARTS) - 1;
}

static bool has_fact(const GArray *facts, struct fact fact)
{
    for (size_t i = 0; i < facts->len; i++) {
        const struct fact *known = &g_array_index(facts, struct fact, i);
        if (known->topic == fact.topic && known->text == fact.text)
            return true;
    }
    return false;
}

void build_fact(struct trace *trace, enum trace_part part, bool is_warning, const char *topic,
                const char *text)
{
    struct fact fact = {keep(trace, topic), keep(trace, text), is_warning};
    if (!has_fact(trace->facts[PART_FILE], fact) && !has_fact(trace->facts[part], fact))
        g_array_append_val(trace->facts[part], fact);
}

void build_format(struct trace *trace, const char *format)
{
    struct fact fact = {keep(trace, "format"), keep(trace, format)};
    g_array_prepend_val(trace->facts[PART_FILE], fact);
}

void build_environment(struct trace *trace, const char *name, const char *value)
{
    struct fact fact = {keep(trace, name), keep(trace, value)};
    g_array_append_val(trace->environment, fact);
}

void build_gpu(struct trace *trace, struct gpu gpu)
{
    GArray *list = trace->gpus.list;
    size_t place = 0;
    while (place < list->len && g_array_index(list, struct gpu, place).id < gpu.id)
        place++;
    if (place < list->len && g_array_index(list, struct gpu, place).id == gpu.id)
        g_array_index(list, struct gpu, place) = gpu;
    else
        g_array_insert_val(list, place, gpu);
}

void build_gpu_ordinal(struct trace *trace, int64_t pid, int64_t ordinal, int64_t gpu)
{
    *(int64_t *)keys_at(&trace->gpus.ordinals, KEY(pid, ordinal)) = gpu;
}

void build_ordinals_as_gpus(struct trace *trace, const char *what)
{
    for (uint32_t i = 0; i < trace->tracks.count; i++) {
        const struct track *track = trace_track(trace, i);
        if (track->gpu != NO_VALUE)
            build_gpu_ordinal(trace, track->pid, track->ordinal, track->gpu);
    }
    if (trace->gpus.ordinals.count)
        build_fact(trace, PART_FILE, false, "gpu numbers", what);
}

struct counter *build_counter(struct trace *trace, const struct counter *counter)
{
    struct counter *copy = g_new(struct counter, 1);
    *copy = *counter;
    copy->capacity = copy->total = counter->count;
    g_ptr_array_add(trace->counters, copy);
    return copy;
}

void build_counter_sample(struct counter *counter, int64_t time, double value)
{
    if (counter->count == counter->capacity) {
        counter->capacity += counter->capacity / 2 + 16;
        counter->time = g_renew(int64_t, counter->time, counter->capacity);
        counter->value = g_renew(double, counter->value, counter->capacity);
    }
    counter->time[counter->count] = time;
    counter->value[counter->count++] = value;
    counter->total++;
}

void build_record(struct trace *trace, enum record_set set, const int64_t *fields, size_t count)
{
    struct records *records = &trace->records[set];
    size_t row = records->count++;
    bool is_full = (row & (row - 1)) == 0; /* the room doubles at each power of two */
    for (size_t i = 0; i < count; i++) {
        if (is_full)
            records->field[i] = g_renew(int64_t, records->field[i], MAX(2 * row, 1));
        records->field[i][row] = fields[i];
    }
}

void build_memory_event(struct trace *trace, const struct memory_event *event)
{
    G_STATIC_ASSERT(sizeof *event == USAGE_FIELDS * sizeof(int64_t));
    int64_t fields[USAGE_FIELDS];
    memcpy(fields, event, sizeof fields);
    build_record(trace, RECORDS_GPU_MEMORY, fields, USAGE_FIELDS);
}

void build_records(struct trace *trace, enum record_set set, struct records *records)
{
    if (records->warning)
        build_fact(trace, PART_RECORDS + set, true, "skipped", records->warning);
    trace->records[set] = *records;
    *records = (struct records){0};
}

void build_stacks(struct trace *trace, enum stack_set set, size_t most, size_t frames)
{
    trace->stacks[set] = (struct stacks){0, array_new(int64_t, most), array_new(size_t, most + 1),
                                         array_new(uint32_t, frames)};
    trace->stacks[set].first[0] = 0;
}

bool build_stack_frame(struct trace *trace, enum stack_set set, int64_t id, uint32_t function)
{
    struct stacks *stacks = &trace->stacks[set];
    size_t position = stacks->first[stacks->count];
    if (!stacks->count || stacks->id[stacks->count - 1] != id)
        stacks->id[stacks->count++] = id;
    stacks->frames[position] = function;
    stacks->first[stacks->count] = position + 1;
    return position - stacks->first[stacks->count - 1] < MAX_STACK_DEPTH;
}

struct profile *build_profile(struct trace *trace)
{
    return trace->profile = profile_create();
}
