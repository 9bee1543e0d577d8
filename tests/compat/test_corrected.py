"""What still holds of the rows that amendments.py leaves out."""
import json
import re
import shlex
from collections import Counter
from functools import lru_cache

import catalogue
import differences
from amendments import AUTOGRAD, DEVICE_COPIES, OTHER_OVERHEAD_NAMES, OTHER_STEP
from builds import CURRENT, RELEASE, in_parallel, run, some
from captures import draw, readable
from comparison import Comparison

CUT_OFF = "h100_2gpu_1s"  # it ends between some launches and their work
# Each of its 8,000 synchronisations would be replayed, which takes as long as all the other cases.
TOO_MANY = ("cuda_api_sync", "gaussian")
OCCURRENCE = ("start_ns", "end_ns", "rule", "gpu", "pid", "count", "window")


def both(words, in_outputs):
    answers = [run(build, *words, "-f", "json") for build in (RELEASE, CURRENT)]
    return "nspan " + " ".join(map(str, words)), differences.in_answers(*answers, in_outputs)


def matching(pattern):
    return [own for own in readable() if re.search(pattern, str(own.path)) and not own.is_folder]


def in_occurrences(released, current):
    def listed(text, measured):
        return sorted(([row[key] for key in (*OCCURRENCE, measured)] for row in json.loads(text)),
                      key=repr)

    return differences.in_values(listed(released, "at_stake_ns"), listed(current, "duration_ns"))


def in_range_totals(released, current):
    def totals(text):
        found = Counter()
        for row in json.loads(text):
            found.update({f"{row['name']} {key}": row[key] for key in ("count", "cpu_ns")})
        return dict(found)

    return differences.in_values(totals(released), totals(current))


def in_ended_gaps(released, current):
    """Those that recorded work ends; the work that is missing was launched after them."""
    return differences.in_values(*([row for row in json.loads(text) if row["next_work"]]
                                   for text in (released, current)))


def in_steps(released, current):
    """--fold-names also folds the names in the rows."""
    return differences.in_values(*([{**row, "name": None} for row in json.loads(text)]
                                   for text in (released, current)))


@lru_cache(maxsize=None)
def overhead_names(capture):
    return " ".join(str(row["name"]) for row in capture.groups("overhead", "name"))


def is_unchanged(rule, capture):
    if capture.is_profile:
        return False
    if rule.startswith("cuda_mem"):
        return not re.search(DEVICE_COPIES, str(capture.path))
    if rule.startswith("gpu_gaps"):
        return not re.search(OTHER_OVERHEAD_NAMES, overhead_names(capture))
    return not overhead_names(capture) if rule == "gpu_time_util" else rule != "launch_bound"


class Corrected(Comparison):
    def test_a_rule_finds_the_same_occurrences(self):
        having = [own for own in readable() if "analyze" in own.reports]
        commands = [
            ["analyze", capture.path, "-r", rule + ":rows=0", *capture.selections.get(label, [])]
            for rule in [*catalogue.rules(RELEASE), "gpu_gaps:gap=1"]
            for capture in draw([own for own in having if is_unchanged(rule, own) and
                                 (rule, own.path.parent.name) != TOO_MANY], 8, rule)
            for label in [None, *some(sorted(capture.selections.keys() - {"launched-in"}), 1,
                                      (rule, capture))]]
        self.assert_no_differences(in_parallel(lambda words: both(words, in_occurrences), commands))

    def test_gaps_before_missing_work_stay(self):
        if not matching(CUT_OFF):
            self.skipTest("the real captures are absent")
        self.assert_no_differences([
            both(["stats", own.path, "-r", "gaps:rows=0:min=20000"], in_ended_gaps)
            for own in matching(CUT_OFF)])

    def test_the_released_step_is_there_by_its_name(self):
        def compare(capture):
            released = run(RELEASE, "stats", capture.path, "-r", "steps", "-f", "json")
            name = re.search(r"took '(.*)' as the step", released.errors)[1]
            is_folded = any(row["name"] != name for row in json.loads(released.output))
            words = ["stats", str(capture.path), "-r", "steps:" + name, "-f", "json",
                     *["--fold-names"] * is_folded]
            return "nspan " + shlex.join(words), differences.in_answers(
                released, run(CURRENT, *words), in_steps)

        self.assert_no_differences(in_parallel(
            compare, [own for own in matching(OTHER_STEP) if "steps" in own.reports]))

    def test_ranges_keep_their_counts_and_cpu_time(self):
        if not matching(AUTOGRAD):
            self.skipTest("the real captures are absent")
        self.assert_no_differences([
            both(["stats", own.path, "-r", "nvtx_tree", "--fold-names", "--limit", 0],
                 in_range_totals) for own in matching(AUTOGRAD)])
