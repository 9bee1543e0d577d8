"""nspan pm metrics and plan."""
import ctypes.util
import os
import shlex
import unittest

from support import SANITIZE, TRACES, Case, needs_traces, pick, rows, run
from synthetic_ncu import sample_report

L2 = "lts__throughput.avg.pct_of_peak_sustained_elapsed"
WAVEFRONTS = "l1tex__data_pipe_lsu_wavefronts.avg"
STALLED = "smsp__warps_issue_stalled_"


def has_cupti():
    """The system's library must be found; one elsewhere counts if nspan finds it."""
    name = ctypes.util.find_library("cupti")
    if name and hasattr(ctypes.CDLL(name), "cuptiProfilerHostInitialize"):
        return True
    return "cuda-cupti-dev" not in run("pm", "plan", "--chip", "T4", "x", status=None).stderr


def plan(chip, *metrics):
    return rows("pm", "plan", "--chip", chip, *metrics)


class WithoutCupti(Case):
    def test_says_how_to_get_it(self):
        for library in (self.folder / "libcupti.so", ctypes.util.find_library("m")):
            self.assert_refused(("pm", "metrics", "--chip", "GA100"), "cuda-cupti-dev",
                                env={**os.environ, "NSPAN_CUPTI": str(library)})

    def test_refusals(self):
        self.assert_refused(("pm", "plan", "--chip", "V100", L2), "GV100", "Turing")
        self.assert_refused(("pm", "plan", L2), "--chip", status=2)
        self.assert_refused(("pm", "plan", "--chip", "T4"), "METRIC", status=2)
        self.assert_refused(("pm", "metrics", "--chip", "T4", "--gpu", 0), "--gpu", status=2)


@unittest.skipIf(SANITIZE, "CUPTI loads its parts with RTLD_DEEPBIND, which sanitizers refuse")
@unittest.skipUnless(SANITIZE or has_cupti(), "CUPTI is absent")
class WithCupti(Case):
    def test_pass_counts(self):
        tables = plan("GA100", "pmsampling:" + L2, WAVEFRONTS)
        self.assertEqual(pick(tables["metrics"], "metric", "passes", "can_sample"),
                         [(L2, 9, "no"), (WAVEFRONTS, 1, "yes")])
        words = shlex.split(tables["command"][0]["command"])
        self.assertEqual((words[0], words[words.index("--metrics") + 1]),
                         ("ncu", "pmsampling:" + WAVEFRONTS))

    def test_alternatives_are_of_the_same_unit_and_take_one_pass(self):
        offered = [row["metric"] for row in plan("GA100", L2)["alternatives"]]
        self.assertTrue(all(name.startswith("lts__") for name in offered))
        self.assertEqual(pick(plan("GA100", *offered)["metrics"], "passes"), [(1,)] * 5)

    def test_mistakes_get_the_intended_metric(self):
        for typed in ("dram__byts.sum", "dram_bytes.sum"):
            tables = plan("GA100", typed)
            self.assertEqual(pick(tables["metrics"], "passes", "can_sample"), [(None, "no")])
            self.assertEqual(tables["alternatives"][0]["metric"], "dram__bytes.sum")
        self.assertEqual(pick(plan("GA100", "lts__throughput")["metrics"], "metric"), [(L2,)])
        self.assertEqual(plan("GA100", "$(x);")["command"], [])

    def test_catalogue(self):
        table = rows("pm", "metrics", "--chip", "A100", "--metric",
                     "^(lts__throughput|l1tex__data_pipe_lsu_wavefronts)$")
        self.assertEqual(pick(table, "type", "passes"), [("counter", 1), ("throughput", 9)])
        self.assertIn("wavefronts", table[0]["description"])
        self.assertIn(".sum.per_second", table[0]["submetrics"].split())

    def test_stall_reasons_take_one_pass_in_another_domain(self):
        # A published capture's PmSampling_WarpStates section asks for them in gpu_sm_c.
        table = rows("pm", "metrics", "--chip", "H100", "--metric", "^" + STALLED)
        self.assertEqual(len(table), 19)
        for row in table:
            domains = None if row["metric"] == STALLED + "selected" else "gpu_sm_c"
            self.assertEqual(pick([row], "passes", "can_sample", "domains"), [(1, "yes", domains)])

    def test_a_metric_that_needs_a_domain_stays_out_of_the_metrics_flag(self):
        stall, threads = STALLED + "barrier.avg", "smsp__thread_inst_executed_pred_on.avg"
        tables = plan("H100", stall, threads, WAVEFRONTS)
        self.assertEqual(pick(tables["metrics"], "passes", "can_sample", "domains"),
                         [(1, "yes", "gpu_sm_c")] * 2 + [(1, "yes", None)])
        sections = "ncu --section PmSampling --section PmSampling_WarpStates"
        command = f"{sections} --metrics pmsampling:{WAVEFRONTS} -o report PROGRAM"
        self.assertEqual(pick(tables["command"], "command", "passes"), [(command, None)])
        self.assertEqual(pick(plan("H100", stall)["command"], "command"),
                         [(sections + " -o report PROGRAM",)])
        self.assertEqual(plan("H100", threads)["command"], [])
        self.assertIn("section file", run("pm", "plan", "--chip", "H100", threads).stderr)

    def test_chips(self):
        report = sample_report().write(self.folder / "report.ncu-rep")
        for name, chip in (("ga100", "GA100"), ("T4", "TU104"), ("H100", "GH100"), ("A10", "GA102"),
                           ("NVIDIA A100-SXM4-40GB", "GA100"), ("rtx4090", "AD102"),
                           ("RTX 6000 Ada Generation", "AD102"), (report, "GH100")):
            self.assertEqual(plan(name, "sm__cycles_active.avg")["command"][0]["chip"], chip)
        self.assert_refused(("pm", "metrics", "--chip", "Z80"), "Z80", "GA100", status=2)

    @needs_traces
    def test_what_a_real_report_sampled_can_be_sampled(self):
        for folder in ("ncu-cutlass", "graph-nodes"):
            path, = (TRACES / folder).glob("*.ncu-rep")
            names = [row["metric"] for row in rows("pm", "list", path, "--result", 0)["metrics"]]
            self.assertEqual(set(pick(plan(path, *names)["metrics"], "passes")), {(1,)})
