"""Users' text in a terminal, a spreadsheet or LaTeX, where it must stay text."""

import re
import unicodedata

# What a terminal obeys, what reorders or breaks a line, and what cannot be encoded.
CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """The text with its control characters spelled out, as Python spells them."""
    return CONTROL.sub(lambda control: repr(control[0])[1:-1], text)


def is_formula(cell: str) -> bool:
    """Whether a spreadsheet would run the text of a cell, even in quotes."""
    return cell.lstrip().startswith(("=", "+", "-", "@"))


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


def typeset(math: str) -> str:
    """Mathematics that pdfLaTeX can set, whatever letters the user named a symbol with."""
    return "".join(sign if sign.isascii() else rf"\text{{{escaped(sign)}}}" for sign in math)
