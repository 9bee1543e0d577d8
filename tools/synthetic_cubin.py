#!/usr/bin/env python3
"""Writes Nsight Compute captures with line tables. Run as a program, it writes a small one.

    synthetic_cubin.py OUT.ncu-rep
"""
import struct
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from synthetic_ncu import CODE_ADDRESS, Report, Result, block, field, repeated, varint

EM_CUDA = 190
PROGBITS, SYMTAB, STRTAB, RELA, REL = 1, 2, 3, 4, 9
SYMBOLS, LINE_TABLE, FIRST_CODE = 2, 3, 5  # the numbers of sections


class Row(NamedTuple):
    offset: int
    path: str
    line: int
    caller: int = 0  # the function's row that it is inlined into, counted from 1


class Function(NamedTuple):
    name: str
    size: int
    rows: Sequence[Row] = ()
    helpers: Sequence[tuple[str, int]] = ()  # names and offsets; each reaches the function's end
    address: int = 0  # old captures hold the cubin as it was loaded


def signed_varint(number: int) -> bytes:
    if -64 <= number < 64:
        return bytes([number & 0x7F])
    return bytes([number & 0x7F | 0x80]) + signed_varint(number >> 7)


def extended(opcode: int, operands: bytes = b"") -> bytes:
    return bytes([0, len(operands) + 1, opcode]) + operands


def line_program(function: Function, paths: Sequence[str]) -> bytes:
    """One DWARF sequence, whose fourth byte starts the address."""
    program, last = extended(2, struct.pack("<Q", function.address)), Row(0, "", 1)
    for row in function.rows:
        if row.caller != last.caller:
            program += extended(144, varint(row.caller) + b"\0")
        program += (b"\4" + varint(paths.index(row.path) + 1) + b"\2"
                    + varint(row.offset - last.offset) + b"\3"
                    + signed_varint(row.line - last.line) + b"\1")
        last = row
    return program + b"\2" + varint(function.size - last.offset) + extended(1)


def line_table(functions: Sequence[Function],
               sizes: Mapping[str, int]) -> tuple[bytes, dict[int, int]]:
    """Also returns where the address of each function, by its index, has to be relocated."""
    paths = sorted({row.path for function in functions for row in function.rows})
    files = b"".join(path.encode() + b"\0\0\0" + varint(sizes.get(path, 0)) for path in paths)
    # As in real cubins, an offset into .debug_str ends the header.
    header = bytes([1, 1, 251, 14, 10, 0, 1, 1, 1, 1, 0, 0, 0, 1, 0]) + files + b"\0" + bytes(4)
    unit, addresses = struct.pack("<HI", 2, len(header)) + header, {}
    for index, function in enumerate(functions):
        if function.rows:
            addresses[index] = 4 + len(unit) + 3
            unit += line_program(function, paths)
    return struct.pack("<I", len(unit)) + unit if paths else b"", addresses


def cubin(functions: Sequence[Function], sizes: Mapping[str, int] = {},
          has_addends: bool = True) -> bytes:
    """`sizes` are those of the source files. Older compilers write no addends."""
    names = bytearray(b"\0")

    def name(text: str) -> int:
        names.extend(text.encode() + b"\0")
        return len(names) - len(text.encode()) - 1

    def symbol(text: str, index: int, offset: int) -> bytes:
        return struct.pack("<IBBHQQ", name(text), 0x12, 0, FIRST_CODE + index,
                           offset or functions[index].address, functions[index].size - offset)

    symbols = bytes(24) + b"".join(symbol(each.name, i, 0) for i, each in enumerate(functions))
    symbols += b"".join(symbol(text, i, offset) for i, each in enumerate(functions)
                        for text, offset in each.helpers)
    table, addresses = line_table(functions, sizes)
    entry = 24 if has_addends else 16
    relocations = b"".join(struct.pack("<QIIq", at, 2, index + 1, 0)[:entry]
                           for index, at in reversed(addresses.items()))
    sections: list[tuple[int, int, bytes | bytearray, int, int, int]] = [
        (name(".strtab"), STRTAB, names, 0, 0, 0),
        (name(".symtab"), SYMTAB, symbols, 1, 1, 24),
        (name(".debug_line" if table else ".debug_frame"), PROGBITS, table, 0, 0, 0),
        (name(".rel.debug_line"), RELA if has_addends else REL, relocations, SYMBOLS, LINE_TABLE,
         entry),
        *((name(".text." + each.name), PROGBITS, bytes(each.size), 0, 0, 0) for each in functions)]
    body, headers = b"", bytes(64)
    for title, kind, content, link, info, entry_size in sections:
        headers += struct.pack("<IIQQQQIIQQ", title, kind, 0, 0, 64 + len(body), len(content), link,
                               info, 1, entry_size)
        body += content + bytes(-len(content) % 8)
    return struct.pack("<16sHHIQQQIHHHHHH", b"\x7fELF\2\1\1", 2, EM_CUDA, 1, 0, 0, 64 + len(body),
                       0, 64, 0, 0, 64, len(sections) + 1, 1) + body + headers


