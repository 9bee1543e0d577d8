"""A kernel's analysis in an Nsight Compute file: the screen, the sections and the advice."""
import re

from support import TRACES, Case, needs_traces, pick, report, rows, run
from synthetic_ncu import (COMPUTE, ERROR, INFORMATION, MEMORY, Report, field, reference, repeated)

OF_PEAK = ".avg.pct_of_peak_sustained_elapsed"
STATES = ("selected not_selected wait long_scoreboard short_scoreboard barrier drain membar "
          "sleeping misc").split()


class Profile(Case):
    def setUp(self):
        super().setUp()
        self.path = self.folder / "kernel.ncu-rep"
        self.file = Report()

    def launch(self, name="solve", duration=100_000, metrics=(), **more):
        result = self.file.result(name, duration, **more)
        for metric, value in dict(metrics).items():
            result.metric(metric, value)
        return result

    def kernels(self, *flags):
        return rows("kernel", self.file.write(self.path), *flags)["kernels"]


class Screen(Profile):
    def test_what_bounds_it(self):
        dram, l2, l1 = ("dram__cycles_active" + OF_PEAK, "lts__t_sectors" + OF_PEAK,
                        "l1tex__data_pipe_lsu_wavefronts" + OF_PEAK)
        tensor = "sm__pipe_tensor_cycles_active" + OF_PEAK
        loads = "sm__inst_executed_pipe_lsu" + OF_PEAK
        cases = (("compute", "in the tensor cores", {tensor: 91.0, dram: 20.0}, 4.0),
                 ("dram", "Bound by DRAM, at 88.0%", {tensor: 30.0, dram: 88.0, l2: 40.0}, 4.0),
                 ("l2", "Mostly bound by the L2", {tensor: 30.0, dram: 10.0, l2: 70.0}, 4.0),
                 ("l1", "L1 and shared memory", {loads: 85.0, l1: 85.0}, 4.0),
                 ("latency", "Bound by latency", {tensor: 30.0, dram: 40.0}, 4.0),
                 ("grid", "fill 20% of the room", {tensor: 30.0, dram: 40.0}, 0.2),
                 ("dram", "compute is nearly as busy", {tensor: 85.0, dram: 90.0}, 0.2))
        for number, (_, _, parts, waves) in enumerate(cases):
            metrics = {**parts, "launch__waves_per_multiprocessor": waves}
            for total, own in ((COMPUTE, (tensor, loads)), (MEMORY, (dram, l2, l1))):
                metrics[total] = max(parts.get(part, 0.0) for part in own)
                metrics["breakdown:" + total] = ",".join(own)
            self.launch(f"kernel{number}", metrics=metrics)
        for kernel, (bound, words, _, _) in zip(self.kernels(), cases, strict=True):
            self.assertEqual(kernel["bound"], bound)
            self.assertIn(words, kernel["verdict"])

    def test_without_its_section_the_bound_is_unknown(self):
        self.launch(metrics={"dram__bytes.sum": 2_500_000}).section(
            "Command line", 1, [reference("dram__bytes.sum", "")])
        kernel, = self.kernels()
        self.assertEqual(pick([kernel], "bound", "compute_pct", "occupancy", "stalls"),
                         [(None,) * 4])
        self.assertIn("--section SpeedOfLight", kernel["verdict"])
        self.assertIn("dram__bytes.sum 2.50 MB", kernel["verdict"])

    def test_repeated_launches_are_one_kernel(self):
        for duration in (30_000, 10_000, 20_000):
            self.launch(duration=duration, metrics={COMPUTE: duration / 1000})
        self.launch(duration=5000, grid=(1, 1))
        self.launch("other", 70_000)
        self.assertEqual(pick(self.kernels(), "result", "launches", "duration_ns", "compute_pct"),
                         [(4, 1, 70_000, None), (2, 3, 20_000, 20.0), (3, 1, 5000, None)])
        self.assertEqual(pick(self.kernels("--result", 0), "result", "launches"), [(0, 1)])
        self.assertIn("median of 3 launches, which take from 10.0 us to 30.0 us",
                      self.kernels()[1]["launch"])

    def test_figures_are_rounded_and_have_units(self):
        self.launch(duration=1_391_234, metrics={
            COMPUTE: 43.3390698216048, MEMORY: 12.0, "dram__bytes.sum.per_second": 9_112_345_678.9,
            "sm__warps_active.avg.pct_of_peak_sustained_active": 38.0987,
            "sm__maximum_warps_per_active_cycle_pct": 50.0, "launch__registers_per_thread": 80,
            "launch__occupancy_limit_registers": 6.0, "launch__occupancy_limit_warps": 12.0,
            "launch__waves_per_multiprocessor": 2.5098039, "lts__t_sector_hit_rate.pct": 95.29})
        self.assertEqual(self.kernels()[0]["occupancy_limiters"], "registers")
        for command in ("kernel", "summary"):
            screen = " ".join(run(command, self.path).stdout.split())
            for words in ("1.39 ms", "compute 43.3%", "9.11 GB/s", "Waves: 2.51", "L2 95.3%",
                          "38.1% achieved of 50.0% possible, limited by registers (80 a thread)"):
                self.assertIn(words, screen)
            self.assertTrue(screen.startswith("solve"))

    def test_stalls_are_shares_of_all_states(self):
        cycles = {**dict.fromkeys(STATES, 0.0), "selected": 1.0, "long_scoreboard": 6.0,
                  "barrier": 3.0}
        self.launch("counted", 9000,
                    {f"smsp__average_warps_issue_stalled_{state}_per_issue_active.ratio":
                     value for state, value in cycles.items()})
        self.launch("sampled", 8000).stalls({0: {"wait": 3, "selected": 1}}, 2048)
        self.launch("picked", 7000,
                    {"smsp__average_warps_issue_stalled_wait_per_issue_active.ratio": 2.0})
        self.assertEqual(pick(rows("kernel", self.file.write(self.path))["stalls"], "result",
                              "reason",
                              "stall_pct"),
                         [(0, "long_scoreboard", 60), (0, "barrier", 30), (1, "wait", 75)])

    def test_an_old_file_counts_its_grid_in_threads(self):
        self.launch("old", None, {"launch__grid_size": 8, "gpu__time_duration": 3000.0},
                    grid=(1024, 2))
        self.launch("new", 2000, {"launch__grid_size": 2048}, grid=(1024, 2))
        self.assertEqual([kernel["launch"].split(", ")[:2] for kernel in self.kernels()],
                         [["3.00 us", "grid 4x2"], ["2.00 us", "grid 1024x2"]])

    def test_nothing_is_concluded_from_the_axis(self):
        for name in ("first", "second"):
            self.launch(name).pass_group([0, 10**6, 2 * 10**6], {COMPUTE: [0, 50, 0]})
        self.file.write(self.path)
        for name in ("gaps", "ranks", "stragglers", "steps", "why", "analyze:rule=gpu_gaps"):
            done = run("stats", self.path, "-r", name, "-f", "jsonl")
            self.assertEqual(done.stdout, "", name)
            self.assertIn("each launch was profiled on its own", done.stderr)

    def test_two_files_are_not_ranks(self):
        self.launch().advice("Memory", "Strides", "Coalesce.", speedup=20.0)
        paths = [self.file.write(self.path)]
        self.file = Report()
        self.launch("other", 5000).advice("Memory", "Strides", "Coalesce.", speedup=20.0)
        paths.append(self.file.write(self.folder / "other.ncu-rep"))
        for command in ("summary", "kernel", "analyze"):
            done = run(command, *paths)
            self.assertNotIn("rank ", done.stdout + done.stderr)
            self.assertIn("file 1", done.stdout)
            self.assertIn("file 1 is other.ncu-rep", done.stderr)

    def test_a_capture_of_nsight_systems(self):
        self.assertIn("Nsight Compute",
                      run("kernel", self.sample().rename(self.folder / "a.sqlite")).stderr)


