"""A report of about 10 million events against the export that it was made from."""
from __future__ import annotations

import sys
from pathlib import Path

from harness import Bench, output_of, run_once, side_by_side

SCALE = 0.615  # of the benchmark trace


def report_of(bench: Bench, export: Path) -> Path:
    path = export.with_suffix(".nsys-rep")
    if not path.exists():
        print(f"making {path}", flush=True)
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

    ours, theirs = side_by_side(*([bench.nspan, "summary", path] for path in (report, export)))
    bench.report("summary: time, report / export", ours.seconds / theirs.seconds, "x",
                 f"{ours.seconds:.2f} s / {theirs.seconds:.2f} s", at_most=1)
    bench.report("summary: peak memory, report / export", ours.peak_bytes / theirs.peak_bytes, "x",
                 f"{ours.peak_bytes / 1e6:.0f} MB / {theirs.peak_bytes / 1e6:.0f} MB", at_most=1)
