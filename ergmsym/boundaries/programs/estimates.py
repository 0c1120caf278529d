"""The local maxima on one sheet, in floats, at many values of the parameters at once."""

from fractions import Fraction
from functools import lru_cache, partial, reduce
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ergmsym.boundaries.axes import Floats
from ergmsym.boundaries.programs.sheets import Sheet, bounds_of
from ergmsym.expressions.algebra import call, linear
from ergmsym.expressions.floats import float_function
from ergmsym.expressions.nodes import Expr, Sum
from ergmsym.expressions.transform import derivative, factors_of, terms_of

ITERATIONS = 40
# The relative size of rounding errors in a sum.
ROUNDING = Fraction(1, 10**13)

# By dimension, the steps t at whose exp(0.5 + 2.5·sinh t) to look for changes of sign. These lie
# close together near 1, and reach 1e±300 on a line. Long doubles go on to 1e±2700.
_STEPS = {
    1: np.linspace(-6.31, 6.31, 500),
    2: np.array([-5.5, -4, -3, -2.4, *np.arange(-2, 3, 0.16), 3.3, 3.8, 4.4, 5]),
}
_FAR_STEPS = np.linspace(-8.52, 8.52, 60)


class Estimator:
    """`places` are rows of all the program's variables, and `points` rows of its parameters."""

    def __init__(self, sheet: Sheet, dtype: type) -> None:
        stratum, inputs = sheet.stratum, sheet.program.inputs
        self._free, self._width = sheet.free, len(sheet.program.variables)
        self._dtype, compiled = dtype, partial(float_function, inputs=inputs, dtype=dtype)
        self._value = compiled([stratum.objective])
        self._scanned = compiled([stratum.objective, *stratum.equations, *bounds_of(stratum)])
        self._on_crest = bool(stratum.crests)
        self._sizes = [len(alternatives) for alternatives in sheet.conditions]
        self._conditions = compiled(
            [_generously(option) for options in sheet.conditions for option in options]
        )
        terms = [_signed_terms(f) for f in stratum.equations]
        self._term_counts = list(map(len, terms))
        self._terms = compiled(
            [
                output
                for term in sum(terms, [])  # noqa: RUF017 (there are at most two lists)
                for output in (term, *(v * derivative(term, v) for v in stratum.variables))
            ]
        )

    def seeds(self, points: Floats) -> tuple[NDArray[np.intp], Floats, Floats]:
        """Starts for Newton's method, each with the index of its point, and the best value seen.

        There is a start in each cell of a logarithmic mesh where every equation changes sign.
        """
        count, dimension = len(points), len(self._free)
        if not dimension:
            return np.arange(count), np.zeros((count, self._width)), np.full(count, -np.inf)
        steps = np.union1d(_STEPS[dimension], [] if self._dtype is np.float64 else _FAR_STEPS)
        nodes = np.exp(0.5 + 2.5 * np.sinh(steps), dtype=self._dtype)
        mesh: list[Any] = [0.0] * self._width
        for k, line in zip(self._free, np.ix_(*[nodes] * dimension), strict=True):
            mesh[k] = line
        columns = [column.reshape(-1, *[1] * dimension) for column in points.T]
        shape = (count, *[len(nodes)] * dimension)
        value, *rest = (np.broadcast_to(y, shape) for y in self._scanned([*mesh, *columns]))
        owners, *cells = np.nonzero(reduce(np.logical_and, map(_changes_sign, rest[:dimension])))
        places: Floats = np.zeros((len(owners), self._width), self._dtype)
        places[:, self._free] = np.transpose(
            [np.sqrt(nodes[k]) * np.sqrt(nodes[k + 1]) for k in cells]
        )
        if self._on_crest:
            return owners, places, np.full(count, -np.inf)
        inside = reduce(np.logical_and, (bound > 0 for bound in rest[dimension:]), value < np.inf)
        seen = np.where(inside, value, -np.inf).max(axis=tuple(range(1, dimension + 1)))
        return owners, places, seen

    def maxima(self, places: Floats, points: Floats) -> tuple[Floats, Floats]:
        """Where Newton's method leads, and the value there; −∞ unless it is a local maximum."""
        places = self._stationary(places, points)
        (value,) = self._value([*places.T, *points.T])
        valid = np.isfinite(places).all(axis=1) & np.isfinite(value)
        valid[valid] = self._holds(places[valid], points[valid])
        return places, np.where(valid, value, -np.inf)

    def _holds(self, places: Floats, points: Floats) -> NDArray[np.bool_]:
        # A slope on a face may be ∞ times 0, which is then read just off the face.
        on_face, beside = (
            self._conditions([*np.maximum(places, least).T, *points.T]) for least in (0, 1e-100)
        )
        failures = (
            np.where(np.isnan(first), second, first) < 0
            for first, second in zip(on_face, beside, strict=True)
        )
        holds = np.ones(len(places), bool)
        for size in self._sizes:
            holds &= ~reduce(np.logical_and, [next(failures) for _ in range(size)])
        return holds

    def _stationary(self, places: Floats, points: Floats) -> Floats:
        if not self._free:
            return places
        solved = np.full_like(places, np.nan)
        rows, places = np.arange(len(places)), places.copy()
        for _ in range(ITERATIONS):
            with np.errstate(all="ignore"):
                residual, steps = self._newton(places, points[rows])
                done = (residual < 3e-14) | (np.abs(steps).max(axis=1) < 1e-12)
                solved[rows[done]] = places[done]
                places[:, self._free] *= _factors(steps, places[:, self._free])
            going = ~done & np.isfinite(places).all(axis=1)
            rows, places = rows[going], places[going]
            if not len(rows):
                break
        return solved

    def _newton(self, places: Floats, points: Floats) -> tuple[Floats, Floats]:
        """The residual, and the step in the logarithms of the variables.

        Each equation is taken as log(positive terms / negative terms) = 0, which is nearly
        linear in those logarithms at any scale.
        """
        dimension = len(self._free)
        outputs = np.broadcast_arrays(points[:, 0], *self._terms([*places.T, *points.T]))[1:]
        terms = np.reshape(outputs, (sum(self._term_counts), dimension + 1, len(points)))
        rows = []
        for block in np.split(terms, np.cumsum(self._term_counts)[:-1]):
            positive = block[:, :1] > 0
            gains, losses = (np.where(part, block, 0).sum(axis=0) for part in (positive, ~positive))
            rows.append(
                [np.log(-gains[0] / losses[0]), *(gains / gains[0] - losses / losses[0])[1:]]
            )
        if dimension == 1:
            ((f, slope),) = rows
            return np.abs(f), (-f / slope)[:, None]
        (f, p, q), (g, r, s) = rows
        steps = np.array([q * g - s * f, r * f - p * g]) / (p * s - q * r)
        return np.maximum(np.abs(f), np.abs(g)), steps.T


