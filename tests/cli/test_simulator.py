"""The simulator itself, against programs worked out by hand."""
import simulated_capture
import simulated_programs
import simulator as sim
from support import Case, query, synthetic

A, B = sim.Stream(13, synthetic.BLOCKING), sim.Stream(14, synthetic.BLOCKING)
FREE, OTHER = sim.Stream(15, synthetic.NON_BLOCKING), sim.Stream(16, synthetic.NON_BLOCKING)
SYNC = sim.DeviceSync("cudaDeviceSynchronize", 3, 0)


def kernel(name, duration, stream=sim.LEGACY, kind="kernel"):
    """The call takes 2, and the kernel starts 1 after it could."""
    return sim.Launch("cudaLaunchKernel", 2, stream, sim.Work(kind, name, duration, 1))


def host(name, duration):
    return sim.Range(name, [sim.Host(duration)])


def program(*steps, **options):
    return sim.Program([sim.Thread(steps)], **options)


def times(run, name):
    return sorted((span.start, span.end) for span in run.spans if span.what.name == name)


class ByHand(Case):
    def test_the_path_and_what_replaces_it(self):
        steps = program(kernel("a", 100), sim.Range("outer", [host("inner", 60)]), SYNC)
        self.assertEqual(sim.Run(steps).path(), {
            ("launches", "cudaLaunchKernel"): 2, ("launches", ""): 1, ("kernels", "a"): 100,
            ("cuda_calls", "cudaDeviceSynchronize"): 3})
        halved = sim.Run(steps, sim.what_if("^a$", 0.5))
        self.assertEqual((halved.window, halved.path()["host", "outer/inner"]), (65, 60))
        self.assertEqual(sim.Run(steps, sim.what_if("outer", 3)).window, 2 + 180 + 3)

    def test_the_legacy_stream_orders_only_blocking_streams(self):
        run = sim.Run(program(kernel("a", 100, A), kernel("b", 50, B), kernel("legacy", 10),
                              kernel("free", 5, FREE), kernel("after", 10, B)))
        self.assertEqual([times(run, name)[0] for name in ("a", "b", "legacy", "free", "after")],
                         [(3, 103), (5, 55), (104, 114), (9, 14), (115, 125)])

    def test_an_event_holds_only_the_work_before_its_record(self):
        run = sim.Run(program(
            kernel("a", 100, FREE), sim.Record("record", 2, FREE, 1), kernel("late", 500, FREE),
            sim.StreamWait("wait", 2, OTHER, 1), kernel("b", 10, OTHER),
            sim.EventSync("event", 3, 0, 1), sim.StreamSync("stream", 3, OTHER), SYNC))
        self.assertEqual([times(run, name)[0] for name in ("b", "event", "stream", SYNC.name)],
                         [(104, 114), (10, 106), (106, 117), (117, 607)])

    def test_which_copies_block(self):
        up, down = synthetic.HOST_TO_DEVICE, synthetic.DEVICE_TO_HOST
        for call, direction, memory, returns, starts in (
                ("cudaMemcpy", up, synthetic.PINNED, 116, 104),
                ("cudaMemcpy", up, synthetic.PAGEABLE, 105, 106),
                ("cudaMemcpy", down, synthetic.PAGEABLE, 116, 104),
                ("cudaMemcpy", synthetic.DEVICE_TO_DEVICE, synthetic.DEVICE, 4, 104),
                ("cudaMemcpyAsync", down, synthetic.PINNED, 4, 104),
                ("cudaMemcpyAsync", down, synthetic.PAGEABLE, 116, 104)):
            work = sim.Work("copy", "copy", 10, 1, direction, memory)
            run = sim.Run(program(kernel("a", 100), sim.Launch(call, 2, sim.LEGACY, work)))
            self.assertEqual(times(run, call) + times(run, "copy"),
                             [(2, returns), (starts, starts + 10)])

    def test_a_full_queue_holds_the_launch(self):
        run = sim.Run(program(*[kernel("a", 100)] * 4, queue_depth=2))
        self.assertEqual(times(run, "cudaLaunchKernel"), [(0, 2), (2, 4), (4, 105), (105, 206)])

    def test_collectives_wait_for_the_last_rank(self):
        reduce, barrier = kernel("reduce", 10, kind="collective"), sim.Mpi("MPI_Barrier", 5)
        run = sim.Run(sim.Program([sim.Thread([reduce, SYNC, host("x", 20), barrier], 100),
                                   sim.Thread([host("y", 50), reduce, SYNC, barrier], 101)]))
        self.assertEqual(times(run, "reduce"), [(3, 63), (53, 63)])
        self.assertEqual(times(run, "MPI_Barrier"), [(66, 91), (86, 91)])
        self.assertEqual(run.causes(), dict(host=70, launches=3, communication=15, cuda_calls=3))

    def test_a_hand_over(self):
        run = sim.Run(sim.Program([
            sim.Thread([host("x", 10), sim.Wake("go"), sim.Sleep("main", 4, "done"), SYNC]),
            sim.Thread([sim.Sleep("helper", 4, "go"), host("y", 30), sim.Wake("done")], tid=101)]))
        self.assertEqual(times(run, "helper") + times(run, "main"), [(0, 14), (10, 48)])
        self.assertEqual(run.causes(), dict(host=48, cuda_calls=3))

    def test_latencies_by_kind_of_edge(self):
        run = sim.Run(program(kernel("a", 100, A), kernel("a", 100, A), kernel("a", 100), SYNC,
                              latencies=sim.Latencies(launch=5, stream=1, other_stream=3, host=4)))
        self.assertEqual((times(run, "a"), run.window), ([(7, 107), (108, 208), (211, 311)], 315))

    def test_the_export_links_waits_to_records(self):
        run = sim.Run(program(kernel("a", 100, FREE), sim.Record("cudaEventRecord", 2, FREE, 5),
                              sim.StreamWait("cudaStreamWaitEvent", 2, A, 5)))
        simulated_capture.write(run, self.path)
        self.assertEqual(query(self.path, """
            SELECT record.streamId, record.correlationId, wait.streamId, wait.correlationId
            FROM CUPTI_ACTIVITY_KIND_CUDA_EVENT record
            JOIN CUPTI_ACTIVITY_KIND_SYNCHRONIZATION wait USING (eventId)"""), [(15, 2, 13, 3)])
        self.assertEqual(query(self.path, "SELECT streamId, flag FROM TARGET_INFO_CUDA_STREAM"),
                         [(7, 3), (13, 1), (15, 2)])

    def test_loops_have_the_bound_that_they_claim(self):
        for cause in ("kernels", "copies", "launches", "cuda_calls", "host"):
            run = sim.Run(simulated_programs.bound_by(cause, 0))
            self.assertGreater(run.causes()[cause], 0.6 * run.window, cause)
