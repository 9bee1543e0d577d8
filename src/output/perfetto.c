#include "output/perfetto.h"

#include "analysis/series/series.h"
#include "base/units.h"
#include "model/launches.h"
#include "model/order.h"
#include "output/render.h"

#include <inttypes.h>

/* Readers parse microseconds as doubles, which are exact to a nanosecond only below this. */
#define LARGEST_EXACT_NS INT64_C(1000000000000000)

/* Written with the first event, so that a refusal writes nothing. */
#define OPENING "{\"displayTimeUnit\": \"ns\", \"traceEvents\": ["

enum { MAX_LANES = 256 };

struct perfetto {
    struct sink path_sink;
    FILE *file;
    GString *line;
    size_t events;
    int64_t origin; /* subtracted from every time; NO_VALUE until the first survey */
    bool has_all_counters;
    uint32_t last_id;
    const struct table *path;
    int64_t path_cut; /* its time before the origin */
    uint32_t path_process;
    struct keys path_threads; /* a rank to its uint32_t id */
};

/** Slices on one of Perfetto's threads must nest, so a track whose spans do not gets several lanes.
 */
struct slice_lane {
    uint32_t process, thread;
    GArray *open_ends;
};

struct file {
    struct perfetto *out;
    struct selection *selection;
    struct trace *trace;
    char prefix[32];
    struct keys processes; /* (gpu, pid) to a uint32_t id */
    struct keys tracks; /* (family, pid, tid, gpu, context, stream, domain) to a GArray of lanes */
    struct slice_lane *call_lanes; /* by API row; `open_ends` is not used */
};

struct perfetto *perfetto_create(FILE *file, bool has_all_counters)
{
    struct perfetto *perfetto = g_new(struct perfetto, 1);
    *perfetto = (struct perfetto){.file = file,
                                  g_string_new(NULL),
                                  0,
                                  NO_VALUE,
                                  has_all_counters,
                                  .path_threads = {1, sizeof(uint32_t)}};
    return perfetto;
}

void perfetto_destroy(struct perfetto *perfetto)
{
    if (!perfetto)
        return;
    g_string_free(perfetto->line, TRUE);
    keys_deinit(&perfetto->path_threads);
    g_free(perfetto);
}

void perfetto_finish(struct perfetto *perfetto, struct result *notes)
{
    fprintf(perfetto->file, "%s\n], \"otherData\": {\"origin_ns\": \"%" PRId64 "\"}}\n",
            perfetto->events ? "" : OPENING, perfetto->origin);
    if (perfetto->origin)
        result_note(notes, "time 0 in this file is %s in the capture (otherData.origin_ns)",
                    typed_time(perfetto->origin).text);
    if (perfetto->path_cut)
        result_note(notes, "%s of the critical path lies before time 0, and is not drawn",
                    readable_duration((double)perfetto->path_cut).text);
}

static GString *begin_event(struct perfetto *out, const char *phase, const char *name,
                            struct slice_lane lane)
{
    GString *line =
        g_string_assign(out->line, out->events++ ? ",\n{\"ph\":\"" : OPENING "\n{\"ph\":\"");
    g_string_append(g_string_append(g_string_append(line, phase), "\",\"pid\":"),
                    decimal_shifted(lane.process, 0).text);
    g_string_append(g_string_append(line, ",\"tid\":"), decimal_shifted(lane.thread, 0).text);
    append_json_string(g_string_append(line, ",\"name\":"), name);
    return line;
}

static void add_time(struct perfetto *out, int64_t time)
{
    g_string_append(g_string_append(out->line, ",\"ts\":"),
                    decimal_shifted(time - out->origin, 3).text);
}

static void end_event(struct perfetto *out)
{
    g_string_append_c(out->line, '}');
    fwrite(out->line->str, 1, out->line->len, out->file);
}

static void name_lane(struct perfetto *out, const char *what, struct slice_lane lane,
                      const char *name)
{
    append_json_string(g_string_append(begin_event(out, "M", what, lane), ",\"args\":{\"name\":"),
                       name);
    g_string_append_c(out->line, '}');
    end_event(out);
}

/** Each GPU is shown as a process of its own. */
static uint32_t process_id(struct file *file, int64_t gpu, int64_t pid)
{
    uint32_t *id = keys_at(&file->processes, KEY(gpu, gpu == NO_VALUE ? pid : NO_VALUE));
    if (*id)
        return *id;
    *id = ++file->out->last_id;
    g_autofree char *name = gpu != NO_VALUE ? g_strdup_printf("%sGPU %" PRId64 " %s", file->prefix,
                                                              gpu, trace_gpu_name(file->trace, gpu))
                            : pid != NO_VALUE
                                ? g_strdup_printf("%spid %" PRId64 " %s", file->prefix, pid,
                                                  trace_process_name(file->trace, pid))
                                : g_strdup_printf("%ssystem", file->prefix);
    name_lane(file->out, "process_name", (struct slice_lane){*id}, g_strchomp(name));
    return *id;
}

