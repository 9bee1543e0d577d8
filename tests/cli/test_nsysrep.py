"""Every command takes a .nsys-rep, and answers as it does for its export."""
import json
import os
import shlex
import unittest
from unittest import mock

from support import TRACES, Case, convert, needs_traces, pick, query, report, rows, run
from synthetic import PID, global_id

QUESTIONS = [
    ["summary"],
    ["active"],
    ["active", "--by", "kind,gpu,stream,name"],
    ["active", "--by", "process,thread"],
    ["stats", "-r", "cuda_gpu_trace"],
    ["stats", "-r", "nvtx_sum"],
    ["stats", "-r", "functions"],
    ["stats", "-r", "process_output"],
]


def real_captures():
    return sorted([*TRACES.glob("*/*.nsys-rep"), *TRACES.glob("*/*.qdrep")])


class PackedCase(Case):
    def convert(self, *release):
        return convert(self.path, *release)

    def assert_same_answers(self, path, export, questions=QUESTIONS):
        """Both must answer, and with rows unless both say that the data was not captured."""
        for command, *flags in questions:
            with self.subTest(path=path.name, command=command, flags=flags):
                ours, theirs = (run(command, file, *flags, "-f", "json") for file in (path, export))
                self.assertEqual(ours.stdout.replace(str(path), str(export)), theirs.stdout)
                tables = json.loads(theirs.stdout)
                if not any(tables.values() if isinstance(tables, dict) else tables):
                    for done in (ours, theirs):
                        self.assertRegex(done.stderr, "not captured|no events were captured")


