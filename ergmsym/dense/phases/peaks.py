"""The locally best constant densities, in floats, at many values of the parameters at once.

A density u is held as its logit z. The objective rises where `field(z) − z` is positive.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import elementwise
from scipy.special import expit

from ergmsym.engine.expressions.algebra import Expr, Symbol
from ergmsym.engine.expressions.floats import float_function
from ergmsym.engine.tracer.axes import Floats

# Past its ends, a density is 0 or 1 to a float.
MESH = 2 * np.sinh(np.linspace(-6.55, 6.55, 180))
_AROUND = np.geomspace(1e-12, 0.3, 40)


class Peaks(NamedTuple):
    """Local maxima, each with the index of its point."""

    owners: NDArray[np.intp]
    logits: Floats
    values: Floats


class PeakFinder:
    """`energy` and `pull`, which is the field minus the logit, are functions of the `inputs`.

    Those are the logit, and then the parameters. The mesh is finer around the `known` logits.
    """

    def __init__(
        self, energy: Expr, pull: Expr, inputs: tuple[Symbol, ...], known: tuple[float, ...]
    ) -> None:
        self._mesh = np.union1d(MESH, np.add.outer(known, np.concatenate([-_AROUND, _AROUND])))
        self._energy, self._pull = (float_function([f], inputs) for f in (energy, pull))

    def pull(self, logits: Floats, *parameters: Floats) -> Floats:
        return self._pull([logits, *parameters])[0]

    def find(self, points: Floats) -> Peaks:
        nodes, pulls = self._scanned(points)
        # An end of the mesh is a peak if the objective falls away from it.
        rising = np.pad(~(pulls <= 0), [(0, 0), (1, 1)], constant_values=(True, False))
        owners, cells = np.nonzero(rising[:, :-1] > rising[:, 1:])
        low, high = (nodes[owners, np.clip(k, 0, len(self._mesh) - 1)] for k in (cells - 1, cells))
        parameters = tuple(points[owners].T)
        found = elementwise.find_root(self.pull, (low, high), args=parameters)
        z = np.where(found.success, found.x, high)
        entropy = expit(z) * np.logaddexp(0, -z) + expit(-z) * np.logaddexp(0, z)
        values = self._energy([z, *parameters])[0] + entropy / 2
        kept = np.isfinite(values)
        return Peaks(owners[kept], z[kept], values[kept])

    def _scanned(self, points: Floats) -> tuple[Floats, Floats]:
        """The mesh and the pull on it, with a node moved to wherever the pull grazes zero."""
        shape = len(points), len(self._mesh)
        nodes = np.broadcast_to(self._mesh, shape).copy()
        pulls = np.broadcast_to(self.pull(self._mesh, *points.T[..., None]), shape).copy()
        falling = pulls[:, 1:] < pulls[:, :-1]
        rows, before = np.nonzero(falling[:, 1:] != falling[:, :-1])
        sides = np.sign(three := pulls[rows, before + np.arange(3)[:, None]])
        heights = three * sides[1]
        grazing = 4 * heights[1] < heights[0] + heights[2]
        grazing &= (heights[1] < heights[0]) & (heights[1] < heights[2])
        if grazing.any():
            rows, before, side = rows[grazing], before[grazing], sides[1, grazing]
            turn = elementwise.find_minimum(
                lambda z, sign, *parameters: sign * self.pull(z, *parameters),
                (self._mesh[before], self._mesh[before + 1], self._mesh[before + 2]),
                args=(side, *points[rows].T),
                tolerances={"xatol": 1e-7},
            )
            nodes[rows, before + 1], pulls[rows, before + 1] = turn.x, side * turn.f_x
        return nodes, pulls


peak_finder = lru_cache(maxsize=16)(PeakFinder)
