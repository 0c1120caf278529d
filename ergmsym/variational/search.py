"""The search over block models: many ascents, with what they find merged and told apart."""

from collections.abc import Iterable, Sequence
from itertools import permutations
from typing import Any

import numpy as np

from ergmsym.model.measure import Ensemble
from ergmsym.support.limits import Limit, whole_number
from ergmsym.variational.blocks import Array, AscentEnd, BlockModels, BlockObjective, stacked
from ergmsym.variational.newton import BlockCoordinates
from ergmsym.variational.starts import (
    biclique_starts,
    constant,
    grown_starts,
    mixed_starts,
    shaped_starts,
    uniform_starts,
)

BLOCKS = Limit("blocks", 8, "use fewer, or --full for a density on every pair of vertices")

_GROWN = 3
# Up to this n, fractions are a poor guide to counts.
_SMALL_N = 40


def search(problem: BlockObjective, blocks: int, seed: int) -> list[AscentEnd]:
    """The local optima with at most that many blocks, best first; none if every ascent fails."""
    BLOCKS.check(whole_number("blocks", blocks))
    rng = np.random.default_rng(whole_number("seed", seed, least=0))
    n = problem.ensemble.n
    blocks = min(blocks, n or blocks)
    # Refuse a motif that is too large before any work is spent on it.
    BlockCoordinates(
        problem.ensemble, shaped_starts(problem.ensemble, blocks, bool(n), rng).take([])
    )
    found = _explore(problem, blocks, rng, None)
    if n is not None:
        found = _explore(problem, blocks, rng, [point.blocks.rounded(n) for point in found])
    return found[:1] + [point for point in found[1:] if point.converged]


def ascend_and_merge(
    problem: BlockObjective, starts: BlockModels, known: Sequence[AscentEnd] = ()
) -> list[AscentEnd]:
    """The `known` optima and those above `starts`, with idle and twin blocks merged."""
    if starts.whole:
        starts = with_large_blocks_fitted(problem, starts)
    ends = distinct([*known, *problem.ascend(starts)])
    fresh = [end for end in ends if not any(end is point for point in known)]
    if starts.whole:
        fresh = with_best_counts(problem, fresh)
    found = distinct([*known, *fresh])
    merged = [simpler(problem.ensemble, point) for point in fresh if starts.order > 1]
    if any(len(batch.sizes) for batch in merged):
        return ascend_and_merge(problem, BlockModels.join(merged), found)
    return found


def _explore(
    problem: BlockObjective,
    blocks: int,
    rng: np.random.Generator,
    guesses: list[BlockModels] | None,
) -> list[AscentEnd]:
    """Add one block at a time. Sizes are counts if `guesses` at them are given."""
    ensemble, whole = problem.ensemble, guesses is not None
    found: list[AscentEnd] = []
    for order in range(1, blocks + 1):
        starts = [guess for guess in guesses or () if guess.order == order]
        if order == 1:
            starts.append(uniform_starts(problem, whole))
        elif not whole or (ensemble.n or 0) <= _SMALL_N:
            starts.append(shaped_starts(ensemble, order, whole, rng))
            if order == 3:
                starts += [mixed_starts(problem, whole), biclique_starts(problem, whole)]
        bases = [point.blocks for point in found if point.blocks.order == order - 1][:_GROWN]
        if order == 2:
            bases = [constant(ensemble, [0], whole), *(b for b in bases if abs(b.tilts) > 1e-3)]
        for base in bases:
            starts += grown_starts(problem, base)
        if starts:
            found = ascend_and_merge(problem, BlockModels.join(starts), found)
    return found


# A block, or a move, is worth having only if it adds this fraction of the value's magnitude.
WORTH = 1e-10
# Points whose costs and counts agree to this fraction are one optimum.
_ALIKE = 1e-3


