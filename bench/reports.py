"""A report of about 10 million events against the export that it was made from."""
from __future__ import annotations

import sqlite3
import sys
from contextlib import closing
from pathlib import Path

from harness import Bench, cold_seconds, output_of, run_once

SCALE = 0.615  # of the benchmark trace
ROUNDS = 99  # the two times are close, and fewer rounds compare the machine's noise
SAME_MEMORY = 1.02  # the peak of one command on one file varies by 1-2% between runs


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

    ours, theirs = bench.on_each(["summary"], report, export, rounds=ROUNDS)
    bench.report("summary: time, report / export", ours.seconds / theirs.seconds, "x",
                 f"{ours.seconds:.2f} s / {theirs.seconds:.2f} s", at_most=1)
    bench.report("summary: peak memory, report / export", ours.peak_bytes / theirs.peak_bytes, "x",
                 f"{ours.peak_bytes / 1e6:.0f} MB / {theirs.peak_bytes / 1e6:.0f} MB",
                 at_most=SAME_MEMORY)

    ours, theirs = bench.on_each(["stats", "-r", "cuda_gpu_kern_sum"], report, export, rounds=7)
    bench.report("kernel summary: time, report / export", ours.seconds / theirs.seconds, "x",
                 f"{ours.seconds:.2f} s / {theirs.seconds:.2f} s")
    cold = [cold_seconds([bench.nspan, "summary", path]) for path in (report, export)]
    bench.report("summary, cold page cache: time, report / export", cold[0] / cold[1], "x",
                 f"{cold[0]:.2f} s / {cold[1]:.2f} s")
