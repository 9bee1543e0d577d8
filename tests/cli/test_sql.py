"""`nspan sql`, and reports that users write."""
import csv
import os
import random
import re
import statistics
import unittest

from support import ROOT, TRACES, Case, needs_traces, pick, query, report, rows, run

EXAMPLES = ROOT / "examples" / "reports"
MANUAL = TRACES.parent / "background/sqlite-examples.txt"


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


class Functions(Case):
    def setUp(self):
        super().setUp()
        with self.export() as export:
            export.kernel(0, 60, b"gemm\xff_tn")

    def over(self, numbers, columns):
        listed = ", ".join(f"({i}, {'NULL' if x is None else x})" for i, x in enumerate(numbers))
        return [tuple(row.values()) for row in rows(
            "sql", self.path, f"WITH t(i, x) AS (VALUES {listed}) SELECT {columns} FROM t")]

    def test_percentiles_equal_python_s(self):
        noise = random.Random(1)
        for count in (2, 3, 10, 101, 400):
            numbers = [noise.choice((noise.randint(-5, 5), noise.uniform(-1e9, 1e9)))
                       for _ in range(count)]
            cuts = statistics.quantiles(numbers, n=1000, method="inclusive")
            found, = self.over([None, *numbers], "median(x), " + ", ".join(
                f"percentile(x, {p})" for p in (0, 25, 99.9, 100)))
            for own, expected in zip(found, (statistics.median(numbers), min(numbers), cuts[249],
                                             cuts[998], max(numbers)), strict=True):
                self.assertAlmostEqual(own, expected, delta=1e-3)

    def test_the_median_of_few_or_huge_values(self):
        for numbers, expected in (([None], None), ([7], 7), ([1, 2], 1.5), ([-1e308, 1e308], 0)):
            self.assertEqual(self.over(numbers, "median(x)"), [(expected,)])
        self.assertEqual(rows("sql", self.path, "SELECT median(1) AS m WHERE 0"), [{"m": None}])

    def test_the_median_over_a_window(self):
        self.assertEqual(self.over([9, 1, None, 5, None, None, None, 2],
                                   "median(x) OVER (ORDER BY i ROWS 2 PRECEDING)"),
                         [(9,), (5,), (5,), (3,), (5,), (5,), (None,), (2,)])
        self.assertEqual(self.over([1, 10, 2, 30, 9], "median(x) OVER (PARTITION BY i % 2)"),
                         [(2,), (2,), (2,), (20,), (20,)])

    def test_regexp(self):
        self.assertEqual(
            self.over(["'^gemm.*tn$'", "'GEMM'", "'(?i)GEMM'", "'m._'", "''", None],
                      "(SELECT value FROM StringIds WHERE id = 0) REGEXP x, x REGEXP 'GEMM'"),
            [(1, 0), (0, 1), (1, 1), (1, 0), (1, 0), (None, None)])

    def test_bad_arguments_are_errors(self):
        for call, cause in (("median('fast')", "finite numbers"), ("median(1e999)", "finite"),
                            ("percentile(x, 101)", "0 to 100"), ("percentile(x, NULL)", "0 to 100"),
                            ("percentile(x, x)", "one p"), ("x REGEXP 'a('", "meant literally")):
            self.assert_refused(
                ("sql", self.path, f"SELECT {call} FROM (SELECT 1 AS x UNION SELECT 2)"), cause)


@needs_traces
class Real(Case):
    def test_the_median_is_nvidia_s(self):
        with open(TRACES / "julia/report1_cuda_api_sum.csv", newline="") as reference:
            expected = {row["Name"]: float(row["Med (ns)"]) for row in csv.DictReader(reference)}
        found = rows("sql", TRACES / "julia/report1.sqlite",
                     "SELECT name, median(duration) AS m FROM spans WHERE kind = 'api' GROUP BY 1")
        self.assertEqual(dict(pick(found, "name", "m")), expected)

    @unittest.skipUnless(MANUAL.exists(), "the SQL examples of NVIDIA's manual are absent")
    def test_nvidia_s_examples_run_unchanged_on_a_scratch_copy(self):
        text = MANUAL.read_text()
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
