"""Seeded random programs for the simulator.

No program has a race: threads that run together share no stream, so the order of a stream's work
stays the same when durations change. Durations are even, so that halving them is exact.
"""
import itertools
import math
import random

import simulator as sim
from simulated_capture import null_stream
from simulator import MS, US
from support import synthetic

KERNELS = ("gemm", "stencil", "softmax", "scatter")
RANGES = ("decode", "augment", "plan", "metrics")
ALL_REDUCE = "ncclDevKernel_AllReduce_Sum_f32_RING_LL"
REALISTIC = sim.Latencies(launch=5 * US, stream=1 * US, other_stream=3 * US, host=4 * US)
COPIES = [(direction, host) for direction in (synthetic.HOST_TO_DEVICE, synthetic.DEVICE_TO_HOST)
          for host in (synthetic.PINNED, synthetic.PAGEABLE)]
COPIES.append((synthetic.DEVICE_TO_DEVICE, synthetic.DEVICE))

# How often each of the Writer's moves is made.
BASIC = dict(kernel=8, host=3, nested=1, allocate=1, stream_sync=1, device_sync=0.5)
MEMORY = dict(BASIC, copy=2, async_copy=3, memset=1, graph=1)
EVENTS = dict(BASIC, record=3, stream_wait=3, event_sync=1)
EVERYTHING = {**MEMORY, **EVENTS}


def streams_of(gpu, *flags):
    return [null_stream(gpu) if flag == synthetic.NULL_STREAM else
            sim.Stream(100 * gpu + 13 + index, flag, gpu) for index, flag in enumerate(flags)]


def mixed_streams(gpu=0):
    return streams_of(gpu, synthetic.NULL_STREAM, synthetic.BLOCKING, synthetic.BLOCKING,
                      synthetic.NON_BLOCKING)


def free_streams(count=3):
    return streams_of(0, *[synthetic.NON_BLOCKING] * count)


class Writer:
    """Makes one thread's steps. Each move returns a list of them."""

    def __init__(self, noise, streams, moves, first_event=1):
        self.noise, self.streams, self.moves = noise, streams, moves
        self.work_time, self.host_time = (2 * US, 5 * MS), (5 * US, 5 * MS)
        self.lag = (1 * US, 12 * US)
        self.event_ids, self.recorded = range(first_event, first_event + 3), {}

    def time(self, least, most):
        return 2 * round(math.exp(self.noise.uniform(math.log(least), math.log(most))) / 2)

    def brief(self):
        return self.time(2 * US, 10 * US)

    def steps(self, count):
        moves = self.noise.choices(list(self.moves), list(self.moves.values()), k=count)
        return [step for move in moves for step in getattr(self, move)()]

    def launch(self, call, kind, name, stream=None, duration=None, **more):
        work = sim.Work(kind, name, duration or self.time(*self.work_time),
                        self.time(*self.lag), **more)
        return [sim.Launch(call, self.brief(), stream or self.noise.choice(self.streams), work),
                sim.Host(self.time(200, 3 * US))]

    def kernel(self, stream=None):
        return self.launch("cudaLaunchKernel", "kernel", self.noise.choice(KERNELS), stream)

    def graph(self):
        return self.launch("cudaGraphLaunch", "graph", "graph")

    def memset(self):
        if self.noise.random() < 0.5:
            return self.launch("cudaMemset", "memset", "memset", self.legacy())
        return self.launch("cudaMemsetAsync", "memset", "memset")

    def legacy(self):
        return null_stream(self.noise.choice(self.streams).gpu)

    def copy(self):
        direction, host = self.noise.choice(COPIES)
        return self.launch("cudaMemcpy", "copy", "copy", self.legacy(), direction=direction,
                           host=host)

    def async_copy(self):
        direction, host = self.noise.choice(COPIES)
        return self.launch("cudaMemcpyAsync", "copy", "copy", direction=direction, host=host)

    def host(self):
        return [sim.Range(self.noise.choice(RANGES), [sim.Host(self.time(*self.host_time))]),
                sim.Host(self.time(200, 3 * US))]

    def nested(self):
        return [sim.Range("outer", [sim.Host(self.time(*self.host_time)), *self.kernel(),
                                    *self.host(), *self.kernel()])]

    def allocate(self):
        return [sim.Call("cudaMalloc", self.time(5 * US, 500 * US))]

    def record(self):
        event, stream = self.noise.choice(self.event_ids), self.noise.choice(self.streams)
        self.recorded[event] = stream.gpu
        return [sim.Record("cudaEventRecord", self.brief(), stream, event)]

    def stream_wait(self):
        steps = [] if self.recorded else self.record()
        return steps + [sim.StreamWait("cudaStreamWaitEvent", self.brief(),
                                       self.noise.choice(self.streams),
                                       self.noise.choice(list(self.recorded)))]

    def event_sync(self):
        steps = [] if self.recorded else self.record()
        event = self.noise.choice(list(self.recorded))
        return steps + [sim.EventSync("cudaEventSynchronize", self.brief(), self.recorded[event],
                                      event)]

    def stream_sync(self, stream=None):
        """CUDA does not say whether syncing an idle blocking stream waits for the legacy one."""
        stream = stream or self.noise.choice(self.streams)
        steps = self.kernel(stream) if stream.flag == synthetic.BLOCKING else []
        return steps + [sim.StreamSync("cudaStreamSynchronize", self.brief(), stream)]

    def device_sync(self):
        return [sim.DeviceSync("cudaDeviceSynchronize", self.brief(),
                               self.noise.choice(self.streams).gpu)]

    def whole(self, body):
        """Starts and ends with a call, as a capture cannot show host time beyond them."""
        return self.kernel() + body + [step for stream in self.streams
                                       for step in self.stream_sync(stream)]


