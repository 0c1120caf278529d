"""The upper tail at finite p: the least Σ I_p(Q_ij)/r with every x_k(Q) ≥ 1 + s_k.

The constraints enter the block optimiser as a gain, by the method of multipliers.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from ergmsym.expressions.floats import to_float
from ergmsym.expressions.nodes import Expr
from ergmsym.model.measure import Measure
from ergmsym.model.models import Model
from ergmsym.support.errors import InputError, LimitError, UnresolvedError
from ergmsym.support.result import PYTHON_ONLY, Result
from ergmsym.variational.blocks import Blocks, Point, stacked
from ergmsym.variational.entropy import Array
from ergmsym.variational.gain import Gain, Jet
from ergmsym.variational.landscape import Landscape
from ergmsym.variational.newton import climb
from ergmsym.variational.optimum import Optimum
from ergmsym.variational.search import search
from ergmsym.variational.starts import constant, grown_starts, uniform_starts

_ROUNDS = 25
# The constraints are met to this fraction of the rise in log x, and aimed that much higher.
_SLACK = 1e-11
_TIE = 1e-9
_EDGE = 1e-13


@dataclass(frozen=True)
class FiniteTail(Result):
    """`phi` is the least cost found, over r: an estimate from above of the mean-field rate.

    `optimizers` attain it, and `candidates` are all the local optima, cheapest first.
    """

    view: ClassVar[str] = "finite_tail"

    phi: float
    optimizers: tuple[Optimum, ...]
    candidates: tuple[Optimum, ...]
    n: int | None
    p: float
    excess: tuple[Expr, ...]
    measure: Measure = field(metadata=PYTHON_ONLY, repr=False)


def finite_tail(
    motifs: object, excess: Sequence[Expr], *, p: object, n: object = None
) -> FiniteTail:
    """The tail problem over block matrices, for one exact excess a motif."""
    measure = Measure.of(Model(motifs, 0), n=n, p=p)
    found = _tail_optima(measure, excess)
    phi = found[0].value
    best = tuple(optimum for optimum in found if optimum.value <= phi * (1 + _TIE))
    return FiniteTail(phi, best, tuple(found), measure.n, measure.p, tuple(excess), measure)


def _tail_optima(measure: Measure, excess: Sequence[Expr]) -> list[Optimum]:
    """The local optima, cheapest first; the `value` of each is its cost over r."""
    targets = np.log1p([to_float(s) for s in excess])
    if not np.isfinite(targets).all():
        raise LimitError("an excess is beyond floating point; leave out --p for the limit p → 0")
    ends = constant(measure, [0, 40 + abs(measure.logit)], measure.n is not None)
    (_, dearest), (at_p, complete) = Landscape(measure, ends).terms()
    if (at_p >= targets).all():
        return [Optimum.at(measure, Point(ends.take([0]), 0, 0, at_p, 0, True), 0)]
    for motif, most, target in zip(measure.model.motifs, complete, targets, strict=True):
        if target > most + _EDGE:
            raise InputError(
                f"no graph has that many copies of {motif.name}: the complete graph's excess is "
                f"{np.expm1(most):.6g}; use a smaller excess or a smaller p"
            )
    if (targets >= complete - 2 * _SLACK).any():
        return [Optimum.at(measure, Point(ends.take([1]), 0, dearest, complete, 0, True), dearest)]
    problem = TailProblem(measure, targets, at_p)
    points = [point for point in search(problem, blocks=3, seed=0) if point.converged]
    if not points:
        raise UnresolvedError("no ascent met the constraints; try a slightly smaller excess")
    return [Optimum.at(measure, point, point.cost) for point in points]


@dataclass(frozen=True)
class TailProblem:
    """Minus the cost, where log x reaches the `targets`. It is `at_p` when every density is p."""

    constrained: ClassVar[bool] = True

    measure: Measure
    targets: Array
    at_p: Array

    def values(self, blocks: Blocks) -> Array:
        cost, log_x = Landscape(self.measure, blocks).terms()
        return np.where((self._surplus(log_x, blocks.whole) >= -_SLACK).all(axis=1), -cost, -np.inf)

    def ascend(self, blocks: Blocks, held: float = 0.0) -> list[Point]:
        rows, whole = np.arange(len(blocks.sizes)), blocks.whole
        typical = self._typical_costs[whole]
        multipliers = np.full((len(rows), len(self.targets)), typical / (2 * len(self.targets)))
        stiffness = np.full(len(rows), 12 * typical)
        points: dict[int, Point] = {}
        for _ in range(_ROUNDS):
            landscape = Landscape(self.measure, blocks, held)
            ends = climb(landscape, self._penalty(multipliers, stiffness, whole))
            surplus = self._surplus(np.array([end.log_x for end in ends]), whole)
            error = abs(np.minimum(surplus, multipliers / stiffness[:, None])).max(axis=1)
            settled = np.array([end.converged for end in ends])
            for row, end, met in zip(rows, ends, settled & (error <= _SLACK), strict=True):
                value = -end.cost if met else -np.inf
                points[int(row)] = end._replace(value=value, magnitude=end.cost, converged=met)
            going = settled & (error > _SLACK)
            if not going.any():
                break
            multipliers = np.maximum(multipliers - stiffness[:, None] * surplus, 0)[going]
            # A stiff penalty makes a narrow valley, which is safe only near its lowest point.
            stiffness = (stiffness * np.where(error < 1e-2, 30, 5))[going]
            rows, blocks = rows[going], stacked(ends).take(going)
        return list(points.values())

    @cached_property
    def _units(self) -> Array:
        """The rise in each log x against which a shortfall is measured."""
        rise = self.targets - self.at_p
        return np.where(rise > 0, np.minimum(rise, 1), 1)

    @cached_property
    def _typical_costs(self) -> dict[bool, float]:
        """That of a start which meets the constraints; a weaker penalty would let them go.

        Whole sizes can cost far more than fractions, so each kind has its own.
        """

        def cheapest(whole: bool) -> float:
            plain = constant(self.measure, [0], whole)
            starts = [uniform_starts(self, whole), *grown_starts(self, plain)]
            return -max(float(self.values(batch).max(initial=-np.inf)) for batch in starts)

        return {whole: cheapest(whole) for whole in {False, self.measure.n is not None}}

    def _surplus(self, log_x: Array, whole: bool) -> Array:
        # Fractional sizes do not see what the zero diagonal takes from x.
        targets = self.targets if whole else self.targets - self.at_p
        return (log_x - targets) / self._units - _SLACK * (self.targets > self.at_p)

    def _penalty(self, multipliers: Array, stiffness: Array, whole: bool) -> Gain:
        def gain(rows: Any, log_x: Array) -> Jet:
            old, rate = multipliers[rows], stiffness[rows, None]
            surplus = np.minimum(self._surplus(log_x, whole), old / rate)
            force = np.maximum(old - rate * surplus, 0)
            value = (surplus * (old + force)).sum(axis=1) / 2
            curvature = -rate * (surplus < old / rate) / self._units**2
            return Jet(
                value, force / self._units, curvature[:, :, None] * np.eye(len(self.targets))
            )

        return gain
