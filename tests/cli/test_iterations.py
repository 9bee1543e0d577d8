"""Finding a program's loop, and judging its iterations."""
import random
import statistics

from support import TRACES, Case, needs_traces, pick, query, report, rows, run
from synthetic import DEVICE_TO_HOST, Export

US, MS = 1000, 1000_000


class Program:
    """One thread that launches onto one stream, and waits only when it is told to."""

    def __init__(self, export, pid=100, gpu=0):
        self.export, self.pid, self.gpu = export, pid, gpu
        self.now = self.free = 0

    def call(self, name):
        self.now += 6 * US
        return self.export.call(self.now - 6 * US, self.now - US, name, pid=self.pid, tid=self.pid)

    def queue(self, length):
        start = max(self.free, self.now + 2 * US)
        self.free = start + length
        return start, self.free

    def kernel(self, name, length, **more):
        launch = self.call("cudaLaunchKernel")
        start, end = self.queue(length)
        self.export.kernel(start, end, name, correlation=launch, pid=self.pid, device=self.gpu,
                           **more)
        return start

    def graph(self, number, length):
        launch = self.call("cudaGraphLaunch")
        self.export.gpu_work("GRAPH_TRACE", *self.queue(length), correlation=launch, graphId=number)

    def fetch(self):
        launch = self.call("cudaMemcpyAsync")
        self.export.copy(*self.queue(5 * US), direction=DEVICE_TO_HOST, host=1, correlation=launch)
        self.wait()

    def wait(self):
        end = max(self.now, self.free) + 2 * US
        self.export.call(self.now, end, "cudaDeviceSynchronize", pid=self.pid, tid=self.pid)
        self.now = end

    def range(self, start, name):
        self.export.range(start, self.now, name, pid=self.pid, tid=self.pid)

    def host(self, name, length):
        self.now += length
        self.range(self.now - length, name)


class Loops(Case):
    def write(self, step, count):
        """Returns what each step returns."""
        with self.export() as export:
            program = Program(export)
            return [step(program, index) for index in range(count)]

    def period(self, *flags):
        return pick(rows("iterations", self.path, *flags)["period"], "marker", "count", "median_ns")


