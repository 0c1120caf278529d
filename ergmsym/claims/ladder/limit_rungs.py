"""The rungs of the limit problem, each of which sets the certified ψ against another route to it.

The first checks the T_F on which all the others rest. Then come the formula for ψ, the objective
at the optimisers, a search in floats, and the bounds from convex programs.
"""

from collections.abc import Iterator, Sequence
from itertools import product
from typing import Any

import mpmath
import numpy as np
import sympy

import ergmsym as es
from ergmsym.claims import planted_limit
from ergmsym.claims.checks import (
    OBJECTIVE_TERMS,
    Allowance,
    check,
    converged,
    digits,
    enclosure,
    estimated,
    proved,
    rounding,
)
from ergmsym.claims.evidence import Check, Evidence, NamedFormula
from ergmsym.claims.float_search import (
    LARGEST,
    SMALLEST,
    best_constant,
    best_planting,
    constant_objective,
    planted_objective,
    vectorised,
)
from ergmsym.claims.ladder.rung import Inapplicable, Rung, Subject
from ergmsym.claims.planted_limit import MOST_VERTICES, component_graphs
from ergmsym.dense.free_energy import DenseSolution
from ergmsym.engine.certified.number import Number
from ergmsym.engine.expressions.symbolic import to_sympy
from ergmsym.model.models import Model
from ergmsym.sparse.closed_forms.derivation import ClosedForm, closed_form
from ergmsym.sparse.closed_forms.pieces import Piece
from ergmsym.sparse.closed_forms.statement import StatedPiece
from ergmsym.sparse.free_energy import Solution, free_energy
from ergmsym.support.errors import ErgmsymError, UnresolvedError

_DIGITS = 60

Substitution = dict[sympy.Symbol, sympy.Expr]


def _try_densities(subject: Subject) -> Evidence:
    model = subject.model
    if not isinstance(model, Model):
        raise Inapplicable("A dense model has no T_F: at a constant density u, x is u^e(F).")
    small = [
        m for m in model.motifs if max(map(len, component_graphs(m)), default=0) <= MOST_VERTICES
    ]
    too_large = f"The sum over all maps takes components of at most {MOST_VERTICES} vertices"
    if not small:
        raise Inapplicable(f"{too_large}.")
    formulas = [es.formula(motif, degree=model.degree) for motif in small]
    measured = [planted_limit.planted_densities(motif, model.degree) for motif in small]
    yield from planted_limit.compare(formulas, measured, small)
    if left_out := [motif.name for motif in model.motifs if motif not in small]:
        yield f"{too_large}, so it leaves out {', '.join(left_out)}."


DENSITIES = Rung(
    "densities",
    "Each T_F is the limit of x(F) when a clique and a hub are planted.",
    planted_limit.CLAIM.route,
    _try_densities,
)


def _try_closed_form(subject: Subject) -> Evidence:
    solution, psi = subject.sparse("Closed forms are derived for sparse models only.")
    model, certified = solution.model, proved(psi)
    accuracy = digits(certified.value), enclosure(psi)
    values = {sympy.Symbol(name): to_sympy(value) for name, value in model.values.items()}
    form, exact = _general_form(solution, values), _derived(psi)
    if isinstance(form, ClosedForm):
        # Where conditions stay open, the piece with the largest ψ is the one that is meant.
        found = max(_evaluated(form, values, model), key=lambda pair: pair[1], default=None)
        value = proved(found[1] if found else "no piece holds")
        yield check("ψ from the formula", value, certified, *accuracy)
        yield from _formulas(found[0]) if found else ()
    elif exact is None:
        raise Inapplicable(f"Algebra gives no exact form of ψ. {form}")
    elif model.values:
        yield form
    if exact is not None:
        yield NamedFormula("ψ at these values" if model.values else "ψ", exact)
        yield check("ψ from its exact form", proved(_number(exact)), certified, *accuracy)


def _derived(psi: Number) -> sympy.Expr | None:
    """The exact form from algebra. Of a point enclosure, `exact` would only repeat that point."""
    if psi.lower == psi.upper:
        return psi.derive() if psi.derive else None
    return psi.exact


