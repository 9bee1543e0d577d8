"""From a capture to a plot and a Parquet file: python plot_kernels.py CAPTURE OUTPUT_FOLDER

Needs nspan, pandas, pyarrow and matplotlib.
"""
import sys
from pathlib import Path

import pyarrow
import pyarrow.parquet
from matplotlib import colormaps
from matplotlib.figure import Figure

import nspan


def main(capture: str, folder: Path) -> None:
    launches = nspan.open(capture).launches(kind="kernel")
    if not launches:
        sys.exit(f"{capture} has no kernels")
    folder.mkdir(parents=True, exist_ok=True)
    pyarrow.parquet.write_table(pyarrow.table(launches), folder / "kernels.parquet")

    kernels = launches.to_pandas()
    figure = Figure(figsize=(11, 4.5), layout="constrained")
    totals, timeline = figure.subplots(1, 2, width_ratios=[1, 2])
    by_class = kernels.groupby("class", observed=True)
    total_ms = by_class["duration_ns"].sum().sort_values() / 1e6
    for (name, milliseconds), colour in zip(total_ms.items(), colormaps["tab20"].colors):
        own = by_class.get_group(name)
        totals.barh(name, milliseconds, color=colour)
        timeline.plot(own["start_ns"] / 1e9, own["duration_ns"] / 1e3, ".", ms=3, color=colour)
    totals.set(title="Kernel time by class", xlabel="sum of durations (ms)")
    timeline.set(title="Each kernel", xlabel="start (s)", ylabel="duration (µs)", yscale="log")
    figure.savefig(folder / "kernels.png", dpi=120)
    print(f"{len(kernels):,} kernels: wrote kernels.parquet and kernels.png in {folder}")


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(sys.argv[1], Path(sys.argv[2]))
