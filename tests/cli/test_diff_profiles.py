"""`diff` of two Nsight Compute files: pairs of kernels, their figures, and gates on metrics."""
from support import TRACES, Case, needs_traces, pick, rows, run
from synthetic_ncu import COMPUTE, Report

REGISTERS = "launch__registers_per_thread"


class Profiles(Case):
    def write(self, name, launches):
        file = Report()
        for kernel, duration, *more in launches:
            metrics = dict(*more)
            result = file.result(kernel, duration, grid=metrics.pop("grid", (64, 2)))
            for metric, value in metrics.items():
                result.metric(metric, value)
        return file.write(self.folder / f"{name}.ncu-rep")

    def sides(self, before, after):
        return self.write("before", before), self.write("after", after)

    def pairs(self, sides, *flags):
        return pick(rows("diff", *sides, *flags)["pairs"], "paired_by", "before_ns", "after_ns")

    def test_how_kernels_pair(self):
        small = {"grid": (8, 1)}
        sides = self.sides(
            [("scale", 900), ("scale", 800, small), ("sort", 700), ("gemm<float, 64>", 600),
             ("old", 500)],
            [("new", 50), ("gemm<float, 128>", 60), ("sort", 70, small), ("scale", 80, small),
             ("scale", 90)])
        self.assertEqual(self.pairs(sides),
                         [("name", 900, 90), ("name", 800, 80), ("name", 700, 70),
                                             ("template", 600, 60), ("elimination", 500, 50)])
        self.assertEqual(self.pairs(sides, "--pair", "so.t=new", "--pair", " 4 = 2 ")[2::2],
                         [("--pair", 700, 50), ("--pair", 500, 70)])
        self.assert_refused(("diff", *sides, "--pair", "absent=new"), "'absent'")
        for wish in ("old", "old=", "(=new"):
            self.assert_refused(("diff", *sides, "--pair", wish), "", status=2)

    def test_the_number_of_profiled_launches_does_not_matter(self):
        sides = self.sides([("solve", 1000)], [("solve", ns) for ns in (400, 500, 9000)])
        tables = rows("diff", *sides)
        self.assertEqual(pick(tables["verdict"], "outcome", "measure", "change_pct"),
                         [("faster", "duration", -50)])
        totals = {row["measure"]: row["before_ns"] for row in tables["totals"]}
        self.assertEqual((totals["wall"], totals["idle"]), (None, None))
        for gate in ("idle=5", "wall=5", "iteration=5"):
            gates = rows("diff", *sides, "--gate", gate, status=1)["gates"]
            self.assertEqual(pick(gates, "outcome"), [("not_judged",)])

    def test_a_minor_pair_gives_no_verdict(self):
        sides = self.sides([("marker", 100), ("naive", 5000), ("unroll", 5000)],
                           [("marker", 50), ("fused", 90_000)])
        tables = rows("diff", *sides, "--gate", "duration=5", status=1)
        verdict, = tables["verdict"]
        self.assertEqual(verdict["outcome"], "no_clear_change")
        self.assertRegex(verdict["verdict"], r"^No verdict.* 10\.0 us before and 90\.0 us after")
        run("diff", *sides, "--gate", "duration=5", "--name", "marker")
        run("diff", *sides, "--gate", "duration=5", "--pair", "naive=fused", status=3)

    def test_gates_take_the_worst_pair(self):
        sides = self.sides(
            [("a", 1000, {REGISTERS: 32, COMPUTE: 50.0, "dram__bytes.sum": 200}),
             ("b", 1000, {REGISTERS: 40, COMPUTE: 80.0, "lts__t_bytes.sum": 5})],
            [("a", 500, {REGISTERS: 40, COMPUTE: 60.0, "dram__bytes.sum": 100}),
             ("b", 1100, {REGISTERS: 40, COMPUTE: 60.0})])
        expected = {"duration=5": ("failed", 10), "registers=25": ("passed", 25),
                    "metric:registers=24": ("failed", 25), "drop:compute=20": ("failed", -25),
                    "compute_pct=20": ("passed", 20), "dram__bytes.sum=0": ("passed", -50),
                    "lts__t_bytes.sum=5": ("not_judged", None), "metric:x=5": ("not_judged", None)}
        flags = [word for gate in expected for word in ("--gate", gate)]
        self.assertEqual(pick(rows("diff", *sides, *flags, status=3)["gates"], "outcome",
                              "change_pct"), list(expected.values()))

    @needs_traces
    def test_attention_before_and_after(self):
        """The figures are those of the profiler's printouts beside the files."""
        sides = [TRACES / "ncu-attention" / f"{name}_n4096_full.ncu-rep"
                 for name in ("fa3_before", "db_full_after")]
        shown = {row["figure"]: (row["was"], row["is"]) for row in rows("diff", *sides)["figures"]}
        self.assertEqual([shown[key] for key in ("duration_ns", "compute_pct", "occupancy_pct",
                                                 "registers")],
                         [("1.39 ms", "989 us"), ("35.3%", "43.3%"), ("43.3%", "38.1%"),
                          ("80", "95")])
        self.assertNotIn("idle", run("diff", *sides).stdout)
