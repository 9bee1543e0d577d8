"""Many files, MPI, and `diff`."""
import os
import random
import re
import shutil
import statistics
import unittest

from support import (BUILD, SANITIZE, TRACES, Case, needs_traces, pick, query, report, rows, run,
                     union_length)
from cluster import DELAY, FIRST_STEP, MS, US, write_cluster
from synthetic import global_id

KERNELS = "CUPTI_ACTIVITY_KIND_KERNEL"


class Merging(Case):
    def write(self, durations_by_name):
        for name, durations in durations_by_name.items():
            with self.export(name) as export:
                for duration in durations:
                    export.kernel(0, duration)

    def ranks(self):
        return pick(rows("active", self.folder, "--by", "rank"), "rank", "count")

    def test_statistics_merge_exactly(self):
        self.write({"a.sqlite": [1, 2, 100], "b.sqlite": [7, 9, 11]})
        row, = report(self.folder, "cuda_gpu_kern_sum")
        self.assertEqual(list(row.values())[1:8], [130, 6, 21.7, 8, 1, 100, round(
            statistics.stdev([1, 2, 100, 7, 9, 11]), 1)])
        self.assertEqual(pick(report(self.folder, "cuda_gpu_kern_sum", "--per-rank"), "rank",
                              "Med (ns)", "Time (%)"), [(0, 2, 100), (1, 9, 100)])
        self.assertEqual(pick(report(self.folder, "cuda_gpu_trace"), "rank"),
                         [(0,)] * 3 + [(1,)] * 3)

    def test_a_rounded_median_states_its_bound(self):
        values = random.Random(1).sample(range(10 ** 6, 10 ** 8), 9000)
        self.write({"a.sqlite": values[:5000], "b.sqlite": values[5000:]})
        row, = report(self.folder, "cuda_gpu_kern_sum")
        self.assertAlmostEqual(row["Med (ns)"] / statistics.median(values), 1, delta=0.0005)
        self.assertEqual(row["Total Time (ns)"], sum(values))
        self.assertIn("0.05%", run("stats", self.folder, "-r", "cuda_gpu_kern_sum").stderr)

    def test_ranks_come_from_mpi_data_then_names_then_order(self):
        self.write({"x_10_v1.sqlite": [1], "x_2_v1.sqlite": [1, 1]})
        self.assertEqual(self.ranks(), [(2, 2), (10, 1)])
        with self.export("x_10_v1.sqlite") as export:
            export.kernel(0, 1)
            export.row("MPI_RANKS", globalTid=global_id(), rank=0)
        self.assertEqual(self.ranks(), [(0, 1), (2, 2)])
        self.write({"y.sqlite": [1, 1, 1]})
        self.assertEqual(self.ranks(), [(0, 2), (1, 1), (2, 3)])

    def test_one_bad_file_fails_the_run_unless_told_to_go_on(self):
        self.write({"r0.sqlite": [5], "r2.sqlite": [5]})
        (self.folder / "r1.sqlite").write_text("junk")
        self.assert_refused(("summary", self.folder), "r1.sqlite", "--keep-going")
        self.assertIn("r1.sqlite", run("active", self.folder, "--keep-going", "-q").stderr)
        self.assertEqual(pick(rows("active", self.folder, "--keep-going", "--per-rank"), "rank"),
                         [(0,), (2,)])


class Cluster(Case):
    def test_the_straggler_and_the_skew_are_found(self):
        skews = write_cluster(self.folder, 64, straggler=37)
        tables = report(self.folder, "stragglers")
        self.assertEqual(pick(tables["stragglers"][:1], "rank", "times_last", "cost_pct"),
                         [(37, 10, 100)])
        self.assertAlmostEqual(tables["stragglers"][0]["cost_ns"], 10 * 63 * DELAY,
                               delta=10 * 63 * 50 * US)
        self.assertEqual(len(report(self.folder, "ranks")), 64)
        for alignment, error in (("collective", 2 * US), ("nvtx:step", 0), ("start", 0),
                                 ("clock", 3 * MS)):
            firsts = [row["start_ns"] for row in report(self.folder, "steps", "--align", alignment)
                      if row["step"] == 0]
            self.assertEqual(len(firsts), 64)
            self.assertLessEqual(max(abs(first - FIRST_STEP - skews[0]) for first in firsts), error)
        note = run("stats", self.folder, "-r", "ranks", "--align", "collective").stderr
        self.assertLess(float(re.search(r"agree within ([\d.]+) us", note)[1]), 4)

    def test_steps_have_outliers(self):
        with self.export() as export:
            for number, length in enumerate((100, 101, 99, 100, 180, 100)):
                export.range(200 * number, 200 * number + length, f"iteration {number}")
        self.assertEqual([row["outlier"] for row in report(self.path, "steps")],
                         [None, None, None, None, "slow", None])

    @unittest.skipIf(not (BUILD / "nspan-mpi").exists() or not shutil.which("mpirun") or SANITIZE,
                     "there is no MPI, or it would trip the sanitizer")
    def test_mpi_prints_what_one_process_does(self):
        write_cluster(self.folder, 5, straggler=3)
        environment = {**os.environ, "OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_MCA_btl": "self,vader",
                       "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1", "OMPI_MCA_oob_tcp_if_include": "lo"}

        def compare(*words, status=0):
            alone = run(*words, status=status)
            for count in (1, 2, 3):
                spread = run("-n", count, "--oversubscribe", BUILD / "nspan-mpi", *words,
                             program="mpirun", env=environment, status=status)
                self.assertEqual(spread.stdout, alone.stdout)
                self.assertIn(alone.stderr, spread.stderr)

        compare("summary", self.folder)
        compare("summary", self.folder, "--status")
        compare("stats", self.folder, "-r", "cuda_gpu_kern_sum,stragglers,cuda_gpu_trace", "-f",
                "json", "--align", "collective", "--nvtx", "step/2", "--fold-names")
        (self.folder / "job_42_1.sqlite").write_bytes(b"SQLite format 3\0cut")
        compare("summary", self.folder, status=1)
        compare("active", self.folder, "--keep-going", "--by", "rank")


