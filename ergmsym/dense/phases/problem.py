"""A dense model's branches are its locally best constant densities."""

import itertools
from collections.abc import Sequence
from copy import copy
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from ergmsym.dense.constants import DENSITY, LOGIT, best_constants, energy, field, search_halves
from ergmsym.dense.lubetzky_zhao.finner import Chord, chord_of
from ergmsym.dense.phases.peaks import MESH, PeakFinder, peak_finder
from ergmsym.dense.phases.proofs import critical_point, settle
from ergmsym.dense.phases.spinodals import slow_ranges, spinodal_curves
from ergmsym.dense.symmetry import symmetry_theorem
from ergmsym.engine.certified.balls import BASE_BITS, ONE, ZERO, working_precision
from ergmsym.engine.certified.number import Number
from ergmsym.engine.certified.ranges import positive_on
from ergmsym.engine.expressions import algebra
from ergmsym.engine.expressions.rewriting import is_affine
from ergmsym.engine.expressions.transform import substitute
from ergmsym.engine.tracer.axes import Axis, Floats
from ergmsym.engine.tracer.family import (
    Branches,
    BranchFamily,
    ModelProblem,
    PhasePiece,
    as_branches,
    ranked,
)
from ergmsym.engine.tracer.mesh import Crossings
from ergmsym.engine.tracer.results import Exclusion, Findings, Location, as_float, is_tight
from ergmsym.model.measure import check_finite_domain
from ergmsym.model.models import DenseModel
from ergmsym.support.errors import InputError, UnresolvedError
from ergmsym.support.result import Phase

BROKEN = 1
_FLOAT_DIGITS = 15


class DenseProblem(ModelProblem[DenseModel]):
    """A branch's state is its density, its logit, and a count of the peaks at its point.

    The count is 0 unless h is linear with no negative coefficient, where it tells the mixing.
    """

    coordinates = ("density",)
    pieces = (PhasePiece(Phase.UNIFORM), PhasePiece(Phase.BROKEN))
    stride = 1
    batch = 4096

    def __init__(self, model: DenseModel, axes: tuple[Axis, ...]) -> None:
        super().__init__(model, axes)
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

    def branches(self, points: Floats) -> Branches:
        owners, logits, values = self.finder.find(points)
        classical = self.linear and self.chord.rises(logits, points[owners])
        states = np.column_stack([expit(logits), logits, np.bincount(owners)[owners] * classical])
        # The best constant of a linear model is never under the chord, but a losing one may be.
        broken = not self.linear and self.chord.breaks(logits, points[owners])
        return ranked(self, owners, as_branches(values, broken, states), len(points))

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
        return as_branches(as_float(value), piece, [expit(logit), logit, 0])

    def knowing(self, winners: Branches) -> BranchFamily:
        problem = copy(self)
        problem._known = (*self._known, *winners["state"][:, 1].tolist())
        return problem

    def gap(self, first: Branches, second: Branches) -> Floats:
        """Where symmetry is broken, a jump of the best constant means nothing."""
        gaps = np.abs(np.arcsinh(first["state"][..., 1]) - np.arcsinh(second["state"][..., 1]))
        return np.where((first["piece"] == BROKEN) & (second["piece"] == BROKEN), 0, gaps)

    def excluded(self, point: Sequence[float]) -> Exclusion | None:
        try:
            self.check(point)
        except InputError:
            return Exclusion.UNDEFINED
        if symmetry_theorem(model := self.at(point)):
            return None
        points = np.array([point])
        best = self.branches(points)[:, 0]
        if best["piece"][0] == BROKEN:
            return None
        closed = _is_rising(model) and not self.chord.rivals(best["value"], points)
        return None if closed else Exclusion.UNDECIDED

    def clears(self, low: Sequence[float], high: Sequence[float]) -> bool | None:
        if self.is_symmetric(self.spans(low, high)):
            return True
        if len(self.axes) > 1:
            return None
        # Symmetry is lost before the best constant jumps under the chord, so look closer there.
        first, last = self.branches(np.array([low, high]))["piece"][:, 0]
        return None if first == last else False

    def suspects(self, points: Floats) -> bool:
        best = self.branches(points)[:, 0]
        uniform = best["piece"] != BROKEN
        return self.chord.rivals(best["value"][uniform], points[uniform])

    def is_symmetric(self, spans: Sequence[Axis]) -> bool:
        """True only if a theorem gives symmetry throughout these ranges.

        Each theorem holds on a convex set of coefficients, and survives scaling them down.
        """
        h, restrictions = self.chord.h, self.model.formula.restrictions
        restricted = any(r.base.symbols.intersection(self.parameters) for r in restrictions)
        if restricted or not is_affine(h, self.parameters):
            return False
        corners = itertools.product(*((span.low, span.high) for span in spans))
        theorems = (symmetry_theorem(self.at(corner)) for corner in corners)
        used = h.symbols.intersection(self.parameters)
        scaled = len(used) == 1 and substitute(h, dict.fromkeys(used, 0)) is algebra.ZERO
        first = next(theorems)
        return bool(first) and all(other if scaled else other == first for other in theorems)

    def check(self, values: Sequence[object]) -> None:
        model = self.at(values)
        if model.formula.restrictions:
            check_finite_domain(model, np.zeros(len(model.motifs)))

    def quantities(self, branches: Branches) -> dict[str, NDArray[Any]]:
        """The best constant says nothing of a model whose symmetry is broken."""
        symmetric = branches["piece"] != BROKEN
        found = {k: np.where(symmetric, v, np.nan) for k, v in super().quantities(branches).items()}
        peaks = branches["state"][..., 2]
        return {**found, "mixing": np.select([peaks > 1, peaks == 1], ["slow", "fast"], "")}

    def settle(self, found: Crossings, span: Axis, digits: int) -> Findings:
        return settle(self, found, span, digits)

    def pinpoint(self, ends: Crossings, digits: int) -> tuple[Location, bool] | None:
        at = critical_point(self, ends, digits)
        return None if at is None else (at, False)

    def spinodals(self, transitions: Sequence[float] = ()) -> list[Floats]:
        if not self.linear:
            return []
        return slow_ranges(self, transitions) if len(self.axes) == 1 else spinodal_curves(self)


def _is_rising(model: DenseModel) -> bool:
    box = ((ZERO, ONE),) * len(model.variables)
    with working_precision(BASE_BITS):
        return all(
            positive_on(slope, model.variables, box, strictly=False, budget=100).proved
            for slope in Chord(model, ()).slopes
        )
