"""Which rows of an edge list are its header, and which columns hold the ends and the weight."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from ergmsym.support.errors import InputError
from ergmsym.support.graph_files.table import BLANK, Table

_END_NAMES = [
    *("source target", "from to", "src dst", "src dest", "src tgt", "source destination"),
    *("source dest", "origin destination", "sender receiver", "sender recipient", "ego alter"),
    *(
        "start end",
        "head tail",
        "row col",
        "row column",
        "parent child",
        "u v",
        "i j",
        "1 2",
        "a b",
    ),
]
_WEIGHT = re.compile(r"(edge)?weights?|w|wt|value|strength")
_ROW_NUMBER = re.compile(r"|(edge|row)?(id|index|no|number)|unnamed0")
_NEVER_WEIGHT = re.compile(r".*(time|timestamp|date|year|id|index|type|key|layer|label)|ts?|")
_PREAMBLE_ROWS = 30
_CHOOSE = "name the columns of the two ends, and of any weight, as in --columns 1,2"


@dataclass(frozen=True)
class Columns:
    source: int
    target: int
    weight: int | None = None


def split_header(table: Table, header: bool | None) -> tuple[list[str] | None, Table]:
    """The names of the columns, if the file has them, and the rows of edges."""
    if header is False:
        return None, table
    for row in range(min(len(table), _PREAMBLE_ROWS)):
        if _is_named_header(table, row):
            repeated = (table.cells == table.cells[row]).all(axis=1)
            return _names(table, row), table.take(~repeated & (np.arange(len(table)) > row))
    if header:
        return _names(table, 0), table.take(slice(1, None))
    for comment in reversed(table.comments[:_PREAMBLE_ROWS]):
        names = comment.lstrip("#%/ ").split(table.separator.strip() or None)
        if len(names) == table.width and _named_ends(names):
            return [name.strip() for name in names], table
    if _is_unnamed_header(table):
        return _names(table, 0), table.take(slice(1, None))
    return None, table


def choose_columns(names: list[str] | None, rows: Table, chosen: Sequence[str] | None) -> Columns:
    if chosen is not None:
        positions = [_position(name, names or [], rows.width) for name in chosen]
        if len(positions) not in (2, 3) or len(set(positions)) < len(positions):
            raise InputError(f"columns must be two or three different ones; {_CHOOSE}")
        return Columns(*positions)
    if names is None:
        _check_unnamed_columns(rows)
        numeric = rows.width > 2 and np.isfinite(rows.values[rows.cells[:, 2]]).any()
        return Columns(0, 1, 2 if numeric else None)
    if (long := np.flatnonzero(rows.widths > len(names))).size:
        raise rows.error(
            long[0], f"more fields than the header's {len(names)}; put quotes around each name"
        )
    ends = _named_ends(names) or _unnamed_ends(names, rows)
    return Columns(*ends, _weight_column(names, rows, ends))


def _key(name: str) -> str:
    return re.sub(r"\(.*\)|\[.*\]|[\W_]", "", name.casefold())


def _names(table: Table, row: int) -> list[str]:
    names = table.row(row)[: table.widths[row]]
    numbers = table.values[table.cells[row + 1 :, 0]]
    if len(names) == table.width - 1 and np.array_equal(numbers, np.arange(len(numbers)) + 1):
        return ["", *names]  # R leaves the column of row numbers out of the header.
    return names


def _named_ends(names: Sequence[str]) -> tuple[int, int] | None:
    """The columns whose names make a pair, such as from_id and to_id, or gene1 and gene2."""
    keys = [_key(name) for name in names[:_PREAMBLE_ROWS]]
    for first, second in map(str.split, _END_NAMES):
        pairs = [
            (len(keys[i]), i, j)
            for pair in combinations(range(len(keys)), 2)
            for i, j in (pair, pair[::-1])
            if _differ_by(keys[i], keys[j], first, second)
        ]
        if pairs:
            return min(pairs)[1:]
    return None


def _differ_by(left: str, right: str, first: str, second: str) -> bool:
    if left.endswith(first) and right == left.removesuffix(first) + second:
        return not right.isdigit()
    return len(first) > 1 and left.startswith(first) and right == second + left.removeprefix(first)


def _is_named_header(table: Table, row: int) -> bool:
    """A row that names a pair of ends, unless those names could be vertices like the others."""
    names = table.row(row)
    if not _named_ends(names) or np.isfinite(table.values[table.cells[row]]).any():
        return False
    below = table.cells[row + 1 :]
    below = below[(below != table.cells[row]).any(axis=1)]
    ends = list(_named_ends(names) or ())
    suspects = np.concatenate([table.cells[row, ends], table.cells[:row, :2].ravel()])
    if np.isin(suspects[suspects != BLANK], below[:, ends]).any():
        return False
    if row and np.isfinite(table.values[table.cells[:row, :2]]).all(axis=1).any():
        return False
    return not _resembles_rest(table, row, ends)


def _is_unnamed_header(table: Table) -> bool:
    first, rest = table.cells[0], table.cells[1:]
    if first[0] == BLANK:
        return bool(len(rest) and (rest[:, 0] != BLANK).all())
    if not len(rest) or np.isin(first[:2], rest[:, :2]).any():
        return False
    numeric = np.isfinite(table.values[table.cells])
    if numeric[0].any():
        return False
    if numeric[1:].all(axis=0).any():
        return True
    if _resembles_rest(table, 0, [0, 1]):
        return False
    raise table.error(
        0,
        f"{' and '.join(map(repr, table.row(0)[:2]))} occur nowhere else, so this may be a header "
        "or an edge; say which with --header or --no-header",
    )


def _resembles_rest(table: Table, row: int, ends: list[int]) -> bool:
    """Whether a row's names follow the pattern of other rows', as v1 does v17, and a does z."""

    def patterns(codes: Sequence[int]) -> set[str]:
        return {re.sub(r"^[^\W\d]$", "x", re.sub(r"\d+", "0", table.words[k])) for k in codes}

    others = table.cells[:1000, ends]
    others = others[(others != table.cells[row, ends]).any(axis=1)]
    return patterns(table.cells[row, ends].tolist()) <= patterns(others.ravel().tolist())


def _position(name: str, names: list[str], width: int) -> int:
    known = [known.casefold() for known in names]
    if name.strip().casefold() in known:
        return known.index(name.strip().casefold())
    if name.strip() in map(str, range(1, width + 1)):
        return int(name) - 1
    raise InputError(f"there is no column {name!r}; give its name, or a number from 1 to {width}")


def _unnamed_ends(names: list[str], rows: Table) -> tuple[int, int]:
    keys = [_key(name) for name in names]
    free = [k for k, key in enumerate(keys) if key and not _WEIGHT.fullmatch(key)]
    if len(free) > 2:
        free = [k for k in free if not _ROW_NUMBER.fullmatch(keys[k])]
    shared = len(free) > 2 and np.isin(rows.cells[:, free[0]], rows.cells[:, free[1]]).any()
    if len(free) != 2 and not shared:
        raise InputError(f"cannot tell which of {names[:8]} are the ends of an edge; {_CHOOSE}")
    return free[0], free[1]


def _weight_column(names: list[str], rows: Table, ends: tuple[int, int]) -> int | None:
    keys = {k: _key(name) for k, name in enumerate(names) if k not in ends}
    if weights := [k for k, key in keys.items() if _WEIGHT.fullmatch(key)]:
        return min(weights, key=lambda k: "weight" not in keys[k])
    for k, key in keys.items():
        zeros = np.flatnonzero(rows.values[rows.cells[:, k]] == 0)
        if zeros.size and not _NEVER_WEIGHT.fullmatch(key):
            pair = f"{ends[0] + 1},{ends[1] + 1}"
            raise rows.error(
                zeros[0],
                f"{names[k]!r} is zero, which means no edge if that column is a weight; "
                f"give --columns {pair},{k + 1} if it is, and --columns {pair} if not",
            )
    return None


def _check_unnamed_columns(rows: Table) -> None:
    """Refuse further fields that may be vertices: adjacency lists, or names cut at a space."""
    widths = rows.widths
    if rows.width <= 2 or widths.min() < 2:
        return
    values = rows.values[rows.cells[:, :3]]
    numbered = np.isfinite(values[:, :2]).all()
    third = rows.cells[:, 2]
    if widths.min() < widths.max():
        whole = values[:, 2] == np.round(values[:, 2])
        may_be_vertex = whole if numbered else np.isnan(values[:, 2]) & (third != BLANK)
        if may_be_vertex.any():
            row = np.flatnonzero(widths != widths[0])[0]
            raise rows.error(
                row,
                f"{widths[row]} fields, but line {rows.lines[0]} has {widths[0]}; give one edge a "
                "line, with quotes around each name, or give --columns 1,2 to ignore the rest",
            )
    words = np.isnan(values[:, 2]) & (third != BLANK)
    if words.any() and (np.isin(third[words], rows.cells[:, :2]).any() or (
        rows.separator == " " and not numbered and rows.width > 3 and words.all()
    )):  # fmt: skip
        raise rows.error(words.argmax(), f"the third field may be a vertex too; {_CHOOSE}")
