"""The reduced mean-field problem: Ψ over matrices that are constant on a few blocks."""

import numpy as np
from numpy.typing import ArrayLike

from ergmsym.model.measure import Measure
from ergmsym.support.errors import UnresolvedError
from ergmsym.variational.blocks import Blocks, Point
from ergmsym.variational.entropy import tilt_of
from ergmsym.variational.optimum import Optimum
from ergmsym.variational.problems import MeanFieldProblem
from ergmsym.variational.search import search, settle

# Tilts of a density that is as good as 0, and of one that just shows in the value.
_EMPTY, _FAINT = -100.0, -15.0


def local_optima(measure: Measure, *, blocks: int = 3, seed: int = 0) -> list[Optimum]:
    """The local optima found with at most that many blocks, best first.

    Each is a maximum among models with its own number of blocks. Its `value` is Ψ/r, or the
    free energy if the model is dense.
    """
    problem = MeanFieldProblem(measure)
    if not (found := search(problem, blocks, seed)):
        raise UnresolvedError("the objective is undefined or −∞ at every start; check h")
    best, *others = found
    points = [best, *(point for point in others if not _is_false_summit(problem, point))]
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


def _is_false_summit(problem: MeanFieldProblem, point: Point) -> bool:
    """Ascents come to rest in two places that need not be maxima.

    One is a density so near 0 that its tilt has no slope left. The other is Q = p, reached from
    below x = 1 under pos(x − 1)^γ.
    """
    sizes, tilts = point.blocks
    if tilts.min() < _EMPTY:
        nudged = np.where(tilts < _EMPTY, _FAINT, tilts)
    elif not problem.measure.n and abs(tilts).max() <= 1e-12:
        nudged = tilts + min(problem.measure.rate, 1e-9)
    else:
        return False
    return bool(problem.values(Blocks(sizes, nudged))[0] > point.value + 1e-10 * point.magnitude)


def _optimum(measure: Measure, point: Point) -> Optimum:
    return Optimum.at(measure, point, point.value + measure.offset)


def _carried(measure: Measure, start: Optimum) -> Blocks:
    """At another p, keep a and b, the densities near 1, and the others' ratios to p."""
    sizes, tilts = np.array(start.sizes, dtype=np.float64), np.array(start.tilts)
    sizes /= sizes.sum()
    old, new = measure.scaling.scales(start.p), measure.scales
    if start.p != measure.p and old and new:
        factors = {"hub": new.hub / old.hub, "clique": new.clique / old.clique}
        sizes *= [factors.get(role, 1) for role in start.roles]
        densities = np.array(start.densities)
        full = densities > (1 + start.p) / 2
        tilts[full] = tilt_of(measure.logit, densities[full])
    return Blocks.of(sizes[None] / sizes.sum(), tilts[None])
