"""n, p and Δ, and the scales that they set for cliques, hubs and cuts."""

from ergmsym.engine.expressions.floats import to_float
from ergmsym.engine.formulas.reading import read_number
from ergmsym.graphs.scales import Scales
from ergmsym.support.errors import InputError
from ergmsym.support.limits import whole_number

_SMALLEST_POWER = 1e-200


def graph_scales(n: int, p: float, degree: int) -> Scales:
    """The scales in a graph on n vertices, after checking that floats can hold them."""
    whole_number("n", n)
    if p ** min(whole_number("degree", degree, least=2), 10**9) < _SMALLEST_POWER:
        raise InputError(f"p^Δ is below {_SMALLEST_POWER}; use a larger p or a smaller degree")
    return Scales(p, degree, n)


def read_float(value: object, name: str) -> float:
    return to_float(read_number(value, name))


def read_probability(p: object) -> float:
    if not 0 < (value := read_float(p, "p")) < 1:
        raise InputError(f"p must lie strictly between 0 and 1, not {p}")
    return value
