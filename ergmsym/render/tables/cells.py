"""Formulas and numbers in a table's cells."""

from dataclasses import replace
from fractions import Fraction
from typing import Any

from ergmsym.render.densities import LATEX, density_text
from ergmsym.render.text import cell_text
from ergmsym.sparse.limit_density import LimitDensity

_SHORT = 24


def as_text(value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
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
