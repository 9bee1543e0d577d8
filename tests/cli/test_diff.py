"""The verdict of `diff`, its iterations, its test for noise, and its names."""
import json
import random

from loop_pairs import GEMM, STEP, US, Pairs, write_loop
from support import TRACES, Case, needs_traces, notes_of, pick, query, rows, run

SLOWER = {**STEP, GEMM: 800}
ALL_REDUCE = "ncclDevKernel_AllReduce_Sum_f32_RING_LL(ncclDevComm *)"


def verdict(*words):
    return rows("diff", *words)["verdict"][0]


def by_name(table):
    return {row["name"]: row for row in table}


class Verdict(Pairs):
    def test_it_leads_the_screen_and_names_the_cause(self):
        sides = self.pair({}, {"kernels": SLOWER, "host": 150})
        tables = rows("diff", *sides)
        self.assertEqual(list(tables)[:4], ["totals", "kernels", "calls", "ranges"])
        self.assertEqual(pick(tables["verdict"], "outcome", "measure", "before_ns", "after_ns"),
                         [("slower", "wall", 12 * 1001 * US, 12 * 1251 * US)])
        self.assertEqual(pick(tables["causes"], "cause", "change_ns"),
                         [("kernels", 2400 * US), ("host", 600 * US), ("launches", 0)])
        self.assertEqual(pick(tables["path"][:2], "name", "change_ns"),
                         [(GEMM, 2400 * US), ("step/load", 600 * US)])
        screen = run("diff", *sides).stdout
        self.assertLess(len(screen.splitlines()), 45)
        self.assertTrue(" ".join(screen.split()).startswith(
            "25.0% slower: the window takes 15.0 ms against 12.0 ms before (measured once). The "
            "critical path has 2.40 ms more in kernels (sgemm_kernel<float, 64>); 600 us more in "
            "code on the CPU ('step/load'). By class, the GPU spends 2.40 ms more in gemm."),
            screen)

    def test_noise_gets_no_explanation(self):
        draw = random.Random(3)
        options = {"count": 30, "host": lambda _: draw.uniform(0, 3000)}
        found = verdict(*self.pair(options, options))
        self.assertGreater(abs(found["change_pct"]), 5)
        self.assertEqual(found["outcome"], "no_clear_change")
        self.assertNotIn("critical path", found["verdict"])

    def test_a_small_steady_change_is_found_in_the_iterations(self):
        found = verdict(*self.pair({}, {"host": 130}))
        self.assertEqual(pick([found], "outcome", "measure", "before_ns", "after_ns"),
                         [("slower", "iteration", 1001 * US, 1031 * US)])

    def test_a_kernel_that_is_only_waited_for_is_not_blamed(self):
        for name, waits in (("before", False), ("after", True)):
            with self.export(name + ".sqlite") as export:
                export.kernel(10 * US, 500 * US, "beside", correlation=export.call(0, 10 * US))
                if waits:
                    export.call(10 * US, 500 * US, "cudaDeviceSynchronize")
                export.range((10 + 490 * waits) * US, (1000 + 490 * waits) * US, "host work")
        text = verdict(self.folder / "before.sqlite", self.folder / "after.sqlite")["verdict"]
        self.assertIn("490 us more in kernels (beside is waited for more, and is no slower", text)
        self.assertNotIn("By class", text)

    def test_of_many_ranks_the_late_one_explains_it(self):
        for rank in range(4):
            self.loop(f"before/rank{rank}", kernels={GEMM: 600, ALL_REDUCE: 50})
            self.loop(f"after/rank{rank}", kernels={GEMM: 900, ALL_REDUCE: 50} if rank == 2 else
                      {GEMM: 600, ALL_REDUCE: 350})
        tables = rows("diff", self.folder / "before", self.folder / "after", "--per-iteration")
        self.assertEqual(pick(tables["path"][:1], "name", "change_ns", "after_rank"),
                         [(GEMM, 300 * US, 2)])
        self.assertEqual(by_name(tables["kernels"])[ALL_REDUCE]["change_ns"], 900 * US)
        text = tables["verdict"][0]["verdict"]
        self.assertIn("of rank 2, which waits least, has 300 us more in kernels", text)
        self.assertIn("900 us more in communication, waiting included", text)


