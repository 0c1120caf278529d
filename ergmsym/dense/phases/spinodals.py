"""Where a second peak appears, and Glauber dynamics turns slow (arXiv:0812.2265)."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from scipy.optimize import elementwise

from ergmsym.dense.constants import LOGIT
from ergmsym.engine.expressions.floats import float_function
from ergmsym.engine.expressions.rewriting import is_affine
from ergmsym.engine.expressions.transform import derivative
from ergmsym.engine.tracer.axes import Floats

if TYPE_CHECKING:
    from ergmsym.dense.phases.problem import DenseProblem

_LOGITS = np.sinh(np.linspace(-4.5, 4.5, 6001))
_NODES = 1000


def slow_ranges(problem: DenseProblem, jumps: Sequence[float]) -> list[Floats]:
    """Along one parameter, the ends of each range on which mixing is slow, as at every jump."""

    def peaks(values: Floats) -> Floats:
        return problem.branches(values[:, None])["state"][:, 0, 2]

    nodes = np.union1d(problem.axes[0].nodes(_NODES), jumps)
    counts = peaks(nodes)
    slow = np.flatnonzero(np.diff(np.pad(counts > 1, 1)))
    low, high = nodes[np.maximum(slow - 1, 0)], nodes[np.minimum(slow, len(nodes) - 1)]
    found = elementwise.find_root(lambda values: np.sign(peaks(values) - 1.5), (low, high))
    return list(np.where(found.success, found.x, low).reshape(-1, 2))


def spinodal_curves(problem: DenseProblem) -> list[Floats]:
    """In a plane, if the parameters enter linearly: each logit is a fold at one point of it."""
    if not is_affine(problem.pull, problem.parameters):
        return []
    folds = problem.pull, derivative(problem.pull, LOGIT)
    entries = [g for f in folds for g in (f, *(derivative(f, s) for s in problem.parameters))]
    at_origin = float_function(entries, [LOGIT, *problem.parameters])([_LOGITS, 0, 0])
    f, p, q, g, r, s = at_origin
    with np.errstate(all="ignore"):
        points = np.column_stack([q * g - s * f, r * f - p * g]) / np.c_[p * s - q * r]
    low, high = np.transpose([axis.ends for axis in problem.axes])
    kept = ((low <= points) & (points <= high)).all(axis=1)
    kept[kept] = problem.chord.rises(_LOGITS[kept], points[kept])
    runs = np.split(points, np.flatnonzero(np.diff(np.pad(kept, 1))))[1::2]
    return [run for run in runs if len(run) > 1]
