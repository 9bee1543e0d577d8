#include "import/nsys/nsys.h"

#include "import/nsys/advice.h"
#include "import/nsys/derived_spans.h"
#include "import/nsys/facts.h"
#include "import/nsys/load.h"
#include "import/nsys/metric_reader.h"
#include "import/nsys/span_tables.h"
#include "import/nsys/unread.h"
#include "source/nsysrep/nsysrep.h"

static bool load(struct loader *loader, const struct load *asked, GError **error)
{
    struct importer *importer = (struct importer *)loader;
    return (asked->is_glance && !importer->source->skips_unread) ||
           import_load(importer, asked, error);
}

/** `tables` is "A|B", or NULL. */
static bool leaves_undecoded(struct source *source, const char *tables)
{
    if (!tables || !source->methods->leaves_undecoded)
        return false;
    g_auto(GStrv) names = g_strsplit(tables, "|", -1);
    for (char **name = names; *name; name++)
        if (source->methods->leaves_undecoded(source, *name))
            return true;
    return false;
}

static char *advise_decoding(struct loader *loader, enum topic topic)
{
    struct importer *importer = (struct importer *)loader;
    for (const struct span_table *known = span_tables; known->table; known++) {
        const char *like = known->kind == topic ? unknown_table_like(importer, known->table) : NULL;
        if (like)
            return g_strdup_printf("the table %s may hold them, which `nspan sql` can read", like);
    }
    bool is_undecoded =
        leaves_undecoded(importer->source, nsys_topic_tables(topic) ?: derived_kind_table(topic));
    for (const struct span_table *known = span_tables; known->table && !is_undecoded; known++)
        is_undecoded = known->kind == topic && leaves_undecoded(importer->source, known->table);
    g_autofree char *path = g_shell_quote(importer->trace->path);
    return is_undecoded
               ? g_strdup_printf(
                     "export it with `nsys export --type sqlite %s` and give nspan the result",
                     path)
               : NULL;
}

static void span_source_deinit(void *source)
{
    g_array_unref(((struct span_source *)source)->batches);
}

static void records_destroy(void *records)
{
    records_deinit(records);
    g_free(records);
}

static void destroy(struct loader *loader)
{
    struct importer *importer = (struct importer *)loader;
    source_destroy(importer->source);
    input_close(importer->input);
    g_array_unref(importer->span_sources);
    keys_deinit(&importer->domains);
    g_hash_table_unref(importer->fetched);
    for (size_t i = 0; i < G_N_ELEMENTS(importer->metrics); i++)
        metric_reader_destroy(importer->metrics[i]);
    g_free(importer->direct);
    keys_deinit(&importer->scattered);
    g_free(importer);
}

static struct importer *importer_create(struct trace *trace, struct input *input)
{
    struct importer *importer = g_new0(struct importer, 1);
    importer->loader = (struct loader){load, advise_decoding, destroy};
    importer->trace = trace;
    importer->input = input;
    importer->span_sources = g_array_new(FALSE, FALSE, sizeof(struct span_source));
    g_array_set_clear_func(importer->span_sources, span_source_deinit);
    importer->domains = (struct keys){2, sizeof(uint32_t)};
    importer->fetched = g_hash_table_new_full(NULL, NULL, NULL, records_destroy);
    trace->loader = &importer->loader;
    trace->advise = nsys_advice;
    return importer;
}

struct importer *nsys_importer_of(const struct trace *trace)
{
    return trace->loader && trace->loader->destroy == destroy ? (struct importer *)trace->loader
                                                              : NULL;
}

/** Such as NET_NIC_METRIC, whose periods follow each other whether or not anything happens. */
static bool holds_samples(const struct source_table *table)
{
    return g_regex_match_simple("(^|_)(metric|sample|counter)s?$", table->name, G_REGEX_CASELESS,
                                0) ||
           (source_table_column(table, "value") >= 0 &&
            source_table_column(table, "globalTid") < 0 &&
            source_table_column(table, "streamId") < 0);
}

/** A user's table called "kernel" must not pass for the built-in kind. */
static size_t add_unknown_kind(struct trace *trace, const struct source_table *table)
{
    g_autofree char *name = g_ascii_strdown(table->name, -1);
    bool is_taken = g_str_equal(name, "gpu");
    for (size_t kind = 0; kind < BUILTIN_KINDS; kind++)
        is_taken |= g_str_equal(name, builtin_kinds[kind].name);
    g_autofree char *unique = g_strconcat(is_taken ? "table_" : "", name, NULL);
    size_t kind = build_kind(trace, unique);
    if (holds_samples(table))
        keys_add(&trace->sampled_kinds, KEY((int64_t)kind));
    return kind;
}

static void add_span_source(struct importer *importer, const struct source_table *table,
                            const struct span_table *description, size_t kind)
{
    struct span_source found = {table, description, kind,
                                .batches = g_array_new(FALSE, TRUE, sizeof(struct batch_bounds))};
    for (size_t i = 0; i < importer->span_sources->len; i++)
        if (g_array_index(importer->span_sources, struct span_source, i).kind == kind)
            found.first_row += INT64_C(1) << 40;
    g_array_append_val(importer->span_sources, found);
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
        add_span_source(importer, table, known, known->kind);
        *is_known = true;
    }
    /* A view that a user added only repeats other tables. */
    if (has_times && !*is_known && !table->is_view)
        add_span_source(importer, table, &unknown_span_table,
                        add_unknown_kind(importer->trace, table));
    return true;
}

/** Refuses what is not a capture, and finds the kinds. */
static bool read_schema(struct importer *importer, GError **error)
{
    const struct source *source = importer->source;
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
    if (source_find_table(source, RECORDING_TABLE))
        importer->trace->advise = recording_advice;
    return import_facts(importer, PART_FILE, error);
}

bool nsys_open_export(struct trace *trace, struct input *input, struct source *source,
                      GError **error)
{
    struct importer *importer = importer_create(trace, input);
    importer->is_export = true;
    importer->source = source;
    return read_schema(importer, error);
}

bool nsys_open_rep(struct trace *trace, struct input *input, GError **error)
{
    struct importer *importer = importer_create(trace, input);
    importer->source = nsysrep_source_open(input, error);
    return importer->source && read_schema(importer, error);
}
