"""The roofline of an Nsight Compute file: its points, its drawings and the kernel page."""
import math
import os
import re
from html.parser import HTMLParser
from xml.etree import ElementTree

from support import TRACES, Case, needs_traces, pick, report, rows, run
from rooflines import (MARKUP, TENSOR_BUSY, add_roofline, chart, instruction, paged_report,
                       scalar_entry, tensor_entry)
from synthetic_ncu import COMPUTE, MEMORY, Report, reference

SVG = "{http://www.w3.org/2000/svg}"


class Charted(Case):
    def setUp(self):
        super().setUp()
        self.path = self.folder / "kernel.ncu-rep"
        self.file = Report()

    def launch(self, name="solve", duration=100_000, capability=90, **rates):
        return add_roofline(self.file.result(name, duration, capability=capability), **rates)

    def points(self, *columns):
        return pick(report(self.file.write(self.path), "kernel_roofline"), *columns)

    def drawn(self, *flags, **options):
        return run("kernel", self.file.write(self.path), "--roofline", *flags, **options)

    def words(self, *flags):
        return " ".join(self.drawn(*flags).stdout.split())


class Verdict(Charted):
    def test_tensor_work_that_peaks_at_half_the_speed_of_light(self):
        for name in ("charted", "uncharted"):
            result = add_roofline(self.file.result(name, 10**6, device="NVIDIA GeForce RTX 4090"))
            for metric, value in ((COMPUTE, 45.0), (TENSOR_BUSY, 45.0), (MEMORY, 20.0)):
                result.metric(metric, value)
        first = self.file.results[0]
        first.section("Tensor", 12,
                      items=[chart([tensor_entry(first, "src_fp16_dst_fp32", 57_600)])])
        charted, uncharted = rows("kernel", self.file.write(self.path))["kernels"]
        self.assertEqual((charted["bound"], uncharted["bound"]), ("compute", "latency"))
        self.assertIn("at 90.0% of its peak, in the tensor cores", charted["verdict"])
        self.assertIn("90.0% of the peak of 64.0 TFLOP/s", charted["roofline"])
        self.assertIn("tensor cores may be the limit", uncharted["verdict"])


