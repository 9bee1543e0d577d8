"""What a program says about itself: the names of its streams, and the payloads of its ranges."""
import unittest

from memory_captures import name_stream, write_training
from support import TRACES, Case, convert, needs_traces, pick, query, report, rows
from test_view import serve


class Generated(Case):
    def setUp(self):
        super().setUp()
        with self.export() as export:
            write_training(export)
            export.kernel(0, 10, pid=200)
            export.kernel(0, 20, contextId=2)
            name_stream(export, 7, "old", pid=200)
            name_stream(export, 7, "renamed", pid=200)
            export.range(900, 950, "huge", uint64Value=-1)
            export.range(960, 970, "layer", jsonTextId=export.string('{"a": 1}'))
        self.paths = self.path, convert(self.path)

    def test_a_name_belongs_to_one_stream_of_one_context(self):
        expected = [(100, 1, 7, "<b>compute</b>"), (100, 1, 8, None), (100, 2, 7, None),
                    (200, 1, 7, "renamed")]
        columns = "context", "stream", "stream_name"
        for path in self.paths:
            self.assertCountEqual(pick(rows("active", path, "--kind", "gpu", "--by", "Stream"),
                                       "process", *columns), expected)
            for name in "spans", "launches":
                self.assertCountEqual(pick(report(path, name, "--kind", "gpu"), "pid", *columns),
                                      expected)
        with serve(self.path) as server:
            self.assertEqual({track["streamName"] for track in server.layout["files"][0]["tracks"]},
                             {"", "<b>compute</b>", "renamed"})

    def test_payloads_keep_their_types(self):
        for path in self.paths:
            self.assertEqual(pick(report(path, "nvtx_payloads"), "name", "key", "value"), [
                ("load", "payload", -7), ("forward", "category", 3), ("forward", "payload", 0.5),
                ("huge", "payload", str(2 ** 64 - 1)), ("layer", "payload", '{"a": 1}')])
        self.assertEqual(pick(report(self.path, "nvtx_payloads", "--time", "100ns/260ns", "--name",
                                     "^l"), "start_ns", "duration_ns", "value"), [(100, 50, -7)])


@needs_traces
class Real(Case):
    def test_tensorrt_describes_its_layers(self):
        path = TRACES / "nvtx-only" / "poolformer.sqlite"
        expected = query(path, "SELECT start, value FROM NVTX_EVENTS JOIN StringIds "
                               "ON id = jsonTextId ORDER BY start LIMIT 500")
        self.assertEqual(len(expected), 500)
        self.assertEqual(pick(report(path, "nvtx_payloads", "--limit", 500), "start_ns", "value"),
                         expected)

    def test_jax_names_its_streams_for_the_work_that_they_run(self):
        work = report(TRACES / "jax" / "report1.nsys-rep", "spans", "--kind", "gpu")
        self.assertEqual({row["stream_name"] for row in work if row["kind"] == "kernel"},
                         {"Compute"})
        self.assertEqual({row["name"] for row in work if row["stream_name"] == "Host-to-device"},
                         {"[CUDA memcpy Host-to-Device]"})


if __name__ == "__main__":
    unittest.main()
