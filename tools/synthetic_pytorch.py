"""Writes traces as PyTorch's profiler does: synthetic_pytorch.py FILE [STEPS] gives a training run.

Times are in ns after `origin`, and are written as microseconds with three decimals.
"""
from __future__ import annotations

import gzip
import json
import sys
from pathlib import Path
from typing import Any

PID = 4000
AUTOGRAD = 4007
OLD_CATEGORIES = {"cpu_op": "Operator", "user_annotation": "Operator", "cuda_runtime": "Runtime",
                  "kernel": "Kernel", "gpu_memcpy": "Memcpy", "gpu_memset": "Memset"}
GEMM = "void cutlass::Kernel2<cutlass_80_gemm<float>>(cutlass_80_gemm<float>::Params)"
ALL_REDUCE = "ncclDevKernel_AllReduce_Sum_f32_RING_LL(ncclDevComm*, unsigned long, ncclWork*)"


def microseconds(ns: int) -> str:
    return f"{ns // 1000}.{ns % 1000:03}"


class Trace:
    def __init__(self, origin: int = 1_712_867_402_367_758_001, is_old: bool = False,
                 **metadata: Any) -> None:
        self.origin, self.is_old = origin, is_old
        self.metadata = {"schemaVersion": 1, **metadata}
        self.events: list[str] = []
        self.correlation = 0

    def event(self, phase: str, category: str, name: str, start: int, end: int | None = None,
              pid: int | str = PID, tid: int | str = PID, **arguments: Any) -> None:
        if self.is_old:
            category, tid = OLD_CATEGORIES.get(category, category), str(tid)
        head = json.dumps({"ph": phase, "cat": category, "name": name, "pid": pid, "tid": tid})
        length = "" if end is None else f', "dur": {microseconds(end - start)}'
        self.events.append(f'  {{\n    {head[1:-1]},\n    "ts": {microseconds(self.origin + start)}'
                           f'{length},\n    "args": {json.dumps(arguments)}\n  }}')

    def operator(self, start: int, end: int, name: str, tid: int = PID, **arguments: Any) -> None:
        numbers = {"External id": len(self.events), "Ev Idx": len(self.events)}
        self.event("X", "cpu_op" if "::" in name else "user_annotation", name, start, end, PID, tid,
                   **numbers, **arguments)

    def call(self, start: int, end: int, name: str = "cudaLaunchKernel", tid: int = PID) -> int:
        self.correlation += 1
        self.event("X", "cuda_runtime", name, start, end, PID, tid, correlation=self.correlation)
        self.event("s", "ac2g", "ac2g", start, None, PID, tid)
        return self.correlation

    def on_gpu(self, category: str, start: int, end: int, name: str, correlation: int,
               stream: int = 7, device: int = 0, **arguments: Any) -> None:
        self.event("X", category, name, start, end, device,
                   f"stream {stream}" if self.is_old else stream, device=device, context=1,
                   stream=stream, correlation=correlation, **arguments)

    def kernel(self, start: int, end: int, name: str, correlation: int, **arguments: Any) -> None:
        arguments = {"grid": [8, 4, 1], "block": [128, 1, 1], "registers per thread": 32,
                     **arguments}
        self.on_gpu("kernel", start, end, name, correlation, **arguments)

    def memory(self, time: int, address: int, size: int, total: int, device_type: int = 1) -> None:
        self.event("i", "cpu_instant_event", "[memory]", time, None, PID, PID, **{
            "Device Type": device_type, "Device Id": 0, "Addr": address, "Bytes": size,
            "Total Allocated": total, "Total Reserved": 1 << 21})

    def name_thread(self, tid: int, name: str) -> None:
        self.events.append(json.dumps({"name": "thread_name", "ph": "M", "pid": PID, "tid": tid,
                                       "args": {"name": f"thread {tid} ({name})"}}))

    def write(self, path: Path) -> Path:
        events = ",\n".join(self.events)
        text = f'{json.dumps(self.metadata)[:-1]},\n"traceEvents": [\n{events}\n]}}'.encode()
        path.write_bytes(gzip.compress(text, 1) if path.suffix == ".gz" else text)
        return path


def training(steps: int = 4, layers: int = 3, rank: int = 0, **options: Any) -> Trace:
    """In each step a copy, forward and backward layers of 100 us, and an all-reduce."""
    trace = Trace(deviceProperties=[{"id": 0, "name": "NVIDIA A100", "numSms": 108}],
                  distributedInfo={"backend": "nccl", "rank": rank, "world_size": 2, "pg_config": [
                      {"pg_name": "0", "pg_desc": "default_pg", "pg_size": 2, "ranks": [0, 1]}]},
                  **options)
    trace.name_thread(AUTOGRAD, "pt_autograd_0")
    length = 200_000 * layers + 200_000
    shapes: dict[str, Any] = {"Input Dims": [[64, 512], [512, 512]], "Input type": ["float"] * 2}
    for step in range(steps):
        at = step * length
        trace.operator(at, at + length, f"ProfilerStep#{step + 5}")
        trace.on_gpu("gpu_memcpy", at + 10_000, at + 40_000, "Memcpy HtoD (Pinned -> Device)",
                     trace.call(at + 1000, at + 6000, "cudaMemcpyAsync"), bytes=4096)
        for layer in range(2 * layers):
            tid, start = PID if layer < layers else AUTOGRAD, at + 10_000 + 20_000 * layer
            trace.operator(start, start + 15_000, "aten::mm", tid, **shapes)
            trace.kernel(at + 40_000 + 100_000 * layer, at + 140_000 + 100_000 * layer, GEMM,
                         trace.call(start + 2000, start + 9000, tid=tid))
        start, end = at + 20_000 + 40_000 * layers, at + length
        trace.kernel(end - 160_000, end - 10_000, ALL_REDUCE, trace.call(start, start + 5000))
        trace.call(start + 6000, end - 5000, "cudaDeviceSynchronize")
    return trace


if __name__ == "__main__":
    training(*map(int, sys.argv[2:])).write(Path(sys.argv[1]))
