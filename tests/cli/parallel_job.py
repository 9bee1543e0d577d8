"""Simulates a job with tensor, data and pipeline groups, and knows who waited for whom."""
import random
from collections import Counter
from contextlib import ExitStack
from dataclasses import dataclass

import support  # noqa: F401 (it finds the tools)
from synthetic import Export

US, MS = 1000, 1000 * 1000
ALL_REDUCE = "ncclDevKernel_AllReduce_Sum_f32_RING_LL"
SEND_RECV = "ncclDevKernel_SendRecv"
END_NOISE = 4 * US


@dataclass
class Job:
    """Rank numbers go through the tensor group first, then the replicas, then the stages."""
    tensor: int = 2
    data: int = 2
    stages: int = 1
    steps: int = 12
    layers: int = 3
    seed: int = 0
    late: int = -1
    fault: str = ""  # slower_kernels, more_work, larger_kernels or host
    checkpoint: int = -1  # the rank that stops for a second, once
    one_stream: bool = False  # for all communicators

    def __post_init__(self):
        self.noise = random.Random(self.seed)
        self.ranks = range(self.tensor * self.data * self.stages)
        self.now = [100 * MS + self.noise.randrange(MS) for _ in self.ranks]
        self.kernels = [[] for _ in self.ranks]  # start, end, name, stream, blocks
        self.waited, self.groups = Counter(), Counter()
        for step in range(self.steps):
            self.step(step)

    def rank(self, stage, replica, shard):
        return (stage * self.data + replica) * self.tensor + shard

    def compute(self, rank, name, length, blocks=100):
        start = self.now[rank] + 2 * US
        self.now[rank] = start + round(length * self.noise.uniform(0.95, 1.05))
        self.kernels[rank].append((start, self.now[rank], name, 7, blocks))

    def meet(self, ranks, name, stream, transfer):
        if len(ranks) < 2:
            return
        last = max(self.now[rank] for rank in ranks)
        end = last + round(transfer * self.noise.uniform(0.9, 1.1))
        self.groups[name, tuple(ranks)] += 1
        for rank in ranks:
            self.waited[rank] += last - self.now[rank]
            own_end = end + self.noise.randrange(END_NOISE)
            self.kernels[rank].append((self.now[rank], own_end, name,
                                       7 if self.one_stream else stream, 16))
            self.now[rank] = own_end

    def stage(self, stage, replica):
        ranks = [self.rank(stage, replica, shard) for shard in range(self.tensor)]
        for _ in range(self.layers):
            for rank in ranks:
                fault = self.fault if rank == self.late else ""
                self.compute(rank, "gemm", 1500 * US if fault.endswith("kernels") else MS,
                             150 if fault == "larger_kernels" else 100)
                for _ in range(3 if fault == "more_work" else 1):
                    self.compute(rank, "norm", 250 * US)
            self.meet(ranks, ALL_REDUCE, 20, 150 * US)

    def hand_over(self, earlier, replica):
        for shard in range(self.tensor):
            self.meet([self.rank(stage, replica, shard) for stage in (earlier, earlier + 1)],
                      SEND_RECV, 30 + earlier, 100 * US)

    def step(self, step):
        for rank in self.ranks:
            self.now[rank] += self.noise.randrange(300 * US)
            self.now[rank] += 3 * MS * (rank == self.late and self.fault == "host")
            self.now[rank] += 1000 * MS * (rank == self.checkpoint and step == self.steps // 2)
        for replica in range(self.data):
            for stage in range(self.stages):
                self.stage(stage, replica)
                if stage + 1 < self.stages:
                    self.hand_over(stage, replica)
            for stage in reversed(range(self.stages)):
                self.stage(stage, replica)
                if stage:
                    self.hand_over(stage - 1, replica)
        for stage in range(self.stages):
            for shard in range(self.tensor):
                self.meet([self.rank(stage, replica, shard) for replica in range(self.data)],
                          ALL_REDUCE, 21, 2 * MS)

    def write(self, folder, one_file=False, drift=0.0, ragged=False):
        """Each file has a clock of its own. Returns how far each is ahead at the start."""
        folder.mkdir(exist_ok=True)
        skews = [0 if one_file else self.noise.randrange(80 * MS) for _ in self.ranks]
        with ExitStack() as stack:
            for rank, kernels in enumerate(self.kernels):
                if not (one_file and rank):
                    export = stack.enter_context(Export(folder / f"rank{rank}.sqlite"))
                rate = 1 + self.noise.uniform(-drift, drift)
                if ragged:
                    kernels = [kernel for kernel in
                               kernels[self.noise.randrange(len(kernels) // 6):
                                       -self.noise.randrange(1, len(kernels) // 6)]
                               if kernel[2] != ALL_REDUCE or self.noise.random() > 0.02]
                for start, end, name, stream, blocks in kernels:
                    times = [round(time * rate) + skews[rank] for time in (start, end)]
                    export.kernel(*times, name, device=rank, pid=100 + rank,
                                  stream=stream, gridX=blocks)
        return skews


def members_of(text):
    """The numbers in "ranks 0-2, 8"."""
    spans = [piece.split("-") for piece in text.split(" ", 1)[1].split(", ")]
    return tuple(number for span in spans for number in range(int(span[0]), int(span[-1]) + 1))
