"""The formula for ψ, against the certified number."""

from collections.abc import Iterator
from typing import Any

import mpmath
import sympy

from ergmsym.claims.checks import check, digits, enclosure, proved
from ergmsym.claims.claim import Findings
from ergmsym.claims.evidence import Formula
from ergmsym.claims.ladder.rung import Inapplicable, Rung, Subject
from ergmsym.engine.expressions.symbolic import to_sympy
from ergmsym.model.models import Model
from ergmsym.sparse.closed_forms.derivation import ClosedForm, closed_form
from ergmsym.sparse.closed_forms.pieces import Piece
from ergmsym.sparse.closed_forms.statement import Statement
from ergmsym.sparse.free_energy import Solution, free_energy
from ergmsym.support.errors import ErgmsymError

_DIGITS = 60

Values = dict[sympy.Symbol, sympy.Expr]


def findings(subject: Subject) -> Findings:
    solution, psi = subject.sparse("Closed forms are derived for sparse models only.")
    model, certified = solution.model, proved(psi)
    accuracy = digits(certified.value), enclosure(psi)
    values = {sympy.Symbol(name): to_sympy(value) for name, value in model.values.items()}
    form = _general_form(solution, values)
    if isinstance(form, ClosedForm):
        # Where conditions stay open, the piece with the largest ψ is the one that is meant.
        found = max(_evaluated(form, values, model), key=lambda pair: pair[1], default=None)
        value = proved(found[1] if found else "no piece holds")
        yield check("ψ from the formula", value, certified, *accuracy)
        yield from _formulas(found[0]) if found else ()
    elif psi.exact is None:
        raise Inapplicable(f"No exact form of ψ is known. {form}")
    elif model.values:
        yield form
    if psi.exact is not None:
        yield Formula("ψ at these values" if model.values else "ψ", psi.exact)
        yield check("ψ from its exact form", proved(_number(psi.exact)), certified, *accuracy)


def _general_form(solution: Solution, values: Values) -> ClosedForm | str:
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


def _evaluated(form: ClosedForm, values: Values, model: Model) -> Iterator[tuple[Piece, Any]]:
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


def _solves(point: Values, equation: sympy.Basic) -> bool:
    """Among a piece's equations are the inequalities that pick out its root."""
    if not isinstance(equation, sympy.Eq):
        return not _refuted(equation, point)
    left, right = (side.subs(point).evalf(_DIGITS) for side in equation.args)
    return bool(abs(left - right) <= (1 + abs(left)) * 10.0 ** (-_DIGITS / 2))


def _refuted(condition: sympy.Basic, values: Values) -> bool:
    """A condition that compares with another piece's unknown size stays open."""
    if isinstance(condition, sympy.And | sympy.Or):
        combine = any if isinstance(condition, sympy.And) else all
        return combine(_refuted(part, values) for part in condition.args)
    try:
        return condition.subs(values) is sympy.false
    except TypeError:  # The other piece's value is not real here.
        return False


def _number(constant: sympy.Expr) -> mpmath.mpf:
    return mpmath.mpf(sympy.re(constant.evalf(_DIGITS)))


def _formulas(piece: Piece) -> Iterator[Formula]:
    stated = Statement.of(piece)
    yield Formula(f"ψ, {piece.phase}", stated.value)
    yield from (Formula(name, size) for name, size in stated.sizes.items())
    yield from (Formula("where", equation) for equation in stated.equations)


RUNG = Rung(
    "closed-form",
    "The formula for ψ gives the value that the certified search encloses.",
    "The formula, derived by algebra, is evaluated in sympy.",
    findings,
)
