"""Checking the boundaries and regions that floats have found against the certified search."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from ergmsym.engine.tracer.axes import Floats, points_at
from ergmsym.engine.tracer.family import Branches, BranchFamily, exists
from ergmsym.engine.tracer.mesh import Crossings, places
from ergmsym.engine.tracer.results import Kind, Location, Transition
from ergmsym.support.result import Phase

# A boundary is checked this far to each side, as a fraction of the range.
ASIDE = 2.0**-20
# How near a float must be to the certified optimum, and to the optimiser by `BranchFamily.gap`.
VALUE_TOLERANCE, PLACE_TOLERANCE = 1e-9, 1e-5


@dataclass
class Confirmation:
    """Collects the points at which the floats are not confirmed.

    `missed` holds the certified winners that the floats passed over, and `refuted` the points
    at which even the optimum differs.
    """

    problem: BranchFamily
    unconfirmed: list[tuple[float, ...]] = field(default_factory=list)
    missed: list[Branches] = field(default_factory=list)
    refuted: list[tuple[float, ...]] = field(default_factory=list)

    def boundary(self, path: Crossings, others: Crossings) -> bool:
        """Whether its two branches win beside it, near both ends, and short of any `others`."""
        if not self.problem.exhaustive:
            return False
        chosen = path[np.unique([len(path) // 6, 5 * len(path) // 6])]
        fractions = np.concatenate([self._beside(crossing, others) for crossing in chosen])
        points = points_at(self.problem.axes, fractions)
        claims = self.problem.follow(chosen["sides"].ravel(), points)
        # A branch that floats cannot continue, such as one past their range, is searched for.
        claims[~exists(claims)] = self.problem.branches(points[~exists(claims)])[:, 0]
        return self.winners(points, claims, ties=False)

    def regions(self, points: Floats, winners: Branches, crossings: Crossings) -> None:
        """Check each connected part of a mesh that no boundary crosses: at its centre and corners.

        A branch that floats miss gains on the winner in some direction, so it shows at a corner.
        """
        inside = exists(winners)
        for axis, *node in crossings["edge"].tolist():
            inside[*node] = inside[*np.add(node, np.eye(len(node), dtype=int)[axis])] = False
        # Models are often degenerate on the frame.
        labels, count = ndimage.label(inside & ndimage.binary_erosion(exists(winners)))
        for label in range(1, count + 1):
            nodes = tuple(_landmarks(labels == label).T)
            self.winners(points[nodes], winners[nodes], ties=True)

    def winners(self, points: Floats, claims: Branches, *, ties: bool) -> bool:
        """Whether each claim is the optimiser at its point or, with `ties`, has the optimum."""
        if not self.problem.exhaustive:
            return False
        for point, claim in zip(points, claims, strict=True):
            if not self._agrees(point, claim, ties=ties):
                self.unconfirmed.append(tuple(point.tolist()))
                return False
        return True

    def _agrees(self, point: Floats, claim: Branches, *, ties: bool) -> bool:
        winner = self.problem.certified(point)
        if winner is None or not (exists(winner) and exists(claim)):
            return False
        if abs(winner["value"] - claim["value"]) > VALUE_TOLERANCE * (1 + abs(winner["value"])):
            self.refuted.append(tuple(point.tolist()))
            self.missed.append(winner)
            return False
        if winner["piece"] < 0:
            return ties
        tolerance = (
            PLACE_TOLERANCE if winner["piece"] == claim["piece"] else self.problem.same_branch
        )
        if self.problem.gap(winner, claim) <= tolerance:
            return True
        # If floats know both branches, their values are too close to rank, and no repair helps.
        (known,) = self.problem.branches(point[None])
        if not (self.problem.gap(known, winner) <= self.problem.same_branch).any():
            self.missed.append(winner)
        return False

    def _beside(self, crossing: Crossings, others: Crossings) -> Floats:
        """The ends of a crossing's bracket, moved apart along its edge."""
        at, axis = crossing["at"].copy(), crossing["edge"][0]
        distances = abs(others["at"][:, 0] - at[0]).max(axis=1)
        step = min(ASIDE, distances[distances > 0].min(initial=1) / 3)
        inset = min(self.problem.inset, at.min(), 1 - at.max())
        at[:, axis] = np.clip(at[:, axis] + [-step, step], inset, 1 - inset)
        return np.asarray(at)


def _landmarks(region: NDArray[np.bool_]) -> NDArray[np.intp]:
    """The node nearest the centre of a region, and the furthest along each diagonal."""
    nodes = np.argwhere(region)
    diagonals = 2 * np.argwhere(np.ones([2] * region.ndim)) - 1
    centre = abs(nodes - nodes.mean(axis=0)).sum(axis=1).argmin()
    return nodes[list(dict.fromkeys([centre, *(nodes @ diagonals.T).argmax(axis=0)]))]


def estimated_transition(problem: BranchFamily, crossing: Crossings) -> Transition:
    at: Location = {problem.axes[0].name: float(places(problem, crossing)[0])}
    phases = [problem.pieces[piece].phase for piece in crossing["sides"]["piece"]]
    return estimated(
        problem, at, phases, crossing["sides"]["state"].tolist(), jump=bool(crossing["jump"])
    )


def estimated(
    problem: BranchFamily,
    at: Location,
    phases: Sequence[Phase],
    states: Sequence[Sequence[float]],
    *,
    jump: bool,
) -> Transition:
    """`phases` and `states` are those just below and just above."""
    before, after = (dict(zip(problem.coordinates, state, strict=False)) for state in states)
    steps: Location = {name: after[name] - before[name] if jump else 0.0 for name in before}
    below, above = phases
    return Transition(
        at, Kind.of(jump=jump), below, above, {**before}, {**after}, steps, proved=False
    )
