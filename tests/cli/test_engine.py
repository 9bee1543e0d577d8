"""One answer for a question: whatever runs beside it, and through whichever front end."""
import ctypes
import json
import re
import shutil
import sqlite3
import unittest
from contextlib import closing
from ctypes import POINTER, byref, c_bool, c_char_p, c_double, c_int, c_int64, c_size_t, c_void_p

from support import (BUILD, NOTE, SANITIZE, TRACES, Case, ask, convert, in_parallel, needs_traces,
                     notes_of, pick, query, read_csv, report, rows, run, union_length)
from everything import (NEEDS_EXPORT, US, VARIANTS, has_rows, pm_report_names, report_names,
                        step_start, write_everything)
from rooflines import full_profile
from synthetic_ncu import DRAM

KERNELS, KERNEL_TABLE = "cuda_gpu_kern_sum", "CUPTI_ACTIVITY_KIND_KERNEL"
H100 = TRACES / "training-2gpu/h100_2gpu_1s.sqlite"
CUTLASS = TRACES / "ncu-cutlass/report.ncu-rep"
SAXPY = TRACES / "saxpy-2ranks/saxpy-mpi-cuda_nsys0.nsys-rep"
BEFORE_THE_KERNEL = "-5us/-1us"


class WithEverything(Case):
    @classmethod
    def setUpClass(cls):
        folder = cls.shared_folder()
        cls.everything = write_everything(folder / "everything.sqlite")
        cls.profile = full_profile().write(folder / "profile.ncu-rep")


class Independence(WithEverything):
    def assert_independent(self, path, names):
        alone = in_parallel(lambda name: ask(path, [name]), names)
        for order in (names, names[::-1]):
            together = ask(path, order)
            for name, answer in zip(names, alone):
                with self.subTest(path=path.name, report=name, first=order[0]):
                    self.assertEqual(together.tables[name], answer.tables[name])
            with self.subTest(path=path.name, first=order[0]):
                self.assertEqual(set(together.notes),
                                 {note for answer in alone for note in answer.notes})

    def test_every_report_answers_the_same_alone_and_among_all(self):
        names = report_names() + VARIANTS
        self.assert_independent(self.everything, names)
        self.assert_independent(convert(self.everything),
                                [name for name in names if not NEEDS_EXPORT.search(name)])
        self.assert_independent(self.profile, ["summary", "active", "gpus", *pm_report_names()])

    def test_gpus_does_not_depend_on_the_kinds_that_others_load(self):
        with self.export() as export:
            for gpu, pid in enumerate((111, 112)):
                export.kernel(0, 10, device=gpu, pid=pid)
                export.gpu_work("SYNCHRONIZATION", 10, 20, device=0, pid=pid, syncType=3)
        self.assert_independent(self.path, ["active", "gpus"])

    @needs_traces
    def test_a_real_capture(self):
        self.assert_independent(H100, ["active", "gpus", "info", "summary"])


