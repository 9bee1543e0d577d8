"""Awkward shapes of input: very many names, very many threads, and a cold page cache."""
import sys
from pathlib import Path

from harness import ROOT, Bench, cold_seconds

sys.path.insert(0, str(ROOT / "tools"))
from synthetic import Export  # noqa: E402

LAUNCHES, REPEATS = 400_000, 3
COMMANDS = (["summary"], ["stats", "-r", "nvtx_sum", "--fold-names"])


def write_shape(path: Path, names: int, threads: int) -> Path:
    if not path.exists():
        with Export(path) as export:
            for number in range(LAUNCHES):
                start, tid = 100 * number, 1 + number * 7919 % threads
                export.range(start, start + 50, f"aten::mm, op_id = {100_000 + number % names}",
                             tid=tid)
                export.kernel(start + 30, start + 90,
                              correlation=export.call(start + 10, start + 20, tid=tid))
            export.repeat(REPEATS)
    return path


def shaped_traces(bench: Bench) -> list[Path]:
    return [write_shape(bench.folder / f"shape-{names}-{threads}.sqlite", names, threads)
            for names, threads in ((100, 2), (400_000, 2), (100, 1000))]


def run(bench: Bench) -> None:
    for words in COMMANDS:
        plain, named, threaded = bench.on_each(words, *shaped_traces(bench))
        for what, cost in (("400,000 names / 100", named), ("1,000 threads / 2", threaded)):
            bench.report(f"{words[0]}: {what}", cost.seconds / plain.seconds, "x",
                         f"{cost.seconds:.3f} s / {plain.seconds:.3f} s")

    trace = bench.trace()
    ours, cat = cold_seconds([bench.nspan, "summary", trace]), cold_seconds(["cat", trace])
    bench.report("cold page cache: summary / cat", ours / cat, "x", f"{ours:.2f} s / {cat:.2f} s")
