"""Times commands side by side, and checks ratios against their targets."""
from __future__ import annotations

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Union

ROOT = Path(__file__).resolve().parents[1]
TRACES = Path(os.environ.get("NSPAN_TRACES", ROOT.parent / "shared" / "traces"))
Command = Sequence[Union[str, Path]]


@dataclass
class Cost:
    seconds: float
    peak_bytes: int


def run_once(command: Command) -> Cost:
    with tempfile.TemporaryFile() as errors:
        start = time.perf_counter()
        process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=errors)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        process.returncode = status
        if status:
            errors.seek(0)
            sys.exit(f"{command} failed: {errors.read().decode()}")
    return Cost(seconds, usage.ru_maxrss * 1024)


def cold_seconds(command: Command, rounds: int = 3) -> float:
    """The best time when the file that ends the command is not in the page cache."""
    seconds = []
    for _ in range(rounds):
        with open(command[-1], "rb") as file:
            os.fsync(file.fileno())
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
        seconds.append(run_once(command).seconds)
    return min(seconds)


def output_of(command: Command) -> str:
    return subprocess.run(command, check=True, capture_output=True, encoding="utf-8").stdout


def side_by_side(*commands: Command, rounds: int = 7) -> list[Cost]:
    """Each command's best time and largest memory. They take turns, so they share any noise."""
    costs = [[run_once(command) for command in commands] for _ in range(rounds)]
    return [Cost(min(cost.seconds for cost in own), max(cost.peak_bytes for cost in own))
            for own in zip(*costs)]


class Bench:
    def __init__(self) -> None:
        self.build = Path(os.environ.get("NSPAN_BUILD", ROOT / "build")).resolve()
        self.nspan = self.build / "nspan"
        self.folder = Path(os.environ.get("NSPAN_BENCH_DIR", self.build / "bench"))
        self.folder.mkdir(parents=True, exist_ok=True)
        self.misses = 0

    def on_each(self, words: list[str], *paths: Path, rounds: int = 3) -> list[Cost]:
        """One nspan command, side by side on several inputs."""
        commands: list[Command] = [[self.nspan, *words, path] for path in paths]
        return side_by_side(*commands, rounds=rounds)

    def trace(self, scale: float = 1) -> Path:
        """The benchmark trace; without the real captures, a generated one of about that size."""
        tiler = TRACES.parent / "tools" / "tile-trace"
        path = self.folder / f"{'tiled' if tiler.exists() else 'generated'}-{scale:g}x.sqlite"
        if not path.exists():
            print(f"making {path}", flush=True)
            run_once([sys.executable, tiler, TRACES / "training-2gpu" / "h100_2gpu_1s.sqlite",
                      str(round(600 * scale)), path] if tiler.exists() else
                     [sys.executable, "-B", ROOT / "tools" / "sample.py", path,
                      str(round(1500 * scale))])
        return path

    def report(self, what: str, value: float, unit: str, detail: str = "", *,
               at_least: float | None = None, at_most: float | None = None,
               is_aim: bool = False) -> None:
        """Prints a line. A missed target fails the run; a missed aim is only shown."""
        is_met = (at_least is None or value >= at_least) and (at_most is None or value <= at_most)
        goal = (f">= {at_least:g}" if at_least is not None else
                f"<= {at_most:g}" if at_most is not None else "")
        verdict = "" if not goal else "met" if is_met else "short" if is_aim else "MISSED"
        self.misses += verdict == "MISSED"
        print(f"{what:52} {value:8.2f} {unit:9} {goal:7} {verdict:6} {detail}".rstrip(), flush=True)
