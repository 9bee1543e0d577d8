/* What a file holds, and what was skipped in reading it. */
#include "reports/report.h"

#include "analysis/gpu/collectives.h"
#include "base/units.h"

enum { FILE_FACTS, GPUS, PROCESSES, KINDS, SKIPPED, DIAGNOSTICS, ENVIRONMENT };

#define PAIR                                                         \
    (const struct column[])                                          \
    {                                                                \
        {"key", COLUMN_TEXT}, {"value", COLUMN_ANY, .flags = UNCUT}, \
        {                                                            \
            0                                                        \
        }                                                            \
    }

static const struct table_spec tables[] = {
    [FILE_FACTS] = {"file", "File", NULL, PAIR, TABLE_HEADLESS},
    [GPUS] = {"gpus", "GPUs", NULL,
              (const struct column[]){
                  {"gpu", COLUMN_ID},
                  {"name", COLUMN_TEXT},
                  {"bus", COLUMN_TEXT},
                  {"cuda_ordinal", COLUMN_ID,
                   "As the file's events number it, or else in a process that sees every GPU"},
                  {"used", COLUMN_TEXT, "Whether it has events"},
                  {0}},
              TABLE_QUIET, "gpu"},
    [PROCESSES] = {"processes", "Processes with events", NULL,
                   (const struct column[]){{"pid", COLUMN_ID},
                                           {"mpi_rank", COLUMN_ID, .flags = OPTIONAL},
                                           {"threads", COLUMN_COUNT},
                                           {"name", COLUMN_TEXT},
                                           {0}},
                   TABLE_QUIET | TABLE_RANKED, "pid"},
    [KINDS] = {"kinds", "Events", NULL,
               (const struct column[]){{"kind", COLUMN_TEXT},
                                       {"count", COLUMN_COUNT},
                                       {"start_ns", COLUMN_TIME, "Of the first"},
                                       {"end_ns", COLUMN_TIME, "Of the last"},
                                       {"what", COLUMN_TEXT},
                                       {0}},
               TABLE_QUIET},
    [SKIPPED] = {"skipped", "Rows that were skipped or repaired", NULL,
                 (const struct column[]){
                     {"kind", COLUMN_TEXT}, {"count", COLUMN_COUNT}, {"what", COLUMN_TEXT}, {0}},
                 TABLE_QUIET},
    [DIAGNOSTICS] = {"diagnostics", "What the profiler said", NULL,
                     (const struct column[]){{"severity", COLUMN_TEXT},
                                             {"pid", COLUMN_ID},
                                             {"text", COLUMN_TEXT, .flags = UNCUT},
                                             {0}},
                     TABLE_QUIET | TABLE_RANKED},
    [ENVIRONMENT] = {"environment", "The captured environment, only with --environment", NULL, PAIR,
                     TABLE_QUIET},
    {0},
};

#define DESCRIBED_PARTS                                                              \
    (BIT(PART_FILE) | BIT(PART_GPUS) | BIT(PART_SESSION) | BIT(PART_COUNTERS) |      \
     BIT(PART_INVENTORY) | BIT(PART_RECORDS + RECORDS_PROCESSES) |                   \
     BIT(PART_RECORDS + RECORDS_SAMPLES) | BIT(PART_RECORDS + RECORDS_DIAGNOSTICS) | \
     BIT(PART_RECORDS + RECORDS_UNREAD))

static void add_facts(struct table *table, const GArray *facts)
{
    for (size_t i = 0; i < facts->len; i++)
        TABLE_ADD(table, name_cell(g_array_index(facts, struct fact, i).topic),
                  name_cell(g_array_index(facts, struct fact, i).text));
}

