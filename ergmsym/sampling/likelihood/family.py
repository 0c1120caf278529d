"""A model with free parameters, as a family of weights on the graphs with n vertices.

A graph G has the log weight w_θ(G) = logit(p)·e(G) + speed·h(x(G)), and the likelihood of θ is
exp(w_θ(G))/Σ_G′ exp(w_θ(G′)). The vector θ holds the model's unset parameters, and then logit(p)
if p is to be estimated. In a sparse model, p also sets the speed and the unit of x.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ergmsym.engine.expressions.algebra import ZERO, Expr, Symbol
from ergmsym.engine.expressions.floats import float_function
from ergmsym.engine.expressions.transform import derivative, terms_of
from ergmsym.graphs.graph import Graph
from ergmsym.graphs.motifs.motif import Motif
from ergmsym.graphs.motifs.quotients import quotients
from ergmsym.model.measure import Measure
from ergmsym.model.models import BaseModel, DenseModel
from ergmsym.model.terms import TermsModel
from ergmsym.sampling.census import motif_densities
from ergmsym.sampling.chains import bit_rows as bits
from ergmsym.support.arrays import Floats, Indices, Mask, log_logistic, logistic, logit_of

# The step in logit(p) for the slopes of the speed and the unit, which are smooth.
_STEP = 1e-5
# Terms of a log weight that are this large, for each vertex, round it by about 1e−8 for each.
_LARGEST_TERMS = 1e8

Function = Callable[[Sequence[ArrayLike]], list[Floats]]


class Statistics(NamedTuple):
    """All that weights depend on, for some graphs: their `edges`, and a row of t(F_k, G) each."""

    edges: Floats
    densities: Floats

    @classmethod
    def of(cls, motifs: Sequence[Motif], graphs: Sequence[Graph]) -> Statistics:
        rows = np.concatenate([bits.from_edges(each.vertices, each.pairs) for each in graphs])
        edges = np.array([each.edges for each in graphs], float)
        return cls(edges, motif_densities(motifs, rows))

    @classmethod
    def landmarks(cls, motifs: Sequence[Motif], graph: Graph) -> Statistics:
        """Those of a graph, and of the empty and the complete graph on its vertices."""
        n, own = graph.vertices, cls.of(motifs, [graph])
        # A map into the complete graph is a partition into independent sets, with distinct images.
        complete = [
            sum(q.partitions * math.perm(n, q.motif.vertices) for q in quotients(motif))
            / n**motif.vertices
            for motif in motifs
        ]
        extremes = np.array([0.0, math.comb(n, 2)]), np.array([[0.0] * len(motifs), complete])
        return cls(*extremes).after(own)

    @property
    def observed_logit(self) -> float:
        """For `landmarks`: that of the graph's density, kept finite by half an edge and a gap."""
        edges, _, pairs = self.edges
        return math.log((edges + 0.5) / (pairs - edges + 0.5))

    def rows(self, chosen: Indices | Mask) -> Statistics:
        return Statistics(self.edges[chosen], self.densities[chosen])

    def after(self, first: Statistics) -> Statistics:
        return Statistics(*map(np.concatenate, zip(first, self, strict=True)))


