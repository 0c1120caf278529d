"""What the tracer asks of a problem: at any values of the parameters, its competing branches.

A *branch* is a local optimum. Branches travel in structured arrays, with three fields:

- `value`: what is maximised; −∞ where there is no branch.
- `piece`: an index into the problem's `pieces`; −1 where there is no branch. A branch moves
  smoothly within a piece, so a continuous transition is a change of piece.
- `state`: floats that start with the problem's `coordinates`, and go on with whatever else it
  needs to continue the branch. A first-order transition is a jump in the coordinates.

A problem defines `branches`, and should define `follow`. With those alone its results are
floats. One with a certified search overrides `certified` and `knowing`, and its floats are then
checked. One that can prove more overrides `clears`, `settle`, `pinpoint` and `formula` too.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any, Generic, TypeAlias, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ergmsym.engine.tracer.axes import Axis, Floats
from ergmsym.support.parallel import parallel_map, progress
from ergmsym.support.result import Phase

if TYPE_CHECKING:
    import sympy

    from ergmsym.engine.tracer.mesh import Crossings
    from ergmsym.engine.tracer.results import Exclusion, Findings, Location
    from ergmsym.graphs.motifs.motif import Motif
    from ergmsym.model.models import BaseModel

Branches: TypeAlias = NDArray[np.void]
AnyModel = TypeVar("AnyModel", bound="BaseModel")

MOST_RIVALS = 6


@dataclass(frozen=True)
class PhasePiece:
    """A smooth part of a phase; `detail` tells it from the phase's other parts."""

    phase: Phase
    detail: str = ""

    def __str__(self) -> str:
        return f"{self.phase} ({self.detail})" if self.detail else str(self.phase)


class BranchFamily(ABC):
    """A family of maximisations over one or two `axes`. It must pickle.

    `points` are arrays of shape (count, axes), in the parameters' own units. The answer at a
    point must not depend on the other points, nor on earlier calls.
    """

    axes: tuple[Axis, ...]
    pieces: Sequence[PhasePiece]
    # What the result's heading shows: a model, or else motifs, and then such settings as n and p.
    model: BaseModel | None = None
    motifs: Sequence[Motif] = ()
    settings: Sequence[tuple[str, object]] = ()

    # The result reports `sign` times the value, under the name `optimum`.
    optimum = "psi"
    sign = 1
    coordinates: tuple[str, ...] = ("a", "b")
    # False if the branches come from a search that may miss the best.
    exhaustive = True

    # Nodes an axis: by default, and the fewest on which boundaries are traced.
    default_grid = 200
    least_mesh = 100
    # `branches` is asked at every `stride`-th node, and `follow` fills in where that is safe.
    stride = 4
    # Points in one task of the parallel map.
    batch = 512
    # Fractions of a range: how closely a boundary is bracketed, and how far inside the frame
    # tracing starts, since a model is often degenerate on the frame itself.
    tolerance = 2.0**-36
    inset = 2.0**-26
    # The relative error of a value; a rival must win by more to displace a branch.
    noise = 1e-11
    # Branches nearer than this, by `gap`, are one.
    same_branch = 1e-7
    # At a continuous transition, the gap closes at least as fast as this power of the width.
    closing = 0.25

    @abstractmethod
    def branches(self, points: Floats) -> Branches:
        """All the branches at each point, best first, as `ranked` returns them."""

    def follow(self, starts: Branches, points: Floats) -> Branches:
        """Each start, continued to its point nearby; no branch, or another, where it has ended."""
        return self.branches(points)[:, 0]

    def certified(self, point: Floats) -> Branches | None:
        """The winner at one point by a certified search; None if that establishes no optimum.

        Its `piece` is −1 unless it is proved to be the only optimiser.
        """
        return None

    def knowing(self, winners: Branches) -> BranchFamily:
        """A copy whose `branches` also looks beside these certified winners, which it missed."""
        return self

    def excluded(self, point: Sequence[float]) -> Exclusion | None:
        """Why the problem has no answer at this point, if it has none."""
        return None

    def clears(self, low: Sequence[float], high: Sequence[float]) -> bool | None:
        """Whether a box is proved to hold no `excluded` point, given that its corners are none.

        None if cutting the box would not help the proof.
        """
        return None

    def suspects(self, points: Floats) -> bool:
        """Whether a quick look, in floats, suggests that some of these points are `excluded`."""
        return False

    def caveat(self) -> str | None:
        """What keeps the optimum from being the quantity that it is named for, if anything."""
        return None

    def gap(self, first: Branches, second: Branches) -> Floats:
        """How far apart two branches are: absolutely if they are small, else relatively."""
        one, other = (np.arcsinh(b["state"][..., : len(self.coordinates)]) for b in (first, second))
        with np.errstate(invalid="ignore"):
            distance: Floats = np.abs(one - other).max(axis=-1)
        return distance

    def quantities(self, branches: Branches) -> dict[str, NDArray[Any]]:
        """The optimum and the coordinates by name; nan where there is no branch."""
        # Adding zero turns −0 into 0.
        optimum = np.where(branches["piece"] < 0, np.nan, self.sign * branches["value"] + 0.0)
        coordinates = {name: branches["state"][..., k] for k, name in enumerate(self.coordinates)}
        return {self.optimum: optimum, **coordinates}

    def settle(self, found: Crossings, span: Axis, digits: int) -> Findings | None:
        """The transitions in `span`, a part of the only axis, proved; `found` estimates them."""
        return None

    def pinpoint(self, ends: Crossings, digits: int) -> tuple[Location, bool] | None:
        """Where these crossings' boundaries end, and whether their branches provably win there."""
        return None

    def formula(self, boundary: Crossings) -> sympy.Eq | None:
        """The equation of the boundary through these crossings."""
        return None

    def spinodals(self, transitions: Sequence[float] = ()) -> list[Floats]:
        """Where mixing turns slow: curves in a plane, or ranges on a line of known transitions."""
        return []


