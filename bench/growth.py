"""NVTX ranges that stay open, overlap or nest deeply; long kernel names; many metrics or stacks."""
import random
import sys
from collections.abc import Callable
from pathlib import Path

from harness import ROOT, Bench, Command, side_by_side

sys.path.insert(0, str(ROOT / "tools"))
from synthetic import START_END, Export  # noqa: E402

PERIOD, DEPTH, MOST_RATIO = 10_000, 1000, 5
COMMANDS = {name: ["stats", "-r", name, "-f", "csv"]
            for name in ("nvtx_tree", "nvtx_kern_sum", "nvtx_gpu_proj_sum")}
COMMANDS["folded:gpu"] = ["export", "--to", "folded:gpu", "-o", "-"]


def launch(export: Export, number: int, name: str = "kernel") -> None:
    start = number * PERIOD
    export.kernel(start + 3000, start + 8000 + number * 7919 % 1000, f"{name}{number % 10}",
                  correlation=export.call(start + 1000, start + 2000))


def never_popped(export: Export, number: int) -> None:
    export.range(number * PERIOD, number * PERIOD + 5000 if number % 100 else None, "op")
    launch(export, number)


def overlapping(export: Export, number: int) -> None:
    if number % 4 == 0:
        export.range(number * PERIOD, (number + 1200) * PERIOD, "request", style=START_END)
    launch(export, number)


def deep(export: Export, number: int) -> None:
    level = number % DEPTH
    export.range(number * PERIOD, (number - level + DEPTH) * PERIOD - level - 1, "level")
    launch(export, number)


def long_names(export: Export, number: int) -> None:
    export.range(number * PERIOD, number * PERIOD + 5000, "op")
    launch(export, number, "kernel" * 2200)


SHAPES = ((never_popped, 200_000, list(COMMANDS)), (overlapping, 80_000, ["nvtx_kern_sum"]),
          (deep, 200_000, list(COMMANDS)), (long_names, 200_000, ["folded:gpu"]))


def write(bench: Bench, step: Callable[[Export, int], None], kernels: int) -> Path:
    path = bench.folder / f"{step.__name__}-{kernels}.sqlite"
    if not path.exists():
        with Export(path) as export:
            for number in range(kernels):
                step(export, number)
    return path


def write_metrics(bench: Bench) -> Path:
    """120 metrics at 10 kHz for 2 s."""
    path = bench.folder / "metrics.sqlite"
    if not path.exists():
        with Export(path) as export:
            for number in range(200_000):
                export.range(number * PERIOD, number * PERIOD + 5000, f"op{number % 10}")
                launch(export, number)
            for metric in range(120):
                export.metric(0, metric, f"metric {metric}",
                              ((at * 100_000, (at * 7919 + metric) % 101) for at in range(20_000)))
    return path


def run_metrics(bench: Bench) -> None:
    names = ("gpu_metrics", "gpu_metrics:by-kernel", "gpu_metrics:by-nvtx")
    path = write_metrics(bench)
    commands: list[Command] = [[bench.nspan, "stats", "-r", name, "-f", "csv", path]
                               for name in names]
    plain, *others = side_by_side(*commands, rounds=3)
    for name, cost in zip(names[1:], others):
        bench.report(f"{name} / gpu_metrics", cost.seconds / plain.seconds, "x",
                     f"{cost.seconds:.2f} s / {plain.seconds:.2f} s", at_most=MOST_RATIO)


def write_samples(bench: Bench, count: int) -> Path:
    """Each stack is a random walk through 2,000 functions that call three others."""
    path = bench.folder / f"samples-{count}.sqlite"
    if not path.exists():
        chance = random.Random(1)
        callees = [chance.sample(range(2000), 3) for _ in range(2000)]
        with Export(path) as export:
            for number in range(count):
                stack = [0]
                for branch in chance.choices(range(3), (6, 3, 1), k=chance.randint(5, 15)):
                    stack.append(callees[stack[-1]][branch])
                export.sample(number * PERIOD, [f"function{each}" for each in reversed(stack)])
    return path


def run_samples(bench: Bench) -> None:
    small, large = write_samples(bench, 100_000), write_samples(bench, 1_000_000)
    stats: Command = [bench.nspan, "stats", "-f", "csv", "-r"]
    plain, tenth, whole = side_by_side(
        [*stats, "functions", large], [*stats, "functions:bottom-up", small],
        [*stats, "functions:bottom-up", large], rounds=3)
    bench.report("a million samples: bottom-up / functions", whole.seconds / plain.seconds, "x",
                 f"{whole.seconds:.2f} s, {whole.seconds / tenth.seconds:.1f}x a tenth",
                 at_most=MOST_RATIO)


def run(bench: Bench) -> None:
    run_metrics(bench)
    run_samples(bench)
    for step, kernels, names in SHAPES:
        small, large = write(bench, step, kernels // 10), write(bench, step, kernels)
        for name in names:
            summary, tenth, whole = side_by_side(
                [bench.nspan, "summary", large], [bench.nspan, *COMMANDS[name], small],
                [bench.nspan, *COMMANDS[name], large], rounds=3)
            bench.report(f"{step.__name__}: {name} / summary", whole.seconds / summary.seconds, "x",
                         f"{whole.seconds:.3f} s, {whole.seconds / tenth.seconds:.1f}x a tenth",
                         at_most=MOST_RATIO)
