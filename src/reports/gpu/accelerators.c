/* The activity of DLA, PVA and other engines beside the GPU. */
#include "reports/report.h"

struct engine_use {
    int64_t count, total;
    struct intervals busy;
};

/** Adds a kind's spans to `engines`, keyed by (kind of engine, source, name), and notes its
 * `sources`. */
static void add_engine_spans(struct run *run, size_t kind, struct keys *engines,
                             struct keys *sources)
{
    const struct selected *selected = select_spans(run->selection, kind, SELECT_TIME);
    const struct spans *spans = selected->spans;
    uint32_t calls = strings_add(run->trace->strings, "nvmedia");
    for (size_t i = 0; i < spans->tracks->len; i++)
        keys_add(
            sources,
            KEY(kind == KIND_NVMEDIA
                    ? calls
                    : trace_track(run->trace, g_array_index(spans->tracks, uint32_t, i))->domain));
    selected = select_spans(run->selection, kind, SELECT_LENIENT);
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

static const size_t kinds[] = {KIND_NVMEDIA, KIND_DLA, KIND_PVA, KIND_ENGINE};

static void declare_accelerators(struct needs *needs, const struct query *query G_GNUC_UNUSED)
{
    need_extent(needs);
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
        need_selected(needs, BIT(kinds[i]), SELECT_TIME, 0);
        need_selected(needs, BIT(kinds[i]), SELECT_LENIENT, 0);
    }
}

static bool run_accelerators(struct run *run, GError **error)
{
    static const struct {
        const char *source, *what;
        enum topic topic;
    } origins[] = {{"nvmedia", "NvMedia calls", (enum topic)KIND_NVMEDIA},
                   {"ftrace", "ftrace begin and end events", TOPIC_ENGINE_EVENTS},
                   {"soc_metrics", "SoC metrics", TOPIC_SOC_METRICS}};
    local(keys) engines = {3, sizeof(struct engine_use)};
    local(keys) sources = {1};
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
        add_engine_spans(run, kinds[i], &engines, &sources);
    g_autoptr(GString) lacking = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(origins); i++)
        if (keys_find(&sources, KEY(strings_add(run->trace->strings, origins[i].source))) == NO_KEY)
            g_string_append_printf(lacking, "%s%s (%s)", lacking->len ? ", " : "", origins[i].what,
                                   trace_advice(run->trace, origins[i].topic));
    if (!sources.count && (run_require(run, BIT(KIND_NVMEDIA) | BIT(KIND_DLA), error) ||
                           (*error)->code == ERROR_NOT_CAPTURED)) {
        g_clear_error(error);
        error_set(error, ERROR_NOT_CAPTURED,
                  "accelerator activity was not captured: the file lacks %s", lacking->str);
    }
    if (!sources.count)
        return false;
    result_note(run->result, "no real capture has confirmed this report; it follows the export's "
                             "documented schema, and the names of the ftrace events are a guess");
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

const struct report accelerator_reports[] = {
    {"accelerators", "Activity of DLA, PVA and other engines", declare_accelerators,
     run_accelerators, &accelerator_table,
     .help = "`nspan active` takes the same activity as the kinds dla, pva, engine and nvmedia."},
    {0},
};
