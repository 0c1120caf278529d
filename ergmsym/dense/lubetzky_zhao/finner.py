"""An upper bound on the mean-field problem over all matrices, from Finner's inequality.

With y the mean of Q^Δ, every t(F, Q) is at most y^(e(F)/Δ), and the mean of I_p(Q) is at least
the convex minorant at y. That leaves a problem in y alone. It is bounded on whole cells in Arb,
so a coarse grid can loosen the bound but not break it.
"""

import heapq
import math
from collections.abc import Sequence
from fractions import Fraction
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from flint import arb
from numpy.typing import NDArray
from scipy.special import entr, expit

from ergmsym.dense.constants import alpha_of
from ergmsym.dense.lubetzky_zhao.minorant import (
    contact_logits,
    contact_root,
    logistic,
    logistic_ball,
    relative_entropy,
)
from ergmsym.engine.certified.balls import NAN, ONE, ZERO, constant_ball, to_ball, working_precision
from ergmsym.engine.certified.boxes import bisect, centre
from ergmsym.engine.certified.intervals import Interval, interval_function, multiply
from ergmsym.engine.certified.ranges import positive_on
from ergmsym.engine.expressions.algebra import Constant, Expr, Symbol
from ergmsym.engine.expressions.floats import float_function
from ergmsym.engine.expressions.transform import derivative, substitute
from ergmsym.engine.tracer.axes import Floats
from ergmsym.graphs.motifs.motif import Motif
from ergmsym.model.measure import Measure
from ergmsym.model.models import BaseModel, DenseModel
from ergmsym.support.errors import UnresolvedError

_MOST_CUTS = 600
_TOLERANCE = 1e-10
# The bound is set beside floating-point values, whose rounding must not carry them past it.
_MARGIN = 1e-11


def finner_bound(measure: Measure) -> float:
    """A bound on the `value` of every matrix; UnresolvedError says why if there is none."""
    logit = Constant(Fraction(measure.logit))
    with working_precision(bits_for_finner(measure.motifs, measure.logit)):
        problem = Finner(measure.model, logit, measure.n)
        if not all(problem.rising):
            raise UnresolvedError("Finner's inequality needs h to be provably non-decreasing")
        bound = float(problem.supremum(arb(_TOLERANCE)))
    if not math.isfinite(bound):
        raise UnresolvedError("Finner's inequality gives no finite bound for this h")
    return bound + _MARGIN * abs(bound)


def bits_for_finner(motifs: Sequence[Motif], logit_p: float) -> int:
    """The lower contact point is within about p^Δ of p."""
    return 256 + math.ceil(1.5 * abs(logit_p) * max(motif.max_degree for motif in motifs))


class _Cell(NamedTuple):
    """The values of y at which the tilt of y^(1/Δ) lies in `tilts`."""

    tilts: Interval
    on_chord: bool


