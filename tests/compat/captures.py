"""The captures to compare on, with the selections and the reports that suit each."""
import json
import os
import re
from functools import lru_cache
from pathlib import Path

import catalogue
import generated
from builds import (IS_EXHAUSTIVE, RELEASE, ROOT, SCRATCH, in_parallel, released_rows, run,
                    shuffled, some)
from corrections import is_omitted

TRACES = Path(os.environ.get("NSPAN_TRACES", ROOT.parent / "shared" / "traces")).resolve()
GENERATED = SCRATCH / "generated"
SUFFIXES = (".sqlite", ".nsys-rep", ".qdrep", ".ncu-rep")
FOLDERS_OF_RANKS = ("saxpy-2ranks", "jacobi", "training-2gpu")
SLOW_BYTES = 1_500_000  # of a compressed capture
MIDDLES_OF_WORK = ("SELECT (start + end) / 2 AS middle FROM spans "
                   "WHERE kind IN ('kernel', 'memcpy', 'graph') ORDER BY 1")


def reports_with_rows(path, names):
    """A report that cannot run stops the others, so those that an error names are taken out."""
    answer = run(RELEASE, "stats", path, "-r", ",".join(names), "--limit", 1, "-q", "-f", "json")
    if not answer.status:
        return {name.partition(".")[0] for name, rows in json.loads(answer.output).items() if rows}
    refused = re.search(r": (\w+) needs ", answer.errors)
    if not refused or refused[1] not in names:
        raise AssertionError(f"the release cannot run its reports on {path}: {answer.errors}")
    return reports_with_rows(path, [name for name in names if name != refused[1]])


