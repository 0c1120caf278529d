"""A locally optimal block model, as users and other solvers see it."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ergmsym.model.measure import Ensemble
from ergmsym.support.phase import Phase
from ergmsym.support.result import PYTHON_ONLY
from ergmsym.variational.blocks import Point
from ergmsym.variational.entropy import Array, tilted

Role: TypeAlias = Literal["clique", "hub", "other", "rest"]
Table: TypeAlias = tuple[tuple[float, ...], ...]

_ORDER: tuple[Role, ...] = ("clique", "hub", "other", "rest")
# Against the largest block, one that is no smaller than this is its equal, not a minority.
_MINORITY = 0.9


@dataclass(frozen=True)
class Optimum:
    """`sizes` count vertices if n is given, and are fractions if not; the largest comes last.

    `roles` names each block. `a` and `b` are the sizes of the clique and the hub on the limit's
    scale, and None in a dense model. `tilts` are logit q − logit p, for the densities q.
    """

    phase: Phase
    value: float
    sizes: tuple[float, ...]
    densities: Table
    roles: tuple[Role, ...]
    a: float | None
    b: float | None
    x: tuple[float, ...]
    converged: bool
    p: float = field(metadata=PYTHON_ONLY, repr=False)
    tilts: Table = field(metadata=PYTHON_ONLY, repr=False)

    @classmethod
    def at(cls, ensemble: Ensemble, point: Point, value: float) -> Optimum:
        (sizes,), (tilts,) = point.blocks.sizes, point.blocks.matrices
        densities = tilted(ensemble.logit, tilts).density
        roles = block_roles(sizes, densities, ensemble.p)
        order = sorted(range(len(sizes)), key=lambda k: (_ORDER.index(roles[k]), sizes[k]))
        clique, hub = (sizes[np.array(roles) == role].sum() / sizes.sum() for role in _ORDER[:2])
        scales = ensemble.scales
        with np.errstate(over="ignore"):
            x = np.exp(point.log_x)
        return cls(
            phase=phase_of(roles, np.flatnonzero(sizes == 1)),
            value=float(value),
            sizes=tuple(sizes[order].tolist()),
            densities=_table(densities, order),
            roles=tuple(roles[k] for k in order),
            a=scales.a_of(clique) if scales else None,
            b=scales.b_of(hub) if scales else None,
            x=tuple(x.tolist()),
            converged=bool(point.converged),
            p=ensemble.p,
            tilts=_table(tilts, order),
        )


def phase_of(roles: list[Role], single: NDArray[np.intp]) -> Phase:
    """The phase of blocks with these roles; `single` lists those that hold one vertex."""
    phase = Phase.of(clique="clique" in roles, hub="hub" in roles)
    # A lone vertex that is part of the way to joining a hub or a clique changes no phase.
    odd = [k for k, role in enumerate(roles) if role == "other"]
    plain = not odd or (phase != Phase.UNIFORM and len(odd) == 1 and odd[0] in single)
    return phase if plain else Phase.BLOCKS


def block_roles(sizes: Array, densities: Array, p: float) -> list[Role]:
    """A minority is a hub if its density to the rest is nearer 1 than the background, and a
    clique if only its inner density is. Neither sits on a background emptied far below p."""
    rest = int(sizes.argmax())
    background = densities[rest, rest]
    full = densities > (1 + background) / 2
    roles: list[Role] = ["other"] * len(sizes)
    for k in np.flatnonzero((sizes < _MINORITY * sizes[rest]) & (background > p / 2)).tolist():
        roles[k] = "hub" if full[k, rest] else "clique" if full[k, k] else "other"
    cliques = [k for k, role in enumerate(roles) if role == "clique"]
    for k in cliques:
        if not full[k, max(cliques, key=sizes.__getitem__)]:
            roles[k] = "other"
    roles[rest] = "rest"
    return roles


def _table(matrix: Array, order: list[int]) -> Table:
    return tuple(map(tuple, matrix[np.ix_(order, order)].tolist()))
