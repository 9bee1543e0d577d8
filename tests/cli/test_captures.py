"""`make captures`, against a git repository that is set up here."""
import csv
import hashlib
import os
import subprocess
import unittest

from support import ROOT, SANITIZE, Case

COLUMNS = ["file", "repository", "commit", "path", "licence", "blob"]
FIRST, SECOND = b"\0first\r\n", b"\0second"


def blob_id(content):
    return hashlib.sha1(b"blob %d\0%s" % (len(content), content)).hexdigest()


@unittest.skipIf(SANITIZE, "it runs no C")
class Captures(Case):
    def setUp(self):
        super().setUp()
        self.traces, self.repository = self.folder / "new/real traces", self.folder / "ann/solver"
        (self.repository / "my runs").mkdir(parents=True)
        self.git("init")
        self.git("config", "uploadpack.allowFilter", "true")
        self.listed = [[name, "ann/solver", self.commit(content), "my runs/a.sqlite", "MIT",
                        blob_id(content)]
                       for name, content in (("solver/old.sqlite", FIRST), ("b/c/new", SECOND))]
        self.commit(b"changed since")

    def git(self, *words):
        return subprocess.run(["git", "-c", "user.name=a", "-c", "user.email=a@example.org", "-c",
                               "commit.gpgSign=false", *words], cwd=self.repository, check=True,
                              capture_output=True, encoding="utf-8").stdout.strip()

    def commit(self, content):
        (self.repository / "my runs/a.sqlite").write_bytes(content)
        self.git("add", ".")
        self.git("commit", "-m", "a run")
        return self.git("rev-parse", "HEAD")

    def make(self, succeeds=True):
        listing = self.folder / "list.tsv"
        listing.write_text("".join("\t".join(row) + "\n" for row in (COLUMNS, *self.listed)))
        done = subprocess.run(
            ["make", "-C", ROOT, "captures", f"CAPTURES={listing}"], capture_output=True,
            encoding="utf-8",
            env={**os.environ, "MAKEFLAGS": "", "NSPAN_TRACES": str(self.traces),
                 "NSPAN_CAPTURES_FROM": self.folder.as_uri(), "GIT_ALLOW_PROTOCOL": "file"})
        self.assertEqual(done.returncode == 0, succeeds, done.stderr)
        return done.stderr

    def contents(self):
        return {path.relative_to(self.traces).as_posix(): path.read_bytes()
                for path in self.traces.rglob("*") if path.is_file()}

    def test_it_gets_each_file_as_it_was_at_its_commit(self):
        self.assertEqual(self.make(), "")
        self.assertEqual(self.contents(), {"solver/old.sqlite": FIRST, "b/c/new": SECOND})
        self.assertEqual(os.listdir(self.traces.parent), [self.traces.name])

    def test_it_adds_what_is_missing_and_replaces_nothing(self):
        (self.traces / "solver").mkdir(parents=True)
        (self.traces / "solver/old.sqlite").write_bytes(b"mine")
        self.assertIn("solver/old.sqlite differs", self.make())
        self.assertEqual(self.contents(), {"solver/old.sqlite": b"mine", "b/c/new": SECOND})

    def test_after_a_failure_the_tests_still_skip_and_it_resumes(self):
        right = self.listed[0]
        for column, wrong, cause in (("repository", "ann/gone", "cannot get"),
                                     ("commit", "1" * 40, "cannot get"),
                                     ("path", "absent", "cannot get absent"),
                                     ("blob", blob_id(SECOND), "not the listed file")):
            self.listed[0] = [wrong if name == column else own for name, own in zip(COLUMNS, right)]
            self.assertRegex(self.make(succeeds=False), f"solver/old.sqlite: .*{cause}")
            self.assertFalse(self.traces.exists())
        self.listed[0], self.listed[1][1] = right, "ann/gone"
        self.make()
        self.assertEqual(self.contents(), {"solver/old.sqlite": FIRST, "b/c/new": SECOND})

    def test_the_project_s_list_is_well_formed(self):
        with open(ROOT / "tests/captures.tsv", newline="") as file:
            header, *listed = csv.reader(file, delimiter="\t")
        self.assertEqual(header, COLUMNS)
        self.assertEqual(len({row[0] for row in listed}), len(listed))
        for row in listed:
            self.assertRegex("|".join(row), r"^\w[^|]+\|[\w-]+/[\w.-]+\|[0-9a-f]{40}\|[^|]+\|"
                             r"[\w.-]+\|[0-9a-f]{40}$")
