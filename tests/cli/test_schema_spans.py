"""Rows of the export that do not mean what they seem to: docs/formats.md, How rows become spans."""
import json
import os
import random
from collections import Counter

from support import (TRACES, Case, ask, convert, needs_traces, pick, query, report, rows, run,
                     union_length)
from synthetic import NULL_STREAM, PID, global_id
from test_view import records, serve

US, MS = 10 ** 3, 10 ** 6
H100 = TRACES / "training-2gpu/h100_2gpu_1s.sqlite"
SAXPY = TRACES / "saxpy-2ranks/saxpy-mpi-cuda_nsys0.sqlite"
STREAM_SYNC, DOMAIN_CREATED, MARK, CUDA_OVERHEAD = 3, 75, 34, 103


def active(path, by, *flags):
    table = rows("active", path, "--by", by, *flags)
    return sorted(pick(table, *by.split(","), "count", "total_ns"), key=repr)


def calls_by_name(path, *flags, **options):
    table = rows("stats", path, "-r", "mpi_event_sum", *flags, **options)
    return sorted(pick(table, "Name", "Instances", "Total Time (ns)"))


class Overhead(Case):
    def test_only_the_profiler_s_own_work_is_excused(self):
        owners = {"CUPTI Buffer flush": None, "dlopen(libnvidia-ptxjitcompiler.so.1)": None,
                  "Command Buffer Full": "program", "Lazy Function Loading": "program",
                  "Runtime Triggered Module Loading": "program", "Driver Compiler": "program",
                  "Unknown": "unknown"}
        with self.export() as export:
            for i, name in enumerate(owners):
                export.call(100 * i, 100 * i + 50, f"call{i}")
                export.event("CUPTI_ACTIVITY_KIND_OVERHEAD", 100 * i + 10, 100 * i + 30, name,
                             eventClass=CUDA_OVERHEAD)
        for path in (self.path, convert(self.path, "2026.1.1")):
            tables = report(path, "overhead")
            self.assertCountEqual(pick(tables["overhead"], "name", "total_ns"),
                                  [(name, 20) for name in owners if not owners[name]])
            self.assertCountEqual(pick(tables["other_overhead"], "name", "owner", "total_ns"),
                                  [(name, owners[name], 20) for name in owners if owners[name]])
            self.assertCountEqual(pick(tables["overlapping_calls"], "name", "overlap_ns"),
                                  [("call0", 20), ("call1", 20)])
            self.assertEqual(active(path, "name", "--kind", "api", "--exclude-overhead"),
                             [(f"call{i}", 1, 50) for i in range(2, 7)])

    @needs_traces
    def test_a_full_command_buffer_is_the_program_s(self):
        (total,), = query(H100, "SELECT sum(end - start) FROM CUPTI_ACTIVITY_KIND_OVERHEAD")
        tables = report(H100, "overhead")
        self.assertEqual((tables["overhead"], tables["overlapping_calls"]), ([], []))
        self.assertEqual(pick(tables["other_overhead"], "owner", "total_ns"), [("program", total)])
        self.assertEqual(report(H100, "cuda_api_sum", "--exclude-overhead"),
                         report(H100, "cuda_api_sum"))


def mpi_row(export, table, start, end, name, tid=PID, **more):
    export.row(f"MPI_{table}_EVENTS", start=start, end=end, globalTid=global_id(PID, tid),
               textId=export.string(name), **more)