class Finner:
    """The relaxed problem, at the working precision. It needs only y ≥ p^Δ."""

    def __init__(self, model: BaseModel, logit_p: Expr, n: int | None = None) -> None:
        h, logit_p = without_edge_term(model, logit_p)
        variables = [x for x in model.variables if x in h.symbols]
        motifs = [model.motifs[model.variables.index(x)] for x in variables]
        self.degree = max((motif.max_degree for motif in motifs), default=1)
        self._logit = constant_ball(logit_p)
        self._filled = to_ball(Fraction(n - 1, n)) if n else ONE
        scaling, p = model.scaling, logistic_ball(self._logit)
        self._weight = self._filled / (2 * scaling.rate(p, p.log()))
        self._offset = self._weight * scaling.log_pair_weight(-self._logit.exp().log1p())
        unit = scaling.log_unit(p.log()).exp()
        self._powers = [to_ball(Fraction(len(motif.edges), self.degree)) for motif in motifs]
        self._largest = [unit ** -len(motif.edges) for motif in motifs]
        slopes = [derivative(h, x) for x in variables]
        self._h = interval_function([h], variables)
        self._slopes = interval_function(slopes, variables)
        box = tuple((ZERO, x.upper()) for x in self._largest)
        self.rising = [
            positive_on(slope, variables, box, strictly=False, budget=_MOST_CUTS).proved
            for slope in slopes
        ]
        root = contact_root(logit_p, self.degree)
        self.contacts = root.enclosure if root else ()

    def supremum(self, tolerance: arb, *, constants: arb | None = None) -> arb:
        """An upper bound, within a relative `tolerance` of the relaxed problem's supremum.

        Given a value that some constant matrix attains, it skips every y at which the relaxed
        problem is that of the constants, and is −∞ if all others do worse than that value.
        """
        best = (
            self._bound(_Cell((ZERO, ZERO), False))[1].lower() if constants is None else constants
        )
        waiting: list[tuple[arb, int, _Cell]] = []
        fresh, count = self._pieces(), 0
        while True:
            for cell in fresh:
                bound, inside, exact = self._bound(cell)
                count += 1
                if constants is None or not (exact or bound < constants):
                    best = inside.lower() if inside > best else best
                    heapq.heappush(waiting, (-bound, count, cell))
            if not waiting:
                return arb("-inf")
            lowest, _, cell = heapq.heappop(waiting)
            beaten = constants is None or best > constants
            if count > 2 * _MOST_CUTS or (beaten and -lowest <= best + tolerance * abs(best)):
                return -lowest
            fresh = [_Cell(tilts, cell.on_chord) for (tilts,) in bisect((cell.tilts,))]

    def _pieces(self) -> list[_Cell]:
        if not self.contacts:
            return [_Cell((ZERO, NAN), False)]
        first, last = (z - self._logit for z in self.contacts)
        low, high = max(first.lower(), ZERO), last.upper()
        return [_Cell((ZERO, low), False), _Cell((low, high), True), _Cell((high, NAN), False)]

    def _bound(self, cell: _Cell) -> tuple[arb, arb, bool]:
        """A bound on a cell, a value in it, and whether nothing is lost there by relaxing."""
        (low, high), (middle,) = cell.tilts, centre((cell.tilts,))
        first, pivot, last = self._y(low), self._y(middle), self._y(high)
        rising = self._rising_up_to(last)
        x = self._x(first, last, rising)
        ends = self._h(x)[0][1] - self._cost(low, cell.on_chord)[0]
        cost, price = self._cost(middle, cell.on_chord)
        inside = self._h(self._x(pivot, pivot, rising, last))[0][1] - cost
        # The minorant lies above its tangent at the pivot, and h obeys the mean value theorem.
        slope: Interval = (-price, -price)
        for h_slope, (least, most), power, up in zip(
            self._slopes(x), x, self._powers, rising, strict=True
        ):
            rates = power * least / first, power * most / last
            part = multiply(h_slope, (rates[0].min(rates[1]), rates[0].max(rates[1])))
            slope = (slope[0] + part[0], slope[1] + part[1]) if up else slope
        centred = inside + multiply(slope, (first - pivot, last - pivot))[1]
        bounds = [(b + self._offset).upper() for b in (ends, centred) if b.is_finite()]
        if not all(rising):
            inside = self._h(self._x(pivot, pivot, rising))[0][1] - cost
        exact = all(rising) and not cell.on_chord
        return min(bounds, default=arb("inf")), inside + self._offset, exact

    def _y(self, tilt: arb) -> arb:
        return logistic_ball(self._logit + tilt) ** self.degree if tilt.is_finite() else ONE

    def _cost(self, tilt: arb, on_chord: bool) -> tuple[arb, arb]:
        """The weighted minorant, and its slope in y."""
        touch = self.contacts[0] - self._logit if on_chord and self.contacts else tilt
        slope = touch / (self.degree * logistic_ball(self._logit + touch) ** (self.degree - 1))
        height = relative_entropy(self._logit, touch)
        if on_chord:
            height += slope * (self._y(tilt) - self._y(touch))
        return self._weight * height, self._weight * slope

    def _x(
        self, first: arb, last: arb, rising: Sequence[bool], reach: arb | None = None
    ) -> list[Interval]:
        """Finner's bound where h rises with x_k; otherwise all that lies below it at `reach`."""
        return [
            (most * (self._filled * first) ** power, most * (self._filled * last) ** power)
            if up
            else (ZERO, most * (self._filled * (last if reach is None else reach)) ** power)
            for most, power, up in zip(self._largest, self._powers, rising, strict=True)
        ]

    def _rising_up_to(self, y: arb) -> list[bool]:
        if all(self.rising):
            return self.rising
        slopes = self._slopes(self._x(y, y, [False] * len(self.rising)))
        return [up or bool(low >= 0) for up, (low, _) in zip(self.rising, slopes, strict=True)]


