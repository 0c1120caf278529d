"""The winning branch at every node of a mesh."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ergmsym.engine.tracer.axes import Floats, points_at
from ergmsym.engine.tracer.family import Branches, BranchFamily, Work, best_of, exists, no_branches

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


def _beats(problem: BranchFamily, rivals: Branches, held: Branches) -> NDArray[np.bool_]:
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


def _agreed(problem: BranchFamily, starts: Branches, points: Floats) -> Branches:
    """The best continuation, where it is that of every corner's winner; else no branch."""
    live = exists(starts)
    reached = no_branches(starts.shape, starts["state"].shape[-1])
    reached[live] = problem.follow(starts[live], points[np.nonzero(live)[0]])
    best = best_of(best_of(reached))
    agreed = problem.gap(reached[..., 0], best[:, None]) <= problem.same_branch
    agreed &= reached["piece"][..., 0] == best["piece"][:, None]
    best["piece"][~agreed.all(axis=1)] = -1
    return best


Crossings: TypeAlias = NDArray[np.void]

# Half of a smooth bracket holds about half of its gap; a half with a jump holds more.
LOPSIDED = 0.6
# How often continuation is trusted on one edge, before every step gets the global search.
ATTEMPTS = 2


def find_crossings(work: Work, fractions: Floats, winners: Branches) -> Crossings:
    """The crossings on a mesh. An `edge` is its axis, then the indices of its first node."""
    found = work.map("Tracing boundaries", _locate, suspect_edges(work.problem, fractions, winners))
    return found[np.lexsort(found["at"][:, 0].T[::-1])]


def places(problem: BranchFamily, crossings: Crossings) -> Floats:
    """The parameters at each crossing."""
    return points_at(problem.axes, crossings["at"].mean(axis=-2))


def suspect_edges(problem: BranchFamily, nodes: Floats, winners: Branches) -> Crossings:
    """The edges of a mesh that may hold a crossing; `at` holds the `nodes` at their ends."""
    return np.concatenate([_suspects(problem, nodes, winners, k) for k in range(winners.ndim)])


def _suspects(problem: BranchFamily, fractions: Floats, winners: Branches, axis: int) -> Crossings:
    """The edges along an axis on which the piece changes, or the branch moves unusually far."""

    def paired(array: NDArray[Any]) -> NDArray[Any]:
        return np.stack([np.delete(array, -1, axis), np.delete(array, 0, axis)], winners.ndim)

    at, sides = paired(fractions), paired(winners)
    gaps = np.moveaxis(_gaps(problem, sides), axis, 0)
    padded = np.concatenate([0 * gaps[:1], gaps, 0 * gaps[:1]])
    before, after = padded[:-2], padded[2:]
    far = (gaps > 1.25 * np.fmin(before, after)) | (gaps > 1.001 * np.fmax(before, after))
    suspect = np.moveaxis(far & (gaps > problem.same_branch), 0, axis) | _changes_piece(sides)
    suspect &= exists(sides).all(axis=-1)
    fields = [
        ("at", float, at.shape[-2:]),
        ("sides", sides.dtype, (2,)),
        ("edge", int, (winners.ndim + 1,)),
        ("jump", bool),
        ("origin", int),
    ]
    edges = np.zeros(suspect.sum(), fields)
    edges["at"], edges["sides"] = at[suspect], sides[suspect]
    edges["edge"] = np.insert(np.argwhere(suspect), 0, axis, axis=1)
    return edges


def _locate(problem: BranchFamily, brackets: Crossings) -> Crossings:
    """Narrow the brackets by continuation, then check by a global search that nothing else wins.

    Where something does, its bracket is cut there and both parts start again.
    """
    confirmed = []
    for _ in range(ATTEMPTS):
        found = _narrow(problem, brackets, follow=True)
        at, sides = found["at"].reshape(-1, len(problem.axes)), found["sides"].reshape(-1)
        best = problem.branches(points_at(problem.axes, at))[:, 0]
        ahead = best["value"] - sides["value"] > problem.noise * np.abs(sides["value"])
        other = (problem.gap(best, sides) > problem.same_branch) | (best["piece"] != sides["piece"])
        beaten = np.flatnonzero(ahead & other & exists(best))
        redone, first = np.unique(found["origin"][beaten // 2], return_index=True)
        confirmed.append(found[~np.isin(found["origin"], redone)])
        if not len(redone):
            return np.concatenate(confirmed)
        brackets = _cut(brackets[redone], at[beaten[first]], best[beaten[first]]).ravel()
    return np.concatenate([*confirmed, _narrow(problem, brackets, follow=False)])


def _narrow(problem: BranchFamily, starts: Crossings, *, follow: bool) -> Crossings:
    starts["origin"] = np.arange(len(starts))
    narrowed, brackets = [starts[:0]], starts
    while len(brackets):
        done = _widths(brackets) <= problem.tolerance
        narrowed.append(brackets[done])
        brackets = _bisect(problem, brackets[~done], follow=follow)
    found: Crossings = np.concatenate(narrowed)
    first = starts[found["origin"]]
    closing = (_widths(found) / np.maximum(_widths(first), problem.tolerance)) ** problem.closing
    least = np.maximum(closing * _gaps(problem, first["sides"]), problem.same_branch)
    found["jump"] = _gaps(problem, found["sides"]) >= least
    return found.compress(found["jump"] | _changes_piece(found["sides"]))


def _bisect(problem: BranchFamily, brackets: Crossings, *, follow: bool) -> Crossings:
    """The halves that may hold a transition."""
    middle = brackets["at"].mean(axis=1)
    points = points_at(problem.axes, middle)
    winners = no_branches((len(points),), brackets["sides"]["state"].shape[-1])
    if follow:
        reached = problem.follow(brackets["sides"].ravel(), np.repeat(points, 2, axis=0))
        winners = best_of(reached.reshape(-1, 2))
    if (lost := ~exists(winners)).any():
        winners[lost] = problem.branches(points[lost])[:, 0]
    halves = _cut(brackets, middle, winners)
    gaps = _gaps(problem, halves["sides"])
    least = np.maximum(LOPSIDED * _gaps(problem, brackets["sides"]), problem.same_branch)
    lopsided = (gaps > least[:, None]) & (gaps > gaps[:, ::-1])
    return halves[(lopsided | _changes_piece(halves["sides"])) & exists(winners)[:, None]]


def _cut(brackets: Crossings, at: Floats, winners: Branches) -> Crossings:
    halves = np.stack([brackets, brackets], axis=1)
    for half in (0, 1):
        halves["at"][:, half, 1 - half], halves["sides"][:, half, 1 - half] = at, winners
    return halves


def _widths(brackets: Crossings) -> Floats:
    widths: Floats = np.ptp(brackets["at"], axis=1).max(axis=1)
    return widths


def _gaps(problem: BranchFamily, sides: Branches) -> Floats:
    return problem.gap(sides[..., 0], sides[..., 1])


def _changes_piece(sides: Branches) -> NDArray[np.bool_]:
    changes: NDArray[np.bool_] = sides["piece"][..., 0] != sides["piece"][..., 1]
    return changes
