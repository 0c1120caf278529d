"""Where a regular motif's clique becomes a cheaper way to a density than its hub."""

from functools import lru_cache

from flint import arb

from ergmsym.engine.certified.balls import ball_function
from ergmsym.engine.certified.newton import Root, System
from ergmsym.engine.certified.precision import working_precision
from ergmsym.engine.expressions.algebra import ZERO
from ergmsym.engine.expressions.nodes import Symbol
from ergmsym.engine.expressions.transform import substitute
from ergmsym.sparse.closed_forms.roots import crossing
from ergmsym.sparse.limit_density import A, B, Factor
from ergmsym.support.errors import UnresolvedError

SIZE = Symbol("#size", True)


@lru_cache(maxsize=256)
def hub_to_clique(factor: Factor) -> Root:
    """√a, for the clique that gives the same density as a hub of the same cost.

    No independent set holds over half of the vertices, so by Descartes' rule there is just one.
    """
    hub = substitute(factor.expression, {A: ZERO, B: SIZE**2 / 2})
    lead = (substitute(factor.expression, {A: SIZE**2, B: ZERO}) - hub) / SIZE**2
    function = ball_function([lead], [SIZE])
    with working_precision(256):
        near = crossing(lambda size: function([size])[0], arb(0), None, 100)
        root = System((lead,), (SIZE,)).root_near([near.mid()])
    if root is None:
        raise UnresolvedError("the threshold between hub and clique was not isolated")
    return root
