"""The reports on GPU memory, from an export and from its .nsys-rep."""
import random
import unittest

from memory_captures import (CREATED, DESTROYED, MANAGED, MB, TRIMMED, pool_change, usage,
                             write_training)
from support import Case, ask, convert, pick, report, run
from synthetic import DEVICE, PINNED
from test_view import serve

FIGURES = ("allocations", "allocated_bytes", "peak_bytes", "peak_at_ns", "final_bytes")
UNRECORDED = "(allocation not recorded)"


class MemoryCase(Case):
    def answer(self, *flags):
        """The totals, what is alive at the peaks, and the notes. Both formats must agree."""
        names = ["gpu_memory", "gpu_memory_peak"]
        found = ask(self.path, names, *flags)
        self.assertEqual(ask(convert(self.path), names, *flags), found)
        return *(found.tables[name][""] for name in names), " ".join(found.notes)


class Training(MemoryCase):
    def setUp(self):
        super().setUp()
        with self.export() as export:
            export.gpu(3, 0, "bus")
            write_training(export)

    def test_the_peak_and_what_is_alive_at_it(self):
        totals, alive, notes = self.answer()
        self.assertEqual(pick(totals, "gpu", "memory_kind", *FIGURES), [
            (3, "Device", 4, 450 * MB, 450 * MB, 505, 100 * MB),
            (None, "Pinned", 1, 8 * MB, 8 * MB, 50, 8 * MB),
            (3, "Device Static", 1, 16, 16, 20, 16)])
        self.assertEqual(set(pick(totals, "peak_reserved_bytes", "earlier_bytes")), {(None, None)})
        self.assertEqual(
            pick(alive, "bytes", "name", "nvtx_path", "allocated_at_ns", "freed_at_ns", "address"),
            [(200 * MB, "cudaMalloc", "step 1/forward", 305, 605, "0x2000"),
             (100 * MB, "cudaMalloc", "load", 105, None, "0x1000"),
             (100 * MB, "cudaMalloc", "step 1/forward", 355, 805, "0x3000"),
             (50 * MB, "cudaMalloc", "step 1/backward", 505, 905, "0x4000"),
             (8 * MB, "cudaMalloc", "load", 50, None, "0x9000"),
             (16, "table", None, 20, None, "0x50")])
        self.assertEqual(notes, "")
        self.assertNotIn("not understood", run("info", self.path).stdout)

    def test_by_range(self):
        found = report(self.path, "gpu_memory_peak:by-nvtx", "--gpu", 3, "--fold-names")
        self.assertEqual(pick(found, "nvtx_path", "bytes", "allocations"), [
            ("step/forward", 300 * MB, 2), ("load", 100 * MB, 1), ("step/backward", 50 * MB, 1),
            (None, 16, 1)])
        self.assertAlmostEqual(found[0]["peak_pct"], 100 * 300 / 450, 3)

    def test_ranks_with_the_same_pid_stay_apart(self):
        with self.export("other.sqlite") as export:
            export.gpu(3, 0, "other bus")
            write_training(export)
        found = report(self.folder, "gpu_memory_peak:by-nvtx")
        self.assertEqual([(row["rank"], row["bytes"]) for row in found
                          if row["nvtx_path"] == "step 1/forward"], [(0, 300 * MB), (1, 300 * MB)])

    def test_a_window_keeps_what_was_allocated_before_it(self):
        totals, alive, _ = self.answer("--time", "700ns/850ns", "--gpu", 3)
        self.assertEqual(pick(totals, *FIGURES)[0], (0, 0, 250 * MB, 700, 150 * MB))
        self.assertEqual(pick(alive, "nvtx_path")[:3],
                         [("load",), ("step 1/forward",), ("step 1/backward",)])
        part = self.folder / "part.sqlite"
        run("export", self.path, "--to", "sqlite", "-o", part, "--time", "550ns/850ns")
        self.assertEqual(report(part, "gpu_memory", "--time", "700ns/800ns")[0]["peak_bytes"],
                         250 * MB)

    def test_the_viewer_has_a_graph_for_each_row(self):
        with serve(self.path) as server:
            file, = server.layout["files"]
        self.assertEqual(pick(file["memory"], "gpu", "name", "unit", "most"), [
            (None, "Pinned", "B", 8 * MB), ("3", "Device", "B", 450 * MB),
            ("3", "Device Static", "B", 16)])
        self.assertEqual(pick(file["series"], "series", "role"), [(0, "busy")])


