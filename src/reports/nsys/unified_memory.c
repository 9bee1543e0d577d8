/* NVIDIA's reports on unified memory. */
#include "reports/report.h"

#include "reports/nsys/common.h"

struct page {
    int64_t to_device, to_host, cpu_faults, gpu_faults, moving_ns;
};

static bool has_fault(const struct run *run, const struct records *faults, size_t row)
{
    return selection_has_moment(run->selection, faults->field[FAULT_TIME][row]) &&
           selection_has_thread(run->selection, faults->field[FAULT_PID][row], NO_VALUE);
}

static void add_faults(struct run *run, enum record_set set, struct keys *pages)
{
    const struct records *faults = trace_records(run->trace, set);
    for (size_t row = 0; row < faults->count; row++) {
        if (!has_fault(run, faults, row))
            continue;
        struct page *page = keys_at(pages, &faults->field[FAULT_ADDRESS][row]);
        int64_t *sum = set == RECORDS_CPU_FAULTS ? &page->cpu_faults : &page->gpu_faults;
        *sum = add_saturating(*sum, MAX(faults->field[FAULT_COUNT][row], 1));
    }
}

static void declare_pages(struct needs *needs, const struct query *query G_GNUC_UNUSED)
{
    /* Whole, to tell a window without migrations from a capture without them. */
    need_whole(needs, BIT(KIND_MEMCPY), BIT(ATTR_DIRECTION) | BIT(ATTR_BYTES) | BIT(ATTR_ADDRESS));
    need_selected(needs, BIT(KIND_MEMCPY), SELECT_LENIENT, 0);
    need_records(needs, RECORDS_CPU_FAULTS);
    need_records(needs, RECORDS_GPU_FAULTS);
}

/** Fills `pages`, keyed by address. */
static bool find_pages(struct run *run, struct keys *pages, GError **error)
{
    const struct spans *copies = trace_spans(run->trace, KIND_MEMCPY);
    const struct selected *selected = select_spans(run->selection, KIND_MEMCPY, SELECT_LENIENT);
    bool is_captured = trace_records(run->trace, RECORDS_CPU_FAULTS)->count ||
                       trace_records(run->trace, RECORDS_GPU_FAULTS)->count;
    for (size_t row = 0; row < copies->count; row++) {
        int64_t direction = copies->attribute[ATTR_DIRECTION][row];
        if (direction != COPY_UNIFIED_TO_DEVICE && direction != COPY_UNIFIED_TO_HOST)
            continue;
        is_captured = true;
        if (!selected_has(selected, row))
            continue;
        struct page *page = keys_at(pages, &copies->attribute[ATTR_ADDRESS][row]);
        int64_t *sum = direction == COPY_UNIFIED_TO_DEVICE ? &page->to_device : &page->to_host;
        *sum = add_saturating(*sum, MAX(copies->attribute[ATTR_BYTES][row], 0));
        page->moving_ns =
            add_saturating(page->moving_ns, interval_length(span_interval(copies, row)));
    }
    add_faults(run, RECORDS_CPU_FAULTS, pages);
    add_faults(run, RECORDS_GPU_FAULTS, pages);
    return is_captured ||
           run_lacks(run, TOPIC_UNIFIED_MEMORY, "unified memory migrations and page faults", error);
}

static struct cell fault_cell(struct run *run, enum record_set set, int64_t faults)
{
    return integer_cell(trace_records(run->trace, set)->count ? faults : NO_VALUE);
}

static bool run_pages(struct run *run, GError **error)
{
    local(keys) pages = {1, sizeof(struct page)};
    size_t rows;
    if (!query_rows(run->query, 10, &rows, error) || !find_pages(run, &pages, error))
        return false;
    struct table *table = run_table(run);
    table->spec.top = rows;
    for (uint32_t i = 0; i < pages.count; i++) {
        const struct page *page = keys_value(&pages, i);
        double bytes = (double)page->to_device + (double)page->to_host;
        TABLE_ADD(table, real_cell(bytes), real_cell((double)page->moving_ns / 1e9),
                  integer_cell(keys_key(&pages, i)[0]), integer_cell(page->to_device),
                  integer_cell(page->to_host),
                  fault_cell(run, RECORDS_CPU_FAULTS, page->cpu_faults),
                  fault_cell(run, RECORDS_GPU_FAULTS, page->gpu_faults));
    }
    return true;
}

