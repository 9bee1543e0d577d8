"""The container of an .ncu-rep: zstd, the string table, damage and limits."""
import ctypes
import ctypes.util
import os
import random
import struct

from support import Case, rows, run
from synthetic_ncu import (CYCLES, ZSTD_MAGIC, Report, block, field, repeated, sample_report, sized,
                           steps, zstd_frame)

HEAD = b"NVR\0" + sized(field(1, 7))


def compress(data):
    library = ctypes.CDLL(ctypes.util.find_library("zstd"))
    library.ZSTD_compress.restype = ctypes.c_size_t
    out = ctypes.create_string_buffer(len(data) + 1000)
    room, length = ctypes.c_size_t(len(out)), ctypes.c_size_t(len(data))
    size = library.ZSTD_compress(out, room, data, length, 3)
    return out.raw[:size]


def skippable(variant, size=4):
    return struct.pack("<II", 0x184D2A50 + variant, size) + bytes(size)


def with_window(frame, log):
    """A frame of zstd_frame(), announcing a window of 2 ** log bytes as `zstd --long` does."""
    return frame[:5] + bytes([log - 10 << 3]) + frame[6:]


def piece(*names):
    return field(4, repeated(1, names))


def launch(name_index):
    return field(13, field(1, name_index) + field(2, field(4, 5)))


class Container(Case):
    def write(self, data):
        path = self.folder / "capture.ncu-rep"
        path.write_bytes(data)
        return path

    def test_zstd_gives_the_same_answers(self):
        capture = sample_report()
        capture.result("long", 9000).pass_group(steps(0, 1, 9000), {CYCLES: range(9000)})
        data = capture.encode() + block(field(1, 1), [bytes(200000)])
        expected = rows("pm", "stats", self.write(data))
        self.assertEqual(expected[-1]["sum"], sum(range(9000)))
        for packed in (compress(data), zstd_frame(data),
                       compress(data[:777]) + zstd_frame(data[777:])):
            self.assertEqual(rows("pm", "stats", self.write(packed)), expected)

    def test_skippable_frames_and_long_windows(self):
        data = sample_report().encode()
        expected = rows("pm", "stats", self.write(data))
        # It is unpacked as it is read, so it needs no temporary file.
        environment = {**os.environ, "TMPDIR": str(self.folder / "gone")}
        for packed in (skippable(0) + compress(data), skippable(15, 200_000) + compress(data),
                       compress(data[:9]) + skippable(7) + compress(data[9:]) + skippable(1),
                       with_window(zstd_frame(data), 28),
                       skippable(4) + with_window(zstd_frame(data), 31)):
            self.assertEqual(rows("pm", "stats", self.write(packed), env=environment), expected)

    def test_damage_is_named(self):
        data, names = sample_report().encode(), field(4, field(1, "a"))
        for damaged, phrase in (
                (data[:2], "truncated"), (data[:1500], "truncated"), (data[:-1], "truncated"),
                (data + b"\1", "truncated"), (data + bytes(4096), "zeros"),
                (b"NVRX" + data[4:], "not a Nsight Compute report"),
                (HEAD + b"\xff\xff\xff\xff", "truncated"),
                (HEAD + sized(b"\x0f"), "malformed header"),
                (HEAD + block(field(2, 2 ** 60), [b""]), "fewer entries"),
                (HEAD + sized(field(2, 1) + field(5, 4)) + sized(b"abc"), "longer than the block"),
                (HEAD + block(field(2, 1) + names, [field(13, field(1, 1))]), "string table"),
                (HEAD + block(field(2, 1) + names, [field(13, field(3, b"\x0a\x09"))]),
                 "result 0 is damaged"),
                (compress(data)[:-3], "truncated"), (compress(data[:-3]), "truncated"),
                (skippable(3)[:-1], "truncated"), (skippable(3), "empty"),
                (compress(data) + b"junk after", "zstd"), (compress(b"hello"), "is damaged")):
            with self.subTest(phrase):
                self.assert_refused(("pm", "list", self.write(damaged)), phrase)

    def test_limits(self):
        size = 1 << 30
        bomb = HEAD + sized(field(1, 1) + field(5, size + 4)) + struct.pack("<I", size)
        long_kernel, many_groups = Report(), Report()
        long_kernel.result("kernel", 2 ** 62)
        result = many_groups.result("kernel", 10)
        for group in range(257):
            result.pass_group([0], {f"sm__{group}.sum": [1]})
        for data, phrase in ((zstd_frame(bomb, size), "unpacks to more than"),
                             (skippable(9) + with_window(zstd_frame(bomb, size), 31),
                              "unpacks to more than 6"),
                             (ZSTD_MAGIC + b"\xc0\x38" + struct.pack("<Q", 1 << 40), "unpacks to"),
                             (HEAD + block(piece(*[""] * 1000)) * 1001, "1000000 metric names"),
                             (long_kernel.encode(), "limit of a day"),
                             (many_groups.encode(), "256 pass groups")):
            self.assert_refused(("pm", "list", self.write(data)), phrase)

    def test_what_is_not_understood_is_said(self):
        data = Report(version=8).encode() + block(field(7, 1), [b"a range result"])
        said = run("pm", "list", self.write(data)).stderr
        for phrase in ("version 8", "18 B of the report were skipped", "no profiled kernels"):
            self.assertIn(phrase, said)

    def test_pieces_of_the_string_table_append(self):
        data = HEAD + b"".join(block(field(2, 1) + piece(*names), [launch(index)])
                               for names, index in (("a", 3), ("", 0), ("bc", 1), ("", 2)))
        data += block(piece("d"))
        for packed in (data, compress(data)):
            self.assertEqual([row["metric"] for row in rows("pm", "raw", self.write(packed))],
                             ["d", "a", "b", "c"])

    def test_late_names_give_the_same_answers(self):
        capture = sample_report()
        for command in ("raw", "stats", "stalls"):
            expected = rows("pm", command, self.write(capture.encode()))
            for data in (capture.encode(late_names=3),
                         compress(capture.encode(late_names=len(capture.names)))):
                self.assertEqual(rows("pm", command, self.write(data)), expected)

    def test_a_name_beyond_the_last_piece_is_refused(self):
        data = HEAD + block(field(2, 2) + piece("a"), [launch(1), launch(2)]) + block(piece("b"))
        for packed in (data, compress(data)):
            self.assert_refused(("pm", "raw", self.write(packed)),
                                "result 1 is damaged: a metric's name is not in the string table")

    def test_random_damage_gives_an_answer_or_one_line(self):
        chance, data = random.Random(1), sample_report().encode()
        for turn in range(60):
            damaged = bytearray(data)
            for _ in range(2):
                damaged[chance.randrange(len(data))] = chance.randrange(256)
            done = run("pm", ("stats", "timeline", "stalls")[turn % 3], self.write(damaged),
                       "--quiet", status=None)
            self.assertEqual(len(done.stderr.splitlines()), done.returncode)
