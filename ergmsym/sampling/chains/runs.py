"""The one driver, which applies the kernels to chains and tunes them.

Tuning changes how fast the chains mix. It does not keep their law, so no estimate uses the draws
that are made meanwhile.
"""

from __future__ import annotations

import math
from dataclasses import dataclass, replace

import numpy as np

from ergmsym.sampling.chains import bit_rows as bits
from ergmsym.sampling.chains.bit_rows import Integers
from ergmsym.sampling.chains.costs import Cost, batch_size, batches
from ergmsym.sampling.chains.kernels import Proposals, move_clique, move_vertex, sweep_edges
from ergmsym.sampling.chains.labelling import Labelling
from ergmsym.sampling.chains.law import WALLED, Law, Term
from ergmsym.sampling.chains.selection import Selection
from ergmsym.sampling.chains.state import Chains
from ergmsym.sampling.chains.target import EDGE
from ergmsym.support.arrays import Floats, allowed, logit_of

_FIRST_PACE, _SHORT_ROUND = 3, 2
# The share of the sweeps of windows that take shorter rounds than were tuned.
_SHORT_SHARE = 1 / 3
# Short rounds are read as the sign of a stiff law. To keep a gentle one out of them, a longer round
# is credited with this much saving, even in a graph so large that its tests cost next to nothing.
_SHORT_SAVING = 0.35
# Where a test costs next to nothing, rounds that are longer than this only take more memory.
_LONG_ROUND = 5
# The exponent is smooth if, over this many edges, its second difference is less than that.
_REACH, _CURVATURE = 16, 4.0
# The most batches of chains, and bytes of them, that a run remembers.
_RECENT, _RECENT_BYTES = 32, 2**22
# The range of `broad_density`.
_BROAD = (0.15, 0.4)


