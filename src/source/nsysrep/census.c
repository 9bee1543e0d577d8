#include "source/nsysrep/census.h"

#include <inttypes.h>
#include <string.h>

enum counted_by { BY_TYPE, BY_CLASS };

/** Numbers from the export's ENUM_NSYS_EVENT_TYPE and ENUM_NSYS_EVENT_CLASS. */
static const struct family {
    enum counted_by counted_by;
    uint8_t first, last;
    const char *name;
    const char *tables; /* a pattern; NULL for bookkeeping, which no report misses */
} families[] = {
    {BY_TYPE, 52, 57, "OpenGL debug", "KHR_DEBUG_EVENTS"},
    {BY_TYPE, 62, 63, "OpenGL debug", "KHR_DEBUG_EVENTS"},
    {BY_TYPE, 81, 81, "CPU counter", "PMU_.*"},
    {BY_TYPE, 89, 89, "OpenACC", ".*_OPENACC_.*"},
    {BY_TYPE, 114, 114, "OpenMP", "OPENMP_.*"},
    {BY_TYPE, 119, 119, "unified memory CPU page fault", "CUDA_UM_CPU_PAGE_FAULT_EVENTS"},
    {BY_TYPE, 120, 120, "unified memory GPU page fault", "CUDA_UM_GPU_PAGE_FAULT_EVENTS"},
    {BY_TYPE, 121, 122, "network metric", "NET_.*"},
    {BY_TYPE, 128, 128, "perf counter", "PERF_EVENT_.*"},
    {BY_CLASS, 13, 13, "CUDA EGL call", "CUPTI_ACTIVITY_KIND_RUNTIME"},
    {BY_CLASS, 33, 36, "start or end of cuDNN or cuBLAS tracing"},
    {BY_CLASS, 38, 40, "NvMedia", ".*_NVMEDIA"},
    {BY_CLASS, 41, 44, "DirectX 12", "DX12_.*|DXGI_API"},
    {BY_CLASS, 45, 46, "start or end of OpenACC tracing"},
    {BY_CLASS, 47, 47, "failure to trace OpenACC", ".*_OPENACC_.*"},
    {BY_CLASS, 53, 56, "Vulkan", "VULKAN_.*"},
    {BY_CLASS, 58, 58, "Windows GPU memory", "GPU_MEMORY_.*"},
    {BY_CLASS, 62, 64, "SLI", "SLI_.*"},
    {BY_CLASS, 70, 70, "WDDM", "WDDM_.*"},
    {BY_CLASS, 71, 75, "DirectX 11", "DX11_.*|D3D11_.*|DXGI_API"},
    {BY_CLASS, 76, 76, "DXGI", "DXGI_API"},
    {BY_CLASS, 78, 80, "OpenMP", "OPENMP_.*"},
    {BY_CLASS, 84, 85, "start or end of NVENC tracing"},
    {BY_CLASS, 87, 88, "start or end of NVDEC tracing"},
    {BY_CLASS, 90, 91, "start or end of nvJPEG tracing"},
    {BY_CLASS, 96, 96, "CUDA graph clone", "CUDA_GRAPH_EVENTS"},
    {BY_CLASS, 107, 107, "system call", "SYSCALL.*"},
};

static const struct family generic = {.name = "generic",
                                      .tables = "GENERIC_EVENT.*|ETW_.*|.*SOC_METRICS"};

static const struct family *find_family(enum counted_by counted_by, unsigned number)
{
    for (size_t i = 0; i < G_N_ELEMENTS(families); i++)
        if (families[i].counted_by == counted_by && families[i].first <= number &&
            number <= families[i].last)
            return &families[i];
    return NULL;
}

static bool is_bookkeeping(const struct family *family)
{
    return family && !family->tables;
}

static uint64_t count_of(const struct event_census *census, enum counted_by counted_by,
                         unsigned number)
{
    return counted_by == BY_TYPE ? census->by_type[number] : census->by_class[number];
}

void census_merge(struct event_census *total, const struct event_census *part)
{
    for (size_t i = 0; i < CENSUS_NUMBERS; i++) {
        total->by_type[i] += part->by_type[i];
        total->by_class[i] += part->by_class[i];
    }
    total->generic += part->generic;
    total->metric_notes += part->metric_notes;
    total->unexported += part->unexported;
}

