"""nspan pm on synthetic captures, whose answers are worked out by hand."""
import json
import xml.etree.ElementTree as ElementTree

from support import Case, pick, read_csv, report, rows, run
from synthetic_ncu import BLOCKS, CYCLES, DRAM, EPOCH, EXTRA, Report, sample_report, steps


class PmCase(Case):
    def setUp(self):
        super().setUp()
        self.path = sample_report().write(self.folder / "report.ncu-rep")

    def stats(self, *flags, columns=("samples", "sum", "mean")):
        return pick(rows("pm", "stats", self.path, *flags), *columns)

    def notes(self, *flags):
        return run("pm", "stats", self.path, *flags).stderr

    def write_series(self, times, values, duration, name=CYCLES, **options):
        made = Report()
        made.result("kernel", duration).pass_group(times, {name: values}, **options)
        made.write(self.path)


class Listing(PmCase):
    def test_results(self):
        self.assertEqual(
            pick(rows("pm", "list", self.path)["results"], "result", "name", "duration_ns", "gpu",
                 "grid", "sampled_metrics"),
            [(0, "stencil(float *)", 4000, 0, "64x2x1", 4),
             (1, "reduce(float *)", 5000, 1, "64x2x1", 1),
             (2, "scan(float *)", 30000, 0, "64x2x1", 2),
             (3, "copy(float *)", 1500, 0, "64x2x1", 0)])

    def test_metrics_follow_the_timeline_of_their_own_gpu(self):
        self.assertEqual(
            pick(rows("pm", "list", self.path, "--result", 0)["metrics"], "metric", "group",
                 "label", "unit", "pass_group", "interval_ns", "samples"),
            [(BLOCKS, "Overview", "Blocks Launched", "block", 1, 1000, 8),
             (CYCLES, "Overview", "SM Active Cycles", "cycle", 1, 1000, 8),
             (DRAM, "DRAM", "DRAM Throughput", "%", 0, 2000, 5),
             (EXTRA, "Other", "L2 Sectors", "sector", 0, 2000, 5)])

    def test_an_interval_in_cycles_is_also_measured(self):
        metrics = rows("pm", "list", self.path, "--result", 2)["metrics"]
        self.assertEqual(set(pick(metrics, "interval_ns", "interval_cycles")), {(10000, 20000)})

    def test_choosing_results(self):
        for flags, expected in ((("--result", "3,1"), [1, 3]), (("--name", "^s"), [0, 2]),
                                (("--gpu", 1), [1]), (("--stream", 7), [0, 2, 3]),
                                (("--pid", 1), []), (("--kind", "api"), []),
                                (("--time", "0/1us"), [0])):
            results = rows("pm", "list", self.path, *flags)["results"]
            self.assertEqual([row["result"] for row in results], expected, flags)

    def test_says_why_there_are_no_samples(self):
        for release, capability, has_section, phrase in (
                ("2025.1.0", 70, False, "Turing"), ("2023.2.2", 80, False, "2023.3"),
                ("2023.3.0", 80, False, "not requested"), ("2024.1.0", 80, True, "although")):
            made = Report(release)
            result = made.result("kernel", 100, capability=capability)
            if has_section:
                result.timelines({})
            for action in ("list", "stats", "timeline"):
                said = run("pm", action, made.write(self.path)).stderr
                self.assertIn(phrase, said)
                self.assertIn("ncu --section PmSampling", said)


