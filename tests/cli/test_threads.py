"""The number of threads changes no answer. This also drives the threaded code under TSan."""
import os
import sqlite3
from contextlib import closing

from support import BUILD, Case, run
from sample import write_sample


class Threads(Case):
    def test_any_number_gives_the_same_output(self):
        write_sample(self.path, 8)
        with closing(sqlite3.connect(self.path)) as db:
            db.execute("CREATE INDEX by_id ON SAMPLING_CALLCHAINS(id)")
        report = self.folder / "capture.nsys-rep"
        run(self.path, report, program=BUILD / "tests" / "make_report")
        names = "summary,active:by=name+thread,nvtx_tree,gpukernsum:nvtx-name,functions,gputrace"
        for path in (self.path, report):
            outputs = {run("stats", path, "-r", names, "-f", "csv",
                           env={**os.environ, "NSPAN_THREADS": count}).stdout
                       for count in ("1", "3", "8")}
            self.assertEqual(len(outputs), 1)
            self.assertIn("cudaMemcpy", outputs.pop())
