"""One second of the benchmark trace, chosen by time and by NVTX ranges, against all of it."""
from __future__ import annotations

import json
import sqlite3
from contextlib import closing
from pathlib import Path

from harness import Bench, output_of, side_by_side

SECOND = 1_000_000_000
ONE_SECOND = ["--time", "+100s/+101s"]

LONGEST_RANGES = """
WITH ranges AS (SELECT coalesce(text, value) AS name, start, end FROM NVTX_EVENTS
                LEFT JOIN StringIds ON id = textId)
SELECT name, end - start FROM ranges
WHERE name = (SELECT name FROM ranges ORDER BY end - start DESC LIMIT 1) ORDER BY start"""


def one_second_of_ranges(trace: Path) -> list[str]:
    """Flags for instances of the longest range, from the middle on, that last a second or more."""
    with closing(sqlite3.connect(trace)) as db:
        instances = db.execute(LONGEST_RANGES).fetchall()
    flags: list[str] = []
    total = 0
    for index, (name, duration) in list(enumerate(instances))[len(instances) // 2:]:
        if total < SECOND:
            flags += ["--nvtx", f"{name}/{index}"]
            total += duration
    return flags


def run(bench: Bench) -> None:
    trace = bench.trace()
    for flags in (ONE_SECOND, one_second_of_ranges(trace)):
        active = json.loads(output_of([bench.nspan, "active", trace, *flags, "-f", "json"]))
        whole, narrow = side_by_side([bench.nspan, "summary", trace],
                                     [bench.nspan, "summary", trace, *flags], rounds=5)
        what = f"summary of {active[0]['window_ns'] / SECOND:.1f} s by {flags[0]} / of all"
        bench.report(f"{what}: memory", narrow.peak_bytes / whole.peak_bytes, "x",
                     f"{narrow.peak_bytes / 1e6:.0f} MB / {whole.peak_bytes / 1e6:.0f} MB",
                     at_most=0.25)
        bench.report(f"{what}: time", narrow.seconds / whole.seconds, "x",
                     f"{narrow.seconds:.2f} s / {whole.seconds:.2f} s")
