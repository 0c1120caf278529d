"""Which columns of an edge list hold the two ends and the weight.

The header, or else custom, proposes the ends. The data must bear that out: the two ends of an
edge list share their values from row to row, and seldom within a row.
"""

import re
from collections.abc import Sequence
from itertools import combinations, permutations

import numpy as np
from numpy.typing import NDArray

from ergmsym.graphs.files.table import BLANK, Table
from ergmsym.support.errors import InputError

_WORD_PAIRS = re.findall(
    r"(\w+)-(\w+)",
    """source-target from-to src-dst src-dest src-tgt source-destination source-dest ego-alter
    origin-destination sender-receiver sender-recipient follower-followee start-end head-tail
    row-col row-column parent-child""",
)
_LETTER_PAIRS = [("u", "v"), ("i", "j"), ("1", "2"), ("a", "b")]
_NOUNS = re.compile(
    r"(person|friend|name|node|vertex|user|actor|author|coauthor|contact|partner|neighbou?r|"
    r"first|second|left|right|other|member|student|source|target)(id|name)?|id"
)
# A title or export details above the header take at most this many rows.
PREAMBLE = 30


def split_header(table: Table, header: bool | None) -> tuple[list[str], Table]:
    """The names of the columns, if the file has them, and the rows of edges."""
    if header is False:
        return [], table
    for row in range(min(len(table), PREAMBLE)):
        if (header and not row and named_ends(table.row(0))) or _is_named_header(table, row):
            repeated = (table.cells == table.cells[row]).all(axis=1)
            return _names(table, row), table.take(~repeated & (np.arange(len(table)) > row))
    for comment in [] if header else reversed(table.comments[:PREAMBLE]):
        names = comment.lstrip("#%/ ").split(table.separator.strip() or None)
        if len(names) == table.width and named_ends(names):
            return [name.strip() for name in names], table
    if header or _is_unnamed_header(table):
        return _names(table, 0), table.take(slice(1, None))
    return [], table


def plain(name: str) -> str:
    """A column's name without its case, punctuation and units."""
    return re.sub(r"\([^()]*\)|\[[^\[\]]*\]|[\W_]", "", name.casefold())


def named_ends(names: Sequence[str], *, in_words: bool = False) -> tuple[int, int] | None:
    """The columns whose names make a pair: from_id and to_id, or gene1 and gene2."""
    keys = [plain(name) for name in names[:PREAMBLE]]
    for first, second in _WORD_PAIRS if in_words else _WORD_PAIRS + _LETTER_PAIRS:
        pairs = [
            (len(keys[i]), i, j)
            for i, j in permutations(range(len(keys)), 2)
            if _differ_by(keys[i], keys[j], first, second)
        ]
        if pairs:
            return min(pairs)[1:]
    return None


def _differ_by(left: str, right: str, first: str, second: str) -> bool:
    if left.endswith(first) and right == left.removesuffix(first) + second:
        return not right.isdigit()
    return len(first) > 1 and left.startswith(first) and right == second + left.removeprefix(first)


def _names(table: Table, row: int) -> list[str]:
    names = table.row(row)[: table.widths[row]]
    numbers = table.values[table.cells[row + 1 :, 0]]
    if len(names) == table.width - 1 and np.array_equal(numbers, np.arange(len(numbers)) + 1):
        return ["", *names]  # R leaves the column of row numbers out of the header.
    return names


def _is_named_header(table: Table, row: int) -> bool:
    """A row that names a pair of ends, unless it or a row above it could be an edge."""
    names, above = table.row(row), table.cells[:row, :2]
    pair = named_ends(names)
    if pair is None or np.isfinite(table.values[table.cells[row]]).any():
        return False
    ends = list(pair)
    below = table.cells[row + 1 :]
    below = below[(below != table.cells[row]).any(axis=1)]
    if np.isin(above[above != BLANK], below[:, ends]).any():
        return False
    if np.isfinite(table.values[above]).all(axis=1).any():
        return False
    recurs = np.isin(table.cells[row, ends], below[:, ends]).any()
    if not named_ends(names, in_words=True):
        return not recurs and not _resembles_rest(table, row, ends)
    if recurs and not _heads_numbers(table, row):
        raise _header_or_edge(table, row)
    return True


