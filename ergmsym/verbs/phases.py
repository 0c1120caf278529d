"""The `phases` verb."""

from collections.abc import Mapping
from concurrent.futures import Executor

from ergmsym.boundaries.axes import read_axes
from ergmsym.boundaries.limit_problems import FreeEnergyProblem
from ergmsym.boundaries.results import PhaseDiagram, PhaseScan
from ergmsym.boundaries.tracer import trace
from ergmsym.model.models import BaseModel, Model
from ergmsym.support.errors import InputError


def phases(
    model: BaseModel,
    *,
    vary: Mapping[str, tuple[object, object]] | None = None,
    grid: int | None = None,
    digits: int = 15,
    outside_theorem: bool = False,
    jobs: int = 1,
    executor: Executor | None = None,
) -> PhaseScan | PhaseDiagram:
    """Where the optimiser of ψ changes, as one or two parameters range over `vary`.

    One parameter gives every transition, proved to `digits` digits, and `complete` says whether
    it is proved that there is no other. Two give the boundaries as curves and their junctions.
    Both come with phase, ψ, a and b on `grid` nodes an axis, 200 by default. Parts of the range
    where a hypothesis fails are marked and left out, unless `outside_theorem`. The work is shared
    among `jobs` processes, or any `executor`, with identical results.

    Raises InputError for a bad range or a parameter that is unknown or has no value, LimitError
    for too fine a grid, and HypothesisError if a hypothesis fails throughout.

    >>> model = Model(["K3"], "beta*pos(x-1)^(1/3)")
    >>> scan = phases(model, vary={"beta": (0, 4)})
    >>> [(t.at["beta"].exact, t.kind, t.below, t.above) for t in scan.transitions], scan.complete
    ([(16/9, 'first-order', 'hub', 'clique')], True)

    A scan takes under a second, and a diagram a few seconds. See Cook and Dembo,
    arXiv:2208.06397.
    """
    if not isinstance(model, Model):
        raise InputError('phases takes a model, as in Model(["K3"], "beta*pos(x-1)^(1/3)")')
    axes = read_axes(vary, lambda name: model.parameter(name).name)
    _check_roles(model, [axis.name for axis in axes])
    problem = FreeEnergyProblem(model, axes, outside_theorem=outside_theorem)
    result = trace(problem, grid=grid, digits=digits, jobs=jobs, executor=executor)
    if (result.grid.piece < 0).all():
        problem.refuse_centre()
    return result


def _check_roles(model: Model, varied: list[str]) -> None:
    for name in varied:
        if name in model.values:
            raise InputError(f"{name} is both set and varied; do only one")
    if unset := [symbol.name for symbol in model.unset if symbol.name not in varied]:
        raise InputError(
            f"no value for {', '.join(unset)}; give one with --set {unset[0]}=… or model.at(…)"
            + ", or vary it too" * (len(varied) + len(unset) <= 2)
        )
