"""Writes the rows of Nsight Systems' memory tables."""
from support import synthetic

MB = 1000_000
ALLOCATED, FREED = 0, 1
CREATED, DESTROYED, TRIMMED = 1, 2, 3
MANAGED, STATIC = 4, 5


def usage(export, time, address, size, kind=synthetic.DEVICE, *, pid=synthetic.PID, device=0,
          correlation=0, pool=None, **more):
    """A negative size is a free. `pool` is its address, size and use, which for a free is the use
    before it."""
    columns = ("localMemoryPoolAddress", "localMemoryPoolSize", "localMemoryPoolUtilizedSize")
    export.row("CUDA_GPU_MEMORY_USAGE_EVENTS", start=time, globalPid=synthetic.global_id(pid),
               deviceId=device, contextId=1, address=address, pc=0, bytes=abs(size), memKind=kind,
               memoryOperationType=FREED if size < 0 else ALLOCATED, correlationId=correlation,
               **dict(zip(columns, pool or ())), **more)


def pool_change(export, time, operation, address, size, used):
    export.row("CUDA_GPU_MEMORY_POOL_EVENTS", start=time, globalPid=synthetic.global_id(),
               deviceId=0, address=address, operationType=operation, poolType=1,
               localMemoryPoolSize=size, localMemoryPoolUtilizedSize=used)


def name_stream(export, stream, name, pid=synthetic.PID, context=1):
    export.row("TARGET_INFO_NVTX_CUDA_STREAM", name=name, hwId=0, vmId=1, processId=pid,
               deviceId=0, contextId=context, streamId=stream)


def write_training(export):
    """In 1,000 ns, the GPU's memory goes to 100 MB, to 400, to 450 at 505 ns, and back to 100."""
    def change(time, address, size, kind=synthetic.DEVICE):
        call = export.call(time - 5, time + 5, "cudaFree_v3020" if size < 0 else "cudaMalloc_v3020")
        usage(export, time, address, size, kind, correlation=call)

    export.range(0, 150, "load", int64Value=-7)
    export.range(200, 1000, "step 1")
    export.range(250, 400, "forward", doubleValue=0.5, category=3)
    export.range(450, 700, "backward")
    usage(export, 20, 0x50, 16, STATIC, name="table")
    change(50, 0x9000, 8 * MB, synthetic.PINNED)
    change(105, 0x1000, 100 * MB)
    change(305, 0x2000, 200 * MB)
    change(355, 0x3000, 100 * MB)
    change(505, 0x4000, 50 * MB)
    change(605, 0x2000, -200 * MB)
    change(805, 0x3000, -100 * MB)
    change(905, 0x4000, -50 * MB)
    export.kernel(400, 500, "gemm")
    export.kernel(600, 700, "gemm", stream=8)
    name_stream(export, 7, "<b>compute</b>")