class Points(Charted):
    def test_both_sides_of_the_ridge(self):
        self.launch(fp32=(200, 400))
        self.launch(fp32=(0, 50), fp64=(0, 1500), dram=100e9)
        self.assertEqual(
            self.points("result", "precision", "level", "intensity", "ops_per_s", "peak_ops_per_s",
                        "bandwidth", "peak_bandwidth", "ridge_intensity", "attainable_ops_per_s",
                        "attained_pct", "side"),
            [(0, "fp32", "dram", 2, 1e12, 8e12, 5e11, 1e12, 8, 2e12, 50, "memory"),
             (1, "fp64", "dram", 30, 3e12, 4e12, 1e11, 1e12, 4, 4e12, 75, "compute"),
             (1, "fp32", "dram", 1, 1e11, 8e12, 1e11, 1e12, 8, 1e12, 10, "memory")])
        self.assertIn("fp32 work runs at 1.00 TFLOP/s, 50.0% of the 2.00 TFLOP/s that DRAM allows "
                      "at 2.00 FLOP/byte", self.words("--result", 0))
        self.assertIn("fp64 work runs at 3.00 TFLOP/s, 75.0% of the peak of 4.00 TFLOP/s",
                      self.words("--result", 1))

    def test_the_nearest_roof_leads_and_a_point_counts_once(self):
        launch = self.launch(fp32=(0, 500), dram=100e9, l2=3200e9)
        launch.section("Hierarchical", 12, items=[chart(
            [scalar_entry(launch, "f", 8000, 0, 500, unit) for unit in ("dram", "lts")])])
        self.assertEqual(self.points("level", "attained_pct"), [("dram", 12.5), ("l2", 80)])
        self.assertIn("80.0% of the 1.25 TFLOP/s that L2 allows", self.words())

    def test_charts_and_terms_for_other_gpus_do_not_count(self):
        for capability in (89, 100):
            launch = self.launch(capability=capability)
            terms, peak, unit = scalar_entry(launch, "h", 16000, 100, 0)
            launch.metric(instruction("hadd2"), 50.0)
            terms.append(reference(instruction("hadd2"), "", (100, 103)))
            launch.section("More", 12, items=[
                chart([(terms, peak, unit)]),
                chart([tensor_entry(launch, "src_int8_sparsity_on", 7)], 89)])
        self.assertEqual(self.points("result", "precision", "achieved"),
                         [(0, "fp16", "100 GFLOP/s"), (0, "tensor int8 sparse", "7.00 GOP/s"),
                          (1, "fp16", "150 GFLOP/s")])

    def test_tensor_work_is_under_its_own_peak_and_not_that_of_the_sum(self):
        launch = self.launch(fp32=(80, 0), dram=1e9)
        launch.metric(TENSOR_BUSY, 50.0)
        launch.section("Tensor", 12, items=[chart([
            tensor_entry(launch, "op_hgmma_src_bf16_dst_fp32_sparsity_off", 32000),
            tensor_entry(launch, "op_hmma_src_fp16_dst_fp32_sparsity_off", 0),
            tensor_entry(launch, "src_bf16_dst_fp32", 32000, 128000),
            tensor_entry(launch, "src_fp4_fp6_dst_fp16", 16000)])])
        self.assertEqual(self.points("precision", "attained_pct"),
                         [("tensor bf16 to fp32 (hgmma)", 50), ("tensor fp4/fp6 to fp16", 25),
                          ("fp32", 1)])
        self.assertNotIn("not captured", self.words())

    def test_busy_tensor_cores_do_not_look_idle(self):
        self.launch(fp32=(8, 0)).metric(TENSOR_BUSY, 71.0)
        noted = run("stats", "-r", "kernel_roofline", self.file.write(self.path)).stderr
        for text in (self.words(), self.words("-f", "svg"), noted):
            self.assertIn("tensor cores are 71.0% busy", text)
            self.assertIn("SpeedOfLight_HierarchicalTensorRooflineChart", text)

    def test_tensor_instructions_are_operations_only_on_volta(self):
        for capability in (70, 80):
            launch = self.launch(capability=capability)
            launch.metric("derived__smsp__inst_executed_pipe_tensor_x512", 5.0)
            launch.metric("derived__sm__inst_executed_pipe_tensor_x512", 10.0)
            launch.section("Tensor", 12, items=[chart([(
                [reference("derived__smsp__inst_executed_pipe_tensor_x512", "")],
                "derived__sm__inst_executed_pipe_tensor_x512", "dram")])])
        self.assertEqual(self.points("result", "precision"), [(0, "tensor")])

    def test_what_is_missing_is_named(self):
        self.file.result("bare", 1000)
        self.launch("copy")
        for number, words in enumerate(("--section SpeedOfLight_RooflineChart",
                                        "no fp32 or fp64 arithmetic")):
            done = self.drawn("--result", number)
            self.assertIn(words, done.stdout + done.stderr)
        self.assertEqual(self.points("result"), [])
        self.assertIn("ncu --set full", run("kernel", self.sample(), "--roofline").stderr)

    def test_impossible_rates_make_no_point_and_extreme_ones_can_be_drawn(self):
        for rate in (math.nan, math.inf, -1, 1e300):
            self.launch(f"work {rate}", fp32=(rate, 0))
            self.launch(f"traffic {rate}", fp32=(1, 0), dram=rate)
        self.launch("cached", fp32=(4000, 0), dram=0)
        self.launch("extreme", fp32=(1e-14, 0), fp64=(1e20, 0), dram=1e-5)
        self.assertEqual(self.points("result", "intensity", "side")[0], (8, None, "compute"))
        self.assertIn("no traffic", self.words("--result", 8))
        for flags in ((), ("-f", "svg")):
            self.assertNotRegex(self.words("--result", "8,9", *flags), r"\b(nan|inf)")


