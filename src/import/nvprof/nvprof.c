#include "import/nvprof/nvprof.h"

#include "import/kernel_naming.h"
#include "import/nsys/advice.h"
#include "import/nvprof/importer.h"
#include "source/sqlite/connection.h"

#include <string.h>

#define PROFILE(flags) "profile with `nvprof " flags "-o FILE PROGRAM`"
#define TIMELINE PROFILE("") ", without --metrics or --events"

static const char *advise(enum topic topic)
{
    static const char *const own[TOPICS] = {
        [KIND_KERNEL] = TIMELINE,
        [KIND_MEMCPY] = TIMELINE,
        [KIND_MEMSET] = TIMELINE,
        [KIND_SYNC] = TIMELINE,
        [KIND_OVERHEAD] = TIMELINE,
        [KIND_API] = PROFILE("--profile-api-trace all "),
        [KIND_NVTX] = "mark the code with NVTX ranges, which nvprof records",
        [KIND_OPENACC] = PROFILE("--openacc-profiling on "),
        [TOPIC_ANY_EVENTS] = "nvprof needs a GPU of compute capability 7.5 or less, so on later "
                             "ones profile with `nsys profile`",
        [TOPIC_GPU_WORK] = TIMELINE,
        [TOPIC_GPUS] = TIMELINE,
        [TOPIC_GPU_MEMORY] = PROFILE("--track-memory-allocations on "),
        [TOPIC_UNIFIED_MEMORY] = PROFILE("--unified-memory-profiling per-process-device "),
        [TOPIC_CPU_FAULTS] = PROFILE("--unified-memory-profiling per-process-device "),
    };
    return own[topic] ?: nsys_advice_for_others(topic);
}

bool is_from_nvprof(const struct source *source)
{
    bool has_activity = false;
    for (size_t i = 0; i < source->tables->len; i++)
        has_activity |=
            g_str_has_prefix(((struct source_table *)source->tables->pdata[i])->name, ACTIVITY(""));
    return has_activity && source_find_table(source, "StringTable") &&
           !source_find_table(source, "StringIds");
}

struct table_pass {
    struct nvprof_import *import;
    const struct table_reader *reader; /* NULL to count the rows only */
    int64_t rows;
};

static bool read_batch(void *context, unsigned worker G_GNUC_UNUSED, struct batch *batch,
                       GError **error)
{
    struct table_pass *pass = context;
    pass->rows += (int64_t)batch->count;
    for (size_t i = 0; pass->reader && i < batch->count; i++)
        pass->reader->read(&(struct table_row){pass->import, batch, i, pass->reader->variant});
    const struct progress *progress = pass->import->trace->progress;
    return !progress || !progress->is_cancelled || fail(error, ERROR_INPUT, "cancelled");
}

static bool read_table(struct table_pass *pass, sqlite3 *database, const struct source_table *table,
                       GError **error)
{
    g_auto(GStrv) columns = g_strsplit(pass->reader ? pass->reader->columns : "_id_", " ", -1);
    struct scan scan = {table, g_strv_length(columns), .consume = read_batch, .context = pass};
    for (size_t i = 0; i < scan.column_count; i++)
        scan.columns[i] = columns[i];
    return connection_scan(database, &scan, error);
}

/** Events must not go unnoticed. The rest describes the machine, or a kernel's metrics. */
static void tell_unread(struct trace *trace, const struct source_table *table, int64_t rows)
{
    const char *name = table->name + strlen(ACTIVITY(""));
    if (g_str_equal(name, "METRIC") || g_str_equal(name, "EVENT"))
        build_fact(trace, PART_FILE, true, "warning",
                   "nvprof collected metrics or events, which nspan does not read. It ran each "
                   "kernel alone and several times for that, so the time between kernels says "
                   "nothing about the program");
    if (source_table_column(table, "start") < 0 || source_table_column(table, "end") < 0) {
        build_fact(trace, PART_FILE, false, "left out", table->name);
        return;
    }
    g_autofree char *text =
        g_strdup_printf("the table %s is not understood, and is left out", table->name);
    build_record(trace, RECORDS_UNREAD, KEY(UNREAD_TABLE, rows, strings_add(trace->strings, text)),
                 UNREAD_TEXT + 1);
}

static bool read_tables(struct nvprof_import *import, const struct source *source, GError **error)
{
    static const struct table_reader *const lists[] = {description_readers, host_readers,
                                                       gpu_readers};
    g_autoptr(sqlite3) database = connection_open_input(source->input, error);
    g_autoptr(GPtrArray) known = g_ptr_array_new();
    for (size_t i = 0; database && i < G_N_ELEMENTS(lists); i++) {
        for (const struct table_reader *reader = lists[i]; reader->table; reader++) {
            const struct source_table *table = source_find_table(source, reader->table);
            if (table && !read_table(&(struct table_pass){import, reader}, database, table, error))
                return false;
            g_ptr_array_add(known, (void *)table);
        }
    }
    for (size_t i = 0; database && i < source->tables->len; i++) {
        const struct source_table *table = source->tables->pdata[i];
        struct table_pass pass = {import};
        if (!g_str_has_prefix(table->name, ACTIVITY("")) || g_ptr_array_find(known, table, NULL))
            continue;
        if (!read_table(&pass, database, table, error))
            return false;
        if (pass.rows)
            tell_unread(import->trace, table, pass.rows);
    }
    return database;
}

static void nvprof_import_deinit(struct nvprof_import *import)
{
    keys_deinit(&import->strings);
    keys_deinit(&import->contexts);
    keys_deinit(&import->namings);
    keys_deinit(&import->markers);
    call_finder_deinit(&import->finder);
}

bool nvprof_import(struct trace *trace, const struct source *source, GError **error)
{
    local(nvprof_import) import = {trace,
                                   NO_VALUE,
                                   .strings = {1, sizeof(uint32_t)},
                                   .contexts = {1, sizeof(int64_t)},
                                   .namings = KERNEL_NAMINGS,
                                   .markers = {1, sizeof(struct marker_rows)},
                                   .finder = {trace}};
    trace->advise = advise;
    build_format(trace, "nvprof database");
    if (!read_tables(&import, source, error))
        return false;
    if (import.has_long_name)
        return fail(error, ERROR_INPUT, "has a name longer than the limit of 1 MiB");
    add_markers(&import);
    build_ordinals_as_gpus(trace, "the process's CUDA ordinals");
    build_all_done(trace);
    return build_origin(trace, 0, error);
}
