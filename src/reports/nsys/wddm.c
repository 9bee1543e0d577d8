/* NVIDIA's summary of WDDM queues. */
#include "reports/report.h"

#include "reports/nsys/common.h"

static const struct {
    enum record_set starts, stops;
    const char *name;
} queue_types[] = {
    {RECORDS_QUEUE_STARTS, RECORDS_QUEUE_STOPS, "Queue_Packet"},
    {RECORDS_DMA_STARTS, RECORDS_DMA_STOPS, "Dma_Packet"},
    {RECORDS_PAGING_STARTS, RECORDS_PAGING_STOPS, "Paging_Queue_Packet"},
};

enum { QUEUE_TYPE, QUEUE_PID, QUEUE_GPU, QUEUE_CONTEXT, QUEUE_KEY_WIDTH };

struct wddm_queue {
    struct distribution durations;
    struct intervals busy;
    int64_t engine;
};

/** Pairs each packet's start with its stop. `extents` collects each process's packets. */
static size_t add_packets(struct run *run, size_t type, struct keys *queues, struct keys *extents)
{
    const struct records *starts = trace_records(run->trace, queue_types[type].starts),
                         *stops = trace_records(run->trace, queue_types[type].stops);
    local(keys) stopped = {3, sizeof(int64_t)};
    for (size_t row = 0; row < stops->count; row++)
        *(int64_t *)keys_at(
            &stopped, KEY(stops->field[PACKET_GPU][row], stops->field[PACKET_CONTEXT][row],
                          stops->field[PACKET_SEQUENCE][row])) = stops->field[PACKET_TIME][row];
    int64_t *const *field = starts->field;
    size_t unpaired = 0;
    for (size_t row = 0; row < starts->count; row++) {
        const int64_t *end =
            keys_lookup(&stopped, KEY(field[PACKET_GPU][row], field[PACKET_CONTEXT][row],
                                      field[PACKET_SEQUENCE][row]));
        struct interval time = {field[PACKET_TIME][row], end ? *end : INT64_MIN};
        int64_t duration = interval_length(time);
        unpaired += time.end < time.start;
        if (time.end < time.start ||
            !selection_has_thread(run->selection, field[PACKET_PID][row], NO_VALUE) ||
            !selection_has_gpu(run->selection, field[PACKET_GPU][row]) ||
            (run->selection->has_window &&
             !window_take(&run->selection->window, run->selection->selector->edges, time,
                          &duration)))
            continue;
        struct wddm_queue *queue =
            keys_at(queues, KEY((int64_t)type, field[PACKET_PID][row], field[PACKET_GPU][row],
                                field[PACKET_CONTEXT][row]));
        distribution_add(&queue->durations, duration);
        intervals_add(&queue->busy, time);
        queue->engine = field[PACKET_ENGINE][row];
        uint32_t known = extents->count;
        struct interval *extent = keys_at(extents, &field[PACKET_PID][row]);
        *extent = extents->count > known ? time
                                         : (struct interval){MIN(extent->start, time.start),
                                                             MAX(extent->end, time.end)};
    }
    if (unpaired)
        result_note(run->result, "skipped %zu %s packet(s) that never stop", unpaired,
                    queue_types[type].name);
    return starts->count;
}

static void add_queue(struct run *run, struct table *table, const int64_t *key,
                      struct wddm_queue *queue, struct interval extent)
{
    const struct records *contexts = trace_records(run->trace, RECORDS_WDDM_CONTEXTS);
    size_t row = 0;
    while (row < contexts->count && contexts->field[WDDM_CONTEXT][row] != key[QUEUE_CONTEXT])
        row++;
    bool is_known = row < contexts->count;
    const struct intervals *window =
        run->selection->has_window ? &run->selection->window : &(struct intervals){1, 1, &extent};
    intervals_finish(&queue->busy);
    TABLE_ADD(table, distribution_cell(&queue->durations),
              integer_cell(intervals_shared(&queue->busy, window)),
              integer_cell(intervals_covered(window, extent)),
              is_known ? string_cell(run, contexts->field[WDDM_NAME][row]) : NULL_CELL,
              integer_cell(key[QUEUE_TYPE]), text_cell(queue_types[key[QUEUE_TYPE]].name),
              integer_cell(key[QUEUE_PID]), integer_cell(key[QUEUE_GPU]),
              integer_cell(key[QUEUE_CONTEXT]),
              integer_cell(is_known ? contexts->field[WDDM_ENGINE][row] : queue->engine),
              integer_cell(is_known ? contexts->field[WDDM_NODE][row] : NO_VALUE));
    intervals_deinit(&queue->busy);
}

static void declare_queues(struct needs *needs, const struct query *query G_GNUC_UNUSED)
{
    for (size_t type = 0; type < G_N_ELEMENTS(queue_types); type++) {
        need_records(needs, queue_types[type].starts);
        need_records(needs, queue_types[type].stops);
    }
    need_records(needs, RECORDS_WDDM_CONTEXTS);
    needs->aspects |= ASPECT_WINDOW | ASPECT_EDGES | ASPECT_PID | ASPECT_GPU;
}

static bool run_queues(struct run *run, GError **error)
{
    local(keys) queues = {QUEUE_KEY_WIDTH, sizeof(struct wddm_queue)};
    local(keys) extents = {1, sizeof(struct interval)};
    size_t packets = 0;
    for (size_t type = 0; type < G_N_ELEMENTS(queue_types); type++)
        packets += add_packets(run, type, &queues, &extents);
    if (!packets)
        return run_lacks(run, TOPIC_WDDM_PACKETS, "WDDM queue packets", error);
    struct table *table = run_table(run);
    for (uint32_t i = 0; i < queues.count; i++)
        add_queue(run, table, keys_key(&queues, i), keys_value(&queues, i),
                  *(struct interval *)keys_at(&extents, &keys_key(&queues, i)[QUEUE_PID]));
    return true;
}

static const struct table_spec queue_table = {
    NULL,
    "WDDM queues",
    "Utilization is a share of the time from the process's first packet to its last.",
    (const struct column[]){VALUES("values"),
                            VALUES("busy"),
                            VALUES("extent"),
                            {"Utilization", COLUMN_PERCENT, "When the queue was not empty",
                             FOLD_RATIO, "busy", "extent"},
                            {"Instances", COLUMN_COUNT, "Packets", FOLD_COUNT, "values"},
                            SPREAD("", COLUMN_DURATION, "values"),
                            {"Name", COLUMN_TEXT, "Of the context"},
                            {"Q Type", COLUMN_ID},
                            {"Q Name", COLUMN_TEXT},
                            {"PID", COLUMN_ID},
                            {"GPU ID", COLUMN_ID},
                            {"Context", COLUMN_ID},
                            {"Engine", COLUMN_ID},
                            {"Node Ord", COLUMN_ID},
                            {0}},
    TABLE_GROUPED | TABLE_NVIDIA,
    "-Utilization"};

const struct report wddm_reports[] = {
    {"wddm_queue_sum", "WDDM queue utilisation", declare_queues, run_queues, &queue_table,
     .aliases = "wddmqueuesdetails"},
    {0},
};
