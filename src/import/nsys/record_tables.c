#include "import/nsys/record_tables.h"

#define PID                              \
    {                                    \
        "globalPid|globalTid", FIELD_PID \
    }
#define TID                    \
    {                          \
        "globalTid", FIELD_TID \
    }
#define TIME(column)       \
    {                      \
        column, FIELD_TIME \
    }
#define STRING(column)       \
    {                        \
        column, FIELD_STRING \
    }
#define NETWORK_METRIC                                                                          \
    {                                                                                           \
        TIME("start"), TIME("end"), {"globalId"}, {"metricsListId"}, {"metricsIdx"}, {"value"}, \
        {                                                                                       \
            "portId"                                                                            \
        }                                                                                       \
    }
#define PACKET(context, sequence)                           \
    {                                                       \
        TIME("start"), PID, {"gpu"}, {context}, {sequence}, \
        {                                                   \
            "engineType"                                    \
        }                                                   \
    }

const struct record_table record_tables[RECORD_SETS] = {
    [RECORDS_THREADS] = {"ThreadNames", {PID, TID, STRING("nameId"), {"priority"}}},
    [RECORDS_PROCESSES] = {"PROCESSES", {PID, STRING("name")}},
    [RECORDS_RANKS] = {"MPI_RANKS", {PID, {"rank"}}},
    [RECORDS_OUTPUT] = {"ProcessStreams", {PID, STRING("filenameId"), STRING("contentId")}},
    [RECORDS_DIAGNOSTICS] = {"DIAGNOSTIC_EVENT",
                             {{"timestamp"}, PID, {"severity"}, STRING("text")}},
    [RECORDS_SAMPLES] = {"COMPOSITE_EVENTS",
                         {TIME("start"), PID, TID, {"cpu"}, {"cpuCycles"}, {"id"}}},

    /* Nodes moved to their own table after 2022.2; the old name then holds whole graphs. */
    [RECORDS_GRAPH_NODES] = {"CUDA_GRAPH_NODE_EVENTS|CUDA_GRAPH_EVENTS",
                             {TIME("start"), PID, TID, {"graphNodeId"}, {"originalGraphNodeId"}}},
    [RECORDS_EVENTS] = {"CUPTI_ACTIVITY_KIND_CUDA_EVENT",
                        {PID, {"correlationId"}, {"contextId"}, {"streamId"}, {"eventId"}}},
    [RECORDS_STREAMS] = {"TARGET_INFO_CUDA_STREAM",
                         {{"processId", FIELD_LOCAL_PID}, {"contextId"}, {"streamId"}, {"flag"}}},
    [RECORDS_STREAM_NAMES] =
        {"TARGET_INFO_NVTX_CUDA_STREAM",
         {{"processId", FIELD_LOCAL_PID}, {"contextId"}, {"streamId"}, STRING("name")}},
    [RECORDS_CONTEXTS] = {"TARGET_INFO_CUDA_CONTEXT_INFO",
                          {{"processId", FIELD_LOCAL_PID}, {"contextId"}, {"nullStreamId"}}},
    [RECORDS_CPU_FAULTS] =
        {"CUDA_UM_CPU_PAGE_FAULT_EVENTS",
         {TIME("start"), PID, {"address"}, {"numberOfPageFaults"}, STRING("CpuInstruction")}},
    [RECORDS_GPU_FAULTS] = {"CUDA_UM_GPU_PAGE_FAULT_EVENTS",
                            {TIME("start"), PID, {"address"}, {"numberOfPageFaults"}}},
    [RECORDS_DX12_MEMORY] = {"DX12_MEMORY_OPERATION",
                             {{"traceEventId"}, {"heapType"}, {"heapFlags"}, {"cpuPageProperty"}}},
    [RECORDS_NIC_METRICS] = {"NET_NIC_METRIC", NETWORK_METRIC},
    [RECORDS_SWITCH_METRICS] = {"NET_IB_SWITCH_METRIC", NETWORK_METRIC},
    [RECORDS_NETWORK_NAMES] = {"TARGET_INFO_NETWORK_METRICS",
                               {{"metricsListId"}, {"metricsIdx"}, STRING("name"), STRING("unit")}},
    [RECORDS_NICS] = {"TARGET_INFO_NIC_INFO", {{"nicId"}, {"GUID"}, STRING("name")}},
    [RECORDS_NIC_IDS] = {"NIC_ID_MAP", {{"nicId"}, {"globalId"}}},
    [RECORDS_QUEUE_STARTS] = {"WDDM_QUEUE_PACKET_START_EVENTS",
                              PACKET("context", "submitSequence")},
    [RECORDS_QUEUE_STOPS] = {"WDDM_QUEUE_PACKET_STOP_EVENTS", PACKET("context", "submitSequence")},
    [RECORDS_DMA_STARTS] = {"WDDM_DMA_PACKET_START_EVENTS",
                            PACKET("context", "ulQueueSubmitSequence")},
    [RECORDS_DMA_STOPS] = {"WDDM_DMA_PACKET_STOP_EVENTS",
                           PACKET("context", "ulQueueSubmitSequence")},
    [RECORDS_PAGING_STARTS] = {"WDDM_PAGING_QUEUE_PACKET_START_EVENTS",
                               PACKET("pagingQueue", "sequenceId")},
    [RECORDS_PAGING_STOPS] = {"WDDM_PAGING_QUEUE_PACKET_STOP_EVENTS",
                              PACKET("pagingQueue", "sequenceId")},
    [RECORDS_WDDM_CONTEXTS] =
        {"TARGET_INFO_WDDM_CONTEXTS",
         {{"context"}, {"engineType"}, {"nodeOrdinal"}, STRING("friendlyName")}},
};

bool import_records(struct importer *importer, enum record_set set, GError **error)
{
    struct records records = {0};
    if (!read_records(importer, &record_tables[set], &records, error))
        return false;
    build_records(importer->trace, set, &records);
    return true;
}
