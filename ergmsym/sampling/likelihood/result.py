"""What `fit` returns."""

from __future__ import annotations

from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import Any, Literal

from ergmsym.graphs.graph import Graph
from ergmsym.model.models import BaseModel
from ergmsym.sampling.chains.diagnostics import Estimate
from ergmsym.sampling.likelihood.family import Family
from ergmsym.sampling.likelihood.goodness import Goodness, goodness_of_fit
from ergmsym.sampling.likelihood.search import Summit
from ergmsym.support.result import PYTHON_ONLY, Result


@dataclass(frozen=True)
class Parameter:
    """An estimate, its standard error from the Fisher information, and its error from the draws.

    An end of the 95% `interval` is infinite if there is none, and nan if it was not found.
    """

    estimate: float
    stderr: float
    monte_carlo_error: float
    interval: tuple[float, float]


@dataclass(frozen=True)
class Peak:
    """A local maximum; or, unless it is `attained`, a point far along an ascent that has none."""

    parameters: dict[str, float]
    log_likelihood: Estimate
    attained: bool


@dataclass(frozen=True)
class Baseline:
    """G(n,p), fitted to the same graph."""

    p: float
    log_likelihood: float
    aic: float


@dataclass(frozen=True)
class FittedBasin:
    """A basin of the fitted model, with its mean `edges` and `x`.

    `variance_share` is its part in the variance of the statistic that the basins differ most in. A
    light basin that lies far away can supply nearly all. `extreme` is "nearly empty", "nearly
    complete" or None, and `observed` says whether it is the observed graph's basin.
    """

    weight: float
    weight_stderr: float
    variance_share: float
    edges: float
    x: tuple[float, ...]
    extreme: str | None
    observed: bool


@dataclass(frozen=True, eq=False)
class Fit(Result):
    """The maximum likelihood estimate; or, unless it `exists`, the `reason` why there is none.

    `optimality` says how the highest of the `peaks` is known to be the highest of all: the
    log-likelihood is "concave"; or it was "scanned", which is evidence and no proof; or the peak is
    only "local", and the likelihood may be higher at `unexplored`. `exists` is None if the highest
    peak is not attained, and the log-likelihood is not concave.

    `log_likelihood` is that of the labelled graph. It is `exact` but for rounding if it came from
    the census, and else took that many `runs` of the sampler. `intervals` is "wald" or "profile".
    `local_estimate` ignores every basin but the observed graph's, as chains with local moves do.
    """

    view = "fit"

    graph: Graph = field(metadata=PYTHON_ONLY, repr=False)
    family: Family = field(metadata=PYTHON_ONLY, repr=False)
    seed: int
    vertices: int
    edges: int
    erdos_renyi: Baseline
    exists: bool | None = False
    identified: bool = True
    reason: str | None = None
    optimality: Literal["concave", "scanned", "local"] | None = None
    peaks: tuple[Peak, ...] = ()
    unexplored: dict[str, float] | None = None
    parameters: dict[str, Parameter] = field(default_factory=dict)
    intervals: str | None = None
    log_likelihood: Estimate | None = None
    aic: float | None = None
    degenerate: bool = False
    bimodal: bool = False
    basins: tuple[FittedBasin, ...] = ()
    local_estimate: dict[str, float] | None = None
    converged: bool = False
    exact: bool = False
    runs: int = 0
    summit: Summit | None = field(default=None, metadata=PYTHON_ONLY, repr=False)

    @property
    def succeeded(self) -> bool:
        return bool(self.exists) and self.converged

    @cached_property
    def model(self) -> BaseModel | None:
        """The fitted model, which knows its n and p; None if there is no estimate."""
        return None if self.summit is None else self.family.fitted(self.summit.theta)

    @cached_property
    def goodness(self) -> Goodness | None:
        """The observed graph against draws from the fitted model, which are made on first use."""
        if self.summit is None:
            return None
        return goodness_of_fit(self.graph, self.family.measure(self.summit.theta), self.seed)

    def __json__(self) -> dict[str, Any]:
        shown = [each.name for each in fields(self) if each.metadata.get("json", True)]
        read = {"folded": self.graph.folded, "columns": self.graph.columns}
        return {name: getattr(self, name) for name in [*shown, "goodness"]} | read
