"""A C program written against the release's nspan.h still builds, links and prints the same."""
import os
import re
import shlex
import subprocess
from functools import partial
from pathlib import Path

import differences
from amendments import AUTOGRAD, amender
from builds import (CURRENT, RELEASE, RELEASE_SOURCE, ROOT, SCRATCH, execute, in_parallel, shuffled,
                    some)
from captures import readable
from comparison import Comparison

CLIENT = Path(__file__).with_name("client.c")


def symbols(build):
    listed = subprocess.check_output(["nm", "-D", "--defined-only", build / "libnspan.so"],
                                     encoding="utf-8")
    return [line.split()[-1] for line in listed.splitlines()]


def compile_client(source_root, build, name):
    """The program has no search path, so LD_LIBRARY_PATH chooses its library."""
    subprocess.run([*shlex.split(os.environ.get("CC", "cc")), "-std=c11", "-Wall", "-Werror",
                    "-Wno-deprecated-declarations", CLIENT, "-I", source_root / "include",
                    "-L", build, "-lnspan", "-o", SCRATCH / name], check=True)
    return SCRATCH / name


def as_client_words(flags):
    words = []
    for word in map(str, flags):
        words.append(word if word.startswith("--") else f"{words.pop()}={word}")
    return words


def session(capture):
    """Reports on one open trace, under changing selections. `gpus` is first, as it is corrected."""
    reports = shuffled(capture.reports - {"gpus"}, capture)
    words = ["gpus", "absent", "--absent", "soc_metrics", *reports]
    for flags in some(capture.selections.values(), 2, capture):
        if "--launched-in" in flags and AUTOGRAD in str(capture):
            flags = [*flags, "--any-thread"]  # without it, the result is corrected
        words += ["--", *as_client_words(flags), *some(reports, 5, flags)]
    return [str(capture.path), *words, "--", "active:by=all"]


class Library(Comparison):
    def test_symbols(self):
        current = symbols(CURRENT)
        self.assert_no_differences([(name, None if name in current else "is gone")
                                    for name in symbols(RELEASE)])

    def test_the_client_uses_every_released_function(self):
        self.assertLessEqual({name.partition("@")[0] for name in symbols(RELEASE)},
                             set(re.findall(r"nspan_\w+", CLIENT.read_text(encoding="utf-8"))))

    def test_the_client_builds_with_the_current_header(self):
        compile_client(ROOT, CURRENT, "rebuilt-client")

    def test_the_client_prints_the_same_with_both_libraries(self):
        client = compile_client(RELEASE_SOURCE, RELEASE, "client")

        def compare(words):
            answers = [execute([client, *words], LD_LIBRARY_PATH=str(build))
                       for build in (RELEASE, CURRENT)]
            line = shlex.join(["client", *words])
            return line, differences.in_answers(
                *answers, partial(differences.in_json, amend=amender(line)))

        files = [capture for capture in readable() if not capture.is_folder]
        chosen = dict.fromkeys([*(own for own in files if own.is_generated),
                                *some(files, 14, "library")])
        self.assert_no_differences(in_parallel(compare, [
            *map(session, chosen), [str(SCRATCH / "absent.sqlite")]]))