class MpiRows(Case):
    def write_calls(self):
        with self.export() as export:
            for request in range(10):
                mpi_row(export, "START_WAIT", 0, MS, "MPI_Waitall", requestHandle=request)
                mpi_row(export, "START_WAIT", 0, MS, "MPI_Waitall", PID + 1, requestHandle=request)
            for peer, size in ((1, MS), (2, 3 * MS)):
                mpi_row(export, "P2P", 2 * MS, 4 * MS, "MPI_Sendrecv", tag=7, remoteRank=peer,
                        size=size)

    def test_a_call_counts_once_and_so_does_each_message(self):
        self.write_calls()
        self.assertEqual(calls_by_name(self.path),
                         [("MPI_Sendrecv", 1, 2 * MS), ("MPI_Waitall", 2, 2 * MS)])
        self.assertEqual(pick(rows("info", self.path)["kinds"], "kind", "count"), [("mpi", 3)])
        self.assertEqual(pick(report(self.path, "mpi_msg_size_sum"), "Instances",
                              "Total Message Volume (B)", "Min (B)"), [(2, 4 * MS, MS)])
        # With a window, the sizes are read after the calls.
        for flags in ((), ("--time", "500us/2100us")):
            self.assertEqual(pick(report(self.path, "mpi_event_trace", *flags), "Event",
                                  "PeerRank", "Size (MB)"),
                             [("MPI_Waitall", "", "")] * 2 +
                             [("MPI_Sendrecv", 1, 1), ("MPI_Sendrecv", 2, 3)])

    def test_an_export_keeps_or_drops_all_rows_of_a_call(self):
        self.write_calls()
        part = self.folder / "part.sqlite"
        run("export", self.path, "--tid", PID + 1, "--to", "sqlite", "-o", part)
        self.assertEqual(query(part, "SELECT count(*), min(globalTid) FROM MPI_START_WAIT_EVENTS"),
                         [(10, global_id(PID, PID + 1))])
        self.assertEqual(query(part, "SELECT * FROM MPI_P2P_EVENTS"), [])

    def test_rows_anywhere_in_a_long_table(self):
        noise = random.Random(16)
        calls = {(100 * noise.randrange(900), noise.choice(("MPI_Waitall", "MPI_Waitsome")),
                  PID + noise.randrange(2)) for _ in range(1500)}
        requests = [call for call in sorted(calls) for _ in range(noise.randint(1, 20))]
        noise.shuffle(requests)
        with self.export() as export:
            for start, name, tid in requests:
                mpi_row(export, "START_WAIT", start, start + 60, name, tid, padding="." * 200)
        for first, end, load in ((0, 90000, ""), (20000, 30000, ""), (20000, 30000, "whole")):
            counts = Counter(name for start, name, _ in calls if first <= start < end)
            self.assertEqual(calls_by_name(self.path, "--time", f"{first}ns/{end}ns",
                                           env={**os.environ, "NSPAN_LOAD": load}),
                             sorted((name, count, 60 * count) for name, count in counts.items()))


