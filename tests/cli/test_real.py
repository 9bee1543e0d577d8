"""Reports on the real captures, against independent SQL and NVIDIA's own CSV files."""
import functools
import hashlib
import os
import statistics
from collections import defaultdict

from support import (TRACES, Case, ask, needs_traces, pick, query, read_csv, report, rows, run,
                     union_length)
from everything import report_names

EXPORTS = sorted(TRACES.glob("*/*.sqlite"))
KERNELS, CALLS = "CUPTI_ACTIVITY_KIND_KERNEL", "CUPTI_ACTIVITY_KIND_RUNTIME"
CLASS_CALL_STACK = 67
SORTS_OF_CALL = ("launch", "copy", "synchronise", "allocate", "other")
CLOVERLEAF = TRACES / "cloverleaf/perlmutter-cloverleaf-cuda.sqlite"
POWER = TRACES / "power-iteration/power_iteration__baseline.sqlite"
RAYTRACER = TRACES / "raytracer/profile_report.sqlite"


@functools.cache
def having(table):
    return [path for path in EXPORTS
            if query(path, "SELECT 1 FROM sqlite_master WHERE name = ?", table)
            and query(path, f"SELECT 1 FROM {table} LIMIT 1")]


def grouped(pairs):
    groups = defaultdict(list)
    for key, value in pairs:
        groups[key].append(value)
    return groups


@needs_traces
class EveryExport(Case):
    def spans(self, path, table, owner, window, condition="1"):
        """Each owner's spans, cut to the window."""
        if path not in having(table):
            return grouped(())
        return grouped((key, (start, end)) for key, start, end in query(
            path, f"SELECT {owner}, max(start, ?1), min(end, ?2) FROM {table} WHERE {condition}",
            *window))

    def gpu_parts(self, path, window):
        kernels, graphs, copies, memsets = (
            self.spans(path, "CUPTI_ACTIVITY_KIND_" + kind, "deviceId", window)
            for kind in ("KERNEL", "GRAPH_TRACE", "MEMCPY", "MEMSET"))
        for gpu in {*kernels, *graphs, *copies, *memsets}:
            computing, copying = kernels[gpu] + graphs[gpu], copies[gpu] + memsets[gpu]
            busy = union_length(computing + copying)
            yield (busy - union_length(copying), busy - union_length(computing),
                   union_length(computing) + union_length(copying) - busy,
                   window[1] - window[0] - busy)

    def test_the_summary_s_parts_equal_unions_of_the_rows(self):
        for path in EXPORTS:
            with self.subTest(path=path.name):
                summary = rows("summary", path, "--limit", 0)
                window, = pick(summary["overview"], "start_ns", "end_ns")
                parts = pick(summary["gpus"], "kernels_only_ns", "copies_only_ns", "both_ns",
                             "idle_ns", "unknown_ns")
                parts = [(*gpu[:3], gpu[3] + gpu[4]) for gpu in parts]
                self.assertCountEqual([tuple(part or 0 for part in gpu) for gpu in parts],
                                      self.gpu_parts(path, window))
                calls = self.spans(path, CALLS, "globalTid % 0x1000000", window,
                                   f"eventClass != {CLASS_CALL_STACK}")
                self.assertEqual(
                    {row["tid"]: (sum(row[sort + "_ns"] for sort in SORTS_OF_CALL),
                                  row["outside_ns"]) for row in summary["threads"]},
                    {tid: (union_length(spans), window[1] - window[0] - union_length(spans))
                     for tid, spans in calls.items()})

    def test_both_readers_agree_and_leave_the_file_alone(self):
        for path in EXPORTS:
            before = hashlib.sha256(path.read_bytes()).digest(), os.listdir(path.parent)
            summary = rows("summary", path)
            self.assertIn({"key": "reader", "value": "page scanner"}, rows("info", path)["file"])
            self.assertEqual(summary, rows("summary", path,
                                           env={**os.environ, "NSPAN_READER": "libsqlite3"}))
            self.assertEqual(before, (hashlib.sha256(path.read_bytes()).digest(),
                                      os.listdir(path.parent)))

    def test_active_in_a_window(self):
        for table, kind in ((KERNELS, "kernel"), ("OSRT_API", "osrt")):
            for path in having(table):
                (first, last), = query(path, f"SELECT max(min(start), 0), max(end) FROM {table}")
                start, end = first + (last - first) // 4, last - (last - first) // 3
                spans = query(path, f"SELECT max(start, ?1), min(end, ?2) FROM {table} "
                                    "WHERE end > ?1 AND start < ?2", start, end)
                found = rows("active", path, "--kind", kind, "--by", "all", "--time",
                             f"{start}/{end}")
                self.assertEqual(pick(found, "count", "total_ns", "active_ns"),
                                 [(len(spans), sum(b - a for a, b in spans), union_length(spans))])

    def test_sums_have_exact_statistics(self):
        for name, table, column in (("cuda_gpu_kern_sum", KERNELS, "demangledName"),
                                    ("cuda_gpu_kern_sum:base", KERNELS, "shortName"),
                                    ("osrt_sum", "OSRT_API", "nameId")):
            for path in having(table):
                groups = grouped(query(path, f"SELECT value, end - start FROM {table} "
                                             f"JOIN StringIds ON id = {column}"))
                found = report(path, name)
                self.assertEqual({row["Name"] for row in found}, set(groups))
                for row in found:
                    values = groups[row["Name"]]
                    self.assertEqual(
                        [row[title + " (ns)"] for title in ("Total Time", "Med", "Min", "Max")],
                        [sum(values), statistics.median(values), min(values), max(values)])
                    self.assertAlmostEqual(row["StdDev (ns)"], statistics.stdev(values)
                                           if len(values) > 1 else 0, delta=0.051)

    def test_every_report_runs(self):
        names = report_names()
        for path in EXPORTS:
            tables = ask(path, names, "--limit", 9).tables
            self.assertEqual([name for name in names if not tables[name]], [], path)
            self.assertEqual(bool(tables["cuda_gpu_kern_sum"][""]), path in having(KERNELS), path)


