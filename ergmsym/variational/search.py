"""The search over block models: many ascents, with what they find merged and told apart."""

from collections.abc import Sequence

import numpy as np

from ergmsym.support.limits import Limit, whole_number
from ergmsym.variational.blocks import Blocks, Point
from ergmsym.variational.counts import with_best_counts, with_large_blocks_fitted
from ergmsym.variational.landscape import Landscape
from ergmsym.variational.merging import distinct, simpler
from ergmsym.variational.problems import Problem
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


def search(problem: Problem, blocks: int, seed: int) -> list[Point]:
    """The local optima with at most that many blocks, best first; none if every ascent fails."""
    BLOCKS.check(whole_number("blocks", blocks))
    rng = np.random.default_rng(whole_number("seed", seed, least=0))
    n = problem.ensemble.n
    blocks = min(blocks, n or blocks)
    # Refuse a motif that is too large before any work is spent on it.
    Landscape(problem.ensemble, shaped_starts(problem.ensemble, blocks, bool(n), rng).take([]))
    found = _explore(problem, blocks, rng, None)
    if n is not None:
        found = _explore(problem, blocks, rng, [point.blocks.rounded(n) for point in found])
    return found[:1] + [point for point in found[1:] if point.converged]


def settle(problem: Problem, starts: Blocks, known: Sequence[Point] = ()) -> list[Point]:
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
        return settle(problem, Blocks.join(merged), found)
    return found


def _explore(
    problem: Problem, blocks: int, rng: np.random.Generator, guesses: list[Blocks] | None
) -> list[Point]:
    """Add one block at a time. Sizes are counts if `guesses` at them are given."""
    ensemble, whole = problem.ensemble, guesses is not None
    found: list[Point] = []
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
            found = settle(problem, Blocks.join(starts), found)
    return found
