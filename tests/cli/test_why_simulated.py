"""`nspan why` against the simulator, which knows the true path and can run a changed program."""
import json
import os
import random
from collections import Counter

import simulated_capture
import simulated_programs as programs
import simulator as sim
from support import Answer, Case, in_parallel, notes_of, run

SEEDS = range(int(os.environ.get("NSPAN_SEEDS", 8)))
FACTORS = (0, 0.5, 3)


def why(paths, *flags):
    done = run("why", *paths, *flags, "--limit", 0, "-f", "json")
    return Answer(json.loads(done.stdout), notes_of(done))


def is_named_alike(cause, name):
    """Kernels and ranges, whose names in `path` are the program's own."""
    return name in (*programs.KERNELS, programs.ALL_REDUCE) or (
        cause == "host" and (name or "").split("/")[0] in (*programs.RANGES, "outer"))


def changes(truth, seed):
    """A kernel, a call and a range of this run, each with another factor."""
    noise = random.Random(seed)
    names = [sorted({span.what.name for span in truth.spans if is_wanted(span.what)})
             for is_wanted in (lambda what: getattr(what, "kind", "") in ("kernel", "collective"),
                               lambda what: what.name.startswith(("cuda", "MPI_")),
                               lambda what: isinstance(what, sim.Range))]
    return [(noise.choice(group), factor)
            for group, factor in zip(names, noise.sample(FACTORS, 3)) if group]


class Simulated(Case):
    def check(self, make, tolerance=0, dropped=(), write=simulated_capture.write):
        """`tolerance` is a share of the window: the longer one, if a change lengthens it."""
        def compare(seed):
            truth = sim.Run(make(seed))
            paths = write(truth, self.folder / f"seed{seed}.sqlite", dropped)
            tables = why(paths, "--what-if", "gemm=1").tables
            exact = [("causes", sum(row["path_ns"] for row in tables["causes"])),
                     ("path", sum(row["path_ns"] for row in tables["path"])),
                     ("window", tables["what_if"][0]["window_ns"]),
                     ("factor 1", tables["what_if"][0]["predicted_ns"])]
            wrong = [(what, got, truth.window) for what, got in exact if got != truth.window]
            wrong += [(what, got, wanted) for what, got, wanted
                      in (*path_figures(truth, tables), *predictions(truth, paths, seed))
                      if abs(got - wanted) > tolerance * max(truth.window, wanted)]
            return [f"seed {seed}, {what}: {got}, not {wanted} (window {truth.window})"
                    for what, got, wanted in wrong]
        wrong = [line for lines in in_parallel(compare, SEEDS) for line in lines]
        self.assertFalse(wrong, "\n" + "\n".join(wrong[:12]))


def path_figures(truth, tables):
    """Yields what is compared, nspan's figure and the simulator's."""
    found, wanted = Counter(), truth.path()
    for row in tables["path"]:
        found[row["cause"], row["name"]] += row["path_ns"]
    for item in {*found, *wanted}:
        if is_named_alike(*item):
            yield f"path of {item}", found[item], wanted[item]
    rows = Counter((row["cause"], row["name"]) for row in tables["path"])
    gains = [row for row in tables["path"] if row["gain_ns"] is not None]
    yield "any gain", truth.window * bool(gains), truth.window
    for row in gains:
        item = row["cause"], row["name"]
        # An item that is split by phase has a gain for each part.
        if is_named_alike(*item) and rows[item] == 1 and not row.get("phase"):
            yield (f"gain of {item}", row["gain_ns"],
                   truth.window - sim.Run(truth.program, sim.without(item)).window)


def predictions(truth, paths, seed):
    for name, factor in changes(truth, seed):
        tables = why(paths, "--what-if", f"{name}={factor}").tables
        yield (f"{name}={factor}", tables["what_if"][0]["predicted_ns"],
               sim.Run(truth.program, sim.what_if(name, factor)).window)


class EveryEdgeRecorded(Simulated):
    def test_one_stream(self):
        self.check(programs.one_stream)

    def test_the_default_stream(self):
        self.check(programs.default_stream)

    def test_copies_memsets_and_graphs(self):
        self.check(programs.memory)

    def test_events(self):
        self.check(programs.events)

    def test_all_of_those_together(self):
        self.check(programs.everything)

    def test_two_gpus(self):
        self.check(programs.two_gpus)

    def test_independent_threads(self):
        self.check(programs.threads)

    def test_collective_kernels(self):
        self.check(programs.nccl)

    def test_mpi(self):
        self.check(programs.mpi)

    def test_a_file_and_a_clock_for_each_rank(self):
        self.check(programs.job, write=simulated_capture.write_ranks)


class EdgesInferred(Simulated):
    def test_a_full_queue(self):
        self.check(programs.full_queue, 0.02)

    def test_hand_overs(self):
        self.check(programs.hand_overs, 0.02)

    def test_no_event_records(self):
        self.check(programs.events, 0.1, ["event_records"])

    def test_no_synchronisation_rows(self):
        self.check(programs.events, 0.1, ["event_records", "syncs"])

    def test_latencies_that_differ_by_edge(self):
        self.check(programs.realistic, 0.01)


class Degraded(Case):
    def check(self, *dropped):
        """The bound is the true one, or unknown, or a true cause that comes with a warning."""
        def judge(case):
            name, program = case
            truth = sim.Run(program)
            causes = truth.causes()
            intact, answer = (
                why(simulated_capture.write(truth, self.folder / f"{name}{len(parts)}.sqlite",
                                            parts)) for parts in ((), dropped))
            verdict = answer.tables["verdict"][0]
            share = causes[verdict["bound"]]
            warns = set(answer.notes) - set(intact.notes) or verdict["inferred_pct"] >= 20
            # Where two causes are within a few points, either is a true bound.
            is_true = share >= max(causes.values()) - 0.05 * truth.window
            if not (is_true or verdict["bound"] == "unknown" or share and warns):
                return f"{name}: {verdict}, notes {answer.notes}, but {dict(causes)}"
        cases = [(f"{cause}{seed}", programs.bound_by(cause, seed)) for seed in SEEDS[::8]
                 for cause in ("kernels", "copies", "launches", "cuda_calls", "host")]
        cases += [(f"{name}{seed}", getattr(programs, name)(seed)) for seed in SEEDS[::4]
                  for name in ("everything", "hand_overs", "full_queue", "job")]
        wrong = list(filter(None, in_parallel(judge, cases)))
        self.assertFalse(wrong, "\n" + "\n".join(wrong[:12]))

    def test_no_launches(self):
        self.check("launches")

    def test_half_of_the_launches(self):
        self.check("some_launches")

    def test_no_nvtx(self):
        self.check("nvtx")

    def test_no_os_data(self):
        self.check("os")

    def test_no_calls(self):
        self.check("calls")
