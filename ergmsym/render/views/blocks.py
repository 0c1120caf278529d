"""Block models, as the mean-field and finite tail results show them."""

import math
from collections.abc import Sequence

from ergmsym.model.measure import Ensemble
from ergmsym.render.document import Cell, Table
from ergmsym.variational.blocks import BlockOptimum


def size_settings(ensemble: Ensemble) -> list[tuple[str, Cell]]:
    return [("n", ensemble.n or "∞"), ("p", ensemble.p)]


def optimum_facts(ensemble: Ensemble, optimum: BlockOptimum) -> list[tuple[str, Cell]]:
    rows: list[tuple[str, Cell]] = [("phase", optimum.phase)]
    if optimum.a is not None:
        rows += [("effective a", optimum.a), ("effective b", optimum.b)]
    counts = (x if math.isfinite(x) else "above 1e308" for x in optimum.x)
    return rows + [(v.name, x) for v, x in zip(ensemble.variables, counts, strict=True)]


def block_table(optimum: BlockOptimum) -> Table:
    rows = zip(optimum.roles, optimum.sizes, optimum.densities, strict=True)
    return Table(
        ["", "size", *(f"to {role}" for role in optimum.roles)],
        [[role, size, *densities] for role, size, densities in rows],
        "Blocks and their densities",
    )


def other_optima(label: str, optima: Sequence[BlockOptimum]) -> Table:
    rows = [
        [o.phase, precise(o.value), _listed(o.sizes), o.densities[-1][-1], _listed(o.x)]
        for o in optima
    ]
    return Table(["phase", label, "sizes", "background", "x"], rows, "Other local optima")


def precise(value: float) -> str:
    return f"{value:.10g}"


def _listed(values: Sequence[float]) -> Cell:
    return tuple(part for value in values for part in (", ", value))[1:]
