#include "import/nsys/importer.h"

#include "import/nsys/span_tables.h"

static bool load_spans(struct loader *loader, bool count_all, GError **error)
{
    return import_spans((struct importer *)loader, count_all, error);
}

static bool load_part(struct loader *loader, enum trace_part part, GError **error)
{
    struct importer *importer = (struct importer *)loader;
    static bool (*const loaders[PART_STACKS])(struct importer *, GError **) = {
        [PART_GPUS] = import_gpus,
        [PART_SESSION] = import_session,
        [PART_ENVIRONMENT] = import_environment,
        [PART_COUNTERS] = import_counters,
        [PART_GENERIC_CLASSES] = import_generic_classes,
        [PART_GENERIC_EVENTS] = import_generic_events,
    };
    if (part >= PART_RECORDS)
        return import_records(importer, part - PART_RECORDS, error);
    if (part >= PART_STACKS)
        return import_stacks(importer, part - PART_STACKS, error);
    return part == PART_FACTS ? import_facts(importer, true, error)
                              : loaders[part](importer, error);
}

static bool leaves_undecoded(struct loader *loader, const char *table)
{
    struct source *source = ((struct importer *)loader)->source;
    return table && source->methods->leaves_undecoded &&
           source->methods->leaves_undecoded(source, table);
}

static bool cannot_decode_kind(struct loader *loader, size_t kind)
{
    for (const struct span_table *known = span_tables; known->table; known++)
        if (known->kind == kind && leaves_undecoded(loader, known->table))
            return true;
    return leaves_undecoded(loader, derived_kind_table(kind));
}

static bool cannot_decode_part(struct loader *loader, enum trace_part part)
{
    if (part >= PART_RECORDS)
        return leaves_undecoded(loader, record_set_table(part - PART_RECORDS));
    if (part == PART_COUNTERS)
        return leaves_undecoded(loader, "GPU_METRICS") || leaves_undecoded(loader, "SOC_METRICS");
    if (part == PART_STACKS + STACKS_CUDA)
        return leaves_undecoded(loader, "CUDA_CALLCHAINS");
    return (part == PART_GENERIC_EVENTS || part == PART_GENERIC_CLASSES) &&
           leaves_undecoded(loader, "GENERIC_EVENTS");
}

static void destroy(struct loader *loader)
{
    struct importer *importer = (struct importer *)loader;
    source_destroy(importer->source);
    input_close(importer->input);
    g_array_unref(importer->span_sources);
    g_free(importer->direct);
    keys_deinit(&importer->scattered);
    g_free(importer);
}

struct importer *importer_create(struct trace *trace, struct input *input)
{
    struct importer *importer = g_new0(struct importer, 1);
    importer->loader =
        (struct loader){load_spans, load_part, cannot_decode_kind, cannot_decode_part, destroy};
    importer->trace = trace;
    importer->input = input;
    importer->span_sources = g_array_new(FALSE, FALSE, sizeof(struct span_source));
    trace->loader = &importer->loader;
    return importer;
}

struct importer *importer_of(const struct trace *trace)
{
    return trace->loader && trace->loader->destroy == destroy ? (struct importer *)trace->loader
                                                              : NULL;
}

/** A user's table called "kernel" must not pass for the built-in kind. */
static size_t add_unknown_kind(struct trace *trace, const char *table)
{
    g_autofree char *name = g_ascii_strdown(table, -1);
    bool is_taken = g_str_equal(name, "gpu");
    for (size_t kind = 0; kind < BUILTIN_KINDS; kind++)
        is_taken |= g_str_equal(name, builtin_kinds[kind].name);
    g_autofree char *unique = g_strconcat(is_taken ? "table_" : "", name, NULL);
    return trace_add_kind(trace, unique)->kind;
}

static bool add_span_sources(struct importer *importer, const struct source_table *table,
                             bool *is_known, GError **error)
{
    bool has_start = source_table_column(table, "start") >= 0;
    bool has_times = has_start && source_table_column(table, "end") >= 0;
    g_autofree char *name = g_ascii_strup(table->name, -1);
    *is_known = false;
    for (const struct span_table *known = span_tables; known->table; known++) {
        if (!g_pattern_match_simple(known->table, name))
            continue;
        if (!has_times)
            return fail(error, ERROR_INPUT, "table %s has no column '%s'; export it again",
                        table->name, has_start ? "end" : "start");
        struct span_source found = {table, known, known->kind};
        for (size_t i = 0; i < importer->span_sources->len; i++)
            if (g_array_index(importer->span_sources, struct span_source, i).kind == known->kind)
                found.first_row += INT64_C(1) << 40;
        g_array_append_val(importer->span_sources, found);
        *is_known = true;
    }
    /* A view that a user added only repeats other tables. */
    if (has_times && !*is_known && !table->is_view) {
        struct span_source found = {table, &unknown_span_table,
                                    add_unknown_kind(importer->trace, table->name)};
        g_array_append_val(importer->span_sources, found);
    }
    return true;
}

bool importer_read_schema(struct importer *importer, GError **error)
{
    const struct source *source = importer->source;
    if (source_find_table(source, "StringTable") ||
        (source_find_table(source, "CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL") &&
         !source_find_table(source, "StringIds")))
        return fail(
            error, ERROR_INPUT,
            "is an nvprof database, which nspan does not read; capture with `nsys profile`");

    static const char *const markers[] = {"StringIds",      "TARGET_INFO_GPU", "GPU_METRICS",
                                          "GENERIC_EVENTS", "SCHED_EVENTS",    "META_DATA_EXPORT"};
    bool is_capture = false, is_known;
    for (size_t i = 0; i < G_N_ELEMENTS(markers); i++)
        is_capture |= source_find_table(source, markers[i]) != NULL;
    for (size_t i = 0; i < source->tables->len; i++) {
        if (!add_span_sources(importer, source->tables->pdata[i], &is_known, error))
            return false;
        is_capture |= is_known;
    }
    if (!is_capture)
        return fail(error, ERROR_INPUT,
                    "is a SQLite database, but not an Nsight Systems export; give the .nsys-rep, "
                    "or the output of `nsys export --type sqlite`");
    return import_facts(importer, false, error);
}
