"""Bad files and bad circumstances end in a message, and nothing is lost."""
import os
import resource
import signal
import sqlite3
import struct
import subprocess
import time
import unittest
from contextlib import closing

from support import BUILD, NSPAN, SANITIZE, Case, pick, query, report, rows, run
from sample import write_sample

KERNELS = "CUPTI_ACTIVITY_KIND_KERNEL"


def limit(kind, size):
    return lambda: resource.setrlimit(kind, (size, size))


class Files(Case):
    def write_kernels(self, count=3000):
        with self.export() as export:
            for start in range(count):
                export.kernel(10 * start, 10 * start + 5)

    def count(self, path=None):
        return rows("active", path or self.path)[0]["count"]

    def test_each_sort_of_wrong_file_is_named(self):
        self.write_kernels()
        whole = self.path.read_bytes()
        self.assert_refused(("summary", self.folder / "gone.sqlite"), "gone.sqlite", "no such file")
        (self.folder / "empty").mkdir()
        for command in ("summary", "info"):
            self.assert_refused((command, self.folder / "empty"), "is a folder")
        os.mkfifo(self.folder / "pipe.sqlite")
        self.assert_refused(("info", self.folder / "pipe.sqlite"), "pipe")
        for name, content, cause in (
                ("a.sqlite", b"", "is empty"), ("a.sqlite", whole[:9], "cut short"),
                ("a.sqlite", whole[:-5000], "cut short"), ("a.txt", b"hello", "not an Nsight"),
                ("a.sqlite", b"\x1f\x8b\x08", "gzip"), ("a.qdstrm", b"\0\1\2", ".qdstrm"),
                ("a.nsys-rep", b"version https://git-lfs.github.com/spec/v1", "Git LFS")):
            (self.folder / name).write_bytes(content)
            self.assert_refused(("summary", self.folder / name), name, cause)
        for table, cause in (("orders", "not an Nsight Systems export"),
                             (KERNELS, "no column 'start'")):
            with closing(sqlite3.connect(self.folder / f"{table}.db")) as db:
                db.execute(f"CREATE TABLE {table}(a)")
            self.assert_refused(("summary", self.folder / f"{table}.db"), cause)

    def test_names_and_locales_change_nothing(self):
        self.sample()
        expected = run("stats", self.path).stdout
        for name in ("with space.SQLITE", "трасса 名前?#%41.nsys-rep", "-dash", "file:x.sqlite",
                     os.fsdecode(b"latin\xe9.sqlite")):
            os.link(self.path, self.folder / name)
            for locale in ("C", "de_DE.UTF-8"):
                self.assertEqual(run("stats", "--", name, cwd=self.folder,
                                     env={**os.environ, "LC_ALL": locale}).stdout, expected)

    def test_a_live_log_is_read_and_nothing_is_left_beside_it(self):
        self.write_kernels(10)
        with closing(sqlite3.connect(self.path)) as db:
            db.executescript(f"PRAGMA journal_mode=WAL; DELETE FROM {KERNELS} WHERE start > 30")
            copy = self.folder / "copy"
            copy.mkdir()
            for name in (self.path.name, self.path.name + "-wal"):
                (copy / name).write_bytes((self.folder / name).read_bytes())
        for folder in (self.folder, copy):
            folder.chmod(0o555)
            before = {path: path.read_bytes() for path in folder.iterdir() if path.is_file()}
            self.assertEqual(self.count(folder / self.path.name), 4)
            self.assertEqual(before, {path: path.read_bytes() for path in folder.iterdir()
                                      if path.is_file()})
            folder.chmod(0o755)

    def test_tables_that_other_tools_rewrote(self):
        for setup, table in (("PRAGMA encoding='UTF-16'", "TABLE {}(start, end)"),
                             ("", "TABLE {}(start REAL, end TEXT)"),
                             ("", "TABLE {}(start PRIMARY KEY, END) WITHOUT ROWID")):
            self.path.unlink(missing_ok=True)
            with closing(sqlite3.connect(self.path)) as db:
                db.executescript(f"{setup}; CREATE {table.format(KERNELS.lower())};"
                                 f"INSERT INTO {KERNELS} VALUES (10, 30), (20, 50)")
            self.assertEqual(pick(rows("active", self.path), "total_ns", "active_ns"), [(50, 40)])

    def test_a_b_tree_that_loops(self):
        self.write_kernels()
        (root,), = query(self.path, "SELECT rootpage FROM sqlite_master WHERE name = ?", KERNELS)
        with open(self.path, "r+b") as file:
            file.seek((root - 1) * 4096 + 8)
            file.write(struct.pack(">I", root))
        self.assert_refused(("summary", self.path), "damaged", "loops")

    def test_a_view_that_never_ends(self):
        with self.export() as export:
            export.db.execute(f"CREATE VIEW {KERNELS} AS WITH RECURSIVE n(i) AS (SELECT 0 UNION "
                              "ALL SELECT i + 1 FROM n) SELECT i AS start, i AS end FROM n")
        self.assert_refused(("summary", self.path), "more rows than the file can hold")

    def test_rows_without_usable_times_are_counted(self):
        with self.export() as export:
            export.kernel(0, 10)
            export.kernel(50, 40)
            export.kernel(None, 40)
        self.assertEqual(self.count(), 1)
        notes = run("active", self.path).stderr
        self.assertIn("1 kernel row skipped, as the end is before the start", notes)
        self.assertIn("1 kernel row skipped, for lack of a start", notes)

    def test_timestamps_near_the_limits(self):
        for times in ((0, 2 ** 63 - 1), (-2 ** 63 + 1, 0), (2 ** 62, 2 ** 62 + 1)):
            with self.export() as export:
                export.kernel(*times)
            self.assert_refused(("summary", self.path), "timestamp", "2^62")
        with self.export() as export:
            for _ in range(3):
                export.kernel(-2 ** 62 + 1, 2 ** 62 - 1, correlation=export.call(0, 2 ** 62 - 1))
        for words in (("summary",), ("active",), ("stats", "-r", "cuda_gpu_kern_sum")):
            self.assert_refused((*words, self.path), "total is beyond the limit")

    def test_stated_limits(self):
        with self.export() as export:
            for depth in range(4097):
                export.range(depth, 10 ** 7 - depth, "r")
            export.sample(0, ["f"] * 10001)
        self.assert_refused(("stats", self.path, "-r", "nvtx_tree"), "limit of 4096")
        self.assert_refused(("stats", self.path, "-r", "functions"), "limit of 10000")
        self.assert_refused(("active", self.path, "--every", "1ns"), "1,000,000", status=2)
        self.assertEqual(report(self.path, "nvtx_sum")[0]["Instances"], 4097)
        for add in (lambda export, name: export.range(0, 1, name),
                    lambda export, name: export.kernel(0, 1, name)):
            with self.export() as export:
                add(export, "x" * (2 ** 20 + 1))
            self.assert_refused(("summary", self.path), "1 MiB")


