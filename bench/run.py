"""Runs the benchmarks: all the usual ones, or those named. `scale` runs only when it is named."""
import importlib
import sys

from harness import Bench

USUAL = ["core", "windows", "nsys_rep", "pytorch", "ranks", "viewer", "shapes", "data_frame",
         "growth", "record", "release"]

if __name__ == "__main__":
    bench = Bench()
    for name in sys.argv[1:] or USUAL:
        print(f"\n== {name}", flush=True)
        importlib.import_module(name).run(bench)
    sys.exit(f"\n{bench.misses} target(s) missed" if bench.misses else 0)
