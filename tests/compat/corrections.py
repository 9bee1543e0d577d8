"""The release's wrong results that are corrected. docs/compatibility.md has the same list.

An entry excuses only the command lines that match `cases`, and only for the answer that it states:
the exit status `status`, or what `instead` gets from the release by asking in another way.
Where a correction reaches every report, the question is changed or, by an omission, not asked.
"""
import json
import re
import shlex
from collections import namedtuple

from amendments import AUTOGRAD, MPI_RANGES, OTHER_OVERHEAD, SYNCHRONISED_GPUS
from builds import RELEASE, Answer, run

Correction = namedtuple("Correction", "title cases status instead", defaults=(0, None))
Omission = namedtuple("Omission", "title captures flag")


def as_pm_command(words):
    """`stats FILE -r pm_NAME[:result=LIST] ...` as `pm NAME FILE [--result LIST] ...`."""
    _, path, _, query, *flags = words
    name, _, results = query.partition(":result=")
    return run(RELEASE, "pm", name[len("pm_"):], path, *(["--result", results] if results else []),
               *flags)


def each_report_alone(words):
    """The JSON of `stats FILE -r A,B,... ...`, put together from a run for each report."""
    _, path, _, queries, *flags = words
    tables, status = {}, 0
    for query in queries.split(","):
        answer = run(RELEASE, "stats", path, "-r", query, *flags)
        status = status or answer.status
        own = {} if answer.status else json.loads(answer.output)
        tables.update({query: own} if isinstance(own, list) else
                      {f"{query}.{name}": rows for name, rows in own.items()})
    return Answer(status, json.dumps(tables), "")


CORRECTIONS = [
    # The release cuts the name at its colons, and fails or takes another range.
    Correction("`steps:NAME` with a colon in the name",
               r"^stats \S+ -r steps:train::step "),
    # The release takes the 2 for another report.
    Correction("`-r pm_stats:result=0,2`",
               r"^stats \S+ -r pm_stats:result=0,2 ", instead=as_pm_command),
    # These times count from each kernel's start, but the release checks them on the common axis.
    Correction("`-r pm_stats` or `-r pm_timeline` with `--time` outside the common axis",
               r"^stats \S+ -r pm_(stats|timeline) --time=-5us/-1ns ", instead=as_pm_command),
    # The release takes one rank's word for what was captured, and leaves out the other's tables.
    Correction("`diff` of a folder with a CUDA rank and an NVTX-only rank",
               r"^diff .*/mixed-ranks "),
    # The release stops there, and leaves its JSON unfinished.
    Correction("Several reports in one `stats`, of which one cannot run",
               r"^stats \S+ -r \S+,steps:absent,|^stats \S+\.ncu-rep -r \S+,pm_\S+,\S+ --time ",
               instead=each_report_alone),
    # The release takes ordinals from whichever tracks the earlier reports have loaded.
    Correction("`gpus` after other reports in one `stats`",
               r"^stats \S+ -r active,gpus ", instead=each_report_alone),
    # The release calls it damaged.
    Correction("A `.ncu-rep` whose string table comes in several pieces",
               r"/ncu-serving/profile\.ncu-rep "),
    # The release leaves the autograd thread's work outside the range that waits for it.
    Correction("GPU work of a range", rf"^export \S+/{AUTOGRAD}/\S+ --to folded:gpu "),
    # The release has no rows, or calls them not decoded.
    Correction("MPI calls that are stored as NVTX ranges",
               rf"^stats \S*({MPI_RANGES})\S* -r mpi_event_(sum|trace) "),
    # The release passes them on the made-up axis.
    Correction("`diff` of `.ncu-rep` files",
               r"^diff \S+\.ncu-rep \S+ --gate 5 --gate-on (wall|idle|exposed_communication) ",
               status=1),
    # The release passes sums over 2 GPUs against sums over 4.
    Correction("A gate on sides with different ranks or GPUs",
               r"^diff \S+/cluster \S+/sample\.sqlite --gate 5 --gate-on (idle|exposed_comm\w+) ",
               status=1),
]

OMISSIONS = [
    Omission("Overhead", OTHER_OVERHEAD, "--exclude-overhead"),
    Omission("`--fold-names`", r"jax|power-iteration|training-2gpu", "--fold-names"),
    Omission("The GPU of a synchronisation", SYNCHRONISED_GPUS, "--gpu"),
]


def is_omitted(capture, flags):
    """--gpu is harmless beside --kind, which no selection gives synchronisations."""
    return any(re.search(own.captures, str(capture)) and own.flag in flags
               for own in OMISSIONS if own.flag != "--gpu" or "--kind" not in flags)


def for_both(words):
    """What groups by GPU is asked without synchronisations where the release misplaces them."""
    line = " ".join(words)
    if (re.search(SYNCHRONISED_GPUS, line) and "--kind" not in words and
            re.match(r"active .* --by (gpu|stream) |export .* --to perfetto ", line)):
        return (*words, "--kind", "gpu,api,nvtx,osrt,overhead,cpu")
    return words


def for_current(words):
    """The release exports the counters whatever the flags leave out."""
    is_narrowed = "perfetto" in words and {"--kind", "--track", "--name"} & set(words)
    return (*words, "--counters") if is_narrowed else words


def for_release(capture, words):
    """The release finds the autograd thread's work in a range only if it looks at any thread."""
    words = list(words)
    if re.search(AUTOGRAD, str(capture)) and "--any-thread" not in words:
        for index, word in enumerate(words):
            if word == "--launched-in":
                return [*words[:index + 2], "--any-thread", *words[index + 2:]]
    return words


def correction_of(words):
    line = shlex.join(re.sub(r"\s", "_", word) for word in words)
    return next((own for own in CORRECTIONS if re.search(own.cases, line)), None)
