"""PyTorch's traces and other Trace Event files, generated."""
import gzip
import json

from slow_readings import both_readings
from support import Case, ask, notes_of, pick, query, report, rows, run
from synthetic_pytorch import ALL_REDUCE, AUTOGRAD, GEMM, PID, Trace, training

STEP = 800_000  # of training()


class JsonCase(Case):
    def setUp(self):
        super().setUp()
        self.path = self.folder / "trace.json"

    def spans(self, columns, where="1"):
        return [tuple(row.values()) for row in rows(
            "sql", self.path, f"SELECT {columns} FROM spans WHERE {where} ORDER BY start, end")]

    def facts(self, *flags):
        return run("info", self.path, *flags).stdout


class Events(JsonCase):
    def test_new_and_old_categories_give_the_slow_readings_spans(self):
        for is_old, name in ((False, "new.json"), (True, "old.json.gz")):
            ours, slow = both_readings(training(is_old=is_old).write(self.folder / name))
            self.assertEqual(sum(slow.values()), 4 * 24)
            self.assertEqual(ours, slow)

    def test_times_are_exact_in_any_notation(self):
        times = [("1712867402367758.001", "0.002", 0, 2), ("1712867402367758.0035", "1", 3, 1003),
                 ("1.712867402367759e15", "2.5E-1", 999, 1249),
                 ('"1712867402367760"', '"3"', 1999, 4999)]
        self.path.write_text("[%s]" % ",".join(
            f'{{"ph": "X", "name": "a", "ts": {ts}, "dur": {dur}}}' for ts, dur, _, _ in times))
        self.assertEqual(self.spans("start, end"), [time[2:] for time in times])
        self.assertIn("2024-04-11T20:30:02Z", self.facts())

    def test_a_base_time_dates_the_trace(self):
        training(origin=5 * 10 ** 9, baseTimeNanoseconds=1_700_000_000 * 10 ** 9).write(self.path)
        self.assertIn("2023-11-14T22:13:25Z", self.facts())

    def test_kernels_and_copies_keep_their_details(self):
        trace = Trace()
        trace.kernel(20, 30, "_ZN2nn7forwardIfEEvPT_i", trace.call(0, 10))
        trace.kernel(30, 40, GEMM, trace.call(11, 12))
        trace.on_gpu("gpu_memcpy", 50, 60, "Memcpy DtoH (Device -> Pageable)",
                     trace.call(40, 70, "cudaMemcpyAsync"), bytes=2_000_000)
        trace.on_gpu("gpu_memset", 80, 90, "Memset (Device)", trace.call(71, 72, "cudaMemsetAsync"),
                     bytes=1_000_000)
        trace.write(self.path)
        self.assertEqual(
            pick(report(self.path, "cuda_gpu_trace"), "Name", "GrdY", "BlkX", "Reg/Trd",
                 "Bytes (MB)", "SrcMemKd", "DstMemKd"),
            [("void nn::forward<float>(float*, int)", 4, 128, 32, "", "", ""),
             (GEMM, 4, 128, 32, "", "", ""),
             ("[CUDA memcpy Device-to-Host]", "", "", "", 2, "Device", "Pageable"),
             ("[CUDA memset]", "", "", "", 1, "Device", "")])
        self.assertCountEqual(pick(report(self.path, "cuda_gpu_kern_sum:base"), "Name"),
                              [("forward",), ("Kernel2",)])

    def test_shapes_are_arguments_and_the_profilers_numbers_are_not(self):
        training(1).write(self.path)
        row, = rows("sql", self.path,
                    "SELECT DISTINCT jsonText FROM NVTX_EVENTS WHERE text = 'aten::mm'")
        self.assertEqual(json.loads(row["jsonText"]), {"Input Dims": "[[64, 512], [512, 512]]",
                                                       "Input type": '["float", "float"]'})

    def test_a_stream_waits_for_the_record_that_the_trace_names(self):
        trace = Trace()
        trace.kernel(2000, 12_000, "first", trace.call(0, 1000), stream=20)
        record = trace.call(2000, 3000, "cudaEventRecord")
        trace.kernel(12_000, 22_000, "unrelated", trace.call(4000, 5000), stream=20)
        trace.on_gpu("cuda_sync", 100_100, 100_900, "Stream Wait Event",
                     trace.call(100_000, 101_000, "cudaStreamWaitEvent"), 24, wait_on_stream=20,
                     wait_on_cuda_event_record_corr_id=record, wait_on_cuda_event_id=19)
        trace.kernel(103_000, 203_000, "second", trace.call(102_000, 103_000), stream=24)
        trace.write(self.path)
        for change, end in (("first=20", 302_000), ("unrelated=15", 203_000)):
            self.assertEqual(rows("why", self.path, "--what-if",
                                  change)["what_if"][0]["predicted_ns"],
                             end, change)

    def test_overhead_belongs_to_the_thread_whose_call_it_is_in(self):
        trace = Trace()
        trace.kernel(9000, 9500, "k", trace.call(0, 8000, tid=AUTOGRAD))
        trace.event("X", "overhead", "Activity Buffer Request", 1000, 7000, -1, 0)
        trace.event("X", "overhead", "Buffer Flush", 2000, 3000, -1, 0)
        trace.write(self.path)
        self.assertEqual(self.spans("pid, tid", "kind = 'overhead'"),
                         [(PID, AUTOGRAD), (PID, None)])

    def test_only_a_gpus_memory_events_are_kept(self):
        trace = training(1)
        trace.memory(1000, 4096, 512, 9512)
        trace.memory(2000, 8192, 77, 77, device_type=0)
        trace.memory(3000, 4096, -512, 9000)
        trace.write(self.path)
        events = rows("sql", self.path, """
            SELECT start, address, bytes, memoryOperationType, localMemoryPoolUtilizedSize
            FROM CUDA_GPU_MEMORY_USAGE_EVENTS""")
        self.assertEqual([tuple(row.values()) for row in events],
                         [(1000, 4096, 512, 0, 9512), (3000, 4096, 512, 1, 9512)])
        self.assertEqual(self.spans("name", "name = '[memory]'"), [])

    def test_python_calls_and_unknown_categories_are_kinds_of_their_own(self):
        trace = training(1)
        trace.event("X", "python_function", "train.py(3): main", 0, 500)
        trace.event("X", "gpu_user_annotation", "ProfilerStep#5", 0, 500, 0, 7)
        trace.event("X", "mtia_ccp_events", "job", 0, 600, 0, 1)
        trace.write(self.path)
        self.assertEqual(self.spans("kind", "end <= 600"),
                         [("python_function",), ("mtia_ccp_events",)])
        (count, text), = pick(report(self.path, "health"), "count", "text")
        self.assertEqual(count, 1)
        self.assertIn("mtia_ccp_events", text)

    def test_amd(self):
        trace = Trace(deviceProperties=[{"id": 0, "name": "AMD Instinct MI300X"}])
        trace.kernel(2000, 90_000, "Cijk", trace.call(0, 1000, "hipExtModuleLaunchKernel"),
                     device=2,
                     grid=[1280, 1, 1])
        trace.kernel(90_000, 99_000, "relu", trace.call(2000, 3000, "hipLaunchKernel"), device=2)
        trace.call(4000, 100_000, "hipDeviceSynchronize")
        trace.write(self.path)
        self.assertEqual(self.spans("grid_x", "kind = 'kernel'"), [(10,), (8,)])
        self.assertEqual(pick(report(self.path, "gpus"), "gpu", "name"),
                         [(2, "AMD Instinct MI300X")])
        done = run("stats", self.path, "-r", "why", "-r", "osrt_sum")
        self.assertIn("waited most for kernels", done.stdout)
        self.assertNotRegex(done.stdout + done.stderr, "Nsight|nsys")
        trace.call(101_000, 102_000, "hipExtModuleLaunchKernel")
        self.assertEqual(pick(report(trace.write(self.path), "health"), "check"),
                         [("missing_work",)])

    def test_joined_traces_are_told_apart_as_far_as_their_ids_allow(self):
        trace = Trace()
        for pid, correlation in ((1, 1), (2, 2), (1, 3), (2, 3)):
            trace.event("X", "cuda_runtime", "cudaLaunchKernel", 0, 1, pid, pid,
                        correlation=correlation)
            trace.kernel(10 * correlation, 50, "k", correlation)
        trace.write(self.path)
        self.assertEqual(self.spans("pid", "kind = 'kernel'"), [(1,), (2,), (None,), (None,)])
        self.assertIn("joins the traces of several processes", run("summary", self.path).stderr)


