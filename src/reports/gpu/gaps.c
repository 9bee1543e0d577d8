/* GPUs and other engines: which there are, who used them, and when they were idle. */
#include "reports/families.h"

#include "analysis/gpu/gaps.h"
#include "base/units.h"

/** What `gpus` learns about a GPU from other places than its own row. */
struct gpu_links {
    json_t *ordinals, *type_ids;
};

static struct gpu_links *links_of(struct keys *gpus, int64_t gpu)
{
    struct gpu_links *links = keys_at(gpus, &gpu);
    if (!links->ordinals)
        *links = (struct gpu_links){json_object(), json_array()};
    return links;
}

static void link_gpus(struct run *run, struct keys *gpus)
{
    struct trace *trace = run->trace;
    const struct gpus *known = trace_gpus(trace);
    for (size_t i = 0; i < known->list->len; i++)
        links_of(gpus, g_array_index(known->list, struct gpu, i).id);
    for (uint32_t i = 0; i < known->ordinals.count; i++)
        json_object_set_new(links_of(gpus, *(int64_t *)keys_value(&known->ordinals, i))->ordinals,
                            decimal_shifted(keys_key(&known->ordinals, i)[0], 0).text,
                            json_integer(keys_key(&known->ordinals, i)[1]));
    for (size_t kind = 0; kind < GPU_KINDS; kind++)
        trace_want(trace, kind, 0);
    trace_spans(trace, KIND_KERNEL, 0);
    for (uint32_t i = 0; i < trace->tracks.count; i++) {
        const struct track *track = trace_track(trace, i);
        if (track->ordinal != NO_VALUE && track->pid != NO_VALUE)
            json_object_set_new(links_of(gpus, track->gpu)->ordinals,
                                decimal_shifted(track->pid, 0).text, json_integer(track->ordinal));
    }
    const GPtrArray *counters = trace_counters(trace);
    for (size_t i = 0; i < counters->len; i++) {
        const struct counter *counter = counters->pdata[i],
                             *previous = i ? counters->pdata[i - 1] : NULL;
        if (counter->source == COUNTER_GPU && (!previous || previous->type_id != counter->type_id))
            json_array_append_new(links_of(gpus, counter->gpu)->type_ids,
                                  json_integer(counter->type_id));
    }
}

static bool run_gpus(struct run *run, GError **error)
{
    local(keys) gpus = {1, sizeof(struct gpu_links)};
    link_gpus(run, &gpus);
    if (!gpus.count)
        return run_lacks(run, PART_GPUS, "cards", "--trace=cuda", error);
    struct table *table = run_table(run);
    for (uint32_t i = 0; i < gpus.count; i++) {
        int64_t gpu = keys_key(&gpus, i)[0];
        const struct gpu *device = trace_gpu(run->trace, gpu) ?: &(struct gpu){gpu, NO_VALUE};
        const struct gpu_links *links = keys_value(&gpus, i);
        g_autofree char *ordinals = json_dumps(links->ordinals, JSON_SORT_KEYS);
        g_autofree char *type_ids = json_dumps(links->type_ids, 0);
        if (selection_has_gpu(run->selection, gpu))
            TABLE_ADD(table, integer_cell(gpu), string_cell(run, device->name),
                      string_cell(run, device->bus), string_cell(run, device->uuid),
                      integer_cell(device->ordinal), text_cell(ordinals), text_cell(type_ids));
        json_decref(links->ordinals);
        json_decref(links->type_ids);
    }
    if (run->trace->has_unmapped_gpu)
        result_note(run->result,
                    "the file does not map CUDA ordinals to GPUs, so gpu is the ordinal");
    return true;
}

static const struct table_spec context_tables[] = {
    {"processes", "GPU time by process", "Percentages are shares of the window.",
     (const struct column[]){{"gpu", COLUMN_ID},
                             {"pid", COLUMN_ID},
                             {"name", COLUMN_TEXT, .flags = OPTIONAL},
                             {"count", COLUMN_COUNT, "Turns on the GPU", FOLD_SUM},
                             {"total_ns", COLUMN_DURATION, "Sum of their durations", FOLD_SUM},
                             {"window_ns", COLUMN_DURATION, NULL, FOLD_MAX, .flags = MACHINES_ONLY},
                             {"window_pct", COLUMN_PERCENT, "The total as a share of the window",
                              FOLD_RATIO, "total_ns", "window_ns", WITH_BAR},
                             {0}},
     TABLE_GROUPED, "gpu,-total_ns"},
    {"intervals", "When each context had the GPU", NULL,
     (const struct column[]){{"gpu", COLUMN_ID},
                             {"pid", COLUMN_ID},
                             {"context", COLUMN_ID},
                             {"start_ns", COLUMN_TIME},
                             {"end_ns", COLUMN_TIME},
                             {"duration_ns", COLUMN_DURATION},
                             {0}},
     TABLE_RANKED, "start_ns"},
    {0},
};

