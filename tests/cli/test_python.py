"""The Python package, as far as that needs no other. python/tests has pandas and the like."""
import json
import math
import os
import re
import signal
import subprocess
import sys
import threading
import unittest
import urllib.request
import warnings

from support import BUILD, ROOT, SANITIZE, Case, ask, convert, notes_of, rows, run, tables_by_report
from cluster import write_cluster
from everything import MS, VARIANTS, pm_report_names, report_names, step_start, write_everything
from test_cases import Cells

if not SANITIZE:
    sys.path.insert(0, str(BUILD / "python"))
    import nspan

ENDLESS = "WITH RECURSIVE n(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n) SELECT max(i) FROM n"
needs_library = unittest.skipIf(SANITIZE, "Python cannot load a sanitized library")


def is_same(ours, printed, title):
    """JSON has 15 digits or one decimal, addresses in hexadecimal, and nested payloads."""
    if isinstance(ours, float) and isinstance(printed, (int, float)):
        is_rounded = title[0].isupper() or title.endswith("bandwidth")
        return math.isclose(ours, printed, rel_tol=1e-14, abs_tol=0.051 * is_rounded)
    if ours is None:
        return printed is None or (printed == "" and title[0].isupper())
    if isinstance(ours, int) and isinstance(printed, str):
        return ours % 2 ** 64 == int(printed, 16)
    return (json.loads(ours) if isinstance(printed, (dict, list)) else ours) == printed


class PythonCase(Case):
    def setUp(self):
        super().setUp()
        catcher = warnings.catch_warnings(record=True)
        self.warnings = catcher.__enter__()
        self.addCleanup(catcher.__exit__, None, None, None)
        warnings.simplefilter("always")


@needs_library
class SameAsTheCommand(PythonCase):
    def assert_same_tables(self, answer, expected):
        tables = {"": answer} if isinstance(answer, nspan.Table) else answer
        self.assertEqual(sorted(tables), sorted(expected))
        for name, table in tables.items():
            self.assertEqual(len(table), len(expected[name]), name)
            for ours, theirs in zip(table, expected[name]):
                self.assertEqual(len(ours), len(theirs), name)
                for (column, value), (title, printed) in zip(ours.items(), theirs.items()):
                    self.assertIn(column, (re.sub("_B$", "_bytes", title),
                                           title.rpartition(" (")[0]))
                    if not is_same(value, printed, title):
                        self.fail(f"{name}: {column} is {value!r}, not {printed!r}")

    def check(self, path, names, flags=(), opening={}, **options):
        done = run("stats", path, *(word for name in names for word in ("-r", name)), *flags,
                   "-f", "json:mem=B")
        expected, notes = tables_by_report(done.stdout, names), set()
        with nspan.open(path, **opening) as opened:
            for name in names:
                with self.subTest(report=name, flags=flags):
                    answer = opened.report(name, **options)
                    self.assert_same_tables(answer, expected[name])
                    notes.update(answer.notes)
        self.assertEqual(notes, set(notes_of(done)))

    def test_every_report_on_a_capture(self):
        path, names = write_everything(self.path), report_names() + VARIANTS
        self.check(path, names)
        window = f"{step_start(3) - 118_000}/{step_start(4) + 355_000}"
        self.check(path, names, ("--time", window, "--fold-names"), time=window, fold_names=True)

    def test_every_report_on_a_job(self):
        write_cluster(self.folder, 3, straggler=1)
        self.check(self.folder, report_names())
        self.check(self.folder, ["why", "spans", "cuda_gpu_kern_sum"],
                   ("--align", "collective", "--per-rank"), dict(align="collective", per_rank=True))

    def test_every_report_on_profiled_kernels(self):
        path = self.folder / "kernel.ncu-rep"
        subprocess.run([sys.executable, "-B", ROOT / "tools/synthetic_ncu.py", path], check=True)
        self.check(path, [*pm_report_names(), "summary", "spans", "counters"])

    def test_an_nsys_rep(self):
        self.check(convert(self.sample()), ["summary", "launches"])

    def test_sql_diff_and_the_catalogue(self):
        before, after = self.folder / "before", self.folder / "after"
        for folder, straggler in ((before, 0), (after, 1)):
            folder.mkdir()
            write_cluster(folder, 2, straggler, steps=10 + straggler)
        self.assert_same_tables(
            nspan.diff(before, nspan.open(after, per_rank=True), per_iteration=True, by="class",
                       gate={"iteration": 50, "wall": 50}),
            rows("diff", before, after, "--per-iteration", "--by", "class", "--gate",
                 "iteration=50", "--gate", "wall=50"))
        script = "SELECT name, avg(duration) AS mean_ns FROM spans GROUP BY name"
        self.assert_same_tables(nspan.open(self.sample()).sql(script, gpu=[0, 1]),
                                {"": rows("sql", self.path, script, "--gpu", "0,1")})
        self.assertEqual(nspan.catalogue()["reports"]["name"],
                         [row["name"] for row in rows("reports")])
        self.assertEqual(f"nspan {nspan.__version__}\n", run("--version").stdout)

    def test_arguments_by_keyword(self):
        opened = nspan.open(self.sample())
        for name, options, typed in (
                ("active", dict(by=["gpu", "class"], class_={"x": "gemm|nccl"}, exclusive=True),
                 "active:by=gpu+class:class=x=gemm|nccl:exclusive"),
                ("gaps", dict(rows=2, min="1us", gpu=None), "gaps:rows=2:min=1us"),
                ("why", dict(what_if={"gemm": 0.5}), "why:what-if=gemm=0.5")):
            self.assert_same_tables(opened.report(name, **options),
                                    ask(self.path, [typed]).tables[typed])


