"""Which NVTX ranges own GPU work: across threads, and through CUDA graphs."""
import os
import random
import sqlite3
import statistics
from collections import Counter, defaultdict
from contextlib import closing

from support import (TRACES, Case, ask, needs_traces, notes_of, pick, query, report, run,
                     union_length)
from synthetic import MARK, PID, PUSH_POP, START_END, global_id

HELPER, WORKER = PID + 7, PID + 9
STYLE_NAMES = {PUSH_POP: "PushPop", START_END: "StartEnd", None: ""}
WHOLE = {**os.environ, "NSPAN_LOAD": "whole"}


def launch(export, time, length=10, name="kernel", tid=PID, **more):
    """A call of 2 ns, whose kernel starts 5 ns after it."""
    export.kernel(time + 5, time + 5 + length, name,
                  correlation=export.call(time, time + 2, tid=tid), **more)


def node(export, time, number, original=None, tid=PID):
    export.event("CUDA_GRAPH_NODE_EVENTS", time, time, "node", tid=tid, graphNodeId=number,
                 originalGraphNodeId=original)


def gpu_of(start):
    return start % 3


class Attribution(Case):
    def tree(self, *flags, column="gpu_ns"):
        return dict(pick(report(self.path, "nvtx_tree", *flags), "path", column))

    def owned(self, *flags):
        return dict(pick(report(self.path, "nvtx_gpu_time", *flags), "name", "total_ns"))

    def launched(self, name, *flags):
        return sum(row["total_ns"]
                   for row in report(self.path, "active", "--launched-in", name, *flags))

    def folded(self, *flags):
        text = run("export", self.path, "--to", "folded:gpu", "-o", "-", *flags).stdout
        return {stack: int(weight)
                for stack, weight in (line.rsplit(" ", 1) for line in text.splitlines())}

    def assert_note(self, name, phrase, *flags):
        self.assertIn(phrase, " ".join(ask(self.path, [name], *flags).notes))


