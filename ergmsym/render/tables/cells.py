"""Formulas and numbers in a table's cells.

T_F is printed here and not by sympy, which would take most of a table's time and would not
put the terms in the order that papers use.
"""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import lru_cache
from typing import Any

from ergmsym.motifs.limit_density import Factor, LimitDensity
from ergmsym.render.text import cell_text

_SHORT = 24


@dataclass(frozen=True, eq=False)
class Notation:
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


def as_text(value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, LimitDensity):
        return density_text(value, TEXT)
    if isinstance(value, tuple):
        return ", ".join(map(as_text, value)) or "none"
    if (exact := _short_form(value)) is not None:
        return cell_text(exact) if exact.is_Rational else cell_text((exact, " ≈ ", value))
    return cell_text(value)


def _short_form(value: Any) -> Any:
    """The exact form of a Number, if it fits in a cell."""
    exact = getattr(value, "exact", None)
    return exact if exact is not None and len(str(exact)) <= _SHORT else None


def as_math(value: Any) -> str | None:
    """The value in LaTeX's mathematics, or None if it is words."""
    if value is None or isinstance(value, bool | str):
        return None
    if isinstance(value, int | Fraction):
        return str(value)
    if isinstance(value, LimitDensity):
        return density_text(value, LATEX)
    if isinstance(value, tuple):
        return r",\allowbreak\ ".join(filter(None, map(as_math, value))) or None
    if hasattr(value, "latex"):
        digits = str(replace(value, derive=None).latex())
        if (exact := _short_form(value)) is None:
            return digits
        return as_math(exact) if exact.is_Rational else rf"{as_math(exact)} \approx {digits}"
    import sympy

    if isinstance(value, sympy.Min):
        # sympy's \left and \right would keep the line from breaking.
        return r"\min\{{{}\}}".format(r",\allowbreak ".join(map(str, map(as_math, value.args))))
    return str(sympy.latex(value, fold_frac_powers=True))