static struct slice_lane create_lane(struct file *file, const struct spans *spans,
                                     const struct track *track)
{
    struct slice_lane lane = {process_id(file, track->gpu, track->pid), ++file->out->last_id,
                              g_array_new(FALSE, FALSE, sizeof(int64_t))};
    g_autoptr(GString) name = g_string_new(NULL);
    if (track->tid != NO_VALUE)
        g_string_append_printf(name, "tid %" PRId64 " %s: ", track->tid,
                               trace_thread_name(file->trace, track->pid, track->tid));
    if (track->stream != NO_VALUE)
        g_string_append_printf(name, "stream %" PRId64 " of pid %" PRId64 ": ", track->stream,
                               track->pid);
    g_string_append_printf(name, "%s %s", spans->kind < GPU_KINDS ? "gpu" : spans->about.name,
                           trace_text(file->trace, track->domain));
    name_lane(file->out, "thread_name", lane, g_strchomp(name->str));
    return lane;
}

/** Spans must come by start. */
static struct slice_lane place(struct file *file, const struct spans *spans, size_t row)
{
    const struct track *track = span_track(file->trace, spans, row);
    bool nests = spans->kind >= GPU_KINDS;
    GArray **lanes =
        keys_at(&file->tracks, KEY(nests ? (int64_t)spans->kind : 0, track->pid, track->tid,
                                   track->gpu, track->context, track->stream, track->domain));
    if (!*lanes)
        *lanes = g_array_new(FALSE, FALSE, sizeof(struct slice_lane));
    for (size_t i = 0;; i++) {
        if (i == (*lanes)->len)
            g_array_append_vals(*lanes, (struct slice_lane[]){create_lane(file, spans, track)}, 1);
        struct slice_lane lane = g_array_index(*lanes, struct slice_lane, i);
        GArray *ends = lane.open_ends;
        while (ends->len && g_array_index(ends, int64_t, ends->len - 1) <= spans->start[row])
            g_array_set_size(ends, ends->len - 1);
        if (!ends->len ||
            (nests && g_array_index(ends, int64_t, ends->len - 1) >= spans->end[row]) ||
            i + 1 == MAX_LANES) {
            g_array_append_val(ends, spans->end[row]);
            return lane;
        }
    }
}

static void add_arrow(struct file *file, uint32_t call, struct slice_lane to, int64_t arrival)
{
    struct perfetto *out = file->out;
    size_t id = out->events;
    const struct selected *calls = select_spans(file->selection, KIND_API, SELECT_LENIENT);
    g_string_append_printf(begin_event(out, "s", "launch", file->call_lanes[call]),
                           ",\"cat\":\"launch\",\"id\":%zu", id);
    add_time(out, selected_shown(calls, call).start);
    end_event(out);
    g_string_append_printf(begin_event(out, "f", "launch", to),
                           ",\"cat\":\"launch\",\"id\":%zu,\"bp\":\"e\"", id);
    add_time(out, arrival);
    end_event(out);
}

static void add_span(struct file *file, const struct selected *selected, uint32_t row,
                     const uint32_t *launches)
{
    const struct spans *spans = selected->spans;
    struct slice_lane lane = place(file, spans, row);
    struct interval time = selected_shown(selected, row);
    bool is_mark = span_track(file->trace, spans, row)->style == STYLE_MARK;
    GString *line = begin_event(file->out, is_mark ? "i" : "X",
                                trace_text(file->trace, selected->name[row]), lane);
    append_json_string(g_string_append(line, ",\"cat\":"), spans->about.name);
    add_time(file->out, time.start);
    if (!is_mark)
        g_string_append(g_string_append(line, ",\"dur\":"),
                        decimal_shifted(interval_length(time), 3).text);
    end_event(file->out);
    if (spans->kind == KIND_API)
        file->call_lanes[row] = lane;
    if (launches && launches[row] != NO_ROW && file->call_lanes[launches[row]].thread)
        add_arrow(file, launches[row], lane, time.start);
}

