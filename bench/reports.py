"""A report of about 10 million events against the export that it was made from."""
from __future__ import annotations

import sqlite3
import sys
from contextlib import closing
from pathlib import Path

from harness import Bench, output_of, run_once, side_by_side

SCALE = 0.615  # of the benchmark trace


def fill_string_gaps(export: Path) -> None:
    """A report has a string for every id. So does a real export, unless it was cut down."""
    with closing(sqlite3.connect(export)) as db, db:
        db.execute("WITH ids(id) AS (SELECT 0 UNION ALL SELECT id + 1 FROM ids "
                   "WHERE id < (SELECT max(id) FROM StringIds)) "
                   "INSERT OR IGNORE INTO StringIds SELECT id, '' FROM ids")


def report_of(bench: Bench, export: Path) -> Path:
    path = export.with_suffix(".nsys-rep")
    if not path.exists():
        print(f"making {path}", flush=True)
        fill_string_gaps(export)
        partial = path.with_suffix(".partial")
        run_once([bench.build / "tests" / "make_report", export, partial])
        partial.replace(path)
    return path


def run(bench: Bench) -> None:
    export = bench.trace(SCALE)
    report = report_of(bench, export)
    answers = {output_of([bench.nspan, "active", path, "-f", "csv"]) for path in (report, export)}
    if len(answers) != 1:
        sys.exit(f"{report} and its export give different answers; delete it and run again")

    ours, theirs = side_by_side([bench.nspan, "summary", report], [bench.nspan, "summary", export])
    bench.report("summary: time, report / export", ours.seconds / theirs.seconds, "x",
                 f"{ours.seconds:.2f} s / {theirs.seconds:.2f} s", at_most=1)
    bench.report("summary: peak memory, report / export", ours.peak_bytes / theirs.peak_bytes, "x",
                 f"{ours.peak_bytes / 1e6:.0f} MB / {theirs.peak_bytes / 1e6:.0f} MB", at_most=1)
