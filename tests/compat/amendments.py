"""Corrections that touch only some rows of an answer. docs/compatibility.md has the same list.

Where the command line matches `cases`, each row of both answers with such a `column` goes through
`change`, which returns what is left to compare, or None. test_corrected.py checks the rest.
"""
import re
from collections import namedtuple
from functools import lru_cache

Amendment = namedtuple("Amendment", "title cases column change")

# The captures with synchronous memsets of device memory or synchronous copies within the device.
DEVICE_COPIES = r"jacobi"
AUTOGRAD = r"gpu-metrics"
# With launches whose work is missing. A selection can leave such launches in a stored export.
LOST_WORK = r"training-2gpu|/stored-part-"
# With overhead that is the program's, or of an unknown sort.
OTHER_OVERHEAD = (r"perlmutter-cloverleaf|four-cards|gaussian|graph-launch|graph-nodes|jax|"
                  r"jetson|power-iteration|small-2026|training-2gpu")
OTHER_OVERHEAD_NAMES = r"(?i)Command Buffer Full|Loading|Compil|\bUnknown\b"
# With synchronisations on another GPU than device 0.
SYNCHRONISED_GPUS = r"jacobi|training-2gpu"
MPI_RANGES = r"jacobi|saxpy"
# Where the loop is not the range that the release takes for the step.
OTHER_STEP = (r"families|mixed-ranks|gaussian|gpu-metrics|jacobi|jax|jetson|power-iteration|saxpy|"
              r"training-2gpu")
UNNAMED_STEP = rf"^(?!.* -r steps:|stats .* --nvtx ).*({OTHER_STEP})"
PROFILE = r"\.ncu-rep"
UNRELATED_RUNS = r"/training-2gpu "
ROW_COUNTS = ("count", "rowCount")  # in the library's client and in the viewer


def without_device_copies(row):
    return None if re.match(r"cudaMem(cpy|set)$", row["name"]) else row


def without_new_suggestions(row):
    if row["for"] == "gains":
        return None
    if row["for"] == "the range tree":
        return {**row, "command": row["command"].replace(" --fold-names", "")}
    return row


def without_kernel_suggestions(row):
    return None if row["for"] in ("each kernel", "all advice", "all sections") else row


def with_count_as_only_cause(row):
    """Whether the durations changed is what the new test decides."""
    causes = {"count and duration": "count", "duration": "noise"}
    return {**row, "cause": causes.get(row["cause"], row["cause"])}


def without_axis_totals(row):
    return None if row["measure"] in ("wall", "idle", "exposed_communication") else row


def without_axis_status(answer):
    is_of_axis = answer["is"] in ("gaps", "ranks", "analyze")
    return {**answer, "is captured": None} if is_of_axis else answer


def without_waits(row):
    """Collectives are ranked by their cost, so only the ranks' rows keep their order."""
    return None if "late_ns" in row else {**row, "waited_ns": None, "cost_ns": None}


def without_hiding(column):
    is_swapped = column["name"] in ("kernels_only_pct", "over_time")
    return {**column, "isHidden": None} if is_swapped else column


def without_any_thread(row):
    """The release is asked with that flag, and repeats it."""
    return {**row, "command": row["command"].replace(" --any-thread", "")}


def without_shared_work(row):
    return {**row, "gpu_ops": None} if row["name"] == "prefetch" else row


def without(column):
    return lambda row: {**row, column: None}


def rewritten(column, pattern, replacement):
    return lambda row: {**row, column: row[column] and re.sub(pattern, replacement, row[column])}


def number_in(cell):
    """CSV has texts, and the library's client marks its reals."""
    cell = cell["real"] if isinstance(cell, dict) else cell
    return float(cell or 0)


def with_unknown_in(stem):
    """That time and the unknown time add up to the release's, which has no row without a GPU."""
    def change(row):
        if "unknown_ns" in row and row.get("gpu", 0) in (None, ""):
            return None
        known = [key for key in row if key.startswith(stem + "_") and row[key] not in (None, "")]
        return {**row, **{key: number_in(row[key]) +
                          number_in(row.get(key.replace(stem, "unknown"))) for key in known}}

    return change


def without_other_overhead(row):
    is_of_overhead = row.keys() <= {"table", "rank", "count", "total_ns", "name"}
    return None if is_of_overhead and re.search(OTHER_OVERHEAD_NAMES, row["name"]) else row


def without_gpu_of_sync(row):
    return {**row, "gpu": None} if row["kind"] == "sync" and "gpu" in row else row


def with_whole_call(row):
    return {**row, **{key.removeprefix("whole_"): value for key, value in row.items()
                      if key.startswith("whole_")}}


def without_window_unit(row):
    is_window = row["key"] == "capture"
    return rewritten("value", r"(?<=\d)ns/", "/")(row) if is_window else row


