"""The full mean-field problem, which tests whether the reduction to blocks loses anything."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from ergmsym.graphs.motifs.contraction import operations
from ergmsym.model.measure import Measure
from ergmsym.support.errors import InputError
from ergmsym.support.limits import Limit
from ergmsym.support.progress import progress
from ergmsym.support.result import PYTHON_ONLY
from ergmsym.variational.entropy import Array
from ergmsym.variational.matrices import ascend_matrix
from ergmsym.variational.nearest import nearest_clique_hub
from ergmsym.variational.optimum import Optimum

MEMORY = Limit("megabytes for the full problem", 3_000, "use a smaller n, or leave out --full")
WORK = Limit(
    "multiplications in a step of the full problem",
    300_000_000_000,
    "use a smaller n, or leave out --full",
)
RANGE = Limit("decimal places of p^e(F) in the full problem", 250, "use a larger p")

_PLANTED = 3
# Below about this side, a matrix product costs its call rather than its arithmetic.
_SMALL_SIDE = 60


@dataclass(frozen=True)
class Run:
    """One ascent: where it began, and the value, residual and distance at which it ended.

    `residual` is the largest error in the Eldan–Gross equation, in logits. `distance` is the
    Frobenius distance to the nearest clique–hub found, over n·p^(Δ/2) (over n, if dense), and
    `clique` and `hub` are that one's sizes.
    """

    start: str
    value: float
    residual: float
    converged: bool
    iterations: int
    distance: float
    clique: int
    hub: int


@dataclass(frozen=True)
class FullOptimum(Run):
    """The best of the `runs`, its `matrix`, and its `gain` over the best block model."""

    gain: float
    runs: tuple[Run, ...]
    matrix: Array = field(metadata=PYTHON_ONLY, repr=False, compare=False)


def check_full(measure: Measure) -> None:
    n, motifs = measure.n, measure.motifs
    if n is None:
        raise InputError("the full problem needs the number of vertices; give --n")
    MEMORY.check(8e-6 * n**2 * (12 + len(motifs)))
    overhead = max(_SMALL_SIDE / n, 1) ** 3
    WORK.check(overhead * sum(operations(motif, n, motif.edges[0]) for motif in motifs))
    RANGE.check(-measure.log_normalisers.min() / np.log(10))


def full_optimum(measure: Measure, planted: Sequence[Optimum], seed: int) -> FullOptimum:
    """Ascend from the best block optima, shaken out of their symmetry, and from random matrices."""
    assert measure.n is not None
    n, rng = measure.n, np.random.default_rng(seed)
    unit = n * (measure.scales.clique if measure.scales else 1)
    starts: list[tuple[str, Callable[[], Array]]] = [("blocks", partial(_expanded, planted[0]))]
    starts += [(f"planted {o.phase}", partial(_shaken, o, rng)) for o in planted[:_PLANTED]]
    starts += [("random", partial(_noise, n, rng, spread, 0.5)) for spread in (0.3, 1.0)]
    runs: list[Run] = []
    winner, matrix = 0, np.empty(0)
    with progress("Full matrix", len(starts)) as advance:
        for name, build in starts:
            end, steps = ascend_matrix(measure, build())
            distance, *sizes = nearest_clique_hub(end.densities, measure.p)
            figures = float(end.value + measure.offset), end.residual, end.converged, steps
            runs.append(Run(name, *figures, distance / unit, *sizes))
            # A later run must do better by more than rounding.
            if len(runs) == 1 or runs[-1].value > runs[winner].value + 1e-11 * end.magnitude:
                winner, matrix = len(runs) - 1, end.densities
            del end
            advance(1)
    best = runs[winner]
    gain = best.value - planted[0].value
    return FullOptimum(**vars(best), gain=gain, runs=tuple(runs), matrix=matrix)


def _expanded(optimum: Optimum) -> Array:
    block = np.repeat(np.arange(len(optimum.sizes)), np.array(optimum.sizes, dtype=np.int64))
    return np.array(optimum.tilts)[np.ix_(block, block)]


def _shaken(optimum: Optimum, rng: np.random.Generator) -> Array:
    tilts = _expanded(optimum)
    return tilts + _noise(len(tilts), rng, 0.1, 0)


def _noise(n: int, rng: np.random.Generator, spread: float, mean: float) -> Array:
    """Independent entries average out, so vertices also differ in degree and in community."""
    degrees, sides = rng.normal(size=(2, n))
    half = rng.normal(size=(n, n)) + degrees + np.outer(sides, sides) / 2
    return np.asarray(mean + spread * (half + half.T))
