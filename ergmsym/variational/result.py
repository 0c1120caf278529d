"""What `meanfield` returns."""

from dataclasses import dataclass, field
from typing import ClassVar

from ergmsym.model.hypotheses.verdicts import Hypotheses
from ergmsym.model.measure import Measure
from ergmsym.support.phase import Phase
from ergmsym.support.result import PYTHON_ONLY, Result
from ergmsym.variational.full import FullOptimum
from ergmsym.variational.optimum import Optimum, Table


@dataclass(frozen=True)
class MeanField(Result):
    """`value` is the best Ψ/r found (the free energy, if dense): an estimate from below.

    `phase` to `x` describe the best block model, which is also the first of the `candidates`.
    `hypotheses` are those of the limit theorem, as in `solve`; a dense model has none.
    `full` is the optimum over all matrices, and `convex` the end of the convex–concave ascent, if
    they were asked for. No matrix beats `upper_bound`. `notes` say why either check is missing.
    """

    view: ClassVar[str] = "meanfield"

    value: float
    phase: Phase
    sizes: tuple[float, ...]
    densities: Table
    a: float | None
    b: float | None
    x: tuple[float, ...]
    upper_bound: float | None
    candidates: tuple[Optimum, ...]
    hypotheses: Hypotheses | None
    blocks: int
    n: int | None
    p: float
    full: FullOptimum | None
    convex: Optimum | None
    notes: tuple[str, ...]
    measure: Measure = field(metadata=PYTHON_ONLY, repr=False)

    @property
    def succeeded(self) -> bool:
        return self.upper_bound is None or self.value <= self.upper_bound