class Commands(JsonCase):
    def test_why_and_iterations(self):
        training().write(self.path)
        tables, _ = ask(self.path, ["why", "iterations", "health", "nvtx_tree"])
        causes = dict(pick(tables["why"]["causes"], "cause", "path_ns"))
        self.assertEqual([causes[name] for name in ("kernels", "communication", "copies")],
                         [4 * 600_000, 4 * 150_000, 4 * 30_000])
        self.assertEqual(pick(tables["iterations"]["period"], "marker", "count", "median_ns"),
                         [("nvtx:ProfilerStep", 4, STEP)])
        self.assertEqual(tables["health"][""], [])

    def test_profiler_steps_are_the_iterations_however_few(self):
        for steps in (1, 2):
            period = rows("iterations", training(steps, 8).write(self.path))["period"]
            self.assertEqual(pick(period, "marker", "count"), [("nvtx:ProfilerStep", steps)])

    def test_advice_names_the_profiler_that_can_give_the_data(self):
        trace = Trace()
        trace.operator(0, 10, "aten::add")
        trace.write(self.path)
        self.assertIn("ProfilerActivity.CUDA", run("why", self.path).stderr)
        self.assertIn("only from Nsight Systems", run("stats", self.path, "-r", "osrt_sum").stderr)

    def test_an_export_answers_as_the_trace_does(self):
        training().write(self.path)
        export, names = self.folder / "copy.sqlite", ["why", "cuda_gpu_trace", "nvtx_tree", "gpus"]
        run("export", self.path, "--to", "sqlite", "-o", export)
        self.assertEqual(ask(export, names).tables, ask(self.path, names).tables)
        run("export", self.path, "--to", "sqlite", "-o", export, "--time", f"0/{STEP}ns", "--name",
            "nccl")
        kernels = query(export, """SELECT value, end - start FROM CUPTI_ACTIVITY_KIND_KERNEL
                                   JOIN StringIds ON id = demangledName""")
        self.assertEqual(kernels, [(ALL_REDUCE, 150_000)])

    def test_host_and_user_names_are_shown_only_on_request(self):
        names = {"host_name": "node-secret", "username": "user-secret", "traceName": "/home/secret"}
        training(**names).write(self.path)
        self.assertIn("0 (default_pg), size 2, ranks [0, 1]", self.facts())
        self.assertEqual(self.facts("--environment").count("secret"), 3)
        self.assertNotIn("secret", self.facts())
        for target in ("perfetto", "html", "sqlite"):
            run("export", self.path, "--to", target, "-o", self.folder / target)
            self.assertNotIn(b"secret", (self.folder / target).read_bytes())

    def test_ranks_come_from_the_metadata_and_can_be_aligned(self):
        for name, rank in (("a.json", 1), ("b.json.gz", 0)):
            trace = training(rank=rank, origin=17 * 10 ** 17 + 5000 * rank)
            trace.operator(-70_000 * rank, 0, "set-up")
            trace.write(self.folder / name)
        for align, lead in ((), 70_000), (("--align", "clock"), 5000), (("--align", "collective"),
                                                                        0):
            steps = rows("iterations", self.folder, *align)["iterations"]
            starts = {row["rank"]: row["start_ns"] for row in steps if row["index"] == 0}
            self.assertEqual(starts[1] - starts[0], lead, align)


