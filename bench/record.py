"""What recording costs the program, and that it loses nothing."""
from __future__ import annotations

import shutil
import sqlite3
import subprocess
import time
from contextlib import closing
from pathlib import Path

from harness import Bench, Command, output_of

RANGES = 1_000_000


def printed(command: Command) -> dict[str, int]:
    """The program times itself, which leaves out the start and the conversion."""
    return {line.split()[0]: int(line.split()[1]) for line in output_of(command).splitlines()}


def time_ranges(bench: Bench, record: Command, subject: Path) -> None:
    runs = [printed([*record, "--", subject, "timed", str(RANGES)]) for _ in range(5)]
    pair, clock = (min(run[key] for run in runs) / RANGES for key in ("ranges", "clocks"))
    bench.report("record: an NVTX push and pop", pair, "ns", f"a clock read takes {clock:.0f} ns",
                 at_most=round(max(150, 3 * clock)))


def count_losses(bench: Bench, record: Command, subject: Path, path: Path) -> None:
    each = 3_333_334  # in two threads and a child
    start = time.perf_counter()
    output_of([*record, "--", subject, "many", str(each)])
    seconds = time.perf_counter() - start
    with closing(sqlite3.connect(path)) as database:
        kept, = database.execute(
            "SELECT count(end) FROM NVTX_EVENTS WHERE text = 'step'").fetchone()
    bench.report("record: lost of ten million ranges", abs(3 * each - kept), "ranges",
                 f"{seconds:.1f} s with the conversion, {path.stat().st_size / 1e6:.0f} MB",
                 at_most=0)


def time_sampling(bench: Bench, record: Command, subject: Path) -> None:
    data = bench.folder / "perf.data"
    perf: Command = ["perf", "record", "-qNB", "-o", data, "-e", "cpu-clock", "-F", "1000"]
    if not shutil.which("perf") or subprocess.run([*perf, "true"]).returncode:
        print("skipped sampling, as perf is absent or not allowed")
        return
    prefixes: list[Command] = [[], [*record, "--"], perf, [*perf, "--call-graph", "dwarf"]]
    rounds = [[printed([*prefix, subject, "computes", "200"])["took"] for prefix in prefixes]
              for _ in range(15)]
    alone, *others = (min(times) for times in zip(*rounds))
    ours, flat, with_stacks = (100 * (took / alone - 1) for took in others)
    bench.report("record: slowdown at 1 kHz, above perf record's", ours - with_stacks, "points",
                 f"{ours:.1f}%; perf {with_stacks:.1f}% with stacks, {flat:.1f}% without",
                 at_most=2)
    for path in bench.folder.glob("perf.data*"):
        path.unlink()


def run(bench: Bench) -> None:
    path = bench.folder / "recording.sqlite"
    record: Command = [bench.nspan, "record", "-q", "-o", path]
    nvtx = bench.build / "tests/record/nvtx_subject"
    if nvtx.exists():
        time_ranges(bench, record, nvtx)
        count_losses(bench, record, nvtx, path)
    else:
        print("skipped NVTX, whose headers are absent")
    time_sampling(bench, record, bench.build / "tests/record/host_subject")
    path.unlink(missing_ok=True)
