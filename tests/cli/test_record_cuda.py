"""CUDA recording without a GPU: against test doubles, and the real CUPTI without a driver."""
import os
import signal
import subprocess
import sys
import unittest

from recording import MS, PID, PROGRAMS, TID, Recording
from support import NSPAN, SANITIZE, notes_of, pick, report, rows, run

CUDA = PROGRAMS / "cuda_subject"
# As the driver would, in a program that has loaded no CUPTI.
INJECT = (sys.executable, "-Sc", "import ctypes, os, sys; [*map(ctypes.CDLL, sys.argv[1:])]\n"
          "assert ctypes.CDLL(os.environ['CUDA_INJECTION64_PATH']).InitializeInjection()")


@unittest.skipUnless(CUDA.exists(), "CUPTI's headers are absent")
class Cuda(Recording):
    def activity(self, kind, columns):
        return self.sql(f"SELECT {columns} FROM CUPTI_ACTIVITY_KIND_{kind} ORDER BY 1")

    def test_kernels_are_on_the_program_s_clock_and_gpu(self):
        done = self.record("--", CUDA, "steps", 5, flags=())
        self.assertIn("the program waited most for", done.stderr)
        self.assertEqual(sum("unverified" in note for note in notes_of(done)), 1)
        self.assertIn("unverified", run("info", self.path).stdout)
        kernels = self.activity("KERNEL", "start, end")
        self.assertEqual([end - start for start, end in kernels], [2 * MS] * 5)
        for before, (start, end), after in zip(self.times(done, "before"), kernels,
                                               self.times(done, "after")):
            self.assertTrue(before < start < end <= after)
        self.assertEqual(self.activity(
            "KERNEL", "DISTINCT registersPerThread, gridX, gridY, gridZ, blockX, blockY, blockZ, "
            "staticSharedMemory, dynamicSharedMemory, deviceId, contextId, streamId, graphNodeId, "
            + ", ".join(f"(SELECT value FROM StringIds WHERE id = {column})"
                        for column in ("demangledName", "shortName"))),
            [(32, *range(10, 18), 1, 3, 7, None, "void nn::scale<float>(float*, int)", "scale")])
        self.assertEqual(sorted(pick(rows("active", self.path, "--kind", "api", "--by", "name"),
                                     "name", "count")),
                         [("cudaDeviceSynchronize", 5), ("cudaLaunchKernel", 5)])
        self.assertEqual(self.activity("RUNTIME", f"DISTINCT {PID} = {TID}"), [(1,)])
        self.assertEqual(pick(rows("active", self.path, "--kind", "kernel", "--by", "gpu"), "gpu"),
                         [(0,)])
        self.assertEqual(self.sql("SELECT name, uuid, smCount, computeMajor, computeMinor, "
                                  "totalMemory FROM TARGET_INFO_GPU WHERE id = 0"),
                         [("Double 1", "a1a1a1a1-a1a1-a1a1-a1a1-a1a1a1a1a1a1", 108, 8, 6, 2 ** 30)])
        self.assert_sound()

    def test_each_kind_of_record(self):
        """The numbers of kinds are those of the ENUM tables in real exports."""
        self.record("--", CUDA, "kinds")
        self.assertEqual(self.activity("MEMCPY", "end - start, bytes, copyKind, srcKind, dstKind, "
                                       "dstDeviceId"),
                         [(10, 4096, 1, 0, 2, None), (20, 512, 10, 2, 7, 5)])
        self.assertEqual(self.activity("MEMSET", "end - start, bytes, value, memKind"),
                         [(30, 64, 255, 4)])
        self.assertEqual(self.activity("GRAPH_TRACE", "end - start, graphId"), [(40, 6)])
        self.assertEqual(self.activity("SYNCHRONIZATION", "syncType, eventId, deviceId"),
                         [(4, 9, 1)])
        self.assertEqual(self.activity("CUDA_EVENT", "correlationId, streamId, eventId"),
                         [(1, 7, 9)])
        self.assertEqual(self.sql("SELECT address, bytes, memKind, memoryOperationType, deviceId "
                                  "FROM CUDA_GPU_MEMORY_USAGE_EVENTS"), [(0x7000, 99, 1, 1, 1)])
        self.assertEqual(self.sql("SELECT streamId, priority, flag, nullStreamId FROM "
                                  "TARGET_INFO_CUDA_STREAM JOIN TARGET_INFO_CUDA_CONTEXT_INFO "
                                  "USING (processId, contextId)"), [(7, -1, 3, 7)])
        self.assertEqual(self.activity("RUNTIME JOIN StringIds ON id = nameId",
                                       "correlationId, value, eventClass")[:2],
                         [(1, "cuLaunchKernel", 1), (2, "[CUDA call 999]", 0)])
        self.assertIn("JIT", str(report(self.path, "overhead")["other_overhead"]))
        self.record("--cuda-graph-trace", "node", "--", CUDA, "kinds")
        self.assertEqual(self.sql("SELECT 1 FROM sqlite_master WHERE name LIKE '%GRAPH%'"), [])

    def test_dropped_and_misdated_records_reach_health(self):
        self.record("--", CUDA, "loses", 12)
        self.assertEqual(pick(report(self.path, "health"), "check", "count"),
                         [("dropped_records", 12), ("incomplete_recording", 1)])
        self.assertEqual(self.activity("KERNEL", "end - start"), [(2 * MS,)])

    def test_a_killed_program_leaves_what_was_fetched(self):
        self.record("--", CUDA, "killed", status=128 + signal.SIGKILL)
        self.assertEqual(self.activity("KERNEL", "end - start"), [(2 * MS,)])
        self.assert_lacks("the last CUDA records")

    def test_the_profiler_api_keeps_the_work_that_was_launched_in_its_range(self):
        for goes_on in (0, 1):
            with subprocess.Popen([NSPAN, "record", "-o", self.path, "--capture-range",
                                   "cudaProfilerApi", "--", CUDA, "profiles", str(goes_on)],
                                  stdin=subprocess.PIPE, stderr=subprocess.PIPE) as process:
                next(line for line in process.stderr if b"wrote" in line)
                process.communicate()
            self.assertEqual(self.activity("KERNEL", "correlationId, end - start"), [(3, 2 * MS)])
            self.assertEqual(self.activity("RUNTIME", "correlationId"), [(3,)])
            self.assertEqual(pick(report(self.path, "gpu_memory"), "peak_bytes", "final_bytes"),
                             [(740, 740)])
            self.assert_sound()

    def test_another_profiler(self):
        for is_later, phrase in enumerate(("holds CUPTI", "took them")):
            self.record("--", CUDA, "rivalled", is_later)
            self.assert_lacks(phrase)
            self.assertIn(phrase, run("stats", self.path, "-r", "cuda_gpu_kern_sum").stderr)

    def test_no_cupti(self):
        env = {**os.environ, "NSPAN_CUPTI": str(self.folder)}
        self.record("--", *INJECT, env=env)
        self.assert_lacks("no CUPTI")
        done = self.record("--capture-range", "cudaProfilerApi", "--", *INJECT, env=env, flags=(),
                           status=1)
        self.assertRegex(done.stderr, "no CUPTI(.|\n)*no call of cudaProfilerStart")

    def test_the_cupti_beside_the_program_s_runtime_is_chosen(self):
        for folder, name, double in (("cuda_runtime", "libcudart.so.12", "libcuda.so"),
                                     ("cuda_cupti", "libcupti.so.12", "libcupti.so")):
            (self.folder / folder / "lib").mkdir(parents=True)
            (self.folder / folder / "lib" / name).symlink_to(PROGRAMS / double)
        self.record("--", *INJECT, self.folder / "cuda_runtime/lib/libcudart.so.12")
        self.assertIn("unverified", run("info", self.path).stdout)
        self.assert_sound()

    @unittest.skipIf(os.path.exists("/proc/driver/nvidia") or os.path.exists("/dev/dxg"),
                     "there is a driver")
    def test_the_real_cupti_without_a_driver(self):
        self.record("--", *INJECT)
        if "no CUPTI" in self.assert_lacks("CUDA events")["text"]:
            self.skipTest("CUPTI is absent")
        self.assert_lacks("driver is absent")


