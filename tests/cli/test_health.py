"""Captures that lack work, have offset clocks or hold what nspan cannot read."""
import os
import random

from support import (TRACES, Case, ask, convert, in_parallel, needs_traces, notes_of, pick, query,
                     report, rows, run, union_length)
from synthetic import DEVICE_TO_HOST, STREAM_SYNC, global_id

US, MS, S = 1000, 1000_000, 1000_000_000
SHOWS_IDLE_OR_VERDICT = ("summary", "why", "analyze", "gaps", "ranks")


def launch_ten(export, pid, gpu, recorded):
    """Ten kernels of 10 ms run back to back from 1 ms, and the thread waits for them."""
    for index in range(10):
        launch = export.call(index * 10 * US, (index * 10 + 5) * US, pid=pid, tid=pid)
        if index < recorded:
            export.kernel((1 + 10 * index) * MS, (11 + 10 * index) * MS, correlation=launch,
                          pid=pid, device=gpu)
    export.call(200 * US, 101 * MS, "cudaDeviceSynchronize", pid=pid, tid=pid)


def diagnose(export, text, severity=2):
    export.row("DIAGNOSTIC_EVENT", timestamp=0, timestampType=1, source=1, severity=severity,
               text=text, globalPid=global_id())


class MissingWork(Case):
    def two_processes(self, recorded):
        with self.export() as export:
            launch_ten(export, 100, 0, 10)
            launch_ten(export, 200, 1, recorded)

    def test_time_after_the_last_recorded_kernel_is_unknown(self):
        self.two_processes(2)
        self.assertEqual(pick(report(self.path, "health"), "check", "pid", "gpu", "count"),
                         [("missing_work", 200, 1, 8)])
        self.assertEqual(pick(report(self.path, "ranks"), "pid", "busy_ns", "idle_ns",
                              "unknown_ns"),
                         [(100, 100 * MS, MS, 0), (200, 20 * MS, MS, 80 * MS)])
        self.assertEqual(pick(rows("summary", self.path)["gpus"], "gpu", "idle_ns", "unknown_ns"),
                         [(0, MS, 0), (1, MS, 80 * MS)])
        self.assertEqual(pick(report(self.path, "gaps"), "gpu", "duration_ns"), [(0, MS), (1, MS)])
        self.assertEqual(report(self.path, "analyze:rule=gpu_time_util"), [])
        self.assertEqual(rows("why", self.path, "--pid", 200)["verdict"][0]["bound"], "unknown")
        self.assertIn("unknown", run("summary", self.path).stdout)

    def test_each_such_report_warns(self):
        self.two_processes(2)
        for name in SHOWS_IDLE_OR_VERDICT:
            with self.subTest(name):
                self.assertIn("process 200, GPU 1: the GPU work of 8 of 10 launches is missing",
                              "\n".join(ask(self.path, [name]).notes))
        self.assertIn("8 of 10 launches", run("diff", self.path, self.path).stderr)
        self.assertNotIn("8 of 10", run("stats", self.path, "-r", "health").stderr)

    def test_a_process_without_any_work_keeps_its_row(self):
        self.two_processes(0)
        self.assertEqual(pick(report(self.path, "ranks"), "pid", "busy_ns", "idle_ns",
                              "unknown_ns"),
                         [(100, 100 * MS, MS, 0), (200, None, None, 101 * MS)])

    def test_and_so_does_a_file(self):
        for name, recorded in (("rank0.sqlite", 10), ("rank1.sqlite", 0)):
            with self.export(name) as export:
                launch_ten(export, 100, 0, recorded)
        self.assertEqual(pick(report(self.folder, "ranks"), "rank", "idle_ns"),
                         [(0, MS), (1, None)])
        self.assertIn("rank 1, process 100: the GPU work of 10 of 10",
                      run("why", self.folder).stderr)

    def test_a_sound_capture_shows_nothing_of_this(self):
        self.two_processes(10)
        self.assertEqual(report(self.path, "health"), [])
        done = run("summary", self.path)
        self.assertNotIn("unknown", done.stdout)
        self.assertNotIn("missing", done.stderr)

    def test_launches_of_any_sort(self):
        for name in ("cudaLaunchKernelExC_v11060", "cuLaunchKernel", "cudaGraphLaunch_v10000",
                     "cudaLaunchCooperativeKernel_ptsz", "cudaMemcpyAsync_v3020", "cuMemcpyHtoD_v2",
                     "cudaMemcpy2D", "cudaMemsetAsync"):
            with self.subTest(name):
                with self.export() as export:
                    export.kernel(20 * US, 30 * US, correlation=export.call(0, 5 * US))
                    export.call(40 * US, 50 * US, name)
                self.assertEqual(pick(report(self.path, "health"), "check", "count"),
                                 [("missing_work", 1)])

    def test_calls_that_never_had_work(self):
        with self.export() as export:
            export.call(0, 5 * US)
            export.call(10 * US, 15 * US, "cudaStreamEndCapture_v10000")
            export.kernel(30 * US, 40 * US, correlation=export.call(20 * US, 25 * US))
            export.call(21 * US, 24 * US, "cuLaunchKernel", correlation=3)
            export.call(50 * US, 55 * US, returnValue=98)
            export.call(60 * US, 65 * US, "cudaLaunchHostFunc")
            export.call(70 * US, 75 * US, "cudaMemPrefetchAsync")
            export.call(80 * US, 85 * US, "cudaGraphAddMemcpyNode")
            export.call(90 * US, 95 * US, "cudaStreamBeginCapture_v10000")
            export.call(100 * US, 105 * US, tid=7)
            export.call(110 * US, 115 * US, "cudaStreamEndCapture_v10000")
            for index, length in enumerate((150, 140, 9 * US)):
                export.call((120 + index) * US, (120 + index) * US + length, "cudaMemsetAsync")
        self.assertEqual(report(self.path, "health"), [])

    def test_a_wait_bounds_what_is_unknown(self):
        with self.export() as export:
            export.kernel(10 * US, MS, correlation=export.call(0, 5 * US))
            export.call(2 * MS, 2 * MS + 5 * US)
            export.call(3 * MS, 7 * MS, "cudaDeviceSynchronize")
            export.kernel(20 * MS, 21 * MS, correlation=export.call(20 * MS - 10 * US, 20 * MS))
        self.assertEqual(pick(report(self.path, "gaps"), "start_ns", "end_ns"),
                         [(7 * MS, 20 * MS), (MS, 2 * MS), (0, 10 * US)])
        self.assertEqual(pick(rows("summary", self.path)["blocking_calls"], "waiting_ns",
                              "other_ns",
                              "unknown_ns"), [(0, 0, 4 * MS)])

    def test_dropped_kernels_never_become_idle_time(self):
        """Whatever is dropped from one stream, the gaps that remain were truly idle."""
        for seed in range(6):
            chance, now, free, kernels, dropped = random.Random(seed), 0, 0, [], 0
            with self.export() as export:
                for index in range(200):
                    launch = export.call(now, now + 5 * US)
                    start = max(free, now + 8 * US)
                    free = start + chance.randrange(1, 300) * US
                    kernels.append((start, free))
                    if index and chance.random() < 0.3:
                        dropped += 1
                    else:
                        export.kernel(start, free, correlation=launch)
                    now += chance.randrange(6, 300) * US
                    if chance.random() < 0.1:
                        export.call(now, max(now, free) + US, "cudaDeviceSynchronize")
                        now = max(now, free) + 2 * US
            answer = ask(self.path, ["health", "gaps"]).tables
            gaps = pick(answer["gaps"][""], "start_ns", "end_ns")
            self.assertEqual(pick(answer["health"][""], "count"), [(dropped,)])
            self.assertGreater(len(gaps), 10)
            self.assertEqual(union_length(gaps + kernels),
                             union_length(gaps) + union_length(kernels))

    def test_a_window_looks_back(self):
        with self.export() as export:
            export.kernel(S, 2 * S, correlation=export.call(0, 5 * US))
            export.call(10 * S, 10 * S + 5 * US)
            export.call(11 * S, 20 * S, "cudaDeviceSynchronize")
            export.call(100 * S, 100 * S, "cudaGetDevice")
            # With these calls, a window looks back by 4 s.
            export.db.execute("INSERT INTO CUPTI_ACTIVITY_KIND_RUNTIME WITH RECURSIVE n(i) AS "
                              "(SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 200000) "
                              "SELECT r.* FROM n, CUPTI_ACTIVITY_KIND_RUNTIME r WHERE r.rowid = 4")
        for window, unknown in (("5s/6s", 0), ("10.5s/11.5s", S), ("18s/19s", S), ("30s/31s", 0)):
            for load in ("narrow", "whole"):
                with self.subTest(window=window, load=load):
                    found = rows("stats", self.path, "-r", "ranks", "--time", window,
                                 env={**os.environ, "NSPAN_LOAD": load})
                    self.assertEqual(pick(found, "unknown_ns", "idle_ns"), [(unknown, S - unknown)])

    def test_work_without_its_launch(self):
        with self.export() as export:
            export.kernel(10, 20, correlation=export.call(0, 5))
            export.kernel(30, 40, correlation=77)
            export.copy(50, 60, direction=11, correlation=0)
        self.assertEqual(pick(report(self.path, "health"), "check", "count"),
                         [("missing_launches", 1)])

    def test_dropped_records_and_rows_without_a_time(self):
        with self.export() as export:
            export.kernel(100 * S + 10, 100 * S + 20, correlation=export.call(100 * S, 100 * S + 5))
            export.kernel(0, 0, correlation=export.call(100 * S + 30, 100 * S + 35))
            diagnose(export, "Number of incomplete CUPTI events dropped: 26. They had no end.", 1)
        self.assertEqual(pick(report(self.path, "health"), "check", "count"),
                         [("missing_work", 1), ("dropped_records", 26), ("rows_without_time", 1)])


