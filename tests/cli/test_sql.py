"""`nspan sql`, and reports that users write."""
import os
import re

from support import ROOT, TRACES, Case, needs_traces, pick, query, report, rows, run

EXAMPLES = ROOT / "examples" / "reports"


class Sql(Case):
    def setUp(self):
        super().setUp()
        with self.export() as export:
            export.kernel(0, 60, "a", correlation=export.call(0, 5, tid=7))
            export.kernel(40, 100, "b", stream=8)
            export.metric(0, 1, "SM Active", [(0, 100), (10, 0)])
            export.sample(50, ["f", "main"])
            for end in (10, 30):
                export.event("VULKAN_API", end - 1, end, "vkQueuePresentKHR")

    def values(self, text, *flags):
        return [tuple(row.values()) for row in rows("sql", self.path, text, *flags)]

    def test_the_model_has_names_and_the_selection(self):
        text = "SELECT count(*), sum(duration), active(start, end) FROM spans WHERE kind = 'kernel'"
        self.assertEqual(self.values(text), [(2, 120, 100)])
        self.assertEqual(self.values(text, "--time", "30/50"), [(2, 30, 20)])
        self.assertEqual(self.values(text, "--name", "b"), [(1, 60, 60)])
        for text, expected in (
                ("SELECT name, call, tid, call_end FROM launches",
                 [("a", "cudaLaunchKernel", 7, 5)]),
                ("SELECT sum(value * duration) / sum(duration) FROM counters", [(10,)]),
                ("SELECT time, symbol, stack FROM samples", [(50, "f", "f < main")]),
                ("SELECT api, duration FROM frames", [("vulkan", 20)]),
                ("SELECT pid(globalTid), tid(globalTid) FROM CUPTI_ACTIVITY_KIND_RUNTIME",
                 [(100, 7)])):
            self.assertEqual(self.values(text), expected)

    def test_the_input_stays_read_only(self):
        before = self.path.read_bytes()
        for text in ("DELETE FROM StringIds", "ALTER TABLE StringIds ADD x", "CREATE TABLE t(a)",
                     f"ATTACH '{self.path}' AS again", f"VACUUM INTO '{self.folder}/new'"):
            self.assert_refused(("sql", self.path, text), "read-only")
        self.assert_refused(("sql", self.path, "--scratch", f"ATTACH '{self.path}' AS a"), "attach")
        self.assert_refused(("sql", self.path, "SELECT load_extension('x')"), "SQL")
        self.assertEqual(self.values("DELETE FROM StringIds; SELECT count(*) FROM StringIds",
                                     "--scratch"), [(0,)])
        self.assertEqual(self.values("CREATE TEMP TABLE t AS SELECT 5; SELECT * FROM t"), [(5,)])
        self.assertEqual((self.path.read_bytes(), os.listdir(self.folder)),
                         (before, [self.path.name]))

    def test_scripts_as_they_are_saved(self):
        script = '\ufeff.mode column\r\n-- two\r\nSELECT "text" AS a;\r\n\r\nSELECT 1 AS b, 2 AS b'
        self.assertEqual(rows("sql", self.path, "--scratch", input=script),
                         {"result": [{"a": "text"}], "result_2": [{"b": 1, "b_2": 2}]})
        self.assert_refused(("sql", self.path, 'SELECT "nmae" FROM spans'), "no such column")
        self.assert_refused(("sql", self.path), "UTF-16", input="S\0E\0", status=2)

    def test_the_example_reports(self):
        flags = ("--report-dir", EXAMPLES, "--time", "30/70")
        self.assertEqual(pick(report(self.path, "stream_time", *flags), "stream", "active_ns"),
                         [(7, 30), (8, 30)])
        self.assertEqual(report(self.path, "stream_time:min_ns=31", *flags), [])
        self.assertEqual(report(self.path, "registers", *flags),
                         [{"registers": 32, "count": 2, "total_ns": 60}])
        listed = rows("reports", env={**os.environ, "NSPAN_REPORT_PATH": f"/none::{EXAMPLES}"})
        self.assertIn(("registers", "Kernels by registers per thread; needs a .sqlite export"),
                      pick(listed, "name", "summary"))

    def test_reports_are_not_taken_from_the_current_folder(self):
        self.assert_refused(("stats", self.path, "-r", "registers"), "no report", status=2,
                            cwd=EXAMPLES, env={**os.environ, "NSPAN_REPORT_PATH": ":"})

    def test_a_program_s_csv(self):
        program = self.folder / "mine"
        words = ("stats", self.path, "-r", "mine", "--report-dir", self.folder)
        program.write_text("#!/bin/sh\ncat \"$(dirname \"$0\")/out.txt\"\n")
        program.chmod(0o755)
        (self.folder / "out.txt").write_bytes(b'\xef\xbb\xbfa,b\r\n"x,""y""\nz",007\r\n\r\n,1.5')
        self.assertEqual(rows(*words), [{"a": 'x,"y"\nz', "b": "007"}, {"a": None, "b": 1.5}])
        for text, cause in (("a;b\n1;2", "semicolons"), ("a,b\n1", "row 1"), ('a\n"x', "quote")):
            (self.folder / "out.txt").write_text(text)
            self.assertIn(cause, run(*words, status=1).stderr)


@needs_traces
class NvidiasExamples(Case):
    def test_they_run_unchanged_on_a_scratch_copy(self):
        text = (TRACES.parent / "background/sqlite-examples.txt").read_text()
        path = TRACES / "cloverleaf/saxpy-mpi-cuda_nsys_perlmutter0.sqlite"
        first_word = re.compile(r"^(ALTER|CREATE|SELECT)\s", re.M)
        for title in ("Remove ranges overlapping", "Thread summary\n", "Thread running time",
                      "Profiled processes output", "DX12 API frame duration",
                      "GPU context switch events", "Rename CUDA kernels with NVTX"):
            section = text[text.index(title):]
            script = section[first_word.search(section).start():section.index("Results:")]
            table = rows("sql", path, "--scratch", input=script)
            self.assertEqual(bool(table), not title.startswith(("DX12", "GPU")), title)
        self.assertEqual([row["nvtxRange"] for row in table], ["saxpy"] * 5)

    def test_an_nsys_rep_has_the_tables_of_its_export(self):
        text = "SELECT count(*), sum(end - start) FROM CUPTI_ACTIVITY_KIND_KERNEL"
        found = rows("sql", TRACES / "gaussian/report5.nsys-rep", text)
        self.assertEqual([tuple(found[0].values())],
                         query(TRACES / "gaussian/report5.sqlite", text))
