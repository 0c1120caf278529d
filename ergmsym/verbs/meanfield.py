"""`meanfield`: the variational problem at finite n and p."""

from ergmsym.dense.lubetzky_zhao.finner import finner_bound
from ergmsym.model.measure import Measure
from ergmsym.model.models import BaseModel
from ergmsym.variational.mean_field import MeanField, mean_field


def meanfield(
    model: BaseModel,
    *,
    p: object = None,
    n: int | None = None,
    blocks: int = 3,
    full: bool = False,
    convex: bool = False,
    seed: int = 0,
) -> MeanField:
    """Ψ/r, the largest h(x(Q)) − Σ I_p(Q_ij)/r over matrices Q of edge probabilities.

    Q is constant on up to `blocks` blocks, of free sizes and densities. With `n` the sizes are
    whole and the diagonal is zero; without it they are fractions, for n → ∞ at fixed `p`. With
    `full`, every entry of Q is free as well. A dense model takes no p, and gives its free energy.
    Any h will do, whether or not the limit theorem applies. The search is global but not
    certified: `value` is attained, so it estimates the supremum from below. If h is
    non-decreasing, Finner's inequality gives an `upper_bound`. With `convex`, a convex–concave
    ascent in cvxpy gives a second opinion on the blocks.

    Raises InputError for p outside (0, 1), n below a motif's size, or an h that is undefined
    for some graph, and LimitError for a motif or a full problem that is too large.

    >>> from ergmsym import Model
    >>> result = meanfield(Model(["K3"], "2.25*pos(x-1)^(1/3)"), n=2000, p=0.05)
    >>> result.phase, result.sizes, round(result.value, 4)
    ('hub', (5, 1995), 3.0141)

    The cost grows as blocks^v(F), and not with n. A step of the full problem takes a matrix
    product for a triangle. See Cook and Dembo, arXiv:2208.06397, and Eldan and Gross,
    arXiv:1707.01227.
    """
    measure = Measure.of(model, n=n, p=p)
    return mean_field(measure, finner_bound, blocks=blocks, full=full, convex=convex, seed=seed)
