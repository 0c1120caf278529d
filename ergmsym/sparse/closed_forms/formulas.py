"""Branches and their conditions as sympy objects, in symbols that carry no assumptions."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from typing import Any

import sympy

from ergmsym.engine.certified.decimals import decimal_text
from ergmsym.engine.certified.number import Number
from ergmsym.engine.exact.polynomials import GIVING_UP
from ergmsym.engine.exact.powers import powers_of
from ergmsym.engine.exact.printing import compact_sympy, gathered
from ergmsym.engine.exact.simplify import length
from ergmsym.engine.exact.solving import collected
from ergmsym.engine.exact.zeros import is_algebraic
from ergmsym.engine.expressions.algebra import ONE, linear
from ergmsym.engine.expressions.nodes import Constant, Expr
from ergmsym.engine.expressions.transform import derivative, substitute, terms_of
from ergmsym.sparse.closed_forms.branches import Branch
from ergmsym.sparse.closed_forms.comparison import MOST_SOLVED, Outcome, phase_of
from ergmsym.sparse.closed_forms.inequalities import Clause, Inequality, simplified
from ergmsym.sparse.closed_forms.region import Region, restricted_bases
from ergmsym.sparse.limit_density import A, B
from ergmsym.support.phase import Phase

_RELATIONS = {
    (1, True): sympy.Gt,
    (1, False): sympy.Ge,
    (-1, True): sympy.Lt,
    (-1, False): sympy.Le,
}


class Formulas:
    def __init__(self, outcome: Outcome, region: Region) -> None:
        self._outcome, self._region, self._algebra = outcome, region, region.algebra
        self.of, self._relation = cache(self._of), cache(self._related)

    def _of(self, expression: Expr, branch: Branch | None = None) -> sympy.Expr:
        """The expression in its shortest form, with the branch's unknowns under their names."""
        names = self._outcome.names.get(branch, {}) if branch else {}
        named = substitute(expression, names)
        forms = [self._algebra.shortest(named), named]
        with suppress(*GIVING_UP):
            forms = [gathered(form, self._algebra) for form in forms]
        return compact_sympy(min(forms, key=length))

    def piece(
        self, branch: Branch, bounds: Sequence[Clause] = ()
    ) -> tuple[Any, Any, Phase, sympy.Expr, sympy.Expr, tuple[Any, ...]]:
        """The fields of a `BasePiece`, within `bounds` on the parameters."""
        when, occurs = (
            self.condition(self._tidied([*bounds, *clauses]))
            for clauses in (self._outcome.conditions[branch], self._outcome.occurrence(branch))
        )
        equations = [self._equation(equation, branch) for equation in branch.equations]
        equations += [self._relation(limit, branch) for limit in branch.limits]
        a, b = (self.of(branch.point[size], branch) for size in (A, B))
        return when, occurs, phase_of(branch), a, b, tuple(equations)

    def condition(self, clauses: Sequence[Clause]) -> Any:
        return sympy.And(*map(self._clause, clauses))

    def _tidied(self, clauses: list[Clause]) -> list[Clause]:
        crowded = len(self._outcome.conditions) > MOST_SOLVED and any(c[1:] for c in clauses)
        return clauses if crowded else simplified(clauses, self._region) or clauses

    def _equation(self, equation: Expr, branch: Branch) -> Any:
        """Solved for a parameter that scales it, or is its only one: that is a parametric form."""
        # A factor that cannot vanish would hide the two sides that balance.
        factors = [base for base, _ in powers_of(equation) if not self._region.sign(base)]
        if len(factors) == 1 and (factors[0], ONE) in powers_of(equation):
            (equation,) = factors
        gains = linear((term, weight) for term, weight in terms_of(equation) if weight > 0)
        costs = gains - equation
        scale = costs if isinstance(costs, Constant) and costs.value else ONE
        sides = gains / scale, costs / scale
        parameters = equation.symbols - set(branch.unknowns)
        for symbol in sorted(parameters, key=repr):
            try:
                groups = collected(equation, symbol, self._algebra)
            except GIVING_UP:
                break
            solvable = groups.keys() == {ONE, symbol} and self._region.sign(groups[symbol])
            # Dividing by the slope of tanh or exp would leave an equation that no float satisfies.
            alone = solvable and len(parameters) == 1 and is_algebraic(groups[symbol])
            if alone or (solvable and not groups[ONE].symbols):
                sides = symbol, -substitute(equation, {symbol: 0}) / derivative(equation, symbol)
                break
        return sympy.Eq(*(self.of(side, branch) for side in sides), evaluate=False)

    def _clause(self, cases: Clause) -> Any:
        """A case that can be undefined comes with the failure of those before it, so that
        substituting numbers never compares one that is not real."""
        return sympy.Or(
            *(
                sympy.And(*(self._relation(~guard) for guard in guards), self._relation(case))
                for index, case in enumerate(cases)
                for guards in [() if self._is_total(case) else cases[:index]]
            )
        )

    def _is_total(self, case: Inequality) -> bool:
        bases = (pair for side in (case.subject, case.limit) for pair in restricted_bases(side))
        return all(self._region.sign(base) in signs for base, signs in bases)

    def _related(self, case: Inequality, branch: Branch | None = None) -> Any:
        threshold = self._outcome.thresholds.get(case.limit)
        if self._region.sign(case.subject) == self._region.sign(case.limit) == -1:
            case = Inequality(-case.subject, -case.side, -case.limit, case.strict)
        limit = self.of(case.limit, branch) if threshold is None else _bound(threshold, case.side)
        return _RELATIONS[case.side, case.strict](
            self.of(case.subject, branch), limit, evaluate=False
        )


def _bound(threshold: Number, side: int) -> sympy.Expr:
    """The threshold itself, or else a decimal on the side of it that is claimed."""
    if (form := threshold.explicit) is not None:
        return form
    end = threshold.upper if side > 0 else threshold.lower
    return sympy.Float(decimal_text(end, threshold.digits, side), threshold.digits + 10)
