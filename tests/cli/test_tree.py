"""The source keeps its layers, and the commands in the docs work."""
import os
import re
import shlex
import shutil
import subprocess
import sys

from support import BUILD, ROOT, Case, rows, run
from cluster import write_cluster

MAY_INCLUDE = {"base": "", "source": "base", "model": "base", "import": "base source model",
               "cupti": "base model", "analysis": "base model",
               "report": "base model analysis cupti",
               "output": "base model analysis report", "job": "base model import analysis report"}


class Layers(Case):
    def test_includes_point_one_way(self):
        for layer, others in MAY_INCLUDE.items():
            for path in (ROOT / "src" / layer).rglob("*.[ch]"):
                included = set(re.findall(r'#include "(\w+)/', path.read_text(encoding="utf-8")))
                self.assertLessEqual(included, {layer, *others.split()}, path)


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
        for name in ("job", "before", "after"):
            (self.folder / name).mkdir()
            write_cluster(self.folder / name, 4, straggler=2)
        os.symlink(ROOT / "examples", self.folder / "examples")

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

    def test_every_report_is_documented_and_every_link_leads_somewhere(self):
        text = "".join(page.read_text(encoding="utf-8") for page in self.PAGES)
        self.assertEqual([row["name"] for row in rows("reports")
                          if f"`{row['name']}" not in text], [])
        for page in self.PAGES:
            for target in re.findall(r"\]\((?!http|#)([^)#]+)", page.read_text(encoding="utf-8")):
                self.assertTrue((page.parent / target).exists(), (page, target))
