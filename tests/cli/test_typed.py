"""What users type: times, numbers that do not exist, numbered names, and the habits of nsys."""
import random
import re

from support import Case, convert, notes_of, pick, query, report, rows, run
from synthetic import MARK

MS, S = 10 ** 6, 10 ** 9
KERNELS, CALLS = "cuda_gpu_kern_sum", "cuda_api_sum"


class Times(Case):
    def setUp(self):
        super().setUp()
        with self.export() as export:
            export.kernel(1 * S, 2 * S, "early")
            export.kernel(3 * S, 4 * S, "middle")
            export.kernel(5 * S, 9 * S, "late")

    def total(self, *flags):
        return sum(row["Total Time (ns)"] for row in report(self.path, KERNELS, *flags))

    def test_a_bare_bound_beside_a_unit_is_ambiguous(self):
        for flag, text, spellings in (
                ("--time", "100/150ms", "write 100ms/150ms or 100ns/150ms\n"),
                ("--filter-time", "100/150ms", "write 100ms/150ms or 100ns/150ms\n"),
                ("--time", "900/1s", "write 900ms/1s or 900ns/1s\n"),
                ("--time", "1.5s/2", "write 1.5s/2s\n"),
                ("--time", "+1e2/+150 µs", "write +1e2µs/+150 µs or +1e2ns/+150 µs\n"),
                ("--time", "1s/+500", "write 1s/+500s or 1s/+500ns\n")):
            self.assert_refused(("stats", self.path, flag, text), "ambiguous", spellings, status=2)

    def test_forms_with_one_meaning(self):
        for text, length in (("0/1.5s", 500 * MS), ("1250000000/1.5s", 250 * MS),
                             ("1s/1000000007", 7), ("75235/1.5s", 500 * MS),
                             ("+5ns/+12", 7), ("1s/+500ms", 500 * MS),
                             ("+1s/+3s", 2 * S), ("/+250ms", 250 * MS), ("0/+250ms", 250 * MS),
                             ("0.1M/", 3 * S), ("500ms1s/2sec", 500 * MS)):
            self.assertEqual(rows("active", self.path, "--by", "all", "--time", text)[0]
                             ["window_ns"], length, text)

    def test_a_plus_always_counts_from_the_start_of_the_capture(self):
        words = "active", self.path, "--by", "all", "--time"
        self.assertEqual(rows(*words, "3s/+4s")[0]["window_ns"], 2 * S)
        self.assertIn("is 5s; for that length write 3s/7s", run(*words, "3s/+4s").stderr)
        self.assertRegex(run(*words, "3s/+20s").stderr, "clamped .* write 3s/23s")
        self.assert_refused((*words, "3s/+500ms"), "is 1.5s; for that length write 3s/3.5s")

    def test_an_empty_window_names_its_cause(self):
        for text, cause in (("1M/", "starts at 60s (m is minutes), but the capture runs 1s/9s\n"),
                            ("10s/+500ms", "starts at 10s, but the capture runs 1s/9s\n"),
                            ("2s/2s", "starts at 2s and ends at 2s\n"),
                            ("1ms/2ms", "ends at 2ms, but the capture runs 1s/9s; a leading +"),
                            ("2/3", "ends at 3ns, but the capture runs 1s/9s; a bare number")):
            self.assert_refused(("active", self.path, "--time", text), cause)
        self.assert_refused(("active", self.path, "--time", "+1s/+500ms"), "write +1s/+1.5s",
                            status=2)

    def test_a_printed_window_can_be_typed(self):
        with self.export("early.sqlite") as export:
            export.kernel(500, 2 * MS)
        path = self.folder / "early.sqlite"
        window = re.search(r"--time ([\w./]+)", run("info", path).stdout)[1]
        self.assertEqual(rows("active", path, "--time", window)[0]["window_ns"], 2 * MS - 500)

    def test_the_forms_of_nsys(self):
        self.assertEqual(self.total("--filter-time", "1s/2ns1s5us2", "--edges", "clip"), 5004)
        for flag, text, seconds in (("--times", "1.5s/6s", 1), ("--times", ":1.5s/6s:", 6),
                                    ("--times", ":3.5s/", 5), ("--times", "/2.5s,4.5s/", 5),
                                    ("--filter-time", "/1.5s,8s/", 5),
                                    ("--filter-time", ":-1h/3.5e9:", 2)):
            self.assertEqual(self.total(flag, text), seconds * S, text)
        for text, cause in ((":1s/2s", "some edges"), ("1s/2s,:3s/4s:", "some edges"),
                            ("1,5s/2s", "comma"), (":", "START/END"), ("", "START/END")):
            self.assert_refused(("stats", self.path, "--times", text), cause, status=2)


