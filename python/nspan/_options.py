"""Keyword arguments as the keys and values of the command line."""
from __future__ import annotations

import ctypes
import os
from collections.abc import Iterable, Iterator, Mapping

from ._errors import UsageError
from ._library import c_list, c_text


def _moment(time: object) -> str:
    if isinstance(time, float) and not time.is_integer():
        raise UsageError(f"time: {time} is no whole number of nanoseconds; write '{time}s'")
    if isinstance(time, float):
        time = int(time)
    return "" if time is None else time if isinstance(time, str) else f"{time}ns"


def _texts(key: str, value: object) -> Iterator[str]:
    if isinstance(value, bool):
        yield "true" if value else "false"
    elif isinstance(value, (str, bytes, os.PathLike)):
        yield os.fsdecode(value)
    elif key == "time" and isinstance(value, tuple) and len(value) == 2:
        yield "/".join(map(_moment, value))
    elif isinstance(value, Mapping):
        yield from (f"{name}={item}" for name, item in value.items())
    elif isinstance(value, Iterable):
        texts = [text for item in value for text in _texts(key, item)]
        if not texts:  # leaving the flag out would select everything
            raise UsageError(f"{key}: the list is empty")
        yield from texts
    else:
        yield str(value)


def pairs_of(options: Mapping[str, object]) -> list[tuple[str, str]]:
    """A list repeats its key, None leaves it out, and class_ stands for class."""
    return [(key.rstrip("_"), text) for key, value in options.items() if value is not None
            for text in _texts(key, value)]


def c_options(options: Mapping[str, object]) -> ctypes.Array[ctypes.c_char_p]:
    return c_list([c_text(text) for pair in pairs_of(options) for text in pair])
