"""A sentence about one set of things takes its example from that set."""
from support import Case, pick, report, rows


class Sentences(Case):
    def gap(self, cuda, os):
        """The GPU is idle from 100 to 1100, and the thread is in those calls."""
        with self.export() as export:
            export.kernel(0, 100)
            for start, end, name in cuda:
                export.call(start, end, name)
            for start, end, name in os:
                export.event("OSRT_API", start, end, name)
            export.kernel(1100, 1200, correlation=export.call(1090, 1100))
        return pick(report(self.path, "gaps"), "meanwhile", "longest_call")

    def test_a_gap_names_the_longest_call_of_the_sort_that_it_counts(self):
        self.assertEqual(self.gap([(100, 500, "cudaMalloc")],
                                  [(110, 440, "ioctl"), (600, 900, "poll")]),
                         [("63% in OS calls, longest ioctl", "cudaMalloc")])
        self.assertEqual(self.gap([(100, 400, "cudaMalloc"), (400, 600, "cudaFree")],
                                  [(600, 1000, "poll")]),
                         [("51% in CUDA calls, longest cudaMalloc", "poll")])

    def test_a_gap_at_the_end_of_an_open_window_blames_no_launch(self):
        with self.export() as export:
            export.kernel(0, 100)
            export.range(0, 1000, "all")
        for window in ("50/", "50/1000", "50/2000"):
            self.assertEqual(pick(report(self.path, "gaps", "--time", window), "meanwhile"),
                             [("idle until the end of the window",)])

    def test_a_what_if_says_when_the_longest_item_has_another_cause(self):
        with self.export() as export:
            export.range(0, 400_000, "load")
            for number, name in enumerate("abc"):
                start = 400_000 + 300_000 * number
                export.kernel(start + 10, start + 300_000, name,
                              correlation=export.call(400_000 + number, 400_001 + number))
        for change, phrase in (
                ("load=1", "kernels (69%), though the longest item is 'load', which is part of "
                           "code on the CPU."),
                ("^b$=2", "kernels (75%), and the longest item is b.")):
            self.assertIn(phrase, rows("why", self.path, "--what-if", change)["what_if"][0]["text"])
