"""A generated capture in which every report has data, and the ways to ask for each report.

Two processes, whose correlation ids are the same, repeat a step on a GPU each. The middle step is
the window. What begins long before the window or ends long after it is in `write_far_reaching`.
"""
import json
import re

from memory_captures import name_stream, usage
from support import rows
from synthetic import DEVICE_TO_HOST, DOMAIN_CREATED, MARK, PINNED, START_END, Export, global_id

US, MS = 1000, 1000_000
PIDS, IDLE_GPU, BUSY_GPU = (100, 200), 2, 3
LAUNCHES = 22
BATCH_BYTES = 128 << 10
BEGIN_CONTEXT, END_CONTEXT = 8, 7
UNIFIED_TO_DEVICE, UNIFIED_TO_HOST = 11, 12
SYSTEM_CALL, TASK_BEGIN, TASK_END = range(3)

# Tables of spans that need only a name, with the columns that they have besides.
PLAIN_TABLES = (("OPENMP_EVENT_KIND_TASK", {}), ("NVVIDEO_DECODER_API", {}),
                ("TRACE_PROCESS_EVENT_NVMEDIA", {}), ("D3D11_PIX_DEBUG_API", {}),
                ("D3D12_PIX_DEBUG_API", {}), ("DX12_WORKLOAD", {"gpu": 0}),
                ("VULKAN_DEBUG_API", {}), ("VULKAN_WORKLOAD", {"gpu": 0}),
                ("CUPTI_ACTIVITY_KIND_OPENACC_DATA", {"lineNo": 7}),
                ("KHR_DEBUG_EVENTS", {"eventClass": 62}), ("KHR_DEBUG_EVENTS", {"eventClass": 63}))

# Tables with few rows, whose rows get their meaning from rows that can be far away.
PADDED_TABLES = ("CUPTI_ACTIVITY_KIND_MEMCPY CUPTI_ACTIVITY_KIND_MEMSET OSRT_API SCHED_EVENTS "
                 "COMPOSITE_EVENTS GPU_METRICS SOC_METRICS GPU_CONTEXT_SWITCH_EVENTS VULKAN_API "
                 "GENERIC_EVENTS WDDM_QUEUE_PACKET_START_EVENTS WDDM_QUEUE_PACKET_STOP_EVENTS "
                 "MPI_COLLECTIVES_EVENTS PROFILER_OVERHEAD CUDA_GRAPH_NODE_EVENTS").split()

RULES = ("cuda_memcpy_async cuda_memcpy_sync cuda_memset_sync cuda_api_sync gpu_gaps:gap=0 "
         "gpu_time_util dx12_mem_ops launch_bound tiny_kernels exposed_communication "
         "exposed_copies allocation_in_loop small_grid idle_during_mpi").split()
VARIANTS = ["active:by=kind+name", "active:by=stream:every=100us", "cpu_util:every=100us",
            "backtraces:osrt", "backtraces:cuda", "backtraces:syscall", "frames:trace",
            "functions:top-down", "functions:bottom-up", "gpu_metrics:trace",
            "gpu_metrics:by-kernel", "gpu_metrics:by-nvtx", "soc_metrics:trace",
            "gpu_memory_peak:by-nvtx",
            "stragglers:by-starts", "steps:step", "cuda_gpu_kern_sum:nvtx-name",
            "cuda_gpu_kern_sum:base", "cuda_gpu_kern_sum:mangled", "cuda_gpu_kern_gb_sum:nvtx-name",
            "cuda_gpu_sum:nvtx-name:base", "cuda_api_gpu_sum:nvtx-name:mangled",
            "cuda_gpu_trace:nvtx-name", "cuda_kern_exec_sum:nvtx-name",
            "cuda_kern_exec_trace:nvtx-name:mangled", "nvtx_kern_sum:base",
            "why:what-if=persistent|AllReduce=0.5",
            *("analyze:rule=" + rule for rule in RULES)]