def _is_unnamed_header(table: Table) -> bool:
    first, rest = table.cells[0], table.cells[1:]
    names = table.row(0)
    numeric = np.isfinite(table.values[table.cells])
    if first[0] == BLANK:  # pandas and R give no name to their column of row numbers.
        counted = names[1:] == [str(k) for k in range(table.width - 1)]
        return table.width > 2 and (counted or not numeric[0].any()) and bool(numeric[1:, 0].all())
    recurs = np.isin(first[:2], rest[:, :2])
    if names[:2] == ["0", "1"] and len(rest) and not recurs[0]:  # So pandas names bare columns.
        is_path = (np.diff(table.values[table.cells[:, :2]], axis=0) == 1).all()
        if not recurs[1] or (table.separator != " " and not is_path):
            raise _header_or_edge(table, 0)
    if first[1] == BLANK or recurs.any() or numeric[0].any():
        return False
    if _heads_numbers(table, 0) or all(_NOUNS.fullmatch(plain(name)) for name in names[:2]):
        return True
    if table.cells.size == 2 or _resembles_rest(table, 0, [0, 1]):
        return False
    raise _header_or_edge(table, 0)


def _heads_numbers(table: Table, row: int) -> bool:
    """Whether the row has a word over a column that is otherwise all numbers."""
    numeric = np.isfinite(table.values[table.cells[row + 1 :]])
    words = np.array([name.upper() not in ("", "NA", "N/A", "NAN") for name in table.row(row)])
    return bool(len(numeric) and (numeric.all(axis=0) & words).any())


def _resembles_rest(table: Table, row: int, ends: list[int]) -> bool:
    """Whether a row's names follow the pattern of others', as v1 does v17, and TeamA TeamZ."""
    others = table.cells[:1000, ends]
    others = others[(others != table.cells[row, ends]).any(axis=1)]
    names = [table.words[code] for code in table.cells[row, ends]]
    stem = re.escape(names[0][:-1])

    def pattern(name: str) -> str:
        return re.sub(r"\d+", "0", re.sub(rf"^{stem}[^\W\d]$", "_", name))

    return set(map(pattern, names)) <= {pattern(table.words[code]) for code in others.ravel()}


def _header_or_edge(table: Table, row: int) -> InputError:
    first, second = (name[:60] for name in table.row(row)[:2])
    return table.error(
        row,
        f"{first!r} and {second!r} may be a header or an edge; "
        "say which with --header or --no-header",
    )


Pair = tuple[int, int]
Floats = NDArray[np.float64]

# Two unrelated columns of numbers may well have this share of their values in common.
_BY_CHANCE = 0.1
# Seconds since 1970, give or take half, cover the years 1993 to 2041.
_UNIX_TIME = 1.5e9
_WEIGHT = re.compile(r"(edge)?weights?|w|wt|value|strength")
_ROW_NUMBER = re.compile(r"(edge|row)?(id|index|no|number)?|unnamed0")
_NEVER_WEIGHT = re.compile(r".*(time|timestamp|date|year|id|index|type|key|layer|label)|ts?|")
_TIME = re.compile(r"time|year|^(start|end|from|to)?date|^ts?$")
_CHOOSE = "name the columns of the two ends, and of any weight, with --columns FROM,TO[,WEIGHT]"
_ADJACENCY = (
    "this may be an adjacency list, or hold names with spaces; write one edge a line, with quotes "
    f"around each name, or, only if each line is one edge already, {_CHOOSE}"
)


def given_columns(chosen: Sequence[str], names: list[str], rows: Table) -> list[int]:
    width = rows.width
    keys = [name.strip().casefold() for name in chosen]
    known, numbers = [name.casefold() for name in names], [str(k + 1) for k in range(width)]
    for key in (key for key in keys if key not in known + numbers or known.count(key) > 1):
        raise InputError(f"no one column is {key!r}; give its name, or a number from 1 to {width}")
    named = [known.index(key) if key in known else numbers.index(key) for key in keys]
    counted = [numbers.index(key) for key in keys] if set(keys) <= set(numbers) else named
    if named != counted and set(keys) <= set(known):
        raise InputError("these are both the names and the numbers of columns; rename the columns")
    if len(counted) not in (2, 3) or len(set(counted)) < len(counted):
        raise InputError(f"columns must be two or three different ones; {_CHOOSE}")
    return counted


