"""The ends of a table, in readable units, for a prompt or a notebook."""
from __future__ import annotations

import html
import textwrap
from collections.abc import Sequence
from typing import NamedTuple

from ._library import lib, take_text

_MOST_ROWS, _ROWS_AT_EACH_END = 30, 5
_NARROW, _LINE, _WIDE = 60, 98, 400  # characters
_TEXT_CELL = 3


class _Column(NamedTuple):
    labels: list[str]  # the title comes first
    is_text: bool


def _read(table: int, titles: Sequence[str]) -> list[_Column]:
    count = lib.nspan_table_rows(table)
    rows: Sequence[int | None] = range(count) if count <= _MOST_ROWS else [
        *range(_ROWS_AT_EACH_END), None, *range(count - _ROWS_AT_EACH_END, count)]
    return [_Column([title if title.isprintable() else ascii(title),
                     *("…" if row is None else take_text(lib.nspan_cell_label(table, row, column))
                       for row in rows)],
                    any(lib.nspan_cell_type(table, row or 0, column) == _TEXT_CELL for row in rows))
            for column, title in enumerate(titles)]


def _cut(label: str, width: int) -> str:
    return label if len(label) <= width else label[:width - 1] + "…"


def _as_record(columns: Sequence[_Column]) -> str:
    indent = 2 + max(len(column.labels[0]) for column in columns)
    return "\n".join(textwrap.fill(label, _LINE, initial_indent=title.ljust(indent),
                                   subsequent_indent=" " * indent)
                     for (title, label), _ in columns if label)


def _as_grid(columns: Sequence[_Column]) -> str:
    padded = []
    for column in columns:
        # Nothing lines up after the last column, which often holds a sentence.
        labels = [_cut(label, _WIDE if column is columns[-1] else _NARROW)
                  for label in column.labels]
        pad = str.ljust if column.is_text else str.rjust
        padded.append([pad(label, max(map(len, labels))) for label in labels])
    return "\n".join("  ".join(line).rstrip() for line in zip(*padded))


def as_text(table: int, heading: str, titles: Sequence[str]) -> str:
    columns = _read(table, titles)
    is_record = lib.nspan_table_rows(table) == 1 and any(
        len(column.labels[1]) > _NARROW for column in columns)
    return f"{heading}\n" + textwrap.indent((_as_record if is_record else _as_grid)(columns), "  ")


def _html_cell(tag: str, label: str, is_text: bool) -> str:
    style = "text-align:left" if is_text else "text-align:right;white-space:nowrap"
    whole = f' title="{html.escape(label)}"' if len(label) > _WIDE else ""
    return f'<{tag} style="{style}"{whole}>{html.escape(_cut(label, _WIDE))}</{tag}>'


def as_html(table: int, heading: str, titles: Sequence[str]) -> str:
    cells = [[_html_cell("td" if row else "th", label, column.is_text)
              for row, label in enumerate(column.labels)] for column in _read(table, titles)]
    head, *body = [f"<tr>{''.join(row)}</tr>" for row in zip(*cells)]
    # The classes keep a notebook from reading a name's dollar signs as mathematics.
    return ('<table class="dataframe tex2jax_ignore mathjax_ignore">'
            f'<caption style="caption-side:top;text-align:left">{html.escape(heading)}</caption>'
            f"<thead>{head}</thead><tbody>{''.join(body)}</tbody></table>")
