"""φ between two bounds, from a linear program on each box."""

from collections.abc import Iterator, Sequence
from functools import reduce

import cvxpy as cp
import numpy as np
from flint import arb

from ergmsym.engine.certified.balls import ZERO, constant_ball, working_precision
from ergmsym.engine.certified.ranges import constant_sign
from ergmsym.model.constraint import Event
from ergmsym.sparse.bounds.relaxation import (
    BITS,
    LARGEST,
    Bracket,
    Relaxation,
    SizeBox,
    Sizes,
    cost,
)
from ergmsym.sparse.limit_density import LimitDensity, limit_density
from ergmsym.sparse.tails import tail_degree
from ergmsym.support.errors import UnresolvedError
from ergmsym.variational.concave import propose


def bracket_tail(tail: Event) -> Bracket:
    """Proved bounds on φ, the least cost at which each T is at least 1 + its excess."""
    motifs, degree, excess = tail.motifs, tail_degree(tail.motifs), tail.excess
    asked = [k for k, s in enumerate(excess) if constant_sign(s)]
    if not asked:
        return Bracket(ZERO, ZERO, (0.0, 0.0), 0)
    with working_precision(BITS):
        densities = [limit_density(motifs[k], degree) for k in asked]
        relaxation = _TailRelaxation(densities, [constant_ball(excess[k]) for k in asked])
        found = relaxation.maximise(relaxation.radius())
        return Bracket(-found.upper, -found.lower, found.point, found.programs)


class _TailRelaxation(Relaxation):
    """Maximises minus the cost, where the least of the (T_k − 1)/s_k is at least 1."""

    def __init__(self, densities: Sequence[LimitDensity], wanted: Sequence[arb]) -> None:
        super().__init__(densities)
        self._wanted = wanted
        self._weights = cp.Variable(4, nonneg=True)
        self._margins, self._costs = cp.Parameter((4, len(wanted))), cp.Parameter(4)
        self._reached = self._weights @ self._margins >= 0
        self._problem = cp.Problem(
            cp.Minimize(self._costs @ self._weights), [cp.sum(self._weights) == 1, self._reached]
        )

    def gain(self, excess: Sequence[arb]) -> arb:
        return reduce(arb.min, self._shares(excess))

    def radius(self) -> float:
        """The size of a hub that reaches the tail."""
        radius = 1 / LARGEST
        while not self.gain(self.excess((0.0, radius))) >= 1:
            radius *= 4
            if radius > LARGEST:
                raise UnresolvedError("no bound: φ is past the range of floats; use tail")
        self._try((0.0, radius))
        return radius

    def bounds(self, box: SizeBox) -> Iterator[arb]:
        costs = [cost(corner) for corner in box.corners]
        yield arb("-inf") if self.gain(self.excess(box.corners[-1])) < 1 else -costs[0]
        margins = [[share - 1 for share in self._shares(self.excess(c))] for c in box.corners]
        unit = costs[-1] - costs[0]
        spans = [abs(low).max(abs(high).min(1)) for low, high in zip(*margins[::3], strict=True)]
        self._costs.value = np.array([float((c - costs[0]) / unit) for c in costs])
        self._margins.value = np.array(
            [[float(m / span) for m, span in zip(row, spans, strict=True)] for row in margins]
        ).clip(-1, 1e6)
        self.programs += 1
        if not propose(self._problem):
            return
        self._try(box.mix(np.clip(self._weights.value, 0, 1).tolist()))
        # Weak duality: any prices ≥ 0 on the constraints give a bound.
        duals = np.clip(self._reached.dual_value, 0, None).tolist()
        prices = [unit * dual / span for dual, span in zip(duals, spans, strict=True)]
        yield reduce(
            arb.max,
            (sum(map(arb.__mul__, prices, row), -c) for row, c in zip(margins, costs, strict=True)),
        )

    def _shares(self, excess: Sequence[arb]) -> list[arb]:
        return [s / wanted for s, wanted in zip(excess, self._wanted, strict=True)]

    def _try(self, point: Sizes) -> None:
        """Stretch a point into the tail: T − 1 grows at least in proportion."""
        reached = float(self.gain(self.excess(point)))
        if reached > 0:
            stretch = max(1 / reached, 1) * (1 + 1e-15)
            point = (point[0] * stretch, point[1] * stretch)
            if self.gain(self.excess(point)) >= 1:
                self.offer(-cost(point), point)
