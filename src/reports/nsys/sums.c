/* NVIDIA's summaries that are one and the same computation over different kinds. */
#include "reports/report.h"

#include "analysis/name_groups.h"
#include "base/parallel.h"
#include "base/units.h"
#include "model/ranges.h"
#include "reports/nsys/common.h"

#include <inttypes.h>

/** What tells rows apart besides the name, in the columns before it. */
enum detail { BY_NAME, BY_CATEGORY, BY_STYLE, BY_FAMILY, BY_GEOMETRY };

struct sum {
    uint64_t kinds;
    enum detail detail;
    uint64_t styles;       /* of NVTX ranges; 0 for any track */
    bool of_bytes;         /* instead of durations */
    bool needs_text;       /* only markers, not the other rows of their table */
    bool with_source_line; /* in the name */
};

struct value_group {
    struct distribution values;
    uint32_t row; /* any of its spans */
};

static uint64_t attributes_of(const struct sum *sum)
{
    return (sum->of_bytes ? BIT(ATTR_BYTES) : 0) | (sum->needs_text ? BIT(ATTR_TEXT) : 0) |
           (sum->detail == BY_GEOMETRY ? GEOMETRY_BITS : 0) |
           (sum->with_source_line ? BIT(ATTR_FILE) | BIT(ATTR_LINE) : 0);
}

/** By track: a number for its domain and style, or NO_VALUE if the report leaves it out. */
static int64_t *classify_tracks(const struct trace *trace, const struct sum *sum)
{
    int64_t *classes = g_new(int64_t, trace->tracks.count);
    for (uint32_t i = 0; i < trace->tracks.count; i++) {
        const struct track *track = trace_track(trace, i);
        classes[i] = !sum->styles || sum->styles & BIT(track->style)
                         ? track->domain << 8 | track->style
                         : NO_VALUE;
    }
    return classes;
}

static int64_t classify_row(const struct sum *sum, const struct spans *spans, size_t row,
                            struct keys *shapes)
{
    int64_t shape[6] = {0};
    for (size_t i = 0; i < (sum->with_source_line ? 2 : 6); i++)
        shape[i] = spans->attribute[(sum->with_source_line ? ATTR_FILE : ATTR_GRID_X) + i][row];
    return keys_add(shapes, shape);
}

static char *group_name(struct run *run, const struct sum *sum, const struct spans *spans,
                        uint32_t name, size_t row)
{
    if (spans->kind == KIND_NVTX)
        name = range_title(run->trace, name, span_track(run->trace, spans, row)->domain);
    if (!sum->with_source_line || spans->attribute[ATTR_FILE][row] <= 0)
        return g_strdup(trace_text(run->trace, name));
    g_autofree char *file =
        g_path_get_basename(trace_text(run->trace, spans->attribute[ATTR_FILE][row]));
    return g_strdup_printf("%s@%s:%" PRId64, trace_text(run->trace, name), file,
                           MAX(spans->attribute[ATTR_LINE][row], 0));
}

static void add_group(struct run *run, struct table *table, const struct spans *spans,
                      uint32_t name, struct value_group *group)
{
    const struct sum *sum = run->query->report->data;
    const struct track *track = span_track(run->trace, spans, group->row);
    g_autofree char *text = group_name(run, sum, spans, name, group->row);
    struct cell values = distribution_cell(&group->values), named = text_cell(text);
    if (sum->detail == BY_GEOMETRY)
        TABLE_ADD(table, values, text_cell(dimensions(spans, group->row, ATTR_GRID_X).text),
                  text_cell(dimensions(spans, group->row, ATTR_BLOCK_X).text), named);
    else if (sum->detail == BY_CATEGORY)
        TABLE_ADD(table, values,
                  text_cell(spans->kind == KIND_API      ? "CUDA_API"
                            : spans->kind == KIND_KERNEL ? "CUDA_KERNEL"
                                                         : "MEMORY_OPER"),
                  named);
    else if (sum->detail == BY_STYLE)
        TABLE_ADD(table, values, text_cell(style_name(track->style)), named);
    else if (sum->detail == BY_FAMILY)
        TABLE_ADD(table, values, string_cell(run, track->domain), named);
    else
        TABLE_ADD(table, values, named);
}

/** One kind's spans, of which each worker groups a share. The table joins the shares. */
struct grouping {
    const struct trace *trace;
    const struct sum *sum;
    const struct selected *selected;
    const uint32_t *names;
    const int64_t *classes;
    size_t shares;
    struct name_groups groups[MAX_WORKERS];
};

