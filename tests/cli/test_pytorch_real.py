"""Published PyTorch traces, against a slow reading and against Holistic Trace Analysis (HTA)."""
from slow_readings import both_readings, load_json
from support import TRACES, Case, in_parallel, needs_traces, pick, report, rows
from synthetic_nvprof import Database

FOLDER = TRACES / "pytorch"

# HTA leaves out what the last step launched.
AS_IN_HTA = """
    WITH work AS (SELECT * FROM launches WHERE call_start < (
                      SELECT max(start) FROM spans WHERE name LIKE 'ProfilerStep%')),
         kernels AS (SELECT *, class = 'communication' AS talks FROM work WHERE kind = 'kernel')
    SELECT max(end) - min(start) AS span, active(start, end) AS busy,
           (SELECT active(start, end) FROM kernels) AS either,
           (SELECT active(start, end) FROM kernels WHERE NOT talks) AS compute,
           (SELECT active(start, end) FROM kernels WHERE talks) AS communication
    FROM work"""


def trace(name):
    return FOLDER / f"{name}.json.gz"


@needs_traces
class Published(Case):
    def test_spans_equal_the_slow_reading(self):
        for name in ("alexnet", "event_sync", "event_sync_streams", "nccl_ns", "ranks/rank-1"):
            ours, slow = both_readings(trace(name))
            self.assertGreater(len(slow), 20)
            self.assertTrue(ours == slow, (name, list(ours - slow)[:3], list(slow - ours)[:3]))

    def test_sound_traces_raise_no_alarm(self):
        paths = sorted(FOLDER.rglob("*.json.gz"))
        self.assertEqual(in_parallel(lambda path: report(path, "health"), paths), [[]] * 7)

    def test_the_figures_of_hta(self):
        for name, *expected in (("ranks/rank-0", 600_058, 321_378, 106_252, 11.81),
                                ("ranks/rank-1", 600_674, 328_671, 135_548, 20.05),
                                ("training", 383_404, 62_119, 234_760, 47.03)):
            figures, = rows("sql", trace(name), AS_IN_HTA)
            span, busy, either, compute, communication = figures.values()
            overlap = round(100 * (compute + communication - either) / communication, 2)
            self.assertEqual([span / 1000, (span - busy) / 1000, compute / 1000, overlap], expected)

    def path_of(self, name, *flags):
        """The names and streams of what is on it, less host code and latencies."""
        pieces = report(trace(name), "path_trace", *flags)
        return [(piece["name"], piece["stream"]) for piece in pieces
                if piece["cause"] in ("kernels", "cuda_calls") and not piece["is_inferred"]]

    def test_alexnets_path_changes_streams_where_htas_does(self):
        path = self.path_of("alexnet", "--nvtx",
                            "[param|pytorch.model.alex_net|0|0|0|measure|forward]/1")
        (last, _), (first, _) = next(pair for pair in zip(path, path[1:])
                                     if (pair[0][1], pair[1][1]) == (20, 7))
        self.assertIn("fft2d_c2r_32x32", last)
        self.assertIn("elementwise_kernel", first)

    def test_an_event_synchronisation_waits_for_the_kernel_before_the_record(self):
        names = [name for name, _ in self.path_of("event_sync")]
        self.assertIn("spin_kernel", names[names.index("cudaEventSynchronize") - 1])

    def test_the_third_stream_waits_for_the_first_and_not_for_the_second(self):
        path = trace("event_sync_streams")
        first, _, third = rows("sql", path,
                               "SELECT duration FROM spans WHERE kind = 'kernel' ORDER BY start")
        predicted = rows("why", path, "--what-if", "sgemm=10000")["what_if"][0]["predicted_ns"]
        self.assertAlmostEqual(predicted, 10_000 * (first["duration"] + third["duration"]),
                               delta=10 ** 6)

    def test_nvprofs_calls_get_the_names_that_pytorch_gives_their_ids(self):
        names = {event["args"]["cbid"]: event["name"] for name in ("alexnet", "event_sync")
                 for event in load_json(trace(name)) if event.get("cat") == "cuda_runtime"}
        db = Database()
        for function in names:
            db.call(function, function + 1, function)
        found = rows("sql", db.write(self.folder / "a.nvvp"),
                     "SELECT name FROM spans ORDER BY start")
        self.assertGreater(len(names), 20)
        self.assertEqual([name.removesuffix("_v2") for name, in pick(found, "name")],
                         [names[function].removesuffix("_v2") for function in sorted(names)])
