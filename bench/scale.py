"""Ten times the benchmark trace. It needs 12 GB of disk, and about 20 GB of memory."""
from harness import Bench


def run(bench: Bench) -> None:
    traces = bench.trace(), bench.trace(10)
    for what, words in (("summary", ["summary"]),
                        ("kernel summary", ["stats", "-r", "cuda_gpu_kern_sum"])):
        small, large = bench.on_each(words, *traces)
        bench.report(f"{what}: time, 10x trace / 1x", large.seconds / small.seconds, "x",
                     f"{large.seconds:.2f} s / {small.seconds:.2f} s", at_most=11)
        bench.report(f"{what}: peak memory, 10x trace / 1x", large.peak_bytes / small.peak_bytes,
                     "x", f"{large.peak_bytes / 1e6:.0f} MB / {small.peak_bytes / 1e6:.0f} MB",
                     at_most=11)
        if what == "summary":
            narrow, = bench.on_each([*words, "--time", "+100s/+101s"], traces[1], rounds=1)
            bench.report("summary of one second of the 10x trace: memory",
                         100 * narrow.peak_bytes / large.peak_bytes, "% of all",
                         f"{narrow.peak_bytes / 1e6:.0f} MB, {narrow.seconds:.2f} s", at_most=2)
