/* NVIDIA's list of the periods in which a network port could not send. */
#include "reports/report.h"

#include <string.h>

/** The first row whose `field` has that value, or SIZE_MAX. */
static size_t find_row(const struct records *records, size_t field, int64_t value)
{
    for (size_t row = 0; row < records->count; row++)
        if (records->field[field][row] == value)
            return row;
    return SIZE_MAX;
}

static void add_congestion(struct run *run, struct table *table, enum record_set set,
                           const struct keys *waits, int64_t threshold)
{
    const struct records *samples = trace_records(run->trace, set),
                         *nics = trace_records(run->trace, RECORDS_NICS),
                         *ids = trace_records(run->trace, RECORDS_NIC_IDS);
    int64_t *const *field = samples->field;
    for (size_t row = 0; row < samples->count; row++) {
        const bool *is_rate = keys_lookup(waits, KEY(field[NET_LIST][row], field[NET_INDEX][row]));
        struct interval time = {field[NET_START][row], field[NET_END][row]};
        int64_t duration = interval_length(time);
        double rate = is_rate && duration
                          ? (double)field[NET_VALUE][row] * (*is_rate ? 1 : 1e6 / (double)duration)
                          : 0;
        if (rate <= (double)threshold ||
            (run->selection->has_window &&
             !window_take(&run->selection->window, run->selection->selector->edges, time,
                          &duration)))
            continue;
        size_t id = set == RECORDS_NIC_METRICS
                        ? find_row(ids, NIC_MAP_DEVICE, field[NET_DEVICE][row])
                        : SIZE_MAX;
        size_t nic = id == SIZE_MAX ? SIZE_MAX : find_row(nics, NIC_ID, ids->field[NIC_MAP_ID][id]);
        TABLE_ADD(
            table, integer_cell(time.start), integer_cell(time.end), integer_cell(duration),
            real_cell(rate),
            integer_cell(nic == SIZE_MAX ? field[NET_DEVICE][row] : nics->field[NIC_GUID][nic]),
            nic == SIZE_MAX ? NULL_CELL : string_cell(run, nics->field[NIC_NAME][nic]),
            integer_cell(field[NET_PORT][row]));
    }
}

static void declare_congestion(struct needs *needs, const struct query *query G_GNUC_UNUSED)
{
    need_records(needs, RECORDS_NETWORK_NAMES);
    need_records(needs, RECORDS_NIC_METRICS);
    need_records(needs, RECORDS_SWITCH_METRICS);
    need_records(needs, RECORDS_NICS);
    need_records(needs, RECORDS_NIC_IDS);
    needs->aspects |= ASPECT_WINDOW | ASPECT_EDGES;
}

static bool run_congestion(struct run *run, GError **error)
{
    int64_t threshold = 10000;
    if (!query_integer(run->query, "ticks_threshold", 0, &threshold, error))
        return false;
    const struct records *names = trace_records(run->trace, RECORDS_NETWORK_NAMES);
    local(keys) waits = {2, sizeof(bool)};
    for (size_t row = 0; row < names->count; row++)
        if (g_regex_match_simple("(send|xmit).?wait",
                                 trace_text(run->trace, names->field[NET_NAME][row]),
                                 G_REGEX_CASELESS, 0))
            *(bool *)keys_at(
                &waits, KEY(names->field[NET_NAME_LIST][row], names->field[NET_NAME_INDEX][row])) =
                strstr(trace_text(run->trace, names->field[NET_UNIT_NAME][row]), "/ms") != NULL;
    if (!waits.count)
        return run_lacks(run, TOPIC_NETWORK_METRICS, "network send waits", error);
    struct table *table = run_table(run);
    add_congestion(run, table, RECORDS_NIC_METRICS, &waits, threshold);
    add_congestion(run, table, RECORDS_SWITCH_METRICS, &waits, threshold);
    return true;
}

static const struct table_spec congestion_table = {
    NULL,
    "Network congestion",
    "The send wait rate is in the device's ticks per millisecond.",
    (const struct column[]){
        {"Start", COLUMN_TIME},
        {"End", COLUMN_TIME},
        {"Duration", COLUMN_DURATION},
        {"Send wait rate", COLUMN_REAL, "Ticks per millisecond with data that could not be sent"},
        {"GUID", COLUMN_ADDRESS},
        {"Name", COLUMN_TEXT, "Empty for a switch"},
        {"Port", COLUMN_ID, "Of that NIC or switch", .flags = OPTIONAL},
        {0}},
    TABLE_NVIDIA,
    "Start"};

const struct report congestion_reports[] = {
    {"network_congestion", "Periods in which a network port could not send", declare_congestion,
     run_congestion, &congestion_table, NULL, "ticks_threshold=N"},
    {0},
};
