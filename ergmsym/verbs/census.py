"""`census`: the measure on a few vertices, summed over all graphs."""

from ergmsym.model.measure import Measure
from ergmsym.model.models import BaseModel
from ergmsym.sampling.census import Census, take_census
from ergmsym.support.errors import InputError


def census(model: BaseModel, *, n: int, p: object = None) -> Census:
    """Λ = log E exp(r·h(x(G(n,p)))), and the moments of x and of the edges, over all graphs.

    A dense model takes no `p`, and its `log_partition` is log Z. Any h will do: no hypothesis of
    the limit theorem is needed, and h = −∞ is weight zero. Raises `InputError` if h is undefined
    or +∞ for some graph, and `LimitError` if n > 8.

    >>> from ergmsym import Model
    >>> result = census(Model(["K3"], "pos(x-1)^(1/3)"), n=6, p=0.3)
    >>> round(result.log_partition, 10), round(result.edges, 10)
    (2.8222600257, 7.9467063284)

    The sum runs over isomorphism classes, so n = 8 takes tens of thousands of terms rather than
    2^28. The measure is that of Cook and Dembo, arXiv:2208.06397.
    """
    if n is None:
        raise InputError("n is missing; give the number of vertices, as in --n 6")
    return take_census(Measure.of(model, n=n, p=p))