static void describe_undecoded(GPtrArray *lines, const struct event_census *census,
                               enum counted_by counted_by)
{
    for (unsigned number = 0; number < CENSUS_NUMBERS; number++) {
        uint64_t count = count_of(census, counted_by, number);
        const struct family *family = find_family(counted_by, number);
        if (count && !is_bookkeeping(family))
            g_ptr_array_add(lines,
                            g_strdup_printf("%" PRIu64 " of %s %u%s (%s)", count,
                                            counted_by == BY_TYPE ? "event type" : "event class",
                                            number, number == CENSUS_NUMBERS - 1 ? " or above" : "",
                                            family ? family->name : "unknown"));
    }
}

static void describe_bookkeeping(uint64_t count, const char *what, source_remark *remark,
                                 void *context)
{
    g_autofree char *text = g_strdup_printf("%" PRIu64 " %s", count, what);
    if (count)
        remark(context, false, "left out", text);
}

static uint64_t count_tracing_marks(const struct event_census *census)
{
    uint64_t count = census->metric_notes;
    for (unsigned number = 0; number < CENSUS_NUMBERS; number++)
        count += is_bookkeeping(find_family(BY_CLASS, number)) ? census->by_class[number] : 0;
    return count;
}

void census_describe(const struct event_census *census, const char *path, source_remark *remark,
                     void *context)
{
    g_autoptr(GPtrArray) lines = g_ptr_array_new_with_free_func(g_free);
    describe_undecoded(lines, census, BY_TYPE);
    describe_undecoded(lines, census, BY_CLASS);
    if (census->generic)
        g_ptr_array_add(lines,
                        g_strdup_printf("%" PRIu64 " of generic types (ftrace, ETW and others)",
                                        census->generic));
    for (size_t i = 0; i < lines->len; i++)
        remark(context, false, "not decoded", lines->pdata[i]);
    if (lines->len) {
        g_autofree char *quoted = g_shell_quote(path);
        g_autofree char *command = g_strconcat("nsys export --type sqlite ", quoted, NULL);
        remark(context, false, "to decode them", command);
    }
    describe_bookkeeping(census->unexported, "bookkeeping events, which an export omits too",
                         remark, context);
    describe_bookkeeping(count_tracing_marks(census),
                         "bookkeeping events that only say what was traced, and when", remark,
                         context);
}

void census_list(const struct event_census *census, source_undecoded *receive, void *context)
{
    uint64_t counts[G_N_ELEMENTS(families)] = {0}, unknown = 0;
    for (enum counted_by counted_by = BY_TYPE; counted_by <= BY_CLASS; counted_by++) {
        for (unsigned number = 0; number < CENSUS_NUMBERS; number++) {
            const struct family *family = find_family(counted_by, number);
            *(family ? &counts[family - families] : &unknown) +=
                count_of(census, counted_by, number);
        }
    }
    for (size_t i = 0; i < G_N_ELEMENTS(families); i++)
        if (counts[i] && !is_bookkeeping(&families[i]))
            receive(context, counts[i], families[i].name);
    if (unknown)
        receive(context, unknown, "unknown");
    if (census->generic)
        receive(context, census->generic, generic.name);
}

static bool fills(const struct family *family, const char *table)
{
    g_autofree char *pattern = g_strconcat("^(", family->tables, ")$", NULL);
    return g_regex_match_simple(pattern, table, G_REGEX_CASELESS, 0);
}

bool census_may_fill(const struct event_census *census, const char *table, bool is_decoded_table)
{
    for (enum counted_by counted_by = BY_TYPE; counted_by <= BY_CLASS; counted_by++) {
        for (unsigned number = 0; number < CENSUS_NUMBERS; number++) {
            const struct family *family = find_family(counted_by, number);
            if (!count_of(census, counted_by, number) || is_bookkeeping(family))
                continue;
            if (family ? fills(family, table) : !is_decoded_table)
                return true;
        }
    }
    return census->generic && fills(&generic, table);
}
