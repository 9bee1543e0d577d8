"""Captures on which a viewer can mislead. Their whole length is 100,000 or 1,000,000 ns."""
from support import synthetic

LONG_NAME = ("void at::native::elementwise_kernel<128, at::native::MulFunctor<float>>"
             "(int, at::native::MulFunctor<float>)")


def write_queued(export):
    """Three numbered ranges each launch `sum`, which queues behind a gemv. Then a graph replays."""
    export.kernel(2000, 50000, "gemv", correlation=export.call(0, 1000))
    for i in range(3):
        export.range(10000 * (i + 1), 10000 * (i + 1) + 5000, f"reduce, op_id = {7 + i}")
        launch = export.call(10000 * (i + 1) + 1000, 10000 * (i + 1) + 2000)
        export.kernel(50000 + 4000 * i, 53000 + 4000 * i, "sum", correlation=launch)
    replay = export.call(62000, 64000, "cudaGraphLaunch_v10000")
    for i, name in enumerate(("node_a", "node_b")):
        export.kernel(65000 + 5000 * i, 69000 + 5000 * i, name, correlation=replay)
    export.kernel(75000, 85000, LONG_NAME, correlation=export.call(70000, 71000), gridX=40,
                  blockX=128)
    export.copy(90000, 100000, correlation=export.call(80000, 100000, "cudaMemcpy_v3020"))


def write_busy(export):
    """GPU 0 has 1,000 turns of a tiny and a long kernel, GPU 1 two streams; many threads follow."""
    for i in range(1000):
        export.kernel(1000 * i, 1000 * i + 10, "tiny")
        export.kernel(1000 * i + 10, 1000 * i + (500 if i == 600 else 990), "long")
    export.sync(0, 900000, synthetic.STREAM_SYNC, export.call(0, 900000, "cudaStreamSynchronize"),
                stream=7)
    export.kernel(0, 1000000, "left", device=1, stream=15)
    export.copy(0, 300000, device=1, stream=16)
    export.metric(0, 0, "SM Active [Throughput %]", [(0, 5), (500000, 10), (1000000, 5)])
    export.metric(0, 1, "Pixel Warps [Throughput %]", [(0, 0), (1000000, 0)])
    for tid in range(200, 230):
        for depth in range(6):
            export.range(1000 * depth, 900000 - 1000 * depth, f"level {depth}", tid=tid)
