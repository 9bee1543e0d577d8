#include "import/nsys/gpus.h"

#include "import/nsys/record_reader.h"

enum { ID, ORDINAL, NAME, BUS, UUID, MULTIPROCESSORS, CHIP };

/** On Windows every adapter that CUDA does not use also reports ordinal 0. */
static bool owns_ordinal(const struct records *rows, size_t row)
{
    for (size_t other = 0; other < rows->count; other++)
        if (other != row && rows->field[ORDINAL][other] == rows->field[ORDINAL][row] &&
            (rows->field[MULTIPROCESSORS][other] > 0 || rows->field[MULTIPROCESSORS][row] <= 0))
            return false;
    return true;
}

bool import_gpus(struct importer *importer, GError **error)
{
    enum { MAX_GPUS = 4096 };
    static const struct record_table gpu_table = {"TARGET_INFO_GPU",
                                                  {{"id|cuDevice|deviceId"},
                                                   {"cuDevice"},
                                                   {"name", FIELD_STRING},
                                                   {"busLocation", FIELD_STRING},
                                                   {"uuid", FIELD_STRING},
                                                   {"smCount"},
                                                   {"chipName", FIELD_STRING}}};
    static const struct record_table ordinal_table = {"TARGET_INFO_CUDA_DEVICE",
                                                      {{"pid"}, {"cudaId"}, {"gpuId"}}};
    if (!claim_part(importer, PART_GPUS))
        return true;
    local(records) rows = {0};
    local(records) ordinals = {0};
    if (!read_records(importer, &gpu_table, &rows, error) ||
        !read_records(importer, &ordinal_table, &ordinals, error))
        return false;
    if (rows.count > MAX_GPUS)
        return fail(error, ERROR_INPUT, "it lists %zu GPUs; the limit is %d", rows.count, MAX_GPUS);

    /* In 2020 GPUs had no id, so nothing ties an ordinal to a GPU. */
    const struct source_table *table = source_find_table(importer->source, gpu_table.table);
    bool has_ids = table && source_table_column(table, "id") >= 0;

    bool has_sizes = false;
    for (size_t row = 0; row < rows.count; row++)
        has_sizes |= rows.field[MULTIPROCESSORS][row] > 0;
    for (size_t row = 0; row < rows.count; row++) {
        int64_t *const *field = rows.field;
        struct gpu gpu = {field[ID][row] == NO_VALUE ? (int64_t)row : field[ID][row],
                          has_ids && owns_ordinal(&rows, row) ? field[ORDINAL][row] : NO_VALUE,
                          field[NAME][row],
                          field[BUS][row],
                          field[UUID][row],
                          field[MULTIPROCESSORS][row],
                          field[CHIP][row],
                          has_sizes && field[MULTIPROCESSORS][row] <= 0};
        build_gpu(importer->trace, gpu);
    }

    for (size_t row = 0; row < ordinals.count; row++)
        if (ordinals.field[2][row] != NO_VALUE)
            build_gpu_ordinal(importer->trace, ordinals.field[0][row], ordinals.field[1][row],
                              ordinals.field[2][row]);
    return true;
}

int64_t gpu_of_ordinal(const struct trace *trace, int64_t pid, int64_t ordinal)
{
    const int64_t *id = keys_lookup(&trace->gpus.ordinals, KEY(pid, ordinal));
    if (id)
        return *id;
    for (size_t i = 0; i < trace->gpus.list->len; i++)
        if (g_array_index(trace->gpus.list, struct gpu, i).ordinal == ordinal)
            return g_array_index(trace->gpus.list, struct gpu, i).id;
    return NO_VALUE;
}
