#include "record/convert/tables.h"

#include <sqlite3.h>

enum { MOST_COLUMNS = 32 };

#define SETTING "name TEXT,value TEXT"
#define PLACE "deviceId,contextId,streamId,correlationId,globalPid,"
#define ON_STREAM "start,end," PLACE
#define FRAME                                                                              \
    "id,stackDepth,symbol,module,kernelMode,unresolved,specialEntry,originalIP,thumbCode," \
    "unwindMethod"

/* A column without a type is an INTEGER. Those that nspan never fills come last. */
static const struct {
    const char *name, *columns;
} schema[EXPORT_TABLES] = {
    [TO_STRINGS] = {"StringIds", "id INTEGER PRIMARY KEY,value TEXT"},
    [TO_RECORDING] = {"META_DATA_NSPAN_RECORDING", SETTING},
    [TO_EXPORT_FACTS] = {"META_DATA_EXPORT", SETTING},
    [TO_CAPTURE_FACTS] = {"META_DATA_CAPTURE", SETTING},
    [TO_SYSTEM_FACTS] = {"TARGET_INFO_SYSTEM_ENV", SETTING},
    [TO_START_TIME] = {"TARGET_INFO_SESSION_START_TIME",
                       "utcEpochNs,utcTime TEXT,localTime TEXT,systemClockNs"},
    [TO_DETAILS] = {"ANALYSIS_DETAILS", "globalVid,duration,startTime,stopTime"},
    [TO_DIAGNOSTICS] = {"DIAGNOSTIC_EVENT",
                        "timestamp,timestampType,source,severity,text TEXT,globalPid"},
    [TO_PROCESSES] = {"PROCESSES", "globalPid,pid,name TEXT"},
    [TO_THREADS] = {"ThreadNames", "nameId,globalTid,priority"},
    [TO_RANKS] = {"MPI_RANKS", "globalTid,rank"},
    [TO_OUTPUT] = {"ProcessStreams", "globalPid,filenameId,contentId"},
    [TO_OVERHEAD] = {"PROFILER_OVERHEAD", "start,end,globalTid,nameId,returnValue"},
    [TO_NVTX] = {"NVTX_EVENTS",
                 "start,end,eventType,globalTid,domainId,text TEXT,textId,rangeId,endGlobalTid,"
                 "category,color,uint64Value,int64Value,doubleValue REAL,uint32Value,int32Value,"
                 "floatValue REAL,jsonTextId,jsonText TEXT"},
    [TO_OS_CALLS] = {"OSRT_API",
                     "start,end,eventClass,globalTid,nameId,returnValue,nestingLevel,callchainId"},
    [TO_OS_STACKS] = {"OSRT_CALLCHAINS", FRAME},
    [TO_SAMPLES] = {"COMPOSITE_EVENTS",
                    "id INTEGER PRIMARY KEY,start,cpu,threadState,globalTid,cpuCycles"},
    [TO_SAMPLE_STACKS] = {"SAMPLING_CALLCHAINS", FRAME},
    [TO_SCHEDULING] = {"SCHED_EVENTS", "start,cpu,isSchedIn,globalTid,threadState,threadBlock"},
    [TO_GPUS] = {"TARGET_INFO_GPU", "vmId,id,name TEXT,busLocation TEXT,uuid "
                                    "TEXT,totalMemory,smCount,computeMajor,computeMinor,cuDevice"},
    [TO_METRICS] = {"GPU_METRICS", "timestamp,typeId,metricId,value REAL,rawTimestamp"},
    [TO_METRIC_NAMES] = {"TARGET_INFO_GPU_METRICS",
                         "typeId,metricId,metricName TEXT,sourceId,typeName TEXT"},
    [TO_ORDINALS] = {"TARGET_INFO_CUDA_DEVICE", "gpuId,cudaId,pid"},
    [TO_CONTEXTS] = {"TARGET_INFO_CUDA_CONTEXT_INFO",
                     "hwId,vmId,processId,contextId,nullStreamId,deviceId"},
    [TO_STREAMS] = {"TARGET_INFO_CUDA_STREAM",
                    "hwId,vmId,processId,contextId,streamId,priority,flag"},
    [TO_CUDA_CALLS] =
        {"CUPTI_ACTIVITY_KIND_RUNTIME",
         "start,end,eventClass,globalTid,correlationId,nameId,returnValue,callchainId"},
    [TO_KERNELS] = {"CUPTI_ACTIVITY_KIND_KERNEL", ON_STREAM
                    "registersPerThread,gridX,gridY,gridZ,blockX,blockY,blockZ,"
                    "staticSharedMemory,dynamicSharedMemory,localMemoryPerThread,localMemoryTotal,"
                    "gridId,sharedMemoryExecuted,graphNodeId,demangledName,shortName,mangledName,"
                    "greenContextId,launchType,cacheConfig"},
    [TO_COPIES] = {"CUPTI_ACTIVITY_KIND_MEMCPY",
                   ON_STREAM "bytes,copyKind,srcKind,dstKind,graphNodeId,copyCount,srcDeviceId,"
                             "dstDeviceId,greenContextId,migrationCause,virtualAddress"},
    [TO_MEMSETS] = {"CUPTI_ACTIVITY_KIND_MEMSET",
                    ON_STREAM "value,bytes,memKind,graphNodeId,greenContextId"},
    [TO_GRAPHS] = {"CUPTI_ACTIVITY_KIND_GRAPH_TRACE", ON_STREAM "graphId,graphExecId"},
    [TO_SYNCS] = {"CUPTI_ACTIVITY_KIND_SYNCHRONIZATION", ON_STREAM "syncType,eventId"},
    [TO_CUDA_EVENTS] = {"CUPTI_ACTIVITY_KIND_CUDA_EVENT", PLACE "eventId"},
    [TO_MEMORY] = {"CUDA_GPU_MEMORY_USAGE_EVENTS",
                   "start,globalPid,deviceId,contextId,address,pc,bytes,memKind,"
                   "memoryOperationType,name TEXT,correlationId,streamId"},
};