@dataclass(eq=False)
class Run:
    """Chains in one or more states of a law, with their tuning and their random numbers.

    `weights` and `slopes` have a row for each state. `holders[replica, state]` is the chain that is
    now in that state. `acceptance` is the share of rounds that passed when they were last tuned.
    """

    law: Law
    chains: Chains
    weights: Floats
    slopes: Floats
    holders: Integers
    selection: Selection
    random: np.random.Generator
    acceptance: float = 1.0
    recent: tuple[Chains, ...] = ()

    @classmethod
    def of(
        cls, law: Law, chains: Chains, random: np.random.Generator, weights: Floats = WALLED[None]
    ) -> Run:
        """Chains that take the states in turn. The first stand-in about keeps their densities."""
        holders = np.arange(len(chains)).reshape(-1, len(weights))
        counts, counted = chains.counts[holders].mean(axis=0), law.target.counted
        tilts = logit_of((counts[:, [EDGE]] + 1) / law.target.tuples) - law.target.measure.logit
        slopes = np.zeros(counts.shape)
        slopes[:, counted] = tilts / len(counted) / law.target.typical_gains(counts)[:, counted]
        return cls(law, chains, weights, slopes, holders, _select(law, chains, _FIRST_PACE), random)

    def branch(self, chains: Chains) -> Run:
        """Other chains in the same states, with random numbers of their own."""
        holders = np.arange(len(chains)).reshape(-1, len(self.weights))
        random = self.random.spawn(1)[0]
        return replace(self, chains=chains, holders=holders, random=random, recent=())

    def remember(self) -> None:
        """Add a copy of the chains to the `recent` ones, as far as memory allows."""
        if kept := min(_RECENT_BYTES // self.chains.rows.nbytes, _RECENT):
            self.recent = (self.chains.cycled(len(self.chains)), *self.recent[: kept - 1])

    def relabel(self) -> None:
        """Fit the blocks, and the wall, to the present graphs."""
        labelling = Labelling.fit(self.chains)
        fitted = Law.around(self.law.target, self.chains, labelling)
        self.law = replace(fitted, axis=self.law.axis, span=self.law.span, broad=self.law.broad)
        self.selection = _select(self.law, self.chains, self.selection.pace)

    def regridded(self, blend: Floats) -> Run:
        """A run whose states are the `blend`s of these, each with a copy of the nearest chains."""
        other = replace(self, weights=blend @ self.weights, slopes=blend @ self.slopes)
        # A state that has some of the reference allows only chains whose blocks have its sizes.
        fits = (self.weights[:, Term.REFERENCE] > 0) | (other.weights[:, [Term.REFERENCE]] == 0)
        return other.branch(self.chains[self.holders[:, (blend * fits).argmax(axis=1)].ravel()])

    def seconds(self, chains: int | None = None) -> float:
        """The nominal cost of a sweep, of these chains or of that many."""
        return self._seconds(self.selection, chains or len(self.chains))

    def observe(self) -> tuple[Floats, Floats]:
        """Each chain's terms, and its *shape*, which is what tells basins apart.

        The shape lists the counts, the sum of the squared degrees, the largest degree, and the
        size of each block.
        """
        degrees, sizes = bits.degrees(self.chains.rows), self.chains.sizes(self.law.blocks)
        shape = [self.chains.counts, np.vecdot(degrees, degrees), degrees.max(axis=1), sizes]
        return self.law.terms(self.chains), np.column_stack(shape)

    def sweep(self, tuning: float = 0) -> None:
        """Apply every kernel. `tuning` is the share of a full correction to make to the tuning."""
        law, chains, random = self.law, self.chains, self.random
        self.recent = () if tuning else self.recent
        states = np.empty(len(chains), np.intp)
        states[self.holders] = np.arange(len(self.weights))
        weights = self.weights[states]
        rough = self._follow_gradient(weights, tuning) if tuning else None
        slopes, steady = self.slopes[states], np.ones(len(chains), bool)
        selection = self.selection
        if law.broad and not law.target.additive and random.random() < _SHORT_SHARE:
            # Gains are rough in a long round, which can freeze a window of dense graphs.
            selection = selection._replace(pace=max(selection.pace - 2, min(selection.pace, 0)))
        if selection.pace < _SHORT_ROUND:
            # Where the slope varies much, no one stand-in suits every graph.
            steady = random.random(len(chains)) < 0.8
            slopes[~steady] *= random.uniform(0, 1.5, (np.count_nonzero(~steady), 1))
        size = math.ceil(len(chains) / batches(law.target, len(chains)))
        made = [
            sweep_edges(law, weights[part], slopes[part], selection, chains[part], random)
            for part in (slice(first, first + size) for first in range(0, len(chains), size))
        ]
        if law.broad and law.blocks == 1 and law.target.rare_cliques:
            # A wall holds against single flips, but not against the loss of a whole clique.
            self._move_cliques(np.flatnonzero(weights[:, Term.WALL] == 0), weights)
        if law.open_blocks:
            self._move_vertices(np.flatnonzero(weights[:, Term.REFERENCE] == 0), weights)
        if rough is not None:
            proposals = Proposals(*(np.hstack(each) for each in zip(*made, strict=True)))
            if rough.any():
                self._follow_accepted(proposals, steady, tuning * rough)
            if selection is self.selection:
                self._set_pace(proposals, steady, tuning)

    def tune(self, sweeps: int) -> None:
        for rate in tuning_rates(sweeps):
            self.sweep(rate)

    def revive(self, weights: Floats) -> bool:
        """Replace the chains that this state forbids by copies of others; False if none is left."""
        alive = allowed(self.law.terms(self.chains) @ weights)
        if alive.any():
            dead = np.flatnonzero(~alive)
            self.chains[dead] = self.chains[self.random.choice(np.flatnonzero(alive), len(dead))]
        return bool(alive.any())

    def _seconds(self, selection: Selection, chains: int) -> float:
        target = self.law.target
        density = float(self.chains.counts[:, EDGE].mean()) / target.tuples
        return Cost.of(target, selection, density).seconds(target, chains)

    def _move_cliques(self, free: Integers, weights: Floats) -> None:
        size = 2 * batch_size(self.law.target)
        for part in (free[first : first + size] for first in range(0, len(free), size)):
            chains = self.chains[part]
            for clique in self.law.target.rare_cliques:
                move_clique(self.law, weights[part], clique, chains, self.random)
            self.chains[part] = chains

    def _move_vertices(self, free: Integers, weights: Floats) -> None:
        target, chains = self.law.target, self.chains[free]
        self.law.labelling.redraw(chains, self.law.open_blocks, self.random)
        tries = min(1 + target.n // 64, 32 if target.additive else 4)
        for _ in range(tries if target.uniformity == 2 else 0):
            move_vertex(self.law, weights[free], self.selection.densities, chains, self.random)
        self.chains[free] = chains

    def _follow_gradient(self, weights: Floats, rate: float) -> Floats:
        """Give each smooth state the mean slope of its chains; return 1 for the others."""
        counts = self.chains.counts
        gains = self.law.target.typical_gains(counts)

        def secants(weights: Floats, edges: float) -> tuple[Floats, Floats]:
            steps = np.eye(counts.shape[1])[:, None] * (edges * gains)
            below, bias = np.maximum(counts - steps, 0), self.law.bias(weights)
            here, fall = bias(counts), (counts - below).sum(axis=-1)
            up = (bias(counts + steps) - here) / steps.sum(axis=-1)
            return up.T, np.where(fall > 0, (here - bias(below)) / np.maximum(fall, 1), up).T

        up, down = secants(weights, 1)
        rough = np.asarray(~allowed(up + down).all(axis=1))
        if weights[:, Term.EXPONENT].any():
            far_up, far_down = secants(weights * self.law.padded(WALLED), _REACH)
            rough |= (abs(far_up - far_down) * _REACH * gains > _CURVATURE).any(axis=1)
        rough_states = np.asarray(rough[self.holders].any(axis=0))
        # A slope may go as far as to leave only a few pairs of a graph out, or in.
        farthest = max(6, 2 * math.log(self.law.target.n) - 2)
        steepest = (farthest + abs(self.law.target.measure.logit)) / gains
        gradient = np.clip((up + down) / 2, -steepest, steepest)[self.holders].mean(axis=0)
        # A bridge keeps the slopes of its window, under which the count does not drift.
        bridged = self.law.axis is not None and self.law.reference is not None
        rates = np.where(bridged & (self.weights[:, Term.WALL] > 0), 0.0, 1.0)
        self.slopes = self.slopes + (rate * rates * ~rough_states)[:, None] * (
            gradient - self.slopes
        )
        return np.asarray(rates * rough_states)

    def _follow_accepted(self, proposals: Proposals, steady: Integers, rates: Floats) -> None:
        """Tilt each state's stand-in so that it proposes, on average, what was accepted.

        This is a step of the cross-entropy method. It needs no derivative, and so finds the slope
        that holds chains at a kink or against a wall.
        """
        states, gains = len(self.weights), self.law.target.typical_gains(self.chains.counts)
        # A slope in a count that h ignores could mimic the others, and would hold the chains back.
        columns = self.law.target.counted
        units = gains[self.holders].mean(axis=0)[:, columns]
        changes = proposals.changes[:, self.holders][..., columns] / units
        changes = changes.reshape(-1, *units.shape)
        logs = np.minimum(proposals.log_ratios, 0)[:, self.holders].reshape(-1, states)
        counted = np.tile(steady[self.holders], (len(proposals.changes), 1)) + 1e-9
        chances = counted * np.exp(logs - logs.max(axis=0)) * allowed(logs)
        shares = counted / counted.sum(axis=0)
        mean = np.einsum("dk,dkm->km", shares, changes)
        shift = np.einsum("dk,dkm->km", chances / (chances.sum(axis=0) + 1e-300), changes) - mean
        covariance = np.einsum("dk,dkm,dkl->kml", shares, changes - mean, changes - mean)
        covariance += np.eye(units.shape[1]) * (0.01 * covariance + 0.05)
        step = np.linalg.solve(covariance, shift[..., None])[..., 0]
        length = np.maximum(np.sqrt(np.vecdot(step, shift)) / 2, abs(step).max(axis=1))
        self.slopes = self.slopes.copy()
        self.slopes[:, columns] += (rates / np.maximum(length, 1))[:, None] * step / units

    def _set_pace(self, proposals: Proposals, steady: Integers, rate: float) -> None:
        """Move towards the pace that has the most accepted flips in a second.

        There a longer round loses as much by refusals as it saves in cost, as slopes of logarithms.
        −log(acceptance) grows as a power of the length: the root if a kink or a wall is what
        keeps rounds short, and the first if they are long, and the errors of their gains add up.
        """
        target, pace = self.law.target, self.selection.pace
        chances = np.exp(np.minimum(proposals.log_ratios, 0)).mean(axis=0)[self.holders]
        by_state = np.average(chances, axis=0, weights=steady[self.holders] + 1e-9)
        self.acceptance = float(by_state.mean())
        if self.law.broad:
            # Every window must move. One that is frozen would still exchange, and seem to mix.
            windows = by_state[self.weights[:, Term.EXPONENT] == 0]
            self.acceptance = min(self.acceptance, 2 * float(windows.min(initial=1)))
        shorter, longer = (
            self._seconds(each, len(self.chains)) / each.share
            for each in (self.selection._replace(pace=pace + step) for step in (-1, 0))
        )
        saving = math.log2(shorter / longer)
        if pace < _SHORT_ROUND + 1:
            saving = max(saving, _SHORT_SAVING)
        loss = -min(max(pace / 4, 0.5), 1) * math.log(self.acceptance + 1e-9) + 1e-6
        pace += rate * math.log2(min(max(saving / loss, 1 / 3), 3))
        # At the lowest pace a round has about one pair, and at the highest it has them all.
        filling = self.selection.filling
        lowest = -math.log2(2 * target.n * filling)
        highest = max(math.log2(target.n / filling) + 1e-9, _FIRST_PACE)
        if not any(each.matrices for each in target.counters):
            highest = min(highest, _LONG_ROUND)
        self.selection = _select(self.law, self.chains, min(max(pace, lowest), highest))


def tuning_rates(sweeps: int) -> list[float]:
    """Full corrections at first, and then ones that take a running mean."""
    return [1 / max(sweep - sweeps // 2 + 1, 1) for sweep in range(sweeps)]


def broad_density(density: float) -> float:
    """Windows can hold a clique that has no labels, so they select pairs as for a denser graph."""
    return min(max(2 * density, _BROAD[0]), _BROAD[1])


def _select(law: Law, chains: Chains, pace: float) -> Selection:
    floor = 0.5 / math.comb(law.target.n, law.target.uniformity - 1)
    densities = np.clip(chains.densities(law.blocks), floor, 1 - floor)
    if law.broad and law.blocks == 1:
        densities[0, 0] = broad_density(densities[0, 0])
    return Selection(densities, chains.sizes(law.blocks).mean(axis=0), pace)
