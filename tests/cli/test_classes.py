"""Classes of GPU work, exclusive time, and kernel names for people."""
import random
from collections import Counter

from support import TRACES, Case, needs_traces, pick, report, rows, run

AT = "void at::native::"
LAMBDA = "(at::TensorIteratorBase &)::[lambda() (instance 3)]::operator ()() const::" \
         "[lambda(float) (instance 1)]"
MULTIPLY = (AT + "elementwise_kernel<(int)128, (int)2, void at::native::gpu_kernel_impl_nocast<"
            "at::native::BinaryFunctor<float, float, float, at::native::binary_internal::"
            "MulFunctor<float>>>(at::TensorIteratorBase &, const T1 &)::[lambda(int) (instance 1)]>"
            "(int, T3)")
CAST = AT + f"unrolled_elementwise_kernel<at::native::direct_copy_kernel_cuda{LAMBDA}>(int, T1)"
CUTLASS = "void cutlass::Kernel2<cutlass_80_simt_sgemm_128x32_8x5_nn_align1>(T1::Params)"
ALL_REDUCE = "void vllm::cross_device_reduce_2stage<__nv_bfloat16, (int)8>(vllm::RankData *)"
DISPATCH = "void deep_ep::internode_ll::dispatch<(bool)1, (int)7168>(void *, float *)"
KNOWN = {
    "gemm": [CUTLASS, "nvjet_tst_192x192_64x4", "ampere_sgemm_128x64_tn", "triton_tem_fused_mm_0",
             "void gemm_kernel<AllReduceFusionKernel, Softmax>(ncclDevKernelArgs)",
             "std::enable_if<!T7, void>::type internal::gemvx::kernel<int, float>(T13)",
             "void cutlass::device_kernel<cutlass::gemm::kernel::GemmUniversal<Copy_Atom>>(T1)"],
    "attention": ["void flash::flash_fwd_kernel<Flash_fwd_kernel_traits<(int)128>>(Params)",
                  "void cutlass::device_kernel<flash::enable_sm90_or_later<"
                  "flash::FlashAttnFwdSm90<cutlass::gemm::Shape>>>(T1::Params)",
                  "void flashinfer::BatchDecodeWithPagedKVCacheKernel<(int)2>(T9)"],
    "convolution": ["sm80_xmma_fprop_implicit_gemm_f16", "ampere_scudnn_128x32_relu_small_nn_v1",
                    "conv2d_grouped_direct_kernel", "myConvKernel(float *)"],
    "normalisation": [AT + "<unnamed>::vectorized_layer_norm_kernel<float, float>(int)",
                      "void flashinfer::norm::RMSNormKernel<8u, half>(half *)",
                      "_ZN4vllm15rms_norm_kernelIfEEvP9GemmShape"],
    "elementwise": [MULTIPLY, "triton_poi_fused_add_3",
                    "void vllm::rotary_embedding_kernel<half>()",
                    AT + f"vectorized_elementwise_kernel<(int)4, normal_kernel{LAMBDA}>(int)"],
    "reduction": [AT + "reduce_kernel<(int)512, at::native::ReduceOp<float, MeanOps<float>>>(T3)",
                  "block_all_reduce_sum(float *)"],
    "copy": [CAST, "void vllm::reshape_and_cache_flash_kernel<half>(half *)",
             AT + "(anonymous namespace)::CatArrayBatchedCopy<float, 4>(float*)"],
    "communication": [
        "ncclDevKernel_AllReduce_Sum_f32_RING_LL(ncclDevKernelArgsStorage<(unsigned long)4096>)",
        "ncclKernel_SendRecv_RING_SIMPLE_Sum_int8_t", ALL_REDUCE, DISPATCH,
        "void sglang::cross_device_reduce_1stage<half, 2>(sglang::RankData*)",
        "void tensorrt_llm::kernels::twoShotAllReduceKernel<half, 8>(AllReduceParams)",
        "void flashinfer::trtllm_allreduce_fusion::allreduce_fusion_kernel_oneshot_lamport<1>(T2)",
        "void tensorrt_llm::kernels::moe_comm::moeA2ADispatchKernel<8>(int)",
        "void barrier_on_stream_kernel_threadgroup<(threadgroup_t)1>(int)",
        "nvshmemi_proxy_rma_entrypoint(void *)"],
    "other": ["void nccl_ops::scale<float>(float *)", "jacobi_nvshmem(float *)", "convert(int *)",
              "void solve<Gemm, ncclKernelTraits>(Attention *, ncclDevKernelArgs)", "summary(int)",
              "void deep_ep::layout::get_dispatch_layout<256>(long *)", "converge", "<<(", "f<a"],
}


