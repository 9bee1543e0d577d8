"""What a build says that it offers: commands, flags, reports, columns, rules and formats."""
import json
import re
from functools import lru_cache

from builds import output


def commands(build):
    listed = output(build, "--help").partition("Commands:")[2].partition("Examples:")[0]
    return re.findall(r"^  ([a-z][\w-]*)  ", listed, re.M)


def flags(build, command):
    """Each way to write a flag, with whether it takes a value: "no", "optional" or "required"."""
    found = {}
    for letter, name, value in re.findall(r"^  (?:(-\w), )?(--[\w-]+)(?: (\S))?",
                                          output(build, command, "--help"), re.M):
        takes = "no" if not value else "optional" if value == "[" else "required"
        found.update({spelling: takes for spelling in (name, letter, f"{letter}, {name}")
                      if letter or spelling == name})
    return found


@lru_cache(maxsize=None)
def reports(build):
    """Each report's arguments. The name of one that takes a value ends in '='."""
    return {row["name"]: re.findall(r"(?:^| )([\w-]+=?)", row["arguments"] or "")
            for row in json.loads(output(build, "reports", "-f", "json"))}


def columns(build, report):
    """The column names of each table; the only table of a report is called None."""
    tables = {}
    for row in json.loads(output(build, "reports", report, "-f", "json")):
        tables.setdefault(row["table"], []).append(row["column"])
    return tables


def aliases(build, report):
    found = re.search(r"Also called: (.*)", output(build, "reports", report, "-f", "markdown"))
    return found[1].replace("\\", "").split() if found else []


def rules(build):
    return re.findall(r"^  (\w+)", output(build, "analyze", "--help-rules"), re.M)


def formats(build):
    """Each format's options, such as "nohdr" and "title="."""
    return {name: re.findall(r"\[:([a-z]+=?)", options) for name, options in
            re.findall(r"^  (\w+)(\S*)", output(build, "stats", "--help-formats"), re.M)}
