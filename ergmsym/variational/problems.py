"""What the block search maximises: the mean-field objective, or minus the cost of a tail."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from ergmsym.model.measure import Measure
from ergmsym.variational.blocks import Blocks, Point, stacked
from ergmsym.variational.entropy import Array
from ergmsym.variational.gain import h_gain
from ergmsym.variational.landscape import Landscape
from ergmsym.variational.newton import climb

_ROUNDINGS = np.geomspace(1e-2, 1e-12, 11)


class Problem(Protocol):
    @property
    def measure(self) -> Measure: ...

    def values(self, blocks: Blocks) -> Array:
        """The objective at each row; −∞ where it is undefined or not allowed."""

    def ascend(self, blocks: Blocks) -> list[Point]:
        """The end of an ascent from each row."""


@dataclass(frozen=True)
class MeanFieldProblem:
    """h(x(Q)) − Σ I_p(Q_ij)/r."""

    measure: Measure

    def values(self, blocks: Blocks) -> Array:
        cost, log_x = Landscape(self.measure, blocks).terms()
        values = h_gain(self.measure)(None, log_x).value - cost
        return np.where(np.isnan(values), -np.inf, values)

    def ascend(self, blocks: Blocks) -> list[Point]:
        points = climb(self.measure, h_gain(self.measure), blocks)
        stalled = [k for k, end in enumerate(points) if not end.converged and end.value > -np.inf]
        if stalled and self.measure.model.expression.kinked:
            ends = self._along_crests(stacked([points[k] for k in stalled]))
            for k, end in zip(stalled, ends, strict=True):
                if end.value >= points[k].value - 1e-10 * points[k].magnitude:
                    points[k] = end
        return points

    def _along_crests(self, blocks: Blocks) -> list[Point]:
        """Newton's method stalls on the crest of a min; round the crest off, ever more finely."""
        settled = np.zeros(len(blocks.sizes), dtype=bool)
        for rounding in _ROUNDINGS:
            ends = climb(self.measure, h_gain(self.measure, rounding), blocks)
            blocks = stacked(ends)
            settled |= [end.converged and rounding < 1e-7 for end in ends]
        return [
            end._replace(value=value, converged=converged)
            for end, value, converged in zip(ends, self.values(blocks), settled, strict=True)
        ]