class Detection(Loops):
    def test_a_range_is_timed_where_its_work_runs(self):
        def step(program, index):
            began = program.now
            start = program.kernel("layer", 3900 * US)
            program.range(began, f"layer {index}")
            return start
        starts = self.write(step, 20)
        found = rows("iterations", self.path)
        self.assertEqual(self.period(), [("nvtx:layer", 20, 3900 * US)])
        self.assertEqual(pick(found["iterations"], "start_ns", "duration_ns", "gpu_active_ns"),
                         [(start, 3900 * US, 3900 * US) for start in starts])

    def test_a_step_is_chosen_over_its_layers(self):
        def step(program, index):
            program.kernel("embed", 100 * US)
            for phase in ("forward", "backward"):
                for _ in range(8):
                    for part in ("norm", "gemm", "relu", "add"):
                        program.kernel(f"{part}_{phase}", 100 * US)
            program.kernel("adam", 500 * US)
        self.write(step, 6)
        self.assertEqual(self.period(), [("kernel:embed", 6, 7 * MS)])
        self.assertEqual(pick(rows("iterations", self.path)["other_periods"], "count", "median_ns",
                              "relation"), [(48, 400 * US, "about 8 in each iteration")])

    def test_a_step_is_chosen_over_its_epoch(self):
        def step(program, index):
            if index % 40 == 0:
                program.kernel("shuffle", 50 * US)
            for name in "abcde":
                program.kernel(f"part_{name}", 200 * US)
            program.fetch()
        self.write(step, 160)
        self.assertEqual(self.period()[0][:2], ("kernel:part_a", 160))

    def test_no_kernel_runs_only_once_in_a_step(self):
        def step(program, index):
            for name in "aabbbab":
                program.kernel(f"part_{name}", 100 * US)
        self.write(step, 12)
        (marker, count, median), = self.period()
        self.assertEqual((marker, count, median), ("kernel:part_a/3", 12, 700 * US))
        self.assertEqual(self.period("--on", marker), self.period())

    def test_graphs(self):
        def step(program, index):
            for number in (4, 5, 6):
                program.graph(number, number * MS)
        self.write(step, 10)
        self.assertEqual(self.period(), [("graph:4", 10, 15 * MS)])
        self.assertEqual(self.period("--on", "graph"), [("graph", 30, 5 * MS)])

    def test_graphs_that_were_traced_by_their_nodes(self):
        with self.export() as export:
            for now in range(0, 8 * MS, MS):
                launch = export.call(now, now + 5 * US, "cudaGraphLaunch")
                for node in (1, 2, 3):
                    export.kernel(now + node * 100 * US, now + node * 150 * US, correlation=launch,
                                  graphNodeId=node)
        self.assertEqual(self.period(), [("graph", 8, MS)])

    def test_a_frameworks_operators_are_no_steps(self):
        def step(program, index):
            for name in ("attention", "mlp"):
                began = program.now
                program.kernel(name, MS)
                program.range(began, f"aten::to, op_id = {index}")
        self.write(step, 10)
        self.assertEqual(self.period(), [("kernel:attention", 10, 2 * MS)])
        self.assertEqual(pick(report(self.path, "steps"), "duration_ns", "outlier"),
                         [(2 * MS, None)] * 10)

    def test_ranges_alone(self):
        def step(program, index):
            began = program.now
            program.host("read", MS * (5 if index == 4 else 1))
            program.host("solve", 2 * MS)
            program.range(began, f"frame {index}")
        self.write(step, 9)
        self.assertEqual(self.period(), [("nvtx:frame", 9, 3 * MS)])
        self.assertEqual(pick(rows("iterations", self.path)["outliers"], "index", "reason"),
                         [(4, "4.00 ms more in code on the CPU: 'read'")])

    def test_no_loop(self):
        for names in (range(200), [random.Random(seed).randrange(12) for seed in range(600)], "aa"):
            self.write(lambda program, index, names=names: program.kernel(f"k{names[index]}", MS),
                       len(names))
            done = run("iterations", self.path)
            self.assertEqual(done.stdout, "")
            self.assertIn("no loop was found", done.stderr)
            self.assertEqual(self.period(), [])
        self.assert_refused(["summary", self.path, "--iteration", 0], "no loop was found")

    def test_random_programs(self):
        """Any body, between start-up and shut-down, with jitter and at times an extra kernel."""
        for seed in range(25):
            chance = random.Random(seed)
            body = ["first"] + [f"k{chance.randrange(9)}" for _ in range(chance.randrange(3, 25))]
            count = chance.randrange(8, 40)

            def step(program, index):
                for number in range(chance.randrange(20) if index == 0 else 0):
                    program.kernel(f"init{number}", 50 * US)
                starts = [program.kernel(name, chance.randrange(90, 110) * US) for name in body]
                if chance.random() < 0.1:
                    program.kernel("log", 10 * US)
                return starts[0]
            starts = self.write(step, count)
            with self.subTest(seed=seed):
                self.assertEqual(pick(rows("iterations", self.path)["iterations"], "start_ns"),
                                 [(start,) for start in starts])

    def test_the_busiest_gpu_unless_one_is_named(self):
        with self.export() as export:
            for gpu, length in enumerate((MS, 3 * MS)):
                program = Program(export, 100 + gpu, gpu)
                for _ in range(5):
                    program.kernel("work", length)
        self.assertEqual(self.period(), [("kernel:work", 5, 3 * MS)])
        self.assertEqual(self.period("--gpu", 0), [("kernel:work", 5, MS)])
        for flags, pids in (([], [100, 101]), (["--gpu", 0], [100]), (["--pid", 101], [101]),
                            (["--kind", "api"], [100, 101]), (["--name", "^cuda"], [100, 101])):
            self.assertEqual([row["pid"] for row in report(self.path, "steps", *flags)],
                             sorted(pids * 5), flags)


