"""The labels of an edge list's vertices, and the slips that would add a vertex unnoticed."""

import re
import unicodedata
from collections.abc import Hashable, Iterator
from decimal import Decimal

import numpy as np
from numpy.typing import NDArray

from ergmsym.graphs.files.table import Table
from ergmsym.graphs.graph import Indices

INTEGER = re.compile(r"0|-?[1-9][0-9]{0,40}")
_FLOAT = re.compile(r"-?[0-9]{1,20}(\.[0-9]{0,20})?([eE][-+]?[0-9]{1,2})?")
_MISSING = re.compile(r"NA|N/A|n/a|NaN|nan|NULL|null|None|<NA>|\\N|#[A-Z/0]+[!?]|#N/A|[-–?.<>=:]+")
_SUMMARY = re.compile(r"(grand |sub)?totals?:?|sum", re.IGNORECASE)
_CONTROL = re.compile(r"[\x00-\x1f\x7f]")
_KEEP = "or give --exact-names if each name, as it is written, is a vertex of its own"

Fault = tuple[int, str]


def label_ends(
    rows: Table, ends: NDArray[np.int32], exact_names: bool
) -> tuple[tuple[Hashable, ...], Indices]:
    """The labels, and `ends` as positions among them. Labels are ints if all are whole numbers."""
    for code in [] if exact_names else [rows.cells[-1, 0], ends[-1, 0]]:
        if _SUMMARY.fullmatch(word := rows.words[code]) and (rows.cells == code).sum() <= 2:
            raise rows.error(-1, f"{word!r} seems to begin a row of totals; remove it, {_KEEP}")
    codes = np.flatnonzero(np.bincount(ends.ravel(), minlength=1))
    words = [rows.words[code] for code in codes.tolist()]
    numbers = [_whole_number(word, exact_names) for word in words]
    position = np.zeros(len(rows.words), dtype=np.int64)
    if None not in numbers:
        ordered = sorted({number for number in numbers if number is not None})
        rank: dict[int | None, int] = {number: k for k, number in enumerate(ordered)}
        position[codes] = [rank[number] for number in numbers]
        return tuple(ordered), position[ends]
    position[codes] = np.arange(len(codes))
    positions = position[ends]
    if not exact_names:
        for vertex, cause in _faults(words, numbers, positions):
            row = (positions == vertex).any(axis=1).argmax()
            raise rows.error(row, f"{words[vertex][:60]!r} {cause}, {_KEEP}")
    return tuple(words), positions


def _whole_number(word: str, exact_names: bool) -> int | None:
    """numpy writes 12 as 1.2e+01, R writes 100000 as 1e+05, and pandas may write 12.0."""
    if INTEGER.fullmatch(word):
        return int(word)
    if exact_names or word.isdigit() or not _FLOAT.fullmatch(word) or _is_rounded(word):
        return None
    number = Decimal(word)
    return int(number) if number == int(number) else None


def _is_rounded(word: str) -> bool:
    """A spreadsheet shows a long identifier as 1.23457E+11, and saves it so."""
    return bool(re.fullmatch(r"\d(\.\d{1,9})?E\+[1-9]\d", word))


def _faults(words: list[str], numbers: list[int | None], ends: Indices) -> Iterator[Fault]:
    for vertex, word in enumerate(words):
        if _MISSING.fullmatch(word):
            yield vertex, "is not the name of a vertex; correct or remove the line"
        if _is_rounded(word):
            yield vertex, "is a number that a spreadsheet rounded; save the column as text"
        if _CONTROL.search(word):
            yield vertex, "holds a control character; remove it"
        if word.count("(") + word.count("[") != word.count(")") + word.count("]"):
            yield vertex, "has an unmatched bracket; remove the brackets, quote the name"
    numeric = np.array(
        [number is not None or w.isdigit() for number, w in zip(numbers, words, strict=True)]
    )
    stray = ~numeric[ends]
    if stray.any() and (stray.mean(axis=0) <= 0.5).all():
        yield ends[stray][0], "is not a whole number, as the other vertices are; correct the line"
    seen: dict[str, str] = {}
    for vertex, word in enumerate(words):
        if (other := seen.setdefault(_spelling(word), word)) != word:
            yield vertex, f"may be the same vertex as {other[:60]!r}; spell them alike"


def _spelling(word: str) -> str:
    """What is left of a name without its case, spacing, stray punctuation and leading zeros."""
    plain = " ".join(unicodedata.normalize("NFKC", word).casefold().split())
    plain = plain.partition(" #")[0].strip(".,;:'\"“”‘’ ")
    return re.sub(r"^\+?0*(\d+)(\.0*)?$", r"\1", plain)
