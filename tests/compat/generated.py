"""Generated captures: something to compare everywhere, and the tables that no real one has."""
import json

import builds  # noqa: F401 (it puts tools/ on the path)
from cluster import write_cluster
from sample import write_sample
from synthetic import START_END, Export, global_id
from synthetic_ncu import sample_report

US = 1000
PERIOD, PERIODS = 1000 * US, 12
CALL_TABLES = ("SYSCALL", "OPENMP_EVENT_KIND_TASK", "NVVIDEO_DECODER_API")
MARKER_TABLES = ("D3D11_PIX_DEBUG_API", "D3D12_PIX_DEBUG_API", "DX12_WORKLOAD", "VULKAN_DEBUG_API",
                 "VULKAN_WORKLOAD")


def write_cuda(export, now, index):
    export.range(now, now + 900 * US, "train::step")
    export.range(now + US, now + (300 + index) * US, "train")
    export.range(now + 5 * US, now + 1500 * US, f"prefetch {index}", style=START_END)
    export.kernel(now + 30 * US, now + (200 + 9 * index) * US, "solve", gridX=8,
                  correlation=export.call(now + 10 * US, now + 20 * US))
    export.copy(now + 400 * US, now + 450 * US, 2_000_000, direction=11 + index % 2,
                virtualAddress=0x7000)
    export.row("CUDA_UM_CPU_PAGE_FAULT_EVENTS", start=now + 390 * US, globalPid=global_id(),
               address=0x7000, CpuInstruction=export.string("main"))
    export.gpu_work("MEMSET", now + 510 * US, now + 520 * US, bytes=4096, memKind=1,
                    correlation=export.call(now + 500 * US, now + 525 * US, "cudaMemset_v3020"))
    export.call(now + 600 * US, now + 610 * US, "cudaGraphAddMemcpyNode_v10000")
    export.event("CUDA_GRAPH_NODE_EVENTS", now + 605 * US, now + 605 * US, "node",
                 graphNodeId=index + 1, originalGraphNodeId=None)


def write_calls(export, now, index):
    end = now + (100 + 7 * index) * US
    for table in CALL_TABLES:
        export.event(table, now, end, f"call {index % 3}",
                     callchainId=export.stack("SYSCALL_CALLCHAINS", ["read", "main"]))
    export.event("CUPTI_ACTIVITY_KIND_OPENACC_DATA", now, end, "enter", lineNo=7,
                 srcFile=export.string("/src/a.f90"))
    export.event("MPI_P2P_EVENTS", now, end, "", textId=export.string("MPI_Send"), tag=9,
                 remoteRank=1, size=1000 * index)
    export.event("MPI_COLLECTIVES_EVENTS", end, end + 50 * US, "", rootRank=0, size=1000,
                 textId=export.string("MPI_Allreduce"), recvSize=4000)
    export.event("TRACE_PROCESS_EVENT_NVMEDIA", now, end, "NvMediaDlaSubmit")


def write_graphics(export, now, index):
    end, text = now + (100 + 7 * index) * US, export.string(f"pass {index % 2}")
    for table in MARKER_TABLES:
        export.event(table, now, end, "marker", textId=text)
    for event_class in (62, 63):
        export.event("KHR_DEBUG_EVENTS", now, end, "group", textId=text, eventClass=event_class)
    export.event("DX12_API", now, end, "IDXGISwapChain::Present")
    export.event("VULKAN_API", now, end, "vkQueuePresentKHR", eventClass=53, contextId=4,
                 correlationId=index)
    export.row("SLI_P2P", start=now, end=end, globalTid=global_id(), gpu=0, frameId=index,
               srcGpu=256, dstGpu=512, resourceSize=index << 18)
    for side, tag, time in (("START", 8, now), ("STOP", 7, end)):
        export.row(f"WDDM_QUEUE_PACKET_{side}_EVENTS", start=time, end=time, gpu=0, context=5,
                   globalTid=global_id(), submitSequence=index)
        export.row("GPU_CONTEXT_SWITCH_EVENTS", tag=tag, vmId=0, seqNo=time // US, contextId=1,
                   timestamp=time, globalPid=global_id(), gpuId=0)


def write_events(export, now, index):
    for number in range(2):
        time = now + number * 300 * US
        export.row("GENERIC_EVENTS", genericEventId=2 * index + number, rawTimestamp=time + 5,
                   timestamp=time, typeId=number, data=json.dumps({"task_id": index}))


def write_families(path):
    with Export(path) as export:
        export.thread("render")
        export.gpu_work("SYNCHRONIZATION", PERIOD, PERIOD + US, device=1, syncType=3)
        export.row("MPI_RANKS", globalTid=global_id(100, 100), rank=3)
        export.row("TARGET_INFO_WDDM_CONTEXTS", context=5, engineType=1, nodeOrdinal=0,
                   friendlyName="3D")
        export.row("GENERIC_EVENT_SOURCES", sourceId=9, data='{"Name": "FTrace"}')
        for number, name in enumerate(("nvdla:task_begin", "nvdla:task_end")):
            export.row("GENERIC_EVENT_TYPES", typeId=number, sourceId=9,
                       data=json.dumps({"Name": name}))
        # The last sample is 0, as the release would drop it.
        export.metric(0, 1, "PVA VPU Active",
                      [(n * PERIOD, 8 * (n % PERIODS)) for n in range(PERIODS + 1)], "SOC_METRICS")
        for index in range(PERIODS):
            for write in (write_cuda, write_calls, write_graphics, write_events):
                write(export, (index + 1) * PERIOD, index)


def write_switch(path):
    """Its own capture, because the release takes these samples for activity."""
    with Export(path) as export:
        export.row("TARGET_INFO_NETWORK_METRICS", metricsListId=1, metricsIdx=2,
                   name="Send waits", unit="ticks")
        for index in range(PERIODS):
            export.row("NET_IB_SWITCH_METRIC", start=index * PERIOD, end=(index + 1) * PERIOD,
                       globalId=255, metricsListId=1, metricsIdx=2, value=5000 * index)


def write_mixed_ranks(folder):
    """A rank that uses CUDA without ranges, and one that only has ranges."""
    for rank in range(2):
        with Export(folder / f"rank{rank}.sqlite") as export:
            for now in range(0, 5 * PERIOD, PERIOD):
                if rank:
                    export.range(now, now + 900 * US, "step")
                else:
                    export.kernel(now + 20 * US, now + 700 * US,
                                  correlation=export.call(now + US, now + 9 * US))


def write_all(folder):
    """Returns the files and the folders of ranks that it wrote."""
    for name in ("cluster", "mixed-ranks"):
        (folder / name).mkdir(parents=True)
    write_sample(folder / "sample.sqlite")
    write_families(folder / "families.sqlite")
    write_switch(folder / "switch.sqlite")
    sample_report().write(folder / "kernels.ncu-rep")
    write_cluster(folder / "cluster", 4, straggler=2)
    write_mixed_ranks(folder / "mixed-ranks")
    return sorted(folder.iterdir())