class Pace(Loops):
    def training(self, count=40):
        """Two steps of warm-up. A kernel is slow in step 10 and the last, and the loader in 20."""
        def step(program, index):
            began = program.now
            program.host("load", (9 if index == 20 else 1) * MS)
            start = program.kernel("forward", {0: 50, 1: 20}.get(index, 2) * MS)
            program.kernel("backward", (10 if index in (10, count - 1) else 4) * MS + index * US)
            program.wait()
            program.range(began, "step")
            return start
        return self.write(step, count)

    def test_figures_leave_out_the_warm_up_and_the_last(self):
        starts = self.training()
        steady = [end - start for start, end in zip(starts[2:], starts[3:])]
        period, = rows("iterations", self.path)["period"]
        self.assertEqual(pick([period], "count", "warm_up", "median_ns", "p99_ns", "drift_pct"),
                         [(40, 2, statistics.median(steady), max(steady), None)])
        self.assertAlmostEqual(period["mean_ns"], statistics.mean(steady), delta=1)
        self.assertEqual(sum(row["count"] for row in rows("iterations", self.path)["distribution"]),
                         37)

    def test_each_outlier_has_its_reason(self):
        self.training()
        found = rows("iterations", self.path)["iterations"]
        reasons = {row["index"]: row["reason"] for row in found if row["is_outlier"]}
        # The GPU waits for the loader of step 20 at the end of iteration 19.
        self.assertEqual(list(reasons), [10, 19, 39])
        self.assertRegex(reasons[10], r"^(5\.9\d|6\.0\d) ms more in kernels: backward$")
        self.assertEqual(reasons[19], "8.00 ms more in code on the CPU: 'step/load'")
        self.assertIn("kernels: backward", reasons[39])
        self.assertEqual([row["index"] for row in found if row["is_warm_up"]], [0, 1])
        self.assertEqual(found[0]["reason"], "warm-up: 48.0 ms more in kernels: forward")

    def test_the_last_iteration_ends_before_what_follows(self):
        def step(program, index):
            program.now = max(program.now, program.free) + (500 * MS if index == 9 else 0)
            program.fetch()
            if index < 9:
                program.kernel("train", MS)
        self.write(step, 10)
        self.assertEqual(pick(rows("iterations", self.path)["iterations"], "duration_ns")[8:],
                         [(MS,)])

    def test_drift_makes_no_outliers(self):
        self.write(lambda program, index: program.kernel("shrinks", (400 - index) * 10 * US), 300)
        period, = rows("iterations", self.path)["period"]
        self.assertEqual((period["outliers"], period["warm_up"]), (0, 0))
        self.assertAlmostEqual(period["drift_pct"], 100 * (131 / 371 - 1), delta=0.5)
        self.assertIn("get shorter", period["text"])

    def test_a_change_of_pace(self):
        self.write(lambda program, index: program.kernel("solve", (4 if index < 70 else 1) * MS),
                   100)
        self.assertIn("changes at iteration 70, from 4.00 ms to 1.00 ms",
                      rows("iterations", self.path)["period"][0]["text"])

    def test_jitter_is_neither(self):
        for seed in range(8):
            chance = random.Random(seed)
            self.write(lambda program, _: program.kernel("k", int(chance.uniform(0.7, 1.3) * MS)),
                       100)
            self.assertEqual(pick(rows("iterations", self.path)["period"], "outliers", "drift_pct"),
                             [(0, None)])

    def test_selecting_iterations(self):
        starts = self.training()
        for value, first, after in (("10", 10, 11), ("3/5", 3, 6), (" 3 / 3", 3, 4)):
            self.assertEqual(pick(rows("summary", self.path, "--iteration", value)["overview"],
                                  "start_ns", "end_ns"), [(starts[first], starts[after])])
        same = ("--time", f"{starts[10]}/{starts[11]}")
        for words in (("why",), ("active",), ("stats", "-r", "cuda_gpu_kern_sum"),
                      ("sql", "SELECT count(*) FROM spans"),
                      ("export", "--to", "folded:gpu", "-o", "-")):
            self.assertEqual(run(words[0], self.path, *words[1:], "--iteration", 10).stdout,
                             run(words[0], self.path, *words[1:], *same).stdout)
        self.assertEqual(pick(rows("iterations", self.path, "--iteration", "38/")["iterations"],
                              "index", "is_outlier"), [(38, 0), (39, 1)])
        self.assertEqual(pick(report(self.path, "cuda_gpu_trace", "--iteration", 0, "--on",
                                     "kernel:backward"), "Name"), [("backward",), ("forward",)])

    def test_what_cannot_be_selected(self):
        self.training()
        self.assert_refused(["why", self.path, "--iteration", 40], "has the iterations 0 to 39")
        self.assert_refused(["iterations", self.path, "--on", "kernel:absent"], "matches nothing")
        self.assert_refused(["iterations", self.path, "--on", "nvtx:stpe"], "'step'")
        for flag, value in (("--iteration", "5/3"), ("--iteration", "x"), ("--iteration", ""),
                            ("--on", "step"), ("--on", "kernel:(")):
            self.assert_refused(["iterations", self.path, flag, value], status=2)

    def test_each_rank_has_its_row(self):
        for rank in range(2):
            with Export(self.folder / f"rank{rank}.sqlite") as export:
                program = Program(export)
                for _ in range(5):
                    program.kernel("work", (rank + 1) * MS)
        self.assertEqual(pick(rows("iterations", self.folder)["period"], "rank", "median_ns"),
                         [(0, MS), (1, 2 * MS)])


