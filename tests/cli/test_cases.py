"""Small inputs with known answers, each a mistake that some public tool made."""
import json
from html.parser import HTMLParser

from support import TRACES, Case, needs_traces, pick, read_csv, report, rows, run
from synthetic import DOMAIN_CREATED, MARK, START_END

NUMBERS = ("count", "total_ns", "active_ns", "window_ns", "active_pct")


class Windows(Case):
    def active(self, *flags):
        return pick(rows("active", self.path, "--by", "all", *flags), *NUMBERS)[0]

    def test_total_is_a_sum_and_active_a_union(self):
        with self.export() as export:
            export.kernel(0, 60)
            export.kernel(40, 100, stream=8)
            export.call(0, 200)
        self.assertEqual(self.active("--time", "0/200", "--kind", "kernel"), (2, 120, 100, 200, 50))

    def test_edges(self):
        with self.export() as export:
            export.kernel(50, 150)
            export.call(0, 300)
        window = ("--kind", "kernel", "--time", "100/200", "--edges")
        self.assertEqual(self.active(*window, "clip")[:3], (1, 50, 50))
        self.assertEqual(self.active(*window, "overlap")[:3], (1, 100, 50))
        self.assertEqual(self.active(*window, "inside")[:3], (0, 0, 0))

    def test_intervals_are_half_open_and_marks_count_where_they_lie(self):
        with self.export() as export:
            for time in (100, 150, 200):
                export.range(time, None, "mark", style=MARK)
            export.range(0, 100, "before")
            export.range(200, 300, "after")
        self.assertEqual(self.active("--time", "100/200")[:2], (2, 0))

    def test_two_blocked_threads(self):
        with self.export() as export:
            for tid in (1, 2):
                export.event("OSRT_API", 0, 100, "poll", tid=tid)
        self.assertEqual(self.active()[:3], (2, 200, 100))

    def test_a_whole_graph_is_gpu_work(self):
        with self.export() as export:
            export.gpu_work("GRAPH_TRACE", 0, 80)
            export.call(0, 100)
        self.assertEqual(self.active("--kind", "gpu")[4], 80)
        self.assertEqual(pick(rows("summary", self.path)["gpus"], "kernels_only_pct"), [(80,)])

    def test_what_was_not_captured_is_not_zero(self):
        with self.export() as export:
            export.call(0, 100)
        for words in (("summary",), ("active", "--kind", "gpu"), ("stats", "-r", "gaps")):
            done = run(words[0], self.path, *words[1:], "-f", "json")
            self.assertIn("GPU activity was not captured", done.stderr)
            self.assertIn("CUDA tracing was on", done.stderr)
            answer = json.loads(done.stdout)
            self.assertEqual(answer["gpus"] if words == ("summary",) else answer, [])

    def test_nothing_is_dropped_without_a_window(self):
        with self.export() as export:
            export.range(-50, 20, "early")
            export.kernel(10, 100)
        self.assertEqual(self.active("--kind", "nvtx"), (1, 70, 20, 100, 20))
        self.assertEqual(pick(report(self.path, "nvtx_sum"), "Total Time (ns)"), [(70,)])

    def test_timestamps_are_exact_on_any_clock(self):
        for origin in (1_700_000_000_000_000_001, -1_000_001):
            with self.export() as export:
                export.kernel(origin, origin + 3)
                export.kernel(origin + 7, origin + 10)
            self.assertEqual(self.active("--time", f"{origin + 1}/{origin + 8}")[:4], (2, 3, 3, 7))
            self.assertEqual(self.active("--time", "+1/+8")[:4], (2, 3, 3, 7))
            self.assertEqual(pick(report(self.path, "cuda_gpu_trace"), "Start (ns)"),
                             [(origin,), (origin + 7,)])


class Launches(Case):
    def test_ids_match_within_a_process(self):
        with self.export() as export:
            for pid in (1, 2):
                export.kernel(20, 30, pid=pid, correlation=export.call(0, 10, pid=pid,
                                                                       correlation=7))
        self.assertEqual(sorted(pick(report(self.path, "cuda_kern_exec_trace"), "PID")),
                         [(1,), (2,)])

    def test_a_graph_launch_counts_once(self):
        with self.export() as export:
            launch = export.call(0, 10, "cudaGraphLaunch_v10000")
            for start in (20, 30, 40):
                export.kernel(start, start + 5, correlation=launch)
        self.assertEqual(pick(report(self.path, "cuda_api_gpu_sum"), "Operation", "Instances",
                              "Total Time (ns)"), [("kernel", 3, 15), ("cudaGraphLaunch", 1, 10)])
        self.assertEqual(pick(report(self.path, "longest_calls"), "gpu_ops", "gpu_ns"), [(3, 15)])

    def test_projection_and_unattributed_work(self):
        with self.export() as export:
            export.range(0, 50, "r")
            export.kernel(100, 110, correlation=export.call(1, 2))
            export.kernel(190, 200, correlation=export.call(3, 4))
            export.kernel(300, 307, correlation=99)
        self.assertEqual(pick(report(self.path, "nvtx_tree"), "name", "projected_span_ns",
                              "gpu_active_ns"), [("r", 100, 20), ("(unattributed)", None, 7)])
        self.assertEqual(pick(report(self.path, "cuda_gpu_kern_sum:nvtx-name"), "Name",
                              "Instances"), [("r/kernel", 2), ("kernel", 1)])


