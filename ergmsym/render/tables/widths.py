"""Column widths for LaTeX, estimated from the cells so that one run of it is enough."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

# In em: a digit, and the space between two columns.
_GLYPH, _GAP = 0.53, 0.9
_SIZES = ("footnotesize", "scriptsize", "tiny")
_LONGEST_LINE = 60

# These turn a formula into one letter for each digit's width, and a space where it can break.
_SIGNS = (
    (r"\\allowbreak", "~"),
    (r"\\(?:approx|geq)|[+>-]", "mm~"),
    (r"\\(?:times|cdot|[{}])", "mm"),
    (r"\\ ", "m"),
    (r"\\(min|log|text)", r"\1"),
    (r"\\(?!frac|sqrt|left|right)[a-zA-Z]+", "m"),
    (r"\s", ""),
)
_FRACTION = re.compile(r"\\frac\{([^{}]*)\}\{([^{}]*)\}")
_SCRIPT = re.compile(r"[\^_]\{([^{}]*)\}")
_GROUP = re.compile(r"(?<!\\frac)(?<![}^_])\{([^{}]*)\}|\\left(.[^\\]*)\\right")


class Extent(NamedTuple):
    """In em: the longest part that cannot be broken, and the width on one line."""

    least: float
    most: float


def extent(cells: Iterable[tuple[str | None, str]]) -> Extent:
    """Of a column, whose cells are each given as mathematics, or else as words."""
    lines = [_outline(math) if math else text for math, text in set(cells)]
    least = max(len(word) for line in lines for word in line.split() or [""])
    return Extent(_GLYPH * least + 0.35, _GLYPH * min(max(map(len, lines)), _LONGEST_LINE) + 0.35)


def _outline(math: str) -> str:
    for pattern, letters in _SIGNS:
        math = re.sub(pattern, letters, math)

    def solid(text: str, scale: float = 1) -> str:
        return "m" * round(scale * len(text.replace("~", "")) + 0.3)

    math, before = math.replace(r"\sqrt", "mm"), None
    while math != before:
        before = math
        math = _SCRIPT.sub(lambda script: solid(script[1], 0.75), math)
        math = _GROUP.sub(lambda group: solid(group[1] or group[2] or ""), math)
        math = _FRACTION.sub(lambda parts: "m" + solid(max(parts.groups(), key=len), 0.85), math)
    return math.replace("~", " ")


def table_opening(extents: Sequence[Extent]) -> Iterator[str]:
    """The type shrinks until the columns fit the line; what is spare goes to those that wrap."""
    needed = f"{sum(least for least, _ in extents) + _GAP * (len(extents) - 1):.1f}em"
    wanted = sum(most - least for least, most in extents)
    yield r"\begingroup\small" + "".join(rf"\ifdim\linewidth<{needed}\{s}\fi" for s in _SIZES)
    yield rf"\setlength{{\tabcolsep}}{{{_GAP / 2}em}}"
    yield rf"\edef\spare{{\the\dimexpr\linewidth-{needed}}}\ifdim\spare<0pt \def\spare{{0pt}}\fi"
    # A later row may be longer than those that were measured, so every column gets a little.
    shares = [
        int(990 * (most - least + 0.3) / (wanted + 0.3 * len(extents))) for least, most in extents
    ]
    widths = (
        rf"p{{\dimexpr{least:.2f}em+\spare*{share}/1000\relax}}"
        for (least, _), share in zip(extents, shares, strict=True)
    )
    yield rf"\begin{{longtable}}{{@{{}}{''.join(widths)}@{{}}}}"
