"""Reports whose tables no real capture has, on fixtures in the documented schema."""
import json

from support import Case, pick, report, rows, run
from synthetic import METRIC_TYPE, START_END, global_id

MS = 1000_000


class Metrics(Case):
    def test_a_metric_belongs_to_the_gpu_in_its_type_id(self):
        with self.export() as export:
            for gpu, bus, value in ((1, "0000:05:00.0", 80), (0, "0000:01:00.0", 25)):
                export.gpu(gpu, gpu, bus)
                export.metric(gpu, 7, f"name on {gpu}", [(221026, value)])
        self.assertEqual(pick(report(self.path, "gpu_metrics"), "gpu", "bus", "metric", "mean"),
                         [(0, "0000:01:00.0", "name on 0", 25),
                          (1, "0000:05:00.0", "name on 1", 80)])
        self.assertEqual(pick(report(self.path, "gpus", "--gpu", 1), "bus", "type_ids"),
                         [("0000:05:00.0", [281479271677953])])

    def statistics(self, name="gpu_metrics", *flags):
        return pick(report(self.path, name, *flags), "samples", "mean", "p50", "p90")

    def test_the_mean_weighs_by_time(self):
        with self.export() as export:
            export.metric(0, 1, "SM Active", [(0, 100), (10, 0)])
            export.kernel(5, 20, "a")
            export.kernel(0, 10, "elsewhere", device=1)
            export.range(0, 40, "r")
        self.assertEqual(self.statistics(), [(2, 25, 0, 100)])
        self.assertEqual(self.statistics("gpu_metrics", "--time", "5/15"), [(2, 50, 0, 100)])
        self.assertEqual(self.statistics("gpu_metrics:by-nvtx"), [(2, 25, 0, 100)])
        kernel, = report(self.path, "gpu_metrics:by-kernel")
        self.assertAlmostEqual(kernel["mean"], 100 / 3)
        self.assertEqual(pick(report(self.path, "gpu_metrics:trace"), "start_ns", "end_ns",
                              "value"), [(0, 10, 100), (10, 40, 0)])

    def test_samples_in_generic_events_count_once(self):
        for has_table in (False, True):
            with self.export() as export:
                export.kernel(0, 40)
                export.row("GENERIC_EVENT_SOURCES", sourceId=1, data='{"Name": "GpuMetrics"}')
                export.row("GENERIC_EVENT_TYPES", typeId=METRIC_TYPE, sourceId=1, data="{}")
                for time, value in ((0, 100), (10, 0)):
                    export.row("GENERIC_EVENTS", timestamp=time, typeId=METRIC_TYPE,
                               data=json.dumps({"SM Active": str(value)}))
                if has_table:
                    export.metric(0, 1, "SM Active", [(0, 100), (10, 0)])
            self.assertEqual(self.statistics(), [(2, 25, 0, 100)])


