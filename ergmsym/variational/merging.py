"""Telling optima apart, and finding the blocks that an optimum can do without."""

from collections.abc import Iterable

import numpy as np

from ergmsym.model.measure import Ensemble
from ergmsym.variational.blocks import Blocks, Point
from ergmsym.variational.entropy import Array
from ergmsym.variational.landscape import Landscape

# A block, or a move, is worth having only if it adds this fraction of the value's magnitude.
WORTH = 1e-10
# Points whose costs and counts agree to this fraction are one optimum.
_ALIKE = 1e-3


def distinct(points: Iterable[Point]) -> list[Point]:
    """Best first, with one of each optimum: that with the fewest blocks, unless more pay."""

    def merit(point: Point) -> float:
        burden = point.blocks.order + (not point.converged) / 2
        return point.value - WORTH * point.magnitude * burden

    ranked = sorted((point for point in points if point.value > -np.inf), key=merit, reverse=True)
    cost, log_x = np.array([p.cost for p in ranked]), np.array([p.log_x for p in ranked])
    evenness = np.array([point.evenness for point in ranked])
    kept, unseen = [], np.ones(len(ranked), dtype=bool)
    for place, point in enumerate(ranked):
        if unseen[place]:
            kept.append(point)
            # A hub and a clique may tie in cost and in x. At Q = p there is no shape to compare.
            shaped = point.cost > 1e-6 * point.magnitude
            unlike = shaped & (abs(evenness - point.evenness) > 0.1)
            unseen &= unlike | (_distance(point, cost, log_x) > _ALIKE)
    return kept


def _distance(point: Point, cost: Array, log_x: Array) -> Array:
    slack = 1e-6 * point.magnitude + 1e-300
    counts = np.logaddexp(0, log_x) - np.logaddexp(0, point.log_x)
    costs = abs(cost - point.cost) / (point.cost + slack)
    return np.asarray(np.maximum(costs, abs(counts).max(axis=1)))


def simpler(ensemble: Ensemble, point: Point) -> Blocks:
    """The point with a block fewer, if there is a way that changes little; else an empty batch."""
    options = point.blocks.absorbed()
    distance = _distance(point, *Landscape(ensemble, options).terms())
    best = int(distance.argmin())
    return options.take([best] if distance[best] < 10 * _ALIKE else [])
