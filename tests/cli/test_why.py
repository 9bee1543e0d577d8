"""`why` and the rules that rest on its replay: by hand, and on captures with a known bottleneck."""
from support import TRACES, Case, in_parallel, needs_traces, pick, rows, run
from synthetic import DEVICE, DEVICE_TO_DEVICE, PINNED

US, MS, SECOND = 10 ** 3, 10 ** 6, 10 ** 9
HOST_TO_HOST, MANAGED = 9, 4
JACOBI = TRACES / "jacobi/jacobi_memcpy_nvlink_report.qdrep"


def causes(answer, column="path_ns"):
    return dict(pick(answer["causes"], "cause", column))


def compute(export, start, length, name="work", *, early=0, pid=100, **more):
    """A launch of 10 us, its kernel and a wait for it, in microseconds. Returns the end."""
    launched, end = (start + 10) * US, (start + 10 + length) * US
    export.kernel(launched - early * US, end - early * US, name, pid=pid,
                  correlation=export.call(start * US, launched, pid=pid), **more)
    export.call(launched, end, "cudaDeviceSynchronize_v3020", pid=pid)
    return end // US


def mpi_call(export, start, end, name, **more):
    export.event("MPI_P2P_EVENTS", start * US, end * US, "", textId=export.string(name), tag=0,
                 size=8, **more)


class Generated(Case):
    def predicted(self, change, *paths):
        return rows("why", *paths or [self.path], "--what-if", change)["what_if"][0]["predicted_ns"]

    def findings(self, rule):
        return pick(rows("analyze", self.path, "-r", rule), "duration_ns", "at_stake_ns")


