"""Every draw of every ladder, with its weight under G(n,p), and so under any nearby measure.

Each ladder estimates sums over the graphs that it *reaches*. Where two reach the same graph, they
share it in proportion to how often each draws it, as in MBAR. The shares add up to 1, so separate
basins are added, and a basin that was reached twice is counted once.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import exprel, logsumexp, softmax

from ergmsym.model.measure import Measure
from ergmsym.sampling.chains.bit_rows import Integers
from ergmsym.sampling.chains.diagnostics import (
    Estimate,
    Summary,
    cautious_error,
    mean_error,
    plain_rhat,
)
from ergmsym.sampling.chains.law import Term
from ergmsym.sampling.chains.runs import Run
from ergmsym.sampling.chains.state import Chains
from ergmsym.sampling.chains.target import Target
from ergmsym.sampling.windows.ladder import Ladder
from ergmsym.sampling.windows.scouts import Sizes, disjoint
from ergmsym.sampling.windows.windows import Windows
from ergmsym.support.arrays import FORBIDDEN, Floats, Mask

# A state reaches the box that holds the shapes of its draws, widened by this share on each side.
_MARGIN = 0.4
# What is taken from the log density of a ladder that has not passed its tests, so that it yields.
# It must exceed any error in that density, and still leave it a few decimals.
_DOUBT = 1e11
# The tests: R-hat, the distance between the sides in standard errors, and the effective draws.
_RHAT, _SIDES, _EFFECTIVE = 1.1, 3.5, 30
# The log share of the weight below which a part may go unexplored.
_NO_MATTER = -10
_FEWEST_WEIGHTS, _LEAST_MEAN = 8, 1e-30
# Degrees are not reported, so they only have to show that no replica is stuck.
_DEGREE_RHAT = 1.3
# The draws that must cross each gap: this many, and this share of those of one state.
_CROSSINGS, _CROSSING_SHARE = 2, 0.04
# Neighbours that share some draws, and yet lie this far apart, hold chains that are stuck.
_FARTHEST = 6
# Two ladders weigh the same graphs if each reaches this share of the other's weight.
_SAME = 0.95
# In standard errors.
_CLEARLY = 5
# The largest error in a log weight that `_skewed` heeds.
_MOST_SKEW = 0.5


class Survey:
    """One ladder's draws, in flat arrays. `log_base` are their log weights under G(n,p).

    `passed` says whether its states overlap, and its own estimates for ν pass every test. If its
    blocks have `melted`, a graph no longer fixes its labels, and is counted once for each choice.
    """

    def __init__(self, ladder: Ladder[Run], sizes: Sizes, *, finished: bool) -> None:
        assert ladder.record is not None
        self.ladder, self.sizes, self.law = ladder, sizes, ladder.teams[0].law
        self._weights, self.mbar = ladder.weights, ladder.solve()
        terms = ladder.record.terms.reshape(-1, self._weights.shape[1])
        shapes = ladder.record.shapes[..., : -self.law.blocks]
        self.shapes = shapes.reshape(len(terms), -1)
        self.counts = self.shapes[:, : len(self.law.target.counters)]
        low, high = shapes.min(axis=(0, 1)), shapes.max(axis=(0, 1))
        self._boxes = low - _MARGIN * (high - low), high + _MARGIN * (high - low)

        # The reference, which for windows is G(n,p), has mass 1. That fixes MBAR's common factor.
        anchor = terms[:, Term.REFERENCE] - self.mbar.log_mixture
        self._log_scale = float(logsumexp(anchor))
        self._anchor = np.exp(anchor - self._log_scale)
        self.log_base = terms[:, Term.LABELS] - self.mbar.log_mixture - self._log_scale
        self.log_weights = terms[:, Term.EXPONENT] + terms[:, Term.BOUNDS]
        logs = self.log_base + self.log_weights
        self.log_total = float(logsumexp(logs))
        self.weights = _normalised(logs)
        enough = max(_CROSSINGS, _CROSSING_SHARE * self.mbar.draws)
        self.overlapping = bool(
            self.mbar.crossings.min() >= enough and ladder.distances().max() < _FARTHEST
        )
        self.melted = self.law.blocks > 1 and not self.law.labelling.holds(self.free_chains())
        sound = finished and self.overlapping and not self.melted
        self.passed = sound and logs.max() > FORBIDDEN / 2 and self._mixed()
        # Windows run on past ν. Where both sides agree on it, an unsettled gap lies out there.
        self.gap_error = 0.0 if self.passed and self.windows else self.mbar.gap_error
        self.error = math.hypot(mean_error(self.series(self.weights)), self.gap_error)

    @property
    def windows(self) -> bool:
        """Whether it is a row of windows from G(n,p), and not a path."""
        return self.law.reference is None

    def free_chains(self) -> Chains:
        """The present chains of the states that owe nothing to the reference."""
        free = self._weights[:, Term.REFERENCE] == 0
        return Chains.join([t.chains[t.holders[:, free].ravel()] for t in self.ladder.teams])

    def series(self, summands: Floats) -> Floats:
        """A series (replicas, sweeps), whose mean has the error of a sum of weighted draws."""
        return self.mbar.influence(summands - summands.sum() * self._anchor)

    @property
    def rim(self) -> Mask:
        """The draws that lie past an outermost window, where the law may go on unseen."""
        beyond = np.zeros(len(self.counts), bool)
        for stretch in self.ladder.stretches if isinstance(self.ladder, Windows) else ():
            beyond |= (stretch.outside(self.counts) > 0).any(axis=0)
        return beyond

    def distance(self, counts: Floats) -> float:
        """From these counts to the nearest draw's, as the sum of the squared log ratios."""
        return float((np.log((self.counts + 1) / (counts + 1)) ** 2).sum(axis=1).min())

    def log_density(self, counts: Floats, shapes: Floats) -> Floats:
        """How often the ladder draws graphs like these, against G(n,p); −∞ beyond its reach."""
        # Other graphs have no labels, and so no weight under a reference that has blocks.
        states = np.flatnonzero((self._weights[:, Term.REFERENCE] == 0) | (self.law.blocks == 1))
        low, high = (each[states] for each in self._boxes)
        near = np.flatnonzero(((low.min(0) <= shapes) & (shapes <= high.max(0))).all(axis=1))
        logs = self.law.count_terms(counts[near]) @ self._weights[states].T
        logs += math.log(self.mbar.draws) + self._log_scale - self.mbar.log_normalisers[states]
        for column, least, most in zip(shapes[near].T, low.T, high.T, strict=True):
            logs[(column[:, None] < least) | (column[:, None] > most)] = -np.inf
        densities = np.full(len(counts), -np.inf)
        densities[near] = logsumexp(logs, axis=1) if len(near) else 0
        return np.asarray(densities - _DOUBT * (not self.passed))

    def _is_split(self) -> bool:
        """Whether a gap that matters is uncrossed. Past it, G(n,p) has no more mass than at it."""
        if not isinstance(self.ladder, Windows):
            return self.ladder.split
        if not (cut := self.ladder.cut_off()).any():
            return False
        most = logsumexp(self.log_base[cut]) + self.log_weights[cut].max()
        return bool(most > self.log_total + _NO_MATTER)

    def _mixed(self) -> bool:
        """Whether replicas, halves of the run and sides agree on log Z and on the mean counts."""
        if self.weights @ self.weights > 1 / _FEWEST_WEIGHTS and np.ptp(self.shapes, axis=0).any():
            return False
        if self._is_split():
            return False
        # On a path, one vertex that is on its way to a hub can be far slower than any count.
        watched = self.counts if self.windows else self.shapes
        scaled = watched / np.maximum(watched.max(axis=0), 1)
        # Relative to its mean, a count that is nearly always 0 is tested like any other.
        centres = self.weights @ scaled
        relative = (scaled - centres) / np.maximum(centres, _LEAST_MEAN)
        means: Iterable[Floats] = map(self.series, self.weights * relative.T)
        if self.law.axis and not self.windows:
            # The last states of a bridge hardly move, and take their graphs from its window.
            free = self._weights[:, Term.REFERENCE] == 0
            by_state = scaled.T.reshape(scaled.shape[1], -1, self.ladder.records, len(free))
            means = by_state[..., free.argmax()]
        means, counts = list(means), self.counts.shape[1]
        if any(
            plain_rhat(each) > max(_DEGREE_RHAT, 1 + 6 / each.shape[1]) for each in means[counts:]
        ):
            return False
        for series in [self.series(self.weights), *means[:counts]]:
            if series.std() < 1e-9:
                continue
            even, odd = series[::2], series[1::2]
            apart = abs(even.mean() - odd.mean()) / (
                math.hypot(*map(mean_error, (even, odd))) + 1e-12
            )
            effective = series.var() / mean_error(series) ** 2
            if (
                plain_rhat(series) > max(_RHAT, 1 + 4 / series.shape[1])
                or apart > _SIDES + 20 / effective
                or effective < min(_EFFECTIVE, series.size / 4)
            ):
                return False
        return True


