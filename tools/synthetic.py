"""Writes synthetic Nsight Systems exports, for the sample, the tests and the benchmarks."""
from __future__ import annotations

import os
import sqlite3
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Union

Value = Union[int, float, str, bytes, None]

PID = 100
MACHINE = 1 << 48
METRIC_TYPE = 0x1000100000000
PUSH_POP, START_END, MARK, DOMAIN_CREATED = 59, 60, 34, 75
HOST_TO_DEVICE, DEVICE_TO_HOST, DEVICE_TO_DEVICE = 1, 2, 8
PAGEABLE, PINNED, DEVICE = 0, 1, 2
BLOCKING, NON_BLOCKING, NULL_STREAM = 1, 2, 3
EVENT_SYNC, STREAM_WAIT, STREAM_SYNC, CONTEXT_SYNC = 1, 2, 3, 4
NO_ID = 2 ** 32 - 1

_GPU_WORK = "start end deviceId contextId greenContextId streamId correlationId globalPid "
_FRAMES = "id symbol module kernelMode thumbCode unresolved originalIP stackDepth"

# Tables as wide as the real ones, so that reading them costs as much. Any other table gets the
# columns of its first row.
SCHEMA = {
    "CUPTI_ACTIVITY_KIND_KERNEL": _GPU_WORK + "demangledName shortName mangledName launchType "
    "cacheConfig registersPerThread gridX gridY gridZ blockX blockY blockZ staticSharedMemory "
    "dynamicSharedMemory localMemoryPerThread localMemoryTotal gridId graphNodeId",
    "CUPTI_ACTIVITY_KIND_MEMCPY": _GPU_WORK + "bytes copyKind srcKind dstKind virtualAddress",
    "CUPTI_ACTIVITY_KIND_MEMSET": _GPU_WORK + "value bytes graphNodeId memKind",
    "CUPTI_ACTIVITY_KIND_RUNTIME": "start end eventClass globalTid correlationId nameId "
    "returnValue callchainId",
    "NVTX_EVENTS": "start end eventType rangeId category color text globalTid endGlobalTid textId "
    "domainId uint64Value int64Value doubleValue uint32Value int32Value floatValue jsonTextId",
    "OSRT_API": "start end eventClass globalTid nameId returnValue nestingLevel callchainId",
    "SAMPLING_CALLCHAINS": _FRAMES,
    "OSRT_CALLCHAINS": _FRAMES,
}


def global_id(pid: int = PID, tid: int = 0) -> int:
    return MACHINE | pid << 24 | tid


