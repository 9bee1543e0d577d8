#!/usr/bin/env python3
"""Makes a long .nsys-rep of a real one, by laying copies of its event frames end to end.

    repeat_frames.py IN.nsys-rep OUT.nsys-rep EVENTS

docs/formats.md describes the container and the events.
"""
from __future__ import annotations

import ctypes
import sys
from collections.abc import Iterator
from pathlib import Path

STREAM, OFFSETS = b"Raw Sampling Data", b"Sampling Data Offsets"
MARK_SIZE = 8  # of the stream's start and of the file's end
SUMMARY_EVENTS, GENERIC_EVENT, GENERIC_TIME = 1, 2, 2
# By the field that holds an event's payload: the payload's fields that are times, and its id.
TIMES = {102: (2, 10), 104: (1,), 106: (1,), 107: (1, 2), 108: (1, 2), 123: (1,)}
IDS = {107: 3, 108: 3, 123: 12}
# From these on, varints keep their width for an hour and 260 million ids. No size then changes.
FIRST_TIME, FIRST_ID = 1 << 35, 1 << 21
LZ4 = ctypes.CDLL("liblz4.so.1")


def read_varint(data: bytes, at: int) -> tuple[int, int]:
    """The number, and where it ends."""
    number = shift = 0
    while True:
        number |= (data[at] & 0x7F) << shift
        at, shift = at + 1, shift + 7
        if data[at - 1] < 0x80:
            return number, at


def varint(number: int) -> bytes:
    return bytes([number]) if number < 0x80 else bytes([number & 0x7F | 0x80]) + varint(number >> 7)


def read_sized(data: bytes, at: int) -> tuple[bytes, int]:
    size, at = read_varint(data, at)
    return data[at:at + size], at + size


def fields(message: bytes) -> Iterator[tuple[int, int, bytes, bytes]]:
    """Each field's number, integer and contents, and the whole of it."""
    at = 0
    while at < len(message):
        start = at
        tag, at = read_varint(message, at)
        integer, at = (0, at) if tag & 1 else read_varint(message, at)
        size = {0: 0, 1: 8, 2: integer, 5: 4}[tag & 7]
        at += size
        yield tag >> 3, integer, message[at - size:at], message[start:at]


def integer_of(message: bytes, wanted: int) -> int:
    return next(integer for number, integer, *_ in fields(message) if number == wanted)


def encode(*contents: int | bytes) -> bytes:
    """A message whose fields are numbered from 1."""
    return b"".join(varint(number << 3) + varint(content) if isinstance(content, int) else
                    varint(number << 3 | 2) + varint(len(content)) + content
                    for number, content in enumerate(contents, 1))


def read_sections(data: bytes) -> tuple[bytes, dict[bytes, bytes]]:
    """The file's header, and its sections by name."""
    end = len(data) - MARK_SIZE - 8
    sections, first = {}, end
    for _, _, entry, _ in fields(data[int.from_bytes(data[end:end + 8], "little"):end]):
        name = next(text for number, _, text, _ in fields(entry) if number == 1)
        offset = integer_of(entry, 2)
        sections[name] = data[offset:offset + integer_of(entry, 3)]
        first = min(first, offset)
    return data[:first], sections


def unpack_frames(frames: bytes) -> Iterator[bytes]:
    at = 0
    while at < len(frames):
        packed_size, at = read_varint(frames, at)
        size, at = read_varint(frames, at)
        out = ctypes.create_string_buffer(size)
        if LZ4.LZ4_decompress_safe(frames[at:at + packed_size], out, packed_size, size) != size:
            sys.exit("a frame cannot be unpacked")
        at += packed_size
        yield read_sized(out.raw, 0)[0]


def pack_frame(events: bytes) -> bytes:
    plain = varint(len(events)) + events
    out = ctypes.create_string_buffer(LZ4.LZ4_compressBound(len(plain)))
    size = LZ4.LZ4_compress_default(plain, out, len(plain), len(out))
    return varint(size) + varint(len(plain)) + out.raw[:size]