class Arguments(WithEverything):
    RANGES = ("step", "train:step", "aten::einsum", "load, decode", "a,b:c", "load,gpus",
              "set:range=2", "a=b:c")

    def setUp(self):
        super().setUp()
        with self.export() as export:
            for step in range(3):
                for number, name in enumerate(self.RANGES):
                    export.range(1000 * step + 100 * number, 1000 * step + 101 * number + 1, name)
            export.kernel(0, 10, "a")
            export.copy(10, 30)
            for number, name in enumerate(("l2:hits", "l2:misses", "l2:trace", "fp16,fp32", "fp8")):
                export.metric(0, number, name, [(0, number), (10, number)])

    def answers(self, text, *flags):
        """The tables of `-r text`, in order."""
        return list(report(self.path, text, *flags).values())

    def steps_of(self, name):
        return [(name, self.RANGES.index(name) + 1)] * 3

    def test_a_range_keeps_its_colons_and_commas(self):
        for text, name in (("step", "step"), ("train:step", "train:step"),
                           ("range=train:step", "train:step"), ("aten::einsum", "aten::einsum"),
                           ("range=aten::einsum", "aten::einsum"), ("load, decode", "load, decode"),
                           ("a,b:c", "a,b:c"), ("range=a,b:c", "a,b:c"), ("range=a=b:c", "a=b:c"),
                           (r"train\:step", "train:step"), (r"load\,gpus", "load,gpus"),
                           (r"range=set\:range=2", "set:range=2")):
            with self.subTest(text):
                self.assertEqual(pick(report(self.path, "steps:" + text), "name", "duration_ns"),
                                 self.steps_of(name))

    def test_a_report_s_name_after_a_comma_starts_that_report(self):
        for name in ("step", "train:step", "a,b:c"):
            for following in (KERNELS, KERNELS + ":base", "gpukernsum"):
                with self.subTest(name=name, following=following):
                    steps, kernels = self.answers(f"steps:{name},{following}")
                    self.assertEqual(pick(steps, "name", "duration_ns"), self.steps_of(name))
                    self.assertEqual(pick(kernels, "Name", "Total Time (ns)"), [("a", 10)])

    def test_a_regular_expression_ends_at_the_next_argument(self):
        for text, metrics, is_trace in (
                ("metric=l2:hits", {"l2:hits"}, False), ("metric=l2:hits:trace", {"l2:hits"}, True),
                ("trace:metric=l2:(?:hits|misses)", {"l2:hits", "l2:misses"}, True),
                ("metric=l2:trace", {"l2:hits", "l2:misses", "l2:trace"}, True),
                (r"metric=l2\:trace", {"l2:trace"}, False),
                ("metric=16,fp", {"fp16,fp32"}, False), (r"metric=^fp\d{1,2}$", {"fp8"}, False)):
            with self.subTest(text):
                table = report(self.path, "gpu_metrics:" + text)
                self.assertEqual({row["metric"] for row in table}, metrics)
                self.assertEqual("value" in table[0], is_trace)

    def test_a_list_keeps_its_commas(self):
        expected = [("memcpy", "[CUDA memcpy Host-to-Device]", 20), ("kernel", "a", 10)]
        for text in ("active:by=kind,name", "active:by=kind,name:every=1s"):
            with self.subTest(text):
                self.assertEqual(pick(report(self.path, text, "--kind", "gpu"), "kind", "name",
                                      "total_ns"), expected)
        active, kernels = self.answers("active:by=kind,name," + KERNELS, "--kind", "gpu")
        self.assertEqual(pick(active, "kind", "name", "total_ns"), expected)
        self.assertEqual(pick(kernels, "Name"), [("a",)])

    def test_a_list_of_results_beside_a_metric(self):
        for text in (f"result=0,2:metric={DRAM}", f"metric={DRAM}:result=0,2"):
            with self.subTest(text):
                self.assertEqual(pick(report(self.profile, "pm_stats:" + text), "result", "metric",
                                      "sum"), [(0, DRAM, 20 + 60), (2, DRAM, 40 + 50 + 60)])

    def test_a_misspelt_report_is_still_refused(self):
        for text in ("gaps:rows=5,longest_cals", "gaps,longest_cals",
                     KERNELS + ":base,longest_cals"):
            self.assert_refused(("stats", self.path, "-r", text), "no report 'longest_cals'",
                                status=2)

    def test_a_user_s_report(self):
        (self.folder / "mine.sql").write_text("SELECT :op AS op, :tag AS tag")
        for text, expected in (("op=a:tag=b", ("a", "b")),
                               ("op=aten::einsum:tag=b", ("aten::einsum", "b")),
                               (r"op=train\:step:tag=b", ("train:step", "b")),
                               (r"tag=b\,gpus:op=a::b::c", ("a::b::c", "b,gpus"))):
            with self.subTest(text):
                self.assertEqual(pick(report(self.path, "mine:" + text, "--report-dir",
                                             self.folder), "op", "tag"), [expected])

    @needs_traces
    def test_a_step_can_be_named_by_its_folded_name(self):
        named = report(H100, "steps:aten::einsum", "--fold-names")
        self.assertEqual(sorted(pick(named, "start_ns", "end_ns")), query(
            H100, "SELECT start, end FROM NVTX_EVENTS WHERE text LIKE 'aten::einsum,%' "
                  "ORDER BY 1, 2"))

    @needs_traces
    def test_a_list_of_real_results(self):
        expected = [row for row in report(CUTLASS, "pm_stats") if row["result"] != 1]
        self.assertEqual({row["result"] for row in expected}, {0, 2})
        self.assertEqual(report(CUTLASS, "pm_stats:result=0,2"), expected)