class Paths(Generated):
    def test_launches_that_leave_the_gpu_half_idle(self):
        with self.export() as export:
            for start in range(0, 800 * US, 4 * US):
                export.kernel(start + 5 * US, start + 7 * US,
                              correlation=export.call(start, start + 3500))
        answer = rows("why", self.path)
        self.assertEqual(answer["verdict"][0]["bound"], "launches")
        # Of the GPU's part, only the last kernel and its latency are on the path.
        self.assertEqual(causes(answer), {"launches": 200 * 3500 + 1500, "host": 199 * 500,
                                          "kernels": 2 * US})
        self.assertEqual([duration for duration, _ in self.findings("launch_bound")],
                         [199 * 2 * US])

    def test_a_long_launch_whose_kernel_starts_before_it_returns(self):
        with self.export() as export:
            export.kernel(90 * MS - 10 * US, 100 * MS, "work", correlation=export.call(0, 90 * MS))
            export.call(90 * MS, 100 * MS, "cudaDeviceSynchronize_v3020")
            export.event("PROFILER_OVERHEAD", 10 * MS, 80 * MS, "flush")
        items = rows("why", self.path)["path"]
        self.assertEqual(pick(items, "cause", "path_ns", "gain_ns")[0],
                         ("profiler", 70 * MS, 70 * MS))
        self.assertEqual(self.predicted("cudaLaunchKernel=0"), (70 + 10) * MS + 10 * US)

    def test_polling_is_a_wait(self):
        with self.export() as export:
            export.kernel(10 * US, 5000 * US, "work", correlation=export.call(0, 10 * US))
            for start in range(20 * US, 5001 * US, 20 * US):
                export.call(start, start + 2 * US, "cudaStreamQuery_v3020")
            compute(export, 5002, 100, "next")
        self.assertEqual(causes(rows("why", self.path))["kernels"], (4990 + 100) * US)
        self.assertEqual(self.predicted("work=0.5"), (5112 - 4990 // 2) * US)

    def write_untraced_waits(self, count, delay):
        """Each launch comes `delay` us after the last kernel's end, with no call in between."""
        with self.export() as export:
            for start in (turn * (5010 + delay) * US for turn in range(count + 1)):
                export.kernel(start + 10 * US, start + 5010 * US, "work",
                              correlation=export.call(start, start + 10 * US))

    def test_an_untraced_wait_that_is_a_habit(self):
        self.write_untraced_waits(8, 20)
        answer = rows("why", self.path)
        self.assertEqual(causes(answer)["kernels"], 9 * 5000 * US)
        self.assertGreater(answer["verdict"][0]["inferred_pct"], 85)
        self.assertEqual(self.predicted("work=0.5"), (9 * 2510 + 8 * 20) * US)

    def test_one_silence_is_a_wait_only_if_it_ends_within_a_thousandth_of_the_kernel(self):
        self.write_untraced_waits(1, 2)
        self.assertEqual(causes(rows("why", self.path)),
                         {"launches": 20 * US, "host": 2 * US, "kernels": 10000 * US})
        self.write_untraced_waits(1, 20)
        self.assertEqual(causes(rows("why", self.path)),
                         {"launches": 20 * US, "host": 5020 * US, "kernels": 5000 * US})

    def test_a_receive_waits_for_its_peer_in_another_file(self):
        """The barrier ties the clocks together, of which the sender's is 7 ms ahead."""
        for rank, zero in enumerate((0, 7000)):
            with self.export(f"rank{rank}.sqlite") as export:
                export.event("MPI_COLLECTIVES_EVENTS", zero * US, (zero + 100) * US, "",
                             textId=export.string("MPI_Barrier"))
                if rank:
                    compute(export, zero + 100, 8000, "produce")
                    mpi_call(export, zero + 8110, zero + 8150, "MPI_Send", remoteRank=0)
                else:
                    mpi_call(export, 100, 8160, "MPI_Recv", remoteRank=1)
                    compute(export, 8160, 1000, "consume")
        self.assertEqual(causes(rows("why", self.folder)),
                         {"kernels": 9000 * US, "communication": 150 * US, "launches": 20 * US})
        self.assertEqual(self.predicted("produce=0.5", self.folder), (9170 - 4000) * US)
        alone = rows("why", self.folder / "rank0.sqlite")
        self.assertEqual(causes(alone)["communication"], 8160 * US)

    def test_a_gpu_clock_that_is_early(self):
        """Each kernel seems to start 20 us before its launch does."""
        with self.export() as export:
            export.call(0, 100 * US, "cudaGetDevice_v3020")
            end = 100
            for _ in range(10):
                end = compute(export, end, 1000, early=30)
        found = causes(rows("why", self.path))
        self.assertEqual(sum(found.values()), 10200 * US)
        self.assertAlmostEqual(found["kernels"], 10000 * US, delta=10 * 30 * US)
        self.assertEqual(self.predicted(".=1"), 10200 * US)
        self.assertAlmostEqual(self.predicted("work=0.5"), 5200 * US, delta=10 * 30 * US)

    def test_bad_changes_are_refused(self):
        with self.export() as export:
            compute(export, 0, 100)
        for change in ("", "work", "work=", "=2", "work=-1", "work=nan", "work=inf", "work=2x",
                       "work=1e7", "(=2"):
            with self.subTest(change):
                self.assert_refused(("why", self.path, "--what-if", change), "--what-if", status=2)
        self.assert_refused(("why", self.path, "--what-if", "absent=2"), "'absent' matches no")

    def test_without_cuda_the_gpu_is_not_judged(self):
        with self.export() as export:
            export.range(0, MS, "load")
        self.assertFalse(any(rows("why", self.path).values()))
        self.assertIn("GPU activity was not captured", run("why", self.path).stderr)
        self.assertEqual(rows("summary", self.path)["verdict"], [])

    def test_the_summary_opens_with_the_verdict(self):
        verdict, = rows("why", self.sample())["verdict"]
        summary, = rows("summary", self.path)["verdict"]
        self.assertEqual(pick([summary], "bound", "path_pct"), pick([verdict], "bound", "path_pct"))
        opening = run("summary", self.path).stdout.partition("\nGPUs")[0]
        self.assertIn(verdict["text"].partition(". ")[0], " ".join(opening.split()))


class Rules(Generated):
    def test_host_bound_is_only_what_no_kernel_hides(self):
        with self.export() as export:
            export.kernel(10 * US, 210 * US, correlation=export.call(0, 10 * US))
            export.range(10 * US, 510 * US, "load")
            compute(export, 510, 100)
        # The second kernel could start at 210 us instead of 520.
        self.assertEqual(self.findings("host_bound"), [(500 * US, 310 * US)])

    def test_start_up(self):
        with self.export() as export:
            export.call(0, 500 * US, "cudaMalloc_v3020")
            compute(export, 500, 1000)
            export.call(1510 * US, 1610 * US, "cudaMalloc_v3020")
            compute(export, 1610, 1000)
        self.assertEqual(self.findings("start_up"), [(500 * US, 500 * US)])

    def test_exposed_copies_can_hide_behind_as_much_as_kernels_run(self):
        with self.export() as export:
            export.copy(10 * US, 310 * US, host=PINNED,
                        correlation=export.call(0, 10 * US, "cudaMemcpyAsync_v3020"))
            export.kernel(310 * US, 410 * US, correlation=export.call(10 * US, 20 * US))
        self.assertEqual(self.findings("exposed_copies"), [(300 * US, 100 * US)])

    def test_allocation_in_loop(self):
        """The first allocation and the last free are not between kernels."""
        for turns, expected in ((11, [(500 * US, 500 * US)]), (10, [])):
            with self.export() as export:
                for start in range(0, turns * 160, 160):
                    export.call(start * US, (start + 20) * US, "cudaMalloc_v3020")
                    end = compute(export, start + 20, 100)
                    export.call(end * US, (end + 30) * US, "cudaFree_v3020")
            self.assertEqual([(row["duration_ns"], row["at_stake_ns"])
                              for row in rows("analyze", self.path)
                              if row["rule"] == "allocation_in_loop"], expected)

    def test_small_grid(self):
        with self.export() as export:
            export.gpu(0, 0, "0000:01:00.0")  # with 100 multiprocessors
            compute(export, 0, 400, "quarter", gridX=5, gridY=5)
            compute(export, 410, 400, "full", gridX=100)
        self.assertEqual(self.findings("small_grid"), [(400 * US, 300 * US)])

    def test_idle_during_mpi(self):
        with self.export() as export:
            export.kernel(10 * US, 110 * US, correlation=export.call(0, 10 * US))
            mpi_call(export, 10, 410, "MPI_Recv", remoteRank=1)
            compute(export, 410, 100)
        self.assertEqual(self.findings("idle_during_mpi"), [(300 * US, 300 * US)])

    def test_at_stake_never_exceeds_the_window(self):
        """Four threads block at once, so the calls' sum does. A copy's 10 us of latency stay."""
        with self.export() as export:
            for gpu in range(4):
                export.copy(10 * US, 990 * US, device=gpu, stream=7 + gpu,
                            correlation=export.call(0, MS, "cudaMemcpy_v3020", tid=gpu + 1))
        for flags, window, gain in (((), MS, 990 * US),
                                    (("--time", "200us/300us"), 100 * US, 100 * US)):
            found = {row["rule"]: row for row in rows("analyze", self.path, *flags)}
            self.assertEqual(found["cuda_memcpy_sync"]["duration_ns"], 4 * window)
            self.assertEqual(max(row["at_stake_ns"] for row in found.values()), gain)


class BlockingCalls(Generated):
    """By "API synchronization behavior" in CUDA's documentation. Each call lasts 100 us."""

    def blocking(self, name, table, **columns):
        with self.export() as export:
            export.gpu_work(table, 20 * US, 90 * US, bytes=64,
                            correlation=export.call(0, 100 * US, name + "_v3020"), **columns)
        return pick(rows("summary", self.path)["blocking_calls"], "total_ns", "transfer_ns")

    def test_a_memset_blocks_unless_it_is_of_device_memory(self):
        self.assertEqual(self.blocking("cudaMemset", "MEMSET", memKind=DEVICE), [])
        self.assertEqual(self.findings("cuda_memset_sync"), [])
        for memory in (PINNED, MANAGED):
            self.assertEqual(self.blocking("cudaMemset", "MEMSET", memKind=memory),
                             [(100 * US, 70 * US)])

    def test_a_copy_within_the_device_does_not_block(self):
        self.assertEqual(self.blocking("cudaMemcpy", "MEMCPY", copyKind=DEVICE_TO_DEVICE,
                                       srcKind=DEVICE, dstKind=DEVICE), [])
        self.assertEqual(self.findings("cuda_memcpy_sync"), [])

    def test_an_asynchronous_copy_within_the_host_blocks(self):
        self.assertEqual(self.blocking("cudaMemcpyAsync", "MEMCPY", copyKind=HOST_TO_HOST,
                                       srcKind=PINNED, dstKind=PINNED), [(100 * US, 70 * US)])


@needs_traces
class RealCaptures(Case):
    def assert_bound(self, answer, cause, percent):
        self.assertEqual(answer["verdict"][0]["bound"], cause)
        self.assertAlmostEqual(causes(answer, "path_pct")[cause], percent, delta=2)

    def assert_leader(self, answer, cause, name, percent):
        """An item has a row for each phase."""
        items = [row for row in answer["path"] if row["cause"] == cause]
        self.assertIn(name, items[0]["name"])
        self.assertAlmostEqual(sum(row["path_pct"] for row in items if name in row["name"]),
                               percent, delta=2)

    def test_copies_that_wait_for_kernels_are_not_blamed(self):
        self.assert_bound(rows("why", JACOBI, "--nvtx", "Jacobi Solve"), "kernels", 99)
        found = rows("analyze", JACOBI, "--nvtx", "Jacobi Solve", "-r", "cuda_memcpy_sync:rows=0")
        self.assertGreater(sum(row["duration_ns"] for row in found), 4.5 * SECOND)
        self.assertLess(sum(row["at_stake_ns"]
                            for row in rows("analyze", JACOBI, "--nvtx", "Jacobi Solve")
                            if row["rule"].startswith("cuda_memcpy")), 0.1 * SECOND)

    def test_predictions_meet_the_runs_that_made_the_change(self):
        for path, name, change, seconds in (
                (JACOBI, "Jacobi Solve", "jacobi_kernel=0.5", 2.41),
                (TRACES / "gpu-metrics/firstOptimization.nsys-rep", "Train", "Data loading=0.684",
                 8.41)):
            answer, = rows("why", path, "--nvtx", name, "--what-if", change)["what_if"]
            self.assertAlmostEqual(answer["predicted_ns"] / SECOND, seconds, delta=seconds / 20)

    def test_a_data_loader(self):
        answer = rows("why", TRACES / "gpu-metrics/baseline_nvtx.nsys-rep")
        self.assert_bound(answer, "host", 98)
        self.assert_leader(answer, "host", "Data loading", 74)

    def test_copies_to_two_gpus(self):
        self.assert_bound(rows("why", TRACES / "training-2gpu/h100_2gpu_1s.sqlite"), "copies", 97)

    def test_short_copies_are_not_worth_pinning(self):
        path = TRACES / "power-iteration/power_iteration__baseline.sqlite"
        answer = rows("why", path)
        self.assert_bound(answer, "kernels", 61)
        self.assert_leader(answer, "host", "IO", 35)
        self.assertLess(sum(row["at_stake_ns"] for row in rows("analyze", path)
                            if row["rule"] == "cuda_memcpy_async"), 20 * MS)

    def test_the_first_allocation_is_start_up(self):
        first = rows("analyze", TRACES / "cloverleaf/perlmutter-cloverleaf-cuda.sqlite", "-r",
                     "start_up")[0]
        self.assertIn("cudaMalloc", first["evidence"])
        self.assertAlmostEqual(first["at_stake_ns"], 234 * MS, delta=5 * MS)

    def test_graph_replays_lead_the_gpu_s_work(self):
        top = rows("summary", TRACES / "jetson/trt_image_20260419_005228.nsys-rep", "--time",
                   "5.55s/7.69s")["gpu_work"][0]
        self.assertEqual((top["kind"], top["count"]), ("graph", 127))
        self.assertAlmostEqual(top["gpu_time_pct"], 99.7, delta=0.1)

    def test_the_profiler_s_overhead_is_not_use(self):
        first = rows("analyze", TRACES / "jax/report1.nsys-rep", "-r", "gpu_time_util")[0]
        self.assertIn("only 0.05%", first["evidence"])

    def test_an_unchanged_replay_is_exact_and_the_causes_add_up(self):
        def ask(path):
            return rows("why", path, "--what-if", ".=1")

        paths = [path for path in sorted(TRACES.glob("*/*"))
                 if path.suffix in (".sqlite", ".nsys-rep", ".qdrep")
                 and path.parent.name not in ("no-cuda", "nvtx-only")]
        self.assertGreater(len(paths), 20)
        for path, answer in zip(paths, in_parallel(ask, paths)):
            with self.subTest(path.name):
                replay, = answer["what_if"]
                self.assertEqual(replay["predicted_ns"], replay["window_ns"])
                self.assertEqual(sum(causes(answer).values()), replay["window_ns"])
