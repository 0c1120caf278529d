"""A real root of an irreducible polynomial, as a sympy number."""

import sympy
from flint import arb, fmpz_poly
from sympy.polys import rootoftools
from sympy.polys.rootisolation import RealInterval

from ergmsym.certified.rationals import to_fraction
from ergmsym.limit.exact.polynomials import real_roots


def real_root(polynomial: fmpz_poly, index: int) -> sympy.Expr:
    """`CRootOf`, with its real roots already isolated at the working precision.

    sympy would isolate them by continued fractions, even to print a sum, and that stalls for
    minutes on a large partial quotient. It has no public way to be told the intervals.
    """
    weights = [int(weight) for weight in reversed(polynomial.coeffs())]
    root = sympy.CRootOf(sympy.Poly(weights, sympy.Symbol("x")), index)
    for scaled in root.atoms(sympy.CRootOf):
        own = scaled.poly.rep.to_list()
        balls = [ball for ball, _ in real_roots(fmpz_poly([int(w) for w in reversed(own)]))]
        rootoftools._reals_cache[scaled.poly] = [
            RealInterval(_ends(b), own, sympy.ZZ) for b in balls
        ]
    return root


def _ends(ball: arb) -> list[object]:
    ends = (to_fraction(end) for end in (ball.lower(), ball.upper()))
    return [sympy.QQ(end.numerator, end.denominator) for end in ends]