class Folders(JsonCase):
    def test_json_beside_nsight_captures_changes_nothing(self):
        with self.export("run.sqlite") as export:
            export.kernel(0, 100)
        before = run("summary", self.folder)
        training().write(self.folder / "run.json")
        (self.folder / "config.json").write_text("{}")
        (self.folder / "old.nvvp").write_text("<?xml")
        after = run("summary", self.folder)
        self.assertEqual((after.stdout, after.stderr), (before.stdout, before.stderr))

    def test_what_is_no_trace_is_left_out_and_a_copy_counts_once(self):
        training().write(self.path)
        training().write(self.folder / "copy.json.gz")
        (self.folder / "config.json").write_text('{"name": "x"}')
        (self.folder / "python.prof").write_bytes(b"\xfb\xa9\x03")
        run("export", self.path, "--to", "perfetto", "-o", self.folder / "out.json")
        done = run("stats", self.folder, "-r", "cuda_gpu_kern_sum", "-f", "json")
        self.assertEqual(pick(json.loads(done.stdout), "Instances"), [(24,), (4,)])
        self.assertEqual([note.split("/")[-1].split(":")[0] for note in notes_of(done)
                          if "left out" in note],
                         ["config.json", "out.json", "python.prof"])

    def test_a_cut_rank_is_an_error(self):
        training().write(self.path)
        (self.folder / "cut.json").write_bytes(self.path.read_bytes()[:3000])
        self.assert_refused(("summary", self.folder), "cut.json", "cut short")


