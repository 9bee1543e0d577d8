"""What the viewer's server says about iterations and unknown time."""
import random
from itertools import accumulate

from steps_loop import SLOW_STEP, US, step_length, write_lost_launch, write_steps
from support import Case, pick
from synthetic_ncu import sample_report
from test_view import records, serve

WALL_CLOCK = 1_700_000_000_000_000_000


def step_starts(origin, count):
    return list(accumulate(map(step_length, range(count - 1)), initial=origin + 10_001))


def marks_of(server, start=-2**62, end=2**62, slices=1, **more):
    return server.ask("iterations", start=str(start), end=str(end), slices=slices, **more)


class Marks(Case):
    def test_any_view_is_covered_exactly_by_few_marks(self):
        count = 1200
        with self.export() as export:
            write_steps(export, WALL_CLOCK, count)
        starts = step_starts(WALL_CLOCK, count)
        edges = [*starts, starts[-1] - 10_001 + 900 * US]
        chance = random.Random(17)
        with serve(self.path) as server:
            for _ in range(40):
                start = chance.choice(edges) + chance.choice((-1, 0, 1, -20_000 * US))
                end = start + chance.choice((1, 1000 * US, 77_777 * US, 2 * 10**9))
                slices = chance.choice((1, 7, 100))
                marks = marks_of(server, start, end, slices)["marks"]
                self.assertEqual(
                    [mark["first"] + i for mark in marks for i in range(mark["count"])],
                    [i for i in range(count) if edges[i] < end and edges[i + 1] > start])
                self.assertLess(len(marks), 5 * slices + 30)
                for mark in marks:
                    first, after = mark["first"], mark["first"] + mark["count"]
                    self.assertEqual((int(mark["start"]), int(mark["end"])),
                                     (edges[first], edges[after]))
                    self.assertTrue(mark["count"] == 1 or
                                    edges[after] - edges[first] <= (end - start) / slices)
                    notable = mark.get("notable", {"warmUp": 0, "outliers": 0})
                    self.assertEqual((notable["warmUp"], notable["outliers"]),
                                     (first == 0, first <= SLOW_STEP < after))

    def test_ranks_are_on_the_common_axis_and_the_first_with_a_loop_is_marked(self):
        with self.export("rank0.sqlite") as export:
            export.range(0, 1000, "launcher")
        for rank in (1, 2):
            with self.export(f"rank{rank}.sqlite") as export:
                write_steps(export, 10**9 * rank, 20 + rank, 100 + rank)
        with serve(self.folder, "--align", "start") as server:
            self.assertIsNone(marks_of(server, file=0)["loop"])
            for choice, file in (({}, 1), ({"file": 2}, 2)):
                answer = marks_of(server, **choice)
                self.assertEqual(pick([answer["loop"]], "file", "count", "pid"),
                                 [(file, 20 + file, str(100 + file))])
                self.assertEqual(int(answer["marks"][0]["start"]),
                                 int(server.layout["start"]) + 10_001)

    def test_flags_choose_the_loop_and_the_marks(self):
        with self.export() as export:
            write_steps(export)
        starts = step_starts(0, 20)
        with serve(self.path, "--iteration", "3/4") as server:
            self.assertEqual(server.layout["window"], [str(starts[3]), str(starts[5])])
            answer = marks_of(server, within=["--iteration", "3/4"])
            self.assertEqual(pick(answer["marks"], "first", "count"), [(3, 1), (4, 1)])
            self.assertEqual(answer["windows"], [server.layout["window"]])
            for flags, count in ((["--on", "kernel:update"], 40), ([], 20)):
                self.assertEqual(marks_of(server, selection=flags)["loop"]["count"], count)
            for request, phrase in (({"selection": ["--on", "kernel:none"]}, "matches nothing"),
                                    ({"selection": ["--time", "1/2"]}, "within"),
                                    ({"within": [1]}, "within"), ({"file": 1}, "file"),
                                    ({"slices": 0}, "slices"), ({"end": 0}, "end")):
                response = server.post("iterations",
                                       **{"start": 0, "end": 9, "slices": 1, **request})
                self.assertEqual(response.status, 400, request)
                self.assertIn(phrase, response.body.decode())

    def test_a_profile_has_no_marks_and_no_error(self):
        sample_report().write(profile := self.folder / "kernels.ncu-rep")
        with serve(profile) as server:
            self.assertEqual(marks_of(server), {"loop": None, "marks": [], "windows": []})
            self.assertEqual(server.ask("unknown"), {"files": [{}]})


class Requests(Case):
    def test_time_of_missing_work_is_unknown(self):
        with self.export() as export:
            write_lost_launch(export)
        with serve(self.path) as server:
            (start, end), = server.ask("unknown")["files"][0]["0"]
            self.assertTrue(400 * US <= int(start) <= 405 * US and 800 * US <= int(end) <= 810 * US)
            for query in ("why", "summary", "gaps:rows=100", "analyze"):
                notes = server.ask("report", query=query, limit=9)["notes"]
                self.assertIn("1 of 3 launches is missing", "".join(notes), query)

    def test_nvtx_match(self):
        with self.export() as export:
            for start, name in ((0, "load 1"), (100, "save"), (200, "load 2")):
                export.range(start, start + 100, name)
            export.kernel(50, 280, correlation=export.call(0, 10))
        flags, windows = ["--nvtx-match", "^load"], [["0", "100"], ["200", "300"]]
        with serve(self.path, *flags) as server:
            self.assertEqual(pick([server.layout], "selection", "window"), [(flags, ["0", "300"])])
            answer = server.statistics(*flags, "--kind", "kernel")
            self.assertEqual(pick(records(answer["tables"][0]), "active_ns"), [(130,)])
            self.assertEqual(answer["windows"], windows)
            answer = server.ask("report", query="summary", selection=flags, limit=9)
            self.assertEqual(answer["windows"], windows)
            self.assertIn("--nvtx-match '^load'", answer["command"])