static bool run_contexts(struct run *run, GError **error)
{
    if (!run_require(run, BIT(KIND_GPU_CONTEXT), error))
        return false;
    const struct selected *selected =
        select_spans(run->selection, KIND_GPU_CONTEXT, 0, SELECT_STRICT);
    int64_t window = intervals_length(selection_window(run->selection)), duration;
    struct table *processes = run_table(run),
                 *intervals = result_add_table(run->result, &context_tables[1]);
    for (size_t row = 0; row < selected->count; row++) {
        if (!selected_take(selected, row, &duration))
            continue;
        const struct track *track = span_track(run->trace, selected->spans, row);
        struct cell gpu = integer_cell(track->gpu), pid = integer_cell(track->pid);
        struct interval time = selected_shown(selected, row);
        TABLE_ADD(processes, gpu, pid, name_cell(trace_process_name(run->trace, track->pid)),
                  integer_cell(1), integer_cell(duration), integer_cell(window));
        TABLE_ADD(intervals, gpu, pid, integer_cell(track->context), integer_cell(time.start),
                  integer_cell(time.end), integer_cell(duration));
    }
    return true;
}

static bool run_transfers(struct run *run, GError **error)
{
    static const enum attribute shown[] = {ATTR_BYTES, ATTR_SOURCE_GPU, ATTR_DESTINATION_GPU,
                                           ATTR_FRAME, ATTR_SKIPPED};
    const char *least_text = query_argument(run->query, "min");
    int64_t least = NO_VALUE;
    for (size_t i = 0; i < G_N_ELEMENTS(shown); i++)
        selection_want(run->selection, BIT(KIND_SLI), BIT(shown[i]));
    if ((least_text && !parse_size(least_text, &least, error)) ||
        !run_require(run, BIT(KIND_SLI), error))
        return false;
    const struct selected *selected = select_spans(run->selection, KIND_SLI, 0, SELECT_LENIENT);
    struct table *table = run_table(run);
    for (size_t row = 0; row < selected->count; row++) {
        if (!selected_has(selected, row) || selected->spans->attribute[ATTR_BYTES][row] < least)
            continue;
        struct interval time = selected_shown(selected, row);
        struct cell cells[8] = {
            integer_cell(time.start),
            integer_cell(time.end), [7] = string_cell(run, selected->name[row])};
        for (size_t i = 0; i < G_N_ELEMENTS(shown); i++)
            cells[2 + i] = integer_cell(selected->spans->attribute[shown[i]][row]);
        table_add(table, cells);
    }
    return true;
}

struct engine_use {
    int64_t count, total;
    struct intervals busy;
};

/** Adds a kind's spans to `engines`, keyed by (kind of engine, source, name), and notes its
 * `sources`. */
static void add_engine_spans(struct run *run, size_t kind, struct keys *engines,
                             struct keys *sources)
{
    const struct selected *selected = select_spans(run->selection, kind, 0, SELECT_TIME);
    const struct spans *spans = selected->spans;
    uint32_t calls = strings_add(run->trace->strings, "nvmedia");
    for (size_t i = 0; i < spans->tracks->len; i++)
        keys_add(
            sources,
            KEY(kind == KIND_NVMEDIA
                    ? calls
                    : trace_track(run->trace, g_array_index(spans->tracks, uint32_t, i))->domain));
    selected = select_spans(run->selection, kind, 0, SELECT_LENIENT);
    for (size_t row = 0; row < selected->count; row++) {
        int64_t duration,
            source = kind == KIND_NVMEDIA ? calls : span_track(run->trace, spans, row)->domain;
        if (!selected_take(selected, row, &duration))
            continue;
        size_t engine =
            kind == KIND_NVMEDIA ? kind_of_engine(trace_text(run->trace, spans->name[row])) : kind;
        struct engine_use *use = keys_at(engines, KEY((int64_t)engine, source, spans->name[row]));
        use->count++;
        use->total = add_saturating(use->total, duration);
        intervals_add(&use->busy, span_interval(spans, row));
    }
}

