"""The wheel, and the package from a git URL, each in a clean environment outside the checkout."""
import os
import shutil
import unittest
from pathlib import Path

from installed import (OLD_LOADER, SYSROOT, Installed, PortableChecks, conda_environment, newest,
                       output_of)
from support import BUILD, ROOT, TRACES, query

TOOLS = conda_environment("test")
COUNT_KERNELS = ("import nspan, sys\n"
                 "print(len(nspan.open(sys.argv[1]).spans(kind='kernel')))")


class PythonPackage:
    """The environment has only nspan. Where a test needs pandas and the like, it borrows them."""

    @classmethod
    def install(cls, requirement, *flags):
        cls.home = cls.shared_folder() / "an environment"
        cls.python = cls.home / "bin/python"
        cls.borrowed, = map(str, TOOLS.glob("lib/python3.??/site-packages"))
        output_of(TOOLS / "bin/python", "-m", "venv", "--without-pip", cls.home)
        output_of(cls.python, "-m", "pip", "install", "--no-index", *flags, requirement,
                  PYTHONPATH=cls.borrowed, CMAKE_BUILD_PARALLEL_LEVEL=str(os.cpu_count()))
        cls.top, = cls.home.glob("lib/python3.??/site-packages/nspan")

    def kernel_count(self):
        return f"{query(self.path, 'SELECT count(*) FROM CUPTI_ACTIVITY_KIND_KERNEL')[0][0]}\n"

    def test_the_command(self):
        self.assert_runs_main_job(self.home / "bin/nspan")

    def test_it_needs_no_other_package(self):
        self.assertEqual(output_of(self.python, "-I", "-c", COUNT_KERNELS, self.sample()),
                         self.kernel_count())

    def test_the_example(self):
        example = shutil.copy(ROOT / "examples/plot_kernels.py", self.folder)
        output_of(self.python, example, self.sample(), self.folder / "out",
                  PYTHONPATH=self.borrowed)
        self.assertEqual({path.suffix: path.read_bytes()[:4]
                          for path in (self.folder / "out").iterdir()},
                         {".png": b"\x89PNG", ".parquet": b"PAR1"})


class Wheel(PythonPackage, PortableChecks, Installed):
    @classmethod
    def setUpClass(cls):
        cls.wheel = newest("nspan-*.whl")
        cls.install(cls.wheel)
        cls.program, cls.library = cls.top / "bin/nspan", cls.top / "libnspan.so"
        cls.bundled = cls.top / "lib"
        cls.licences, = cls.top.parent.glob("nspan-*.dist-info/licenses/bundled")

    def test_its_name_says_where_it_runs(self):
        self.assertRegex(self.wheel.name, r"^nspan-[\d.]+-py3-none-manylinux_2_28_\w+\.whl$")

    def test_python_on_glibc_2_28_keeps_its_own_sqlite_apart(self):
        script = f"import sqlite3\n{COUNT_KERNELS}\nprint(open('/proc/self/maps').read())"
        count, *maps = output_of(*OLD_LOADER, TOOLS / "bin/python", "-c", script, self.sample(),
                                 PYTHONPATH=str(self.top.parent)).splitlines(keepends=True)
        self.assertEqual(count, self.kernel_count())
        loaded = {Path(line[line.index("/"):].strip()) for line in maps if ".so" in line}
        expected = (SYSROOT / "lib64/libc.so.6", self.bundled / "libnspan-sqlite3.so.0",
                    TOOLS / "lib/libsqlite3.so.0")
        self.assertEqual({path.resolve() for path in expected} - loaded, set())

    def test_the_package_s_own_tests(self):
        output_of(self.python, "-B", "-m", "unittest", "discover", "-s", ROOT / "python/tests",
                  PYTHONPATH=self.borrowed, NSPAN_BUILD=str(BUILD), NSPAN_TRACES=str(TRACES))


@unittest.skipUnless((ROOT / ".git").exists(), "this is not a git checkout")
class FromGit(PythonPackage, Installed):
    @classmethod
    def setUpClass(cls):
        # Unoptimised, only because that compiles faster.
        cls.install(f"git+{ROOT.as_uri()}", "--no-build-isolation", "-C", "cmake.build-type=None")