def distinct(points: Iterable[AscentEnd]) -> list[AscentEnd]:
    """Best first, with one of each optimum: that with the fewest blocks, unless more pay."""

    def merit(point: AscentEnd) -> float:
        burden = point.blocks.order + (not point.converged) / 2
        return point.value - WORTH * point.magnitude * burden

    ranked = sorted((point for point in points if point.value > -np.inf), key=merit, reverse=True)
    cost, log_x = np.array([p.cost for p in ranked]), np.array([p.log_x for p in ranked])
    evenness = np.array([point.evenness for point in ranked])
    kept, unseen = [], np.ones(len(ranked), dtype=bool)
    for place, point in enumerate(ranked):
        if unseen[place]:
            kept.append(point)
            # A hub and a clique may tie in cost and in x. At Q = p there is no shape to compare.
            shaped = point.cost > 1e-6 * point.magnitude
            unlike = shaped & (abs(evenness - point.evenness) > 0.1)
            unseen &= unlike | (_distance(point, cost, log_x) > _ALIKE)
    return kept


def _distance(point: AscentEnd, cost: Array, log_x: Array) -> Array:
    slack = 1e-6 * point.magnitude + 1e-300
    counts = np.logaddexp(0, log_x) - np.logaddexp(0, point.log_x)
    costs = abs(cost - point.cost) / (point.cost + slack)
    return np.asarray(np.maximum(costs, abs(counts).max(axis=1)))


def simpler(ensemble: Ensemble, point: AscentEnd) -> BlockModels:
    """The point with a block fewer, if there is a way that changes little; else an empty batch."""
    options = point.blocks.absorbed()
    distance = _distance(point, *BlockCoordinates(ensemble, options).terms())
    best = int(distance.argmin())
    return options.take([best] if distance[best] < 10 * _ALIKE else [])


# A block with this many vertices moves faster as a fraction than a few vertices at a time.
_MANY = 48
_ROUNDS = 200


def with_large_blocks_fitted(
    problem: BlockObjective, blocks: BlockModels, rows: Any = True
) -> BlockModels:
    """Among `rows`, let the blocks with many vertices find their sizes as fractions."""
    n = problem.ensemble.n
    assert n is not None
    loose = rows & ((blocks.sizes >= _MANY).sum(axis=1) > 1)
    if not loose.any():
        return blocks
    sizes, tilts = blocks.sizes.copy(), blocks.tilts.copy()
    ends = stacked(problem.ascend(BlockModels(sizes[loose] / n, tilts[loose]), (_MANY - 0.5) / n))
    # The held blocks kept their ratios to the largest, but must keep their counts.
    fitted = np.where(sizes[loose] < _MANY, sizes[loose] / n, ends.sizes)
    fitted[np.arange(len(fitted)), fitted.argmax(axis=1)] += 1 - fitted.sum(axis=1)
    sizes[loose], tilts[loose] = BlockModels(fitted, ends.tilts).rounded(n)
    return BlockModels(sizes, tilts)


def with_best_counts(problem: BlockObjective, points: list[AscentEnd]) -> list[AscentEnd]:
    """Move vertices between blocks, with all else refitted, for as long as that pays."""
    done: list[AscentEnd] = []
    for past in range(_ROUNDS):
        # Whatever is still moving has far to go, so each round tries a longer stride too.
        amounts = [3**power for power in range(3 + past)]
        moves = [_transfers(point.blocks, amounts) for point in points]
        if not any(len(small) for _, small in moves):
            break
        batches, small = zip(*moves, strict=True)
        starts = with_large_blocks_fitted(problem, BlockModels.join(batches), np.concatenate(small))
        ends = iter(problem.ascend(starts))
        improved = []
        for point, batch in zip(points, batches, strict=True):
            best = max([point, *(next(ends) for _ in batch.sizes)], key=lambda end: end.value)
            if best.value > point.value + WORTH * point.magnitude:
                improved.append(best)
            else:
                done.append(point)
        points = distinct(improved)
    return done + points


def _transfers(blocks: BlockModels, amounts: list[int]) -> tuple[BlockModels, Any]:
    """The models a few vertices away from this one, and which of them resize a small block."""
    (counts,), unit = blocks.sizes, np.eye(blocks.order, dtype=np.int64)
    shifts = [
        amount * (unit[to] - unit[source])
        for source, to in permutations(range(blocks.order), 2)
        for amount in amounts
        if amount < int(counts[source]) and amount <= int(counts[to])
    ]
    table = np.array(shifts, dtype=np.int64).reshape(-1, blocks.order)
    moved = BlockModels(counts + table, np.tile(blocks.tilts, (len(table), 1)))
    return moved, ((table != 0) & (counts < _MANY)).any(axis=1)