class AbsentNumbers(Case):
    def setUp(self):
        super().setUp()
        for rank in range(2):
            with self.export(f"rank{rank}.sqlite") as export:
                export.range(0, 90, "only a range", pid=50 + rank, tid=50 + rank)
                for stream in range(20, 8, -1):
                    export.kernel(stream, 99, device=2 + rank, stream=stream, pid=10 + rank)
        self.path = self.folder / "rank0.sqlite"

    def absent(self, *words):
        return [note for note in notes_of(run(*words)) if "matches" in note]

    def test_the_numbers_that_exist_are_listed(self):
        for flags, note in (
                (("--gpu", "2,9"), "--gpu 9 matches no span; the GPUs with spans are 2"),
                (("--pid", 7), "--pid 7 matches no span; the processes with spans are 10, 50"),
                (("--tid", 7, "--time", "10/20"),
                 "--tid 7 matches no span; the threads with spans are 50"),
                (("--stream", 7), "--stream 7 matches no span; the streams with spans are 9, 10, "
                 "11, 12, 13, 14, 15, 16, 17, 18 and 2 more"),
                (("--track", "gpu:gpu=0:pid=10"), "--track gpu:pid=10:gpu=0 matches no span; the "
                 "tracks with spans are gpu:pid=10:gpu=2"),
                (("--track", "nvtx:gpu=2"),
                 "--track nvtx:gpu=2 matches no span, and no other number would")):
            self.assertEqual(self.absent("stats", self.path, "-r", KERNELS, *flags), [note])
        self.assertEqual(self.absent("stats", self.path, "-r", KERNELS, "--pid", 50), [])
        self.assertEqual(self.absent("active", self.path, "--gpu", "10,11,12,13,14,15")[4:],
                         ["no span matches 2 more of the selected numbers"])

    def test_a_number_need_only_be_in_one_file(self):
        for command in (("summary",), ("why",), ("export", "--to", "perfetto", "-o", "-")):
            self.assertEqual(self.absent(*command, self.folder, "--gpu", 3), [])
            self.assertEqual(self.absent(*command, self.folder, "--gpu", 9),
                             ["--gpu 9 matches no span; the GPUs with spans are 2, 3"])


FOLDED = {
    "step 12": "step", "ProfilerStep#3": "ProfilerStep", "Step_0": "Step", "rank=-1": "rank",
    "Step 190 to 200": "Step N to N", "epoch 3/10": "epoch N/N", "7: decode": "N: decode",
    "FSDP::pre_forward (blocks.15.attn), op_id = 9": "FSDP::pre_forward (blocks.N.attn)",
    "layer 3, seq = 1, op_id = 2": "layer",
    "aten::mm, op_id = 7, sizes = [[8, 4], []], input_op_ids = [(5,0), (0,-1)]":
        "aten::mm, sizes = [[8, 4], []], input_op_ids = [(N,N), (N,N)]",
    "execute_context_1(512)_generation_7(7)": "execute_context_N(N)_generation_N(N)",
    "[Executor] _forward_step 12: 1 ctx reqs": "[Executor] _forward_step N: N ctx reqs",
    "/blocks_5/mlp/linear_fc1/Gemm": "/blocks_N/mlp/linear_fc1/Gemm",
    "XlaModule:#hlo_module=jit_f,program_id=7#": "XlaModule:#hlo_module=jit_f,program_id=N#",
    "serial H2D chunk 0": "serial H2D chunk", "layer1.0.conv2d fp16": "layer1.N.conv2d fp16",
    **{name: name for name in ("conv2d", "fp16", "H2D", "sha256", "3D_backbone", "c10d::all",
                               "AddmmBackward0", "gemm 64x64", "cublasCreate_v2", "2024")}}


def slowly_folded(name):
    name = re.sub(r"(?<=.),[\w ]*=[ -]*\d+(?=,|$)", "", name)
    masked, count = re.subn(r"(?<![^\W_])-?\d+(?![^\W_])", "N", name)
    stem = re.fullmatch(r"(.*[^ _#:=-])[ _#:=-]+\d+", name)
    return name if name.isdigit() else stem[1] if stem and count == 1 else masked


