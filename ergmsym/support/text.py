"""Users' text: read from a file's bytes, and kept from running in a spreadsheet."""

from ergmsym.support.errors import InputError

# In order of preference: what is valid UTF-8 is UTF-8, however unlike prose a list of names is.
_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]


def decode(data: bytes) -> str:
    from charset_normalizer import from_bytes

    readings = from_bytes(data, cp_isolation=_ENCODINGS, threshold=100)
    if not readings:
        raise InputError("the file is not text in a known encoding; save it as UTF-8")
    text = str(min(readings, key=lambda reading: _ENCODINGS.index(reading.encoding)))
    return text.replace("\r\n", "\n").replace("\r", "\n")


def is_formula(cell: str) -> bool:
    """Whether a spreadsheet would run the text of a cell, even in quotes."""
    return cell.lstrip().startswith(("=", "+", "-", "@"))
