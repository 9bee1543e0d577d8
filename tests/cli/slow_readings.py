"""Reads PyTorch traces and nvprof databases the slow way, to check nspan's spans against.

`python3 slow_readings.py FILE...` does that for any files.
"""
import gzip
import json
import re
import struct
import subprocess
import sys
from collections import Counter
from decimal import Decimal
from pathlib import Path

from support import query, rows

CATEGORIES = {"kernel": "kernel", "gpu_memcpy": "memcpy", "memcpy": "memcpy", "cuda_sync": "sync",
              "gpu_memset": "memset", "memset": "memset", "cuda_runtime": "api", "runtime": "api",
              "cuda_driver": "api", "cpu_op": "nvtx", "user_annotation": "nvtx", "operator": "nvtx"}
DIRECTIONS = ["HtoD", "DtoH", "HtoA", "AtoH", "AtoA", "AtoD", "DtoA", "DtoD", "HtoH"]
PLACES = {"H": "Host", "D": "Device", "A": "Array"}


def copy_name(letters, prefix=""):
    ends = "Peer-to-Peer" if letters == "PtoP" else f"{PLACES[letters[0]]}-to-{PLACES[letters[3]]}"
    return f"[CUDA memcpy {prefix}{ends}]"


def demangled(names):
    mangled = sorted({name for name in names if name.startswith("_Z")})
    done = subprocess.run(["c++filt", "--no-verbose"], input="\n".join(mangled), text=True,
                          capture_output=True, check=True)
    return dict(zip(mangled, done.stdout.splitlines()))


def counted(spans):
    """Of (kind, start, end, name, tid, gpu, stream, correlation, bytes), timed from the first."""
    origin = min((span[1] for span in spans), default=0)
    names = demangled(span[3] for span in spans if span[0] == "kernel")
    return Counter((kind, start - origin, end - origin, names.get(name, name), *rest)
                   for kind, start, end, name, *rest in spans)


def load_json(path):
    with (gzip.open if path.suffix == ".gz" else open)(path, "rb") as file:
        document = json.load(file, parse_float=Decimal)
    return document if isinstance(document, list) else document["traceEvents"]


def pytorch_spans(path):
    for event in load_json(path):
        kind, arguments = CATEGORIES.get(event.get("cat", "").lower()), event.get("args", {})
        if not kind or event["ph"] != "X" or event["dur"] < 0:
            continue
        start, name = round(event["ts"] * 1000), event["name"]
        end = start + round(event["dur"] * 1000)
        if kind in ("api", "nvtx"):
            yield (kind, start, end, name, int(event["tid"]) % 2 ** 32, None, None,
                   arguments.get("correlation"), None)
            continue
        stream = arguments.get("stream", event["tid"])
        name = (copy_name(re.search(r"\wto\w", name)[0]) if kind == "memcpy" else
                name if kind == "kernel" else None)
        yield (kind, start, end, name, None, arguments.get("device", event["pid"]),
               None if stream in (-1, 2 ** 32 - 1) else stream, arguments.get("correlation"),
               arguments.get("bytes"))


def nvprof_spans(path):
    tables = {name for name, in query(path, "SELECT name FROM sqlite_master")}
    strings = dict(query(path, "SELECT _id_, value FROM StringTable"))

    def select(table, columns):
        table = "CUPTI_ACTIVITY_KIND_" + table
        return query(path, f"SELECT {columns} FROM {table}") if table in tables else []

    for table, kind, detail in (("CONCURRENT_KERNEL", "kernel", "name, NULL"),
                                ("KERNEL", "kernel", "name, NULL"),
                                ("MEMCPY", "memcpy", "copyKind, bytes"),
                                ("MEMSET", "memset", "NULL, bytes")):
        for start, end, what, size, *place in select(
                table, f"start, end, {detail}, deviceId, streamId, correlationId"):
            name = strings[what] if kind == "kernel" else what and copy_name(DIRECTIONS[what - 1])
            yield kind, start, end, name, None, *place, size
    for start, end, tid, correlation in (row for table in ("RUNTIME", "DRIVER") for row in select(
            table, "start, end, threadId, correlationId")):
        yield "api", start, end, None, tid % 2 ** 32, None, None, correlation, None
    gpus = dict(select("CONTEXT", "contextId, deviceId"))
    for start, end, context, stream, correlation in select(
            "SYNCHRONIZATION", "start, end, contextId, nullif(streamId, -1), correlationId"):
        yield "sync", start, end, None, None, gpus[context], stream, correlation, None
    for sort, start, end, size, *ends in select("UNIFIED_MEMORY_COUNTER",
                                                "counterKind, start, end, value, dstId, srcId"):
        if sort in (1, 2):
            yield ("memcpy", start, end, copy_name(DIRECTIONS[sort - 1], "Unified "), None,
                   ends[sort - 1], None, 0, size)
    markers = select("MARKER", "flags, id, timestamp, name, objectId")
    ends = {number: time for flags, number, time, _, _ in markers if flags == 4}
    for flags, number, time, name, owner in markers:
        if flags == 2:
            yield ("nvtx", time, ends[number], strings[name], struct.unpack("<III", owner)[1],
                   None, None, None, None)


def both_readings(path):
    """nspan's spans, and the slow reading's. Only the CUPTI SDK can name nvprof's calls."""
    is_json = ".json" in path.suffixes
    unnamed = ("memset", "sync") + (() if is_json else ("api",))
    found = rows("sql", path, f"""
        SELECT kind, start, end, iif(kind IN {unnamed}, NULL, name), tid, gpu, stream,
               correlation_id, bytes
        FROM spans WHERE kind IN {tuple(set(CATEGORIES.values()))}
                   AND (duration OR kind != 'nvtx')""")
    expected = [span for span in (pytorch_spans if is_json else nvprof_spans)(path)
                if span[1] < span[2] or span[0] != "nvtx"]
    origin = min((row["start"] for row in found), default=0)
    return (Counter((kind, start - origin, end - origin, *rest)
                    for kind, start, end, *rest in map(dict.values, found)), counted(expected))


if __name__ == "__main__":
    for file in sys.argv[1:]:
        ours, slow = both_readings(Path(file))
        print(file, sum(slow.values()), "spans:", "equal" if ours == slow else
              f"DIFFERENT, as in {list(ours - slow)[:1]} and {list(slow - ours)[:1]}")
