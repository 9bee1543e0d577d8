"""The main commands on the benchmark trace, against the sqlite3 shell, cat and DuckDB."""
from __future__ import annotations

import json
import shutil
import sys
from pathlib import Path

from harness import ROOT, Bench, Command, output_of, side_by_side

KERNELS = "CUPTI_ACTIVITY_KIND_KERNEL"

KERNEL_SUM = """
SELECT value AS name, sum("end" - start) AS total, count(*) AS count, avg("end" - start) AS mean,
       min("end" - start) AS least, max("end" - start) AS most {more}
FROM {kernels} JOIN {strings} ON id = demangledName GROUP BY value ORDER BY total DESC"""

BUSY = """
SELECT deviceId AS gpu,
       CAST(sum({larger}(0, "end" - {larger}(start, coalesce(reached, start)))) AS BIGINT) AS active
FROM (SELECT deviceId, start, "end", max("end") OVER (PARTITION BY deviceId ORDER BY start
      ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING) AS reached FROM {kernels})
GROUP BY deviceId"""


def values(command: Command, *columns: str) -> list[tuple[object, ...]]:
    return sorted(tuple(row[column] for column in columns)
                  for row in json.loads(output_of(command)))


def require_equal(what: str, ours: object, theirs: object) -> None:
    if ours != theirs:
        sys.exit(f"{what}: the results differ")


def count_events(bench: Bench, trace: Path) -> int:
    info = json.loads(output_of([bench.nspan, "info", trace, "-f", "json"]))
    return sum(kind["count"] for kind in info["kinds"])


def compare_with_duckdb(bench: Bench, trace: Path, kernel_sum: Command, active: Command) -> None:
    duckdb = shutil.which("duckdb") or output_of(
        [ROOT / "scripts" / "python-env", "duckdb", bench.build]).strip() + "/bin/duckdb"
    tables = {"kernels": f"SELECT start, end, deviceId, demangledName FROM {KERNELS}",
              "strings": "SELECT id, value FROM StringIds"}
    paths = {name: trace.with_suffix(f".{name}.parquet") for name in tables}
    for name, path in paths.items():
        if not path.exists():
            text = path.with_suffix(".csv")
            output_of(["sqlite3", "-csv", "-header", trace, f".output {text}", tables[name]])
            output_of([duckdb, "-c", f"COPY (FROM '{text}') TO '{path}'"])
            text.unlink()
    files = {name: f"'{path}'" for name, path in paths.items()}
    sums = [duckdb, "-json", "-c", KERNEL_SUM.format(
        more=', median("end" - start) AS median, stddev("end" - start) AS deviation', **files)]
    busy = [duckdb, "-json", "-c", BUSY.format(larger="greatest", **files)]
    require_equal("DuckDB's sums", values(kernel_sum, "Name", "Instances", "Med (ns)"),
                  values(sums, "name", "count", "median"))
    require_equal("DuckDB's busy time", values(active, "gpu", "active_ns"),
                  values(busy, "gpu", "active"))
    for what, ours, theirs, target, aim in (("kernel summary", kernel_sum, sums, None, 1.5),
                                            ("active by gpu", active, busy, 1.3, 3)):
        own, peer = side_by_side(ours, theirs)
        bench.report(f"{what}: DuckDB on Parquet / nspan", peer.seconds / own.seconds, "x",
                     f"{peer.seconds:.3f} s / {own.seconds:.3f} s", at_least=target)
        bench.report("  the aim", peer.seconds / own.seconds, "x", at_least=aim, is_aim=True)


def measure_why(bench: Bench, trace: Path) -> None:
    summary, why, shorter = side_by_side(
        [bench.nspan, "summary", trace], [bench.nspan, "why", trace],
        [bench.nspan, "why", bench.trace(0.1)], rounds=5)
    bench.report("why / summary", why.seconds / summary.seconds, "x",
                 f"{why.seconds:.3f} s, {why.peak_bytes / 1e6:.0f} MB", at_most=1.5)
    bench.report("why: 10 times the trace", why.seconds / shorter.seconds, "x",
                 f"{why.seconds:.3f} s / {shorter.seconds:.3f} s", at_most=11)


