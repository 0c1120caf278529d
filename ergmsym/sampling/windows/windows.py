"""*Windows*: one ladder that holds each count near each of a row of values, and leads on to ν.

Each row has a *lift*, which is learned while the ladder is tuned: about −log P that the count lies
at a place. G(n,p) times exp(lift) is flat along the row, and a spring cuts one window out of that.
So every window has a single well of about unit width, whatever barriers the count's law has.

An *arm* of states cools from the windows to a mode of ν, whose log weight replaces the lifts by
degrees. It finds what falls between windows or beside them, as a narrow event or a joint tail does.

All states exchange with one another, so graphs go round a barrier by whichever row avoids it.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from ergmsym.sampling.chains.axis import Axis, Lift
from ergmsym.sampling.chains.bit_rows import Integers
from ergmsym.sampling.chains.labelling import Labelling
from ergmsym.sampling.chains.law import WALLED, Law, Term
from ergmsym.sampling.chains.runs import Run
from ergmsym.sampling.chains.state import BlockModel, Chains
from ergmsym.sampling.chains.target import Target
from ergmsym.sampling.windows.guide import guide
from ergmsym.sampling.windows.ladder import Ladder, Record, Steer
from ergmsym.sampling.windows.teams import replica_count, teams_of
from ergmsym.support.arrays import Floats, Mask, allowed

# On the axis: the distance between windows, and from the empty or complete graph to the nearest.
WINDOW_STEP, RIM = 1.5, 0.5
# A lift has knots this far apart, and ends this far past the outermost windows.
_KNOT_STEP, _OVERHANG = 0.25, 2.0
# The share of a miss in the places, up to that much, which a sweep corrects.
_STEERING, _LARGEST_MISS = 0.3, 2.0
# At first, each state of the cooling arm has this many times as much of ν as the one before.
_COOLING = 4.0
# The width of the arm's spring. States that held two modes would pass slowly between them, and MBAR
# would take their shares of each for evidence.
_ARM_WIDTH = 2.0
# The three terms of a lift.
LIFT, PLACE, SPRING = range(3)
# The share of the weight that may lie past the last window; and the same if it is still rising.
_BEYOND, _RISING = 1e-4, 1e-14


class Stretch(NamedTuple):
    """The places of the first and the last window of a row."""

    axis: Axis
    low: float
    high: float

    @classmethod
    def within(cls, axis: Axis, low: float, high: float) -> Stretch:
        return cls(axis, max(low, RIM), min(high, axis.end - RIM))

    @property
    def aims(self) -> Floats:
        gaps = max(math.ceil((self.high - self.low) / WINDOW_STEP), 1)
        return np.linspace(self.low, self.high, gaps + 1)

    def outside(self, counts: Floats) -> Floats:
        """How far each draw lies past the low end, and past the high end, if the axis goes on."""
        places = self.axis.place(counts)
        ends = np.array([self.low > RIM, self.high < self.axis.end - RIM])
        return np.where(ends[:, None], [self.low - places, places - self.high], -np.inf)

    def widened(self, counts: Floats, weights: Floats) -> Stretch:
        """Longer at each end where these draws have weight."""
        beyond = self.outside(counts)
        outer, inner = (beyond > 0) @ weights, ((beyond > -2) & (beyond <= 0)) @ weights
        spills = outer > np.where(outer > inner, _RISING, _BEYOND)
        down, up = (max((self.high - self.low) / 3, 4) * spills).tolist()
        return Stretch.within(self.axis, self.low - down, self.high + up)


@dataclass(eq=False, kw_only=True)
class Windows(Ladder[Run]):
    """The states are G(n,p), a row for each of the `stretches`, and the cooling arm."""

    stretches: Sequence[Stretch]

    @classmethod
    def of(
        cls, target: Target, stretches: Sequence[Stretch], random: np.random.Generator
    ) -> Windows:
        """One side starts from uniform graphs, and one from planted ones."""
        base = BlockModel.constant(target.n, target.measure.p, target.uniformity)
        guides, lifts, starts = [guide(target, each.axis) for each in stretches], [], [(base, base)]
        for stretch, own in zip(stretches, guides, strict=True):
            knots = np.arange(stretch.low - _OVERHANG, stretch.high + _OVERHANG, _KNOT_STEP)
            lifts.append(Lift(stretch.axis, knots, own.cost(knots)))
            starts += map(own.starts, stretch.aims)
        weights = np.zeros((len(starts), len(Term) + 3 * len(lifts)))
        for k, row in enumerate(_rows(stretches)):
            _by_lift(weights)[row, k] = 1
            _by_lift(weights)[row, k, PLACE] = stretches[k].aims

        density = float(np.mean([uniform.density for uniform, _ in starts]))
        replicas = replica_count(target, density, len(starts) + 3, fewest=4)
        chains = Chains.join(
            [model.chains(target, replicas // 2, random) for sides in starts for model in sides]
        )
        chains.labels[...] = 0
        holders = np.arange(len(chains)).reshape(len(starts), 2, -1).T.reshape(replicas, -1)
        law = Law.around(target, chains, Labelling.single())
        law = replace(law, lifts=tuple(lifts), broad=True)

        arm, best = _cooling_arm(law, chains, holders)
        holders = np.column_stack([holders, *[best] * len(arm)])
        run = Run.of(law, chains[holders.ravel()], random, np.vstack([weights, arm]))
        return cls(teams_of(run, holders.shape[1]), stretches=stretches)

    @property
    def foot(self) -> int:
        """The first state of the arm."""
        return 1 + sum(len(each.aims) for each in self.stretches)

    @property
    def parents(self) -> Integers:
        """Each row branches from G(n,p) at its nearest window, and the arm from the first row."""
        parents, p = np.arange(-1, len(self.weights) - 1), self.teams[0].law.target.measure.p
        for row, stretch in zip(_rows(self.stretches), self.stretches, strict=True):
            nearest = row[abs(stretch.aims - stretch.axis.place_of_density(p)).argmin()]
            parents[row] = (row + np.sign(nearest - row)) * (row != nearest)
        # A window's aim, or the arm's, is the weight of its place over that of its spring.
        table = _by_lift(self.weights)
        k = int(table[-1, :, SPRING].argmax())
        misses = self.stretches[k].aims - table[-1, k, PLACE] / table[-1, k, SPRING]
        parents[self.foot] = _rows(self.stretches)[k][abs(misses).argmin()]
        return parents[1:]

    def cut_off(self) -> Mask:
        """The draws at or past a gap of a row that no chain has crossed, as seen from G(n,p).

        There MBAR only reads the lift back.
        """
        assert self.record is not None
        found = np.zeros(self.record.terms.shape[:-1], bool)
        for k, stretch in enumerate(self.stretches):
            places, aims = _by_lift(self.record.terms)[..., k, PLACE], stretch.aims
            for middle in (aims[1:] + aims[:-1]) / 2:
                if not np.ptp((places < middle).sum(axis=2), axis=1).any():
                    beyond = (places - middle) * (1 if middle > places[..., 0].mean() else -1)
                    found |= beyond >= beyond.max(where=beyond < 0, initial=-np.inf) - 1
        return found.ravel()

    def steer(self) -> Steer:
        return partial(_steer, _rows(self.stretches))

    def absorb(self, results: Sequence[tuple[Run, Record | None]]) -> None:
        """The teams go on under the mean of their lifts, and with the first one's arm."""
        super().absorb(results)
        law = self.teams[0].law
        lifts = tuple(
            replace(kin[0], values=np.mean([each.values for each in kin], axis=0))
            for kin in zip(*(team.law.lifts for team in self.teams), strict=True)
        )
        for team in self.teams:
            team.law, team.weights = replace(law, lifts=lifts), self.weights

    def distances(self) -> Floats:
        """The foot of the arm spans several windows, so its gap counts as 0."""
        distances = super().distances()
        distances[self.foot - 1] = 0
        return distances

    def places(self, first: int = 0) -> Floats:
        """The windows keep their places."""
        return np.append(np.arange(self.foot), super().places(self.foot))


