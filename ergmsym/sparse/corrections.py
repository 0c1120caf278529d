"""What a motif's density with a planted clique and hub adds to T_F at finite p."""

from fractions import Fraction
from itertools import groupby, islice

import numpy as np
from flint import fmpz_mpoly_ctx

from ergmsym.engine.expressions.algebra import linear, monomial
from ergmsym.engine.expressions.nodes import Expr
from ergmsym.graphs.motifs.contraction import operations
from ergmsym.graphs.motifs.densities import block_density
from ergmsym.graphs.motifs.motif import Motif
from ergmsym.sparse.limit_density import A, B

# The operations on polynomials, times a bound on their terms. Past it, nothing is derived.
MOST_WORK = 500_000_000
MOST_VERTICES = 40


def expansion(motif: Motif, degree: int, orders: int) -> list[tuple[Fraction, Expr]] | None:
    """The lowest powers of p in x(F), each with its coefficient; None if F is too large.

    The clique holds a share √a·p^(Δ/2) of the vertices and the hub b·p^Δ, and n is infinite.
    x(F) is then a polynomial in √p, whose constant term is T_F.
    """
    terms = motif.vertices**2 * len(motif.edges)
    if motif.vertices > MOST_VERTICES or operations(motif, 3) * terms > MOST_WORK:
        return None
    ring = fmpz_mpoly_ctx.get(("root_p", "root_a", "b"), "lex")
    root_p, root_a, b = ring.gens()
    one, p = ring.constant(1), root_p**2
    clique, hub = root_a * root_p**degree, b * p**degree
    # numpy would take a list of polynomials for a list of lists.
    sizes = np.fromiter([clique, hub, one - clique - hub], object)
    densities = np.fromiter([one, one, p, one, one, one, p, one, p], object).reshape(3, 3)
    density = block_density(motif, sizes, densities)
    found = []
    # The ring orders its terms by falling power of √p.
    by_power = groupby(reversed(list(density.terms())), key=lambda term: int(term[0][0]))
    for power, group in islice(by_power, orders):
        coefficient = linear(
            (monomial([(A, Fraction(int(of_a), 2)), (B, int(of_b))]), int(count))
            for (_, of_a, of_b), count in group
        )
        found.append((Fraction(power, 2) - len(motif.edges), coefficient))
    return found
