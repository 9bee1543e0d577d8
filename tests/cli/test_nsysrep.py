"""Every command takes a report, and answers as it does for the report's export."""
import shlex
import unittest

from support import BUILD, TRACES, Case, needs_traces, pick, query, report, rows, run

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


def real_reports():
    return sorted([*TRACES.glob("*/*.nsys-rep"), *TRACES.glob("*/*.qdrep")])


class ReportCase(Case):
    def convert(self, *release):
        path = self.path.with_suffix(".nsys-rep")
        run(self.path, path, *release, program=BUILD / "tests" / "make_report")
        return path

    def assert_same_answers(self, path, export):
        for command, *flags in QUESTIONS:
            with self.subTest(path=path.name, command=command, flags=flags):
                status = 0 if command == "summary" else None
                ours, theirs = (run(command, file, *flags, "-f", "json", status=status)
                                for file in (path, export))
                self.assertEqual(ours.returncode, theirs.returncode)
                self.assertEqual(ours.stdout.replace(str(path), str(export)), theirs.stdout)


class Generated(ReportCase):
    def test_answers_equal_the_exports(self):
        self.sample()
        self.assert_same_answers(self.convert(), self.path)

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

    def test_a_cut_report_is_refused(self):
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
class Real(ReportCase):
    def test_answers_equal_the_exports(self):
        pairs = [path for path in real_reports() if path.with_suffix(".sqlite").exists()]
        self.assertGreaterEqual(len(pairs), 7)
        for path in pairs:
            self.assert_same_answers(path, path.with_suffix(".sqlite"))

    def test_every_report_opens(self):
        for path in real_reports():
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
