#!/usr/bin/env python3
"""Writes synthetic Nsight Compute captures. Run as a program, it writes a small, rich one.

    synthetic_ncu.py OUT.ncu-rep      (or OUT.ncu-repz, wrapped in zstd)
"""
import struct
import sys
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

Value = int | float | str
Timeline = Mapping[str, Sequence[tuple[str, str]]]  # a group's label to (metric, label) rows

ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"
ZSTD_BLOCK = 1 << 17
CODE_ADDRESS = 0x7F0000001000
INFORMATION, WARNING, ERROR, OPTIMISATION = 1, 2, 3, 4


def varint(number: int) -> bytes:
    out = bytearray()
    while number >= 0x80:
        out.append(number & 0x7F | 0x80)
        number >>= 7
    return bytes(out + bytes([number]))


def field(number: int, content: Value | bytes) -> bytes:
    if isinstance(content, int):
        return varint(number << 3) + varint(content)
    if isinstance(content, float):
        return varint(number << 3 | 1) + struct.pack("<d", content)
    data = content.encode(errors="surrogateescape") if isinstance(content, str) else content
    return varint(number << 3 | 2) + varint(len(data)) + data


def repeated(number: int, contents: Iterable[Value | bytes]) -> bytes:
    return b"".join(field(number, content) for content in contents)


def sized(message: bytes) -> bytes:
    return struct.pack("<I", len(message)) + message


def value(content: Value) -> bytes:
    return field(1 if isinstance(content, str) else 3 if isinstance(content, float) else 5, content)


def block(header: bytes, entries: Sequence[bytes] = ()) -> bytes:
    payload = b"".join(map(sized, entries))
    return sized(header + field(5, len(payload))) + payload


def zstd_frame(data: bytes, zeros: int = 0) -> bytes:
    """One frame of stored blocks, then run-length blocks of `zeros`. It states no content size."""
    blocks = [(0, len(data[at:at + ZSTD_BLOCK]), data[at:at + ZSTD_BLOCK])
              for at in range(0, len(data), ZSTD_BLOCK)]
    blocks += [(1, min(ZSTD_BLOCK, zeros - at), b"\0") for at in range(0, zeros, ZSTD_BLOCK)]
    return ZSTD_MAGIC + b"\x00\x38" + b"".join(
        (size << 3 | kind << 1 | (index == len(blocks) - 1)).to_bytes(3, "little") + content
        for index, (kind, size, content) in enumerate(blocks))


def reference(metric: str, label: str, capabilities: tuple[int, int] | None = None,
              otherwise: str | None = None) -> bytes:
    """A section's mention of a metric, which has the name `otherwise` on other GPUs."""
    only = field(6, field(1, capabilities[0]) + field(2, capabilities[1])) if capabilities else b""
    return (field(1, metric) + field(2, label) + only
            + (field(7, field(1, otherwise)) if otherwise else b""))


