"""Exact forms of implicit values, and proofs that two of them are equal.

Both give up by a count of work, not of time, so the same question always has the same answer.
"""

from __future__ import annotations

from functools import cache, partial
from typing import TYPE_CHECKING

from flint import arb, fmpz_poly

from ergmsym.engine.certified.precision import working_precision
from ergmsym.engine.exact.polynomials import GIVING_UP, real_roots
from ergmsym.engine.exact.powers import powers_of, product_of
from ergmsym.engine.exact.simplify import length
from ergmsym.engine.exact.zeros import ImplicitValue, Zero, is_algebraic
from ergmsym.engine.expressions.algebra import ONE, ZERO, call, linear
from ergmsym.engine.expressions.nodes import Call, Constant, Expr, Sum
from ergmsym.engine.expressions.transform import terms_of

if TYPE_CHECKING:
    import sympy

__all__ = ["ImplicitValue", "exact_value", "proved_equal"]

BITS = 320
MOST_DEGREE = 24
# Characters in a formula that counts as short, and in the longest that is worth returning.
SHORT, LONGEST = 80, 1000
FORM_WORK, PROOF_WORK = 10**7, 10**9


def exact_value(value: ImplicitValue) -> sympy.Expr | None:
    """A proved closed form: radicals if they are short, else a root of the minimal polynomial.

    Logarithms and other functions of such numbers are covered too. None if there is no form.

    >>> from ergmsym.engine.expressions.nodes import Symbol
    >>> t = Symbol("t", True)
    >>> exact_value(ImplicitValue(t + 1, [t**2 + 2 * t - 50], [t], lambda _: [arb(51).sqrt() - 1]))
    sqrt(51)
    """
    with working_precision(BITS):
        try:
            return _Forms(Zero([value], FORM_WORK)).exact()
        except GIVING_UP:
            return None


def proved_equal(first: ImplicitValue, second: ImplicitValue) -> bool:
    """True if algebra shows the two values to be equal; False says nothing."""
    with working_precision(BITS):
        try:
            zero = Zero([first, second], PROOF_WORK)
            return _equal(zero, *zero.expressions)
        except GIVING_UP:
            return False


class _Forms:
    def __init__(self, zero: Zero) -> None:
        self._zero = zero
        self._roots: dict[Expr, tuple[fmpz_poly, int]] = {}
        self._form = cache(self._find)

    def exact(self) -> sympy.Expr | None:
        from ergmsym.engine.exact.printing import compact_sympy
        from ergmsym.engine.exact.real_root import real_root
        from ergmsym.engine.expressions.symbolic import to_sympy

        (expression,) = self._zero.expressions
        form = self._form(expression)
        if form is None or (length(form) > LONGEST and not isinstance(form, Constant)):
            return None
        ball = self._zero.ball(form)
        if not ball.is_finite() or not ball.overlaps(self._zero.ball(expression)):
            return None
        roots = {to_sympy(name): real_root(*root) for name, root in self._roots.items()}
        return compact_sympy(form).xreplace(roots)

    def _find(self, expression: Expr) -> Expr | None:
        explicit = self._zero.explicit(expression)
        if not is_algebraic(explicit):
            form = self._transcendental(explicit)
            return form and (form if form.symbols else self._zero.algebra.shortest(form))
        forms = [] if explicit.symbols else [self._zero.algebra.shortest(explicit)]
        if forms and not any(isinstance(base, Sum) for base, _ in powers_of(forms[0])):
            return forms[0]
        polynomial = self._zero.minimal_polynomial(expression)
        ball = self._zero.ball(expression)
        if polynomial and (radicals := self._in_radicals(polynomial, ball)):
            forms.append(radicals)
        best = min(forms, key=length, default=None)
        if not polynomial or (best and (length(best) <= SHORT or polynomial.degree() <= 2)):
            return best
        return self._root(polynomial, ball) or best

    def _transcendental(self, expression: Expr) -> Expr | None:
        """The same functions, of the forms of their algebraic parts."""
        total: Expr = ZERO
        for part, coefficient in _by_transcendental_part(expression).items():
            term = self._form(coefficient)
            for base, exponent in powers_of(part):
                inner, power = self._applied(base), self._form(exponent)
                term = term and inner and power and term * inner**power
            if term is None:
                return None
            total += term
        return total

    def _applied(self, base: Expr) -> Expr | None:
        if not isinstance(base, Call):
            return self._form(base)
        forms = [form for child in base.children if (form := self._form(child))]
        return call(base.name, *forms) if len(forms) == len(base.children) else None

    def _in_radicals(self, polynomial: fmpz_poly, ball: arb) -> Expr | None:
        root = self._zero.variable(ball)
        equation = linear((root**power, int(c)) for power, c in enumerate(polynomial.coeffs()))
        form = self._zero.solve(equation, root)
        return form and self._zero.algebra.shortest(form)

    def _root(self, polynomial: fmpz_poly, ball: arb) -> Expr | None:
        """A symbol that stands for the polynomial's root in the ball."""
        if polynomial.degree() > MOST_DEGREE or len(str(polynomial)) > LONGEST:
            return None
        with working_precision(64):
            reals = real_roots(polynomial)
        matches = [index for index, (root, _) in enumerate(reals) if root.overlaps(ball)]
        if len(matches) != 1:
            return None
        form = self._zero.variable(ball)
        self._roots[form] = polynomial, matches[0]
        return form


def _by_transcendental_part(expression: Expr) -> dict[Expr, Expr]:
    """Products of functions, each with its algebraic coefficient."""
    groups: dict[Expr, Expr] = {ONE: ZERO}
    for term, weight in terms_of(expression):
        powers = powers_of(term)
        plain = [power for power in powers if is_algebraic(product_of([power]))]
        part = product_of(power for power in powers if power not in plain)
        groups[part] = groups.get(part, ZERO) + weight * product_of(plain)
    return groups


def _equal(zero: Zero, first: Expr, second: Expr) -> bool:
    if zero.sign(first - second):
        return False
    forms = zero.explicit(first), zero.explicit(second)
    if zero.algebra.quotient(forms[0] - forms[1])[0] is ZERO:
        return True
    if all(map(is_algebraic, forms)):
        polynomial = zero.minimal_polynomial(first)
        if not polynomial or polynomial != zero.minimal_polynomial(second):
            return False
        slope = polynomial.derivative()(zero.ball(first).union(zero.ball(second)))
        return bool(slope > 0 or slope < 0)
    left, right = map(_without_logarithms, forms)
    return bool(left and right and all(map(partial(_equal, zero), left, right)))


def _without_logarithms(expression: Expr) -> tuple[Expr, Expr] | None:
    """u and v such that the expression is u + log v, if it is a sum of such terms."""
    groups = _by_transcendental_part(expression)
    plain = groups.pop(ONE)
    product: Expr = ONE
    for part, coefficient in groups.items():
        match part, coefficient:
            case Call("log", (argument,)), Constant(weight):
                product *= argument**weight
            case _:
                return None
    return plain, product
