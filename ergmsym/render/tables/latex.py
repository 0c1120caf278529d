"""A table in LaTeX: booktabs rules on a longtable, which breaks across pages."""

import re
from collections.abc import Iterable, Iterator, Sequence

from ergmsym.graphs.motifs.notation import PREFIX
from ergmsym.render.tables.cells import as_math, as_text
from ergmsym.render.tables.columns import Column, columns_after_name, legend, name_text
from ergmsym.render.tables.drawing import drawing
from ergmsym.render.tables.widths import Extent, extent, table_opening
from ergmsym.sparse.tables.analysis import Analysis
from ergmsym.sparse.tables.result import Layout
from ergmsym.sparse.tables.rows import Row
from ergmsym.support.text import escaped, typeset

# Widths in em.
_WIDEST_NAME, _DRAWING = 9, 3.4
_STANDARD_NAME = re.compile(r"([0-9]*)([KCPQ])([0-9]+(?:,[0-9]+)*)")


def latex_lines(
    rows: Iterable[Row], sample: Sequence[Row], analysis: Analysis, layout: Layout
) -> Iterator[str]:
    """The columns get the widths that suit the `sample` of rows."""
    packages = "amsmath,booktabs,longtable" + ",tikz" * layout.drawings
    if layout.standalone:
        landscape = ",landscape" * bool(analysis.keys)
        yield r"\documentclass{article}"
        yield rf"\usepackage[margin=2cm{landscape}]{{geometry}}"
        yield rf"\usepackage{{{packages}}}"
        yield r"\begin{document}"
    else:
        yield rf"% Needs \usepackage{{{packages}}}"
    columns = columns_after_name(analysis.keys)
    headings = (_cell(column, column.math, column.heading) for column in columns)
    head = ["motif", *[""] * layout.drawings, *headings]
    yield from table_opening(_extents(columns, sample, layout.drawings))
    if entries := ", ".join(_inline(math) for _, math in legend(analysis)):
        yield rf"\multicolumn{{{len(head)}}}{{@{{}}l}}{{{entries}}} \\[4pt]"
    yield rf"\toprule {' & '.join(head)} \tabularnewline\midrule \endhead"
    yield r"\bottomrule \endfoot"
    for row in rows:
        name = name_math(row)
        cells = [rf"\raggedright {_inline(name) if name else _name_words(row)}"]
        if layout.drawings:
            cells.append(rf"\centering {drawing(row.graph)}" if row.graph else "")
        for column in columns:
            value = column.value(row)
            cells.append(_cell(column, as_math(value), as_text(value)))
        yield " & ".join(cells) + r" \tabularnewline\addlinespace[4pt]"
    yield r"\end{longtable}\endgroup"
    if layout.standalone:
        yield r"\end{document}"


def name_math(row: Row) -> str | None:
    """A name such as K2,3 or K3+P3 in mathematics; None for words."""
    if row.condition is not None:
        return rf"{row.motif},\ {as_math(row.condition)}"
    parts = [match for part in row.motif.split("+") if (match := _STANDARD_NAME.fullmatch(part))]
    if len(parts) <= row.motif.count("+"):
        return None
    return " + ".join(f"{part[1]}{part[2]}_{{{part[3]}}}" for part in parts)


def _inline(math: str) -> str:
    return f"${typeset(math)}$"


def _name_words(row: Row) -> str:
    name = name_text(row)
    if name.startswith(PREFIX) and name.isascii():
        # The typewriter font has every sign of graph6 but ` at its ASCII position.
        code = (
            escaped(sign) if sign.isalnum() or sign == "`" else rf"\symbol{{{ord(sign)}}}{{}}"
            for sign in name.removeprefix(PREFIX)
        )
        return rf"\texttt{{{PREFIX}{''.join(code)}}}"
    return escaped(name)


def _extents(columns: list[Column], sample: Sequence[Row], drawings: bool) -> list[Extent]:
    names = extent([(None, "motif"), *((name_math(row), name_text(row)) for row in sample)])
    extents = [Extent(min(names.most, _WIDEST_NAME), names.most)]
    extents += [Extent(_DRAWING, _DRAWING)] * drawings
    for column in columns:
        cells = ((as_math(value), as_text(value)) for value in map(column.value, sample))
        least, most = extent([(column.math, column.heading), *cells])
        extents.append(Extent(least if column.wraps else most, most))
    return extents


def _cell(column: Column, math: str | None, text: str) -> str:
    alignment = r"\raggedright" if column.wraps else r"\centering"
    return f"{alignment} {_inline(math) if math else escaped(text)}"