class Program(Report):
    """A capture in which modules are loaded between the launches."""

    def __init__(self) -> None:
        super().__init__()
        self.modules: list[tuple[int, bytes]] = []  # the number of results before, and the block

    def module(self, number: int, code: bytes = b"", *, loaded: Mapping[str, int] = {},
               symbols: Mapping[str, int] = {}, sources: Mapping[str, bytes] = {},
               pid: int = 4242) -> None:
        """`loaded` gives the functions' addresses, from CODE_ADDRESS; `symbols` count from 1."""
        entry = (field(1, number) + (field(4, code) if code else b"")
                 + field(8, repeated(1, (field(1, path) + field(2, text)
                                         for path, text in sources.items())))
                 + field(9, repeated(1, (field(1, name) + field(2, CODE_ADDRESS + offset)
                                         + field(3, symbols.get(name, 0))
                                         for name, offset in loaded.items()))))
        self.modules.append(
            (len(self.results), block(field(1, 1) + field(6, field(1, pid)), [entry])))

    def launch(self, name: str, module: int, stalls: Mapping[int, Mapping[str, int]],
               executions: Mapping[int, int] = {}) -> Result:
        """The kernel's symbol is `name` after "_Z", and it lies at CODE_ADDRESS."""
        result = self.result(name, 1000)
        result.message += field(15, field(1, module))
        result.stalls(stalls, 32)
        result.metric("inst_executed", None,
                      [(CODE_ADDRESS + at, count) for at, count in executions.items()])
        return result

    def encode(self, late_names: int = 0) -> bytes:
        plain, data, at = super().encode(late_names), b"", 0
        # A result's block starts where the one before it ends.
        ends = [plain.index(block(field(3, field(2, 1750000000))))]
        for result in self.results:
            message = result.encode()
            ends.append(plain.index(message, ends[-1]) + len(message))
        for results_before, module in self.modules:
            data += plain[at:ends[results_before]] + module
            at = ends[results_before]
        return data + plain[at:]


KERNELS, HEADER = "/src/app/blur.cu", "/cuda/bin/../include/load.h"
SOURCES = {KERNELS: b"""__global__ void clear(float *p) { *p = load(p); }
__device__ __noinline__ float weigh(float x) { return x * x; }
__global__ void blur(float *p) {
\tfloat a = load(p);\r
    float b = load(p + 1);
    __syncthreads();
    *p = weigh(a) / b;
}""", HEADER: b"float load(float *p) {\n    return __ldg(p);\n}\n"}

FUNCTIONS = [
    Function("_Zclear", 0x40, [Row(0, KERNELS, 1), Row(0x10, KERNELS, 1), Row(0x10, HEADER, 2, 2)]),
    Function("_Zblur", 0x100,
             [Row(0, KERNELS, 3), Row(0x10, KERNELS, 4), Row(0x10, HEADER, 2, 2),
              Row(0x20, KERNELS, 5), Row(0x20, HEADER, 2, 4), Row(0x30, KERNELS, 6),
              Row(0x40, KERNELS, 7), Row(0x70, KERNELS, 8)],
             [("$__internal_0_$divide_slowly", 0x80)]),
    Function("_Zweigh", 0x20, [Row(0, KERNELS, 2)])]

STALLS = {-0x1000: {"wait": 6}, 0x10: {"lg_throttle": 10}, 0x20: {"lg_throttle": 25, "wait": 5},
          0x40: {"barrier": 12, "wait": 2, "selected": 1},
          0x50: {"long_scoreboard": 30, "wait": 2, "drain": 2},
          0x90: {"math_pipe_throttle": 4}, 0x5000: {"misc": 1}}


def sample_program(code: bytes | None = None, sources: Mapping[str, bytes] = SOURCES) -> Program:
    """100 samples: inlined code, a called function, a helper without lines, a stray address."""
    program = Program()
    sizes = {path: len(text) for path, text in SOURCES.items()}
    program.module(7, cubin(FUNCTIONS, sizes) if code is None else code, sources=sources,
                   loaded={"_Zblur": 0})
    program.launch("blur", 7, STALLS, {at: 8 for at in range(0, 0x80, 0x10)})
    program.module(7, loaded={"_Zweigh": -0x1000})  # as CUDA loads functions lazily
    return program


if __name__ == "__main__":
    if len(sys.argv) != 2 or sys.argv[1].startswith("-"):
        sys.exit(__doc__)
    sample_program().write(Path(sys.argv[1]))
