"""Writes the fixtures of tests/viewer/viewer.test.js, and runs it in the browsers."""
import os
import subprocess
import unittest

from chain import write_chain
from memory_captures import write_training
from steps_loop import write_lost_launch, write_steps
from support import BUILD, ROOT, SANITIZE, TRACES, Case, sample
from cluster import write_cluster
from rooflines import paged_report
from synthetic_ncu import sample_report
from replays import replayed_report
from viewer_captures import write_busy, write_queued

WALL_CLOCK = 1_700_000_000_000_000_000
ODD_NAMES = ("<img src=x onerror=alert(1)>", "=SUM(A1)", 'a,"b"\n$(touch made)', b"bad \xff")


@unittest.skipIf(SANITIZE, "the page needs no sanitizer, and the other tests drive its server")
class Browser(Case):
    def write_known(self, name, origin, pid=100):
        """A call with a stack, inside two ranges, launches the first of three kernels."""
        with self.export(name) as export:
            export.range(origin, origin + 1000, "outer", pid=pid, tid=pid)
            export.range(origin + 50, origin + 300, "inner", pid=pid, tid=pid)
            launch = export.call(origin + 100, origin + 200, pid=pid, tid=pid)
            export.kernel(origin + 401, origin + 603, "first", correlation=launch, pid=pid)
            export.kernel(origin + 500, origin + 700, "second", stream=8, pid=pid)
            export.kernel(origin + 800, origin + 900, "second", pid=pid)
            export.event("OSRT_API", origin + 600, origin + 800, "poll", pid=pid, tid=pid,
                         callchainId=export.stack("OSRT_CALLCHAINS", ["poll", "wait_for_data"]))

    def test_in_browsers(self):
        sample.write_sample(self.folder / "sample.sqlite")
        sample_report().write(self.folder / "profile.ncu-rep")
        replayed_report().write(self.folder / "replays.ncu-rep")
        paged_report().write(self.folder / "paged.ncu-rep")
        paged_report(has_samples=False).write(self.folder / "unsampled.ncu-rep")
        self.write_known("known.sqlite", 0)
        self.write_known("wall.sqlite", WALL_CLOCK)
        self.write_known("negative.sqlite", -5_000_000_000)
        (self.folder / "ranks").mkdir()
        for rank in range(2):
            self.write_known(f"ranks/rank{rank}.sqlite", 7000 * rank, 100 + rank)
        with self.export("chain.sqlite") as export:
            write_chain(export)
        with self.export("dense.sqlite") as export:
            for step in range(10_000):
                write_chain(export, 100_000 * step, unit=100)
        with self.export("odd.sqlite") as export:
            export.thread(ODD_NAMES[0])
            for number, name in enumerate(ODD_NAMES):
                export.kernel(100 * number, 100 * number + 90 - number, name)
            export.range(0, 400, ODD_NAMES[0])
        with self.export("frames.sqlite") as export:
            for end in (10, 20, 30, 40, 90, 100):
                export.event("VULKAN_API", end * 1000 - 500, end * 1000, "vkQueuePresentKHR")
            export.event("NEW_ENGINE_TASKS", 20000, 60000, "task")
        with self.export("loop.sqlite") as export:
            write_steps(export, WALL_CLOCK)
        with self.export("long_loop.sqlite") as export:
            write_steps(export, WALL_CLOCK, 5000)
        (self.folder / "loops").mkdir()
        for rank in range(2):
            with self.export(f"loops/rank{rank}.sqlite") as export:
                write_steps(export, 7_000_000 * rank, 20 + rank, 100 + rank)
        with self.export("lost.sqlite") as export:
            write_lost_launch(export)
        (self.folder / "cluster").mkdir()
        write_cluster(self.folder / "cluster", 20, straggler=18, steps=4)
        with self.export("queued.sqlite") as export:
            write_queued(export)
        with self.export("busy.sqlite") as export:
            write_busy(export)
        with self.export("memory.sqlite") as export:
            write_training(export)
        with self.export("ranges.sqlite") as export:
            export.range(4_900_000_000, 5_100_000_000, "alone")
        for ranks, straggler in (16, 11), (150, 97):
            (self.folder / f"job{ranks}").mkdir()
            write_cluster(self.folder / f"job{ranks}", ranks, straggler)
        done = subprocess.run(
            ["node", ROOT / "tests" / "viewer" / "viewer.test.js"], stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT, encoding="utf-8", timeout=550,
            env={**os.environ, "NSPAN_BUILD": str(BUILD), "NSPAN_FIXTURES": str(self.folder),
                 "NSPAN_TRACES": str(TRACES)})
        print(done.stdout)
        self.assertEqual(done.returncode, 0, "a browser test failed; was `npm ci` run?")
