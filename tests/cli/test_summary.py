"""`summary`, `info` and `analyze` on small inputs."""
import sqlite3

from support import TRACES, Case, needs_traces, pick, rows, run
from synthetic import DEVICE_TO_HOST, PINNED, global_id

US, MS = 1000, 1000_000


class Summary(Case):
    def test_a_gpu_splits_four_ways(self):
        with self.export() as export:
            export.kernel(0, 40)
            export.copy(30, 60, stream=8)
            export.gpu_work("MEMSET", 70, 75)
            export.call(0, 100)
        gpu, = rows("summary", self.path)["gpus"]
        self.assertEqual([gpu[part + "_pct"] for part in ("kernels_only", "copies_only", "both",
                                                          "idle")], [30, 25, 10, 35])
        self.assertEqual(gpu["over_time"], "8" * 24 + "0" * 4 + "88" + "0" * 10)

    def test_a_thread_splits_by_category_and_nested_calls_count_once(self):
        with self.export() as export:
            export.call(0, 10)
            export.call(2, 8, "cuLaunchKernel")
            export.call(10, 30, "cudaMemcpyAsync_v3020")
            export.call(30, 60, "cudaStreamSynchronize_v3020")
            export.call(60, 65, "cudaMalloc_v3020")
            export.call(61, 64, "cuCtxSynchronize")
            export.call(65, 67, "cudaGraphAddMemcpyNode_v10000")
            export.kernel(90, 100)
        thread, = rows("summary", self.path)["threads"]
        self.assertEqual([thread[part + "_ns"] for part in ("launch", "copy", "synchronise",
                                                            "allocate", "other", "outside")],
                         [10, 20, 30, 5, 2, 33])

    def test_a_copy_call_can_be_slow_when_the_copy_is_not(self):
        with self.export() as export:
            export.kernel(10, 730, correlation=export.call(0, 5))
            export.kernel(0, 1000, pid=2, device=1)
            export.copy(735, 737, direction=DEVICE_TO_HOST,
                        correlation=export.call(6, 746, "cudaMemcpy_v3020"))
            export.copy(800, 900, host=PINNED,
                        correlation=export.call(750, 760, "cudaMemcpyAsync_v3020"))
            export.call(770, 910, "cudaDeviceSynchronize_v3020")
        parts = ("name", "total_ns", "waiting_ns", "transfer_ns", "other_ns")
        self.assertEqual(pick(rows("summary", self.path)["blocking_calls"], *parts),
                         [("cudaMemcpy", 740, 720, 2, 18),
                          ("cudaDeviceSynchronize", 140, 100, 0, 40)])
        self.assertEqual(pick(rows("summary", self.path, "--time", "700/736")["blocking_calls"],
                              *parts), [("cudaMemcpy", 36, 30, 1, 5)])

    def test_the_sample_shows_its_planted_faults(self):
        done = run(self.sample())
        self.assertIn("synthetic", done.stderr)
        self.assertEqual(done.stdout, run("summary", self.path).stdout)
        summary = rows("summary", self.path)
        self.assertEqual(pick(summary["gaps"][:1], "gpu", "nvtx_range", "longest_call"),
                         [(1, "load_batch", "sem_wait")])
        self.assertEqual(summary["findings"][0]["rule"], "host_bound")
        self.assertIn("load_batch", summary["findings"][0]["evidence"])
        # The copy of the loss blocks for longer still, but behind kernels that have to run.
        self.assertEqual(summary["blocking_calls"][0]["name"], "cudaMemcpy")
        self.assertNotIn(("cuda_memcpy_sync",), pick(summary["findings"], "rule"))
        self.assertEqual(len(summary["findings"]), 3)

    def test_folding_is_suggested_if_most_names_are_numbered_wherever_they_come(self):
        plain = [f"layer{number}" for number in range(150)]
        numbered = [f"step {number}" for number in range(150)]
        cases = ((plain[1:] + numbered, True), (numbered[1:] + plain, False),
                 (numbered[:10], False))
        for number, (names, is_suggested) in enumerate(cases):
            with self.export(f"{number}.sqlite") as export:
                for start, name in enumerate(names):
                    export.range(start, start + 1, name)
            done = run("summary", self.folder / f"{number}.sqlite")
            self.assertEqual("--fold-names" in done.stderr, is_suggested)

    def test_people_see_running_numbers_folded(self):
        with self.export() as export:
            for number in range(20):
                export.range(number, number + 1, f"step {number}")
                export.range(number, number + 1, f"layer{number}")
                export.range(number, number + 1, f"other{number}")
            export.range(0, 9, "phase 1")
            export.range(9, 17, "phase 2")
        self.assertEqual(pick(rows("summary", self.path)["folded_ranges"], "name", "total_ns"),
                         [("step", 20), ("phase 1", 9), ("phase 2", 8)])
        self.assertEqual(rows("summary", self.path)["ranges"][0]["name"], "phase 1")
        self.assertRegex(run(self.path).stdout, r"20 ns +1 ns  step\n")

    def test_copies_have_bytes_and_bandwidth(self):
        with self.export() as export:
            export.copy(0, 100, 1000, host=PINNED)
            export.copy(100, 400, 7000, host=PINNED)
            export.copy(400, 600, 400)
            export.copy(600, 650, 50, direction=DEVICE_TO_HOST, device=1)
        columns = "gpu", "direction", "source", "destination", "count", "bytes", "bandwidth"
        self.assertEqual(pick(rows("summary", self.path)["copies"], *columns),
                         [(0, "Host-to-Device", "Pinned", "Device", 2, 8000, 20e9),
                          (0, "Host-to-Device", "Pageable", "Device", 1, 400, 2e9),
                          (1, "Device-to-Host", "Device", "Pageable", 1, 50, 1e9)])
        self.assertEqual(pick(rows("summary", self.path, "--time", "450/500")["copies"],
                              "bytes", "bandwidth"), [(100, 2e9)])

    def test_whole_graphs_are_among_the_top_work(self):
        with self.export() as export:
            export.gpu_work("GRAPH_TRACE", 0, 90, graphId=1, graphExecId=1)
            export.kernel(90, 100)
        summary = rows("summary", self.path)
        self.assertEqual(pick(summary["gpu_work"], "kind", "gpu_time_pct"),
                         [("graph", 90), ("kernel", 10)])
        self.assertEqual(pick(summary["kernels"], "kernel_time_pct"), [(100,)])

    def test_metrics_and_unused_gpus(self):
        with self.export() as export:
            for gpu in range(3):
                export.gpu(gpu, gpu, f"0000:0{gpu}:00.0")
            export.kernel(0, 100, device=1)
            export.metric(1, 0, "SMs Active [Throughput %]", [(0, 80), (25, 40)])
            export.metric(1, 1, "Unallocated Warps in Active SMs", [(0, 7)])
        summary = rows("summary", self.path)
        self.assertEqual(pick(summary["metrics"], "gpu", "sm_active_pct", "tensor_active_pct"),
                         [(1, 50, None)])
        self.assertEqual(pick(summary["unused_gpus"], "gpu"), [(0,), (2,)])
        self.assertIn("never uses GPUs 0, 2.", " ".join(run(self.path).stdout.split()))
        self.assertEqual(rows("summary", self.path, "--gpu", 1)["unused_gpus"], [])

    def test_minor_tables_are_for_programs_and_for_limit(self):
        with self.export() as export:
            export.kernel(0, 1000)
            export.copy(1000, 1001)
        self.assertNotIn("Bandwidth", run(self.path).stdout)
        self.assertIn("Bandwidth", run(self.path, "--limit", 5).stdout)
        self.assertEqual(len(rows("summary", self.path)["copies"]), 1)
        with self.export("copying.sqlite") as export:
            export.copy(0, 1000)
        self.assertIn("Bandwidth", run(self.path, self.folder / "copying.sqlite").stdout)

    @needs_traces
    def test_real_captures_fit_a_screen(self):
        h100 = TRACES / "training-2gpu/h100_2gpu_1s.sqlite"
        for path, lines in ((h100, 55), (TRACES / "gpu-metrics/baseline_nvtx.nsys-rep", 50)):
            self.assertLessEqual(len(run(path).stdout.splitlines()), lines)
        self.assertEqual(run(h100).stdout.count("25.5 GB  27.7 GB/s"), 2)