class TimeFromTheKernel(WithEverything):
    def assert_one_answer(self, path):
        for action in ("stats", "timeline"):
            done = run("pm", action, path, "--time=" + BEFORE_THE_KERNEL, "-f", "json")
            self.assertTrue(json.loads(done.stdout))
            self.assertEqual(ask(path, ["pm_" + action], "--time=" + BEFORE_THE_KERNEL),
                             ({"pm_" + action: {"": json.loads(done.stdout)}}, notes_of(done)))

    def test_stats_answers_as_pm_does(self):
        # The sample of 7 runs from -2 us to the kernel's start.
        self.assertEqual(pick(report(self.profile, "pm_stats:result=0:metric=DRAM",
                                     "--time=" + BEFORE_THE_KERNEL), "mean", "sampled_ns"),
                         [(7, 1000)])
        self.assert_one_answer(self.profile)

    @needs_traces
    def test_a_real_capture(self):
        self.assert_one_answer(CUTLASS)


class FlagsApplyOrSaySo(WithEverything):
    # Each value leaves out all that the captures hold, or for --time nearly all.
    EXCLUDING = {"--time": "1/9", "--kind": "cudnn", "--gpu": 9, "--stream": 99, "--pid": 9,
                 "--tid": 9, "--track": "cudnn", "--name": "^nothing$",
                 "--launched-in": "launches nothing"}
    ANY_THREAD = "--any-thread applies only with --launched-in or --filter-nvtx"

    def ignoring(self, flag, notes):
        """The reports that the notes say the flag does not apply to."""
        prefix = flag + " does not apply to "
        return [note.removeprefix(prefix) for note in notes if note.startswith(prefix)]

    def outcomes(self, path, names, *flags):
        """Each report's tables, or None if it is refused; and the notes."""
        done = run("stats", path, "-r", ",".join(names), *flags, status=None)
        if not done.returncode:
            return ask(path, names, *flags)
        if len(names) == 1:
            return {names[0]: None}, notes_of(done)
        parts = [self.outcomes(path, [name], *flags) for name in names]
        return ({name: tables[name] for name, (tables, _) in zip(names, parts)},
                [note for _, notes in parts for note in notes])

    def check_matrix(self, path, names):
        """No two of `names` may be the same report, as a note does not repeat the arguments."""
        plain = ask(path, names)
        self.assertEqual([name for name in names if not has_rows(plain.tables[name])], [])
        self.assertEqual([note for note in plain.notes if "does not apply" in note], [])
        for flag, value in self.EXCLUDING.items():
            with self.subTest(flag=flag, first=names[0]):
                tables, notes = self.outcomes(path, names, flag, value)
                unchanged = [name.split(":")[0] for name in names
                             if tables[name] == plain.tables[name]]
                noted = self.ignoring(flag, notes)
                self.assertEqual({"silently ignored by": sorted(set(unchanged) - set(noted)),
                                  "applies in spite of the note to":
                                  sorted(set(noted) - set(unchanged))},
                                 {"silently ignored by": [], "applies in spite of the note to": []})
                self.assertEqual(sum("does not apply" in note for note in notes), len(unchanged))

    def test_every_report_and_flag(self):
        self.check_matrix(self.everything, report_names())
        profile = full_profile()
        profile.results.append(profile.results[0])  # so that a window can leave some rows out
        self.check_matrix(profile.write(self.folder / "longer.ncu-rep"), pm_report_names())

    def test_arguments_that_change_what_a_report_reads(self):
        self.check_matrix(self.everything, ["gpu_metrics:by-kernel", "frames:trace",
                                            "functions:top-down", KERNELS + ":nvtx-name"])
        self.check_matrix(self.everything, ["gpu_metrics:by-nvtx", "backtraces:osrt"])

    def test_switches(self):
        names = report_names()
        plain = ask(self.everything, names)
        for flag, applies, does_not in (
                ("--exclude-overhead", {"cuda_api_sum", "cuda_api_trace", "active", "summary"},
                 {"nvtx_sum", "gpus", "functions"}),
                ("--fold-names", {"nvtx_sum", "nvtx_tree", "nvtx_kern_sum"},
                 {"osrt_sum", "gpus", "threads"})):
            with self.subTest(flag):
                found = ask(self.everything, names, flag)
                changed = {name for name in names if found.tables[name] != plain.tables[name]}
                noted = set(self.ignoring(flag, found.notes))
                self.assertLessEqual(applies, changed)
                self.assertEqual(noted & changed, set())
                self.assertLessEqual(does_not, noted)

    def assert_ignored(self, path, name, flags, *notes):
        plain, found = ask(path, [name]), ask(path, [name], *flags)
        self.assertTrue(has_rows(plain.tables[name]))
        self.assertEqual(found.tables, plain.tables)
        self.assertCountEqual(found.notes, [*plain.notes, *notes])

    def test_there_is_a_note_for_each_flag_with_the_registered_name(self):
        self.assert_ignored(self.everything, "threads", ("--kind", "api", "--stream", 7),
                            "--kind does not apply to threads",
                            "--stream does not apply to threads")
        self.assert_ignored(self.everything, "osrtsum", ("--fold-names",),
                            "--fold-names does not apply to osrt_sum")
        self.assertEqual(run("stats", self.everything, "-r", "threads", "--kind", "api",
                             "-q").stderr, "")

    def test_any_thread_needs_a_launching_range(self):
        self.assert_ignored(self.everything, "nvtx_tree", ("--any-thread",), self.ANY_THREAD)
        self.assertIn(NOTE + self.ANY_THREAD + "\n",
                      run("active", self.everything, "--any-thread").stderr)
        for flag in ("--launched-in", "--filter-nvtx"):
            found = ask(self.everything, [KERNELS], flag, "step", "--any-thread")
            self.assertIn(("backward()",), pick(found.tables[KERNELS][""], "Name"))
            self.assertEqual([note for note in found.notes if "--any-thread" in note], [])

    def test_the_default_set_is_quiet_about_switches_and_absent_data(self):
        plain = run("stats", self.everything).stderr
        for flags in (("--fold-names",), ("--exclude-overhead",), ("--edges", "inside")):
            self.assertEqual(run("stats", self.everything, *flags).stderr, plain)
        with self.export() as export:
            export.kernel(0, 10)
        # All of these apply to the kernels' report, and not all to the others of the set.
        self.assertEqual(run("stats", self.path, "--gpu", 0, "--stream", 7, "--kind", "kernel",
                             "--name", "k").stderr, "")

    @needs_traces
    def test_real_captures(self):
        path = TRACES / "raytracer/profile_report.sqlite"
        self.check_matrix(path, ["threads", "functions", "frame_histogram"])
        self.assert_ignored(H100, "nvtx_tree", ("--any-thread",), self.ANY_THREAD)


