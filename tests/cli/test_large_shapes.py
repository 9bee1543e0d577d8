"""The short ways through many samples and deep ranges, against sums made here."""
import random
from collections import Counter

from support import Case, ask, convert, pick, report, rows

PERIOD, SAMPLES = 1000, 16_000
NAMES = ["SMs Active [Throughput %]", "SM Issue [Throughput %]", "GPC Clock Frequency"]


def weighted(samples, pieces, end):
    """Each value with the time that it holds within the pieces."""
    holds = zip(samples, [time for time, _ in samples[1:]] + [end])
    found = [(value, sum(max(0, min(until, last) - max(time, first)) for first, last in pieces))
             for (time, value), until in holds]
    return [(value, weight) for value, weight in found if weight]


def mean(values):
    return sum(value * weight for value, weight in values) / sum(weight for _, weight in values)


def median(values):
    half = sum(weight for _, weight in values) / 2
    for value, weight in sorted(values):
        if (half := half - weight) <= 0:
            return value


class Metrics(Case):
    """The samples fill several batches, of which a window reads only some."""
    EXTENT = (2_345_678, 15_432_100)
    WINDOWS = ([EXTENT], [(7_000_500, 7_100_250)],
               [(3_000_000, 3_000_100), (9_500_001, 15_000_000)])

    def write(self, shuffled=False):
        chance = random.Random(1)
        times = [number * PERIOD + chance.randrange(900) for number in range(SAMPLES)]
        series = [[(time, chance.randrange(*bounds)) for time in times]
                  for bounds in ((0, 101), (0, 3), (10 ** 9, 2 * 10 ** 9))]
        with self.export() as export:
            export.kernel(*self.EXTENT)
            for number, (name, samples) in enumerate(zip(NAMES, series)):
                export.metric(0, number, name,
                              chance.sample(samples, SAMPLES) if shuffled else samples)
        return series

    def check(self, path, series):
        for pieces in self.WINDOWS:
            flags = [word for piece in pieces if piece != self.EXTENT
                     for word in ("--time", "%d/%d" % piece)]
            values = [weighted(samples, pieces, self.EXTENT[1]) for samples in series]
            summed, = rows("summary", path, *flags)["metrics"]
            self.assertAlmostEqual(list(summed.values())[1], mean(values[0]), 5)
            self.assertAlmostEqual(list(summed.values())[2], mean(values[1]), 5)
            found = report(path, "gpu_metrics" if flags else "gpu_metrics:by-kernel", *flags)
            self.assertEqual(pick(found, "samples", "min", "max", "p50"),
                             [(len(own), min(own)[0], max(own)[0], median(own)) for own in values])
        counts = {row["kind"]: row["count"] for row in rows("info", path)["kinds"]}
        self.assertEqual(counts["(metrics)"], 3 * SAMPLES)

    def test_an_export_and_its_report(self):
        series = self.write()
        self.check(self.path, series)
        self.check(convert(self.path), series)

    def test_samples_out_of_order(self):
        self.check(self.path, self.write(shuffled=True))


class CallTrees(Case):
    def test_random_stacks(self):
        chance = random.Random(2)
        stacks = [(chance.choices("abcd", k=chance.randint(1, 7)), chance.randint(1, 3))
                  for _ in range(400)]
        with self.export() as export:
            for time, (stack, cycles) in enumerate(stacks):
                export.sample(time, stack, cycles)
        for name, step in (("bottom-up", 1), ("top-down", -1)):
            weights, totals, selves = Counter(), Counter(), Counter()
            for stack, cycles in stacks:
                path = "".join(stack[::step])
                selves[path[0] if step == 1 else path] += 1
                for length in range(1, len(path) + 1):
                    weights[path[:length]] += cycles
                    totals[path[:length]] += 1
            order = sorted(totals, key=lambda path: [(-weights[path[:at + 1]], letter)
                                                     for at, letter in enumerate(path)])
            self.assertEqual(pick(report(self.path, f"functions:{name}"),
                                  "depth", "symbol", "total_samples", "self_samples"),
                             [(len(path) - 1, path[-1], totals[path], selves[path])
                              for path in order])


class OpenRanges(Case):
    def test_more_missing_pops_than_the_nesting_limit(self):
        end = 5000 * 100
        with self.export() as export:
            for start in range(0, end, 100):
                export.range(start, None, "leaked")
                export.kernel(start + 30, start + 90,
                              correlation=export.call(start + 10, start + 20))
            export.range(end, end + 9_000_000, "load")
            export.kernel(end + 9_000_030, end + 9_000_090,
                          correlation=export.call(end + 9_000_010, end + 9_000_020))
        tables, _ = ask(self.path, ["gaps:rows=1", "summary", "why"])
        self.assertEqual(pick(tables["gaps:rows=1"][""], "duration_ns", "nvtx_range"),
                         [(9_000_040, "load")])
        self.assertEqual(pick(tables["why"]["path"][:1], "name"), [(".../load",)])
