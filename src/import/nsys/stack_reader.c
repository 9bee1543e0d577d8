#include "import/nsys/stack_reader.h"

#include "base/memory.h"
#include "base/parallel.h"
#include "import/nsys/gather.h"
#include "import/nsys/values.h"

enum { ID, DEPTH, SYMBOL, MODULE, FRAME_COLUMNS };

/** A run is consecutive rows of one stack, each one frame further out. Usually it is the stack. */
enum { RUN_ID, RUN_DEPTH, RUN_LENGTH, RUN_COLUMNS };

struct stack_reader {
    struct importer *importer;
    enum stack_set set;
    struct scan scan;
    int slots[FRAME_COLUMNS];
    struct gather frames, runs;
    pthread_mutex_t lock;
    struct keys functions;           /* as `frames` numbers them */
    struct keys copies[MAX_WORKERS]; /* of what each worker has looked up there */
};

static uint32_t string_at(const struct stack_reader *reader, const struct batch *batch, int column,
                          size_t row)
{
    int slot = reader->slots[column];
    uint32_t string =
        slot < 0 ? NO_STRING : cell_string(reader->importer, &batch->columns[slot], row, false);
    return string == NO_STRING ? 0 : string;
}

static bool consume(void *context, unsigned worker, struct batch *batch, GError **error)
{
    struct stack_reader *reader = context;
    const int64_t *row_ids = slot_integers(batch, reader->slots[ID]),
                  *row_depths = slot_integers(batch, reader->slots[DEPTH]);
    g_autofree uint32_t *functions = g_new(uint32_t, batch->count + 1);
    g_autofree int64_t *ids = g_new(int64_t, RUN_COLUMNS * batch->count + 1);
    int64_t *depths = ids + batch->count, *lengths = depths + batch->count;
    size_t runs = 0;
    for (size_t row = 0; row < batch->count; row++) {
        int64_t id = value_at(row_ids, row), depth = value_at(row_depths, row);
        if (!runs || id != ids[runs - 1] ||
            depth != add_saturating(depths[runs - 1], lengths[runs - 1])) {
            ids[runs] = id;
            depths[runs] = depth;
            lengths[runs++] = 0;
        }
        lengths[runs - 1]++;
        functions[row] = keys_add_shared(
            &reader->functions, &reader->lock, &reader->copies[worker],
            KEY(string_at(reader, batch, SYMBOL, row), string_at(reader, batch, MODULE, row)));
    }
    return gather_chunk(&reader->frames,
                        &(struct chunk){batch->sequence,
                                        batch->count,
                                        batch->count,
                                        reader->scan.expected_rows,
                                        {functions}},
                        error) &&
           gather_chunk(&reader->runs,
                        &(struct chunk){batch->sequence, runs, runs, 0, {ids, depths, lengths}},
                        error);
}

struct stack_reader *stack_reader_create(struct importer *importer, enum stack_set set)
{
    static const char *const tables[STACK_SETS] = {[STACKS_SAMPLED] = "SAMPLING_CALLCHAINS",
                                                   [STACKS_OSRT] = "OSRT_CALLCHAINS",
                                                   [STACKS_CUDA] = "CUDA_CALLCHAINS",
                                                   [STACKS_SYSCALL] = "SYSCALL_CALLCHAINS"};
    static const char *const columns[FRAME_COLUMNS] = {"id", "stackDepth", "symbol", "module"};
    const struct source_table *table = source_find_table(importer->source, tables[set]);
    if (!table)
        return NULL;
    struct stack_reader *reader = g_new(struct stack_reader, 1);
    *reader = (struct stack_reader){importer,
                                    set,
                                    {.table = table, .consume = consume, .context = reader},
                                    .lock = PTHREAD_MUTEX_INITIALIZER,
                                    {FUNCTION_KEY_WIDTH}};
    for (size_t i = 0; i < FRAME_COLUMNS; i++)
        reader->slots[i] = scan_add_column(&reader->scan, columns[i]);
    for (size_t i = 0; i < MAX_WORKERS; i++)
        reader->copies[i] = (struct keys){FUNCTION_KEY_WIDTH, sizeof(uint32_t)};
    gather_init(&reader->frames);
    gather_add_column(&reader->frames, sizeof(uint32_t));
    gather_init(&reader->runs);
    for (size_t i = 0; i < RUN_COLUMNS; i++)
        gather_add_column(&reader->runs, sizeof(int64_t));
    return reader;
}

void stack_reader_destroy(struct stack_reader *reader)
{
    if (!reader)
        return;
    gather_deinit(&reader->frames);
    gather_deinit(&reader->runs);
    keys_deinit(&reader->functions);
    for (size_t i = 0; i < MAX_WORKERS; i++)
        keys_deinit(&reader->copies[i]);
    pthread_mutex_destroy(&reader->lock);
    g_free(reader);
}

struct scan *stack_reader_scan(struct stack_reader *reader)
{
    return &reader->scan;
}

bool stack_reader_finish(struct stack_reader *reader, GError **error)
{
    struct trace *trace = reader->importer->trace;
    size_t count = reader->runs.count;
    int64_t *ids = reader->runs.column[RUN_ID], *depths = reader->runs.column[RUN_DEPTH],
            *lengths = reader->runs.column[RUN_LENGTH];
    const uint32_t *frames = reader->frames.column[0];
    g_autofree uint32_t *firsts = array_new(uint32_t, count);
    for (size_t run = 0, first = 0; run < count; first += lengths[run++]) {
        firsts[run] = first;
        depths[run] = ~depths[run]; /* sort_rows() takes its second key in descending order */
    }
    g_autofree uint32_t *order = sorted_rows(count, ids, depths);
    /* The trace's numbers, plus 1, are given in the stacks' order, whichever thread came first. */
    g_autofree uint32_t *numbers = g_new0(uint32_t, reader->functions.count + 1);
    claim_part(reader->importer, PART_STACKS + reader->set);
    build_stacks(trace, reader->set, count, reader->frames.count);
    for (size_t i = 0; i < count; i++) {
        const uint32_t *own = frames + firsts[order[i]], *end = own + lengths[order[i]];
        for (; own < end; own++) {
            numbers[*own] =
                numbers[*own]
                    ?: 1 + keys_add(&trace->functions, keys_key(&reader->functions, *own));
            if (!build_stack_frame(trace, reader->set, ids[order[i]], numbers[*own] - 1))
                return fail(error, ERROR_INPUT,
                            "table %s has a stack deeper than the limit of %d frames",
                            reader->scan.table->name, MAX_STACK_DEPTH);
        }
    }
    return true;
}