class Drawings(Charted):
    def test_the_text_has_the_point_between_its_ticks(self):
        self.launch(fp32=(100, 0), dram=100e9)
        lines = self.drawn().stdout.splitlines()
        marked, = (line for line in lines if re.search("[│┤].* A", line))
        ticks = next(line for line in lines if re.fullmatch(r" +0\.1 +1 +10 .*", line))
        self.assertEqual((marked.split()[0], marked.index("A")), ("100G", ticks.index(" 1 ") + 1))
        self.assertIn("8.00 TFLOP/s fp32", "".join(lines))
        self.assertIn("The slope: DRAM 1.00 TB/s.", lines)

    def test_the_picture_has_the_point_on_its_ticks(self):
        self.launch(MARKUP + "\uffff\x1b", fp32=(100, 0), dram=10e9)
        self.drawn("-o", self.folder / "chart.svg")
        picture = ElementTree.parse(self.folder / "chart.svg")
        texts = {text.text: text for text in picture.iter(SVG + "text")}
        circle, = picture.iter(SVG + "circle")
        self.assertEqual(circle.get("cx"), texts["10"].get("x"))
        self.assertAlmostEqual(float(circle.get("cy")), float(texts["100G"].get("y")), delta=5)
        self.assertTrue(any(MARKUP in text for text in texts if text))
        self.assertNotIn("\x1b", self.drawn().stdout)

    def test_each_kernel_is_drawn_once_and_other_formats_have_every_launch(self):
        for number in range(14):
            self.launch(f"kernel{number // 2}", 1000 + number, fp32=(1 + number, 0))
        done = self.drawn()
        self.assertEqual(re.findall(r"^Result (\d+)", done.stdout, re.M), "12 10 8 6 4".split())
        self.assertIn("of 7", done.stderr)
        self.assertEqual(self.drawn("--limit", 0).stdout.count("Result "), 7)
        self.assertEqual(len(rows("kernel", self.path, "--roofline")), 14)

    def test_two_files_keep_their_points_apart(self):
        self.launch(fp32=(100, 0))
        other = Report()
        add_roofline(other.result("solve", 5000), fp64=(100, 0))
        text = self.drawn(other.write(self.folder / "other.ncu-rep")).stdout
        self.assertEqual(re.findall(r"^([A-Z])  (fp\d+)", text, re.M),
                         [("A", "fp32"), ("A", "fp64")])

    def test_mistakes(self):
        self.launch(fp32=(100, 0))
        self.file.write(self.path)
        self.assert_refused(["kernel", self.path, "-f", "svg"], "--roofline", status=2)
        self.assert_refused(["kernel", self.path, "--roofline", "--details"], "not both", status=2)
        os.link(self.path, self.folder / "same.svg")
        self.assert_refused(["kernel", self.path, "--roofline", "-o", self.folder / "same.svg"],
                            "never overwrites", status=2)