def _cooling_arm(law: Law, chains: Chains, holders: Integers) -> tuple[Floats, Integers]:
    """The arm's states around the graph that suits ν best, and each replica's nearest chain."""
    shares = np.array([each.axis.position in law.target.counted for each in law.lifts], float)
    shares /= shares.sum()
    terms = law.terms(chains)
    rises = terms[:, : len(Term)] @ WALLED - _by_lift(terms)[..., LIFT] @ shares
    places = _by_lift(terms)[..., PLACE]
    centre = places[rises.argmax()]
    distances = (places - centre) ** 2 @ shares
    near = rises[(distances <= _ARM_WIDTH**2) & allowed(rises)]
    span = max(rises.max() - near.min(initial=rises.max()), 2)
    powers = _COOLING ** -np.arange(math.ceil(math.log(span, _COOLING)), -1, -1)
    arm = np.outer(powers, law.padded(WALLED))
    _by_lift(arm)[..., LIFT] = np.outer(1 - powers, shares)
    _by_lift(arm)[..., PLACE] = shares * centre / _ARM_WIDTH**2
    _by_lift(arm)[..., SPRING] = shares / _ARM_WIDTH**2
    return arm, holders[np.arange(len(holders)), distances[holders].argmin(axis=1)]


def _by_lift(table: Floats) -> Floats:
    """A view of terms or weights, whose last two axes are the lift and its three terms."""
    return table[..., len(Term) :].reshape(*table.shape[:-1], -1, 3)


def _rows(stretches: Sequence[Stretch]) -> list[Integers]:
    """The states of each row."""
    ends = np.cumsum([1, *(len(each.aims) for each in stretches)])
    return np.split(np.arange(ends[-1]), ends)[1:-1]


def _steer(rows: list[Integers], run: Run, rate: float) -> None:
    """Where a quantile of a row's places falls short, the lift's slope is too small by as much.

    The arm's spring follows the arm's last state, and so climbs to a mode of ν.
    """
    run.weights, lifts, foot = run.weights.copy(), [], rows[-1][-1] + 1
    for k, (lift, row) in enumerate(zip(run.law.lifts, rows, strict=True)):
        places, own = lift.axis.place(run.chains.counts)[run.holders], _by_lift(run.weights)[:, k]
        wanted = own[row, PLACE, None] + ndtri((np.arange(len(places)) + 0.5) / len(places))
        rests, wanted = np.sort(places[:, row], None), np.sort(wanted, None).clip(0, lift.axis.end)
        misses = (wanted - rests).clip(-_LARGEST_MISS, _LARGEST_MISS)
        rise = _STEERING * rate * _KNOT_STEP * np.interp(lift.knots, rests, misses).cumsum()
        lifts.append(replace(lift, values=lift.values + rise - (lift.values + rise).min()))
        own[foot:, PLACE] += rate * (own[-1, SPRING] * np.median(places[:, -1]) - own[-1, PLACE])
    run.law = replace(run.law, lifts=tuple(lifts))
