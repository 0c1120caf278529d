"""The search over block models: many ascents, with what they find merged and told apart."""

from collections.abc import Iterable, Sequence
from itertools import permutations

import numpy as np

from ergmsym.support.errors import UnresolvedError
from ergmsym.support.limits import Limit, whole_number
from ergmsym.variational.blocks import Blocks, Point
from ergmsym.variational.entropy import Array
from ergmsym.variational.landscape import Landscape
from ergmsym.variational.problems import Problem
from ergmsym.variational.starts import grown_starts, mixed_starts, shaped_starts, uniform_starts

BLOCKS = Limit("blocks", 8, "use fewer, or --full for a density on every pair of vertices")

# A block is kept only if it adds this fraction of the value's magnitude.
_WORTH = 1e-10
# Points whose costs and counts agree to this fraction are one optimum.
_ALIKE = 1e-3
_GROWN = 3
_TRANSFERS, _ROUNDS = (1, 4, 16), 200
# Up to this n, fractions are a poor guide to counts.
_SMALL_N = 40


def search(problem: Problem, blocks: int, seed: int) -> list[Point]:
    """The local optima with at most that many blocks, best first."""
    BLOCKS.check(whole_number("blocks", blocks))
    rng = np.random.default_rng(whole_number("seed", seed, least=0))
    n = problem.measure.n
    blocks = min(blocks, n or blocks)
    # Refuse a motif that is too large before any work is spent on it.
    Landscape(problem.measure, shaped_starts(problem.measure, blocks, bool(n), rng).take([]))
    found = _explore(problem, blocks, rng, None)
    if n is not None:
        found = _explore(problem, blocks, rng, [point.blocks.rounded(n) for point in found])
    if not found:
        raise UnresolvedError("the objective is undefined or −∞ at every start; check h")
    return found[:1] + [point for point in found[1:] if point.converged]


def settle(problem: Problem, starts: Blocks, known: Sequence[Point] = ()) -> list[Point]:
    """The `known` optima and those above `starts`, with idle and twin blocks merged."""
    ends = _distinct([*known, *problem.ascend(starts)])
    fresh = [end for end in ends if not any(end is point for point in known)]
    if starts.whole:
        fresh = _with_best_counts(problem, fresh)
    found = _distinct([*known, *fresh])
    simpler = [_simpler(problem, point) for point in fresh if point.blocks.order > 1]
    if any(len(batch.sizes) for batch in simpler):
        return settle(problem, Blocks.join(simpler), found)
    return found


def _explore(
    problem: Problem, blocks: int, rng: np.random.Generator, guesses: list[Blocks] | None
) -> list[Point]:
    """Add one block at a time. Sizes are counts if `guesses` at them are given."""
    measure, whole = problem.measure, guesses is not None
    found: list[Point] = []
    for order in range(1, blocks + 1):
        starts = [guess for guess in guesses or () if guess.order == order]
        if order == 1:
            starts.append(uniform_starts(problem, whole))
        elif not whole or (measure.n or 0) <= _SMALL_N:
            starts.append(shaped_starts(measure, order, whole, rng))
            if order == 3:
                starts.append(mixed_starts(problem, whole))
        for base in [point for point in found if point.blocks.order == order - 1][:_GROWN]:
            starts += grown_starts(problem, base.blocks)
        if starts:
            found = settle(problem, Blocks.join(starts), found)
    return found


def _distinct(points: Iterable[Point]) -> list[Point]:
    """Best first, with one of each optimum: that with the fewest blocks, unless more pay."""

    def merit(point: Point) -> float:
        burden = point.blocks.order + (not point.converged) / 2
        return point.value - _WORTH * point.magnitude * burden

    ranked = sorted((point for point in points if point.value > -np.inf), key=merit, reverse=True)
    cost, log_x = np.array([p.cost for p in ranked]), np.array([p.log_x for p in ranked])
    kept, unseen = [], np.ones(len(ranked), dtype=bool)
    for place, point in enumerate(ranked):
        if unseen[place]:
            kept.append(point)
            unseen &= _distance(point, cost, log_x) > _ALIKE
    return kept


def _distance(point: Point, cost: Array, log_x: Array) -> Array:
    slack = 1e-6 * point.magnitude + 1e-300
    counts = np.logaddexp(0, log_x) - np.logaddexp(0, point.log_x)
    return np.maximum(abs(cost - point.cost) / (point.cost + slack), abs(counts).max(axis=1))


def _simpler(problem: Problem, point: Point) -> Blocks:
    """The point with a block fewer, if there is a way that changes little; else an empty batch."""
    options = point.blocks.absorbed()
    distance = _distance(point, *Landscape(problem.measure, options).terms())
    best = int(distance.argmin())
    return options.take([best] if distance[best] < 10 * _ALIKE else [])


def _with_best_counts(problem: Problem, points: list[Point]) -> list[Point]:
    """Move vertices between blocks, with the densities refitted, for as long as that pays."""
    done: list[Point] = []
    for _ in range(_ROUNDS):
        moves = [_transfers(point.blocks) for point in points]
        if not any(len(batch.sizes) for batch in moves):
            break
        ends = iter(problem.ascend(Blocks.join(moves)))
        improved = []
        for point, batch in zip(points, moves, strict=True):
            best = max([point, *(next(ends) for _ in batch.sizes)], key=lambda end: end.value)
            if best.value > point.value + _WORTH * point.magnitude:
                improved.append(best)
            else:
                done.append(point)
        points = _distinct(improved)
    return done + points


def _transfers(blocks: Blocks) -> Blocks:
    (counts,), unit = blocks.sizes, np.eye(blocks.order, dtype=np.int64)
    shifts = [
        amount * (unit[to] - unit[source])
        for source, to in permutations(range(blocks.order), 2)
        for amount in _TRANSFERS
        if amount < counts[source] and (amount == 1 or 4 * amount <= counts[[source, to]].min())
    ]
    sizes = counts + np.array(shifts, dtype=np.int64).reshape(-1, blocks.order)
    return Blocks(sizes, np.tile(blocks.tilts, (len(sizes), 1)))
