"""An event's rate at finite p: the least Σ I_p(Q_ij)/r among matrices whose x(Q) lies in it.

The constraints enter the block optimiser as a gain, by the method of multipliers.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from ergmsym.engine.expressions.algebra import Expr
from ergmsym.engine.expressions.floats import to_float
from ergmsym.model.constraint import Constraint, Event, Relation
from ergmsym.model.measure import Ensemble
from ergmsym.support.errors import InputError, LimitError, UnresolvedError
from ergmsym.support.result import PYTHON_ONLY, Result
from ergmsym.variational.blocks import Array, AscentEnd, BlockModels, BlockOptimum, stacked
from ergmsym.variational.gain import Gain, Jet
from ergmsym.variational.newton import BlockCoordinates, newton_ascent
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
    optimizers: tuple[BlockOptimum, ...]
    candidates: tuple[BlockOptimum, ...]
    n: int | None
    p: float
    excess: tuple[Expr, ...]
    event: Event = field(metadata=PYTHON_ONLY, repr=False)
    ensemble: Ensemble = field(metadata=PYTHON_ONLY, repr=False)


def finite_tail(tail: Event, *, p: object, n: object = None) -> FiniteTail:
    """The cheapest block matrices that reach an upper tail."""
    ensemble = Ensemble.sparse(tail.motifs, n=n, p=p)
    found = _tail_optima(ensemble, tail)
    phi = found[0].value
    best = tuple(optimum for optimum in found if optimum.value <= phi * (1 + _TIE))
    return FiniteTail(phi, best, tuple(found), ensemble.n, ensemble.p, tail.excess, tail, ensemble)


def _tail_optima(ensemble: Ensemble, tail: Event) -> list[BlockOptimum]:
    """The local optima, cheapest first; the `value` of each is its cost over r."""
    targets = np.log1p([to_float(s) for s in tail.excess])
    if not np.isfinite(targets).all():
        raise LimitError("an excess is beyond floating point; leave out --p for the limit p → 0")
    ends = constant(ensemble, [0, 40 + abs(ensemble.logit)], ensemble.n is not None)
    (_, dearest), (at_p, complete) = BlockCoordinates(ensemble, ends).terms()
    if (at_p >= targets).all():
        return [BlockOptimum.at(ensemble, AscentEnd(ends.take([0]), 0, 0, at_p, 0, True), 0)]
    for motif, most, target in zip(ensemble.motifs, complete, targets, strict=True):
        if target > most + _EDGE:
            raise InputError(
                f"no graph has that many copies of {motif.name}: the complete graph's excess is "
                f"{np.expm1(most):.6g}; use a smaller excess or a smaller p"
            )
    if (targets >= complete - 2 * _SLACK).any():
        return [
            BlockOptimum.at(
                ensemble, AscentEnd(ends.take([1]), 0, dearest, complete, 0, True), dearest
            )
        ]
    problem = ConstrainedCost(ensemble, tail.constraints)
    points = [point for point in search(problem, blocks=3, seed=0) if point.converged]
    if not points:
        raise UnresolvedError("no ascent met the constraints; try a slightly smaller excess")
    return [BlockOptimum.at(ensemble, point, point.cost) for point in points]


class ConstrainedCost:
    """Minus the cost of a block model, where its x meets the constraints.

    A constraint's *surplus* is how far log x lies on the allowed side of its level. An equality
    counts the side away from G(n,p) as allowed, and is held by a multiplier of either sign.
    """

    constrained: ClassVar[bool] = True

    def __init__(self, ensemble: Ensemble, constraints: Sequence[Constraint]) -> None:
        self.ensemble = ensemble
        self._motifs = [ensemble.variables.index(each.variable) for each in constraints]
        self._levels = np.log1p([to_float(each.excess) for each in constraints])
        at_p = constant(ensemble, [0], ensemble.n is not None)
        self._at_p = BlockCoordinates(ensemble, at_p).terms()[1][0, self._motifs]
        rise = self._levels - self._at_p
        relations = np.array([each.relation for each in constraints])
        equal = relations == Relation.EQUAL
        self._signs = np.where((relations == Relation.AT_MOST) | (equal & (rise < 0)), -1, 1)
        self._least_multipliers = np.where(equal, -np.inf, 0)
        # A constraint that G(n,p) fails is measured against how far it fails.
        self._unmet = self._signs * rise > 0
        self._units = self._signs * np.where(self._unmet, np.minimum(abs(rise), 1), 1)

    def values(self, blocks: BlockModels) -> Array:
        cost, log_x = BlockCoordinates(self.ensemble, blocks).terms()
        return np.where((self._surplus(log_x, blocks.whole) >= -_SLACK).all(axis=1), -cost, -np.inf)

    def ascend(self, blocks: BlockModels, held: float = 0.0) -> list[AscentEnd]:
        rows, whole = np.arange(len(blocks.sizes)), blocks.whole
        typical = self._typical_costs[whole]
        multipliers = np.full((len(rows), len(self._levels)), typical / (2 * len(self._levels)))
        stiffness = np.full(len(rows), 12 * typical)
        points: dict[int, AscentEnd] = {}
        for _ in range(_ROUNDS):
            landscape = BlockCoordinates(self.ensemble, blocks, held)
            ends = newton_ascent(landscape, self._penalty(multipliers, stiffness, whole))
            surplus = self._surplus(np.array([end.log_x for end in ends]), whole)
            error = abs(self._felt(surplus, multipliers, stiffness[:, None])).max(axis=1)
            settled = np.array([end.converged for end in ends])
            for row, end, met in zip(rows, ends, settled & (error <= _SLACK), strict=True):
                value = -end.cost if met else -np.inf
                points[int(row)] = end._replace(value=value, magnitude=end.cost, converged=met)
            going = settled & (error > _SLACK)
            if not going.any():
                break
            multipliers = np.maximum(
                multipliers - stiffness[:, None] * surplus, self._least_multipliers
            )[going]
            # A stiff penalty makes a narrow valley, which is safe only near its lowest point.
            stiffness = (stiffness * np.where(error < 1e-2, 30, 5))[going]
            rows, blocks = rows[going], stacked(ends).take(going)
        return list(points.values())

    @cached_property
    def _typical_costs(self) -> dict[bool, float]:
        """That of a start which meets the constraints; a weaker penalty would let them go.

        Whole sizes can cost far more than fractions, so each kind has its own.
        """

        def cheapest(whole: bool) -> float:
            plain = constant(self.ensemble, [0], whole)
            starts = [uniform_starts(self, whole), *grown_starts(self, plain)]
            return -max(float(self.values(batch).max(initial=-np.inf)) for batch in starts)

        return {whole: cheapest(whole) for whole in {False, self.ensemble.n is not None}}

    def _surplus(self, log_x: Array, whole: bool) -> Array:
        # Fractional sizes do not see what the zero diagonal takes from x.
        levels = self._levels if whole else self._levels - self._at_p
        return np.asarray((log_x[:, self._motifs] - levels) / self._units - _SLACK * self._unmet)

    def _felt(self, surplus: Array, multipliers: Array, stiffness: Array) -> Array:
        """The surplus, up to where an inequality's multiplier would fall to 0."""
        return np.minimum(surplus, (multipliers - self._least_multipliers) / stiffness)

    def _penalty(self, multipliers: Array, stiffness: Array, whole: bool) -> Gain:
        """The augmented Lagrangian's terms in the constraints."""
        # Each constraint's gradient in log x.
        normals = np.eye(len(self.ensemble.motifs))[self._motifs] / self._units[:, None]

        def gain(rows: Any, log_x: Array) -> Jet:
            old, rate = multipliers[rows], stiffness[rows, None]
            surplus = self._surplus(log_x, whole)
            felt = self._felt(surplus, old, rate)
            force = np.maximum(old - rate * felt, self._least_multipliers)
            value = (felt * (old + force)).sum(axis=1) / 2
            bend = -rate * (felt == surplus)
            return Jet(value, force @ normals, (normals.T * bend[:, None, :]) @ normals)

        return gain