class Generic(Case):
    def write(self, events, in_rows):
        """`events` are (time, type name, fields)."""
        types = {name: fields for _, name, fields in events}
        with self.export() as export:
            export.kernel(0, 100)
            export.row("GENERIC_EVENT_SOURCES", sourceId=9, **(
                {"nameId": export.string("FTrace")} if in_rows else {"data": '{"Name":"FTrace"}'}))
            for number, (name, fields) in enumerate(types.items()):
                export.row("GENERIC_EVENT_TYPES", typeId=number, sourceId=9, **(
                    {"nameId": export.string(name)} if in_rows
                    else {"data": json.dumps({"Name": name})}))
                for index, field in enumerate(fields if in_rows else ()):
                    export.row("GENERIC_EVENT_TYPE_FIELDS", typeId=number, fieldIdx=index,
                               fieldNameId=export.string(field))
            for number, (time, name, fields) in enumerate(events):
                export.row("GENERIC_EVENTS", genericEventId=number, rawTimestamp=time + 5,
                           timestamp=time, typeId=list(types).index(name),
                           data=None if in_rows else json.dumps(fields))
                for index, value in enumerate(fields.values() if in_rows else ()):
                    export.row("GENERIC_EVENT_DATA", genericEventId=number, fieldIdx=index,
                               **{"intVal" if isinstance(value, int) else "doubleVal": value})

    def test_both_styles_give_the_same_events(self):
        events = [(time, "raw_syscalls:sys_enter", {"common_pid": pid})
                  for time, pid in ((1, 5551), (2, 9680), (3, 5551))]
        events.append((4, "irq:irq_handler_entry", {"common_pid": 0, "load": 0.5}))
        for in_rows in (False, True):
            self.write(events, in_rows)
            self.assertEqual(pick(report(self.path, "syscalls"), "pid", "count"),
                             [(5551, 2), (9680, 1)])
            self.assertEqual(len(report(self.path, "syscalls", "--time", "2/3")), 1)
            lines = run("stats", self.path, "-r", "generic_events", "-f", "jsonl").stdout
            self.assertEqual(pick(map(json.loads, lines.splitlines()), "timestamp_ns", "name",
                                  "data"), events)
            self.assertEqual([row["data"]["Name"] for row in report(self.path, "generic_types")],
                             ["raw_syscalls:sys_enter", "irq:irq_handler_entry"])
            self.assertEqual(report(self.path, "generic_sources"),
                             [{"source_id": 9, "name": "FTrace", "data": {"Name": "FTrace"}}])

    def test_engine_tasks_pair_by_their_ids(self):
        self.write([(10, "nvdla:task_begin", {"task_id": 1}), (20, "nvdla:task_begin",
                    {"task_id": 2}), (30, "nvdla:task_end", {"task_id": 2}),
                    (50, "nvdla:task_end", {"task_id": 1})], True)
        self.assertEqual(pick(report(self.path, "accelerators"), "kind", "source", "total_ns",
                              "active_ns"), [("dla", "ftrace", 50, 40)])
        self.assertEqual(pick(rows("active", self.path, "--kind", "dla", "--time", "20/30",
                                   "--edges", "inside"), "count"), [(1,)])

    def test_accelerators_name_what_is_missing(self):
        with self.export() as export:
            export.kernel(0, 100)
        note = run("stats", self.path, "-r", "accelerators").stderr
        for source in ("NvMedia", "ftrace", "SoC metrics", "not captured"):
            self.assertIn(source, note)
        with self.export() as export:
            export.event("TRACE_PROCESS_EVENT_NVMEDIA", 0, 200, "NvMediaDlaSubmit")
            export.metric(0, 1, "PVA VPU Active", [(0, 40), (100, 0)], "SOC_METRICS")
        self.assertEqual(pick(report(self.path, "accelerators"), "kind", "source", "active_ns"),
                         [("dla", "nvmedia", 200), ("pva", "soc_metrics", 40)])
        self.assertEqual(pick(report(self.path, "soc_metrics"), "gpu", "mean"), [(None, 20)])


