"""ψ and an optimiser as formulas in a model's free parameters."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass, field
from fractions import Fraction
from functools import lru_cache, partial
from itertools import permutations, product
from typing import Any

import sympy

from ergmsym.engine.certified.balls import BASE_BITS, bits_for, working_precision
from ergmsym.engine.certified.number import Number
from ergmsym.engine.certified.strata import Stratum, faces
from ergmsym.engine.exact.values import ImplicitValue, number_of
from ergmsym.engine.expressions.algebra import ONE, ZERO, Constant, Expr, Symbol
from ergmsym.engine.expressions.symbolic import to_sympy
from ergmsym.engine.expressions.transform import derivative, substitute
from ergmsym.engine.formulas.shape import RISES
from ergmsym.graphs.motifs.family import sparse_degree
from ergmsym.graphs.motifs.motif import Motif
from ergmsym.model.constraint import Event
from ergmsym.model.models import Model
from ergmsym.sparse.closed_forms.branches import branches_of, smooth_strata
from ergmsym.sparse.closed_forms.comparison import Outcome, compare, phase_of
from ergmsym.sparse.closed_forms.cross_check import DIGITS, Optimum, confirm, disagreement
from ergmsym.sparse.closed_forms.hub_or_clique import SIZE, envelope, hub_to_clique
from ergmsym.sparse.closed_forms.inequalities import Inequality, clause, exceeds, simplified
from ergmsym.sparse.closed_forms.pieces import Piece, TailPiece
from ergmsym.sparse.closed_forms.proved_domain import proved_domain
from ergmsym.sparse.closed_forms.region import Region
from ergmsym.sparse.closed_forms.statement import Formulas, cases_latex
from ergmsym.sparse.free_energy import free_energy
from ergmsym.sparse.limit_density import A, B, Factor, LimitDensity, limit_density
from ergmsym.sparse.planting import CliqueHub, planting_of
from ergmsym.sparse.tails import joint_tail
from ergmsym.support.errors import HypothesisError, InputError, LimitError, UnresolvedError
from ergmsym.support.result import PYTHON_ONLY, Phase, Result

__all__ = ["ClosedForm", "Piece", "closed_form"]

MOST_BRANCHES = 64


@dataclass(frozen=True)
class ClosedForm(Result):
    """`pieces` cover `domain`, the positive parameters for which the hypotheses were proved.

    `boundaries` lists every change of phase, or is None if the conditions could not be solved.
    With `outside_theorem`, the domain is where the supremum was proved finite.
    """

    view = "closed_form"

    model: Model = field(metadata=PYTHON_ONLY, compare=False)
    domain: Any
    pieces: tuple[Piece, ...]
    boundaries: tuple[Boundary, ...] | None
    outside_theorem: bool

    def latex(self) -> str:
        """ψ as a `cases` environment of amsmath, valid on the `domain`."""
        return cases_latex(r"\psi", r"\max", self.pieces, self.domain)


def closed_form(model: Model, *, digits: int = 15, outside_theorem: bool = False) -> ClosedForm:
    """Derive the pieces. Raises `HypothesisError` or `UnresolvedError` if there are none."""
    bits_for(digits)
    try:
        derived = _derived(Problem.of(model, outside_theorem), digits)
        return ClosedForm(model, *derived, outside_theorem)
    except (UnresolvedError, ArithmeticError, LimitError) as error:
        name = model.unset[0].name
        raise UnresolvedError(
            f"no closed form in {', '.join(symbol.name for symbol in model.unset)}: {error};"
            f" give values with --set {name}=…, or map a range with phases --vary {name}=LO:HI"
        ) from None


@lru_cache(maxsize=256)
def _derived(
    problem: Problem, digits: int
) -> tuple[Any, tuple[Piece, ...], tuple[Boundary, ...] | None]:
    region = Region(problem.bounds)
    outcome = _outcome(problem, region, digits)
    formulas = Formulas(outcome, region)
    bounds = [c for b in problem.bounds for c in clause([exceeds(b, ZERO, Region(), strict=True)])]
    bounds = simplified(bounds, Region()) or bounds
    pieces = tuple(
        Piece(*formulas.piece(b, bounds), formulas.of(b.value, b)) for b in outcome.conditions
    )
    positive = [(Inequality(symbol, 1, ZERO, True),) for symbol in problem.parameters]
    domain = formulas.condition(simplified([*positive, *bounds], Region()) or [*positive, *bounds])
    names = [symbol.name for symbol in problem.parameters]
    confirm(pieces, domain, names, partial(_searched, problem), sense=1, digits=digits)
    return domain, pieces, boundaries_of(outcome, formulas, region, digits)


def _searched(problem: Problem, values: dict[str, Fraction]) -> Optimum:
    try:
        model = problem.model.at(values)
        found = free_energy(model, digits=DIGITS, outside_theorem=problem.outside_theorem)
    except LimitError:
        raise
    except (HypothesisError, InputError) as error:
        raise disagreement(values, f"no free energy ({error})") from None
    if found.psi is None:
        raise disagreement(values, "+∞")
    return Optimum(found.psi, found.optimizers)


def _outcome(problem: Problem, region: Region, digits: int) -> Outcome:
    branches = branches_of(smooth_strata(problem.faces, region), region)
    outcome = compare(branches, region) if len(branches) <= MOST_BRANCHES else None
    if problem.driver and len(problem.factors) == 1 and not (outcome and outcome.is_solved):
        (factor,) = problem.factors
        contenders = list(outcome.conditions) if outcome else branches
        with suppress(UnresolvedError):
            return envelope(contenders, factor, problem.driver, region, digits)
    if outcome is None:
        raise UnresolvedError("its mins and maxes make too many cases")
    return outcome


_EXCESS, _THRESHOLD = Symbol("s", True), Symbol("#threshold", True)


@dataclass(frozen=True)
class TailRate(Result):
    """φ(s) for s > 0. The hub is optimal up to `threshold`, and the clique from there on."""

    view = "closed_form"

    motif: Motif = field(metadata=PYTHON_ONLY)
    pieces: tuple[TailPiece, ...]
    threshold: Number | None

    def latex(self) -> str:
        """φ(s) as a `cases` environment of amsmath."""
        return cases_latex(r"\varphi(s)", r"\min", self.pieces)


def tail_rate(motif: Motif, *, digits: int = 15) -> TailRate:
    """Derive the pieces. Raises `UnresolvedError` if the certified search does not confirm them."""
    problem = _Problem(limit_density(motif, sparse_degree([motif])), motif)
    try:
        return TailRate(motif, *_confirmed(problem, digits))
    except (UnresolvedError, ArithmeticError, LimitError) as error:
        raise UnresolvedError(f"no closed form in s: {error}; give a value with --excess") from None


@dataclass(frozen=True)
class _Problem:
    """Many motifs of a table have one density, and share a derivation."""

    density: LimitDensity
    motif: Motif = field(compare=False)


@lru_cache(maxsize=256)
def _confirmed(problem: _Problem, digits: int) -> tuple[tuple[TailPiece, ...], Number | None]:
    def searched(values: dict[str, Fraction]) -> Optimum:
        tail = Event.upper_tail([problem.motif], [Constant(values[_EXCESS.name])])
        found = joint_tail(tail, digits=DIGITS)
        return Optimum(found.phi, found.optimizers)

    pieces, threshold = _tail_pieces(problem.density, digits)
    confirm(pieces, to_sympy(_EXCESS) > 0, [_EXCESS.name], searched, sense=-1, digits=digits)
    return pieces, threshold


def _tail_pieces(density: LimitDensity, digits: int) -> tuple[tuple[TailPiece, ...], Number | None]:
    region = Region()
    first, count = density.factors[0], len(density.factors)
    alike = set(density.factors) == {first}
    level = density.expression - 1 - _EXCESS
    if alike:
        level = first.expression - (1 + _EXCESS) ** (ONE / count)
    # One convex density is always reached most cheaply on an axis.
    strata = [
        leaf
        for face in faces(-CliqueHub.cost, (B, A), [level])
        for leaf in face.leaves()
        if leaf.active and (len(leaf.variables) == 1 or (not alike and A in level.symbols))
    ]
    branches, threshold = branches_of(strata, region), None
    if alike and first.clique:
        root = hub_to_clique(first)
        excess = substitute(density.expression, {A: SIZE**2, B: ZERO}) - 1
        threshold = number_of(ImplicitValue(excess, root.system.equations, [SIZE], root.at), digits)
        sides = {branch: 1 if phase_of(branch) is Phase.CLIQUE else -1 for branch in branches}
        conditions = {
            branch: [(Inequality(_EXCESS, side, _THRESHOLD, False),), *((n,) for n in branch.needs)]
            for branch, side in sides.items()
        }
        outcome = Outcome(conditions, thresholds={_THRESHOLD: threshold})
    else:
        outcome = compare(branches, region)
    formulas = Formulas(outcome, region)
    pieces = tuple(
        TailPiece(*formulas.piece(b), formulas.of(-b.value, b)) for b in outcome.conditions
    )
    return pieces, threshold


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


@dataclass(frozen=True)
class Boundary:
    """Where a piece of phase `below` meets one of phase `above`, `parameter` equals `formula`.

    `at` is its value, if it is a constant. `formula` is None if it has no closed form.
    """

    parameter: sympy.Symbol
    formula: sympy.Expr | None
    at: Number | None
    below: Phase
    above: Phase


def boundaries_of(
    outcome: Outcome, formulas: Formulas, region: Region, digits: int
) -> tuple[Boundary, ...] | None:
    """The bounds that end one phase's piece and begin another's; None unless all are solved."""
    if not outcome.is_solved:
        return None
    found = []
    for (below, ending), (above, beginning) in permutations(outcome.conditions.items(), 2):
        phases = phase_of(below), phase_of(above)
        for (end,), (start,) in product(ending, beginning):
            faces = end.subject is start.subject and end.side < 0 < start.side
            if not faces or phases[0] == phases[1]:
                continue
            others = [cases for cases in (*ending, *beginning) if cases[0] not in (end, start)]
            if region.sign(start.limit - end.limit) != 0 or simplified(others, region) is None:
                continue
            at = outcome.thresholds.get(end.limit)
            formula = at.explicit if at else formulas.of(end.limit)
            if not end.limit.symbols:
                at = number_of(ImplicitValue(end.limit), digits)
            found.append(Boundary(formulas.of(end.subject), formula, at, *phases))
    if all(boundary.at for boundary in found):
        found.sort(
            key=lambda boundary: (boundary.parameter.name, boundary.at and boundary.at.lower)
        )
    return tuple(found)