static bool run_accelerators(struct run *run, GError **error)
{
    static const char *const origins[][2] = {
        {"nvmedia", "NvMedia calls (--trace=nvmedia)"},
        {"ftrace", "ftrace begin and end events (--accelerator-trace=tegra-accelerators)"},
        {"soc_metrics", "SoC metrics (--soc-metrics=true)"}};
    static const size_t kinds[] = {KIND_NVMEDIA, KIND_DLA, KIND_PVA, KIND_ENGINE};
    local(keys) engines = {3, sizeof(struct engine_use)};
    local(keys) sources = {1};
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
        add_engine_spans(run, kinds[i], &engines, &sources);
    g_autoptr(GString) lacking = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(origins); i++)
        if (keys_find(&sources, KEY(strings_add(run->trace->strings, origins[i][0]))) == NO_KEY)
            g_string_append_printf(lacking, "%s%s", lacking->len ? ", " : "", origins[i][1]);
    if (!sources.count && (run_require(run, BIT(KIND_NVMEDIA) | BIT(KIND_DLA), error) ||
                           (*error)->code == ERROR_NOT_CAPTURED)) {
        g_clear_error(error);
        error_set(error, ERROR_NOT_CAPTURED,
                  "accelerator activity was not captured: the file lacks %s", lacking->str);
    }
    if (!sources.count)
        return false;
    if (lacking->len)
        result_note(run->result, "the file shows no activity through %s", lacking->str);

    const struct intervals *window = selection_window(run->selection);
    struct table *table = run_table(run);
    for (uint32_t i = 0; i < engines.count; i++) {
        const int64_t *key = keys_key(&engines, i);
        struct engine_use *use = keys_value(&engines, i);
        intervals_finish(&use->busy);
        TABLE_ADD(table, text_cell(builtin_kinds[key[0]].name), string_cell(run, key[1]),
                  integer_cell(use->count), integer_cell(use->total),
                  integer_cell(intervals_shared(&use->busy, window)),
                  integer_cell(intervals_length(window)), string_cell(run, key[2]));
        intervals_deinit(&use->busy);
    }
    return true;
}

const struct column gap_columns[] = {
    {"gpu", COLUMN_ID},
    {"start_ns", COLUMN_TIME},
    {"end_ns", COLUMN_TIME, .flags = MACHINES_ONLY},
    {"duration_ns", COLUMN_DURATION},
    {"pid", COLUMN_ID, .flags = MACHINES_ONLY},
    {"tid", COLUMN_ID, "The thread that launched the work which ended the gap", .flags = OPTIONAL},
    {"in_cuda_ns", COLUMN_DURATION, "That thread's time in CUDA calls during the gap",
     .flags = MACHINES_ONLY},
    {"in_os_ns", COLUMN_DURATION, "In OS calls", .flags = MACHINES_ONLY},
    {"on_core_ns", COLUMN_DURATION, "On a core", .flags = MACHINES_ONLY},
    {"longest_call", COLUMN_TEXT, "Its call that overlaps the gap most", .flags = MACHINES_ONLY},
    {"nvtx_range", COLUMN_TEXT, "Its innermost range over most of the gap", .flags = MACHINES_ONLY},
    {"next_work", COLUMN_TEXT, "Empty if the gap lasts to the window's end",
     .flags = MACHINES_ONLY},
    {"meanwhile", COLUMN_TEXT, "The same in words"},
    {0},
};

static char *describe_gap(const struct run *run, const struct gap *gap)
{
    if (gap->tid == NO_VALUE)
        return g_strdup(gap->next.row == NO_ROW ? "idle until the end of the window"
                                                : "the next launch is not in the file");
    GString *text = g_string_new(NULL);
    double length = (double)interval_length(gap->time);
    if (gap->range_name)
        g_string_append_printf(text, "in '%s', ", trace_text(run->trace, gap->range_name));
    int64_t in_calls = MAX(gap->in_cuda, gap->in_os);
    if ((double)in_calls >= length / 4)
        g_string_append_printf(
            text, "%.0f%% in %s calls, longest %s", 100 * (double)in_calls / length,
            in_calls == gap->in_cuda ? "CUDA" : "OS", trace_text(run->trace, gap->call_name));
    else if (gap->on_core != NO_VALUE)
        g_string_append_printf(text, "mostly outside traced calls, %.0f%% on a core",
                               100 * (double)gap->on_core / length);
    else
        g_string_append(text, "mostly outside traced calls");
    return g_string_free(text, FALSE);
}

void add_gaps(struct run *run, const struct table_spec *spec, int64_t shortest, size_t most)
{
    g_autoptr(GArray) gaps = find_gaps(run->selection, shortest, most);
    explain_gaps(run->selection, gaps);
    struct table *table = result_add_table(run->result, spec);
    table->spec.top = most;
    for (size_t i = 0; i < gaps->len; i++) {
        const struct gap *gap = &g_array_index(gaps, struct gap, i);
        g_autofree char *meanwhile = describe_gap(run, gap);
        TABLE_ADD(
            table, integer_cell(gap->gpu), integer_cell(gap->time.start),
            integer_cell(gap->time.end), integer_cell(interval_length(gap->time)),
            integer_cell(gap->pid), integer_cell(gap->tid), integer_cell(gap->in_cuda),
            integer_cell(gap->in_os), integer_cell(gap->on_core), string_cell(run, gap->call_name),
            string_cell(run, gap->range_name),
            gap->next.row == NO_ROW
                ? NULL_CELL
                : string_cell(run, trace_kind(run->trace, gap->next.kind)->name[gap->next.row]),
            text_cell(meanwhile));
    }
}

