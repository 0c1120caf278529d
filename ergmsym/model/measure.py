"""The one finite-n measure: G(n,p) reweighted by exp(scale · h(x)), sparse or dense."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ergmsym.expressions.floats import float_function, to_float
from ergmsym.expressions.nodes import Expr, Symbol
from ergmsym.expressions.transform import derivative
from ergmsym.model.finite_domain import check_finite_domain
from ergmsym.model.models import BaseModel, Model
from ergmsym.model.reading import read_number
from ergmsym.support.errors import InputError
from ergmsym.support.limits import Limit, whole_number

VERTICES = Limit("n", 10**15, "leave n out for the limit n → ∞")
ALPHA = Limit("the size of alpha", 400, "densities so near 0 or 1 are beyond floating point")
SPARSITY = Limit("decimal places of p^Δ", 200, "use a larger p, or `solve` for the limit p → 0")


@dataclass(frozen=True)
class Measure:
    """A model at given n and p, in floats; `n` is None for n → ∞ at that p.

    x_k is motif k's density over its normaliser: p^e(F_k) if sparse, 1 if dense. A dense model
    has p = 1/(1 + e^alpha). `logit` is log(p/(1 − p)), which stays accurate when p is near 1.
    """

    model: BaseModel
    n: int | None
    p: float
    logit: float

    @classmethod
    def of(cls, model: BaseModel, *, n: object = None, p: object = None) -> Measure:
        """The measure, after checking n, p, and that h is defined for every graph."""
        if not isinstance(model, BaseModel):
            raise InputError(f'{model!r} is not a model; build one as in Model(["K3"], "log(x)")')
        model.require_values()
        edge_law = _sparse_edges(model, p) if isinstance(model, Model) else _dense_edges(model, p)
        measure = cls(model, None if n is None else _vertex_count(model, n), *edge_law)
        check_finite_domain(model, -measure.log_normalisers)
        return measure

    @property
    def dense(self) -> bool:
        return not isinstance(self.model, Model)

    @property
    def log_p(self) -> float:
        return -float(np.logaddexp(0, -self.logit))

    @property
    def log_normalisers(self) -> NDArray[np.float64]:
        edges = np.array([len(motif.edges) for motif in self.model.motifs], np.float64)
        return np.zeros(len(edges)) if self.dense else edges * self.log_p

    @property
    def normalisers(self) -> NDArray[np.float64]:
        return np.exp(self.log_normalisers)

    @property
    def rate(self) -> float:
        """`scale` over n², which has a meaning without n: p^Δ log(1/p), or 1 if dense."""
        return -(self.p**self.model.degree) * self.log_p if isinstance(self.model, Model) else 1.0

    @property
    def scale(self) -> float:
        """What multiplies h in the exponent: r, or n² if dense."""
        assert self.n is not None
        return self.n**2 * self.rate

    @property
    def offset(self) -> float:
        """What turns Λ/scale into a dense model's free energy; 0 if sparse."""
        pairs = 0.5 if self.n is None else (self.n - 1) / (2 * self.n)
        return pairs * float(np.logaddexp(0, self.logit)) if self.dense else 0.0

    @property
    def log_partition_offset(self) -> float:
        """What turns Λ into a dense model's log Z, C(n,2)·log(1 + e^−alpha); 0 if sparse."""
        return self.scale * self.offset

    def h(self, x: ArrayLike) -> NDArray[np.float64]:
        """h at each row of `x`, whose last axis runs over the motifs. It may be −∞."""
        return self._evaluate(x, slopes=False)[..., 0]

    def gradient(self, x: ArrayLike) -> NDArray[np.float64]:
        """∂h/∂x_k, in the shape of `x`."""
        return self._evaluate(x, slopes=True)

    def _evaluate(self, x: ArrayLike, *, slopes: bool) -> NDArray[np.float64]:
        function = _compiled(self.model.expression, self.model.variables, slopes)
        point = np.asarray(x, dtype=np.float64)
        values: NDArray[np.float64] = function(point)
        if np.isnan(values).any():
            # x·log(x) has a limit at 0, though not a value.
            values = np.where(np.isnan(values), function(np.maximum(point, 1e-300)), values)
        return values


@lru_cache(maxsize=256)
def _compiled(h: Expr, variables: Sequence[Symbol], slopes: bool) -> Callable[[Any], Any]:
    outputs = [derivative(h, variable) for variable in variables] if slopes else [h]
    function = float_function(outputs, variables)

    def on_rows(x: NDArray[np.float64]) -> NDArray[np.float64]:
        values = np.empty((*x.shape[:-1], len(outputs)))
        for k, value in enumerate(function([x[..., k] for k in range(len(variables))])):
            values[..., k] = value
        return values

    return on_rows


def _sparse_edges(model: Model, p: object) -> tuple[float, float]:
    if p is None:
        raise InputError("p is missing; give the edge probability, as in --p 0.05")
    exact = read_number(p, "p")
    value, complement = to_float(exact), to_float(1 - exact)
    if not (value > 0 and complement > 0):
        raise InputError(f"p must lie strictly between 0 and 1, not {p}")
    SPARSITY.check(-model.degree * math.log10(value))
    return value, math.log(value) - math.log(complement)


def _dense_edges(model: BaseModel, p: object) -> tuple[float, float]:
    if p is not None:
        raise InputError("a dense model takes no p; set its parameter alpha instead")
    alpha = to_float(model.values["alpha"])
    ALPHA.check(abs(alpha))
    return 1 / (1 + math.exp(alpha)), -alpha


def _vertex_count(model: BaseModel, n: object) -> int:
    count = whole_number("n", n)
    VERTICES.check(count)
    largest = max(model.motifs, key=lambda motif: motif.vertices)
    if count < largest.vertices:
        raise InputError(
            f"n = {count} is too small for {largest.name}; use n ≥ {largest.vertices}, its size"
        )
    return count
