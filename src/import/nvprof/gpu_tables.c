/* GPU work, its streams and events, unified memory and allocations. */
#include "import/kernel_naming.h"
#include "import/nsys/span_tables.h"
#include "import/nvprof/importer.h"

#define WORK_COLUMNS "start end deviceId contextId streamId correlationId graphNodeId "
enum { START, END, DEVICE, CONTEXT, STREAM, CORRELATION, NODE, OWN };

static struct track gpu_track(const struct table_row *row, int64_t gpu)
{
    enum { MAX_GPU = 0xffff };
    struct track track = BLANK_TRACK;
    track.pid = row->import->pid;
    track.gpu = track.ordinal = gpu <= MAX_GPU ? gpu : NO_VALUE;
    return track;
}

/** Returns NO_ROW if its times are of no use. */
static size_t add_span(const struct table_row *row, size_t kind, uint32_t name, struct track track)
{
    struct trace *trace = row->import->trace;
    struct interval time = {row_time(row, START), row_time(row, END)};
    return build_accepts(trace, kind, time)
               ? build_span(trace, kind, time, name, build_track(trace, kind, &track, false))
               : NO_ROW;
}

static void set(const struct table_row *row, size_t kind, size_t span, enum attribute attribute,
                int64_t value)
{
    if (span != NO_ROW && value >= 0)
        build_attribute(row->import->trace, kind, span, attribute, value);
}

static size_t add_work(const struct table_row *row, size_t kind, uint32_t name)
{
    const int64_t *of_context = keys_lookup(&row->import->contexts, KEY(row_id(row, CONTEXT)));
    struct track track = gpu_track(
        row, row_id(row, DEVICE) == NO_VALUE && of_context ? *of_context : row_id(row, DEVICE));
    track.context = row_id(row, CONTEXT);
    track.stream = row_id(row, STREAM);
    size_t span = add_span(row, kind, name, track);
    set(row, kind, span, ATTR_CORRELATION, row_id(row, CORRELATION));
    set(row, kind, span, ATTR_GRAPH_NODE, row_integer(row, NODE) ?: NO_VALUE);
    return span;
}

static uint32_t label(const struct table_row *row, size_t kind, int64_t code)
{
    return strings_add(row->import->trace->strings, span_label(kind, code));
}

/** CUPTI counts them from 1. */
static int64_t row_memory(const struct table_row *row, size_t column)
{
    return row_id(row, column) > 0 ? row_id(row, column) - 1 : NO_VALUE;
}

#define KERNEL_COLUMNS                                                             \
    WORK_COLUMNS "name gridX gridY gridZ blockX blockY blockZ registersPerThread " \
                 "staticSharedMemory dynamicSharedMemory"

static void read_kernel(const struct table_row *row)
{
    struct trace *trace = row->import->trace;
    struct kernel_naming naming =
        name_kernel_from(trace, &row->import->namings,
                         row_string(row, OWN) ?: strings_add(trace->strings, "(unnamed)"));
    size_t span = add_work(row, KIND_KERNEL, naming.full);
    set(row, KIND_KERNEL, span, ATTR_SHORT_NAME, naming.base);
    set(row, KIND_KERNEL, span, ATTR_MANGLED_NAME, naming.mangled);
    for (size_t i = 0; i <= ATTR_DYNAMIC_SHARED - ATTR_GRID_X; i++)
        set(row, KIND_KERNEL, span, ATTR_GRID_X + i, row_id(row, OWN + 1 + i));
}

#define COPY_COLUMNS WORK_COLUMNS "copyKind bytes srcKind dstKind copyCount"

static void read_copy(const struct table_row *row)
{
    enum { DIRECTION = OWN, BYTES, FROM, TO, COUNT };
    size_t span = add_work(row, KIND_MEMCPY, label(row, KIND_MEMCPY, row_id(row, DIRECTION)));
    set(row, KIND_MEMCPY, span, ATTR_DIRECTION, row_id(row, DIRECTION));
    set(row, KIND_MEMCPY, span, ATTR_BYTES, row_integer(row, BYTES));
    set(row, KIND_MEMCPY, span, ATTR_SOURCE_MEMORY, row_memory(row, FROM));
    set(row, KIND_MEMCPY, span, ATTR_DESTINATION_MEMORY, row_memory(row, TO));
    set(row, KIND_MEMCPY, span, ATTR_OPERATIONS, row_id(row, COUNT));
}

static void read_memset(const struct table_row *row)
{
    enum { BYTES = OWN, MEMORY };
    size_t span = add_work(row, KIND_MEMSET, label(row, KIND_MEMSET, 0));
    set(row, KIND_MEMSET, span, ATTR_BYTES, row_integer(row, BYTES));
    set(row, KIND_MEMSET, span, ATTR_SOURCE_MEMORY, row_memory(row, MEMORY));
}

static void read_graph(const struct table_row *row)
{
    size_t span = add_work(row, KIND_GRAPH, label(row, KIND_GRAPH, 0));
    set(row, KIND_GRAPH, span, ATTR_ID, row_id(row, OWN));
}

static void read_synchronisation(const struct table_row *row)
{
    enum { SORT = OWN, EVENT };
    size_t span = add_work(row, KIND_SYNC, label(row, KIND_SYNC, row_id(row, SORT)));
    set(row, KIND_SYNC, span, ATTR_EVENT, row_id(row, EVENT));
}

