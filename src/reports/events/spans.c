/* A row for each span, and for each piece of GPU work with its launch: the input of data frames. */
#include "reports/report.h"

#include "analysis/gpu/classes.h"
#include "analysis/gpu/span_facts.h"
#include "analysis/ranges/owners.h"
#include "analysis/ranges/work_paths.h"
#include "base/units.h"
#include "model/order.h"
#include "reports/ranges/notes.h"
#include "table/appender.h"

/* Places in a row. Where a span has its domain, a launch has its call. */
enum {
    AT_START,
    AT_END,
    AT_DURATION,
    AT_KIND,
    AT_NAME,
    AT_PID,
    AT_TID,
    AT_GPU,
    AT_CONTEXT,
    AT_STREAM,
    AT_STREAM_NAME,
    AT_FACTS,
    AT_DOMAIN = AT_FACTS + SPAN_FACTS,
    AT_CALL = AT_DOMAIN,
    AT_CALL_START,
    AT_CALL_END,
    AT_PATH,
    ROW_WIDTH,
};

enum { BLOCK_ROWS = 128 };

/** The selected spans of one kind. */
struct span_rows {
    struct trace *trace;
    const struct selected *selected;
    struct span_facts facts;
    uint32_t kind_name;     /* a string */
    uint32_t *stream_names; /* strings, by track */
};

/** Returns how many of them there are. */
static size_t span_rows_init(struct span_rows *rows, struct run *run, size_t kind,
                             const struct classes *classes)
{
    *rows = (struct span_rows){run->trace, select_spans(run->selection, kind, SELECT_STRICT)};
    size_t count = 0;
    for (size_t row = 0; row < rows->selected->count; row++)
        count += selected_has(rows->selected, row);
    if (count) {
        span_facts_init(&rows->facts, run->trace, kind, classes);
        rows->kind_name = strings_add(run->trace->strings, rows->selected->spans->about.name);
        const GArray *tracks = rows->selected->spans->tracks;
        rows->stream_names = g_new(uint32_t, run->trace->tracks.count);
        for (size_t i = 0; i < tracks->len; i++) {
            uint32_t track = g_array_index(tracks, uint32_t, i);
            rows->stream_names[track] =
                trace_stream_name(run->trace, trace_track(run->trace, track));
        }
    }
    return count;
}

static void span_rows_deinit(struct span_rows *rows)
{
    span_facts_deinit(&rows->facts);
    g_free(rows->stream_names);
}

/**
 * Rows on their way into the table. Large columns start at the same place in a page, so touching
 * all of them for each row would evict one with the next; a block goes column by column.
 */
struct row_block {
    struct appender appender;
    size_t count;
    const struct span_facts *facts[BLOCK_ROWS];
    uint32_t spans[BLOCK_ROWS];
    int64_t values[BLOCK_ROWS][ROW_WIDTH];
};

static void row_block_deinit(struct row_block *block)
{
    appender_deinit(&block->appender);
}

/** False once no more rows are wanted. */
static bool flush(struct row_block *block)
{
    size_t count = block->count;
    for (enum span_fact fact = 0; fact < SPAN_FACTS; fact++)
        for (size_t i = 0; i < count; i++)
            block->values[i][AT_FACTS + fact] = span_fact(block->facts[i], block->spans[i], fact);
    block->count = 0;
    return appender_add(&block->appender, block->values[0], count, ROW_WIDTH);
}

static bool flush_if_full(struct row_block *block)
{
    return block->count < BLOCK_ROWS || flush(block);
}

/** Returns its values, or NULL if the selection leaves it out. */
static int64_t *add_span(struct row_block *block, const struct span_rows *rows, uint32_t row)
{
    const struct selected *selected = rows->selected;
    int64_t *values = block->values[block->count];
    if (!selected->count || !selected_take(selected, row, &values[AT_DURATION]))
        return NULL;
    struct interval time = selected_shown(selected, row);
    const struct track *track = span_track(rows->trace, selected->spans, row);
    values[AT_START] = time.start;
    values[AT_END] = time.end;
    values[AT_KIND] = rows->kind_name;
    values[AT_NAME] = selected->name[row];
    values[AT_PID] = track->pid;
    values[AT_TID] = track->tid;
    values[AT_GPU] = track->gpu;
    values[AT_CONTEXT] = track->context;
    values[AT_STREAM] = track->stream;
    values[AT_STREAM_NAME] = rows->stream_names[selected->spans->track[row]];
    values[AT_DOMAIN] = track->domain;
    block->facts[block->count] = &rows->facts;
    block->spans[block->count++] = row;
    return values;
}

