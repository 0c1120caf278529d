"""The locally best constant densities of a dense model, as a family of branches, in floats.

A density u is held as its logit z. The objective rises where the *pull*, `field(z) − z`, is
positive. If h is linear with no negative coefficient, Glauber dynamics mixes slowly where the
objective has a second peak (Bhamidi, Bresler and Sly, arXiv:0812.2265). A *spinodal* is where
such a peak appears.
"""

from __future__ import annotations

from collections.abc import Sequence
from copy import copy
from functools import lru_cache
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import elementwise
from scipy.special import expit

from ergmsym.dense.constants import DENSITY, LOGIT, best_constants, energy, field, search_halves
from ergmsym.dense.lubetzky_zhao.finner import Chord, chord_of
from ergmsym.engine.certified.number import Number
from ergmsym.engine.expressions.algebra import Expr, Symbol
from ergmsym.engine.expressions.floats import float_function
from ergmsym.engine.expressions.rewriting import is_affine
from ergmsym.engine.expressions.transform import derivative
from ergmsym.engine.tracer.axes import Axis, named, true_indices
from ergmsym.engine.tracer.family import Branches, BranchFamily, PhasePiece, Tuning
from ergmsym.engine.tracer.results import as_float, is_tight
from ergmsym.model.models import DenseModel
from ergmsym.support.arrays import Floats
from ergmsym.support.errors import InputError, UnresolvedError
from ergmsym.support.result import Phase

# The piece of a constant that some matrix is known to beat.
BROKEN = 1
_FLOAT_DIGITS = 15
# The logits that are scanned for peaks. Past their ends, a density is 0 or 1 to a float.
MESH = 2 * np.sinh(np.linspace(-6.55, 6.55, 180))
_AROUND = np.geomspace(1e-12, 0.3, 40)
# Spinodals are drawn at these logits in a plane, and sought between this many nodes on a line.
_LOGITS = np.sinh(np.linspace(-4.5, 4.5, 6001))
_NODES = 1000


class DenseFamily(BranchFamily):
    """A branch's state is its `logit`, and the number of `peaks` at its point.

    That number is 0 unless h is linear with no negative coefficient, where it tells the mixing.
    """

    coordinates = ("density",)
    pieces = (PhasePiece(Phase.UNIFORM), PhasePiece(Phase.BROKEN))
    state = (("logit", float), ("peaks", int))
    tuning = Tuning(stride=1)

    def __init__(self, model: DenseModel, axes: tuple[Axis, ...]) -> None:
        self.subject = self.model = model
        self.axes = axes
        self.parameters = tuple(axis.symbol for axis in axes)
        self.energy, self.pull = energy(model, DENSITY), field(model) - LOGIT
        self.linear = is_affine(self.chord.h, self.chord.variables)
        self._known: tuple[float, ...] = ()

    @property
    def chord(self) -> Chord:
        return chord_of(self.model, self.parameters)

    @property
    def finder(self) -> PeakFinder:
        return peak_finder(self.energy, self.pull, (LOGIT, *self.parameters), self._known)

    def at(self, values: Sequence[Expr | float]) -> DenseModel:
        return self.model.at(named(self.axes, values))

    def branches(self, points: Floats) -> Branches:
        owners, logits, values = self.finder.find(points)
        classical = self.linear and self.chord.rises(logits, points[owners])
        peaks = np.bincount(owners)[owners] * classical
        # The best constant of a linear model is never under the chord, but a losing one may be.
        broken = not self.linear and self.chord.breaks(logits, points[owners])
        densities = expit(logits)[:, None]
        found = self.as_branches(densities, value=values, piece=broken, logit=logits, peaks=peaks)
        return self.ranked(owners, found, len(points))

    def follow(self, starts: Branches, points: Floats) -> Branches:
        distinct, rows = np.unique(points, axis=0, return_inverse=True)
        table = self.branches(distinct)[rows]
        gaps = np.nan_to_num(self.gap(table, starts[:, None]), nan=np.inf)
        return np.take_along_axis(table, gaps.argmin(axis=1)[:, None], 1)[:, 0]

    def certified(self, point: Floats) -> Branches | None:
        try:
            halves = search_halves(self.at(point.tolist()), _FLOAT_DIGITS, prune=True)
            best = best_constants(halves, _FLOAT_DIGITS)
        except (InputError, UnresolvedError):
            return None
        value, first = Number.enclosing(*best.value, digits=_FLOAT_DIGITS), best.maximizers[0]
        if not is_tight(value):
            return None
        with np.errstate(divide="ignore"):
            logit = np.log(as_float(first.density)) - np.log(as_float(first.complement))
        logit = np.clip(logit, MESH[0], MESH[-1])
        broken = not self.linear and self.chord.breaks(logit[None], point[None])[0]
        piece = broken if best.isolated and len(best.maximizers) == 1 else -1
        return self.as_branches([expit(logit)], value=as_float(value), piece=piece, logit=logit)

    def knowing(self, winners: Branches) -> Self:
        family = copy(self)
        family._known = (*self._known, *winners["logit"].tolist())
        return family

    def gap(self, first: Branches, second: Branches) -> Floats:
        """Where symmetry is broken, a jump of the best constant means nothing."""
        gaps = np.abs(np.arcsinh(first["logit"]) - np.arcsinh(second["logit"]))
        return np.where((first["piece"] == BROKEN) & (second["piece"] == BROKEN), 0, gaps)

    def quantities(self, branches: Branches) -> dict[str, NDArray[Any]]:
        """The best constant says nothing of a model whose symmetry is broken."""
        symmetric = branches["piece"] != BROKEN
        found = {k: np.where(symmetric, v, np.nan) for k, v in super().quantities(branches).items()}
        peaks = branches["peaks"]
        return {**found, "mixing": np.select([peaks > 1, peaks == 1], ["slow", "fast"], "")}

    def spinodals(self, transitions: Sequence[float] = ()) -> list[Floats]:
        if not self.linear:
            return []
        return _slow_ranges(self, transitions) if len(self.axes) == 1 else _spinodal_curves(self)