# Those whose tables `make_report` does not carry into a .nsys-rep.
NEEDS_EXPORT = re.compile("graph_nodes|sli_|accelerators|soc_|frame|syscall|generic_|"
                          "mpi_|openmp|opengl|vulkan|dx1|um_cpu|wddm|network|during_mpi")


def report_names():
    """Those that read Nsight Systems' captures."""
    return [row["name"] for row in rows("reports")
            if not row["name"].startswith(("pm_", "kernel"))]


def pm_report_names():
    return [row["name"] for row in rows("reports") if row["name"].startswith(("pm_", "kernel"))]


def has_rows(tables):
    """A sound capture has no diagnostics, and may lack spare GPUs, running numbers and outliers.
    A prediction comes only when it is asked for."""
    optional = ("diagnostics", "unused_gpus", "metrics", "folded_ranges", "what_if", "outliers",
                "other_periods")
    return bool(tables) and all(table for name, table in tables.items() if name not in optional)


def step_start(step):
    return (step + 1) * MS


class Process:
    def __init__(self, export, gpu):
        self.export, self.gpu, self.pid = export, gpu, PIDS[gpu]
        self.correlation = 0
        self.pending = None

    def call(self, start, end, name="cudaLaunchKernel_v7000", thread=0, **more):
        self.correlation += 1
        return self.export.call(start, end, name, correlation=self.correlation, pid=self.pid,
                                tid=self.pid + thread, **more)

    def range(self, start, end, text, thread=0, **more):
        self.export.range(start, end, text, pid=self.pid, tid=self.pid + thread, **more)

    def event(self, table, start, end, name, thread=0, **more):
        self.export.event(table, start, end, name, pid=self.pid, tid=self.pid + thread, **more)

    def kernel(self, start, end, name, correlation, gpu=None, stream=7, **more):
        self.export.kernel(start, end, name, device=self.gpu if gpu is None else gpu, stream=stream,
                           correlation=correlation, pid=self.pid,
                           mangledName=self.export.string("_Z" + name.split("(")[0]), **more)

    def copy(self, start, end, correlation, **more):
        self.export.copy(start, end, 1000 + start % 977, device=self.gpu, correlation=correlation,
                         pid=self.pid, **more)

    def write_step(self, step):
        # The steps differ, so that rows of the wrong step give another answer.
        start, extra = step_start(step), 10 * (step % 97) + self.gpu
        self.range(start, start + 900 * US + extra, "step")
        self.range(start + US, start + 300 * US, f"forward {step}", int64Value=step)
        if self.pending:
            self.kernel(start + US, start + 4 * US, "carried_over()", self.pending, stream=8)
        for number in range(LAUNCHES):
            now = start + (10 + 10 * number) * US
            self.range(now - US, now + 7 * US, f"layer{number % 3}")
            self.kernel(now + 7 * US, now + 9 * US + extra, "scale<float>(int)",
                        self.call(now, now + 6 * US))
        self.range(start + 305 * US, start + 330 * US, "reduce", domain=1)
        self.kernel(start + (320 + 30 * ((step + self.gpu) % 2)) * US + extra, start + 400 * US,
                    "ncclDevKernel_AllReduce(Args)", self.call(start + 310 * US, start + 315 * US),
                    stream=9)
        self.kernel(start + 330 * US, start + 360 * US, "backward()",
                    self.call(start + 320 * US, start + 325 * US, thread=1), stream=8)
        self.write_blocking_calls(start + 400 * US, extra)
        self.write_host(start + 600 * US, step, extra)
        self.pending = self.call(start + 880 * US, start + 885 * US)

    def write_blocking_calls(self, start, extra):
        self.range(start, start + 150 * US + extra, "transfer", style=START_END)
        self.copy(start + 5 * US, start + 15 * US + extra,
                  self.call(start + US, start + 20 * US, "cudaMemcpyAsync_v3020"))
        self.copy(start + 35 * US, start + 45 * US + extra,
                  self.call(start + 30 * US, start + 50 * US, "cudaMemcpy_v3020"),
                  direction=DEVICE_TO_HOST, host=PINNED)
        self.export.gpu_work("MEMSET", start + 65 * US, start + 70 * US + extra, device=self.gpu,
                             pid=self.pid, bytes=64, value=0, memKind=PINNED, correlation=self.call(
                                 start + 60 * US, start + 72 * US, "cudaMemset_v3020"))
        self.call(start + 80 * US, start + 100 * US + extra, "cudaDeviceSynchronize_v3020",
                  callchainId=self.export.stack("CUDA_CALLCHAINS", ["synchronise", "main"]))
        self.event("PROFILER_OVERHEAD", start + 85 * US, start + 90 * US + extra, "flush")
        self.event("PROFILER_OVERHEAD", start + 62 * US, start + 64 * US + extra,
                   "Command Buffer Full")
        self.copy(start + 110 * US, start + 115 * US + extra, None, virtualAddress=0x7000,
                  direction=(UNIFIED_TO_DEVICE, UNIFIED_TO_HOST)[self.gpu])

    def write_host(self, start, step, extra):
        export = self.export
        self.event("OSRT_API", start, start + 50 * US + extra, "sem_wait", eventClass=27,
                   returnValue=0, nestingLevel=0,
                   callchainId=export.stack("OSRT_CALLCHAINS", ["sem_wait", f"wait{step % 5}"]))
        export.running(start - 600 * US, start, self.gpu, pid=self.pid, tid=self.pid)
        export.running(start + 51 * US, start + 300 * US + extra, self.gpu, pid=self.pid,
                       tid=self.pid)
        for time in (start - 300 * US, start + 100 * US):
            export.sample(time, [f"work{time // US % 7}", "train", "main"], 100 + extra,
                          core=self.gpu, pid=self.pid, tid=self.pid)
        self.event("MPI_COLLECTIVES_EVENTS", start + 100 * US + 10 * extra, start + 150 * US, "",
                   textId=export.string("MPI_Allreduce"), rootRank=0, size=1000 + step,
                   recvSize=4000)
        self.event("MPI_P2P_EVENTS", start + 160 * US, start + 170 * US + extra, "",
                   textId=export.string("MPI_Recv" if self.gpu else "MPI_Send"), tag=step,
                   remoteRank=1 - self.gpu, size=2000)
        self.call(start + 180 * US, start + 190 * US, "cudaGraphAddKernelNode_v10000")
        self.event("CUDA_GRAPH_NODE_EVENTS", start + 185 * US, start + 185 * US, "node",
                   graphNodeId=2 * step + self.gpu + 1, originalGraphNodeId=None)
        for now in range(start + 200 * US, start + 240 * US, 4 * US):
            usage(export, now + 1, now, 1000 + extra, pid=self.pid, device=self.gpu,
                  correlation=self.call(now, now + US + extra, "cudaMalloc_v3020"))
            self.call(now + 2 * US, now + 3 * US, "cudaFree_v3020")


