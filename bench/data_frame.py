"""The benchmark trace's kernels into a pandas DataFrame, against pandas.read_sql."""
from __future__ import annotations

import json
import os
import sys

from harness import ROOT, Bench, output_of

# Each way runs in a fresh process, and the clock starts after the imports.
PROGRAM = """
import json, sqlite3, sys, time
import nspan, pandas, pyarrow
way, path = sys.argv[1:]
start = time.perf_counter()
if way == "read_sql":
    frame = pandas.read_sql('''
        SELECT start AS start_ns, "end" AS end_ns, "end" - start AS duration_ns, value AS name,
               globalPid >> 24 & 16777215 AS pid, deviceId, contextId, streamId, correlationId,
               gridX AS grid_x, gridY, gridZ, blockX, blockY, blockZ
        FROM CUPTI_ACTIVITY_KIND_KERNEL JOIN StringIds ON id = demangledName''',
        sqlite3.connect(path))
else:
    frame = getattr(nspan.open(path), way)(kind="kernel").to_pandas()
seconds = time.perf_counter() - start
sums = frame.groupby("name", observed=True)[["duration_ns", "grid_x", "pid"]].sum()
print(json.dumps([seconds, len(frame), sums.to_dict()]))
"""
ROUNDS = 3


def run(bench: Bench) -> None:
    python = os.environ.get("NSPAN_PYTHON") or output_of(
        [ROOT / "scripts" / "python-env", "test", bench.build]).strip() + "/bin/python"
    command = ["env", f"PYTHONPATH={bench.build / 'python'}", python, "-B", "-c", PROGRAM]
    ways = ["read_sql", "spans", "launches"]
    rounds = [[json.loads(output_of([*command, way, bench.trace()])) for way in ways]
              for _ in range(ROUNDS)]
    if any(answer[1:] != rounds[0][0][1:] for answer in rounds[0]):
        sys.exit("the data frames differ")
    peer, spans, launches = (min(answer[0] for answer in own) for own in zip(*rounds))
    bench.report("kernels in a DataFrame: pandas.read_sql / nspan", peer / spans, "x",
                 f"{peer:.2f} s / {spans:.3f} s, {rounds[0][0][1]:,} rows", at_least=10)
    bench.report("the same, and nspan adds launches and NVTX paths", peer / launches, "x",
                 f"{peer:.2f} s / {launches:.3f} s")
