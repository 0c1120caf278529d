"""Text as a table of cells, whatever its separator, comments and quoting."""

import csv
import io
import re
import unicodedata
from array import array
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import count
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ergmsym.support.errors import InputError
from ergmsym.support.limits import Limit

CELLS = Limit("cells in a text file", 200_000_000, "save the graph as .npz or .mtx")
BLANK = 0

_SEPARATORS = "\t;,|"
# A spreadsheet's errors, such as #N/A and #REF!, are not comments.
_COMMENT_LINE = re.compile(
    r'^[ \t]*(?:#(?!N/A|[A-Z/0]+[!?]).*|(?:%|//|```).*|"#\s[^"\n]*"[,;\t]*$|sep=.$)', re.MULTILINE
)
# Quoted text is matched first, so that a # inside it is kept. #5 may be part of a name.
_TRAILING_COMMENT = re.compile(
    r'("[^"]*")|^([-+.\d \t,;]*\d)[ \t]*#.*|[ \t]#(?:[ \t].*)?$', re.MULTILINE
)
# networkx ends each line of an edge list with a dictionary of attributes.
_ATTRIBUTES = re.compile(r"([ \t,;])\{(?:'.*)?\}[ \t]*$", re.MULTILINE)
_WEIGHT_ATTRIBUTE = re.compile(r"'weight': (?:np\.\w+\()?'?([^,')}]*)")
_DECIMAL_MARK = re.compile(r"(?<=\d)[,.'\s](?=\d)")
_NUMBER = re.compile(r"[-+−]?(\d+(\.\d*)?|\.\d+)([eE][-+]?\d{1,3})?")
_TRUTH = {"true": 1.0, "false": 0.0, "yes": 1.0, "no": 0.0}


@dataclass(frozen=True)
class Table:
    """Rows of `cells`, from the given `lines` of a file.

    A cell is an index into `words` and `values` (the word as a number, or nan), so that each
    distinct word is examined once, however long the file.
    """

    words: list[str]
    values: NDArray[np.float64]
    cells: NDArray[np.int32]
    lines: NDArray[np.int32]
    separator: str
    comments: list[str]

    def __len__(self) -> int:
        return len(self.cells)

    @property
    def width(self) -> int:
        return int(self.cells.shape[1])

    @property
    def widths(self) -> NDArray[np.int64]:
        """The length of each row, up to its last cell that is not blank."""
        return np.asarray(self.width - (self.cells[:, ::-1] != BLANK).argmax(axis=1))

    def row(self, index: int) -> list[str]:
        return [self.words[code] for code in self.cells[index]]

    def take(self, rows: Any) -> "Table":
        return replace(self, cells=self.cells[rows], lines=self.lines[rows])

    def error(self, row: int | np.integer[Any], message: str) -> InputError:
        return InputError(f"line {self.lines[row]}: {message}")


def read_table(text: str) -> Table:
    text, comments = _take_comments(text)
    text, weighted = _ATTRIBUTES.subn(_weight_alone, text) if "{" in text else (text, 0)
    separator = _separator(text)
    if weighted:
        comments.insert(0, "# " + separator.join(["source", "target", "weight"]))
    codes: defaultdict[str, int] = defaultdict(count(1).__next__, {"": BLANK})
    flat, widths, lines = array("i"), array("i"), array("i")
    for line, fields in _records(text, separator):
        flat.extend(map(codes.__getitem__, fields))
        widths.append(len(fields))
        lines.append(line)
    width = max(widths, default=0)
    CELLS.check(width * len(widths))
    words: defaultdict[str, int] = defaultdict(count().__next__)
    cleaned = np.array([words[_clean(word)] for word in codes], dtype=np.int32)
    cells = np.zeros((len(widths), width), dtype=np.int32)
    cells[np.arange(width) < np.asarray(widths)[:, None]] = cleaned[np.asarray(flat)]
    filled = cells.any(axis=1)
    used = np.flatnonzero(cells.any(axis=0))
    cells = cells[filled, used[0] : used[-1] + 1] if len(used) else cells[filled]
    values = np.fromiter(map(_value, words), np.float64, len(words))
    return Table(list(words), values, cells, np.asarray(lines)[filled], separator, comments)


def _take_comments(text: str) -> tuple[str, list[str]]:
    """The text without its comments, line for line, and those that were whole lines."""
    comments = []

    def take(comment: re.Match[str]) -> str:
        comments.append(comment[0].strip().strip('",;'))
        return ""

    text = _COMMENT_LINE.sub(take, text)
    return _TRAILING_COMMENT.sub(r"\1\2", text) if "#" in text else text, comments


def _records(text: str, separator: str) -> Iterator[tuple[int, list[str]]]:
    if separator == " " and '"' not in text:
        yield from enumerate(map(str.split, text.split("\n")), 1)
        return
    lines = io.StringIO(text.replace("\t", " ") if separator == " " else text)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    line = 1
    try:
        for fields in reader:
            yield line, fields
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"line {line}: {error}; check its quotation marks") from None


def _separator(text: str) -> str:
    """The first separator that cuts two whole names from most lines at the start of the text."""
    sample = re.sub(r'"[^"]*"', "name", text[:200_000]).split("\n", 500)[:500]
    lines = [line for line in sample if re.search(r"[^\s;,|]", line)]
    splitting = []
    for separator in [*_SEPARATORS, " "]:
        rows = [line.split(separator.strip(" ") or None) for line in lines]
        rows = [[field.strip() for field in row if field.strip()] for row in rows]
        if separator == "\t" and any(re.fullmatch(r"\d+ +\d+.*", row[0]) for row in rows):
            continue
        if 2 * sum(len(row) > 1 and _whole_names(row, separator) for row in rows) > len(rows):
            return separator
        if 2 * sum(separator in line for line in lines) >= len(lines):
            splitting.append(separator)
    return splitting[0] if splitting else " "


def _whole_names(row: list[str], separator: str) -> bool:
    first, second, *more = row
    if separator == "," and not more and re.search(r"\s[-+]?\d+$", first) and second.isdigit():
        return False  # The comma is a weight's decimal mark.
    inner = r"[\t;|]|,(?! )" if separator in "\t;|" else r"[\t;|,]"
    return not re.search(inner, first) and not re.search(inner, second)


def _weight_alone(attributes: re.Match[str]) -> str:
    weight = _WEIGHT_ATTRIBUTE.search(attributes[0])
    return attributes[1] + (weight[1] if weight else "1")


def _clean(word: str) -> str:
    if word.isascii():
        return word.strip(" \t\n\x00\x1a")
    return unicodedata.normalize("NFC", word.strip().strip("\ufeff\u200b\u200e\u200f\x00 "))


def _value(word: str) -> float:
    """Only whether a weight is zero matters, so commas and points need not be told apart."""
    if word.isdecimal():
        return float(word)
    digits = word if _NUMBER.fullmatch(word) else _DECIMAL_MARK.sub("", word)
    if _NUMBER.fullmatch(digits):
        return float(digits.replace("−", "-"))
    return _TRUTH.get(word.lower(), np.nan)