class Template:
    """A message with room for its times and ids. Each is a place and the original number."""

    def __init__(self) -> None:
        self.data = bytearray()
        self.times: list[tuple[int, int]] = []
        self.ids: list[tuple[int, int]] = []

    def add_fields(self, message: bytes, times: tuple[int, ...], id_field: int = 0) -> None:
        for number, integer, _, whole in fields(message):
            if integer and (number in times or number == id_field):
                self.data += varint(number << 3)
                (self.times if number in times else self.ids).append((len(self.data), integer))
                self.data += varint(FIRST_TIME if number in times else FIRST_ID)
            else:
                self.data += whole

    def add_child(self, number: int, child: Template) -> None:
        self.data += varint(number << 3 | 2) + varint(len(child.data))
        self.times += [(len(self.data) + at, time) for at, time in child.times]
        self.ids += [(len(self.data) + at, value) for at, value in child.ids]
        self.data += child.data

    def shifted(self, by_time: int, by_id: int) -> bytes:
        for places, by in ((self.times, FIRST_TIME + by_time), (self.ids, FIRST_ID + by_id)):
            width = len(varint(by))
            continues = int.from_bytes(b"\x80" * (width - 1), "little")
            for at, value in places:
                value += by
                self.data[at:at + width] = (
                    value & 0x7F | value << 1 & 0x7F00 | value << 2 & 0x7F0000 |
                    value << 3 & 0x7F000000 | value << 4 & 0x7F00000000 |
                    value << 5 & 0x7F0000000000 | continues).to_bytes(width, "little")
        return bytes(self.data)


def event_template(number: int, event: bytes) -> Template:
    template = Template()
    if number == GENERIC_EVENT:
        template.add_fields(event, (GENERIC_TIME,))
        return template
    for field, _, contents, whole in fields(event):
        if field in TIMES:
            payload = Template()
            payload.add_fields(contents, TIMES[field], IDS.get(field, 0))
            template.add_child(field, payload)
        else:
            template.data += whole
    return template


def frame_template(frame: bytes, timeless: bytearray) -> Template:
    """Events without a time go to `timeless`, and those before the session's start nowhere."""
    template = Template()
    for number, _, event, whole in fields(frame):
        own = event_template(number, event)
        if not own.times:
            timeless += whole
        elif all(time < FIRST_TIME for _, time in own.times):
            template.add_child(number, own)
    return template


def lay_end_to_end(frames: bytes, copies: int) -> bytes:
    timeless = bytearray()
    templates = [frame_template(frame, timeless) for frame in unpack_frames(frames)]
    period = 1 + max(time for template in templates for _, time in template.times)
    ids = 1 + max(value for template in templates for _, value in template.ids)
    return pack_frame(bytes(timeless)) + b"".join(
        pack_frame(template.shifted(copy * period, copy * ids))
        for copy in range(copies) for template in templates)


def repeat_frames(source: Path, target: Path, events: int) -> None:
    """Writes about so many events. The summary frame keeps its counts, which nspan ignores."""
    data = source.read_bytes()
    header, sections = read_sections(data)
    stream = sections[STREAM]
    _, session_end = read_sized(stream, MARK_SIZE)
    summary, start = read_sized(stream, session_end)
    end = MARK_SIZE + integer_of(sections[OFFSETS], 2)
    frames = lay_end_to_end(stream[start:end],
                            max(1, round(events / integer_of(summary, SUMMARY_EVENTS))))
    sections[STREAM] = stream[:start] + frames + stream[end:]
    sections[OFFSETS] = encode(b"lz4", start + len(frames) - MARK_SIZE)

    with target.open("wb") as out:
        out.write(header)
        contents = b""
        for name, section in sections.items():
            contents += encode(encode(name, out.tell(), len(section)))
            out.write(section)
        out.write(contents + out.tell().to_bytes(8, "little") + data[-MARK_SIZE:])


if __name__ == "__main__":
    if len(sys.argv) != 4 or not sys.argv[3].isdigit():
        sys.exit(__doc__)
    repeat_frames(Path(sys.argv[1]), Path(sys.argv[2]), int(sys.argv[3]))
