"""The free energy of a dense model, its symmetry and its mixing."""

from collections.abc import Iterator

from ergmsym.dense.free_energy import DenseSolution
from ergmsym.dense.symmetry import Symmetry
from ergmsym.render.document import Block, Cell, Facts, Note, Table
from ergmsym.render.views.model import describe_model

_MIXING = {
    "fast": "fast: Glauber dynamics mixes in about n² log n steps",
    "slow": "slow: Glauber dynamics takes exponential time",
    "critical": "critical: a slope is 1, or cannot be told from 1",
    None: "unknown: the theorem needs a linear h with no negative coefficient",
}


def describe(result: DenseSolution) -> Iterator[Block]:
    yield describe_model(result.model)
    symmetric = result.symmetry is Symmetry.SYMMETRIC
    facts: list[tuple[str, Cell]] = [
        ("ψ", result.psi),
        ("symmetry", f"{result.symmetry} ({result.reason})"),
        ("status", result.status),
        ("mixing", _MIXING[result.mixing]),
    ]
    yield Facts(facts, "Free energy, the limit of log Z / n²")
    densities = [[point.density, point.complement] for point in result.optimizers]
    yield Table(["density u", "1 − u"], densities, "Optimisers" if symmetric else "Best constants")
    if not symmetric:
        yield Note(("The best constants give ", result.best_constant, ", only a lower bound on ψ."))
    if witness := result.witness:
        rows = [[size, *row] for size, row in zip(witness.sizes, witness.densities, strict=True)]
        columns = ["size", *(f"to block {k + 1}" for k in range(len(rows)))]
        yield Table(columns, rows, f"A block matrix that gives {witness.value}")
    if result.fixed_points:
        points = [[point.density, point.complement, point.slope] for point in result.fixed_points]
        yield Table(["density u", "1 − u", "slope"], points, "Fixed points of the dynamics")
