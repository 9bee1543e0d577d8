#include "import/nsys/unread.h"

#include "base/units.h"
#include "import/nsys/record_tables.h"
#include "import/nsys/span_tables.h"

#include <stdatomic.h>
#include <string.h>

#define CUPTI_PREFIX "CUPTI_ACTIVITY_KIND_"

/** Besides those of spans and records: the tables that are read, or only describe other rows. */
static const char *const other_tables[] = {"STRINGIDS",
                                           "ENUM_*",
                                           "TARGET_INFO_*",
                                           "META_DATA_*",
                                           "EXPORT_*",
                                           "ANALYSIS_*",
                                           "SQLITE_*",
                                           "*_CALLCHAINS",
                                           "GENERIC_EVENT*",
                                           "GPU_METRICS",
                                           "SOC_METRICS",
                                           "SCHED_EVENTS",
                                           "FECS_EVENTS",
                                           "GPU_CONTEXT_SWITCH_EVENTS",
                                           "UNWINDMETHODTYPE",
                                           "NVTX_PAYLOAD_*",
                                           "NVTX_SCOPES",
                                           "OSRT_FILE_ACCESS_*",
                                           "CUDA_GRAPH_EVENTS",
                                           "CUDA_GPU_MEMORY_*_EVENTS",
                                           NULL};

static bool is_known(const struct source_table *table)
{
    g_autofree char *name = g_ascii_strup(table->name, -1);
    bool is_listed = table->is_view;
    for (const struct span_table *known = span_tables; known->table; known++)
        is_listed |= g_pattern_match_simple(known->table, name);
    for (const char *const *pattern = other_tables; *pattern; pattern++)
        is_listed |= g_pattern_match_simple(*pattern, name);
    for (size_t set = 0; set < RECORD_SETS; set++) {
        g_auto(GStrv) names = g_strsplit(record_tables[set].table ?: "", "|", -1);
        for (char **own = names; *own; own++)
            is_listed |= g_ascii_strcasecmp(*own, name) == 0;
    }
    return is_listed;
}

static bool count_batch(void *count, unsigned worker G_GNUC_UNUSED, struct batch *batch,
                        GError **error G_GNUC_UNUSED)
{
    *(_Atomic int64_t *)count += (int64_t)batch->count;
    return true;
}

/** NO_VALUE if it cannot be read. A user's own table must not fail the capture. */
static int64_t count_rows(struct source *source, const struct source_table *table)
{
    _Atomic int64_t count = 0;
    struct scan scan = {table, 1, {table->columns[0]}, count_batch, (void *)&count};
    return source_scan(source, (struct scan *[]){&scan}, 1, NULL) ? count : NO_VALUE;
}

static void add_unread(struct trace *trace, enum unread_sort sort, int64_t count, const char *text)
{
    build_record(trace, RECORDS_UNREAD, KEY(sort, count, strings_add(trace->strings, text)), 3);
}

static void add_table(struct importer *importer, const struct source_table *table)
{
    int64_t count = count_rows(importer->source, table);
    const char *kind = NULL;
    for (size_t i = 0; i < importer->span_sources->len; i++)
        if (g_array_index(importer->span_sources, struct span_source, i).table == table)
            kind = trace_kind(importer->trace,
                              g_array_index(importer->span_sources, struct span_source, i).kind)
                       ->about.name;
    g_autofree char *text =
        kind ? g_strdup_printf("the table %s is not understood, so it counts as neither GPU work "
                               "nor calls; `nspan active --kind %s` shows its rows",
                               table->name, kind)
             : g_strdup_printf("the table %s is not understood, and is left out; `nspan sql` can "
                               "read it",
                               table->name);
    if (count)
        add_unread(importer->trace, UNREAD_TABLE, count, text);
}

static void add_events(void *trace, uint64_t count, const char *what)
{
    g_autofree char *text =
        g_strdup_printf("%s %s event%s not decoded, and left out; `nspan info` says how to get %s",
                        readable_count((int64_t)count).text, what, count == 1 ? " is" : "s are",
                        count == 1 ? "it" : "them");
    add_unread(trace, UNREAD_EVENTS, (int64_t)count, text);
}

bool import_unread(struct importer *importer, GError **error)
{
    struct source *source = importer->source;
    for (size_t i = 0; importer->is_export && i < source->tables->len; i++)
        if (!is_known(source->tables->pdata[i]))
            add_table(importer, source->tables->pdata[i]);
    return !source->methods->list_undecoded ||
           source->methods->list_undecoded(source, add_events, importer->trace, error);
}

/** A user's own totals or buckets do not say when something ran and in which process. */
static bool has_events(const struct source_table *table)
{
    return source_table_column(table, "start") >= 0 && source_table_column(table, "end") >= 0 &&
           (source_table_column(table, "globalTid") >= 0 ||
            source_table_column(table, "globalPid") >= 0);
}

const char *unknown_table_like(struct importer *importer, const char *known)
{
    const char *own = known + (g_str_has_prefix(known, CUPTI_PREFIX) ? strlen(CUPTI_PREFIX) : 0);
    g_autofree char *word = g_strndup(own, strcspn(own, "_*"));
    for (size_t i = 0; importer->is_export && i < importer->source->tables->len; i++) {
        const struct source_table *table = importer->source->tables->pdata[i];
        bool is_like =
            own == known ? g_str_has_prefix(table->name, word) && strlen(word) > 2 &&
                               !g_str_equal(word, "CUDA") && !g_str_equal(word, "GPU")
                         : g_str_has_prefix(table->name, CUPTI_PREFIX) && strstr(table->name, word);
        if (is_like && has_events(table) && !is_known(table) && count_rows(importer->source, table))
            return table->name;
    }
    return NULL;
}