static bool run_totals(struct run *run, GError **error)
{
    local(keys) pages = {1, sizeof(struct page)};
    if (!find_pages(run, &pages, error))
        return false;
    struct table *table = run_table(run);
    for (uint32_t i = 0; i < pages.count; i++) {
        const struct page *page = keys_value(&pages, i);
        struct cell address = integer_cell(page->moving_ns || page->to_device || page->to_host
                                               ? keys_key(&pages, i)[0]
                                               : NO_VALUE);
        TABLE_ADD(table, integer_cell(page->to_device), integer_cell(page->to_host),
                  fault_cell(run, RECORDS_CPU_FAULTS, page->cpu_faults),
                  fault_cell(run, RECORDS_GPU_FAULTS, page->gpu_faults), address, address);
    }
    return true;
}

static void declare_cpu_faults(struct needs *needs, const struct query *query G_GNUC_UNUSED)
{
    need_records(needs, RECORDS_CPU_FAULTS);
    needs->aspects |= ASPECT_WINDOW | ASPECT_PID;
}

static bool run_cpu_faults(struct run *run, GError **error)
{
    const struct records *faults = trace_records(run->trace, RECORDS_CPU_FAULTS);
    if (!faults->count)
        return run_lacks(run, TOPIC_CPU_FAULTS, "unified memory CPU page faults", error);
    struct table *table = run_table(run);
    for (size_t row = 0; row < faults->count; row++)
        if (has_fault(run, faults, row))
            TABLE_ADD(table, integer_cell(1),
                      string_cell(run, faults->field[FAULT_INSTRUCTION][row]));
    return true;
}

static const struct table_spec page_table = {
    NULL,
    "Unified memory, by address",
    NULL,
    (const struct column[]){
        VALUES("bytes"),
        VALUES("seconds"),
        {"Virtual Address", COLUMN_ADDRESS},
        {"HtoD Migration Size", COLUMN_BYTES, "Moved to the device", FOLD_SUM},
        {"DtoH Migration Size", COLUMN_BYTES, "Moved to the host", FOLD_SUM},
        {"CPU Page Faults", COLUMN_COUNT, "Empty if they were not captured", FOLD_SUM},
        {"GPU Page Faults", COLUMN_COUNT, "Likewise", FOLD_SUM},
        {"Migration Throughput", COLUMN_RATE, "While it moved", FOLD_RATIO, "bytes", "seconds"},
        {0}},
    TABLE_GROUPED | TABLE_NVIDIA,
    "-bytes"};

static const struct table_spec total_table = {
    NULL, "Unified memory, in all", NULL,
    (const struct column[]){
        {"Total HtoD Migration Size", COLUMN_BYTES, "Moved to the device", FOLD_SUM},
        {"Total DtoH Migration Size", COLUMN_BYTES, "Moved to the host", FOLD_SUM},
        {"Total CPU Page Faults", COLUMN_COUNT, "Empty if they were not captured", FOLD_SUM},
        {"Total GPU Page Faults", COLUMN_COUNT, "Likewise", FOLD_SUM},
        {"Minimum Virtual Address", COLUMN_ADDRESS, "Of the pages that moved", FOLD_MIN},
        {"Maximum Virtual Address", COLUMN_ADDRESS, NULL, FOLD_MAX},
        {0}},
    TABLE_GROUPED | TABLE_NVIDIA};

static const struct table_spec fault_table = {
    NULL,
    "Unified memory CPU page faults",
    NULL,
    (const struct column[]){{"CPU Page Faults", COLUMN_COUNT, NULL, FOLD_SUM},
                            {"CPU Instruction Address", COLUMN_TEXT, "What caused them"},
                            {0}},
    TABLE_GROUPED | TABLE_NVIDIA,
    "-CPU Page Faults"};

const struct report unified_memory_reports[] = {
    {"um_sum", "Unified memory migrations and faults by address", declare_pages, run_pages,
     &page_table, NULL, "rows=N", "unifiedmemory"},
    {"um_total_sum", "Unified memory migrations and faults in all", declare_pages, run_totals,
     &total_table, .aliases = "unifiedmemorytotals"},
    {"um_cpu_page_faults_sum", "Unified memory CPU page faults by instruction", declare_cpu_faults,
     run_cpu_faults, &fault_table, .aliases = "umcpupagefaults"},
    {0},
};
