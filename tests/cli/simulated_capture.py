"""Writes a simulated run as the exports that a profiler would have left."""
import random

import simulator as sim
from support import synthetic

FIRST_EVENT = 100 * sim.MS
VERSIONS = {"cudaLaunchKernel": "_v7000", "cudaGraphLaunch": "_v10000"}
SYNC_TYPES = {sim.EventSync: synthetic.EVENT_SYNC, sim.StreamWait: synthetic.STREAM_WAIT,
              sim.StreamSync: synthetic.STREAM_SYNC, sim.DeviceSync: synthetic.CONTEXT_SYNC}
PARTS = {sim.Work: "work", sim.Range: "nvtx", sim.Sleep: "os", sim.Mpi: "mpi"}


def write(run, path, dropped=()):
    """One file for all processes. Returns its path in a list.

    `dropped` may hold nvtx, os, mpi, calls, launches, some_launches (every other one),
    event_records and syncs. The last two are the rows that describe those calls, not the calls.
    """
    write_spans(run.spans, path, FIRST_EVENT, dropped)
    return [path]


def write_ranks(run, path, dropped=()):
    """A file for each process, each with its own clock. Returns their paths."""
    noise, paths = random.Random(run.window), []
    for rank, pid in enumerate(sorted({thread.pid for thread in run.program.threads})):
        paths.append(path.with_stem(f"{path.stem}_rank{rank}"))
        write_spans([span for span in run.spans if span.thread.pid == pid], paths[-1],
                    FIRST_EVENT + noise.randrange(-40 * sim.MS, 40 * sim.MS), dropped)
    return paths


def write_spans(spans, path, shift, dropped):
    streams = {(span.thread.pid, stream) for span in spans
               if (stream := getattr(span.what, "stream", None))}
    streams |= {(pid, null_stream(stream.gpu)) for pid, stream in streams}
    with synthetic.Export(path) as export:
        for pid, stream in sorted(streams):
            export.stream(stream.id, stream.flag, **place(pid, stream.gpu))
        if "os" not in dropped:
            # A call of no length shows that OS calls were traced, and so that none is missing.
            first = min(spans, key=lambda span: span.start)
            export.event("OSRT_API", first.start + shift, first.start + shift, "open",
                         pid=first.thread.pid, tid=first.thread.tid)
        for span in sorted(spans, key=lambda span: (span.start, -span.end)):
            if not is_dropped(span, dropped):
                write_span(export, span._replace(start=span.start + shift, end=span.end + shift),
                           dropped)


def null_stream(gpu):
    return sim.Stream(7 + 100 * gpu, synthetic.NULL_STREAM, gpu)


def place(pid, gpu):
    """Each process has GPUs of its own, and a context on each."""
    return dict(pid=pid, device=2 * (pid - synthetic.PID) + gpu, context=gpu + 1)


def is_dropped(span, dropped):
    if isinstance(span.what, sim.Launch) and (
            "launches" in dropped or "some_launches" in dropped and span.correlation % 2):
        return True
    return PARTS.get(type(span.what), "calls") in dropped


def write_span(export, span, dropped):
    step, times = span.what, (span.start, span.end)
    thread = dict(pid=span.thread.pid, tid=span.thread.tid)
    if isinstance(step, sim.Work):
        write_work(export, span)
    elif isinstance(step, sim.Range):
        export.range(*times, step.name, **thread)
    elif isinstance(step, sim.Sleep):
        export.event("OSRT_API", *times, step.name, eventClass=27, returnValue=0, nestingLevel=0,
                     **thread)
    elif isinstance(step, sim.Mpi):
        export.row("MPI_COLLECTIVES_EVENTS", start=span.start, end=span.end,
                   globalTid=synthetic.global_id(**thread), textId=export.string(step.name))
    else:
        export.call(*times, step.name + VERSIONS.get(step.name, "_v3020"),
                    correlation=span.correlation, **thread)
        write_details(export, span, dropped)


def write_details(export, span, dropped):
    step = span.what
    stream = getattr(step, "stream", None)
    where = place(span.thread.pid, stream.gpu if stream else getattr(step, "gpu", 0))
    if isinstance(step, sim.Record) and "event_records" not in dropped:
        export.event_record(step.event, span.correlation, stream=stream.id, **where)
    elif type(step) in SYNC_TYPES and "syncs" not in dropped:
        margin = (span.end - span.start) // 4 if span.end - span.start < sim.US else 250
        export.sync(span.start + margin, span.end - margin, SYNC_TYPES[type(step)],
                    span.correlation, stream=stream.id if stream else synthetic.NO_ID,
                    event=getattr(step, "event", synthetic.NO_ID), **where)


def write_work(export, span):
    work, times = span.what, (span.start, span.end)
    where = place(span.thread.pid, span.stream.gpu)
    where.update(contextId=where.pop("context"), stream=span.stream.id,
                 correlation=span.correlation)
    if work.kind == "copy":
        export.copy(*times, 10 * work.duration, direction=work.direction, host=work.host, **where)
    elif work.kind == "memset":
        export.gpu_work("MEMSET", *times, value=0, bytes=100 * work.duration,
                        memKind=synthetic.DEVICE, **where)
    elif work.kind == "graph":
        export.gpu_work("GRAPH_TRACE", *times, graphId=1, graphExecId=2, **where)
    else:
        export.kernel(*times, work.name, **where)