class Waiting(Attribution):
    def train(self, export, launches=5, stream=7):
        """Two steps. The helper launches 20 ns kernels during each backward pass."""
        for start in (0, 1000):
            export.range(start, start + 900, "step")
            export.range(start + 10, start + 90, "forward")
            launch(export, start + 20, name="forward")
            export.range(start + 100, start + 800, "backward")
            for number in range(launches):
                launch(export, start + 200 + 50 * number, 20, "gradient", HELPER, stream=stream)
            launch(export, start + 850, name="update")

    def test_an_unnamed_thread_is_known_by_taking_turns(self):
        with self.export() as export:
            self.train(export)
        self.assertEqual(self.tree(), {"step": 240, "step/backward": 200, "step/forward": 20})
        self.assertEqual(self.owned(), {"step": 240, "backward": 200, "forward": 20})
        self.assertEqual((self.launched("backward"), self.launched("backward/1")), (200, 100))
        self.assertEqual(self.folded(), {"step;backward;gradient": 200, "step;update": 20,
                                         "step;forward;forward": 20})
        for name in ("nvtx_tree", "nvtx_gpu_time"):
            self.assert_note(name, "200 ns of GPU work counts for the ranges of a thread that is "
                             "inferred")
        self.assert_note("active", "100 ns of GPU work counts", "--launched-in", "backward/0")

    def test_nvidias_reports_keep_their_rule_and_say_so(self):
        with self.export() as export:
            self.train(export)
        self.assertEqual(pick(report(self.path, "nvtx_gpu_proj_sum"), "Range", "Total GPU Ops"),
                         [("step", 4), ("forward", 2)])
        self.assertEqual(report(self.path, "cuda_gpu_kern_sum", "--filter-nvtx", "backward"), [])
        for name in ("nvtx_gpu_proj_sum", "nvtx_gpu_proj_trace", "nvtx_kern_sum",
                     "cuda_gpu_kern_sum:nvtx-name"):
            self.assert_note(name, "lacks the work of a thread that it waits for")
        self.assert_note("cuda_gpu_kern_sum", "leaves out what other threads launched",
                         "--filter-nvtx", "backward")
        self.assertEqual(ask(self.path, ["cuda_gpu_kern_sum"], "--filter-nvtx", "forward").notes,
                         [])

    def test_its_name_is_enough(self):
        with self.export() as export:
            self.train(export, launches=1, stream=8)
            export.thread("pt_autograd_0", tid=HELPER)
        self.assertEqual(self.tree()["step/backward"], 40)

    def test_its_own_ranges_go_under_the_one_that_waits(self):
        name = "autograd::engine::evaluate_function: MmBackward0"
        with self.export() as export:
            self.train(export, launches=1, stream=8)
            export.range(190, 210, name, tid=HELPER)
        self.assertEqual(self.tree(), {"step": 80, "step/backward": 40, "step/forward": 20,
                                       "step/backward/" + name: 20})
        self.assertEqual(self.folded()[f"step;backward;{name};gradient"], 20)

    def test_independent_threads_are_not_adopted(self):
        def during_calls(export):
            for start in (0, 1000):
                export.call(start + 190, start + 260, "cudaStreamSynchronize")

        def across_ranges(export):
            for start in (0, 1000):
                export.range(start + 290, start + 310, "logging")

        for why, arguments, more in (
                ("few launches", {"launches": 3}, None),
                ("its own stream", {"stream": 8}, None),
                ("its own name", {}, lambda export: export.thread("loader", tid=HELPER)),
                ("its own job", {}, lambda export: export.range(0, 2000, "job", tid=HELPER)),
                ("launches during calls", {}, during_calls),
                ("launches across ranges", {}, across_ranges)):
            with self.subTest(why):
                with self.export() as export:
                    self.train(export, **arguments)
                    if more:
                        more(export)
                self.assertEqual((self.tree()["step/backward"], self.owned()["step"],
                                  self.launched("backward")), (0, 40, 0))
                self.assert_note("active", "other threads launched during the range is left out",
                                 "--launched-in", "backward")

    def test_a_worker_beside_the_helper_changes_nothing(self):
        with self.export() as export:
            self.train(export)
            for time in range(3, 2000, 37):
                launch(export, time, 1, "decode", WORKER, stream=9)
        self.assertEqual(self.tree(), {"step": 240, "step/backward": 200, "step/forward": 20,
                                       "(outside any push/pop range)": len(range(3, 2000, 37))})

    @needs_traces
    def test_a_real_backward_pass(self):
        source = TRACES / "gpu-metrics/baseline_nvtx.nsys-rep"
        run("export", source, "--to", "sqlite", "-o", self.path)
        work = " UNION ALL ".join(f"SELECT end - start AS ns, correlationId FROM "
                                  f"CUPTI_ACTIVITY_KIND_{kind}" for kind in ("KERNEL", "MEMSET"))
        [(expected,)] = query(self.path, f"""
            WITH passes AS MATERIALIZED (
                SELECT start, end FROM NVTX_EVENTS LEFT JOIN StringIds ON id = textId
                WHERE coalesce(text, value) = 'Backward pass')
            SELECT sum(ns) FROM ({work}) JOIN CUPTI_ACTIVITY_KIND_RUNTIME r USING (correlationId)
            WHERE EXISTS (SELECT 1 FROM passes p WHERE p.start <= r.start AND r.end <= p.end)""")
        self.assertEqual(round(expected / 1e6, 1), 256.9)
        self.path = source
        self.assertEqual((self.tree("--fold-names")["Epoch/Train/Batch/Backward pass"],
                          self.owned()["Backward pass"], self.launched("Backward pass")),
                         (expected,) * 3)