static bool run_gaps(struct run *run, GError **error)
{
    int64_t shortest = 1;
    size_t most;
    if (!query_duration(run->query, "min", &shortest, error) ||
        !query_rows(run->query, SIZE_MAX, &most, error))
        return false;
    explain_gaps_want(run->trace);
    trace_extent(run->trace);
    if (!run_require(run, GPU_KIND_BITS, error))
        return false;
    note_profiled_apart(run->trace, run->result);
    add_gaps(run, run->query->report->table, shortest, most);
    return true;
}

static const struct table_spec gpu_table = {
    NULL,
    "GPUs",
    NULL,
    (const struct column[]){
        {"gpu", COLUMN_ID, "The GPU's id, as --gpu takes it"},
        {"name", COLUMN_TEXT},
        {"bus", COLUMN_TEXT},
        {"uuid", COLUMN_TEXT},
        {"cuda_ordinal", COLUMN_ID, "In a process that sees every GPU"},
        {"ordinal_by_pid", COLUMN_JSON, "The CUDA ordinal in each process that used it"},
        {"type_ids", COLUMN_JSON, "The typeIds of its metrics"},
        {0}},
    0,
    "gpu"};

static const struct table_spec transfer_table = {
    NULL,
    "SLI peer-to-peer transfers",
    NULL,
    (const struct column[]){{"start_ns", COLUMN_TIME},
                            {"end_ns", COLUMN_TIME},
                            {"size_bytes", COLUMN_BYTES, "Of the resource"},
                            {"src_gpu", COLUMN_ID, "As the driver numbers it"},
                            {"dst_gpu", COLUMN_ID},
                            {"frame", COLUMN_ID},
                            {"skipped", COLUMN_ID},
                            {"name", COLUMN_TEXT},
                            {0}},
    TABLE_RANKED,
    "-size_bytes"};

static const struct table_spec accelerator_table = {
    NULL,
    "DLA, PVA and other engines",
    "Percentages are shares of the window. Sources can describe the same work.",
    (const struct column[]){{"kind", COLUMN_TEXT, "dla, pva or engine"},
                            {"source", COLUMN_TEXT, "nvmedia, ftrace or soc_metrics"},
                            {"count", COLUMN_COUNT, "Calls, tasks or busy samples", FOLD_SUM},
                            {"total_ns", COLUMN_DURATION, NULL, FOLD_SUM},
                            {"active_ns", COLUMN_DURATION, NULL, FOLD_SUM},
                            {"window_ns", COLUMN_DURATION, NULL, FOLD_SUM, .flags = MACHINES_ONLY},
                            {"active_pct", COLUMN_PERCENT, "Share of the window", FOLD_RATIO,
                             "active_ns", "window_ns", WITH_BAR},
                            {"name", COLUMN_TEXT, "The call, task or engine"},
                            {0}},
    TABLE_GROUPED,
    "kind,-active_ns"};

static const struct table_spec gap_table = {
    "gaps",      "Idle gaps",  "\"Meanwhile\" is about the thread that launched the next work.",
    gap_columns, TABLE_RANKED, "-duration_ns"};

const struct report device_reports[] = {
    {"gpus", "Every GPU: name, bus, UUID, CUDA ordinals and metric typeIds", run_gpus, &gpu_table,
     .reach = REACH_WINDOW},
    {"gaps", "Idle gaps of each GPU, and what the launching thread did meanwhile", run_gaps,
     &gap_table, NULL, "min=DURATION rows=N",
     .help =
         "The gaps of a GPU add up to its idle time, so they include those at the window's edges.",
     .reach = REACH_LAUNCHES},
    {"gpu_contexts", "GPU context switches as intervals, and time per process", run_contexts,
     context_tables, .reach = REACH_WINDOW, .has_several_tables = true},
    {"sli_p2p", "SLI peer-to-peer transfers by size", run_transfers, &transfer_table, NULL,
     "min=SIZE", .reach = REACH_WINDOW},
    {"accelerators", "Activity of DLA, PVA and other engines", run_accelerators, &accelerator_table,
     .help = "`nspan active` takes the same activity as the kinds dla, pva, engine and nvmedia.",
     .reach = REACH_WINDOW},
    {0},
};
