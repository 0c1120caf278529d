"""A model with free parameters, reduced to what the derivation needs."""

from __future__ import annotations

from dataclasses import dataclass, field

from ergmsym.engine.certified.precision import BASE_BITS, working_precision
from ergmsym.engine.certified.strata import Stratum, faces
from ergmsym.engine.expressions.nodes import Expr, Symbol
from ergmsym.engine.expressions.transform import derivative, substitute
from ergmsym.engine.formulas.shape import RISES
from ergmsym.model.models import Model
from ergmsym.sparse.closed_forms.domain import proved_domain
from ergmsym.sparse.limit_density import A, B, Factor, limit_density
from ergmsym.sparse.planting import planting_of


@dataclass(frozen=True)
class Problem:
    """All that the derivation depends on, which many motifs of a table share.

    `factors` are those of the densities that h uses. `driver` is the only parameter, if h is
    linear in it with a coefficient that never falls.
    """

    faces: tuple[Stratum, ...]
    parameters: tuple[Symbol, ...]
    bounds: tuple[Expr, ...]
    factors: frozenset[Factor]
    driver: Symbol | None
    model: Model = field(compare=False)
    outside_theorem: bool

    @classmethod
    def of(cls, model: Model, outside_theorem: bool) -> Problem:
        checker, bounds = proved_domain(model, outside_theorem)
        densities = {
            x: limit_density(motif, model.degree)
            for x, motif in zip(model.variables, model.motifs, strict=True)
        }
        # In h, each x stands for its excess over 1.
        h = checker.excess
        planted = substitute(h, {x: T.expression - 1 for x, T in densities.items()})
        first, *others = parameters = tuple(Symbol(symbol.name, True) for symbol in model.unset)
        gain = derivative(h, first)
        with working_precision(BASE_BITS):
            rises = not others and checker.shape.trend(gain) == RISES
        drives = rises and first not in gain.symbols
        used = [T for x, T in densities.items() if x in h.symbols]
        factors = frozenset(factor for T in used for factor in T.factors)
        planting = planting_of(model.motifs)
        seen = [k for k, x in enumerate(model.variables) if x in model.expression.symbols]
        kept = planting.faces_for_gain(faces(planted - planting.cost, planting.variables), seen)
        return cls(
            tuple(sorted(kept, key=_hub_first)),
            parameters,
            bounds,
            factors,
            first if drives else None,
            model,
            outside_theorem,
        )


def _hub_first(face: Stratum) -> tuple[bool, bool]:
    return A in face.variables, B in face.variables
