"""The rungs in order."""

from concurrent.futures import Executor

import ergmsym as es
from ergmsym.claims.ladder import (
    certified,
    closed_form,
    cvxpy_bounds,
    densities,
    mean_field,
    sampler,
    scipy_search,
)
from ergmsym.claims.ladder.rung import Subject
from ergmsym.dense.free_energy import DenseSolution
from ergmsym.model.measure import Measure
from ergmsym.model.models import DenseModel, Model
from ergmsym.sparse.free_energy import Solution
from ergmsym.support.errors import InputError, UnresolvedError

_MODULES = densities, closed_form, certified, scipy_search, cvxpy_bounds, mean_field, sampler
RUNGS = tuple(module.RUNG for module in _MODULES)


def prepare(
    model: object,
    n: int | None,
    p: object,
    outside_theorem: bool,
    seed: int,
    executor: Executor | None,
) -> Subject:
    """Refuse bad input and a failed hypothesis before any rung is tried."""
    if not isinstance(model, Model | DenseModel):
        raise InputError(
            'verify takes a model, as in Model(["K3"], "log(x)"); name claims as in claims="bglz"'
        )
    model.require_values()
    if n is None and p is not None:
        raise InputError("p is for the sampler, which needs n as well; give --n, or leave out --p")
    measure = None if n is None else Measure.of(model, n=n, p=p)
    try:
        answer = es.solve(model, outside_theorem=outside_theorem)
    except UnresolvedError as error:
        return Subject(model, error, measure, seed, executor)
    assert isinstance(answer, Solution | DenseSolution)
    return Subject(model, answer, measure, seed, executor)
