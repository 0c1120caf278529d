"""Adjacency matrices as text, with or without labels, and how they are told from edge lists."""

import re
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from ergmsym.support.errors import InputError
from ergmsym.support.graph_files.names import label_ends
from ergmsym.support.graph_files.table import BLANK, Table
from ergmsym.support.graphs import Graph, from_array

Codes = NDArray[np.int32]

# An edge list without a header seldom has more columns than this.
_LIST_WIDTH = 4
_SAY_WHICH = "give --matrix for an adjacency matrix, or --columns 1,2 for an edge list"


def read_matrix(table: Table, *, certain: bool) -> Graph | None:
    """The graph of an adjacency matrix; None if the table is not one, and need not be."""
    framed = _frame(table, certain)
    if framed is None:
        _check_not_a_broken_matrix(table, certain)
        return None
    body, labels = framed
    graph = from_array(_entries(body) != 0)
    if labels is None:
        return graph
    ends = np.column_stack([labels, labels])
    names, positions = label_ends(body, ends, exact_names=True)
    return replace(graph, labels=tuple(names[k] for k in positions[:, 0]))


def _frame(table: Table, certain: bool) -> tuple[Table, Codes | None] | None:
    """The square of entries, with its columns in the order of its rows, and the rows' labels."""
    rows, width = table.cells.shape
    if abs(rows - width) > 1 or width < 2:
        return None
    top, side = table.cells[0], table.cells[:, 0]
    if rows == width and (np.isnan(table.values[top[0]]) or _counts(table, top[1:])):
        top = top[:-1] if top[-1] == BLANK else top[1:]  # R writes no corner.
        order = _column_order(table, top, side[1:])
        if order is not None:
            if np.isfinite(table.values[side[0]]) and table.cells[0, -1] != BLANK and not certain:
                raise table.error(0, f"these may be labels or entries; {_SAY_WHICH} with labels")
            return replace(table.take(slice(1, None)), cells=table.cells[1:, 1:][:, order]), side[
                1:
            ]
    if rows == width:
        return (table, None) if certain or _is_matrix(table) else None
    if rows > width:
        body, labels = table.take(slice(1, None)), top
    else:
        body, labels = replace(table, cells=table.cells[:, 1:]), side
    named = np.isnan(table.values[labels]).all() or _counts(table, labels)
    if named and _distinct(labels) and (certain or (len(labels) > 2 and _is_plainly_matrix(body))):
        return body, labels
    return None


def _distinct(labels: Codes) -> bool:
    return BLANK not in labels and len(set(labels.tolist())) == len(labels)


def _counts(table: Table, labels: Codes) -> bool:
    numbers = table.values[labels[labels != BLANK]]
    return len(numbers) > 2 and numbers[0] in (0, 1) and bool((np.diff(numbers) == 1).all())


def _column_order(table: Table, top: Codes, side: Codes) -> list[int] | None:
    if not _distinct(top) or not _distinct(side):
        return None
    columns, rows = ([table.words[code] for code in codes] for codes in (top, side))
    if set(columns) != set(rows):
        # R calls the columns of rows 1, 2, … V1, V2, … or X1, X2, …, and turns spaces to points.
        columns = [re.sub(r"\W", ".", re.sub(r"^[VX](?=\d)", "", name)) for name in columns]
        rows = [re.sub(r"\W", ".", name) for name in rows]
    position = {name: k for k, name in enumerate(columns)}
    if len(position) < len(rows) or position.keys() != set(rows):
        return None
    return [position[name] for name in rows]


def _is_plainly_matrix(body: Table) -> bool:
    values = np.where(body.cells == BLANK, 0, body.values[body.cells])
    hollow = not np.nan_to_num(values.diagonal()).any()
    np.fill_diagonal(values, 0)
    symmetric = np.array_equal(values, values.T)
    if len(values) > _LIST_WIDTH:
        return bool(np.isfinite(values).mean() > 0.9 and (hollow or symmetric or values.max() <= 1))
    binary = (
        len(values) > 2
        and np.isin(values, (0, 1)).all()
        and np.isin(body.values[body.cells].diagonal(), (0, 1)).all()
    )
    return bool(binary or (hollow and symmetric and np.isfinite(body.values[body.cells]).any()))


def _is_matrix(table: Table) -> bool:
    if _is_plainly_matrix(table):
        return True
    values = table.values[table.cells]
    if table.width == 2 or np.isnan(values).any():
        return False
    ends = np.sort(values[:, :2], axis=1)
    simple = (ends[:, 0] < ends[:, 1]).all() and len(np.unique(ends, axis=0)) == len(ends)
    if simple and table.width <= _LIST_WIDTH and (ends == np.round(ends)).all():
        return False
    raise InputError(f"a square table of numbers can be read in two ways; {_SAY_WHICH}")


def _entries(body: Table) -> NDArray[np.float64]:
    """A blank is no edge where blanks stand for every zero, or for one half of the matrix."""
    values, blank = body.values[body.cells], body.cells == BLANK
    np.fill_diagonal(values, np.nan_to_num(values.diagonal()))
    off_diagonal = ~np.eye(len(values), dtype=bool)
    below = np.tri(len(values), k=-1, dtype=bool)
    for part in (below, below.T):
        if blank[part].all():
            values[part], off_diagonal[part] = 0, False
    if not (values[off_diagonal] == 0).any():
        values[blank] = 0
    for row, column in np.argwhere(np.isnan(values))[:1]:
        word = body.words[body.cells[row, column]][:60]
        raise body.error(row, f"entry {column + 1}, {word!r}, is not a number; write 0 for no edge")
    return values


def _check_not_a_broken_matrix(table: Table, certain: bool) -> None:
    """A matrix with a row missing, a title or the wrong labels must not pass for an edge list."""
    if not certain and (table.width < 3 or len(table) < 2 or len(table) > 10 * table.width + 30):
        return
    inner = table.values[table.cells[len(table) // 2 :]]
    numeric = np.isfinite(inner[:, 1:]).mean() > 0.5 if inner[:, 1:].size else False
    binary = numeric and np.isin(inner[:, 1:][np.isfinite(inner[:, 1:])], (0, 1)).all()
    ends = table.values[table.cells[:, :2]]
    looped = np.isin(ends, (0, 1)).all() and len(table) > 2
    wide = table.width > _LIST_WIDTH and numeric and (inner[:, 1:] == 0).any(axis=0).mean() > 0.5
    if certain or looped or wide or (binary and (table.width > 3 or table.cells[0, 0] == BLANK)):
        widths = table.widths
        if (odd := np.flatnonzero(widths != widths[-1])).size and odd[0] > 0:
            raise table.error(
                odd[0], "the rows of the matrix differ in length; give each vertex one entry"
            )
        raise InputError(
            f"this table of {len(table)} × {table.width} cells is not a square matrix with the "
            "same labels on its rows and columns; remove any title or totals, or give "
            "--columns 1,2 if it is an edge list"
        )
