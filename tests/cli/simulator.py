"""A small CUDA simulator: the reference for `nspan why`.

It runs programs by discrete events, under CUDA's documented rules for streams, events and blocking
calls. Each moment remembers the one that it followed, so the last one leads back along the critical
path. simulated_programs.py makes programs, and simulated_capture.py writes runs as exports.
"""
import heapq
import itertools
import re
from collections import Counter, defaultdict, namedtuple
from dataclasses import dataclass, field

from support import synthetic

US, MS = 1000, 1000 * 1000

Stream = namedtuple("Stream", "id flag gpu", defaults=(0,))
LEGACY = Stream(7, synthetic.NULL_STREAM)

# `kind` is kernel, collective, graph, memset or copy. It starts `lag` after it could.
Work = namedtuple("Work", "kind name duration lag direction host", defaults=(None, None))

# A thread's steps. A call returns `duration` after the later of its start and what it waits for.
Host = namedtuple("Host", "duration")
Range = namedtuple("Range", "name steps")
Call = namedtuple("Call", "name duration")
Launch = namedtuple("Launch", "name duration stream work")
Record = namedtuple("Record", "name duration stream event")
StreamWait = namedtuple("StreamWait", "name duration stream event")
EventSync = namedtuple("EventSync", "name duration gpu event")
StreamSync = namedtuple("StreamSync", "name duration stream")
DeviceSync = namedtuple("DeviceSync", "name duration gpu")
Mpi = namedtuple("Mpi", "name duration")
Sleep = namedtuple("Sleep", "name duration condition")
Wake = namedtuple("Wake", "condition")

Thread = namedtuple("Thread", "steps pid tid start", defaults=(synthetic.PID, synthetic.PID, 0))

# With `latencies`, a step's lag depends on the kind of edge, so no single measured lag predicts it.
Program = namedtuple("Program", "threads queue_depth latencies", defaults=(1024, None))
Latencies = namedtuple("Latencies", "launch stream other_stream host")

# What a profiler would see. `what` is a step, or the Work of the Launch with that correlation id.
Span = namedtuple("Span", "what start end thread correlation stream", defaults=(None, None))

# The time since `before` went to `item`: a cause and a name.
Moment = namedtuple("Moment", "time before item")

CAUSES = {"kernel": "kernels", "graph": "kernels", "collective": "communication",
          "copy": "copies", "memset": "copies"}


@dataclass(eq=False)
class Future:
    moment: Moment = None
    waiting: list = field(default_factory=list)


def latest(moments):
    return max(moments, key=lambda moment: moment.time)


def blocks(launch):
    """Whether the call returns only after its copy. See CUDA's "API synchronization behavior"."""
    work = launch.work
    if work.kind != "copy" or work.direction == synthetic.DEVICE_TO_DEVICE:
        return False
    if work.host == synthetic.PINNED:
        return launch.name == "cudaMemcpy"
    return work.direction == synthetic.DEVICE_TO_HOST


def is_staged(launch):
    """Such a copy waits for its stream, and returns once the data is in a staging buffer."""
    return (launch.name == "cudaMemcpy" and launch.work.host == synthetic.PAGEABLE
            and launch.work.direction == synthetic.HOST_TO_DEVICE)


def what_if(pattern, factor):
    """Scales GPU work and calls by name, and host time by any of the ranges around it."""
    def scale(cause, name):
        names = name.split("/") if cause == "host" else [name]
        return factor if any(re.search(pattern, part) for part in names) else 1
    return scale


def without(item):
    return lambda *other: int(other != item)


class Process:
    """A stream's `tail` is the set of GPU operations that must end before the stream is idle."""

    def __init__(self):
        self.tail = defaultdict(frozenset)
        self.queued = defaultdict(list)
        self.events = {}
        self.correlations = itertools.count(1)
        self.collectives = Counter()

    def ahead_of(self, stream):
        """The legacy stream waits for its context's blocking streams, and they for it."""
        partner = {synthetic.NULL_STREAM: synthetic.BLOCKING,
                   synthetic.BLOCKING: synthetic.NULL_STREAM}.get(stream.flag)
        return self.tail[stream].union(*(tail for other, tail in self.tail.items()
                                         if other.gpu == stream.gpu and other.flag == partner))