@needs_traces
class RealCaptures(Case):
    def period(self, name):
        return rows("iterations", TRACES / name)["period"][0]

    def test_known_loops(self):
        for name, marker, count, milliseconds, tolerance in (
                ("jetson/trt_image_20260419_005228.nsys-rep", "graph", 127, 16.8, 0.05),
                ("gpu-metrics/baseline_nvtx.nsys-rep", "nvtx:Batch", 59, 153, 0.5),
                ("training-2gpu/mfu_2gpu_before.sqlite", "kernel:", 17, 17, 0.5),
                ("training-2gpu/mfu_2gpu_after.sqlite", "kernel:", 15, 19.5, 0.5)):
            with self.subTest(name):
                period = self.period(name)
                self.assertEqual((period["marker"][:len(marker)], period["count"]), (marker, count))
                self.assertAlmostEqual(period["median_ns"] / MS, milliseconds, delta=tolerance)

    def test_gaussian_gets_shorter(self):
        path = TRACES / "gaussian/report5.sqlite"
        found = rows("iterations", path)
        self.assertEqual(pick(found["iterations"], "start_ns"),
                         query(path, "SELECT start FROM CUPTI_ACTIVITY_KIND_KERNEL JOIN StringIds "
                                     "ON id = shortName WHERE value = 'Fan1' ORDER BY start"))
        self.assertEqual(found["period"][0]["count"], 4095)
        self.assertIn("get shorter", found["period"][0]["text"])

    def test_every_marker_gives_its_loop_again(self):
        for name in ("training-2gpu/h100_2gpu_1s.sqlite",
                     "cloverleaf/perlmutter-cloverleaf-cuda.sqlite",
                     "power-iteration/power_iteration__baseline.sqlite",
                     "nvtx-only/poolformer.sqlite"):
            found = rows("iterations", TRACES / name)
            for period in found["period"] + found["other_periods"]:
                again, = rows("iterations", TRACES / name, "--on", period["marker"])["period"]
                self.assertEqual(again["count"], period["count"], period["marker"])

    def test_one_kernel_is_no_loop(self):
        self.assertIn("no loop", run("iterations", TRACES / "julia/report1.sqlite").stderr)
