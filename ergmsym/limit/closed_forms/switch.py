"""Where a regular motif's clique becomes a cheaper way to a density than its hub."""

from functools import lru_cache

from ergmsym.certified.newton import Root, System
from ergmsym.certified.precision import working_precision
from ergmsym.expressions.algebra import ZERO
from ergmsym.expressions.nodes import Symbol
from ergmsym.expressions.transform import substitute
from ergmsym.limit.closed_forms.roots import sign_changes
from ergmsym.motifs.limit_density import A, B, Factor

SIZE = Symbol("#size", True)


@lru_cache(maxsize=256)
def hub_to_clique(factor: Factor) -> Root:
    """√a, for the clique that gives the same density as a hub of the same cost.

    No independent set holds over half of the vertices, so by Descartes' rule there is just one.
    """
    hub = substitute(factor.expression, {A: ZERO, B: SIZE**2 / 2})
    gap = (hub - substitute(factor.expression, {A: SIZE**2, B: ZERO})) / SIZE**2
    with working_precision(128):
        root = System((gap,), (SIZE,)).root_near(sign_changes(gap, SIZE) or [])
    assert root is not None
    return root
