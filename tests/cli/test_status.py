"""--status: the notes, and whether an empty table means "none" or "not captured"."""
import json
import os
import unittest
from ctypes import c_char_p, c_void_p

from support import SANITIZE, Case, convert, notes_of, rows, run
from synthetic_ncu import Report, sample_report
from test_engine import load_library
from test_view import Server

KERNELS = "cuda_gpu_kern_sum"


def word(entry):
    return entry["status"] + " in part" * entry["is_partial"]


def of_reports(answer):
    return {report["report"]: word(report) for report in answer["reports"]}


def of_tables(answer):
    return {key: word(table) for report in answer["reports"]
            for key, table in report["tables"].items()}


class Status(Case):
    def setUp(self):
        super().setUp()
        with self.export() as export:
            export.kernel(10, 100, correlation=export.call(0, 5))
            export.call(100, 110, "vkQueueSubmit", eventClass=53)

    def ask(self, *words, **options):
        return json.loads(run(*words, "--status", **options).stdout)

    def write_job(self):
        """Rank 1 has no CUDA events."""
        (folder := self.folder / "job").mkdir()
        for rank in range(2):
            with self.export(f"job/rank{rank}.sqlite") as export:
                export.range(0, 100, "step")
                if rank == 0:
                    export.kernel(10, 100, correlation=export.call(0, 5))
        return folder

    def test_none_is_not_the_same_as_not_captured(self):
        answer = self.ask("stats", self.path, "-r", KERNELS + ",nvtx_sum", "--name", "absent", "-q")
        self.assertEqual(answer["tables"], {KERNELS: [], "nvtx_sum": []})
        self.assertEqual(of_reports(answer), {KERNELS: "captured", "nvtx_sum": "not_captured"})
        self.assertEqual(of_tables(answer), of_reports(answer))
        self.assertIn("NVTX ranges were not captured", answer["reports"][1]["notes"][0])
        self.assertEqual(answer["notes"], answer["reports"][1]["notes"])

    def test_every_command_gives_its_usual_tables_and_notes(self):
        profile = sample_report().write(self.folder / "kernel.ncu-rep")
        job = self.write_job()
        for words in (("summary", self.path), ("why", job), ("analyze", self.path),
                      ("active", job, "--align", "start"), ("info", self.path),
                      ("stats", self.path), ("stats", job, "-r", "cuda_gpu_trace"),
                      ("diff", self.path, job), ("pm", "list", profile), ("reports",),
                      ("pm", "timeline", profile), ("sql", self.path, "SELECT 1 AS a"),
                      ("sql", self.path, "SELECT 1 AS a; SELECT 2 AS b")):
            with self.subTest(words):
                plain, answer = run(*words, "-f", "json"), self.ask(*words)
                usual = json.loads(plain.stdout)
                self.assertEqual(answer["tables"] if isinstance(usual, dict)
                                 else list(answer["tables"].values()),
                                 usual if isinstance(usual, dict) else [usual])
                self.assertEqual(list(of_tables(answer)), list(answer["tables"]))
                self.assertEqual(answer["notes"], notes_of(plain))

    def test_each_table_of_a_summary_has_its_own(self):
        tables = of_tables(self.ask("summary", self.path))
        self.assertEqual({name for name in tables if tables[name] != "captured"},
                         {"metrics", "copies", "ranges", "folded_ranges", "range_work"})
        tables = of_tables(self.ask("summary", self.write_job()))
        self.assertEqual([tables[name] for name in ("ranges", "kernels", "copies")],
                         ["captured", "captured in part", "not_captured"])

    def test_a_diff_needs_both_sides(self):
        self.assertEqual(of_tables(self.ask("diff", self.path, self.write_job())),
                         {"totals": "captured", "kernels": "captured in part",
                          "calls": "captured in part", "ranges": "not_captured",
                          "renamed": "captured in part", "verdict": "captured",
                          "gates": "captured", "causes": "captured in part",
                          "path": "captured in part"})

    def test_a_profile_without_samples(self):
        profile = Report()
        profile.result("k", 1000)
        path = profile.write(self.folder / "plain.ncu-rep")
        self.assertEqual(of_tables(self.ask("pm", "list", path)),
                         {"results": "captured", "metrics": "not_captured"})
        self.assertEqual(of_reports(self.ask("pm", "stats", path)), {"pm_stats": "not_captured"})

    def test_files_that_lack_the_data_or_were_skipped_make_it_partial(self):
        job = self.write_job()
        names = KERNELS + ",nvtx_sum,osrt_sum,why"
        self.assertEqual(list(of_reports(self.ask("stats", job, "-r", names)).values()),
                         ["captured in part", "captured", "not_captured", "captured in part"])
        (job / "rank2.sqlite").write_bytes(b"SQLite format 3\0cut")
        answer = self.ask("stats", job, "-r", "nvtx_sum", "--keep-going")
        self.assertEqual(of_tables(answer), {"nvtx_sum": "captured in part"})
        self.assertRegex(answer["notes"][0], "^skipped .*rank2")

    def test_events_that_were_not_decoded(self):
        path = convert(self.path)
        for names, others in (("vulkan_api_sum", {}),
                              ("vulkan_api_sum," + KERNELS, {KERNELS: "captured"})):
            answer = self.ask("stats", path, "-r", names, status=None)
            self.assertEqual(of_reports(answer), {"vulkan_api_sum": "not_decoded", **others})
        defaults = of_reports(self.ask("stats", path))
        self.assertEqual((defaults["vulkan_marker_sum"], defaults["osrt_sum"]),
                         ("not_decoded", "not_captured"))

    def test_a_failure_still_gives_a_whole_document(self):
        absent = os.fsdecode(b"absent\xff.sqlite")
        for words, names in ((("stats", absent, "-r", "gaps,nvtx_sum"), ["gaps", "nvtx_sum"]),
                             (("summary", absent), ["summary"]),
                             (("diff", self.path, absent), ["diff"]),
                             (("pm", "list", absent), ["pm_list"])):
            answer = self.ask(*words, status=1)
            self.assertEqual(of_reports(answer), dict.fromkeys(names, "failed"))
            self.assertIn("absent\ufffd.sqlite", answer["reports"][-1]["error"])

    def test_a_failure_after_streamed_rows(self):
        answer = self.ask("sql", self.path, "SELECT abs(column1) AS a FROM "
                          "(VALUES (-1), (-9223372036854775807 - 1))", status=1)
        self.assertEqual(answer["tables"], {"result": [{"a": 1}]})
        self.assertEqual(of_reports(answer), {"sql": "failed"})
        self.assertIn("overflow", answer["reports"][0]["error"])

    def test_one_report_fails_and_the_others_go_on(self):
        (self.folder / "broken.sql").write_text("SELECT * FROM absent")
        out = self.folder / "out.json"
        run("stats", self.path, "--report-dir", self.folder, "-r", "broken," + KERNELS, "-o", out,
            "--status", status=1)
        answer = json.loads(out.read_text())
        self.assertEqual(of_reports(answer), {"broken": "failed", KERNELS: "captured"})
        self.assertEqual(answer["tables"], {KERNELS: rows("stats", self.path, "-r", KERNELS)})

    def test_json_lines_end_with_the_status(self):
        words = "stats", self.path, "-r", "cuda_api_trace"
        *lines, last = map(json.loads, run(*words, "-f", "jsonl", "--status").stdout.splitlines())
        whole = self.ask(*words)
        self.assertEqual(lines, [{"table": "cuda_api_trace", **row}
                                 for row in whole.pop("tables")["cuda_api_trace"]])
        self.assertEqual(last, whole)

    def test_bad_usage_gives_no_document(self):
        self.assert_refused(("summary", self.path, "--status", "-f", "csv"), "json", status=2)
        self.assert_refused(("summary", self.path, "--status", "--kind", "kernal"), status=2)

    @unittest.skipIf(SANITIZE, "Python cannot load a sanitized library")
    def test_the_library_gives_the_same(self):
        library = load_library()
        status = library.nspan_result_status
        status.restype, status.argtypes = c_char_p, (c_void_p, c_char_p)
        trace = library.nspan_open(bytes(self.path), None)
        self.addCleanup(library.nspan_close, trace)
        result = library.nspan_run(trace, b"summary", None)
        self.addCleanup(library.nspan_result_free, result)
        self.assertEqual([status(result, table) for table in (None, b"kernels", b"ranges")],
                         [b"captured", b"captured", b"not_captured"])

    def test_the_viewer_gives_the_same(self):
        with Server(self.path, "--no-open") as server:
            answer = server.ask("report", query="summary", limit=9)
        self.assertEqual({table["name"]: table["status"] for table in answer["tables"]},
                         of_tables(self.ask("summary", self.path)))