class Ranges(Case):
    def sums(self, *flags):
        return pick(report(self.path, "nvtx_sum", *flags), "Range", "Instances", "Total Time (ns)")

    def test_a_domain_is_no_range(self):
        with self.export() as export:
            export.range(0, None, "lib", style=DOMAIN_CREATED, domain=1)
            for start in range(4):
                export.range(10 * start, 10 * start + 5, "a", domain=1)
        self.assertEqual(self.sums(), [("lib:a", 4, 20)])

    def test_an_unclosed_range_ends_with_the_capture(self):
        with self.export() as export:
            export.range(10, None, "open")
            export.kernel(0, 100)
        self.assertEqual(self.sums(), [("open", 1, 90)])
        self.assertIn("1 nvtx row unclosed", run("stats", self.path, "-r", "nvtx_sum").stderr)
        self.assertEqual(pick(rows("info", self.path)["skipped"], "kind", "count"), [("nvtx", 1)])

    def test_registered_and_inline_names_are_one(self):
        with self.export() as export:
            export.range(0, 1, "a")
            export.range(2, 4, None, textId=export.string("a"))
            export.range(0, 9, "b", style=START_END)
        self.assertEqual(self.sums(), [("b", 1, 9), ("a", 2, 3)])

    def test_running_numbers_fold(self):
        with self.export() as export:
            for number in range(5000):
                export.range(number, number + 1, f"aten::mm, seq = 3, op_id = {number}")
            for name in ("step 1", "step_22", "conv3", "2024"):
                export.range(0, 2, name)
        self.assertEqual(len(self.sums()), 5004)
        self.assertEqual(self.sums("--fold-names"),
                         [("aten::mm", 5000, 5000), ("step", 2, 4), ("2024", 1, 2),
                          ("conv3", 1, 2)])


class Cells(HTMLParser):
    def __init__(self, page):
        super().__init__()
        self.tags, self.texts = set(), []
        self.feed(page)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)

    def handle_data(self, data):
        self.texts.append(data)


class HostileNames(Case):
    NAMES = ["a,b", 'say "hi"', "two\nlines", "\x1b[31mred", "<script>alert(1)</script>",
             "=1+1", "@SUM(A1)", "tab\there", "a|b", "名前", '"quoted']

    def setUp(self):
        super().setUp()
        with self.export() as export:
            for number, name in enumerate(self.NAMES + [b"bad\xff"]):
                export.kernel(100 * number, 100 * number + 50 - number, name)
        self.names = self.NAMES + ["bad\ufffd"]

    def output(self, format_name):
        return run("stats", self.path, "-r", "cuda_gpu_kern_sum", "-f", format_name).stdout

    def test_json_keeps_them_whole(self):
        self.assertEqual([row["Name"] for row in json.loads(self.output("json"))], self.names)
        self.assertEqual([json.loads(line)["Name"] for line in self.output("jsonl").splitlines()],
                         self.names)

    def test_csv_keeps_them_whole_and_no_formula(self):
        self.assertEqual([row[-1] for row in read_csv(self.output("csv"))[1:]],
                         ["'" + name if name[0] in "=@" else name for name in self.names])

    def test_tsv_keeps_its_shape(self):
        lines = self.output("tsv").split("\n")[:-1]
        self.assertEqual([line.count("\t") for line in lines], [8] * 13)
        self.assertIn("tab\\there", self.output("tsv:esc"))

    def test_people_get_no_control_characters_or_markup(self):
        for format_name in ("column", "table", "markdown", "hdoc", "htable"):
            self.assertNotIn("\x1b", self.output(format_name))
        self.assertIn("two\\nlines", self.output("column"))
        self.assertNotIn("<script>", self.output("markdown"))
        self.assertIn("a\\|b", self.output("markdown"))
        for page in (self.output("hdoc"), run("export", self.path, "--to", "html", "-o",
                                              "-").stdout):
            self.assertNotIn("script", Cells(page).tags)
            self.assertIn("<script>alert(1)</script>", Cells(page).texts)


@needs_traces
class RealFiles(Case):
    H100 = TRACES / "training-2gpu/h100_2gpu_1s.sqlite"

    def test_edges(self):
        for edges, expected in (("clip", (193, 2_307_772)), ("overlap", (193, 2_425_106)),
                                ("inside", (192, 2_289_905))):
            table = rows("active", self.H100, "--kind", "kernel", "--gpu", 0, "--time",
                         "155.7s/155.8s", "--edges", edges)
            self.assertEqual(pick(table, "count", "total_ns"), [expected])

    def test_kernels_with_a_launch(self):
        self.assertEqual(len(report(self.H100, "cuda_kern_exec_trace")), 1632)

    def test_rows_that_carry_stacks_are_no_calls(self):
        path = TRACES / "cloverleaf/saxpy-mpi-cuda_nsys_perlmutter0.sqlite"
        self.assertEqual(pick(rows("active", path, "--kind", "api"), "count"), [(57,)])
        calls = report(path, "backtraces:cuda")["calls"]
        self.assertEqual(len(calls), 38)
        for call in calls:
            self.assertIn(call["name"], call["stack"].split(" < "))

    def test_gpu_is_the_physical_one_and_not_the_ordinal(self):
        path = TRACES / "cloverleaf/perlmutter-cloverleaf-cuda.sqlite"
        self.assertEqual(pick(rows("active", path, "--kind", "kernel", "--by", "gpu"), "gpu"),
                         [(3,)])
        used = [gpu for gpu in rows("info", path)["gpus"] if gpu["used"] == "yes"]
        self.assertEqual(pick(used, "gpu", "cuda_ordinal", "bus"), [(3, 0, "0000:03:00.0")])
