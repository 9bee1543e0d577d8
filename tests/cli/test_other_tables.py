"""Tables of an export that have no built-in kind to themselves."""
from support import Case, pick, rows, run
from synthetic import global_id


class OtherTables(Case):
    def test_the_name_of_their_table_selects_decompressions(self):
        with self.export() as export:
            export.copy(0, 100, 8000)
            export.gpu_work("MEM_DECOMPRESS", 200, 230, sourceBytes=4000)
        kind = "cupti_activity_kind_mem_decompress"
        for flags, expected in ((("--kind", kind), (1, 30)), (("--track", kind), (1, 30)),
                                (("--kind", f"{kind},memcpy"), (2, 130)), ((), (2, 130))):
            self.assertEqual(pick(rows("active", self.path, "--by", "all", *flags),
                                  "count", "active_ns"), [expected], flags)

    def test_only_a_table_of_events_may_hold_a_missing_kind(self):
        for table, columns, status, words in (
                ("MPI_BUCKETS", {}, 0, "not captured"),
                ("MPI_RMA_EVENTS", {"globalTid": global_id()}, 1, "MPI_RMA_EVENTS may hold")):
            with self.export() as export:
                export.kernel(0, 100)
                export.row(table, start=10, end=20, **columns)
            self.assertIn(words,
                          run("stats", self.path, "-r", "mpi_event_sum", status=status).stderr)