def write_description(export):
    export.row("TARGET_INFO_SYSTEM_ENV", name="CpuCores", value="4")
    for gpu in range(4):
        export.gpu(gpu, gpu, f"0000:{gpu + 1:02}:00.0")
    for rank, pid in enumerate(PIDS):
        export.row("PROCESSES", globalPid=global_id(pid), pid=pid, name="train")
        export.row("MPI_RANKS", globalTid=global_id(pid, pid), rank=rank)
        export.row("ProcessStreams", globalPid=global_id(pid), filenameId=export.string("stdout"),
                   contentId=export.string(f"hello from {pid}"))
        export.thread("main", pid=pid, tid=pid)
        name_stream(export, 7, "compute", pid)
        export.range(0, None, "library", style=DOMAIN_CREATED, domain=1, pid=pid, tid=pid)
    export.row("TARGET_INFO_WDDM_CONTEXTS", context=5, engineType=1, nodeOrdinal=0,
               friendlyName="3D")
    export.row("TARGET_INFO_NETWORK_METRICS", metricsListId=1, metricsIdx=2, name="Send waits",
               unit="ticks")
    export.row("GENERIC_EVENT_SOURCES", sourceId=9, data='{"Name": "FTrace"}')
    for number, name in enumerate(("raw_syscalls:sys_enter", "nvdla:task_begin", "nvdla:task_end")):
        export.row("GENERIC_EVENT_TYPES", typeId=number, sourceId=9,
                   data=json.dumps({"Name": name}))


