"""Runs command lines under both builds, and fails with all those that differ."""
import shlex
import sys
import unittest
from functools import partial

import differences
from amendments import amender
from builds import CURRENT, RELEASE, in_parallel, run
from corrections import correction_of, for_both, for_current, for_release

IN_FORMATS = {"json": differences.in_json, "jsonl": differences.in_json_lines,
              "csv": differences.in_separated, "tsv": differences.in_tabs,
              "perfetto": differences.in_perfetto, "folded": differences.in_lines}
SHOWN_IN_FULL = 40


def comparer_of(words):
    """By the format that the command line asks for; without one the output is for people."""
    asked = [value for flag, value in zip(words, words[1:]) if flag in ("-f", "--to")]
    form = asked[-1].partition(":")[0] if asked else ""
    if form in IN_FORMATS:
        return partial(IN_FORMATS[form], amend=amender(" ".join(words)))
    return differences.in_presence


def command_difference(words):
    words = for_both(words)
    current, in_outputs = run(CURRENT, *for_current(words)), comparer_of(words)
    released = run(RELEASE, *for_release(" ".join(words), words))
    found = differences.in_answers(released, current, in_outputs)
    correction = correction_of(words)
    if not found or not correction:
        return found
    if correction.instead:
        found = differences.in_answers(correction.instead(words), current, in_outputs)
    elif current.status == correction.status:
        found = None
    return found and f"not the corrected result ({correction.title}): {found}"


class Comparison(unittest.TestCase):
    def assert_no_differences(self, outcomes):
        """`outcomes` has a pair for each case: how to repeat it, and its difference or None."""
        self.assertTrue(outcomes, "there was nothing to compare")
        print(f"{len(outcomes)} cases ... ", end="", file=sys.stderr, flush=True)
        failed = [(case, found) for case, found in outcomes if found]
        if failed:
            self.fail(f"{len(failed)} of {len(outcomes)} cases differ from the release:\n" +
                      "\n".join(f"{case}\n  " + (found if index < SHOWN_IN_FULL else
                                                 found.partition("\n")[0])
                                for index, (case, found) in enumerate(failed)))

    def assert_same_answers(self, commands):
        commands = list(dict.fromkeys(tuple(map(str, words)) for words in commands))
        self.assert_no_differences([
            ("nspan " + shlex.join(words), found)
            for words, found in zip(commands, in_parallel(command_difference, commands))])
