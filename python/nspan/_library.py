"""libnspan's functions, and calling them so that Ctrl-C works."""
from __future__ import annotations

import ctypes
import os
import threading
import weakref
from ctypes import POINTER, c_bool, c_char_p, c_double, c_int, c_int64, c_size_t, c_void_p
from typing import Any, Callable, TypeVar

from ._errors import Error, InputError, NotDecodedError, UsageError

Progress = Callable[[float], object]
_Value = TypeVar("_Value")

COMMAND = os.path.join(os.path.dirname(__file__), "bin", "nspan")
_PATH = os.path.join(os.path.dirname(__file__), "libnspan.so")
_ERRORS = {1: UsageError, 2: InputError, 3: NotDecodedError}
_SECONDS_BETWEEN_LOOKS = 0.1

_ERROR = POINTER(c_void_p)
_ASKING = [POINTER(c_char_p), c_void_p, _ERROR]  # options, progress, error
_COLUMN = [c_void_p, c_size_t]
_CELL = [c_void_p, c_size_t, c_size_t]
_SIGNATURES: dict[str, list[Any]] = {  # the result's type comes first
    "version": [c_char_p],
    "free": [None, c_void_p],
    "error_code": [c_int, c_void_p],
    "progress_create": [c_void_p],
    "progress_free": [None, c_void_p],
    "progress_fraction": [c_double, c_void_p],
    "cancel": [None, c_void_p],
    "open_many": [c_void_p, POINTER(c_char_p), *_ASKING],
    "close": [None, c_void_p],
    "files": [c_void_p, c_void_p, _ERROR],
    "catalogue": [c_void_p, POINTER(c_char_p), _ERROR],
    "report": [c_void_p, c_void_p, c_char_p, *_ASKING],
    "sql": [c_void_p, c_void_p, c_char_p, *_ASKING],
    "diff": [c_void_p, c_void_p, c_void_p, *_ASKING],
    "result_free": [None, c_void_p],
    "result_is_one_table": [c_bool, c_void_p],
    "result_status": [c_char_p, c_void_p, c_char_p],
    "result_is_partial": [c_bool, c_void_p, c_char_p],
    "result_note": [c_char_p, c_void_p, c_size_t],
    "result_table": [c_void_p, c_void_p, c_size_t],
    "table_name": [c_char_p, c_void_p],
    "table_rows": [c_size_t, c_void_p],
    "table_columns": [c_size_t, c_void_p],
    "column_name": [c_char_p, *_COLUMN],
    "column_unit": [c_char_p, *_COLUMN],
    "cell_type": [c_int, *_CELL],
    "cell_integer": [c_int64, *_CELL],
    "cell_real": [c_double, *_CELL],
    "cell_text": [c_char_p, *_CELL],
    "cell_label": [c_void_p, *_CELL],
}

lib = ctypes.CDLL(_PATH)  # releases the GIL during each call
for _name, _types in _SIGNATURES.items():
    _function = getattr(lib, "nspan_" + _name)
    _function.restype, _function.argtypes = _types[0], _types[1:]

arrow_capsule = ctypes.PyDLL(_PATH).nspan_python_capsule  # keeps the GIL
arrow_capsule.restype, arrow_capsule.argtypes = ctypes.py_object, [c_void_p]


def text_of(text: bytes) -> str:
    return text.decode("utf-8", "replace")


def version() -> str:
    return text_of(lib.nspan_version())


def take_text(pointer: int | None) -> str:
    """Frees it. Empty for NULL."""
    text = text_of(ctypes.string_at(pointer)) if pointer else ""
    lib.nspan_free(pointer)
    return text


def c_text(text: str) -> bytes:
    if "\0" in text:
        raise UsageError(f"{text!r} has a zero byte")
    return text.encode("utf-8", "surrogateescape")


def c_list(texts: list[bytes]) -> ctypes.Array[c_char_p]:
    """Ends with two NULLs, so that keys and values in turn make a list of struct nspan_option."""
    return (c_char_p * (len(texts) + 2))(*texts)


class Owned:
    """A pointer that is freed with this object, or earlier by free()."""

    def __init__(self, pointer: int, free: Callable[[int], None]) -> None:
        self._as_parameter_ = c_void_p(pointer)
        self.free = weakref.finalize(self, free, pointer)
        self.free.atexit = False  # an interrupted call may still be using it


def create(function: Any, free: Callable[[int], None], *arguments: object) -> Owned:
    """Calls a function that returns a new object, or else raises its error."""
    error = c_void_p()
    pointer = function(*arguments, ctypes.byref(error))
    if not pointer:
        raise _ERRORS.get(lib.nspan_error_code(error), Error)(take_text(error.value))
    return Owned(pointer, free)


def interruptibly(call: Callable[[Owned], _Value], on_progress: Progress | None) -> _Value:
    """Runs `call`, with an nspan_progress, on another thread.

    Python handles a signal only between bytecodes of the main thread, so that one just waits. If it
    is interrupted it cancels the call, and leaves it to end on its own.
    """
    progress = Owned(lib.nspan_progress_create(), lib.nspan_progress_free)
    values: list[_Value] = []
    errors: list[Exception] = []
    ended = threading.Event()

    def work() -> None:
        try:
            values.append(call(progress))
        except Exception as error:
            errors.append(error)
        finally:
            ended.set()

    try:
        threading.Thread(target=work, name="nspan", daemon=True).start()
        while not ended.wait(_SECONDS_BETWEEN_LOOKS):
            if on_progress:
                on_progress(lib.nspan_progress_fraction(progress))
    except BaseException:
        lib.nspan_cancel(progress)
        raise
    if errors:
        raise errors.pop().with_traceback(None)
    if on_progress:
        on_progress(1.0)
    return values.pop()
