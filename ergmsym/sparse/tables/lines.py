"""The lines of a file or a stream, one at a time, each with its place for error messages."""

import io
import os
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import TypeAlias

from ergmsym.support.errors import InputError
from ergmsym.support.limits import check_ordered

# A path, an open file, or lines.
Source: TypeAlias = str | os.PathLike[str] | Iterable[str] | Iterable[bytes]

# Longer than the code of the largest motif, so that a file without line ends is never read whole.
_LONGEST = 1_000_000


def numbered_lines(source: Source) -> Iterator[tuple[str, str]]:
    if not isinstance(source, str | os.PathLike):
        check_ordered("the lines", source)
        yield from _numbered(source, "")
        return
    try:
        with Path(source).open(encoding="utf-8", errors="replace") as file:
            yield from _numbered(file, f"{os.fspath(source)}, ")
    except OSError as error:
        raise InputError(f"cannot read {source}: {error.strerror}; check the path") from None


def _numbered(lines: Iterable[str] | Iterable[bytes], origin: str) -> Iterator[tuple[str, str]]:
    if isinstance(lines, io.TextIOBase):
        lines = iter(partial(lines.readline, _LONGEST), "")
    for number, line in enumerate(lines, 1):
        text = line.decode(errors="replace") if isinstance(line, bytes) else str(line)
        if "\0" in text or "\ufffd" in text:
            raise InputError(
                f"{origin}line {number} is not UTF-8 text; unpack it or save it as such"
            )
        yield f"{origin}line {number}", text.lstrip("\ufeff").strip()