estimator = lru_cache(maxsize=2048)(Estimator)


def _signed_terms(expression: Expr) -> list[Expr]:
    """Its terms, with each factor that is a difference multiplied out, so that none vanishes."""
    terms = []
    for term, weight in terms_of(expression):
        sums = (base for base, power in factors_of(term) if power == 1 and isinstance(base, Sum))
        if difference := next((base for base in sums if not base.nonnegative), None):
            rest = term / difference * weight
            terms += _signed_terms(linear((rest * t, w) for t, w in terms_of(difference)))
        else:
            terms.append(term * weight)
    return terms


def _factors(steps: Floats, sizes: Floats) -> Floats:
    """exp(step), damped; but 1 + step near a solution, which is exact beside a smooth face."""
    reach = np.maximum(2, np.abs(np.log(sizes)) / 2)
    return np.where(np.abs(steps) < 1, 1 + steps, np.exp(np.clip(steps, -reach, reach)))


def _changes_sign(values: Floats) -> NDArray[np.bool_]:
    """For each cell of the mesh in the dimensions after the first."""
    above, below = values > 0, values <= 0
    for axis in range(1, values.ndim):
        left, right = ((*[slice(None)] * axis, part) for part in (slice(-1), slice(1, None)))
        above, below = above[left] | above[right], below[left] | below[right]
    return above & below


def _generously(condition: Expr) -> Expr:
    """The condition with each term rounded up, so that one that holds exactly is not lost."""
    return linear(
        (call("max", term * weight * (1 + ROUNDING), term * weight * (1 - ROUNDING)), 1)
        for term, weight in terms_of(condition)
    )
