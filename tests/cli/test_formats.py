"""Every report's own output in every format holds the rows of its JSON."""
import csv
import html
import io
import itertools
import json
import re

from support import TRACES, Case, needs_traces, read_csv, run
from everything import has_rows, pm_report_names, report_names, write_everything
from rooflines import full_profile


def parse(text):
    """JSON, with each number as the text that it was printed as."""
    return json.loads(text, parse_int=str, parse_float=str)


def plain_cells(row):
    """As the formats for programs print them. JSON text is left out, as its spacing differs."""
    return [None if isinstance(cell, (dict, list)) else cell or "" for cell in row.values()]


def html_rows(text):
    """With the picture of a strip as the blocks that the other formats have."""
    text = re.sub(r'<svg[^>]*"Eighths: (\d+)".*?</svg>',
                  lambda strip: "".join("·▁▂▃▄▅▆▇█"[int(digit)] for digit in strip[1]), text)
    return [[html.unescape(cell).strip() for cell in re.findall("<td[^>]*>(.*?)</td>", row, re.S)]
            for row in re.findall("<tr>(<td.*?)</tr>", text, re.S)]


def markdown_rows(text):
    tables = re.findall(r"^\|[-:|]+\|\n((?:\|.*\n)*)", text, re.M)
    return [[html.unescape(re.sub(r"\\(.)", r"\1", cell)).strip()
             for cell in re.split(r"(?<!\\)\|", line)[1:-1]]
            for table in tables for line in table.splitlines()]


class Formats(Case):
    def outputs(self, path, names, form):
        """Each report's own file."""
        folder = self.folder / f"{path.name} {form}"
        folder.mkdir()
        run("stats", path, "-r", ",".join(names), "--limit", 9, "-f", form, "-o", folder / "out")
        return {file.stem.removeprefix("out_"): file.read_text() for file in folder.iterdir()}

    def assert_in_order(self, rows, text):
        place = 0
        text = "".join(text.split())
        for cell in ("".join(cell.split()) for row in rows for cell in row if cell):
            place = text.find(cell, place)
            self.assertGreaterEqual(place, 0, cell)
            place += len(cell)

    def check_records(self, tables, found):
        """`found` is CSV or TSV, as rows."""
        expected = [row for table in tables.values() if table
                    for row in (list(table[0]), *map(plain_cells, table))]
        # An empty line follows each table, and a title may precede it.
        blocks = [[row for row in block if not (len(row) == 1 and row[0].startswith("# "))]
                  for is_table, block in itertools.groupby(found, bool) if is_table]
        found = [row for block in blocks if len(block) > 1 for row in block]
        self.assertEqual(len(found), len(expected))
        for ours, theirs in zip(found, expected):
            self.assertEqual([None if wanted is None else cell.removeprefix("'")
                              for cell, wanted in zip(ours, theirs)], theirs)

    def check_for_programs(self, tables, text):
        rows = [row for table in tables.values() for row in table]
        lines = [parse(line) for line in text["jsonl"].splitlines()]
        self.assertEqual(lines, [{"table": name, **row} if name else row
                                 for name, table in tables.items() for row in table])
        self.check_records(tables, read_csv(text["csv"]))
        self.check_records(tables, list(csv.reader(io.StringIO(text["tsv"]), delimiter="\t")))
        for form in ("column:nofmt:nolimit", "table:nofmt:nolimit"):
            self.assert_in_order(map(plain_cells, rows), text[form])

    def check_for_people(self, name, tables, text):
        """They round numbers and leave columns out, all in the same way."""
        unseen = ["overview", "kernels", "unused_gpus"] if name == "summary" else []
        unseen += {"stragglers": ["stragglers"], "kernel": ["stalls"]}.get(name, [])
        unseen += ["ranges"] if tables.get("folded_ranges") else []
        unseen += ["processes"] if name == "why" and len(tables["processes"]) == 1 else []
        if name in ("summary", "stragglers"):  # programs get their released tables first
            listed = parse(run("reports", name, "-f", "json").stdout)
            tables = {row["table"]: tables[row["table"]] for row in listed}
        rows = [row for key, table in tables.items() for row in table if key not in unseen]
        shown = html_rows(text["htable"])
        self.assertEqual(len(shown), len(rows))
        for cells, row in zip(shown, rows):
            self.assertTrue({cell.replace(",", "") for cell in cells if cell} & {
                cell.replace(",", "").strip() for cell in plain_cells(row) if cell}, (cells, row))
        self.assertEqual(html_rows(text["hdoc"]), shown)
        for cells, row in zip(shown, rows):
            # :nolimit keeps the kernel's name whole.
            if "name" in row and {"gpu_time_pct", "gain_ns", "bound"} & row.keys():
                cells[0 if "verdict" in row else -1] = row["name"]
        self.assertEqual(markdown_rows(text["markdown:nolimit"]), shown)
        for form in ("column:nolimit", "table:nolimit"):
            self.assert_in_order(shown, text[form])

    def check(self, path, names):
        """Returns each report's tables."""
        forms = ("json jsonl csv tsv htable hdoc markdown:nolimit column:nolimit table:nolimit "
                 "column:nofmt:nolimit table:nofmt:nolimit").split()
        outputs = {form: self.outputs(path, names, form) for form in forms}
        found = {}
        for name in names:
            tables = parse(outputs["json"][name])
            found[name] = tables if isinstance(tables, dict) else {"": tables}
            if not any(found[name].values()):
                continue
            with self.subTest(path=path.name, report=name):
                text = {form: outputs[form][name] for form in forms}
                self.check_for_programs(found[name], text)
                self.check_for_people(name, found[name], text)
        return found

    def test_generated_captures(self):
        for path, names in ((write_everything(self.path), report_names()),
                            (full_profile().write(self.folder / "a.ncu-rep"), pm_report_names())):
            self.assertEqual([name for name, tables in self.check(path, names).items()
                              if not has_rows(tables)], [])

    @needs_traces
    def test_a_real_capture(self):
        found = self.check(TRACES / "power-iteration/power_iteration__baseline.sqlite",
                           report_names())
        self.assertTrue(has_rows(found["cuda_gpu_trace"]) and has_rows(found["nvtx_tree"]))