static bool group_share(void *context, unsigned worker G_GNUC_UNUSED, size_t share,
                        GError **error G_GNUC_UNUSED)
{
    struct grouping *grouping = context;
    const struct sum sum = *grouping->sum;
    const struct selected selected = *grouping->selected;
    const struct spans *spans = selected.spans;
    struct name_groups groups = name_groups_init(grouping->trace, sizeof(struct value_group));
    local(keys) shapes = {6};
    size_t end = share_start(selected.count, share + 1, grouping->shares);
    for (size_t row = share_start(selected.count, share, grouping->shares); row < end; row++) {
        int64_t value, class = grouping->classes[spans->track[row]];
        if (class == NO_VALUE || !selected_take(&selected, row, &value) ||
            (sum.needs_text && spans->attribute[ATTR_TEXT][row] <= 0))
            continue;
        if (sum.of_bytes && (value = spans->attribute[ATTR_BYTES][row]) < 0)
            continue;
        if (sum.detail == BY_GEOMETRY || sum.with_source_line)
            class = classify_row(&sum, spans, row, &shapes);
        struct value_group *group = name_group(&groups, grouping->names[row], class);
        distribution_add(&group->values, value);
        group->row = row;
    }
    grouping->groups[share] = groups;
    return true;
}

static void sum_kind(struct run *run, struct table *table, size_t kind)
{
    const struct sum *sum = run->query->report->data;
    const struct selected *selected = kind == KIND_MPI
                                          ? select_mpi_calls(run->selection)
                                          : select_spans(run->selection, kind, SELECT_STRICT);
    const uint32_t *names = work_names(run, selected);
    g_autofree int64_t *classes = classify_tracks(run->trace, sum);
    struct grouping grouping = {run->trace, sum,     selected,
                                names,      classes, parallel_shares(selected->count)};
    parallel_for(grouping.shares, group_share, &grouping, NULL);
    for (size_t share = 0; share < grouping.shares; share++) {
        local(name_groups) groups = grouping.groups[share];
        for (uint32_t i = 0; i < groups.keys.count; i++)
            add_group(run, table, selected->spans, keys_key(&groups.keys, i)[0],
                      keys_value(&groups.keys, i));
    }
}

static void declare_sum(struct needs *needs, const struct query *query)
{
    const struct sum *sum = query->report->data;
    need_selected(needs, sum->kinds, SELECT_STRICT, attributes_of(sum));
    need_work_names(needs, query);
    if (sum->kinds & BIT(KIND_KERNEL))
        needs->counted |= BIT(KIND_GRAPH);
    if (sum->kinds & BIT(KIND_MEMCPY))
        need_selected(needs, BIT(KIND_MEMCPY), SELECT_STRICT, BIT(ATTR_OPERATIONS));
}

/** The file has neither the size nor the time of each copy in a batch. */
static void note_batches(struct run *run)
{
    const struct selected *copies = select_spans(run->selection, KIND_MEMCPY, SELECT_STRICT);
    int64_t batches = 0, operations = 0;
    for (size_t row = 0; row < copies->count; row++) {
        if (span_operations(copies->spans, row) > 1 && selected_has(copies, row)) {
            batches++;
            operations = add_saturating(operations, span_operations(copies->spans, row));
        }
    }
    if (batches)
        result_note(run->result,
                    "%" PRId64 " copies ran in %" PRId64 " batch(es); the count and the spread "
                    "take each batch as one copy",
                    operations, batches);
}

static bool run_sum(struct run *run, GError **error)
{
    const struct sum *sum = run->query->report->data;
    if (sum->kinds & BIT(KIND_KERNEL))
        note_whole_graphs(run);
    if (!run_require(run, sum->kinds, error))
        return false;
    if (sum->kinds & BIT(KIND_MEMCPY))
        note_batches(run);
    struct table *table = run_table(run);
    for (size_t kind = 0; kind < BUILTIN_KINDS; kind++)
        if (sum->kinds & BIT(kind))
            sum_kind(run, table, kind);
    return true;
}

#define TEXT(name, help)        \
    {                           \
        name, COLUMN_TEXT, help \
    }