static void add_file(struct run *run)
{
    struct trace *trace = run->trace;
    const struct session *session = trace_session(trace);
    struct interval capture = trace_extent(trace);

    struct table *table = run_table(run);
    TABLE_ADD(table, text_cell("path"), text_cell(trace->path));
    for (size_t part = 0; part < TRACE_PARTS; part++)
        if (DESCRIBED_PARTS & BIT(part))
            add_facts(table, trace->facts[part]);
    const struct records *unread = trace_records(trace, RECORDS_UNREAD);
    for (size_t row = 0; row < unread->count; row++)
        if (unread->field[UNREAD_SORT][row] == UNREAD_TABLE)
            TABLE_ADD(table, text_cell("not understood"),
                      string_cell(run, unread->field[UNREAD_TEXT][row]));
    g_autoptr(GDateTime) started =
        session->utc_ns > 0 ? g_date_time_new_from_unix_utc(session->utc_ns / 1000000000) : NULL;
    g_autofree char *date = started ? g_date_time_format_iso8601(started) : NULL;
    const struct cell pairs[][2] = {
        {text_cell("captured at"), text_cell(date)},
        {text_cell("host"), string_cell(run, session->host)},
        {text_cell("program"), string_cell(run, session->launch)},
        {text_cell("cores"), integer_cell(session->core_count)},
        {text_cell("gpu numbers"),
         text_cell(trace_has_unmapped_gpu(trace, ALL_KIND_BITS)
                       ? "CUDA ordinals: the file does not map them to cards"
                       : NULL)},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(pairs); i++)
        if (pairs[i][1].type != CELL_NULL)
            table_add(table, pairs[i]);
    g_autofree char *extent =
        g_strdup_printf("%s, --time %s", readable_duration((double)interval_length(capture)).text,
                        typed_window(capture.start, capture.end).text);
    TABLE_ADD(table, text_cell("capture"),
              text_cell(interval_length(capture) ? extent : "no events"));
    TABLE_ADD(table, text_cell("capture_start_ns"), integer_cell(capture.start));
    TABLE_ADD(table, text_cell("capture_end_ns"), integer_cell(capture.end));
}

static void add_gpus_and_processes(struct run *run)
{
    struct trace *trace = run->trace;
    local(keys) used = {1, sizeof(int64_t)};
    local(keys) threads = {2};
    local(keys) processes = {1, sizeof(int64_t)};
    for (uint32_t i = 0; i < trace->tracks.count; i++) {
        const struct track *track = trace_track(trace, i);
        uint32_t known = threads.count;
        if (track->ordinal != NO_VALUE)
            *(int64_t *)keys_at(&used, &track->gpu) =
                MAX(*(int64_t *)keys_at(&used, &track->gpu), track->ordinal);
        if (track->pid != NO_VALUE)
            *(int64_t *)keys_at(&processes, &track->pid) +=
                track->tid != NO_VALUE && keys_add(&threads, KEY(track->pid, track->tid)) == known;
    }
    struct table *table = result_add_table(run->result, &tables[GPUS]);
    const GArray *gpus = trace_gpus(trace)->list;
    for (size_t i = 0; i < gpus->len; i++) {
        const struct gpu *gpu = &g_array_index(gpus, struct gpu, i);
        const int64_t *ordinal = keys_lookup(&used, &gpu->id);
        TABLE_ADD(table, integer_cell(gpu->id), string_cell(run, gpu->name),
                  string_cell(run, gpu->bus), integer_cell(ordinal ? *ordinal : gpu->ordinal),
                  text_cell(ordinal ? "yes" : "no"));
    }
    for (uint32_t i = 0; i < used.count; i++)
        if (!trace_gpu(trace, keys_key(&used, i)[0]))
            TABLE_ADD(table, integer_cell(keys_key(&used, i)[0]), NULL_CELL, NULL_CELL,
                      integer_cell(*(int64_t *)keys_value(&used, i)), text_cell("yes"));
    table = result_add_table(run->result, &tables[PROCESSES]);
    for (uint32_t i = 0; i < processes.count; i++) {
        int64_t pid = keys_key(&processes, i)[0];
        TABLE_ADD(table, integer_cell(pid), integer_cell(find_mpi_rank(trace, pid)),
                  integer_cell(*(int64_t *)keys_value(&processes, i)),
                  name_cell(trace_process_name(trace, pid)));
    }
}

