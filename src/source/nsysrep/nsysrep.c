#include "source/nsysrep/nsysrep.h"

#include "source/nsysrep/events.h"
#include "source/nsysrep/metadata.h"
#include "source/nsysrep/metrics.h"

#include <inttypes.h>

#define NEWEST_CHECKED "2026.1"
enum { FIRST_UNCHECKED = RELEASE(2026, 2, 0) };

static bool scan(struct source *source, struct scan *const *scans, size_t count, GError **error)
{
    struct nsysrep *file = (struct nsysrep *)source;
    g_autofree struct scan **event_scans = g_new(struct scan *, count);
    size_t event_count = 0;
    for (size_t i = 0; i < count; i++) {
        scans[i]->expected_rows = 0;
        if (nsysrep_map(file, scans[i]->table)->kind)
            event_scans[event_count++] = scans[i];
        else if (!metadata_scan(file, scans[i], error))
            return false;
    }
    return !event_count || events_scan(file, event_scans, event_count, error);
}

/** How much of a table rests on a mapping that no export has confirmed. */
struct doubt {
    struct scan scan;
    _Atomic uint64_t rows, values[MAX_SCAN_COLUMNS];
};

static bool count_values(void *context, unsigned worker G_GNUC_UNUSED, struct batch *batch,
                         GError **error G_GNUC_UNUSED)
{
    struct doubt *doubt = context;
    doubt->rows += batch->count;
    for (size_t i = 0; i < doubt->scan.column_count; i++) {
        uint64_t values = 0;
        for (size_t row = 0; row < batch->count; row++)
            values += batch->columns[i].type[row] != VALUE_NULL;
        doubt->values[i] += values;
    }
    return true;
}

/** NULL if the whole table is confirmed. */
static struct doubt *doubt_create(const struct source_table *table, const struct table_map *map)
{
    g_autofree struct doubt *doubt = g_new0(struct doubt, 1);
    doubt->scan = (struct scan){.table = table, .consume = count_values, .context = doubt};
    for (const struct column_map *column = map->columns; column->name; column++)
        if (column->flags & UNCONFIRMED)
            doubt->scan.columns[doubt->scan.column_count++] = column->name;
    return map->is_unconfirmed || doubt->scan.column_count ? g_steal_pointer(&doubt) : NULL;
}

static void describe_doubt(const struct doubt *doubt, source_remark *remark, void *context)
{
    g_autoptr(GString) what = g_string_new(NULL);
    for (size_t i = 0; i < doubt->scan.column_count; i++)
        if (doubt->values[i])
            g_string_append_printf(what, "%s%s", what->len ? ", " : "", doubt->scan.columns[i]);
    if (!doubt->scan.column_count && doubt->rows)
        g_string_printf(what, "all %" PRIu64 " rows", (uint64_t)doubt->rows);
    g_autofree char *text = g_strdup_printf("%s (%s): decoded, but never compared with an export",
                                            doubt->scan.table->name, what->str);
    if (what->len)
        remark(context, false, "unconfirmed", text);
}

static bool describe_events(struct nsysrep *file, source_remark *remark, void *context,
                            GError **error)
{
    g_autoptr(GPtrArray) doubts = g_ptr_array_new_with_free_func(g_free);
    const GPtrArray *tables = file->base.tables;
    g_autoptr(GPtrArray) scans = g_ptr_array_new();
    for (size_t i = 0; i < tables->len; i++) {
        struct doubt *doubt = doubt_create(tables->pdata[i], nsysrep_map(file, tables->pdata[i]));
        if (doubt) {
            g_ptr_array_add(scans, &doubt->scan);
            g_ptr_array_add(doubts, doubt);
        }
    }
    if (!scan(&file->base, (struct scan **)scans->pdata, scans->len, error))
        return false;
    census_describe(&file->census, file->base.input->path, remark, context);
    for (size_t i = 0; i < doubts->len; i++)
        describe_doubt(doubts->pdata[i], remark, context);
    return true;
}

