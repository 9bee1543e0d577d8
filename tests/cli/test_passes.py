"""How often nspan reads a capture, by the system's count of the bytes that it reads."""
import random
import subprocess
import unittest
from pathlib import Path

from support import Case, convert, pick, rows, run
from everything import NEEDS_EXPORT, VARIANTS, report_names
from synthetic import PID, Export, global_id

IO_COUNTS = Path("/proc/self/io")
needs_counts = unittest.skipUnless(IO_COUNTS.exists(), "the system does not count the bytes read")


def bytes_read():
    """By this process and by the children that it has waited for."""
    return int(IO_COUNTS.read_text().split()[1])


def passes(command, path, *flags):
    before = bytes_read()
    run(command, path, *flags, stdout=subprocess.DEVNULL)
    return (bytes_read() - before) / path.stat().st_size


@needs_counts
class WithoutWindow(Case):
    @classmethod
    def setUpClass(cls):
        noise = random.Random(1).randbytes
        with Export(cls.shared_folder() / "capture.sqlite") as export:
            for step in range(5000):
                start, gpu = 1000 * step, step % 2
                export.range(start, start + 900, "step")
                export.kernel(start + 10, start + 500, "ncclDevKernel_AllReduce", device=gpu,
                              correlation=export.call(start, start + 9))
                export.copy(start + 500, start + 600)
                export.event("OSRT_API", start + 600, start + 700, "poll", eventClass=27,
                             callchainId=export.stack("OSRT_CALLCHAINS", ["poll"]))
                export.row("SCHED_EVENTS", start=start, cpu=0, isSchedIn=1 - step % 2,
                           globalTid=global_id(PID, PID))
                export.sample(start, ["main"])
                # Bulk in every frame, so that what else a process reads does not count.
                export.row("DIAGNOSTIC_EVENT", start=start, timestamp=start, text=noise(400).hex())
            export.metric(0, 0, "SM Active", [(1000 * step, step % 100) for step in range(5000)])
        cls.packed = convert(export.path)

    def count(self, command, *flags):
        # Opening reads the first frame once more.
        return round(passes(command, self.packed, *flags))

    def test_a_command_unpacks_the_events_once(self):
        for command in ("summary", "active", "analyze", "stats"):
            with self.subTest(command):
                self.assertEqual(self.count(command), 1)
        self.assertIn(self.count("info"), (1, 2))
        self.assertEqual(self.count("sql", "SELECT 1 FROM StringIds"), 0)

    def test_any_set_of_reports_unpacks_them_once(self):
        names = [name for name in report_names() + VARIANTS
                 if name != "info" and not NEEDS_EXPORT.search(name)]
        unlike = ["backtraces", "functions", "stragglers", "gpu_metrics", "threads"]
        for group in (unlike, unlike[::-1], names, names[::-1]):
            with self.subTest(first=group[0], reports=len(group)):
                self.assertEqual(self.count("stats", "-r", ",".join(group), "--limit", 1), 1)
        self.assertEqual([name for name in names
                          if self.count("stats", "-r", name, "--limit", 1) > 1], [])


@needs_counts
class NarrowWindow(Case):
    STEPS, COPIES, PERIOD = 500, 100, 500 * 1000 - 100 + 1000

    @classmethod
    def setUpClass(cls):
        noise = random.Random(1)
        with Export(cls.shared_folder() / "long.sqlite") as export:
            for start in range(0, 1000 * cls.STEPS, 1000):
                export.range(start, start + 900, "step")
                export.kernel(start + 100, start + noise.randrange(200, 500),
                              correlation=export.call(start, start + noise.randrange(1, 99)))
                export.copy(start + 510, start + 590,
                            correlation=export.call(start + 500, start + 600, "cudaMemcpy_v3020"))
            export.repeat(cls.COPIES)
        cls.paths = export.path, convert(export.path)

    def test_a_narrow_summary_reads_little_twice(self):
        copy = self.COPIES // 2
        start = copy * self.PERIOD
        for path in self.paths:
            self.assertGreater(passes("summary", path), 0.9, "the reads are not counted")
            for window in (("--time", f"{start}/{start + 900}"),
                           ("--nvtx", f"step/{copy * self.STEPS}")):
                with self.subTest(path=path.name, window=window):
                    summary = rows("summary", path, *window)
                    self.assertEqual(pick(summary["overview"], "start_ns", "end_ns"),
                                     [(start, start + 900)])
                    self.assertEqual(pick(summary["kernels"], "count"), [(1,)])
                    self.assertLess(passes("summary", path, *window), 1.5)
