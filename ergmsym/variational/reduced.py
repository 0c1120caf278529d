"""The reduced mean-field problem: Ψ over matrices that are constant on a few blocks."""

import numpy as np
from numpy.typing import ArrayLike

from ergmsym.model.measure import Measure
from ergmsym.model.models import Model
from ergmsym.support.errors import UnresolvedError
from ergmsym.variational.blocks import Blocks, Point
from ergmsym.variational.entropy import tilt_of
from ergmsym.variational.optimum import Optimum
from ergmsym.variational.problems import MeanFieldProblem
from ergmsym.variational.search import search, settle


def local_optima(measure: Measure, *, blocks: int = 3, seed: int = 0) -> list[Optimum]:
    """The local optima found with at most that many blocks, best first.

    Each is a maximum among models with its own number of blocks. Its `value` is Ψ/r, or the
    free energy if the model is dense.
    """
    problem = MeanFieldProblem(measure)
    if not (found := search(problem, blocks, seed)):
        raise UnresolvedError("the objective is undefined or −∞ at every start; check h")
    best, *others = found
    points = [best, *(point for point in others if not _at_foot_of_cliff(problem, point))]
    return [_optimum(measure, point) for point in points]


def ascend(measure: Measure, start: Optimum | tuple[ArrayLike, ArrayLike]) -> Optimum:
    """The local optimum above one start: sizes and densities, or an optimum of a nearby measure.

    Blocks that become idle are merged, so a branch that ends comes back with fewer.
    """
    if isinstance(start, Optimum):
        begin = _carried(measure, start)
    else:
        sizes = np.asarray(start[0], dtype=np.float64)
        begin = Blocks.of(sizes[None] / sizes.sum(), tilt_of(measure.logit, start[1])[None])
    ends = settle(MeanFieldProblem(measure), begin.rounded(measure.n) if measure.n else begin)
    if not ends:
        raise UnresolvedError("the objective is undefined or −∞ at this start; choose another")
    return _optimum(measure, ends[0])


def _at_foot_of_cliff(problem: MeanFieldProblem, point: Point) -> bool:
    """Under pos(x − 1)^γ, ascents from below x = 1 come to rest at Q = p, which is no maximum."""
    sizes, tilts = point.blocks
    if problem.measure.n or abs(tilts).max() > 1e-12:
        return False
    nudged = Blocks(sizes, tilts + min(problem.measure.rate, 1e-9))
    return bool(problem.values(nudged)[0] > point.value + 1e-10 * point.magnitude)


def _optimum(measure: Measure, point: Point) -> Optimum:
    return Optimum.at(measure, point, point.value + measure.offset)


def _carried(measure: Measure, start: Optimum) -> Blocks:
    """At another p, keep a and b, the densities near 1, and the others' ratios to p."""
    sizes, tilts = np.array(start.sizes, dtype=np.float64), np.array(start.tilts)
    sizes /= sizes.sum()
    if start.p != measure.p and isinstance(measure.model, Model):
        growth = (measure.p / start.p) ** measure.model.degree
        factors = {"hub": growth, "clique": growth**0.5}
        sizes *= [factors.get(role, 1) for role in start.roles]
        densities = np.array(start.densities)
        full = densities > (1 + start.p) / 2
        tilts[full] = tilt_of(measure.logit, densities[full])
    return Blocks.of(sizes[None] / sizes.sum(), tilts[None])