static bool describe(struct source *source, bool thorough, source_remark *remark, void *context,
                     GError **error)
{
    struct nsysrep *file = (struct nsysrep *)source;
    const char *release = file->container.release;
    remark(context, false, "release", *release ? release : "unknown");
    if (container_release(&file->container) >= FIRST_UNCHECKED) {
        g_autofree char *text = g_strdup_printf(
            "Nsight Systems %s is newer than " NEWEST_CHECKED
            ", the last release checked against its export; it is read the same way",
            release);
        remark(context, true, "newer release", text);
    }
    return !thorough || describe_events(file, remark, context, error);
}

/** MPI calls are NVTX ranges in a .nsys-rep. Newer exports move them to tables of their own. */
static bool names_mpi_calls(const struct nsysrep *file)
{
    local(frame_buffer) buffer = {0};
    struct protobuf strings;
    if (!nsysrep_read(file, PART_STRINGS, &buffer, &strings, NULL))
        return true;
    for (struct protobuf text; protobuf_next_child(&strings, 1, &text);)
        if (protobuf_size(text) > 4 && memcmp(text.at, "MPI_", 4) == 0)
            return true;
    return false;
}

static bool leaves_undecoded(struct source *source, const char *table)
{
    struct nsysrep *file = (struct nsysrep *)source;
    if (g_str_has_prefix(table, "MPI_") && names_mpi_calls(file))
        return true;
    /* It is too rare for any unknown event to put the absence of copies in doubt. */
    if (strcmp(table, "CUPTI_ACTIVITY_KIND_MEM_DECOMPRESS") == 0)
        return false;
    if (!events_scan(file, NULL, 0, NULL))
        return true;
    /* Without a layout, samples cannot be told from other generic events. */
    if (strcmp(table, "GPU_METRICS") == 0)
        return file->census.generic && !file->metrics.layouts->len;
    return census_may_fill(&file->census, table, source_find_table(source, table));
}

static bool list_undecoded(struct source *source, source_undecoded *receive, void *context,
                           GError **error)
{
    struct nsysrep *file = (struct nsysrep *)source;
    if (!events_scan(file, NULL, 0, error))
        return false;
    census_list(&file->census, receive, context);
    return true;
}

static void deinit(struct source *source)
{
    struct nsysrep *file = (struct nsysrep *)source;
    container_deinit(&file->container);
    metric_layouts_deinit(&file->metrics);
    g_hash_table_unref(file->maps);
    g_free(file->frames);
}

static void add_tables(struct nsysrep *file, const struct table_map *maps)
{
    unsigned release = container_release(&file->container);
    for (const struct table_map *map = maps; map->name; map++) {
        if (release && release < map->since)
            continue;
        struct source_table *table = source_add_table(&file->base, map->name);
        for (const struct column_map *column = map->columns; column->name; column++)
            source_table_add_column(table, column->name,
                                    column->flags & TEXT   ? "TEXT"
                                    : column->flags & REAL ? "REAL"
                                                           : "INTEGER");
        g_hash_table_insert(file->maps, table, (void *)map);
        file->has_table[map->kind] = map->kind != EVENT_UNDECODED;
    }
}

struct source *nsysrep_source_open(const struct input *input, GError **error)
{
    static const struct source_methods methods = {scan, describe, leaves_undecoded, list_undecoded,
                                                  deinit};
    struct nsysrep *file = g_new0(struct nsysrep, 1);
    owned(source) source = &file->base;
    source_init(source, &methods, input);
    source->format = "Nsight Systems report";
    source->reader = "report decoder";
    file->maps = g_hash_table_new(NULL, NULL);
    if (!container_init(&file->container, input, error) ||
        !metric_layouts_init(&file->metrics, file, error))
        return NULL;
    add_tables(file, metadata_tables);
    add_tables(file, enum_tables);
    add_tables(file, event_tables);
    return g_steal_pointer(&source);
}