def _general_form(solution: Solution, values: Substitution) -> ClosedForm | str:
    """ψ with the parameters left free, or why there is no such formula to try."""
    model = solution.model
    if not values:
        return "Name a parameter in h, and give it with --set, to try the formula in it."
    try:
        free = Model(model.motifs, model.template)
        form = closed_form(free, outside_theorem=not solution.is_free_energy)
    except ErgmsymError as error:
        return f"`solve` says: {str(error).partition(';')[0]}."
    if _refuted(form.domain, values):
        return f"The formula in the parameters covers only {form.domain}."
    if any(piece.equations for piece in form.pieces) and solution.status != "certified":
        return "The formula has sizes defined by equations, and the optimiser is not isolated."
    return form


def _evaluated(form: ClosedForm, values: Substitution, model: Model) -> Iterator[tuple[Piece, Any]]:
    """The pieces that may hold, each with its ψ.

    A size that has no formula is taken from an optimiser, which must solve the piece's equations.
    """
    optimizers = free_energy(model, digits=_DIGITS, outside_theorem=True).optimizers
    for piece in form.pieces:
        unknowns = sympy.Tuple(*piece.equations).free_symbols - values.keys()
        points = [
            values
            | {size: sympy.Float(getattr(best, size.name[0]).upper, _DIGITS) for size in unknowns}
            for best in optimizers
            if best.phase is piece.phase
        ]
        for point in points if unknowns else [values]:
            solved = all(_solves(point, equation) for equation in piece.equations)
            value = piece.psi.subs(point).evalf(_DIGITS)
            if solved and value.is_real and not _refuted(piece.when, point):
                yield piece, _number(value)


def _solves(point: Substitution, equation: sympy.Basic) -> bool:
    """Whether the point meets one of a piece's equations, or an inequality that picks its root."""
    if not isinstance(equation, sympy.Eq):
        return not _refuted(equation, point)
    left, right = (side.subs(point).evalf(_DIGITS) for side in equation.args)
    return bool(abs(left - right) <= (1 + abs(left)) * 10.0 ** (-_DIGITS / 2))


def _refuted(condition: sympy.Basic, values: Substitution) -> bool:
    """Whether the values make the condition false. One with another piece's unknown stays open."""
    if isinstance(condition, sympy.And | sympy.Or):
        combine = any if isinstance(condition, sympy.And) else all
        return combine(_refuted(part, values) for part in condition.args)
    try:
        return condition.subs(values) is sympy.false
    except TypeError:  # The other piece's value is not real here.
        return False


def _number(constant: sympy.Expr) -> mpmath.mpf:
    return mpmath.mpf(sympy.re(constant.evalf(_DIGITS)))


def _formulas(piece: Piece) -> Iterator[NamedFormula]:
    stated = StatedPiece.of(piece)
    yield NamedFormula(f"ψ, {piece.phase}", stated.value)
    yield from (NamedFormula(name, size) for name, size in stated.sizes.items())
    yield from (NamedFormula("where", equation) for equation in stated.equations)


CLOSED_FORM = Rung(
    "closed-form",
    "The formula for ψ gives the value that the certified search encloses.",
    "The formula, derived by algebra, is evaluated in sympy.",
    _try_closed_form,
)


def _try_certified(subject: Subject) -> Evidence:
    if isinstance(subject.answer, UnresolvedError):
        raise subject.answer
    if isinstance(subject.answer, DenseSolution):
        return _attained_dense(subject.answer)
    return _attained_sparse(subject)


def _attained_sparse(subject: Subject) -> Evidence:
    solution, psi = subject.sparse()
    gain = planted_objective(solution.model)
    yield NamedFormula("objective", gain)
    for best in solution.optimizers:
        yield _attained(
            f"value at the {best.phase} optimiser", psi, gain, {es.a: best.a, es.b: best.b}
        )
        yield f"Optimiser: {best.phase}, a = {best.a}, b = {best.b}."
    yield f"Status: {solution.status}."
    if solution.is_free_energy is False:
        yield "A hypothesis fails: this supremum is NOT the free energy of the model."
    yield solution


def _attained_dense(solution: DenseSolution) -> Evidence:
    u, gain = constant_objective(solution.model)
    yield NamedFormula("objective of a constant u", gain)
    for best in solution.optimizers:
        # Near 1, only the complement has the digits.
        low = best.density.upper < best.complement.upper
        at = (gain, {u: best.density}) if low else (gain.subs(u, 1 - u), {u: best.complement})
        yield _attained(f"value at u = {best.density:.6g}", solution.best_constant, *at)
    yield f"ψ = {solution.psi}. Symmetry: {solution.symmetry} ({solution.reason})."
    yield solution


