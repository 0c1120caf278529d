"""What a dense and an antiferro solution both show: ψ, its symmetry, and the best constants."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

from ergmsym.render.document import Block, Cell, Facts, Note, Table
from ergmsym.render.style import PHASE_COLOURS
from ergmsym.render.witness import describe_witness
from ergmsym.support.result import Phase, Symmetry
from ergmsym.variational.solution import GraphonSolution

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def describe_solution(
    result: GraphonSolution[Any],
    *,
    limit_of: str,
    constants: tuple[list[str], list[list[Cell]]],
    witness_title: str,
    facts: Sequence[tuple[str, Cell]] = (),
) -> Iterator[Block]:
    """`constants` are the columns and the rows of the table of optimisers."""
    symmetric = result.symmetry is Symmetry.SYMMETRIC
    shared: list[tuple[str, Cell]] = [
        ("ψ", result.psi),
        ("symmetry", f"{result.symmetry} ({result.reason})"),
        ("status", result.status),
    ]
    yield Facts([*shared, *facts], f"Free energy, the limit of {limit_of}")
    yield Table(*constants, "Optimisers" if symmetric else "Best constants")
    if not symmetric:
        yield Note(("The best constants give ", result.best_constant, ", only a lower bound on ψ."))
    if result.witness:
        yield describe_witness(result.witness, witness_title)


def draw_solution(
    result: GraphonSolution[Any], ax: Axes, variable: str, best: Sequence[float], *, sharp: bool
) -> None:
    """Add ψ, as a line if it is `sharp`, and the `best` constants, to the curve of their values."""
    low, high = float(result.psi.lower), float(result.psi.upper)
    colour = PHASE_COLOURS[Phase.BROKEN if result.witness else Phase.UNIFORM]
    if sharp:
        ax.axhline(low, color=colour, linestyle="--", label=r"$\psi$")
    else:
        ax.axhspan(low, high, color=colour, alpha=0.6, label=r"bracket on $\psi$")
    ax.plot(best, [float(result.best_constant.lower)] * len(best), "ko", clip_on=False)
    ax.set(xlim=(0, 1), xlabel=variable, ylabel="free energy", title=f"Symmetry: {result.symmetry}")
    ax.legend(loc="upper center", bbox_to_anchor=(0.5, -0.13), ncols=2, columnspacing=1)
