"""The family of laws that chains follow. Each is G(n,p), reweighted by a sum of a few *terms*.

A *state* of the family is a row of weights, one for each term. ν is one state; so is a window, and
so is each step of a path from a block model. A draw's terms give its weight under all of them.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, replace
from enum import IntEnum

import numpy as np
from scipy.special import gammaln

from ergmsym.sampling.chains.axis import Axis, Lift
from ergmsym.sampling.chains.labelling import Labelling
from ergmsym.sampling.chains.state import BlockModel, Chains, ordered_tuples
from ergmsym.sampling.chains.target import EDGE, Target, exponent
from ergmsym.support.arrays import FORBIDDEN, Floats, allowed, logit_of

# The log weight that the wall takes for each edge that would be needed to reach the event.
STEEPNESS = 40.0
# In edges: how far outside a graph is at least, and how far if a constraint has no value there.
_THRESHOLD, _UNDEFINED = 0.25, 100.0


class Term(IntEnum):
    EXPONENT = 0  # speed · h
    WALL = 1  # falls steeply outside the event and the span, and so leads chains into them
    BOUNDS = 2  # forbids what lies outside them
    COUNT = 3  # the count along the axis
    PLACE = 4  # the place on the axis
    SPRING = 5  # −place²/2
    LABELS = 6  # log q(z | G)
    REFERENCE = 7  # the log density of a block model, with its vertices in a random order


def state(*terms: Term) -> Floats:
    """The weights of the sum of these terms."""
    return np.isin(np.arange(len(Term)), terms).astype(np.float64)


# ν itself; and ν with a wall in place of its bounds, which chains can enter from anywhere.
EXACT = state(Term.EXPONENT, Term.BOUNDS, Term.LABELS)
WALLED = state(Term.EXPONENT, Term.WALL, Term.LABELS)


@dataclass(frozen=True, eq=False)
class Law:
    """What the terms mean. `slack_units` are what one edge adds to each slack of the event.

    A `span` bounds the place on the `axis`. No vertex enters or leaves a block that is `held`, so
    the law then covers only the part of ν(G)·q(z | G) in which it has its present size. A
    `broad` law has graphs of many densities, or cliques that carry no labels. The terms of any
    `lifts` follow those of `Term`.
    """

    target: Target
    labelling: Labelling
    slack_units: Floats
    held: tuple[int, ...] = ()
    axis: Axis | None = None
    span: tuple[float, float] | None = None
    reference: BlockModel | None = None
    broad: bool = False
    lifts: tuple[Lift, ...] = ()
    steepness: float = STEEPNESS

    @classmethod
    def around(cls, target: Target, chains: Chains, labelling: Labelling) -> Law:
        """The law whose wall suits graphs like those of the `chains`."""
        if (event := target.measure.event) is None:
            return cls(target, labelling, np.empty(0))
        counts = chains.counts.mean(axis=0)
        gains = target.typical_gains(counts)
        centre = counts + gains
        slacks = event.slacks(target.x(np.vstack([centre, centre + np.diag(gains)])))
        with np.errstate(invalid="ignore"):
            units = abs(slacks[1:] - slacks[0]).sum(axis=0)
        law = cls(target, labelling, np.where(np.isfinite(units) & (units > 0), units, 1))
        # The wall must be steeper than h, where h leads out of the event.
        terms = law.count_terms(chains.counts)
        heights, edges = terms[:, Term.EXPONENT], -terms[:, Term.WALL] / STEEPNESS
        nearest = np.lexsort([-heights, edges])[0]
        pulls = (heights - heights[nearest]) / (edges - edges[nearest] + _THRESHOLD)
        return replace(law, steepness=STEEPNESS + 2 * float(pulls[allowed(pulls)].max()))

    def padded(self, weights: Floats) -> Floats:
        """Weights for `Term`, with none on the lifts."""
        return np.append(weights, np.zeros(3 * len(self.lifts)))

    @property
    def blocks(self) -> int:
        return self.labelling.blocks

    @property
    def open_blocks(self) -> list[int]:
        """The blocks that exchange vertices."""
        free = [block for block in range(self.blocks) if block not in self.held]
        return free if len(free) > 1 else []

    def terms(self, chains: Chains) -> Floats:
        """Every term of each chain."""
        table = self.count_terms(chains.counts)
        table[:, Term.LABELS] = np.maximum(self.labelling.log_chance(chains), FORBIDDEN)
        if self.reference is not None and self.blocks > 1:
            fits = (chains.sizes(self.blocks) == self.reference.sizes).all(axis=1)
            values = self._log_reference(chains.block_edges(self.blocks))
            table[:, Term.REFERENCE] = np.where(fits, values, FORBIDDEN)
        return table

    def count_terms(self, counts: Floats) -> Floats:
        """The terms that depend on the counts alone, and 0 for the others."""
        table = np.zeros((*counts.shape[:-1], len(Term) + 3 * len(self.lifts)))
        for term, values in self._count_terms(counts, list(Term)):
            table[..., term] = values
        if self.reference is not None and self.blocks == 1:
            table[..., Term.REFERENCE] = self._log_reference(
                counts[..., EDGE, *[None] * self.target.uniformity]
            )
        return table

    def bias(self, weights: Floats) -> Callable[[Floats], Floats]:
        """The part of each chain's log weight that is a function of its counts."""
        used = set(np.flatnonzero(weights.any(axis=0)).tolist())
        columns = np.ascontiguousarray(weights.T)

        def of(counts: Floats) -> Floats:
            total = np.zeros(counts.shape[:-1])
            for term, values in self._count_terms(counts, used):
                total += columns[term] * values
            return total

        return of

    def energy(self, weights: Floats) -> Callable[[Chains], Floats]:
        """The part of each chain's log weight that is not a sum over its edges."""
        bias = self.bias(weights)
        if self.blocks == 1:
            return lambda chains: bias(chains.counts)
        power, log_chance = weights[:, Term.LABELS], self.labelling.log_chance
        return lambda chains: bias(chains.counts) + power * log_chance(chains).clip(FORBIDDEN)

    def fields(self, weights: Floats) -> Floats:
        """The rest: for each chain, the log weight of an edge between each k blocks."""
        logit = self.target.measure.logit
        tilts = np.zeros((self.blocks,) * self.target.uniformity)
        if self.reference is not None:
            tilts = logit_of(self.reference.densities) - logit
        return logit + np.multiply.outer(weights[:, Term.REFERENCE], tilts)

    def _count_terms(self, counts: Floats, used: Collection[int]) -> Iterator[tuple[int, Floats]]:
        for k, lift in enumerate(self.lifts):
            yield from enumerate(lift.terms(counts), len(Term) + 3 * k)
        measure = self.target.measure
        outside, distance = np.zeros(counts.shape[:-1], bool), np.zeros(counts.shape[:-1])
        bounded = Term.WALL in used or Term.BOUNDS in used
        if bounded or Term.EXPONENT in used:
            x = self.target.x(counts)
            yield Term.EXPONENT, np.maximum(exponent(measure, x), FORBIDDEN)
            if measure.event is not None:
                slacks = measure.event.slacks(x)
                outside |= np.where(measure.event.strict, slacks <= 0, slacks < 0).any(axis=-1)
                edges = np.where(slacks > -np.inf, -slacks / self.slack_units, _UNDEFINED)
                distance += np.maximum(edges, 0).sum(axis=-1)
        if self.axis is not None:
            place = self.axis.place(counts)
            if Term.SPRING in used:
                yield Term.COUNT, counts[..., self.axis.position]
                yield Term.PLACE, place
                yield Term.SPRING, -0.5 * place * place
            if self.span is not None:
                outside |= (place < self.span[0]) | (place >= self.span[1])
                distance += abs(place - place.clip(*self.span))
        if bounded and outside.any():
            yield Term.WALL, -self.steepness * (distance + _THRESHOLD * outside)
            yield Term.BOUNDS, FORBIDDEN * outside

    def _log_reference(self, joined: Floats) -> Floats:
        """The reference's term, given the ordered tuples that are edges between the blocks."""
        measure, model, k = self.target.measure, self.reference, self.target.uniformity
        assert model is not None
        tilts = logit_of(model.densities) - measure.logit
        empty = ordered_tuples(model.sizes, k) * (np.log1p(-model.densities) - measure.log_not_p)
        orders = math.lgamma(self.target.n + 1) - gammaln(model.sizes + 1).sum()
        total = (joined * tilts + empty).sum(axis=tuple(range(-k, 0)))
        return np.asarray(total / self.target.edge_gain - orders)
