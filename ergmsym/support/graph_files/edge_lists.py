"""Edge lists: one edge a line."""

import re
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ergmsym.support.errors import InputError
from ergmsym.support.graph_files.columns import choose_columns
from ergmsym.support.graph_files.headers import split_header
from ergmsym.support.graph_files.names import label_ends
from ergmsym.support.graph_files.table import BLANK, Table
from ergmsym.support.graphs import Graph

_VERTEX_COUNT = re.compile(r"#\s*vertices:\s*([0-9]{1,18})")
_NO_EDGES = "the file lists no edges; check that it was saved whole"


def stated_vertices(table: Table) -> int | None:
    """The n of a comment `# vertices: n`, which keeps a graph's isolated vertices."""
    stated = (_VERTEX_COUNT.fullmatch(comment) for comment in table.comments)
    return max((int(match[1]) for match in stated if match), default=None)


def read_edge_list(
    table: Table, *, header: bool | None, columns: Sequence[str] | None, exact_names: bool
) -> Graph:
    n = stated_vertices(table)
    if len(table) and table.width == 1:
        raise table.error(0, _lone_field(table, 0))
    names, rows = split_header(table, header) if len(table) else (None, table)
    if not len(rows):
        if n is None:
            raise InputError(_NO_EDGES)
        return Graph.of([], [], range(n))
    chosen = choose_columns(names, rows, columns)
    ends = rows.cells[:, [chosen.source, chosen.target]]
    if (incomplete := (ends == BLANK).any(axis=1)).any():
        raise rows.error(incomplete.argmax(), _lone_field(rows, int(incomplete.argmax())))
    if names is None and header is None:
        _check_no_size_line(rows)
    _check_comments(rows, ends)
    weights = None if chosen.weight is None else _weights(rows, chosen.weight, names is None)
    labels, positions = label_ends(rows, ends, exact_names)
    if n is not None and n < len(labels):
        raise InputError(f"a comment says {n} vertices, but {len(labels)} are listed; correct it")
    return Graph.of(positions[:, 0], positions[:, 1], labels, weights=weights).with_vertices(n)


def _lone_field(rows: Table, row: int) -> str:
    text = rows.separator.join(rows.row(row)[: rows.widths[row]])[:60]
    return (
        f"{text!r} does not give the two ends of an edge; separate them as on the other lines, "
        "by spaces, tabs, commas or semicolons, or begin the line with #"
    )


def _weights(rows: Table, column: int, optional: bool) -> NDArray[np.float64]:
    codes = rows.cells[:, column]
    weights = np.where(optional & (codes == BLANK), 1.0, rows.values[codes])
    if (bad := np.isnan(weights)).any():
        raise rows.error(
            bad.argmax(),
            f"the weight {rows.words[codes[bad][0]][:60]!r} is not a number; write one (0 for no "
            "edge), or give the columns of the ends alone, as in --columns 1,2",
        )
    return weights


def _check_no_size_line(rows: Table) -> None:
    ends = rows.values[rows.cells[:, :2]]
    if len(rows) > 2 and ends[0, 1] == len(rows) - 1 and ends[1:].max() <= ends[0, 0]:
        raise rows.error(
            0,
            "this may be an edge, or the numbers of vertices and edges; "
            "say which with --no-header or --header",
        )


def _check_comments(rows: Table, ends: NDArray[np.int32]) -> None:
    """Refuse comments that may be edges between hashtags, or that change what the numbers mean."""
    if any(comment.startswith("% bip") for comment in rows.comments):
        raise InputError("the two sides of this bipartite graph share numbers; renumber one side")
    suspects = [comment for comment in rows.comments if re.match(r"[#%][^\W\d]", comment)]
    names = {rows.words[code] for code in np.unique(ends)} if suspects else set()
    marks = {name[0] for name in names}
    for comment in suspects:
        first, *others = map(str.strip, comment.split(rows.separator.strip(" ") or None))
        like_an_edge = 0 < len(others) < rows.width and others[0] in names
        if comment[0] in marks or (like_an_edge and first[1:] not in names):
            raise InputError(
                f"{comment[:60]!r} may be a comment or an edge; put a space after the "
                f"{comment[0]}, or quotes around each name"
            )