static void declare_spans(struct needs *needs, const struct query *query G_GNUC_UNUSED)
{
    need_selected(needs, ALL_KIND_BITS, SELECT_STRICT, 0);
    need_span_facts(needs, ALL_KIND_BITS);
    need_records(needs, RECORDS_STREAM_NAMES);
}

static bool run_spans(struct run *run, GError **error)
{
    owned(classes) classes = classes_create(query_argument(run->query, "class"), error);
    if (!classes || !run_require_chosen(run, error))
        return false;
    note_profiled_apart(run->trace, run->result);
    local(row_block) block = {{run_table(run), run->trace->strings}};
    for (size_t kind = 0; kind < run->trace->kinds->len; kind++) {
        local(span_rows) rows;
        size_t count = span_rows_init(&rows, run, kind, classes);
        if (!count)
            continue;
        if (!appender_expect(&block.appender, count, error))
            return false;
        const uint32_t *order = order_by_start(run->trace, kind);
        for (size_t i = 0; i < rows.selected->count; i++)
            if (add_span(&block, &rows, row_at(order, i)) && !flush_if_full(&block))
                return true;
        if (!flush(&block))
            return true;
    }
    return true;
}

struct launch_rows {
    struct span_rows kinds[GPU_KINDS];
    const struct origins *origins;
    struct work_paths *paths;
    struct indirect_time indirect;
    int64_t count, without_call; /* of the rows so far */
};

static void launch_rows_deinit(struct launch_rows *rows)
{
    for (size_t kind = 0; kind < GPU_KINDS; kind++)
        span_rows_deinit(&rows->kinds[kind]);
}

static bool add_launch(struct row_block *block, struct launch_rows *rows, struct work work)
{
    int64_t *values = add_span(block, &rows->kinds[work.kind], work.row);
    if (!values)
        return false;
    uint32_t call = rows->origins->launches[work.kind][work.row];
    const struct trace *trace = rows->origins->trace;
    const struct spans *calls = trace_kind(trace, KIND_API);
    bool has_call = call != NO_ROW;
    rows->count++;
    rows->without_call += !has_call;
    values[AT_TID] = has_call ? span_track(trace, calls, call)->tid : NO_VALUE;
    values[AT_CALL] = has_call ? calls->name[call] : NO_VALUE;
    values[AT_CALL_START] = has_call ? calls->start[call] : NO_VALUE;
    values[AT_CALL_END] = has_call ? calls->end[call] : NO_VALUE;
    uint64_t links;
    values[AT_PATH] = work_path(rows->paths, work, &links);
    indirect_time_add(&rows->indirect, links, values[AT_DURATION]);
    return true;
}

static bool has_start_end_ranges(const struct trace *trace)
{
    const GArray *tracks = trace_kind(trace, KIND_NVTX)->tracks;
    for (size_t i = 0; i < tracks->len; i++)
        if (BIT(trace_track(trace, g_array_index(tracks, uint32_t, i))->style) & START_END_STYLES)
            return true;
    return false;
}

static void note_launches(struct run *run, const struct launch_rows *rows)
{
    note_profiled_apart(run->trace, run->result);
    note_indirect_time(run->result, &rows->indirect);
    if (has_start_end_ranges(run->trace))
        result_note(run->result, "start/end ranges do not nest, so nvtx_path leaves them out; "
                                 "nvtx_tree has their GPU work");
    if (rows->without_call)
        result_note(run->result,
                    "the launch of %s of these %s GPU operations is not in the file, so their call "
                    "is empty and their ranges are unknown",
                    readable_count(rows->without_call).text, readable_count(rows->count).text);
}

static void declare_launches(struct needs *needs, const struct query *query G_GNUC_UNUSED)
{
    need_selected(needs, GPU_KIND_BITS, SELECT_STRICT, 0);
    need_span_facts(needs, GPU_KIND_BITS);
    need_work_paths(needs);
    need_records(needs, RECORDS_STREAM_NAMES);
}