#define TIMES(title, count, ...)                                                                  \
    (&(const struct table_spec){                                                                  \
        NULL, title, "Time (%) is a share of the total time of all the rows, not of the window.", \
        (const struct column[]){                                                                  \
            VALUES("values"),                                                                     \
            {"Time", COLUMN_PERCENT, "Share of the Total Time of all rows", FOLD_SHARE,           \
             "Total Time", .flags = WITH_BAR},                                                    \
            {"Total Time", COLUMN_DURATION, "Sum of the durations", FOLD_TOTAL, "values"},        \
            {count, COLUMN_COUNT, "How many there were", FOLD_COUNT, "values"},                   \
            SPREAD("", COLUMN_DURATION, "values"),                                                \
            __VA_ARGS__,                                                                          \
            {0}},                                                                                 \
        TABLE_GROUPED | TABLE_NVIDIA, "-Total Time"})

#define CALLS(title) TIMES(title, "Num Calls", TEXT("Name", "The function"))
#define RANGES(title) TIMES(title, "Instances", TEXT("Range", "The range's name"))
#define OPERATIONS(title)                                                           \
    TIMES(title, "Instances", TEXT("Category", "Call, kernel or memory operation"), \
          TEXT("Operation", "Its name"))
#define OF(...) (&(const struct sum){__VA_ARGS__})

#define COPIES (BIT(KIND_MEMCPY) | BIT(KIND_MEMSET))
#define START_END (BIT(STYLE_START_END) | BIT(STYLE_ACROSS_THREADS))

static const struct table_spec size_table = {
    NULL,
    "CUDA copies and memsets, by size",
    "A copy that the window cuts counts with all its bytes.",
    (const struct column[]){VALUES("values"),
                            {"Total", COLUMN_BYTES, "Sum of the sizes", FOLD_TOTAL, "values"},
                            {"Count", COLUMN_COUNT, "How many there were", FOLD_COUNT, "values"},
                            SPREAD("", COLUMN_BYTES, "values"),
                            TEXT("Operation", "The direction"),
                            {0}},
    TABLE_GROUPED | TABLE_NVIDIA,
    "-Total"};