class Sections(Profile):
    def test_tables_as_the_file_defines_them(self):
        result = self.launch(metrics={"a__cycles_x.sum": 5, "b__bytes.sum": 7.5, "c__x.avg": 1,
                                      "c__x.max": 2,
                                      "launch__config": "<b>none</b>"})
        result.metric("sass__inst_executed_per_opcode", 9.0, [("FFMA", 7.0), ("LDG", 2.0)])
        opcodes = field(2, field(1, "Mix") + field(5, reference("sass__inst_executed_per_opcode",
                                                                "By opcode")
                                                   + field(4, 1)))
        grid = field(8, field(1, "Spread") + field(2, repeated(1, (reference(".avg", "Mean"),
                                                                   reference(".max", "Most"))))
                     + field(3, field(1, reference("c__x", "X"))))
        result.section("Second", 20,
                       [reference("launch__config", "Config"), reference("absent", "Absent")],
                       [field(5, field(1, opcodes)), grid, opcodes + field(200, field(1, 100))])
        result.section("First", 10, [reference("old", "Only old", (70, 80)),
                                     reference("old", "Renamed", (70, 80), "b__bytes.sum"),
                                     reference("a__cycles_x.sum", "Cycles", (90, 90))])
        self.file.write(self.path)
        columns = "section", "label", "instance", "value", "unit"
        usual = [("First", "Renamed", None, 7.5, "byte"), ("First", "Cycles", None, 5, "cycle"),
                 ("Second", "Config", None, "<b>none</b>", None),
                 ("Second", "Absent", None, None, None),
                 ("Second", "By opcode", "FFMA", 7, "inst"),
                 ("Second", "By opcode", "LDG", 2, "inst")]
        self.assertEqual(pick(report(self.path, "kernel_details"), *columns), usual)
        self.assertEqual(pick(report(self.path, "kernel_details:all"), *columns),
                         usual + [("Second", "X: Mean", None, 1, None),
                                  ("Second", "X: Most", None, 2, None)])
        self.assertEqual(pick(report(self.path, "pm_instances:metric=opcode"), "instance", "value"),
                         [("FFMA", 7), ("LDG", 2)])

    def advise(self):
        result = self.launch(duration=200_000)
        result.section("Occupancy", 80)
        result.section("Memory", 30)
        result.advice("Occupancy", "Few warps", "Ask a@b.org, or see @section:Memory:the tables@.",
                      speedup=50.0, is_local=True)
        result.advice("Memory", "Strides", "Read the @url:guide:https://docs.example/a#b@.",
                      speedup=20.0)
        result.advice("Memory", "Ratio", "It is 64:1.", sort=INFORMATION)
        result.advice("Memory", "Broken", "A metric could not be found.", sort=ERROR)
        self.file.write(self.path)

    def test_advice_in_the_order_of_its_sections(self):
        self.advise()
        self.assertEqual(pick(report(self.path, "kernel_advice"), "section", "rule", "speedup_pct",
                              "text"),
                         [("Memory", "Strides", 20, "Read the guide (https://docs.example/a#b)."),
                          ("Memory", "Ratio", None, "It is 64:1."),
                          ("Memory", "Broken", None, "A metric could not be found."),
                          ("Occupancy", "Fewwarps", 50, "Ask a@b.org, or see the tables.")])

    def test_a_gain_for_the_kernel_goes_before_a_local_one(self):
        self.advise()
        kernel, = self.kernels()
        self.assertIn("Strides (up to 20.0% of its time): Read the guide", kernel["advice"])
        self.assertRegex(kernel["more_advice"], r"^Also: Few warps \(up to 50.0% locally\)\. ")

    def test_analyze_shows_the_advice(self):
        self.advise()
        self.advise()
        self.assertEqual(pick(report(self.path, "analyze"), "rule", "at_stake_ns", "count"),
                         [("Strides", 2 * 40_000, 2), ("Fewwarps", None, 2)])

    def test_what_to_collect(self):
        self.launch()
        for name in ("kernel_details", "kernel_advice", "analyze"):
            self.assertIn("--set full", run("stats", self.file.write(self.path), "-r", name).stderr)