class Unknowns(MemoryCase):
    def write(self, *events):
        with self.export() as export:
            export.kernel(0, 100)
            for write, *arguments, more in events:
                write(export, *arguments, **more)

    def test_a_free_without_an_allocation_was_there_from_the_start(self):
        self.write((usage, 10, 0xa, 30, {}), (usage, 20, 0xb, -500, {}), (usage, 30, 0xc, 40, {}))
        totals, alive, notes = self.answer()
        self.assertEqual(pick(totals, *FIGURES, "earlier_bytes"), [(2, 70, 530, 10, 70, 500)])
        self.assertEqual(pick(alive, "bytes", "name", "allocated_at_ns", "freed_at_ns"),
                         [(500, UNRECORDED, None, 20), (30, None, 10, None)])
        self.assertIn("lower bound", notes)
        with serve(self.path) as server:
            self.assertEqual(pick(server.layout["files"][0]["memory"], "caveat", "least", "most"),
                             [("lower bound", 30, 530)])

    def test_a_peak_before_the_first_event_has_no_time(self):
        self.write((usage, 20, 0xb, -500, {}))
        self.assertEqual(pick(self.answer()[0], *FIGURES), [(0, 0, 500, None, 0)])

    def test_an_address_is_in_use_only_once(self):
        self.write((usage, 10, 0xa, 30, {}), (usage, 20, 0xa, 50, {}), (usage, 30, 0xa, -50, {}),
                   (usage, 40, 0xa, -70, {}))
        totals, _, notes = self.answer()
        self.assertEqual(pick(totals, *FIGURES, "earlier_bytes"), [(2, 80, 50, 20, 0, None)])
        self.assertIn("events are missing", notes)

    def test_without_addresses_sizes_pair_the_events(self):
        self.write(*((usage, time, 0, size, {}) for time, size in enumerate((5, 5, 7, -5, -7))))
        totals, _, notes = self.answer()
        self.assertEqual((pick(totals, *FIGURES), notes), ([(3, 17, 17, 2, 5)], ""))

    def test_a_free_belongs_to_the_gpu_of_its_allocation(self):
        self.write((usage, 10, 0xa, 30, {"device": 1}), (usage, 20, 0xa, -30, {}))
        self.assertEqual(pick(self.answer()[0], "gpu", *FIGURES), [(1, 1, 30, 30, 10, 0)])

    def test_a_pool_counts_once_and_tells_what_preceded_the_capture(self):
        self.write((usage, 10, 0x1, 7, {}),
                   (usage, 20, 0x100, 30, {"pool": (0x100, 200, 130)}),
                   (usage, 30, 0x180, -60, {"pool": (0x100, 200, 130)}),
                   (usage, 40, 0x200, 20, {"pool": (0x100, 300, 90)}),
                   (pool_change, 50, TRIMMED, 0x100, 100, 90, {}),
                   (pool_change, 60, CREATED, 0x900, 32, 0, {}),
                   (pool_change, 70, DESTROYED, 0x100, 100, 0, {}))
        columns = ("peak_bytes", "peak_reserved_bytes", "earlier_bytes", "final_bytes")
        totals, alive, notes = self.answer()
        self.assertEqual((pick(totals, *columns), notes), ([(137, 307, 100, 7)], ""))
        self.assertEqual(pick(alive, "bytes", "name", "freed_at_ns"), [
            (60, UNRECORDED, 30), (40, UNRECORDED, None), (30, None, None), (7, None, None)])
        for window, expected in ("30ns/40ns", (77, 207)), ("50ns/70ns", (97, 139)), (
                "70ns/80ns", (7, 39)):
            self.assertEqual(pick(report(self.path, "gpu_memory", "--time", window), *columns[:2]),
                             [expected])

    def test_the_graph_reaches_a_peak_that_lasts_no_time(self):
        self.write((usage, 10, 0xa, 30, {"pool": (0xa, 64, 30)}),
                   (usage, 10, 0xa, -30, {"pool": (0xa, 64, 30)}))
        self.assertEqual(report(self.path, "gpu_memory")[0]["peak_bytes"], 30)
        with serve(self.path) as server:
            self.assertEqual(pick(server.layout["files"][0]["memory"], "role", "least", "most"),
                             [("memory", 0, 30), ("reserved", 64, 64)])

    def test_bad_rows_are_counted_and_absurd_sums_refused(self):
        with self.export() as export:
            usage(export, 10, 0xa, 30)
            export.row("CUDA_GPU_MEMORY_USAGE_EVENTS", start=5, bytes=-1, memoryOperationType=0)
            export.row("CUDA_GPU_MEMORY_USAGE_EVENTS", start=5, bytes=1, memoryOperationType=9)
        self.assertIn("skipped 2 row(s)", run("stats", self.path, "-r", "gpu_memory").stderr)
        self.write(*((usage, time, time, 2 ** 62, {}) for time in range(1, 6)))
        self.assert_refused(["stats", self.path, "-r", "gpu_memory"], "beyond the limit")

    def test_a_capture_without_them_says_how_to_get_them(self):
        self.write()
        for path in self.path, convert(self.path):
            self.assertIn("--cuda-memory-usage=true",
                          run("stats", path, "-r", "gpu_memory", status=None).stderr)