class Reweighting:
    """Draws that cover a measure, each with its counts and its log weight under G(n,p).

    For any f that lives where the measure does, Σ exp(`log_base`)·f estimates E f(G(n,p)). `at`
    and `under` make such estimates. `x` is (draws, motifs), and `edges`, `log_base` and `basin`
    have one entry a draw. `converged` is the verdict for the measure that was sampled.
    """

    def __init__(self, target: Target, surveys: Sequence[Survey]) -> None:
        self.target, self.surveys = target, tuple(surveys)
        self.counts = np.vstack([each.counts for each in surveys])
        ends = np.cumsum([len(each.counts) for each in surveys]).tolist()
        self.slices = [slice(*pair) for pair in zip([0, *ends], ends, strict=False)]
        # `shared[a, b]` is the part of a's weight that b reaches too.
        self.shared = np.eye(len(surveys))
        self.log_base = np.concatenate([self._own_share(k) for k in range(len(surveys))])
        self.basin: Integers = np.zeros(len(self.counts), np.intp)
        self.converged = False

    @cached_property
    def x(self) -> Floats:
        return self.target.x(self.counts)

    @property
    def edges(self) -> Floats:
        return self.target.edges(self.counts)

    @cached_property
    def sound(self) -> Mask:
        """The draws of the ladders that have passed their tests."""
        sizes = [len(each.counts) for each in self.surveys]
        return np.repeat([each.passed for each in self.surveys], sizes)

    @cached_property
    def sampled(self) -> Reweighted:
        """The draws under the measure that was sampled."""
        return self.at(np.concatenate([each.log_weights for each in self.surveys]))

    @property
    def consistent(self) -> bool:
        """Whether ladders that passed their tests, and reach the same graphs, agree on them."""
        same = np.minimum(self.shared, self.shared.T) > _SAME
        pairs = ((self.surveys[a], self.surveys[b]) for a, b in np.argwhere(np.triu(same, 1)))
        return all(
            abs(one.log_total - other.log_total)
            <= _SIDES * math.hypot(one.error, other.error) - math.log(_SAME)
            for one, other in pairs
            if one.passed and other.passed
        )

    def falls_short_of(self, found: Estimate) -> bool:
        """Whether a log weight that was found elsewhere is clearly more than these draws have."""
        own = self.sampled.log_partition
        return found.mean - own.mean > _CLEARLY * math.hypot(own.stderr, found.stderr)

    def at(self, log_weights: Floats) -> Reweighted:
        """The draws under G(n,p) times exp(`log_weights`), which has one entry a draw."""
        return Reweighted(self, np.maximum(self.log_base + log_weights, FORBIDDEN))

    def under(self, measure: Measure) -> Reweighted:
        """The draws under another h, event or p, for the same motifs and n."""
        own, pairs = self.target.measure, self.target.possible_edges
        tilt = (measure.logit - own.logit) * self.edges + pairs * (
            measure.log_not_p - own.log_not_p
        )
        return self.at(Target.of(measure).log_weight(self.counts) + tilt)

    def _own_share(self, position: int) -> Floats:
        """The log weights of one ladder's draws, less what other ladders take of them.

        The sizes of a held block divide each graph's weight by q(z | G), and not by how often they
        draw it. So they take one share together, of which each gets its own part.
        """
        own = self.surveys[position]
        if len(self.surveys) == 1:
            return own.log_base
        kin = np.array([disjoint(own.sizes, other.sizes) for other in self.surveys])
        twins = np.array([own.sizes and own.sizes == each.sizes for each in self.surveys], bool)
        twins[position] = True
        claims = np.full((len(kin), len(own.counts)), -np.inf)
        rivals = np.flatnonzero(~kin & (np.arange(len(kin)) != position))
        for k in rivals.tolist():
            claims[k] = self.surveys[k].log_density(own.counts, own.shapes)
            self.shared[position, k] = share = own.weights @ (claims[k] > -np.inf)
            # A ladder cannot stand for more weight than it has found, though a stray chain may
            # have been among these graphs.
            other = self.surveys[k]
            most = other.log_total + _SIDES * math.hypot(own.error, other.error) + 1
            if own.passed and share > 0 and own.log_total + math.log(share) > most:
                claims[k] = -np.inf
        if claims.max() == -np.inf:
            return own.log_base
        for k in [position, *np.flatnonzero(kin)]:
            claims[k] = self.surveys[k].log_density(own.counts, own.shapes)
        claims[position] = np.maximum(claims[position], -1e100)
        total = np.logaddexp.reduce
        together = total(claims[kin | twins]) - total(claims)
        return np.asarray(own.log_base + together + (claims[position] - total(claims[twins])))


