"""The gates of `diff`: what each measures, and when none may pass."""
from loop_pairs import GEMM, STEP, US, Pairs, write_loop
from support import pick, rows, run


def flags(*gates):
    return [word for gate in gates for word in ("--gate", gate)]


class Gates(Pairs):
    def assert_not_judged(self, sides, gates, reason, *more):
        table = rows("diff", *sides, *flags(*gates), *more, status=1)["gates"]
        self.assertEqual([row["outcome"] for row in table], ["not_judged"] * len(gates))
        for row in table:
            self.assertRegex(row["remark"], reason)

    def test_each_measure(self):
        sides = self.pair({}, {"kernels": {**STEP, GEMM: 690}})
        table = rows("diff", *sides, *flags("iteration=5", "wall=10", "gpu-active=10%", "idle=0",
                                            "class:gemm=14", "kernel:softmax|x=y=0"),
                     status=3)["gates"]
        self.assertEqual(pick(table, "measure", "outcome", "before_ns", "after_ns"),
                         [("iteration", "failed", 1001 * US, 1091 * US),
                          ("wall", "passed", 12012 * US, 13092 * US),
                          ("gpu_active", "passed", 10800 * US, 11880 * US),
                          ("idle", "passed", 1212 * US, 1212 * US),
                          ("class:gemm", "failed", 7200 * US, 8280 * US),
                          ("kernel:softmax|x=y", "passed", 3600 * US, 3600 * US)])
        run("diff", *sides, *flags("iteration=9", 1, 11))
        run("diff", *sides, *flags("iteration=5", "class:absent=5"), status=3)
        for gate, phrase in (("speed=5", "not one of"), ("iteration=", "not a percentage"),
                             ("kernel:(=5", "("), ("class:=5", "not one of"), ("=5", "not one of")):
            self.assert_refused(("diff", *sides, "--gate", gate), phrase, status=2)

    def test_a_bare_gate_warns_when_it_passes_a_slower_run(self):
        sides = self.pair({}, {"start_up": 12012})
        done = run("diff", *sides, "--gate", 5, "-q", "-f", "markdown")
        for text in (done.stderr, done.stdout):
            self.assertIn("the run is 100.0% slower, which --gate wall=5 would catch", text)
        self.assertNotIn("warning", run("diff", *reversed(sides), "--gate", 5).stderr)

    def test_markdown_keeps_a_captures_text_as_text(self):
        name = "<img src=x>|@all\n# [a](b)"
        text = run("diff", *self.pair({"kernels": {name: 100}}, {"kernels": {name: 900}}), "-f",
                   "markdown", "--gate", "kernel:<img|b=5", status=3).stdout
        self.assertIn(r"| failed | kernel:&lt;img\|b | +800.0 | +5.0 |", text)
        self.assertIn(r"kernels (&lt;img src=x&gt;\|\@all\\n\# \[a\](b))", text)
        self.assertNotIn("<img", text)

    def test_a_kernel_is_followed_to_its_new_name(self):
        sides = self.pair({}, {"kernels": {GEMM.replace("64", "32"): 660}})
        self.assertEqual(pick(rows("diff", *sides, "--gate", r"kernel:\)64=5", status=3)["gates"],
                              "change_pct"), [(10,)])
        self.assert_not_judged(sides, ["kernel:softmax=5"], "another name")

    def test_a_side_that_lacks_ranks(self):
        gates = ["iteration=5", "wall=5", "class:gemm=5", 5]
        sides = self.folder / "before", self.folder / "after"
        for name in ("before/rank0", "before/rank1", "after/rank0"):
            self.loop(name, count=4)
        self.assert_not_judged(sides, gates, "2 before and 1 after")
        self.assertIn("warning: the gate on gpu_active failed, but the runs used different",
                      run("diff", *reversed(sides), "--gate", 5, status=3).stderr)
        (sides[1] / "rank1.sqlite").write_bytes(b"SQLite format 3\0cut")
        self.assert_not_judged((sides[1], sides[1]), gates, "1 of the 2 captures", "--keep-going")
        with self.export() as export:
            write_loop(export, 4, pid=1)
            write_loop(export, 4, pid=2)
        self.assert_not_judged((self.path, sides[0] / "rank0.sqlite"), gates, "of processes")

    def test_nothing_to_judge(self):
        sides = self.pair({}, {})
        self.assert_not_judged(sides, ["class:attention=5", "kernel:absent=5"], "no GPU work")
        self.assert_not_judged(sides, ["wall=5", "iteration=5", 5], "selection|no loop", "--gpu", 9)
        self.assert_not_judged(sides, ["wall=5", 5], "the selection holds no", "--name", "absent")
        self.assert_not_judged((sides[0], self.loop("single", count=1)), ["iteration=5"],
                               "no loop was found after")

    def test_missing_work_that_could_decide_it(self):
        sides = self.pair({"count": 40}, {"count": 40, "kernels": {**STEP, GEMM: 690},
                                          "lost": range(20, 24)})
        self.assert_not_judged(sides, [5, "class:gemm=5"], "missing from the captures")
        run("diff", *sides, *flags(30, "wall=10"))

    def test_growth_within_noise_neither_fails_nor_passes(self):
        sides = self.pair({}, {"host": lambda i: 2100 if i == 5 else 100})
        self.assert_not_judged(sides, ["iteration=5"], "within noise")
        self.assertIn("reaches past the limit",
                      run("diff", *sides, "--gate", "iteration=20").stderr)
