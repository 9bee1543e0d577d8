"""Captures inside gzip and zstd, other archives, and encodings."""
import bz2
import gzip
import io
import lzma
import os
import sqlite3
import struct
import tarfile
import zipfile
from contextlib import closing

from support import Case, convert, pick, report, rows
from synthetic_ncu import sample_report
from test_pm_container import compress as zstd

KERNELS = "CUPTI_ACTIVITY_KIND_KERNEL"


class Compressed(Case):
    def setUp(self):
        super().setUp()
        with self.export() as export:
            for number in range(3000):
                export.kernel(10 * number, 10 * number + 3)
        self.data = self.path.read_bytes()
        self.scratch = self.folder / "scratch"
        self.scratch.mkdir()
        self.environment = {**os.environ, "TMPDIR": str(self.scratch)}

    def tearDown(self):
        self.assertEqual(os.listdir(self.scratch), [])

    def write(self, name, content):
        (self.folder / name).write_bytes(content)
        return self.folder / name

    def test_reports_and_sql(self):
        skippable = b"\x50\x2a\x4d\x18" + struct.pack("<II", 4, 0)
        for data in (self.data, convert(self.path).read_bytes()):
            for packed in (gzip.compress(data[:9], 1) + gzip.compress(data[9:], 1), zstd(data),
                           skippable + zstd(data[:700]) + zstd(data[700:])):
                path = self.write("packed", packed)
                self.assertEqual(rows("sql", path, f"SELECT count(*) AS n, (SELECT sum(end - start)"
                                      f" FROM spans) AS ns FROM {KERNELS}", env=self.environment),
                                 [{"n": 3000, "ns": 9000}])

    def test_sql_that_writes(self):
        path = self.write("a.sqlite.zst", zstd(self.data))
        self.assertEqual(rows("sql", path, "--scratch", f"DELETE FROM {KERNELS} WHERE start >= 50;"
                              f"SELECT count(*) AS n FROM {KERNELS}"), [{"n": 5}])
        self.assertEqual(rows("sql", path, "PRAGMA temp.cache_size=2; CREATE TEMP TABLE t AS SELECT"
                              f" * FROM {KERNELS}; SELECT count(*) AS n FROM t"), [{"n": 3000}])

    def test_a_folder_of_ranks(self):
        self.write("r4.sqlite.gz", gzip.compress(self.data, 1))
        self.write("r7.nsys-rep.zst", zstd(convert(self.path).read_bytes()))
        for path in self.folder.glob("capture.*"):
            path.unlink()
        self.assertEqual(pick(rows("active", self.folder, "--by", "rank"), "rank", "total_ns"),
                         [(4, 9000), (7, 9000)])

    def test_nsight_compute(self):
        data = sample_report().encode()
        expected = report(self.write("a.ncu-rep", data), "cuda_gpu_kern_sum")
        for packed in (gzip.compress(data), gzip.compress(zstd(data))):
            self.assertEqual(report(self.write("a.gz", packed), "cuda_gpu_kern_sum"), expected)

    def test_damage_and_limits(self):
        packed = gzip.compress(self.data, 1)
        for content, phrase in (
                (packed[:20], "truncated"), (packed[:-1], "truncated"),
                (zstd(self.data)[:-1], "truncated"), (packed[:-8] + bytes(8), "gzip says"),
                (zstd(self.data) + b"junk after", "zstd says"), (gzip.compress(b""), "empty"),
                (zstd(self.data[:-5000]), "cut short"), (gzip.compress(packed), "twice"),
                (zstd(self.data[:600]) + zstd(bytes(1 << 20)) * 1000, "unpacks to more than 33")):
            with self.subTest(phrase):
                self.assert_refused(("summary", self.write("a.sqlite.gz", content)), "a.sqlite.gz",
                                    phrase, env=self.environment)
        self.assert_refused(("summary", self.write("a.gz", packed)), "No such file", "TMPDIR",
                            env={**os.environ, "TMPDIR": str(self.folder / "gone")})

    def test_other_archives_get_advice(self):
        tar, zipped = io.BytesIO(), io.BytesIO()
        with tarfile.open(fileobj=tar, mode="w") as archive:
            archive.addfile(tarfile.TarInfo("NVR.sqlite"))
        with zipfile.ZipFile(zipped, "w") as archive:
            archive.writestr("run.sqlite", "")
        for content, advice in ((tar.getvalue(), "tar -xf"), (zstd(tar.getvalue()), "tar -xf"),
                                (gzip.compress(tar.getvalue()), "tar -xf"),
                                (zipped.getvalue(), "unzip"),
                                (lzma.compress(b"", preset=0), "xz -d"),
                                (bz2.compress(b""), "bzip2 -d"), (b"7z\xbc\xaf\x27\x1c\0", "7z x")):
            self.assert_refused(("summary", self.write("archive", content)), advice)

    def test_a_broken_header_is_damage(self):
        for name in ("a.sqlite", "a.nsys-rep", "a.qdrep", "a.ncu-rep"):
            self.assert_refused(("summary", self.write(name, bytes(16) + self.data[16:])),
                                "is damaged", f"as a {name[1:]} file")


class Encodings(Case):
    def test_sql_on_utf_16(self):
        text = "ядро 名前 😀"
        for encoding in ("UTF-16le", "UTF-16be"):
            path = self.folder / f"{encoding}.sqlite"
            with closing(sqlite3.connect(path)) as db:
                db.executescript(f"""PRAGMA encoding='{encoding}';
                    CREATE TABLE StringIds(id, value); INSERT INTO StringIds VALUES (1, '{text}');
                    CREATE TABLE {KERNELS}(start, end, demangledName, shortName);
                    INSERT INTO {KERNELS} VALUES (0, 5, 1, 1)""")
            for flags in ((), ("--scratch",)):
                self.assertEqual(rows("sql", path, "SELECT value, name, x'00FF' AS bytes FROM "
                                      "StringIds, spans WHERE kind = 'kernel'", *flags),
                                 [{"value": text, "name": text, "bytes": "00FF"}])
