"""`sample`: draws from the measure at finite n."""

from concurrent.futures import Executor

from ergmsym.model.measure import Measure
from ergmsym.model.models import BaseModel
from ergmsym.sampling.result import Sample
from ergmsym.sampling.sampler import Request, run_sampler
from ergmsym.support.errors import InputError
from ergmsym.support.limits import whole_number


def sample(
    model: BaseModel,
    *,
    n: int,
    p: object = None,
    draws: int = 50,
    chains: int | None = None,
    seed: int = 0,
    start: object = None,
    jobs: int = 1,
    executor: Executor | None = None,
) -> Sample:
    """Draw graphs from ν(G) ∝ P(G(n,p) = G)·exp(r·h(x(G))), and estimate Λ and the means.

    Chains start in every basin that mean field finds, and the basins are weighted by free
    energies that are themselves sampled. Each of the `chains` gives that many `draws`; by default
    there are 4, and more where they cost little. A `start` ("uniform", "hub", "clique", "empty",
    "full", a graph or a graph file) explores its own basin alone. A dense model takes no `p`.

    A `seed` gives the same result for any `jobs` or `executor`. Check `converged` before use.
    Raises `InputError` if h is undefined or +∞ at a graph, and `LimitError` if the run would be
    too large. Ctrl-C, once drawing has begun, returns the draws so far.

    >>> from ergmsym import Model
    >>> result = sample(Model(["K3"], "pos(x-1)^(1/3)"), n=6, p=0.3, draws=50, chains=64)
    >>> result.trace.x.shape, result.converged
    ((64, 50, 1), True)
    >>> abs(result.x[0].mean - 3.741037) < 4 * result.x[0].stderr
    True

    With triangles and stars, a draw costs about n³p/32 operations on words. The measure is that
    of Cook and Dembo, arXiv:2208.06397.
    """
    if n is None:
        raise InputError("n is missing; give the number of vertices, as in --n 200")
    request = Request(
        Measure.of(model, n=n, p=p),
        whole_number("draws", draws),
        None if chains is None else whole_number("chains", chains),
        whole_number("seed", seed, least=0),
        start,
    )
    return run_sampler(request, jobs, executor)