class ModelProblem(BranchFamily, Generic[AnyModel]):
    """A problem whose axes are parameters of a model."""

    model: AnyModel

    def __init__(self, model: AnyModel, axes: tuple[Axis, ...]) -> None:
        self.model, self.axes = model, axes

    def at(self, values: Sequence[object]) -> AnyModel:
        return self.model.at({a.name: value for a, value in zip(self.axes, values, strict=True)})

    def spans(self, low: Sequence[float], high: Sequence[float]) -> list[Axis]:
        return [axis.part(*ends) for axis, *ends in zip(self.axes, low, high, strict=True)]

    @abstractmethod
    def check(self, values: Sequence[object]) -> None:
        """Raise the error that says why a point is `excluded`."""


def as_branches(value: ArrayLike, piece: ArrayLike, state: ArrayLike) -> Branches:
    """Branches from their fields, which broadcast; the states run along the last dimension."""
    *shape, width = np.shape(state)
    branches = np.empty(shape, [("value", float), ("piece", int), ("state", float, (width,))])
    branches["value"], branches["piece"], branches["state"] = value, piece, state
    return branches


def no_branches(shape: tuple[int, ...], width: int) -> Branches:
    return as_branches(-np.inf, -1, np.full((*shape, width), np.nan))


def exists(branches: Branches) -> NDArray[np.bool_]:
    finite: NDArray[np.bool_] = np.isfinite(branches["value"])
    return finite


def merit(branches: Branches) -> Floats:
    """The value, shaded so that rounding cannot decide a tie: the earlier piece takes it."""
    value = branches["value"]
    shaded: Floats = value * (1 - 4e-15 * np.sign(value) * branches["piece"])
    return shaded


def best_of(branches: Branches) -> Branches:
    """The winners along the last dimension."""
    return np.take_along_axis(branches, merit(branches).argmax(axis=-1)[..., None], -1)[..., 0]


def ranked(
    problem: BranchFamily, owners: NDArray[np.intp], found: Branches, count: int
) -> Branches:
    """A table of (count, MOST_RIVALS) distinct branches; `found[i]` is at point `owners[i]`."""
    table = no_branches((count, MOST_RIVALS), found["state"].shape[-1])
    order = np.lexsort((-merit(found), owners))
    owners, found = owners[order], found[order]
    for rank in range(MOST_RIVALS):
        points, first = np.unique(owners, return_index=True)
        table[points, rank] = found[first]
        distinct = problem.gap(found, table[owners, rank]) > problem.same_branch
        # On a continuous boundary one branch is found in two pieces; the earlier takes it.
        earlier = ~distinct & (found["piece"] < table["piece"][owners, rank])
        table[owners[earlier], rank] = found[earlier]
        owners, found = owners[distinct], found[distinct]
    return table


@dataclass(frozen=True)
class Work:
    """Batches are cut the same way whoever runs them, so the results are identical too."""

    problem: BranchFamily
    executor: Executor | None

    def map(
        self, description: str, task: Callable[..., NDArray[Any]], *arrays: NDArray[Any]
    ) -> NDArray[Any]:
        """`task(problem, *batch)` over batches of the arrays' rows, joined."""
        size = self.problem.batch
        starts = range(0, max(len(arrays[0]), 1), size)
        batches = [[array[start : start + size] for array in arrays] for start in starts]
        results = []
        with progress(description, len(batches)) as advance:
            for result in parallel_map(partial(_run, task, self.problem), batches, self.executor):
                results.append(result)
                advance(1)
        return np.concatenate(results)


def _run(
    task: Callable[..., NDArray[Any]], problem: BranchFamily, batch: list[Any]
) -> NDArray[Any]:
    return task(problem, *batch)