@needs_traces
class ReferenceFiles(Case):
    TITLES = {"Start Time (ns)": "Start (ns)", "Throughput (MBps)": "Throughput (MB/s)"}
    CELLS = {"None": "", "[CUDA memcpy HtoD]": "[CUDA memcpy Host-to-Device]",
             "[CUDA memcpy DtoH]": "[CUDA memcpy Device-to-Host]"}

    def test_every_csv_of_nsys_stats_is_reproduced(self):
        references = [(path, reference) for path in EXPORTS
                      for reference in path.parent.glob(path.stem + "_*.csv")]
        self.assertEqual(len(references), len(list(TRACES.glob("*/*.csv"))))
        for path, reference in references:
            name = reference.stem[len(path.stem) + 1:]
            titles, *expected = read_csv(reference.read_text())
            titles = [self.TITLES.get(title, title) for title in titles]
            for source in (path, path.with_suffix(".nsys-rep")):
                header, *found = read_csv(run("stats", source, "-r", name, "-f", "csv").stdout)
                self.assertEqual([title for title in header if title in titles], titles)
                self.assertLessEqual(set(header) - set(titles), {"GreenCtx", "GridXYZ", "BlockXYZ"})
                self.assertEqual(len(found), len(expected), reference)
                for theirs, ours in zip(expected, found):
                    self.assert_same_row(dict(zip(titles, theirs)), dict(zip(header, ours)))

    def assert_same_row(self, theirs, ours):
        if theirs.get("Throughput (MB/s)"):
            # They multiply the size by a whole number of copies a second.
            size, per_second = float(theirs["Bytes (MB)"]), 1e9 / int(theirs["Duration (ns)"])
            self.assertAlmostEqual(float(theirs.pop("Throughput (MB/s)")), size * int(per_second))
            self.assertAlmostEqual(float(ours["Throughput (MB/s)"]), size * per_second, places=2)
        self.assertEqual({title: ours[title] for title in theirs},
                         {title: self.CELLS.get(cell, cell) for title, cell in theirs.items()})


