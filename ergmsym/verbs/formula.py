"""`formula`: the limiting density T_F of a motif."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ergmsym.graphs.motifs.family import is_several
from ergmsym.sparse.tables.derivation import Derivations, derive

if TYPE_CHECKING:
    import sympy


def formula(
    motif: object, *, degree: int | None = None, explain: bool = False
) -> sympy.Expr | list[sympy.Expr] | Derivations:
    """T_F(a, b) as a sympy expression, or a list of them for a list of motifs.

    T_F is the limit, as p → 0, of t(F,G)/p^e(F) when G(n,p) holds a clique on √a·p^(Δ/2)·n
    vertices and a hub on b·p^Δ·n. Each component of F gives the factor P_{F*}(b), the
    independence polynomial of its vertices of degree Δ, plus a^(v/2) if it is Δ-regular.
    Δ is the motif's own largest degree, unless `degree` gives that of its family.
    With `explain`, the result is the derivation, which ends in the corrections at finite p.

    Raises InputError for an unknown motif, a loop, Δ < 2 or a `degree` below the motif's, and
    LimitError if the independent sets would take too long to count.

    >>> formula("C4")
    a**2 + 2*b**2 + 4*b + 1
    >>> formula(["K4", "K3"], degree=3)
    [a**2 + 4*b + 1, 1]

    The cost is exponential in the pathwidth of F* at worst, and polynomial for forests.
    See Bhattacharya, Ganguly, Lubetzky and Zhao, arXiv:1507.04074, and Cook and Dembo,
    arXiv:2208.06397.
    """
    derivations = derive(motif, degree, explain)
    if explain:
        return derivations
    formulas = [derived.row.T for derived in derivations.motifs]
    return formulas if is_several(motif) else formulas[0]