@dataclass(frozen=True, eq=False)
class Reweighted:
    """The draws of a `Reweighting`, with `logs` that are their log weights under one measure.

    Its errors can be trusted while `ess` is at least a few dozen. They say nothing of a basin that
    the draws do not reach.
    """

    source: Reweighting
    logs: Floats

    @cached_property
    def weights(self) -> Floats:
        """The weight of each draw; they add up to 1."""
        return _normalised(self.logs)

    @property
    def ess(self) -> float:
        """The number of equal weights that these are worth, if the draws were independent."""
        return float(1 / (self.weights @ self.weights))

    @cached_property
    def log_partition(self) -> Estimate:
        """The log of the total weight, against G(n,p): Λ, for a sparse model."""
        error, _ = self._error(self.weights)
        rises = self.weights - _normalised(self.source.log_base)
        return Estimate(float(logsumexp(self.logs)), _skewed(error, rises, self.weights))

    def within(self, chosen: Mask) -> Reweighted:
        """The part of the measure that these draws stand for, as with `basin == 0`."""
        return Reweighted(self.source, np.where(chosen, self.logs, -np.inf))

    def mean(self, values: Floats) -> Summary:
        """The mean of a value that is given for each draw."""
        scale = float(abs(values).max()) or 1.0
        mean = float(self.weights @ (values / scale))
        centred = values / scale - mean
        error, rhat = self._error(summands := self.weights * centred)
        error = max(_skewed(error, sign * summands, self.weights) for sign in (1, -1))
        ess = float(self.weights @ centred**2) / error**2 if error > 1e-14 else math.nan
        return Summary(mean * scale, error * scale, ess, rhat)

    def covariance(self, values: Floats) -> Floats:
        """The covariance matrix of the columns of `values`, which has a row for each draw."""
        centred = values - self.weights @ values
        return np.asarray((self.weights * centred.T) @ centred)

    def _error(self, summands: Floats) -> tuple[float, float]:
        """The standard error of their sum, and R-hat in the ladder that adds most to it."""
        parts = []
        for survey, part in zip(self.source.surveys, self.source.slices, strict=True):
            if (share := float(self.weights[part].sum())) > 1e-100:
                series = survey.series(summands[part])
                # A light ladder whose log weight is far from certain may be much heavier.
                rise = min(math.expm1(min(2 * survey.error, 300)), 1 / share) / 2 - survey.error
                doubt = abs(summands[part].sum()) * max(survey.gap_error, rise)
                parts.append((math.hypot(cautious_error(series), doubt), series))
        _, noisiest = max(parts, key=lambda each: each[0])
        return math.hypot(*(error for error, _ in parts)), plain_rhat(noisiest)


def _skewed(error: float, summands: Floats, weights: Floats) -> float:
    """An error that allows for a rare part, whose weight is uncertain by a factor.

    The part is where the `summands`, which add up to 0, are positive. If it is light and its log
    weight has the error s, it may well be e^(3s) times heavier, and three errors must reach that.
    """
    rare = summands > 0
    rarity = max(1 - 2 * float(weights @ rare), 0)
    spread = min(rarity * error / (float(summands @ rare) + 1e-300), _MOST_SKEW)
    return error * float(exprel(3 * spread))


def _normalised(logs: Floats) -> Floats:
    return np.asarray(softmax(logs))