@dataclass(frozen=True, eq=False)
class Family:
    """`p` is the user's, and None if it is to be estimated or the model takes none."""

    model: BaseModel
    n: int
    p: object

    def __reduce__(self) -> tuple[type[Family], tuple[BaseModel, int, object]]:
        """The compiled functions do not pickle, and are made again."""
        return Family, (self.model, self.n, self.p)

    @cached_property
    def symbols(self) -> tuple[Symbol, ...]:
        unset = self.model.unset
        if isinstance(self.model, TermsModel):
            order = self.model.terms
            return tuple(sorted(unset, key=lambda symbol: order.index(symbol.name)))
        return unset

    @property
    def estimates_p(self) -> bool:
        return self.model.scaling.takes_p and self.p is None

    @cached_property
    def names(self) -> tuple[str, ...]:
        return (*(symbol.name for symbol in self.symbols), *["p"] * self.estimates_p)

    @cached_property
    def edge_parameter(self) -> int | None:
        """The place in θ of the parameter that sets the odds of an edge, if that is free."""
        if self.estimates_p:
            return len(self.symbols)
        return next(
            (j for j, s in enumerate(self.symbols) if derivative(self._logit, s) != ZERO), None
        )

    @cached_property
    def coefficients(self) -> Mask:
        """Places in θ in which w_θ is linear, all at once, while the other parameters are held.

        A second derivative of 0 would not show that: min(x, θ) has one, away from its kink.
        """
        chosen: set[Symbol] = set()
        for symbol, slope in zip(self.symbols, self.slopes_of_h, strict=True):
            if slope.symbols.isdisjoint({symbol, *chosen}):
                chosen.add(symbol)
        return np.array([each in chosen for each in self.symbols] + [False] * self.estimates_p)

    @cached_property
    def linear(self) -> bool:
        """Whether this is an exponential family in θ, so that the log-likelihood is concave."""
        return bool(self.coefficients.all())

    @cached_property
    def slopes_of_h(self) -> list[Expr]:
        return [derivative(self.model.expression, symbol) for symbol in self.symbols]

    def values(self, theta: Floats) -> Floats:
        """θ as the user knows it, with p in place of its logit."""
        return np.append(theta[:-1], logistic(theta[-1])) if self.estimates_p else theta

    def named(self, theta: Floats) -> dict[str, float]:
        return dict(zip(self.names, self.values(theta).tolist(), strict=True))

    def stretch(self, theta: Floats) -> Floats:
        """The slope of each of the `values` in its coordinate."""
        slopes = np.ones(len(theta))
        if self.estimates_p:
            slopes[-1] = logistic(theta[-1]) * logistic(-theta[-1])
        return slopes

    def theta(self, values: Floats) -> Floats:
        return np.append(values[:-1], logit_of(values[-1])) if self.estimates_p else values

    def fitted(self, theta: Floats) -> BaseModel:
        """The model at θ. Twelve digits place a cliff well enough, and keep the formulas short."""
        named = {name: f"{v:.12g}" for name, v in self.named(theta).items()}
        p = named.pop("p", self.p)
        return self.model.estimated(named, self.n, p)

    def measure(self, theta: Floats) -> Measure:
        return Measure.of(self.fitted(theta))

    def with_edge_odds(self, theta: Floats, logit: float) -> Floats:
        """θ, with the edge parameter set to give that logit."""
        if (j := self.edge_parameter) is None:
            return theta
        unit = np.eye(len(theta))[j]
        slope = self.logit(theta + unit) - self.logit(theta)
        return np.asarray(theta + unit * (logit - self.logit(theta)) / slope)

    def logit(self, theta: Floats) -> float:
        return float(theta[-1] if self.estimates_p else self._logits(list(theta))[0])

    def log_weights(self, theta: Floats, graphs: Statistics) -> Floats:
        """w_θ of each graph; nan or +∞ where θ gives no measure."""
        return self._weighed(theta, graphs)[0]

    def excess_log_weights(self, theta: Floats, graphs: Statistics) -> Floats | None:
        """w_θ of each graph after the first, less that of the first.

        None unless θ gives a measure in which the first graph is possible. None too if its weight
        has such large terms that an ascent would climb their rounding errors.
        """
        weights, size = self._weighed(theta, graphs)
        valid = size < _LARGEST_TERMS * self.n and (weights < np.inf).all()
        return weights[1:] - weights[0] if valid else None

    def _weighed(self, theta: Floats, graphs: Statistics) -> tuple[Floats, float]:
        """The log weights, and the sum of the sizes of the terms of the first."""
        logit = self.logit(theta)
        speed, log_unit = self._scales(logit)
        h, *terms = self._h(self._point(theta, graphs, log_unit))
        with np.errstate(all="ignore"):
            size = speed * sum(abs(each.flat[0]) for each in terms) + abs(logit) * graphs.edges[0]
            return np.asarray(logit * graphs.edges + speed * h), size

    def scores(self, theta: Floats, graphs: Statistics) -> Floats:
        """∂w_θ/∂θ, one row a graph. It is taken as 0 at a cusp, and where the weight is 0."""
        logit, count = self.logit(theta), len(self.symbols)
        speed, log_unit = self._scales(logit)
        h, *slopes = self._slopes(self._point(theta, graphs, log_unit))
        _, *odds = self._logits(list(theta[:count]))
        with np.errstate(all="ignore"):
            columns = [k * graphs.edges + speed * s for k, s in zip(odds, slopes, strict=False)]
            if self.estimates_p:
                above, below = np.array(self._scales(logit + _STEP)), self._scales(logit - _STEP)
                faster, larger_unit = (above - below) / (2 * _STEP)
                in_unit = np.nan_to_num(slopes[count], posinf=0, neginf=0)
                columns.append(graphs.edges + faster * h - speed * larger_unit * in_unit)
        return np.nan_to_num(np.column_stack(columns), posinf=0, neginf=0)

    def _scales(self, logit: float) -> tuple[float, float]:
        """The speed, and the logarithm of the edge density at which every x is 1."""
        log_p, scaling = float(log_logistic(logit)), self.model.scaling
        return self.n**2 * scaling.rate(math.exp(log_p), log_p), scaling.log_unit(log_p)

    def _point(self, theta: Floats, graphs: Statistics, log_unit: float) -> list[Floats]:
        with np.errstate(all="ignore"):
            x = graphs.densities * np.exp(-log_unit * self._motif_edges)
        return [*x.T, *theta[: len(self.symbols)]]

    @cached_property
    def _motif_edges(self) -> Floats:
        return np.array([len(motif.edges) for motif in self.model.motifs], float)

    @cached_property
    def _logit(self) -> Expr:
        return -self.model.alpha if isinstance(self.model, DenseModel) else ZERO

    @cached_property
    def _logits(self) -> Function:
        """logit(p), and its slope in each parameter of the model."""
        slopes = [derivative(self._logit, symbol) for symbol in self.symbols]
        function = float_function([self._logit, *slopes], self.symbols)
        if self.p is None:
            return function
        given = np.asarray(self.model.edge_law(self.p).logit)
        return lambda point: [given, *function(point)[1:]]

    @cached_property
    def _h(self) -> Function:
        """h, and each of its terms."""
        h = self.model.expression
        terms = [term * weight for term, weight in terms_of(h)]
        return float_function([h, *terms], [*self.model.variables, *self.symbols])

    @cached_property
    def _slopes(self) -> Function:
        """h, its slope in each parameter, and Σ e(F_k)·x_k·∂h/∂x_k."""
        h, variables = self.model.expression, self.model.variables
        parts = zip(self.model.motifs, variables, strict=True)
        in_unit = sum((len(motif.edges) * x * derivative(h, x) for motif, x in parts), ZERO)
        return float_function([h, *self.slopes_of_h, in_unit], [*variables, *self.symbols])


def distinct_rows(table: Floats) -> tuple[Indices, Indices]:
    """Where each distinct row first occurs, and the number of every row among those."""
    kinds = np.zeros(len(table), np.int64)
    for column in table.T:
        values, codes = np.unique(column, return_inverse=True)
        _, first, kinds = np.unique(kinds * len(values) + codes, True, True)
    return first, kinds