@needs_library
class Using(PythonCase):
    def open_kernels(self, count=3, name="kernel"):
        with self.export() as export:
            for number in range(count):
                export.kernel(2000 * number, 2000 * number + 1500, name)
        return nspan.open(self.path)

    def test_a_table_has_rows_and_columns_and_outlives_its_run(self):
        with self.open_kernels() as opened:
            table = opened.spans(time=(2500, None))
        self.assertEqual((len(table), table["start_ns"], table[-1]["end_ns"], len(table[1:])),
                         (2, [2500, 4000], 5500, 1))
        self.assertEqual((table.units["bytes"], table.status), ("B", "captured"))
        self.assertRaisesRegex(KeyError, "start_ns", lambda: table["start"])
        self.assertRaises(IndexError, lambda: table[2])
        self.assertRaisesRegex(nspan.UsageError, "closed", opened.spans)

    def test_errors(self):
        opened = self.open_kernels()
        self.assertRaisesRegex(nspan.InputError, "no such file", nspan.open, self.folder / "no")
        self.assertRaisesRegex(nspan.InputError, "no such column", opened.sql, "SELECT x")
        for phrase, call in (("gaps", lambda: opened.report("gap")),
                             ("kind", lambda: opened.spans(kinds="kernel")),
                             ("empty", lambda: opened.spans(gpu=[])),
                             ("empty", lambda: nspan.open([])),
                             ("whole number", lambda: opened.spans(time=(0.5, 1.5))),
                             ("zero byte", lambda: opened.spans(name="a\0b"))):
            self.assertRaisesRegex(nspan.UsageError, phrase, call)
        self.assertEqual(len(opened.spans()), 3)

    def test_what_nspan_cannot_decode_is_an_error_of_its_own(self):
        with self.export() as export:
            export.kernel(0, 10)
            export.event("MPI_RMA_EVENTS", 0, 10, "MPI_Put")
        self.assertRaises(nspan.NotDecodedError, nspan.open(self.path).report, "mpi_event_sum")

    def test_notes_are_warnings_of_the_calling_line(self):
        opened = self.open_kernels()
        del self.warnings[:]
        table = opened.samples()
        self.assertEqual((len(table), table.status, repr(table).splitlines()[0]),
                         (0, "not_captured", "samples: not captured"))
        self.assertEqual([(item.category, str(item.message), item.filename)
                          for item in self.warnings],
                         [(nspan.NotCapturedNote, table.notes[0], __file__)])

    def test_showing_keeps_a_name_text(self):
        name = "<script>alert('x')</script>\x1b[2J"
        table = self.open_kernels(1000, name).spans()
        page = Cells(table._repr_html_())
        self.assertEqual(page.tags, {"table", "caption", "thead", "tbody", "tr", "th", "td"})
        self.assertEqual(page.texts.count(name.replace("\x1b", "\\x1b")), 10)
        self.assertLessEqual({"spans: 1,000 rows", "duration_ns", "1.50 us"}, set(page.texts))
        self.assertNotIn("\x1b", repr(table))
        self.assertEqual(len(repr(table).splitlines()), 2 + 5 + 1 + 5)
        why = nspan.open(self.sample()).report("why")
        self.assertIn(why["verdict"][0]["text"], " ".join(repr(why).split()))
        self.assertEqual(why._repr_html_().count("<table"), len(why))

    def test_the_current_folder_may_change(self):
        write_cluster(self.folder, 2, straggler=0)
        self.addCleanup(os.chdir, os.getcwd())
        os.chdir(self.folder)
        opened = nspan.open(".")
        os.chdir("/")
        self.assertEqual(set(opened.spans()["rank"]), {0, 1})

    @unittest.skipUnless(os.path.exists("/proc/self/io"), "the system does not count bytes read")
    def test_a_window_narrows_loading_and_a_whole_load_is_kept(self):
        def bytes_read_by(call, **options):
            def so_far():
                with open("/proc/self/io", encoding="ascii") as counts:
                    return int(counts.readline().split()[1])
            before = so_far()
            call(kind="kernel", **options)
            return so_far() - before

        with self.export() as export:
            export.kernel(0, MS)
            export.db.execute("UPDATE CUPTI_ACTIVITY_KIND_KERNEL SET graphNodeId = zeroblob(100)")
            export.repeat(20_000)
        opened, size = nspan.open(self.path), self.path.stat().st_size
        bytes_read_by(opened.spans, time="1s/1.005s")  # this one also surveys the file
        self.assertLess(bytes_read_by(opened.spans, time="9s/9.005s"), size / 4)
        self.assertGreater(bytes_read_by(opened.spans), size / 2)
        self.assertLess(bytes_read_by(opened.spans), size / 100)

    def test_threads_share_a_run(self):
        opened, counts = self.open_kernels(50), {}

        def count(number):
            counts[number] = len(opened.spans(time=(0, 2000 * number)))
        threads = [threading.Thread(target=count, args=(number,)) for number in range(1, 9)]
        for method in ("start", "join"):
            for thread in threads:
                getattr(thread, method)()
        self.assertEqual(counts, {number: number for number in range(1, 9)})

    def test_ctrl_c_stops_a_call_that_would_never_end(self):
        """The callback can only run, and send the signal, because the call has let the GIL go."""
        fractions = []

        def interrupt(fraction):
            fractions.append(fraction)
            if is_armed:
                signal.raise_signal(signal.SIGINT)
        self.addCleanup(signal.signal, signal.SIGINT,
                        signal.signal(signal.SIGINT, signal.default_int_handler))
        is_armed = False
        opened = nspan.open(self.open_kernels().files["path"], progress=interrupt)
        is_armed = True
        self.assertRaises(KeyboardInterrupt, opened.sql, ENDLESS)
        is_armed = False
        self.assertEqual(len(opened.spans()), 3)
        self.assertEqual(fractions[-1], 1)

    def test_the_viewer(self):
        opened = self.open_kernels()
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with opened.view(no_open=True, time=(0, 3000), fold_names=False) as viewer:
            with direct.open(viewer.url) as page:
                self.assertIn(b"<html", page.read())
            self.assertIn(viewer.url, viewer._repr_html_())
        self.assertRaises(OSError, direct.open, viewer.url)
        self.assertRaisesRegex(nspan.UsageError, "^--port", opened.view, port="x")

    def test_the_command(self):
        environment = {**os.environ, "PYTHONPATH": str(BUILD / "python")}
        self.assertEqual(run("-B", "-m", "nspan", "summary", self.sample(), program=sys.executable,
                             env=environment).stdout, run("summary", self.path).stdout)
