"""Sixty-four files cost no more time each than eight, and no more memory."""
import shutil
from pathlib import Path

from harness import Bench, output_of

COMMANDS = (["summary"], ["stats", "-r", "cuda_gpu_kern_sum,nvtx_sum"])


def rank_folders(bench: Bench) -> list[Path]:
    """Each copy starts at another time, as copies of one run would count once."""
    trace = bench.trace(0.05)
    folders = [bench.folder / f"{trace.stem}-{count}-runs" for count in (8, 64)]
    for folder, count in zip(folders, (8, 64)):
        folder.mkdir(exist_ok=True)
        for rank in range(count):
            path = folder / f"rank{rank}.sqlite"
            if not path.exists():
                shutil.copy(trace, path)
                output_of(["sqlite3", path, "UPDATE TARGET_INFO_SESSION_START_TIME "
                                            f"SET utcEpochNs = utcEpochNs + {rank}"])
    return folders


def run(bench: Bench) -> None:
    for words in COMMANDS:
        few, many = bench.on_each(words, *rank_folders(bench))
        bench.report(f"{words[0]}: time per file, 64 files / 8", many.seconds / few.seconds / 8,
                     "x", f"{many.seconds:.2f} s, {few.seconds:.2f} s", at_most=1.2)
        bench.report(f"{words[0]}: peak memory, 64 files / 8", many.peak_bytes / few.peak_bytes,
                     "x", f"{many.peak_bytes / 1e6:.0f} MB, {few.peak_bytes / 1e6:.0f} MB",
                     at_most=1.2)
