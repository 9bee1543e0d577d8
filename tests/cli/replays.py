"""A capture whose kernels last longer or shorter in each replay than their measured duration."""
from synthetic_ncu import CYCLES, DRAM, EXTRA, Report, steps

FILLERS = [f"pmsampling:l1tex__filler_{number}.sum" for number in range(40)]

# By result and metric, over the kernel's run in that metric's replay.
MEANS = {(0, CYCLES): 15, (0, DRAM): 4, (0, EXTRA): 4, (1, CYCLES): 60, (2, CYCLES): 5}


def replayed_report(fillers=FILLERS):
    """On the common axis the spans are 2 to 7 us, 11 to 15 us and 17 to 18 us, of 20 us."""
    report = Report()
    first = report.result("ns::first<float>", 5000)
    first.timelines({90: {"SM": [(CYCLES, "SM Active Cycles")],
                          "DRAM": [(DRAM, "DRAM Throughput")],
                          "L1": [(name, name[-12:-4]) for name in fillers]}})
    first.pass_group(steps(1000, 1000, 10), {CYCLES: [0, 0, 10, 20, 0, 0, 0, 0, 0, 0]},
                     workload=(3000, 5000))
    rising = [9, 9, 1, 2, 3, 4, 5, 6, 7, 9]
    first.pass_group(steps(1000, 1000, 10), dict.fromkeys([DRAM, EXTRA, *fillers], rising),
                     workload=(3000, 10_000))
    # Another context has the GPU for the middle two of its four samples.
    report.result("second", 4000).pass_group(
        steps(1000, 1000, 6), {CYCLES: [900, 50, 900, 900, 70, 900]},
        switches=[(2000, 1), (3000, 0), (5000, 1), (6000, 0)])
    report.result("ns::first<float>", 1000).pass_group(
        steps(1000, 1000, 4), {CYCLES: [0, 4, 6, 0]}, workload=(2000, 4000))
    return report
