#include "engine/gpu_caveat.h"

static bool has_gpu_column(const struct result *result)
{
    for (size_t i = 0; i < result->tables->len; i++) {
        const struct table *table = result->tables->pdata[i];
        for (size_t column = 0;
             (table->row_count || table->is_streaming) && column < table->column_count; column++)
            if (g_str_equal(table->columns[column].name, "gpu") ||
                g_str_equal(table->columns[column].name, "gpus"))
                return true;
    }
    return false;
}

static bool chooses_by_gpu(const struct selector *selector)
{
    for (size_t i = 0; i < selector->tracks->len; i++)
        if (g_array_index(selector->tracks, struct track_pattern, i).number[BY_GPU] != NO_VALUE)
            return true;
    return selector->numbers[BY_GPU]->len;
}

void note_doubtful_gpus(const struct selection *selection, const struct needs *needs,
                        struct result *result)
{
    uint64_t read = needs->tracked | needs->spans | needs->whole;
    if (!(needs->parts & BIT(PART_GPUS)) && !has_gpu_column(result) &&
        !chooses_by_gpu(selection->selector))
        return;
    if (trace_has_assumed_gpu(selection->trace, read))
        result_note(result, "%s",
                    trace_has_unmapped_gpu(selection->trace, read & GPU_KIND_BITS)
                        ? GPUS_ARE_ORDINALS
                        : "the file does not map CUDA ordinals to GPUs, so the GPU of CUDA work is "
                          "a guess, which is wrong if CUDA_VISIBLE_DEVICES hid or reordered GPUs; "
                          "the .nsys-rep has the map");
}
