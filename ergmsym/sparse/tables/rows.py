"""One row of a table."""

from __future__ import annotations

from dataclasses import dataclass
from fractions import Fraction
from typing import TYPE_CHECKING

from ergmsym.graphs.motifs.motif import Motif
from ergmsym.sparse.limit_density import LimitDensity, limit_density

if TYPE_CHECKING:
    import sympy

    from ergmsym.engine.certified.number import Number


@dataclass(frozen=True)
class Row:
    """What a table says of a motif. In the row of a family such as K_r, the sizes are symbolic.

    `independence_polynomial` lists the coefficients of P_{F*}; a family's is a formula in b,
    and its `condition` says for which sizes the row holds. `growth_exponent` is Δ/e. A graph
    with Δ < 2 has no formulas. The fields from `phi` on are None unless they were asked for.
    """

    motif: str
    vertices: int | sympy.Expr
    edges: int | sympy.Expr
    max_degree: int | sympy.Expr
    regular: bool
    independence_polynomial: tuple[int, ...] | sympy.Expr | None = None
    density: LimitDensity | sympy.Expr | None = None
    growth_exponent: Fraction | sympy.Expr | None = None
    graph: Motif | None = None
    condition: sympy.Basic | None = None
    phi: Number | sympy.Expr | None = None
    threshold: Number | sympy.Expr | None = None
    psi: Number | None = None
    phase: str | None = None
    critical: tuple[Number | sympy.Expr, ...] | None = None
    note: str | None = None

    @property
    def T(self) -> sympy.Expr | None:
        """T_F, in the symbols a and b."""
        from ergmsym.engine.expressions.symbolic import to_sympy

        density = self.density
        return to_sympy(density.expression) if isinstance(density, LimitDensity) else density


def row_of(motif: Motif, degree: int | None = None) -> Row:
    """The motif's row, with its own Δ unless a family's `degree` is given."""
    own = motif.max_degree
    counts = motif.name, motif.vertices, len(motif.edges), own, motif.regular
    if own < 2:
        return Row(*counts, graph=motif)
    density = limit_density(motif, degree or own)
    return Row(*counts, density.hub, density, Fraction(degree or own, len(motif.edges)), motif)