def find_columns(names: list[str], rows: Table) -> list[int]:
    """The positions of the two ends, and of any weight. `names` is empty without a header."""
    widths = rows.widths
    if names and (long := np.flatnonzero(widths > len(names))).size:
        raise rows.error(long[0], f"more fields than the header's {len(names)}; {_ADJACENCY}")
    if not names and rows.width > 2 and widths.min() > 1:
        _check_unnamed_fields(rows)
    keys = [plain(name) for name in names]
    weights = [k for k, key in enumerate(keys) if _WEIGHT.fullmatch(key)]
    free = [k for k, key in enumerate(keys or "?" * rows.width) if key and k not in weights]
    unnumbered = [k for k in free if not names or not _ROW_NUMBER.fullmatch(keys[k])]
    proposed = named_ends(names) or (unnumbered if len(unnumbered) > 1 else free)[:2]
    if len(proposed) < 2:
        raise InputError(f"cannot tell which of {names[:8]} are the ends of an edge; {_CHOOSE}")
    ends = proposed[0], proposed[1]
    others = [k for k in free[:PREAMBLE] if k not in ends]
    if others and widths.min() > 1:
        _check_ends(names, rows, ends, others)
    if weights := [k for k in weights if k not in ends]:
        return [*ends, min(weights, key=lambda k: "weight" not in keys[k])]
    for k in (k for k in others if not names or not _NEVER_WEIGHT.fullmatch(keys[k])):
        for row in np.flatnonzero(rows.values[rows.cells[:, k]] == 0)[:1]:
            raise rows.error(
                row,
                f"{_title(names, k)} is zero, which means no edge in "
                f"a weight; give {option(*ends, k)} if it is one, and {option(*ends)} if none is",
            )
    weighted = not names and others and np.isfinite(rows.values[rows.cells[:, 2]]).any()
    return [*ends, 2] if weighted else [*ends]


def option(*positions: int) -> str:
    return f"--columns {','.join(str(k + 1) for k in positions)}"


def _check_unnamed_fields(rows: Table) -> None:
    """Refuse further fields that may be vertices: adjacency lists, or names cut at a space."""
    widths, values = rows.widths, rows.values[rows.cells[:, :3]]
    words = np.isnan(values[:, 2]) & (rows.cells[:, 2] != BLANK)
    numbered = np.isfinite(values[:, :2]).all()
    if (values[:, 2] == np.round(values[:, 2]) if numbered else words).any():
        for row in np.flatnonzero(widths != widths[0])[:1]:
            fields = f"{widths[row]} fields, but line {rows.lines[0]} has {widths[0]}"
            raise rows.error(row, f"{fields}; {_ADJACENCY}")
    if rows.separator == " " and not numbered and rows.width > 3 and words.all():
        raise rows.error(0, f"the third field is a word too; {_ADJACENCY}")


