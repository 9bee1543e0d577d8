"""What the tests of the tarball and the wheel share: the old glibc, and checks that both pass."""
import gzip
import os
import re
import shlex
import subprocess
import urllib.request
from pathlib import Path

from support import BUILD, ROOT, Case, convert, run
from synthetic_cubin import sample_program

GLIBC = re.compile(r"lib(c|m|dl|rt|pthread)\.so|ld-linux|linux-vdso")
# Words from the body of each licence, so that a mere pointer to it does not pass.
BSD = "Redistributions in binary form must reproduce the above"
LGPL_2_1 = "Use a suitable shared library mechanism for linking with the Library"
LICENCES = {
    "glib-2.0": ("libglib", LGPL_2_1), "iconv": ("libiconv", LGPL_2_1),
    "microhttpd": ("libmicrohttpd", "work that uses the Library"),
    "dw": ("elfutils", "Convey the Minimal Corresponding Source"),
    "elf": ("elfutils", "Conveying Non-Source Forms"),
    "pcre2-8": ("pcre2", BSD), "lz4": ("lz4-c", BSD), "zstd": ("zstd", BSD),
    "jansson": ("jansson", "Permission is hereby granted, free of charge"),
    "yajl": ("yajl", "Permission to use, copy, modify, and/or distribute"),
    "z": ("libzlib", "The origin of this software must not be misrepresented"),
    "bz2": ("bzip2", "Redistributions of source code must retain"),
    "lzma": ("liblzma", "Permission to use, copy, modify, and/or distribute")}


def output_of(*words, cwd="/", **variables):
    """Runs a program with nothing in its environment that points to the checkout."""
    environment = {key: value for key, value in os.environ.items()
                   if not key.startswith(("MAKE", "MFLAGS", "NSPAN", "PYTHON", "LD_", "CMAKE"))}
    done = subprocess.run(list(map(str, words)), cwd=cwd, env={**environment, **variables},
                          encoding="utf-8", stdin=subprocess.DEVNULL, capture_output=True)
    if done.returncode:
        raise AssertionError(f"{words} exited with {done.returncode}: {done.stdout}{done.stderr}")
    return done.stdout


def conda_environment(group):
    return Path(output_of(ROOT / "scripts/python-env", group, BUILD).strip()).resolve()


def newest(pattern):
    return max(BUILD.glob(pattern), key=os.path.getmtime)


SYSROOT, = conda_environment("package").glob("*-conda-linux-gnu/sysroot")
OLD_LOADER = [SYSROOT / "lib64/ld-2.28.so", "--inhibit-cache", "--library-path", SYSROOT / "lib64"]


class Installed(Case):
    def assert_runs_main_job(self, program):
        self.sample()
        self.assertEqual(output_of(program, "summary", self.path), run("summary", self.path).stdout)
        output_of(program, "record", "-o", self.path, "--", "sleep", "0.01")
        self.assertIn("nanosleep", run("stats", self.path, "-r", "osrt_sum").stdout)

    def assert_serves_viewer(self, program):
        with subprocess.Popen([program, "view", self.sample(), "--no-open"], encoding="utf-8",
                              stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as viewer:
            try:
                direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
                with direct.open(viewer.stdout.readline().strip(), timeout=60) as page:
                    self.assertEqual(page.read(), (ROOT / "web/index.html").read_bytes())
            finally:
                viewer.terminate()


class PortableChecks:
    """For a class with the paths `top`, `program`, `library`, `bundled` and `licences`."""

    def on_old_glibc(self):
        script = self.folder / "nspan"
        script.write_text(
            f'#!/bin/sh\nexec {shlex.join(map(str, [*OLD_LOADER, self.program]))} "$@"\n')
        script.chmod(0o755)
        return script

    def test_no_symbol_is_newer_than_glibc_2_28(self):
        symbols = output_of("readelf", "-W", "--dyn-syms", self.program, self.library,
                            *self.bundled.iterdir())
        versions = {tuple(map(int, version.split(".")))
                    for version in re.findall(r"@GLIBC_([\d.]+)", symbols)}
        self.assertLessEqual(max(versions), (2, 28))

    def test_every_library_is_its_own_or_glibc_s(self):
        for user in (self.program, self.library):
            found = re.findall(r"(\S+) => (.+) \(", output_of(*OLD_LOADER, "--list", user))
            self.assertGreater(len(found), 10)
            for name, path in found:
                self.assertEqual(Path(path).parent.resolve(),
                                 (SYSROOT / "lib64" if GLIBC.search(name) else self.bundled)
                                 .resolve(), name)

    def test_it_gives_the_same_answers_on_glibc_2_28(self):
        export, program = self.sample(), self.on_old_glibc()
        packed = self.folder / "packed.sqlite.gz"
        packed.write_bytes(gzip.compress(export.read_bytes(), 1))
        profile = sample_program().write(self.folder / "kernel.ncu-repz")
        for words in (("summary", packed), ("why", convert(export), "-f", "json"),
                      ("stats", profile, "-r", "kernel_lines"),
                      ("active", export, "--name", "^[a-m]", "--by", "name"),
                      ("sql", export, "SELECT kind, count(*) FROM spans GROUP BY kind")):
            self.assertEqual(output_of(program, *words), run(*words).stdout)

    def test_it_records_a_program_on_glibc_2_28(self):
        recording = self.folder / "recording.sqlite"
        output_of(self.program, "record", "-o", recording, "--os-threshold", "0", "--",
                  *OLD_LOADER, self.program, "info", self.sample())
        self.assertIn("pread", run("stats", recording, "-r", "osrt_sum").stdout)

    def test_the_viewer_serves_on_glibc_2_28(self):
        self.assert_serves_viewer(self.on_old_glibc())

    def test_each_library_has_its_whole_licence(self):
        notice = (self.licences / "NOTICE").read_text()
        files = {re.match(r"libnspan-(.*?)\.so", path.name)[1]: path.name
                 for path in self.bundled.iterdir()}
        self.assertEqual(set(files), {*LICENCES, "sqlite3", "gnutls"})
        self.assertEqual([name for name in files.values() if name not in notice], [])
        for package, words in LICENCES.values():
            texts = [" ".join(path.read_text().split())
                     for path in (self.licences / package).iterdir() if path.is_file()]
            self.assertTrue(any(words in text for text in texts), package)

    def test_each_lgpl_library_names_its_source(self):
        entries = re.findall(r"^(\S+) (\S+)\n  Licence: LGPL.*((?:\n  .*)+)",
                             (self.licences / "NOTICE").read_text(), re.M)
        self.assertEqual([package for package, _, _ in entries],
                         ["elfutils", "libglib", "libiconv", "libmicrohttpd"])
        for package, version, rest in entries:
            self.assertRegex(rest, rf"Source: +http\S+-{version}\.tar\S+\n  SHA-256: \w{{64}}")
            self.assertTrue(list((self.licences / package / "recipe").rglob("build.sh")), package)

    def test_no_binary_names_the_machine_that_built_it(self):
        for path in (self.program, self.library, *self.bundled.iterdir()):
            for folder in (ROOT, BUILD):
                self.assertFalse(os.fsencode(f"{folder}/") in path.read_bytes(), path)
