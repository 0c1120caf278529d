"""Binary numbers as decimal text, rounded in a stated direction, at any size."""

import mpmath
from flint import arb

from ergmsym.engine.certified.precision import working_precision


def decimal_text(number: mpmath.mpf, digits: int, direction: int = 0) -> str:
    """`digits` significant digits, rounded down (−1), up (1) or to the nearest (0)."""
    if not number:
        return "0"
    _, _, binary_exponent, bits = number._mpf_
    with working_precision(bits + 8 * digits + abs(binary_exponent).bit_length() + 256):
        exact = arb(number)
        magnitude = (abs(exact).log() / arb(10).log()).upper().floor()
        shift = int(magnitude.unique_fmpz() or 0) - digits + 1
        scaled = exact / arb(10) ** shift if shift > 0 else exact * arb(10) ** -shift
        if direction:
            rounded = scaled.upper().ceil() if direction > 0 else scaled.lower().floor()
        else:
            rounded = (scaled.mid() + 0.5).mid().floor()
        figures = str(abs(rounded).unique_fmpz())
    point = len(figures) + shift
    figures = figures.rstrip("0")
    if not -4 < point <= digits:
        text = f"{figures[0]}.{figures[1:]}".rstrip(".") + f"e{point - 1:+d}"
    elif point <= 0:
        text = "0." + "0" * -point + figures
    else:
        text = f"{figures[:point].ljust(point, '0')}.{figures[point:]}".rstrip(".")
    return f"-{text}" if number < 0 else text