class MixedRanks(Case):
    def setUp(self):
        super().setUp()
        self.sides = self.folder / "before", self.folder / "after"
        for side in self.sides:
            side.mkdir()

    def test_a_rank_with_ranges_alone_does_not_hide_the_others_cuda(self):
        with self.export("before/rank1.sqlite") as export:
            export.range(0, 100, "load")
        for name, duration in (("before/rank0", 30), ("after/rank0", 20), ("after/rank1", 25)):
            with self.export(name + ".sqlite") as export:
                export.kernel(10, 10 + duration, "a", correlation=export.call(0, 5))
        for sides, kernels, calls in ((self.sides, (30, 45), (5, 10)),
                                      (self.sides[::-1], (45, 30), (10, 5))):
            done = run("diff", *sides, "-f", "json")
            tables = json.loads(done.stdout)
            self.assertEqual(pick(tables["kernels"], "before_ns", "after_ns"), [kernels])
            self.assertEqual(pick(tables["calls"], "before_ns", "after_ns"), [calls])
            self.assertEqual([note.split(" were ")[0] for note in notes_of(done)
                              if "not compared" in note], ["NVTX ranges"])

    @needs_traces
    def test_real_captures(self):
        cuda = TRACES / "julia/report1.sqlite"
        for name, path in (("before/rank0", cuda), ("after/rank0", cuda), ("after/rank1", cuda),
                           ("before/rank1", TRACES / "nvtx-only/poolformer.sqlite")):
            shutil.copyfile(path, self.folder / (name + ".sqlite"))
        with closing(sqlite3.connect(self.folder / "after/rank1.sqlite")) as db, db:
            db.execute("UPDATE TARGET_INFO_SESSION_START_TIME SET utcEpochNs = utcEpochNs + 1")
        tables = rows("diff", *self.sides)
        kernels = query(cuda, f"SELECT value, sum(end - start), 2 * sum(end - start) FROM "
                              f"{KERNEL_TABLE} JOIN StringIds ON id = demangledName GROUP BY 1")
        self.assertEqual(sorted(pick(tables["kernels"], "name", "before_ns", "after_ns")), kernels)
        busy = union_length(query(cuda, f"SELECT start, end FROM {KERNEL_TABLE}"))
        self.assertIn(("gpu_active", busy, 2 * busy),
                      pick(tables["totals"], "measure", "before_ns", "after_ns"))


