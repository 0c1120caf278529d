"""The `phases` verb."""

from collections.abc import Mapping
from concurrent.futures import Executor
from typing import Any

from ergmsym.engine.tracer.axes import Axis, read_axes
from ergmsym.engine.tracer.family import ModelProblem
from ergmsym.engine.tracer.results import PhaseDiagram, PhaseScan
from ergmsym.engine.tracer.tracer import trace
from ergmsym.model.models import BaseModel, DenseModel, Model
from ergmsym.sparse.phases import FreeEnergyProblem
from ergmsym.support.errors import InputError


def phases(
    model: BaseModel,
    *,
    vary: Mapping[str, tuple[object, object]] | None = None,
    p: object = None,
    n: int | None = None,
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

    A `DenseModel` has the phases `uniform` and `broken`, and a density in place of a and b. With
    `p`, or with "p" in `vary` (on a logarithmic scale), and perhaps `n`, the phases are those of
    `meanfield`, on a coarse grid; these results are floats, and nothing in them is proved.

    Raises InputError for a bad range or a parameter that is unknown or has no value, LimitError
    for too fine a grid, HypothesisError if a hypothesis fails throughout, and UnresolvedError if
    the certified search, which checks each boundary and region, refutes the floats.

    >>> model = Model(["K3"], "beta*pos(x-1)^(1/3)")
    >>> scan = phases(model, vary={"beta": (0, 4)})
    >>> [(t.at["beta"].exact, t.kind, t.below, t.above) for t in scan.transitions], scan.complete
    ([(16/9, 'first-order', 'hub', 'clique')], True)

    A scan takes under a second, and a diagram a few seconds. See Cook and Dembo,
    arXiv:2208.06397.
    """
    if not isinstance(model, BaseModel):
        raise InputError('phases takes a model, as in Model(["K3"], "beta*pos(x-1)^(1/3)")')
    axes = read_axes(
        vary, lambda name: "p" if name == "p" else model.parameter(name).name, logarithmic=["p"]
    )
    _check_roles(model, [axis.name for axis in axes], p)
    problem = _problem(model, axes, n, p, outside_theorem=outside_theorem)
    result = trace(problem, grid=grid, digits=digits, jobs=jobs, executor=executor)
    # A model is often degenerate on the frame, as at beta = 0, so only the inside counts.
    if (result.grid.piece[(slice(1, -1),) * len(axes)] < 0).all():
        problem.check([(axis.low + axis.high) / 2 for axis in axes])
    return result


def _problem(
    model: BaseModel, axes: tuple[Axis, ...], n: int | None, p: object, *, outside_theorem: bool
) -> ModelProblem[Any]:
    if n is not None or p is not None or any(axis.name == "p" for axis in axes):
        from ergmsym.variational.phases import FiniteProblem

        return FiniteProblem(model, axes, n, p)
    if isinstance(model, Model):
        return FreeEnergyProblem(model, axes, outside_theorem=outside_theorem)
    from ergmsym.dense.phases.problem import DenseProblem

    assert isinstance(model, DenseModel)
    return DenseProblem(model, axes)


def _check_roles(model: BaseModel, varied: list[str], p: object) -> None:
    for name in varied:
        if name in model.values or (name == "p" and p is not None):
            raise InputError(f"{name} is both set and varied; do only one")
    if unset := [symbol.name for symbol in model.unset if symbol.name not in varied]:
        raise InputError(
            f"no value for {', '.join(unset)}; give one with --set {unset[0]}=… or model.at(…)"
            + ", or vary it too" * (len(varied) + len(unset) <= 2)
        )