class MpiRanges(Case):
    CALLS = [("MPI_Allreduce", 1, 30), ("MPI_Send", 2, 20)]

    def write_ranges(self, export):
        export.range(0, 1000, "step")
        export.range(5, 45, "first")
        export.range(10, 20, "MPI_Send", domain=1)
        export.range(30, 40, "MPI_Send", domain=1)
        export.range(50, 80, "MPI_Allreduce", domain=1)
        export.range(90, None, "MPI_Mark", domain=1, style=MARK)
        export.range(100, 200, "MPI_Send", domain=2)
        export.range(0, None, "MPI", domain=1, style=DOMAIN_CREATED)

    def setUp(self):
        super().setUp()
        with self.export() as export:
            self.write_ranges(export)

    def test_they_are_calls_and_still_ranges(self):
        for path in (self.path, convert(self.path)):
            tables = ask(path, ["mpi_event_sum", "nvtx_sum"]).tables
            self.assertEqual(pick(tables["mpi_event_sum"][""], "Source", "Name", "Instances"),
                             [("collectives", "MPI_Allreduce", 1), ("p2p", "MPI_Send", 2)])
            self.assertIn(("MPI:MPI_Send", 2), pick(tables["nvtx_sum"][""], "Range", "Instances"))
            self.assertEqual(active(path, "name", "--kind", "mpi"), self.CALLS)
            for flags in (("--nvtx", "first"), ("--time", "5ns/45ns")):
                self.assertEqual(calls_by_name(path, *flags), self.CALLS[1:])
            self.assertEqual(calls_by_name(path, "--kind", "nvtx"), [])
            self.assertIn("sizes of MPI messages",
                          run("stats", path, "-r", "mpi_msg_size_sum", status=None).stderr)

    def test_nothing_counts_them_twice(self):
        for flags in ((), ("--kind", "mpi,nvtx")):
            self.assertEqual(active(self.path, "kind", *flags), [("nvtx", 7, 1190)])
        self.assertEqual(active(self.path, "kind", "--track", "mpi", "--track", "nvtx:tid=1"),
                         [("mpi", 3, 50)])
        self.assertEqual(rows("sql", self.path, "SELECT count(*) n FROM spans"), [{"n": 7}])
        capture = next(iter(rows("summary", self.path).values()))
        self.assertEqual(pick(capture, "events"), [(7,)])
        run("export", self.path, "--to", "perfetto", "-o", self.folder / "trace.json")
        events = json.loads((self.folder / "trace.json").read_text())["traceEvents"]
        self.assertEqual(sum("MPI_Allreduce" in event["name"] for event in events), 1)

    def test_the_viewer_draws_them_once(self):
        with serve(self.path) as server:
            self.assertEqual({track["kind"] for track in server.layout["files"][0]["tracks"]},
                             {"nvtx"})
            for flags, expected in (((), ("nvtx", 7)), (("--kind", "mpi"), ("mpi", 3))):
                table = records(server.statistics(*flags, by="kind")["tables"][0])
                self.assertEqual(pick(table, "kind", "count"), [expected])

    def test_an_export_of_the_calls(self):
        part = self.folder / "part.sqlite"
        run("export", self.path, "--kind", "mpi", "--to", "sqlite", "-o", part)
        self.assertEqual(active(part, "name"), self.CALLS)

    def test_an_unclosed_call_ends_with_the_capture(self):
        with self.export() as export:
            self.write_ranges(export)
            export.range(900, None, "MPI_Finalize", domain=1)
            export.kernel(1100, 1200)
        self.assertIn(("MPI_Finalize", 1, 300), calls_by_name(self.path))

    def test_tables_of_calls_come_first(self):
        with self.export() as export:
            self.write_ranges(export)
            mpi_row(export, "P2P", 10, 20, "MPI_Send")
        self.assertEqual(calls_by_name(self.path), [("MPI_Send", 1, 10)])

    @needs_traces
    def test_a_real_capture(self):
        expected = query(SAXPY, "SELECT value, count(*), sum(end - start) FROM NVTX_EVENTS JOIN "
                         "StringIds ON id = textId WHERE domainId = 1 GROUP BY 1 ORDER BY 1")
        self.assertEqual(len(expected), 4)
        for path in (SAXPY, SAXPY.with_suffix(".nsys-rep")):
            self.assertEqual(calls_by_name(path), expected)


class Synchronisations(Case):
    def test_the_gpu_is_that_of_the_context(self):
        with self.export() as export:
            export.stream(7, NULL_STREAM, device=2, context=1, pid=1)
            export.kernel(900, 1000, device=3, contextId=2, pid=1)
            export.kernel(900, 1000, device=1, contextId=1, pid=2)
            for length, (pid, context) in enumerate(((1, 1), (1, 2), (2, 1), (2, 2)), 1):
                export.sync(10, 10 + length, STREAM_SYNC, length, context=context, pid=pid)
        for path in (self.path, convert(self.path)):
            for flags in ((), ("--time", "10ns/20ns")):
                self.assertCountEqual(active(path, "gpu", "--kind", "sync", *flags),
                                      [(2, 1, 1), (3, 1, 2), (1, 1, 3), (None, 1, 4)])

    @needs_traces
    def test_a_real_capture(self):
        self.assertEqual([row[:2] for row in active(H100, "process,gpu", "--kind", "sync")],
                         [row[:2] for row in active(H100, "process,gpu", "--kind", "kernel")])


