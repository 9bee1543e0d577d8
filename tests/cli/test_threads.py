"""The number of threads changes no answer. This also drives the threaded code under TSan."""
import os
import sqlite3
from contextlib import closing

from support import Case, convert, pick, report, rows, run
from sample import write_sample
from synthetic import Export


class Threads(Case):
    def test_any_number_gives_the_same_output(self):
        write_sample(self.path, 8)
        with closing(sqlite3.connect(self.path)) as db:
            db.execute("CREATE INDEX by_id ON SAMPLING_CALLCHAINS(id)")
        packed = convert(self.path)
        names = "summary,active:by=name+thread,nvtx_tree,gpukernsum:nvtx-name,functions,gputrace"
        names += ",why,analyze,gpu_metrics"
        for path in (self.path, packed):
            outputs = {run("stats", path, "-r", names, "-f", "csv",
                           env={**os.environ, "NSPAN_THREADS": count}).stdout
                       for count in ("1", "3", "8")}
            self.assertEqual(len(outputs), 1)
            self.assertIn("cudaMemcpy", outputs.pop())

    def test_sums_join_the_shares_of_a_million_rows(self):
        with Export(self.path) as export:
            for number in range(1100):
                export.kernel(2000 * number, 2000 * number + number + 1, "ab"[number % 2])
            export.repeat(1000)
        self.assertEqual(
            pick(report(self.path, "cuda_gpu_kern_sum"), "Name", "Instances", "Total Time (ns)",
                 "Med (ns)", "Min (ns)", "Max (ns)"),
            [("b", 550_000, 550_000 * 551, 551, 2, 1100),
             ("a", 550_000, 550_000 * 550, 550, 1, 1099)])
        self.assertEqual(pick(rows("summary", self.path)["kernels"], "name", "count", "mean_ns"),
                         [("b", 550_000, 551), ("a", 550_000, 550)])
