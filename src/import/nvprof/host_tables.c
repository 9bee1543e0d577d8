/* Strings, names and GPUs, and what the host did. */
#include "import/nvprof/importer.h"

#include <string.h>

void row_bytes(const struct table_row *row, size_t column, void *bytes, size_t size)
{
    const struct batch_column *values = &row->batch->columns[column];
    memset(bytes, 0, size);
    if (values->type[row->index] == VALUE_BLOB)
        memcpy(bytes, values->value[row->index].bytes, MIN(size, values->size[row->index]));
}

static struct track thread_track(struct nvprof_import *import, int64_t pid, int64_t tid)
{
    struct track track = BLANK_TRACK;
    track.pid = import->pid = import->pid == NO_VALUE ? pid : import->pid;
    track.tid = tid;
    return track;
}

enum { OF_PROCESS = 1, OF_THREAD };

struct track row_owner(const struct table_row *row, size_t column)
{
    uint32_t ids[2];
    row_bytes(row, column + 1, ids, sizeof ids);
    int64_t sort = row_integer(row, column);
    return thread_track(row->import, sort == OF_PROCESS || sort == OF_THREAD ? ids[0] : NO_VALUE,
                        sort == OF_THREAD ? ids[1] : NO_VALUE);
}

static void read_string(const struct table_row *row)
{
    enum { ID, TEXT };
    const struct batch_column *texts = &row->batch->columns[TEXT];
    /* String 0 is a placeholder for none. */
    if (texts->type[row->index] < VALUE_TEXT || !row_integer(row, ID))
        return;
    row->import->has_long_name |= texts->size[row->index] > MAX_NAME_BYTES;
    *(uint32_t *)keys_at(&row->import->strings, KEY(row_integer(row, ID))) = strings_intern(
        row->import->trace->strings, texts->value[row->index].bytes, texts->size[row->index]);
}

/** A process is named by its command line, whose arguments can hold secrets. */
static void read_name(const struct table_row *row)
{
    enum { NAME, OWNER };
    struct trace *trace = row->import->trace;
    struct track owner = row_owner(row, OWNER);
    const char *name = trace_text(trace, row_string(row, NAME));
    if (row_integer(row, OWNER) == OF_THREAD)
        build_record(trace, RECORDS_THREADS,
                     KEY(owner.pid, owner.tid, row_string(row, NAME), NO_VALUE),
                     THREAD_PRIORITY + 1);
    if (row_integer(row, OWNER) != OF_PROCESS || trace->session.launch)
        return;
    trace->session.launch = strings_intern(trace->strings, name, strcspn(name, " "));
    build_record(trace, RECORDS_PROCESSES, KEY(owner.pid, trace->session.launch), PROCESS_NAME + 1);
    build_environment(trace, "command line", name);
}

static void read_device(const struct table_row *row)
{
    enum { ID, NAME, MULTIPROCESSORS, MAX_GPUS = 4096 };
    int64_t id = row_id(row, ID);
    if ((uint64_t)id < MAX_GPUS)
        build_gpu(row->import->trace,
                  (struct gpu){id, id, row_string(row, NAME),
                               .multiprocessors = row_id(row, MULTIPROCESSORS)});
}

const struct table_reader description_readers[] = {
    {"StringTable", "_id_ value", read_string},
    {ACTIVITY("NAME"), "name objectKind objectId", read_name},
    {ACTIVITY("DEVICE"), "id name numMultiprocessors", read_device},
    {0},
};

/* The tables of spans start with their times. Returns NO_ROW if those are of no use. */
static size_t add_span(const struct table_row *row, size_t kind, const char *name,
                       struct track track)
{
    struct trace *trace = row->import->trace;
    struct interval time = {row_time(row, 0), row_time(row, 1)};
    return build_accepts(trace, kind, time)
               ? build_span(trace, kind, time, strings_add(trace->strings, name),
                            build_track(trace, kind, &track, false))
               : NO_ROW;
}

#define NAME_AT(names, code) ((uint64_t)(code) < G_N_ELEMENTS(names) ? (names)[code] : "")

enum { OF_RUNTIME, OF_DRIVER };