class Copies(Case):
    def test_decompression_is_launched_gpu_work(self):
        work = [(10 * US, 100 * US), (100 * US, 900 * US), (900 * US, MS)]
        with self.export() as export:
            export.kernel(*work[0], correlation=export.call(0, 2 * US))
            export.range(2 * US, 6 * US, "unpack")
            export.gpu_work("MEM_DECOMPRESS", *work[1], sourceBytes=4000, NumberOfOperations=3,
                            correlation=export.call(3 * US, 5 * US, "cuMemBatchDecompressAsync"))
            export.kernel(*work[2], correlation=export.call(7 * US, 9 * US))
        self.assertEqual(pick(rows("active", self.path, "--kind", "gpu", "--by", "all"),
                              "active_ns"), [(union_length(work),)])
        self.assertEqual(active(self.path, "name", "--launched-in", "unpack"),
                         [("[CUDA decompression]", 1, 800 * US)])
        self.assertIn(("copies", "[CUDA decompression]", 800 * US),
                      pick(rows("why", self.path)["path"], "cause", "name", "path_ns"))
        self.assertEqual(pick(rows("summary", self.path)["copies"], "count", "bytes"), [(3, 4000)])

    def test_a_batch_is_many_copies(self):
        with self.export() as export:
            export.copy(0, 100, 8000, copyCount=8)
            export.copy(100, 200, 500, copyCount=1)
            export.copy(200, 300, 500)
        for path in (self.path, convert(self.path)):
            self.assertEqual(pick(rows("summary", path)["copies"], "count", "bytes"), [(10, 9000)])
            self.assertIn("8 copies ran in 1 batch", " ".join(
                ask(path, ["cuda_gpu_mem_size_sum"]).notes))


class Machines(Case):
    def write_processes(self, *machines):
        with self.export() as export:
            for i, machine in enumerate(machines):
                owner = machine << 48 | PID << 24
                export.row("CUPTI_ACTIVITY_KIND_RUNTIME", start=1000 * i, end=1000 * i + 10,
                           eventClass=0, globalTid=owner | PID, correlationId=1,
                           nameId=export.string(f"launch{i}"))
                export.row("CUPTI_ACTIVITY_KIND_KERNEL", start=2000 + 100 * i, end=2050 + 100 * i,
                           deviceId=0, contextId=1, streamId=7, correlationId=1, globalPid=owner,
                           demangledName=export.string(f"kernel{i}"))
                export.row("CUPTI_ACTIVITY_KIND_SYNCHRONIZATION", start=0, end=5, deviceId=0,
                           contextId=2, globalPid=owner, syncType=STREAM_SYNC)
                export.row("TARGET_INFO_CUDA_CONTEXT_INFO", hwId=machine >> 8, vmId=machine & 255,
                           processId=PID, contextId=2, deviceId=3 + i)

    def test_a_lone_machine_keeps_its_pids(self):
        for machine in (0, 1, 2, 0x101):
            self.write_processes(machine)
            self.assertEqual(active(self.path, "process"), [(PID, 3, 65)])

    def test_one_pid_on_two_machines_is_two_processes(self):
        for machines in ((0, 1), (1, 0x101), (1, 2)):
            self.write_processes(*machines)
            other = machines[1] * 10 ** 8 + PID
            self.assertCountEqual(active(self.path, "process,gpu", "--kind", "sync"),
                                  [(PID, 3, 1, 5), (other, 4, 1, 5)])
        for path in (self.path, convert(self.path)):
            self.assertEqual(pick(rows("sql", path, "SELECT * FROM launches ORDER BY name"),
                                  "pid", "name", "call"),
                             [(PID, "kernel0", "launch0"), (other, "kernel1", "launch1")])
