"""`nspan export`."""
import html
import json
import re
from collections import defaultdict

from chain import SCALE, write_chain
from support import TRACES, Case, needs_traces, pick, query, rows, run
from cluster import write_cluster
from synthetic import DOMAIN_CREATED, START_END
from synthetic_ncu import sample_report


class Export(Case):
    def setUp(self):
        super().setUp()
        with self.export() as export:
            export.range(0, None, "lib", style=DOMAIN_CREATED, domain=1)
            export.range(0, 5000, "outer")
            export.range(1000, 2000, "in;ner", domain=1)
            export.range(4000, 7000, "across", style=START_END)
            export.kernel(3000, 3501, "k", correlation=export.call(1100, 1200))
            export.kernel(3400, 6000, "lost")
            export.metric(0, 1, "SM Active", [(0, 100), (4000, 0)])
            export.sample(10, ["f", "main"])
            export.sample(4020, ["f", "main"])

    def text(self, target, *flags, path=None):
        out = self.folder / "out"
        run("export", path or self.path, "--to", target, "-o", out, *flags)
        return out.read_text()

    def events(self, *flags, path=None):
        by_phase = defaultdict(list)
        for event in json.loads(self.text("perfetto", "--no-path", *flags,
                                          path=path))["traceEvents"]:
            by_phase[event["ph"]].append(event)
        return by_phase

    def path_tracks(self, *flags, path=None):
        events = json.loads(self.text("perfetto", *flags, path=path))["traceEvents"]
        names = {(event["pid"], event["tid"]): event["args"]["name"]
                 for event in events if event["ph"] == "M"}
        tracks = defaultdict(list)
        for event in events:
            if event["ph"] == "X" and names[event["pid"], 0] == "Critical path":
                tracks[names[event["pid"], event["tid"]]].append(event)
        return tracks

    def assert_slices_nest(self, slices):
        open_ends = defaultdict(list)
        for event in sorted(slices, key=lambda event: (event["ts"], -event["dur"])):
            start = round(event["ts"] * 1000)
            end, ends = start + round(event["dur"] * 1000), open_ends[event["pid"], event["tid"]]
            while ends and ends[-1] <= start:
                ends.pop()
            self.assertLessEqual(end, ends[-1] if ends else end, event)
            ends.append(end)

    def test_perfetto(self):
        events = self.events()
        slices = {event["name"]: event for event in events["X"]}
        self.assertEqual((slices["k"]["ts"], slices["k"]["dur"]), (3, 0.501))
        self.assert_slices_nest(events["X"])
        (start,), (finish,) = events["s"], events["f"]
        self.assertEqual((start["id"], start["tid"], finish["tid"]),
                         (finish["id"], slices["cudaLaunchKernel"]["tid"], slices["k"]["tid"]))
        self.assertEqual([event["args"]["value"] for event in events["C"]], [100, 0])
        self.assertEqual({(event["name"], event["ts"], event["dur"]) for event in
                          self.events("--time", "5500/", "--kind", "gpu")["X"]},
                         {("lost", 5.5, 0.5)})

    def test_perfetto_has_the_critical_path(self):
        with self.export() as export:
            write_chain(export)
        slices = self.path_tracks()["critical path"]
        self.assertEqual(pick(slices, "ts", "dur", "cat"),
                         [(0, 400, "host"), (400, 10, "launches"), (410, 10, "launches"),
                          (420, 480, "kernels"), (900, 100, "host")])
        self.assertEqual(pick([slices[0], slices[3]], "name", "args"),
                         [("load data", {"is_inferred": False, "pid": 100, "tid": 100}),
                          (SCALE, {"is_inferred": False, "pid": 100, "gpu": 0, "stream": 7})])
        self.assertEqual(pick(self.path_tracks("--nvtx", "save")["critical path"], "ts", "name"),
                         [(900, "save")])
        self.assertEqual(self.path_tracks("--no-path"), {})

    def write_late_rank(self):
        """Rank 0 waits in a collective for rank 1, and then ends the job."""
        (folder := self.folder / "job").mkdir()
        for rank, (arrival, end) in enumerate(((100_000, 1_000_000), (600_000, 710_000))):
            with self.export(f"job/rank{rank}.sqlite") as export:
                thread = {"pid": 10 + rank, "tid": 10 + rank}
                export.range(0, arrival, ("<load early>", "<load late>")[rank], **thread)
                export.kernel(arrival + 2000, 700_000, "ncclDevKernel_AllReduce", pid=10 + rank,
                              correlation=export.call(arrival, arrival + 1000, **thread))
                export.call(arrival + 1000, 700_000, "cudaDeviceSynchronize", **thread)
                export.range(700_000, end, "save", **thread)
        return folder

    def test_the_path_goes_from_rank_to_rank(self):
        tracks = self.path_tracks(path=self.write_late_rank())
        self.assertEqual(pick(tracks["rank 1: critical path"][:1], "name", "ts", "dur"),
                         [("<load late>", 0, 600)])
        self.assertEqual(pick(tracks["rank 0: critical path"][-1:], "name", "ts", "dur"),
                         [("save", 700, 300)])
        self.assertEqual(sum(own["dur"] for track in tracks.values() for own in track), 1000)

    def test_the_page_starts_with_the_verdict(self):
        folder = self.write_late_rank()
        page = self.text("html", path=folder)
        (verdict,) = rows("why", folder)["verdict"]
        top = page[:page.index("<h2>")]
        self.assertIn("&lt;load late&gt;", top)
        self.assertIn(verdict["text"], html.unescape(top))
        self.assertIn(verdict["next"], html.unescape(top))
        self.assertEqual(page.count('class="verdict"'), 1)

    def test_exports_of_a_capture_without_cuda_have_no_path(self):
        with self.export() as export:
            export.range(0, 10, "alone")
        self.assertEqual(self.path_tracks(), {})
        self.assertNotIn('class="verdict"', self.text("html"))

    def test_perfetto_stays_exact_on_a_wall_clock(self):
        with self.export() as export:
            export.kernel(1_700_000_000_000_000_001, 1_700_000_000_000_000_002)
        trace = json.loads(self.text("perfetto"))
        self.assertEqual(trace["otherData"]["origin_ns"], "1700000000000000001")
        self.assertEqual([(event["cat"], event["ts"], event["dur"])
                          for event in trace["traceEvents"] if event["ph"] == "X"],
                         [("kernel", 0, 0.001), ("kernels", 0, 0.001)])

    @needs_traces
    def test_perfetto_has_every_span_of_a_real_capture(self):
        path = TRACES / "nvtx-only/poolformer.sqlite"
        slices = self.events(path=path)["X"]
        self.assertEqual([(len(slices),)], query(path, "SELECT count(end) FROM NVTX_EVENTS"))
        self.assert_slices_nest(slices)

    def test_folded(self):
        self.assertEqual(self.text("folded"), "main;f 2\n")
        self.assertEqual(self.text("folded", "--time", "0/100"), "main;f 1\n")
        for words in (("folded:gpu",), ("folded", "--kind", "kernel")):
            self.assertEqual(self.text(*words), "(unattributed);lost 2600\nouter;in:ner;k 501\n")

    def test_sqlite_holds_the_selection(self):
        out = self.folder / "part.sqlite"
        run("export", self.path, "--to", "sqlite", "-o", out, "--time", "0/3200")
        self.assertEqual(query(out, "SELECT text FROM NVTX_EVENTS"),
                         [("lib",), ("outer",), ("in;ner",)])
        self.assertEqual(query(out, "SELECT end FROM CUPTI_ACTIVITY_KIND_KERNEL"), [(3501,)])
        self.assertEqual(query(out, "SELECT start FROM COMPOSITE_EVENTS"), [(10,)])

    def test_the_page_stands_alone(self):
        page = self.text("html", path=self.sample())
        for finding in rows("analyze", self.path)[:3]:
            self.assertIn(finding["evidence"], html.unescape(page))
        self.assertEqual(page.count("<svg"), 4)  # two GPUs, in the chart and in the table
        self.assertNotRegex(page, r"src=|href=|<script|url\(")

    def test_the_page_tells_what_became_of_the_files(self):
        job = self.folder / "job"
        job.mkdir()
        skews = write_cluster(job, 3, straggler=1)
        (job / "job_42_3.sqlite").write_bytes(b"SQLite format 3\0")
        page = html.unescape(self.text("html", "--align", "nvtx:step", "--keep-going", "-q",
                                       path=job))
        self.assertRegex(page[:page.index("<h2>")], "(?s)Note: aligned by .*Note: skipped .*42_3")
        shifts = page[page.index("--align nvtx:step added"):]
        shifts = re.findall(r">(\d)</td><td[^>]*>([-+\d.]+) [mn]s<", shifts)
        self.assertEqual([rank for rank, _ in shifts], ["0", "1", "2"])
        for (_, shift), skew in zip(shifts, skews):
            self.assertAlmostEqual(float(shift), (skews[0] - skew) / 1e6, delta=0.06)
        self.assertEqual(page.count("nspan view "), 1)

    def test_a_page_is_not_of_profiles_and_timelines_together(self):
        files = [sample_report().write(self.folder / "a.ncu-rep"), self.path]
        for order in (files, files[::-1]):
            self.assert_refused(("export", *order, "--to", "html", "-o", "-"), "export them apart",
                                status=2)

    def test_a_failed_export_leaves_the_old_file(self):
        out = self.folder / "out"
        out.write_text("old")
        run("export", self.path, "--to", "perfetto", "-o", out, "--nvtx", "none", status=1)
        self.assertEqual((out.read_text(), len(list(self.folder.iterdir()))), ("old", 2))
        self.assert_refused(("export", self.path, "--to", "sqlite", "-o", self.path), "is an input",
                            status=2)