class Run:
    """Runs the program. `scale(cause, name)` multiplies the durations of that item.

    Threads and GPU operations are generators. They yield a Moment to sleep until then, or a Future.
    """

    def __init__(self, program, scale=lambda cause, name: 1):
        self.program, self.scale = program, scale
        self.spans = []
        self._ends = []
        self._processes = {thread.pid: Process() for thread in program.threads}
        self._conditions = defaultdict(Future)
        self._arrivals = defaultdict(lambda: {pid: Future() for pid in self._processes})
        self._agenda, self._order, self._now, self._unfinished = [], itertools.count(), 0, 0
        for thread in program.threads:
            self._spawn(self._thread(thread))
        while self._agenda:
            self._now, _, actor = heapq.heappop(self._agenda)
            self._resume(actor)
        assert not self._unfinished, "deadlock"
        self.last = latest(self._ends)
        self.window = self.last.time - min(span.start for span in self.spans)

    def path(self):
        """Nanoseconds on the critical path, by cause and name."""
        times, moment = Counter(), self.last
        while moment.before:
            times[moment.item] += moment.time - moment.before.time
            moment = moment.before
        return +times

    def causes(self):
        times = Counter()
        for (cause, _), time in self.path().items():
            times[cause] += time
        return times

    def _schedule(self, actor, time):
        heapq.heappush(self._agenda, (max(time, self._now), next(self._order), actor))

    def _spawn(self, actor):
        self._unfinished += 1
        self._schedule(actor, self._now)

    def _resume(self, actor):
        wanted = next(actor, None)
        if wanted is None:
            self._unfinished -= 1
        elif isinstance(wanted, Future):
            wanted.waiting.append(actor)
        else:
            self._schedule(actor, wanted.time)

    def _resolve(self, future, moment):
        future.moment = moment
        for actor in future.waiting:
            self._schedule(actor, moment.time)

    def _await(self, futures):
        for future in futures:
            if not future.moment:
                yield future
        return [future.moment for future in futures]

    def _spend(self, since, duration, *item):
        return Moment(since.time + round(duration * self.scale(*item)), since, item)

    def _note(self, what, start, end, *more):
        self.spans.append(Span(what, start.time, end.time, *more))
        self._ends.append(end)

    def _meet(self, pid, name):
        """This process's part in its next collective of that name, and everyone's."""
        counts = self._processes[pid].collectives
        counts[name] += 1
        arrivals = self._arrivals[name, counts[name]]
        return arrivals[pid], list(arrivals.values())

    def _thread(self, thread):
        start = Moment(thread.start, Moment(0, None, None), ("host", ""))
        yield start
        yield from self._steps(thread, thread.steps, start, ())

    def _steps(self, thread, steps, now, ranges):
        for step in steps:
            start = now
            if isinstance(step, Host):
                now = self._spend(now, step.duration, "host", "/".join(ranges))
            elif isinstance(step, Wake):
                self._resolve(self._conditions[step.condition], now)
            elif isinstance(step, Range):
                now = yield from self._steps(thread, step.steps, now, (*ranges, step.name))
                self._note(step, start, now, thread)
            else:
                correlation = next(self._processes[thread.pid].correlations)
                now = yield from self._call(thread, step, start, correlation)
                self._note(step, start, now, thread, correlation)
            yield now
        return now

    def _call(self, thread, step, start, correlation):
        if isinstance(step, Launch):
            return (yield from self._launch(thread, step, start, correlation))
        process, cause, awaited = self._processes[thread.pid], "cuda_calls", ()
        if isinstance(step, Record):
            process.tail[step.stream] = process.events[step.event] = process.ahead_of(step.stream)
        elif isinstance(step, StreamWait):
            process.tail[step.stream] = process.ahead_of(step.stream) | process.events[step.event]
        elif isinstance(step, EventSync):
            awaited = process.events[step.event]
        elif isinstance(step, StreamSync):
            awaited = process.ahead_of(step.stream)
        elif isinstance(step, DeviceSync):
            awaited = [work for stream, tail in process.tail.items() if stream.gpu == step.gpu
                       for work in tail]
        elif isinstance(step, Sleep):
            cause, awaited = "host", [self._conditions[step.condition]]
        elif isinstance(step, Mpi):
            cause, (own, awaited) = "communication", self._meet(thread.pid, step.name)
            self._resolve(own, start)
        return (yield from self._return(step, start, cause, awaited))

    def _return(self, step, start, cause, awaited):
        ends = yield from self._await(awaited)
        latencies = self.program.latencies
        if latencies and cause in ("cuda_calls", "launches"):
            return latest([self._spend(start, step.duration, cause, step.name)] +
                          [self._spend(end, latencies.host, cause, step.name) for end in ends])
        return self._spend(latest([start, *ends]), step.duration, cause, step.name)

    def _launch(self, thread, step, start, correlation):
        process = self._processes[thread.pid]
        ahead, queue = process.ahead_of(step.stream), process.queued[step.stream]
        ready, done = Future(), Future()
        meeting = step.work.kind == "collective" and self._meet(thread.pid, step.work.name)
        self._spawn(self._work(thread, step, correlation, ready, ahead, done, meeting,
                               queue[-1] if queue else None))
        process.tail[step.stream] = frozenset([done])
        queue.append(done)
        if blocks(step):
            self._resolve(ready, start)
            return (yield from self._return(step, start, "cuda_calls", [done]))
        if is_staged(step):
            end = yield from self._return(step, start, "cuda_calls", ahead)
        else:
            depth = self.program.queue_depth
            end = yield from self._return(step, start, "launches", queue[-depth - 1:-depth])
        self._resolve(ready, end)
        return end

    def _work(self, thread, step, correlation, ready, ahead, done, meeting, previous):
        work, latencies = step.work, self.program.latencies
        yield from self._await([ready, *ahead])
        starts = []
        for future in (ready, *ahead):
            lag = work.lag
            if latencies:
                lag = lag // 8 + (latencies.launch if future is ready else latencies.stream
                                  if future is previous else latencies.other_stream)
            if blocks(step):  # until its copy starts, the time is the call's
                lag = round(lag * self.scale("cuda_calls", step.name))
            starts.append(Moment(future.moment.time + lag, future.moment, ("launches", "")))
        start = begun = latest(starts)
        yield start
        if meeting:
            self._resolve(meeting[0], start)
            begun = latest((yield from self._await(meeting[1])))
        end = self._spend(begun, work.duration, CAUSES[work.kind], work.name)
        yield end
        self._note(work, start, end, thread, correlation, step.stream)
        self._resolve(done, end)