class Info(Case):
    def test_the_environment_is_shown_only_when_asked_for(self):
        with self.export() as export:
            export.kernel(0, 10)
            export.row("TARGET_INFO_SYSTEM_ENV", name="DeviceEnvironment", value="KEY=hush")
            export.row("META_DATA_CAPTURE", name="PROCESS_0:ENVIRONMENT_VARIABLE", value="B=hush")
            export.row("DIAGNOSTIC_EVENT", timestamp=0, severity=2, text="Events were lost.",
                       globalPid=global_id())
        for words in (("info",), ("summary",), ("export", "--to", "html", "-o", "-"),
                      ("export", "--to", "perfetto", "-o", "-")):
            self.assertNotIn("hush", run(*words, self.path).stdout)
        run("export", self.path, "--to", "sqlite", "-o", self.folder / "copy.sqlite")
        self.assertNotIn(b"hush", (self.folder / "copy.sqlite").read_bytes())
        info = rows("info", self.path, "--environment")
        self.assertEqual(pick(info["environment"], "value"), [("KEY=hush",), ("B=hush",)])
        self.assertEqual(pick(info["diagnostics"], "severity", "text"),
                         [("warning", "Events were lost.")])

    def test_an_unknown_table_is_a_kind_of_its_own(self):
        with self.export() as export:
            export.kernel(0, 10)
            export.event("NPU_TASKS", 0, 40, "infer")
            export.row("kernel", start=0, end=100)
            export.db.execute("CREATE VIEW mine AS SELECT * FROM CUPTI_ACTIVITY_KIND_KERNEL")
        self.assertEqual(pick(rows("active", self.path, "--by", "kind,name"), "kind", "name"),
                         [("kernel", "kernel"), ("npu_tasks", "infer"),
                          ("table_kernel", "table_kernel")])
        self.assertEqual(pick(rows("active", self.path, "--kind", "gpu,NPU_TASKS"), "total_ns"),
                         [(40,), (10,)])

    def gpus_used(self):
        return sorted(pick(rows("active", self.path, "--by", "process,gpu"), "process", "gpu"))

    def test_ordinals_map_to_gpus_in_every_schema(self):
        with self.export() as export:
            export.gpu(0, 1, "a")
            export.gpu(1, 0, "b")
            export.kernel(0, 10, pid=1)
            export.kernel(0, 10, pid=2)
        self.assertEqual(self.gpus_used(), [(1, 1), (2, 1)])
        for change, gpus in (
                ("UPDATE TARGET_INFO_GPU SET cuDevice = 0, smCount = id", [(1, 1), (2, 1)]),
                ("ALTER TABLE TARGET_INFO_GPU RENAME id TO unused", [(1, 0), (2, 0)]),
                ("CREATE TABLE TARGET_INFO_CUDA_DEVICE AS SELECT 5 AS gpuId, 0 AS cudaId, 2 AS pid",
                 [(1, 0), (2, 5)])):
            db = sqlite3.connect(self.path)
            db.executescript(change)
            db.close()
            self.assertEqual(self.gpus_used(), gpus, change)
        self.assertIn("CUDA ordinals", run("info", self.path).stdout)


