"""Roofline charts for synthetic Nsight Compute files, and a profile that fills the kernel page.

The GPU runs at 1 GHz. Each cycle it can do 8000 FP32, 4000 FP64 or 64000 tensor operations, and
move 1000 bytes of DRAM or 4000 of L2.
"""
from synthetic_ncu import (COMPUTE, INFORMATION, MEMORY, Report, field, reference, repeated,
                           sample_report, steps)

CLOCK = "sm__cycles_elapsed.avg.per_second"
TENSOR_BUSY = "sm__pipe_tensor_cycles_active.avg.pct_of_peak_sustained_elapsed"
PEAK_BYTES = {"dram": 1000, "lts": 4000}
MARKUP = "<img src=x onerror=alert(1)>"


def per_cycle(terms):
    """A sum of references, times the clock."""
    return field(3, repeated(1, terms) + field(2, reference(CLOCK, "")))


def chart(entries, capability=None):
    """Each entry has the references that its work adds up, its peak's metric and a memory unit."""
    ceilings = [field(1, per_cycle([reference(peak, "")]))
                + field(2, per_cycle([reference(f"{unit}__bytes.sum.peak_sustained", "")]))
                for _, peak, unit in entries]
    points = [field(1, per_cycle(terms))
              + field(2, field(2, reference(f"{unit}__bytes.sum.per_second", "")))
              + field(3, field(1, MARKUP)) for terms, _, unit in entries]
    return (field(6, repeated(4, ceilings) + repeated(5, points))
            + (field(200, field(1, capability) + field(2, capability)) if capability else b""))


def instruction(opcode):
    return f"smsp__sass_thread_inst_executed_op_{opcode}_pred_on.sum.per_cycle_elapsed"


def scalar_entry(result, letter, peak, adds, fused, unit="dram"):
    """A multiply-add is named twice, as in the release of 2020."""
    peak_metric = f"derived__sm__sass_thread_inst_executed_op_{letter}fma_pred_on_x2"
    result.metric(peak_metric, peak)
    result.metric(instruction(letter + "add"), float(adds))
    result.metric(instruction(letter + "fma"), float(fused))
    terms = [reference(instruction(letter + name), "") for name in ("add", "fma", "fma")]
    return terms, peak_metric, unit


def tensor_entry(result, path, work, peak=64000, unit="dram"):
    metric = f"sm__ops_path_tensor_{path}.sum."
    result.metric(metric + "per_cycle_elapsed", float(work))
    result.metric(metric + "peak_sustained", peak)
    return [reference(metric + "per_cycle_elapsed", "")], metric + "peak_sustained", unit


def add_roofline(result, fp32=(0, 0), fp64=(0, 0), dram=500e9, l2=1000e9):
    """The overview's chart. A precision is its additions and multiply-adds in each cycle."""
    result.metric(CLOCK, 1e9)
    for unit, traffic in (("dram", dram), ("lts", l2)):
        result.metric(f"{unit}__bytes.sum.peak_sustained", PEAK_BYTES[unit])
        result.metric(f"{unit}__bytes.sum.per_second", float(traffic))
    result.section("Roofline", 11, items=[chart([scalar_entry(result, "f", 8000, *fp32),
                                                 scalar_entry(result, "d", 4000, *fp64)])])
    return result


def full_profile():
    """Every report has data in it."""
    report = sample_report()
    for result in report.results:
        add_roofline(result, fp32=(200, 400))
    return report


def paged_report(has_samples=True):
    """Three launches of `gemm`, of which result 2 is the median, and one with a hostile name."""
    report = Report()
    for duration, compute in ((30_000, 70.0), (10_000, 90.0), (20_000, 82.5)):
        gemm = add_roofline(report.result("gemm", duration), fp32=(600, 3000))
        gemm.metric(COMPUTE, compute)
        gemm.metric(MEMORY, 50.0)
        gemm.metric("sm__warps_active.avg.pct_of_peak_sustained_active", 40.0)
        gemm.metric("sm__maximum_warps_per_active_cycle_pct", 50.0)
        gemm.section("Speed Of Light", 10, [reference(COMPUTE, "Compute (SM) Throughput")])
        gemm.stalls({0x0: {"wait": 5}, 0x20: {"long_scoreboard": 15}}, 2048)
        gemm.advice("Speed Of Light", "Small", "A little.", speedup=12.0)
        gemm.advice("Speed Of Light", "Remark", "All is well.", sort=INFORMATION)
        gemm.advice("Speed Of Light", "Large", "See https://docs.nvidia.com/a/b.html#c, "
                    "https://docs.nvidia.com.example.org/a or javascript:alert(1).", speedup=30.0)
    odd = report.result(MARKUP, 4000)
    odd.section(MARKUP, 1, [reference("gpu__time_duration.sum", "</table>" + MARKUP)])
    odd.advice(MARKUP, MARKUP, f"`{MARKUP}` \x1b[2J \uffff", speedup=5.0)
    if has_samples:
        odd.pass_group(steps(50_000, 1000, 8), {"sm__cycles_active.avg": [9, 9, 9, 1, 2, 3, 6, 9]},
                       workload=(53_000, 57_000), interval_time=1000)
    return report
