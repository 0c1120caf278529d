"""A boundary's equation, solved for one parameter in terms of the other."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from typing import TYPE_CHECKING

import numpy as np
import sympy
from flint import arb

from ergmsym.engine.certified.newton import System
from ergmsym.engine.certified.precision import working_precision
from ergmsym.engine.exact.polynomials import GIVING_UP
from ergmsym.engine.exact.printing import compact_sympy, gathered
from ergmsym.engine.exact.values import BITS, FORM_WORK, ImplicitValue
from ergmsym.engine.exact.zeros import Zero
from ergmsym.engine.expressions.floats import float_function
from ergmsym.engine.expressions.nodes import Call, Expr, Symbol
from ergmsym.engine.expressions.symbolic import to_sympy
from ergmsym.engine.expressions.transform import postorder, substitute
from ergmsym.engine.tracer.crossings import Crossings, places
from ergmsym.engine.tracer.programs.systems import meeting_of

if TYPE_CHECKING:
    from ergmsym.engine.tracer.programs.problem import ProgramProblem

LONGEST = 300
# A formula must pass this near every traced point, as a fraction of the range.
AGREEMENT = 1e-7


def boundary_formula(problem: ProgramProblem, boundary: Crossings) -> sympy.Eq | None:
    """Derived by elimination at one point of the curve, and kept if it fits all the others."""
    points = places(problem, boundary)
    fitting = []
    for solved in (1, 0):
        axis, given = problem.axes[solved], problem.axes[1 - solved].symbol
        with working_precision(BITS), suppress(*GIVING_UP):
            for form in _forms(problem, boundary[len(boundary) // 2], 1 - solved):
                (values,) = float_function([form], [given])([points[:, 1 - solved]])
                if np.abs(values - points[:, solved]).max() < AGREEMENT * np.ptp(axis.ends):
                    fitting.append((len(repr(form)), axis.symbol, form))
    if not (short := [fit for fit in fitting if fit[0] < LONGEST]):
        return None
    _, symbol, form = min(short, key=lambda fit: fit[0])
    return sympy.Eq(to_sympy(symbol), compact_sympy(form), evaluate=False)


class _Curve(Zero):
    """A point on a curve of zeros. Its last coordinate stays free, and is never solved for."""

    def variable(self, ball: arb) -> Symbol:
        self.free = super().variable(ball)
        return self.free

    def solve(self, equation: Expr, unknown: Symbol) -> Expr | None:
        if unknown is self.free or _is_transcendental(equation, unknown):
            return None
        return super().solve(equation, unknown)


def _is_transcendental(equation: Expr, unknown: Symbol) -> bool:
    """Whether the unknown is both inside a function and outside, as in y + log y."""
    inside: dict[Expr, Expr] = {
        node: Symbol(f"#{count}", False)
        for count, node in enumerate(postorder([equation]))
        if isinstance(node, Call) and node.name != "pow" and unknown in node.symbols
    }
    return bool(inside) and unknown in substitute(equation, inside).symbols


def _forms(problem: ProgramProblem, crossing: Crossings, given: int) -> Iterator[Expr]:
    meeting = meeting_of(*problem.sheets_at(crossing), jump=bool(crossing["jump"]))
    solved, free = (problem.program.parameters[k] for k in (1 - given, given))
    at = places(problem, crossing)[[1 - given, given]].tolist()
    guess = [*(crossing["sides"]["state"][source] for source in meeting.sources), *at]
    variables = (*meeting.unknowns, solved, free)
    system = System((*meeting.equations, free - Fraction(at[1])), variables)
    if root := system.root_near([arb(float(value)) for value in guess]):
        curve = _Curve([ImplicitValue(solved, meeting.equations, variables, root.at)], FORM_WORK)
        form = curve.explicit(curve.expressions[0])
        if form.symbols <= {curve.free}:
            for shape in (curve.algebra.shortest(form), form):
                yield substitute(gathered(shape, curve.algebra), {curve.free: free})
