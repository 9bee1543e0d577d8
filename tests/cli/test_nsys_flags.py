"""The flags that scripts around `nsys stats` use, and the formats' arguments."""
import json
import os
import pty
import subprocess

from support import NSPAN, Case, pick, read_csv, report, rows, run

KERNELS, CALLS = "cuda_gpu_kern_sum", "cuda_api_sum"


class Flags(Case):
    def setUp(self):
        super().setUp()
        with self.export() as export:
            export.range(0, 50, "step")
            export.range(100, 150, "step")
            export.kernel(60, 1_234_627, "scale<float>(int)", correlation=export.call(10, 20),
                          mangledName=export.string("_Z5scale"))
            export.kernel(2_000_000, 2_000_500, "x" * 150, correlation=export.call(110, 125))
            export.copy(200, 300, 1_500_000)

    def stats(self, *words, **options):
        return run("stats", self.path, *words, **options).stdout

    def files(self):
        return sorted(path.name for path in self.folder.iterdir() if path != self.path)

    def test_the_default_set_skips_what_was_not_captured(self):
        done = run("stats", self.path, "-f", "json")
        self.assertEqual(list(json.loads(done.stdout)), ["nvtx_sum", CALLS, KERNELS,
                                                         "cuda_gpu_mem_time_sum",
                                                         "cuda_gpu_mem_size_sum"])
        self.assertEqual(done.stderr, "")

    def test_all_documented_reports_exist_and_describe_their_columns(self):
        names = [row["name"] for row in rows("reports")]
        titled = [name for name in names if any(
            row["column"][0].isupper() for row in rows("reports", name))]
        self.assertEqual(len(titled), 40)
        self.assertEqual([row["column"] for row in rows("reports", KERNELS)],
                         read_csv(self.stats("-r", KERNELS, "-f", "csv"))[0])
        self.assertIn(KERNELS, run("stats", "--help-reports").stdout)
        self.assertIn("StdDev", run("stats", "--help-reports", "ALL").stdout)
        self.assertIn("nohdr", run("stats", "--help-formats", "csv").stdout)
        self.assertIn("gpu_gaps", run("analyze", "--help-rules").stdout)

    def test_arguments_and_old_names(self):
        for name, expected in ((KERNELS + ":base", "scale"), ("gpukernsum:mangled", "_Z5scale"),
                               (KERNELS + ":nvtx-name:base", "step/scale")):
            self.assertEqual(report(self.path, name)[0]["Name"], expected)
        self.assert_refused(("stats", self.path, "-r", "cuda_gpu_kern_summ"), f"'{KERNELS}'?",
                            status=2)
        self.assert_refused(("stats", self.path, "-r", CALLS + ":base"), "no argument", status=2)

    def test_reports_formats_and_outputs_pair_up(self):
        out = self.stats("--report", "gputrace", "--report", f"{KERNELS}:base,{CALLS}", "--format",
                         "csv,column", "--output", ".,-", "--force-export=true")
        self.assertEqual(self.files(), ["capture_gputrace.csv"])
        self.assertEqual(len(read_csv((self.folder / "capture_gputrace.csv").read_text())), 4)
        self.assertIn("1,234,567", out)
        self.assertIn("cudaLaunchKernel", out)

    def test_a_base_name_is_not_overwritten_unasked(self):
        words = ("-r", KERNELS + ":base,osrt_sum", "-f", "tsv", "-o", self.folder / "out")
        target = self.folder / f"out_{KERNELS}_base.tsv"
        target.write_text("mine")
        self.assertIn("--force-overwrite", run("stats", self.path, *words).stderr)
        self.stats(*words, "--force-overwrite", "false")
        self.assertEqual(target.read_text(), "mine")
        run("stats", *words, "--force-overwrite", self.path)
        self.assertIn("\tscale\n", target.read_text())

    def test_the_sqlite_flag_only_names_the_output(self):
        self.stats("-r", CALLS, "--sqlite", self.folder / "other.sqlite", "-o", ".", "--quiet")
        self.assertEqual(self.files(), [f"other_{CALLS}.csv"])

    def test_a_name_with_an_extension_is_the_file(self):
        self.stats("-r", KERNELS, "-o", self.folder / "k.json")
        self.assertEqual(len(json.loads((self.folder / "k.json").read_text())), 2)
        self.assert_refused(("active", self.path, "-o", self.path), "is an input", status=2)

    def test_a_command_gets_the_report_without_a_shell(self):
        self.assertEqual(self.stats("-r", CALLS, "-o", "@grep -E -o (Num.Calls|$HOME);?"),
                         "Num Calls\n")
        self.assert_refused(("stats", self.path, "-r", CALLS, "-o", "@no-such-program"),
                            "cannot run")

    def test_units(self):
        def first_row(*words):
            return dict(zip(*read_csv(self.stats(*words))[:2]))
        self.assertEqual(first_row("-r", KERNELS, "-f", "csv", "--timeunit", "micro")
                         ["Total Time (us)"], "1234.567")
        self.assertEqual(first_row("-r", KERNELS, "-f", "csv:time=ms")["Min (ms)"], "1.234567")
        self.assertEqual(first_row("-r", "gpumemsizesum", "-f", "csv")["Total (MB)"], "1.500")
        self.assertEqual(first_row("-r", "gpumemsizesum", "-f", "csv:mem=B")["Total (B)"],
                         "1500000")
        self.assertEqual(rows("active", self.path, "--kind", "api", "--timeunit", "us")[0]
                         ["total_us"], 0.025)
        self.assert_refused(("stats", self.path, "--timeunit", "m"), "time units", status=2)

    def test_formatter_arguments(self):
        self.assertEqual(self.stats("-r", CALLS, "-f", "csv:nohdr"),
                         "100.0,25,2,12.5,12.5,10,15,3.5,cudaLaunchKernel\n")
        self.assertIn("x" * 99 + "…\n", self.stats("-r", KERNELS))
        self.assertIn("x" * 150, self.stats("-r", KERNELS, "-f", "column:nolimit"))
        self.assertIn(" 1234567 ", self.stats("-r", KERNELS, "-f", "table:nofmt"))
        self.assertEqual(self.stats("-r", CALLS, "-f", "column:nohdr:0:.:0:0:0:0:0:0:5"),
                         "25  cuda…\n")
        page = self.stats("-r", CALLS, "-f", "hdoc:title=<Mine>:css=https://example.org/a.css")
        self.assertIn("<title>&lt;Mine&gt;</title>", page)
        self.assertIn('href="https://example.org/a.css"', page)
        self.assertIn("limit of 1000 bytes",
                      run("stats", self.path, "-f", "hdoc:title=" + "x" * 1001, status=2).stderr)

    def test_filters(self):
        self.assertEqual(pick(report(self.path, CALLS, "--filter-time", "15/112"),
                              "Total Time (ns)"), [(25,)])
        for text, total in (("step", 1_234_567), ("step/1", 500)):
            self.assertEqual(pick(report(self.path, KERNELS, "--filter-nvtx", text),
                                  "Total Time (ns)"), [(total,)])
        self.assertEqual(report(self.path, CALLS, "--filter-nvtx", "step")[0]["Num Calls"], 1)

    def on_terminal(self, *words, **environment):
        leader, follower = pty.openpty()
        run(*words, stdout=follower, env={**os.environ, "COLUMNS": "90", "TERM": "xterm",
                                          "NO_COLOR": "", **environment})
        os.write(follower, b"END")
        text = b""
        while not text.endswith(b"END"):
            text += os.read(leader, 65536)
        os.close(leader)
        os.close(follower)
        return text.decode()

    def test_a_terminal_gets_units_colour_and_its_width(self):
        words = ("stats", self.path, "-r", KERNELS)
        self.assertIn("\x1b[1m", self.on_terminal(*words))
        plain = self.on_terminal(*words, NO_COLOR="1")
        self.assertNotIn("\x1b", plain)
        self.assertIn("1.23 ms", plain)
        self.assertLessEqual(max(map(len, plain.splitlines())), 90)

    def test_a_closed_pipe_ends_quietly(self):
        with subprocess.Popen([NSPAN, "stats", self.sample(), "-r", "gputrace,cudaapitrace", "-f",
                               "json"], stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
            process.stdout.read(1)
            process.stdout.close()
            self.assertEqual((process.stderr.read(), process.wait()), (b"", 0))


class Usage(Case):
    def test_every_command_has_help_with_examples(self):
        for command in "summary active stats analyze view diff export sql pm info reports".split():
            self.assertIn(f"  {command} ", run("--help").stdout)
            self.assertIn(f"Examples:\n  nspan {command}", run(command, "--help").stdout)
        self.assertRegex(run("--version").stdout, r"^nspan \d+\.\d+\.\d+\n$")

    def test_mistakes_get_suggestions(self):
        self.assert_refused(("sumary", "x.sqlite"), "did you mean 'summary'?", status=2)
        self.assert_refused(("active", "x.sqlite", "--tiem=1/2"), "did you mean --time?", status=2)
        self.assert_refused(("active", "x.sqlite", "--time"), "--time", status=2)
        self.assert_refused(("active",), "FILE", status=2)
        self.assert_refused(("active", "x.sqlite", "-f", "jsno"), "'json'?", status=2)