class Circumstances(Case):
    def setUp(self):
        super().setUp()
        write_sample(self.path, 12)
        self.out = self.folder / "out.json"
        self.out.write_text("old")

    def assert_output_untouched(self):
        self.assertEqual((self.out.read_text(), sorted(os.listdir(self.folder))),
                         ("old", [self.path.name, self.out.name]))

    @unittest.skipIf(SANITIZE, "a sanitizer needs more address space than the cap")
    def test_a_memory_cap(self):
        with self.export() as export:
            export.range(0, 1, "r")
            export.db.execute("WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT"
                              " 600000) INSERT INTO NVTX_EVENTS(start, end, eventType, text) "
                              "SELECT i, i + 1, 59, 'name' || i FROM n")
        words = ("stats", self.path, "-r", "nvtx_sum", "-o", self.out)
        for megabytes in range(60, 200, 20):
            done = run(*words, status=1, preexec_fn=limit(resource.RLIMIT_AS, megabytes << 20))
            # GLib writes a line of its own first if what it lacks is a thread's lock or storage.
            self.assertRegex(done.stderr, r"\A(GLib .*\n)*nspan: .*out of memory.*\n\Z")
            self.assertFalse(done.stdout)
            self.assert_output_untouched()

    def test_a_full_disk(self):
        for words in (("stats", "-r", "cuda_gpu_trace"), ("export", "--to", "perfetto"),
                      ("export", "--to", "sqlite")):
            done = run(*words, self.path, "-o", self.out, status=1,
                       preexec_fn=limit(resource.RLIMIT_FSIZE, 100_000))
            self.assertIn("cannot write", done.stderr)
            self.assert_output_untouched()
        with open("/dev/full", "w") as full:
            self.assertIn("No space", run("summary", self.path, stdout=full, status=1).stderr)

    def test_ctrl_c(self):
        endless = ("WITH RECURSIVE n(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n) "
                   "SELECT i FROM n WHERE i <= 0")
        with subprocess.Popen([NSPAN, "sql", self.path, endless, "-o", self.out],
                              stderr=subprocess.PIPE,
                              preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
                              ) as process:
            while len(os.listdir(self.folder)) < 3 and process.poll() is None:
                time.sleep(0.01)
            process.send_signal(signal.SIGINT)
            self.assertIn(b"interrupted", process.stderr.read())
            self.assertEqual(process.wait(), -signal.SIGINT)
        self.assert_output_untouched()

    def test_a_file_that_is_cut_while_it_is_read(self):
        """The first report fills the pipe. The second is SQL, which loads only as it runs."""
        (self.folder / "late.sql").write_text("SELECT count(*) FROM spans")
        capture = self.path.with_suffix(".nsys-rep")
        subprocess.run([BUILD / "tests/make_report", self.path, capture], check=True)
        with subprocess.Popen([NSPAN, "stats", capture, "-r", "cuda_gpu_trace,late",
                               "--report-dir", self.folder],
                              stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
            process.stdout.read(1)
            os.truncate(capture, 2_000)
            process.stdout.read()
            self.assertIn(b"cut short while it was being read", process.stderr.read())
            self.assertEqual(process.wait(), 1)