class Capture:
    """A file or a folder of ranks, as the release sees it."""

    def __init__(self, path):
        self.path = path
        self.is_folder = path.is_dir()
        self.is_profile = path.suffix == ".ncu-rep"
        self.is_generated = GENERATED in path.parents
        files = [own for own in path.glob("*") if own.suffix in (".sqlite", ".qdrep")] or [path]
        self.file = max(files)
        self.is_slow = not self.is_generated and (
            len(files) > 2 or
            path.suffix in (".nsys-rep", ".qdrep") and path.stat().st_size > SLOW_BYTES)
        facts = released_rows("info", self.file)
        self.is_readable = bool(facts)
        self.reports, self.selections, self.range = set(), {}, None
        if facts:
            facts = {row["key"]: row["value"] for row in facts["file"]}
            self.reports = reports_with_rows(path, list(catalogue.reports(RELEASE)))
            self.start, self.end = (facts.get(f"capture_{side}_ns") or 0
                                    for side in ("start", "end"))
            self.add_windows()
            self.add_ranges()
            self.add_filters()
        if self.is_folder:
            self.add_alignments()
        self.selections = {label: flags for label, flags in self.selections.items()
                           if not is_omitted(path, flags)}

    def __str__(self):
        return "/".join(self.path.parts[-2:])

    __repr__ = __str__

    def groups(self, kind, by):
        return released_rows("active", self.path, "--kind", kind, "--by", by, "--limit", 100)

    def add_windows(self):
        """The windows lie on the GPU's work if there is any, so that their edges cut some."""
        if self.end - self.start < 100:
            return
        middles = [row["middle"] for row in released_rows("sql", self.file, MIDDLES_OF_WORK)]
        if len(middles) < 10:
            middles = range(self.start, self.end, (self.end - self.start) // 50)
        early, middle, after, late = (middles[len(middles) * share // 100]
                                      for share in (15, 50, 54, 85))
        wide, narrow = f"{early}/{late + 1}", f"{middle}/{max(after, middle + 1000)}"
        # An open side would reach the samples of metrics, where the release stops at the spans.
        first, last = ((self.start, self.end) if self.reports & {"gpu_metrics", "soc_metrics"}
                       else ("", ""))
        self.selections.update({
            "wide": ["--time", wide],
            "narrow": ["--time", narrow],
            "relative": ["--time", f"+{max(early - self.start, 0)}ns/+{middle - self.start + 1}"],
            "open": ["--time", f"{middle}/{last}"],
            "union": ["--time", f"{first}/{max(early, self.start + 1)}", "--time", narrow],
            "overlap": ["--time", narrow, "--edges", "overlap"],
            "inside": ["--time", wide, "--edges", "inside"],
            "filter-time": ["--filter-time", wide],
            "no overhead": ["--exclude-overhead"],
            "no overhead in a window": ["--exclude-overhead", "--time", wide]})

    def add_ranges(self):
        """It prefers a range that repeats and launches GPU work."""
        ranges = [row for row in self.groups("nvtx", "name")
                  if row["total_ns"] and re.fullmatch(r"[^@/]+", row["name"] or "")]
        ranges.sort(key=lambda row: row["count"] < 2)
        if not ranges:
            return
        chosen = next((row for row in ranges[:5] if released_rows(
            "active", self.path, "--kind", "gpu", "--launched-in", row["name"])), ranges[0])
        name = self.range = chosen["name"]
        instance = f"{name}/{min(chosen['count'] - 1, 1)}"
        self.selections.update({
            "nvtx": ["--nvtx", name],
            "nvtx instance": ["--nvtx", instance, "--edges", "overlap"],
            "launched-in": ["--launched-in", name],
            "any-thread": ["--launched-in", instance, "--any-thread"],
            "filter-nvtx": ["--filter-nvtx", name],
            "folded": ["--fold-names"],
            "folded nvtx": ["--fold-names", "--nvtx", re.sub(r", \w+ = \d+", "", name)]})

    def add_filters(self):
        self.selections["name"] = ["--name", "(?i)^[a-m]|nccl"]
        for row in self.groups("gpu", "stream")[-1:]:
            self.selections.update({
                "kernels": ["--kind", "kernel"],
                "gpu": ["--gpu", row["gpu"]],
                "stream": ["--stream", row["stream"]],
                "track": ["--track", f"gpu:gpu={row['gpu']}", "--track", "api"],
                "several": ["--kind", "gpu,api", "--gpu", row["gpu"], "--name", "e",
                            *self.selections.get("wide", [])]})
        for row in (self.groups("api", "process,thread") or
                    self.groups("nvtx", "process,thread"))[:1]:
            self.selections.update({"host": ["--kind", "api,nvtx,osrt"],
                                    "pid": ["--pid", row["process"]],
                                    "tid": ["--tid", row["thread"]]})

    def add_alignments(self):
        self.selections.update({
            "per-rank": ["--per-rank"],
            "clock": ["--align", "clock"],
            "collective": ["--align", "collective", "--keep-going"],
            "start": ["--align", "start", "--per-rank", "--time", "+10ms/+1s"],
            "keep-going": ["--keep-going", *self.selections["narrow"]]})
        if self.range:
            self.selections["aligned on a range"] = ["--align", f"nvtx:{self.range}"]

    def shared_selections(self):
        """Without the flags that only `stats` and `analyze` take."""
        return {label: words for label, words in self.selections.items()
                if not label.startswith("filter-")}


@lru_cache(maxsize=None)
def captures():
    paths = generated.write_all(GENERATED)
    if TRACES.is_dir():
        paths += [path for path in sorted(TRACES.glob("*/*")) if path.suffix in SUFFIXES]
        paths += [TRACES / name for name in FOLDERS_OF_RANKS if (TRACES / name).is_dir()]
    else:
        print("skipped the real captures, which `make captures` gets", flush=True)
    return in_parallel(Capture, paths)


def readable():
    return [capture for capture in captures() if capture.is_readable]


def draw(suitable, count, seed):
    """Some of the captures. Those that take long join one draw in four."""
    if not IS_EXHAUSTIVE and shuffled(range(4), seed)[0]:
        suitable = [capture for capture in suitable if not capture.is_slow] or suitable
    return some(suitable, count, seed)


def named(*endings):
    """The captures that are present, of those whose paths end so."""
    return [capture for ending in endings for capture in captures()
            if str(capture.path).endswith(ending)]