@needs_traces
class Cookbook(Case):
    def test_longest_calls(self):
        expected = query(POWER, f"SELECT start, end - start, (SELECT count(*) FROM {KERNELS} k "
                                "WHERE k.correlationId = c.correlationId) + (SELECT count(*) FROM "
                                "CUPTI_ACTIVITY_KIND_MEMCPY m WHERE m.correlationId = "
                                f"c.correlationId) FROM (SELECT * FROM {CALLS} "
                                "ORDER BY end - start DESC LIMIT 20) c")
        self.assertEqual(pick(report(POWER, "longest_calls"), "start_ns", "duration_ns", "gpu_ops"),
                         expected)

    def test_overhead(self):
        tables = report(CLOVERLEAF, "overhead")
        self.assertEqual([(sum(row["count"] for row in tables["overlapping_calls"]),)], query(
            CLOVERLEAF, f"SELECT count(*) FROM {CALLS} c WHERE EXISTS (SELECT 1 FROM "
                        "PROFILER_OVERHEAD o WHERE o.start < c.end AND c.start < o.end)"))
        self.assertEqual([(sum(row["total_ns"] for row in tables["overhead"]),)],
                         query(CLOVERLEAF, "SELECT sum(end - start) FROM PROFILER_OVERHEAD"))

    def test_backtraces(self):
        calls = query(CLOVERLEAF, "SELECT end - start, callchainId FROM OSRT_API WHERE callchainId "
                                  "IN (SELECT id FROM OSRT_CALLCHAINS) ORDER BY 1 DESC")
        symbols = query(CLOVERLEAF, "SELECT value FROM OSRT_CALLCHAINS c JOIN StringIds s ON s.id "
                                    "= symbol WHERE c.id = ? ORDER BY stackDepth", calls[0][1])
        tables = report(CLOVERLEAF, "backtraces:osrt")
        self.assertEqual(pick(tables["calls"], "duration_ns"), [call[:1] for call in calls])
        self.assertEqual(tables["calls"][0]["stack"], " < ".join(row[0] for row in symbols))
        self.assertEqual(sum(row["total_ns"] for row in tables["stacks"]),
                         sum(call[0] for call in calls))

    def test_process_output(self):
        self.assertEqual(pick(report(CLOVERLEAF, "process_output"), "content"), query(
            CLOVERLEAF, "SELECT value FROM ProcessStreams JOIN StringIds ON id = contentId"))

    RUNS = ("WITH runs AS (SELECT * FROM (SELECT globalTid % 0x1000000 AS tid, cpu, isSchedIn, "
            "start, lead(start) OVER (PARTITION BY globalTid ORDER BY start, rowid) AS end "
            "FROM SCHED_EVENTS) WHERE isSchedIn AND end NOT NULL) ")

    def test_threads_and_cores(self):
        for path in having("SCHED_EVENTS"):
            threads = report(path, "threads")
            self.assertEqual({row["tid"]: row["running_ns"] for row in threads
                              if row["running_ns"]},
                             dict(query(path, self.RUNS + "SELECT tid, sum(end - start) FROM runs "
                                                          "GROUP BY 1")), path)
            shares = query(path, "SELECT globalTid % 0x1000000, 100.0 * sum(cpuCycles) / (SELECT "
                                 "sum(cpuCycles) FROM COMPOSITE_EVENTS) FROM COMPOSITE_EVENTS "
                                 "GROUP BY 1")
            for tid, share in shares:
                self.assertAlmostEqual(dict(pick(threads, "tid", "sample_pct"))[tid], share)
            cores = grouped((cpu, (start, end)) for cpu, start, end in query(
                path, self.RUNS + "SELECT cpu, max(start, 0), end FROM runs"))
            busy = {cpu: union_length(runs) for cpu, runs in cores.items()}
            self.assertEqual(dict(pick(report(path, "cpu_util"), "cpu", "active_ns")),
                             {**busy, "all": sum(busy.values())})

    def test_functions(self):
        expected = query(RAYTRACER, "SELECT s.value, m.value, sum(stackDepth = 0), count(DISTINCT "
                                    "c.id) FROM SAMPLING_CALLCHAINS c JOIN StringIds s ON s.id = "
                                    "symbol JOIN StringIds m ON m.id = module GROUP BY 1, 2")
        columns = ("symbol", "module", "self_samples", "total_samples")
        flat = [row for row in report(RAYTRACER, "functions") if row["symbol"] != "(no stack)"]
        self.assertEqual(sorted(pick(flat, *columns)), sorted(expected))
        roots = [row for row in report(RAYTRACER, "functions:bottom-up")
                 if row["depth"] == 0 and row["symbol"] != "(no stack)"]
        self.assertEqual(sorted(pick(roots, *columns[:3])),
                         sorted(row[:3] for row in expected if row[2]))

    def test_frames(self):
        ends = [end for end, in query(RAYTRACER, "SELECT end FROM OPENGL_API JOIN StringIds ON id ="
                                                 " nameId WHERE value = 'eglSwapBuffers' "
                                                 "ORDER BY end")]
        times = [after - before for before, after in zip(ends, ends[1:])]
        self.assertEqual(pick(report(RAYTRACER, "frames"), "frames", "p50_ns", "max_ns"),
                         [(152, statistics.median_low(times), max(times))])
        self.assertEqual(dict(pick(report(RAYTRACER, "frame_histogram"), "duration_ms", "count")),
                         {key: len(group) for key, group in
                          grouped((time // 10 ** 6, 1) for time in times).items()})

    def test_kernels_by_range(self):
        launched = (f"FROM {KERNELS} k JOIN {CALLS} c USING (correlationId) {{}} JOIN NVTX_EVENTS "
                    "n ON n.eventType = 59 AND n.globalTid = c.globalTid AND n.start <= c.start "
                    "AND n.end >= c.end ")
        text = "coalesce(n.text, (SELECT value FROM StringIds WHERE id = n.textId))"
        innermost = query(POWER, f"SELECT coalesce({text} || '/', '') || (SELECT value FROM "
                                 "StringIds WHERE id = shortName), k.end - k.start, max(n.start) "
                                 + launched.format("LEFT") + "GROUP BY k.rowid")
        self.assertEqual(dict(pick(report(POWER, "cuda_gpu_kern_sum:nvtx-name:base"), "Name",
                                   "Total Time (ns)")),
                         {name: sum(times) for name, times in
                          grouped(row[:2] for row in innermost).items()})
        work = (f"(SELECT start, end, correlationId FROM {KERNELS} UNION ALL "
                "SELECT start, end, correlationId FROM CUPTI_ACTIVITY_KIND_MEMCPY)")
        instances = query(POWER, "SELECT max(k.end) - min(k.start), count(*) "
                          + launched.format("").replace(KERNELS, work) + "GROUP BY n.rowid")
        self.assertEqual(sorted(pick(report(POWER, "nvtx_gpu_proj_trace"),
                                     "Projected Duration (ns)", "NumGPUOps")), sorted(instances))
        tree = [row for row in report(POWER, "nvtx_tree") if row["count"]]
        for table, columns in ((tree, ("projected_span_ns", "gpu_ops")),
                               (report(POWER, "nvtx_gpu_proj_sum"),
                                ("Total Proj Time (ns)", "Total GPU Ops"))):
            self.assertEqual([sum(column) for column in zip(*pick(table, *columns))],
                             [sum(column) for column in zip(*instances)])
        self.assertEqual([(sum(row["Kern Inst"] for row in report(POWER, "nvtx_kern_sum")
                               if row["NVTX Range"]),)],
                         query(POWER, "SELECT count(*) " + launched.format("")))

    def test_gpus(self):
        path = TRACES / "four-cards/report1.sqlite"
        self.assertEqual(pick(report(path, "gpus"), "gpu", "name", "bus", "uuid", "cuda_ordinal"),
                         query(path, "SELECT id, name, busLocation, uuid, cuDevice FROM "
                                     "TARGET_INFO_GPU ORDER BY id"))

    def test_gaps_are_the_rest_of_the_window(self):
        work = query(POWER, f"SELECT start, end FROM {KERNELS} UNION ALL SELECT start, end FROM "
                            "CUPTI_ACTIVITY_KIND_MEMCPY")
        gaps = pick(report(POWER, "gaps"), "start_ns", "end_ns")
        window = rows("summary", POWER)["overview"][0]["window_ns"]
        self.assertEqual(sum(end - start for start, end in gaps), window - union_length(work))
        self.assertEqual(union_length(work + gaps), window)

    def test_copies(self):
        self.assertEqual([(round(sum(row["Total (MB)"] for row in
                                     report(CLOVERLEAF, "cuda_gpu_mem_size_sum")), 1),)],
                         query(CLOVERLEAF, "SELECT round(sum(bytes) / 1e6, 1) FROM "
                                           "CUPTI_ACTIVITY_KIND_MEMCPY"))
        total, = rows("stats", RAYTRACER, "-r", "um_total_sum")
        self.assertEqual([(total["Total DtoH Migration Size (MB)"],
                           int(total["Minimum Virtual Address"], 16))],
                         query(RAYTRACER, "SELECT round(sum(bytes * (copyKind = 12)) / 1e6, 3), min"
                                          "(virtualAddress) FROM CUPTI_ACTIVITY_KIND_MEMCPY WHERE "
                                          "copyKind > 10"))