class Classes(Case):
    def write(self, name, *kernels):
        with self.export(name) as export:
            for kernel in kernels:
                export.kernel(*kernel)
        return self.folder / name

    def test_a_kernel_is_known_by_its_own_name(self):
        expected = {name: group for group, names in KNOWN.items() for name in names}
        path = self.write("a.sqlite", *((0, 1, name) for name in expected))
        self.assertEqual(dict(pick(rows("active", path, "--by", "name,class"), "name", "class")),
                         expected)

    def test_own_classes_go_first_in_every_command(self):
        with self.export() as export:
            export.kernel(0, 10, "sgemm_a")
            export.kernel(10, 30, "sgemm_b")
            export.kernel(30, 70, "ns::halo<1,2>(int)")
            export.copy(70, 150)
            export.call(0, 200)
        flags = "--class", "edge=::halo<1,2", "--class", "copy=_b$", "--class", "late=halo"
        expected = [("copy", 100), ("edge", 40), ("gemm", 10)]
        for table in (rows("active", self.path, *flags),
                      rows("summary", self.path, "--by", "class", *flags)["classes"],
                      report(self.path, "active:class=edge=::halo<1,2:by=class:class=copy=_b$")):
            self.assertEqual(pick(table, "class", "total_ns"), expected)
        self.assertCountEqual(pick(rows("diff", self.path, self.path, *flags)["classes"],
                                   "class", "after_ns"), expected)

    def test_bad_flags_are_refused(self):
        path = self.write("a.sqlite", (0, 1))
        for command in (("active", path), ("summary", path), ("diff", path, path)):
            self.assert_refused((*command, "--class", "gemm"), "NAME=REGEX", status=2)
            self.assert_refused((*command, "--class", "a=("), "(", status=2)
        self.assert_refused(("summary", path, "--by", "gpu"), "only by class", status=2)
        self.assert_refused(("active", path, "--by", "gpu", "--class", "a=b"), "--by", status=2)

    def test_diff_compares_classes_and_own_communication(self):
        before = self.write("a.sqlite", (0, 100, "sgemm_old"), (100, 130, "halo"))
        after = self.write("b.sqlite", (0, 60, "hgemm_new"), (60, 65, ALL_REDUCE))
        for flags, changes, exposed in (
                (("--by", "class"), [("gemm", -40), ("other", -30), ("communication", 5)], (0, 5)),
                (("--class", "communication=halo"), [("gemm", -40), ("communication", -25)],
                 (30, 5))):
            found = rows("diff", before, after, *flags)
            self.assertEqual(pick(found["classes"], "class", "change_ns"), changes)
            self.assertEqual(pick(found["totals"], "before_ns", "after_ns")[3], exposed)

    def test_only_collectives_have_stragglers(self):
        (self.folder / "job").mkdir()
        for rank in (0, 1):
            self.write(f"job/r{rank}.sqlite", (0, 1), (10 + 30 * rank, 50, ALL_REDUCE),
                       (900 - 800 * rank, 1000, DISPATCH))
        text = run("stats", self.folder / "job", "-r", "stragglers", "--align", "start",
                   "-f", "json").stdout
        self.assertIn("vllm::cross_device_reduce_2stage", text)
        self.assertNotIn("dispatch", text)
        self.assertEqual(pick(report(self.folder / "job", "ranks"), "communication_ns"),
                         [(140,), (910,)])

    def test_people_see_what_tells_kernels_apart(self):
        names = {MULTIPLY: "elementwise_kernel<MulFunctor<float>>",
                 CAST: "unrolled_elementwise_kernel<direct_copy_kernel_cuda>",
                 CUTLASS: "cutlass_80_simt_sgemm_128x32_8x5_nn_align1",
                 DISPATCH: "internode_ll::dispatch<1, 7168>",
                 "void app::each<step(int, B<double> &)::[lambda(int) (instance 2)]>(T1)":
                 "each<step#2>",
                 "sm80_xmma_gemm_f32_tn_n_tilesize64x256x8_stage3_warpsize1x4x1_ffma_aligna4_"
                 "execute_split_k_kernel__5x_cublas": "sm80_xmma_gemm_f32_tn_n_64x256x8_split_k",
                 "jacobi(float*, int)": "jacobi",
                 **{name: name for name in ("aten::item", "load (cold)", "f(a)#next", "f<a")}}
        path = self.write("a.sqlite", *((0, 100 - i, name) for i, name in enumerate(names)))
        table = run("summary", path, "--limit", 0).stdout.split("Top GPU work")[1].split("\n\n")[0]
        self.assertEqual([line.split("  ")[-1] for line in table.splitlines()[2:]],
                         list(names.values()))
        self.assertEqual([row["name"] for row in rows("summary", path, "--limit", 0)["gpu_work"]],
                         list(names))

    @needs_traces
    def test_a_training_run(self):
        shares = dict(pick(rows("summary", TRACES / "training-2gpu/mfu_2gpu_before.sqlite")
                           ["classes"], "class", "gpu_time_pct"))
        for found, expected in ((shares["attention"], 51), (shares["gemm"], 11),
                                (shares["elementwise"] + shares["copy"], 30),
                                (shares["communication"], 5)):
            self.assertAlmostEqual(found, expected, delta=2.5)


