"""The Perfetto and folded exports, as their readers take them."""
import json
import re
import shutil
import subprocess
import unittest
from collections import Counter
from decimal import Decimal
from xml.etree import ElementTree

from support import ROOT, Case, run

FLAMEGRAPH = (shutil.which("flamegraph.pl")
              or shutil.which("/usr/share/perl5/Devel/NYTProf/flamegraph.pl"))
WALL_CLOCK = 1_700_000_000_000_000_000

# A kernel's name, and its frame. The nth kernel runs for 100 * n ns.
FRAMES = {"pass 2": "pass #2", "scale 1.5": "scale #1.5", "wide\u00a07": "wide\u00a0#7",
          "pad 3 ": "pad #3 ", "a;b": "a:b", "two\nlines 4": "two\\nlines #4",
          "unit\x1fseparator": "unit\\x1fseparator", "": "(unnamed)", "9": "9", "k9": "k9",
          "tab\t5": "tab\\t5", "and ...": "and ..."}
WEIGHTS = {frame: 100 * number for number, frame in enumerate(FRAMES.values(), 1)}


class Exports(Case):
    def write(self, target, *flags, path=None):
        out = self.folder / ("out.json" if target == "perfetto" else "out.folded")
        self.said = run("export", path or self.path, "--to", target, "-o", out, *flags).stderr
        return out

    def write_odd_kernels(self):
        with self.export() as export:
            export.range(0, 100, "step 3")
            for number, name in enumerate(FRAMES, 1):
                export.kernel(2000 * number, 2100 * number, name,
                              correlation=export.call(number, number + 1))
        return self.write("folded:gpu")

    def write_ranks(self, *starts):
        (folder := self.folder / "job").mkdir(exist_ok=True)
        for rank, start in enumerate(starts):
            with self.export(f"job/rank{rank}.sqlite") as export:
                export.event("OSRT_API", start, start + 5000, f"poll{rank}")
        return folder


class Perfetto(Exports):
    def times(self, *flags, path=None, phases="XC"):
        """The origin, and each event's name and time in the capture."""
        trace = json.loads(self.write("perfetto", *flags, path=path).read_text(),
                           parse_float=Decimal)
        timed = [event for event in trace["traceEvents"] if "ts" in event]
        self.assertEqual([event for event in timed if event["ts"] < 0], [])
        origin = int(trace["otherData"]["origin_ns"])
        return origin, [(event["name"], origin + int(event["ts"] * 1000)) for event in timed
                        if event["ph"] in phases]

    def test_the_earliest_rank_sets_one_shift_for_all(self):
        for starts, origin in (((7, 3), 0), ((7, -300, -20), -300), ((-20, -300), -300),
                               ((WALL_CLOCK + 9, WALL_CLOCK + 1), WALL_CLOCK + 1)):
            for old in self.folder.glob("job/*"):
                old.unlink()
            self.assertEqual(self.times(path=self.write_ranks(*starts)),
                             (origin, [(f"poll{rank}", at) for rank, at in enumerate(starts)]))
            self.assertEqual("origin_ns" in self.said, origin != 0)

    def test_only_what_is_written_moves_the_origin(self):
        folder = self.write_ranks(7, -300)
        self.assertEqual(self.times("--name", "poll0", path=folder), (0, [("poll0", 7)]))
        self.assertEqual(self.times("--time", "10/20", path=folder),
                         (0, [("poll0", 10), ("poll1", 10)]))
        self.assertEqual(self.times("--time", "10/20", "--edges", "overlap", path=folder),
                         (-300, [("poll0", 7), ("poll1", -300)]))

    def test_a_path_that_starts_before_its_rank_is_cut(self):
        """Rank 0 arrives last, and its capture starts 50 us after that of rank 1."""
        for rank, (end, arrival) in enumerate(((40_000, 30_000), (90_000, 60_000))):
            with self.export(f"rank{rank}.sqlite") as export:
                export.range(0, arrival, f"load{rank}")
                export.kernel(arrival + 100, end, "ncclDevKernel_AllReduce",
                              correlation=export.call(arrival, arrival + 50))
                export.call(arrival + 50, end, "cudaDeviceSynchronize")
                export.range(end, end + 5000 * (1 - rank), "save")
        origin, events = self.times(path=self.folder)
        self.assertEqual(origin, 0)
        self.assertEqual(events.count(("load0", 0)), 2)
        self.assertRegex(self.said, "50.* of the critical path lies before time 0")

    def write_counters(self):
        with self.export() as export:
            export.range(0, 400, "step")
            export.kernel(10, 20)
            export.metric(0, 1, "SM Active", [(-100, 1), (100, 2), (200, 3), (300, 4)])
            export.metric(1, 2, "DRAM Read", [(0, 5), (50, 6)])

    def test_counters_before_zero(self):
        self.write_counters()
        self.assertEqual(self.times("--gpu", 0, phases="C"),
                         (-100, [("SM Active", time) for time in (-100, 100, 200, 300)]))
        self.assertEqual(self.times("--kind", "nvtx", "--no-path"), (0, [("step", 0)]))

    def test_the_selection_applies_to_counters(self):
        self.write_counters()
        both = {"SM Active": [-100, 100, 200, 300], "DRAM Read": [0, 50]}
        for flags, expected in (
                ("", both), ("--kind kernel", {}), ("--track kernel:gpu=0", {}),
                ("--name DRAM", {"DRAM Read": [0, 50]}), ("--gpu 1", {"DRAM Read": [0, 50]}),
                ("--kind kernel --name kern --counters", both),
                ("--time 150/310", {"SM Active": [150, 200, 300], "DRAM Read": [150]}),
                ("--time 150/310 --edges overlap",
                 {"SM Active": [100, 200, 300], "DRAM Read": [50]}),
                ("--time 150/310 --edges inside", {"SM Active": [200]}),
                ("--time 150/160 --time 350/360", {"SM Active": [150, 350], "DRAM Read": [150]})):
            found = {}
            for name, time in self.times(*flags.split(), phases="C")[1]:
                found.setdefault(name, []).append(time)
            self.assertEqual(found, expected, flags)

    def test_nothing_selected_is_still_json(self):
        self.write_counters()
        self.assertEqual(self.times("--kind", "nvtx", "--name", "absent", "--no-path"), (0, []))


