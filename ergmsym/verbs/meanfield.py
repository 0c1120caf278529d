"""`meanfield`: the variational problem at finite n and p."""

from ergmsym.model.hypotheses.checker import check_hypotheses
from ergmsym.model.hypotheses.verdicts import Finding, Hypotheses, Verdict
from ergmsym.model.measure import Measure
from ergmsym.model.models import BaseModel, Model
from ergmsym.support.errors import InputError
from ergmsym.variational.convex.checks import cross_check
from ergmsym.variational.full import check_full, full_optimum
from ergmsym.variational.reduced import local_optima
from ergmsym.variational.result import MeanField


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
    if full:
        check_full(measure)
    candidates = local_optima(measure, blocks=blocks, seed=seed)
    best = candidates[0]
    unreduced = full_optimum(measure, candidates, seed) if full else None
    checks = cross_check(measure, candidates, ascend=convex)
    return MeanField(
        value=best.value if unreduced is None else max(best.value, unreduced.value),
        phase=best.phase,
        sizes=best.sizes,
        densities=best.densities,
        a=best.a,
        b=best.b,
        x=best.x,
        upper_bound=checks.upper_bound,
        candidates=tuple(candidates),
        hypotheses=_hypotheses(model),
        blocks=blocks,
        n=measure.n,
        p=measure.p,
        full=unreduced,
        convex=checks.convex,
        notes=checks.notes,
        measure=measure,
    )


def _hypotheses(model: BaseModel) -> Hypotheses | None:
    if not isinstance(model, Model):
        return None
    try:
        return check_hypotheses(model)
    except InputError as error:
        # h is defined on every graph at this p, but not on all of x ≥ 1.
        unknown = Finding(Verdict.UNDECIDED, "h has no limit problem")
        undefined = Finding(Verdict.FAILS, str(error).partition(";")[0])
        return Hypotheses.of(
            continuous=undefined, monotone=unknown, growth=unknown, same_degree=unknown
        )