class Result:
    """One profiled launch. Report.result() makes them."""

    def __init__(self, names: dict[str, int], launch: bytes) -> None:
        self.names = names
        self.message = launch
        self.settings: dict[str, list[tuple[int, Value]]] = {}

    def encode_metric(self, name: str, scalar: Value | None,
                      instances: Iterable[tuple[Value, Value]], is_timed: bool) -> bytes:
        return field(13, field(1, self.names.setdefault(name, len(self.names)))
                     + (b"" if scalar is None else field(2, value(scalar)))
                     + repeated(3, (field(1, value(key)) + field(2, value(content))
                                    for key, content in instances))
                     + (field(4, 1) if is_timed else b""))

    def metric(self, name: str, scalar: Value | None = None,
               instances: Iterable[tuple[Value, Value]] = (), is_timed: bool = False) -> None:
        self.message += self.encode_metric(name, scalar, instances, is_timed)

    def pass_group(self, times: Sequence[int], series: Mapping[str, Sequence[float]], *,
                   workload: tuple[int, int] | None = None,
                   switches: Sequence[tuple[int, int]] = (), **settings: int) -> None:
        """`settings` are interval_time, interval_cycles, dropped_samples and merged_samples."""
        number = len(self.settings.get("pass_groups", ()))
        self.settings.setdefault("pass_groups", []).append((number, ",".join(series)))
        for name, setting in settings.items():
            self.settings.setdefault(name, []).append((number, setting))
        for name, values in series.items():
            self.metric(name, float(sum(values)), zip(times, map(float, values)), True)
        for edge, time in zip(("start", "end"), workload or ()):
            self.metric(f"profiler__timestamp_workload_{edge}_{number}", 1.0, [(time, 0.0)], True)
        if switches:
            self.metric(f"profiler__pmsampler_ctxsw_{number}", None, switches, True)

    def timelines(self, by_capability: Mapping[int, Timeline]) -> None:
        def group(label: str, rows: Sequence[tuple[str, str]]) -> bytes:
            return field(1, label) + repeated(
                4, (field(4, field(1, metric) + field(2, title)) for metric, title in rows))

        items = (field(113, repeated(2, (group(*pair) for pair in timeline.items())))
                 + field(200, field(1, capability) + field(2, capability))
                 for capability, timeline in by_capability.items())
        self.message += field(17, field(1, "PmSampling") + field(2, "PM Sampling")
                              + field(5, repeated(1, items)))

    def section(self, title: str, order: int, header: Iterable[bytes] = (),
                items: Iterable[bytes] = ()) -> None:
        """Its identifier is its title without spaces. `header` is of reference()."""
        self.message += field(17, field(1, title.replace(" ", "")) + field(2, title)
                              + field(3, order) + field(4, repeated(2, header))
                              + field(5, repeated(1, items)))

    def advice(self, section: str, rule: str, text: str, *, sort: int = OPTIMISATION,
               speedup: float | None = None, is_local: bool = False) -> None:
        estimate = b"" if speedup is None else field(10, field(1, 2 - is_local) + field(2, speedup))
        item = field(1, field(1, text) + field(2, sort)) + estimate
        self.message += field(19, field(1, rule.replace(" ", "")) + field(2, rule)
                              + field(3, field(1, item)) + field(4, section.replace(" ", "")))

    def stalls(self, by_offset: Mapping[int, Mapping[str, int]], interval_cycles: int) -> None:
        """Half of each count, rounded down, is marked as not issued."""
        self.metric("launch__function_pcs", 1, [(0, CODE_ADDRESS)])
        self.metric("smsp__pcsamp_interval_cycles", float(interval_cycles))
        self.metric("smsp__pcsamp_sample_count", None,
                    [(CODE_ADDRESS + at, sum(counts.values())) for at, counts in by_offset.items()])
        for reason in sorted({reason for counts in by_offset.values() for reason in counts}):
            for suffix, divisor in (("", 1), ("_not_issued", 2)):
                self.metric(f"smsp__pcsamp_warps_issue_stalled_{reason}{suffix}", None,
                            [(CODE_ADDRESS + at, counts.get(reason, 0) // divisor)
                             for at, counts in by_offset.items()])

    def encode(self) -> bytes:
        return self.message + b"".join(
            self.encode_metric("profiler__pmsampler_" + name, len(instances), instances, False)
            for name, instances in self.settings.items())


class Report:
    def __init__(self, release: str = "2025.1.0.0 (build 1)", version: int = 7) -> None:
        self.release = release
        self.version = version
        self.names: dict[str, int] = {}
        self.results: list[Result] = []

    def result(self, name: str, duration: int | None, *, gpu: int = 0, stream: int = 7,
               device: str = "NVIDIA H100 80GB HBM3", capability: int = 90,
               grid: tuple[int, int] = (64, 2)) -> Result:
        result = Result(self.names, field(5, "_Z" + name) + field(6, name)
                        + field(7, name + "(float *)")
                        + field(10, field(1, grid[0]) + field(2, grid[1]))
                        + field(11, field(1, 256)) + field(22, 1) + field(23, stream))
        result.metric("launch__device_id", gpu)
        result.metric("device__attribute_display_name", device)
        result.metric("device__attribute_compute_capability_major", capability // 10)
        result.metric("device__attribute_compute_capability_minor", capability % 10)
        if duration is not None:
            result.metric("gpu__time_duration.sum", float(duration))
        self.results.append(result)
        return result

    def encode(self, late_names: int = 0) -> bytes:
        """As in real captures, the names come with the first result, and the release comes last.

        The last `late_names` names follow that result, each in a block of its own.
        """
        messages = [result.encode() for result in self.results]
        names, split = list(self.names), len(self.names) - late_names
        process = field(6, field(1, 4242) + field(2, "node1") + field(3, "/opt/app/solver"))
        data = b"NVR\0" + sized(field(1, self.version)) + block(field(3, field(2, 1750000000)))
        data += block(field(1, 1), [field(1, 1) + field(4, b"\x7fELF")])
        for index, message in enumerate(messages):
            data += block(field(2, 1) + field(4, repeated(1, () if index else names[:split]))
                          + process, [message])
            if index == 0:
                data += b"".join(block(field(4, field(1, name))) for name in names[split:])
        for piece in (field(8, field(1, "Nsight Compute Target") + field(2, self.release)),
                      field(4, field(1, "Linux") + field(5, "node1")),
                      field(11, "ncu --set full solver --token=hunter2")):
            data += block(field(3, piece))
        return data

    def write(self, path: Path) -> Path:
        path.write_bytes(zstd_frame(self.encode()) if path.suffix == ".ncu-repz" else self.encode())
        return path


CYCLES = "TPC.TriageCompute.sm__cycles_active.avg"
BLOCKS = "pmsampling:sm__ctas_launched.sum"
DRAM = "pmsampling:dram__throughput.avg.pct_of_peak_sustained_elapsed"
EXTRA = "pmsampling:lts__t_sectors.sum"
COMPUTE = "sm__throughput.avg.pct_of_peak_sustained_elapsed"
MEMORY = "gpu__compute_memory_throughput.avg.pct_of_peak_sustained_elapsed"
EPOCH = 1_750_000_000_000_000_001


def steps(start: int, interval: int, count: int) -> list[int]:
    return [start + interval * index for index in range(count)]


def sample_report() -> Report:
    """A result for each way of aligning, and one without samples."""
    report = Report()
    timelines: dict[int, Timeline] = {
        80: {"Old": [(DRAM, "Old DRAM"), (EXTRA, "L2 Sectors")]},
        90: {"Overview": [(BLOCKS, "Blocks Launched"), (CYCLES, "SM Active Cycles")],
             "DRAM": [(DRAM, "DRAM Throughput")]}}

    stamped = report.result("stencil", 4000)
    stamped.timelines(timelines)
    stamped.pass_group(steps(EPOCH, 2000, 5), {DRAM: [7, 20, 60, 0, 0], EXTRA: [0, 8, 16, 0, 0]},
                       workload=(EPOCH + 2000, EPOCH + 6000), interval_time=2000)
    stamped.pass_group(steps(50_000, 1000, 8), {CYCLES: [0, 0, 0, 100, 200, 300, 400, 0],
                                                BLOCKS: [0, 0, 0, 96, 32, 0, 0, 0]},
                       workload=(53_000, 57_000), interval_time=1000, merged_samples=3)
    stamped.stalls({0x0: {"wait": 4}, 0x20: {"long_scoreboard": 12, "wait": 3},
                    0x30: {"selected": 1}}, 2048)
    stamped.metric(COMPUTE, 20.0)
    stamped.metric(MEMORY, 30.0)
    stamped.metric("sass__inst_executed_per_opcode", 9.0, [("FFMA", 7.0), ("LDG", 2.0)])
    stamped.section("Speed Of Light", 10, [reference(COMPUTE, "Compute"),
                                           reference(MEMORY, "Memory")])
    stamped.advice("Speed Of Light", "Latency", "Load more at once.", speedup=25.0)

    switched = report.result("reduce", 5000, gpu=1, stream=9)
    switched.timelines(timelines)
    switched.pass_group(steps(EPOCH, 1000, 8), {CYCLES: [900, 10, 20, 900, 900, 30, 900, 900]},
                        switches=[(EPOCH, 0), (EPOCH + 1000, 1), (EPOCH + 3000, 0),
                                  (EPOCH + 5000, 1), (EPOCH + 6000, 0)],
                        interval_time=1000, dropped_samples=2)

    bare = report.result("scan", 30_000)
    bare.timelines(timelines)
    bare.pass_group(steps(9_000_000, 10_000, 8), {DRAM: [1, 0, 0, 0, 40, 50, 60, 0],
                                                  CYCLES: [0, 0, 0, 0, 5, 6, 7, 0]},
                    interval_cycles=20_000)

    report.result("copy", 1500).metric("dram__bytes.sum", 2 ** 53 + 1)
    return report


if __name__ == "__main__":
    if len(sys.argv) != 2 or sys.argv[1].startswith("-"):
        sys.exit(__doc__)
    sample_report().write(Path(sys.argv[1]))
