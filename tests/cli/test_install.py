"""An installed copy, the .deb and a fresh clone each run the main job away from the checkout."""
import os
import re
import shutil
import subprocess
import unittest

from support import BUILD, ROOT, SANITIZE, Case, run


@unittest.skipIf(SANITIZE, "a sanitized build is not for installing")
class Installing(Case):
    def shell(self, script, **variables):
        environment = {key: value for key, value in os.environ.items()
                       if not key.startswith(("MAKE", "MFLAGS", "NSPAN", "CMAKE_FLAGS", "BUILD"))}
        done = subprocess.run(["bash", "-euc", script], cwd=self.folder, encoding="utf-8",
                              capture_output=True, env={**environment, "root": str(ROOT),
                                                        "build": str(BUILD), **variables})
        self.assertEqual(done.returncode, 0, done.stdout + done.stderr)
        return done.stdout

    def assert_runs_main_job(self, program):
        self.sample()
        self.assertEqual(run("summary", self.path, program=program, cwd="/").stdout,
                         run("summary", self.path).stdout)
        run("record", "-o", self.path, "--", "sleep", "0.01", program=program, cwd="/")
        self.assertIn("nanosleep", run("stats", self.path, "-r", "osrt_sum").stdout)

    def test_install_with_library_manual_and_completion(self):
        self.shell('DESTDIR=$PWD cmake --install "$build" --prefix /.local')
        prefix = self.folder / ".local"
        self.assert_runs_main_job(prefix / "bin/nspan")
        with self.export() as export:
            export.kernel(0, 60)
            export.kernel(40, 100)
        documented, = re.findall(r"```sh\n(export PKG_CONFIG_PATH.*?)```",
                                 (ROOT / "docs/install.md").read_text(encoding="utf-8"), re.S)
        self.assertEqual(self.shell(
            f'ln -s "$root/examples" .\n{documented}./active_time capture.sqlite 10/\n'
            './active_time capture.sqlite 1,5/ 2>&1 | cut -c1-25',
            HOME=str(self.folder), LD_LIBRARY_PATH=""),
            "GPU 0: 90 ns\n--time: '1,5' has a comma\n")
        symbols = self.shell("nm -D --defined-only -j .local/lib/libnspan.so").split()
        self.assertEqual([name for name in symbols if not name.startswith("nspan_")], [])
        self.assertNotIn("libmpi", self.shell("ldd .local/bin/nspan"))
        manual = self.shell("man --warnings -l .local/share/man/man1/nspan.1 2>&1")
        self.assertNotIn("warning:", manual)
        for text in ("--launched-in", "cuda_gpu_kern_sum", "nspan diff BEFORE AFTER"):
            self.assertIn(text, manual)

    def test_completion(self):
        for typed, expected in (("su", "summary"), ("stats x -r cpu_", "cpu_util"),
                                ("active --ev", "--every"), ("active --edges in", "inside")):
            words = ["nspan", *typed.split()]
            self.assertEqual(self.shell(
                f'. "$build/nspan.bash"; COMP_WORDS=({" ".join(words)}); '
                f'COMP_CWORD={len(words) - 1}; _nspan; echo "${{COMPREPLY[@]}}"'), expected + "\n")
            self.assertIn(expected, self.shell(
                f"zsh -c 'compadd() {{ print -- $@ }}; words=({' '.join(words)}); "
                f"CURRENT={len(words)}; . $build/_nspan'").split())

    @unittest.skipUnless(shutil.which("dpkg-deb"), "there is no dpkg")
    def test_the_deb(self):
        fields = self.shell('deb=$("$root/scripts/package" deb "$build"); dpkg-deb -x "$deb" .\n'
                            'dpkg-deb -f "$deb" Package Depends')
        self.assertRegex(fields, r"Package: nspan\nDepends: .*libsqlite3-0 \(>= 3.31\)")
        self.assertNotIn("mpi", fields)
        self.assert_runs_main_job(self.folder / "usr/bin/nspan")

    @unittest.skipUnless((ROOT / ".git").exists(), "this is not a git checkout")
    def test_a_fresh_clone_runs_the_demo(self):
        # With this build's program; tests/packages compiles a fresh clone.
        demo = self.shell('git clone -q "file://$root" alone/nspan; cd alone/nspan\n'
                          'mkdir build; cp "$build/nspan" build; make --old-file=all demo')
        self.assertIn("Synthetic GPU", demo)
