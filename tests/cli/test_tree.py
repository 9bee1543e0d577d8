"""The source keeps its layers, and the commands in the docs work."""
import graphlib
import os
import re
import shlex
import shutil
import subprocess
import sys
from collections import Counter

from support import BUILD, ROOT, Case, rows, run
from synthetic_nvprof import program as nvprof_program
from synthetic_pytorch import training
from cluster import write_cluster

# Each folder may include itself, those named here, and whatever those may include.
BELOW = {"base": "", "source": "base", "model": "base", "table": "base", "import": "source model",
         "cupti": "model", "select": "model", "analysis": "select", "timeline": "analysis",
         "reports": "timeline table cupti", "output": "reports", "engine": "reports import",
         "record": "cupti"}
FRONT_ENDS = {"sql": "engine", "api": "engine output sql", "server": "engine output",
              "cli": "engine output sql server record", "programs": "cli"}
SOURCES = {path.relative_to(ROOT / "src").as_posix(): path.read_text(encoding="utf-8")
           for path in (ROOT / "src").rglob("*.[ch]")}


def folder_of(path):
    return path.split("/")[0]


def includes_of(path):
    return [name for name in re.findall(r'#include "(.+)"', SOURCES[path]) if name in SOURCES]


def reach_of(folder):
    return {folder}.union(*map(reach_of, {**BELOW, **FRONT_ENDS}[folder].split()))


class Layers(Case):
    def test_includes_point_one_way(self):
        for path in SOURCES:
            allowed = reach_of(folder_of(path))
            if folder_of(path) in FRONT_ENDS:
                allowed -= {"source", "import"}
            self.assertLessEqual(set(map(folder_of, includes_of(path))), allowed, path)

    def test_no_files_include_each_other_in_a_circle(self):
        uses = {}
        for path in SOURCES:
            uses.setdefault(path[:-2], set()).update(
                name[:-2] for name in includes_of(path) if name[:-2] != path[:-2])
        self.assertEqual(len(list(graphlib.TopologicalSorter(uses).static_order())), len(uses))

    def test_the_injected_library_uses_no_other_code(self):
        for path in SOURCES:
            for name in includes_of(path) if path.startswith("record/inject/") else ():
                self.assertRegex(name, r"^record/(inject/.*|spool|os_calls|gpu_query)\.h$", path)

    def test_only_the_engine_opens_selects_loads_and_runs(self):
        for call, home in (("trace_open(", "import"), ("selection_create(", "select"),
                           ("trace_load(", "model"), ("report->run(", "engine")):
            callers = {folder_of(path) for path, text in SOURCES.items() if call in text}
            self.assertEqual(callers, {"engine", home}, call)

    def test_only_importers_say_how_to_profile(self):
        advisers = {folder_of(path) for path, text in SOURCES.items() if "nsys profile" in text}
        self.assertEqual(advisers, {"import"})

    def test_no_two_structs_share_a_name(self):
        names = Counter(name for text in SOURCES.values()
                        for name in re.findall(r"^[a-z ]*struct (\w+) \{", text, re.M))
        self.assertEqual([name for name, count in names.items() if count > 1], [])


class Docs(Case):
    PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]

    def commands(self):
        for page in self.PAGES:
            for block in re.findall(r"```sh\n(.*?)```", page.read_text(encoding="utf-8"), re.S):
                yield from re.findall(r"^nspan .*", block.replace("\\\n", ""), re.M)
        for command in re.findall(r"^  (\w+)  ", run("--help").stdout, re.M):
            yield from re.findall(r"^  (nspan .*)", run(command, "--help").stdout, re.M)

    def lay_out_files(self):
        self.sample()
        for name in ("run.sqlite", "before.sqlite", "after.sqlite"):
            shutil.copy(self.path, self.folder / name)
        subprocess.run([BUILD / "tests/make_report", self.path, self.folder / "run.nsys-rep"],
                       check=True)
        subprocess.run([sys.executable, "-B", ROOT / "tools/synthetic_ncu.py",
                        self.folder / "kernel.ncu-rep"], check=True)
        for name in ("before.ncu-rep", "after.ncu-rep"):
            shutil.copy(self.folder / "kernel.ncu-rep", self.folder / name)
        for name in ("job", "before", "after"):
            (self.folder / name).mkdir()
            write_cluster(self.folder / name, 4, straggler=2)
        training().write(self.folder / "trace.json")
        nvprof_program().write(self.folder / "run.nvvp")
        os.symlink(ROOT / "examples", self.folder / "examples")
        (self.folder / "train").write_text("#!/bin/sh\nsleep 0.01\n")
        (self.folder / "train").chmod(0o755)

    def test_every_command_runs(self):
        self.lay_out_files()
        commands = set(self.commands())
        self.assertGreater(len(commands), 40)
        for command in sorted(commands):
            words = shlex.split(command, comments=True)[1:]
            if words[0] == "view":
                words.append("--help")  # it would serve for ever; this still checks its flags
            with self.subTest(command):
                # CUPTI is hidden, as a sanitized build cannot load it; test_pm_plan.py uses it.
                done = run(*words, cwd=self.folder, status=None,
                           env={**os.environ, "NSPAN_CUPTI": str(self.folder)})
                self.assertTrue(done.returncode == 0 or "CUPTI" in done.stderr, done.stderr)

    def test_a_new_report_is_one_file_and_one_row(self):
        self.assertIn((ROOT / "tests/example/copies.c").read_text(encoding="utf-8"),
                      (ROOT / "docs/architecture.md").read_text(encoding="utf-8"))
        for rank in range(2):
            with self.export(f"rank{rank}.sqlite") as export:
                export.copy(0, 100, 10 + rank)
                export.copy(500, 600, 99)
        program = BUILD / "tests/nspan_with_example"
        self.assertIn("largest_bytes", run("reports", "copies", program=program).stdout)
        done = run("stats", self.folder, "-r", "copies", "--time", "60/200", "--fold-names",
                   "-f", "csv", program=program)
        self.assertEqual(done.stdout.split(), ["gpu,total_ns,largest_bytes", "0,80,11"])
        self.assertIn("--fold-names does not apply to copies", done.stderr)

    def test_every_report_is_documented_and_every_link_leads_somewhere(self):
        text = "".join(page.read_text(encoding="utf-8") for page in self.PAGES)
        self.assertEqual([row["name"] for row in rows("reports")
                          if f"`{row['name']}" not in text], [])
        for page in self.PAGES:
            for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)",
                                             page.read_text(encoding="utf-8")):
                linked = page.parent / target if target else page
                self.assertTrue(linked.exists(), (page, target))
                if anchor:
                    headings = re.findall(r"^#+ (.*)", linked.read_text(encoding="utf-8"), re.M)
                    self.assertIn(anchor, [re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-")
                                           for text in headings], (page, target))
