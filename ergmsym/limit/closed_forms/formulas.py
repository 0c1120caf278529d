"""Branches and their conditions as sympy objects, in symbols that carry no assumptions."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache
from typing import Any

import sympy

from ergmsym.certified.decimals import decimal_text
from ergmsym.certified.number import Number
from ergmsym.expressions.algebra import ONE, ZERO
from ergmsym.expressions.nodes import Call, Constant, Expr, Sum
from ergmsym.expressions.transform import derivative, postorder, substitute
from ergmsym.limit.closed_forms.branches import Branch
from ergmsym.limit.closed_forms.comparison import Outcome
from ergmsym.limit.closed_forms.inequalities import Clause, Inequality
from ergmsym.limit.closed_forms.printing import compact_sympy, gathered
from ergmsym.limit.closed_forms.region import Region
from ergmsym.limit.exact.powers import is_whole, powers_of
from ergmsym.limit.exact.solving import collected
from ergmsym.motifs.limit_density import A, B

_RELATIONS = {
    (1, True): sympy.Gt,
    (1, False): sympy.Ge,
    (-1, True): sympy.Lt,
    (-1, False): sympy.Le,
}


class Formulas:
    def __init__(self, outcome: Outcome, region: Region) -> None:
        self._outcome, self._region, self._algebra = outcome, region, region.algebra
        self.of = cache(self._of)

    def _of(self, expression: Expr, branch: Branch | None = None) -> sympy.Expr:
        """The expression in its shortest form, with the branch's unknowns under their names."""
        names = self._outcome.names.get(branch, {}) if branch else {}
        named = substitute(expression, names)
        forms = [gathered(form, self._algebra) for form in (self._algebra.shortest(named), named)]
        return compact_sympy(min(forms, key=lambda form: len(repr(form))))

    def sizes(self, branch: Branch) -> tuple[sympy.Expr, sympy.Expr]:
        return self.of(branch.point[A], branch), self.of(branch.point[B], branch)

    def condition(self, clauses: Sequence[Clause]) -> Any:
        return sympy.And(*map(self._clause, clauses))

    def definition(self, branch: Branch) -> tuple[Any, ...]:
        """The equations and inequalities that fix the branch's unknowns."""
        equations = [self._equation(equation, branch) for equation in branch.equations]
        return (*equations, *(self._relation(limit, branch) for limit in branch.limits))

    def _equation(self, equation: Expr, branch: Branch) -> Any:
        """Solved for a parameter if it is linear in one, which makes it a parametric form."""
        sides: tuple[Expr, Expr] = equation, ZERO
        if isinstance(equation, Sum) and equation.offset:
            sides = equation - equation.offset, Constant(-equation.offset)
        for symbol in sorted(equation.symbols - set(branch.unknowns), key=lambda s: s.name):
            groups = collected(equation, symbol, self._algebra)
            if groups.keys() == {ONE, symbol} and self._region.sign(groups[symbol]):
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
        for node in postorder([case.subject, case.limit]):
            bases = [base for base, power in powers_of(node) if not _is_count(power)]
            bases += node.children if isinstance(node, Call) and node.name == "log" else ()
            if any(self._region.sign(base) != 1 for base in bases):
                return False
        return True

    def _relation(self, case: Inequality, branch: Branch | None = None) -> Any:
        threshold = self._outcome.thresholds.get(case.limit)
        if self._region.sign(case.subject) == self._region.sign(case.limit) == -1:
            case = Inequality(-case.subject, -case.side, -case.limit, case.strict)
        limit = self.of(case.limit, branch) if threshold is None else _bound(threshold, case.side)
        return _RELATIONS[case.side, case.strict](self.of(case.subject, branch), limit)


def _is_count(exponent: Expr) -> bool:
    return is_whole(exponent) and exponent.nonnegative


def explicit_form(number: Number) -> sympy.Expr | None:
    return None if number.exact is None or number.exact.has(sympy.CRootOf) else number.exact


def _bound(threshold: Number, side: int) -> sympy.Expr:
    """The threshold itself, or else a decimal on the side of it that is claimed."""
    if (form := explicit_form(threshold)) is not None:
        return form
    end = threshold.upper if side > 0 else threshold.lower
    return sympy.Float(decimal_text(end, threshold.digits, side), threshold.digits + 10)
