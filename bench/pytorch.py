"""`summary` on a PyTorch trace, against Python doing no more than load it."""
from __future__ import annotations

import gzip
import json
import shutil
import sys

from harness import ROOT, TRACES, Bench, output_of, run_once, side_by_side

LOAD = "import json, sys; events = json.load(open(sys.argv[1]))['traceEvents']"
COUNT = "; print(sum(event.get('cat') == 'kernel' for event in events))"


def run(bench: Bench) -> None:
    real, generated = bench.folder / "training.json", bench.folder / "generated.json"
    packed = TRACES / "pytorch" / "training.json.gz"
    if packed.exists() and not real.exists():
        with gzip.open(packed) as source, open(real, "wb") as copy:
            shutil.copyfileobj(source, copy)
    if not generated.exists():
        run_once([sys.executable, "-B", ROOT / "tools/synthetic_pytorch.py", generated, "2500",
                  "50"])
    for path in [real] * real.exists() + [generated]:
        kernels = json.loads(output_of([bench.nspan, "stats", path, "-r", "cuda_gpu_kern_sum", "-f",
                                        "json"]))
        expected = int(output_of([sys.executable, "-c", LOAD + COUNT, path]))
        if sum(row["Instances"] for row in kernels) != expected:
            sys.exit("the numbers of kernels differ")
        peer, ours = side_by_side([sys.executable, "-c", LOAD, path],
                                  [bench.nspan, "summary", path], rounds=5)
        what = f"{path.name}, {path.stat().st_size / 1e6:.0f} MB"
        bench.report(f"{what}: json.load / summary", peer.seconds / ours.seconds, "x",
                     f"{peer.seconds:.2f} s / {ours.seconds:.2f} s", at_least=2)
        bench.report(f"{what}: their memory", peer.peak_bytes / ours.peak_bytes, "x",
                     f"{peer.peak_bytes / 1e6:.0f} MB / {ours.peak_bytes / 1e6:.0f} MB", at_least=5)
