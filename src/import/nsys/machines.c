#include "import/nsys/machines.h"

#include "import/nsys/record_reader.h"
#include "import/nsys/values.h"

/** The lowest machine among a table's global ids; or NO_VALUE. */
static int64_t lowest_machine(struct importer *importer, const struct record_table *table)
{
    local(records) ids = {0};
    g_autoptr(GError) ignored = NULL;
    int64_t lowest = INT64_MAX;
    read_records(importer, table, &ids, &ignored);
    for (size_t row = 0; row < ids.count; row++)
        if (ids.field[0][row] > 0)
            lowest = MIN(lowest, machine_of(ids.field[0][row]));
    return lowest == INT64_MAX ? NO_VALUE : lowest;
}

static bool is_first_batch(void *machine G_GNUC_UNUSED, size_t sequence)
{
    return sequence == 0;
}

static bool take_first_machine(void *machine, unsigned worker G_GNUC_UNUSED, struct batch *batch,
                               GError **error G_GNUC_UNUSED)
{
    if (batch->sequence == 0 && batch->count)
        *(int64_t *)machine = machine_of(cell_integer(&batch->columns[0], 0));
    return true;
}

/** For an export that was cut down to its events. Negative if none has an owner. */
static int64_t first_event_s_machine(struct importer *importer)
{
    int64_t machine = NO_VALUE;
    for (size_t i = 0; machine < 0 && i < importer->span_sources->len; i++) {
        g_autoptr(GError) ignored = NULL;
        struct scan scan = {g_array_index(importer->span_sources, struct span_source, i).table,
                            .consume = take_first_machine, .context = &machine,
                            .needs_batch = is_first_batch};
        if (scan_add_column(&scan, "globalTid|globalPid") >= 0)
            source_scan(importer->source, (struct scan *[]){&scan}, 1, &ignored);
    }
    return machine;
}

void find_home_machine(struct importer *importer)
{
    enum { USUAL_MACHINE = 1 };
    static const struct record_table threads = {"ThreadNames", {{"globalTid"}}},
                                     targets = {"ANALYSIS_DETAILS", {{"globalVid"}}};
    if (importer->has_home_machine)
        return;
    int64_t machine = lowest_machine(importer, &threads);
    if (machine < 0)
        machine = lowest_machine(importer, &targets);
    if (machine < 0 && importer->is_export)
        machine = first_event_s_machine(importer);
    importer->home_machine = machine < 0 ? USUAL_MACHINE : machine;
    importer->has_home_machine = true;
}
