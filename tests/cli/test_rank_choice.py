"""--rank and rank=, `active --total`, and what reports say when flags cut their rows or work."""
from support import Case, pick, rows, run
from cluster import write_cluster


class Ranks(Case):
    def setUp(self):
        super().setUp()
        for rank in range(3):
            with self.export(f"rank{rank}.sqlite") as export:
                export.kernel(0, 100 * (rank + 1), "all", correlation=export.call(0, 10))
                export.kernel(900, 1000, f"only{rank}", stream=8)

    def active(self, *flags):
        return pick(rows("active", self.folder, "--by", "rank,kind", *flags),
                    "rank", "kind", "total_ns")

    def test_ranks_that_share_a_pid_are_told_apart(self):
        self.assertEqual(self.active("--rank", "0,2", "--kind", "gpu"),
                         [(0, "kernel", 200), (2, "kernel", 400)])
        self.assertEqual(self.active("--track", "gpu:rank=1:stream=7", "--track", "api:rank=2"),
                         [(1, "kernel", 200), (2, "api", 10)])
        self.assertEqual(self.active("--track", "gpu:rank=1:stream=7", "--track", "api"),
                         [(0, "api", 10), (1, "kernel", 200), (1, "api", 10), (2, "api", 10)])

    def test_a_rank_that_is_not_there_is_refused(self):
        for words, cause in (((self.folder, "--rank", 3), "no capture has rank 3; the 3 ranks"),
                             ((self.folder, "--track", "gpu:rank=7"), "no capture has rank 7"),
                             ((self.folder, "--track", "gpu:rank=1", "--rank", 2), "in common"),
                             ((self.folder / "rank0.sqlite", "--rank", 0), "only one was given")):
            self.assertIn(cause, run("active", *words, status=2).stderr)

    def test_the_path_ends_on_the_chosen_rank(self):
        for flags in ("--rank", 1), ("--track", "gpu:rank=1:stream=8"):
            path = rows("why", self.folder, "--time", "900ns/1000ns", *flags)["path"]
            self.assertEqual(pick(path, "name", "path_ns"), [("only1", 100)])

    def test_the_total_gives_all_names_one_denominator(self):
        answer = rows("active", self.folder, "--kind", "gpu", "--by", "name", "--total")
        self.assertEqual(pick(answer["total"], "count", "active_ns", "window_ns"), [(6, 900, 3000)])
        self.assertEqual(pick(answer["active"], "name", "active_ns", "window_ns"),
                         [("all", 600, 3000), *((f"only{rank}", 100, 3000) for rank in range(3))])

    def test_a_gpu_keeps_the_window_of_its_own_files(self):
        with self.export("rank3.sqlite") as export:
            export.kernel(0, 1000, device=1)
        answer = rows("active", self.folder, "--kind", "gpu", "--by", "gpu", "--total")
        self.assertEqual(pick(answer["active"], "gpu", "active_pct"), [(1, 100), (0, 30)])


class Blame(Case):
    def test_a_rank_is_not_blamed_for_having_been_chosen(self):
        write_cluster(self.folder, 4, straggler=2)
        texts = [rows("why", self.folder, *flags)["verdict"][0]["text"]
                 for flags in ((), ("--rank", 1))]
        self.assertIn("The path is on rank 2", texts[0])
        self.assertNotIn("others mostly wait", texts[1])


class Cuts(Case):
    def setUp(self):
        super().setUp()
        with self.export() as export:
            export.call(100, 900, "cudaDeviceSynchronize")
            export.kernel(0, 500, "first")
            export.kernel(500, 1000, "second")

    def test_a_clipped_call_starts_where_its_duration_does(self):
        found = rows("stats", self.path, "-r", "longest_calls", "--time", "400ns/600ns")
        self.assertEqual(pick(found, "start_ns", "end_ns", "duration_ns", "whole_start_ns",
                              "whole_end_ns"), [(400, 600, 200, 100, 900)])

    def test_idle_time_of_some_work_is_not_passed_off_as_the_gpus(self):
        for words in ("stats", "-r", "gaps"), ("analyze",), ("summary",):
            self.assertIn("none of the selected work", run(*words, self.path, "--name", "f").stderr)
            self.assertNotIn("none of the selected work", run(*words, self.path, "--gpu", 0).stderr)
