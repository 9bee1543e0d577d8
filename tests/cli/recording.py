"""What the tests of `nspan record` share."""
import subprocess
import unittest

from support import BUILD, Case, query, report, run

PROGRAMS = BUILD / "tests/record"
HOST, NVTX = PROGRAMS / "host_subject", PROGRAMS / "nvtx_subject"
PID, TID = "(globalTid >> 24 & 0xffffff)", "(globalTid & 0xffffff)"
MS = 1000_000

needs_nvtx = unittest.skipUnless(NVTX.exists(), "NVTX's headers are absent")


def works(*command):
    try:
        return subprocess.run(command, capture_output=True).returncode == 0
    except OSError:
        return False


def printed(done, word):
    """The numbers that the program printed after that word."""
    return [int(line.split()[1]) for line in done.stdout.splitlines() if line.split()[0] == word]


class Recording(Case):
    def record(self, *words, flags=("-q", "--sample", "none"), **options):
        return run("record", "-o", self.path, *flags, *words, cwd=self.folder, **options)

    def sql(self, text, *parameters):
        return query(self.path, text, *parameters)

    def times(self, done, word):
        """The program's own readings of the clock, on the capture's axis."""
        (origin,), = self.sql("SELECT systemClockNs FROM TARGET_INFO_SESSION_START_TIME")
        return [time - origin for time in printed(done, word)]

    def calls(self, name, columns="start, end"):
        return self.sql(f"SELECT {columns} FROM OSRT_API JOIN StringIds ON id = nameId "
                        "WHERE value = ? ORDER BY start", name)

    def frames(self, table, chain):
        return [name for name, in self.sql(
            f"SELECT value FROM {table} c JOIN StringIds s ON s.id = symbol WHERE c.id = ? "
            "ORDER BY stackDepth", chain)]

    def assert_sound(self):
        self.assertEqual(report(self.path, "health"), [])

    def assert_lacks(self, phrase):
        row, = report(self.path, "health")
        self.assertEqual(row["check"], "incomplete_recording")
        self.assertIn(phrase, row["text"])
        return row
