"""Where a capture begins and ends: rows without a time, unknown tables, samples and marks."""
import os

from support import Case, ask, convert, pick, report, rows, run, synthetic

MS, S = 10 ** 6, 10 ** 9
SKIPPED = "skipped, for lack of a start or an end"


def active(path, *flags):
    return pick(rows("active", path, *flags), "kind", "count", "active_ns", "window_ns")


class RowsWithoutTime(Case):
    def write(self, start, end):
        with self.export() as export:
            export.call(100 * S, 100 * S + MS)
            export.kernel(100 * S + MS, 100 * S + 10 * MS)
            export.kernel(start, end)
            export.copy(start, end)
            export.call(start, end)
            export.event("OSRT_API", start, end, "poll", eventClass=27)

    def test_a_zero_in_a_late_capture_is_no_time(self):
        for times in ((0, 0), (0, 100 * S + 5 * MS), (100 * S + 5 * MS, 0)):
            self.write(*times)
            for path in (self.path, convert(self.path)):
                with self.subTest(times=times, path=path.name):
                    tables, notes = ask(path, ["active"])
                    self.assertEqual(pick(tables["active"][""], "kind", "total_ns", "window_ns"),
                                     [("kernel", 9 * MS, 10 * MS), ("api", MS, 10 * MS)])
                    for kind in ("kernel", "memcpy", "api", "osrt"):
                        self.assertIn(f"1 {kind} row {SKIPPED}", notes)

    def test_the_verdict_does_not_depend_on_what_is_loaded(self):
        self.write(0, 100 * S + 5 * MS)
        self.assertEqual(pick(report(self.path, "cuda_gpu_kern_sum"), "Instances"), [(1,)])
        self.assertEqual(report(self.path, "cuda_gpu_mem_time_sum"), [])
        for load in ("whole", "narrow"):
            found = rows("active", self.path, "--time", "+2ms/+3ms",
                         env={**os.environ, "NSPAN_LOAD": load})
            self.assertEqual(pick(found, "kind", "total_ns"), [("kernel", MS)])

    def test_true_events_at_zero_stay(self):
        for next_start in (10, 2 * S):
            with self.export() as export:
                export.range(0, None, "begin", style=synthetic.MARK)
                export.kernel(0, 2 * S)
                export.kernel(next_start, 3 * S, stream=8)
            self.assertEqual(active(self.path),
                             [("kernel", 2, 3 * S, 3 * S), ("nvtx", 1, 0, 3 * S)])


class UnknownTables(Case):
    def test_only_their_own_name_widens_the_window(self):
        with self.export() as export:
            export.kernel(100, 161)
            export.call(100, 200)
            export.row("buckets", start=0, end=60 * S)
        for flags in ((), ("--time", "0/"), ("--time", "0/100s")):
            self.assertEqual(active(self.path, "--kind", "kernel", *flags),
                             [("kernel", 1, 61, 100)])
        self.assertEqual(active(self.path, "--kind", "buckets"), [("buckets", 1, 60 * S, 60 * S)])
        self.assertEqual(active(self.path, "--kind", "buckets", "--time", "1s/2s"),
                         [("buckets", 1, S, S)])

    def test_they_are_the_capture_if_there_is_nothing_else(self):
        with self.export() as export:
            export.gpu(0, 0, "0000:01:00.0")
            export.row("phases", start=10, end=30)
        self.assertEqual(active(self.path), [("phases", 1, 20, 20)])

    def test_samples_are_not_activity(self):
        with self.export() as export:
            export.kernel(10, 30)
            export.kernel(90, 110)
            for start in (10, 60):
                export.row("NET_NIC_METRIC", start=start, end=start + 50, value=0)
                export.row("power", start=start, end=start + 50, value=250)
        for query in ("active:by=all", "active:by=all:exclusive"):
            tables, notes = ask(self.path, [query])
            self.assertEqual(pick(tables[query][""], "count", "active_ns"), [(2, 40)])
            self.assertEqual([note.split()[0] for note in notes if "holds samples" in note],
                             ["net_nic_metric", "power"])


class TimeBeyondTheSpans(Case):
    def setUp(self):
        super().setUp()
        with self.export() as export:
            export.kernel(100, 200)
            export.range(200, None, "done", style=synthetic.MARK)

    def add_metric(self):
        with self.export() as export:
            export.kernel(100, 200)
            export.metric(0, 0, "SM Active", [(-50, 0), (50, 10), (300, 20), (400, 40), (500, 0)])

    def test_metrics_widen_what_time_may_choose(self):
        self.add_metric()
        for window, mean in (("300/500", 30), ("300/", 30), ("50/80", 10)):
            self.assertEqual(pick(report(self.path, "gpu_metrics", "--time", window), "mean"),
                             [(mean,)])
        self.assertEqual(active(self.path), [("kernel", 1, 100, 100)])
        self.assertEqual(active(self.path, "--time", "+0/+10"), [("kernel", 1, 10, 10)])
        self.assertEqual(active(self.path, "--time=-1s/1s"), [("kernel", 1, 100, 500)])
        self.assert_refused(["active", self.path, "--time", "600/700"], "runs 0/500")

    def test_a_mark_at_the_last_instant(self):
        for flags in (("190/300",), ("190/",), ("190/300", "--edges", "inside")):
            self.assertEqual(active(self.path, "--kind", "nvtx", "--time", *flags),
                             [("nvtx", 1, 0, 10)])
        self.assertEqual(active(self.path, "--kind", "nvtx", "--time", "190/200"), [])
        series = rows("active", self.path, "--kind", "nvtx", "--time", "100/300", "--every", "50")
        self.assertEqual(pick(series, "count"), [(0,), (1,)])
        self.assertIn("done", run("export", self.path, "--to", "perfetto", "--time", "190/300",
                                  "-o", "-").stdout)