static void read_unified_memory(const struct table_row *row)
{
    enum { SORT = 2, VALUE, ADDRESS, FROM, TO };
    enum { TO_DEVICE = 1, TO_HOST, CPU_FAULT, GPU_FAULTS, BETWEEN_DEVICES = 8 };
    int64_t sort = row_integer(row, SORT);
    /* The value of a CPU's fault is the instruction's address. */
    if ((sort == CPU_FAULT || sort == GPU_FAULTS) && row_time(row, START) != NO_VALUE)
        build_record(row->import->trace,
                     sort == CPU_FAULT ? RECORDS_CPU_FAULTS : RECORDS_GPU_FAULTS,
                     KEY(row_time(row, START), row->import->pid, row_integer(row, ADDRESS),
                         sort == CPU_FAULT ? 1 : row_integer(row, VALUE), 0),
                     FAULT_INSTRUCTION + 1);
    if (sort != TO_DEVICE && sort != TO_HOST && sort != BETWEEN_DEVICES)
        return;
    int64_t direction = COPY_UNIFIED_TO_DEVICE + (sort == BETWEEN_DEVICES ? 2 : sort == TO_HOST);
    size_t span = add_span(row, KIND_MEMCPY, label(row, KIND_MEMCPY, direction),
                           gpu_track(row, row_id(row, sort == TO_HOST ? FROM : TO)));
    set(row, KIND_MEMCPY, span, ATTR_CORRELATION, 0); /* no call launches a migration */
    set(row, KIND_MEMCPY, span, ATTR_DIRECTION, direction);
    set(row, KIND_MEMCPY, span, ATTR_BYTES, row_integer(row, VALUE));
    set(row, KIND_MEMCPY, span, ATTR_ADDRESS, row_integer(row, ADDRESS));
    set(row, KIND_MEMCPY, span, ATTR_SOURCE_MEMORY, MEMORY_MANAGED);
    set(row, KIND_MEMCPY, span, ATTR_DESTINATION_MEMORY, MEMORY_MANAGED);
}

/** A row is an allocation, and ends when it is freed. */
static void read_allocation(const struct table_row *row)
{
    enum { MEMORY = DEVICE + 1, ADDRESS, BYTES, NAME };
    struct memory_event event = BLANK_MEMORY_EVENT;
    event.pid = row->import->pid;
    event.kind = row_memory(row, MEMORY);
    event.gpu = event.kind <= MEMORY_PINNED ? NO_VALUE : gpu_track(row, row_id(row, DEVICE)).gpu;
    event.address = row_integer(row, ADDRESS);
    event.name = row_string(row, NAME);
    for (size_t column = START; column <= END && row_integer(row, BYTES) > 0; column++) {
        event.time = row_time(row, column);
        event.bytes = column == START ? row_integer(row, BYTES) : -row_integer(row, BYTES);
        if (event.time != NO_VALUE)
            build_memory_event(row->import->trace, &event);
    }
}

/** The variant is the set, whose fields are the process and then the columns. */
static void read_record(const struct table_row *row)
{
    int64_t fields[MAX_RECORD_FIELDS] = {row->import->pid};
    size_t count = row->variant == RECORDS_EVENTS    ? EVENT_ID
                   : row->variant == RECORDS_STREAMS ? STREAM_SORT
                                                     : CONTEXT_NULL_STREAM;
    for (size_t column = 0; column < count; column++)
        fields[column + 1] = row_id(row, column);
    build_record(row->import->trace, row->variant, fields, count + 1);
}

static void read_context(const struct table_row *row)
{
    enum { ID, NULL_STREAM, GPU };
    *(int64_t *)keys_at(&row->import->contexts, KEY(row_id(row, ID))) = row_id(row, GPU);
    read_record(row);
}

const struct table_reader gpu_readers[] = {
    {ACTIVITY("CONTEXT"), "contextId nullStreamId deviceId", read_context, RECORDS_CONTEXTS},
    {ACTIVITY("STREAM"), "contextId streamId flag", read_record, RECORDS_STREAMS},
    {ACTIVITY("CUDA_EVENT"), "correlationId contextId streamId eventId", read_record,
     RECORDS_EVENTS},
    {ACTIVITY("CONCURRENT_KERNEL"), KERNEL_COLUMNS, read_kernel},
    {ACTIVITY("KERNEL"), KERNEL_COLUMNS, read_kernel},
    {ACTIVITY("CDP_KERNEL"), KERNEL_COLUMNS, read_kernel},
    {ACTIVITY("MEMCPY"), COPY_COLUMNS, read_copy},
    {ACTIVITY("MEMCPY2"), COPY_COLUMNS, read_copy},
    {ACTIVITY("MEMSET"), WORK_COLUMNS "bytes memoryKind", read_memset},
    {ACTIVITY("GRAPH_TRACE"), WORK_COLUMNS "graphId", read_graph},
    {ACTIVITY("SYNCHRONIZATION"), WORK_COLUMNS "type cudaEventId", read_synchronisation},
    {ACTIVITY("UNIFIED_MEMORY_COUNTER"), "start end counterKind value address srcId dstId",
     read_unified_memory},
    {ACTIVITY("MEMORY"), "start end deviceId memoryKind address bytes name", read_allocation},
    {0},
};