def _check_ends(names: list[str], rows: Table, ends: Pair, others: list[int]) -> None:
    """Refuse the proposed ends if the data point elsewhere, or leave a choice."""
    columns, own = sorted([*ends, *others]), (min(ends), max(ends))
    shared, loops = _overlaps(rows, columns)
    keys = [plain(name) for name in names] or [""] * rows.width
    values: Floats = rows.values[rows.cells]
    times = {k for k in columns if _TIME.search(keys[k])}
    named, reserved = named_ends(names), [keys[k] for k in ends] == ["source", "target"]
    rated = columns == [*ends, 2] and not times and _is_rating(*values[:, :3].T)
    if rated or (reserved and shared[own]):
        return

    # In an adjacency list, the vertex that begins a row shares values with each later column.
    head, *later = columns
    once = np.bincount(rows.cells[:, head]).max() == 1 or (named and head not in ends)
    least = max(shared[head, k] for k in later) / 3
    near = {k for k in later if shared[head, k] > least and not loops[head, k]}
    if once and len(near) > 1 and {head, *near} >= {*ends} and not named_ends(names, in_words=True):
        raise InputError(f"a row may name more than two vertices; {_ADJACENCY}")

    def is_rival(pair: Pair) -> bool:
        """A weight or a time may share values with a vertex by chance, but then it makes loops."""
        apart = not set(pair) & set(ends)
        if pair == own or times & set(pair) or loops[pair] > 1 / 4 or (named and not apart):
            return False
        if loops[pair] > loops[own]:
            return shared[pair] > shared[own] + 0.4
        level = apart or once or loops[pair] < loops[own]
        return shared[pair] > max(shared[own] / (2 if level else 1), _BY_CHANCE)

    if rivals := list(filter(is_rival, shared)):
        rival = max(rivals, key=lambda pair: (not loops[pair], shared[pair]))
        alone = rival == (1, 2) and not names and shared[rival] > 2 * max(shared[own], shared[0, 2])
        raise InputError(
            f"{_title(names, rival[0])} and {_title(names, rival[1])} share their values, as the "
            f"ends of edges do; {_CHOOSE}"
            + alone
            * f": {option(*rival)} if column 1 is a time, and there is no weight"
        )
    words = rows.cells[:, others][np.isnan(values[:, others]) & (rows.cells[:, others] != BLANK)]
    if not named_ends(names, in_words=True) and np.isin(words, rows.cells[:, ends]).any():
        raise InputError(f"a further field names a vertex too; {_ADJACENCY}")

    # The ends of a star or a bipartite graph share nothing, and those of a span of time share
    # much, always in order. Then only a lack of other candidates is evidence.
    fractional, unix = values % 1 > 0, abs(values / _UNIX_TIME - 1) < 1 / 2
    is_word = np.isnan(values[0]).tolist()
    whole = [k for k in others if not fractional[:, k].any() and not unix[:, k].all()]
    kinds = [is_word[k] for k in whole if k not in times]
    alike = len(kinds) > len(set(kinds))
    choice = alike or (not named and any(is_word[k] in kinds for k in ends))
    ordered = (values[:, ends[0]] <= values[:, ends[1]]).all()
    span = ordered and alike and (not named or keys[ends[0]] in ("from", "start"))
    # Loops, or a first column that may number the rows, call for more in common.
    needed = _BY_CHANCE if named else 0.8 if loops[own] else 0.5 if once else _BY_CHANCE
    loose = shared[own] < needed and not reserved and choice
    if span or loose or times & set(ends) or fractional[:, ends].any():
        raise InputError(f"the data do not show which columns are the ends of an edge; {_CHOOSE}")


def _is_rating(first: Floats, second: Floats, third: Floats) -> bool:
    """Whether the third column holds a few small values, beside many vertices and no time."""
    few = 2 * len(np.unique(third)) < len(np.unique(second))
    return bool(few and third.max() <= 10 < second.max() and first.min() <= second.max())


def _overlaps(rows: Table, columns: list[int]) -> tuple[dict[Pair, float], dict[Pair, float]]:
    """For each two columns, the share of their values in common, and of rows where they agree."""
    # A number has one code, however it is written.
    _, first, same = np.unique(rows.values, return_index=True, return_inverse=True)
    code = np.where(np.isnan(rows.values), np.arange(len(same)), first[same])
    cells = {k: code[rows.cells[:, k]] for k in columns}
    held = {k: np.bincount(cells[k], minlength=len(code))[BLANK + 1 :] > 0 for k in columns}
    shared, loops = {}, {}
    for i, j in combinations(columns, 2):
        shared[i, j] = float((held[i] & held[j]).sum() / max(held[i].sum(), held[j].sum(), 1))
        loops[i, j] = float(((cells[i] == cells[j]) & (cells[i] != BLANK)).mean())
    return shared, loops


def _title(names: list[str], position: int) -> str:
    return repr(names[position]) if names else f"column {position + 1}"