AMENDMENTS = [
    Amendment("Findings of `analyze` and `summary`", "", "at_stake_(ns|us)", lambda row: None),
    Amendment("Calls that block", DEVICE_COPIES, "transfer_(ns|us)", without_device_copies),
    Amendment("GPU work of a range", AUTOGRAD, "projected_span_ns",
              lambda row: None if "depth" in row else row),
    Amendment("GPU work of a range", AUTOGRAD, "command", without_any_thread),
    Amendment("`gpu_ops` of overlapping ranges that share a row of `nvtx_tree`",
              r"families.*--fold-names", "gpu_ops", without_shared_work),
    Amendment("The `next` table of `summary`", "", "for", without_new_suggestions),
    Amendment("Idle time", LOST_WORK, "idle_(ns|us)", with_unknown_in("idle")),
    Amendment("Idle time", LOST_WORK, "other_(ns|us)", with_unknown_in("other")),
    Amendment("Idle time", LOST_WORK, "meanwhile", lambda row: None),
    Amendment("Idle time", LOST_WORK, "measure",
              lambda row: None if row["measure"] == "idle" else row),
    Amendment("Overhead", OTHER_OVERHEAD, "total_ns", without_other_overhead),
    Amendment("Overhead", OTHER_OVERHEAD, "overlap_ns", lambda row: None),
    Amendment("The GPU of a synchronisation", SYNCHRONISED_GPUS, "kind", without_gpu_of_sync),
    Amendment("The GPU of a synchronisation", "jacobi", "used",
              lambda row: None if row["gpu"] in (0, "0") else row),
    Amendment("MPI calls that are stored as NVTX ranges", MPI_RANGES, "what",
              lambda row: None if row.get("kind") == "mpi" else row),
    Amendment("A GPU's model", "four-cards", "kernels_only_(ns|us)", without("name")),
    Amendment("A GPU's model", "four-cards", "Device", rewritten("Device", r".* \(", "(")),
    Amendment("An accelerator's last sample", "families", "what",
              lambda row: {**row, "end_ns": None} if row.get("kind") == "pva" else row),
    Amendment("An accelerator's last sample", r"stored-part-\S+families", "kind",
              lambda row: None if row["kind"] == "pva" else row),
    Amendment("An accelerator's last sample", r"stored-part-\S+families", "events",
              without("events")),
    Amendment("A table of samples", r"\bswitch\.sqlite", "active_ns", lambda row: None),
    Amendment("The unit of a metric", r"^nspan view", "role",
              lambda row: {**row, "unit": None} if row["role"] == "metric" else row),
    Amendment("A call that the window cuts", "", r"whole_start_\w+", with_whole_call),
    Amendment("Windows in `info`", "", "key", without_window_unit),
    Amendment("`meanwhile`", "", "meanwhile",
              rewritten("meanwhile", r"(in OS calls, longest) .*", r"\1")),
    Amendment("`steps` without a name", UNNAMED_STEP, "vs_median_pct", lambda row: None),
    Amendment("`cause` in `diff`", r"^diff .*(mfu_2gpu|gpu-metrics|saxpy|/cluster )", "cause",
              with_count_as_only_cause),
    # It ties with that range, and the cause decides their order.
    Amendment("`cause` in `diff`", r"^diff .*gpu-metrics.* --nvtx Backward pass ", "cause",
              lambda row: None if row.get("name") == "Batch" else row),
    Amendment("`diff` of `.ncu-rep` files", PROFILE, "measure", without_axis_totals),
    Amendment("The axis of a `.ncu-rep`", PROFILE, "meanwhile|busy_pct", lambda row: None),
    Amendment("The axis of a `.ncu-rep`", PROFILE, "is captured", without_axis_status),
    Amendment("The `next` table of `summary`", PROFILE, "for", without_kernel_suggestions),
    Amendment("`stragglers` of ranks that do not communicate", UNRELATED_RUNS,
              "times_last|late_ns", lambda row: None),
    Amendment("`stragglers` on the axis of `--align clock` or `start`",
              r"/cluster -r stragglers:by-starts ", "times_last|late_ns", without_waits),
    Amendment("Waiting for other ranks", r"^nspan view \S+/(sample\.sqlite|cluster) ", "isHidden",
              without_hiding),
    Amendment("Counters in the Perfetto export", r"--to perfetto .*--edges", "ph",
              lambda row: None if row["ph"] == "C" else row),
    Amendment("Folded stacks", r"--to folded:cpu", "stack",
              rewritten("stack", r"(^|;)\(unnamed\)(?=[; ])", r"\1")),
]


def amended(value, amendments_of):
    """A table's own count of its rows loses those that are left out."""
    if isinstance(value, list):
        items = [(item, amended(item, amendments_of)) for item in value]
        return [new for old, new in items if new is not None or old is None]
    if not isinstance(value, dict):
        return value
    for change, keys in amendments_of(tuple(value)):
        if not all(is_column(value[key]) for key in keys):
            value = change(value)
            if value is None:
                return None
    found = {key: amended(item, amendments_of) if isinstance(item, (list, dict)) else item
             for key, item in value.items()}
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

    @lru_cache(maxsize=None)
    def amendments_of(keys):
        return [(own.change, found) for own in matching
                if (found := [key for key in keys if re.fullmatch(own.column, key)])]

    return lambda value: amended(value, amendments_of)
