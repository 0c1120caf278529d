"""Where the winning branch changes along the edges of a mesh.

Crossings travel in structured arrays. `at` holds the two ends of a bracket, in fractions of the
ranges, `sides` the winners there, `edge` the mesh's edge, and `jump` whether it is first-order.
"""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ergmsym.engine.tracer.axes import Floats, points_at
from ergmsym.engine.tracer.problem import Branches, Problem, best_of, exists, no_branches
from ergmsym.engine.tracer.work import Work

Crossings: TypeAlias = NDArray[np.void]

# Half of a smooth bracket holds about half of its gap; a half with a jump holds more.
LOPSIDED = 0.6
# How often continuation is trusted on one edge, before every step gets the global search.
ATTEMPTS = 2


def find_crossings(work: Work, fractions: Floats, winners: Branches) -> Crossings:
    """The crossings on a mesh. An `edge` is its axis, then the indices of its first node."""
    found = work.map("Tracing boundaries", _locate, suspect_edges(work.problem, fractions, winners))
    return found[np.lexsort(found["at"][:, 0].T[::-1])]


def places(problem: Problem, crossings: Crossings) -> Floats:
    """The parameters at each crossing."""
    return points_at(problem.axes, crossings["at"].mean(axis=-2))


def suspect_edges(problem: Problem, nodes: Floats, winners: Branches) -> Crossings:
    """The edges of a mesh that may hold a crossing; `at` holds the `nodes` at their ends."""
    return np.concatenate([_suspects(problem, nodes, winners, k) for k in range(winners.ndim)])


def _suspects(problem: Problem, fractions: Floats, winners: Branches, axis: int) -> Crossings:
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


def _locate(problem: Problem, brackets: Crossings) -> Crossings:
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


def _narrow(problem: Problem, starts: Crossings, *, follow: bool) -> Crossings:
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


def _bisect(problem: Problem, brackets: Crossings, *, follow: bool) -> Crossings:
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


def _gaps(problem: Problem, sides: Branches) -> Floats:
    return problem.gap(sides[..., 0], sides[..., 1])


def _changes_piece(sides: Branches) -> NDArray[np.bool_]:
    changes: NDArray[np.bool_] = sides["piece"][..., 0] != sides["piece"][..., 1]
    return changes
