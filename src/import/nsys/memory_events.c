#include "import/nsys/memory_events.h"

#include "import/nsys/gpus.h"

/* Both tables begin with the same fields. */
enum {
    TIME,
    PID,
    ORDINAL,
    CORRELATION,
    OPERATION,
    POOL,
    RESERVED,
    USED,
    ADDRESS,
    BYTES,
    KIND,
    NAME
};
enum { ALLOCATED, FREED };
enum { POOL_DESTROYED = 2 };

const struct record_table memory_usage_table = {"CUDA_GPU_MEMORY_USAGE_EVENTS",
                                                {{"start", FIELD_TIME},
                                                 {"globalPid", FIELD_PID},
                                                 {"deviceId"},
                                                 {"correlationId"},
                                                 {"memoryOperationType"},
                                                 {"localMemoryPoolAddress"},
                                                 {"localMemoryPoolSize"},
                                                 {"localMemoryPoolUtilizedSize"},
                                                 {"address"},
                                                 {"bytes"},
                                                 {"memKind"},
                                                 {"name", FIELD_STRING}}};

const struct record_table memory_pool_table = {"CUDA_GPU_MEMORY_POOL_EVENTS",
                                               {{"start", FIELD_TIME},
                                                {"globalPid", FIELD_PID},
                                                {"deviceId"},
                                                {"correlationId"},
                                                {"operationType"},
                                                {"address"},
                                                {"localMemoryPoolSize"},
                                                {"localMemoryPoolUtilizedSize"}}};

static int64_t size_or_none(int64_t bytes)
{
    return bytes < 0 ? NO_VALUE : bytes;
}

static struct memory_event shared_fields(const struct trace *trace, int64_t *const *field,
                                         size_t row)
{
    struct memory_event event = BLANK_MEMORY_EVENT;
    event.time = field[TIME][row];
    event.pid = field[PID][row];
    int64_t ordinal = field[ORDINAL][row];
    int64_t gpu = ordinal == NO_VALUE ? NO_VALUE : gpu_of_ordinal(trace, event.pid, ordinal);
    event.gpu = gpu == NO_VALUE ? ordinal : gpu;
    event.kind = MEMORY_DEVICE;
    event.correlation = field[CORRELATION][row] ?: NO_VALUE;
    if (field[POOL][row] > 0) {
        event.pool = field[POOL][row];
        event.pool_reserved = size_or_none(field[RESERVED][row]);
        event.pool_used = size_or_none(field[USED][row]);
    }
    return event;
}

/** False if the row says neither that memory was allocated nor that it was freed. */
static bool add_usage(struct trace *trace, int64_t *const *field, size_t row)
{
    int64_t operation = field[OPERATION][row], bytes = field[BYTES][row];
    if (bytes < 0 || (operation != ALLOCATED && operation != FREED))
        return false;
    struct memory_event event = shared_fields(trace, field, row);
    event.kind = field[KIND][row];
    event.address = field[ADDRESS][row];
    event.bytes = operation == FREED ? -bytes : bytes;
    event.name = field[NAME][row];
    if (event.kind == MEMORY_PAGEABLE || event.kind == MEMORY_PINNED)
        event.gpu = NO_VALUE;
    /* An allocation states the pool's use after it, but a free the use before it. */
    if (operation == FREED && event.pool_used != NO_VALUE)
        event.pool_used = size_or_none(event.pool_used - bytes);
    if (bytes)
        build_memory_event(trace, &event);
    return true;
}

static void add_pool_change(struct trace *trace, int64_t *const *field, size_t row)
{
    struct memory_event event = shared_fields(trace, field, row);
    if (field[OPERATION][row] == POOL_DESTROYED)
        event.pool_reserved = event.pool_used = 0;
    /* A pool that was imported has no sizes, as its memory is another process's. */
    if (event.pool != NO_VALUE && field[RESERVED][row] != NO_VALUE)
        build_memory_event(trace, &event);
}

static void warn(struct trace *trace, const char *text)
{
    if (text)
        build_fact(trace, PART_RECORDS + RECORDS_GPU_MEMORY, true, "skipped", text);
}

bool import_memory_events(struct importer *importer, GError **error)
{
    struct trace *trace = importer->trace;
    local(records) usage = {0};
    local(records) pools = {0};
    if (!import_gpus(importer, error) ||
        !read_records(importer, &memory_usage_table, &usage, error) ||
        !read_records(importer, &memory_pool_table, &pools, error))
        return false;
    size_t skipped = 0;
    for (size_t row = 0; row < usage.count; row++)
        skipped += !add_usage(trace, usage.field, row);
    for (size_t row = 0; row < pools.count; row++)
        add_pool_change(trace, pools.field, row);
    g_autofree char *text = g_strdup_printf("%s: skipped %zu row(s) without a size or an operation",
                                            memory_usage_table.table, skipped);
    warn(trace, skipped ? text : NULL);
    warn(trace, usage.warning);
    warn(trace, pools.warning);
    return true;
}
