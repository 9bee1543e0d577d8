"""Writes databases as nvprof does: synthetic_nvprof.py FILE gives one with every sort of row.

Times are in ns after ORIGIN. A table gets only the columns that its rows name.
"""
from __future__ import annotations

import sqlite3
import struct
import sys
from contextlib import closing
from pathlib import Path
from typing import Any

ORIGIN = 1_542_162_391_568_097_791
PID = 248
TID = 3_659_876_096
INSTANT, START, END = 1, 2, 4
CALLS = {"cudaMalloc": 20, "cudaMemcpy": 31, "cudaMemset": 49, "cudaEventRecord": 135,
         "cudaStreamWaitEvent": 147, "cudaDeviceSynchronize": 165, "cudaLaunchKernel": 211}


class Database:
    def __init__(self) -> None:
        self.strings = ["-- null --"]
        self.tables: dict[str, list[dict[str, Any]]] = {}
        self.last_id = 0

    def string(self, text: str) -> int:
        self.strings.append(text)
        return len(self.strings) - 1

    def row(self, table: str, **columns: Any) -> None:
        for name in {"start", "end", "timestamp"} & columns.keys():
            columns[name] = 0 if columns[name] is None else ORIGIN + columns[name]
        self.tables.setdefault("CUPTI_ACTIVITY_KIND_" + table, []).append(columns)

    def call(self, start: int, end: int, function: str | int = "cudaLaunchKernel",
             table: str = "RUNTIME") -> int:
        self.last_id += 1
        self.row(table, start=start, end=end, cbid=CALLS.get(str(function), function),
                 processId=PID, threadId=TID - 2 ** 32, correlationId=self.last_id, returnValue=0)
        return self.last_id

    def work(self, table: str, start: int | None, end: int | None, correlation: int,
             stream: int = 7, **columns: Any) -> None:
        self.row(table, start=start, end=end, deviceId=0, contextId=1, streamId=stream,
                 correlationId=correlation, **columns)

    def kernel(self, start: int | None, end: int | None, name: str, correlation: int,
               stream: int = 7) -> None:
        self.work("CONCURRENT_KERNEL", start, end, correlation, stream, name=self.string(name),
                  gridX=100, gridY=12, gridZ=1, blockX=16, blockY=8, blockZ=1,
                  registersPerThread=32, staticSharedMemory=2000, dynamicSharedMemory=0)

    def marker(self, flags: int, time: int, number: int, name: str = "", tid: int = TID,
               domain: int = 0) -> None:
        self.row("MARKER", flags=flags, timestamp=time, id=number, objectKind=2, domain=domain,
                 objectId=struct.pack("<III", PID, tid, 0), name=self.string(name) if name else 0)

    def write(self, path: Path) -> Path:
        path.unlink(missing_ok=True)
        with closing(sqlite3.connect(path)) as db, db:
            db.execute("PRAGMA page_size=512")
            db.execute("CREATE TABLE StringTable(_id_ INTEGER PRIMARY KEY, value TEXT)")
            db.executemany("INSERT INTO StringTable VALUES (?, ?)", enumerate(self.strings))
            for table, rows in self.tables.items():
                names = list(dict.fromkeys(name for row in rows for name in row))
                db.execute(f"CREATE TABLE {table}(_id_ INTEGER PRIMARY KEY, {', '.join(names)})")
                db.executemany(f"INSERT INTO {table} VALUES (NULL{', ?' * len(names)})",
                               [[row.get(name) for name in names] for row in rows])
        return path


def program() -> Database:
    """Copies, runs a kernel on stream 13, and behind an event a second one on stream 14."""
    db = Database()
    process = {"objectKind": 1, "objectId": struct.pack("<III", PID, 0, 0)}
    db.row("NAME", name=db.string("solver --key hunter2"), **process)
    db.row("DEVICE", id=0, name=db.string("TITAN V"), numMultiprocessors=80)
    db.row("CONTEXT", contextId=1, deviceId=0, nullStreamId=7)
    for stream, flag in ((7, 3), (13, 2), (14, 2)):
        db.row("STREAM", contextId=1, streamId=stream, flag=flag)
    db.call(0, 500, 9, "DRIVER")
    db.call(1000, 9000, "cudaMalloc")
    db.row("OVERHEAD", start=2000, end=8000, overheadKind=2 << 16, **process)
    db.row("MEMORY", start=9000, end=None, deviceId=0, memoryKind=3, address=1 << 40, bytes=4096)
    db.work("MEMCPY", 12_000, 19_000, db.call(10_000, 20_000, "cudaMemcpy"), copyKind=1,
            srcKind=1, dstKind=3, bytes=4096)
    db.work("MEMSET", 23_000, 24_000, db.call(21_000, 22_000, "cudaMemset"), bytes=64, memoryKind=3)
    db.marker(START, 25_000, 1, "solve")
    db.row("MARKER_DATA", id=1, category=3, payloadKind=4, payload=struct.pack("<q", -5))
    db.kernel(30_000, 130_000, "_ZN2nn7forwardIfEEvPT_i", db.call(26_000, 27_000), 13)
    db.row("CUDA_EVENT", correlationId=db.call(28_000, 29_000, "cudaEventRecord"), contextId=1,
           streamId=13, eventId=9)
    db.row("SYNCHRONIZATION", start=30_100, end=30_900, type=2, contextId=1, streamId=14,
           correlationId=db.call(30_000, 31_000, "cudaStreamWaitEvent"), cudaEventId=9)
    db.kernel(131_000, 181_000, "plain_c", db.call(32_000, 33_000), 14)
    db.row("SYNCHRONIZATION", start=34_100, end=181_900, type=4, contextId=1, streamId=-1,
           correlationId=db.call(34_000, 182_000, "cudaDeviceSynchronize"), cudaEventId=-1)
    db.marker(END, 183_000, 1)
    for kind, start, end, value in ((4, 40_000, 41_000, 6), (1, 42_000, 43_000, 8192),
                                    (3, 184_000, None, 0x7f00beef), (2, 185_000, 186_000, 4096)):
        db.row("UNIFIED_MEMORY_COUNTER", counterKind=kind, start=start, end=end, value=value,
               address=1 << 41, srcId=0, dstId=0, processId=PID)
    db.row("OPENACC_LAUNCH", start=25_500, end=27_500, eventKind=4, cuProcessId=PID, cuThreadId=TID,
           srcFile=db.string("solve.c"), lineNo=12)
    return db


if __name__ == "__main__":
    program().write(Path(sys.argv[1]))
