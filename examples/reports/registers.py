#!/usr/bin/env python3
# summary: Kernels by registers per thread; needs a .sqlite export
import csv
import sqlite3
import sys
from pathlib import Path

path, start, end = Path(sys.argv[1]), int(sys.argv[2]), int(sys.argv[3])
export = sqlite3.connect(path.as_uri() + "?immutable=1", uri=True)
out = csv.writer(sys.stdout)
out.writerow(["registers", "count", "total_ns"])
out.writerows(export.execute(
    "SELECT registersPerThread, count(*), sum(min(end, :end) - max(start, :start)) "
    "FROM CUPTI_ACTIVITY_KIND_KERNEL WHERE end > :start AND start < :end "
    "GROUP BY 1 ORDER BY 1 DESC", {"start": start, "end": end}))