@unittest.skipIf(SANITIZE, "CUPTI loads its parts with RTLD_DEEPBIND, which sanitizers refuse")
@unittest.skipUnless((PROGRAMS / "libpm_double.so").exists(), "CUPTI is absent")
class Metrics(Recording):
    def sample(self, metrics, fault="", **options):
        (self.folder / "libcuda.so.1").unlink(missing_ok=True)
        (self.folder / "libcuda.so.1").symlink_to(PROGRAMS / "libcuda.so")
        return self.record("--gpu-metrics", metrics, "--gpu-metrics-interval", "2ms", "--",
                           "sh", "-c", "sleep 0.15; echo ran", **options,
                           env={**os.environ, "LD_LIBRARY_PATH": str(self.folder),
                                "NSPAN_CUPTI": str(PROGRAMS / "libpm_double.so"),
                                "PM_DOUBLE": fault})

    def test_each_gpu_s_samples_cover_the_recording(self):
        self.sample("pmsampling:l1tex__data_pipe_lsu_wavefronts.avg,default")
        found = report(self.path, "gpu_metrics")
        self.assertEqual(len(found), 2 * 8)
        self.assertEqual([(row["gpu"], round(row["mean"], 6)) for row in found
                          if row["metric"] == "l1tex__data_pipe_lsu_wavefronts.avg"],
                         [(0, 10.5), (1, 0.5)])
        (duration,), = self.sql("SELECT duration FROM ANALYSIS_DETAILS")
        times = [time for time, in self.sql(
            "SELECT timestamp FROM GPU_METRICS WHERE metricId = 0 AND typeId & 255 = 0")]
        self.assertTrue(0 <= times[0] < 5 * MS and duration - 5 * MS < times[-1] < duration)
        self.assertLess(max(abs(b - a - 2 * MS) for a, b in zip(times, times[1:])), MS // 10)
        self.assertIn("unverified", run("info", self.path).stdout)
        self.assert_sound()

    def test_a_metric_of_several_passes_is_refused_with_the_suggestions_of_pm_plan(self):
        name = "lts__throughput.avg.pct_of_peak_sustained_elapsed"
        done = self.sample(name, status=2)
        self.assertEqual((done.stdout, self.path.exists()), ("", False))
        nearest = rows("pm", "plan", "--chip", "GA100", name, status=None)["alternatives"][0]
        self.assertIn(f"needs more than one pass; try {nearest['metric']}", done.stderr)

    def test_faults_cost_only_the_metrics(self):
        for fault, phrase in (("forbidden", "NVreg_RestrictProfilingToAdminUsers"),
                              ("clock", "another clock"), ("overflow", "faster than")):
            self.assertEqual(self.sample("pcie__read_bytes", fault).stdout, "ran\n")
            self.assertEqual([phrase in row["text"] for row in report(self.path, "health")],
                             [True, True])
            self.assertEqual(bool(self.sql("SELECT 1 FROM sqlite_master WHERE name = ?",
                                           "GPU_METRICS")), fault == "overflow")