class SlowTwin(MemoryCase):
    def test_random_lifetimes(self):
        """The capture holds the events from 0 to 1,000 of blocks that may outlast it."""
        draw = random.Random(21)
        times = draw.sample(range(-200, 1200), 400)
        owners = [(100, 0, DEVICE), (100, 1, DEVICE), (200, 0, MANAGED), (200, None, PINNED)]
        blocks = [(draw.choice(owners), number + 1, draw.randrange(1, 999), *sorted(pair))
                  for number, pair in enumerate(zip(times[::2], times[1::2]))]
        blocks = [own for own in blocks if any(0 <= time < 1000 for time in own[3:])]
        with self.export() as export:
            export.kernel(0, 1000)
            for (pid, gpu, kind), address, size, start, end in blocks:
                for time, change in (start, size), (end, -size):
                    if 0 <= time < 1000:
                        usage(export, time, address, change, kind, pid=pid, device=gpu or 0)

        for parts in [(0, 1000)], [(700, 900)], [(10, 60), (940, 990)]:
            flags = [f"--time={start}ns/{end}ns" for start, end in parts]
            moments = [time for part in parts for time in range(*part)]
            totals, listed, _ = self.answer(*flags)
            for owner in owners:
                own = [block for block in blocks if block[0] == owner]
                alive = {time: [block for block in own if block[3] <= time < block[4]]
                         for time in moments}
                used = {time: sum(block[2] for block in alive[time]) for time in moments}
                peak = max(moments, key=used.get)
                made = [block[2] for block in own if block[3] in used]
                self.assertIn((*owner[:2], len(made), sum(made), used[peak], peak,
                               used[moments[-1]]), pick(totals, "pid", "gpu", *FIGURES))
                self.assertCountEqual(
                    [row["address"] for row in listed if (row["pid"], row["gpu"]) == owner[:2]],
                    [f"0x{block[1]:X}" for block in alive[peak]])


if __name__ == "__main__":
    unittest.main()
