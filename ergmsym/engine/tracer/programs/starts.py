"""Where on a sheet to start Newton's method: a scan of a logarithmic mesh, in floats."""

from functools import reduce
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ergmsym.engine.expressions.floats import float_function
from ergmsym.engine.tracer.axes import Floats
from ergmsym.engine.tracer.programs.sheets import Sheet, bounds_of

# The nodes are exp(0.5 + 2.5·sinh t) for these t. They lie close together near 1, and reach
# 1e±300 on a line. Long doubles go on to 1e±2700.
_LINE = np.linspace(-6.31, 6.31, 500)
_PLANE = np.array([-5.5, -4, -3, -2.4, *np.arange(-2, 3, 0.16), 3.3, 3.8, 4.4, 5])
_FAR = np.linspace(-8.52, 8.52, 60)
# In more dimensions the mesh is thinned to about this many nodes.
MOST_NODES = 10_000
# A node is a peak of the mesh if it is above its neighbours by this share of its value.
PROMINENCE = 1e-12
PATTERN_STEPS = 30


class Starts(NamedTuple):
    """Rows of all the program's variables, each with the index of its point of the parameters."""

    owners: NDArray[np.intp]
    places: Floats


class Mesh:
    def __init__(self, sheet: Sheet, dtype: type) -> None:
        stratum, inputs = sheet.stratum, sheet.program.inputs
        self._free, self._width = sheet.free, len(sheet.program.variables)
        self._on_crest, self._nodes = bool(stratum.crests), _nodes(len(sheet.free), dtype)
        heights = [stratum.objective, *bounds_of(stratum)]
        self._heights = float_function(heights, inputs, dtype)
        self._scanned = float_function([*stratum.equations, *heights], inputs, dtype)

    def scan(self, points: Floats) -> tuple[Starts, Starts, Floats]:
        """The cells in which every equation changes sign, the mesh's peaks, and its best value."""
        count, dimension, nodes = len(points), len(self._free), self._nodes
        nowhere, unseen = self._starts(np.zeros(0, int), []), np.full(count, -np.inf)
        if not dimension:
            return self._starts(np.arange(count), []), nowhere, unseen
        mesh: list[Any] = [0.0] * self._width
        for k, line in zip(self._free, np.ix_(*[nodes] * dimension), strict=True):
            mesh[k] = line
        columns = [column.reshape(-1, *[1] * dimension) for column in points.T]
        shape = (count, *[len(nodes)] * dimension)
        outputs = [np.broadcast_to(y, shape) for y in self._scanned([*mesh, *columns])]
        owners, *cells = _indices(reduce(np.logical_and, map(_changes_sign, outputs[:dimension])))
        zeros = self._starts(owners, [np.sqrt(nodes[k]) * np.sqrt(nodes[k + 1]) for k in cells])
        if self._on_crest:
            return zeros, nowhere, unseen
        values = _on_sheet(*outputs[dimension:])
        owners, *tops = _peaks(values)
        seen = values.max(axis=tuple(range(1, dimension + 1)))
        return zeros, self._starts(owners, [nodes[k] for k in tops]), seen

    def heights(self, places: Floats, points: Floats) -> Floats:
        """The objective; −∞ off the sheet. Variables and parameters run along the last axis."""
        columns = [*np.moveaxis(places, -1, 0), *np.moveaxis(points, -1, 0)]
        return np.broadcast_to(_on_sheet(*self._heights(columns)), places.shape[:-1])

    def climbed(self, places: Floats, points: Floats) -> Floats:
        """Pattern search, which reaches a peak too narrow for Newton's method to see from afar."""
        stencil = np.zeros((3 ** len(self._free), self._width))
        stencil[:, self._free] = list(product((0, -1, 1), repeat=len(self._free)))
        steps = np.full((len(places), 1, 1), 0.1)
        for _ in range(PATTERN_STEPS if len(places) else 0):
            trials = places[:, None] * np.exp(steps * stencil)
            best = self.heights(trials, points[:, None]).argmax(axis=1)
            places = trials[np.arange(len(places)), best]
            steps[best == 0] /= 2
        return places

    def _starts(self, owners: NDArray[np.intp], columns: list[Floats]) -> Starts:
        places = np.zeros((len(owners), self._width), self._nodes.dtype)
        for k, column in zip(self._free, columns, strict=False):
            places[:, k] = column
        return Starts(owners, places)


def _nodes(dimension: int, dtype: type) -> Floats:
    steps = np.union1d(_LINE if dimension < 2 else _PLANE, [] if dtype is np.float64 else _FAR)
    if dimension > 2:
        steps = steps[np.linspace(0, len(steps) - 1, int(MOST_NODES ** (1 / dimension)), dtype=int)]
    nodes: Floats = np.exp(0.5 + 2.5 * np.sinh(steps), dtype=dtype)
    return nodes


def _on_sheet(value: Floats, *bounds: Floats) -> Floats:
    inside = reduce(np.logical_and, (bound > 0 for bound in bounds), value < np.inf)
    return np.where(inside, value, -np.inf)


def _changes_sign(values: Floats) -> NDArray[np.bool_]:
    """For each cell of the mesh in the dimensions after the first."""
    above, below = values > 0, values <= 0
    for axis in range(1, values.ndim):
        left, right = ((*[slice(None)] * axis, part) for part in (slice(-1), slice(1, None)))
        above, below = above[left] | above[right], below[left] | below[right]
    return above & below


def _peaks(values: Floats) -> NDArray[np.intp]:
    """The indices of the nodes that are above their neighbours, all of which are on the sheet."""
    inner = values[:, *[slice(1, -1)] * (values.ndim - 1)]
    last = values[:, *[slice(1, -1)] * (values.ndim - 2)]
    found = np.array(_indices((inner > last[..., :-2]) & (inner > last[..., 2:])))
    found[1:] += 1
    for shift in np.eye(values.ndim, dtype=int)[1:, :, None]:
        top, beside = values[*found], np.array([values[*found - shift], values[*found + shift]])
        with np.errstate(invalid="ignore"):
            above = top - beside > PROMINENCE * abs(top)
        found = found[:, (above & (beside > -np.inf)).all(axis=0)]
    return found


def _indices(mask: NDArray[np.bool_]) -> tuple[NDArray[np.intp], ...]:
    """As `np.nonzero`, which is several times slower in more than one dimension."""
    return np.unravel_index(np.flatnonzero(mask), mask.shape)