class NumberedNames(Case):
    def folded(self, names):
        with self.export() as export:
            for start, name in enumerate(names):
                export.range(start, start + 1, name)
        return [row["Name"] for row in report(self.path, "nvtx_pushpop_trace", "--fold-names")]

    def test_names_of_frameworks(self):
        self.assertEqual(dict(zip(FOLDED, self.folded(FOLDED))), FOLDED)

    def test_random_names(self):
        rng = random.Random(16)
        pieces = ("a", "N", "1", "23", " ", "_", "-", ".", "=", ",", "(", ", id = 4")
        names = ["".join(rng.choices(pieces, k=rng.randrange(1, 8))) for _ in range(3000)]
        self.assertEqual([pair for pair in zip(names, self.folded(names))
                          if pair[1] != slowly_folded(pair[0])], [])

    def test_choosing_ranges(self):
        with self.export() as export:
            export.kernel(0, 10000)
            for step in range(3):
                start = 100 * step
                export.range(start, start + 50, f"GPU 0 step {step}")
                export.range(start, start + 1, f"pre (blocks.1.attn), op_id = {step}")
                export.range(start + 10, start + 17, f"pre (blocks.2.attn), op_id = {step}")
            export.range(500, None, "a mark", style=MARK)
        for path in (self.path, convert(self.path)):
            for flags, length in (
                    (("--nvtx", "pre (blocks.N.attn)", "--fold-names"), 24),
                    (("--nvtx", "pre (blocks.N.attn)/1", "--fold-names"), 7),
                    (("--nvtx", "pre (blocks.2.attn)", "--fold-names"), 21),
                    (("--nvtx", "GPU 0 step", "--fold-names"), 150),
                    (("--nvtx", "GPU 0 step 1", "--fold-names"), 50),
                    (("--nvtx-match", r"blocks\.\d"), 24),
                    (("--nvtx-match", "step [02]$", "--nvtx-match", "(?i)BLOCKS.1"), 101),
                    (("--nvtx-match", "attn", "--nvtx", "GPU 0 step 1"), 8),
                    (("--nvtx-match", "attn", "--time", "0/115"), 14)):
                self.assertEqual(pick(rows("active", path, "--kind", "kernel", *flags),
                                      "total_ns", "window_ns"), [(length, length)], flags)
        self.assertEqual(pick(report(self.path, "steps", "--nvtx-match", "blocks.2"), "start_ns"),
                         [(10,), (110,), (210,)])
        for text, cause, status in (("a(", "--nvtx-match: ", 2), ("", "empty", 2),
                                    ("mark", "no NVTX range matches 'mark'", 1)):
            self.assert_refused(("active", self.path, "--nvtx-match", text), cause, status=status)
        self.assert_refused(("active", self.path, "--nvtx", "GPU N step N"), "add --fold-names")


class Habits(Case):
    def setUp(self):
        super().setUp()
        with self.export() as export:
            export.kernel(10, 20, "first", correlation=export.call(0, 5))
            export.kernel(30, 50, "second")
            export.range(0, 9, "step 1")

    def test_version(self):
        self.assertEqual(run("-v").stdout, run("--version").stdout)

    def test_a_list_of_outputs_may_hold_commands(self):
        def outputs(text):
            return run("stats", self.path, "-r", f"{KERNELS},{CALLS}", "-f", "csv:nohdr",
                       "-o", text).stdout.splitlines()
        self.assertCountEqual(outputs("@cat,-"), outputs("@cat"))
        self.assertEqual(len(outputs("@cat")), 3)
        self.assertCountEqual(outputs("@cut -d, -f2,3,@cut -d , -f 2"), ["20,1", "10,1", "5"])

    def test_the_last_mention_of_a_switch_wins(self):
        for output in (self.folder / "base", self.folder / f"base_{KERNELS}.csv"):
            file = self.folder / f"base_{KERNELS}.csv"
            for first, last in (("true", "false"), ("false", "true")):
                file.write_text("old")
                run("stats", self.path, "-r", KERNELS, "-o", output, f"--force-overwrite={first}",
                    "--force-overwrite", last)
                self.assertEqual(file.read_text() == "old", last == "false" and output != file)
        for flags, name in ((("--fold-names", "--fold-names=false"), "step 1"),
                            (("--fold-names", "False", "--fold-names=true"), "step"),
                            (("--fold-names", "--name", "--fold-names=false|"), "step")):
            self.assertEqual(pick(report(self.path, "nvtx_sum", *flags), "Range"), [(name,)])
        self.assert_refused(("stats", self.path, "--keep-going=no"), "true nor false", status=2)

    def test_a_switch_leaves_the_files_in_their_order(self):
        with self.export("another.sqlite") as export:
            export.kernel(0, 1, "other")
        found = rows("stats", self.path, "--force-overwrite", self.folder / "another.sqlite",
                     "-r", KERNELS, "--per-rank")
        self.assertEqual(found, rows("stats", self.path, self.folder / "another.sqlite",
                                     "-r", KERNELS, "--per-rank"))

    def test_export(self):
        packed = convert(self.path).rename(self.folder / "run.nsys-rep")
        beside = self.folder / "run.sqlite"

        def starts(*flags):
            run("export", *flags, packed)
            return query(beside, "SELECT start FROM CUPTI_ACTIVITY_KIND_KERNEL ORDER BY 1")
        self.assertEqual(starts("--type", "sqlite"), [(10,), (30,)])
        self.assert_refused(("export", packed), "exists", "--force-overwrite")
        self.assert_refused(("export", packed, "-o", beside, "-f", "false"), "exists")
        self.assertEqual(starts("-t", "sqlite", "-f", "true", "-q", "true", "--times=5/40"),
                         [(10,)])
        self.assertEqual(starts("-o", beside, "--lazy=false", "--filter-nvtx", "step 1"), [(10,)])
        self.assertEqual(starts("--force-overwrite", "--times", ":25/40:"), [(30,)])
        self.assert_refused(("export", packed, "-o", self.folder / "a.json"), "--to", status=2)
        self.assert_refused(("export", packed, "-t", "hdf", "-o", "-"), "'hdf'", status=2)
