"""Users' text in a terminal, where it stays text."""

import re

# What a terminal obeys, what reorders or breaks a line, and what cannot be encoded.
CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """The text with its control characters spelled out, as Python spells them."""
    return CONTROL.sub(lambda control: repr(control[0])[1:-1], text)
