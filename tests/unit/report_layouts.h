/* The event that report_writer.c makes of a row of each table. */
#pragma once

/** Field lists are words of the form NUMBER=COLUMN or NUMBER=CONSTANT. */
#define GPU \
    "1=start 2=end 3=correlationId 4=deviceId 5=contextId 6=streamId 8=globalPid 9=greenContextId"
#define CALL "1=start 2=end 3=correlationId 6=eventClass 7=nameId 8=returnValue 13=globalTid"
#define OPENACC                                                                                 \
    "1=eventKind 5=DeviceType 11=lineNo 15=cuDeviceId 16=cuContextId 17=cuStreamId 20=srcFile " \
    "21=funcName"
#define STACK_FRAME \
    "1=symbol 2=module 4=kernelMode 5=thumbCode 6=unresolved 8=originalIP 9=unwindMethod"

static const struct event_layout {
    const char *table;
    unsigned type, payload;
    const char *fields;
    unsigned inner;
    const char *inner_fields;
    const char *stacks, *stack_key; /* the inner messages are the rows of another table */
    unsigned details;               /* a child of the inner message */
    const char *detail_fields;
} event_layouts[] = {
    {"CUPTI_ACTIVITY_KIND_KERNEL", 79, 107, GPU " 7=3", 101,
     "1=demangledName 2=shortName 3=mangledName 8=demangledName 10=gridX 11=gridY 12=gridZ "
     "13=blockX 14=blockY 15=blockZ 16=staticSharedMemory 17=dynamicSharedMemory "
     "18=localMemoryPerThread 19=localMemoryTotal 20=gridId 21=registersPerThread "
     "22=sharedMemoryExecuted 23=cacheConfig 24=launchType 26=0 27=graphNodeId "
     "28=sharedMemoryLimitConfig 29=graphId"},
    {"CUPTI_ACTIVITY_KIND_MEMCPY", 80, 107, GPU " 7=1", 102,
     "1=bytes 2=copyKind 4=srcKind 5=dstKind 6=srcDeviceId 7=srcContextId 8=dstDeviceId "
     "9=dstContextId 10=migrationCause 11=graphNodeId 12=virtualAddress 16=copyCount"},
    {"CUPTI_ACTIVITY_KIND_MEMSET", 80, 107, GPU " 7=2", 103,
     "1=bytes 2=value 3=graphNodeId 4=memKind"},
    {"CUPTI_ACTIVITY_KIND_SYNCHRONIZATION", 106, 107, GPU " 7=5", 105,
     "1=eventId 3=eventSyncId 4=syncType"},
    {"CUPTI_ACTIVITY_KIND_GRAPH_TRACE", 130, 107, GPU " 7=7", 107, "1=graphId 2=graphExecId"},
    {"CUPTI_ACTIVITY_KIND_RUNTIME", 48, 108, CALL, 15, STACK_FRAME, "CUDA_CALLCHAINS",
     "callchainId"},
    {"CUDA_GPU_MEMORY_USAGE_EVENTS", 117, 123,
     "1=start 2=start 3=deviceId 4=contextId 5=globalPid 6=address 7=pc 8=bytes 9=memKind "
     "10=memoryOperationType 11=name 12=correlationId 15=streamId",
     13,
     "1=localMemoryPoolAddress 2=localMemoryPoolReleaseThreshold 3=localMemoryPoolSize "
     "4=localMemoryPoolUtilizedSize"},
    {"CUDA_GPU_MEMORY_POOL_EVENTS", 129, 129,
     "1=start 2=operationType 3=poolType 4=correlationId 5=globalPid 6=deviceId 7=address "
     "8=minBytesToKeep",
     9, "9=localMemoryPoolSize 10=localMemoryPoolReleaseThreshold 11=localMemoryPoolUtilizedSize"},
    {"GPU_CONTEXT_SWITCH_EVENTS", 58, 114,
     "1=tag 2=vmId 3=seqNo 4=contextId 6=timestamp 7=globalPid 8=gpuId"},
    {"CUPTI_ACTIVITY_KIND_OPENACC_LAUNCH", 48, 108, CALL " 6=48", 25, OPENACC, .details = 101,
     .detail_fields = "1=numGangs 2=numWorkers 3=vectorLength 4=kernelName"},
    {"CUPTI_ACTIVITY_KIND_OPENACC_DATA", 48, 108, CALL " 6=48", 25, OPENACC, .details = 102,
     .detail_fields = "1=bytes 2=0 3=0 4=varName"},
    {"CUPTI_ACTIVITY_KIND_OPENACC_OTHER", 48, 108, CALL " 6=48", 25, OPENACC},
    {"NVVIDEO_ENCODER_API", 48, 108, CALL " 6=83"},
    {"NVVIDEO_DECODER_API", 48, 108, CALL " 6=86"},
    {"NVVIDEO_JPEG_API", 48, 108, CALL " 6=89"},
    {"CUDNN_EVENTS", 48, 108, CALL " 6=28"},
    {"CUBLAS_EVENTS", 48, 108, CALL " 6=29"},
    {"CUPTI_ACTIVITY_KIND_OVERHEAD", 48, 108, CALL " 8=overheadType"},
    {"PROFILER_OVERHEAD", 48, 108, CALL " 6=3 8=overheadType"},
    {"OSRT_API", 48, 108, CALL " 20=nestingLevel", 15, STACK_FRAME, "OSRT_CALLCHAINS",
     "callchainId"},
    {"NVTX_EVENTS", 59, 102,
     "1=eventType 2=start 4=rangeId 5=category 6=color 7=text 9=globalTid 10=end 11=endGlobalTid "
     "12=textId 13=domainId 14=1",
     8, "1=uint64Value 2=int64Value 3=doubleValue 7=jsonTextId"},
    {"COMPOSITE_EVENTS", 31, 104, "1=start 3=cpu 6=threadState 11=globalTid 12=1", 4, STACK_FRAME,
     "SAMPLING_CALLCHAINS", "id"},
    {"SCHED_EVENTS", 41, 106, "1=start 3=cpu 4=isSchedIn 5=threadState 6=globalTid 7=1"},
    {"DIAGNOSTIC_EVENT", 49, 110, "2=source 3=severity 4=text 5=globalPid", 1,
     "1=timestamp 2=timestampType"},
    {"PROCESSES", 27, 113, "2=globalPid 6=name 12=1"},
};