static void read_call(const struct table_row *row)
{
    enum { PID = 2, TID, FUNCTION, CORRELATION, RESULT };
    static const char *const runtime[] = {
#include "import/nvprof/runtime_calls.inc"
    };
    static const char *const driver[] = {
#include "import/nvprof/driver_calls.inc"
    };
    int64_t id = row_integer(row, FUNCTION);
    const char *name = row->variant == OF_DRIVER ? NAME_AT(driver, id) : NAME_AT(runtime, id);
    g_autofree char *numbered =
        *name ? NULL
              : g_strdup_printf("(%s call %u)", row->variant == OF_DRIVER ? "driver" : "runtime",
                                (unsigned)id);
    size_t call = add_span(row, KIND_API, numbered ?: name,
                           thread_track(row->import, row_id(row, PID), row_id(row, TID)));
    if (call == NO_ROW)
        return;
    build_attribute(row->import->trace, KIND_API, call, ATTR_CORRELATION, row_id(row, CORRELATION));
    build_attribute(row->import->trace, KIND_API, call, ATTR_RESULT, row_id(row, RESULT));
}

static void read_overhead(const struct table_row *row)
{
    enum { SORT = 2, OWNER, OF_COMPILER = 1, SORT_SHIFT = 16 };
    static const char *const names[] = {"Unknown",
                                        "CUPTI Buffer Flush",
                                        "CUPTI Instrumentation",
                                        "CUPTI Resource",
                                        "Runtime Triggered Module Loading",
                                        "Lazy Function Loading",
                                        "Command Buffer Full",
                                        "Activity Buffer Request",
                                        "UVM Activity Initialisation"};
    int64_t sort = row_integer(row, SORT);
    const char *name = sort == OF_COMPILER ? "Driver Compiler" : NAME_AT(names, sort >> SORT_SHIFT);
    struct track track = row_owner(row, OWNER);
    if (track.tid == NO_VALUE)
        track = thread_of_overhead(&row->import->finder, name,
                                   (struct interval){row_time(row, 0), row_time(row, 1)}, track);
    add_span(row, KIND_OVERHEAD, *name ? name : names[0], track);
}

static void read_openacc(const struct table_row *row)
{
    enum { PID = 2, TID, SORT, SOURCE, LINE };
    static const char *const names[] = {"Unknown",
                                        "Device Init",
                                        "Device Shutdown",
                                        "Runtime Shutdown",
                                        "Enqueue Launch",
                                        "Enqueue Upload",
                                        "Enqueue Download",
                                        "Wait",
                                        "Implicit Wait",
                                        "Compute Construct",
                                        "Update",
                                        "Enter Data",
                                        "Exit Data",
                                        "Create",
                                        "Delete",
                                        "Alloc",
                                        "Free"};
    const char *name = NAME_AT(names, row_integer(row, SORT));
    size_t event = add_span(row, KIND_OPENACC, *name ? name : names[0],
                            thread_track(row->import, row_id(row, PID), row_id(row, TID)));
    if (event == NO_ROW || !row_string(row, SOURCE))
        return;
    build_attribute(row->import->trace, KIND_OPENACC, event, ATTR_FILE, row_string(row, SOURCE));
    build_attribute(row->import->trace, KIND_OPENACC, event, ATTR_LINE, row_id(row, LINE));
}

#define CALL_COLUMNS "start end processId threadId cbid correlationId returnValue"
#define OPENACC_COLUMNS "start end cuProcessId cuThreadId eventKind srcFile lineNo"

const struct table_reader host_readers[] = {
    {ACTIVITY("RUNTIME"), CALL_COLUMNS, read_call, OF_RUNTIME},
    {ACTIVITY("DRIVER"), CALL_COLUMNS, read_call, OF_DRIVER},
    {ACTIVITY("OVERHEAD"), "start end overheadKind objectKind objectId", read_overhead},
    {ACTIVITY("MARKER"), "id flags timestamp name domain objectKind objectId", read_marker},
    {ACTIVITY("MARKER_DATA"), "id category payloadKind payload", read_marker_data},
    {ACTIVITY("OPENACC_DATA"), OPENACC_COLUMNS, read_openacc},
    {ACTIVITY("OPENACC_LAUNCH"), OPENACC_COLUMNS, read_openacc},
    {ACTIVITY("OPENACC_OTHER"), OPENACC_COLUMNS, read_openacc},
    {0},
};