def _attained(name: str, value: Number, gain: sympy.Expr, box: dict[sympy.Symbol, Number]) -> Check:
    """Check that the objective takes the `value` on the optimiser's `box`.

    A wide box holds an optimiser only somewhere, so its corners need only not beat the value.
    """
    heights = _at_corners(gain, box)
    with mpmath.workdps(_precision(list(box.values()))):
        spread = Allowance(
            max(heights) - min(heights), "the objective's range on the optimiser's box"
        )
    predicted, measured = proved(value), estimated(max(heights))
    accuracy = [digits(predicted.value), enclosure(value)]
    if all(size.sharp for size in box.values()):
        return check(name, predicted, measured, spread, *accuracy)
    return check(name, predicted, measured, *accuracy, relation="≤")


def _at_corners(gain: sympy.Expr, box: dict[sympy.Symbol, Number]) -> list[mpmath.mpf]:
    function = sympy.lambdify(list(box), gain, "mpmath")
    with mpmath.workdps(_precision(list(box.values()))):
        corners = product(*((size.lower, size.upper) for size in box.values()))
        return [mpmath.mpf(mpmath.re(function(*corner))) for corner in corners]


def _precision(sizes: Sequence[Number]) -> int:
    """Digits enough that a power of the smallest size still shows in 1 + that power."""
    return 60 + 10 * max(int(abs(mpmath.log10(size.upper or 1))) for size in sizes)


CERTIFIED = Rung(
    "certified",
    "The certified optimisers attain the certified value.",
    "The objective is evaluated afresh in mpmath, at the corners of each optimiser's box.",
    _try_certified,
)


def _try_scipy(subject: Subject) -> Evidence:
    solution = subject.solved()
    if isinstance(solution, DenseSolution):
        certified, value = solution.best_constant, best_constant(solution.model)
        name, accuracy = "the best constant's value", converged(value)
    else:
        solution, certified = subject.sparse()
        _require_floats(solution)
        peak = best_planting(solution.model)
        name, value, accuracy = "ψ", peak.value, peak.accuracy
        yield f"Found: {peak.phase}, a = {peak.a:.6g}, b = {peak.b:.6g}."
    floats = rounding(1 + abs(value), OBJECTIVE_TERMS)
    yield check(name, proved(certified), estimated(value), accuracy, floats, enclosure(certified))


def _require_floats(solution: Solution) -> None:
    """Skip the rung unless some optimiser lies where a search in floats can find it."""
    gain = vectorised([es.a, es.b], planted_objective(solution.model))
    for best in solution.optimizers:
        sizes = best.a.upper, best.b.upper
        within = all(not size or SMALLEST <= size <= LARGEST for size in sizes)
        if within and np.isfinite(gain(*(2 * float(size) for size in sizes))):
            return
    raise Inapplicable(
        f"Floats cannot resolve the optimiser: its sizes must be 0 or lie between {SMALLEST:g} and"
        f" {LARGEST:g}, and h must not overflow there."
    )


SCIPY = Rung(
    "scipy",
    "A search in floats, given no hint, finds the certified value.",
    "A wide grid, whose best peaks are polished by scipy.",
    _try_scipy,
)


def _try_cvxpy(subject: Subject) -> Evidence:
    solution, psi = subject.sparse("Convex bounds are computed for sparse models only.")
    try:
        bounds = es.bounds(solution.model, outside_theorem=True)
    except UnresolvedError as error:
        raise Inapplicable(f"`bounds` says: {error}.") from None
    value = proved(psi)
    accuracy = digits(value.value), enclosure(psi)
    yield check("lower bound on ψ", value, proved(bounds.lower), *accuracy, relation="≤")
    yield check("upper bound on ψ", value, proved(bounds.upper), *accuracy, relation="≥")
    yield f"The bounds are {bounds.upper - bounds.lower:.2g} apart."


CVXPY = Rung(
    "cvxpy",
    "The certified value lies between the bounds from convex programs.",
    "`bounds`, which shares no search with `solve`.",
    _try_cvxpy,
)
