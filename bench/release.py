"""The commands of the other benchmarks, against the latest release."""
from __future__ import annotations

import time
from collections.abc import Iterator
from pathlib import Path

import nsys_rep
import ranks
import shapes
import viewer
import windows
from harness import Bench, side_by_side

MOST_SLOWDOWN = 1.1


def commands(bench: Bench) -> Iterator[tuple[list[str], Path, float]]:
    """Each with its input, and the share of the release's time that it may take."""
    trace, window = bench.trace(), ["summary", *windows.ONE_SECOND]
    for words in (["stats", "-r", "cuda_gpu_kern_sum"], ["active", "--kind=kernel", "--by=gpu"],
                  ["stats", "-r", "cuda_gpu_kern_sum:nvtx-name"],
                  ["summary", "--time", "+50s/+250s"], ["summary", "--time", "+50s/+500s"]):
        yield words, trace, MOST_SLOWDOWN
    yield ["stats", "-r", "nvtx_tree", "--fold-names"], trace, 0.5
    yield (["export", "--to", "sqlite", "-o", str(bench.folder / "copy.sqlite")],
           bench.trace(0.1), 0.5)
    reports = [nsys_rep.generated_pair(bench)[0], *nsys_rep.with_metrics(bench)]
    for path in (trace, *reports):
        yield ["summary"], path, 0.75
        yield window, path, 0.5
    for words in (["stats"], ["stats", "-r", "cuda_gpu_kern_sum"]):
        yield words, reports[0], MOST_SLOWDOWN
    for words in ranks.COMMANDS:
        yield words, ranks.rank_folders(bench)[1], MOST_SLOWDOWN
    for path in shapes.shaped_traces(bench):
        for words in shapes.COMMANDS:
            yield words, path, MOST_SLOWDOWN


def time_viewer(nspan: Path, trace: Path) -> dict[str, float]:
    began = time.perf_counter()
    with viewer.viewing(nspan, trace) as client:
        return {"loading": time.perf_counter() - began,
                **{f"{what}, p95": viewer.percentile_95(seconds)
                   for what, seconds in viewer.time_requests(client).items()}}


def run(bench: Bench) -> None:
    release = bench.build / "release" / "nspan"
    if not release.exists():
        print("skipped, as the release could not be built without the git history")
        return
    for words, path, target in commands(bench):
        ours, theirs = side_by_side([bench.nspan, *words, path], [release, *words, path], rounds=5)
        bench.report(" ".join(words[:4]), ours.seconds / theirs.seconds, "x",
                     f"{ours.seconds:.3f} s / {theirs.seconds:.3f} s, {ours.peak_bytes / 1e6:.0f} "
                     f"MB / {theirs.peak_bytes / 1e6:.0f} MB, {path.name}", at_most=target)

    rounds = [[time_viewer(nspan, bench.trace()) for nspan in (bench.nspan, release)]
              for _ in range(5)]
    for what in rounds[0][0]:
        own, peer = (min(each[what] for each in side) for side in zip(*rounds))
        bench.report(f"view: {what}", own / peer, "x",
                     f"{1000 * own:.1f} ms / {1000 * peer:.1f} ms", at_most=MOST_SLOWDOWN)