class OtherFiles(JsonCase):
    def test_they_open_as_plain_ranges(self):
        events = [{"ph": "B", "name": "outer", "ts": 1}, {"ph": "B", "name": "inner", "ts": 2},
                  {"ph": "E", "ts": 3}, {"ph": "b", "name": "job", "id": "0x1", "ts": 4},
                  {"ph": "X", "cat": "kernel", "name": "irq", "ts": 5, "dur": 1},
                  {"ph": "e", "name": "job", "id": "0x1", "ts": 7, "tid": 9},
                  {"ph": "i", "name": "mark", "ts": 8}, {"ph": "C", "name": "n", "ts": 9},
                  {"ph": "X", "name": "backwards", "ts": 5, "dur": -1}]
        text = ",".join(json.dumps({"pid": "browser", "tid": 1, **event}) for event in events)
        # A bare list may stay open.
        for form in ('{"traceEvents": [%s]}', "[%s]", "\ufeff [%s,\n"):
            self.path.write_text(form % text, encoding="utf-8")
            self.assertEqual(self.spans("kind, name, start, end"), [
                ("nvtx", "outer", 0, 7000), ("nvtx", "inner", 1000, 2000),
                ("nvtx", "job", 3000, 6000),
                ("nvtx", "irq", 4000, 5000), ("nvtx", "mark", 7000, 7000)])
        for phrase in ("plain ranges", "browser", "samples of counters: 1", "unclosed",
                       "before the start"):
            self.assertIn(phrase, self.facts())

    def test_bad_files_are_refused_with_the_cause(self):
        whole = training().write(self.path).read_bytes()
        event = b'[{"ph": "X", "ts": 1, "dur": 1, "args": {"a": %s}}]'
        cases = [(whole[:size], "cut short") for size in (1, 40, len(whole) // 2, len(whole) - 1)]
        cases += [(gzip.compress(whole)[:-900], "cut short"),
                  (b'[{"ph": "X"}, {"ph": "X', "cut short"),
                  (b'{"nodes": []}', "not a trace"), (b'[{"name": 1}]', "not a trace"),
                  (whole.replace(b"4096", b"N/A"), "not valid JSON at byte"),
                  (whole + whole, "not valid JSON"),
                  (event % (b"[" * 300 + b"]" * 300), "nested deeper"),
                  (event % (b"[%s1]" % (b'"%s",' % (b"x" * 9999) * 1700)), "16 MiB"),
                  (b'[{"ph": "i", "ts": 1}, {"ph": "i", "ts": 1.7e15}]', "decades apart")]
        for contents, cause in cases:
            with self.subTest(cause):
                self.path.write_bytes(contents)
                self.assert_refused(("summary", self.path), self.path, cause)

    def test_a_name_that_demangles_without_end_stays_mangled(self):
        name = "_Z1f1AIiiE" + "".join(f"S_IS{digit}_S{digit}_E"
                                      for digit in "0123456789ABCDEFGHIJKLMNOPQRSTUVWXY")
        trace = Trace()
        trace.kernel(5, 9, name, trace.call(0, 1))
        trace.write(self.path)
        self.assertEqual(self.spans("name", "kind = 'kernel'"), [(name,)])
