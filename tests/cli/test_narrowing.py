"""Loading only what a window needs changes no answer. NSPAN_LOAD=whole is the slow twin."""
import os
import random

from support import SANITIZE, Case, ask, convert, in_parallel, pick, query, report
from everything import (BATCH_BYTES, BUSY_GPU, IDLE_GPU, MS, NEEDS_EXPORT, US, VARIANTS, has_rows,
                        report_names, step_start, write_everything)
from synthetic import DOMAIN_CREATED

STEPS, EVENTS_PER_FRAME = 240, 7000
MIDDLE = step_start(STEPS // 2)
START, END = MIDDLE - 118 * US, MIDDLE + MS + 355 * US  # both cut through spans
TIME, NVTX = ("--time", f"{START}/{END}"), ("--nvtx", "window")
WHOLE = {**os.environ, "NSPAN_LOAD": "whole"}
# Under a sanitizer each run is slow, and the plain build has compared the answers already.
GROUP = 24 if SANITIZE else 6

# One report for each way of following launches, ranges and neighbouring events.
SUBSET = ("summary why analyze active:by=kind+name:exclusive gaps "
          "longest_calls cuda_gpu_trace:nvtx-name nvtx_tree "
          "cuda_kern_exec_trace nvtx_gpu_proj_trace gpu_metrics:by-kernel steps").split()


class Narrowing(Case):
    @classmethod
    def setUpClass(cls):
        cls.exported = write_everything(cls.shared_folder() / "long.sqlite", STEPS, batches=3)
        cls.packed = convert(cls.exported)
        cls.names = report_names() + VARIANTS
        cls.packed_names = [name for name in cls.names if not NEEDS_EXPORT.search(name)]

    def assert_same(self, found, expected, how):
        """Each report of `found` has the tables that it has in `expected`."""
        for name, tables in found.tables.items():
            if tables != expected.tables[name]:
                with self.subTest(report=name, how=how):
                    self.assertEqual(tables, expected.tables[name])

    def assert_notes(self, found, parts, how):
        """A run prints each of its reports' notes once."""
        with self.subTest(notes=how):
            self.assertEqual(sorted(found.notes), sorted({note for part in parts
                                                          for note in part.notes}))

    def check(self, path, names, flags):
        """Compares with the whole capture's answer, and returns that and each report's own."""
        whole = ask(path, names, *flags, env=WHOLE)
        alone = dict(zip(names, in_parallel(lambda name: ask(path, [name], *flags), names)))
        for answer in alone.values():
            self.assert_same(answer, whole, "alone")
        self.assert_notes(whole, alone.values(), "whole")

        # A few reports leave more out than all do, so each is also run in a small group.
        shuffled = random.Random(str(flags)).sample(names, len(names))
        groups = [names[::-1], *(shuffled[i:i + GROUP] for i in range(0, len(names), GROUP))]
        for group, answer in zip(groups, in_parallel(lambda group: ask(path, group, *flags),
                                                     groups)):
            how = "among " + (",".join(group) if len(group) < len(names) else "all")
            self.assert_same(answer, whole, how)
            self.assert_notes(answer, [alone[name] for name in group], how)
        return whole, alone

    def check_every_report(self, path, names, window, also_whole_alone=False, empty=()):
        flags = (*window, "--limit", 0)
        whole, alone = self.check(path, names, flags)
        self.assertEqual([name for name in names if name not in empty and not has_rows(
            {key: table for key, table in whole.tables[name].items() if key not in empty})], [])
        if also_whole_alone and not SANITIZE:
            twins = in_parallel(lambda name: ask(path, [name], *flags, env=WHOLE), names)
            for name, twin in zip(names, twins):
                self.assert_same(twin, whole, "whole and alone")
                self.assert_notes(twin, [alone[name]], name)

    def test_time_on_an_export(self):
        self.check_every_report(self.exported, self.names, TIME, also_whole_alone=True)

    def test_nvtx_on_an_export(self):
        self.check_every_report(self.exported, self.names, NVTX)

    def test_time_on_an_nsys_rep(self):
        """Unrelated kernels run past this window's end, so no one fix gains anything."""
        self.check_every_report(self.packed, self.packed_names, TIME,
                                empty=("analyze", "findings", "peers"))

    def test_nvtx_on_an_nsys_rep(self):
        """Only a small grid gains here, and the summary does not search for those."""
        self.check_every_report(self.packed, self.packed_names, NVTX, also_whole_alone=True,
                                empty=("findings", "peers"))

    def test_other_selections(self):
        far = f"{step_start(STEPS // 8)}/{step_start(STEPS // 8 + 1)}"
        for number, flags in enumerate((
                (*TIME, "--edges", "overlap"), (*NVTX, "--edges", "inside"),
                (*TIME, "--time", far, "--edges", "clip"), (*TIME, "--launched-in", "enqueue"),
                (*TIME, "--launched-in", "job", "--any-thread"), (*TIME, "--exclude-overhead"),
                ("--filter-nvtx", "enqueue"), ("--filter-nvtx", "chosen@library"),
                ("--nvtx", f"forward/{STEPS}", "--fold-names"), (*TIME, "--nvtx", "step"),
                (*TIME, "--pid", 100), ("--nvtx-match", "^chos"))):
            # The .nsys-rep is the faster to read, so the export gets every other selection.
            for path in (self.packed, self.exported)[:1 + number % 2]:
                with self.subTest(path=path.name, flags=flags):
                    whole, _ = self.check(path, SUBSET, (*flags, "--limit", 0))
                    self.assertTrue(has_rows(whole.tables["cuda_gpu_trace:nvtx-name"]))

    def test_what_lies_far_from_the_window_is_found(self):
        """By hand, as the twin could share a mistake."""
        length = END - START
        for path in (self.exported, self.packed):
            with self.subTest(path=path.name):
                launches = report(path, "cuda_kern_exec_trace", *TIME, "--name", "launched_early")
                self.assertEqual(sorted(pick(launches, "PID", "API Start (ns)", "API Dur (ns)")),
                                 [(100, 110 * US, 5 * US), (200, 110 * US, 5 * US + 1)])
                self.assertIn(("enqueue/launched_early()", 2), pick(
                    report(path, "cuda_gpu_kern_sum:nvtx-name", *TIME), "Name", "Instances"))
                self.assertEqual(pick(report(path, "cuda_gpu_kern_sum", "--filter-nvtx",
                                             "chosen@library", "--name", "runs_late"),
                                      "Total Time (ns)"), [(10 * US,)])
                ranges = dict(pick(report(path, "nvtx_sum", *TIME), "Range", "Total Time (ns)"))
                self.assertEqual([ranges[name] for name in ("job", "never closed", "library:epoch",
                                                            "prefetch")],
                                 [length, length, length, MIDDLE + 50 * US - START])
                summary = report(path, "summary", *TIME, "--limit", 0)
                idle = dict(pick(summary["gpus"], "gpu", "idle_ns"))
                self.assertEqual((idle[IDLE_GPU], idle[BUSY_GPU]), (length, 0))
                self.assertIn((103, length), pick(summary["threads"], "tid", "synchronise_ns"))
                self.assertIn((103, length),
                              pick(report(path, "threads", *TIME), "tid", "running_ns"))
                self.assertIn((IDLE_GPU, 3),
                              pick(report(path, "gpu_metrics", *TIME), "gpu", "mean"))

    def test_a_range_is_found_however_its_name_is_typed(self):
        """The search for the window keeps only ranges whose names could match."""
        names = ["plain", "aten::mm", "a/b", "user@host", "ratio 1/2", "größe", "mm, op_id = 7",
                 "/root", "@at", ":colon"]
        with self.export() as export:
            export.range(0, None, "lib", style=DOMAIN_CREATED, domain=1)
            for number, name in enumerate(names):
                start = 1000 * (number + 1)
                export.range(start, start + 10 + number, name)
                export.range(start + 500, start + 550 + number, None, domain=1,
                             textId=export.string("in " + name))
            export.kernel(0, 1_000_000)
        for number, name in enumerate(names):
            for typed, length in ((name, 10), (f"{name}/0", 10), (f"in {name}@lib", 50),
                                  (f"lib:in {name}", 50), (f"lib:in {name}/0", 50)):
                with self.subTest(typed):
                    self.assertEqual(pick(report(self.path, "active", "--kind", "kernel",
                                                 f"--nvtx={typed}"), "active_ns"),
                                     [(length + number,)])

    def test_the_capture_is_of_many_batches(self):
        tables = ("CUPTI_ACTIVITY_KIND_KERNEL", "CUPTI_ACTIVITY_KIND_RUNTIME", "NVTX_EVENTS")
        counts = [query(self.exported, f"SELECT count(*) FROM {table}")[0][0] for table in tables]
        self.assertGreater(sum(counts), 5 * EVENTS_PER_FRAME)
        least_row_bytes = 32
        self.assertGreater(min(counts) * least_row_bytes, 2.5 * BATCH_BYTES)