struct insertion {
    sqlite3_stmt *statement;
    size_t bound; /* the columns that the last row set */
    char types[MOST_COLUMNS];
};

struct export_file {
    sqlite3 *database;
    struct insertion insertions[EXPORT_TABLES];
    GHashTable *strings;
    char *failure;
};

static bool check(struct export_file *file, int code)
{
    if (code != SQLITE_OK && code != SQLITE_DONE && !file->failure)
        file->failure = g_strdup(sqlite3_errmsg(file->database));
    return !file->failure;
}

static bool execute(struct export_file *file, const char *sql)
{
    return !file->failure && check(file, sqlite3_exec(file->database, sql, NULL, NULL, NULL));
}

struct export_file *export_file_create(const char *path)
{
    struct export_file *file = g_new0(struct export_file, 1);
    file->strings = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autofree char *absolute = g_canonicalize_filename(path, NULL); /* never a URI */
    check(file, sqlite3_open_v2(absolute, &file->database,
                                SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, "unix-none"));
    execute(file, "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; BEGIN");
    export_string(file, "");
    return file;
}

static bool create_table(struct export_file *file, enum export_table table)
{
    struct insertion *insertion = &file->insertions[table];
    g_auto(GStrv) columns = g_strsplit(schema[table].columns, ",", -1);
    g_autoptr(GString) create = g_string_new(NULL);
    g_autoptr(GString) insert = g_string_new(NULL);
    g_string_printf(create, "CREATE TABLE %s (", schema[table].name);
    g_string_printf(insert, "INSERT INTO %s VALUES (", schema[table].name);
    for (size_t i = 0; columns[i]; i++) {
        g_assert(i < MOST_COLUMNS);
        const char *type = strchr(columns[i], ' '), *next = columns[i + 1] ? ", " : ")";
        insertion->types[i] = type ? type[1] : 'I';
        g_string_append_printf(create, "%s%s%s", columns[i], type ? "" : " INTEGER", next);
        g_string_append_printf(insert, "?%s", next);
    }
    return execute(file, create->str) &&
           check(file,
                 sqlite3_prepare_v2(file->database, insert->str, -1, &insertion->statement, NULL));
}

static void bind_value(sqlite3_stmt *statement, int place, char type, int64_t value)
{
    double real;
    memcpy(&real, &value, sizeof real);
    const char *text = (const char *)(intptr_t)value;
    if (value == NO_VALUE)
        sqlite3_bind_null(statement, place);
    else if (type == 'I')
        sqlite3_bind_int64(statement, place, value);
    else if (type == 'R')
        sqlite3_bind_double(statement, place, real);
    else if (g_utf8_validate(text, -1, NULL))
        sqlite3_bind_text(statement, place, text, -1, SQLITE_STATIC);
    else
        sqlite3_bind_text(statement, place, g_utf8_make_valid(text, -1), -1, g_free);
}

void export_row(struct export_file *file, enum export_table table, const int64_t *values,
                size_t count)
{
    struct insertion *insertion = &file->insertions[table];
    if (file->failure || (!insertion->statement && !create_table(file, table)))
        return;
    for (size_t i = 0; i < MAX(count, insertion->bound); i++)
        bind_value(insertion->statement, (int)i + 1, insertion->types[i],
                   i < count ? values[i] : NO_VALUE);
    insertion->bound = count;
    check(file, sqlite3_step(insertion->statement));
    sqlite3_reset(insertion->statement);
}

int64_t export_string(struct export_file *file, const char *text)
{
    void *known;
    if (g_hash_table_lookup_extended(file->strings, text, NULL, &known))
        return GPOINTER_TO_UINT(known);
    unsigned id = g_hash_table_size(file->strings);
    g_hash_table_insert(file->strings, g_strdup(text), GUINT_TO_POINTER(id));
    EXPORT_ROW(file, TO_STRINGS, id, as_text(text));
    return id;
}

bool export_file_finish(struct export_file *file, const char *name, GError **error)
{
    return execute(file, "COMMIT") ||
           fail(error, ERROR_OUTPUT, "cannot write %s: %s", name, file->failure);
}

void export_file_destroy(struct export_file *file)
{
    if (!file)
        return;
    for (size_t i = 0; i < EXPORT_TABLES; i++)
        sqlite3_finalize(file->insertions[i].statement);
    sqlite3_close(file->database);
    g_hash_table_unref(file->strings);
    g_free(file->failure);
    g_free(file);
}
