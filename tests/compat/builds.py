"""The two builds under comparison, and running them."""
import gc
import hashlib
import json
import os
import subprocess
import sys
import tempfile
from collections import namedtuple
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
CURRENT = Path(os.environ.get("NSPAN_BUILD", ROOT / "build")).resolve()
RELEASE = Path(os.environ.get("NSPAN_RELEASE", ROOT / "build" / "release")).resolve()
RELEASE_SOURCE = (RELEASE if (RELEASE / "source").is_dir() else ROOT / "build/release") / "source"
IS_EXHAUSTIVE = os.environ.get("NSPAN_COMPAT_ALL") == "1"
ENVIRONMENT = {name: value for name, value in os.environ.items() if name != "NSPAN_REPORT_PATH"}

_scratch = tempfile.TemporaryDirectory(prefix="nspan-compat-")
SCRATCH = Path(_scratch.name)

sys.path.insert(0, str(ROOT / "tools"))

# Parsed answers are millions of objects without cycles, which the collector would keep walking.
gc.disable()

Answer = namedtuple("Answer", "status output errors")


def execute(command, **variables):
    try:
        done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, timeout=120,
                              env={**ENVIRONMENT, **variables})
    except subprocess.TimeoutExpired:
        return Answer("a timeout", "", "")
    return Answer(done.returncode, done.stdout.decode(errors="surrogateescape"),
                  done.stderr.decode(errors="replace").strip())


def run(build, *words):
    return execute([build / "nspan", *map(str, words)])


def output(build, *words):
    """The output of a command that has to succeed."""
    answer = run(build, *words)
    if answer.status:
        raise AssertionError(f"{build}/nspan {words} exited with {answer.status}: {answer.errors}")
    return answer.output


def released_rows(*words):
    """The release's answer in JSON; no rows if it refuses."""
    answer = run(RELEASE, *words, "-f", "json")
    return [] if answer.status else json.loads(answer.output)


def in_parallel(function, items):
    with ThreadPoolExecutor(len(os.sched_getaffinity(0)) + 1) as pool:
        return list(pool.map(function, items))


def shuffled(items, seed):
    """An order that depends only on the seed and the items' texts, so that runs repeat."""
    return sorted(items, key=lambda item: hashlib.sha256(f"{seed} {item}".encode()).digest())


def some(items, count, seed):
    """That many of the items, or all of them in an exhaustive run."""
    return list(items) if IS_EXHAUSTIVE else shuffled(items, seed)[:count]