class CallsWithoutAnyWork(Case):
    REASON = "CUDA driver version (13.1) is not supported"

    def write(self, *messages):
        with self.export() as export:
            launch_ten(export, 100, 0, 0)
            export.call(102 * MS, 110 * MS, "cudaMemcpy")
            for message in messages:
                diagnose(export, message)

    def test_the_profilers_reason_replaces_the_advice(self):
        self.write("Not all CUDA events might have been collected.", self.REASON)
        for name in ("summary", "cuda_gpu_kern_sum", "gaps", "active:by=gpu", "info"):
            with self.subTest(name):
                notes = "\n".join(ask(self.path, [name]).notes)
                self.assertIn(self.REASON, notes)
                self.assertNotIn("--trace=cuda", notes)

    def test_calls_show_that_tracing_was_on(self):
        self.write()
        self.assertNotIn("--trace=cuda", run("stats", self.path, "-r", "cuda_gpu_kern_sum").stderr)

    def test_no_wait_is_split_or_promised_as_a_gain(self):
        self.write()
        summary = rows("summary", self.path)
        self.assertEqual({row["waiting_ns"] for row in summary["blocking_calls"]}, {None})
        self.assertEqual(summary["verdict"][0]["bound"], "unknown")
        self.assertEqual(report(self.path, "analyze"), [])
        self.assertNotIn("behind",
                         run("stats", self.path, "-r", "analyze:rule=cuda_api_sync").stdout)

    def test_other_tracing_that_was_on(self):
        self.write("No NVTX events collected. Does the process use NVTX?")
        self.assertNotIn("--trace=nvtx", run("stats", self.path, "-r", "nvtx_sum").stderr)
        self.assertIn("--trace=osrt", run("stats", self.path, "-r", "osrt_sum").stderr)

    def test_failed_launches_are_the_reason(self):
        with self.export() as export:
            export.call(0, 5, returnValue=209)
        self.assertIn("no kernel ran: 1 launch failed, the first with CUDA error 209",
                      run("summary", self.path).stderr)


