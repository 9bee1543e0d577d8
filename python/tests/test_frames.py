"""Tables as pyarrow, pandas, Polars and DuckDB read them. nspan must be importable."""
import gc
import os
import re
import runpy
import subprocess
import sys
import tempfile
import unittest
import warnings
from pathlib import Path

import duckdb
import pandas
import polars
import pyarrow
import pyarrow.parquet

import nspan

ROOT = Path(__file__).resolve().parents[2]
sys.path[1:1] = [str(ROOT / "tools"), str(ROOT / "tests/cli")]
from cluster import write_cluster  # noqa: E402
from everything import write_everything  # noqa: E402
from sample import write_sample  # noqa: E402
from support import query  # noqa: E402

KERNEL_TIMES = """SELECT value, sum(end - start) FROM CUPTI_ACTIVITY_KIND_KERNEL
                  JOIN StringIds ON id = demangledName GROUP BY value"""


def reunited(table):
    """Its rows through Arrow, with the texts of a mixed column put back."""
    arrow = pyarrow.table(table)
    arrow.validate(full=True)
    rows = arrow.to_pylist()
    for extra in set(arrow.column_names) - set(table.columns):
        for row in rows:
            if (text := row.pop(extra)) is not None:
                row[extra.removesuffix("_text")] = text
    return rows


def cell_by_cell(table):
    """Its rows without Arrow, with the integers among reals as reals."""
    reals = {name for name in table.columns if float in map(type, table[name])}
    return [{name: float(value) if name in reals and isinstance(value, int) else value
             for name, value in row.items()} for row in table]


class Frames(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        folder = tempfile.TemporaryDirectory()
        cls.addClassCleanup(folder.cleanup)
        cls.folder = Path(folder.name)
        cls.path, cls.profile = cls.folder / "run.sqlite", cls.folder / "kernel.ncu-rep"
        write_sample(cls.path)
        subprocess.run([sys.executable, "-B", ROOT / "tools/synthetic_ncu.py", cls.profile],
                       check=True)
        cls.expected = dict(query(cls.path, KERNEL_TIMES))

    def setUp(self):
        self.enterContext(warnings.catch_warnings(action="ignore", category=nspan.Note))
        self.run_ = nspan.open(self.path)

    def test_every_table_of_every_report_reaches_every_library(self):
        names = nspan.catalogue()["reports"]["name"]
        of_profiles = [name for name in names if name.startswith(("pm_", "kernel"))]
        everything = write_everything(self.folder / "everything.sqlite")
        for run, asked in ((nspan.open(everything), set(names) - set(of_profiles)),
                           (nspan.open(self.profile), [*of_profiles, "cuda_api_sum"])):
            for name in asked:
                answer = run.report(name)
                for table in [answer] if isinstance(answer, nspan.Table) else answer.values():
                    with self.subTest(report=name, table=table.name):
                        self.assertEqual(reunited(table), cell_by_cell(table))
                        rows = table.to_arrow().to_pylist()
                        self.assertEqual(table.to_polars().to_dicts(), rows)
                        frame = table.to_pandas().astype(object)
                        self.assertEqual(frame.where(frame.notna(), None).to_dict("records"), rows)
                        self.assertEqual(duckdb.sql('FROM "table"').fetchall(),
                                         [tuple(row.values()) for row in rows])

    def test_sums_equal_those_of_sqlite(self):
        kernels = self.run_.spans(kind="kernel")
        by_name = kernels.to_pandas().groupby("name", observed=True)
        self.assertEqual(by_name["duration_ns"].sum().to_dict(), self.expected)
        self.assertEqual(dict(polars.DataFrame(kernels).group_by("name").agg(
            polars.col("duration_ns").sum()).rows()), self.expected)
        self.assertEqual(dict(duckdb.sql(
            "SELECT name, sum(duration_ns) FROM kernels GROUP BY name").fetchall()), self.expected)

    def test_numbers_are_shared_and_names_are_a_dictionary(self):
        kernels = self.run_.spans(kind="kernel")
        first, second = pyarrow.table(kernels), kernels.to_arrow()
        self.assertEqual(*(table["start_ns"].chunk(0).buffers()[1].address
                           for table in (first, second)))
        self.assertEqual(first["name"].chunk(0).dictionary.to_pylist(), sorted(self.expected))
        self.assertEqual(first.schema.field("bytes").metadata, {b"type": b"size", b"unit": b"B"})

    def test_a_frame_is_exact_and_the_user_s_own(self):
        table = self.run_.sql(f"SELECT {2 ** 62 + 1} AS a, 1 AS b, 0.5 AS c, 'x' AS d "
                              "UNION ALL SELECT NULL, 2, 1.5, 'y'")
        before, frame = list(table), table.to_pandas()
        self.assertEqual(list(map(str, frame.dtypes)), ["Int64", "int64", "float64", "category"])
        self.assertEqual(frame["a"][0], 2 ** 62 + 1)
        for column, value in zip("abcd", (7, 7, 7.0, "y")):
            frame.loc[0, column] = value
        self.assertEqual(frame.iloc[0].tolist(), [7, 7, 7.0, "y"])
        self.assertEqual(list(table), before)

    def test_an_empty_table_has_the_schema_of_a_full_one(self):
        for name in ("spans", "launches", "cuda_gpu_kern_sum"):
            empty = self.run_.report(name, name="^no such name$").to_arrow()
            self.assertEqual((empty.num_rows, empty.schema),
                             (0, self.run_.report(name).to_arrow().schema))

    def test_arrays_outlive_their_table_and_run(self):
        column = nspan.open(self.path).spans(kind="kernel").to_arrow()["duration_ns"]
        gc.collect()
        self.run_.spans()  # would reuse freed memory
        self.assertEqual(sum(column.to_pylist()), sum(self.expected.values()))

    def test_dropping_a_stream_keeps_the_exception_in_flight(self):
        with self.assertRaises(ZeroDivisionError):
            print(self.run_.spans().__arrow_c_stream__(), 1 / 0)

    def test_a_frame_s_own_numbers_select(self):
        kernel = self.run_.spans(kind="kernel").to_pandas().nlargest(1, "duration_ns").iloc[0]
        found = self.run_.spans(kind="kernel", time=(kernel.start_ns, kernel.end_ns),
                                gpu=pandas.Series([kernel.gpu]), stream=kernel.stream)
        self.assertEqual(found["duration_ns"], [kernel.duration_ns])

    def test_the_example(self):
        main = runpy.run_path(str(ROOT / "examples/plot_kernels.py"))["main"]
        main(str(self.path), self.folder / "out")
        written = pyarrow.parquet.read_table(self.folder / "out/kernels.parquet")
        self.assertEqual(written.to_pylist(), list(self.run_.launches(kind="kernel")))

    def test_the_code_of_the_manual_runs(self):
        self.addCleanup(os.chdir, os.getcwd())
        os.chdir(self.folder)
        for name in ("before", "after", "job"):
            Path(name).mkdir()
            write_cluster(Path(name), 2, straggler=1)
        page = (ROOT / "docs/python.md").read_text(encoding="utf-8")
        blocks = [block for block in re.findall(r"```python\n(.*?)```", page, re.S)
                  if ".view(" not in block]
        names = {"print": lambda *_: None}
        exec("\n".join(blocks), names)
        self.assertEqual(len(names["kernels"]),
                         query(self.path, "SELECT count(*) FROM CUPTI_ACTIVITY_KIND_KERNEL")[0][0])