SCALES = {"ms": ("ns", 1e6), "us": ("ns", 1e3), "Ghz": ("Hz", 1e9), "Gbyte/s": ("byte/s", 1e9),
          "Mbyte": ("byte", 1e6), "Kbyte": ("byte", 1e3), "Kbyte/block": ("byte/block", 1e3)}


def read_printout(path):
    """The rows (section, label) to (unit, value), and the advice as (section, speedup, words)."""
    table, advice = {}, []
    for block in path.read_text().split("    Section: ")[1:]:
        section, *lines = block.splitlines()
        rules = [index for index, line in enumerate(lines) if re.match(r" +-+ -+ -+$", line)]
        if rules:
            label, unit, _ = (len(part) for part in lines[rules[0]].split())
            for line in lines[rules[1] + 1:rules[2]]:
                table[section, line[:4 + label].strip()] = (
                    line[4 + label:5 + label + unit].strip(), line[5 + label + unit:].strip())
        text = "\n".join(line
                         for line in lines[rules[-1] + 1 if rules else 0:] if "-----" not in line)
        for message in re.split(r"^    (?:OPT|INF|WRN) ", text, flags=re.M)[1:]:
            found = re.match(r"\s*(?:Est\. (?:Local )?Speedup: ([\d.]+)%)?(.*)", message, re.S)
            advice.append((section, found[1] and float(found[1]), found[2].split()))
    return table, advice


@needs_traces
class Printouts(Case):
    PATHS = sorted((TRACES / "ncu-attention").glob("*.ncu-rep"))

    def test_every_row(self):
        for path in self.PATHS:
            printed, _ = read_printout(path.with_suffix(".txt"))
            found = {(row["section"], row["label"]): row for row in report(path, "kernel_details")}
            self.assertGreater(len(printed), 50)
            self.assertEqual(set(found), set(printed))
            for key, (unit, value) in printed.items():
                with self.subTest(key):
                    unit, scale = SCALES.get(unit, (unit, 1))
                    self.assertEqual(found[key]["unit"] or "", unit)
                    if isinstance(found[key]["value"], str):
                        self.assertEqual(found[key]["value"], value)
                    else:
                        self.assertAlmostEqual(found[key]["value"] / scale, float(value),
                                               delta=0.00501)

    def test_every_piece_of_advice(self):
        for path in self.PATHS:
            _, printed = read_printout(path.with_suffix(".txt"))
            self.assertGreater(len(printed), 6)
            self.assertEqual([(row["section"],
                               row["speedup_pct"] and float(f"{row['speedup_pct']:.4g}"),
                               row["text"].split()) for row in report(path, "kernel_advice")],
                             printed)

    def test_opcodes_add_up(self):
        found = report(TRACES / "ncu-cutlass/report.ncu-rep", "kernel_details:result=0")
        total, = (row["value"] for row in found if row["label"] == "Executed Instructions")
        self.assertEqual(sum(row["value"] for row in found if row["instance"]), total)
