"""Which GPU did the work, and which chip it has, when the file may not say."""
from support import Case, notes_of, pick, report, run

CAVEAT = "does not map CUDA ordinals"


class Identity(Case):
    def write(self, *models, mapped_to=None):
        with self.export() as export:
            for gpu, (name, chip) in enumerate(models):
                export.row("TARGET_INFO_GPU", id=gpu, cuDevice=gpu, name=name, chipName=chip,
                           smCount=100 if chip else 0)
            if mapped_to is not None:
                export.row("TARGET_INFO_CUDA_DEVICE", gpuId=mapped_to, cudaId=0, pid=100)
            export.kernel(20, 30, correlation=export.call(10, 20))

    def has_caveat(self, command, *flags):
        return any(CAVEAT in note for note in notes_of(run(command, self.path, *flags)))

    def device(self):
        return pick(report(self.path, "cuda_gpu_trace"), "Device")[0][0]

    def test_every_output_with_a_gpu_has_the_caveat(self):
        self.write(("H100", "GH100"), ("H100", "GH100"))
        for words in (["summary", "-f", "json"], ["info", "-f", "json"], ["stats", "-r", "ranks"],
                      ["active", "--by", "gpu"], ["active", "--gpu", "0"], ["stats", "-r", "gpus"],
                      ["stats", "-r", "cuda_gpu_trace"], ["sql", "SELECT gpu FROM spans"],
                      ["export", "--to", "perfetto", "-o", "-"]):
            self.assertTrue(self.has_caveat(*words), words)
        self.assertFalse(self.has_caveat("stats", "-r", "cuda_gpu_kern_sum"))
        self.assertEqual(self.device(), "H100 (0)")

    def test_no_model_is_guessed(self):
        self.write(("H100", "GH100"), ("T4", "TU104"))
        self.assertEqual(self.device(), "GPU (0)")
        self.assertEqual(pick(report(self.path, "gpus"), "name"), [("H100",), ("T4",)])

    def test_a_map_or_a_lone_cuda_gpu_settles_it(self):
        for second, mapped_to, device in ((("T4", "TU104"), 1, "T4 (1)"),
                                          (("Intel UHD", None), None, "H100 (0)")):
            self.write(("H100", "GH100"), second, mapped_to=mapped_to)
            self.assertEqual(self.device(), device)
            self.assertFalse(self.has_caveat("stats", "-r", "cuda_gpu_trace"))

    def test_pm_takes_the_chip_that_did_the_work(self):
        """A chip before Turing is refused by name, which needs no CUPTI."""
        plan = ["pm", "plan", "--chip", self.path, "sm__cycles_active"]
        models = ("H100", "GH100"), ("NVIDIA Graphics Device", "GV11B")
        self.write(*models, mapped_to=1)
        self.assert_refused(plan, "GV11B cannot sample")
        self.write(*reversed(models))
        self.assertRegex(run(*plan, status=1).stderr,
                         "(?s)several chips; this is for GV11B, and --chip GH100.*GV11B cannot")
