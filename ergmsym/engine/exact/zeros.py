"""An isolated zero of a system, and what can be solved for at it."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import cache, cached_property
from typing import NamedTuple

from flint import arb, ctx, fmpz_poly

from ergmsym.engine.certified.balls import Balls
from ergmsym.engine.exact.elimination import minimal_polynomial
from ergmsym.engine.exact.polynomials import TooLargeError
from ergmsym.engine.exact.simplify import Simplifier
from ergmsym.engine.exact.solving import solve_for
from ergmsym.engine.expressions.algebra import ZERO
from ergmsym.engine.expressions.evaluate import evaluator
from ergmsym.engine.expressions.nodes import Call, Expr, Symbol
from ergmsym.engine.expressions.transform import postorder, rebuild, substitute


class ImplicitValue(NamedTuple):
    """The value of `expression` at an isolated zero of `equations`, both in `variables`.

    `enclose(bits)` returns the zero's coordinates to about that relative accuracy, and must
    pickle. A constant needs only its `expression`.
    """

    expression: Expr
    equations: Sequence[Expr] = ()
    variables: Sequence[Symbol] = ()
    enclose: Callable[[int], Sequence[arb]] | None = None


class Zero:
    """The zeros of some implicit values, taken together as one point. Use it at one precision.

    `expressions` are the values in the point's own symbols, which know their signs.
    """

    def __init__(self, values: Sequence[ImplicitValue], work: int) -> None:
        self._balls: dict[Symbol, arb] = {}
        self._work = work
        self.ball = cache(self._ball)
        self.algebra = Simplifier(self.sign)
        self._equations: list[Expr] = []
        self.expressions: list[Expr] = []
        for expression, equations, variables, enclose in values:
            balls = enclose(ctx.prec) if variables and enclose else ()
            renamed = {old: self.variable(ball) for old, ball in zip(variables, balls, strict=True)}
            self.expressions.append(self._smooth(substitute(expression, renamed)))
            self._equations += [self._smooth(substitute(eq, renamed)) for eq in equations]

    def variable(self, ball: arb) -> Symbol:
        """A new coordinate, which lies in `ball`."""
        symbol = Symbol(f"#z{len(self._balls)}", ball > 0)
        self._balls[symbol] = ball
        return symbol

    def sign(self, expression: Expr) -> int | None:
        ball = self.ball(expression)
        return 0 if expression is ZERO else 1 if ball > 0 else -1 if ball < 0 else None

    def solve(self, equation: Expr, unknown: Symbol) -> Expr | None:
        """The closed form that `equation` gives `unknown` at this point."""
        possible = [
            value
            for value, needs in solve_for(equation, unknown, self.algebra) or []
            if -1 not in map(self.sign, needs) and self.ball(value).overlaps(self._balls[unknown])
        ]
        return possible[0] if len(possible) == 1 and self.ball(possible[0]).is_finite() else None

    def explicit(self, expression: Expr) -> Expr:
        """The expression without the variables that have a closed form in the others."""
        form = substitute(expression, self._solved[0])
        return form if form.symbols else self.algebra.merged(form)

    def minimal_polynomial(self, expression: Expr) -> fmpz_poly | None:
        # Solving for a variable nests radicals, which helps in some systems and hurts in others.
        attempts = [(self.explicit(expression), self._solved[1]), (expression, self._equations)]
        for form, equations in attempts[: 2 if self._solved[0] else 1]:
            try:
                linked = _linked(form, equations)
                if polynomial := minimal_polynomial(form, linked, self.ball, self._work):
                    return polynomial
            except TooLargeError:
                continue
        return None

    @cached_property
    def _solved(self) -> tuple[dict[Symbol, Expr], list[Expr]]:
        """Closed forms for as many variables as possible, and the equations left for the rest."""
        forms: dict[Symbol, Expr] = {}
        equations = self._equations
        solve = cache(self.solve)
        while True:
            tried = ((eq, x, solve(eq, x)) for eq, x in _easiest_first(equations))
            used, unknown, form = next((step for step in tried if step[2]), (None, None, None))
            if not unknown or not form:
                return forms, equations
            forms = {x: substitute(old, {unknown: form}) for x, old in forms.items()}
            forms[unknown] = form
            equations = [substitute(eq, {unknown: form}) for eq in equations if eq is not used]

    def _ball(self, expression: Expr) -> arb:
        return evaluator([expression], list(self._balls), Balls())(list(self._balls.values()))[0]

    def _smooth(self, node: Expr) -> Expr:
        """Each min and max replaced by the side that holds here, if one is seen to."""
        if not node.kinked:
            return node
        children = [self._smooth(child) for child in node.children]
        if isinstance(node, Call) and node.name in ("min", "max", "select"):
            switch = children[0] if node.name == "select" else children[0] - children[1]
            if (sign := self.sign(switch)) is not None:
                return children[-2] if (sign > 0) != (node.name == "min") else children[-1]
        return rebuild(node, children)


def is_algebraic(expression: Expr) -> bool:
    return not any(isinstance(node, Call) for node in postorder([expression]))


def _easiest_first(equations: list[Expr]) -> Iterator[tuple[Expr, Symbol]]:
    """Algebraic equations come first, so that no logarithm is carried into one."""
    for equation in sorted(equations, key=lambda eq: (not is_algebraic(eq), len(eq.symbols))):
        uses = {x: (sum(x in eq.symbols for eq in equations), x.name) for x in equation.symbols}
        for unknown in sorted(uses, key=uses.__getitem__):
            yield equation, unknown


def _linked(expression: Expr, equations: list[Expr]) -> list[Expr]:
    """The equations that bear on the expression."""
    symbols = expression.symbols
    for _ in equations:
        symbols = symbols.union(*(eq.symbols for eq in equations if eq.symbols & symbols))
    return [equation for equation in equations if equation.symbols & symbols]