class Rules(Case):
    def findings(self, rule):
        return pick(rows("analyze", self.path, "-r", rule), "duration_ns", "start_ns", "end_ns")

    def gains(self, rule, *flags):
        return [row["at_stake_ns"] for row in rows("analyze", self.path, "-r", rule, *flags)]

    def test_blocking_calls(self):
        with self.export() as export:
            export.copy(2, 8, correlation=export.call(0, 10, "cudaMemcpyAsync_v3020"))
            export.copy(22, 28, host=PINNED, correlation=export.call(20, 21, "cudaMemcpyAsync"))
            export.copy(32, 38, correlation=export.call(30, 50, "cudaMemcpy_v3020"))
            export.gpu_work("MEMSET", 62, 88, memKind=PINNED,
                            correlation=export.call(60, 90, "cudaMemset_v3020"))
            export.call(100, 140, "cudaDeviceSynchronize_v3020")
            export.call(150, 155, "cudaDeviceSynchronize_v3020")
        self.assertEqual(self.findings("cuda_memcpy_async"), [(10, 0, 10)])
        self.assertEqual(self.findings("cuda_memcpy_sync"), [(20, 30, 50)])
        self.assertEqual(self.findings("cuda_memset_sync"), [(30, 60, 90)])
        self.assertEqual(self.findings("cuda_api_sync"), [(40, 100, 140), (5, 150, 155)])
        self.assertEqual(self.findings("cuda_api_sync:rows=1"), [(40, 100, 140)])
        # The 2 ns before a transfer starts are not gained.
        self.assertEqual(self.gains("cuda_memcpy_async"), [8])
        calls = [row for row in rows("analyze", self.path) if row["rule"].startswith("cuda_")]
        self.assertEqual(pick(calls[:2], "rule", "at_stake_ns", "window"),
                         [("cuda_api_sync", 45, "--time 100/140"),
                          ("cuda_memset_sync", 28, "--time 60/90")])

    def test_gaps_leave_out_the_ends_and_the_profiler(self):
        with self.export() as export:
            export.call(0, 5000 * MS)
            for start in (1000, 1700, 2500):
                export.kernel(start * MS, (start + 100) * MS)
            export.event("PROFILER_OVERHEAD", 1900 * MS, 2300 * MS, "flush")
        self.assertEqual(self.findings("gpu_gaps"), [(600 * MS, 1100 * MS, 1700 * MS)])
        self.assertEqual(len(self.findings("gpu_gaps:gap=250")), 2)

    def test_utilisation_is_a_union(self):
        with self.export() as export:
            for stream in range(4):
                export.kernel(0, 20, stream=stream)
            export.kernel(100, 200)
        self.assertEqual(self.findings("gpu_time_util:chunks=2"), [(80, 0, 100)])
        self.assertEqual(self.gains("gpu_time_util:chunks=2"), [80])
        self.assertEqual(self.findings("gpu_time_util:chunks=2:threshold=20"), [])

    def test_launch_bound_and_tiny_kernels(self):
        with self.export() as export:
            for start in range(0, 300 * US, 10 * US):
                export.kernel(start + 7 * US, start + 9 * US, "tiny",
                              correlation=export.call(start, start + 6 * US))
                export.kernel(start + MS, start + MS + 6 * US, "queued", device=1,
                              correlation=export.call(start, start + US, tid=2))
        self.assertEqual(self.findings("launch_bound"), [(29 * 8 * US, 9 * US, 299 * US)])
        self.assertEqual(self.findings("tiny_kernels"), [(30 * 8 * US, 7 * US, 299 * US)])
        # The other GPU ends the window. Without it, the kernels could run back to back.
        self.assertEqual(self.gains("launch_bound") + self.gains("tiny_kernels"), [0, 0])
        self.assertEqual(self.gains("launch_bound", "--time", "0/299us"), [29 * 8 * US])

    def test_exposed_communication(self):
        with self.export() as export:
            export.kernel(0, 60)
            export.kernel(40, 100, "ncclDevKernel_AllReduce", stream=9)
            export.kernel(0, 100, device=1)
        self.assertEqual(self.findings("exposed_communication"), [(40, 40, 100)])
        self.assertEqual(self.gains("exposed_communication"), [0])  # the other GPU takes as long
        self.assertEqual(self.gains("exposed_communication", "--gpu", 0), [40])

    def test_dx12_memory(self):
        with self.export() as export:
            for number, (name, heap, flags) in enumerate((
                    ("ID3D12Device::CreateHeap", 1, 0), ("ID3D12Device::CreateHeap", 1, 0x1000),
                    ("ID3D12Resource::ReadFromSubresource", 2, 0),
                    ("ID3D12Resource::ReadFromSubresource", 3, 0))):
                export.event("DX12_API", 100 * number, 100 * number + 50 - number, name, id=number)
                export.row("DX12_MEMORY_OPERATION", heapType=heap, heapFlags=flags,
                           traceEventId=number)
        self.assertEqual(self.findings("dx12_mem_ops"), [(50, 0, 50), (48, 200, 248)])
        self.assertEqual(self.gains("dx12_mem_ops"), [50, 48])
        self.assert_refused(("analyze", self.path, "-r", "gpu_gap"), "'gpu_gaps'?", status=2)