class Export:
    """Use it in a `with` block; the file appears when the block ends."""

    def __init__(self, path: Path | str) -> None:
        self.path = Path(path)
        self._partial = self.path.with_name(self.path.name + ".partial")
        self._partial.unlink(missing_ok=True)
        self.db = sqlite3.connect(self._partial)
        self.db.executescript("PRAGMA journal_mode=OFF; PRAGMA synchronous=OFF;"
                              "CREATE TABLE StringIds(id INTEGER PRIMARY KEY, value TEXT)")
        self._columns: dict[str, set[str]] = {}
        self._strings: dict[str | bytes, int] = {}
        self._last_id = 0

    def __enter__(self) -> Export:
        return self

    def __exit__(self, failure: object, *_: object) -> None:
        self.db.commit()
        self.db.close()
        if failure is None:
            os.replace(self._partial, self.path)

    def next_id(self) -> int:
        self._last_id += 1
        return self._last_id

    def string(self, text: str | bytes) -> int:
        if text not in self._strings:
            self._strings[text] = len(self._strings)
            self.db.execute("INSERT INTO StringIds VALUES(?, CAST(? AS TEXT))",
                            (self._strings[text], text))
        return self._strings[text]

    def row(self, table: str, /, **values: Value) -> None:
        if table not in self._columns:
            columns = SCHEMA.get(table, " ".join(values)).split()
            self._columns[table] = set(columns)
            self.db.execute(f'CREATE TABLE "{table}"({_quoted(columns)})')
        for column in [name for name in values if name not in self._columns[table]]:
            self._columns[table].add(column)
            self.db.execute(f'ALTER TABLE "{table}" ADD COLUMN "{column}"')
        marks = ", ".join("?" * len(values))
        self.db.execute(f'INSERT INTO "{table}"({_quoted(values)}) VALUES({marks})',
                        list(values.values()))

    def gpu_work(self, table: str, start: int, end: int, *, device: int = 0, stream: int = 7,
                 correlation: int | None = None, pid: int = PID, **more: Value) -> None:
        columns: dict[str, Value] = {"contextId": 1, **more}
        self.row("CUPTI_ACTIVITY_KIND_" + table, start=start, end=end, deviceId=device,
                 streamId=stream, correlationId=correlation, globalPid=global_id(pid), **columns)

    def kernel(self, start: int, end: int, name: str | bytes = "kernel", *, device: int = 0,
               stream: int = 7, correlation: int | None = None, pid: int = PID,
               **more: Value) -> None:
        short: str | bytes = name.split("(")[0].split("<")[0] if isinstance(name, str) else name
        columns: dict[str, Value] = dict(
            demangledName=self.string(name), shortName=self.string(short), launchType=1,
            cacheConfig=0, registersPerThread=32, gridX=1024, gridY=1, gridZ=1, blockX=256,
            blockY=1, blockZ=1, staticSharedMemory=0, dynamicSharedMemory=0,
            localMemoryPerThread=0, localMemoryTotal=0, gridId=correlation or 0)
        self.gpu_work("KERNEL", start, end, device=device, stream=stream, correlation=correlation,
                      pid=pid, **{**columns, **more})

    def copy(self, start: int, end: int, size: int = 1000, *, direction: int = HOST_TO_DEVICE,
             host: int = PAGEABLE, device: int = 0, stream: int = 7,
             correlation: int | None = None, pid: int = PID, **more: Value) -> None:
        source, destination = (host, DEVICE) if direction == HOST_TO_DEVICE else (DEVICE, host)
        self.gpu_work("MEMCPY", start, end, device=device, stream=stream, correlation=correlation,
                      pid=pid, bytes=size, copyKind=direction, srcKind=source,
                      dstKind=destination, **more)

    def call(self, start: int, end: int, name: str = "cudaLaunchKernel_v7000", *,
             correlation: int | None = None, pid: int = PID, tid: int = PID,
             **more: Value) -> int:
        """A CUDA API call. Returns its correlation id."""
        correlation = correlation or self.next_id()
        columns: dict[str, Value] = {"eventClass": 0, "returnValue": 0, **more}
        self.row("CUPTI_ACTIVITY_KIND_RUNTIME", start=start, end=end,
                 globalTid=global_id(pid, tid), correlationId=correlation,
                 nameId=self.string(name), **columns)
        return correlation

    def sync(self, start: int, end: int, kind: int, correlation: int, *, stream: int = NO_ID,
             event: int = NO_ID, device: int = 0, context: int = 1, pid: int = PID) -> None:
        """What the call with this correlation id waited for, or made a stream wait for."""
        self.gpu_work("SYNCHRONIZATION", start, end, device=device, stream=stream,
                      correlation=correlation, pid=pid, contextId=context, syncType=kind,
                      eventId=event)

    def event_record(self, event: int, correlation: int, *, stream: int = 7, device: int = 0,
                     context: int = 1, pid: int = PID) -> None:
        self.row("CUPTI_ACTIVITY_KIND_CUDA_EVENT", deviceId=device, contextId=context,
                 streamId=stream, correlationId=correlation, globalPid=global_id(pid),
                 eventId=event)

    def stream(self, number: int, flag: int, *, device: int = 0, context: int = 1,
               pid: int = PID) -> None:
        """Describes a stream and, with the null stream, its context."""
        owner: dict[str, Value] = dict(hwId=0, vmId=1, processId=pid, contextId=context)
        self.row("TARGET_INFO_CUDA_STREAM", streamId=number, priority=0, flag=flag, **owner)
        if flag == NULL_STREAM:
            self.row("TARGET_INFO_CUDA_CONTEXT_INFO", nullStreamId=number, deviceId=device, **owner)

    def range(self, start: int, end: int | None, text: str | None, *, style: int = PUSH_POP,
              domain: int = 0, pid: int = PID, tid: int = PID, **more: Value) -> None:
        self.row("NVTX_EVENTS", start=start, end=end, eventType=style, text=text,
                 globalTid=global_id(pid, tid), domainId=domain, **more)

    def event(self, table: str, start: int, end: int, name: str, *, pid: int = PID,
              tid: int = PID, **more: Value) -> None:
        """A row of any table that has a thread and a nameId."""
        self.row(table, start=start, end=end, globalTid=global_id(pid, tid),
                 nameId=self.string(name), **more)

    def running(self, start: int, end: int, core: int = 0, *, pid: int = PID,
                tid: int = PID) -> None:
        for time, is_in in ((start, 1), (end, 0)):
            self.row("SCHED_EVENTS", start=time, cpu=core, isSchedIn=is_in,
                     globalTid=global_id(pid, tid))

    def stack(self, table: str, symbols: Sequence[str], module: str = "app") -> int:
        """`symbols` are innermost first. Returns the stack's id."""
        number = self.next_id()
        frames = [(number, self.string(symbol), self.string(module), depth)
                  for depth, symbol in enumerate(symbols)]
        if frames:
            self.row(table, **dict(zip(("id", "symbol", "module", "stackDepth"), frames[0])))
            self.db.executemany(f'INSERT INTO "{table}"(id, symbol, module, stackDepth) '
                                "VALUES(?, ?, ?, ?)", frames[1:])
        return number

    def sample(self, time: int, symbols: Sequence[str], cycles: int = 1, *, core: int = 0,
               pid: int = PID, tid: int = PID) -> None:
        self.row("COMPOSITE_EVENTS", id=self.stack("SAMPLING_CALLCHAINS", symbols), start=time,
                 cpu=core, threadState=1, globalTid=global_id(pid, tid), cpuCycles=cycles)

    def gpu(self, number: int, ordinal: int, bus: str, name: str = "Synthetic GPU") -> None:
        self.row("TARGET_INFO_GPU", vmId=MACHINE, id=number, name=name, busLocation=bus,
                 smCount=100, uuid=f"00000000-0000-0000-0000-{number:012}", cuDevice=ordinal)

    def thread(self, name: str, *, pid: int = PID, tid: int = PID) -> None:
        self.row("ThreadNames", nameId=self.string(name), priority=20,
                 globalTid=global_id(pid, tid))

    def metric(self, gpu: int, number: int, name: str, samples: Iterable[tuple[int, float]],
               table: str = "GPU_METRICS") -> None:
        self.row("TARGET_INFO_" + table, typeId=METRIC_TYPE + gpu, sourceId=METRIC_TYPE,
                 typeName="General Metrics", metricId=number, metricName=name)
        for time, value in samples:
            self.row(table, rawTimestamp=time, timestamp=time, typeId=METRIC_TYPE + gpu,
                     metricId=number, value=value)

    def repeat(self, copies: int) -> None:
        """Lays the events so far end to end, `copies` times in all."""
        timed = {table: columns for table, columns in self._columns.items()
                 if columns & {"start", "timestamp"} or table.endswith("CALLCHAINS")}
        period = 1000 + max(self.db.execute(f'SELECT max("end") FROM "{table}"').fetchone()[0]
                            for table in timed if "end" in timed[table])
        steps = dict.fromkeys(("start", "end", "timestamp", "rawTimestamp"), period)
        steps.update(dict.fromkeys(("correlationId", "id", "callchainId"), self._last_id))
        rows = {table: self.db.execute(f'SELECT max(rowid) FROM "{table}"').fetchone()[0]
                for table in timed}
        for copy in range(1, copies):
            for table, columns in timed.items():
                moved = ", ".join(f'"{name}" + {copy * steps[name]}' if name in steps
                                  else f'"{name}"' for name in columns)
                self.db.execute(f'INSERT INTO "{table}"({_quoted(columns)}) SELECT {moved} '
                                f'FROM "{table}" WHERE rowid <= {rows[table]}')


def _quoted(names: Iterable[str]) -> str:
    return ", ".join(f'"{name}"' for name in names)