def measure_iterations(bench: Bench, trace: Path) -> None:
    stats: Command = [bench.nspan, "stats", trace, "-r"]
    alone, both = side_by_side([*stats, "summary"], [*stats, "summary,iterations"], rounds=5)
    bench.report("what iterations adds / summary", both.seconds / alone.seconds - 1, "x",
                 f"{both.seconds:.3f} s - {alone.seconds:.3f} s", at_most=0.5)


def measure_join(bench: Bench) -> None:
    trace, sums = bench.trace(0.1), "SELECT count(*) AS n, sum(k.start - a.end) AS queued FROM"
    ours: Command = [bench.nspan, "sql", trace, "-f", "json", f"""{sums} spans a JOIN spans k
        USING (pid, correlation_id) WHERE a.kind = 'api' AND k.kind = 'kernel'"""]
    theirs: Command = ["sqlite3", "-json", "-readonly", trace, f"""{sums}
        CUPTI_ACTIVITY_KIND_RUNTIME a JOIN {KERNELS} k USING (correlationId)
        WHERE a.globalTid >> 24 = k.globalPid >> 24"""]
    require_equal("join", values(ours, "n", "queued"), values(theirs, "n", "queued"))
    own, peer = side_by_side(ours, theirs, rounds=3)
    bench.report("join on correlation id: sqlite3 / nspan", peer.seconds / own.seconds, "x",
                 f"{peer.seconds:.3f} s / {own.seconds:.3f} s", at_least=0.8)


def run(bench: Bench) -> None:
    trace = bench.trace()
    kernel_sum: Command = [bench.nspan, "stats", trace, "-r", "cuda_gpu_kern_sum", "-f", "json"]
    active: Command = [bench.nspan, "active", trace, "--kind", "kernel", "--by", "gpu",
                       "-f", "json"]
    shell = ["sqlite3", "-json", "-readonly", str(trace)]
    sql_sum = [*shell, KERNEL_SUM.format(more="", kernels=KERNELS, strings="StringIds")]
    sql_busy = [*shell, BUSY.format(larger="max", kernels=KERNELS)]
    require_equal("kernel summary", values(kernel_sum, "Name", "Total Time (ns)", "Instances",
                                           "Min (ns)", "Max (ns)"),
                  values(sql_sum, "name", "total", "count", "least", "most"))
    require_equal("active time", values(active, "gpu", "active_ns"),
                  values(sql_busy, "gpu", "active"))

    for what, ours, theirs, target, aim in (("kernel summary", kernel_sum, sql_sum, 20, 35),
                                            ("active by gpu", active, sql_busy, 15, None)):
        first, peer, second = side_by_side(ours, theirs, ours, rounds=3)
        own = min(first.seconds, second.seconds)
        bench.report(f"{what}: sqlite3 / nspan", peer.seconds / own, "x",
                     f"{peer.seconds:.2f} s / {own:.3f} s", at_least=target)
        if aim:
            bench.report("  the aim", peer.seconds / own, "x", at_least=aim, is_aim=True)
    compare_with_duckdb(bench, trace, kernel_sum, active)

    cat, summary, named = side_by_side(
        ["cat", trace], [bench.nspan, "summary", trace],
        [bench.nspan, "stats", trace, "-r", "cuda_gpu_kern_sum:nvtx-name"])
    bench.report("summary / cat", summary.seconds / cat.seconds, "x",
                 f"{summary.seconds:.3f} s / {cat.seconds:.3f} s", at_most=8)
    bench.report("  the aim", summary.seconds / cat.seconds, "x", at_most=2, is_aim=True)
    bench.report("summary: peak memory", summary.peak_bytes / count_events(bench, trace),
                 "B/event", f"{summary.peak_bytes / 1e6:.0f} MB", at_most=24)
    bench.report("kernels by NVTX name / cat", named.seconds / cat.seconds, "x",
                 f"{named.seconds:.3f} s", at_most=15)
    measure_why(bench, trace)
    measure_iterations(bench, trace)
    measure_join(bench)