class Folded(Exports):
    def test_a_function_has_one_name_at_every_depth(self):
        with self.export() as export:
            export.sample(1, ["level 1", "main"])
            export.sample(2, ["f", "level 1", "main"])
        self.assertEqual(self.write("folded:cpu").read_text(),
                         "main;level #1 1\nmain;level #1;f 1\n")

    @unittest.skipUnless(FLAMEGRAPH, "flamegraph.pl is absent")
    def test_in_flamegraph_pl(self):
        done = subprocess.run(["perl", FLAMEGRAPH, self.write_odd_kernels()], check=True,
                              capture_output=True)
        self.assertEqual(done.stderr, b"")
        titles = ElementTree.fromstring(done.stdout).iterfind(".//{*}title")
        boxes = [re.fullmatch(r"(.*) \(([\d,]+) samples, [\d.]+%\)", own.text) for own in titles]
        total = sum(WEIGHTS.values())
        self.assertEqual({box[1]: int(box[2].replace(",", "")) for box in boxes},
                         {"all": total, "step 3": total, **WEIGHTS})


class Speedscope(Exports):
    def test_both_exports(self):
        folded = self.write_odd_kernels()
        trace = self.write("perfetto", path=self.write_ranks(7000, -3000))
        subprocess.run(["node", ROOT / "tests/viewer/speedscope.js", folded, trace], check=True,
                       timeout=300)
        stacks, timeline = (json.loads(path.with_name(path.name + ".read").read_text())
                            for path in (folded, trace))

        names = [frame["name"] for frame in stacks["shared"]["frames"]]
        weights, open_frames = Counter(), []
        for event in stacks["profiles"][0]["events"]:
            if event["type"] == "O":
                open_frames.append(names[event["frame"]])
            weights[tuple(open_frames)] += event["at"] * (-1 if event["type"] == "O" else 1)
            if event["type"] == "C":
                open_frames.pop()
        self.assertEqual(weights, {("step 3",): sum(WEIGHTS.values()),
                                   **{("step 3", frame): ns for frame, ns in WEIGHTS.items()}})

        # What speedscope saves counts from the first event of each thread.
        names = [frame["name"] for frame in timeline["shared"]["frames"]]
        self.assertEqual({(profile["name"][:6], profile["unit"], names[event["frame"]], event["at"])
                          for profile in timeline["profiles"] for event in profile["events"]},
                         {(f"rank {rank}", "microseconds", f"poll{rank}", at)
                          for rank in (0, 1) for at in (0, 5)})
