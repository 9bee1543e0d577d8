"""What the command-line tests share: running nspan, fixtures, and the real captures."""
import csv
import io
import json
import os
import sqlite3
import subprocess
import sys
import tempfile
import unittest
from collections import namedtuple
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("NSPAN_BUILD", ROOT / "build"))
NSPAN = BUILD / "nspan"
SANITIZE = os.environ.get("NSPAN_SANITIZE", "")
TRACES = Path(os.environ.get("NSPAN_TRACES", ROOT.parent / "shared" / "traces"))
NOTE = "nspan: note: "

sys.path.insert(0, str(ROOT / "tools"))
import sample  # noqa: E402
import synthetic  # noqa: E402

needs_traces = unittest.skipUnless(TRACES.is_dir(),
                                   "the real captures are absent; `make captures` gets them")


def run(*words, status=0, program=NSPAN, **options):
    """Runs nspan and checks its exit status; None accepts any that is not a crash."""
    if "input" not in options:
        options.setdefault("stdin", subprocess.DEVNULL)
    options.setdefault("stdout", subprocess.PIPE)
    done = subprocess.run([program, *map(str, words)], stderr=subprocess.PIPE, encoding="utf-8",
                          timeout=120, **options)
    crashed = "Sanitizer" in done.stderr or "runtime error" in done.stderr
    if crashed or done.returncode not in ((0, 1, 2, 3) if status is None else (status,)):
        raise AssertionError(f"{words} exited with {done.returncode}: {done.stderr}")
    return done


def rows(*words, **options):
    return json.loads(run(*words, "-f", "json", **options).stdout)


def report(path, name, *flags):
    return rows("stats", path, "-r", name, *flags)


Answer = namedtuple("Answer", "tables notes")


def notes_of(done):
    return [line.removeprefix(NOTE) for line in done.stderr.splitlines() if line.startswith(NOTE)]


def tables_by_report(text, names):
    """Splits the JSON of one `stats` into each report's tables. A lone table is named ""."""
    found = json.loads(text)
    if len(names) == 1:
        return {names[0]: found if isinstance(found, dict) else {"": found}}
    return {name: {key[len(name) + 1:]: table for key, table in found.items()
                   if key == name or key.startswith(name + ".")} for name in names}


def ask(path, names, *flags, **options):
    """Runs the reports in one `stats`. Returns each one's tables, and the notes of all."""
    done = run("stats", path, *(word for name in names for word in ("-r", name)), "-f", "json",
               *flags, **options)
    return Answer(tables_by_report(done.stdout, names), notes_of(done))


def in_parallel(function, items):
    with ThreadPoolExecutor(min(4, os.cpu_count() or 1)) as pool:
        return list(pool.map(function, items))


def convert(export, *release):
    """Writes the .nsys-rep that the export could have come from, beside it."""
    path = export.with_suffix(".nsys-rep")
    run(export, path, *release, program=BUILD / "tests" / "make_report")
    return path


def read_csv(text):
    return list(csv.reader(io.StringIO(text, newline="")))


def pick(table, *columns):
    return [tuple(row[column] for column in columns) for row in table]


def query(path, sql, *parameters):
    """An independent answer, from Python's own SQLite."""
    with closing(sqlite3.connect(Path(path).resolve().as_uri() + "?immutable=1", uri=True)) as db:
        return db.execute(sql, parameters).fetchall()


def union_length(intervals):
    length, reached = 0, -2 ** 63
    for start, end in sorted(intervals):
        length += max(0, end - max(start, reached))
        reached = max(reached, end)
    return length


class Case(unittest.TestCase):
    maxDiff = 3000

    @classmethod
    def shared_folder(cls):
        """For setUpClass: it lasts until the class's last test has run."""
        folder = tempfile.TemporaryDirectory()
        cls.addClassCleanup(folder.cleanup)
        return Path(folder.name)

    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)
        self.path = self.folder / "capture.sqlite"

    def export(self, name=None):
        """Writes self.path, or another file beside it."""
        return synthetic.Export(self.folder / name if name else self.path)

    def sample(self):
        sample.write_sample(self.path)
        return self.path

    def assert_refused(self, words, *phrases, status=1, **options):
        """One line on stderr that has all the phrases, and nothing on stdout."""
        done = run(*words, status=status, **options)
        self.assertFalse(done.stdout)
        self.assertEqual(len(done.stderr.splitlines()), 1, done.stderr)
        for phrase in phrases:
            self.assertIn(str(phrase), done.stderr)