def one_thread(streams, moves):
    def make(seed):
        writer = Writer(random.Random(seed), streams, moves)
        return sim.Program([sim.Thread(writer.whole(writer.steps(60)))])
    return make


def threads(seed):
    """One thread has a GPU to itself, and two share the other."""
    noise, shared = random.Random(seed), free_streams(4)
    sharing = dict(EVENTS, device_sync=0, async_copy=2)
    writers = [Writer(noise, mixed_streams(1), EVERYTHING), Writer(noise, shared[:2], sharing, 11),
               Writer(noise, shared[2:], sharing, 21)]
    return sim.Program([sim.Thread(writer.whole(writer.steps(30)), tid=synthetic.PID + index,
                                   start=index * writer.brief())
                        for index, writer in enumerate(writers)])


def ranks(kinds, end_together=False):
    """Clocks can be aligned exactly only if the ranks leave each collective together."""
    def make(seed):
        noise = random.Random(seed)
        writers = [Writer(noise, mixed_streams(), EVERYTHING) for _ in range(noise.randint(2, 4))]
        bodies = [[] for _ in writers]
        for kind in noise.sample(kinds * 6, 6):
            shared = writers[0].time(20 * US, 2 * MS)
            for writer, body in zip(writers, bodies):
                duration = shared + (0 if end_together else writer.brief())
                body += writer.steps(6)
                body += (writer.launch("cudaLaunchKernel", "collective", kind, duration=duration)
                         if kind == ALL_REDUCE else [sim.Mpi(kind, duration)])
        return sim.Program([sim.Thread(writer.whole(body), synthetic.PID + rank,
                                       synthetic.PID + rank, rank * writer.brief())
                            for rank, (writer, body) in enumerate(zip(writers, bodies))])
    return make


def full_queue(seed):
    """The thread runs ahead until the queue is full, then does host work while it drains."""
    noise = random.Random(seed)
    writer, depth = Writer(noise, free_streams(1), BASIC), noise.choice((64, 96, 128))
    writer.work_time, writer.host_time = (80 * US, 400 * US), (5 * MS, 40 * MS)
    body = []
    for _ in range(2):
        body += [step for _ in range(depth + noise.randint(60, 120)) for step in writer.kernel()]
        body += writer.host()
    return sim.Program([sim.Thread(writer.whole(body))], depth)


def hand_overs(seed):
    """As in PyTorch: the main thread sleeps while another launches the backward pass."""
    noise = random.Random(seed)
    writer = Writer(noise, [sim.LEGACY], BASIC)
    writer.work_time = (2 * US, noise.choice((100 * US, 2 * MS)))
    main, helper = [], []
    for turn in range(4):
        main += writer.steps(6) + writer.kernel()
        main += [sim.Wake((turn, "go")),
                 sim.Sleep("pthread_cond_wait", writer.brief(), (turn, "done")), *writer.kernel()]
        helper += [sim.Sleep("pthread_cond_wait", writer.brief(), (turn, "go")), *writer.kernel()]
        for _ in range(noise.randint(3, 8)):
            helper += (writer.host() if noise.random() < 0.4 else []) + writer.kernel()
        helper.append(sim.Wake((turn, "done")))
    return sim.Program([sim.Thread(writer.whole(main)), sim.Thread(helper, tid=synthetic.PID + 1)])


def realistic(seed):
    return one_thread(mixed_streams(), EVERYTHING)(seed)._replace(latencies=REALISTIC)


def bound_by(cause, seed):
    """A loop in which that cause clearly leads."""
    writer = Writer(random.Random(seed), [sim.LEGACY], BASIC)
    long, short = (1 * MS, 3 * MS), (20 * US, 60 * US)
    writer.host_time = long if cause == "host" else short
    writer.work_time = {"kernels": long, "launches": (2 * US, 3 * US)}.get(cause, short)
    writer.lag = (1 * US, 2 * US)
    body = []
    for _ in range(8):
        body += writer.host()
        body.append(sim.Call("cudaMalloc", writer.time(*long if cause == "cuda_calls" else short)))
        body += itertools.chain(*(writer.kernel() for _ in range(60 if cause == "launches" else 4)))
        body += writer.launch("cudaMemcpy", "copy", "copy", direction=synthetic.DEVICE_TO_HOST,
                              duration=writer.time(*long if cause == "copies" else short),
                              host=synthetic.PINNED)
    return sim.Program([sim.Thread(writer.whole(body))])


one_stream = one_thread([sim.LEGACY], BASIC)
default_stream = one_thread(mixed_streams(), BASIC)
memory = one_thread(mixed_streams(), MEMORY)
events = one_thread(free_streams(), EVENTS)
everything = one_thread(mixed_streams(), EVERYTHING)
two_gpus = one_thread(mixed_streams(0) + mixed_streams(1), EVERYTHING)
nccl = ranks([ALL_REDUCE])
mpi = ranks(["MPI_Allreduce", "MPI_Barrier"])
job = ranks([ALL_REDUCE, "MPI_Allreduce", "MPI_Barrier"], end_together=True)