def generic_event(export, time, type_id, **fields):
    export.row("GENERIC_EVENTS", rawTimestamp=time + 5, timestamp=time, typeId=type_id,
               data=json.dumps(fields))


def context_switch(export, time, tag, gpu):
    export.row("GPU_CONTEXT_SWITCH_EVENTS", tag=tag, vmId=0, seqNo=time, contextId=1 + gpu,
               timestamp=time, globalPid=global_id(), gpuId=gpu)


def queue_packet(export, time, edge, sequence):
    export.row(f"WDDM_QUEUE_PACKET_{edge}_EVENTS", start=time, end=time, gpu=0,
               globalTid=global_id(100, 100), context=5, submitSequence=sequence)


def write_rarer_tables(export, step):
    """Graphics, ftrace, networks and the like, which only the first process has."""
    start = step_start(step) + 200 * US
    end = start + 100 * US + 10 * (step % 97)
    for table, more in PLAIN_TABLES:
        export.event(table, start, end, "call", textId=export.string(f"text{step % 3}"), **more)
    export.event("SYSCALL", start, end, "read",
                 callchainId=export.stack("SYSCALL_CALLCHAINS", ["read", "main"]))
    for shift in (0, 400 * US):
        export.event("VULKAN_API", start + shift, end + shift, "vkQueuePresentKHR", eventClass=53,
                     contextId=4, correlationId=step)
    export.event("DX12_API", start, end, "ID3D12Device::CreateHeap", id=step)
    export.row("DX12_MEMORY_OPERATION", heapType=1, heapFlags=0, traceEventId=step)
    export.row("SLI_P2P", start=start, end=end, globalTid=global_id(100, 100), gpu=0, frameId=step,
               srcGpu=256, dstGpu=512, resourceSize=4096 + step)
    export.row("NET_IB_SWITCH_METRIC", start=start, end=end, globalId=255, metricsListId=1,
               metricsIdx=2, value=50_000 + step)
    export.row("CUDA_UM_CPU_PAGE_FAULT_EVENTS", start=start, globalPid=global_id(), address=0x7000,
               CpuInstruction=export.string(f"touch{step % 3}"))
    export.row("CUDA_UM_GPU_PAGE_FAULT_EVENTS", start=start, globalPid=global_id(), address=0x7000,
               numberOfPageFaults=1 + step)
    generic_event(export, start, SYSTEM_CALL, common_pid=100)
    generic_event(export, start + 1, TASK_BEGIN, task_id=step)
    generic_event(export, end, TASK_END, task_id=step)
    context_switch(export, start, BEGIN_CONTEXT, 0)
    context_switch(export, end, END_CONTEXT, 0)
    queue_packet(export, start, "START", step)
    queue_packet(export, end, "STOP", step)


