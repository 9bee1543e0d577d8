"""Sixty-four files cost no more time each than eight, and no more memory."""
import shutil
from pathlib import Path

from harness import Bench

COMMANDS = (["summary"], ["stats", "-r", "cuda_gpu_kern_sum,nvtx_sum"])


def rank_folders(bench: Bench) -> list[Path]:
    """Copies, as links to one file would count once."""
    trace = bench.trace(0.05)
    folders = [bench.folder / f"{trace.stem}-{count}-copies" for count in (8, 64)]
    for folder, count in zip(folders, (8, 64)):
        folder.mkdir(exist_ok=True)
        for rank in range(count):
            if not (folder / f"rank{rank}.sqlite").exists():
                shutil.copy(trace, folder / f"rank{rank}.sqlite")
    return folders


def run(bench: Bench) -> None:
    for words in COMMANDS:
        few, many = bench.on_each(words, *rank_folders(bench))
        bench.report(f"{words[0]}: time per file, 64 files / 8", many.seconds / few.seconds / 8,
                     "x", f"{many.seconds:.2f} s, {few.seconds:.2f} s", at_most=1.2)
        bench.report(f"{words[0]}: peak memory, 64 files / 8", many.peak_bytes / few.peak_bytes,
                     "x", f"{many.peak_bytes / 1e6:.0f} MB, {few.peak_bytes / 1e6:.0f} MB",
                     at_most=1.2)