class OneReportFails(Case):
    UNDECODED = "vulkan_api_sum"

    def setUp(self):
        super().setUp()
        with self.export("rank0.sqlite") as export:
            export.kernel(0, 10, "a")
            export.range(0, 20, "step")
            export.call(0, 1, "vkQueueSubmit", eventClass=53)
        self.packed = convert(export.path)
        with self.export("rank1.sqlite") as export:
            export.kernel(0, 30, "a")
            export.event("VULKAN_API", 0, 5, "vkQueueSubmit")
        self.exported = export.path

    def failing(self, *words, phrase=UNDECODED):
        """Returns stdout, having found the failure as one line on stderr."""
        done = run("stats", *words, status=1)
        failures = [line for line in done.stderr.splitlines() if not line.startswith(NOTE)]
        self.assertEqual(len(failures), 1, done.stderr)
        self.assertIn(phrase, failures[0])
        return done.stdout

    def totals(self, text):
        """Of the tables with rows."""
        return {name: [row["Total Time (ns)"] for row in table]
                for name, table in json.loads(text).items() if table}

    def test_the_others_are_printed_wherever_it_stands(self):
        for failing, phrase in ((self.UNDECODED, self.UNDECODED), ("steps:nosuch", "nosuch")):
            for place in range(3):
                names = [KERNELS, "nvtx_sum"]
                names.insert(place, failing)
                with self.subTest(names):
                    words = (self.packed, "-r", ",".join(names))
                    self.assertEqual(self.totals(self.failing(*words, "-f", "json", phrase=phrase)),
                                     {KERNELS: [10], "nvtx_sum": [20]})
                    self.assertEqual(self.failing(*words, phrase=phrase),
                                     run("stats", self.packed, "-r", KERNELS + ",nvtx_sum").stdout)

    def test_the_others_are_written_to_their_files(self):
        words = (self.packed, "-r", f"{KERNELS},{self.UNDECODED},nvtx_sum", "-o")
        self.failing(*words, self.folder / "all.json")
        self.assertEqual(self.totals((self.folder / "all.json").read_text()),
                         {KERNELS: [10], "nvtx_sum": [20]})
        self.failing(*words, self.folder / "out")
        self.assertEqual({path.name: read_csv(path.read_text())[1][1]
                          for path in self.folder.glob("out*")},
                         {f"out_{KERNELS}.csv": "10", "out_nvtx_sum.csv": "20"})

    def test_each_failure_has_its_line(self):
        done = run("stats", self.packed, "-r", f"{self.UNDECODED},steps:nosuch,{KERNELS}", "-f",
                   "json", status=1)
        self.assertEqual(self.totals(done.stdout), {KERNELS: [10]})
        self.assertRegex(done.stderr, rf"\A.*{self.UNDECODED}.*\n.*nosuch.*\n\Z")

    def test_many_files(self):
        words = (self.packed, self.exported, "-r", f"{self.UNDECODED},{KERNELS}", "-f", "json")
        self.assertEqual(self.totals(self.failing(*words)), {KERNELS: [40]})

    def test_keep_going_skips_the_file_for_that_report_only(self):
        for names in ([self.UNDECODED, KERNELS], [KERNELS, self.UNDECODED]):
            done = run("stats", self.packed, self.exported, "-r", ",".join(names), "-f", "json",
                       "--keep-going", "-q")
            self.assertEqual(self.totals(done.stdout), {self.UNDECODED: [5], KERNELS: [40]})
            self.assertRegex(done.stderr,
                             rf"\A{NOTE}skipped .*{re.escape(self.packed.name)}.*\n\Z")

    def test_a_usage_error_or_an_unreadable_file_stops_everything(self):
        for text in (f"gaps:rows=many,{KERNELS}", f"{KERNELS},gaps:colour", f"{KERNELS},nosuch"):
            self.assert_refused(("stats", self.exported, "-r", text), status=2)
        self.path.write_text("junk")
        for files in ((self.path,), (self.exported, self.path)):
            self.assert_refused(("stats", *files, "-r", f"{KERNELS},nvtx_sum"), self.path)

    @needs_traces
    def test_a_real_capture(self):
        text = self.failing(SAXPY, "-r", "mpi_msg_size_sum," + KERNELS, "-f", "json",
                            phrase="mpi_msg_size_sum")
        (total,), = query(SAXPY.with_suffix(".sqlite"),
                          f"SELECT sum(end - start) FROM {KERNEL_TABLE}")
        self.assertEqual(self.totals(text), {KERNELS: [total]})


