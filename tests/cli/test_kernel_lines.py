"""PC samples by source line, on generated cubins whose answers are worked out by hand."""
import random
import struct
from collections import Counter

from support import TRACES, Case, needs_traces, notes_of, pick, report, rows, run
from synthetic_cubin import (FUNCTIONS, HEADER, KERNELS, SOURCES, Function, Program, Row, cubin,
                             line_table, sample_program)
from synthetic_ncu import CODE_ADDRESS, sample_report

SAMPLE_LINES = [("blur.cu", 7, 49), ("load.h", 2, 40), ("blur.cu", 2, 6), (None, None, 4),
                (None, None, 1), ("blur.cu", 3, 0), ("blur.cu", 6, 0), ("blur.cu", 8, 0)]
ONE_SAMPLE = {0: {"wait": 1}}


def one_line(line, path="/a.cu"):
    return cubin([Function("_Zk", 0x20, [Row(0, path, line)])])


class LinesCase(Case):
    def write(self, program, name="lines.ncu-rep"):
        self.path = program.write(self.folder / name)

    def lines(self, *columns, query="kernel_lines"):
        return pick(report(self.path, query), *(columns or ("file", "line", "samples")))

    def notes(self):
        return "\n".join(notes_of(run("stats", self.path, "-r", "kernel_lines")))