static bool run_launches(struct run *run, GError **error)
{
    owned(classes) classes = classes_create(query_argument(run->query, "class"), error);
    if (!classes || !run_require(run, GPU_KIND_BITS, error))
        return false;
    local(launch_rows) rows = {.origins = origins_of(run->selection, false),
                               .paths = work_paths_of(run->selection)};
    size_t count = 0;
    for (size_t kind = 0; kind < GPU_KINDS; kind++)
        count += span_rows_init(&rows.kinds[kind], run, kind, classes);
    local(row_block) block = {{run_table(run), run->trace->strings}};
    if (!appender_expect(&block.appender, count, error))
        return false;
    struct merged_walk walk;
    merged_walk_init(&walk, run->trace, GPU_KIND_BITS);
    uint32_t row = 0;
    bool wants_more = true;
    for (const struct spans *spans; wants_more && (spans = merged_walk_next(&walk, &row));)
        wants_more =
            !add_launch(&block, &rows, (struct work){spans->kind, row}) || flush_if_full(&block);
    if (wants_more)
        flush(&block);
    note_launches(run, &rows);
    return true;
}

/* clang-format off */
#define SPAN_COLUMNS(thread_help)                                                                  \
    {"start_ns", COLUMN_TIME, "The start"},                                                        \
    {"end_ns", COLUMN_TIME, "The end"},                                                            \
    {"duration_ns", COLUMN_DURATION, "The time that counts in the window"},                        \
    {"kind", COLUMN_TEXT, "As for --kind"},                                                        \
    {"name", COLUMN_TEXT, "A kernel's is demangled"},                                              \
    {"pid", COLUMN_ID, "The process"},                                                             \
    {"tid", COLUMN_ID, thread_help, .flags = OPTIONAL},                                            \
    {"gpu", COLUMN_ID, "The physical GPU", .flags = OPTIONAL},                                     \
    {"context", COLUMN_ID, "The CUDA context", .flags = MACHINES_ONLY},                            \
    {"stream", COLUMN_ID, "The CUDA stream", .flags = OPTIONAL},                                   \
    {"stream_name", COLUMN_TEXT, "The name that the program gave it", .flags = OPTIONAL},          \
    {"correlation_id", COLUMN_ID, "With pid, joins a call to its work", .flags = MACHINES_ONLY},   \
    {"class", COLUMN_TEXT, "Of GPU work: gemm, attention, copy, ...", .flags = OPTIONAL},          \
    {"bytes", COLUMN_BYTES, "Of a copy or a memset", .flags = OPTIONAL},                           \
    {"grid_x", COLUMN_COUNT, "A kernel's grid, in blocks", .flags = MACHINES_ONLY},                \
    {"grid_y", COLUMN_COUNT, "Likewise", .flags = MACHINES_ONLY},                                  \
    {"grid_z", COLUMN_COUNT, "Likewise", .flags = MACHINES_ONLY},                                  \
    {"block_x", COLUMN_COUNT, "A kernel's block, in threads", .flags = MACHINES_ONLY},             \
    {"block_y", COLUMN_COUNT, "Likewise", .flags = MACHINES_ONLY},                                 \
    {"block_z", COLUMN_COUNT, "Likewise", .flags = MACHINES_ONLY}
/* clang-format on */

static const struct table_spec span_table = {
    .title = "Spans",
    .columns =
        (const struct column[]){SPAN_COLUMNS("The thread"),
                                {"domain", COLUMN_TEXT,
                                 "The NVTX domain, or a family within the kind", .flags = OPTIONAL},
                                {0}},
    .flags = TABLE_STREAMED};

static const struct table_spec launch_table = {
    .title = "GPU work and its launches",
    .columns =
        (const struct column[]){
            SPAN_COLUMNS("The thread that made the call"),
            {"call", COLUMN_TEXT,
             "The CUDA call that launched it; empty if that is not in the file",
             .flags = MACHINES_ONLY},
            {"call_start_ns", COLUMN_TIME, "That call's start", .flags = MACHINES_ONLY},
            {"call_end_ns", COLUMN_TIME, "That call's end", .flags = MACHINES_ONLY},
            {"nvtx_path", COLUMN_TEXT,
             "The push/pop ranges that own it, from the outermost, between slashes",
             .flags = OPTIONAL},
            {0}},
    .flags = TABLE_STREAMED};

const struct report span_reports[] = {
    {"spans", "Every span, kind by kind and by start", declare_spans, run_spans, &span_table,
     .arguments = "class=NAME=REGEX"},
    {"launches", "Every piece of GPU work by start, with its launch and NVTX path",
     declare_launches, run_launches, &launch_table, .arguments = "class=NAME=REGEX"},
    {0},
};