class Diff(Case):
    def setUp(self):
        super().setUp()
        self.sides = self.folder / "before.sqlite", self.folder / "after.sqlite"
        for path, kernels in zip(self.sides, (
                {"slower": [100, 102], "more": [50], "noisy": [10, 90], "gone": [5]},
                {"slower": [200, 202], "more": [50, 50], "noisy": [20, 90], "fresh": [7]})):
            with self.export(path.name) as export:
                now = 0
                for name, durations in kernels.items():
                    for duration in durations:
                        export.kernel(now, now + duration, name)
                        now += duration
                export.range(0, 1000, "step")
                if "fresh" in kernels:
                    export.range(1000, 2000, "step")

    def test_changes_are_ranked_and_explained(self):
        tables = rows("diff", *self.sides)
        self.assertEqual(pick(tables["totals"], "measure", "before_ns", "after_ns"),
                         [("wall", 1000, 2000), ("gpu_active", 357, 619), ("idle", 643, 1381),
                          ("exposed_communication", 0, 0)])
        self.assertEqual(pick(tables["kernels"], "name", "change_ns", "cause"),
                         [("slower", 200, "duration"), ("more", 50, "count"),
                          ("noisy", 10, "noise"), ("fresh", 7, "new"), ("gone", -5, "vanished")])
        self.assertEqual(pick(rows("diff", *self.sides, "--per", "step")["totals"][:2], "after_ns"),
                         [(1000,), (309.5,)])
        self.assertIn("| wall | +1.00 us |", run("diff", *self.sides, "-f", "markdown").stdout)

    def test_the_gate(self):
        self.assertIn("73.39%", run("diff", *self.sides, "--gate", "73", status=3).stderr)
        run("diff", *self.sides, "--gate", "74%")
        run("diff", *self.sides, "--gate", "74", "--gate-on", "wall", status=3)
        run("diff", *self.sides, "--gate", "0", "--per", "step")
        self.assert_refused(("diff", *self.sides, "--gate", "2,5"), "comma", status=2)
        with self.export() as export:
            export.range(0, 10, "step")
        self.assertIn("cannot be compared",
                      run("diff", self.sides[0], self.path, "--gate", 5, status=1).stderr)


@needs_traces
class RealRuns(Case):
    def test_two_mpi_ranks(self):
        files = sorted(TRACES.glob("saxpy-2ranks/*.sqlite"))
        mixed = (files[1].with_suffix(".nsys-rep"), files[0])
        durations = [duration for path in files
                     for duration, in query(path, f"SELECT end - start FROM {KERNELS}")]
        self.assertEqual(pick(rows("stats", *mixed, "-r", "cuda_gpu_kern_sum"), "Instances",
                              "Med (ns)"), [(10, statistics.median(durations))])
        expected = [(rank, union_length(query(path, f"SELECT start, end FROM {KERNELS}")),
                     union_length(query(path, "SELECT start, end FROM NVTX_EVENTS WHERE domainId "
                                              "AND eventType = 59")))
                    for rank, path in enumerate(files)]
        for table in (rows("stats", *mixed, "-r", "ranks"), report(files[0].parent, "ranks")):
            self.assertEqual(pick(table, "rank", "compute_ns", "mpi_ns"), expected)

    def busy(self, path):
        work = query(path, " UNION ALL ".join(f"SELECT deviceId, start, end FROM CUPTI_ACTIVITY_"
                                              f"KIND_{kind}" for kind in ("KERNEL", "MEMCPY",
                                                                          "MEMSET")))
        return sum(union_length(row[1:] for row in work if row[0] == gpu)
                   for gpu in {row[0] for row in work})

    def test_before_and_after(self):
        sides = [TRACES / f"training-2gpu/mfu_2gpu_{side}.sqlite" for side in ("before", "after")]
        self.assertEqual(pick(rows("diff", *sides)["totals"][1:2], "before_ns", "after_ns"),
                         [tuple(map(self.busy, sides))])
        waits = query(sides[1], "SELECT sum(last - start) FROM (SELECT start, max(start) OVER "
                                "(PARTITION BY turn) AS last FROM (SELECT start, row_number() OVER "
                                f"(PARTITION BY deviceId ORDER BY start) AS turn FROM {KERNELS} "
                                "JOIN StringIds ON id = shortName WHERE value LIKE 'nccl%'))")
        self.assertEqual([(sum(row["cost_ns"] for row in
                               report(sides[1], "stragglers")["stragglers"]),)], waits)

    def test_two_nsys_reps(self):
        sides = [TRACES / "gpu-metrics" / name
                 for name in ("baseline_nvtx.nsys-rep", "secondOptimization.nsys-rep")]
        copies = [self.folder / "before.sqlite", self.folder / "after.sqlite"]
        for side, copy in zip(sides, copies):
            run("export", side, "--to", "sqlite", "-o", copy)
        self.assertEqual(pick(rows("diff", *sides)["totals"][1:2], "before_ns", "after_ns"),
                         [tuple(map(self.busy, copies))])
