"""Runs of a loop whose every time is given, for comparing two of them."""
from support import Case

US = 1000
GEMM = "void sgemm_kernel<float, (int)64>(float *)"
STEP = {GEMM: 600, "softmax_kernel(float *)": 300}


def write_loop(export, count=12, kernels=STEP, host=100, warm_up=0, start_up=0, name="step",
               pid=100, device=0, lost=()):
    """
    An iteration is `host` us of loading, 1 us of launching, and its kernels in a row, for which
    the thread waits. `kernels` and `host` may be functions of the iteration's number, and `kernels`
    may give pairs. The iterations in `lost` lack their GPU work.
    """
    thread = {"pid": pid, "tid": pid}
    now = start_up * US
    if start_up:
        export.range(0, now, "set up", **thread)
    for index in range(count):
        start = now
        now += round((host(index) if callable(host) else host) * US)
        if name:
            export.range(start, now, "load", **thread)
        work = kernels(index) if callable(kernels) else kernels
        work = list(work.items() if isinstance(work, dict) else work)
        launches = [export.call(now + 10 * i, now + 10 * i + 10, **thread)
                    for i in range(len(work))]
        waiting, now = now + 10 * len(work), now + US
        for launch, (kernel, time) in zip(launches, work):
            end = now + round(time * US) + (warm_up * US if not index else 0)
            if index not in lost:
                export.kernel(now, end, kernel, correlation=launch, pid=pid, device=device)
            now = end
        export.call(waiting, now, "cudaDeviceSynchronize", **thread)
        if name:
            export.range(start, now, name, **thread)


class Pairs(Case):
    def loop(self, file, **options):
        path = self.folder / (file + ".sqlite")
        path.parent.mkdir(exist_ok=True)
        with self.export(file + ".sqlite") as export:
            write_loop(export, **options)
        return path

    def pair(self, before, after):
        return self.loop("before", **before), self.loop("after", **after)
