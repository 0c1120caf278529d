"""A real root of an irreducible polynomial, as a sympy number."""

from typing import Any

import sympy
from flint import fmpz_poly

from ergmsym.engine.certified.precision import working_precision
from ergmsym.engine.certified.rationals import to_fraction
from ergmsym.engine.exact.polynomials import real_roots


def real_root(polynomial: fmpz_poly, index: int) -> sympy.Expr:
    """The real root of this index, counted from the least."""
    weights = [int(weight) for weight in reversed(polynomial.coeffs())]
    return ComplexRootOf(sympy.Poly(weights, sympy.Symbol("x")), index)


class ComplexRootOf(sympy.CRootOf):  # type: ignore[misc]
    """sympy's `CRootOf`, for a root that is known to be real, with its digits from Arb.

    sympy would isolate the root by continued fractions, even to print a sum, and that stalls for
    minutes on a large partial quotient. Under sympy's own name, it prints and hashes as that does.
    """

    __slots__ = ()
    is_real = True
    __hash__ = sympy.CRootOf.__hash__

    def __eq__(self, other: Any) -> bool:
        same_kind = isinstance(other, sympy.CRootOf)
        return same_kind and (self.poly, self.index) == (other.poly, other.index)

    def eval_rational(self, dx: Any = None, dy: Any = None, n: int = 15) -> sympy.Rational:
        """A rational within `dx` of the root, or else right to `n` digits."""
        polynomial = fmpz_poly([int(weight) for weight in reversed(self.poly.all_coeffs())])
        # By Cauchy's bound, the root has no more bits before its point than a coefficient has.
        bits = polynomial.height_bits() + int(2 / dx).bit_length() if dx else 4 * n
        with working_precision(bits + 16):
            ball, _ = real_roots(polynomial)[self.index]
            return sympy.Rational(to_fraction(ball.mid()))

    def eval_approx(self, n: int, return_mpmath: bool = False) -> Any:
        value = self.evalf(n)
        return value.num if return_mpmath else value