static void add_spans(struct file *file)
{
    for (size_t kind = GPU_KINDS; kind < file->trace->kinds->len; kind++) {
        const struct selected *selected = select_spans(file->selection, kind, SELECT_LENIENT);
        const uint32_t *order = selected->count ? order_by_start(file->trace, kind) : NULL;
        for (size_t i = 0; i < selected->count && !ferror(file->out->file); i++)
            if (selected_has(selected, row_at(order, i)))
                add_span(file, selected, row_at(order, i), NULL);
    }
    const uint32_t *launches[GPU_KINDS];
    for (size_t kind = 0; kind < GPU_KINDS; kind++)
        launches[kind] = launches_of(file->trace, kind);
    struct merged_walk walk;
    merged_walk_init(&walk, file->trace, GPU_KIND_BITS);
    const struct spans *spans;
    for (uint32_t row = 0; !ferror(file->out->file) && (spans = merged_walk_next(&walk, &row));) {
        const struct selected *selected =
            select_spans(file->selection, spans->kind, SELECT_LENIENT);
        if (selected_has(selected, row))
            add_span(file, selected, row, launches[spans->kind]);
    }
}

/** A counter is of no kind, and so on no track. */
static bool has_counters(const struct perfetto *out, const struct selector *selector)
{
    return out->has_all_counters || (!selector->kinds->len && !selector->tracks->len);
}

static bool has_counter(const struct perfetto *out, const struct selection *selection,
                        const struct counter *counter)
{
    return has_counters(out, selection->selector) && selection_has_gpu(selection, counter->gpu) &&
           (out->has_all_counters ||
            selection_has_name(selection, trace_text(selection->trace, counter->name)));
}

/** When the sample is shown to start; NO_VALUE if it is left out. */
static int64_t sample_start(const struct selection *selection, const struct counter *counter,
                            size_t index, int64_t last_end)
{
    const struct intervals *window = &selection->window;
    struct interval time = sample_interval(counter, index, last_end);
    int64_t duration;
    if (selection->has_window && !window_take(window, selection->selector->edges, time, &duration))
        return NO_VALUE;
    return selection->has_window && selection->selector->edges == EDGES_CLIP
               ? MAX(time.start, window->items[intervals_after(window, time.start)].start)
               : time.start;
}

static void add_counter(struct file *file, const struct counter *counter)
{
    struct slice_lane lane = {process_id(file, counter->gpu, NO_VALUE)};
    int64_t end = counter_end(file->trace, counter);
    for (size_t i = 0; i < counter->count && !ferror(file->out->file); i++) {
        int64_t start = sample_start(file->selection, counter, i, end);
        if (start == NO_VALUE)
            continue;
        char value[G_ASCII_DTOSTR_BUF_SIZE];
        g_string_append_printf(
            begin_event(file->out, "C", trace_text(file->trace, counter->name), lane),
            ",\"args\":{\"value\":%s}", g_ascii_dtostr(value, sizeof value, counter->value[i]));
        add_time(file->out, start);
        end_event(file->out);
    }
}

/** Each rank has its own, because pieces on different clocks may overlap. */
static struct slice_lane path_lane(struct perfetto *out, int64_t rank)
{
    if (!out->path_process) {
        out->path_process = ++out->last_id;
        name_lane(out, "process_name", (struct slice_lane){out->path_process}, "Critical path");
    }
    uint32_t *thread = keys_at(&out->path_threads, KEY(rank));
    if (!*thread) {
        *thread = ++out->last_id;
        g_autofree char *name = rank == NO_VALUE
                                    ? g_strdup("critical path")
                                    : g_strdup_printf("rank %" PRId64 ": critical path", rank);
        name_lane(out, "thread_name", (struct slice_lane){out->path_process, *thread}, name);
    }
    return (struct slice_lane){out->path_process, *thread};
}

static void begin_path(struct sink *sink, const struct table *table)
{
    ((struct perfetto *)sink)->path = table;
}

