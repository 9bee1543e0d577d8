"""Captures for the viewer whose iterations and unknown time can be read off their times."""
US = 1000
SLOW_STEP = 12


def step_length(index):
    return {0: 3000, SLOW_STEP: 2000}.get(index, 1000) * US


def write_steps(export, origin=0, count=20, pid=100):
    """Steps of 1 ms, but for a warm-up of 3 ms and one of 2 ms. Each starts 10,001 ns late on the
    GPU, runs `forward` and then `update` twice, and leaves it idle for its last 100 us."""
    thread = {"pid": pid, "tid": pid}
    start = origin
    for index in range(count):
        end = start + step_length(index)
        export.range(start, end, "step", **thread)
        edges = [start + 10_001, end - 300 * US, end - 200 * US, end - 100 * US]
        for place, name in enumerate(("forward", "update", "update")):
            launch = export.call(start + (place + 1) * US, start + (place + 2) * US, **thread)
            export.kernel(edges[place], edges[place + 1], name, correlation=launch, pid=pid)
        export.call(start + 5 * US, end - 99 * US, "cudaDeviceSynchronize", **thread)
        start = end


def write_lost_launch(export):
    """Of 1 ms, the GPU is idle from 200 to 400 us. Work that was launched then is missing."""
    export.kernel(10 * US, 200 * US, correlation=export.call(0, 5 * US))
    export.call(400 * US, 405 * US)
    export.call(410 * US, 800 * US, "cudaDeviceSynchronize")
    export.kernel(810 * US, 1000 * US, correlation=export.call(800 * US, 805 * US))