class Statistics(PmCase):
    def test_pass_groups_have_their_own_clocks_and_intervals(self):
        self.assertEqual(
            self.stats("--result", 0, columns=("metric", "samples", "sum", "mean", "min", "max")),
            [(BLOCKS, 4, 128, 32, 0, 96), (CYCLES, 4, 1000, 250, 100, 400),
             (DRAM, 2, 80, 40, 20, 60), (EXTRA, 2, 24, 12, 8, 16)])
        self.assertNotIn("approximate", self.notes("--result", 0))

    def test_time_counts_from_each_kernels_start(self):
        cycles = ("--metric", "cycles_active")
        self.assertEqual(self.stats(*cycles, "--time", "0/2us"),
                         [(2, 300, 150), (2, 30, 15), (1, 5, 5)])
        cycles += ("--result", 0)
        self.assertEqual(self.stats(*cycles, "--time", "2us/"), [(2, 700, 350)])
        self.assertEqual(self.stats(*cycles, "--time", "0/1us", "--time", "3us/4us"),
                         [(2, 500, 250)])
        self.assertEqual(self.stats("--metric", "DRAM", "--result", 0, "--time=-2us/0"),
                         [(1, 7, 7)])
        self.assert_refused(("pm", "stats", self.path, "--time", "1s/2s"), "window is empty")

    def test_edges(self):
        flags = ("--result", 0, "--metric", "cycles_active", "--time", "500/2500")
        self.assertEqual(self.stats(*flags), [(3, 600, 200)])
        self.assertEqual(self.stats(*flags, "--edges", "inside"), [(1, 200, 200)])
        self.assertEqual(self.stats(*flags[:-1], "750/2000"), [(2, 300, 180)])
        self.assertEqual(self.stats(*flags[:-1], "750/2000", "--edges", "overlap"), [(2, 300, 150)])

    def test_samples_weigh_as_long_as_they_last(self):
        self.write_series([0, 10, 40], [100, 0, 0], 40, workload=(0, 40))
        self.assertEqual(self.stats(columns=("mean", "p50", "p90")), [(25, 0, 100)])

    def test_other_contexts_are_left_out(self):
        self.assertEqual(self.stats("--result", 1), [(3, 60, 20)])
        self.assertEqual(self.stats("--result", 1, "--all-samples"), [(8, 4560, 570)])

    def test_without_timestamps_the_sms_activity_marks_the_start(self):
        self.assertEqual(self.stats("--result", 2), [(3, 18, 6), (3, 150, 50)])

    def test_a_short_kernel_keeps_both_samples_that_it_straddles(self):
        self.write_series(steps(EPOCH, 1000, 5), [0, 3, 4, 0, 0], 400)
        self.assertEqual(self.stats(columns=("samples", "sum")), [(2, 7)])

    def test_earlier_traffic_is_not_taken_for_the_kernel(self):
        self.write_series(steps(EPOCH, 1000, 8), [1, 0, 0, 0, 50, 70, 0, 0], 2000, DRAM)
        self.assertEqual(self.stats(), [(2, 120, 60)])

    def test_without_a_duration_the_activity_is_the_run(self):
        self.write_series(steps(EPOCH, 1000, 6), [0, 2, 0, 4, 0, 0], None)
        self.assertEqual(self.stats(), [(3, 6, 2)])

    def test_caveats(self):
        for number, phrases in enumerate((("merged samples (3)", "few samples"),
                                          ("dropped samples (2)", "approximate", "context switch"),
                                          ("approximate", "activity"))):
            for phrase in phrases:
                self.assertIn(phrase, self.notes("--result", number))
        self.write_series(steps(0, 10, 30), [1] * 30, 200, workload=(50, 250))
        self.assertEqual(self.notes(), "")
        self.write_series(steps(0, 10, 30), [1] * 30, 200, workload=(50, 950))
        self.assertIn("differs by more than a quarter", self.notes())
        self.assertIn("do not cover", self.notes())

    def test_a_missing_first_timestamp_is_repaired(self):
        self.write_series([0] + steps(EPOCH, 1000, 3), [1, 2, 3, 4], 1000,
                          workload=(EPOCH, EPOCH + 1000))
        self.assertEqual(self.stats("--all-samples"), [(4, 10, 2.5)])
        self.assertIn("without a timestamp (1)", self.notes())

    def test_unusable_samples_are_counted(self):
        times = [EPOCH + step for step in (0, 10, 5000, 20, 30, 30, 40, 50)] + [2 ** 64 - 1, 5]
        self.write_series(times, [1, 1, 9, 1, 1, 9, float("nan"), 1, 9, 9], 10)
        self.assertEqual(self.stats("--all-samples", columns=("samples", "sum")), [(5, 5)])
        self.assertIn("(5) were skipped", self.notes())

    def test_absolute_windows_are_on_the_common_axis(self):
        start = rows("pm", "list", self.path)["results"][2]["start_ns"]
        window = ("--time", f"{start + 10000}/{start + 30000}")
        for table in (report(self.path, "pm_stats:absolute", *window),
                      rows("pm", "stats", self.path, "--absolute", *window)):
            self.assertEqual(pick(table, "result", "metric", "mean"),
                             [(2, CYCLES, 6.5), (2, DRAM, 55)])


