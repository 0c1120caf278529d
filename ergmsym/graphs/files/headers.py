"""Whether an edge list has a header, and which two of its names are the ends of an edge."""

import re
from collections.abc import Sequence
from itertools import permutations

import numpy as np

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
