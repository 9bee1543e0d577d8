"""Writes the synthetic sample: a data-parallel training job on two GPUs.

    sample.py OUT.sqlite [COPIES]

Each step blocks on a copy of the loss, and step 5 waits for its input. COPIES repeats the job.
"""
from __future__ import annotations

import random
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from synthetic import DEVICE_TO_HOST, PAGEABLE, PINNED, Export, global_id

US, MS = 1000, 1000 * 1000
STEPS, LAYERS, STALLED_STEP = 8, 6, 5
COMPUTE, UPLOAD, COMMUNICATION = 7, 13, 20

# A layer's operators: the NVTX name, the kernel, its microseconds, and its tensor activity.
LAYER = (("layer_norm", "layer_norm_kernel<half, 1024>(half*, half const*)", 45, 0),
         ("attention", "flash_attention_kernel<half, 128>(AttentionParams)", 620, 55),
         ("linear", "gemm_f16_128x128_tn(GemmParams)", 840, 85),
         ("gelu", "elementwise_kernel<GeluOp>(half*, long)", 70, 0))
ALL_REDUCE = "ncclDevKernel_AllReduce_Sum_f16_RING_LL(ncclDevKernelArgs)"


class Rank:
    """One process and its GPU, as a CPU clock and a clock for each stream."""

    def __init__(self, export: Export, gpu: int) -> None:
        self.export, self.gpu, self.pid = export, gpu, 4100 + gpu
        self.random = random.Random(gpu)
        self.now = 2 * MS
        self.free_at = dict.fromkeys((COMPUTE, UPLOAD, COMMUNICATION), 0)
        self.path = ["main"]
        self.on_core_since = self.now
        self.load: list[tuple[int, int, int, int]] = []  # start, end, SM and tensor activity

    def spend(self, duration: float, function: str) -> tuple[int, int]:
        """Runs on the CPU, which is sampled four times a millisecond."""
        start, period = self.now, 250 * US
        self.now += int(duration)
        for time in range(start + -start % period, self.now, period):
            self.export.sample(time, [function, *reversed(self.path)], core=self.gpu,
                               pid=self.pid, tid=self.pid)
        return start, self.now

    def jitter(self, duration: int) -> int:
        return int(duration * self.random.uniform(0.92, 1.08))

    def call(self, name: str, duration: int) -> int:
        return self.export.call(*self.spend(duration, name.split("_v")[0]), name, pid=self.pid,
                                tid=self.pid)

    @contextmanager
    def range(self, name: str) -> Iterator[None]:
        start = self.now
        self.path.append(name.split()[0])
        self.spend(self.jitter(8 * US), "dispatch")
        yield
        self.spend(2 * US, "dispatch")
        self.path.pop()
        self.export.range(start, self.now, name, pid=self.pid, tid=self.pid)

    def launch(self, name: str, duration: int, tensor: int = 0) -> None:
        correlation = self.call("cudaLaunchKernel_v7000", self.jitter(7 * US))
        start = max(self.now + US, self.free_at[COMPUTE] + US)
        self.run(name, start, start + self.jitter(duration), COMPUTE, correlation)
        self.load.append((start, self.free_at[COMPUTE], 95 if duration > 50 * US else 40, tensor))

    def run(self, name: str, start: int, end: int, stream: int, correlation: int) -> None:
        self.export.kernel(start, end, name, device=self.gpu, stream=stream,
                           correlation=correlation, pid=self.pid)
        self.free_at[stream] = end

    def wait_for_input(self, duration: int) -> None:
        self.leave_core()
        stack = self.export.stack("OSRT_CALLCHAINS", ["sem_wait", "queue_get", "next_batch"])
        self.export.event("OSRT_API", self.now, self.now + duration, "sem_wait", pid=self.pid,
                          tid=self.pid, eventClass=27, returnValue=0, nestingLevel=0,
                          callchainId=stack)
        loader = self.pid + 100
        self.export.running(self.now, self.now + duration, 2 + self.gpu, pid=self.pid, tid=loader)
        for time in range(self.now, self.now + duration, 250 * US):
            self.export.sample(time, ["decode_image", "load_batch", "worker_loop"],
                               core=2 + self.gpu, pid=self.pid, tid=loader)
        self.now = self.on_core_since = self.now + duration

    def leave_core(self) -> None:
        self.export.running(self.on_core_since, self.now, self.gpu, pid=self.pid, tid=self.pid)

    def load_batch(self, step: int) -> None:
        with self.range("load_batch"):
            stalls = step == STALLED_STEP and self.gpu == 1
            self.wait_for_input(self.jitter(38 * MS if stalls else 900 * US))
            correlation = self.call("cudaMemcpyAsync_v3020", 14 * US)
            self.free_at[COMPUTE] = self.now + self.jitter(1300 * US)
            self.export.copy(self.now, self.free_at[COMPUTE], 32 << 20, host=PINNED,
                             device=self.gpu, stream=UPLOAD, correlation=correlation,
                             pid=self.pid)

    def run_layer(self, number: int, is_backward: bool) -> None:
        with self.range(f"layer {number}"):
            for name, kernel, microseconds, tensor in LAYER[::-1] if is_backward else LAYER:
                with self.range(name):
                    self.launch(kernel, microseconds * US * (1 + is_backward), tensor)

    def forward_and_backward(self) -> list[tuple[int, int]]:
        """Returns, for each bucket of gradients, its launch and when it is ready."""
        with self.range("forward"):
            for layer in range(LAYERS):
                self.run_layer(layer, False)
        buckets = []
        with self.range("backward"):
            for layer in reversed(range(LAYERS)):
                self.run_layer(layer, True)
                if layer % 2 == 0:
                    with self.range("all_reduce"):
                        buckets.append((self.call("cudaLaunchKernel_v7000", 12 * US),
                                        self.free_at[COMPUTE]))
        return buckets

    def update(self) -> None:
        self.free_at[COMPUTE] = max(self.free_at.values())
        with self.range("optimizer"):
            for _ in range(LAYERS * len(LAYER)):
                self.launch("adam_update_kernel<float>(float*, float const*)", 3 * US)
        with self.range("log_loss"):
            copy_start = max(self.now, self.free_at[COMPUTE]) + 3 * US
            correlation = self.call("cudaMemcpy_v3020", copy_start + 9 * US - self.now)
            self.export.copy(copy_start, copy_start + 2 * US, 4, direction=DEVICE_TO_HOST,
                             host=PAGEABLE, device=self.gpu, correlation=correlation,
                             pid=self.pid)

    def write_metrics(self, end: int) -> None:
        period = 500 * US
        activity = [[0.0, 0.0] for _ in range(end // period + 1)]
        for start, stop, *levels in self.load:
            for index in range(start // period, stop // period + 1):
                overlap = min(stop, (index + 1) * period) - max(start, index * period)
                activity[index] = [sum_ + level * overlap / period
                                   for sum_, level in zip(activity[index], levels)]
        for number, name in enumerate(("SMs Active [Throughput %]",
                                       "Tensor Active [Throughput %]")):
            self.export.metric(self.gpu, number, name,
                               ((index * period, min(100, round(levels[number])))
                                for index, levels in enumerate(activity)))


def run_step(ranks: list[Rank], step: int) -> None:
    starts = [rank.now for rank in ranks]
    for rank in ranks:
        rank.load_batch(step)
    for bucket in zip(*[rank.forward_and_backward() for rank in ranks]):
        arrivals = [max(ready, rank.free_at[COMMUNICATION]) + US
                    for rank, (_, ready) in zip(ranks, bucket)]
        for rank, (correlation, _), arrival in zip(ranks, bucket, arrivals):
            rank.run(ALL_REDUCE, arrival, max(arrivals) + 2400 * US, COMMUNICATION, correlation)
            rank.load.append((arrival, rank.free_at[COMMUNICATION], 5, 0))
    for rank, start in zip(ranks, starts):
        rank.update()
        rank.export.range(start, rank.now, "step", pid=rank.pid, tid=rank.pid)
        rank.spend(150 * US, "print_progress")


def write_sample(path: Path, copies: int = 1) -> None:
    with Export(path) as export:
        export.row("META_DATA_EXPORT", name="NSPAN_SYNTHETIC",
                   value="this is a synthetic sample from nspan's generator, not a real capture")
        export.row("TARGET_INFO_SYSTEM_ENV", name="CpuCores", value="8")
        ranks = [Rank(export, gpu) for gpu in range(2)]
        for rank in ranks:
            export.gpu(rank.gpu, rank.gpu, f"0000:{rank.gpu + 1:02}:00.0")
            export.row("TARGET_INFO_CUDA_DEVICE", gpuId=rank.gpu, cudaId=rank.gpu, pid=rank.pid)
            export.row("PROCESSES", globalPid=global_id(rank.pid), pid=rank.pid, name="train")
            export.thread("train", pid=rank.pid, tid=rank.pid)
            export.thread("data loader", pid=rank.pid, tid=rank.pid + 100)
            with rank.range("setup"):
                for _ in range(6):
                    rank.call("cudaMalloc_v3020", rank.jitter(900 * US))
        for step in range(STEPS):
            run_step(ranks, step)
        for rank in ranks:
            rank.call("cudaDeviceSynchronize_v3020", 12 * US)
            rank.leave_core()
            rank.write_metrics(max(other.now for other in ranks))
        export.repeat(copies)


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    write_sample(Path(sys.argv[1]), *map(int, sys.argv[2:]))
