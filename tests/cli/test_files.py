"""Each run counts once, and no file is left out in silence."""
import gzip
import os
import shutil
import sqlite3
from contextlib import closing

from support import TRACES, Case, convert, needs_traces, notes_of, pick, query, report, rows, run
from synthetic import global_id
from synthetic_ncu import sample_report

START = 1_700_000_000 * 10 ** 9


class Runs(Case):
    def write(self, name, durations, start=START, length=None, host=None, rank=None, pid=100):
        """A kernel of each duration, one every microsecond."""
        with self.export(name) as export:
            if start:
                export.row("TARGET_INFO_SESSION_START_TIME", utcEpochNs=start)
            if length:
                export.row("ANALYSIS_DETAILS", duration=length)
            if host:
                export.row("TARGET_INFO_SYSTEM_ENV", name="Hostname", value=host)
            if rank is not None:
                export.row("MPI_RANKS", globalTid=global_id(pid), rank=rank)
            for number, duration in enumerate(durations):
                export.kernel(1000 * number, 1000 * number + duration, pid=pid)
        return self.folder / name

    def assert_total(self, paths, total, *phrases, flags=()):
        done = run("stats", *paths, "-r", "cuda_gpu_kern_sum", "-f", "csv", *flags)
        self.assertEqual(int(done.stdout.splitlines()[1].split(",")[1]), total)
        said = "\n".join(notes_of(done)).replace(f"{self.folder}/", "")
        for phrase in phrases:
            self.assertIn(phrase, said)
        return said

    def test_one_file_by_several_paths(self):
        path = self.write("rank3.sqlite", [5, 7], start=None)
        self.assert_total((path, path), 12, "given more than once")
        os.symlink(path, self.folder / "latest.sqlite")
        os.link(path, self.folder / "twin.sqlite")
        self.assert_total((self.folder, self.folder), 12,
                          "latest.sqlite is the same file as rank3.sqlite")

    def test_all_forms_of_a_run(self):
        for start in (START, None):
            export = self.write("run.sqlite", [5, 7], start)
            packed = self.folder / "run.sqlite.gz"
            packed.write_bytes(gzip.compress(export.read_bytes()))
            forms = (packed, convert(export), export)
            for paths in ((self.folder,), forms, forms[::-1]):
                self.assert_total(paths, 12, "is the same run as run.sqlite, which is read")
            self.assertEqual(self.assert_total(forms, 12, flags=["-q"]), "")

    def test_a_copy_under_another_name(self):
        for length in (None, 9000):
            shutil.copy(self.write("a.sqlite", [5], length=length), self.folder / "b.sqlite")
            self.assert_total((self.folder,), 5, "b.sqlite is the same run as a.sqlite")

    def test_ranks_are_not_copies(self):
        for first, second in ((dict(start=None), dict(start=None)), ({}, dict(start=START + 1)),
                              (dict(length=1), dict(length=2)), ({}, dict(pid=101)),
                              (dict(length=1, host="a"), dict(length=1, host="b")),
                              (dict(length=1, rank=0), dict(length=1, rank=1))):
            with self.subTest(second):
                self.write("r0.sqlite", [5], **first)
                self.write("r1.sqlite", [5], **second)
                self.assertEqual(self.assert_total((self.folder,), 10), "")
        self.write("r0.sqlite", [5, 6, 7])
        self.write("r1.sqlite", [5, 9, 7])
        self.assert_total((self.folder,), 39)

    def test_an_export_of_a_window_is_not_the_run(self):
        for start in (START, None):
            export = self.write("run.sqlite", [5, 7, 9], start)
            original = convert(export)
            run("export", original, "--to", "sqlite", "--time", "0/500", "-o", export)
            self.assert_total((export,), 5)
            self.assert_total((self.folder,), 21, "run.sqlite is the same run as run.nsys-rep",
                              "only a part")

    def test_the_fuller_of_two_exports(self):
        whole = self.write("z.sqlite", [5, 7, 9], length=9000)
        for name, window in (("a.sqlite", "0/500"), ("b.sqlite", "900/3000")):
            run("export", whole, "--to", "sqlite", "--time", window, "-o", self.folder / name)
        self.assert_total((self.folder,), 21)
        whole.unlink()
        self.assert_total((self.folder,), 16, "a.sqlite is the same run as b.sqlite")

    def test_a_stale_export_does_not_pass_a_gate(self):
        for old, new in ((START, START + 10 ** 9), (None, None)):
            (self.folder / "after").mkdir(exist_ok=True)
            original = convert(self.write("after/run.sqlite", [100, 300, 100], new))
            stale = self.write("after/run.sqlite", [100, 100, 100], old)
            before = shutil.copy(stale, self.path)
            done = run("diff", before, stale.parent, "--gate", 5, "-q", status=3)
            self.assertIn(f"left out {stale}: it is another run than {original}", done.stderr)
            self.assertIn("grew by 66.67%", done.stderr)
            self.assert_total((stale, original), 800, "different runs", "both are counted")

    def test_a_later_export_beats_an_earlier_original(self):
        convert(self.write("run.sqlite", [5]))
        self.write("run.sqlite", [7], START + 1)
        self.assert_total((self.folder,), 7, "left out run.nsys-rep")

    def test_a_bad_export_gives_way(self):
        export = self.write("run.sqlite", [1] * 500)
        original, whole = convert(export), export.read_bytes()
        for content in (b"", whole[:5000], bytes(16) + whole[16:], whole[:-4096] + b"\xff" * 4096):
            export.write_bytes(content)
            for paths in ((self.folder,), (export, original)):
                self.assert_total(paths, 500, "left out run.sqlite: ", "run.nsys-rep is read",
                                  flags=["-q"])
        export.unlink()
        self.assert_refused(("summary", export, original), "no such file")
        self.write("run.sqlite", [])
        self.assert_total((self.folder,), 500)

    def test_a_bad_original_gives_way_only_to_a_later_export(self):
        original = convert(self.write("run.sqlite", [5]))
        os.truncate(original, 50)
        os.utime(original, (0, 0))
        self.assert_total((self.folder,), 5, "left out run.nsys-rep: ")
        os.utime(original, (2 ** 32, 2 ** 32))
        self.assert_refused(("summary", self.folder), original, "cut short")

    def test_no_file_that_was_found_is_overwritten(self):
        convert(self.write("run.sqlite", [5]))
        sample_report().write(self.folder / "kernel.ncu-rep")
        (self.folder / "old.tar.gz").write_bytes(b"archive")
        before = {path: path.read_bytes() for path in self.folder.iterdir()}
        for path in before:
            for words in (("summary",), ("export", "--to", "sqlite"), ("diff", self.folder)):
                self.assert_refused((*words, self.folder, "-o", path), "is an input", status=2)
        self.assertEqual(before, {path: path.read_bytes() for path in self.folder.iterdir()})

    def test_what_else_a_folder_holds(self):
        (self.folder / "rank1.sqlite.xz").write_bytes(b"archive")
        self.assert_refused(("summary", self.folder), "rank1.sqlite.xz is an archive")
        kernels = self.folder / "run.ncu-rep"
        sample_report().write(kernels)
        self.assertEqual(report(self.folder, "cuda_gpu_kern_sum"),
                         report(kernels, "cuda_gpu_kern_sum"))
        self.write("run.sqlite", [5])
        self.assert_total((self.folder,), 5, "left out run.ncu-rep", "left out rank1.sqlite.xz")

    def test_many_ranks_make_few_notes(self):
        for rank in range(9):
            path = self.write(f"rank{rank}.sqlite", [rank], START + rank, 9000)
            shutil.copy(path, self.folder / f"rank{rank}_copy.sqlite")
        said = self.assert_total((self.folder,), 36, "6 more files")
        self.assertEqual(sum("same run" in line for line in said.splitlines()), 3)


@needs_traces
class RealRuns(Case):
    def test_two_ranks_in_both_forms(self):
        folder = TRACES / "saxpy-2ranks"
        kernels = sum(query(path, "SELECT count(*) FROM CUPTI_ACTIVITY_KIND_KERNEL")[0][0]
                      for path in folder.glob("*.sqlite"))
        self.assertEqual(pick(rows("stats", *folder.glob("*_nsys?.*"), "-r", "cuda_gpu_kern_sum"),
                              "Instances"), [(kernels,)])

    def test_an_export_that_nsys_limited(self):
        for path in (TRACES / "small-2026").glob("report1.*"):
            shutil.copyfile(path, self.folder / path.name)
        export = self.folder / "report1.sqlite"
        self.assertIn(f"same run as {export}", run("active", self.folder).stderr)
        with closing(sqlite3.connect(export)) as db, db:
            db.execute("UPDATE META_DATA_EXPORT SET value = '1s/2s' "
                       "WHERE name = 'EXPORT_PARAM_TIMES_TO_EXPORT'")
        self.assertIn(f"{export} is the same run", run("active", self.folder).stderr)
