"""A table in LaTeX: booktabs rules on a longtable, which breaks across pages."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence

from ergmsym.motifs.graph6 import PREFIX
from ergmsym.render.tables.cells import as_math, as_text
from ergmsym.render.tables.columns import Column, columns_after_name, legend, name_text
from ergmsym.render.tables.drawing import drawing
from ergmsym.tables.analysis import Analysis
from ergmsym.tables.result import Layout
from ergmsym.tables.rows import Row

# Widths in em.
_WIDEST_NAME, _DRAWING = 7, 3.4
_STANDARD_NAME = re.compile(r"([0-9]*)([KCPQ])([0-9]+(?:,[0-9]+)*)")
_NAMED_SIGNS = {
    "\\": "backslash",
    "^": "asciicircum",
    "~": "asciitilde",
    "`": "asciigrave",
    "'": "quotesingle",
    "<": "less",
    ">": "greater",
    "|": "bar",
    "–": "endash",
    "—": "emdash",
}
_MATH_SIGNS = {"≥": "geq", "≤": "leq", "→": "to", "∞": "infty", "×": "times", "ℓ": "ell"}
_ESCAPED = {
    **{sign: rf"\text{name}{{}}" for sign, name in _NAMED_SIGNS.items()},
    **{sign: f"\\{sign}" for sign in "#$%&_{}"},
    # These would join a neighbour in a ligature, or in the argument of a command.
    **{sign: f"{{{sign}}}{{}}" for sign in "-*[]"},
    **{sign: rf"{sign}\allowbreak{{}}" for sign in ",/"},
    **{sign: f"$\\{name}$" for sign, name in _MATH_SIGNS.items()},
    '"': r"\texttt{\symbol{34}}",
}
_GREEK = "αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΦΨΩ"
# The accents and letters that pdfLaTeX sets in any font encoding.
_LATIN = re.compile("[ -~ßæÆœŒøØłŁ]|[A-Za-z][\u0300-\u0304\u0306-\u0308\u030a-\u030c\u0327]")


def latex_lines(
    rows: Iterable[Row], sample: Sequence[Row], analysis: Analysis, layout: Layout
) -> Iterator[str]:
    """The columns get the widths that suit the `sample` of rows."""
    packages = "amsmath,booktabs,longtable" + ",tikz" * layout.drawings
    if layout.standalone:
        landscape = ",landscape" * bool(analysis.keys)
        yield r"\documentclass{article}"
        yield rf"\usepackage[margin=2cm{landscape}]{{geometry}}"
        yield rf"\usepackage{{{packages}}}"
        yield r"\begin{document}"
    else:
        yield rf"% Needs \usepackage{{{packages}}}"
    columns = columns_after_name(analysis.keys)
    headings = (_cell(column, column.math, column.heading) for column in columns)
    head = ["motif", *[""] * layout.drawings, *headings]
    yield r"\begingroup\small\setlength{\tabcolsep}{4pt}"
    yield rf"\begin{{longtable}}{{@{{}}{_widths(columns, sample, layout.drawings)}@{{}}}}"
    if entries := ", ".join(_inline(math) for _, math in legend(analysis)):
        yield rf"\multicolumn{{{len(head)}}}{{@{{}}l}}{{{entries}}} \\[4pt]"
    yield rf"\toprule {' & '.join(head)} \tabularnewline\midrule \endhead"
    yield r"\bottomrule \endfoot"
    for row in rows:
        name = name_math(row)
        cells = [rf"\raggedright {_inline(name) if name else _name_words(row)}"]
        if layout.drawings:
            cells.append(rf"\centering {drawing(row.graph)}" if row.graph else "")
        for column in columns:
            value = column.value(row)
            cells.append(_cell(column, as_math(value), as_text(value)))
        yield " & ".join(cells) + r" \tabularnewline\addlinespace[4pt]"
    yield r"\end{longtable}\endgroup"
    if layout.standalone:
        yield r"\end{document}"


def name_math(row: Row) -> str | None:
    """A name such as K2,3 or K3+P3 in mathematics; None for words."""
    if row.condition is not None:
        return rf"{row.motif},\ {as_math(row.condition)}"
    parts = [match for part in row.motif.split("+") if (match := _STANDARD_NAME.fullmatch(part))]
    if len(parts) <= row.motif.count("+"):
        return None
    return " + ".join(f"{part[1]}{part[2]}_{{{part[3]}}}" for part in parts)


def escaped(text: str) -> str:
    """Text that prints as it is written. A letter that pdfLaTeX lacks shows its code point."""
    return "".join(map(_character, unicodedata.normalize("NFC", text)))


def _character(character: str) -> str:
    if character in _ESCAPED:
        return _ESCAPED[character]
    if character in _GREEK:
        name = unicodedata.name(character).split()[-1].replace("LAMDA", "LAMBDA")
        return f"$\\{name.title() if character.isupper() else name.lower()}$"
    if character.isascii() or _LATIN.fullmatch(unicodedata.normalize("NFD", character)):
        return character
    return f"{{[U+{ord(character):04X}]}}"


def _inline(math: str) -> str:
    """A symbol that the user named may hold any letter."""
    letters = (sign if sign.isascii() else rf"\text{{{escaped(sign)}}}" for sign in math)
    return f"${''.join(letters)}$"


def _name_words(row: Row) -> str:
    name = name_text(row)
    if name.startswith(PREFIX) and name.isascii():
        # The typewriter font has every sign of graph6 at its ASCII position.
        code = (sign if sign.isalnum() else rf"\symbol{{{ord(sign)}}}{{}}" for sign in name[3:])
        return rf"\texttt{{{PREFIX}{''.join(code)}}}"
    return escaped(name)


def _widths(columns: list[Column], sample: Sequence[Row], drawings: bool) -> str:
    """Every width is fixed, so one run of LaTeX is enough. The formulas share what is spare."""

    def ems(heading: str, texts: Iterable[str]) -> float:
        return 0.4 + 0.5 * max(map(len, (heading, *texts)))

    first = [min(1 + ems("motif", map(name_text, sample)), _WIDEST_NAME), *[_DRAWING] * drawings]
    # A family's sizes are stacked fractions, which are no wider than r − 1.
    narrow = {
        column: ems(
            column.heading, (as_text(column.value(row)) if row.graph else "r - 1" for row in sample)
        )
        for column in columns
        if not column.share
    }
    taken = sum(first) + sum(narrow.values())
    spare = rf"(\linewidth-{2 * (drawings + len(columns))}\tabcolsep-{taken:.1f}em)"
    total = sum(column.share for column in columns)
    widths = [f"{width:.1f}em" for width in first] + [
        rf"\dimexpr{spare}*{column.share}/{total}\relax"
        if column.share
        else f"{narrow[column]:.1f}em"
        for column in columns
    ]
    return "".join(f"p{{{width}}}" for width in widths)


def _cell(column: Column, math: str | None, text: str) -> str:
    alignment = r"\raggedright" if column.share else r"\centering"
    return f"{alignment} {_inline(math) if math else escaped(text)}"
