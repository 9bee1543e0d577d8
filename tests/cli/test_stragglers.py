"""Groups, steady and one-off lateness, point-to-point waits, causes, and unaligned ranks."""
import json

from support import TRACES, Case, needs_traces, notes_of, pick, query, report, rows, run
from parallel_job import ALL_REDUCE, END_NOISE, MS, US, Job, members_of
from synthetic import global_id

UNALIGNED = "the ranks are not aligned"


def verdict(tables):
    return pick(tables["verdict"], "outcome", "rank", "cause")[0]


def groups(tables):
    return {(row["name"], members_of(row["members"])): row["operations"]
            for row in tables["groups"]}


class IndependentPairs(Case):
    """GPUs 0 and 1 meet every 100 ms, and so do 2 and 3, but 30 ms later."""

    def write_gpu(self, export, gpu, delay=0):
        for step in range(10):
            start = (100 * step + 30 * (gpu // 2)) * MS
            arrival = start + 10 * MS + delay * (gpu == 3)
            for times, name in (((start + 10 * US, arrival), "compute"),
                                ((arrival, start + 11 * MS + delay * (gpu > 1)), ALL_REDUCE)):
                export.kernel(*times, name, device=gpu, pid=100 + gpu, correlation=export.call(
                    start, start + 5 * US, pid=100 + gpu, tid=100 + gpu))

    def write(self, delay=0):
        with self.export() as export:
            for gpu in range(4):
                self.write_gpu(export, gpu, delay)

    def assert_nobody_waits(self, tables):
        self.assertEqual(pick(tables["stragglers"], "waited_ns", "cost_ns"), [(0, 0)] * 4)
        self.assertEqual(groups(tables), {(ALL_REDUCE, (0, 1)): 10, (ALL_REDUCE, (2, 3)): 10})
        self.assertEqual(pick(tables["verdict"], "outcome", "text"),
                         [("none", "No rank is steadily late.")])

    def test_nobody_is_charged(self):
        self.write()
        self.assert_nobody_waits(report(self.path, "stragglers"))

    def test_a_wait_stays_within_its_pair(self):
        self.write(delay=5 * MS)
        self.assertEqual(sorted(pick(report(self.path, "stragglers")["stragglers"], "gpu",
                                     "waited_ns", "cost_ns")),
                         [(0, 0, 0), (1, 0, 0), (2, 50 * MS, 0), (3, 0, 50 * MS)])

    def test_a_file_for_each_on_one_machine(self):
        for gpu in range(4):
            with self.export(f"rank{gpu}.sqlite") as export:
                export.row("TARGET_INFO_SESSION_START_TIME", utcEpochNs=10 ** 18)
                export.row("TARGET_INFO_SYSTEM_ENV", name="Hostname", value="node")
                self.write_gpu(export, gpu)
        for flags in ((), ("--align", "clock"), ("--align", "collective")):
            self.assert_nobody_waits(report(self.folder, "stragglers", *flags))
        self.assertEqual(pick(rows("summary", self.folder, "--align", "collective")["overview"],
                              "start_ns"), [(0,), (0,), (30 * MS,), (30 * MS,)])
        # The later pair ends the window, and only its last step lies on the path.
        causes = dict(pick(rows("why", self.folder)["causes"], "cause", "path_ns"))
        self.assertEqual((sum(causes.values()), causes["communication"]), (941 * MS, MS))


class Simulated(Case):
    def judge(self, job, **how):
        self.skews = job.write(self.folder, **how)
        return report(self.folder, "stragglers")

    def assert_waits(self, tables, job):
        """Measured back from the ends, each wait is off by their noise at most."""
        for row in tables["stragglers"]:
            operations = sum(count for (_, ranks), count in job.groups.items()
                             if row["gpu"] in ranks)
            self.assertAlmostEqual(row["waited_ns"] + row["p2p_waited_ns"], job.waited[row["gpu"]],
                                   delta=operations * END_NOISE + job.waited[row["gpu"]] / 1000)

    def test_tensor_data_and_pipeline_groups_at_once(self):
        job = Job(stages=2, late=5, fault="slower_kernels")
        tables = self.judge(job)
        self.assertEqual(groups(tables), job.groups)
        self.assert_waits(tables, job)
        self.assertEqual([row["rank"] for row in tables["lateness"] if row["cause"]], [5])
        # Half a millisecond more in each 1.25 ms of kernels.
        self.assertRegex(tables["verdict"][0]["text"], r"take (39|40|41)% longer, and gemm")

    def test_a_wrong_axis_blames_nobody_else(self):
        job = Job(late=3, fault="host")
        job.write(self.folder)
        tables = report(self.folder, "stragglers", "--align", "start")
        self.assertEqual([row["rank"] for row in tables["lateness"] if row["cause"]], [3])
        for row in tables["stragglers"]:
            self.assertLessEqual(row["waited_ns"], sum(
                end - start for start, end, name, *_ in job.kernels[row["rank"]]
                if name == ALL_REDUCE))

    def test_each_cause(self):
        for seed, (fault, cause) in enumerate((
                ("slower_kernels", "slower_kernels"), ("more_work", "more_work"),
                ("larger_kernels", "more_work"), ("host", "host"))):
            with self.subTest(fault):
                tables = self.judge(Job(seed=seed, late=seed, fault=fault), drift=4e-5)
                self.assertEqual(verdict(tables), ("steady", seed, cause))
                self.assertEqual(sum(bool(row["cause"]) for row in tables["lateness"]), 1)

    def test_jitter_and_pipeline_bubbles_are_nobodys_fault(self):
        for seed, shape in enumerate(((2, 2, 1), (1, 4, 1), (1, 1, 4), (1, 2, 2))):
            job = Job(*shape, seed=seed)
            tables = self.judge(job)
            self.assertEqual(verdict(tables), ("none", None, None))
            self.assert_waits(tables, job)

    def test_a_checkpoint_does_not_hide_a_steady_straggler(self):
        tables = self.judge(Job(late=3, fault="host", checkpoint=0))
        self.assertEqual(tables["stragglers"][0]["rank"] // 2, 0)
        self.assertEqual(verdict(tables), ("steady", 3, "host"))
        first, *rest = tables["lateness"]
        self.assertEqual(first["rank"], 3)
        self.assertAlmostEqual(first["steady_ns"], 12 * 3 * MS, delta=4 * MS)
        self.assertAlmostEqual(dict(pick(rest, "rank", "one_off_ns"))[0], 1000 * MS, delta=MS)
        self.assertEqual(verdict(self.judge(Job(checkpoint=2))), ("one_off", 2, None))

    def test_a_straggler_that_also_makes_the_checkpoint(self):
        job = Job(1, 1, 4, seed=1050, late=3, fault="larger_kernels", checkpoint=3)
        self.assertEqual(verdict(self.judge(job)), ("steady", 3, "more_work"))

    def test_captures_that_start_apart_and_lack_some(self):
        job = Job(steps=24, late=2, fault="more_work")
        tables = self.judge(job, ragged=True)
        self.assertEqual(verdict(tables), ("steady", 2, "more_work"))
        self.assertEqual(groups(tables).keys(), job.groups.keys())
        aligned, own = (pick(rows("summary", self.folder, *flags)["overview"], "start_ns")
                        for flags in (("--align", "collective"), ()))
        for (after,), (before,), skew in zip(aligned, own, self.skews):
            self.assertAlmostEqual(after - before, self.skews[0] - skew, delta=2 * END_NOISE)

    def test_clocks_that_drift_for_long(self):
        """Over its 1.7 s, two clocks part by more than the ends of one collective may."""
        job = Job(2, 1, steps=80, checkpoint=1)
        tables = self.judge(job, drift=1e-4)
        self.assertEqual(groups(tables), job.groups)
        self.assert_waits(tables, job)

    def test_one_stream_for_all_communicators(self):
        job = Job(late=1, fault="slower_kernels", one_stream=True)
        tables = self.judge(job, one_file=True)
        self.assertEqual(pick(tables["verdict"], "gpu", "cause"), [(1, "slower_kernels")])
        self.assert_waits(tables, job)

    def test_mpi_communicators_tell_groups_apart(self):
        job = Job(late=2, fault="more_work")
        for rank, kernels in enumerate(job.kernels):
            with self.export(f"rank{rank}.sqlite") as export:
                for start, end, name, stream, _ in kernels:
                    if name == ALL_REDUCE:
                        export.row("MPI_COLLECTIVES_EVENTS", start=start, end=end,
                                   globalTid=global_id(), commHandle=1000 * rank + stream,
                                   textId=export.string("MPI_Allreduce"))
        self.assertEqual(groups(report(self.folder, "stragglers")),
                         {("MPI_Allreduce", ranks): count
                          for (_, ranks), count in job.groups.items()})

    def test_waiting_is_not_work_and_the_culprit_comes_first(self):
        job = Job(late=3, fault="slower_kernels")
        job.write(self.folder, one_file=True)
        busy = [sum(end - start for start, end, *_ in kernels) for kernels in job.kernels]
        self.assertEqual(pick(report(self.folder, "ranks"), "busy_ns", "waiting_ns", "working_ns"),
                         [(busy[rank], job.waited[rank], busy[rank] - job.waited[rank])
                          for rank in job.ranks])
        self.assertRegex(run("stats", self.folder, "-r", "ranks").stdout, "waiting +working")
        summary = rows("summary", self.folder)
        self.assertEqual(pick(summary["gpus"], "waiting_ns"),
                         [(job.waited[rank],) for rank in job.ranks])
        fills = [sum(map(int, row["working_over_time"])) for row in summary["gpus"]]
        self.assertGreater(fills[3], 1.2 * max(fills[:3]))
        for findings in (summary["findings"], rows("analyze", self.folder)):
            self.assertEqual(pick(findings[:1], "rule", "gpu"), [("straggler", 3)])
            self.assertNotIn("straggler", [row["rule"] for row in findings[1:]])

    def test_unaligned_ranks_are_pointed_out_where_times_meet(self):
        Job(2, 1, steps=2).write(self.folder / "job")
        job, page = self.folder / "job", self.folder / "page.html"

        def warns(*words):
            return any(UNALIGNED in note for note in notes_of(run(*words)))

        for words in (("summary", job), ("stats", job, "-r", "cuda_gpu_trace"),
                      ("export", job, "--to", "html", "-o", page),
                      ("export", job, "--to", "perfetto", "-o", "-")):
            self.assertFalse(warns(*words, "--align", "collective"), words)
            self.assertTrue(warns(*words), words)
        self.assertIn(UNALIGNED, page.read_text())
        for words in (("stats", job, "-r", "cuda_gpu_kern_sum,ranks"), ("why", job),
                      ("summary", job / "rank0.sqlite")):
            self.assertFalse(warns(*words), words)


class Flawed(Case):
    def write(self, lost=False, early=0, delay=0):
        """Rank 1 takes `delay` longer. Its kernels may be lost, or `early` on the GPU's clock."""
        for rank in (0, 1):
            with self.export(f"rank{rank}.sqlite") as export:
                for step in range(12):
                    start, shift = (10 + 10 * step) * MS, early * rank
                    arrival = start + 4 * MS + delay * rank
                    launch = export.call(start, start + 5 * US)
                    if not (lost and rank and step % 2):
                        export.kernel(start + 20 * US - shift, arrival - shift, correlation=launch)
                    export.kernel(arrival - shift, start + 5 * MS + delay - shift, ALL_REDUCE,
                                  correlation=export.call(start + 6 * US, start + 9 * US))
                    export.call(start + 10 * US, start + 5 * MS + delay, "cudaDeviceSynchronize")
        return report(self.folder, "stragglers")

    def test_a_flawed_capture_is_neither_blamed_nor_cleared_for_certain(self):
        self.assertEqual(verdict(self.write()), ("none", None, None))
        for flaw in ({"lost": True}, {"early": 2 * MS}):
            self.assertEqual(verdict(self.write(**flaw)), ("unknown", None, None))
            tables = self.write(delay=2 * MS, **flaw)
            self.assertEqual(verdict(tables), ("steady", 1, "unknown"))
            self.assertIn("Rank 1 may be", tables["verdict"][0]["text"])

    def test_ranks_without_communication_are_not_cleared(self):
        self.write()
        with self.export("rank2.sqlite") as export:
            export.call(0, MS)
        self.assertEqual(verdict(report(self.folder, "stragglers"))[0], "unknown")
        self.assertEqual(verdict(report(self.folder / "rank0.sqlite", "stragglers"))[0], "unknown")


class Messages(Case):
    def write(self, names_peers, calls):
        """Three ranks in one file. `calls` has a rank, a name, its times in us, and a peer."""
        with self.export() as export:
            for rank in range(3):
                export.row("MPI_RANKS", globalTid=global_id(100 + rank, 100 + rank), rank=rank)
            for step in range(10):
                for rank, name, start, end, peer in calls:
                    export.row("MPI_P2P_EVENTS", start=(10000 * step + start) * US,
                               end=(10000 * step + end) * US, textId=export.string(name), tag=0,
                               globalTid=global_id(100 + rank, 100 + rank),
                               remoteRank=peer if names_peers else None)
        return pick(report(self.path, "stragglers")["peers"], "rank", "peer_rank", "waited_ns",
                    "peer_from")

    def test_a_named_peer_is_believed_over_a_bystander(self):
        calls = [(0, "MPI_Recv", 0, 5000, 1), (1, "MPI_Send", 3000, 3010, 0),
                 (2, "MPI_Send", 4000, 5000, 7)]
        self.assertEqual(self.write(True, calls), [(0, 1, 30 * MS, "mpi"), (1, 0, 0, "mpi")])

    def test_other_peers_are_inferred(self):
        for waiter, peer in (("MPI_Recv", "MPI_Send"), ("MPI_Waitall", "MPI_Isend"),
                             ("MPI_Sendrecv", "MPI_Sendrecv"), ("MPI_Send", "MPI_Recv")):
            calls = [(0, waiter, 0, 5000, 1), (1, peer, 4900, 4995, 0), (2, peer, 2000, 2100, 7)]
            self.assertEqual(self.write(False, calls),
                             [(0, 1, 49 * MS, "timing"), (1, 0, 0, "timing")])

    def test_a_buffered_send_does_not_wait_for_its_receive(self):
        calls = [(0, "MPI_Send", 0, 10, 1), (1, "MPI_Recv", 5000, 5010, 0)]
        self.assertEqual(self.write(True, calls), [(0, 1, 0, "mpi"), (1, 0, 0, "mpi")])


@needs_traces
class Real(Case):
    def test_saxpy_waits_in_sends_and_receives(self):
        files = sorted(TRACES.glob("saxpy-2ranks/*.sqlite"))
        sender, receiver = (query(
            path, "SELECT end - start FROM NVTX_EVENTS LEFT JOIN StringIds ON id = textId WHERE "
            "coalesce(text, value) IN ('MPI_Send', 'MPI_Recv') ORDER BY start") for path in files)
        tables = report(files[0].parent, "stragglers")
        totals = sorted(pick(tables["stragglers"], "rank", "p2p_ns", "p2p_waited_ns"))
        self.assertEqual([row[1] for row in totals],
                         [sum(length for length, in own) for own in (sender, receiver)])
        # The nth calls of the two ranks belong together, and end together.
        longer = sum(max(theirs - ours, 0) for (ours,), (theirs,) in zip(sender, receiver))
        self.assertAlmostEqual(totals[1][2], longer, delta=longer / 100)
        self.assertEqual(verdict(tables), ("steady", 0, "host"))

    def test_report1_is_the_late_rank_of_jacobi(self):
        """It is rank 3. Its kernels are as fast as rank 6's, but its MPI_Sendrecv is not."""
        files = [TRACES / f"jacobi/report{number}.qdrep" for number in (1, 6)]
        found = json.loads(run("stats", *files, "-r", "stragglers,analyze", "-f", "json").stdout)
        self.assertEqual(pick(found["stragglers.verdict"], "rank", "cause"),
                         [(3, "communication")])
        self.assertEqual(found["stragglers.peers"], [])  # they are not neighbours
        self.assertEqual(pick(found["analyze"][:1], "rule", "rank"), [("straggler", 3)])