static void add_count(struct table *table, const char *kind, size_t count, const char *what)
{
    if (count)
        TABLE_ADD(table, text_cell(kind), integer_cell((int64_t)count), NULL_CELL, NULL_CELL,
                  text_cell(what));
}

static void add_kinds(struct run *run)
{
    struct trace *trace = run->trace;
    struct table *table = result_add_table(run->result, &tables[KINDS]);
    for (size_t kind = 0; kind < trace->kinds->len; kind++) {
        const struct spans *spans = trace_kind(trace, kind);
        if (spans->census.count)
            TABLE_ADD(
                table, text_cell(spans->about.name), integer_cell((int64_t)spans->census.count),
                integer_cell(spans->census.bounds.start), integer_cell(spans->census.bounds.end),
                text_cell(kind < BUILTIN_KINDS ? spans->about.what
                                               : "another table with start and end"));
    }
    size_t samples = 0;
    for (size_t i = 0; i < trace_counters(trace)->len; i++)
        samples += ((struct counter *)trace->counters->pdata[i])->total;
    add_count(table, "(samples)", trace_records(trace, RECORDS_SAMPLES)->count, "CPU samples");
    add_count(table, "(metrics)", samples, "samples of counters");
    g_autoptr(GError) cause = NULL;
    if (trace_count(trace, BIT(KIND_API)) && !run_require(run, GPU_KIND_BITS, &cause))
        result_note(run->result, "%s", cause->message);
}

static void add_flaws(struct run *run)
{
    struct table *table = result_add_table(run->result, &tables[SKIPPED]);
    for (size_t kind = 0; kind < run->trace->kinds->len; kind++) {
        const struct spans *spans = trace_kind(run->trace, kind);
        for (int flaw = 0; flaw < FLAWS; flaw++)
            if (spans->census.flaws[flaw])
                TABLE_ADD(table, text_cell(spans->about.name),
                          integer_cell((int64_t)spans->census.flaws[flaw]),
                          text_cell(flaw_descriptions[flaw]));
    }
}

static void add_diagnostics(struct run *run)
{
    static const struct {
        int64_t level;
        const char *name;
    } severities[] = {{SEVERITY_ERROR, "error"}, {SEVERITY_WARNING, "warning"}, {NO_VALUE, "info"}};
    const struct records *messages = trace_records(run->trace, RECORDS_DIAGNOSTICS);
    struct table *table = result_add_table(run->result, &tables[DIAGNOSTICS]);
    for (size_t i = 0; i < G_N_ELEMENTS(severities); i++) {
        for (size_t row = 0; row < messages->count; row++) {
            int64_t level = messages->field[DIAGNOSTIC_SEVERITY][row],
                    pid = messages->field[DIAGNOSTIC_PID][row];
            if ((level == SEVERITY_ERROR || level == SEVERITY_WARNING ? level : NO_VALUE) ==
                severities[i].level)
                TABLE_ADD(table, text_cell(severities[i].name), integer_cell(pid ? pid : NO_VALUE),
                          string_cell(run, messages->field[DIAGNOSTIC_TEXT][row]));
        }
    }
}

static void declare_info(struct needs *needs, const struct query *query)
{
    needs->tracked = ALL_KIND_BITS;
    needs->parts = DESCRIBED_PARTS;
    need_mpi_rank(needs);
    if (query_argument(query, "environment"))
        need_part(needs, PART_ENVIRONMENT);
}

static bool run_info(struct run *run, GError **error G_GNUC_UNUSED)
{
    add_file(run);
    add_gpus_and_processes(run);
    add_kinds(run);
    add_flaws(run);
    add_diagnostics(run);
    if (query_argument(run->query, "environment"))
        add_facts(result_add_table(run->result, &tables[ENVIRONMENT]), run->trace->environment);
    return true;
}

const struct report info_reports[] = {
    {"info", "Versions, GPUs, processes, kinds and counts, and warnings", declare_info, run_info,
     tables, NULL, "environment",
     .help = "It describes the whole file, whatever is selected. The environment can hold secrets.",
     .has_several_tables = true},
    {0},
};