static bool add_piece(struct sink *sink, const struct cell *cells)
{
    static const char *const places[] = {"pid", "tid", "gpu", "stream"};
    struct perfetto *out = (struct perfetto *)sink;
    const struct table *table = out->path;
    struct cell name = cells[table_column(table, "name")];
    const char *cause = cells[table_column(table, "cause")].text;
    /* On a rank's own clock, the path can start before that rank's capture does. */
    int64_t start = cells[table_column(table, "start_ns")].integer,
            duration = cells[table_column(table, "duration_ns")].integer,
            cut = start < out->origin ? MIN(out->origin - start, duration) : 0;
    out->path_cut += cut;
    if (start + cut < out->origin || (cut && cut == duration))
        return true;
    struct slice_lane lane = path_lane(out, table->has_rank ? cells[0].integer : NO_VALUE);
    GString *line =
        begin_event(out, "X", name.type == CELL_TEXT && *name.text ? name.text : cause, lane);
    append_json_string(g_string_append(line, ",\"cat\":"), cause);
    add_time(out, start + cut);
    g_string_append(g_string_append(line, ",\"dur\":"), decimal_shifted(duration - cut, 3).text);
    g_string_append(g_string_append(line, ",\"args\":{\"is_inferred\":"),
                    cells[table_column(table, "is_inferred")].integer ? "true" : "false");
    for (size_t i = 0; i < G_N_ELEMENTS(places); i++) {
        struct cell id = cells[table_column(table, places[i])];
        if (id.type == CELL_INTEGER)
            g_string_append_printf(line, ",\"%s\":%" PRId64, places[i], id.integer);
    }
    g_string_append_c(line, '}');
    end_event(out);
    return !ferror(out->file);
}

struct sink *perfetto_path(struct perfetto *perfetto)
{
    perfetto->path_sink = (struct sink){begin_path, add_piece};
    return &perfetto->path_sink;
}

void need_perfetto(const struct perfetto *perfetto, struct needs *needs)
{
    need_extent(needs);
    need_selected(needs, ALL_KIND_BITS, SELECT_LENIENT, 0);
    need_spans(needs, LAUNCH_KIND_BITS, BIT(ATTR_CORRELATION));
    need_part(needs, PART_GPUS);
    if (has_counters(perfetto, needs->selector))
        need_counters(needs, COUNTER_IN_WINDOW);
    need_records(needs, RECORDS_THREADS);
    need_records(needs, RECORDS_PROCESSES);
}

/** 0, unless the first file starts before that or is on a wall clock. */
static int64_t first_origin(struct selection *selection)
{
    const struct trace *trace = selection->trace;
    struct interval extent = intervals_hull(selection_window(selection));
    for (size_t kind = 0; !selection->has_window && kind < trace->kinds->len; kind++)
        if (trace_kind(trace, kind)->count)
            extent.start = MIN(extent.start, trace_kind(trace, kind)->census.bounds.start);
    return extent.end > LARGEST_EXACT_NS || extent.start < 0 ? extent.start : 0;
}

void perfetto_survey(struct perfetto *perfetto, struct selection *selection)
{
    struct trace *trace = selection->trace;
    int64_t origin = perfetto->origin == NO_VALUE ? first_origin(selection) : perfetto->origin;
    for (size_t kind = 0; kind < trace->kinds->len; kind++) {
        const struct selected *selected = select_spans(selection, kind, SELECT_LENIENT);
        for (size_t row = 0; row < selected->count; row++)
            if (selected->spans->start[row] < origin && selected_has(selected, row))
                origin = MIN(origin, selected_shown(selected, row).start);
    }
    for (size_t c = 0; c < trace->counters->len; c++) {
        const struct counter *counter = trace->counters->pdata[c];
        if (!has_counter(perfetto, selection, counter))
            continue;
        int64_t end = counter_end(trace, counter);
        for (size_t i = 0; i < counter->count && counter->time[i] < origin; i++) {
            int64_t start = sample_start(selection, counter, i, end);
            origin = start == NO_VALUE ? origin : MIN(origin, start);
        }
    }
    perfetto->origin = origin;
}

void perfetto_add(struct perfetto *perfetto, struct selection *selection, int64_t rank)
{
    struct trace *trace = selection->trace;
    struct file file = {perfetto,
                        selection,
                        trace,
                        "",
                        {2, sizeof(uint32_t)},
                        {7, sizeof(GArray *)},
                        g_new0(struct slice_lane, trace_kind(trace, KIND_API)->count + 1)};
    if (rank != NO_VALUE)
        g_snprintf(file.prefix, sizeof file.prefix, "rank %" PRId64 ": ", rank);
    add_spans(&file);
    for (size_t i = 0; i < trace->counters->len; i++)
        if (has_counter(perfetto, selection, trace->counters->pdata[i]))
            add_counter(&file, trace->counters->pdata[i]);

    for (uint32_t i = 0; i < file.tracks.count; i++) {
        g_autoptr(GArray) lanes = *(GArray **)keys_value(&file.tracks, i);
        for (size_t lane = 0; lane < lanes->len; lane++)
            g_array_unref(g_array_index(lanes, struct slice_lane, lane).open_ends);
    }
    keys_deinit(&file.tracks);
    keys_deinit(&file.processes);
    g_free(file.call_lanes);
}
