"""Which columns of an edge list hold the two ends and the weight."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ergmsym.support.errors import InputError
from ergmsym.support.graph_files.headers import named_ends, plain
from ergmsym.support.graph_files.table import BLANK, Table

_WEIGHT = re.compile(r"(edge)?weights?|w|wt|value|strength")
_ROW_NUMBER = re.compile(r"|(edge|row)?(id|index|no|number)|unnamed0")
_NEVER_WEIGHT = re.compile(r".*(time|timestamp|date|year|id|index|type|key|layer|label)|ts?|")
_CHOOSE = "name the columns of the two ends, and of any weight, as in --columns 1,2"


@dataclass(frozen=True)
class Columns:
    source: int
    target: int
    weight: int | None = None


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
    ends = named_ends(names) or _unnamed_ends(names, rows)
    return Columns(*ends, _weight_column(names, rows, ends))


def _position(name: str, names: list[str], width: int) -> int:
    known = [known.casefold() for known in names]
    if name.strip().casefold() in known:
        return known.index(name.strip().casefold())
    if name.strip() in map(str, range(1, width + 1)):
        return int(name) - 1
    raise InputError(f"there is no column {name!r}; give its name, or a number from 1 to {width}")


def _unnamed_ends(names: list[str], rows: Table) -> tuple[int, int]:
    keys = [plain(name) for name in names]
    free = [k for k, key in enumerate(keys) if key and not _WEIGHT.fullmatch(key)]
    if len(free) > 2:
        free = [k for k in free if not _ROW_NUMBER.fullmatch(keys[k])]
    shared = len(free) > 2 and np.isin(rows.cells[:, free[0]], rows.cells[:, free[1]]).any()
    if len(free) != 2 and not shared:
        raise InputError(f"cannot tell which of {names[:8]} are the ends of an edge; {_CHOOSE}")
    return free[0], free[1]


def _weight_column(names: list[str], rows: Table, ends: tuple[int, int]) -> int | None:
    keys = {k: plain(name) for k, name in enumerate(names) if k not in ends}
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
    words = np.isnan(values[:, 2]) & (third != BLANK)
    if widths.min() < widths.max():
        whole = values[:, 2] == np.round(values[:, 2])
        may_be_vertex = whole if numbered else words
        if may_be_vertex.any():
            row = np.flatnonzero(widths != widths[0])[0]
            raise rows.error(
                row,
                f"{widths[row]} fields, but line {rows.lines[0]} has {widths[0]}; give one edge a "
                "line, with quotes around each name, or give --columns 1,2 to ignore the rest",
            )
    cut_at_spaces = rows.separator == " " and not numbered and rows.width > 3 and words.all()
    if cut_at_spaces or np.isin(third[words], rows.cells[:, :2]).any():
        raise rows.error(words.argmax(), f"the third field may be a vertex too; {_CHOOSE}")
