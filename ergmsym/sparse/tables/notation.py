"""T_F written out: as text, for sympy to read, or in LaTeX.

sympy would take most of a table's time, and would not put the terms in the order that papers use.
"""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache

from ergmsym.sparse.limit_density import Factor, LimitDensity


@dataclass(frozen=True, eq=False)
class Notation:
    """The sign of a product, and the text that raises to a power."""

    times: str
    power: Callable[[Fraction | int], str]


def _power(sign: str) -> Callable[[Fraction | int], str]:
    return lambda n: f"{sign}{n}" if n.denominator == 1 else f"{sign}({n})"


SYMPY = Notation("*", _power("**"))
TEXT = Notation("*", _power("^"))
LATEX = Notation("", lambda exponent: f"^{{{exponent}}}")


@lru_cache(maxsize=1024)
def density_text(density: LimitDensity, notation: Notation) -> str:
    if len(density.factors) == 1:
        return _factor_text(density.factors[0], notation)
    powers = (
        _raised(f"({_factor_text(factor, notation)})", count, notation)
        for factor, count in Counter(density.factors).items()
    )
    return notation.times.join(powers) or "1"


def _factor_text(factor: Factor, notation: Notation) -> str:
    terms = [
        ("" if count == 1 else f"{count}{notation.times}") + _raised("b", size, notation)
        for size, count in enumerate(factor.hub[1:], 1)
    ]
    if factor.clique:
        terms.append(_raised("a", Fraction(factor.clique, 2), notation))
    return " + ".join(["1", *terms])


def _raised(base: str, exponent: Fraction | int, notation: Notation) -> str:
    return base if exponent == 1 else base + notation.power(exponent)
