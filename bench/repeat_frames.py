#!/usr/bin/env python3
"""Makes a long .nsys-rep of a real one, by repeating its event frames as they are.

    repeat_frames.py IN.nsys-rep OUT.nsys-rep EVENTS

The copies keep their times and ids, so they overlap. docs/formats.md describes the container.
"""
from __future__ import annotations

import sys
from collections.abc import Iterator
from pathlib import Path

STREAM, OFFSETS = b"Raw Sampling Data", b"Sampling Data Offsets"
MARK_SIZE = 8  # of the stream's start and of the file's end
SUMMARY_EVENTS = 1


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


def fields(message: bytes) -> Iterator[tuple[int, int, bytes]]:
    """Each field's number, integer and bytes. The messages read here have no fixed fields."""
    at = 0
    while at < len(message):
        tag, at = read_varint(message, at)
        integer, at = read_varint(message, at)
        size = integer if tag & 7 else 0
        yield tag >> 3, integer, message[at:at + size]
        at += size


def integer_of(message: bytes, wanted: int) -> int:
    return next(integer for number, integer, _ in fields(message) if number == wanted)


def encode(*contents: int | bytes) -> bytes:
    """A message whose fields are numbered from 1."""
    return b"".join(varint(number << 3) + varint(content) if isinstance(content, int) else
                    varint(number << 3 | 2) + varint(len(content)) + content
                    for number, content in enumerate(contents, 1))


def read_sections(data: bytes) -> tuple[bytes, dict[bytes, bytes]]:
    """The file's header, and its sections by name."""
    end = len(data) - MARK_SIZE - 8
    sections, first = {}, end
    for _, _, entry in fields(data[int.from_bytes(data[end:end + 8], "little"):end]):
        name = next(text for number, _, text in fields(entry) if number == 1)
        offset = integer_of(entry, 2)
        sections[name] = data[offset:offset + integer_of(entry, 3)]
        first = min(first, offset)
    return data[:first], sections


def repeat_frames(source: Path, target: Path, events: int) -> None:
    """Writes about so many events. The summary frame keeps its counts, which nspan ignores."""
    data = source.read_bytes()
    header, sections = read_sections(data)
    stream = sections[STREAM]
    _, session_end = read_sized(stream, MARK_SIZE)
    summary, start = read_sized(stream, session_end)
    end = MARK_SIZE + integer_of(sections[OFFSETS], 2)
    frames = stream[start:end] * max(1, round(events / integer_of(summary, SUMMARY_EVENTS)))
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
