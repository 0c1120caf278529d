"""What `solve` returns where constants compete with other graphons: dense and antiferro models."""

from dataclasses import dataclass
from typing import Generic, Literal, TypeVar

from ergmsym.engine.certified.number import Number
from ergmsym.support.result import Result, Symmetry
from ergmsym.variational.witness import Witness

Optimizer = TypeVar("Optimizer")


@dataclass(frozen=True)
class GraphonSolution(Result, Generic[Optimizer]):
    """`psi` is the free energy, and `reason` says what decided the `symmetry`.

    `best_constant` is the most that a constant gives, and `optimizers` are the constants that give
    it. They solve the model only if it is symmetric; if it is broken, the `witness` beats them.
    """

    psi: Number
    symmetry: Symmetry
    reason: str
    optimizers: tuple[Optimizer, ...]
    status: Literal["certified", "enclosed"]
    best_constant: Number
    witness: Witness | None
