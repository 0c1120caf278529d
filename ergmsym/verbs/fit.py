"""`fit`: maximum likelihood for an observed graph."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ergmsym.engine.formulas.reading import NumberLike
from ergmsym.graphs.files.read_write import as_graph
from ergmsym.graphs.graph import GraphLike
from ergmsym.graphs.motifs.family import require_graphs
from ergmsym.model.measure import read_vertex_count
from ergmsym.model.models import BaseModel
from ergmsym.model.terms import TermsModel
from ergmsym.sampling.likelihood.family import Family
from ergmsym.sampling.likelihood.fitting import fit_family
from ergmsym.sampling.likelihood.result import Fit
from ergmsym.support.errors import InputError
from ergmsym.support.limits import plain_integers, whole_number
from ergmsym.support.parallel import workers

if TYPE_CHECKING:
    from concurrent.futures import Executor


@plain_integers
def fit(
    graph: GraphLike,
    model: BaseModel | None = None,
    *,
    terms: str | None = None,
    p: NumberLike | None = None,
    n: int | None = None,
    seed: int = 0,
    jobs: int = 1,
    executor: Executor | None = None,
) -> Fit:
    """Find the parameters under which a graph is likeliest, with every basin of the model counted.

    The likelihood of G is its weight over the sum of the weights of all graphs on its vertices.
    That sum is the census for n ≤ 8. Above that it comes from runs of the sampler, whose draws are
    reweighted as far as their effective sample size allows.

    Parameters
    ----------
    graph
        A `Graph`, the path of a graph file, a networkx graph, an adjacency matrix or a list of
        pairs.
    model
        Any model. Its unset parameters are estimated, those in exponents too.
    terms
        statnet's terms, as in "edges + triangle", in place of a `model`.
    p
        The edge probability of a sparse model. It is estimated unless it is given.
    n
        The number of vertices, if isolated ones are to be added.
    seed
        Fixes the result, for any number of `jobs`.
    jobs, executor
        The processes that share the work, or any `concurrent.futures.Executor`.

    Returns
    -------
    Fit
        The `parameters`, each with its `estimate`, `stderr`, `monte_carlo_error` and `interval`;
        the `log_likelihood` and `aic`; the fitted `model`, its `basins`, whether it is
        `degenerate`, and its `goodness` of fit. Unless the estimate `exists`, there is a `reason`
        in their place.

    Raises
    ------
    InputError
        If there is nothing to estimate, or h is undefined at the graph.
    LimitError
        If the runs would take too long.
    UnresolvedError
        If no maximum is found, and none is ruled out.

    Notes
    -----
    Most fits take one to four runs of the sampler. If p is estimated, or h is not linear in the
    parameters, the likelihood can have several `peaks`. A scan then looks for the highest, and
    `optimality` says how far that is established.

    References
    ----------
    Geyer and Thompson, *Journal of the Royal Statistical Society B* 54, 1992.

    Examples
    --------
    >>> graph = [(0, 1), (1, 2), (2, 0), (2, 3), (3, 4), (4, 2), (4, 5)]
    >>> found = fit(graph, terms="edges + triangle")
    >>> {name: round(each.estimate, 3) for name, each in found.parameters.items()}
    {'edges': -0.108, 'triangle': -0.029}
    """
    observed = as_graph(graph, n)
    if isinstance(model, str) or (model is None) == (terms is None):
        raise InputError(
            'give one model, as in Model(["K3"], "beta*x") or terms="edges + triangle"'
        )
    if terms is not None:
        model = TermsModel(terms, observed.vertices)
    if not isinstance(model, BaseModel):
        raise InputError(f'{model!r:.80} is not a model; build one as in Model(["K3"], "beta*x")')
    require_graphs(model.motifs, "fit")
    model, _ = model.on(read_vertex_count(model.motifs, observed.vertices))
    if p is not None:
        model.edge_law(p)
    family = Family(model, observed.vertices, p)
    if not family.names:
        raise InputError("every parameter has a value, so there is nothing to fit; leave one unset")
    with workers(jobs, executor) as pool:
        return fit_family(family, observed, whole_number("seed", seed, least=0), pool)