class Generated(PackedCase):
    def test_answers_equal_the_exports(self):
        self.sample()
        self.assert_same_answers(self.convert(), self.path)

    @mock.patch.dict(os.environ, NSPAN_THREADS="1")  # a thread parses part of its first frame
    def test_answers_equal_the_exports_where_whole_frames_share_values(self):
        steps_per_frame, queue = 7000 // 4, 128
        with self.export() as export:
            for step in range(5 * steps_per_frame):
                start, (frame, place) = 10**7 + 100 * step, divmod(step, steps_per_frame)
                has_domain = frame % 2 or place < 2 * queue
                export.row("NVTX_EVENTS", start=start, end=start + 90, eventType=59 + frame % 2,
                           textId=export.string(f"step {frame}"),
                           domainId=frame if has_domain else None,
                           globalTid=global_id(PID, 5 + step % 2))
                export.call(start + 10, start + 20, correlation=1 + frame, eventClass=frame % 2)
                export.kernel(start + 30, start + 60, device=frame % 2, correlation=1 + frame)
                export.copy(start + 60, start + 80, size=9 + frame)
        path = self.convert()
        questions = [*QUESTIONS[:5], ["stats", "-r", "nvtx_sum,cuda_gpu_mem_size_sum"],
                     ["stats", "-r", "cuda_gpu_trace", "--time", "10.6ms/10.61ms"],
                     ["sql", "SELECT sum(domainId), sum(eventType) FROM NVTX_EVENTS"]]
        self.assert_same_answers(path, self.path, questions)
        self.assertEqual(pick(rows("active", path, "--kind", "kernel", "--by", "gpu"),
                              "gpu", "count"),
                         [(0, 3 * steps_per_frame), (1, 2 * steps_per_frame)])

    def test_a_long_string_table_keeps_its_ids(self):
        with self.export() as export:
            export.kernel(0, 10)
            for number in range(20_000):
                export.string(f"text {number}")
        sql = "SELECT id, value FROM StringIds WHERE value LIKE 'text %'"
        self.assertEqual(pick(rows("sql", self.convert(), sql), "id", "value"),
                         query(self.path, sql))

    def test_sql_and_export_have_the_exports_rows(self):
        self.sample()
        path, copy = self.convert(), self.folder / "copy.sqlite"
        sql = ("SELECT value AS name, count(*) AS count, sum(end - start) AS total "
               "FROM CUPTI_ACTIVITY_KIND_KERNEL JOIN StringIds ON id = shortName GROUP BY 1")
        expected = query(self.path, sql)
        self.assertTrue(expected)
        self.assertEqual(pick(rows("sql", path, sql), "name", "count", "total"), expected)
        run("export", path, "--to", "sqlite", "-o", copy)
        self.assertEqual(query(copy, sql), expected)
        self.assert_same_answers(copy, path)

    def test_sql_finds_the_same_rows_however_a_script_names_its_tables(self):
        with self.export() as export:
            export.kernel(0, 10)
            export.row("NVTX_EVENTS", start=0, end=9, eventType=59, globalTid=global_id(PID, 5),
                       textId=export.string("step=3"))
            export.string("TOKEN=hunter2")
        path = self.convert()
        for script, expected in [
                ("SELECT count(*) AS x FROM main.[cupti_activity_kind_Kernel]", 1),
                ("CREATE TEMP VIEW v AS SELECT end FROM 'nvtx_events'; SELECT end AS x FROM v", 9),
                ("SELECT count(*) AS x FROM sqlite_master WHERE name LIKE 'NVTX%'", 1),
                ("SELECT value AS x FROM StringIds WHERE value LIKE '%=%'", "step=3")]:
            with self.subTest(script=script):
                self.assertEqual(rows("sql", path, script), [{"x": expected}])

    def test_export_keeps_the_selected_rows_of_every_frame(self):
        with self.export() as export:
            for start in range(0, 900_000, 100):
                export.call(start, start + 10)
                export.kernel(start + 20, start + 90, "odd" if start % 200 else "even")
        part = self.folder / "part.sqlite"
        run("export", self.convert(), "--to", "sqlite", "-o", part, "--time", "200050/800050",
            "--name", "odd|cudaLaunch")
        self.assertEqual(query(part, "SELECT start FROM CUPTI_ACTIVITY_KIND_KERNEL"),
                         [(start,) for start in range(200_120, 800_000, 200)])
        self.assertEqual(query(part, "SELECT start FROM CUPTI_ACTIVITY_KIND_RUNTIME"),
                         [(start,) for start in range(200_100, 800_001, 100)])

    def test_export_leaves_out_the_environment(self):
        with self.export() as export:
            export.kernel(0, 10, "visible")
            export.string("HOME=/home/a\0TOKEN=hunter2")
            export.row("TARGET_INFO_SYSTEM_ENV", name="DeviceEnvironment", nameEnum=900,
                       value="TOKEN=hunter2")
        copy = self.folder / "copy.sqlite"
        run("export", self.convert(), "--to", "sqlite", "-o", copy)
        self.assertIn(b"visible", copy.read_bytes())
        self.assertNotIn(b"hunter2", copy.read_bytes())

    def test_undecoded_events_are_counted_and_the_way_to_them_is_shown(self):
        with self.export() as export:
            export.kernel(0, 10)
            for start in (0, 5, 9):
                export.call(start, start + 1, "vkQueueSubmit", eventClass=53)
        path = self.convert()
        self.assertIn("3 of event class 53 (Vulkan)", run("info", path).stdout)
        done = run("stats", path, "-r", "vulkan_api_sum", status=None)
        self.assertIn("nsys export", done.stderr)
        self.assertIn(shlex.quote(str(path)), done.stderr)
        self.assertNotIn("nsys export", run("stats", path, "-r", "osrt_sum", status=None).stderr)

    def test_a_newer_release_is_read_with_one_note(self):
        with self.export() as export:
            export.kernel(0, 10)
        self.assertEqual(run("active", self.convert()).stderr, "")
        done = run("active", self.convert("2031.1.1.5"), "-f", "csv")
        self.assertEqual(done.stdout, run("active", self.path, "-f", "csv").stdout)
        self.assertRegex(done.stderr, r"\A.*2031\.1\.1 is newer.*\n\Z")

    def test_a_cut_capture_is_refused(self):
        self.sample()
        path = self.convert()
        path.write_bytes(path.read_bytes()[:-100])
        self.assert_refused(["summary", path], path, "cut short")

    def test_damage_leaves_an_earlier_export_in_place(self):
        self.sample()
        path, copy = self.convert(), self.folder / "copy.sqlite"
        damaged = bytearray(path.read_bytes())
        damaged[5000:5400] = b"\xff" * 400
        path.write_bytes(damaged)
        copy.write_text("earlier")
        before = set(self.folder.iterdir())
        self.assert_refused(["export", path, "--to", "sqlite", "-o", copy], "damaged", "frame")
        self.assertEqual(copy.read_text(), "earlier")
        self.assertEqual(set(self.folder.iterdir()), before)


@needs_traces
class Real(PackedCase):
    def test_answers_equal_the_exports(self):
        pairs = [path for path in real_captures() if path.with_suffix(".sqlite").exists()]
        self.assertGreaterEqual(len(pairs), 7)
        for path in pairs:
            self.assert_same_answers(path, path.with_suffix(".sqlite"))

    def test_every_capture_opens(self):
        for path in real_captures():
            with self.subTest(path=path.name):
                self.assertIn("Nsight Systems report", run("info", path).stdout)
                self.assertIn("window_ns", run("summary", path, "-f", "json").stdout)

    def test_gpu_metrics_have_as_many_samples_as_the_profiler_counted(self):
        path = TRACES / "gpu-metrics" / "secondOptimization.nsys-rep"
        said = rows("sql", path, "SELECT text FROM DIAGNOSTIC_EVENT "
                                 "WHERE text LIKE 'Number of GPU Metrics events%'")
        count = int(said[0]["text"].split()[-1].rstrip("."))
        metrics = report(path, "gpu_metrics")
        self.assertIn((0, "SM Active", count), pick(metrics, "gpu", "metric", "samples"))
        self.assertRegex(run("info", path).stdout, "unconfirmed +GPU_METRICS")


if __name__ == "__main__":
    unittest.main()
