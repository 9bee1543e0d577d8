"""Answers: one table, or several by name."""
from __future__ import annotations

import importlib
import itertools
from typing import Any, Iterator, Mapping, Union

from ._display import as_html, as_text
from ._library import Owned, arrow_capsule, c_text, lib, text_of

Cell = Union[int, float, str, None]
_INTEGER, _REAL, _TEXT = 1, 2, 3


class _Answer:
    notes: tuple[str, ...]
    """What its reader should know. Each was also given as a warning."""
    status: str
    """Whether the capture had the data: "captured", "not_captured" or "not_decoded"."""
    is_partial: bool
    """Some files had the data, while others lacked it or were skipped."""

    def __init__(self, result: Owned, table: bytes | None) -> None:
        self._result = result
        notes = (lib.nspan_result_note(result, index) for index in itertools.count())
        self.notes = tuple(map(text_of, itertools.takewhile(lambda note: note is not None, notes)))
        self.status = text_of(lib.nspan_result_status(result, table))
        self.is_partial = lib.nspan_result_is_partial(result, table)


class Table(_Answer):
    """Rows in the library's memory. pyarrow, Polars and DuckDB take it as it is.

    Without any of those, `table["name"]` is a column, `table[0]` a row, and `list(table)` all rows.
    """

    name: str
    columns: tuple[str, ...]
    units: dict[str, str]
    """By column: "ns", "B", "B/s" or "%", for those that have one."""

    def __init__(self, result: Owned, pointer: int) -> None:
        self._pointer = pointer
        self.name = text_of(lib.nspan_table_name(pointer))
        super().__init__(result, c_text(self.name))
        places = range(lib.nspan_table_columns(pointer))
        self.columns = tuple(text_of(lib.nspan_column_name(pointer, i)) for i in places)
        units = (text_of(lib.nspan_column_unit(pointer, i)) for i in places)
        self.units = {name: unit for name, unit in zip(self.columns, units) if unit}

    def __len__(self) -> int:
        return int(lib.nspan_table_rows(self._pointer))

    def _cell(self, row: int, column: int) -> Cell:
        place = self._pointer, row, column
        kind = lib.nspan_cell_type(*place)
        if kind == _TEXT:
            return text_of(lib.nspan_cell_text(*place))
        if kind == _REAL:
            return float(lib.nspan_cell_real(*place))
        return int(lib.nspan_cell_integer(*place)) if kind == _INTEGER else None

    def _row(self, row: int) -> dict[str, Cell]:
        return {name: self._cell(row, column) for column, name in enumerate(self.columns)}

    def __iter__(self) -> Iterator[dict[str, Any]]:
        return map(self._row, range(len(self)))

    def __getitem__(self, key: str | int | slice) -> Any:
        if isinstance(key, slice):
            return [self._row(row) for row in range(len(self))[key]]
        if not isinstance(key, str):
            return self._row(range(len(self))[key])
        if key not in self.columns:
            raise KeyError(f"{self.name} has no column {key!r}, but {', '.join(self.columns)}")
        column = self.columns.index(key)
        return [self._cell(row, column) for row in range(len(self))]

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return arrow_capsule(self._pointer)

    def to_arrow(self) -> Any:
        """A pyarrow.Table that shares the numbers' memory."""
        return importlib.import_module("pyarrow").RecordBatchReader.from_stream(self).read_all()

    def to_polars(self) -> Any:
        """A polars.DataFrame."""
        return importlib.import_module("polars").DataFrame(self)

    def to_pandas(self) -> Any:
        """A pandas.DataFrame, through pyarrow. Integers with gaps are Int64, and so stay exact."""
        pandas = importlib.import_module("pandas")
        table, columns = self.to_arrow(), {}
        for name, column in zip(table.column_names, table.columns):
            if column.type == "int64" and column.null_count:
                columns[name] = pandas.Int64Dtype().__from_arrow__(column)
            elif column.type in ("int64", "double"):
                columns[name] = column.to_numpy().copy()  # the library's memory is read-only
            else:
                columns[name] = column.to_pandas().array.copy()
        return pandas.DataFrame(columns, copy=False)

    def __repr__(self) -> str:
        return as_text(self._pointer, self._heading(), self.columns)

    def _repr_html_(self) -> str:
        return as_html(self._pointer, self._heading(), self.columns)

    def _heading(self) -> str:
        if self.status != "captured":
            return f"{self.name}: {self.status.replace('_', ' ')}"
        rows = "1 row" if len(self) == 1 else f"{len(self):,} rows"
        return f"{self.name}: {rows}{', not of every file' if self.is_partial else ''}"


class Tables(_Answer, Mapping[str, Table]):
    """The tables of one answer, by name."""

    def __init__(self, result: Owned) -> None:
        super().__init__(result, None)
        pointers = (lib.nspan_result_table(result, index) for index in itertools.count())
        tables = (Table(result, pointer) for pointer in itertools.takewhile(bool, pointers))
        self._tables = {table.name: table for table in tables}

    def __getitem__(self, name: str) -> Table:
        if name not in self._tables:
            raise KeyError(f"there is no table {name!r}, but {', '.join(self._tables) or 'none'}")
        return self._tables[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._tables)

    def __len__(self) -> int:
        return len(self._tables)

    def __repr__(self) -> str:
        return "\n\n".join(map(repr, self.values())) or "no tables"

    def _repr_html_(self) -> str:
        return "\n".join(table._repr_html_() for table in self.values()) or repr(self)
