"""`table`: T_F and what follows from it, one row a motif."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from ergmsym.sparse.tables.motif_table import Analysis, Layout, MotifTable
from ergmsym.sparse.tables.rows import Row
from ergmsym.sparse.tables.selection import Source, select


def table(
    motifs: object = (),
    *,
    vertices: int | None = None,
    source: Source | None = None,
    tail: bool = False,
    excess: object = None,
    h: object = None,
    at: Mapping[str, object] | None = None,
    digits: int = 6,
    outside_theorem: bool = False,
    format: str = "text",
    drawings: bool = False,
    standalone: bool = False,
) -> MotifTable:
    """A table of v, e, Δ, regularity, P_{F*}, T_F and the growth exponent Δ/e of each motif.

    `motifs` are motifs, ranges ("K3..K8") and symbolic families ("K_r", "K_{s,t}"), or a dict
    from labels to motifs. `vertices` adds every connected graph on 3 to that many vertices,
    and `source` the graph6 lines of a path, an open file or a list.

    `tail` adds the upper tail's rate φ, at `excess` if one is given, and the excess at which
    the clique takes over from the hub. `h`, with the values in `at`, adds ψ and the phase, or
    the critical values of its one free parameter. A row that has no answer says why in `note`.

    `str` writes the table in `format`: text, markdown, latex, csv or json. In LaTeX, `drawings`
    adds TikZ pictures and `standalone` makes a whole document.

    Raises InputError for a bad motif or range, and for a bad graph6 line, which it numbers.

    >>> print(table(["K3..K4", "P4"]))
    motif  v  e  Δ  regular  P_F*(b)  T_F(a,b)           Δ/e
    K3     3  3  2  yes      1 + 3*b  1 + 3*b + a^(3/2)  2/3
    K4     4  6  3  yes      1 + 4*b  1 + 4*b + a^2      1/2
    P4     4  3  2  no       1 + 2*b  1 + 2*b            2/3
    >>> table("K_r")[0].T
    a**(r/2) + b*r + 1

    Time is linear in the rows, and rows with the same T_F and Δ/e share one solution. The table
    holds its rows; the command streams them in constant memory. See arXiv:1507.04074.
    """
    layout = Layout(format, drawings, standalone)
    analysis = Analysis.of(tail, excess, h, at, digits, outside_theorem)
    return MotifTable(tuple(table_rows(motifs, vertices, source, analysis)), analysis, layout)


def table_rows(
    motifs: object, vertices: int | None, source: Source | None, analysis: Analysis
) -> Iterator[Row]:
    rows = select(motifs, vertices, source)
    if not analysis.keys:
        return rows
    from ergmsym.sparse.tables.solved_columns import solved

    return solved(rows, analysis)