class PerIteration(Pairs):
    def test_all_tables_are_of_one_steady_iteration(self):
        sides = self.pair({"count": 20, "warm_up": 5000, "start_up": 9000},
                          {"count": 9, "kernels": SLOWER})
        tables = rows("diff", *sides, "--per-iteration", "--by", "class")
        self.assertEqual(pick(tables["totals"][:3], "before_ns", "after_ns"),
                         [(1001 * US, 1201 * US), (900 * US, 1100 * US), (101 * US, 101 * US)])
        self.assertEqual(pick(tables["kernels"], "change_ns", "before_count", "after_count",
                              "cause"), [(200 * US, 1, 1, "duration"), (0, 1, 1, "same")])
        self.assertEqual(pick(tables["classes"][:1], "class", "after_ns"), [("gemm", 800 * US)])
        self.assertEqual(by_name(tables["ranges"])["load"]["cause"], "same")
        self.assertNotIn("set up", by_name(tables["ranges"]))
        self.assertAlmostEqual(sum(row["change_ns"] for row in tables["path"]), 200 * US)
        self.assert_refused(("diff", *sides, "--per-iteration", "--per", "step"), "not both",
                            status=2)

    def test_without_it_unequal_sides_get_a_warning_and_a_verdict_per_iteration(self):
        done = run("diff", *self.pair({}, {"count": 10, "kernels": SLOWER}), "-f", "json")
        tables = json.loads(done.stdout)
        self.assertEqual(pick(tables["totals"][:1], "before_ns", "after_ns"),
                         [(12012 * US, 12010 * US)])
        self.assertEqual(pick(tables["verdict"], "outcome", "measure", "after_ns"),
                         [("slower", "iteration", 1201 * US)])
        self.assertEqual(pick(tables["path"][:1], "name", "change_ns"), [(GEMM, 200 * US)])
        self.assertEqual(len(notes_of(done)), 1, done.stderr)
        self.assertIn("12 before and 10 after", done.stderr)

    def test_the_mean_counts_and_not_the_median(self):
        sides = self.pair({"count": 31}, {"count": 31, "host": lambda i: 100 if i % 3 else 3100})
        self.assertEqual(verdict(*sides, "--per-iteration")["after_ns"], 2001 * US)

    def test_a_side_without_ranges_lends_its_marker(self):
        sides = self.pair({}, {"count": 7, "name": None, "kernels": SLOWER})
        for found in (verdict(*sides), verdict(*reversed(sides))):
            self.assertEqual(found["before_marker"], found["after_marker"])
            self.assertCountEqual((found["before_ns"], found["after_ns"]), (1001 * US, 1201 * US))

    def test_a_marker_that_now_runs_twice_in_a_step_does_not_halve_it(self):
        twice = [("a", 300), ("b", 300), ("a", 300), ("c", 300)]
        sides = self.pair({"name": None, "kernels": {"a": 300, "b": 300, "c": 300}},
                          {"name": None, "kernels": twice, "count": 20})
        found = verdict(*sides, "--per-iteration")
        self.assertEqual((found["before_ns"], found["after_ns"]), (1001 * US, 1301 * US))

    def test_loops_with_nothing_in_common_must_be_as_long(self):
        before, after = self.pair({"name": None}, {"name": None, "kernels": {"fused": 500}})
        self.assertIn("before, but by the kernel fused after",
                      verdict(before, after, "--per-iteration")["verdict"])
        longer = self.loop("longer", name=None, kernels={"fused": 500}, count=40)
        self.assert_refused(("diff", before, longer, "--per-iteration"), "may not be the same")
        self.assertEqual(verdict(before, longer)["measure"], "wall")
        self.assertEqual(verdict(before, longer, "--on", "kernel:gemm|fused")["after_ns"], 601 * US)

    def test_chosen_iterations_are_all_taken(self):
        sides = self.pair({}, {"host": lambda i: 100 + 10 * i})
        self.assertEqual(verdict(*sides, "--per-iteration", "--iteration", "3/5")["after_ns"],
                         1051 * US)


