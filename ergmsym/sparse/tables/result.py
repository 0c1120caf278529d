"""A table of motifs, and how it is to be written."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from ergmsym.sparse.tables.analysis import Analysis
from ergmsym.sparse.tables.rows import Row
from ergmsym.support.errors import InputError
from ergmsym.support.result import Result

FORMATS = ("text", "markdown", "latex", "csv", "json")


@dataclass(frozen=True)
class Layout:
    format: str = "text"
    drawings: bool = False
    standalone: bool = False

    def __post_init__(self) -> None:
        if self.format not in FORMATS:
            raise InputError(f"unknown format {self.format!r}; use {', '.join(FORMATS)}")
        if self.format != "latex" and (self.drawings or self.standalone):
            raise InputError("drawings and standalone are for LaTeX; add --format latex")


@dataclass(frozen=True, repr=False)
class MotifTable(Result):
    """The `rows`, which can also be indexed and looped over. `str` writes them in the format."""

    view = "table"

    rows: tuple[Row, ...]
    analysis: Analysis
    layout: Layout

    def written(self, format: str, *, drawings: bool = False, standalone: bool = False) -> str:
        """The same rows in another format."""
        return str(replace(self, layout=Layout(format, drawings, standalone)))

    def __str__(self) -> str:
        from ergmsym.render.tables.formats import table_lines

        return "\n".join(table_lines(self.rows, self.analysis, self.layout))

    def __json__(self) -> list[dict[str, Any]]:
        from ergmsym.render.tables.columns import record

        return [record(row, self.analysis.keys) for row in self.rows]

    def __repr__(self) -> str:
        return f"MotifTable({len(self):,} rows)"

    def __len__(self) -> int:
        return len(self.rows)

    def __iter__(self) -> Iterator[Row]:
        return iter(self.rows)

    def __getitem__(self, index: int) -> Row:
        return self.rows[index]
