"""One kernel has one answer, however long it ran in each replay."""
from support import TRACES, Case, needs_traces, pick, report, rows
from synthetic_ncu import CYCLES, DRAM
from replays import MEANS, replayed_report

STATISTICS = ("metric", "samples", "mean", "min", "max", "p50", "p90", "p95", "p99")


def bar(launch):
    return "--time", f"{launch['start_ns']}ns/{launch['start_ns'] + launch['duration_ns']}ns"


class OneAnswer(Case):
    def setUp(self):
        super().setUp()
        self.path = replayed_report(()).write(self.folder / "replays.ncu-rep")

    def assert_routes_agree(self, path):
        launches = [row for row in rows("pm", "list", path)["results"] if row["sampled_metrics"]]
        self.assertEqual(len(launches), 3)
        for launch in launches:
            expected = rows("pm", "stats", path, "--result", launch["result"])
            self.assertEqual(report(path, "pm_stats:absolute", *bar(launch)), expected)
            for query in ("gpu_metrics", "gpu_metrics:by-kernel"):
                self.assertCountEqual(
                    pick(report(path, query, *bar(launch)), *STATISTICS),
                    pick([row for row in expected if row["samples"]], *STATISTICS))

    def test_each_replay_counts_for_its_own_length(self):
        table = rows("pm", "stats", self.path)
        self.assertEqual({(row["result"], row["metric"]): row["mean"] for row in table}, MEANS)
        self.assertEqual(table[-1]["name"], "ns::first<float>(float *)")
        self.assert_routes_agree(self.path)

    def test_by_kernel_pools_the_launches_of_a_name(self):
        query = "gpu_metrics:by-kernel:metric=cycles"
        self.assertEqual(pick(report(self.path, query), "mean", "active_ns"),
                         [((10 + 20 + 4 + 6) / 4, 4000), (60, 2000)])
        self.assertEqual(pick(report(self.path, query, "--time", "3us/6us"), "mean"), [(20,)])

    def test_the_samples_of_a_bar(self):
        for query in ("gpu_metrics:trace:metric=cycles", "pm_timeline:absolute:metric=cycles"):
            self.assertEqual(
                pick(report(self.path, query, "--time", "17us/18us"), "start_ns", "value"),
                [(17000, 4), (18000, 6)])

    def test_other_windows_are_plain_time(self):
        for query, window, means in (("pm_stats:absolute", "2us/6us", (7.5, 2.5)),
                                     ("pm_stats:absolute", "2us/8us", (5, 3.5)),
                                     ("gpu_metrics", "2us/8us", (5, 3.5)),
                                     ("pm_stats:absolute:all-samples", "2us/7us", (6, 3))):
            found = dict(pick(report(self.path, query, "--time", window), "metric", "mean"))
            self.assertEqual((found[CYCLES], found[DRAM]), means)

    @needs_traces
    def test_published_captures(self):
        for folder in ("graph-nodes", "ncu-serving"):
            self.assert_routes_agree(*(TRACES / folder).glob("*.ncu-rep"))