class Graphs(Attribution):
    def setUp(self):
        super().setUp()
        with self.export() as export:
            export.range(0, 100_000, "all")
            export.range(10, 50, "capture")
            node(export, 20, 1)
            for time, number in ((60, 2), (70, 3)):  # a clone, and the instance of that
                node(export, time, number)
                node(export, time + 1, number, number - 1)
            export.range(90_000, 90_010, "replay")
            for time in (90_000, 91_000):
                launch(export, time, 40, graphNodeId=3)

    def test_a_capture_gets_its_replays_once(self):
        self.assertEqual(self.tree(), {"all": 80, "all/capture": 80, "all/replay": 40})
        self.assertEqual(self.tree(column="gpu_ops")["all"], 2)
        self.assertEqual(self.owned(), {"all": 80, "capture": 80, "replay": 40})
        self.assertEqual(self.launched("capture"), 80)
        self.assertEqual(self.folded(),
                         {"all;replay;capture;kernel": 40, "all;capture;kernel": 40})
        self.assert_note("nvtx_tree", "80 ns of GPU work in graph replays")

    @needs_traces
    def test_a_real_graph(self):
        """It has no ranges, so the test puts one around the creation of its first node."""
        self.path = self.folder / "real.sqlite"
        run("export", TRACES / "graph-nodes/pdl_2p2c.nsys-rep", "--to", "sqlite", "-o", self.path)
        [(time, thread, first)] = query(
            self.path, "SELECT min(start), globalTid, graphNodeId FROM CUDA_GRAPH_NODE_EVENTS")
        [(expected,)] = query(
            self.path, "SELECT sum(k.end - k.start) FROM CUPTI_ACTIVITY_KIND_KERNEL k JOIN "
            "CUDA_GRAPH_NODE_EVENTS USING (graphNodeId) WHERE originalGraphNodeId = ?", first)
        with closing(sqlite3.connect(self.path)) as db, db:
            db.execute("CREATE TABLE IF NOT EXISTS NVTX_EVENTS(start, end, eventType, text, "
                       "globalTid, domainId)")
            db.execute("INSERT INTO NVTX_EVENTS(start, end, eventType, text, globalTid, domainId) "
                       "VALUES(?, ?, ?, 'first', ?, 0)", (time - 1, time + 1, PUSH_POP, thread))
        self.assertEqual((self.tree()["first"], self.owned()["first"]), (expected, expected))

    def test_the_capture_may_lie_far_from_the_window(self):
        window = ("--time", "90900/91025")
        self.assertEqual(self.owned(*window), {"all": 20, "capture": 20})
        self.assertEqual(self.folded(*window), {"all;capture;kernel": 20})
        self.assertEqual(self.launched("capture", *window), 20)
        self.assertEqual(self.tree("--nvtx", "capture")["all/capture"], 80)

    def test_nvidias_reports_say_what_they_lack(self):
        self.assertNotIn(("capture",), pick(report(self.path, "nvtx_kern_sum"), "NVTX Range"))
        self.assert_note("nvtx_kern_sum", "lacks the work of its replays")
        self.assert_note("cuda_gpu_kern_sum", "leaves out later replays", "--filter-nvtx",
                         "capture")

    def test_a_circle_of_clones_owns_nothing(self):
        with self.export() as export:
            export.range(0, 50, "capture")
            node(export, 10, 1, 2)
            node(export, 20, 2, 1)
            launch(export, 100, graphNodeId=2)
        self.assertEqual(self.tree(), {"capture": 0, "(outside any push/pop range)": 10})


class Tree(Attribution):
    def test_a_range_that_ends_on_another_thread(self):
        with self.export() as export:
            export.range(0, 100, "request", style=START_END, endGlobalTid=global_id(PID, WORKER))
            launch(export, 10, 30)
        self.assertEqual((self.tree()["request"], self.owned()["request"],
                          self.launched("request")), (30, 30, 30))
        self.assert_note("nvtx_gpu_proj_sum", "ends on another thread")

    def test_gpus_add_up_and_can_decide_the_order(self):
        with self.export() as export:
            export.range(0, 50, "two GPUs")
            launch(export, 10, 100, device=0)
            launch(export, 20, 100, device=0, stream=8)
            launch(export, 30, 100, device=1)
            export.range(100, 900, "one GPU")
            launch(export, 200, 150)
        columns = ("name", "gpu_active_ns", "gpu_ns")
        self.assertEqual(pick(report(self.path, "nvtx_tree"), *columns),
                         [("one GPU", 150, 150), ("two GPUs", 120, 210)])
        self.assertEqual(pick(report(self.path, "nvtx_tree:sort=gpu"), "name"),
                         [("two GPUs",), ("one GPU",)])
        self.assert_refused(("stats", self.path, "-r", "nvtx_tree:sort=size"), "cpu or gpu",
                            status=2)

    def test_whole_graphs_are_noted(self):
        with self.export() as export:
            export.range(0, 50, "capture")
            export.gpu_work("GRAPH_TRACE", 110, 150, correlation=export.call(100, 102))
        self.assertIn("graphs were traced whole",
                      " ".join(notes_of(run("stats", self.path, "-r", "nvtx_tree"))))