const struct report sum_reports[] = {
    {"nvtx_sum", "NVTX ranges by name", declare_sum, run_sum,
     TIMES("NVTX ranges", "Instances", TEXT("Style", "PushPop or StartEnd"),
           TEXT("Range", "[DOMAIN:]name")),
     OF(BIT(KIND_NVTX), BY_STYLE, BIT(STYLE_PUSH_POP) | START_END), NULL, "nvtxsum"},
    {"nvtx_pushpop_sum", "NVTX push/pop ranges by name", declare_sum, run_sum,
     RANGES("NVTX push/pop ranges"), OF(BIT(KIND_NVTX), .styles = BIT(STYLE_PUSH_POP)), NULL,
     "nvtxppsum"},
    {"nvtx_startend_sum", "NVTX start/end ranges by name", declare_sum, run_sum,
     RANGES("NVTX start/end ranges"), OF(BIT(KIND_NVTX), .styles = START_END), NULL, "nvtxsesum"},
    {"osrt_sum", "OS runtime calls by name", declare_sum, run_sum, CALLS("OS runtime calls"),
     OF(BIT(KIND_OSRT)), NULL, "osrtsum"},
    {"syscall_sum", "System calls by name", declare_sum, run_sum, CALLS("System calls"),
     OF(BIT(KIND_SYSCALL))},
    {"cuda_api_sum", "CUDA API calls by name", declare_sum, run_sum, CALLS("CUDA API calls"),
     OF(BIT(KIND_API)), NULL, "cudaapisum"},
    {"cuda_gpu_kern_sum", "CUDA kernels by name", declare_sum, run_sum,
     TIMES("CUDA kernels", "Instances", TEXT("Name", "The kernel")), OF(BIT(KIND_KERNEL)),
     KERNEL_ARGUMENTS, "gpukernsum"},
    {"cuda_gpu_kern_gb_sum", "CUDA kernels by name, grid and block", declare_sum, run_sum,
     TIMES("CUDA kernels by grid and block", "Instances", TEXT("GridXYZ", "Blocks in the grid"),
           TEXT("BlockXYZ", "Threads in a block"), TEXT("Name", "The kernel")),
     OF(BIT(KIND_KERNEL), BY_GEOMETRY), KERNEL_ARGUMENTS, "gpukerngbsum"},
    {"cuda_gpu_mem_time_sum", "CUDA copies and memsets, by time", declare_sum, run_sum,
     TIMES("CUDA copies and memsets, by time", "Count", TEXT("Operation", "The direction")),
     OF(COPIES), NULL, "gpumemtimesum"},
    {"cuda_gpu_mem_size_sum", "CUDA copies and memsets, by size", declare_sum, run_sum, &size_table,
     OF(COPIES, .of_bytes = true), NULL, "gpumemsizesum"},
    {"cuda_gpu_sum", "CUDA kernels, copies and memsets", declare_sum, run_sum,
     OPERATIONS("CUDA kernels, copies and memsets"), OF(BIT(KIND_KERNEL) | COPIES, BY_CATEGORY),
     KERNEL_ARGUMENTS, "gpusum"},
    {"cuda_api_gpu_sum", "CUDA calls, kernels, copies and memsets", declare_sum, run_sum,
     OPERATIONS("CUDA calls, kernels, copies and memsets"),
     OF(BIT(KIND_API) | BIT(KIND_KERNEL) | COPIES, BY_CATEGORY), KERNEL_ARGUMENTS, "apigpusum"},
    {"mpi_event_sum", "MPI calls by name", declare_sum, run_sum,
     TIMES("MPI calls", "Instances", TEXT("Source", "The family of calls"),
           TEXT("Name", "The function")),
     OF(BIT(KIND_MPI), BY_FAMILY)},
    {"openmp_sum", "OpenMP events by name", declare_sum, run_sum,
     TIMES("OpenMP events", "Count", TEXT("Name", "The event")), OF(BIT(KIND_OPENMP)), NULL,
     "openmpevtsum"},
    {"openacc_sum", "OpenACC events by name and source line", declare_sum, run_sum,
     TIMES("OpenACC events", "Count", TEXT("Name", "event@file:line")),
     OF(BIT(KIND_OPENACC), .with_source_line = true), NULL, "openaccsum"},
    {"opengl_khr_range_sum", "OpenGL debug ranges on the CPU", declare_sum, run_sum,
     RANGES("OpenGL debug ranges"), OF(BIT(KIND_OPENGL_MARKER)), NULL, "khrdebugsum"},
    {"opengl_khr_gpu_range_sum", "OpenGL debug ranges on the GPU", declare_sum, run_sum,
     RANGES("OpenGL GPU debug ranges"), OF(BIT(KIND_OPENGL_GPU_MARKER)), NULL, "khrdebuggpusum"},
    {"vulkan_api_sum", "Vulkan calls by name", declare_sum, run_sum, CALLS("Vulkan calls"),
     OF(BIT(KIND_VULKAN)), NULL, "vulkanapisum"},
    {"vulkan_marker_sum", "Vulkan debug ranges on the CPU", declare_sum, run_sum,
     RANGES("Vulkan debug ranges"), OF(BIT(KIND_VULKAN_MARKER), .needs_text = true), NULL,
     "vulkanmarkerssum"},
    {"vulkan_gpu_marker_sum", "Vulkan debug ranges on the GPU", declare_sum, run_sum,
     RANGES("Vulkan GPU debug ranges"), OF(BIT(KIND_VULKAN_GPU), .needs_text = true), NULL,
     "vulkangpumarkersum"},
    {"dx11_pix_sum", "DirectX 11 PIX ranges", declare_sum, run_sum, RANGES("DirectX 11 PIX ranges"),
     OF(BIT(KIND_DX11_PIX), .needs_text = true), NULL, "dx11pixsum"},
    {"dx12_pix_sum", "DirectX 12 PIX ranges on the CPU", declare_sum, run_sum,
     RANGES("DirectX 12 PIX ranges"), OF(BIT(KIND_DX12_PIX), .needs_text = true), NULL,
     "dx12pixsum pixsum"},
    {"dx12_gpu_marker_sum", "DirectX 12 PIX ranges on the GPU", declare_sum, run_sum,
     RANGES("DirectX 12 GPU PIX ranges"), OF(BIT(KIND_DX12_GPU), .needs_text = true), NULL,
     "dx12gpumarkersum"},
    {"nvvideo_api_sum", "NvVideo calls by name", declare_sum, run_sum,
     TIMES("NvVideo calls", "Num Calls", TEXT("Event Type", "Encode, Decode or JPEG"),
           TEXT("Name", "The function")),
     OF(BIT(KIND_NVVIDEO), BY_FAMILY), NULL, "nvvideoapisum"},
    {0},
};