class Attribution(LinesCase):
    def test_every_sample_has_one_row(self):
        for name in ("lines.ncu-rep", "lines.ncu-repz"):
            self.write(sample_program(), name)
            self.assertEqual(self.lines(), SAMPLE_LINES)
        self.assertEqual(self.notes(), "")

    def test_columns(self):
        self.write(sample_program())
        self.assertEqual(
            self.lines("samples_pct", "executions", "reasons", "source", "inlined_at", "path")[:2],
            [(49, 24, "long_scoreboard 30, barrier 12, wait 4", "*p = weigh(a) / b;", None,
              KERNELS),
             (40, 16, "lg_throttle 35, wait 5", "return __ldg(p);", "blur.cu:5 (30 of 40 samples)",
              HEADER)])
        self.assertEqual(self.lines("reason", "reason_pct")[1], ("lg_throttle", 87.5))

    def test_a_helper_after_the_kernel_is_not_its_last_line(self):
        self.write(sample_program())
        self.assertEqual(self.lines("line", "samples", "function")[3], (None, 4, "divide_slowly"))

    def test_the_kernels_screen_has_the_leading_lines(self):
        self.write(sample_program())
        kernel, = rows("kernel", self.path)["kernels"]
        self.assertRegex(kernel["source_lines"], r"49\.0% at blur\.cu:7 .*; 40\.0% at load\.h:2 ")

    def test_outermost(self):
        self.write(sample_program())
        found = self.lines("line", "samples", "source", query="kernel_lines:outermost")
        self.assertEqual(found[1:3],
                         [(5, 30, "float b = load(p + 1);"), (4, 10, "float a = load(p);")])

    def test_a_long_chain_of_calls_keeps_its_ends(self):
        program = Program()
        chain = [Row(0, "/a.cu", 10 + depth, depth) for depth in range(6)]
        program.module(2, cubin([Function("_Zk", 0x20, chain)]))
        program.launch("k", 2, ONE_SAMPLE)
        self.write(program)
        self.assertEqual(self.lines("line", "inlined_at"), [(15, "a.cu:14, a.cu:13, ..., a.cu:10")])

    def test_an_old_capture_has_the_addresses_in_its_cubin(self):
        loaded = [function._replace(address=CODE_ADDRESS + offset)
                  for function, offset in zip(FUNCTIONS, (0x1000, 0, -0x1000))]
        program = sample_program(cubin(loaded, has_addends=False))
        program.modules.pop()
        self.write(program)
        self.assertEqual(self.lines(), SAMPLE_LINES)

    def test_the_first_of_several_functions_need_not_be_the_kernel(self):
        program = sample_program()
        program.results[0].metric("launch__function_pcs", 2,
                                  [(0, CODE_ADDRESS - 0x1000), (1, CODE_ADDRESS)])
        self.write(program)
        self.assertEqual(self.lines(), SAMPLE_LINES)
        sampled = rows("pm", "stalls", self.path, "--result", 0)["instructions"]
        self.assertEqual({int(row["address"], 16) - int(row["offset"], 16)
                          for row in sampled if row["offset"]}, {CODE_ADDRESS})

    def test_functions_of_one_name_go_by_their_symbols(self):
        functions = [Function(name, 0x20, [Row(0, "/a.cu", line)])
                     for name, line in (("_Zk", 1), ("min", 2), ("min", 3), ("min", 4))]
        program = Program()
        for module, symbols in ((2, {"min": 3}), (3, {})):
            program.module(module, cubin(functions), loaded={"min": 0x100}, symbols=symbols)
            program.launch("k", module, {0: {"wait": 1}, 0x100: {"wait": 5}})
        self.write(program)
        self.assertEqual(self.lines("result", "line")[:2], [(0, 3), (1, None)])

    def test_a_module_id_can_mean_several_cubins(self):
        program = Program()
        program.module(2, one_line(10))
        program.module(2, one_line(20), pid=1)
        program.launch("k", 2, ONE_SAMPLE)
        program.module(2, one_line(30))
        program.launch("k", 2, ONE_SAMPLE)
        self.write(program)
        self.assertEqual(self.lines("result", "line"), [(0, 10), (1, 30)])
        self.assertEqual(self.lines("result", "line", query="kernel_lines:result=1"), [(1, 30)])

    def test_random_tables_against_a_walk_through_their_rows(self):
        chance, program, expected = random.Random(18), Program(), Counter()
        for module in range(2, 22):
            functions = [Function(f"_Zf{index}", 0x200, [
                Row(offset, chance.choice(("/a.cu", "/b.h")), chance.randint(1, 300),
                    chance.randint(0, row))
                for row, offset in enumerate(sorted(chance.choices(range(0, 0x200, 16), k=20)))])
                for index in range(4)]
            program.module(module, cubin(functions, has_addends=module % 2 == 0),
                           loaded={each.name: 0x400 * i for i, each in enumerate(functions)})
            stalls = {at: {"wait": chance.randint(1, 9)} for at in range(0, 0x1000, 48)}
            program.launch("f0", module, stalls)
            for at, counts in stalls.items():
                table = functions[at // 0x400].rows
                inner = outer = next((row for row in reversed(table)
                                      if row.offset <= at % 0x400 < 0x200), Row(0, None, None))
                while outer.caller:
                    outer = table[outer.caller - 1]
                for query, row in (("", inner), (":outermost", outer)):
                    expected[query, module - 2, row.path, row.line] += counts["wait"]
        self.write(program)
        found = Counter()
        for query in ("", ":outermost"):
            for *key, samples in self.lines("result", "path", "line", "samples",
                                            query="kernel_lines" + query):
                found[(query, *key)] += samples
        self.assertEqual(found, expected)

    def test_pm_stalls_by_line(self):
        self.write(sample_program())
        self.assertEqual(pick(rows("pm", "stalls", self.path, "--by", "line", "--result", 0),
                              "file", "line", "samples"), SAMPLE_LINES)
        self.assertEqual(len(rows("pm", "stalls", self.path)["instructions"]), 7)
        self.assert_refused(["pm", "stalls", self.path, "--by", "file"], "instruction or line",
                            status=2)


class SourceText(LinesCase):
    def test_the_local_disk_is_not_read(self):
        local = self.folder / "local.cu"
        local.write_text("secret\n")
        program = Program()
        program.module(2, one_line(1, str(local)))
        program.launch("k", 2, ONE_SAMPLE)
        self.write(program)
        self.assertEqual(self.lines("file", "source"), [("local.cu", None)])
        self.assertIn("--import-source yes", self.notes())

    def test_a_file_that_moved_is_known_by_name_and_size(self):
        self.write(sample_program(sources={"/else/load.h": b"1\nwrong\n",
                                           "C:\\moved\\blur.cu": SOURCES[KERNELS]}))
        self.assertEqual(self.lines("source")[:2], [("*p = weigh(a) / b;",), (None,)])

    def test_a_file_that_changed_is_not_quoted(self):
        self.write(sample_program(sources={"/cuda/include/load.h": b"// new\n" + SOURCES[HEADER]}))
        self.assertEqual(self.lines("file", "source")[1], ("load.h", None))
        self.assertIn("load.h changed between compiling and profiling", self.notes())

    def test_text_stays_text(self):
        program = Program()
        program.module(2, one_line(2), sources={"/a.cu": b"\n\x1b[2J<b>\xff" + b"x" * 5000})
        program.launch("k", 2, ONE_SAMPLE)
        self.write(program)
        self.assertEqual(self.lines("source"), [("\x1b[2J<b>\ufffd" + "x" * 992,)])
        self.assertNotIn("\x1b", run("stats", self.path, "-r", "kernel_lines").stdout)


class Lacks(LinesCase):
    def test_without_line_information(self):
        self.write(sample_program(cubin([Function("_Zblur", 0x100)])))
        self.assertIn("nvcc -lineinfo", self.notes())
        answer = rows("stats", self.path, "-r", "kernel_lines", "--status")
        self.assertEqual(answer["reports"][0]["status"], "not_captured")

    def test_launches_without_lines_keep_their_samples_beside_others(self):
        program = Program()
        program.module(2, cubin([Function("_Zk", 0x20, [Row(0, "/a.cu", 5)]), Function("_Zj", 64)]))
        for name in "jkj":
            program.launch(name, 2, ONE_SAMPLE)
        program.launch("k", 3, ONE_SAMPLE)
        self.write(program)
        self.assertEqual(self.lines("result", "line", "samples"),
                         [(0, None, 1), (1, 5, 1), (2, None, 1), (3, None, 1)])
        self.assertIn("result 0 and 1 more: the kernel has no line information", self.notes())
        self.assertIn("result 3: source lines are unknown: the file lacks", self.notes())

    def test_without_samples(self):
        self.write(sample_report())
        self.assertIn("--section SourceCounters",
                      run("stats", self.path, "-r", "kernel_lines:result=1").stderr)

    def test_damage_is_named(self):
        whole, (table, _) = cubin(FUNCTIONS), line_table(FUNCTIONS, {})
        paths = cubin([Function("_Zblur", 16, [Row(0, "x" * 40000, 1)])])
        for code, phrase in (
                (b"no ELF", "ELF header"), (whole[:-100], "ELF header"),
                (whole.replace(table[:4], struct.pack("<I", 9999)), "cut short"),
                (whole.replace(table[:6], table[:4] + b"\x09\0"), "DWARF version 9"),
                (whole.replace(table, table[:-3] + b"\0\x7f\1"), "damaged line table"),
                (paths, "too many and long"), (one_line(1), "which part of the cubin")):
            with self.subTest(phrase):
                self.write(sample_program(code))
                self.assertIn(phrase, self.notes())
                self.assertEqual(self.lines(), [(None, None, 100)])

    def test_any_damage_leaves_the_samples_whole(self):
        chance, program = random.Random(7), sample_program()
        whole = cubin(FUNCTIONS)
        for module in range(10, 310):
            code = bytearray(whole)
            for _ in range(3):
                code[chance.randrange(len(code))] = chance.choice((0, 1, 0x7F, 0x80, 0xFF))
            program.module(module, bytes(code), sources=SOURCES)
            program.launch("blur", module, {0x10: {"wait": 60}, 0x90: {"wait": 40}})
        self.write(program)
        totals = Counter()
        for result, samples in self.lines("result", "samples"):
            totals[result] += samples
        self.assertEqual(list(totals.values()), [100] * 301)

    @needs_traces
    def test_a_real_capture_without_line_information(self):
        self.path = TRACES / "ncu-cutlass" / "report.ncu-rep"
        self.assertIn("nvcc -lineinfo", self.notes())