class SlowTwin(Attribution):
    def write(self, export, chance):
        """Returns the ranges, and for each kernel its times and the places that it comes from."""
        ranges, kernels, nodes = [], [], {}
        export.thread("pt_autograd_0", tid=HELPER)
        export.thread("loader", tid=WORKER)
        threads, has_helper = (PID, HELPER, WORKER), chance.random() < 0.5
        for number in range(1, chance.choice((1, 6))):
            nodes[number] = (PID, time := chance.randrange(500), time)
            node(export, time, number)
        export.call(0, 1)
        for time in range(10, 4000, 10):
            tid = chance.choice(threads if has_helper else (PID, WORKER))
            correlation = export.call(time, time + 3, tid=tid)
            places = [(tid, time, time + 3)] + [(PID, time, time + 3)] * (tid == HELPER)
            for _ in range(chance.randrange(3)):
                start = time + chance.randrange(5, 300)
                end, number = start + chance.randrange(1, 50), chance.randrange(1, 30)
                export.kernel(start, end, correlation=correlation, graphNodeId=number)
                kernels.append((start, end, places + ([nodes[number]] if number in nodes else [])))
        for _ in range(120):
            start = chance.randrange(4000)
            ranges.append((start, start + chance.randrange(chance.choice((20, 60, 900))),
                           f"{chance.choice('abcdefgh')} {chance.randrange(3)}",
                           chance.choice(threads)))
        ranges.append((0, 1, "first 0", PID))
        if chance.random() < 0.6:
            ranges.sort()
        for start, end, name, tid in ranges:
            export.range(start, end, name, tid=tid, style=chance.choice((PUSH_POP, START_END)))
        export.range(15, None, "mark", style=MARK)
        return ranges, kernels

    def test_random_programs(self):
        for seed in range(25):
            chance = random.Random(seed)
            with self.export() as export:
                ranges, kernels = self.write(export, chance)
            low = chance.randrange(3500)
            for first, last, folds in ((0, 5000, False), (0, 5000, True), (low, low + 400, True)):
                expected = Counter()
                for start, end, places in kernels:
                    for name in {name.split()[0] if folds else name
                                 for begin, finish, name, owner in ranges for tid, a, b in places
                                 if tid == owner and begin <= a and b <= finish}:
                        expected[name] += max(0, min(end, last) - max(start, first))
                flags = ("--time", f"{first}/{last}", "--limit", 0) + ("--fold-names",) * folds
                with self.subTest(seed=seed, flags=flags):
                    self.assertEqual(self.owned(*flags), dict(+expected))
                    name = "a" if folds else ranges[5][2]
                    self.assertEqual(self.launched(name, *flags), expected[name])
                    self.assertEqual(ask(self.path, ["nvtx_gpu_time"], *flags),
                                     ask(self.path, ["nvtx_gpu_time"], *flags, env=WHOLE))

    def write_own_launches(self, export, chance):
        """Returns the ranges, outer ones first, and each kernel with the ranges around its launch.

        Ranges nest, overlap, or touch a launch that takes no time."""
        grain, longest = chance.choice((1, 10)), chance.choice((30, 300, 3000))
        started = chance.choice(("abc", "def"))
        sorts = [(name, PUSH_POP) for name in "abc"] + [(name, START_END) for name in started]
        ranges = {(tid, start, start + grain * chance.randrange(longest // grain)):
                  chance.choice(sorts) for tid in (PID, WORKER)
                  for start in chance.choices(range(10, 2000, grain), k=40)}
        ranges.update({(PID, 3000 + level * 9, 4000 - level * 9): ("a", PUSH_POP)
                       for level in range(30)})
        for (tid, start, end), (name, style) in ranges.items():
            export.range(start, end, name, tid=tid, style=style)
        order, kernels = sorted(ranges, key=lambda key: (key[1], -key[2])), []
        for time in range(10, 4000, 10):
            tid, returned = chance.choice((PID, WORKER)), time + chance.choice((0, 3))
            correlation = export.call(time, returned, tid=tid)
            around = [key for key in order
                      if key[0] == tid and key[1] <= time <= returned <= key[2]]
            for _ in range(chance.randrange(3)):
                start, name = time + chance.randrange(5, 300), chance.choice("xxxyz")
                end = start + chance.randrange(1, 50)
                export.kernel(start, end, name, correlation=correlation, device=gpu_of(start))
                kernels.append((start, end, name, tid, around))
        return ranges, kernels

    def check_kernel_sums(self, ranges, kernels):
        durations, instances = defaultdict(list), defaultdict(set)
        for start, end, name, tid, around in kernels:
            for key in around or [None]:
                title, style = ranges.get(key, ("", None))
                group = (title, STYLE_NAMES[style], tid, name)
                durations[group].append(end - start)
                instances[group] |= {key} - {None}
        found = {((row["NVTX Range"] or "").lstrip(":"), row["Style"], row["TID"],
                  row["Kernel Name"]): row for row in report(self.path, "nvtx_kern_sum")}
        self.assertEqual(set(found), set(durations))
        for group, own in durations.items():
            self.assertEqual(pick([found[group]], "NVTX Inst", "Kern Inst", "Total Time (ns)",
                                  "Med (ns)"),
                             [(len(instances[group]), len(own), sum(own), statistics.median(own))])
            self.assertAlmostEqual(found[group]["StdDev (ns)"],
                                   statistics.stdev(own) if own[1:] else 0, delta=0.06)

    def check_projections(self, ranges, kernels):
        work, expected = defaultdict(list), Counter()
        for start, end, _, _, around in kernels:
            for key in around:
                work[key] += [start, end]
        for key, times in work.items():
            name, style = ranges[key]
            expected[name, STYLE_NAMES[style]] += max(times) - min(times)
        self.assertEqual({(row["Range"].lstrip(":"), row["Style"]): row["Total Proj Time (ns)"]
                          for row in report(self.path, "nvtx_gpu_proj_sum")}, expected)

    def check_tree(self, ranges, kernels):
        """A pushed range lies under the last earlier one that ends no sooner."""
        paths, work = {}, defaultdict(dict)
        for key in sorted(ranges, key=lambda key: (key[1], -key[2])):
            outer = [paths[other] for other in paths if other[0] == key[0] and other[2] >= key[2]
                     and ranges[other][1] == ranges[key][1] == PUSH_POP]
            paths[key] = "/".join([*outer[-1:], ranges[key][0]])
        for number, (start, end, _, _, around) in enumerate(kernels):
            for key in around:
                work[paths[key]][number] = (start, end)
        found = pick(report(self.path, "nvtx_tree"), "path", "gpu_ops", "gpu_active_ns", "gpu_ns")
        self.assertEqual(
            {row for row in found if row[1] and row[0][0] != "("},
            {(path, len(own), union_length(own.values()),
              sum(union_length(time for time in own.values() if gpu_of(time[0]) == gpu)
                  for gpu in range(3))) for path, own in work.items()})

    def test_random_ranges_on_the_launching_thread(self):
        for seed in range(20):
            with self.export() as export:
                ranges, kernels = self.write_own_launches(export, random.Random(seed))
            stacks = Counter()
            for start, end, name, _, around in kernels:
                path = [ranges[key][0] for key in around if ranges[key][1] == PUSH_POP]
                stacks[";".join([*path, name])] += end - start
            with self.subTest(seed=seed):
                self.check_kernel_sums(ranges, kernels)
                self.check_projections(ranges, kernels)
                self.check_tree(ranges, kernels)
                self.assertEqual(self.folded(), stacks)

    def test_ranges_that_several_workers_share(self):
        copies, depth = 1001, 1001  # over a million ranges, and the middle falls inside a nest
        with self.export() as export:
            for level in range(depth):
                export.range(level, 5000 - level, "nested")
            launch(export, 2000)
            export.repeat(copies)
        found = ask(self.path, ["nvtx_gpu_time"], env={**os.environ, "NSPAN_THREADS": "2"})
        self.assertEqual(found.tables["nvtx_gpu_time"][""],
                         [{"total_ns": 10 * copies, "name": "nested"}])
