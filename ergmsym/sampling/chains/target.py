"""The measure as the chains see it: a function of the counts of connected motifs."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import numpy as np

from ergmsym.graphs.motifs.colouring import colours_needed
from ergmsym.graphs.motifs.hypergraph import from_sets
from ergmsym.graphs.motifs.motif import Motif, isomorphic
from ergmsym.model.measure import Measure
from ergmsym.sampling.chains.bit_rows import Rows
from ergmsym.sampling.chains.counters import MotifCounter, counter
from ergmsym.sampling.chains.triple_counters import TetrahedronCounter, triple_counter
from ergmsym.support.arrays import Floats
from ergmsym.support.errors import InputError
from ergmsym.support.limits import Limit

_COUNT = Limit("digits in a motif's count", 300, "use a smaller motif or a smaller n")
# The first count is always that of one edge.
EDGE = 0
BEYOND_EDGE = slice(EDGE + 1, None)
# A flip can complete a clique only where one edge is missing. Fewer such places are too few.
_NEAR_CLIQUES = 1

_UNIFORMITY = Limit("vertices in an edge, in a sample or a census", 3, "use `meanfield`")
_RARITY = Limit("decimal places of p^e(F)", 280, "use a larger p, or a motif with fewer edges")


@dataclass(frozen=True, eq=False)
class Target:
    """`counters` starts with the edge; `factors` lists, for each motif, those of its components."""

    measure: Measure
    n: int
    counters: tuple[MotifCounter, ...]
    factors: tuple[list[int], ...]

    @classmethod
    def of(cls, measure: Measure) -> Target:
        assert measure.n is not None
        check_normalisers(measure)
        parts = [from_sets("edge", [range(measure.uniformity)])]

        def position(part: Motif) -> int:
            _COUNT.check(part.vertices * math.log10(measure.n or 1))
            if not any(isomorphic(part, known) for known in parts):
                parts.append(part)
            return next(k for k, known in enumerate(parts) if isomorphic(part, known))

        factors = tuple(
            [position(part) for part in motif.components() if part.edges]
            for motif in measure.motifs
        )
        return cls(measure, measure.n, tuple(map(counter_for, parts)), factors)

    @cached_property
    def uniformity(self) -> int:
        return self.measure.uniformity

    @property
    def edge_gain(self) -> int:
        """What an edge adds to the first count: one for each order of its vertices."""
        return math.factorial(self.uniformity)

    @property
    def tuples(self) -> int:
        """n^k, by which the first count is divided to give the density."""
        return int(self.n**self.uniformity)

    @property
    def possible_edges(self) -> int:
        return math.comb(self.n, self.uniformity)

    def edges(self, counts: Floats) -> Floats:
        """The number of edges, from an array whose last axis holds the counts."""
        return counts[..., EDGE] / self.edge_gain

    @property
    def additive(self) -> bool:
        return all(each.additive for each in self.counters)

    def count(self, rows: Rows) -> Floats:
        return np.column_stack([each.count(rows) for each in self.counters])

    def x(self, counts: Floats) -> Floats:
        """Each motif's x: a density is the product of those of its components."""
        densities = counts / self._maps
        x = np.empty((*counts.shape[:-1], len(self.factors)))
        for k, parts in enumerate(self.factors):
            x[..., k] = math.prod(densities[..., part] for part in parts)
        x /= self._normalisers
        return x

    @cached_property
    def _maps(self) -> Floats:
        return np.array([float(self.n) ** each.motif.vertices for each in self.counters])

    @cached_property
    def _normalisers(self) -> Floats:
        return self.measure.normalisers

    @property
    def counted(self) -> list[int]:
        """The positions of the counts on which some x depends."""
        return sorted({part for parts in self.factors for part in parts})

    @cached_property
    def rare_cliques(self) -> list[MotifCounter]:
        """The least cliques that motifs map into, if single flips seldom form them.

        Of 3-graphs, only the motif K4^3 has one.
        """
        n, p, k = self.n, self.measure.p, self.uniformity
        if k == 2:
            sizes = {colours_needed(each.motif).least for each in self.counters} - {2}
        else:
            sizes = {4 for each in self.counters if isinstance(each, TetrahedronCounter)}
        edges = {size: math.comb(size, k) for size in sorted(sizes)}
        return [
            counter_for(from_sets("clique", combinations(range(size), k)))
            for size, number in edges.items()
            if math.comb(n, size) * number * p ** (number - 1) < _NEAR_CLIQUES
        ]

    def log_weight(self, counts: Floats) -> Floats:
        """The log of a graph's weight against G(n,p), which is −∞ outside the event."""
        x, event = self.x(counts), self.measure.event
        values = exponent(self.measure, x)
        return values if event is None else np.where(event.holds(x), values, -np.inf)

    def typical_gains(self, counts: Floats) -> Floats:
        """About what one edge adds to each count, in graphs that have these counts."""
        ends = np.array([self.edge_gain * len(each.motif.edges) for each in self.counters])
        gains: Floats = ends * np.maximum(counts / np.maximum(counts[..., [EDGE]], 1), 1)
        return gains


def counter_for(motif: Motif) -> MotifCounter:
    """The fastest counter for a connected graph or 3-graph."""
    return counter(motif) if motif.uniformity == 2 else triple_counter(motif)


def check_normalisers(measure: Measure) -> None:
    """Refuse a model whose edges cannot be held as bits, or its x in floating point."""
    _UNIFORMITY.check(measure.uniformity)
    _RARITY.check(-measure.log_normalisers.min() / np.log(10))


def exponent(measure: Measure, x: Floats) -> Floats:
    """speed · h at each row of `x`. It may be −∞, which is weight zero."""
    with np.errstate(over="ignore"):
        values = measure.speed * measure.h(x)
    if not (finite := values < np.inf).all():
        where = zip(measure.variables, x[~finite][0], strict=True)
        fault = "undefined" if np.isnan(values[~finite][0]) else "+∞, or beyond floating point,"
        raise InputError(
            f"h is {fault} at {', '.join(f'{name} = {value:.6g}' for name, value in where)}, "
            "which a graph can have; change h there, as with pos(…) or min(…)"
        )
    return values