class Peaks(NamedTuple):
    """Local maxima, each with the index of its point."""

    owners: NDArray[np.intp]
    logits: Floats
    values: Floats


class PeakFinder:
    """The local maxima of the objective, at many values of the parameters at once.

    `energy` and `pull` are functions of the `inputs`: the logit, then the parameters. The mesh is
    finer around the `known` logits.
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
        owners, cells = true_indices(rising[:, :-1] > rising[:, 1:])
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
        rows, before = true_indices(falling[:, 1:] != falling[:, :-1])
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


def _slow_ranges(family: DenseFamily, jumps: Sequence[float]) -> list[Floats]:
    """Along one parameter, the ends of each range on which mixing is slow, as at every jump."""

    def peaks(values: Floats) -> Floats:
        return family.branches(values[:, None])["peaks"][:, 0]

    nodes = np.union1d(family.axes[0].nodes(_NODES), jumps)
    counts = peaks(nodes)
    slow = np.flatnonzero(np.diff(np.pad(counts > 1, 1)))
    low, high = nodes[np.maximum(slow - 1, 0)], nodes[np.minimum(slow, len(nodes) - 1)]
    found = elementwise.find_root(lambda values: np.sign(peaks(values) - 1.5), (low, high))
    return list(np.where(found.success, found.x, low).reshape(-1, 2))


def _spinodal_curves(family: DenseFamily) -> list[Floats]:
    """The spinodals in a plane, if the parameters enter linearly.

    The pull and its slope then vanish, for each logit, at one point, which Cramer's rule gives.
    """
    if not is_affine(family.pull, family.parameters):
        return []
    folds = family.pull, derivative(family.pull, LOGIT)
    entries = [g for f in folds for g in (f, *(derivative(f, s) for s in family.parameters))]
    at_origin = float_function(entries, [LOGIT, *family.parameters])([_LOGITS, 0, 0])
    f, p, q, g, r, s = at_origin
    with np.errstate(all="ignore"):
        points = np.column_stack([q * g - s * f, r * f - p * g]) / np.c_[p * s - q * r]
    low, high = np.transpose([axis.ends for axis in family.axes])
    kept = ((low <= points) & (points <= high)).all(axis=1)
    kept[kept] = family.chord.rises(_LOGITS[kept], points[kept])
    runs = np.split(points, np.flatnonzero(np.diff(np.pad(kept, 1))))[1::2]
    return [run for run in runs if len(run) > 1]