class Noise(Case):
    def compare(self, write):
        for side in (0, 1):
            with self.export(f"{side}.sqlite") as export:
                write(export, side)
        return rows("diff", self.folder / "0.sqlite", self.folder / "1.sqlite")

    def test_sizes_and_geometries_are_compared_with_their_like(self):
        draw = random.Random(1)

        def write(export, side):
            sizes = [1, 1000] * 20
            draw.shuffle(sizes)
            for i, size in enumerate(sizes):
                start = i * 10_000_000
                export.copy(start, start + size * (900 if side else 1000), size * 4096)
                export.kernel(start, start + size * (1100 if side else 1000), "grown", gridX=size)
                size = 1000 if side and i % 4 else size
                export.kernel(start, start + size * 1000, "more large", gridX=size)

        found = by_name(self.compare(write)["kernels"])
        for name, change in (("[CUDA memcpy Host-to-Device]", -10), ("grown", 10)):
            self.assertEqual(found[name]["cause"], "duration")
            self.assertAlmostEqual(found[name]["each_pct"], change)
            self.assertAlmostEqual(found[name]["high_pct"], change, delta=0.5)
        self.assertAlmostEqual(found["more large"]["each_pct"], 0)

    def test_places_in_the_iteration_are_compared_with_their_like(self):
        def write(export, side):
            write_loop(export, 23 if side else 14, [("k", 1000), ("k", 10)] + [("k", 500)] * side)

        row, = self.compare(write)["kernels"]
        self.assertEqual(row["cause"], "count")
        self.assertAlmostEqual(row["each_pct"], 0)

    def test_what_is_no_change_in_like_instances_is_remarked_on(self):
        def write(export, side):
            export.range(0, 100 + side, "once")
            for i in range(40):
                start = i * 100_000
                export.range(start, start + (90_000 if side and not i else 1000), "loader")
                export.kernel(start, start + 1000 - 300 * side, "tuned", blockX=128 << side)
                size = 10 if i % 4 <= 2 * side else 1
                export.copy(start, start + 1000 * size, size * 4096)

        tables = self.compare(write)
        self.assertEqual(pick(tables["ranges"], "name", "cause", "remark"),
                         [("loader", "duration", "first instance"),
                          ("once", "duration", "measured once")])
        self.assertEqual(pick(tables["kernels"], "cause", "remark"),
                         [("duration", "other mix"), ("duration", None)])

    def test_instances_that_the_window_cuts_get_no_test(self):
        sides = []
        for length in (100, 110):
            with self.export(f"{length}.sqlite") as export:
                for start in range(0, 5000, 1000):
                    export.range(start, start + 500, "outer")
                    export.range(start + 10, start + 10 + length, "inner")
            sides.append(self.folder / f"{length}.sqlite")
        ranges = by_name(rows("diff", *sides, "--nvtx", "inner")["ranges"])
        self.assertEqual(pick([ranges["outer"], ranges["inner"]], "change_ns", "remark"),
                         [(50, "cut off"), (50, None)])

    def test_runs_from_one_distribution_raise_one_alarm_in_twenty(self):
        draw = random.Random(5)

        def write(export, _):
            for i in range(4000):
                export.kernel(i * 10_000, i * 10_000 + round(draw.lognormvariate(7, 0.4)),
                              f"kernel_{i % 200}")

        causes = [row["cause"] for row in self.compare(write)["kernels"]]
        # 200 draws at 5% give from 2 to 20, but for 2 in 1,000 seeds.
        self.assertIn(causes.count("duration"), range(2, 21))