def load_library():
    library = ctypes.CDLL(str(BUILD / "libnspan.so"))
    error, cell = POINTER(c_char_p), (c_void_p, c_size_t, c_size_t)
    for name, result, *parameters in (
            ("open", c_void_p, c_char_p, error), ("close", None, c_void_p),
            ("select", c_bool, c_void_p, c_char_p, c_char_p, error), ("select_all", None, c_void_p),
            ("run", c_void_p, c_void_p, c_char_p, error), ("result_free", None, c_void_p),
            ("result_note", c_char_p, c_void_p, c_size_t),
            ("result_table", c_void_p, c_void_p, c_size_t), ("table_rows", c_size_t, c_void_p),
            ("table_columns", c_size_t, c_void_p), ("column_name", c_char_p, c_void_p, c_size_t),
            ("cell_type", c_int, *cell), ("cell_integer", c_int64, *cell),
            ("cell_real", c_double, *cell), ("cell_text", c_char_p, *cell)):
        function = getattr(library, "nspan_" + name)
        function.restype, function.argtypes = result, parameters
    return library


def is_printed_as(cell, printed):
    """Whether the library's cell is what the command line's JSON has."""
    if cell is None or isinstance(cell, str):
        return (printed in (None, "") if cell is None else
                cell == printed if isinstance(printed, str) else json.loads(cell) == printed)
    if isinstance(printed, str):
        return printed != "" and cell == int(printed, 16)
    # NVIDIA's columns are rounded to as few as one decimal.
    return printed is not None and abs(cell - printed) <= (0 if isinstance(cell, int) else 0.051)


