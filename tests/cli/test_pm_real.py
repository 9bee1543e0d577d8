"""nspan pm on published captures, against ncu's printout and the captures' other measurements."""
import math
import re
import unittest

from support import TRACES, needs_traces, pick, rows, run

ATTENTION = TRACES / "ncu-attention" / "fa3_before_n4096_full.ncu-rep"
CUTLASS = TRACES / "ncu-cutlass" / "report.ncu-rep"
SERVING = TRACES / "ncu-serving" / "profile.ncu-rep"
BLACKWELL = TRACES / "graph-nodes" / "ncu_report_cuda_graph_pdl_stream_capture.ncu-rep"

# A unit of the printout to its factor and the unit that nspan gives.
SCALED_UNITS = {"Ghz": (1e9, "Hz"), "ms": (1e6, "ns"), "Gbyte/s": (1e9, "byte/s"),
                "Mbyte": (1e6, None), "Kbyte": (1e3, None), "Kbyte/block": (1e3, "byte"),
                "%": (1, "%"), "cycle": (1, "cycle")}


def printed_metrics(text):
    """(section, label, unit, value) of each row of the printout's tables."""
    for section, body in re.findall(r"Section: ([^\n]*)\n(.*?)(?=Section: |\Z)", text, re.S):
        table = re.search(r"Metric Value\n( +-+ )(-+ )-+\n(.*?)\n +---", body, re.S)
        for line in table[3].splitlines() if table else ():
            unit_at, value_at = len(table[1]), len(table[1] + table[2])
            yield (section.strip(), line[:unit_at].strip(), line[unit_at:value_at].strip(),
                   line[value_at:].strip())


def scalars(path):
    return {(row["result"], row["metric"]): row["value"] for row in rows("pm", "raw", path)}


@needs_traces
class Published(unittest.TestCase):
    def test_every_capture_is_read_to_its_last_byte(self):
        paths = list(TRACES.glob("*/*.ncu-rep*"))
        self.assertGreaterEqual(len(paths), 3)
        for path in paths:
            facts = dict(pick(rows("info", path)["file"], "key", "value"))
            self.assertEqual(int(facts["bytes read"]), path.stat().st_size)
            self.assertNotIn("warning", facts)

    def test_raw_agrees_with_the_printout(self):
        table = rows("pm", "raw", ATTENTION)
        printed = list(printed_metrics(ATTENTION.with_suffix(".txt").read_text()))
        self.assertGreater(len(printed), 50)
        for section, label, unit, text in printed:
            with self.subTest(section=section, label=label):
                # A metric that two sections show has the label of the first.
                first_label = label.replace("Average SM Active", "SM Active")
                labelled = [row for row in table if row["label"] == first_label]
                row, = [row for row in labelled if row["section"] == section] or labelled
                if not text[0].isdigit():
                    self.assertEqual(row["value"], text)
                    continue
                factor, own_unit = SCALED_UNITS.get(unit, (1, None))
                self.assertAlmostEqual(row["value"] / factor, float(text), delta=0.005001)
                self.assertEqual(row["unit"], own_unit or row["unit"])

    def test_names_that_follow_their_launch_are_resolved(self):
        known = scalars(SERVING)
        self.assertEqual([known[number, "launch__grid_size"] for number in range(4)],
                         [1056, 8, 1056, 1056])
        for number in range(5):
            self.assertEqual(known[number, "device__attribute_display_name"], "NVIDIA H800")
            self.assertEqual(known[number, "lts__gcomp_input_sectors.sum"], 0)

    def test_sampled_blocks_add_up_to_the_grid(self):
        table = rows("pm", "stats", CUTLASS, "--metric", "ctas_launched")
        known = scalars(CUTLASS)
        self.assertEqual([row["sum"] for row in table],
                         [known[number, "launch__grid_size"] for number in range(3)])

    def test_the_run_holds_all_of_the_sms_activity(self):
        # On the GB200 it begins up to a sample before the workload's timestamp.
        for path, window in ((CUTLASS, "0/"), (BLACKWELL, "-1us/")):
            flags = ("pm", "stats", path, "--metric", "sm__cycles_active")
            for within, overall in zip(rows(*flags, f"--time={window}"),
                                       rows(*flags, "--all-samples"), strict=True):
                self.assertLess(within["samples"], overall["samples"] / 4)
                self.assertAlmostEqual(within["sum"], overall["sum"])

    def test_sampled_cycles_agree_with_the_counted_ones(self):
        known = scalars(CUTLASS)
        table = rows("pm", "stats", CUTLASS, "--metric", "sm__cycles_active")
        self.assertEqual(len(table), 3)
        for row in table:
            counted = known[row["result"], "sm__cycles_active.avg"]
            self.assertTrue(math.isclose(row["sum"], counted, rel_tol=0.02), (row, counted))

    def test_metrics_without_the_prefix_are_found(self):
        metrics = rows("pm", "list", BLACKWELL, "--result", 0)["metrics"]
        listed = scalars(BLACKWELL)[0, "profiler__pmsampler_interval_time"]
        self.assertEqual(set(pick(metrics, "interval_ns", "aligned_by")), {(listed, "workload")})
        self.assertTrue(all("Triage" in row["metric"] for row in metrics))
        self.assertIn("not requested", run("pm", "list", ATTENTION).stderr)

    def test_stalls_add_up_to_the_stored_total(self):
        known, tables = scalars(CUTLASS), rows("pm", "stalls", CUTLASS)
        for number in range(3):
            for name in ("sampling", "reasons", "instructions"):
                self.assertEqual(
                    sum(row["samples"] for row in tables[name] if row["result"] == number),
                    known[number, "smsp__pcsamp_sample_count"])
