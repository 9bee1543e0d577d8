"""Writes the fuzzers' seeds, all generated: seeds.py BUILD FOLDER."""
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

TOOLS = Path(__file__).resolve().parents[2] / "tools"
sys.path[:0] = [str(TOOLS), str(TOOLS.parent / "tests" / "cli")]
from memory_captures import TRIMMED, pool_change, usage, write_training  # noqa: E402
from rooflines import paged_report  # noqa: E402
from synthetic import DOMAIN_CREATED, START_END, Export, global_id  # noqa: E402
from synthetic_cubin import sample_program  # noqa: E402
from synthetic_nvprof import program  # noqa: E402
from synthetic_pytorch import training  # noqa: E402


def cuda(export):
    export.gpu(0, 0, "bus")
    export.thread("main")
    export.range(0, None, "lib", style=DOMAIN_CREATED, domain=1)
    export.range(5, 900, "x" * 700, style=START_END, domain=1)
    export.range(7, None, "open")
    for start in range(0, 3000, 100):
        export.range(start, start + 90, "step")
        export.kernel(start + 20, start + 60, "ncclKernel" if start % 300 else "k",
                      correlation=export.call(start, start + 10))
    export.copy(70, 80, correlation=export.call(15, 85, "cudaMemcpy_v3020"))
    export.event("PROFILER_OVERHEAD", 1, 4, "flush")


def cpu(export):
    export.sample(5, ["f", "main"])
    export.running(0, 50)
    export.event("OSRT_API", 0, 90, "poll", callchainId=export.stack("OSRT_CALLCHAINS", ["poll"]))
    for end in (10, 20, 50):
        export.event("DX12_API", end - 1, end, "IDXGISwapChain::Present")
    for table in ("START", "STOP"):
        export.event(f"WDDM_QUEUE_PACKET_{table}_EVENTS", len(table), 9, "", context=1)
    for tag in (8, 7):
        export.row("FECS_EVENTS", tag=tag, contextId=1, timestamp=20 - tag, globalPid=global_id())


def counters(export):
    export.kernel(0, 100)
    export.metric(0, 1, "SM Active", [(0, 100), (10, 0)])
    export.metric(0, 1, "DLA0 Active", [(0, 40), (10, 0)], "SOC_METRICS")
    for number, name in enumerate(("dla_begin", "dla_end", "raw_syscalls:sys_enter")):
        export.row("GENERIC_EVENT_TYPES", typeId=number, sourceId=1, nameId=export.string(name))
        export.row("GENERIC_EVENTS", genericEventId=number, timestamp=number, typeId=number,
                   data='{"common_pid": 1}' if number else None)
        export.row("GENERIC_EVENT_DATA", genericEventId=number, fieldIdx=0, intVal=1)


def memory(export):
    write_training(export)
    usage(export, 30, 0x100, 30, pool=(0x100, 200, 130))
    usage(export, 40, 0x180, -60, pool=(0x100, 200, 130))
    usage(export, 50, 0x700, -5)
    pool_change(export, 60, TRIMMED, 0x100, 100, 70)


def libraries(export):
    export.call(0, 9, correlation=1)
    export.call(1, 8, correlation=1, eventClass=67,
                callchainId=export.stack("CUDA_CALLCHAINS", ["launch", "main"]))
    for table, details in ("LAUNCH", {"numGangs": 4}), ("DATA", {"bytes": 8}), ("OTHER", {}):
        export.event(f"CUPTI_ACTIVITY_KIND_OPENACC_{table}", 0, 10, table, lineNo=7,
                     srcFile=export.string("a.c"), **details)
    for table in "ENCODER", "DECODER", "JPEG":
        export.event(f"NVVIDEO_{table}_API", 10, 20, table)
    for tag in (8, 7):
        export.row("GPU_CONTEXT_SWITCH_EVENTS", tag=tag, contextId=1, timestamp=20 - tag,
                   globalPid=global_id(), gpuId=0)


def write_traces(folder):
    trace = training(1, 1, baseTimeNanoseconds=1, host_name="node")
    trace.memory(5, 4096, 512, 512)
    trace.on_gpu("cuda_sync", 7, 8, "Event Sync", trace.call(6, 9, "cudaEventSynchronize"),
                 wait_on_stream=7, wait_on_cuda_event_record_corr_id=1)
    trace.kernel(20, 30, "_ZN2nn1fIfEEvPT_i", trace.call(10, 15, "hipExtModuleLaunchKernel"))
    for category in ("overhead", "python_function"):
        trace.event("X", category, "work", 11, 12)
    trace.write(folder / "new")
    training(3, 1, is_old=True).write(folder / "old.gz")
    (folder / "plain").write_text("[" + "".join(
        f'{{"ph":"{phase}","name":"a\\u00e9","pid":"p","id":1,'
        f'"ts":{time}e-1,"args":{{"a":[{{}}]}}}},'
        for time, phase in enumerate("BbEeiBC")))


SELECTIONS = ["active:by=name+gpu:every=100ns\ncsv:nohdr\n--time\n+1.5us/2µs\n--edges\ninside",
              "summary\ncolumn:5:.\n--nvtx\nstep@/2\n--kind\ngpu,api\n--name\n^k",
              "gpukernsum:nvtx-name:base\nhdoc:title=a\n--launched-in\nstep\n--any-thread",
              "gaps:min=1e1:rows=3\nmarkdown:time=us\n--track\ngpu:gpu=0:stream=7\n--pid\n100",
              "analyze:rule=gpu_gaps:gap=1\njson\n--filter-nvtx\nstep/1\n--fold-names",
              "steps\ntsv\n--times\n:1us2/+2us:,:5us/\n--nvtx-match\n^st.p\n--gpu\n9"]


def main(build, folder):
    for target in ("scanner", "report", "ncu", "pytorch", "nvprof", "selection"):
        (folder / target).mkdir(parents=True, exist_ok=True)
    for fill in (cuda, cpu, counters, memory, libraries):
        path = folder / "scanner" / fill.__name__
        with Export(path) as export:
            fill(export)
        with closing(sqlite3.connect(path)) as db:
            db.executescript("PRAGMA page_size=512; VACUUM")
        subprocess.run([build / "tests/make_report", path, folder / "report" / path.name],
                       check=True)
    subprocess.run([sys.executable, "-B", TOOLS / "synthetic_ncu.py", folder / "ncu" / "rich"],
                   check=True)
    write_traces(folder / "pytorch")
    program().write(folder / "nvprof" / "program")
    sample_program().write(folder / "ncu" / "lines")
    paged_report().write(folder / "ncu" / "roofline")
    for number, text in enumerate(SELECTIONS):
        (folder / "selection" / str(number)).write_text(text, encoding="utf-8")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
