"""The phases of mean field at finite p, from its locally best blocks. Nothing here is proved."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from ergmsym.engine.expressions.algebra import ZERO, Expr
from ergmsym.engine.formulas.reading import read_number
from ergmsym.engine.tracer.axes import Axis, named
from ergmsym.engine.tracer.exclusions import Domain
from ergmsym.engine.tracer.family import (
    MOST_RIVALS,
    Branches,
    BranchFamily,
    PhasePiece,
    Tuning,
    exists,
)
from ergmsym.engine.tracer.results import Exclusion
from ergmsym.engine.tracer.tracing import PhaseProblem
from ergmsym.model.measure import Measure, read_vertex_count
from ergmsym.model.models import BaseModel
from ergmsym.support.arrays import Floats
from ergmsym.support.errors import InputError, LimitError, UnresolvedError
from ergmsym.support.result import Phase
from ergmsym.variational.blocks import BlockOptimum, block_roles, tilted
from ergmsym.variational.mean_field import ascend, local_optima

BLOCKS = 3
_PHASES = (Phase.UNIFORM, Phase.HUB, Phase.CLIQUE, Phase.MIXED, Phase.BLOCKS)
# Every point is a costly search, whose result is only roughly right.
_PLANE = Tuning(
    default_grid=13,
    least_mesh=5,
    stride=1,
    batch=8,
    tolerance=2.0**-14,
    inset=2.0**-10,
    noise=1e-8,
    same_branch=1e-3,
    closing=0.6,
)
_LINE = replace(_PLANE, default_grid=41, tolerance=2.0**-22)


def finite_phases(
    model: BaseModel, axes: tuple[Axis, ...], n: int | None, p: object
) -> PhaseProblem[FiniteFamily]:
    """The mean-field free energy, as some of the model's parameters, or p, vary."""
    return PhaseProblem(FiniteFamily(model, axes, n, p), FiniteDomain)


class FiniteFamily(BranchFamily):
    """A branch's state is its `shape`, the `logit` of p, and its blocks' `sizes` and `tilts`.

    The shape is what `gap` compares: the densities of edges, of Δ-stars and of the motifs.
    Unlike a and b, it does not jump when a block merely changes its name.
    """

    pieces = tuple(map(PhasePiece, _PHASES))
    exhaustive = False

    def __init__(self, model: BaseModel, axes: tuple[Axis, ...], n: int | None, p: object) -> None:
        self.subject = self.model = model
        self.axes, self.n, self.p = axes, n, p
        # Bad settings are refused at once, whatever h does in the ranges.
        read_vertex_count(model.motifs, n)
        for value in next(((a.low, a.high) for a in axes if a.name == "p"), [p]):
            law = model.scaling.edge_law(value, dict.fromkeys(model.scaling.parameters, ZERO))
        self.coordinates = ("a", "b", "density") if model.scaling.scales(law.p) else ("density",)
        self.settings = [("n", n or "∞"), *([] if p is None else [("p", read_number(p, "p"))])]
        self.tuning = _LINE if len(axes) == 1 else _PLANE
        self.state = (
            ("shape", (float, (2 + len(model.motifs),))),
            ("logit", float),
            ("sizes", (float, (BLOCKS,))),
            ("tilts", (float, (BLOCKS, BLOCKS))),
        )

    def measure(self, point: Sequence[Expr | float]) -> Measure:
        values = named(self.axes, point)
        p = values.pop("p", self.p)
        return Measure.of(self.model.at(values), n=self.n, p=p)

    def branches(self, points: Floats) -> Branches:
        table = self.no_branches(len(points), MOST_RIVALS)
        for row, point in enumerate(points.tolist()):
            with suppress(InputError, UnresolvedError):
                measure = self.measure(point)
                for rank, optimum in enumerate(local_optima(measure, blocks=BLOCKS)[:MOST_RIVALS]):
                    table[row, rank] = self._branch(measure, optimum)
        return table

    def follow(self, starts: Branches, points: Floats) -> Branches:
        reached = self.no_branches(len(starts))
        for row in np.flatnonzero(exists(starts)):
            with suppress(InputError, UnresolvedError):
                measure = self.measure(points[row].tolist())
                reached[row] = self._branch(measure, ascend(measure, self._optimum(starts[row])))
        return reached

    def gap(self, first: Branches, second: Branches) -> Floats:
        gaps = abs(first["shape"] - second["shape"]).max(axis=-1)
        # With n, a hub or a clique grows a vertex at a time, and those steps are no transitions.
        steps = (first["piece"] == second["piece"]) & (first["piece"] > 0) & bool(self.n)
        return np.where(steps, 0, gaps)

    def _branch(self, measure: Measure, optimum: BlockOptimum) -> Branches:
        shares = np.divide(optimum.sizes, sum(optimum.sizes))
        degrees = np.array(optimum.densities) @ shares
        density, centre = shares @ degrees, max(motif.max_degree for motif in self.model.motifs)
        stars = shares @ (degrees / measure.p) ** centre
        shape = np.log1p(np.minimum([density / measure.p, stars, *optimum.x], 1e300))
        spare = BLOCKS - len(shares)
        return self.as_branches(
            np.array([optimum.a, optimum.b, density][-len(self.coordinates) :]),
            value=optimum.value,
            piece=_PHASES.index(optimum.phase),
            shape=shape,
            logit=measure.logit,
            sizes=np.pad(shares, (0, spare)),
            tilts=np.pad(optimum.tilts, (0, spare)),
        )

    def _optimum(self, branch: Branches) -> BlockOptimum:
        """As much of the optimum as an ascent needs to start from."""
        logit, used = float(branch["logit"]), branch["sizes"] > 0
        sizes, tilts = branch["sizes"][used], branch["tilts"][used][:, used]
        densities, p = tilted(logit, tilts).density, float(1 / (1 + np.exp(-logit)))
        return BlockOptimum(
            phase=_PHASES[int(branch["piece"])],
            value=float(branch["value"]),
            sizes=tuple(sizes),
            densities=tuple(map(tuple, densities)),
            roles=tuple(block_roles(sizes, densities, p)),
            a=None,
            b=None,
            x=(),
            converged=True,
            p=p,
            tilts=tuple(map(tuple, tilts)),
        )


class FiniteDomain(Domain[FiniteFamily]):
    """Where the model is a measure: h is defined at every density that a graph can have."""

    def excluded(self, point: Sequence[float]) -> Exclusion | None:
        try:
            self.family.measure(point)
        except LimitError:
            raise
        except InputError:
            return Exclusion.UNDEFINED
        return None

    def refuse(self, values: Sequence[Expr | float]) -> None:
        local_optima(self.family.measure(values), blocks=BLOCKS)