class Clocks(Case):
    def write(self, offset, wait="cudaDeviceSynchronize"):
        """GPU 1 has the offset. Each kernel of 5 ms starts 10 us after its launch."""
        with self.export() as export:
            for gpu, pid in enumerate((100, 200)):
                late = offset * gpu
                for now in range(S, S + 100 * MS, 10 * MS):
                    start, end = now + 10 * US + late, now + 5010 * US + late
                    export.kernel(start, end, pid=pid, device=gpu,
                                  correlation=export.call(now, now + 5 * US, pid=pid, tid=pid))
                    call = wait and export.call(now + 6 * US, now + 5015 * US, wait, pid=pid,
                                                tid=pid)
                    if wait == "cudaStreamSynchronize":
                        export.sync(now + 7 * US, now + 5014 * US, STREAM_SYNC, call, stream=7,
                                    pid=pid)
                    if wait == "cudaMemcpy":
                        export.copy(end, end + 2 * US, direction=DEVICE_TO_HOST, correlation=call,
                                    pid=pid, device=gpu)

    def test_either_direction(self):
        for offset, wait, words in ((-300 * MS, "cudaDeviceSynchronize", "300 ms behind"),
                                    (300 * MS, "cudaDeviceSynchronize", "300 ms ahead"),
                                    (2 * MS, "cudaStreamSynchronize", "2.00 ms ahead"),
                                    (500 * US, "cudaMemcpy", "497 us ahead"),
                                    (300 * MS, None, "probably 300 ms ahead")):
            with self.subTest(offset=offset, wait=wait):
                self.write(offset, wait)
                found = report(self.path, "health")
                self.assertEqual(pick(found, "check", "pid", "gpu"), [("gpu_clock", 200, 1)])
                self.assertIn(words, found[0]["text"])
                self.assertIn(words, run("summary", self.path).stderr)

    def test_the_path_corrects_it(self):
        for offset in (-300 * MS, 300 * MS):
            self.write(offset)
            causes = dict(pick(rows("why", self.path, "--pid", 200)["causes"], "cause", "path_ns"))
            self.assertEqual(causes["kernels"], 50 * MS)

    def test_a_long_queue_is_no_offset(self):
        with self.export() as export:
            for index in range(400):
                launch = export.call(index * MS, index * MS + 900 * US)
                export.kernel((index + 100) * MS, (index + 101) * MS - 2 * US, correlation=launch)
        self.assertEqual(report(self.path, "health"), [])


