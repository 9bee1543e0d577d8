"""Finds the first thing in the release's answer that the current answer lacks or changes.

Every function returns a description, or None. New columns and keys are no difference, nor are new
tables after the released ones.
"""
import csv
import io
import json
import math
import re

# Sentences for people. Their wording may change, but not the numbers in them.
PROSE_COLUMNS = {"advice", "evidence", "what"}
# Rows of `info` whose value is such a sentence.
PROSE_FACTS = {"gpu numbers", "time axis"}
# A sum of reals may be taken in another order, which moves the last of the 15 printed digits.
REAL_TOLERANCE = 1e-12
SCALARS = {str, int, float, type(None)}  # not bool, as True == 1

csv.field_size_limit(1 << 30)


def brief(value):
    text = json.dumps(value, ensure_ascii=False, default=repr)
    return text if len(text) <= 600 else text[:600] + "..."


def contrast(place, released, current):
    return f"{place}\n    release: {brief(released)}\n    current: {brief(current)}"


def is_same_value(released, current):
    if isinstance(released, bool) or isinstance(current, bool):
        return released is current
    if isinstance(released, float) and isinstance(current, (int, float)):
        return math.isclose(released, current, rel_tol=REAL_TOLERANCE)
    return released == current


def numbers_in(text):
    return re.findall(r"\d+(?:\.\d+)?", text) if isinstance(text, str) else text


def in_object(released, current, place):
    for key, value in released.items():
        if key not in current:
            return f"{place or 'the answer'} has lost '{key}'"
        if {type(value), type(current[key])} <= SCALARS and value == current[key]:
            continue
        is_prose = key in PROSE_COLUMNS or key == "value" and released.get("key") in PROSE_FACTS
        if is_prose and numbers_in(value) == numbers_in(current[key]):
            continue
        found = in_values(value, current[key], f"{place}.{key}")
        if found and not isinstance(value, (dict, list)):
            return (contrast(f"{place}.{key} was {brief(value)} and is {brief(current[key])}",
                             released, current))
        if found:
            return found
    return in_places(released, current) if place.endswith(".tables") else None


def in_places(released, current):
    """nspan.h and the routes reach a table by its index, so a report's new ones come last."""
    def by_report(names):
        found = {}
        for name in names:
            found.setdefault(name.rpartition(".")[0], []).append(name)
        return found

    now = by_report(current)
    for report, names in by_report(released).items():
        if now[report][:len(names)] != names:
            return contrast("the released tables have moved", names, now[report])
    return None


def in_list(released, current, place):
    for index, pair in enumerate(zip(released, current)):
        found = in_values(*pair, f"{place}[{index}]")
        if found:
            return found
    shared = min(len(released), len(current))
    if len(released) != len(current):
        return contrast(f"{place or 'the table'} had {len(released)} rows and has {len(current)}",
                        released[shared:shared + 1], current[shared:shared + 1])
    return None


def in_values(released, current, place=""):
    if isinstance(released, dict) and isinstance(current, dict):
        return in_object(released, current, place)
    if isinstance(released, list) and isinstance(current, list):
        return in_list(released, current, place)
    return None if is_same_value(released, current) else contrast(place, released, current)


def in_order(released, current, place):
    """The released names must all be there, in their order."""
    remaining = iter(current)
    if all(name in remaining for name in released):
        return None
    return contrast(f"{place} has lost a column or changed their order", released, current)


def in_json(released, current, amend):
    return in_values(amend(json.loads(released)), amend(json.loads(current)))


def in_json_lines(released, current, amend):
    def tables(text):
        found = {}
        for row in amend([json.loads(line) for line in text.split("\n")[:-1]]):
            found.setdefault(row.get("table", "rows"), []).append(row)
        return found

    return in_values(tables(released), tables(current))


def separated_tables(text, **dialect):
    """Each table's header and rows, by its name."""
    lines = list(csv.reader(io.StringIO(text, newline=""), **dialect))
    if not text.startswith("# "):
        return {"rows": lines}
    tables = {}
    for previous, line in zip([[]] + lines, lines):
        if not previous and len(line) == 1 and line[0].startswith("# "):
            table = tables[line[0][2:]] = []
        elif line:
            table.append(line)
    return tables


def in_separated(released, current, amend, **dialect):
    def records(lines):
        return [{name: float(cell) if re.fullmatch(r"-?\d+\.\d+(e.\d+)?", cell) else cell
                 for name, cell in zip(lines[0], line)} for line in lines[1:]]

    expected, tables = (separated_tables(text, **dialect) for text in (released, current))
    for name, lines in expected.items():
        if name not in tables:
            return f"the answer has lost the table '{name}'"
        found = (in_order(lines[0] if lines else [], (tables[name] or [[]])[0], name) or
                 in_values(amend(records(lines)), amend(records(tables[name])), name))
        if found:
            return found
    return in_places(expected, tables)


def in_tabs(released, current, amend):
    return in_separated(released, current, amend, delimiter="\t", quoting=csv.QUOTE_NONE)


def in_lines(released, current, amend):
    """Folded stacks mean the same in any order."""
    def stacks(text):
        return sorted(row["stack"] for row in amend([{"stack": own} for own in text.splitlines()]))

    return in_list(stacks(released), stacks(current), "lines")


def perfetto_events(text):
    """Tracks go by their names and arrows by their ends, as their numbers mean nothing."""
    trace = json.loads(text)
    events = trace["traceEvents"]
    names = {(event["name"], event["pid"], event.get("tid", 0)): event["args"]["name"]
             for event in events if event["ph"] == "M" and "name" in event["args"]}
    # The release has no such process, and a new one is no difference.
    events[:] = [event for event in events
                 if names.get(("process_name", event["pid"], 0)) != "Critical path"]
    arrows = {}
    for event in events:
        pid, tid = event["pid"], event.get("tid", 0)
        event["pid"] = names.get(("process_name", pid, 0), pid)
        event["tid"] = names.get(("thread_name", pid, tid), tid)
        if "id" in event:
            event["id"] = arrows.setdefault(event["id"], [])
            event["id"].append(event["ts"])
    for ends in arrows.values():
        ends.sort()
    events.sort(key=lambda event: [str(event.get(key)) for key in
                                   ("ph", "pid", "tid", "ts", "dur", "name", "cat", "id")])
    return trace


def in_perfetto(released, current, amend):
    return in_values(amend(perfetto_events(released)), amend(perfetto_events(current)))


def in_presence(released, current):
    """For what people read: the layout is free."""
    return "the output is empty" if released and not current else None


def in_answers(released, current, in_outputs):
    if released.status != current.status:
        return contrast(f"the status was {released.status} and is {current.status}",
                        released.errors[-300:], current.errors[-300:])
    if released.output == current.output:
        return None
    try:
        return in_outputs(released.output, current.output)
    except (ValueError, KeyError, TypeError, AttributeError, csv.Error) as error:
        if released.status and not current.output:
            return None  # both failed, and the release had begun to print
        return contrast(f"the outputs differ and one cannot be parsed ({error})",
                        released.output, current.output)