class Timeline(PmCase):
    def test_series(self):
        flags = ("pm", "timeline", self.path, "--result", 0, "--metric", "DRAM")
        self.assertEqual(pick(rows(*flags), "start_ns", "end_ns", "value"),
                         [(0, 2000, 20), (2000, 4000, 60)])
        self.assertEqual(rows(*flags, "--all-samples")[0]["start_ns"], -2000)
        run(*flags, "-o", self.folder / "series.csv")
        self.assertEqual(read_csv((self.folder / "series.csv").read_text())[2],
                         ["0", DRAM, "2000", "4000", "60", "%"])

    def test_text_chart(self):
        lines = run("pm", "timeline", self.path, "--result", 0, "--metric", "DRAM").stdout
        title, top, middle, bottom, _, ticks = lines.splitlines()[2:8]
        self.assertIn("DRAM Throughput: mean 40 %", title)
        self.assertRegex(top, "^ +60 │ {51}.█{51}$")
        self.assertRegex(middle, "^ +% │")
        self.assertRegex(bottom, "^ +0 │█{103}$")
        self.assertIn("The axis shows time from the kernel's start", lines)
        self.assertEqual(ticks.split()[:4], ["0", "1us", "2us", "3us"])

    def test_svg_keeps_a_spike_and_stays_small(self):
        self.write_series(steps(0, 10, 20000), [0] * 10000 + [5] + [0] * 9999, 200000,
                          workload=(0, 200000))
        picture = self.folder / "chart.svg"
        run("pm", "timeline", self.path, "-o", picture)
        peaks = ElementTree.parse(picture).find(".//{*}path[@class='most']")
        self.assertIn("H500V0H501V44", peaks.get("d"))
        self.assertLess(picture.stat().st_size, 5000)

    def test_charts_explain_themselves(self):
        made = Report()
        for functor in ("Add", "Scale"):
            result = made.result(f"void lib::Kernel<lib::{functor}>", 3000)
            result.pass_group(steps(0, 1000, 4), {CYCLES: [1, 2, 3, 4]}, workload=(0, 2000))
            result.pass_group(steps(0, 1000, 4), {DRAM: [1, 2, 3, 4]}, workload=(0, 4000))
        made.write(self.path)
        picture = ElementTree.fromstring(run("pm", "timeline", self.path, "-f", "svg").stdout)
        texts = [text.text for text in picture.iterfind(".//{*}text")]
        for text in ("mean of the samples in a pixel", "greatest sample in a pixel", "cycle", "%",
                     "time from the kernel's start"):
            self.assertIn(text, texts)
        shades = picture.iterfind(".//*[@class='kernel']")
        self.assertEqual([shade.get("width") for shade in shades], ["500", "1000"] * 2)
        for chart in ("".join(picture.itertext()), run("pm", "timeline", self.path).stdout):
            self.assertRegex(chart, r"(?s)Result 0: \S*Add.*2.00 us to 4.00 us.*Result 1: \S*Scale")
        self.assertIn("common axis", run("pm", "timeline", self.path, "--absolute").stdout)

    def test_documents_hold_the_caveats(self):
        for suffix in ("svg", "html", "md", "txt"):
            target = self.folder / f"chart.{suffix}"
            run("pm", "timeline", self.path, "--result", 2, "-q", "-o", target)
            self.assertEqual(target.read_text().count("the alignment is approximate"), 1, suffix)
        for form in ("csv", "json", "htable"):
            self.assertNotIn("alignment", run("pm", "timeline", self.path, "-f", form).stdout)

    def test_names_stay_text(self):
        name = "<script>&\"'\x1b[31m\n\udcff\uffff"
        made = Report()
        result = made.result(name, 20, device=name)
        result.timelines({90: {name: [(name, name)]}})
        result.pass_group([0, 10], {name: [1, 2]}, workload=(0, 20))
        made.write(self.path)
        picture = ElementTree.fromstring(run("pm", "timeline", self.path, "-f", "svg").stdout)
        self.assertIsNone(picture.find(".//{*}script"))
        self.assertIn("<script>&", "".join(picture.itertext()))
        for action in ("list", "stats", "timeline", "raw"):
            self.assertNotIn("\x1b", run("pm", action, self.path).stdout)


