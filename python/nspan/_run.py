"""Open captures, and the questions that they answer."""
from __future__ import annotations

import contextlib
import os
import sys
import threading
import warnings
from collections.abc import Mapping, Sequence
from typing import Any, Iterable, Union

from ._errors import NotCapturedNote, Note, UsageError
from ._library import Owned, Progress, c_list, c_text, create, interruptibly, lib
from ._options import c_options, pairs_of
from ._tables import Table, Tables
from ._viewer import Viewer

Path = Union[str, "os.PathLike[str]"]
Paths = Union[Path, Iterable[Path]]


def _absolute(path: Path) -> str:
    """Files are opened again later, when the current folder may be another."""
    text = os.fsdecode(path)
    return text if not text or os.path.isabs(text) else os.path.join(os.getcwd(), text)


def _give_notes(tables: Tables) -> Tables:
    """As warnings of the line that called the package."""
    level, frame = 1, sys._getframe()
    while frame.f_back and frame.f_globals.get("__package__") == __package__:
        level, frame = level + 1, frame.f_back
    for note in tables.notes:
        warnings.warn(note, Note if tables.status == "captured" else NotCapturedNote, level)
    return tables


def _ask(function: Any, runs: Sequence[Run], texts: Sequence[str], options: Mapping[str, object],
         on_progress: Progress | None) -> Tables:
    arguments = [*(run._trace for run in runs), *map(c_text, texts), c_options(options)]

    def call(progress: Owned) -> Owned:
        with contextlib.ExitStack() as locks:
            for run in sorted(set(runs), key=id):
                locks.enter_context(run._lock)
                run._check_open()
            result = create(function, lib.nspan_result_free, *arguments, progress)
        return result

    return _give_notes(Tables(interruptibly(call, on_progress)))


def _simplest(tables: Tables) -> Any:
    return next(iter(tables.values())) if lib.nspan_result_is_one_table(tables._result) else tables


class Run:
    """One capture, or the ranks of one job; see open().

    Keyword arguments are the flags of the command line, with underscores for dashes. Threads may
    share a run, and then take turns.
    """

    files: Table
    """The rank, path and shift_ns of each file that counts."""

    def __init__(self, paths: Paths, *, progress: Progress | None = None,
                 **options: object) -> None:
        given = [paths] if isinstance(paths, (str, bytes, os.PathLike)) else paths
        self._paths = [_absolute(path) for path in given]
        self._options: dict[str, list[str]] = {}
        for key, value in pairs_of(options):
            kept = _absolute(value) if key == "report_dir" else value
            self._options.setdefault(key, []).append(kept)
        self._progress = progress
        self._lock = threading.Lock()
        arguments = c_list([c_text(path) for path in self._paths]), c_options(self._options)
        self._trace = interruptibly(
            lambda watch: create(lib.nspan_open_many, lib.nspan_close, *arguments, watch), progress)
        files = create(lib.nspan_files, lib.nspan_result_free, self._trace)
        self.files = _give_notes(Tables(files))["files"]

    def _check_open(self) -> None:
        if not self._trace.free.alive:
            raise UsageError("the run is closed")

    def report(self, report: str, /, **options: object) -> Any:
        """A Table, or Tables for a report that has several. catalogue() lists the reports.

        The options are the report's arguments, and selection flags.
        """
        return _simplest(_ask(lib.nspan_report, [self], [report], options, self._progress))

    def _events(self, report: str, options: Mapping[str, object]) -> Table:
        return _ask(lib.nspan_report, [self], [report], options, self._progress)[report]

    def spans(self, **options: object) -> Table:
        """A row for each kernel, copy, call, range or other span."""
        return self._events("spans", options)

    def launches(self, **options: object) -> Table:
        """A row for each piece of GPU work, with the call that launched it and its NVTX path."""
        return self._events("launches", options)

    def counters(self, **options: object) -> Table:
        """A row for each sample of a metric."""
        return self._events("counters", options)

    def samples(self, **options: object) -> Table:
        """A row for each CPU sample."""
        return self._events("samples", options)

    def sql(self, script: str, /, **options: object) -> Any:
        """As `nspan sql`: a Table, or Tables unless exactly one statement returns rows."""
        return _simplest(_ask(lib.nspan_sql, [self], [script], options, self._progress))

    def view(self, **options: object) -> Viewer:
        """Starts `nspan view`, with its flags, and returns as soon as that has an address."""
        self._check_open()
        inherited = {key: value for key, value in self._options.items()
                     if key not in ("report_dir", "per_rank")}
        return Viewer(self._paths, {**inherited, **options})

    def close(self) -> None:
        """Frees what was loaded. Tables stay usable."""
        with self._lock:
            self._trace.free()

    def __enter__(self) -> Run:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        what = repr(self.files[0]["path"]) if len(self.files) == 1 else f"{len(self.files)} files"
        return f"<nspan run of {what}>"


def open(paths: Paths, *, progress: Progress | None = None, **options: object) -> Run:
    """Opens a capture, a folder of them, or a list of either.

    The options are align, per_rank, keep_going, report_dir, and selection flags, which then hold
    for every call that does not give its own. While a call reads, `progress` is told the fraction.
    """
    return Run(paths, progress=progress, **options)


def diff(before: Run | Paths, after: Run | Paths, **options: object) -> Tables:
    """As `nspan diff`. A gate that fails raises nothing, but is a row of the table "gates"."""
    runs = [side if isinstance(side, Run) else Run(side) for side in (before, after)]
    return _ask(lib.nspan_diff, runs, [], options, runs[0]._progress)


def catalogue(*, report_dir: Paths | None = None) -> Tables:
    """The tables "reports", "columns" and "flags": all that can be asked."""
    options = c_options({"report_dir": report_dir})
    return Tables(create(lib.nspan_catalogue, lib.nspan_result_free, options))