class Exclusive(Case):
    def test_the_first_to_start_gets_the_overlap(self):
        with self.export() as export:
            export.kernel(10, 110, "layer_norm", stream=8)
            export.kernel(0, 100, "sgemm")
        self.assertEqual(pick(rows("active", self.path, "--by", "class", "--exclusive"),
                              "class", "active_ns", "exclusive_ns"),
                         [("gemm", 100, 100), ("normalisation", 100, 10)])
        self.assertNotIn("exclusive_ns", rows("active", self.path)[0])

    def test_it_agrees_with_asking_every_nanosecond(self):
        for seed in range(8):
            chance = random.Random(seed)
            times = sorted({(start, start + chance.randrange(30))
                            for start in chance.choices(range(0, 300, 3), k=40)})
            spans = [(*time, chance.choice("abcd")) for time in chance.sample(times, len(times))]
            with self.export(f"{seed}.sqlite") as export:
                export.range(0, 400, "left out")
                for start, end, name in spans:
                    (export.call if name == "d" else export.kernel)(start, end, name)
            owners = {now: min(((start, -end, name) for start, end, name in spans
                                if start <= now < end), default=(0, 0, None))[2]
                      for now in (*range(50, 120), *range(170, 250))}
            words = ("active", self.folder / f"{seed}.sqlite", "--by", "name", "--exclusive",
                     "--kind", "kernel,api", "--time", "50/120", "--time", "170/250")
            self.assertEqual(+Counter(dict(pick(rows(*words), "name", "exclusive_ns"))),
                             Counter(filter(None, owners.values())))
            self.assertEqual(+Counter({(row["start_ns"], row["name"]): row["exclusive_ns"]
                                       for row in rows(*words, "--every", 50)}),
                             Counter((now // 50 * 50, name)
                                     for now, name in owners.items() if name))
