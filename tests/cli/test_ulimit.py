"""Limits on descriptors and on the address space, as on shared login nodes."""
import os
import resource
import shutil
import subprocess
import unittest
from pathlib import Path

from support import NSPAN, SANITIZE, Case, convert, run
from sample import write_sample


def limit(kind, soft, hard=None):
    return lambda: resource.setrlimit(kind, (soft, hard or soft))


class Descriptors(Case):
    def setUp(self):
        super().setUp()
        with self.export() as export:
            export.kernel(10, 20, correlation=export.call(0, 5))
        for rank in range(1, 50):
            shutil.copy(self.path, self.folder / f"rank{rank}.sqlite")

    def test_a_capture_takes_one(self):
        with subprocess.Popen([NSPAN, "view", self.folder, "--no-open"], text=True,
                              stdout=subprocess.PIPE, stderr=subprocess.PIPE,
                              preexec_fn=limit(resource.RLIMIT_NOFILE, 64)) as viewer:
            address = viewer.stdout.readline()
            viewer.terminate()
            self.assertTrue(address.startswith("http://"), viewer.stderr.read())

    def test_the_soft_limit_is_raised(self):
        self.assertEqual(run("why", self.folder,
                             preexec_fn=limit(resource.RLIMIT_NOFILE, 20, 64)).stdout,
                         run("why", self.folder).stdout)

    def test_the_hard_limit_is_named(self):
        for count in (20, 21):
            self.assert_refused(("why", self.folder), "Too many open files", "ulimit -n",
                                preexec_fn=limit(resource.RLIMIT_NOFILE, count))


@unittest.skipIf(SANITIZE, "a sanitizer needs more address space than the cap")
class AddressSpace(Case):
    def test_threads_leave_room_for_the_events(self):
        write_sample(self.path, 10)
        options = dict(env={**os.environ, "NSPAN_THREADS": "16"})
        for path in (self.path, convert(self.path)):
            expected = run("summary", path).stdout
            for megabytes in (150, 300, 400, 600, 1000):
                self.assertEqual(run("summary", path, **options, preexec_fn=limit(
                    resource.RLIMIT_AS, megabytes << 20)).stdout, expected)

    @unittest.skipUnless(os.path.isdir("/proc/self"), "there is no /proc")
    def test_too_little_is_an_error_and_no_abort(self):
        path = convert(self.sample())
        # Just to start takes about what a process holds while it waits for its script.
        with subprocess.Popen([NSPAN, "sql", path], stdin=subprocess.PIPE,
                              stderr=subprocess.DEVNULL) as waiting:
            waiting.stdin.write(b" " * (1 << 17))
            waiting.stdin.flush()
            pages = int(Path(f"/proc/{waiting.pid}/statm").read_text().split()[0])
        least = pages * resource.getpagesize()
        for step in range(200):
            done = run("summary", path, status=None,
                       preexec_fn=limit(resource.RLIMIT_AS, least + step * 200_000))
            if done.returncode == 0:
                break
            self.assertIn("out of memory", done.stderr)
        self.assertTrue(0 < step < 199, step)
