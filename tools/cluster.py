"""Writes a synthetic job with a file for each rank, skewed clocks and one straggler."""
from __future__ import annotations

import random
from pathlib import Path

from synthetic import Export

US, MS = 1000, 1000 * 1000
COMPUTE, DELAY, TRANSFER = 5 * MS, 2 * MS, MS
FIRST_STEP = 100 * MS


def write_cluster(folder: Path, ranks: int, straggler: int, steps: int = 10,
                  copies: int = 1) -> list[int]:
    """Returns how far each rank's clock runs ahead of the true time."""
    noise = random.Random(ranks)
    skews = [noise.randrange(-40 * MS, 40 * MS) for _ in range(ranks)]
    for rank, skew in enumerate(skews):
        with Export(folder / f"job_42_{rank}.sqlite") as export:
            # The wall clock is wrong too, but only by a few milliseconds.
            export.row("TARGET_INFO_SESSION_START_TIME",
                       utcEpochNs=1_700_000_000 * 10 ** 9 - skew + noise.randrange(3 * MS))
            for step in range(steps):
                start = FIRST_STEP + skew + step * 10 * MS
                arrival = start + COMPUTE + noise.randrange(50 * US) + DELAY * (rank == straggler)
                end = start + COMPUTE + DELAY + TRANSFER + noise.randrange(2 * US)
                export.range(start, end, "step")
                export.kernel(start + 10 * US, arrival, "compute",
                              correlation=export.call(start, start + 5 * US))
                export.kernel(arrival, end, "ncclDevKernel_AllReduce_Sum_f32_RING_LL(Args)",
                              stream=9, correlation=export.call(start + 6 * US, start + 9 * US))
            export.repeat(copies)
    return skews