class Unread(Case):
    def test_an_unknown_table(self):
        with self.export() as export:
            export.kernel(10, 20)
            for _ in range(3):
                export.row("NEW_EVENTS", timestamp=5, value=1)
            export.db.execute("CREATE TABLE EMPTY_EVENTS(timestamp)")
        self.assertEqual(pick(report(self.path, "health"), "check", "count"),
                         [("unknown_table", 3)])
        self.assertIn("NEW_EVENTS is not understood", run("summary", self.path).stderr)
        self.assertIn("NEW_EVENTS is not understood", run("info", self.path).stdout)

    def test_what_it_may_hold_is_not_called_not_captured(self):
        with self.export() as export:
            export.call(0, 5)
            export.gpu_work("KERNEL2", 10, 20)
        self.assert_refused(["stats", self.path, "-r", "cuda_gpu_kern_sum"],
                            "KIND_KERNEL2 may hold")
        self.assertNotIn("not captured", run("summary", self.path).stderr)

    def test_a_file_with_nothing_else(self):
        with self.export() as export:
            export.row("NEW_EVENTS", timestamp=5)
        for command in ("summary", "active"):
            self.assertIn("there are no events that nspan can read",
                          notes_of(run(command, self.path))[0])

    def test_events_that_are_not_decoded(self):
        with self.export() as export:
            for start in (0, 5, 9):
                export.call(start, start + 1, "vkQueueSubmit", eventClass=53)
            export.call(20, 21, "", eventClass=35)
        path = convert(self.path)
        self.assertEqual(pick(report(path, "health"), "check", "count"), [("undecoded_events", 3)])
        said = run("summary", path).stderr
        self.assertIn("3 Vulkan events are not decoded", said)
        self.assertNotRegex(said, "not captured|were captured")

    def test_a_report_and_its_export_agree(self):
        with self.export() as export:
            launch_ten(export, 100, 0, 2)
        self.assertEqual(report(convert(self.path), "health"), report(self.path, "health"))


@needs_traces
class RealCaptures(Case):
    def test_sound_ones(self):
        paths = [path for path in TRACES.glob("*/*") if path.parent.name != "training-2gpu" and
                 path.suffix in (".sqlite", ".nsys-rep", ".qdrep", ".ncu-rep")]
        found = in_parallel(lambda path: report(path, "health"), paths)
        self.assertGreater(len(paths), 20)
        self.assertEqual({str(path): own for path, own in zip(paths, found) if own}, {})

    def test_cut_down_ones(self):
        work = " UNION ALL ".join(f"SELECT globalPid >> 24 & 0xffffff AS pid, correlationId AS id "
                                  f"FROM CUPTI_ACTIVITY_KIND_{table}"
                                  for table in ("KERNEL", "MEMCPY", "MEMSET"))
        calls = ("SELECT globalTid >> 24 & 0xffffff AS pid, correlationId AS id FROM "
                 "CUPTI_ACTIVITY_KIND_RUNTIME JOIN StringIds ON nameId = StringIds.id WHERE value "
                 "LIKE '%Launch%' OR value LIKE '%Memcpy%' OR value LIKE '%Memset%'")
        for path in (TRACES / "training-2gpu").glob("*.sqlite"):
            expected = [(check, *row) for check, first, second in
                        (("missing_work", calls, work), ("missing_launches", work, calls))
                        for row in query(path,
                                         f"SELECT pid, count(*) FROM (SELECT * FROM ({first}) "
                                         f"EXCEPT SELECT * FROM ({second})) GROUP BY pid")]
            self.assertEqual(pick(report(path, "health"), "check", "pid", "count"), expected)
