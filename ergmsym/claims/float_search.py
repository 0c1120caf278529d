"""Plain searches in floats, which share nothing with the certified search or with the tracer.

`best_planting` finds ψ on a grid in log a and log b, which scipy polishes one size at a time.
`find_changes` finds by bisection where a label, such as the phase, changes along a parameter.
"""

from collections.abc import Callable, Sequence
from functools import cache
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import sympy
from scipy.optimize.elementwise import find_minimum
from scipy.special import expit, rel_entr

import ergmsym as es
from ergmsym.claims.checks import Allowance, converged, estimated
from ergmsym.claims.evidence import Reading
from ergmsym.engine.expressions.symbolic import to_sympy
from ergmsym.model.models import BaseModel, DenseModel, Model
from ergmsym.support.arrays import Floats
from ergmsym.support.result import Phase

# Sizes in this range are found. Below it, x − 1 has lost too many digits.
SMALLEST, LARGEST = 1e-6, 1e90
_LOG_SIZES = np.log(10) * np.concatenate([np.arange(-9, 6, 1 / 12), np.arange(6, 100, 1 / 2)])
# This many peaks of a grid are polished.
_PEAKS = 3
# A relative difference below this is taken for rounding.
_NOISE = 1e-13


class Peak(NamedTuple):
    """The best value of h(T(a, b)) − a/2 − b that was found, and its place."""

    value: float
    a: float
    b: float

    @property
    def phase(self) -> Phase:
        return Phase.of(clique=self.a > 0, hub=self.b > 0)

    @property
    def accuracy(self) -> Allowance:
        """The value is a difference of terms as large as the cost."""
        return converged(abs(self.value) + self.a / 2 + self.b)


def planted_objective(model: Model) -> sympy.Expr:
    """h(T(a, b)) − a/2 − b."""
    densities = (es.formula(motif, degree=model.degree) for motif in model.motifs)
    planted = dict(zip(variables(model), densities, strict=True))
    return model.h.xreplace(planted) - es.a / 2 - es.b


def constant_objective(model: DenseModel) -> tuple[sympy.Symbol, sympy.Expr]:
    """u, and a dense model's h(u^e(F)) − αu/2 + S(u)/2."""
    u, alpha = sympy.Symbol("u"), to_sympy(model.values["alpha"])
    densities = (u ** len(motif.edges) for motif in model.motifs)
    energy = model.h.xreplace(dict(zip(variables(model), densities, strict=True)))
    return u, energy - (alpha * u + u * sympy.log(u) + (1 - u) * sympy.log(1 - u)) / 2


def edge_cost(q: Floats, p: float) -> Floats:
    """I_p(q), by scipy."""
    return np.asarray(rel_entr(q, p) + rel_entr(1 - q, 1 - p))


def variables(model: BaseModel) -> list[sympy.Symbol]:
    """The sympy symbols of the model's densities x."""
    return [sympy.Symbol(variable.name) for variable in model.variables]


def vectorised(symbols: list[sympy.Symbol], expression: sympy.Expr) -> Callable[..., Floats]:
    """The expression on arrays, with −∞ wherever it overflows or is undefined."""
    # Whole numbers past 64 bits would be objects to numpy.
    huge = {c: sympy.Float(c, 17) for c in expression.atoms(sympy.Rational) if abs(c.p) > 2**53}
    function = sympy.lambdify(symbols, expression.xreplace(huge), "numpy")

    def values(*arguments: Any) -> Floats:
        arrays = np.broadcast_arrays(*(np.asarray(each, dtype=float) for each in arguments))
        with np.errstate(all="ignore"):
            result = function(*arrays) + np.zeros(arrays[0].shape)
        return np.where(np.isfinite(result), result, -np.inf)

    return values


def best_planting(model: Model) -> Peak:
    """The best (a, b) that is found, with no hint from the certified search."""
    gain = vectorised([es.a, es.b], planted_objective(model))

    def best_over_a(b: Floats) -> Floats:
        return best_size(gain, b.ravel())[0].reshape(b.shape)

    _, b = best_size(lambda b, _: best_over_a(b), np.zeros(1))
    value, a = best_size(gain, b)
    return Peak(value.item(), a.item(), b.item())