@unittest.skipIf(SANITIZE, "Python cannot load a sanitized library")
class Library(WithEverything):
    def setUp(self):
        super().setUp()
        self.library = load_library()

    def call(self, name, *arguments):
        error = c_char_p()
        result = getattr(self.library, "nspan_" + name)(*arguments, byref(error))
        self.assertTrue(result, error.value)
        return result

    def open(self, path):
        handle = self.call("open", bytes(path))
        self.addCleanup(self.library.nspan_close, handle)
        return handle

    def read_table(self, table):
        library = self.library
        readers = (lambda *_: None, library.nspan_cell_integer, library.nspan_cell_real,
                   lambda *place: library.nspan_cell_text(*place).decode())
        return [{library.nspan_column_name(table, column).decode():
                 readers[library.nspan_cell_type(table, row, column)](table, row, column)
                 for column in range(library.nspan_table_columns(table))}
                for row in range(library.nspan_table_rows(table))]

    def answer(self, handle, name):
        result, tables, notes = self.call("run", handle, name.encode()), [], []
        while table := self.library.nspan_result_table(result, len(tables)):
            tables.append(self.read_table(table))
        while note := self.library.nspan_result_note(result, len(notes)):
            notes.append(note.decode())
        self.library.nspan_result_free(result)
        return tables, notes

    def assert_as_command_line(self, handle, path, names, **selection):
        self.library.nspan_select_all(handle)
        flags = []
        for keyword, value in selection.items():
            flag = keyword.replace("_", "-")
            self.call("select", handle, flag.encode(), value and value.encode())
            flags.append(f"--{flag}={value}" if value else "--" + flag)
        printed = in_parallel(lambda name: run("stats", path, "-r", name, "-f", "json:mem=B",
                                               *flags, status=None), names)
        for name, done in zip(names, printed):
            with self.subTest(path=path.name, report=name, selection=selection):
                tables, notes = self.answer(handle, name)
                self.assertEqual(done.returncode, 0, done.stderr)
                expected = json.loads(done.stdout)
                expected = list(expected.values()) if isinstance(expected, dict) else [expected]
                self.assertTrue(any(expected))
                self.assertEqual(list(map(len, tables)), list(map(len, expected)))
                for ours, theirs in zip(sum(tables, []), sum(expected, [])):
                    self.assertTrue(len(ours) == len(theirs) and all(
                        map(is_printed_as, ours.values(), theirs.values())), (ours, theirs))
                self.assertEqual(notes, notes_of(done))

    def test_every_report(self):
        self.assert_as_command_line(self.open(self.everything), self.everything,
                                    report_names() + VARIANTS)
        self.assert_as_command_line(self.open(self.profile), self.profile, pm_report_names())

    def test_what_was_selected_and_run_before_does_not_matter(self):
        exported = write_everything(self.path, steps=12)
        names = ["cuda_gpu_sum", "active", KERNELS + ":nvtx-name", "summary", "threads", "gpus",
                 "nvtx_tree", "gpu_metrics:by-kernel"]
        first, last = (f"{step_start(step)}/{step_start(step) + 800 * US}" for step in (1, 10))
        for path in (exported, convert(exported)):
            handle = self.open(path)
            for selection in ({"time": first}, {}, {"time": last}, {"nvtx": "window"},
                              {"time": first, "pid": "200"}, {"fold_names": None}, {}):
                self.assert_as_command_line(handle, path, names, **selection)

    def test_arguments_and_notes_about_flags(self):
        with self.export() as export:
            export.range(0, 10, "train:step")
            export.range(10, 30, "step")
            export.running(0, 30)
        handle = self.open(self.path)
        self.assertEqual(pick(self.answer(handle, "steps:train:step")[0][0], "name", "duration_ns"),
                         [("train:step", 10)])
        self.call("select", handle, b"kind", b"api")
        self.assertIn("--kind does not apply to threads", self.answer(handle, "threads")[1])

    def test_time_from_the_kernel(self):
        self.assert_as_command_line(self.open(self.profile), self.profile,
                                    ["pm_stats", "pm_stats:result=0,2"], time=BEFORE_THE_KERNEL)

    @needs_traces
    def test_real_captures(self):
        self.assert_as_command_line(self.open(CUTLASS), CUTLASS, ["pm_stats"],
                                    time=BEFORE_THE_KERNEL)
        self.assert_as_command_line(self.open(H100), H100, ["active", "gpus"])