def without_edge_term(model: BaseModel, logit_p: Expr) -> tuple[Expr, Expr]:
    """h and the logit of p, after moving a multiple of the edge density from one to the other."""
    h = model.expression
    for x, motif in zip(model.variables, model.motifs, strict=True):
        if len(motif.edges) == 1 and not (slope := derivative(h, x)).symbols:
            h, logit_p = substitute(h, {x: 0}), logit_p + 2 * slope
    return h, logit_p


# Places along the chord, crowded towards its ends.
_ALONG = (1 + np.tanh(np.sinh(np.linspace(-3, 3, 400)))) / 2
_ROUNDING = 1e-12


class Chord:
    """`h` and `alpha` are the model's, after moving a multiple of the edge density into alpha."""

    def __init__(self, model: DenseModel, parameters: Sequence[Symbol]) -> None:
        self.h, self.alpha = model.expression, alpha_of(model)
        for x, motif in zip(model.variables, model.motifs, strict=True):
            slope = derivative(self.h, x)
            if len(motif.edges) == 1 and slope.symbols.isdisjoint(model.variables):
                self.h, self.alpha = substitute(self.h, {x: 0}), self.alpha - 2 * slope
        self.variables = [x for x in model.variables if x in self.h.symbols]
        motifs = [model.motifs[model.variables.index(x)] for x in self.variables]
        self.degree = max((motif.max_degree for motif in motifs), default=1)
        self.slopes = [derivative(self.h, x) for x in self.variables]
        self._regular = all(m.regular and m.max_degree == self.degree for m in motifs)
        self._edges = [len(motif.edges) for motif in motifs]
        self._alpha = float_function([self.alpha], parameters)
        self._h = float_function([self.h, *self.slopes], [*self.variables, *parameters])

    def contacts(self, points: Floats) -> Floats:
        """The logits of the chord's two ends at each point; nan where there is no chord."""
        alphas = np.broadcast_to(self._alpha([*points.T])[0], len(points))
        distinct, places = np.unique(alphas, return_inverse=True)
        return np.array(contact_logits(-distinct, self.degree))[:, places]

    def rises(self, logits: Floats, points: Floats) -> NDArray[np.bool_]:
        """Whether h is non-decreasing at these constant densities."""
        _, *slopes = self._h([*(logistic(logits, e) for e in self._edges), *points.T])
        return np.asarray(np.all(np.array(np.broadcast_arrays(logits, *slopes))[1:] >= 0, axis=0))

    def breaks(self, logits: Floats, points: Floats) -> NDArray[np.bool_]:
        """Whether some matrix is known to beat each of these constants."""
        if not self._regular:
            return np.zeros(len(points), bool)
        low, high = self.contacts(points)
        return np.asarray((low < logits) & (logits < high) & self.rises(logits, points))

    def rivals(self, values: Floats, points: Floats) -> bool:
        """Whether Finner's bound for a non-decreasing h passes any value, under its chord."""
        ends, columns = expit(self.contacts(points))[..., None], [*points.T[..., None]]
        heights = (entr(ends) + entr(1 - ends) - self._alpha(columns)[0] * ends) / 2
        y, height = (f[0] + _ALONG * (f[1] - f[0]) for f in (ends**self.degree, heights))
        h = self._h([*(y ** (e / self.degree) for e in self._edges), *columns])[0]
        return bool((h + height - values[:, None] > _ROUNDING * (abs(h) + abs(height))).any())


chord_of = lru_cache(maxsize=16)(Chord)