class ScalarsAndStalls(PmCase):
    def test_raw_is_exact_and_has_no_series(self):
        table = rows("pm", "raw", self.path)
        self.assertIn((3, "dram__bytes.sum", "byte", 2 ** 53 + 1),
                      pick(table, "result", "metric", "unit", "value"))
        self.assertNotIn((CYCLES,), pick(table, "metric"))

    def test_the_last_copy_of_a_metric_counts(self):
        made = Report()
        made.result("kernel", 100).metric("gpu__time_duration.sum", 98.0)
        table = rows("pm", "raw", made.write(self.path), "--metric", "duration")
        self.assertEqual(pick(table, "unit", "value"), [("ns", 98)])

    def test_stalls(self):
        done = run("pm", "stalls", self.path, "--result", 0, "-f", "json")
        tables = json.loads(done.stdout)
        self.assertEqual(pick(tables["sampling"], "samples", "interval_cycles"), [(20, 2048)])
        self.assertEqual(pick(tables["reasons"], "reason", "samples", "samples_pct", "not_issued"),
                         [("long_scoreboard", 12, 60, 6), ("wait", 7, 35, 3),
                          ("selected", 1, 5, 0)])
        self.assertEqual([(int(str(row["offset"]), 0), row["samples"], row["reasons"])
                          for row in tables["instructions"]],
                         [(0x20, 15, "long_scoreboard 12, wait 3"), (0, 4, "wait 4"),
                          (0x30, 1, "selected 1")])
        self.assertIn("two-cycle instruction", done.stderr)
        self.assertIn("SourceCounters", run("pm", "stalls", self.path, "--result", 1).stderr)


class Commands(PmCase):
    def test_results_are_kernel_spans(self):
        gpus = rows("active", self.path, "--by", "gpu")
        self.assertEqual(pick(gpus, "gpu", "count", "active_ns"), [(0, 3, 35500), (1, 1, 5000)])
        summary = rows("summary", self.path)
        self.assertEqual(len(summary["results"]), 4)
        self.assertEqual(pick(summary["pm_stats"], "result", "mean"), [(2, 6), (2, 50)])

    def test_idle_time_between_results_is_explained(self):
        for words in (["active"], ["stats", "-r", "gaps"]):
            self.assertIn("profiled on its own", run(*words, self.path).stderr)

    def test_info_hides_the_command_line(self):
        shown = run("info", self.path).stdout
        self.assertIn("2025.1.0.0", shown)
        self.assertIn("/opt/app/solver", shown)
        self.assertNotIn("hunter2", shown)
        self.assertIn("hunter2", run("info", self.path, "--environment").stdout)

    def test_every_format(self):
        for action in ("list", "stats", "timeline", "raw", "stalls"):
            for name in "column table csv tsv jsonl markdown hdoc htable".split():
                shown = run("pm", action, self.path, "-f", name).stdout
                self.assertRegex(shown, "cycles", name)

    def test_refusals(self):
        for words, phrase, status in (
                (("stat", self.path), "did you mean 'stats'", 2), (("stats",), "missing", 2),
                (("stats", self.path, "--result", 4), "no result 4", 1),
                (("stats", self.path, "--result", "x"), "--result", 2),
                (("stats", self.path, "--metric", "("), "(", 2),
                (("raw", self.path, "--all-samples"), "--all-samples", 2),
                (("timeline", self.path, "-f", "svg", "-o", self.path), "never overwrites", 2)):
            self.assert_refused(("pm", *words), phrase, status=status)

    def test_a_systems_capture_is_refused(self):
        self.path = self.folder / "capture.sqlite"
        self.assert_refused(("pm", "list", self.sample()), "Nsight Systems")