def best_constant(model: DenseModel) -> float:
    """The most that a constant density is found to give. The grid is in logit u."""
    u, expression = constant_objective(model)
    gain, logits = vectorised([u], expression), np.arange(-700, 36, 1 / 16)
    peak, _ = highest(lambda t, _: gain(expit(t)), logits, np.zeros(1))
    return float(max(peak.item(), gain(expit(logits)).max()))


def best_size(function: Callable[..., Floats], others: Floats) -> tuple[Floats, Floats]:
    """For each of `others`, the most of function(size, other) over size ≥ 0, and that size."""
    value, log_size = highest(lambda t, other: function(np.exp(t), other), _LOG_SIZES, others)
    at_zero = function(np.zeros_like(others), others)
    with np.errstate(invalid="ignore"):
        better = value > np.where(np.isfinite(at_zero), at_zero + _NOISE * abs(at_zero), -np.inf)
    return np.where(better, value, at_zero), np.where(better, np.exp(log_size), 0.0)


def highest(function: Callable[..., Floats], grid: Floats, others: Floats) -> tuple[Floats, Floats]:
    """For each of `others`, the highest interior peak of function(t, other), and its t.

    The grid's best few peaks are all polished, since two phases may nearly tie. Where there is no
    peak, the height is −∞.
    """
    heights = function(grid[None, :], others[:, None])
    left, middle, right = heights[:, :-2], heights[:, 1:-1], heights[:, 2:]
    with np.errstate(all="ignore"):
        stands_out = middle - np.minimum(left, right) > _NOISE * (1 + abs(middle))
        peaks = np.where((middle >= left) & (middle >= right) & stands_out, middle, -np.inf)
        chosen = np.argsort(-peaks, axis=1)[:, :_PEAKS]
        values, places = np.take_along_axis(peaks, chosen, axis=1), grid[chosen + 1]
        rows, ranks = np.nonzero(np.isfinite(values))
        if rows.size:
            start = chosen[rows, ranks]
            # scipy's annotations allow only scalar brackets.
            polished = find_minimum(  # type: ignore[call-overload]
                lambda t, other: -function(t, other),
                (grid[start], grid[start + 1], grid[start + 2]),
                args=(others[rows],),
                tolerances={"xatol": 1e-13, "xrtol": 1e-15, "frtol": _NOISE / 10},
            )
            rose = -polished.f_x > values[rows, ranks]
            values[rows[rose], ranks[rose]] = -polished.f_x[rose]
            places[rows[rose], ranks[rose]] = polished.x[rose]
    best = np.arange(len(others)), values.argmax(axis=1)
    return values[best], places[best]


class Change(NamedTuple):
    """The label is `below` at `low`, and `above` at `high`."""

    low: float
    high: float
    below: str
    above: str

    @property
    def place(self) -> Reading:
        return estimated((self.low + self.high) / 2)

    @property
    def bracket(self) -> Allowance:
        """Half the width covers the bracket, and half a label misread near a tie."""
        return Allowance(self.high - self.low, "the width of the bisection's last bracket")


def find_changes(
    label: Callable[[float], str], nodes: Sequence[float], width: float
) -> list[Change]:
    """Every change between neighbouring `nodes`, each in a bracket of at most `width`."""
    known = cache(label)

    def between(low: float, high: float) -> list[Change]:
        if known(low) == known(high):
            return []
        if high - low <= width:
            return [Change(low, high, str(known(low)), str(known(high)))]
        middle = (low + high) / 2
        return between(low, middle) + between(middle, high)

    return [change for low, high in pairwise(nodes) for change in between(low, high)]


def succession(changes: Sequence[tuple[str, str]]) -> str:
    """The labels in order, from the (below, above) of each change."""
    return " → ".join([changes[0][0], *(above for _, above in changes)]) if changes else "no change"


def kind_of_change(narrow: float, wide: float) -> str:
    """A jump keeps its size as the bracket around it shrinks; a continuous change does not."""
    return "first-order" if narrow > wide / 2 else "continuous"
