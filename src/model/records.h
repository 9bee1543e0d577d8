/* Lists of facts that are not spans. Each set has the fields of the enum that it names. */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum record_set {
    RECORDS_THREADS,        /* enum thread_field */
    RECORDS_PROCESSES,      /* enum process_field */
    RECORDS_RANKS,          /* enum rank_field */
    RECORDS_OUTPUT,         /* enum output_field */
    RECORDS_DIAGNOSTICS,    /* enum diagnostic_field */
    RECORDS_SAMPLES,        /* enum sample_field */
    RECORDS_GRAPH_NODES,    /* enum graph_node_field */
    RECORDS_EVENTS,         /* enum event_field: where each call recorded a CUDA event */
    RECORDS_STREAMS,        /* enum stream_field */
    RECORDS_STREAM_NAMES,   /* enum stream_field, with STREAM_NAME */
    RECORDS_CONTEXTS,       /* enum context_field */
    RECORDS_GPU_MEMORY,     /* enum usage_field; see model/memory_events.h */
    RECORDS_CPU_FAULTS,     /* enum fault_field */
    RECORDS_GPU_FAULTS,     /* enum fault_field */
    RECORDS_DX12_MEMORY,    /* enum memory_operation_field */
    RECORDS_NIC_METRICS,    /* enum network_metric_field */
    RECORDS_SWITCH_METRICS, /* enum network_metric_field */
    RECORDS_NETWORK_NAMES,  /* enum network_name_field */
    RECORDS_NICS,           /* enum nic_field */
    RECORDS_NIC_IDS,        /* enum nic_id_field */
    RECORDS_QUEUE_STARTS,   /* enum packet_field, and the next three too */
    RECORDS_QUEUE_STOPS,
    RECORDS_DMA_STARTS,
    RECORDS_DMA_STOPS,
    RECORDS_PAGING_STARTS,
    RECORDS_PAGING_STOPS,
    RECORDS_WDDM_CONTEXTS, /* enum wddm_context_field */
    RECORDS_UNREAD,        /* enum unread_field: what the file holds that cannot be read */
    RECORD_SETS,
};

/* Fields called NAME, TEXT, FILE or INSTRUCTION are strings. */
enum thread_field { THREAD_PID, THREAD_TID, THREAD_NAME, THREAD_PRIORITY };
enum process_field { PROCESS_PID, PROCESS_NAME };
enum rank_field { RANK_PID, RANK_NUMBER };
enum output_field { OUTPUT_PID, OUTPUT_FILE, OUTPUT_TEXT };
enum diagnostic_field { DIAGNOSTIC_TIME, DIAGNOSTIC_PID, DIAGNOSTIC_SEVERITY, DIAGNOSTIC_TEXT };
enum sample_field { SAMPLE_TIME, SAMPLE_PID, SAMPLE_TID, SAMPLE_CORE, SAMPLE_CYCLES, SAMPLE_STACK };

enum graph_node_field { NODE_TIME, NODE_PID, NODE_TID, NODE_ID, NODE_ORIGINAL };
enum event_field { EVENT_PID, EVENT_CORRELATION, EVENT_CONTEXT, EVENT_STREAM, EVENT_ID };
enum stream_field { STREAM_PID, STREAM_CONTEXT, STREAM_ID, STREAM_SORT, STREAM_NAME = STREAM_SORT };
enum context_field { CONTEXT_PID, CONTEXT_ID, CONTEXT_NULL_STREAM };
enum fault_field { FAULT_TIME, FAULT_PID, FAULT_ADDRESS, FAULT_COUNT, FAULT_INSTRUCTION };
enum memory_operation_field { OPERATION_CALL, OPERATION_HEAP, OPERATION_FLAGS, OPERATION_PAGES };
enum network_metric_field {
    NET_START,
    NET_END,
    NET_DEVICE,
    NET_LIST,
    NET_INDEX,
    NET_VALUE,
    NET_PORT
};
enum network_name_field { NET_NAME_LIST, NET_NAME_INDEX, NET_NAME, NET_UNIT_NAME };
enum nic_field { NIC_ID, NIC_GUID, NIC_NAME };
enum nic_id_field { NIC_MAP_ID, NIC_MAP_DEVICE };
enum packet_field {
    PACKET_TIME,
    PACKET_PID,
    PACKET_GPU,
    PACKET_CONTEXT,
    PACKET_SEQUENCE,
    PACKET_ENGINE
};
enum wddm_context_field { WDDM_CONTEXT, WDDM_ENGINE, WDDM_NODE, WDDM_NAME };

enum unread_field { UNREAD_SORT, UNREAD_COUNT, UNREAD_TEXT };

enum unread_sort { UNREAD_EVENTS, UNREAD_TABLE };

/** A blocking stream takes turns with the null stream, which is CUDA's legacy default stream. */
enum stream_sort { STREAM_BLOCKING = 1, STREAM_NON_BLOCKING, STREAM_NULL };

enum severity { SEVERITY_INFO = 1, SEVERITY_WARNING, SEVERITY_ERROR, SEVERITY_VERBOSE };

enum { MAX_RECORD_FIELDS = 12 };

/** In the file's order. A missing number is NO_VALUE and a missing string is 0. */
struct records {
    size_t count;
    int64_t *field[MAX_RECORD_FIELDS];
    const char *warning; /* about rows that were skipped; or NULL */
};

void records_deinit(struct records *records);