def write_far_reaching(export, processes, steps):
    """Yields the step before which its next rows belong, so that the tables stay in order."""
    first, second = processes
    start, end = step_start(0), step_start(steps)
    middle, late = step_start(steps // 2), step_start(steps - 1)

    yield 0
    first.range(0, end + US, "job")
    first.range(10, None, "never closed", thread=2)
    first.range(20, None, "ready", style=MARK)
    first.range(30, 40, "launches nothing")
    first.range(50, late, "epoch", style=START_END, domain=1)
    second.range(60, middle + 50 * US, "prefetch", thread=2)
    first.call(70, late, "cudaStreamSynchronize_v3020", thread=3)
    first.event("OSRT_API", 80, late, "poll", thread=4, eventClass=27, returnValue=0,
                nestingLevel=0, callchainId=export.stack("OSRT_CALLCHAINS", ["poll", "listen"]))
    early = []
    for process in processes:
        process.range(100 * US, 200 * US, "enqueue", thread=1)
        early.append([process.call(time, time + 5 * US + process.gpu, thread=1)
                      for time in (110 * US, 120 * US)])
    second.kernel(300 * US, late, "persistent()", second.call(210 * US, 215 * US), gpu=BUSY_GPU,
                  gridX=10)
    first.kernel(300 * US, 400 * US, "warm_up()", first.call(210 * US, 215 * US), gpu=IDLE_GPU)
    export.row("SCHED_EVENTS", start=500 * US, cpu=3, isSchedIn=1, globalTid=global_id(100, 103))
    export.event("OPENGL_API", start - 2, start - 1, "glXSwapBuffers")
    generic_event(export, start, TASK_BEGIN, task_id=steps)
    context_switch(export, start, BEGIN_CONTEXT, 1)
    queue_packet(export, start, "START", steps)

    yield steps // 2
    first.range(middle, middle + 950 * US, "window", thread=5)
    first.range(middle + 2, middle + 940 * US, "chosen", domain=1)
    first.kernel(middle + 596 * US, middle + 597 * US, "launch_is_missing()", 10 ** 6, stream=10)
    far = []
    for process, (kernel, copy) in zip(processes, early):
        process.kernel(middle + 560 * US, middle + 590 * US, "launched_early()", kernel, stream=10)
        process.copy(middle + 591 * US, middle + 595 * US, copy, stream=10)
        far.append(process.call(middle + 860 * US, middle + 865 * US))

    yield steps
    for process, correlation in zip(processes, far):
        process.kernel(end - 60 * US, end - 50 * US, "runs_late()", correlation, stream=10)
    first.kernel(end - 20 * US, end, "cool_down()", first.call(end - 30 * US, end - 25 * US),
                 gpu=IDLE_GPU)
    export.row("SCHED_EVENTS", start=end, cpu=3, isSchedIn=0, globalTid=global_id(100, 103))
    export.event("OPENGL_API", end - 2, end - 1, "glXSwapBuffers")
    generic_event(export, end, TASK_END, task_id=steps)
    context_switch(export, end, END_CONTEXT, 1)
    queue_packet(export, end, "STOP", steps)


def write_metrics(export, steps):
    times = range(step_start(0), step_start(steps), 330 * US)
    export.metric(IDLE_GPU, 0, "SM Active", [(times[0], 3), (times[-1], 9)])
    for gpu in range(2):
        export.metric(gpu, 0, "SM Active", [(time, (time // US + gpu) % 101) for time in times])
    export.metric(0, 1, "PVA VPU Active", [(time, time // US % 53) for time in times],
                  "SOC_METRICS")


def pad(export, batches):
    """Widens the rows of PADDED_TABLES until each table fills that many batches."""
    for table in PADDED_TABLES:
        (count,), = export.db.execute(f"SELECT count(*) FROM {table}")
        export.db.execute(f"ALTER TABLE {table} ADD COLUMN padding")
        export.db.execute(f"UPDATE {table} SET padding = zeroblob(?)",
                          (batches * BATCH_BYTES // count,))
    export.db.commit()
    export.db.execute("VACUUM")


def write_everything(path, steps=6, batches=0):
    with Export(path) as export:
        write_description(export)
        processes = [Process(export, gpu) for gpu in range(2)]
        far_reaching = write_far_reaching(export, processes, steps)
        due = next(far_reaching)
        for step in range(steps):
            if step == due:
                due = next(far_reaching)
            for process in processes:
                process.write_step(step)
            write_rarer_tables(export, step)
        next(far_reaching, None)
        write_metrics(export, steps)
        if batches:
            pad(export, batches)
    return path
