"""A model with free parameters, reduced to what the derivation needs."""

from __future__ import annotations

from dataclasses import dataclass, field
from fractions import Fraction

from ergmsym.certified.signs import constant_sign
from ergmsym.certified.strata import Stratum
from ergmsym.expressions.nodes import Constant, Expr, Symbol
from ergmsym.expressions.transform import derivative, substitute
from ergmsym.limit.closed_forms.admissible import Admissible
from ergmsym.limit.objective import COST, contending_faces
from ergmsym.model.hypotheses import check_hypotheses
from ergmsym.model.models import Model
from ergmsym.motifs.limit_density import A, B, Factor, LimitDensity, limit_density
from ergmsym.support.errors import HypothesisError, InputError

_SAMPLES = (Fraction(1, 100), Fraction(1, 2), 2, 50)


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
        positive = {symbol: Symbol(symbol.name, True) for symbol in model.unset}
        densities, rates = {}, {}
        for x, motif in zip(model.variables, model.motifs, strict=True):
            densities[x] = limit_density(motif, model.degree)
            within = Fraction(len(motif.edges), model.degree)
            rates[x] = Constant(_degree(densities[x]) if outside_theorem else within)
        # From here on, each x stands for its excess over 1.
        h = model.formula.at({**positive, **{x: 1 + x for x in model.variables}})
        bounds: tuple[Expr, ...] = ()
        try:
            admissible = Admissible(h, rates, monotone=not outside_theorem)
            bounds = admissible.region.bounds
        finally:
            if not outside_theorem:
                _refuse_failure(model, bounds)
        planted = substitute(h.expression, {x: T.expression - 1 for x, T in densities.items()})
        first, *others = parameters = tuple(positive.values())
        gain = derivative(h.expression, first)
        drives = not others and first not in gain.symbols and admissible.trend(gain) == 1
        used = [T for x, T in densities.items() if x in h.expression.symbols]
        factors = frozenset(factor for T in used for factor in T.factors)
        faces = tuple(sorted(contending_faces(model, planted - COST), key=_hub_first))
        return cls(
            faces, parameters, bounds, factors, first if drives else None, model, outside_theorem
        )


def _hub_first(face: Stratum) -> tuple[bool, bool]:
    return A in face.variables, B in face.variables


def _degree(density: LimitDensity) -> Fraction:
    degrees = (max(2 * len(f.hub) - 2, f.clique or 0) for f in density.factors)
    return Fraction(sum(degrees), 2)


def _refuse_failure(model: Model, bounds: tuple[Expr, ...] = ()) -> None:
    """Raise `HypothesisError` if a hypothesis fails at every sample within the bounds."""
    failures = []
    for sample in _SAMPLES:
        at_sample = (substitute(bound, dict.fromkeys(bound.symbols, sample)) for bound in bounds)
        if any(constant_sign(bound) != 1 for bound in at_sample):
            continue
        values = {symbol.name: sample for symbol in model.unset}
        try:
            return check_hypotheses(model.at(values)).refuse_failure()
        except HypothesisError as error:
            failures.append(f"at {' = '.join(values)} = {sample}, {error}")
        except InputError:
            return None
    if failures:
        raise HypothesisError(failures[-1])
    return None
