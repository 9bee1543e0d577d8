"""The reports with a row for each event: spans, launches, counters and samples."""
from collections import Counter

from support import TRACES, Case, ask, needs_traces, pick, query, report, rows
from everything import write_everything
from synthetic import DOMAIN_CREATED, START_END


class Events(Case):
    def write_launches(self):
        with self.export() as export:
            export.range(0, None, "lib", style=DOMAIN_CREATED, domain=1)
            export.range(0, 100, "step 1")
            export.range(5, 30, "send", domain=1)
            export.range(0, 100, "elsewhere", tid=101)
            export.kernel(300, 340, "ampere_sgemm_64x64", correlation=export.call(10, 20),
                          gridX=2, gridY=3, gridZ=4, blockX=5, blockY=6, blockZ=7)
            export.copy(200, 250, 4096, correlation=export.call(40, 50, "cudaMemcpyAsync"))
            export.kernel(400, 410, "late", correlation=export.call(110, 120))
            export.kernel(500, 510, "orphan", correlation=99)

    def test_launches(self):
        self.write_launches()
        answer = ask(self.path, ["launches"])
        found = answer.tables["launches"][""]
        self.assertEqual(pick(found, "start_ns", "class", "bytes", "tid", "call_start_ns",
                              "call_end_ns", "nvtx_path"),
                         [(200, "copy", 4096, 100, 40, 50, "step 1"),
                          (300, "gemm", None, 100, 10, 20, "step 1/lib:send"),
                          (400, "other", None, 100, 110, 120, None),
                          (500, "other", None, None, None, None, None)])
        self.assertEqual(pick(found[:2], *(f"{what}_{axis}" for what in ("grid", "block")
                                           for axis in "xyz")), [(None,) * 6, (2, 3, 4, 5, 6, 7)])
        self.assertEqual([row["call"] for row in found[::3]], ["cudaMemcpyAsync", None])
        self.assertIn("the launch of 1 of these 4 GPU operations", " ".join(answer.notes))

    def test_flags_and_classes(self):
        self.write_launches()
        self.assertEqual(pick(report(self.path, "launches:class=mine=sgemm", "--time", "310/320",
                                     "--fold-names"),
                              "start_ns", "end_ns", "duration_ns", "class", "nvtx_path"),
                         [(310, 320, 10, "mine", "step/lib:send")])
        self.assertEqual(pick(report(self.path, "spans", "--kind", "nvtx", "--tid", 100),
                              "name", "domain", "class"),
                         [("step 1", None, None), ("send", "lib", None)])

    def test_start_end_ranges_are_said_to_be_left_out(self):
        with self.export() as export:
            export.range(0, 100, "request", style=START_END)
            export.kernel(30, 40, correlation=export.call(10, 20))
        self.assertIn("nvtx_path leaves them out", " ".join(ask(self.path, ["launches"]).notes))

    def test_they_agree_with_the_tables_of_sql(self):
        write_everything(self.path)
        for name in ("spans", "launches", "counters", "samples"):
            flags = "--time", "2.1ms/4.2ms"
            theirs = rows("sql", self.path, f"SELECT * FROM {name}", *flags)
            ours = [{key.removesuffix("_ns"): value for key, value in row.items()}
                    for row in report(self.path, name, *flags) if row.get("call", True)]
            columns = theirs[0].keys() & ours[0].keys()
            self.assertGreaterEqual(len(columns), 8)
            self.assertEqual(Counter(pick(ours, *columns)), Counter(pick(theirs, *columns)), name)

    @needs_traces
    def test_real_paths_against_a_join(self):
        path = TRACES / "training-2gpu" / "h100_2gpu_1s.sqlite"
        expected = dict(((pid, id), names) for pid, id, names in query(path, """
            SELECT pid, id, group_concat(name, '/') FROM (
                SELECT call.globalTid >> 24 & 16777215 AS pid, correlationId AS id,
                       coalesce(text, value) AS name
                FROM CUPTI_ACTIVITY_KIND_RUNTIME AS call
                JOIN CUPTI_ACTIVITY_KIND_KERNEL AS kernel USING (correlationId)
                JOIN NVTX_EVENTS AS range ON range.globalTid = call.globalTid
                LEFT JOIN StringIds ON StringIds.id = textId
                WHERE kernel.globalPid >> 24 = call.globalTid >> 24 AND eventType = 59
                      AND range.start <= call.start AND call.end <= range.end
                ORDER BY range.start, range.end DESC) GROUP BY pid, id"""))
        found = {(row["pid"], row["correlation_id"]): row["nvtx_path"]
                 for row in report(path, "launches", "--kind", "kernel") if row["nvtx_path"]}
        self.assertGreater(len(expected), 100)
        self.assertEqual(found, expected)
