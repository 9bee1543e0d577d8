"""Corrections that touch only some rows of an answer. docs/compatibility.md has the same list.

Where the command line matches `cases`, each row of both answers with such a `column` goes through
`change`, which returns what is left to compare, or None. test_corrected.py checks the rest.
"""
import re
from collections import namedtuple

Amendment = namedtuple("Amendment", "title cases column change")

# The captures with synchronous memsets of device memory or synchronous copies within the device.
DEVICE_COPIES = r"jacobi"
AUTOGRAD = r"gpu-metrics"
ROW_COUNTS = ("count", "rowCount")  # in the library's client and in the viewer


def without_device_copies(row):
    return None if re.match(r"cudaMem(cpy|set)$", row["name"]) else row


def without_new_suggestions(row):
    if row["for"] == "gains":
        return None
    if row["for"] == "the range tree":
        return {**row, "command": row["command"].replace(" --fold-names", "")}
    return row


def without_any_thread(row):
    """The release is asked with that flag, and repeats it."""
    return {**row, "command": row["command"].replace(" --any-thread", "")}


def without_shared_work(row):
    return {**row, "gpu_ops": None} if row["name"] == "prefetch" else row


AMENDMENTS = [
    Amendment("Findings of `analyze` and `summary`", "", "at_stake_(ns|us)", lambda row: None),
    Amendment("Calls that block", DEVICE_COPIES, "transfer_(ns|us)", without_device_copies),
    Amendment("GPU work of a range", AUTOGRAD, "projected_span_ns",
              lambda row: None if "depth" in row else row),
    Amendment("GPU work of a range", AUTOGRAD, "command", without_any_thread),
    Amendment("`gpu_ops` of overlapping ranges that share a row of `nvtx_tree`",
              r"families.*--fold-names", "gpu_ops", without_shared_work),
    Amendment("The `next` table of `summary`", "", "for", without_new_suggestions),
]


def amended(value, amendments):
    """A table's own count of its rows loses those that are left out."""
    if isinstance(value, list):
        items = [(item, amended(item, amendments)) for item in value]
        return [new for old, new in items if new is not None or old is None]
    if not isinstance(value, dict):
        return value
    for own in amendments:
        if any(re.fullmatch(own.column, key) and not is_column(value[key]) for key in value):
            value = own.change(value)
            if value is None:
                return None
    found = {key: amended(item, amendments) for key, item in value.items()}
    if isinstance(value.get("rows"), list) and len(found["rows"]) < len(value["rows"]):
        for key in found.keys() & ROW_COUNTS:
            left = found[key] - len(value["rows"]) + len(found["rows"])
            found[key] = left if found["rows"] else 0
    return found


def is_column(value):
    """The viewer describes each column under its name."""
    return isinstance(value, dict) and "name" in value


def amender(line):
    """The function that takes the corrected rows out of the answers to this command line."""
    matching = [own for own in AMENDMENTS if re.search(own.cases, line)]
    return lambda value: amended(value, matching)
