"""A table of motifs in each format. Rows are taken as they come, so memory stays flat."""

import csv
import io
import json
import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Any

from ergmsym.render.document import Block, Note, Table
from ergmsym.render.table_columns import (
    RECORD_KEYS,
    as_math,
    as_text,
    columns_after_name,
    legend,
    name_text,
    record,
)
from ergmsym.render.table_latex import latex_lines, name_math
from ergmsym.sparse.tables.motif_table import Analysis, Layout, MotifTable
from ergmsym.sparse.tables.rows import Row
from ergmsym.support.text import is_formula, printable

# So many rows are made before any is written: they set the widths, and a fault among them
# leaves no half table behind.
_BATCH = 1000
# One long formula is not to push every other row off the screen.
_WIDEST = 72
_MARKUP = re.compile(r"[\\`*_{}\[\]<>|~$&!#@]|(?<=\w):(?=/)|(?<=www)\.")


def describe(table: MotifTable) -> Iterator[Block]:
    if entries := legend(table.analysis):
        yield Note(", ".join(text for text, _ in entries))
    columns = columns_after_name(table.analysis.keys)
    yield Table(
        ["motif", *(column.heading for column in columns)],
        [[name_text(row), *(as_text(column.value(row)) for column in columns)] for row in table],
    )


def table_lines(rows: Iterable[Row], analysis: Analysis, layout: Layout) -> Iterator[str]:
    rows = iter(rows)
    first = list(islice(rows, _BATCH))
    rows = chain(first, rows)
    if layout.format == "latex":
        return latex_lines(rows, first, analysis, layout)
    writers = {"text": _text, "markdown": _markdown, "csv": _csv, "json": _json}
    return writers[layout.format](rows, analysis)


def _text(rows: Iterator[Row], analysis: Analysis) -> Iterator[str]:
    if entries := legend(analysis):
        yield ", ".join(text for text, _ in entries)
        yield ""
    columns = columns_after_name(analysis.keys)
    lines = chain(
        [["motif", *(column.heading for column in columns)]],
        ([name_text(row), *(as_text(column.value(row)) for column in columns)] for row in rows),
    )
    widths = [0] * (1 + len(columns))
    while batch := list(islice(lines, _BATCH)):
        longest = (max(map(len, cells)) for cells in zip(*batch, strict=True))
        widths = [max(old, min(new, _WIDEST)) for old, new in zip(widths, longest, strict=True)]
        yield from ("  ".join(map(str.ljust, cells, widths)).rstrip() for cells in batch)


def _markdown(rows: Iterator[Row], analysis: Analysis) -> Iterator[str]:
    def line(cells: Iterable[str]) -> str:
        return f"| {' | '.join(cells)} |"

    def cell(math: str | None, text: str) -> str:
        return f"${_for_markdown(math)}$" if math else _MARKUP.sub(r"\\\g<0>", text)

    def shown(value: Any) -> str:
        return str(value) if type(value) is int else cell(as_math(value), as_text(value))

    if entries := legend(analysis):
        yield ", ".join(f"${math}$" for _, math in entries)
        yield ""
    columns = columns_after_name(analysis.keys)
    yield line(["motif", *(cell(column.math, column.heading) for column in columns)])
    yield line(["---"] * (1 + len(columns)))
    for row in rows:
        yield line([cell(name_math(row), name_text(row)), *(shown(c.value(row)) for c in columns)])


def _for_markdown(math: str) -> str:
    """Markdown may take the backslash from a brace, and its mathematics breaks no lines."""
    return (
        math.replace(r"\allowbreak", "")
        .replace(r"\{", r"\lbrace ")
        .replace(r"\}", r"\rbrace ")
        .strip()
    )


def _csv(rows: Iterator[Row], analysis: Analysis) -> Iterator[str]:
    buffer = io.StringIO()
    writer = csv.writer(buffer)

    def line(fields: Iterable[object]) -> str:
        buffer.truncate(buffer.seek(0))
        writer.writerow(fields)
        return buffer.getvalue().removesuffix("\r\n")

    yield line([*RECORD_KEYS, *analysis.keys])
    for row in rows:
        fields = record(row, analysis.keys)
        for key in ("motif", "note"):  # These may hold a user's label.
            if text := fields.get(key):
                fields[key] = "'" * is_formula(text) + printable(text)
        yield line(map(_field, fields.values()))


def _field(data: Any) -> object:
    if isinstance(data, bool):
        return "true" if data else "false"
    if isinstance(data, dict):
        return data["value"] or f"[{data['lower']}, {data['upper']}]"
    if isinstance(data, list):
        return f"[{', '.join(str(_field(item)) for item in data)}]"
    return data


def _json(rows: Iterator[Row], analysis: Analysis) -> Iterator[str]:
    """One list, with a row on each line."""
    yield "["
    waiting = None
    for row in rows:
        if waiting:
            yield f"{waiting},"
        waiting = json.dumps(record(row, analysis.keys))
    if waiting:
        yield waiting
    yield "]"