class Graphics(Case):
    def test_frames(self):
        histogram = {3: 1, 4: 2, 5: 7, 6: 153, 7: 19, 8: 116, 9: 16, 18: 1}
        times = [ms * MS + MS // 2 for ms, count in histogram.items() for _ in range(count)]
        for table, name in (("DX12_API", "IDXGISwapChain::Present"),
                            ("DXGI_API", "IDXGISwapChain::Present"),
                            ("VULKAN_API", "vkQueuePresentKHR")):
            with self.export() as export:
                for index in range(len(times) + 1):
                    end = 1000 + sum(times[:index])
                    export.event(table, end - 500, end, name)
                    export.event(table, end - 900, end - 800, "Other")
            self.assertEqual(dict(pick(report(self.path, "frame_histogram"), "duration_ms",
                                       "count")), histogram)
        frames, = report(self.path, "frames")
        self.assertEqual(pick([frames], "frames", "stutters", "p50_ns", "p99_ns"),
                         [(315, 0, 6_500_000, 9_500_000)])
        self.assertAlmostEqual(frames["low_1pct_fps"], 4000 / (18.5 + 3 * 9.5))

    def test_a_stutter_stands_out_from_its_neighbours(self):
        with self.export() as export:
            for end in (0, 10, 20, 30, 55, 65, 75):
                export.event("OPENGL_API", end * MS, end * MS, "glXSwapBuffers")
        self.assertEqual([row["stutter"] for row in report(self.path, "frames:trace")],
                         [0, 0, 0, 1, 0, 0])

    def test_contexts_run_from_the_first_begin(self):
        for table in ("FECS_EVENTS", "GPU_CONTEXT_SWITCH_EVENTS"):
            with self.export() as export:
                for number, (tag, pid, context, time) in enumerate((
                        (8, 23371, 1048578, 56759171), (8, 23371, 1048578, 56927765),
                        (8, 23371, 1048578, 63799379), (7, 23371, 1048578, 63918806),
                        (8, 19397, 1048577, 64014692), (8, 19397, 1048577, 1918310004),
                        (7, 19397, 1048577, 1918521098), (8, 19397, 1048577, 2024164744))):
                    export.row(table, tag=tag, vmId=0, seqNo=number, contextId=context,
                               timestamp=time, globalPid=global_id(pid), gpuId=0)
            tables = report(self.path, "gpu_contexts")
            self.assertEqual(pick(tables["intervals"], "pid", "start_ns", "end_ns"),
                             [(23371, 56759171, 63918806), (19397, 64014692, 1918521098)])
            self.assertEqual(pick(tables["processes"], "total_ns"), [(1854506406,), (7159635,)])

    def test_sli_transfers(self):
        with self.export() as export:
            for start, size in ((10, 98304), (20, 1048576), (30, 2097152), (90, 4194304)):
                export.row("SLI_P2P", start=start, end=start + 1, globalTid=global_id(), gpu=0,
                           frameId=771, srcGpu=256, dstGpu=512, resourceSize=size)
        self.assertEqual(pick(report(self.path, "sli_p2p:min=97KiB", "--time", "10/50"),
                              "size_bytes", "src_gpu"), [(2097152, 256), (1048576, 256)])

    def test_wddm_queues(self):
        with self.export() as export:
            for number, times in enumerate(((0, 30), (20, 40), (90, 100))):
                for table, time in zip(("START", "STOP"), times):
                    export.row(f"WDDM_QUEUE_PACKET_{table}_EVENTS", start=time, end=time, gpu=0,
                               globalTid=global_id(), context=5, submitSequence=number)
            export.row("TARGET_INFO_WDDM_CONTEXTS", context=5, engineType=1, nodeOrdinal=0,
                       friendlyName="3D")
        self.assertEqual(pick(report(self.path, "wddm_queue_sum"), "Utilization (%)", "Instances",
                              "Med (ns)", "Name"), [(50, 3, 20, "3D")])


class Cuda(Case):
    def test_graph_nodes(self):
        for table in ("CUDA_GRAPH_EVENTS", "CUDA_GRAPH_NODE_EVENTS"):
            with self.export() as export:
                export.call(584366518, 584379102, "cudaGraphAddMemcpyNode_v10000", correlation=109)
                export.call(584379402, 584383139, "cudaGraphAddMemsetNode_v10000", correlation=110)
                export.call(584379402, 584383139, "cudaFree", tid=7)
                for time, node, original in ((584378040, 1, None), (584382428, 2, None),
                                             (584382500, 8, None), (584382600, 8, 1)):
                    export.event(table, time, time, "node", graphNodeId=node,
                                 originalGraphNodeId=original)
            self.assertEqual(pick(report(self.path, "graph_nodes"), "node", "correlation_id",
                                  "name"), [(1, 109, "cudaGraphAddMemcpyNode"),
                                            (2, 110, "cudaGraphAddMemsetNode")])

    def test_a_recursive_function_counts_once_and_cycles_weigh(self):
        with self.export() as export:
            export.sample(1, ["f", "f", "f", "main"], cycles=300)
            export.sample(2, ["g", "main"], cycles=100)
        self.assertEqual(pick(report(self.path, "functions:flat"), "symbol", "self_samples",
                              "total_samples", "total_pct"),
                         [("f", 1, 1, 75), ("g", 1, 1, 25), ("main", 0, 2, 100)])
        self.assertEqual(pick(report(self.path, "functions:top-down"), "symbol", "parent",
                              "self_samples"),
                         [("main", None, 0), ("f", 0, 0), ("f", 1, 0), ("f", 2, 1), ("g", 0, 1)])

    def test_utilisation_over_time(self):
        with self.export() as export:
            export.row("TARGET_INFO_SYSTEM_ENV", name="CpuCores", value="4")
            export.running(0, 150, 2)
            export.running(150, 200, 3)
        self.assertEqual(pick(report(self.path, "cpu_util", "--every", 100), "cpu", "active_pct"),
                         [(2, 100), (3, 0), ("all", 25), (2, 50), (3, 50), ("all", 25)])

    def test_ranges_nest(self):
        with self.export() as export:
            export.range(10, 30, "inner")
            export.range(0, 100, "outer")
            export.range(5, 200, "free", style=START_END)
            export.range(40, 45, "inner")
            export.kernel(300, 310, correlation=export.call(12, 14), gridX=8)
        self.assertEqual(pick(report(self.path, "nvtx_pushpop_trace"), "DurChild (ns)", "Lvl",
                              "NumChild", "ParentId", "RangeStack", "NameTree"),
                         [(25, 0, 2, "", ":2", "outer"), (0, 1, 0, 2, ":2:1", "--inner"),
                          (0, 1, 0, 2, ":2:4", "--inner")])
        self.assertEqual(pick(report(self.path, "nvtx_kern_sum"), "NVTX Range", "Style"),
                         [("free", "StartEnd"), ("inner", "PushPop"), ("outer", "PushPop")])
        self.assertEqual(pick(report(self.path, "longest_calls"), "nvtx_path"), [("outer/inner",)])
        self.assertEqual(pick(report(self.path, "cuda_gpu_kern_gb_sum"), "GridXYZ"),
                         [("   8    1    1",)])
        self.assertEqual(pick(report(self.path, "nvtx_startend_sum"), "Range"), [("free",)])

    def test_sums_of_copies_and_ranges(self):
        with self.export() as export:
            export.copy(0, 30)
            export.gpu_work("MEMSET", 0, 10)
            export.kernel(0, 60)
            export.range(0, 5, "pushed")
            export.range(0, 9, "started", style=START_END)
        self.assertEqual(pick(report(self.path, "cuda_gpu_mem_time_sum"), "Time (%)", "Operation"),
                         [(75, "[CUDA memcpy Host-to-Device]"), (25, "[CUDA memset]")])
        self.assertEqual(pick(report(self.path, "cuda_gpu_sum"), "Time (%)", "Category"),
                         [(60, "CUDA_KERNEL"), (30, "MEMORY_OPER"), (10, "MEMORY_OPER")])
        self.assertEqual(pick(report(self.path, "nvtx_pushpop_sum"), "Range"), [("pushed",)])

    def test_system_calls_with_stacks(self):
        with self.export() as export:
            export.event("SYSCALL", 0, 9, "read",
                         callchainId=export.stack("SYSCALL_CALLCHAINS", ["read", "main"]))
        self.assertEqual(pick(report(self.path, "backtraces:syscall")["stacks"], "stack"),
                         [("read < main",)])
        self.assertEqual(pick(report(self.path, "syscalls"), "pid", "count"), [(100, 1)])

    def test_launch_phases(self):
        with self.export() as export:
            export.kernel(30, 50, correlation=export.call(0, 10))
            export.kernel(105, 108, correlation=export.call(100, 110))
        self.assertEqual(pick(report(self.path, "cuda_kern_exec_sum"), "Count", "QCount",
                              "TAvg (ns)", "AMax (ns)", "QMin (ns)", "KMed (ns)"),
                         [(2, 1, 30, 10, 20, 11.5)])

    def test_unified_memory(self):
        with self.export() as export:
            export.copy(0, 1000, 2_000_000, direction=11, virtualAddress=0x7000)
            export.copy(2000, 3000, 1_000_000, direction=12, virtualAddress=0x7000)
            for _ in range(3):
                export.row("CUDA_UM_CPU_PAGE_FAULT_EVENTS", start=5, globalPid=global_id(),
                           address=0x7000, CpuInstruction=export.string("main"))
        self.assertEqual([list(row.values()) for row in report(self.path, "um_sum")],
                         [["0x7000", 2, 1, 3, "", 1_500_000]])
        self.assertEqual([list(row.values()) for row in
                          report(self.path, "um_cpu_page_faults_sum")], [[3, "main"]])


class OtherFamilies(Case):
    def test_summaries_read_their_tables(self):
        for name, table, more, last in (
                ("syscall_sum", "SYSCALL", {}, "call"),
                ("vulkan_api_sum", "VULKAN_API", {}, "call"),
                ("openmp_sum", "OPENMP_EVENT_KIND_TASK", {}, "call"),
                ("nvvideo_api_sum", "NVVIDEO_DECODER_API", {}, "call"),
                ("openacc_sum", "CUPTI_ACTIVITY_KIND_OPENACC_DATA", {"srcFile": 1, "lineNo": 7},
                 "call@a.f90:7"),
                ("dx11_pix_sum", "D3D11_PIX_DEBUG_API", {"textId": 0}, "text"),
                ("dx12_pix_sum", "D3D12_PIX_DEBUG_API", {"textId": 0}, "text"),
                ("dx12_gpu_marker_sum", "DX12_WORKLOAD", {"textId": 0}, "text"),
                ("vulkan_marker_sum", "VULKAN_DEBUG_API", {"textId": 0}, "text"),
                ("vulkan_gpu_marker_sum", "VULKAN_WORKLOAD", {"textId": 0}, "text"),
                ("opengl_khr_range_sum", "KHR_DEBUG_EVENTS", {"textId": 0, "eventClass": 62},
                 "text"),
                ("opengl_khr_gpu_range_sum", "KHR_DEBUG_EVENTS", {"textId": 0, "eventClass": 63},
                 "text"),
                ("mpi_event_sum", "MPI_OTHER_EVENTS", {"textId": 0}, "text")):
            with self.export() as export:
                export.string("text")
                export.string("/src/a.f90")
                for end in (10, 30):
                    export.event(table, 0, end, "call", **more)
            values = list(report(self.path, name)[0].values())
            self.assertEqual(values[:8] + values[-1:], [100, 40, 2, 20, 20, 10, 30, 14.1, last])

    def test_mpi(self):
        with self.export() as export:
            export.row("MPI_RANKS", globalTid=global_id(100, 100), rank=3)
            export.event("MPI_P2P_EVENTS", 0, 10, "", textId=export.string("MPI_Send"), tag=9,
                         remoteRank=1, size=2_000_000)
            export.event("MPI_COLLECTIVES_EVENTS", 20, 25, "", textId=export.string("MPI_Gather"),
                         rootRank=0, size=1000, recvSize=4000)
        self.assertEqual([list(row.values())[3:] for row in report(self.path, "mpi_event_trace")],
                         [["MPI_Send", 100, 100, 9, 3, 1, "", 2, "", ""],
                          ["MPI_Gather", 100, 100, "", 3, "", 0, "", 0.001, 0.004]])
        self.assertEqual(pick(report(self.path, "mpi_msg_size_sum"), "Total Message Volume (B)",
                              "Source"), [(2_000_000, "p2p"), (4000, "coll_recv"),
                                          (1000, "coll_send")])

    def test_vulkan_trace_and_network_congestion(self):
        with self.export() as export:
            export.thread("render")
            export.event("VULKAN_API", 0, 5, "vkQueueSubmit", eventClass=53, contextId=4,
                         correlationId=8)
            export.row("TARGET_INFO_NETWORK_METRICS", metricsListId=1, metricsIdx=2,
                       name="Send waits", unit="ticks")
            for start, ticks in ((0, 50_000), (2 * MS, 1000)):
                export.row("NET_IB_SWITCH_METRIC", start=start, end=start + 2 * MS, globalId=255,
                           metricsListId=1, metricsIdx=2, value=ticks)
        self.assertEqual([list(row.values()) for row in report(self.path, "vulkan_api_trace")],
                         [[0, 5, "vkQueueSubmit", 53, 4, 8, 100, 100, 20, "render"]])
        self.assertEqual(pick(report(self.path, "network_congestion"), "Send wait rate", "GUID"),
                         [(25_000, "0xFF")])
        self.assertEqual(len(report(self.path, "network_congestion:ticks_threshold=100")), 2)