class Names(Pairs):
    def test_kernels_renamed_by_a_template_argument_are_matched(self):
        same = [(GEMM, "void sgemm_kernel<__half, (int)128>(__half *)"),
                ("void tile<float, 1>(float *)", "void tile<double, 1>(double *)"),
                ("void tile<float, 2>(float *)", "void tile<double, 2>(double *)")]
        other = [("void reduce<4, ns::SumOp<float>>(int)", "void reduce<4, ns::MaxOp<float>>(int)"),
                 ("void a::run<1>(int)", "void b::run<1>(int)"), ("plain(int)", "plain(float)"),
                 ("void split<1>(int)", "void split<2>(int)"), ("kept", "void split<3>(int)"),
                 ("void each<f()::[lambda() (instance 1)]>(int)",
                  "void each<f()::[lambda() (instance 2)]>(int)")]
        sides = self.pair(*({"kernels": {names[side]: 10 + 300 * (side and names is same[0])
                                         for names in same + other}, "count": 5}
                            for side in (0, 1)))
        tables = rows("diff", *sides)
        self.assertCountEqual(pick(tables["renamed"], "before_name", "name"), same)
        self.assertEqual(pick(tables["renamed"][:1], "change_ns", "cause"),
                         [(1500 * US, "duration")])
        self.assertEqual(pick(tables["path"][:1], "before_ns", "after_ns"), [(50 * US, 1550 * US)])
        self.assertEqual(pick([by_name(tables["kernels"])[name] for name in same[0]],
                              "change_ns", "cause"), [(-50 * US, "vanished"), (1550 * US, "new")])
        screen = run("diff", *sides, "--limit", 0).stdout
        self.assertRegex(screen, r"\+1.50 ms .* renamed, duration +sgemm_kernel<__half, 128>")
        self.assertNotIn("sgemm_kernel<float", screen)

    def test_ranges_fold_for_people_only(self):
        for side in (0, 1):
            with self.export(f"{side}.sqlite") as export:
                for i in range(6):
                    export.range(10 * i, 10 * i + 5, f"aten::to, op_id = {10 * side + i}")
        sides = self.folder / "0.sqlite", self.folder / "1.sqlite"
        self.assertEqual(len(rows("diff", *sides)["ranges"]), 12)
        self.assertRegex(run("diff", *sides).stdout, r"30 ns +6 .* same +aten::to\n$")


@needs_traces
class RealPairs(Case):
    def test_equal_windows_with_slower_layers(self):
        sides = [TRACES / f"training-2gpu/mfu_2gpu_{side}.sqlite" for side in ("before", "after")]
        # A layer runs this kernel once. It cuts the windows elsewhere than the marker does.
        before, after = (query(path, "SELECT (max(start) - min(start)) / (count(*) - 1.0) FROM "
                               "CUPTI_ACTIVITY_KIND_KERNEL JOIN StringIds ON id = demangledName "
                               "WHERE value LIKE '%GeluCUDAKernelImpl%' AND deviceId = 0")[0][0]
                         for path in sides)
        tables = rows("diff", *sides, "--gate", "iteration=5", "--fold-names", status=3)
        found, = tables["verdict"]
        self.assertEqual((found["outcome"], found["measure"]), ("slower", "iteration"))
        self.assertAlmostEqual(found["change_pct"], 100 * (after / before - 1), delta=3)
        self.assertEqual(tables["causes"][0]["cause"], "host")
        # With one geometry, it takes 7.8 ms and 0.1 ms by turns, on both sides.
        flash, = (row for row in tables["kernels"] if "flash_fwd_kernel" in row["name"])
        self.assertTrue(-2 < flash["low_pct"] < flash["high_pct"] < 2, flash)

    def test_pinned_uploads_and_a_loader_that_starts_sooner(self):
        done = run("diff", *(TRACES / f"gpu-metrics/{side}Optimization.nsys-rep"
                             for side in ("second", "first")), "--gate", 5, "-f", "json")
        tables = json.loads(done.stdout)
        uploads = by_name(tables["kernels"])["[CUDA memcpy Host-to-Device]"]
        self.assertEqual(uploads["cause"], "duration")
        # They take 170 to 177 us, against 266 to 392 us.
        self.assertTrue(50 < uploads["low_pct"] < uploads["high_pct"] < 131, uploads)
        self.assertEqual(pick([by_name(tables["ranges"])["Data loading"]], "cause", "remark"),
                         [("duration", "first instance")])
        self.assertRegex(done.stderr, r"warning: .* passed, but the run is 8[78]\.\d% slower")
