"""What the block search maximises: the mean-field objective, or minus the cost of a tail."""

from dataclasses import dataclass
from typing import ClassVar, Protocol

import numpy as np

from ergmsym.model.measure import Ensemble, Measure
from ergmsym.variational.blocks import Blocks, Point, stacked
from ergmsym.variational.entropy import Array
from ergmsym.variational.gain import Rounding, h_gain
from ergmsym.variational.landscape import Landscape
from ergmsym.variational.newton import climb

# Moving sizes follow a narrow crest slowly; with whole sizes, a wide one leads out of the basin.
_FRACTION_WIDTHS, _WHOLE_WIDTHS = np.geomspace(0.3, 3e-4, 7), np.geomspace(0.03, 1e-4, 7)
_BEFORE_ROUNDING, _SETBACKS = 40, 6


class Problem(Protocol):
    """If it is `constrained`, the objective falls off a cliff, and its optima lie on the edge."""

    constrained: ClassVar[bool]

    @property
    def ensemble(self) -> Ensemble: ...

    def values(self, blocks: Blocks) -> Array:
        """The objective at each row; −∞ where it is undefined or not allowed."""

    def ascend(self, blocks: Blocks, held: float = 0.0) -> list[Point]:
        """The end of an ascent from each row. Fractional sizes below `held` stay as they are."""


@dataclass(frozen=True)
class MeanFieldProblem:
    """h(x(Q)) − Σ I_p(Q_ij)/r."""

    constrained: ClassVar[bool] = False

    measure: Measure

    @property
    def ensemble(self) -> Ensemble:
        return self.measure

    def values(self, blocks: Blocks) -> Array:
        cost, log_x = Landscape(self.measure, blocks).terms()
        values = h_gain(self.measure)(None, log_x).value - cost
        return np.where(np.isnan(values), -np.inf, values)

    def ascend(self, blocks: Blocks, held: float = 0.0) -> list[Point]:
        landscape = Landscape(self.measure, blocks, held)
        if not self.measure.model.expression.kinked:
            return climb(landscape, h_gain(self.measure))
        points = climb(landscape, h_gain(self.measure), _BEFORE_ROUNDING, _SETBACKS)
        stalled = [k for k, end in enumerate(points) if not end.converged and end.value > -np.inf]
        if stalled:
            ends = self._along_crests([points[k] for k in stalled], held)
            for k, end in zip(stalled, ends, strict=True):
                if end.value >= points[k].value - 1e-10 * points[k].magnitude:
                    points[k] = end
        return points

    def _along_crests(self, points: list[Point], held: float) -> list[Point]:
        """Newton's method stalls on the crest of a min, so go on with the crests rounded off."""
        rounding = Rounding.sharp(self.measure, np.array([point.log_x for point in points]))
        for width in _WHOLE_WIDTHS if points[0].blocks.whole else _FRACTION_WIDTHS:
            rounding = rounding._replace(width=width)
            points = climb(Landscape(self.measure, stacked(points), held), rounding.gain)
            before, rounding = rounding, rounding.recentred(np.array([p.log_x for p in points]))
            if abs(rounding.weights - before.weights).max() * width < 1e-12:
                break
        # Where the rounded h is undefined, a point has no magnitude to be ranked by.
        defined = [point.value > -np.inf for point in points]
        values = np.where(defined, self.values(stacked(points)), -np.inf)
        return [point._replace(value=value) for point, value in zip(points, values, strict=True)]
