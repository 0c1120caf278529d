"""T_F(a, b): the limit, as p → 0, of a motif's density with a clique and a hub planted."""

from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property, lru_cache
from math import prod

from flint import fmpz_poly

from ergmsym.engine.expressions.algebra import linear, monomial
from ergmsym.engine.expressions.nodes import Expr, Symbol
from ergmsym.graphs.motifs.bitsets import connected_parts
from ergmsym.graphs.motifs.independence import independence_polynomial
from ergmsym.graphs.motifs.motif import Motif
from ergmsym.support.errors import InputError

A, B = Symbol("a", True), Symbol("b", True)


@dataclass(frozen=True)
class Factor:
    """One connected component's P_{F*}(b) + a^(v/2).

    `hub` holds the coefficients of P_{F*}, constant first. `clique` is the number of vertices v
    if the component is Δ-regular, and None if it has no clique term.
    """

    hub: tuple[int, ...]
    clique: int | None

    @property
    def expression(self) -> Expr:
        terms = [(monomial([(B, size)]), count) for size, count in enumerate(self.hub)]
        if self.clique:
            terms.append((monomial([(A, Fraction(self.clique, 2))]), 1))
        return linear(terms)


@dataclass(frozen=True)
class LimitDensity:
    """T_F, with one factor for each component that has a vertex of degree Δ."""

    factors: tuple[Factor, ...]

    @property
    def hub(self) -> tuple[int, ...]:
        """The coefficients of the whole motif's P_{F*}, the product of its components'."""
        if len(self.factors) == 1:
            return self.factors[0].hub
        whole = prod((fmpz_poly(list(factor.hub)) for factor in self.factors), start=fmpz_poly([1]))
        return tuple(map(int, whole.coeffs()))

    @cached_property
    def expression(self) -> Expr:
        return monomial((factor.expression, 1) for factor in self.factors)


@lru_cache(maxsize=256)
def limit_density(motif: Motif, degree: int) -> LimitDensity:
    """T_F in a family whose largest degree is `degree`."""
    if degree < motif.max_degree:
        raise InputError(
            f"{motif.name} has a vertex of degree {motif.max_degree}, above Δ = {degree};"
            f" use a degree of at least {motif.max_degree}"
        )
    top = core(motif, degree)
    return LimitDensity(
        tuple(
            Factor(
                independence_polynomial(motif.neighbours, part & top),
                part.bit_count() if part & top == part else None,
            )
            for part in connected_parts(motif.neighbours, (1 << motif.vertices) - 1)
            if part & top
        )
    )


def core(motif: Motif, degree: int) -> int:
    """The vertices of F*, those of degree Δ, as a bit set."""
    return sum(1 << vertex for vertex, own in enumerate(motif.degrees) if own == degree)