class Document(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(text.partition("</style>")[2])

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text += data + " "

    def values(self, wanted, attribute):
        return [own[attribute] for tag, own in self.tags if tag == wanted and attribute in own]


class Page(Case):
    def exported(self, *words):
        return Document(run("export", "--to", "html", "-o", "-", *words).stdout)

    def test_it_has_each_launch_and_only_safe_links(self):
        page = self.exported(paged_report().write(self.folder / "named_otherwise"))
        self.assertEqual(page.values("article", "id"), [f"launch=0_{n}" for n in (2, 3, 0, 1)])
        self.assertEqual(set(page.values("a", "href")),
                         {"https://docs.nvidia.com/a/b.html#c",
                          *(f"#launch=0_{number}" for number in range(4))})
        self.assertFalse({"script", "img", "button"} & {tag for tag, _ in page.tags})
        self.assertRegex(page.text, r"(?s)Bound by compute, at 82\.5%.*long_scoreboard.*75\.0%.*"
                                    r"6\.60 TFLOP/s.*Large.*Small.*Remark.*Compute \(SM\)")
        self.assertIn("</table>" + MARKUP, page.text)
        self.assertIn("82.5%", page.values("rect", "width"))
        self.assertNotRegex(page.text, "idle|Where the time went|hunter2")

    def test_of_many_launches_each_kernel_comes_first(self):
        file = Report()
        for number in range(60):
            file.result("often" if number < 59 else "once", 1000)
        page = self.exported(file.write(self.folder / "many.ncu-rep"))
        articles = page.values("article", "id")
        self.assertEqual((len(articles), articles[1]), (40, "launch=0_59"))
        self.assertEqual({link[1:] for link in page.values("a", "href")}, set(articles))
        self.assertIn("has 40 launches", page.text)

    def test_grids_of_one_name_stay_together_and_repeated_advice_has_one_heading(self):
        file = Report()
        for name, duration, blocks in (("a", 9000, 7), ("b", 5000, 7), ("a", 1000, 3)):
            result = file.result(name, duration, grid=(blocks, 1))
        for place in ("here", "there"):
            result.advice("Source", "Uncoalesced", f"An access {place}.")
        text = " ".join(self.exported(file.write(self.folder / "a.ncu-rep")).text.split())
        self.assertIn("a grid 7, block 256 9.00 us grid 3, block 256 1.00 us b 5.00 us", text)
        self.assertEqual(text.count("Uncoalesced"), 1)
        self.assertIn("An access here. An access there.", text)

    def test_files_and_flags(self):
        paths = [paged_report(has_samples).write(self.folder / f"{name}.ncu-rep")
                 for name, has_samples in (("old", True), ("new", False))]
        page = self.exported(*paths, "--name", "img")
        self.assertEqual(page.values("article", "id"), ["launch=0_3", "launch=1_3"])
        self.assertNotIn("rank", page.text.lower())
        self.assertIn("No result is selected", self.exported(paths[0], "--name", "none").text)


@needs_traces
class Real(Case):
    def test_against_the_printout_and_the_hardware(self):
        """An RTX 4060 Ti has 34 multiprocessors. In a cycle each does 128 FP32 multiply-adds, or
        256 on its tensor cores with FP32 sums. Its bus moves 16 bytes at both edges."""
        for printout in (TRACES / "ncu-attention").glob("*.txt"):
            path = printout.with_suffix(".ncu-rep")
            raw = dict(pick(rows("pm", "raw", path), "metric", "value"))
            points = {(row["precision"], row["level"]): row
                      for row in report(path, "kernel_roofline")}
            scalar, tensor = points["fp32", "dram"], points["tensor fp16 to fp32", "dram"]
            printed = re.search(r"achieved (\d+)%\s+of this device's FP32", printout.read_text())
            self.assertEqual(round(100 * scalar["ops_per_s"] / scalar["peak_ops_per_s"]),
                             int(printed[1]))
            clock = raw["sm__cycles_elapsed.avg.per_second"]
            self.assertAlmostEqual(scalar["peak_ops_per_s"] / clock, 34 * 128 * 2)
            self.assertAlmostEqual(tensor["peak_ops_per_s"] / clock, 34 * 256 * 2)
            self.assertAlmostEqual(
                tensor["peak_bandwidth"] / raw["dram__cycles_elapsed.avg.per_second"], 32)
            # Attention over 8 heads of 4096 x 64 is two products of matrices.
            self.assertAlmostEqual(tensor["ops_per_s"] * raw["gpu__time_duration.sum"] / 1e9
                                   / (8 * 2 * 2 * 4096 * 4096 * 64), 1, delta=0.01)
