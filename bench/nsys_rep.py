"""Long .nsys-rep files against their exports: a generated one, and real ones repeated."""
from __future__ import annotations

import sqlite3
import sys
from contextlib import closing
from pathlib import Path

from harness import TRACES, Bench, cold_seconds, output_of, run_once, side_by_side

SCALE = 0.615  # of the benchmark trace, for 10 million events
REPEATED_EVENTS = 5_000_000
REAL = {
    "kernels": "gaussian/report5.nsys-rep",
    "pytorch": "gpu-metrics/baseline_nvtx.nsys-rep",
    "tensorrt": "jetson/trt_image_20260419_005228.nsys-rep",
    "mpi": "jacobi/report6.qdrep",
}
METRICS = "gpu-metrics/secondOptimization.nsys-rep"
COMMANDS = {"summary": ["summary"], "stats": ["stats"],
            "kernel summary": ["stats", "-r", "cuda_gpu_kern_sum"]}


def fill_string_gaps(export: Path) -> None:
    """An .nsys-rep has a string for every id. So does a real export, unless it was cut down."""
    with closing(sqlite3.connect(export)) as db, db:
        db.execute("WITH ids(id) AS (SELECT 0 UNION ALL SELECT id + 1 FROM ids "
                   "WHERE id < (SELECT max(id) FROM StringIds)) "
                   "INSERT OR IGNORE INTO StringIds SELECT id, '' FROM ids")


def generated_pair(bench: Bench) -> tuple[Path, Path]:
    export = bench.trace(SCALE)
    path = export.with_suffix(".nsys-rep")
    if not path.exists():
        print(f"making {path}", flush=True)
        fill_string_gaps(export)
        partial = path.with_suffix(".partial")
        run_once([bench.build / "tests" / "make_report", export, partial])
        partial.replace(path)
    return path, export


def repeated(bench: Bench, name: str, source: str) -> Path:
    path = bench.folder / f"repeated-{name}.nsys-rep"
    if not path.exists():
        print(f"making {path}", flush=True)
        partial = path.with_suffix(".partial")
        # In a process of its own, as a child's peak memory starts at its parent's.
        run_once([sys.executable, "-B", Path(__file__).with_name("repeat_frames.py"),
                  TRACES / source, partial, str(REPEATED_EVENTS)])
        partial.replace(path)
    return path


def repeated_pair(bench: Bench, name: str) -> tuple[Path, Path]:
    path = repeated(bench, name, REAL[name])
    export = path.with_suffix(".sqlite")
    if not export.exists():
        run_once([bench.nspan, "export", path, "--to", "sqlite", "-o", export])
    return path, export


def with_metrics(bench: Bench) -> list[Path]:
    """One with a million CPU samples and 114 million of metrics, unless its source is absent."""
    return [repeated(bench, "metrics", METRICS)] if (TRACES / METRICS).exists() else []


def compare(bench: Bench, name: str, path: Path, export: Path) -> None:
    if len({output_of([bench.nspan, "active", each, "-f", "csv"]) for each in (path, export)}) != 1:
        sys.exit(f"{path} and its export give different answers; delete it and run again")
    for label, words in COMMANDS.items():
        ours, theirs = bench.on_each(words, path, export, rounds=5)
        bench.report(f"{name}: {label}, .nsys-rep / export", ours.seconds / theirs.seconds, "x",
                     f"{ours.seconds:.2f} s / {theirs.seconds:.2f} s, "
                     f"{ours.peak_bytes / 1e6:.0f} MB / {theirs.peak_bytes / 1e6:.0f} MB")


def run(bench: Bench) -> None:
    pair = generated_pair(bench)
    compare(bench, "generated", *pair)
    ours, theirs = (cold_seconds([bench.nspan, "summary", path]) for path in pair)
    bench.report("generated: summary, cold cache, .nsys-rep / export", ours / theirs, "x",
                 f"{ours:.2f} s / {theirs:.2f} s")
    for path in with_metrics(bench):
        for words in (["summary"], ["why"], ["stats", "-r", "functions"],
                      ["stats", "-r", "gpu_metrics"],
                      ["stats", "-r", "gpu_metrics", "--time", "+100s/+101s"]):
            cat, own = side_by_side(["cat", path], [bench.nspan, *words, path], rounds=2)
            bench.report(f"metrics: {' '.join(words)} / cat", own.seconds / cat.seconds, "x",
                         f"{own.seconds:.2f} s, {own.peak_bytes / 1e6:.0f} MB")
    for name, source in REAL.items():
        if (TRACES / source).exists():
            compare(bench, name, *repeated_pair(bench, name))
        else:
            print(f"{name}: skipped, as {TRACES / source} is absent")
