"""Whole block sizes: the best number of vertices in each block, at a cost that ignores n."""

from itertools import permutations
from typing import Any

import numpy as np

from ergmsym.variational.blocks import Blocks, Point, stacked
from ergmsym.variational.merging import WORTH, distinct
from ergmsym.variational.problems import Problem

# A block with this many vertices moves faster as a fraction than a few vertices at a time.
_MANY = 48
_ROUNDS = 200


def with_large_blocks_fitted(problem: Problem, blocks: Blocks, rows: Any = True) -> Blocks:
    """Among `rows`, let the blocks with many vertices find their sizes as fractions."""
    n = problem.ensemble.n
    assert n is not None
    loose = rows & ((blocks.sizes >= _MANY).sum(axis=1) > 1)
    if not loose.any():
        return blocks
    sizes, tilts = blocks.sizes.copy(), blocks.tilts.copy()
    ends = stacked(problem.ascend(Blocks(sizes[loose] / n, tilts[loose]), (_MANY - 0.5) / n))
    # The held blocks kept their ratios to the largest, but must keep their counts.
    fitted = np.where(sizes[loose] < _MANY, sizes[loose] / n, ends.sizes)
    fitted[np.arange(len(fitted)), fitted.argmax(axis=1)] += 1 - fitted.sum(axis=1)
    sizes[loose], tilts[loose] = Blocks(fitted, ends.tilts).rounded(n)
    return Blocks(sizes, tilts)


def with_best_counts(problem: Problem, points: list[Point]) -> list[Point]:
    """Move vertices between blocks, with all else refitted, for as long as that pays."""
    done: list[Point] = []
    for past in range(_ROUNDS):
        # Whatever is still moving has far to go, so each round tries a longer stride too.
        amounts = [3**power for power in range(3 + past)]
        moves = [_transfers(point.blocks, amounts) for point in points]
        if not any(len(small) for _, small in moves):
            break
        batches, small = zip(*moves, strict=True)
        starts = with_large_blocks_fitted(problem, Blocks.join(batches), np.concatenate(small))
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


def _transfers(blocks: Blocks, amounts: list[int]) -> tuple[Blocks, Any]:
    """The models a few vertices away from this one, and which of them resize a small block."""
    (counts,), unit = blocks.sizes, np.eye(blocks.order, dtype=np.int64)
    shifts = [
        amount * (unit[to] - unit[source])
        for source, to in permutations(range(blocks.order), 2)
        for amount in amounts
        if amount < int(counts[source]) and amount <= int(counts[to])
    ]
    table = np.array(shifts, dtype=np.int64).reshape(-1, blocks.order)
    moved = Blocks(counts + table, np.tile(blocks.tilts, (len(table), 1)))
    return moved, ((table != 0) & (counts < _MANY)).any(axis=1)
