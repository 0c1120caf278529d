"""The winning branch at every node of a mesh."""

import itertools
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ergmsym.engine.tracer.axes import Floats
from ergmsym.engine.tracer.crossings import suspect_edges
from ergmsym.engine.tracer.problem import Branches, Problem, best_of, exists, no_branches
from ergmsym.engine.tracer.work import Work

# The fewest nodes an axis that get the global search, if the mesh has as many.
LEAST_SEARCHED = 25


def all_branches(work: Work, points: Floats) -> Branches:
    return work.map("Comparing branches", type(work.problem).branches, points)


def survey(work: Work, points: Floats, wanted: NDArray[np.bool_]) -> Branches:
    """The winners at the `wanted` points of a mesh.

    A coarse mesh gets the problem's global search. A point between its nodes is reached by
    continuation from two opposite corners of its cell, and is searched too unless they agree,
    and all the corners are of one piece.
    """
    stride = np.clip(min(wanted.shape) // LEAST_SEARCHED, 1, work.problem.stride)
    lines = [np.unique([*range(0, count, stride), count - 1]) for count in wanted.shape]
    coarse = np.ix_(*lines)
    searched = all_branches(work, points[coarse][wanted[coarse]])
    width = searched["state"].shape[-1]
    rivals = no_branches((*wanted[coarse].shape, searched.shape[1]), width)
    rivals[wanted[coarse]] = searched
    winners = no_branches(wanted.shape, width)
    winners[coarse] = rivals[..., 0]

    between = wanted.copy()
    between[coarse] = False
    deepest = exists(searched).sum(axis=1).max(initial=1)
    starts = _corners(rivals[..., :deepest], lines, np.nonzero(between))
    mixed = (starts["piece"][:, :, 0] != starts["piece"][:, :1, 0]).any(axis=1)
    starts = starts[:, [0, -1]]
    starts[mixed] = no_branches((), width)
    winners[between] = winners_between(work, starts, points[between])
    return spread(work, points, winners)


def spread(work: Work, points: Floats, winners: Branches) -> Branches:
    """The winners on a mesh, once each has been continued as far as it beats its neighbours.

    A branch that the search finds at a single node thus fills its whole region.
    """
    problem, winners = work.problem, winners.copy()
    changed = np.ones(winners.shape, bool)
    while problem.exhaustive and changed.any():
        edges = suspect_edges(problem, points, winners)["edge"]
        ends = edges[:, 1:], edges[:, 1:] + np.eye(winners.ndim, dtype=int)[edges[:, 0]]
        sources, targets = np.concatenate(ends), np.concatenate(ends[::-1])
        fresh = changed[*sources.T]
        sources, targets = sources[fresh], targets[fresh]
        starts, held = winners[*sources.T], winners[*targets.T]
        reached = work.map("Filling the grid", type(problem).follow, starts, points[*targets.T])
        better = _beats(problem, reached, held)
        winners[*targets[better].T] = reached[better]
        changed[...] = False
        changed[*targets[better].T] = True
    return winners


def refined(work: Work, points: Floats, winners: Branches, finer: Branches) -> Branches:
    """The winners on a mesh, unless the nearest winner on a `finer` one continues to a better."""
    if not work.problem.exhaustive:
        return winners
    sizes = zip(winners.shape, finer.shape, strict=True)
    starts = finer[np.ix_(*(np.linspace(0, m - 1, n).round().astype(int) for n, m in sizes))]
    live = exists(winners) & exists(starts)
    reached = winners.copy()
    reached[live] = work.map(
        "Filling the grid", type(work.problem).follow, starts[live], points[live]
    )
    return np.where(_beats(work.problem, reached, winners), reached, winners)


def _beats(problem: Problem, rivals: Branches, held: Branches) -> NDArray[np.bool_]:
    with np.errstate(invalid="ignore"):
        return np.asarray(
            rivals["value"] - held["value"] > problem.noise * (1 + abs(held["value"]))
        )


def winners_between(work: Work, starts: Branches, points: Floats) -> Branches:
    """The winner at each point, given the ranked branches at some points around it."""
    winners = work.map("Filling the grid", _agreed, starts, points)
    doubtful = winners["piece"] < 0
    winners[doubtful] = all_branches(work, points[doubtful])[:, 0]
    return winners


def _corners(
    rivals: Branches, lines: Sequence[NDArray[np.intp]], nodes: Sequence[NDArray[np.intp]]
) -> Branches:
    """For each node, the branches at each corner of the coarse cell that holds it."""
    around = [
        (np.searchsorted(line, index, "right") - 1, np.searchsorted(line, index, "left"))
        for line, index in zip(lines, nodes, strict=True)
    ]
    return np.stack([rivals[corner] for corner in itertools.product(*around)], axis=1)


def _agreed(problem: Problem, starts: Branches, points: Floats) -> Branches:
    """The best continuation, where it is that of every corner's winner; else no branch."""
    live = exists(starts)
    reached = no_branches(starts.shape, starts["state"].shape[-1])
    reached[live] = problem.follow(starts[live], points[np.nonzero(live)[0]])
    best = best_of(best_of(reached))
    agreed = problem.gap(reached[..., 0], best[:, None]) <= problem.same_branch
    agreed &= reached["piece"][..., 0] == best["piece"][:, None]
    best["piece"][~agreed.all(axis=1)] = -1
    return best
