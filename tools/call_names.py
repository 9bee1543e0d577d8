"""Lists CUDA's functions by CUPTI's callback id, which is all that nvprof stores of a call.

Usage: call_names.py CUPTI_INCLUDE_FOLDER OUTPUT_FOLDER

CUPTI only ever appends ids, and nvprof ended with CUDA 12, so any later header gives a full list.
"""
import re
import sys
import textwrap
from pathlib import Path


def names_by_id(header: str) -> list[str]:
    found = {int(number): re.sub(r"_v\d{4,}$", "", name)
             for name, number in re.findall(r"_TRACE_CBID_(cu\w+|__cu\w+)\s*=\s*(\d+)", header)}
    return [found.get(number, "") for number in range(max(found) + 1)]


def main(include: Path, output: Path) -> None:
    for api in ("runtime", "driver"):
        names = names_by_id((include / f"cupti_{api}_cbid.h").read_text())
        lines = textwrap.fill(" ".join(f'"{name}",' for name in names), 100)
        (output / f"{api}_calls.inc").write_text(
            f"/* By CUPTI's callback id, from 0. Written by tools/call_names.py. */\n{lines}\n")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
