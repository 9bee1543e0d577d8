"""nvprof's databases, generated."""
import gzip
import json

from slow_readings import both_readings
from support import Case, ask, pick, report, rows, run
from synthetic_nvprof import END, INSTANT, PID, START, TID, Database, program


class Nvprof(Case):
    def setUp(self):
        super().setUp()
        self.path = program().write(self.folder / "run.nvvp")

    def select(self, sql):
        return [tuple(row.values()) for row in rows("sql", self.path, sql)]

    def test_spans_equal_the_slow_reading(self):
        ours, slow = both_readings(self.path)
        self.assertEqual(sum(slow.values()), 18)
        self.assertEqual(ours, slow)

    def test_names_and_details(self):
        first = self.select("SELECT name, pid, tid FROM spans WHERE end <= 9000 ORDER BY start")
        self.assertEqual(first,
                         [(name, PID, TID) for name in ("cuDeviceGetAttribute", "cudaMalloc",
                                                        "CUPTI Instrumentation")])
        self.assertEqual(
            pick(report(self.path, "cuda_gpu_trace")[:3], "Name", "GrdY", "Reg/Trd", "SrcMemKd",
                 "Device"),
            [("[CUDA memcpy Host-to-Device]", "", "", "Pageable", "TITAN V (0)"),
             ("[CUDA memset]", "", "", "Device", "TITAN V (0)"),
             ("void nn::forward<float>(float*, int)", 12, 32, "", "TITAN V (0)")])
        self.assertEqual(pick(report(self.path, "openacc_sum"), "Name"),
                         [("Enqueue Launch@solve.c:12",)])
        self.assertEqual(json.loads(self.select("SELECT jsonText FROM NVTX_EVENTS")[0][0]),
                         {"category": 3, "payload": -5})
        memory = self.select("SELECT start, bytes, memKind FROM CUDA_GPU_MEMORY_USAGE_EVENTS")
        self.assertEqual(memory, [(9000, 4096, 2)])

    def test_the_path_follows_the_event_to_the_other_stream(self):
        tables, _ = ask(self.path, ["why", "health"])
        self.assertIn(("kernels", 150_000), pick(tables["why"]["causes"], "cause", "path_ns"))
        self.assertEqual(tables["why"]["verdict"][0]["inferred_pct"], 0)
        self.assertEqual(tables["health"][""], [])

    def test_unified_memory(self):
        self.assertEqual(list(report(self.path, "um_total_sum")[0].values())[:4],
                         [0.008, 0.004, 1, 6])

    def test_markers_are_pushed_only_if_they_nest(self):
        db = Database()
        domain = db.string("lib")
        for marker in ((START, 0, 1, "outer"), (START, 10, 2, "inner"), (END, 20, 2),
                       (START, 30, 3, "crossing"), (END, 40, 1), (END, 50, 3), (END, 55, 9),
                       (START, 60, 4, "handed"), (END, 70, 4, "", 5), (INSTANT, 80, 5, "mark"),
                       (START, 90, 6, "open", TID, domain)):
            db.marker(*marker)
        db.call(95, 100)
        db.write(self.path)
        ranges = self.select("SELECT text, start, end, eventType FROM NVTX_EVENTS WHERE end")
        self.assertEqual(ranges,
                         [("outer", 0, 40, 59), ("inner", 10, 20, 59), ("crossing", 30, 50, 60),
                          ("handed", 60, 70, 60), ("mark", 80, 80, 34), ("open", 90, 100, 59)])
        self.assertEqual(self.select("SELECT name, domain FROM spans WHERE domain != ''"),
                         [("open", "lib")])

    def test_an_export_answers_as_the_database_does(self):
        export, names = self.folder / "copy.sqlite", ["cuda_gpu_trace", "cuda_api_sum",
                                                      "um_total_sum", "openacc_sum"]
        run("export", self.path, "--to", "sqlite", "-o", export)
        self.assertEqual(ask(export, names).tables, ask(self.path, names).tables)
        self.assertEqual(rows("why", export)["path"], rows("why", self.path)["path"])
        self.assertNotIn(b"hunter2", export.read_bytes())

    def test_the_command_line_is_shown_only_on_request(self):
        self.assertRegex(run("info", self.path).stdout, r"program +solver\n")
        self.assertNotIn("hunter2", run("info", self.path).stdout)
        self.assertIn("hunter2", run("info", self.path, "--environment").stdout)

    def test_what_is_not_read_or_has_no_time_is_told(self):
        db = program()
        db.kernel(None, None, "lost", db.call(187_000, 188_000))
        db.call(189_000, 190_000, 9999)
        db.row("OPENMP", start=5, end=6)
        db.row("METRIC", id=1)
        tables, notes = ask(db.write(self.path), ["health", "cuda_api_sum", "osrt_sum"])
        self.assertCountEqual(pick(tables["health"][""], "check"),
                              [("missing_work",), ("rows_without_time",), ("unknown_table",)])
        self.assertIn(("(runtime call 9999)",), pick(tables["cuda_api_sum"][""], "Name"))
        for phrase in ("nvprof collected metrics", "only from Nsight Systems"):
            self.assertIn(phrase, " ".join(notes))

    def test_folders_sessions_and_damage(self):
        whole = self.path.read_bytes()
        self.path.write_text('<?xml version="1.0"?><session/>')
        self.assert_refused(("summary", self.path), "session file of Visual Profiler")
        (self.folder / "run.prof.gz").write_bytes(gzip.compress(whole))
        self.assertEqual(len(report(self.folder, "cuda_gpu_kern_sum")), 2)
        self.path.write_bytes(whole[:-2000])
        self.assert_refused(("summary", self.path), "cut short")
