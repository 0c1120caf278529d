"""The exponent scale · h(x), checked wherever a graph has reached."""

import numpy as np
from numpy.typing import NDArray

from ergmsym.model.measure import Measure
from ergmsym.support.errors import InputError
from ergmsym.support.limits import Limit

Floats = NDArray[np.float64]

_RARITY = Limit("decimal places of p^e(F)", 280, "use a larger p, or a motif with fewer edges")


def check_normalisers(measure: Measure) -> None:
    """Refuse a model whose x cannot be held in floating point."""
    _RARITY.check(-measure.log_normalisers.min() / np.log(10))


def exponent(measure: Measure, x: Floats) -> Floats:
    """scale · h at each row of `x`. It may be −∞, which is weight zero."""
    with np.errstate(over="ignore"):
        values = measure.speed * measure.h(x)
    if not (finite := values < np.inf).all():
        where = zip(measure.variables, x[~finite][0], strict=True)
        fault = "undefined" if np.isnan(values[~finite][0]) else "+∞, or beyond floating point,"
        raise InputError(
            f"h is {fault} at {', '.join(f'{name} = {value:.6g}' for name, value in where)}, "
            "which a graph can have; change h there, as with pos(…) or min(…)"
        )
    return values
