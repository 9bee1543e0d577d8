"""The facts and NVTX paths of `spans` and `launches`, and their lookup by correlation id."""
import random

from support import TRACES, Case, convert, needs_traces, pick, query, report, rows

GEOMETRY = "grid_x, grid_y, grid_z, block_x, block_y, block_z"
GIVEN_ID = 8  # the bit of a plan in src/sql/model.c


def values(path, text, *flags):
    return [tuple(row.values()) for row in rows("sql", path, text, *flags)]


class Columns(Case):
    def setUp(self):
        super().setUp()
        with self.export() as export:
            export.range(0, 50, "step 1")
            export.range(0, 20, "forward")
            export.kernel(100, 110, "ampere_sgemm_128x64_nn", correlation=export.call(1, 2),
                          gridX=2, gridY=3, gridZ=4, blockX=5, blockY=6, blockZ=7)
            export.copy(110, 120, 4096, correlation=export.call(30, 31, "cudaMemcpyAsync"))
            export.copy(120, 130, 4096, correlation=export.call(60, 61, "cudaMemcpyAsync"))

    def test_facts_are_null_where_they_do_not_apply(self):
        for path in (self.path, convert(self.path)):
            self.assertEqual(
                values(path, f"SELECT DISTINCT kind, class, bytes, {GEOMETRY} FROM spans"),
                [("kernel", "gemm", None, 2, 3, 4, 5, 6, 7), ("memcpy", "copy", 4096, *[None] * 6),
                 ("api", *[None] * 8), ("nvtx", *[None] * 8)])

    def test_a_launch_has_the_path_of_its_call(self):
        text = "SELECT nvtx_path, class, bytes, block_z FROM launches"
        self.assertEqual(values(self.path, text), [("step 1/forward", "gemm", None, 7),
                                                   ("step 1", "copy", 4096, None),
                                                   (None, "copy", 4096, None)])
        self.assertEqual(values(self.path, "SELECT nvtx_path FROM launches", "--time", "100/105",
                                "--fold-names"), [("step/forward",)])

    def test_a_column_is_loaded_however_the_statement_reads_it(self):
        for text, expected in (
                ("SELECT count(*) FROM spans WHERE bytes > 0", 2),
                ("SELECT count(*) FROM spans JOIN launches USING (bytes)", 4),
                ("SELECT count(*) FROM spans NATURAL JOIN (SELECT 3 AS grid_y)", 1),
                ("SELECT count(*) FROM launches WHERE nvtx_path LIKE 'step%'", 2),
                ("SELECT sum((SELECT bytes FROM spans WHERE start = a.start)) FROM spans a", 8192),
                ("SELECT max(a.name || b.nvtx_path) FROM spans a CROSS JOIN launches b "
                 "USING (correlation_id)", "cudaMemcpyAsyncstep 1")):
            self.assertEqual(values(self.path, text), [(expected,)], text)


class Lookup(Case):
    def setUp(self):
        """Ids are out of order, missing, and shared within and between two processes."""
        super().setUp()
        noise = random.Random(1)
        with self.export() as export:
            for time in range(0, 3000, 10):
                pid = noise.choice((100, 200))
                export.call(time, time + 2, correlation=noise.randint(1, 120), pid=pid)
                noise.choice((export.kernel, export.copy))(
                    time + 3, time + 9, pid=pid, stream=noise.choice((7, 8)),
                    correlation=noise.choice((None, noise.randint(1, 130), noise.randint(1, 130))))

    def test_it_finds_what_a_scan_finds(self):
        # A plus sign keeps SQLite from offering the condition to the table.
        for text in ("spans a JOIN spans b ON {0}a.correlation_id = {0}b.correlation_id",
                     "spans a LEFT JOIN launches b ON a.correlation_id = {0}b.correlation_id "
                     "AND a.pid = b.pid WHERE a.kind = 'api'",
                     "launches a JOIN spans b ON {0}a.correlation_id = {0}b.correlation_id "
                     "AND {0}a.kind = {0}b.kind",
                     "spans a, spans b WHERE {0}a.correlation_id IN (5, 100, 999, NULL) AND "
                     "({0}b.correlation_id = 7 OR {0}b.correlation_id = a.correlation_id + 1)"):
            for flags in ((), ("--time", "500/2500"), ("--stream", "8", "--pid", "200")):
                looked_up, scanned = (
                    values(self.path, f"SELECT a.start AS x, b.start FROM {text} ORDER BY 1, 2"
                           .format(sign), *flags) for sign in ("", "+"))
                self.assertEqual(looked_up, scanned, text)
                self.assertTrue(scanned or "--stream" in flags, text)

    def test_an_id_compares_as_an_integer_column_does(self):
        count, = query(self.path, "SELECT count(*) FROM CUPTI_ACTIVITY_KIND_RUNTIME "
                       "WHERE correlationId = 100")[0]
        self.assertGreater(count, 0)
        counts = ", ".join(f"(SELECT count(*) FROM spans WHERE kind = 'api' AND correlation_id = "
                           f"{id})" for id in ("100", "100.0", "'1e2'", "100.5", "'100x'", "NULL"))
        self.assertEqual(values(self.path, f"SELECT {counts}"), [(count,) * 3 + (0,) * 3])

    def test_a_join_looks_its_inner_table_up(self):
        for tables in ("spans JOIN spans b USING (pid, correlation_id)",
                       "launches JOIN spans b USING (correlation_id) WHERE b.kind = 'api'"):
            outer, inner = (int(row["detail"].split("INDEX ")[1].rstrip(":")) for row in
                            rows("sql", self.path, f"EXPLAIN QUERY PLAN SELECT 1 FROM {tables}"))
            self.assertEqual((outer & GIVEN_ID, inner & GIVEN_ID), (0, GIVEN_ID), tables)


@needs_traces
class Real(Case):
    def test_a_join_and_the_geometry_equal_those_of_the_export_s_tables(self):
        self.assertEqual(
            values(TRACES / "gaussian/report5.nsys-rep",
                   "SELECT a.start AS called, k.start, k.grid_x, k.grid_y, k.block_x, k.block_y "
                   "FROM spans a JOIN spans k USING (pid, correlation_id) "
                   "WHERE a.kind = 'api' AND k.kind = 'kernel' ORDER BY 1"),
            query(TRACES / "gaussian/report5.sqlite",
                  "SELECT a.start, k.start, gridX, gridY, blockX, blockY "
                  "FROM CUPTI_ACTIVITY_KIND_RUNTIME a JOIN CUPTI_ACTIVITY_KIND_KERNEL k "
                  "USING (correlationId) ORDER BY 1"))

    def test_paths_and_classes_agree_with_the_reports(self):
        path = TRACES / "power-iteration/power_iteration__baseline.sqlite"
        owned = values(path, "SELECT coalesce(nvtx_path, '(outside any push/pop range)'), "
                       "duration FROM launches")
        tree = [row for row in report(path, "nvtx_tree") if row["depth"] < 2]
        self.assertGreater(len(tree), 10)
        for name, count, total in pick(tree, "path", "gpu_ops", "gpu_ns"):
            below = [time for own, time in owned if f"{own}/".startswith(f"{name}/")]
            self.assertEqual((len(below), sum(below)), (count, total), name)
        self.assertEqual(
            values(path, "SELECT class, sum(duration) FROM spans GROUP BY 1", "--kind", "gpu"),
            sorted(pick(rows("active", path, "--kind", "gpu", "--by", "class"), "class",
                        "total_ns")))
