"""The selection flags, and `active` against a twin that counts every nanosecond."""
import random

from support import Case, pick, report, rows, run
from synthetic import DOMAIN_CREATED


def naive(spans, window, edges):
    """Count, total and active time, with the window as a set of nanoseconds."""
    count, total, active = 0, 0, set()
    for start, end in spans:
        inside = window.intersection(range(start, end))
        if start in window if start == end else (
                len(inside) == end - start if edges == "inside" else inside):
            count += 1
            total += len(inside) if edges == "clip" else end - start
            active |= inside
    return count, total, len(active)


class Twin(Case):
    def random_case(self, seed):
        rng = random.Random(seed)
        spans = [(start, start + rng.choice((0, 1, 5, 30, 200)), rng.randrange(2))
                 for start in rng.choices(range(800), k=rng.randrange(1, 60))]
        with self.export() as export:
            export.call(0, 1001)
            for start, end, gpu in spans:
                export.kernel(start, end, device=gpu)
        pieces = [(start, start + rng.randrange(1, 200))
                  for start in rng.choices(range(800), k=rng.randrange(1, 4))]
        flags = [word for start, end in pieces for word in ("--time", f"{start}/{end}")]
        return spans, {time for piece in pieces for time in range(*piece)}, flags

    def test_union_and_clipping(self):
        for seed in range(25):
            spans, window, flags = self.random_case(seed)
            for edges in ("clip", "overlap", "inside"):
                table = rows("active", self.path, "--kind", "kernel", "--by", "gpu", "--edges",
                             edges, *flags)
                expected = [(gpu, *naive([span[:2] for span in spans if span[2] == gpu], window,
                                         edges), len(window)) for gpu in (0, 1)]
                self.assertEqual(sorted(pick(table, "gpu", "count", "total_ns", "active_ns",
                                             "window_ns")), [row for row in expected if row[1]])

    def test_buckets(self):
        for seed in range(25):
            spans, window, flags = self.random_case(seed)
            step = 7 + seed
            buckets = [(start, window.intersection(range(start, start + step)))
                       for start in range(min(window), max(window) + 1, step)]
            table = rows("active", self.path, "--kind", "kernel", "--by", "all", "--every", step,
                         *flags)
            self.assertEqual(pick(table, "start_ns", "count", "total_ns", "active_ns", "window_ns"),
                             [(start, *naive([span[:2] for span in spans], part, "clip"), len(part))
                              for start, part in buckets if part])


class Flags(Case):
    def setUp(self):
        super().setUp()
        with self.export() as export:
            export.range(0, None, "lib", style=DOMAIN_CREATED, domain=1)
            export.range(0, 100, "step")
            export.range(200, 300, "step")
            export.range(400, 450, "step", domain=1)
            export.range(500, 520, "in/out@home")
            export.kernel(150, 160, "first", correlation=export.call(10, 20))
            export.kernel(310, 330, "backward", stream=9, correlation=export.call(210, 220, tid=5))
            export.kernel(600, 640, "other", device=1, pid=2,
                          correlation=export.call(210, 220, pid=2, tid=2))
            export.event("PROFILER_OVERHEAD", 15, 17, "flush")
            export.kernel(990, 1000, "last")

    def window(self, *flags):
        return rows("active", self.path, "--by", "all", *flags)[0]["window_ns"]

    def kernels(self, *flags):
        return sorted(row["Name"] for row in report(self.path, "cuda_gpu_kern_sum", *flags))

    def test_time(self):
        for text, length in (("100/", 900), ("/100", 100), ("0.1us/0.3us", 200), ("+10/+30", 20),
                             ("1e2ns/ 250 NS", 150), ("0/0.5µs", 500), ("0us100ns/1us", 900)):
            self.assertEqual(self.window("--time", text), length, text)
        self.assertEqual(self.window("--time", "0/100", "--time", "50/200"), 200)

    def test_a_window_is_clamped_with_a_note(self):
        self.assertEqual(self.window("--time", "900ns/1s"), 100)
        self.assertIn("clamped", run("active", self.path, "--time", "900ns/1s").stderr)
        self.assertEqual(run("active", self.path, "--time", "900ns/1s", "-q").stderr, "")

    def test_bad_windows(self):
        self.assert_refused(("active", self.path, "--time", "1s/2s"), "window is empty", "0/1000")
        for text, cause in (("1,5s/2s", "comma"), ("5", "START/END"), ("2s/1s", "before it starts"),
                            ("1x/2s", "unknown unit"), ("1s5/", "no unit"), ("9e30/", "too large")):
            self.assert_refused(("active", self.path, "--time", text), cause, status=2)
        self.assert_refused(("active", self.path, "--every", "0"), "at least 1 ns", status=2)

    def test_nvtx(self):
        for text, length in (("step", 250), ("step/1", 100), ("step@lib", 50), ("lib:step", 50),
                             ("step@", 200), ("step@lib/0", 50), ("in/out@home", 20)):
            self.assertEqual(self.window("--nvtx", text), length, text)
        self.assertEqual(self.window("--nvtx", "step", "--time", "50/250"), 100)
        self.assert_refused(("active", self.path, "--nvtx", "stpe"), "did you mean 'step'?")
        self.assert_refused(("active", self.path, "--nvtx", "step/3"), "3 instance(s)")

    def test_launched_in(self):
        self.assertEqual(self.kernels("--launched-in", "step"), ["first"])
        self.assertEqual(self.kernels("--launched-in", "step", "--any-thread"),
                         ["backward", "first"])
        self.assertEqual(self.kernels("--launched-in", "step/1"), [])

    def test_lists_and_names(self):
        self.assertEqual(self.kernels("--gpu", "1"), ["other"])
        self.assertEqual(self.kernels("--stream", "9, 11"), ["backward"])
        self.assertEqual(self.kernels("--pid", "2"), ["other"])
        self.assertEqual(self.kernels("--name", "^(f|l).*st$"), ["first", "last"])
        self.assertEqual(pick(rows("active", self.path, "--tid", 5), "kind", "count"), [("api", 1)])
        table = rows("active", self.path, "--track", "gpu:gpu=1", "--track", "api:tid=5")
        self.assertEqual(pick(table, "kind", "total_ns"), [("kernel", 40), ("api", 10)])
        self.assert_refused(("active", self.path, "--kind", "kernal"), "'kernel'?", status=2)
        self.assert_refused(("active", self.path, "--name", "a("), "--name", status=2)

    def test_exclude_overhead(self):
        table = rows("active", self.path, "--kind", "api", "--exclude-overhead")
        self.assertEqual(pick(table, "count"), [(2,)])

    def test_a_stream_belongs_to_its_process_and_gpu(self):
        table = rows("active", self.path, "--kind", "kernel", "--by", "stream")
        self.assertEqual(list(table[0])[:6], ["stream", "count", "total_ns", "active_ns",
                                              "window_ns", "active_pct"])
        self.assertEqual(sorted(pick(table, "stream", "process", "gpu", "count")),
                         [(7, 2, 1, 1), (7, 100, 0, 2), (9, 100, 0, 1)])
